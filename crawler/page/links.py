"""From the hrefs of a page to URLs, and to paths of the site."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from crawler.urls.scope import Scope, folder_of
from crawler.urls.spelling import resolve, split_origin

_MAX_REMEMBERED = 30_000
_MAX_HREF_CHARS = 8_192  # Well past what can be listed, so that such a link still gets its reason.
_ASCII = bytes(range(33, 127))
# What a browser would only append to a folder: no scheme, query, dot segment or character that needs thought.
_PLAIN = re.compile(r"(/|(?>\.\./)*+)((?>[A-Za-z0-9_~-][A-Za-z0-9_~.-]*+/?)++)")


class Resolver:
    """Remembers its answers by folder, since neighbouring pages share most links and resolving is costly."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._known: dict[str, dict[str, str]] = {}
        self._remembered = 0

    def turn_to(self, base: str, encoding: str = "utf-8") -> None:
        """The hrefs that follow are those of a page with this base URL and codec."""
        if self._remembered > _MAX_REMEMBERED:
            self._known.clear()
            self._remembered = 0
        self.base = base
        self._query_encoding = "utf-8" if encoding.startswith(("utf-", "replacement", "x-user")) else encoding
        origin, self._folder = split_origin(folder_of(base))
        self._in_folder = self._known.setdefault(origin + self._folder, {})
        self._anywhere = self._known.setdefault(origin, {})
        self._is_plain_base = self.scope.path_of(origin + self._folder) == self._folder
        self._remembered += 1

    def url(self, href: str) -> str | None:
        """Browsers send a link's path in UTF-8, but its query in the page's own encoding."""
        if self._query_encoding != "utf-8" and not href.isascii():
            location, mark, query = href.partition("?")
            href = location + mark + quote(query.strip(), _ASCII, self._query_encoding, "xmlcharrefreplace")
        return resolve(href, self.base)

    def paths(self, hrefs: Iterable[str]) -> list[str]:
        """The distinct paths that the hrefs, which have no fragments, lead to on this site."""
        return list(filter(None, dict.fromkeys(map(self.path, hrefs))))

    def path(self, href: str) -> str:
        """Empty if the href is, or if it leads off the site."""
        path = self._in_folder.get(href)
        if path is not None or (path := self._anywhere.get(href)) is not None:
            return path
        plain = _PLAIN.fullmatch(href) if self._is_plain_base else None
        if plain:
            path = href if href[0] == "/" else f"{self._folder.rsplit('/', plain[1].count('/') + 1)[0]}/{plain[2]}"
        else:
            url = href and self.url(href[:_MAX_HREF_CHARS])
            path = (url and self.scope.path_of(url)) or ""
        if len(href) < 300 and (plain or _is_same_on_every_page(href)):
            (self._anywhere if href.startswith(("/", "http://", "https://")) else self._in_folder)[href] = path
            self._remembered += 1
        return path


def _is_same_on_every_page(href: str) -> bool:
    """A bare query or scheme depends on the page itself, and a query in other letters on the page's encoding."""
    location = href.partition("?")[0]
    return location[:1] > " " and location[-1] > " " and location[-1] != ":" and (href.isascii() or location == href)


def without_fragments(hrefs: Iterable[str]) -> dict[str, None]:
    """Distinct and in order. Most of a page's links differ only in their fragments."""
    distinct = dict.fromkeys([href.partition("#")[0] for href in hrefs])
    distinct.pop("", None)
    return distinct
