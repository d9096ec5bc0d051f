"""The latest runs of `crawl` and `build`, failures included. This module owns the table `runs`."""

from datetime import datetime

import msgspec

from crawler.store.database import Database

KEPT_RUNS = 100


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """Stored as JSON, so a new field needs a default. Field names are the keys of a run in `status --json`."""

    url: str
    time: datetime  # When it started.
    exit: int | None = None  # None while it runs, and for good if it was killed.
    error: str | None = None
    seconds: int | None = None
    # The counts are None if it failed before it published.
    listed: int | None = None
    added: int | None = None
    changed: int | None = None
    removed: int | None = None
    failing: int | None = None
    requests: int | None = None


class History:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, run: Run, *, is_dry: bool) -> None:
        """Only the latest dry run is kept, so that trying out flags cannot push the real runs out."""
        self._db.execute("DELETE FROM runs WHERE is_dry")
        self._db.execute("INSERT INTO runs (is_dry, run) VALUES (?, ?)", (is_dry, _encode(run)))
        oldest = "SELECT id FROM runs WHERE NOT is_dry ORDER BY id DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM runs WHERE id IN ({oldest})", (KEPT_RUNS,))

    def replace_latest(self, run: Run) -> None:
        self._db.execute("UPDATE runs SET run = ? WHERE id = (SELECT max(id) FROM runs)", (_encode(run),))

    def real_runs(self) -> list[Run]:
        """Newest first, without dry runs."""
        return [_decode(run) for run in self._db.column("SELECT run FROM runs WHERE NOT is_dry ORDER BY id DESC")]

    def is_latest_unpublished(self) -> bool:
        """Whether the latest run was a dry run, has failed or has not ended."""
        row = self._db.execute("SELECT is_dry, run FROM runs ORDER BY id DESC").fetchone()
        return row is not None and (row[0] or _decode(row[1]).listed is None)


def _encode(run: Run) -> str:
    return msgspec.json.encode(run).decode()


_decode = msgspec.json.Decoder(Run).decode
