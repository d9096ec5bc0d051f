"""What was published, kept apart from what was seen: URLs, files, and the changes that are yet to be announced."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from crawler import clock
from crawler.store import Database
from crawler.urls.scope import twins
from crawler.urls.spelling import split_origin
from sitemapper.state.change_log import ChangeLog
from sitemapper.state.draft import CHANGES, Draft
from sitemapper.state.hreflang import HreflangLinks
from sitemapper.state.listing import (
    READ_COLUMNS,
    WRITE_COLUMNS,
    WRITE_VALUES,
    Listing,
    as_listing,
    as_original,
    as_row,
    key_of,
)
from sitemapper.state.moves import MoveTable
from sitemapper.state.schema import LISTINGS, PublishingRecord, load_record, save_record

_BATCH = 10_000
_KEEP_REMOVED_S = 30 * clock.DAY_S
_ADOPTED_ELSEWHERE = "FROM adopted WHERE key >= 'http'"  # The other keys start with a slash.


class WrittenFiles:
    def __init__(self, db: Database) -> None:
        self._db = db

    def changed_at(self, name: str, digest: str) -> datetime | None:
        """When the file got this content. None if we never wrote it."""
        when = self._db.value("SELECT changed_at FROM files WHERE name = ? AND digest = ?", name, digest)
        return None if when is None else datetime.fromtimestamp(when, UTC)

    def has(self, name: str, digest: str) -> bool:
        return self.changed_at(name, digest) is not None

    def sure_digest(self, name: str) -> str | None:
        """None if we never wrote the file, or a crash has left it in doubt."""
        digest: str | None = self._db.value("SELECT iif(count(*) = 1, digest, NULL) FROM files WHERE name = ?", name)
        return digest

    def digests(self) -> dict[str, list[str]]:
        """By name. A file has two while it is being replaced."""
        rows = self._db.execute("SELECT name, group_concat(digest) FROM files GROUP BY name")
        return {name: digests.split(",") for name, digests in rows}

    def latest_changes(self) -> dict[str, datetime]:
        rows = self._db.execute("SELECT name, max(changed_at) FROM files GROUP BY name")
        return {name: datetime.fromtimestamp(when, UTC) for name, when in rows}

    def claim(self, name: str, digest: str, changed_at: datetime) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", (name, digest, int(changed_at.timestamp())))

    def keep_only(self, digests: Mapping[str, str], undeletable: Collection[str]) -> None:
        claims = self._db.execute("SELECT name, digest FROM files").fetchall()
        stale = [(name, digest) for name, digest in claims if digests.get(name) != digest and name not in undeletable]
        self._db.executemany("DELETE FROM files WHERE name = ? AND digest = ?", stale)


class Unannounced:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_latest_changes(self) -> None:
        self._db.execute("REPLACE INTO unannounced SELECT loc, ? FROM changes", (clock.now(),))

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

    def forget_removals_before(self, time: int) -> None:
        self._db.execute("DELETE FROM unannounced WHERE since < ? AND loc NOT IN (SELECT loc FROM published)", (time,))


class AdoptedUrls:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.execute(f"CREATE TEMP TABLE adopted ({WRITE_COLUMNS}, PRIMARY KEY (key)) WITHOUT ROWID")

    def add(self, listings: Iterable[Listing]) -> None:
        # A news or image sitemap may name a page a second time, and only one of the two may have its date.
        self._db.executemany(
            f"""INSERT INTO adopted VALUES ({WRITE_VALUES})
                ON CONFLICT (key) DO UPDATE SET lastmod = coalesce(lastmod, excluded.lastmod)""",
            (as_row(listing, origin="none") for listing in listings),  # So that every URL is stored in full.
        )

    def all(self) -> Iterator[tuple[str, str]]:
        """Each key and URL."""
        return self._db.execute("SELECT key, spelling FROM adopted")

    def elsewhere(self) -> Iterator[str]:
        """The URLs on other hosts, shuffled so that the first few are a fair sample."""
        return self._db.column(f"SELECT key {_ADOPTED_ELSEWHERE} ORDER BY random()")

    def count_elsewhere(self) -> int:
        return int(self._db.value(f"SELECT count(*) {_ADOPTED_ELSEWHERE}"))

    def other_origins(self, limit: int) -> list[str]:
        """Those with the most URLs."""
        origin = "substr(key, 1, 7 + instr(substr(key, 9), '/'))"
        query = f"SELECT {origin} {_ADOPTED_ELSEWHERE} GROUP BY 1 ORDER BY count(*) DESC LIMIT ?"
        return list(self._db.column(query, (limit,)))

    def count_as_published(self) -> None:
        """What we have published ourselves stands, but takes a date that it lacks."""
        self._db.execute(
            f"""INSERT INTO published ({WRITE_COLUMNS}, added_in) SELECT *, 0 FROM adopted WHERE true
                ON CONFLICT (key) DO UPDATE SET lastmod = coalesce(lastmod, excluded.lastmod)"""
        )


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
    """Nothing is saved until `commit`."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.files, self.unannounced, self.change_log = WrittenFiles(db), Unannounced(db), ChangeLog(db)
        self.old_sitemap = OldSitemap(db)

    def commit(self) -> None:
        self._db.commit()

    def rollback(self) -> None:
        self._db.rollback()

    @property
    def record(self) -> PublishingRecord:
        return load_record(self._db)

    def save(self, record: PublishingRecord) -> None:
        save_record(self._db, record)

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM published"))

    @property
    def is_empty(self) -> bool:
        return not self._db.value("SELECT 1 FROM published")

    def published(self, key: str) -> Listing | None:
        row = self._db.execute(f"SELECT {READ_COLUMNS} FROM published WHERE key = ?", (key,)).fetchone()
        return as_listing(row) if row else None

    def last_published(self, key: str) -> Listing | None:
        """Also for a URL that was removed lately. Of that, only the loc and dates are known."""
        removed = "SELECT key, loc, lastmod, NULL, 0, '', fingerprint, stated, original, -1 FROM removed WHERE key = ?"
        if listing := self.published(key):
            return listing
        row = self._db.execute(removed, (key,)).fetchone()
        return as_listing(row) if row else None

    def removal(self, key: str) -> Removal | None:
        row = self._db.execute("SELECT since, reason FROM removed WHERE key = ?", (key,)).fetchone()
        return Removal(*row) if row else None

    def known_urls(self) -> Iterator[tuple[str, str]]:
        """The key and URL of each published page, and of each removed one that may yet return."""
        rows = """SELECT key, loc, original FROM published
                  UNION ALL SELECT key, loc, original FROM removed WHERE is_retried"""
        for key, loc, original in self._db.execute(rows):
            yield key, as_original(original).loc if original else loc

    def recent_urls(self) -> Iterator[str]:
        """Those that are published, or were in the last 30 days."""
        return self._db.column("SELECT loc FROM published UNION ALL SELECT loc FROM removed")

    def is_all_under(self, folder_url: str) -> bool:
        return not self._db.value("SELECT 1 FROM published WHERE instr(loc, ?) != 1", folder_url)

    def published_origin(self) -> str:
        """Empty if nothing is published."""
        loc = self._db.value("SELECT loc FROM published LIMIT 1")
        return split_origin(loc)[0] if loc else ""

    def key_by(self, origin: str) -> None:
        """A move to https or www keeps dates and chunks. The URLs of any other origin are different URLs."""
        if (record := self.record).keyed_by != origin:
            ours = twins(origin)
            self._db.create_function("key_of", 1, lambda loc: key_of(loc) if split_origin(loc)[0] in ours else loc)
            for table in ("published SET spelling = loc,", "removed SET"):
                self._db.execute(f"UPDATE OR REPLACE {table} key = key_of(loc) WHERE key != key_of(loc)")
            self.save(replace(record, keyed_by=origin))

    def begin_adoption(self) -> AdoptedUrls:
        return AdoptedUrls(self._db)

    def moves(self) -> MoveTable:
        return MoveTable(self._db)

    def begin_hreflang_links(self) -> HreflangLinks:
        return HreflangLinks(self._db)

    def begin_draft(self) -> Draft:
        self.discard_draft()
        record = self.record
        origin = record.keyed_by or ""
        columns = LISTINGS.format(origin=self._db.value("SELECT quote(?)", origin), number=record.number + 1)
        self._db.execute(f"CREATE TABLE draft {columns}")
        return Draft(self._db, origin)

    def discard_draft(self) -> None:
        self.save(replace(self.record, pending_index=None))
        self._db.execute("DELETE FROM dropping")
        self._db.execute("DROP TABLE IF EXISTS draft")

    def accept_draft(self, draft: Draft | None = None) -> None:
        """Makes the draft the published record, once its files are in place. None is one that an earlier run left."""
        db, now, changes_sql = self._db, clock.now(), draft.changes_sql if draft else CHANGES
        self.change_log.add_draft(changes_sql)
        db.execute("DELETE FROM changes")
        if not self.is_empty:  # A first sitemap is no news of changes.
            for kind, source in changes_sql.items():
                db.execute(f"INSERT INTO changes SELECT it.key, ?, it.loc {source}", (kind,))
        self.unannounced.add_latest_changes()
        db.execute(
            """REPLACE INTO removed (key, loc, since, lastmod, fingerprint, stated, original, reason, is_retried)
               SELECT key, loc, ?, lastmod, fingerprint, stated, original, reason, is_retried
               FROM dropping CROSS JOIN published USING (key)""",
            (now,),
        )
        db.execute("UPDATE removed SET since = ?1 WHERE since > ?1", (now,))  # Left by a wrong clock.
        db.execute("DELETE FROM removed WHERE since < ? OR key IN (SELECT key FROM draft)", (now - _KEEP_REMOVED_S,))
        self._replace_published()
        self.unannounced.forget_removals_before(now - _KEEP_REMOVED_S)

    def accept_recovered(self) -> None:
        """Makes a draft that was read from the files the published record. It is no news of changes."""
        self._db.execute(
            """UPDATE draft SET fingerprint = was.fingerprint, stated = was.stated, original = was.original
               FROM published AS was
               WHERE was.loc = draft.loc AND was.key = draft.key AND was.lastmod IS draft.lastmod"""
        )
        self._replace_published()
        record = self.record
        self.save(replace(record, keyed_by=None, number=record.number + 1, recent_sitemaps=()))

    def _replace_published(self) -> None:
        self._db.execute("DROP TABLE published")
        self._db.execute("ALTER TABLE draft RENAME TO published")
        self.discard_draft()
