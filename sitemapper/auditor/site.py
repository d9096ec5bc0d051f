"""The crawled site as the findings see it. What its links say takes a few bytes a URL."""

from array import array
from collections.abc import Collection, Iterable, Iterator

from crawler.reasons import Reason
from crawler.result import CrawlResult, unpack_links
from crawler.urls.spelling import identity, split_origin
from sitemapper.auditor.queries import AuditedUrl, Queries, Urls
from sitemapper.auditor.report import Broken

_ALIASES = (Reason.REDIRECT, Reason.CANONICAL, Reason.DUPLICATE)


class AuditedSite:
    def __init__(self, queries: Queries, result: CrawlResult) -> None:
        self.queries, self.result, self.scope = queries, result, result.scope
        self.start, self.pages_read = self.scope.loc(result.start().path), 0
        # By id, whether a visitor can get to a page from the start, at any of its addresses.
        # That is more than the crawl followed: nofollow links count, and so does a copy with the same text.
        self.reached = bytearray(queries.last_id() + 1)
        # By id, how many other pages link to it, directly or by way of a redirect or copy.
        self.inbound = array("I", [0]) * len(self.reached)
        self._follow_links()

    def _follow_links(self) -> None:
        queries, inbound, size = self.queries, self.inbound, len(self.reached)
        for url_id in queries.followed_ids():
            self.reached[url_id] = 1
        self._reach(queries.other_addresses_of_followed())
        for url_id, count in queries.most_linked_first():  # So far, only those from other hosts.
            self._reach([url_id])
            inbound[url_id] += count
        for page in queries.urls(Urls.READ):
            self.pages_read += 1
            if page.depth is not None and page.nofollow_links:
                self._reach(unpack_links(page.nofollow_links))
            for link in page.all_links:
                if link < size and link != page.id:
                    inbound[link] += 1
        for url in queries.urls(Urls.WITH_PROBLEMS):
            if (end := self.chain_from(url, _ALIASES)[-1]) is not url:
                inbound[end.id] += inbound[url.id]

    def _reach(self, url_ids: Iterable[int]) -> None:
        work = array("I", url_ids)
        while work:
            if (url_id := work.pop()) < len(self.reached) and not self.reached[url_id]:
                self.reached[url_id] = 1
                if url := self.queries.by_id(url_id):
                    work.extend([url.target] if url.target else [])
                    work.extend(url.all_links)

    def chain_from(self, url: AuditedUrl, reasons: Collection[Reason] = (Reason.REDIRECT,)) -> list[AuditedUrl]:
        """`url`, and each URL of the site that it points on to for one of `reasons`."""
        chain = [url]
        while chain[-1].reason in reasons and (target := self.queries.by_id(chain[-1].target)) and target not in chain:
            chain.append(target)
        return chain

    def end_of(self, url: AuditedUrl) -> AuditedUrl:
        """Where its redirects end, if it has any."""
        return self.chain_from(url)[-1]

    def loc(self, url: AuditedUrl) -> str:
        return self.scope.loc(url.path)

    def linking_pages(self, link: Broken) -> Iterator[tuple[str, str]]:
        """Every page that links to a broken URL, with the link's text."""
        for page, text in self.queries.links_to(identity(split_origin(link.url)[1])):
            yield self.scope.target_loc(page), text
