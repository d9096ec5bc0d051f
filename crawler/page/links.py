"""From the hrefs of a page to paths of the site."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from crawler.urls.scope import Scope, folder_of
from crawler.urls.spelling import resolve, split_origin

_MAX_REMEMBERED = 30_000
_MAX_HREF_CHARS = 8_192  # Well past what can be listed, so that such a link still gets its reason.
_ASCII = bytes(range(33, 127))
# What a browser would only append to a folder: no scheme, query, dot segment or character that needs thought.
_PLAIN = re.compile(r"(/|(?:\.\./)*+)((?:[A-Za-z0-9_~-][A-Za-z0-9_~.-]*+/?)++)")


class Resolver:
    """Remembers its answers by folder, since neighbouring pages share most links and resolving is costly."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._known: dict[str, dict[str, str]] = {}
        self._remembered = 0

    def paths(self, hrefs: Iterable[str], base: str, encoding: str = "utf-8") -> list[str]:
        """The distinct paths that the hrefs, which have no fragments, lead to on this site."""
        if not hrefs:
            return []
        if self._remembered > _MAX_REMEMBERED:
            self._known.clear()
            self._remembered = 0
        origin, folder = split_origin(folder_of(base))
        in_folder, anywhere = self._known.setdefault(origin + folder, {}), self._known.setdefault(origin, {})
        is_plain_base = self._scope.path_of(origin + folder) == folder
        paths = []
        for href in hrefs:
            path = in_folder.get(href)
            if path is None and (path := anywhere.get(href)) is None:
                if is_plain_base and (plain := _PLAIN.fullmatch(href)):
                    path = _appended(folder, *plain.groups())
                else:
                    url = absolute(href[:_MAX_HREF_CHARS], base, encoding)
                    path = (url and self._scope.path_of(url)) or ""
                if _is_worth_remembering(href):
                    (anywhere if href.startswith(("/", "http://", "https://")) else in_folder)[href] = path
                    self._remembered += 1
            paths.append(path)
        return list(filter(None, dict.fromkeys(paths)))


def _appended(folder: str, lead: str, rest: str) -> str:
    return lead + rest if lead == "/" else f"{folder.rsplit('/', lead.count('/') + 1)[0]}/{rest}"


def _is_worth_remembering(href: str) -> bool:
    """A bare query or scheme depends on the page itself, and a query in other letters on the page's encoding."""
    location = href.partition("?")[0]
    return (
        len(href) < 300
        and location[:1] > " "
        and location[-1] > " "
        and location[-1] != ":"
        and (href.isascii() or location == href)
    )


def without_fragments(hrefs: Iterable[str]) -> dict[str, None]:
    """Distinct and in order. Most of a page's links differ only in their fragments."""
    distinct = dict.fromkeys([href.partition("#")[0] for href in hrefs])
    distinct.pop("", None)
    return distinct


def absolute(href: str, base: str, encoding: str = "utf-8") -> str | None:
    """Browsers send a link's path in UTF-8, but its query in the page's own encoding."""
    if encoding != "utf-8" and not href.isascii():
        location, mark, query = href.partition("?")
        href = location + mark + quote(query.strip(), safe=_ASCII, encoding=encoding, errors="xmlcharrefreplace")
    return resolve(href, base)
