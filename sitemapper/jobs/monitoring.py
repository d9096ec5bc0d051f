"""What a monitor asks: what changed in a sitemap lately, how the latest runs went, and whether the files are served."""

import gzip
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_128

from crawler import clock
from crawler.errors import Error, InputError
from crawler.urls.spelling import readable
from sitemapper.downloads import direct_download
from sitemapper.errors import BusyError, Exit
from sitemapper.formats.entry import MAX_BYTES_PER_FILE
from sitemapper.jobs.inspecting import open_site
from sitemapper.publish.folder import INDEX
from sitemapper.settings import Settings
from sitemapper.state.history import KEPT_CHANGES, KEPT_DAYS, History, Run
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import state_folder
from sitemapper.state.open import holding_state, reading

log = logging.getLogger(__name__)

_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": clock.DAY_S}
_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) *([smhd])")
_KILLED = 137  # What a shell reports after SIGKILL.
_KILLED_TEXT = "It ended without a result: it was killed, the machine went down, or the disk was full."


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
    if (age := _as_seconds(when)) is not None:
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


def _as_seconds(age: str) -> float | None:
    """None if it is no age, such as 36h."""
    match = _AGE.fullmatch(age.strip().lower())
    return float(match[1]) * _UNITS[match[2]] if match else None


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


def site_statuses(settings: Settings, *, max_age: str | None = None, check: bool = False) -> list[SiteStatus]:
    """--state may name one state, or a folder of them. Only `check` contacts the sites."""
    max_age_s = None if max_age is None else _as_seconds(max_age)
    if max_age is not None and max_age_s is None:
        raise InputError(f"--max-age {max_age!r} is not an age. Write a number and s, m, h or d, such as 36h.")
    place = Path(settings.state) if settings.state else state_folder()
    if settings.state and not place.exists():
        raise InputError(f"There is no state at {place}. Give the same --state as to `sitemapper crawl`.")
    statuses = []
    for site in filter(None, map(_status, [place] if place.is_file() else place.glob("*.db"))):
        fault = _why_not_served(Path(site.state), settings) if check and site.url else None
        found = {"failed": site.exit, "overdue": _is_overdue(site, max_age_s), "not_served": fault}
        statuses.append(replace(site, problems=[name for name, holds in found.items() if holds], check_error=fault))
    return sorted(statuses, key=lambda site: (site.url or "", site.state))


def _is_overdue(site: SiteStatus, max_age_s: float | None) -> bool:
    """A run that hangs counts as none."""
    ended_at = site.runs[0].time.timestamp() + (site.runs[0].seconds or 0) if site.runs else 0
    return max_age_s is not None and clock.now() - ended_at > max_age_s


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


def _why_not_served(state: Path, settings: Settings) -> str | None:
    """The first of our files that the site does not serve as it was written, and why."""
    with reading(state) as db:
        ledger = Ledger(db)
        publication, digests = ledger.record.publication, ledger.files.digests()
    if not publication:
        return "No sitemap has been written yet."
    index_url = publication.indexes[0]
    # Search engines have no credentials, and those of one site must not go to all the others.
    as_stranger = replace(settings, url=index_url, public_url=None, auth=None, cookie=(), header=())
    download = direct_download(index_url, as_stranger)
    for name in sorted((name for name in digests if ".xml" in name), key=lambda name: (name != INDEX, name)):
        url, digest, size = index_url.removesuffix(INDEX) + name, xxh3_128(), 0
        try:
            with download(url) as file:
                is_packed = file.read(2) == b"\x1f\x8b"  # A server may have unpacked it.
                file.seek(0)
                content = gzip.open(file) if is_packed else file  # noqa: SIM115
                while size <= MAX_BYTES_PER_FILE and (block := content.read(1 << 20)):
                    digest.update(block)
                    size += len(block)
        except Error as error:
            return str(error)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return f"{readable(url)} is damaged. Upload it again, as a binary file."
        if digest.hexdigest() not in digests[name]:
            return f"{readable(url)} is not the file that was written. Check --out, the upload, and any cache."
    return None
