"""What was published, kept apart from what was seen. This module owns `published`, `removed` and `changes`."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from crawler import clock
from crawler.store.database import Database
from crawler.urls.scope import twins
from crawler.urls.spelling import split_origin
from sitemapper.state.adopted import AdoptedUrls
from sitemapper.state.draft import CHANGES, Draft
from sitemapper.state.files import WrittenFiles
from sitemapper.state.hreflang_links import HreflangLinks
from sitemapper.state.listing import READ_COLUMNS, Listing, as_listing, as_original, key_of
from sitemapper.state.record import PublishingRecord, load_record, save_record
from sitemapper.state.schema import LISTINGS
from sitemapper.state.unannounced import Unannounced

_KEEP_REMOVED_S = 30 * clock.DAY_S


class Removal(Struct, frozen=True):
    """A URL that left the sitemap in the last 30 days."""

    since: int
    reason: str | None  # Format 1 did not record it.


class Ledger:
    """Nothing is saved until `commit`."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.files, self.unannounced = WrittenFiles(db), Unannounced(db)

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

    def accept_draft(self) -> None:
        """Makes the draft the published record, once its files are in place."""
        db, now = self._db, clock.now()
        db.execute("DELETE FROM changes")
        if not self.is_empty:  # A first sitemap is no news of changes.
            for kind, source in CHANGES.items():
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
