"""The rules for each kind of finding. Each finding comes with the URL that it is about."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, TypeVar

from crawler.reasons import FAILURES, Reason
from crawler.result import CrawlResult, unpack_details, unpack_links
from crawler.store import Database
from crawler.urls.patterns import Patterns
from crawler.urls.scope import folder_of
from sitemapper.auditor import graph
from sitemapper.auditor.candidates import source_names
from sitemapper.auditor.coverage import CrawlGaps, is_cloudflare_path
from sitemapper.auditor.queries import (
    AuditedUrl,
    BrokenLinkTable,
    CandidateTable,
    LinkQueries,
    UrlQueries,
    UrlSource,
)
from sitemapper.auditor.report import Broken, Gone, HardToReach, Missing, Orphan, RedirectChain, SitemapProblem
from sitemapper.auditor.sources.traffic import Traffic, is_scanner_path
from sitemapper.auditor.suggestions import TitleIndex, section_paths
from sitemapper.url_lists.utility_files import is_utility_file

T = TypeVar("T")
Found = Iterator[tuple[AuditedUrl, T]]

DEEP_CLICKS = 5
MAX_LINKING_PAGES = 100
MAX_SUGGESTIONS = 3
_MAX_ORPHANS_WITH_LIKE_TITLES = 10_000  # The first, which have the most clicks. It bounds the index's memory.
_MAX_PATTERNS = 500
_DEAD_ENDS = {Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.SOFT_404, Reason.REDIRECT_LOOP}
# A page that asks for a login, or for patience, is not broken.
_BROKEN = _DEAD_ENDS | {Reason.SERVER_ERROR, Reason.TIMEOUT, Reason.CONNECTION_ERROR}
# A form is not among them: a site may well want its contact page in its sitemap.
_STALE = _DEAD_ENDS | {Reason.REDIRECT, Reason.CANONICAL, Reason.DUPLICATE, Reason.VIEW}
_STALE |= {Reason.NOINDEX, Reason.ROBOTS, Reason.UNLISTED}


class Finder:
    def __init__(self, db: Database, result: CrawlResult, reached: bytearray, *, has_log: bool) -> None:
        self._result, self._scope, self._reached, self._has_log = result, result.scope, reached, has_log
        self._urls, self._links = UrlQueries(db), LinkQueries(db)
        self._candidates, self._broken_links = CandidateTable(db), BrokenLinkTable(db)
        self._inbound = graph.inbound_links(self._links, self._urls)
        self._shallowest_in = lru_cache(maxsize=10_000)(self._urls.shallowest_in)

    def orphans(self, gaps: CrawlGaps, *, confirmed: bool) -> Found[Orphan]:
        # Where the crawl left a kind of URL alone, a page of that kind may be linked from one that it never saw.
        left_alone = (kind.pattern + "$" for kind in self._result.patterns(_MAX_PATTERNS))
        doubtful = Patterns([*left_alone, *gaps.closed_folders])
        for url in self._unreached():
            if confirmed == (gaps.is_complete and not doubtful.match(url.path)):
                traffic, title = self._candidates.traffic(url.key), url.title
                loc, sources, link_from = self._loc(url), source_names(url.sources), self._link_from(url, title)
                yield url, Orphan(loc, title, sources, traffic.served, link_from, **self._demand(url, traffic))

    def _unreached(self) -> Iterator[AuditedUrl]:
        for url in self._urls.listable_without_depth():
            if self._reached[url.id] or is_utility_file(url.path, self._scope.folder):
                continue
            if not (url.sources == UrlSource.LOG and url.is_fragment):  # What scripts fetch needs no link.
                yield url

    def _demand(self, url: AuditedUrl, traffic: Traffic) -> dict[str, Any]:
        """The fields that say who asks for a URL."""
        knows_who = self._has_log and bool(traffic.visits + traffic.crawler_hits or not traffic.requests)
        return {
            "clicks": url.clicks,
            "visits": traffic.visits if knows_who else None,
            "crawler_hits": traffic.crawler_hits if knows_who else None,
            "last_requested": traffic.last_day,
        }

    def _link_from(self, orphan: AuditedUrl, title: str) -> tuple[str, ...]:
        fronts = filter(None, map(self._urls.by_key, section_paths(orphan.key)))
        section = next((url for url in fronts if url.reason == Reason.OK and url.depth is not None), None)
        if not section and (folder := folder_of(orphan.key.rstrip("/"))) != "/":
            section = self._shallowest_in(folder)
        like = map(self._urls.by_id, self._titles.most_like(title, MAX_SUGGESTIONS))
        best = tuple(dict.fromkeys(self._loc(url) for url in (section, *like) if url))
        return best[:MAX_SUGGESTIONS] or (self._start,)

    @cached_property
    def _start(self) -> str:
        return self._scope.loc(self._result.start().path)

    @cached_property
    def _titles(self) -> TitleIndex:
        orphans = islice(self._unreached(), _MAX_ORPHANS_WITH_LIKE_TITLES)
        return TitleIndex((url.title for url in orphans), ((url.id, url.title) for url in self._urls.listable()))

    def missing(self) -> Found[Missing]:
        for url in self._urls.listable_outside_sitemap():
            yield url, Missing(self._loc(url), url.title, url.depth or 0)

    def stale(self) -> Found[SitemapProblem]:
        for url in self._urls.with_problems():
            if url.sources & UrlSource.SITEMAP and url.reason in _STALE and not self._is_preferred_copy(url):
                end = graph.chain_from(self._urls, url)[-1]  # A redirect to a 404 has no new address to list.
                yield url, self._sitemap_problem(url, end if end.reason in _DEAD_ENDS else url)

    def _is_preferred_copy(self, url: AuditedUrl) -> bool:
        """Which of two identical addresses a site lists is its own business. Listing both is the fault."""
        original = self._urls.by_id(url.target) if url.reason == Reason.DUPLICATE else None
        return original is not None and not original.sources & UrlSource.SITEMAP

    def failing(self) -> Found[SitemapProblem]:
        for url in self._urls.with_problems():
            if url.sources & UrlSource.SITEMAP and url.reason in FAILURES:
                yield url, self._sitemap_problem(url, url)

    def _sitemap_problem(self, url: AuditedUrl, cause: AuditedUrl) -> SitemapProblem:
        sentence = Reason(cause.reason).sentence(cause.detail)
        target = self._scope.target_loc(cause.target_url) if cause.target_url else None
        return SitemapProblem(self._loc(url), cause.reason, cause.status, sentence, target)

    def broken(self) -> Found[Broken]:
        self._record_broken_links()
        for key, count in self._broken_links.most_linked_first():
            if url := self._urls.by_key(key):
                end = graph.chain_from(self._urls, url)[-1]
                first = list(islice(self._broken_links.pages_linking_to(key), MAX_LINKING_PAGES))
                pages, texts = [self._scope.loc(page) for page, _ in first], [text for _, text in first]
                yield url, Broken(self._loc(url), end.status, end.reason, pages, texts, count)

    def _ends_in_error(self, url: AuditedUrl) -> bool:
        end = graph.chain_from(self._urls, url)[-1]
        return end.reason in _BROKEN and end.status not in range(201, 300)

    def _record_broken_links(self) -> None:
        broken = {
            url.id
            for url in self._urls.with_problems()
            if self._inbound[url.id] and self._ends_in_error(url) and not is_cloudflare_path(url.path)
        }
        for page in self._links.pages() if broken else ():
            links = unpack_links(page.packed_links)
            if page.reason in (Reason.DUPLICATE, Reason.SOFT_404) or broken.isdisjoint(links):
                continue
            for link, text in zip(links, unpack_details(page.details).anchor_texts, strict=True):
                if link in broken and (target := self._urls.by_id(link)):
                    self._broken_links.add(target.key, page.path, text)

    def gone(self) -> Found[Gone]:
        for url in self._urls.requested_and_not_found():
            # A site that answers 200 to anything has every scanner's guess in its log.
            is_guess = url.sources == UrlSource.LOG and is_scanner_path(url.path)
            if not (is_guess or is_cloudflare_path(url.path) or is_utility_file(url.path, self._scope.folder)):
                traffic = self._candidates.traffic(url.key)
                yield url, Gone(self._loc(url), url.status, url.reason, traffic.requests, **self._demand(url, traffic))

    def redirect_chains(self) -> Found[RedirectChain]:
        """One that ends in an error is a broken link instead."""
        for url in self._urls.with_problems():
            if url.reason == Reason.REDIRECT and self._inbound[url.id] and not self._ends_in_error(url):
                steps = (step for step in graph.chain_from(self._urls, url) if step.reason == Reason.REDIRECT)
                if len(hops := [self._scope.target_loc(step.target_url) for step in steps if step.target_url]) > 1:
                    yield url, RedirectChain(self._loc(url), hops)

    def deep(self) -> Found[HardToReach]:
        return ((url, self._hard_to_reach(url)) for url in self._urls.deepest_first(DEEP_CLICKS))

    def single_link(self) -> Found[HardToReach]:
        return ((url, self._hard_to_reach(url)) for url in self._urls.listable(1) if self._inbound[url.id] == 1)

    def _hard_to_reach(self, url: AuditedUrl) -> HardToReach:
        parent = self._urls.by_id(url.parent)
        return HardToReach(self._loc(url), url.title, url.depth or 0, self._loc(parent) if parent else self._start)

    def _loc(self, url: AuditedUrl) -> str:
        return self._scope.loc(url.path)
