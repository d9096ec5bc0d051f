"""The state file: its format, and opening it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crawler.errors import InputError

# One number for the whole file, the publisher's tables included. A change needs a migration in `connect`.
FORMAT_VERSION = 1
_APPLICATION_ID = 0x534D4150  # "SMAP"
_CACHE_KIB = 24_000

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Every URL of the site that something refers to. `key` is its identity, `path` the spelling to request.
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, path TEXT NOT NULL, failing_since INTEGER);

-- What a URL held when it last answered 200. Links are packed ids.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, etag TEXT, last_modified TEXT, links BLOB NOT NULL, nofollow_links BLOB NOT NULL,
    canonical TEXT, noindex_from INTEGER, body_digest INTEGER, fingerprint INTEGER NOT NULL, gist INTEGER,
    phrases_digest INTEGER, is_dull INTEGER NOT NULL, sounds_missing INTEGER NOT NULL,
    changed_at INTEGER NOT NULL, header_date INTEGER, details BLOB NOT NULL
);

-- The latest crawl. A row without an outcome is the frontier. `verdict` overrules `outcome` once all is known.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY, depth INTEGER NOT NULL, parent INTEGER, hops INTEGER NOT NULL DEFAULT 0,
    rank INTEGER NOT NULL DEFAULT 0, outcome TEXT, status INTEGER, detail TEXT, target INTEGER,
    leads_on INTEGER NOT NULL DEFAULT 0, vouches INTEGER NOT NULL DEFAULT 0, in_grace INTEGER NOT NULL DEFAULT 0,
    charged TEXT, verdict TEXT, verdict_detail TEXT
);
CREATE INDEX frontier ON visits (rank, depth) WHERE outcome IS NULL;
CREATE TABLE spellings (id INTEGER PRIMARY KEY, path TEXT NOT NULL);
CREATE TABLE families (name TEXT PRIMARY KEY, barren INTEGER NOT NULL, fruitful INTEGER NOT NULL) WITHOUT ROWID;

-- URLs known from elsewhere, which are never taken for a trap.
CREATE TABLE seeds (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL);

CREATE VIEW results AS
SELECT id, key, path, depth, parent, status, target, in_grace,
       coalesce(verdict, outcome, 'not_reached') AS reason, iif(verdict IS NULL, detail, verdict_detail) AS detail
FROM visits JOIN urls USING (id);
COMMIT;
"""


class Database(sqlite3.Connection):
    def __del__(self) -> None:
        # An audit's findings are read from their scratch file for as long as anything refers to them.
        with suppress(sqlite3.Error):  # It may never have opened.
            self.close()

    def close(self) -> None:
        # A cursor that a traceback keeps alive puts off the real close, and the write lock must not wait for that.
        with suppress(sqlite3.Error):
            self.rollback()
        super().close()

    def remember(self, name: str, value: object) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (name, json.dumps(value)))

    def recall(self, name: str) -> Any:
        value = self.value("SELECT value FROM meta WHERE name = ?", name)
        return None if value is None else json.loads(value)

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def column(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        return (row[0] for row in self.execute(sql, parameters))


def connect(path: Path | None, *, read_only: bool = False) -> Database:
    """Opens or creates a state file; None is a scratch file that goes when it is closed.

    Raises sqlite3.DatabaseError for a damaged file.
    """
    address = "" if path is None else path.absolute().as_uri() + ("?mode=rw" if read_only else "")
    # Long steps run in a thread so that the event loop stays free; never two threads at once.
    db = sqlite3.connect(address, uri=True, factory=Database, check_same_thread=False)
    with _closed_on_error(db):
        is_new = not db.value("SELECT count(*) FROM sqlite_master")
        if not is_new and db.value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{path} is another program's database. Name another file with --state.")
        if (version := db.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise InputError(
                f"{path} has state format {version}, from a newer Sitemapper; this one reads format {FORMAT_VERSION}. "
                "Upgrade, or name another file with --state."
            )
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        if read_only:
            # Unlike mode=ro, this lets SQLite tidy its log files away afterwards.
            db.execute("PRAGMA query_only = ON")
            return db
        db.execute("PRAGMA page_size = 8192")
        db.execute("PRAGMA threads = 1")  # For sorting.
        db.execute("PRAGMA journal_mode = " + ("WAL" if path else "MEMORY"))
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = OFF")
        if is_new:
            db.executescript(_SCHEMA)
        elif (verdict := db.value("PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(verdict)
    return db


@contextmanager
def _closed_on_error(db: Database) -> Iterator[None]:
    try:
        yield
    except BaseException:
        db.close()
        raise
