"""Learning from a site as it is crawled: each page is judged, and each judgement counts for its URL's shapes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Protocol
from zlib import crc32

from crawler.learning.census import Census
from crawler.learning.content import Content, weight
from crawler.learning.pages import PAGE_RULES, Case, Judgement, PageRule, Standing, judge
from crawler.learning.yields import Yields
from crawler.page.outline import SHORT_CHARS, Outline, link_key
from crawler.reasons import Reason
from crawler.urls.relations import (
    choice_names,
    choices,
    location,
    plainer_paths,
    plainness,
    previous_paths,
    segments,
    varies,
)
from crawler.urls.rules import Objection
from crawler.urls.shapes import Reach, Shape, masked, names_a_date, section_of, shapes_of

# So many pages all get an outline. After them an ordinary page is taken on trust, but for a sample. Files are quick to
# serve and seldom views, so there the parse is what takes the time.
FIRST_PAGES, FIRST_FILES = 2_000, 150
SAMPLE_EVERY = 64
_SMALL_FILE_BYTES = 64_000
THIN_RUN = 3  # So many thin pages of one kind may lead to each other before the next is doubted.
_ANCESTORS = 8
_ENDLESS_DEPTH = 1_000  # Numbered items on a list pass for real, up to a point: they could be made up without end.
_LEARNED_REASONS = {
    **dict.fromkeys((Standing.VIEW, Standing.DUPLICATE, Reason.CANONICAL), Reason.VIEW),
    Standing.FORM: Reason.FORM,
    Reason.NOT_A_PAGE: Reason.NOT_A_PAGE,
}


@dataclass(slots=True)
class Met:
    """A URL that the crawl has met."""

    path: str
    parent: str | None = None  # The page that links to it, or the URL that redirects to it.
    depth: int = 0
    is_on_real_page: bool = False  # A page that is to be listed links to it.
    is_redirected_to: bool = False  # Its parent redirects to it.
    is_wanted: bool = False  # The user named it.
    is_listable: bool = False  # The site has nothing against it, as far as we know.
    judgement: Judgement | None = None
    is_credited: bool = False  # It has been found to lead to a real page.


class Memory(Protocol):
    """Where the learner looks up what it was told earlier, so that its own memory stays flat."""

    def met(self, path: str) -> Met | None: ...
    def outline(self, path: str) -> Outline | None: ...
    def set_judgement(self, path: str, judgement: Judgement) -> None: ...
    def set_credited(self, path: str) -> None: ...


class Learner:
    def __init__(
        self,
        memory: Memory,
        start_path: str,
        yields: Yields,
        is_always_listed: Callable[[str], object] = lambda _: False,
        rules: Sequence[PageRule] = PAGE_RULES,
    ) -> None:
        self._memory, self._start_path, self.yields = memory, start_path, yields
        self._is_always_listed, self._rules = is_always_listed, rules
        self._census = Census()

    def is_suspect(self, path: str, parent: str | None) -> bool:
        """Whether a page must be judged by its outline."""
        if "?" in path or names_a_date(path):
            return True
        missed = self.yields.missed
        return bool(missed) and not missed.isdisjoint(shapes_of(path, parent))

    def wants_outline(self, path: str, parent: str | None, outlines_so_far: int, file_bytes: int | None) -> bool:
        """`file_bytes` is the page's size, if it is a static file. A small one shows the template as well as any."""
        is_early = outlines_so_far < (FIRST_PAGES if file_bytes is None else FIRST_FILES)
        is_sample = is_early or crc32(path.encode()) % SAMPLE_EVERY == 0
        is_small = (file_bytes or 0) < _SMALL_FILE_BYTES or path == self._start_path
        return (is_sample and is_small) or self.is_suspect(path, parent)

    def related_paths(self, url: Met) -> list[str]:
        """The URLs that its address points to. Their outlines are needed to judge it."""
        paths = [*plainer_paths(url.path), *previous_paths(url.path)]
        if url.parent and (varies(url.path, url.parent) or segments(url.path)[-1:] == segments(url.parent)[-1:]):
            paths.append(url.parent)
        return list(dict.fromkeys(paths))

    def add_page(self, url: Met, outline: Outline | None) -> Judgement:
        """A page that the site has nothing against. Without an outline it is taken on trust."""
        if outline:
            self._census.add(url.path, outline, is_start=url.path == self._start_path)
        judgement = self._judge(url, outline) if outline else Judgement(Standing.PAGE)
        self._count(url, judgement)
        return judgement

    def recall(self, url: Met, standing: Standing) -> None:
        """A page that is not asked this time counts for its shapes as it did before."""
        self._count(url, Judgement(standing))

    def is_unpromising(self, url: Met) -> bool:
        return not self._is_always_listed(url.path) and self.yields.has_mostly_missed(self._own_shapes(url))

    def add_other(self, url: Met, reason: Reason, outline: Outline | None = None) -> None:
        """An answer that the site itself keeps out of a sitemap: noindex, a canonical, a file."""
        shapes = self._shapes(url)
        if outline and any(shape.reach is Reach.NEXT_PAGE for shape in shapes) and self._reads_on(url, outline):
            self.yields.add_find(shape for shape in shapes if shape.reach is not Reach.NARROW)
            shapes = [shape for shape in shapes if shape.reach is Reach.NARROW]
        self.yields.add_miss(shapes, _LEARNED_REASONS.get(reason, Reason.TRAP))

    def _reads_on(self, url: Met, outline: Outline) -> bool:
        """Whether a further page of an unlisted list says something new, as that of a long thread does."""
        before = self._memory.outline(url.parent) if url.parent else None
        said = {part.stock for part in before.parts} if before else set()
        prose = Content(url.path, outline, self._census).prose
        return bool(before) and weight([part for part in prose if part.stock not in said]) >= SHORT_CHARS

    def review(self, pages: Callable[[], Iterable[tuple[Met, Outline]]]) -> None:
        """Judges all outlined pages again with all that is known by now, so that their order does not matter.

        `pages` gives the plainest first.
        """
        self._census = Census()
        for url, outline in pages():
            self._census.add(url.path, outline, is_start=url.path == self._start_path)
        for url, outline in pages():
            if url.judgement:
                self._revise(url, url.judgement, self._judge(url, outline))
        # Whether a thin page is doubted depends on the pages that led to it, and those may have come later.
        for url, _ in pages():
            if url.judgement and url.judgement.standing in (Standing.THIN, Standing.DOUBTFUL):
                self._revise(url, url.judgement, self._thin(url))

    def _revise(self, url: Met, old: Judgement, new: Judgement) -> None:
        if new != old:
            self._memory.set_judgement(url.path, new)
        if new.standing.is_real != old.standing.is_real:
            if old.standing.is_real:
                self.yields.add_page(self._shapes(url), -1)
            self._count(url, new)

    def objection(self, url: Met) -> Objection | None:
        spent = self._spent(url)
        return spent and Objection(spent[1], pattern=spent[0].pattern)

    def samples(self, url: Met) -> bool:
        """Whether to fetch a URL despite the objection to it. Each call counts as one more URL passed over."""
        if not (spent := self._spent(url)):
            return False
        outline = self._memory.outline(url.parent) if url.parent and url.is_on_real_page else None
        target = link_key(url.path)
        link_text = next((link.words for link in outline.links if link.target == target), None) if outline else None
        if self.yields.samples(spent[0], link_text, is_on_real_page=url.is_on_real_page):
            return True
        self.yields.add_miss(self._shapes_of_redirects_to(url), spent[1])
        return False

    def _spent(self, url: Met) -> tuple[Shape, Reason] | None:
        if not self.yields.missed or self._is_always_listed(url.path):
            return None
        shapes = self._own_shapes(url)
        spent = self.yields.spent(shapes, is_on_real_page=url.is_on_real_page)
        return spent or self._spent_filter(url, shapes)

    def _spent_filter(self, url: Met, shapes: list[Shape]) -> tuple[Shape, Reason] | None:
        """On a view, &colour=2 looks like a second page, until the other colours have proved to be views."""
        if url.is_on_real_page or len(choices(url.path)) < 2:
            return None
        added = tuple(f"*{name}=" for name in choice_names(url.path) - choice_names(url.parent or ""))
        as_filters = [Shape(shape.pattern) for shape in shapes if shape.pattern.endswith(added)]
        spent = self.yields.spent(as_filters, is_on_real_page=False)
        return spent if spent and spent[1] is Reason.VIEW else None

    def _judge(self, url: Met, outline: Outline) -> Judgement:
        if self._is_always_listed(url.path):
            return Judgement(Standing.PAGE)
        rank, plainer = plainness(url.path), {}
        for path in dict.fromkeys([*self.related_paths(url), *self._census.lookalikes(outline)]):
            if plainness(path) < rank and (other := self._memory.met(path)) and other.is_listable:
                plainer[other.path] = other
        previous = next(filter(self._is_listed, previous_paths(url.path)), None)
        parent = url.parent if url.parent and url.is_on_real_page else url.path
        is_linked_from_afar = location(parent) != location(url.path) and not varies(url.path, parent)
        is_named = is_linked_from_afar or self._census.is_named(url.path)
        contents = [self._content(path, theirs) for path in plainer if (theirs := self._memory.outline(path))]
        referrer = self._memory.outline(url.parent) if url.parent and url.parent != self._start_path else None
        case = Case(
            self._content(url.path, outline), contents, is_named, previous, referrer.heading if referrer else ""
        )
        judgement = judge(case, self._rules)
        if judgement.standing is Standing.THIN:
            return self._thin(url)
        behind = plainer[judgement.original].judgement if judgement.original else None
        return judgement._replace(original=behind.original) if behind and behind.original else judgement

    def _is_listed(self, path: str) -> bool:
        url = self._memory.met(path)
        return url is not None and url.is_listable and (url.judgement is None or url.judgement.original is None)

    def _content(self, path: str, outline: Outline) -> Content:
        return Content(path, outline, self._census, is_start=path == self._start_path)

    def _thin(self, url: Met) -> Judgement:
        return Judgement(Standing.DOUBTFUL if not url.is_credited and self._ends_a_thin_run(url) else Standing.THIN)

    def _ends_a_thin_run(self, url: Met) -> bool:
        """A calendar's months and days each have their own title, and so do a shop's filters in a path."""
        if url.parent is None:
            return not url.is_wanted and url.path != self._start_path  # Being published earns a visit, not trust.
        if url.depth > _ENDLESS_DEPTH:
            return True
        run = list(takewhile(lambda ancestor: _standing(ancestor) is not Standing.PAGE, self._ancestors(url)))
        if run and names_a_date(url.path) and names_a_date(run[0].path):
            return True
        kind, names = masked(url.path), set(segments(url.path))
        alike = [each for each in run if masked(each.path) == kind or set() < set(segments(each.path)) < names]
        if len(alike) >= THIN_RUN or Standing.DOUBTFUL in map(_standing, alike):
            return True
        folder = location(url.path).rstrip("/").rpartition("/")[0]
        return bool(folder) and sum(each.path.startswith(folder) for each in run) == _ANCESTORS

    def _ancestors(self, url: Met) -> Iterator[Met]:
        for _ in range(_ANCESTORS):
            if not url.parent or not (parent := self._memory.met(url.parent)):
                return
            yield (url := parent)

    def _count(self, url: Met, judgement: Judgement) -> None:
        if not judgement.standing.is_real:
            self.yields.add_miss(self._shapes(url), _LEARNED_REASONS.get(judgement.standing, Reason.TRAP))
            return
        self.yields.add_page(self._shapes(url))
        if not url.is_on_real_page:
            self._credit_the_way_to(url)

    def _credit_the_way_to(self, url: Met) -> None:
        """No real page links to this one, so the URLs that led to it were worth their requests."""
        for ancestor in self._ancestors(url):
            if ancestor.is_credited or (ancestor.judgement and ancestor.judgement.standing.is_real):
                return
            self._memory.set_credited(ancestor.path)
            self.yields.add_find(self._own_shapes(ancestor))

    def _own_shapes(self, url: Met) -> list[Shape]:
        """Addresses made of random words share no narrow shape, so links that only non-pages give have a wide one."""
        shapes = shapes_of(url.path, url.parent)
        return shapes if url.is_on_real_page or url.parent is None else [*shapes, section_of(url.path)]

    def _shapes(self, url: Met) -> list[Shape]:
        return self._own_shapes(url) + self._shapes_of_redirects_to(url)

    def _shapes_of_redirects_to(self, url: Met) -> list[Shape]:
        """A redirect is worth what its target is, as with a "reply" link that leads to the sign-in page."""
        if not url.is_redirected_to:
            return []
        parent = self._memory.met(url.parent) if url.parent else None
        return self._own_shapes(parent) if parent else []


def _standing(url: Met) -> Standing | None:
    return url.judgement.standing if url.judgement else None
