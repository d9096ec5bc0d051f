"""How the latest runs of each site went, and what a monitor should raise."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from crawler import clock
from crawler.errors import InputError
from sitemapper.ages import as_seconds
from sitemapper.errors import BusyError
from sitemapper.exits import Exit
from sitemapper.jobs.serving import why_not_served
from sitemapper.settings import Settings
from sitemapper.state.history import History, Run
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import state_folder
from sitemapper.state.open import holding_state, reading

_KILLED = 137  # What a shell reports after SIGKILL.
_KILLED_TEXT = "It ended without a result: it was killed, the machine went down, or the disk was full."


class SiteStatus(Struct, frozen=True, kw_only=True):
    """Field names are the keys of a site in `status --json`."""

    url: str | None = None
    state: str
    # These three are of the latest run that has ended.
    exit: int | None = None
    error: str | None = None
    time: datetime | None = None
    listed: int | None = None  # In the sitemap as it is published now.
    is_running: bool = False
    warnings: list[str] = []  # Of that run too.
    problems: list[str] = []  # Of `failed`, `overdue` and `not_served`.
    check_error: str | None = None  # Why it is `not_served`.
    runs: list[Run] = []  # Those that have ended, newest first.

    @property
    def has_failed(self) -> bool:
        return bool(self.exit)


def site_statuses(settings: Settings, *, max_age: str | None = None, check: bool = False) -> list[SiteStatus]:
    """--state may name one state, or a folder of them. Only `check` contacts the sites."""
    max_age_s = None if max_age is None else as_seconds(max_age)
    if max_age is not None and max_age_s is None:
        raise InputError(f"--max-age {max_age!r} is not an age. Write a number and s, m, h or d, such as 36h.")
    place = Path(settings.state) if settings.state else state_folder()
    if settings.state and not place.exists():
        raise InputError(f"There is no state at {place}. Give the same --state as to `sitemapper crawl`.")
    statuses = []
    for site in filter(None, map(_status, [place] if place.is_file() else place.glob("*.db"))):
        fault = _check(Path(site.state), settings) if check and site.url else None
        found = {"failed": site.has_failed, "overdue": _is_overdue(site, max_age_s), "not_served": fault}
        statuses.append(replace(site, problems=[name for name, holds in found.items() if holds], check_error=fault))
    return sorted(statuses, key=lambda site: (site.url or "", site.state))


def _is_overdue(site: SiteStatus, max_age_s: float | None) -> bool:
    """A run that hangs counts as none."""
    ended_at = site.runs[0].time.timestamp() + (site.runs[0].seconds or 0) if site.runs else 0
    return max_age_s is not None and clock.now() - ended_at > max_age_s


def _check(state: Path, settings: Settings) -> str | None:
    with reading(state) as db:
        ledger = Ledger(db)
        publication, digests = ledger.record.publication, ledger.files.digests()
    if not publication:
        return "No sitemap has been written yet."
    return why_not_served(publication.indexes[0], digests, settings)


def _status(state: Path) -> SiteStatus | None:
    """None for a state that has seen only dry runs."""
    try:
        is_running = _is_open(_read(state)[0]) and _is_held(state)
        runs, origin, listed = _read(state)  # Again, since the run may have ended in between.
    except InputError as error:
        return SiteStatus(state=str(state), exit=int(Exit.BAD_INPUT), error=str(error))
    if not runs and not origin:
        return None
    url, is_running = runs[0].url if runs else f"{origin}/", is_running and _is_open(runs)
    ended = [
        replace(run, exit=_KILLED, error=_KILLED_TEXT) if run.exit is None else run
        for run in (runs[1:] if is_running else runs)
    ]
    site = SiteStatus(url=url, state=str(state), listed=listed, is_running=is_running, runs=ended)
    if not ended:
        return site
    return replace(site, exit=ended[0].exit, error=ended[0].error, time=ended[0].time, warnings=ended[0].warnings)


def _is_open(runs: list[Run]) -> bool:
    return bool(runs) and runs[0].exit is None


def _read(state: Path) -> tuple[list[Run], str | None, int]:
    with reading(state) as db:
        ledger = Ledger(db)
        publication = ledger.record.publication
        return History(db).real_runs(), publication.origin if publication else None, ledger.count()


def _is_held(state: Path) -> bool:
    """Asking takes the lock for a moment, so it is asked only of a state whose run has not ended."""
    try:
        with holding_state(state):
            return False
    except BusyError:
        return True
    except OSError:  # No run can hold a state in a read-only folder either.
        return False
