"""What was added to the sitemap, changed and removed since some time, from the state alone."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime

from msgspec import Struct

from crawler import clock
from crawler.errors import InputError
from sitemapper.ages import as_seconds
from sitemapper.jobs.inspecting import open_site
from sitemapper.settings import Settings
from sitemapper.state.change_log import KEPT_CHANGES, KEPT_DAYS

log = logging.getLogger(__name__)


class Change(Struct, frozen=True):
    """Field names are the columns of `changes`, and the keys of `changes --json`."""

    time: str  # Of the publication, in ISO 8601.
    url: str
    change: str
    detail: str | None  # The edit's words, or the reason for a removal.


@contextmanager
def list_changes(settings: Settings, since: str | date) -> Iterator[Iterator[Change]]:
    """The rows are read from the state as they are asked for."""
    start = _unix_time(str(since))
    with open_site(settings) as site:
        if (lost_until := site.ledger.record.changes_lost_until) and start <= lost_until:
            log.warning(
                "Changes up to %s may be missing. The state keeps the latest %s, for %s days.",
                _iso(lost_until),
                f"{KEPT_CHANGES:,}",
                KEPT_DAYS,
            )
        yield (Change(_iso(time), *rest) for time, *rest in site.ledger.change_log.since(start))  # type: ignore[arg-type]


def _unix_time(when: str) -> float:
    """A date or a time without a zone is local."""
    if (age := as_seconds(when)) is not None:
        return clock.now() - age
    try:
        time = datetime.fromisoformat(when.strip().upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"--since {when!r} is not a date, a time or an age. Write it like 2026-03-01, 2026-03-01T08:00Z or 7d."
        ) from None
    if time > clock.now() + clock.DAY_S:
        raise InputError(f"--since {when} is in the future. Give an earlier date, or an age such as 7d.")
    return time


def _iso(time: int) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"
