"""What the runs did, for the commands that only read: how each ended, what it changed, and where it left each URL."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from crawler import clock
from crawler.result import load_result
from crawler.store import Database
from sitemapper.state.draft import CHANGE_KINDS, Draft
from sitemapper.state.schema import amend_record, load_record

KEPT_RUNS = 100
KEPT_DAYS = 90
KEPT_CHANGES = 100_000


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
    warnings: list[str] = []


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


_DETAILS = {
    "added": "SELECT 'moved from ' || loc FROM dropping CROSS JOIN published USING (key) WHERE moved_to = it.key",
    "changed": """SELECT CASE WHEN draft.fingerprint != was.fingerprint THEN edit_of(key)
                              WHEN draft.loc != was.loc THEN 'it was ' || was.loc
                              ELSE 'lastmod ' || coalesce(draft.lastmod, 'is gone') END
                  FROM draft JOIN published AS was USING (key) WHERE key = it.key""",
    "removed": """SELECT reason || ifnull(' to ' || (SELECT loc FROM draft WHERE key = moved_to), '')
                  FROM dropping WHERE key = it.key""",
}


class ChangeLog:
    """What each publication added, changed and removed. Only the latest are kept."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, draft: Draft) -> None:
        """Call it as the draft is accepted. Removals come last, so they are the last to be forgotten."""
        db, now, crawl = self._db, clock.now(), load_result(self._db)
        db.create_function("edit_of", 1, lambda key: crawl.edits(key).edit if crawl else None)
        for kind in filter(draft.change_counts.get, CHANGE_KINDS):
            rows = f"SELECT ?, loc, kind, ({_DETAILS[kind]}) FROM {draft.changes_table} AS it WHERE kind = ? LIMIT ?"
            db.execute(f"INSERT INTO change_log (time, loc, kind, detail) {rows}", (now, kind, KEPT_CHANGES + 1))
        db.execute("UPDATE change_log SET time = ?1 WHERE time > ?1", (now,))  # Left by a wrong clock.
        old = "FROM change_log WHERE time < ? OR id <= (SELECT max(id) FROM change_log) - ?"
        limits = now - KEPT_DAYS * clock.DAY_S, KEPT_CHANGES
        if (latest := db.value(f"SELECT max(time) {old}", *limits)) is not None:
            db.execute(f"DELETE {old}", limits)
            amend_record(db, changes_lost_until=latest)

    def since(self, time: float) -> Iterator[tuple[int, str, str, str | None]]:
        """The time, URL, kind and detail of each, the oldest first."""
        return self._db.execute("SELECT time, loc, kind, detail FROM change_log WHERE time >= ? ORDER BY id", (time,))


class Placement(NamedTuple):
    loc: str | None  # As it is, or last was, published.
    is_published: bool
    lastmod: str | None
    chunk: int | None
    section: str | None
    change: str | None  # What the latest publication did to it.
    is_edited: bool  # The latest crawl found it edited since it was published.
    is_being_adopted: bool  # The latest run had it from --adopt, and published nothing.


_PLACEMENT = """
SELECT it.key, coalesce(published.loc, changes.loc), published.key NOT NULL, lastmod, chunk, section, kind,
       published.fingerprint != (SELECT fingerprint FROM url_results WHERE key = it.key),
       (SELECT is_pending FROM old_sitemap WHERE key = it.key)
FROM ({keys}) AS it LEFT JOIN published ON published.key = it.key LEFT JOIN changes ON changes.key = it.key
"""
_ONE = _PLACEMENT.format(keys="SELECT ? AS key")
_KNOWN = """SELECT key FROM published UNION SELECT key FROM changes WHERE kind = 'removed'
            UNION SELECT key FROM old_sitemap WHERE is_pending"""
_NOT_MET = _PLACEMENT.format(keys=_KNOWN) + "WHERE NOT EXISTS (SELECT 1 FROM url_results WHERE key = it.key)"


class Placements:
    def __init__(self, db: Database) -> None:
        publication = load_record(db).publication
        self._db, self._is_first = db, publication is not None and publication.is_first

    def of(self, key: str) -> Placement:
        return self._placement(self._db.execute(_ONE, (key,)).fetchone())

    def not_met(self) -> Iterator[tuple[str, Placement]]:
        """The keys that are published, just removed or being adopted, and that the latest crawl did not meet."""
        return ((row[0], self._placement(row)) for row in self._db.execute(_NOT_MET))

    def _placement(self, row: tuple[Any, ...]) -> Placement:
        _, loc, is_published, lastmod, chunk, section, change, is_edited, is_pending = row
        change = "added" if is_published and self._is_first else change
        return Placement(loc, bool(is_published), lastmod, chunk, section, change, bool(is_edited), bool(is_pending))
