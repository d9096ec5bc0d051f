"""How the latest runs of each site went, from the states alone."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from crawler.errors import InputError
from sitemapper.errors import BusyError
from sitemapper.exits import Exit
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
    runs: list[Run] = []  # Those that have ended, newest first.

    @property
    def has_failed(self) -> bool:
        return bool(self.exit)


def site_statuses(settings: Settings) -> list[SiteStatus]:
    """--state may name one state, or a folder of them."""
    place = Path(settings.state) if settings.state else state_folder()
    if settings.state and not place.exists():
        raise InputError(f"There is no state at {place}. Give the same --state as to `sitemapper crawl`.")
    statuses = filter(None, map(_status, [place] if place.is_file() else place.glob("*.db")))
    return sorted(statuses, key=lambda site: (site.url or "", site.state))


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
    return replace(site, exit=ended[0].exit, error=ended[0].error, time=ended[0].time) if ended else site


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
