"""What was published, kept apart from what was seen: URLs, files, and the changes that are yet to be announced."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime

from msgspec import Struct

from crawler import clock
from crawler.store import Database
from crawler.urls.scope import twins
from crawler.urls.spelling import split_origin
from sitemapper.state.draft import Draft
from sitemapper.state.history import ChangeLog
from sitemapper.state.listing import READ_COLUMNS, REMOVED_COLUMNS, Listing, as_listing, as_original, key_of
from sitemapper.state.schema import LISTINGS, PublishingRecord, amend_record, load_record

_BATCH = 10_000
_KEEP_REMOVED_S = 30 * clock.DAY_S
_LAST_PUBLISHED = f"""SELECT {READ_COLUMNS} FROM published WHERE key = ?1
                      UNION ALL SELECT {REMOVED_COLUMNS} FROM removed WHERE key = ?1 LIMIT 1"""


class WrittenFiles:
    def __init__(self, db: Database) -> None:
        self._db = db

    def digests(self) -> dict[str, dict[str, datetime]]:
        """By name, when the file got each content. It has two while it is being replaced."""
        files: dict[str, dict[str, datetime]] = {}
        for name, digest, when in self._db.execute("SELECT name, digest, changed_at FROM files"):
            files.setdefault(name, {})[digest] = datetime.fromtimestamp(when, UTC)
        return files

    def latest_changes(self) -> dict[str, datetime]:
        return {name: max(times.values()) for name, times in self.digests().items()}

    def claim(self, name: str, digest: str, changed_at: datetime) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", (name, digest, int(changed_at.timestamp())))

    def keep_only(self, digests: Mapping[str, str], undeletable: Collection[str]) -> None:
        claims = self._db.execute("SELECT name, digest FROM files").fetchall()
        stale = [(name, digest) for name, digest in claims if digests.get(name) != digest and name not in undeletable]
        self._db.executemany("DELETE FROM files WHERE name = ? AND digest = ?", stale)


class Unannounced:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_all_published(self) -> None:
        self._db.execute("INSERT OR IGNORE INTO unannounced SELECT loc, ? FROM published", (clock.now(),))

    def urls(self, origin: str) -> Iterator[str]:
        """Those on `origin`. They are read in batches, so `remove` may be called meanwhile."""
        query = "SELECT loc FROM unannounced WHERE loc >= ? AND loc < ? ORDER BY loc LIMIT ?"
        first, end = origin + "/", origin + "0"  # The character after the slash.
        while batch := list(self._db.column(query, (first, end, _BATCH))):
            yield from batch
            first = batch[-1] + " "  # The least URL after it, since URLs hold no space or control character.

    def remove(self, urls: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM unannounced WHERE loc = ?", zip(urls))


class OldSitemap:
    """What adopted sitemaps say, for as long as it differs from what is published."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def set_pending(self, keys: Iterable[str]) -> None:
        """Those that this run is to adopt. They outlast a dry run, so that `pages` can compare with them."""
        self._db.execute("DELETE FROM old_sitemap WHERE is_pending")
        self._db.executemany("REPLACE INTO old_sitemap VALUES (?, 1)", zip(keys))

    def keep_those_left_out(self) -> None:
        """Call it when the draft is about to be published."""
        self._db.execute("DELETE FROM old_sitemap WHERE EXISTS (SELECT 1 FROM draft WHERE key = old_sitemap.key)")
        self._db.execute("UPDATE old_sitemap SET is_pending = 0 WHERE is_pending")

    def has(self, key: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM old_sitemap WHERE key = ?", key))


class Removal(Struct, frozen=True):
    """A URL that left the sitemap in the last 30 days."""

    since: int
    reason: str | None  # Format 1 did not record it.


class Ledger:
    """Nothing is saved until `db.commit`."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.files, self.unannounced, self.change_log = WrittenFiles(db), Unannounced(db), ChangeLog(db)
        self.old_sitemap = OldSitemap(db)

    @property
    def record(self) -> PublishingRecord:
        return load_record(self.db)

    def amend(self, **changes: object) -> None:
        """Changes these fields of the record."""
        amend_record(self.db, **changes)

    def count(self) -> int:
        return int(self.db.value("SELECT count(*) FROM published"))

    @property
    def is_empty(self) -> bool:
        return not self.db.value("SELECT 1 FROM published")

    def published(self, key: str) -> Listing | None:
        row = self.db.execute(f"SELECT {READ_COLUMNS} FROM published WHERE key = ?", (key,)).fetchone()
        return as_listing(row) if row else None

    def last_published(self, key: str) -> Listing | None:
        """Also for a URL that was removed lately. Of that, only the loc and dates are known."""
        row = self.db.execute(_LAST_PUBLISHED, (key,)).fetchone()
        return as_listing(row) if row else None

    def removal(self, key: str) -> Removal | None:
        row = self.db.execute("SELECT since, reason FROM removed WHERE key = ?", (key,)).fetchone()
        return Removal(*row) if row else None

    def known_urls(self) -> Iterator[tuple[str, str]]:
        """The key and URL of each published page, and of each removed one that may yet return."""
        rows = """SELECT key, loc, original FROM published
                  UNION ALL SELECT key, loc, original FROM removed WHERE is_retried"""
        for key, loc, original in self.db.execute(rows):
            yield key, as_original(original).loc if original else loc

    def recent_urls(self) -> Iterator[str]:
        """Those that are published, or were in the last 30 days."""
        return self.db.column("SELECT loc FROM published UNION ALL SELECT loc FROM removed")

    def is_all_under(self, folder_url: str) -> bool:
        return not self.db.value("SELECT 1 FROM published WHERE instr(loc, ?) != 1", folder_url)

    def published_origin(self) -> str:
        """Empty if nothing is published."""
        loc = self.db.value("SELECT loc FROM published LIMIT 1")
        return split_origin(loc)[0] if loc else ""

    def key_by(self, origin: str) -> None:
        """A move to https or www keeps dates and chunks. The URLs of any other origin are different URLs."""
        if self.record.keyed_by != origin:
            ours = twins(origin)
            self.db.create_function("key_of", 1, lambda loc: key_of(loc) if split_origin(loc)[0] in ours else loc)
            for table in ("published SET spelling = loc,", "removed SET"):
                self.db.execute(f"UPDATE OR REPLACE {table} key = key_of(loc) WHERE key != key_of(loc)")
            self.amend(keyed_by=origin)

    def begin_draft(self) -> Draft:
        self.discard_draft()
        record = self.record
        columns = LISTINGS.format(
            origin=self.db.value("SELECT quote(?)", record.keyed_by or ""), number=record.number + 1
        )
        self.db.execute(f"CREATE TABLE draft {columns}")
        return Draft(self.db)

    def discard_draft(self) -> None:
        self.amend(pending_index=None)
        self.db.execute("DELETE FROM dropping")
        self.db.execute("DROP TABLE IF EXISTS draft")

    def accept_draft(self, draft: Draft) -> None:
        """Makes the draft the published record, once its files are in place."""
        db, now = self.db, clock.now()
        self.change_log.add(draft)
        db.execute("DELETE FROM changes")
        # A first sitemap has no differences, since it is no news of changes.
        db.execute("INSERT INTO changes SELECT key, kind, loc FROM differences WHERE kind NOT NULL")
        db.execute("REPLACE INTO unannounced SELECT loc, ? FROM changes", (now,))
        db.execute(
            """REPLACE INTO removed (key, loc, since, lastmod, fingerprint, stated, original, reason, is_retried)
               SELECT key, loc, ?, lastmod, fingerprint, stated, original, reason, is_retried
               FROM dropping CROSS JOIN published USING (key)""",
            (now,),
        )
        db.execute("UPDATE removed SET since = ?1 WHERE since > ?1", (now,))  # Left by a wrong clock.
        db.execute("DELETE FROM removed WHERE since < ? OR key IN (SELECT key FROM draft)", (now - _KEEP_REMOVED_S,))
        self._replace_published()
        db.execute(
            "DELETE FROM unannounced WHERE since < ? AND loc NOT IN (SELECT loc FROM published)",
            (now - _KEEP_REMOVED_S,),
        )

    def accept_recovered(self) -> None:
        """Makes a draft that was read from the files the published record. It is no news of changes."""
        self.db.execute(
            """UPDATE draft SET fingerprint = was.fingerprint, stated = was.stated, original = was.original
               FROM published AS was
               WHERE was.loc = draft.loc AND was.key = draft.key AND was.lastmod IS draft.lastmod"""
        )
        self._replace_published()
        self.amend(keyed_by=None, number=self.record.number + 1, recent_sitemaps=())

    def _replace_published(self) -> None:
        self.db.execute("DROP TABLE published")
        self.db.execute("ALTER TABLE draft RENAME TO published")
        self.discard_draft()
