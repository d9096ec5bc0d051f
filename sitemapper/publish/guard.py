"""The guard: a crawl that collapses, at once or over a week, must not replace a good sitemap."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from crawler.clock import DAY_S
from crawler.reasons import JUDGED, Reason
from crawler.result import UrlResult
from crawler.urls.spelling import readable, split_origin
from sitemapper.errors import PublishError
from sitemapper.state.draft import ReasonCount
from sitemapper.state.schema import RecentSitemap

_WEEK_S = 7 * DAY_S
_MAX_SITEMAPS = 200
_LEAST_LOSS = 10
_LEAST_GROWTH = 100


class Loss(NamedTuple):
    urls: int
    sitemap: RecentSitemap


def is_loss(url: UrlResult, upgraded_from: int | None, *, was_crawled: bool, is_inherited: bool) -> bool:
    """Whether a published URL that goes counts against the run. Our own judgements do, since a broken site fools them.

    `is_inherited` says that another tool or version 1.0 made the sitemap.
    """
    if url.reason is Reason.UNLISTED or url.rule == "same_url":
        return False
    if url.reason is Reason.CANONICAL:  # Its maker may have overlooked the canonical of a ?colour= copy.
        return not (is_inherited and "?" in url.path)
    if not upgraded_from or not was_crawled:
        return True
    if upgraded_from == 1:  # It kept no HTML to compare the page with.
        return url.reason not in (Reason.VIEW, Reason.FORM, Reason.TRAP)
    return url.reason not in JUDGED or url.has_changed


def is_too_great(dropped: int, published: int, max_loss_percent: float) -> bool:
    """A few URLs are a large share of a small site, so there it takes more than half."""
    share = 100 * dropped / published if published else 0
    return share > max_loss_percent and (dropped >= _LEAST_LOSS or share > 50)


def recent(sitemaps: Sequence[RecentSitemap], now: int, *, is_resumed: bool, oldest_check: int) -> list[RecentSitemap]:
    """The sitemaps of the past week. The nights that it takes to ask every page count together, however many."""
    kept = [
        replace(sitemap, replaced_at=min(sitemap.replaced_at, now))
        for sitemap in sitemaps
        if is_resumed or sitemap.replaced_at > min(now - _WEEK_S, oldest_check)
    ]
    del kept[_MAX_SITEMAPS // 2 : -_MAX_SITEMAPS // 2]
    return kept


def less_junk(sitemaps: Sequence[RecentSitemap], junk_by_age: Counter[int]) -> list[RecentSitemap]:
    """What never was a page is taken out of the sitemaps that had it."""
    return [replace(sitemap, listed=sitemap.listed - _part_of(sitemap, junk_by_age)) for sitemap in sitemaps]


def excessive_loss(
    sitemaps: Sequence[RecentSitemap], lost_by_age: Counter[int], listed: int, max_loss_percent: float
) -> Loss | None:
    """The last of `sitemaps` is the published one. `lost_by_age` counts this run's losses by when they were added."""
    *earlier, published = sitemaps
    if is_too_great(lost_by_age.total(), published.listed, max_loss_percent):
        return Loss(lost_by_age.total(), published)
    if not lost_by_age:
        return None
    for sitemap in earlier:
        # Either this run takes much of that sitemap, which junk added since would hide, or the site has shrunk night
        # by night. Pages that were replaced by new ones on earlier nights, as on a job board, are no loss.
        lost = max(_part_of(sitemap, lost_by_age), sitemap.listed - listed)
        if lost >= _LEAST_LOSS and is_too_great(lost, sitemap.listed, max_loss_percent):
            return Loss(lost, sitemap)
    return None


def _part_of(sitemap: RecentSitemap, by_age: Counter[int]) -> int:
    return sum(count for number, count in by_age.items() if number <= sitemap.number)


def is_sudden_growth(sitemaps: Sequence[RecentSitemap], listed: int) -> bool:
    most = max(sitemap.listed for sitemap in sitemaps)
    return most > 0 and listed > 2 * most and listed - most >= _LEAST_GROWTH


def check_clock(recent_times: Sequence[int], now: int) -> None:
    """Dates in the future are repaired, so a clock that has fallen back would wipe out all the true ones."""
    # One later publication may have had a wrong clock itself. If all the recent ones are later, ours is wrong.
    if len(recent_times) > 1 and now < min(recent_times) - DAY_S:
        today, then = (datetime.fromtimestamp(time, UTC).date() for time in (now, min(recent_times)))
        raise PublishError(
            f"Not published: this machine's clock says {today}, but recent runs were on {then} or later. "
            "Set the clock or, if it is right now, run again with --force."
        )


def refusal(loss: Loss, reasons: Sequence[ReasonCount], *, is_of_latest: bool) -> str:
    lost, listed = loss.urls, loss.sitemap.listed
    if is_of_latest:
        lines = [f"Not published: {lost:,} of the {listed:,} published URLs ({lost / listed:.0%}) would be removed."]
    else:
        day = datetime.fromtimestamp(loss.sitemap.replaced_at, UTC).date()
        lines = [
            f"Not published: {lost:,} of the {listed:,} URLs that were listed on {day} ({lost / listed:.0%}) "
            "would be gone. This run would drop:"
        ]
    lines += (f"  {tally.urls:,} {tally.reason}, such as {readable(tally.example)}" for tally in reasons)
    lines.append("The last sitemap stays. If pages have new addresses, redirect the old ones.")
    lines.append("If the loss is intended, run again with --force, or raise --max-loss.")
    return "\n".join(lines)


def refusal_of_other_site(lost: ReasonCount, origin: str, out: str) -> str:
    other = readable(split_origin(lost.example)[0])
    return (
        f"Not published: the sitemap in {out}, or the state, is that of {other}. "
        f"This run is of {readable(origin)}, and would remove:\n"
        f"  {lost.urls:,} {lost.reason}, such as {readable(lost.example)}\n"
        "Each site needs an --out of its own, and a new --state if you name one. "
        f"If {other} has moved here, --adopt its sitemap; if it has closed, delete its sitemap and this state."
    )
