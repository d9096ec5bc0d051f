"""The rules for each kind of finding. Each finding comes with the URL that it is about."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar

from msgspec.structs import replace

from crawler.reasons import FAILURES, Reason
from crawler.result import CrawlResult, unpack_details, unpack_links
from crawler.store import Database
from crawler.threads import interruptible
from sitemapper.auditor import graph
from sitemapper.auditor.candidates import source_names
from sitemapper.auditor.coverage import CrawlGaps, UnseenLinks, is_cloudflare_path
from sitemapper.auditor.orphans import Orphans
from sitemapper.auditor.queries import (
    AuditedUrl,
    BrokenLinkTable,
    CandidateTable,
    LinkQueries,
    UrlQueries,
    UrlSource,
)
from sitemapper.auditor.report import (
    BadTag,
    Broken,
    Doubt,
    Gone,
    HardToReach,
    Missing,
    Orphan,
    RedirectChain,
    SitemapProblem,
    Unindexable,
)
from sitemapper.auditor.sources.traffic import Traffic, is_scanner_path
from sitemapper.auditor.tags import TagChecker
from sitemapper.url_lists.utility_files import is_utility_file

T = TypeVar("T")
Found = Iterator[tuple[AuditedUrl, T]]

DEEP_CLICKS = 5
MAX_LINKING_PAGES = 100
_DEAD_ENDS = {Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.SOFT_404, Reason.REDIRECT_LOOP}
# A page that asks for a login, or for patience, is not broken.
_BROKEN = _DEAD_ENDS | {Reason.SERVER_ERROR, Reason.TIMEOUT, Reason.CONNECTION_ERROR}
# What only our own judgement leaves out, such as a copy or a form, is a doubt instead.
_STALE = _DEAD_ENDS | {Reason.REDIRECT, Reason.CANONICAL, Reason.NOINDEX, Reason.ROBOTS, Reason.UNLISTED}


class Finder:
    def __init__(self, db: Database, result: CrawlResult, reached: bytearray, *, has_log: bool) -> None:
        self._result, self._scope, self._reached, self._has_log = result, result.scope, reached, has_log
        self._urls, self._links = UrlQueries(db), LinkQueries(db)
        self._candidates, self._broken_links = CandidateTable(db), BrokenLinkTable(db)
        self._inbound = graph.inbound_links(self._links, self._urls)
        self._orphans = Orphans(db, result, reached, self._inbound)

    def orphans(self, gaps: CrawlGaps, *, confirmed: bool) -> Found[Orphan]:
        unseen = UnseenLinks(gaps.closed_folders, self._urls.sampled_kinds())
        for url, first in self._orphans.grouped():
            if confirmed == (gaps.is_complete and not unseen.may_lead_to(url.key)):
                traffic, under = self._candidates.traffic(url.key), self._loc(first) if first else None
                link_from = (under,) if under else self._orphans.link_from(url)
                found = Orphan(self._loc(url), url.title, source_names(url.sources), traffic.served, link_from)
                yield (
                    url,
                    replace(
                        found, kind=self._result.kind(url.path, url.reason), under=under, **self._demand(url, traffic)
                    ),
                )

    def _demand(self, url: AuditedUrl, traffic: Traffic) -> dict[str, Any]:
        """The fields that say who asks for a URL."""
        knows_who = self._has_log and bool(traffic.visits + traffic.crawler_hits or not traffic.requests)
        return {
            "clicks": url.clicks,
            "visits": traffic.visits if knows_who else None,
            "crawler_hits": traffic.crawler_hits if knows_who else None,
            "last_requested": traffic.last_day,
        }

    def missing(self) -> Found[Missing]:
        for url in self._urls.listable_outside_sitemap():
            yield url, Missing(self._loc(url), url.title, url.depth or 0)

    def stale(self) -> Found[SitemapProblem]:
        for url in self._urls.with_problems():
            if url.sources & UrlSource.SITEMAP and url.reason in _STALE:
                end = graph.chain_from(self._urls, url)[-1]  # A redirect to a 404 has no new address to list.
                yield url, self._sitemap_problem(url, end if end.reason in _DEAD_ENDS else url)

    def doubts(self) -> Found[Doubt]:
        result = self._result
        for url in self._urls.with_problems():
            witnesses = {
                "sitemap": url.sources & UrlSource.SITEMAP,
                "clicks": url.clicks,
                "menu": result.is_doubt(url.path, url.reason),
            }
            named_by = [name for name, names_it in witnesses.items() if names_it]
            if url.reason not in _STALE and result.is_doubt(url.path, url.reason, is_named=bool(named_by)):
                rule, kind = result.why(url.path).rule, result.kind(url.path, url.reason)
                yield url, Doubt(self._loc(url), url.reason, rule, kind, named_by, self._target(url))

    def _target(self, url: AuditedUrl) -> str | None:
        return self._scope.target_loc(url.target_url) if url.target_url else None

    def failing(self) -> Found[SitemapProblem]:
        for url in self._urls.with_problems():
            if url.sources & UrlSource.SITEMAP and url.reason in FAILURES:
                yield url, self._sitemap_problem(url, url)

    def _sitemap_problem(self, url: AuditedUrl, cause: AuditedUrl) -> SitemapProblem:
        sentence = Reason(cause.reason).sentence(cause.detail)
        return SitemapProblem(self._loc(url), cause.reason, cause.status, sentence, self._target(cause))

    def broken(self) -> Found[Broken]:
        self._record_broken_links()
        for key, count in self._broken_links.most_linked_first():
            if url := self._urls.by_key(key):
                end = graph.chain_from(self._urls, url)[-1]
                first = list(islice(self._broken_links.pages_linking_to(key), MAX_LINKING_PAGES))
                pages, texts = [self._scope.target_loc(page) for page, _ in first], [text for _, text in first]
                target = None if end is url else self._loc(end)
                yield url, Broken(self._loc(url), end.status, end.reason, pages, texts, count, target)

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
        for link, page_url, text in self._links.from_outside():
            if link in broken and (target := self._urls.by_id(link)):
                self._broken_links.add(target.key, page_url, text)

    def unindexable(self) -> Found[Unindexable]:
        for url in self._urls.clicked_and_unindexable():
            yield url, Unindexable(self._loc(url), url.reason, url.clicks or 0, self._target(url))

    def bad_tags(self) -> Found[BadTag]:
        checker = TagChecker(self._urls, self._scope)
        return ((url, tag) for url in interruptible(self._urls.all_listable()) for tag in checker.bad_tags(url))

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
        return HardToReach(
            self._loc(url), url.title, url.depth or 0, self._loc(parent) if parent else self._orphans.start
        )

    def _loc(self, url: AuditedUrl) -> str:
        return self._scope.loc(url.path)
