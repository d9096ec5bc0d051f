"""A lastmod that search engines can trust: it needs evidence, and moves only when the content does."""

from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from crawler.page.dates import WIDEST_OFFSET, as_moment

_CLOCK_SKEW = timedelta(minutes=5)


class CrawledDates(NamedTuple):
    """A page as the crawl has it."""

    fingerprint: int
    changed_at: datetime  # When that fingerprint was first seen.
    own_date: date | None
    header_date: datetime | None
    is_header_its_own: bool = False  # Few other pages have that time, so it is no deployment's.


class PublishedDates(NamedTuple):
    """A page as it was last published."""

    lastmod: date | None
    fingerprint: int | None  # None if it is known only from the files.
    stated: date | None


def is_future(when: date, now: datetime) -> bool:
    return as_moment(when) > now + (_CLOCK_SKEW if isinstance(when, datetime) else WIDEST_OFFSET)


def stated_date(page: CrawledDates, now: datetime) -> date | None:
    return next((when for when in (page.own_date, page.header_date) if when and not is_future(when, now)), None)


def lastmod(page: CrawledDates, before: PublishedDates | None, now: datetime) -> date | None:
    stated = stated_date(page, now)
    if before is None or before == (None, None, None):
        return stated
    if before.lastmod and is_future(before.lastmod, now):
        # A run with a wrong clock saw an edit, which was made some time before now.
        return stated if stated and stated == page.own_date and stated != before.stated else now
    is_later = stated is not None and (before.lastmod is None or as_moment(stated) > as_moment(before.lastmod))
    if before.fingerprint is None:
        # Whether the content changed is unknown. A header also moves with every deployment.
        return stated if is_later and (stated == page.own_date or page.is_header_its_own) else before.lastmod
    if page.fingerprint == before.fingerprint:
        return before.lastmod
    if is_later and stated != before.stated:
        return stated
    return max(min(page.changed_at, now), as_moment(before.lastmod or datetime.min.replace(tzinfo=UTC)))
