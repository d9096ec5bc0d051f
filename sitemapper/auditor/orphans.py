"""Which pages are orphans, which of them only continue another, and where each could be linked from."""

import heapq
import math
import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice

from crawler.reasons import Reason
from crawler.result import unpack_details
from crawler.urls.relations import counts_on, family, has_number, location
from crawler.urls.scope import folder_of
from sitemapper.auditor.queries import AuditedUrl, Urls, UrlSource
from sitemapper.auditor.site import AuditedSite
from sitemapper.url_lists.utility_files import is_utility_file

MAX_SUGGESTIONS = 3
_MAX_WITH_FULL_SUGGESTIONS = 10_000  # The first, which have the most clicks. It bounds the indexes' memory.
_MAX_PAGES_PER_WORD = 50  # A word in more titles, such as the site's name, says nothing about a page.
_MIN_SHARED = 0.3  # Of the weight of the title's telling words.
_INDEX_NAMES = ("/", "", "/index.html", "/index.php", ".html")
_WORD = re.compile(r"[^\W\d_]{3,}")
_MARKS = re.compile("[\u0300-\u036f\u0640\u064b-\u065f\u200c]")  # Accents, Arabic vowel signs and the half-space.


def is_further_page(key: str, linked_from: str, first: str) -> bool:
    """/news/page/2 and /news?page=2 continue /news, and /news-3.html continues /news-2.html."""
    stem = location(first).removesuffix(".html").removesuffix("/index").rstrip("/")
    rest = key.removeprefix(stem) if stem else key
    is_numbered_part = rest != key and rest[:1] in "/?-_." and has_number(rest) and "?" not in first
    return is_numbered_part or counts_on(key, linked_from)


class Orphans:
    def __init__(self, site: AuditedSite) -> None:
        self._site, self._queries = site, site.queries
        self._shallowest_in = lru_cache(maxsize=10_000)(site.queries.shallowest_in)

    def grouped(self) -> Iterator[tuple[AuditedUrl, str | None]]:
        """The most wanted first, each followed by its further pages. Those come with the URL that they are under."""
        further, is_further = self._groups
        for url in self._all():
            if not is_further[url.id]:
                yield url, None
                for page in filter(None, map(self._queries.by_id, further.get(url.id, ()))):
                    yield page, self._site.loc(url)

    def _all(self) -> Iterator[AuditedUrl]:
        for url in self._queries.urls(Urls.UNFOLLOWED):
            if self._site.reached[url.id] or is_utility_file(url.path, self._site.scope.folder):
                continue
            # What scripts fetch needs no link.
            if not (url.sources == UrlSource.LOG and url.details and unpack_details(url.details).is_fragment):
                yield url

    @cached_property
    def _groups(self) -> tuple[dict[int, list[int]], bytearray]:
        """By id, each first page's further pages, and whether a page is one. A page with search clicks stands alone."""
        size = len(self._site.reached)
        is_orphan, is_free, is_further = bytearray(size), bytearray(size), bytearray(size)
        groups: dict[int, list[int]] = {}
        for url in self._all():
            is_orphan[url.id], is_free[url.id] = True, not url.clicks
        for first in self._queries.urls(Urls.UNFOLLOWED_PLAINEST_FIRST):
            if not is_orphan[first.id] or is_further[first.id]:
                continue
            is_free[first.id], waiting = False, deque([first])
            while waiting:
                page = waiting.popleft()
                for link in page.all_links:
                    linked = self._queries.by_id(link) if link < size and is_free[link] else None
                    if linked and is_further_page(linked.key, page.key, first.key):
                        is_free[link], is_further[link] = False, True
                        groups.setdefault(first.id, []).append(link)
                        waiting.append(linked)
        return groups, is_further

    def link_from(self, orphan: AuditedUrl) -> tuple[str, ...]:
        """Its nearest section, the list of its family, its category, and pages with like titles."""
        section = next(filter(_is_linked_page, map(self._queries.by_key, section_paths(orphan.key))), None)
        its_list = self._queries.by_id(self._lists.get(family(orphan.key)))
        like = map(self._queries.by_id, self._titles.most_like(orphan.title, MAX_SUGGESTIONS))
        pages = [section, its_list if _is_linked_page(its_list) else None, self._own_link(orphan), *like]
        if not any(pages[:2]) and (folder := folder_of(orphan.key.rstrip("/"))) != "/":
            pages.insert(0, self._shallowest_in(folder))
        best = tuple(dict.fromkeys(self._site.loc(url) for url in pages if url))
        return best[:MAX_SUGGESTIONS] or (self._site.start,)

    def _own_link(self, orphan: AuditedUrl) -> AuditedUrl | None:
        """The best-linked page that it links to and most pages do not, such as its category."""
        inbound = self._site.inbound
        own = (link for link in orphan.all_links if link < len(inbound) and 2 * inbound[link] <= self._site.pages_read)
        urls = filter(None, map(self._queries.by_id, sorted(own, key=lambda link: -inbound[link])))
        return next((end for end in map(self._site.end_of, urls) if _is_linked_page(end) and end.depth), None)

    @cached_property
    def _lists(self) -> dict[str, int]:
        """By family, the page that leads to the most linked pages of it. Top-level pages are no family."""
        wanted = {family(url.key) for url in islice(self._all(), _MAX_WITH_FULL_SUGGESTIONS)} - {"/*", "/*/", "/*.html"}
        parents: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for url in self._queries.urls(Urls.FROM_DEPTH, 2) if wanted else ():
            if url.parent and (name := family(url.key)) in wanted:
                parents[name][url.parent] += 1
        return {name: counts.most_common(1)[0][0] for name, counts in parents.items()}

    @cached_property
    def _titles(self) -> "TitleIndex":
        orphans, linked = islice(self._all(), _MAX_WITH_FULL_SUGGESTIONS), self._queries.urls(Urls.FROM_DEPTH, 0)
        return TitleIndex((url.title for url in orphans), ((url.id, url.title) for url in linked))


def _is_linked_page(url: AuditedUrl | None) -> bool:
    return url is not None and url.reason == Reason.OK and url.depth is not None


def section_paths(path: str) -> Iterator[str]:
    """Where the front pages of a page's sections may be, nearest first. The site's front page is not among them."""
    location, has_query, _ = path.partition("?")
    if has_query and location != "/":
        yield location
    folder = location.rstrip("/")
    while folder := folder.rpartition("/")[0]:
        yield from (folder + name for name in _INDEX_NAMES)


def title_words(title: str) -> set[str]:
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", title[:300])).replace("ي", "ی").replace("ك", "ک")
    return set(_WORD.findall(plain.casefold()))


class TitleIndex:
    """The linked pages by the words of their titles. It holds only words that an orphan's title has too."""

    def __init__(self, orphan_titles: Iterable[str], pages: Iterable[tuple[int, str]]) -> None:
        self._pages: dict[str, list[int]] = {word: [] for title in orphan_titles for word in title_words(title)}
        self._total = 0
        for page_id, title in pages if self._pages else ():
            self._total += 1
            for word in title_words(title) & self._pages.keys():
                self._pages[word].append(page_id)
                if len(self._pages[word]) > _MAX_PAGES_PER_WORD:
                    del self._pages[word]

    def most_like(self, title: str, count: int) -> list[int]:
        """The ids of the pages that share the most of the title's words. A rare word weighs more."""
        scores: Counter[int] = Counter()
        whole = 0.0
        for word in sorted(title_words(title)):
            if (pages := self._pages.get(word)) is not None and 2 * len(pages) <= self._total:
                weight = math.log(1 + self._total / max(1, len(pages)))
                whole += weight
                scores.update(dict.fromkeys(pages, weight))
        like = (page for page, score in scores.items() if score >= _MIN_SHARED * whole)
        return heapq.nlargest(count, like, key=scores.__getitem__)
