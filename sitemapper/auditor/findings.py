"""The rules for each kind of finding."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from crawler.reasons import FAILURES, Reason
from crawler.result import unpack_details
from sitemapper.auditor.coverage import CrawlGaps, UnseenLinks, is_cloudflare_path
from sitemapper.auditor.orphans import Orphans
from sitemapper.auditor.queries import AuditedUrl, Urls, UrlSource
from sitemapper.auditor.report import (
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
from sitemapper.auditor.site import AuditedSite
from sitemapper.auditor.sources.traffic import Traffic, is_scanner_path
from sitemapper.url_lists.utility_files import is_utility_file

DEEP_CLICKS = 5
MAX_LINKING_PAGES = 100
_DEAD_ENDS = {Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.SOFT_404, Reason.REDIRECT_LOOP}
# A page that asks for a login, or for patience, is not broken.
_BROKEN = _DEAD_ENDS | {Reason.SERVER_ERROR, Reason.TIMEOUT, Reason.CONNECTION_ERROR}
# What only our own judgement leaves out, such as a copy or a form, is a doubt instead.
NOT_INDEXED = _DEAD_ENDS | {Reason.REDIRECT, Reason.CANONICAL, Reason.NOINDEX, Reason.ROBOTS}
_STALE = NOT_INDEXED | {Reason.UNLISTED}


class Finder:
    def __init__(self, site: AuditedSite) -> None:
        self._site, self._queries, self._result, self._loc = site, site.queries, site.result, site.loc
        self._orphans, self._has_log = Orphans(site), site.queries.has_requests()

    def orphans(self, gaps: CrawlGaps, *, confirmed: bool) -> Iterator[Orphan]:
        unseen = UnseenLinks(gaps.closed_folders, self._queries.sampled_kinds())
        for url, under in self._orphans.grouped():
            if confirmed == (gaps.is_complete and not unseen.may_lead_to(url.key)):
                traffic, sources = self._queries.traffic(url.key), UrlSource(url.sources or 0).names
                link_from = (under,) if under else self._orphans.link_from(url)
                kind, demand = self._result.kind(url.path, url.reason), self._demand(url, traffic)
                yield Orphan(
                    self._loc(url), url.title, sources, traffic.served, link_from, **demand, kind=kind, under=under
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

    def missing(self) -> Iterator[Missing]:
        for url in self._queries.urls(Urls.OUTSIDE_SITEMAP):
            yield Missing(self._loc(url), url.title, url.depth or 0)

    def sitemap_problems(self, *, failing: bool) -> Iterator[SitemapProblem]:
        for url in self._queries.urls(Urls.WITH_PROBLEMS):
            if url.is_in_sitemap and url.reason in (FAILURES if failing else _STALE):
                end = self._site.end_of(url)  # A redirect to a 404 has no new address to list.
                cause = end if end.reason in _DEAD_ENDS else url
                sentence = Reason(cause.reason).sentence(cause.detail)
                yield SitemapProblem(self._loc(url), cause.reason, cause.status, sentence, self._target(cause))

    def doubts(self) -> Iterator[Doubt]:
        result = self._result
        for url in self._queries.urls(Urls.WITH_PROBLEMS):
            witnesses = {
                "sitemap": url.is_in_sitemap,
                "clicks": url.clicks,
                "menu": result.is_doubt(url.path, url.reason),
            }
            named_by = [name for name, names_it in witnesses.items() if names_it]
            if url.reason not in _STALE and result.is_doubt(url.path, url.reason, is_named=bool(named_by)):
                rule, kind = result.why(url.path).rule, result.kind(url.path, url.reason)
                yield Doubt(self._loc(url), url.reason, rule, kind, named_by, self._target(url))

    def _target(self, url: AuditedUrl) -> str | None:
        return self._site.scope.target_loc(url.target_url) if url.target_url else None

    def broken(self) -> Iterator[Broken]:
        broken = {
            url.id
            for url in self._queries.urls(Urls.WITH_PROBLEMS)
            if self._site.inbound[url.id] and self._ends_in_error(url) and not is_cloudflare_path(url.path)
        }
        for page in self._queries.urls(Urls.READ) if broken else ():
            links = page.all_links
            if page.details and page.reason not in (Reason.DUPLICATE, Reason.SOFT_404) and not broken.isdisjoint(links):
                for link, text in zip(links, unpack_details(page.details).anchor_texts, strict=True):
                    if link in broken:
                        self._queries.add_link(link, page.path, text)
        for url_id, count in self._queries.most_linked_first():
            if url_id in broken and (url := self._queries.by_id(url_id)):
                end, first = self._site.end_of(url), dict(islice(self._queries.links_to(url.key), MAX_LINKING_PAGES))
                pages, target = [*map(self._site.scope.target_loc, first)], None if end is url else self._loc(end)
                yield Broken(self._loc(url), end.status, end.reason, pages, [*first.values()], count, target)

    def _ends_in_error(self, url: AuditedUrl) -> bool:
        end = self._site.end_of(url)
        return end.reason in _BROKEN and end.status not in range(201, 300)

    def unindexable(self) -> Iterator[Unindexable]:
        for url in self._queries.urls(Urls.CLICKED_UNINDEXABLE):
            yield Unindexable(self._loc(url), url.reason, url.clicks or 0, self._target(url))

    def gone(self) -> Iterator[Gone]:
        for url in self._queries.urls(Urls.REQUESTED_NOT_FOUND):
            # A site that answers 200 to anything has every scanner's guess in its log.
            is_guess = url.sources == UrlSource.LOG and is_scanner_path(url.path)
            if not (is_guess or is_cloudflare_path(url.path) or is_utility_file(url.path, self._site.scope.folder)):
                traffic = self._queries.traffic(url.key)
                yield Gone(self._loc(url), url.status, url.reason, traffic.requests, **self._demand(url, traffic))

    def redirect_chains(self) -> Iterator[RedirectChain]:
        """One that ends in an error is a broken link instead."""
        for url in self._queries.urls(Urls.WITH_PROBLEMS):
            if url.reason == Reason.REDIRECT and self._site.inbound[url.id] and not self._ends_in_error(url):
                steps = (step for step in self._site.chain_from(url) if step.reason == Reason.REDIRECT)
                if len(hops := [*filter(None, map(self._target, steps))]) > 1:
                    yield RedirectChain(self._loc(url), hops)

    def deep(self) -> Iterator[HardToReach]:
        return map(self._hard_to_reach, self._queries.urls(Urls.DEEPEST_FIRST, DEEP_CLICKS))

    def single_link(self) -> Iterator[HardToReach]:
        linked = self._queries.urls(Urls.FROM_DEPTH, 1)
        return (self._hard_to_reach(url) for url in linked if self._site.inbound[url.id] == 1)

    def _hard_to_reach(self, url: AuditedUrl) -> HardToReach:
        parent = self._queries.by_id(url.parent)
        return HardToReach(self._loc(url), url.title, url.depth or 0, self._loc(parent) if parent else self._site.start)
