"""From the hrefs of a page to paths of the site."""

from collections.abc import Iterable
from urllib.parse import quote

from crawler.urls.scope import Scope, folder_of
from crawler.urls.spelling import resolve, split_origin

_MAX_REMEMBERED = 30_000
_MAX_HREF_CHARS = 8_192  # Well past what can be listed, so that such a link still gets its reason.
_ASCII = bytes(range(33, 127))


class Resolver:
    """Remembers its answers by folder, since neighbouring pages share most links and resolving is costly."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._known: dict[str, dict[str, str]] = {}
        self._remembered = 0

    def paths(self, hrefs: Iterable[str], base: str, encoding: str = "utf-8") -> list[str]:
        """The distinct paths that the hrefs, which have no fragments, lead to on this site."""
        if self._remembered > _MAX_REMEMBERED:
            self._known.clear()
            self._remembered = 0
        in_folder = self._known.setdefault(folder_of(base), {})
        anywhere = self._known.setdefault(split_origin(base)[0], {})
        paths = []
        for href in hrefs:
            path = in_folder.get(href) or anywhere.get(href)
            if path is None:
                path = self._path(href, base, encoding)
                # A bare query depends on the page itself, and a query in other letters on the page's encoding.
                if href[:1] > " " and href[0] != "?" and href.isascii() and len(href) < 300 and not _is_odd(href):
                    (anywhere if href.startswith(("/", "http://", "https://")) else in_folder)[href] = path
                    self._remembered += 1
            if path:
                paths.append(path)
        return list(dict.fromkeys(paths))

    def _path(self, href: str, base: str, encoding: str) -> str:
        url = absolute(href[:_MAX_HREF_CHARS], base, encoding)
        return (url and self._scope.path_of(url)) or ""


def _is_odd(href: str) -> bool:
    """`http:` and `http:?a` are relative to the page too."""
    return href.partition("?")[0].rstrip().endswith(":")


def absolute(href: str, base: str, encoding: str = "utf-8") -> str | None:
    """Browsers send a link's path in UTF-8, but its query in the page's own encoding."""
    if encoding != "utf-8" and not href.isascii():
        location, mark, query = href.partition("?")
        href = location + mark + quote(query.strip(), safe=_ASCII, encoding=encoding, errors="xmlcharrefreplace")
    return resolve(href, base)
