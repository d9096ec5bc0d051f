"""Which known URLs a crawl with a budget asks again, and in what order. These are plain functions.

Ages count published runs, not days, so a weekly crawl is scheduled like a nightly one.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from crawler.store.checks import Candidate

_LIVELY_SHARE = 5  # One request in so many.
_LIVELY_ON_A_SMALL_BUDGET = 50  # A site's sections must fit, though never into more than half.
_NON_PAGE_SHARE = 10
SECOND_LOAD_SHARE = 50  # One request in so many may load a page again, to tell noise from an edit.


def most_lively(budget: int) -> int:
    return max(budget // _LIVELY_SHARE, min(budget // 2, _LIVELY_ON_A_SMALL_BUDGET))


def less_second_loads(max_pages: int, known: int) -> int:
    """A cap that cannot cover the site keeps room for the second loads that tell noise from edits."""
    return max_pages - max(max_pages // SECOND_LOAD_SHARE, 2 * (max_pages >= 10)) if max_pages < known else max_pages


def lively(hottest_first: Iterable[Candidate], budget: int) -> Iterator[int]:
    """The URLs that go before their turn. One with a heat of 1/3 is due every third run."""
    return islice((url.id for url in hottest_first if url.heat * url.age >= 1), most_lively(budget))


def in_turn(pages: Iterable[Candidate], non_pages: Iterable[Candidate]) -> Iterator[int]:
    """Merges two lists, the longest unchecked first. While pages wait, at most one turn in ten goes to a non-page."""
    non_pages = iter(non_pages)
    waiting, pages_in_a_row = next(non_pages, None), 0
    for page in pages:
        if waiting and waiting.age >= page.age and pages_in_a_row >= _NON_PAGE_SHARE - 1:
            yield waiting.id
            waiting, pages_in_a_row = next(non_pages, None), 0
        yield page.id
        pages_in_a_row += 1
    if waiting:
        yield waiting.id
        yield from (url.id for url in non_pages)
