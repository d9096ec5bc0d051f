"""The canonical and hreflang tags that search engines will ignore."""

from collections.abc import Iterator
from functools import lru_cache

from crawler.reasons import IGNORED_CANONICAL, Reason
from crawler.result import unpack_details
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.queries import AuditedUrl, UrlQueries
from sitemapper.auditor.report import BadTag
from sitemapper.formats.languages import hreflang

_NOT_INDEXED = {Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.SOFT_404, Reason.REDIRECT, Reason.REDIRECT_LOOP}
_NOT_INDEXED |= {Reason.NOINDEX, Reason.CANONICAL, Reason.ROBOTS}
_CANONICAL_PROBLEMS = {
    "its target cannot be listed": "dead_target",
    "it loops": "loop",
    "it contradicts another": "conflict",
    "it is not an http(s) URL": "bad_url",
}
Fault = tuple[str, str | None]  # The problem, and the URL that the tag names.


class TagChecker:
    def __init__(self, urls: UrlQueries, scope: Scope) -> None:
        self._urls, self._scope, self._words = urls, scope, Catalogue("en")
        # Every version of a page names the same URLs.
        self._key_of = lru_cache(maxsize=4096)(self._find_key)
        self._version = lru_cache(maxsize=256)(self._read_version)

    def bad_tags(self, page: AuditedUrl) -> Iterator[BadTag]:
        """The first fault of each of the two tags."""
        details = unpack_details(page.details) if page.details else None
        if not details:
            return
        faults = {
            "canonical": self._canonical_fault(page, details.canonical_fault),
            "hreflang": next(self._hreflang_faults(page, details.alternates), None),
        }
        for tag, fault in faults.items():
            if fault:
                problem, target = fault
                yield BadTag(self._scope.loc(page.path), tag, problem, self._words.template(f"tags.{problem}"), target)

    def _canonical_fault(self, page: AuditedUrl, in_markup: str | None) -> Fault | None:
        problem = _CANONICAL_PROBLEMS.get(in_markup or (page.detail or "").removeprefix(IGNORED_CANONICAL))
        target = self._urls.by_id(page.target) if problem else None
        return (problem, self._scope.loc(target.path) if target else None) if problem else None

    def _hreflang_faults(self, page: AuditedUrl, alternates: tuple[tuple[str, str], ...]) -> Iterator[Fault]:
        named: dict[str, str] = {}
        for spelling, url in alternates:
            key, code, target = self._key_of(url), hreflang(spelling), self._scope.publicly(url)
            if not code:
                yield "bad_code", target
            elif named.setdefault(code.lower(), key or url) != (key or url):
                yield "conflict", target
            elif key and key != page.key:
                reason, its_versions = self._version(key)
                # x-default was made for a home page that redirects by language.
                if reason in _NOT_INDEXED and (code, reason) != ("x-default", Reason.REDIRECT):
                    yield "dead_target", target
                elif its_versions is not None and page.key not in its_versions:
                    yield "not_returned", target

    def _find_key(self, url: str) -> str | None:
        path = self._scope.path_of(url)
        return None if path is None else identity(path)

    def _read_version(self, key: str) -> tuple[str | None, set[str | None] | None]:
        """A URL's reason and, if it was read, the keys of its other versions."""
        if not (url := self._urls.by_key(key)):
            return None, None
        is_read = url.details is not None and url.reason != Reason.REDIRECT
        alternates = unpack_details(url.details).alternates if url.details else ()
        return url.reason, {self._key_of(other) for _, other in alternates} if is_read else None
