"""What is worth fetching. Each shape of URL is judged by what it has given, never by how many URLs it has."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from crawler.reasons import Reason
from crawler.urls.shapes import Reach, Shape

# Misses in a row before a shape is only sampled. Each success adds as many again, up to a limit.
PATIENCE = {Reach.NARROW: 12, Reach.NEXT_PAGE: 100, Reach.SECTION: 100}
MOST_PATIENCE = 300
SAMPLE_EVERY = 10  # Of the links on real pages, which are finite. Other links are sampled ever more rarely.
MAX_LINK_TEXTS = 60
_MAX_SHAPES = 40_000


@dataclass(slots=True)
class Tally:
    pages: int = 0  # Real ones of this shape.
    finds: int = 0  # Its other URLs that led to a page which no real page links to.
    misses: int = 0  # Since the last of either.
    reason: Reason = Reason.TRAP  # What its misses were, and so what is said of those that are not fetched.
    passed_over: int = 0
    link_texts: set[int] = field(default_factory=set)  # Those already tried.


class Yields:
    def __init__(self, known: Iterable[tuple[Shape, Tally]] = ()) -> None:
        self._tallies = dict(known)
        self.missed = {shape for shape, tally in self._tallies.items() if tally.misses}
        self.reopened: set[str] = set()  # The patterns of shapes that gave something after URLs were passed over.

    def add_page(self, shapes: Iterable[Shape], count: int = 1) -> None:
        """A count of -1 takes back a page that has turned out to be none."""
        for shape in shapes:
            tally = self._tally(shape)
            tally.pages = max(tally.pages + count, 0)
            if count > 0:
                self._reopen(shape, tally)

    def add_find(self, shapes: Iterable[Shape]) -> None:
        for shape in shapes:
            tally = self._tally(shape)
            tally.finds += 1
            self._reopen(shape, tally)

    def _reopen(self, shape: Shape, tally: Tally) -> None:
        tally.misses = 0
        if tally.passed_over:
            self.reopened.add(shape.pattern)

    def add_miss(self, shapes: Iterable[Shape], reason: Reason) -> None:
        for shape in shapes:
            tally = self._tally(shape)
            tally.misses, tally.reason = tally.misses + 1, reason
            self.missed.add(shape)

    def spent(self, shapes: Iterable[Shape], *, is_on_real_page: bool) -> tuple[Shape, Reason] | None:
        """The first of `shapes` that is no longer worth a request."""
        for shape in shapes:
            tally = self._tallies.get(shape)
            if tally and _is_spent(shape, tally) and not (is_on_real_page and tally.pages):
                return shape, tally.reason
        return None

    def has_mostly_missed(self, shapes: Iterable[Shape]) -> bool:
        tallies = filter(None, map(self._tallies.get, shapes))
        return any(tally.misses > tally.pages + tally.finds for tally in tallies)

    def samples(self, shape: Shape, link_text: int | None, *, is_on_real_page: bool) -> bool:
        """Whether to fetch a URL of a spent shape all the same, since a few of its kind may be real.

        A real page names another in words of its own, but its sort and edit links in the same few. So new words count.
        """
        tally = self._tally(shape)
        if link_text and link_text not in tally.link_texts and len(tally.link_texts) < MAX_LINK_TEXTS:
            tally.link_texts.add(link_text)
            return True
        tally.passed_over += 1
        is_power_of_two = tally.passed_over.bit_count() == 1
        return is_power_of_two or (is_on_real_page and tally.passed_over % SAMPLE_EVERY == 0)

    def worth_keeping(self) -> Iterator[tuple[Shape, Tally]]:
        """What a resumed crawl needs."""
        return ((shape, tally) for shape in self.missed if (tally := self._tallies.get(shape)))

    def _tally(self, shape: Shape) -> Tally:
        if (tally := self._tallies.get(shape)) is None:
            if len(self._tallies) >= _MAX_SHAPES:
                self._forget_rarest()
            tally = self._tallies[shape] = Tally()
        return tally

    def _forget_rarest(self) -> None:
        by_use = sorted(self._tallies.items(), key=lambda item: item[1].pages + item[1].finds + item[1].misses)
        self._tallies = dict(by_use[_MAX_SHAPES // 2 :])
        self.missed &= self._tallies.keys()


def _is_spent(shape: Shape, tally: Tally) -> bool:
    return tally.misses >= min(PATIENCE[shape.reach] * (1 + tally.pages + tally.finds), MOST_PATIENCE)


def kept_overnight(tallies: Iterable[tuple[Shape, Tally]]) -> list[tuple[Shape, Tally]]:
    """Only a shape that is still met and never gave anything stays spent. Any other begins each crawl afresh."""
    return [
        (shape, Tally(misses=tally.misses, reason=tally.reason))
        for shape, tally in tallies
        if tally.passed_over and not tally.pages and not tally.finds and shape.reach is Reach.NARROW
    ]
