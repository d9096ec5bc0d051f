"""Which pages are orphans, which of them only continue another, and where each could be linked from."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from crawler.reasons import Reason
from crawler.result import CrawlResult, unpack_links
from crawler.store import Database
from crawler.threads import interruptible
from crawler.urls.relations import counts_on, family, has_number, location
from crawler.urls.scope import folder_of
from sitemapper.auditor import graph
from sitemapper.auditor.queries import AuditedUrl, LinkQueries, UrlQueries, UrlSource
from sitemapper.auditor.suggestions import TitleIndex, section_paths
from sitemapper.url_lists.utility_files import is_utility_file

MAX_SUGGESTIONS = 3
_MAX_WITH_FULL_SUGGESTIONS = 10_000  # The first, which have the most clicks. It bounds the indexes' memory.


def is_further_page(key: str, linked_from: str, first: str) -> bool:
    """/news/page/2 and /news?page=2 continue /news, and /news-3.html continues /news-2.html."""
    stem = location(first).removesuffix(".html").removesuffix("/index").rstrip("/")
    rest = key.removeprefix(stem) if stem else key
    return (rest != key and rest[:1] in "/?-_." and has_number(rest) and "?" not in first) or counts_on(
        key, linked_from
    )


class Orphans:
    def __init__(self, db: Database, result: CrawlResult, reached: bytearray, inbound: "array[int]") -> None:
        self._urls, self._links, self._scope = UrlQueries(db), LinkQueries(db), result.scope
        self._reached, self._inbound = reached, inbound
        self._shallowest_in = lru_cache(maxsize=10_000)(self._urls.shallowest_in)
        self.start = result.scope.loc(result.start().path)

    def grouped(self) -> Iterator[tuple[AuditedUrl, AuditedUrl | None]]:
        """The most wanted first, each followed by its further pages. Those come with the page that they are under."""
        further, is_further = self._groups
        for url in self._all():
            if not is_further[url.id]:
                yield url, None
                yield from ((page, url) for page in map(self._urls.by_id, further.get(url.id, ())) if page)

    def _all(self) -> Iterator[AuditedUrl]:
        for url in self._urls.listable_without_depth():
            if self._reached[url.id] or is_utility_file(url.path, self._scope.folder):
                continue
            if not (url.sources == UrlSource.LOG and url.is_fragment):  # What scripts fetch needs no link.
                yield url

    @cached_property
    def _groups(self) -> tuple[dict[int, list[int]], bytearray]:
        """By id, each first page's further pages, and whether a page is one. A page with search clicks stands alone."""
        size = len(self._reached)
        is_orphan, is_free, is_further, groups = bytearray(size), bytearray(size), bytearray(size), {}
        for url in self._all():
            is_orphan[url.id], is_free[url.id] = True, not url.clicks
        for first in interruptible(self._urls.listable_without_depth_plainest_first()):
            if not is_orphan[first.id] or is_further[first.id]:
                continue
            is_free[first.id], group = False, [first]
            for page in group:  # It grows as pages are found.
                for link in self._links_of(page):
                    linked = self._urls.by_id(link) if link < size and is_free[link] else None
                    if linked and is_further_page(linked.key, page.key, first.key):
                        is_free[link], is_further[link] = False, True
                        group.append(linked._replace(details=None))
            if group[1:]:
                groups[first.id] = [page.id for page in group[1:]]
        return groups, is_further

    def _links_of(self, page: AuditedUrl) -> "array[int]":
        return unpack_links(self._links.onward(page.id)[1])

    def link_from(self, orphan: AuditedUrl) -> tuple[str, ...]:
        fronts = filter(None, map(self._urls.by_key, section_paths(orphan.key)))
        section = next(filter(_is_linked_page, fronts), None)
        like = map(self._urls.by_id, self._titles.most_like(orphan.title, MAX_SUGGESTIONS))
        pages = [section, self._urls.by_id(self._lists.get(family(orphan.key))), self._own_link(orphan), *like]
        if not any(pages[:2]) and (folder := folder_of(orphan.key.rstrip("/"))) != "/":
            pages.insert(0, self._shallowest_in(folder))
        best = tuple(dict.fromkeys(self._scope.loc(url.path) for url in pages if url))
        return best[:MAX_SUGGESTIONS] or (self.start,)

    def _own_link(self, orphan: AuditedUrl) -> AuditedUrl | None:
        """The best-linked page that it links to and most pages do not, such as its category."""
        inbound = self._inbound
        own = (link for link in self._links_of(orphan) if link < len(inbound) and 2 * inbound[link] <= self._pages)
        urls = filter(None, map(self._urls.by_id, sorted(own, key=lambda link: -inbound[link])))
        return next(
            (end for url in urls if _is_linked_page(end := graph.chain_from(self._urls, url)[-1]) and end.depth), None
        )

    @cached_property
    def _pages(self) -> int:
        return self._links.count_pages()

    @cached_property
    def _lists(self) -> dict[str, int]:
        """By family, the page that leads to the most linked pages of it. Top-level pages are no family."""
        wanted = {family(url.key) for url in islice(self._all(), _MAX_WITH_FULL_SUGGESTIONS)} - {"/*", "/*/", "/*.html"}
        parents: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for url in interruptible(self._urls.listable(2)) if wanted else ():
            if url.parent and (name := family(url.key)) in wanted:
                parents[name][url.parent] += 1
        best = ((name, self._urls.by_id(counts.most_common(1)[0][0])) for name, counts in parents.items())
        return {name: url.id for name, url in best if url and _is_linked_page(url)}

    @cached_property
    def _titles(self) -> TitleIndex:
        orphans = islice(self._all(), _MAX_WITH_FULL_SUGGESTIONS)
        return TitleIndex((url.title for url in orphans), ((url.id, url.title) for url in self._urls.listable()))


def _is_linked_page(url: AuditedUrl) -> bool:
    return url.reason == Reason.OK and url.depth is not None
