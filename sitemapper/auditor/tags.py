"""The canonical and hreflang tags that search engines will ignore."""

from collections.abc import Iterator
from functools import lru_cache

from crawler.reasons import IGNORED_CANONICAL, Reason
from crawler.result import unpack_details
from crawler.urls.spelling import identity
from sitemapper.auditor.findings import NOT_INDEXED
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.queries import AuditedUrl, Urls
from sitemapper.auditor.report import BadTag
from sitemapper.auditor.site import AuditedSite
from sitemapper.formats.languages import hreflang

_CANONICAL_PROBLEMS = {
    "its target cannot be listed": "dead_target",
    "it loops": "loop",
    "it contradicts another": "conflict",
    "it is not an http(s) URL": "bad_url",
}


def bad_tags(site: AuditedSite) -> Iterator[BadTag]:
    """The first fault of each of a page's two tags."""
    words = Catalogue("en")

    @lru_cache(maxsize=4096)  # Every version of a page names the same URLs.
    def key_of(url: str) -> str | None:
        path = site.scope.path_of(url)
        return None if path is None else identity(path)

    @lru_cache(maxsize=256)
    def version(key: str) -> tuple[str | None, set[str | None] | None]:
        """A URL's reason and, if it was read, the keys of its other versions."""
        url = site.queries.by_key(key)
        if url and url.details and url.reason != Reason.REDIRECT:
            return url.reason, {key_of(other) for _, other in unpack_details(url.details).alternates}
        return url.reason if url else None, None

    def hreflang_problem(page: AuditedUrl, code: str | None, url: str, named: dict[str, str]) -> str | None:
        key = key_of(url)
        if not code:
            return "bad_code"
        if named.setdefault(code.lower(), key or url) != (key or url):
            return "conflict"
        if not key or key == page.key:
            return None
        reason, its_versions = version(key)
        # x-default was made for a home page that redirects by language.
        if reason in NOT_INDEXED and (code, reason) != ("x-default", Reason.REDIRECT):
            return "dead_target"
        return "not_returned" if its_versions is not None and page.key not in its_versions else None

    def bad_tag(page: AuditedUrl, tag: str, problem: str, target: str | None) -> BadTag:
        return BadTag(site.loc(page), tag, problem, words.template(f"tags.{problem}"), target)

    for page in site.queries.urls(Urls.LISTABLE):
        if not page.details:
            continue
        details = unpack_details(page.details)
        fault = details.canonical_fault or (page.detail or "").removeprefix(IGNORED_CANONICAL)
        if problem := _CANONICAL_PROBLEMS.get(fault):
            target = site.queries.by_id(page.target)
            yield bad_tag(page, "canonical", problem, site.loc(target) if target else None)
        named: dict[str, str] = {}
        for spelling, url in details.alternates:
            if problem := hreflang_problem(page, hreflang(spelling), url, named):
                yield bad_tag(page, "hreflang", problem, site.scope.publicly(url))
                break
