"""Keeping each run, however it ends, in the state's history."""

import asyncio
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from msgspec.structs import replace

from crawler import clock
from crawler.errors import Error
from crawler.store import Database
from sitemapper.errors import Exit, ending_of
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.history import History, Run
from sitemapper.state.open import holding, holding_folder

_MAX_ERROR_CHARS = 2_000
_MAX_WARNINGS = 20
_KEPT_COUNTS = ("listed", "added", "changed", "removed", "failing", "requests")
_CRASHED = 1  # What Python exits with.

_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)  # One program may do several runs.


class _KeepWarnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (kept := _warnings.get()) is None:
            return
        if len(kept) < _MAX_WARNINGS:
            kept.append(record.getMessage()[:_MAX_ERROR_CHARS])
        else:
            kept[_MAX_WARNINGS:] = ["There were more warnings, which are not kept."]


for _package in ("crawler", "sitemapper"):
    logging.getLogger(_package).addHandler(_KeepWarnings(logging.WARNING))


class RunRecord:
    """It is saved when it is made, so that a run that is killed leaves a trace too."""

    def __init__(self, db: Database, url: str, *, is_dry: bool) -> None:
        self.db, self._run = db, Run(url=url, time=clock.moment())
        self.warnings: list[str] = []
        History(db).add(self._run, is_dry=is_dry)
        db.commit()

    def finish(self, summary: Summary) -> Summary:
        """Returns the summary, with the site and the time filled in."""
        summary.url, summary.time = self._run.url, f"{self._run.time:%Y-%m-%dT%H:%M:%SZ}"
        self._run = replace(self._run, **{name: getattr(summary, name) for name in _KEPT_COUNTS})
        errors = " ".join(summary.announce_errors)
        self.end(Exit.NOT_ANNOUNCED if errors else Exit.DONE, errors or None)
        return summary

    def end(self, code: int, error: str | None) -> None:
        seconds = clock.now() - int(self._run.time.timestamp())
        run = replace(self._run, exit=int(code), error=error and error[:_MAX_ERROR_CHARS], seconds=seconds)
        run = replace(run, warnings=self.warnings)
        with suppress(sqlite3.Error):  # A full disk must not hide how the run itself ended.
            self.db.rollback()  # Whatever the run has not saved, it does not want saved.
            History(self.db).replace_latest(run)
            self.db.commit()


@contextmanager
def recorded_run(state: Path, url: str, settings: Settings) -> Iterator[RunRecord]:
    """Holds the state and the output folder. The block ends with `finish(summary)`, or with an exception."""
    with holding(state, Path(settings.out)) as db:
        run = RunRecord(db, url, is_dry=settings.dry_run)
        token = _warnings.set(run.warnings)
        try:
            with holding_folder(Path(settings.out)):
                yield run
        except (asyncio.CancelledError, KeyboardInterrupt):
            run.end(Exit.INTERRUPTED, "It was interrupted. A crawl resumes when it is run again.")
            raise
        except (Error, OSError, sqlite3.Error) as error:
            run.end(*ending_of(error))
            raise
        except Exception as error:
            run.end(_CRASHED, f"It crashed with {type(error).__name__}.")
            raise
        finally:
            _warnings.reset(token)
