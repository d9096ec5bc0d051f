"""The guard: a crawl that collapses, at once or over a week, must not replace a good sitemap."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from crawler.clock import DAY_S
from crawler.urls.spelling import readable
from sitemapper.errors import PublishError
from sitemapper.state.draft import Tally
from sitemapper.state.record import Baseline

_WEEK_S = 7 * DAY_S
_MAX_BASELINES = 200
_LEAST_LOSS = 10
_LEAST_GROWTH = 100


class Loss(NamedTuple):
    urls: int
    baseline: Baseline


def is_too_great(dropped: int, published: int, max_loss_percent: float) -> bool:
    """A few URLs are a large share of a small site, so there it takes more than half."""
    share = 100 * dropped / published if published else 0
    return share > max_loss_percent and (dropped >= _LEAST_LOSS or share > 50)


def recent(baselines: Sequence[Baseline], now: int, *, is_resumed: bool, oldest_check: int) -> list[Baseline]:
    """The sitemaps of the past week. The nights that it takes to ask every page count together, however many."""
    kept = [
        replace(baseline, replaced_at=min(baseline.replaced_at, now))
        for baseline in baselines
        if is_resumed or baseline.replaced_at > min(now - _WEEK_S, oldest_check)
    ]
    del kept[_MAX_BASELINES // 2 : -_MAX_BASELINES // 2]
    return kept


def less_junk(baselines: Sequence[Baseline], junk_by_age: Counter[int]) -> list[Baseline]:
    """What never was a page is taken out of the sitemaps that had it."""
    return [replace(baseline, listed=baseline.listed - _part_of(baseline, junk_by_age)) for baseline in baselines]


def excessive_loss(
    baselines: Sequence[Baseline], lost_by_age: Counter[int], listed: int, max_loss_percent: float
) -> Loss | None:
    """The last baseline is the published sitemap. `lost_by_age` counts this run's losses by when they were added."""
    *earlier, published = baselines
    if is_too_great(lost_by_age.total(), published.listed, max_loss_percent):
        return Loss(lost_by_age.total(), published)
    if not lost_by_age:
        return None
    for baseline in earlier:
        # Either this run takes much of that sitemap, which junk added since would hide, or the site has shrunk night
        # by night. Pages that were replaced by new ones on earlier nights, as on a job board, are no loss.
        lost = max(_part_of(baseline, lost_by_age), baseline.listed - listed)
        if lost >= _LEAST_LOSS and is_too_great(lost, baseline.listed, max_loss_percent):
            return Loss(lost, baseline)
    return None


def _part_of(baseline: Baseline, by_age: Counter[int]) -> int:
    return sum(count for number, count in by_age.items() if number <= baseline.number)


def is_sudden_growth(baselines: Sequence[Baseline], listed: int) -> bool:
    most = max(baseline.listed for baseline in baselines)
    return most > 0 and listed > 2 * most and listed - most >= _LEAST_GROWTH


def check_clock(recent_times: Sequence[int], now: int) -> None:
    """Dates in the future are repaired, so a clock that has fallen back would wipe out all the true ones."""
    if is_clock_behind(recent_times, now):
        today, then = (datetime.fromtimestamp(time, UTC).date() for time in (now, min(recent_times)))
        raise PublishError(
            f"Not published: this machine's clock says {today}, but recent runs were on {then} or later. "
            "Set the clock or, if it is right now, run again with --force."
        )


def is_clock_behind(recent_times: Sequence[int], now: int) -> bool:
    """One later publication may have had a wrong clock itself. If all the recent ones are later, ours is wrong."""
    return len(recent_times) > 1 and now < min(recent_times) - DAY_S


def refusal(loss: Loss, reasons: Sequence[Tally], *, is_of_latest: bool) -> str:
    lost, listed = loss.urls, loss.baseline.listed
    if is_of_latest:
        lines = [f"Not published: {lost:,} of the {listed:,} published URLs ({lost / listed:.0%}) would be removed."]
    else:
        day = datetime.fromtimestamp(loss.baseline.replaced_at, UTC).date()
        lines = [
            f"Not published: {lost:,} of the {listed:,} URLs that were listed on {day} ({lost / listed:.0%}) "
            "would be gone. This run would drop:"
        ]
    lines += (f"  {tally.urls:,} {tally.reason}, such as {readable(tally.example)}" for tally in reasons)
    lines.append("The last sitemap stays. If this is intended, run again with --force, or raise --max-loss.")
    return "\n".join(lines)
