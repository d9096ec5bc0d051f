"""The numbers behind the two pictures in the HTML report."""

from itertools import count

from sitemapper.auditor.report import SiteSection

_SINGLE_DEPTHS = 10
_MOST_DOTS = 100


def depth_bars(depths: list[int]) -> list[tuple[str, int]]:
    """Labels and page counts. Past the first depths each bar spans twice the last, so hundreds fit in a few."""
    bars = []
    first = 0
    while first < len(depths):
        end = min(first + 1 if first < _SINGLE_DEPTHS else first * 2, len(depths))
        bars.append((str(first) if end == first + 1 else f"{first}–{end - 1}", sum(depths[first:end])))
        first = end
    return bars


def pages_per_dot(sections: list[SiteSection]) -> int:
    """The smallest of 1, 2, 5, 10, 20, ... at which the largest section fits its tile."""
    largest = max((section.linked + section.orphans for section in sections), default=0)
    scales = (step * 10**power for power in count() for step in (1, 2, 5))
    return int(next(scale for scale in scales if largest <= scale * _MOST_DOTS))
