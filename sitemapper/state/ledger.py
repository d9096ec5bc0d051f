"""What was published, kept apart from what was seen, and the draft that is about to replace it."""

import time
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from crawler.store.database import Database
from crawler.urls.scope import twins
from crawler.urls.spelling import identity, split_origin
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.xml import url_xml, w3c

RETRY_REMOVED_S = 30 * 24 * 3600
Change = Literal["added", "changed", "removed"]
# key, loc, chunk, size, lastmod, extras, fingerprint, stated. Empty stands for NULL, which sqlite3 binds slowly.
Row = tuple[str, str, int, int, str, bytes, int, str]
ROW_VALUES = "(?, ?, ?, ?, nullif(?, ''), nullif(?, x''), nullif(?, 0), nullif(?, ''))"

# `key` is the identity of the path, `size` that of the entry's XML, `extras` the entry less its loc and lastmod,
# and `stated` the date that the page gave when this fingerprint was last seen.
# Not storing a plain loc halves a row, and -1 for "no chunk yet", unlike NULL, is overwritten in place.
_LISTING = """(
    key TEXT PRIMARY KEY, spelling TEXT, chunk INTEGER DEFAULT -1, size INTEGER, lastmod TEXT, extras BLOB,
    fingerprint INTEGER, stated TEXT, loc TEXT AS (coalesce(spelling, {origin} || key))
) WITHOUT ROWID"""
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS published {_LISTING.format(origin="''")};
CREATE TABLE IF NOT EXISTS removed (
    key TEXT PRIMARY KEY, loc TEXT NOT NULL, since INTEGER NOT NULL, lastmod TEXT, fingerprint INTEGER, stated TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unannounced (loc TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    name TEXT, digest TEXT, changed_at INTEGER NOT NULL, PRIMARY KEY (name, digest)
) WITHOUT ROWID;
"""
_CHANGES: dict[Change, str] = {
    "added": "FROM draft AS it WHERE NOT EXISTS (SELECT 1 FROM published WHERE key = it.key)",
    "changed": """FROM draft AS it JOIN published AS was USING (key)
                  WHERE it.lastmod IS NOT was.lastmod OR it.fingerprint != was.fingerprint OR it.loc != was.loc""",
    "removed": "FROM published AS it WHERE NOT EXISTS (SELECT 1 FROM draft WHERE key = it.key)",
}
_decode_extras = msgspec.msgpack.Decoder(Entry).decode
_encode_extras = msgspec.msgpack.Encoder().encode


def key_of(loc: str) -> str:
    return identity(split_origin(loc)[1])


def read_date(text: str) -> date:
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)


def as_columns(entry: Entry) -> tuple[str, bytes]:
    """`lastmod` and `extras`."""
    extras = replace(entry, loc="", lastmod=None)
    return w3c(entry.lastmod) if entry.lastmod else "", b"" if extras == _BARE else _encode_extras(extras)


def as_entry(loc: str, lastmod: str | None, extras: bytes | None) -> Entry:
    when = read_date(lastmod) if lastmod else None
    return replace(_decode_extras(extras), loc=loc, lastmod=when) if extras else Entry(loc, when)


_BARE = Entry("")


class Ledger:
    def __init__(self, db: Database) -> None:
        self.db = db
        db.executescript(_SCHEMA)

    def count(self, table: Literal["published", "draft"]) -> int:
        return int(self.db.value(f"SELECT count(*) FROM {table}"))

    @property
    def is_empty(self) -> bool:
        return not self.db.value("SELECT 1 FROM published")

    def key_by(self, origin: str) -> None:
        """A move to https or www keeps dates and chunks. The URLs of any other origin are different URLs."""
        if self.db.recall("keyed by") != origin:
            ours = twins(origin)
            self.db.create_function("key_of", 1, lambda loc: key_of(loc) if split_origin(loc)[0] in ours else loc)
            for table in ("published SET spelling = loc,", "removed SET"):
                self.db.execute(f"UPDATE OR REPLACE {table} key = key_of(loc) WHERE key != key_of(loc)")
            self.db.remember("keyed by", origin)

    def begin_draft(self) -> None:
        self.discard_draft()
        origin = self.db.value("SELECT quote(?)", self.db.recall("keyed by") or "")
        self.db.execute(f"CREATE TABLE draft {_LISTING.format(origin=origin)}")

    def discard_draft(self) -> None:
        self.db.remember("index being published", None)
        self.db.execute("DROP TABLE IF EXISTS draft")

    def add(self, rows: Iterable[Row]) -> None:
        """For rows that come about in the order of their keys. Of those with one key, the first counts."""
        self.db.executemany(f"INSERT OR IGNORE INTO draft VALUES {ROW_VALUES}", rows)

    def add_unsorted(self, origin: str, batches: Iterable[tuple[list[str], list[Row]]]) -> None:
        """Each batch has locs that are plain and bare, and rows for the rest. Sorting first beats a random insert."""
        db = self.db
        db.execute("CREATE TEMP TABLE unsorted (key, spelling, chunk, size, lastmod, extras, fingerprint, stated)")
        for locs, rows in batches:
            packed = msgspec.json.encode(locs).decode()
            db.execute(
                "INSERT INTO unsorted (key) SELECT substr(value, ?) FROM json_each(?)", (len(origin) + 1, packed)
            )
            db.executemany(f"INSERT INTO unsorted VALUES {ROW_VALUES}", rows)
        db.execute(
            """INSERT OR IGNORE INTO draft (key, spelling, size, lastmod, extras)
               SELECT key, spelling, coalesce(size, ? + length(key)), lastmod, extras FROM unsorted ORDER BY key""",
            (len(url_xml(Entry(origin))),),
        )
        db.execute("DROP TABLE unsorted")

    def changes(self, kind: Change, column: Literal["loc", "key"] = "loc") -> Iterator[str]:
        return self.db.column(f"SELECT it.{column} {_CHANGES[kind]} ORDER BY it.key")

    def count_changes(self, kind: Change) -> int:
        if self.is_empty:
            return self.count("draft") if kind == "added" else 0
        return int(self.db.value(f"SELECT count(*) {_CHANGES[kind]}"))

    def accept_draft(self) -> None:
        """Makes the draft the published record, once its files are in place."""
        now = int(time.time())
        if not self.is_empty:  # A first sitemap is no news of changes.
            for changed in _CHANGES.values():
                self.db.execute(f"REPLACE INTO unannounced SELECT it.loc, ? {changed}", (now,))
            # What was dropped for want of a link would answer, and so come back.
            self.db.execute(
                f"""REPLACE INTO removed SELECT key, loc, ?, lastmod, fingerprint, stated {_CHANGES["removed"]}
                    AND key IN (SELECT key FROM results)""",
                (now,),
            )
        expired = now - RETRY_REMOVED_S
        self.db.execute("DELETE FROM removed WHERE since < ? OR key IN (SELECT key FROM draft)", (expired,))
        self.db.execute("DELETE FROM unannounced WHERE since < ? AND loc NOT IN (SELECT loc FROM draft)", (expired,))
        self.replace_published()

    def replace_published(self) -> None:
        self.db.remember("index being published", None)
        self.db.execute("DROP TABLE published")
        self.db.execute("ALTER TABLE draft RENAME TO published")

    def written_at(self, name: str, digest: str) -> datetime | None:
        when = self.db.value("SELECT changed_at FROM files WHERE name = ? AND digest = ?", name, digest)
        return None if when is None else datetime.fromtimestamp(when, UTC)

    def claim_file(self, name: str, digest: str, changed: datetime) -> None:
        self.db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", (name, digest, int(changed.timestamp())))

    def claimed_names(self) -> list[str]:
        return list(self.db.column("SELECT DISTINCT name FROM files"))

    def forget_other_files(self, digests: dict[str, str], stuck: list[str]) -> None:
        claims = self.db.execute("SELECT name, digest FROM files").fetchall()
        stale = [(name, digest) for name, digest in claims if digests.get(name) != digest and name not in stuck]
        self.db.executemany("DELETE FROM files WHERE name = ? AND digest = ?", stale)
