"""What each publication added, changed and removed, for `changes`. Only the latest are kept."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from crawler import clock
from crawler.result import load_result
from crawler.store import Database
from sitemapper.state.draft import ChangeKind
from sitemapper.state.schema import load_record, save_record

KEPT_DAYS = 90
KEPT_CHANGES = 100_000

_DETAILS = {
    "added": "(SELECT 'moved from ' || loc FROM dropping CROSS JOIN published USING (key) WHERE moved_to = it.key)",
    "changed": """CASE WHEN it.fingerprint != was.fingerprint THEN edit_of(it.key)
                       WHEN it.loc != was.loc THEN 'it was ' || was.loc
                       ELSE 'lastmod ' || coalesce(it.lastmod, 'is gone') END""",
    "removed": """(SELECT reason || ifnull(' to ' || (SELECT loc FROM draft WHERE key = moved_to), '')
                   FROM dropping WHERE key = it.key)""",
}


class ChangeLog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_draft(self, changes_sql: Mapping[ChangeKind, str]) -> None:
        """Call it as the draft is accepted. Removals come last, so they are the last to be forgotten."""
        db, now, crawl = self._db, clock.now(), load_result(self._db)
        db.create_function("edit_of", 1, lambda key: crawl.edits(key).edit if crawl else None)
        for kind, source in changes_sql.items():
            rows = f"SELECT ?, it.loc, ?, {_DETAILS[kind]} {source} LIMIT {KEPT_CHANGES + 1}"
            db.execute(f"INSERT INTO change_log (time, loc, kind, detail) {rows}", (now, kind))
        db.execute("UPDATE change_log SET time = ?1 WHERE time > ?1", (now,))  # Left by a wrong clock.
        old = "FROM change_log WHERE time < ? OR id <= (SELECT max(id) FROM change_log) - ?"
        limits = now - KEPT_DAYS * clock.DAY_S, KEPT_CHANGES
        if (latest := db.value(f"SELECT max(time) {old}", *limits)) is not None:
            db.execute(f"DELETE {old}", limits)
            save_record(db, replace(load_record(db), changes_lost_until=latest))

    def since(self, time: float) -> Iterator[tuple[int, str, str, str | None]]:
        """The time, URL, kind and detail of each, the oldest first."""
        return self._db.execute("SELECT time, loc, kind, detail FROM change_log WHERE time >= ? ORDER BY id", (time,))
