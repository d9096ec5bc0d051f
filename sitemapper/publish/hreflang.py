"""Checking the hreflang links between the language versions of a page. Search engines use only those returned."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from crawler.reasons import Reason
from crawler.result import CrawlResult
from crawler.threads import interruptible
from crawler.urls.spelling import identity
from sitemapper.formats.languages import hreflang
from sitemapper.notes import Notes
from sitemapper.state.hreflang_links import CheckedLink, HreflangLink, HreflangLinks

_DEFAULT = "x-default"
Alternates = tuple[tuple[str, str], ...]


class LanguageVersions:
    """`add` the links of every page; once the draft has every URL, read `sets`."""

    def __init__(self, links: HreflangLinks, result: CrawlResult, notes: Notes) -> None:
        self._links, self._result, self._notes = links, result, notes
        self._target = lru_cache(maxsize=4096)(self._find_target)  # Every version of a page names the same URLs.

    def add(self, key: str, loc: str, language: str, alternates: Iterable[tuple[str, str]]) -> None:
        links = []
        for spelling, url in alternates:
            if code := hreflang(spelling):
                links.append(HreflangLink(code, *self._target(url)))
            else:
                self._notes.add("An hreflang code that Google does not take is left out", loc)
        self._links.add(key, loc, language, links)

    def _find_target(self, url: str) -> tuple[str, str]:
        scope = self._result.scope
        path = scope.path_of(url)
        if path is not None and scope.contains(path):
            return identity(path), scope.loc(path)
        return scope.publicly(url), scope.publicly(url)

    def sets(self) -> Iterator[tuple[str, Alternates]]:
        """Each key that has other versions, with all its versions."""
        for page in interruptible(self._links.pages()):
            if alternates := self._set_of(page.key, page.loc, page.language, self._links.of(page.key)):
                yield page.key, alternates

    def _set_of(self, key: str, loc: str, language: str, links: list[CheckedLink]) -> Alternates:
        own_codes = [link.code for link in links if link.target == key]
        versions, fallback = [], []
        for link in links:
            if link.target == key:
                continue
            if not link.target.startswith("/"):
                # We cannot see whether another site links back. A theme that points every page at that site's home
                # page gives itself away, though: many pages name one URL, and they do not name themselves.
                if own_codes or not link.is_shared:
                    versions.append((link.code, link.url))
            elif link.listed_as and link.returned_as:
                versions.append((link.code, link.listed_as))
            elif link.listed_as:
                self._notes.add("An hreflang link is not returned, so it is left out", loc)
            elif link.code == _DEFAULT and self._result.why(link.target).reason is Reason.REDIRECT:
                fallback.append((link.code, link.url))  # It was made for a home page that redirects by language.
        if not versions:
            return ()
        if not set(own_codes) - {_DEFAULT}:
            # Each version must list itself. What the others call it is better evidence than <html lang>.
            taken = {code.lower() for code, _ in versions} | {_DEFAULT}
            called = [code for link in links if link.listed_as for code in link.returned_as]
            own_codes += [code for code in [*called, hreflang(language)] if code and code.lower() not in taken][:1]
        own = [(code, loc) for code in own_codes]
        return tuple(sorted([*own, *versions, *fallback], key=lambda pair: pair[0].lower()))
