"""Sitemapper's tables in the state file, their migration, and the one record about publishing as a whole."""

import json

import msgspec

from crawler.store import Database

# The columns of `published` and of the draft that replaces it; listing.py says what they hold.
# A loc that is just the origin and the key is not stored, which halves a row.
# -1 stands for "no chunk yet" because, unlike NULL, it is overwritten in place.
LISTINGS = """(
    key TEXT PRIMARY KEY, spelling TEXT, chunk INTEGER DEFAULT -1, size INTEGER, lastmod TEXT, extras BLOB,
    fingerprint INTEGER, stated TEXT, loc TEXT AS (coalesce(spelling, {origin} || key)),
    section TEXT NOT NULL DEFAULT '', original BLOB, added_in INTEGER NOT NULL DEFAULT {number}
) WITHOUT ROWID"""

# 1.0 made these after it had opened the file, so a format-1 state may lack them.
_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS published (
    key TEXT PRIMARY KEY, spelling TEXT, chunk INTEGER DEFAULT -1, size INTEGER, lastmod TEXT, extras BLOB,
    fingerprint INTEGER, stated TEXT, loc TEXT AS (coalesce(spelling, key))
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS removed (
    key TEXT PRIMARY KEY, loc TEXT NOT NULL, since INTEGER NOT NULL, lastmod TEXT, fingerprint INTEGER, stated TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unannounced (loc TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    name TEXT, digest TEXT, changed_at INTEGER NOT NULL, PRIMARY KEY (name, digest)
) WITHOUT ROWID;
"""
_LISTINGS_TO_FORMAT_2 = """
ALTER TABLE {table} ADD section TEXT NOT NULL DEFAULT '';
ALTER TABLE {table} ADD original BLOB;
ALTER TABLE {table} ADD added_in INTEGER NOT NULL DEFAULT 0;
"""
_TO_FORMAT_2 = """
-- Format 1 dropped the content of a page that was gone, so there is nothing to compare it with if it returns.
UPDATE removed SET fingerprint = NULL WHERE key NOT IN (SELECT key FROM url_results WHERE fingerprint NOT NULL);
ALTER TABLE removed ADD original BLOB;
ALTER TABLE removed ADD reason TEXT;
ALTER TABLE removed ADD is_retried INTEGER NOT NULL DEFAULT 1;

-- Why each published URL that the draft lacks is going.
CREATE TABLE dropping (
    key TEXT PRIMARY KEY, reason TEXT, is_loss INTEGER NOT NULL, is_retried INTEGER NOT NULL
) WITHOUT ROWID;

-- What the latest publication added, changed and removed.
CREATE TABLE changes (key TEXT PRIMARY KEY, kind TEXT NOT NULL, loc TEXT NOT NULL) WITHOUT ROWID;

-- The latest runs, each a Run as JSON.
CREATE TABLE runs (id INTEGER PRIMARY KEY, is_dry INTEGER NOT NULL, run TEXT NOT NULL);

-- One row: the PublishingRecord, as JSON.
CREATE TABLE publishing (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
"""
_TO_FORMAT_3 = """
-- The key of the new address of a page that has moved.
ALTER TABLE dropping ADD moved_to TEXT;
CREATE INDEX moves_by_target ON dropping (moved_to) WHERE moved_to NOT NULL;

-- What the recent publications added, changed and removed.
CREATE TABLE change_log (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, loc TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT
);

-- The URLs of the sitemaps that the latest run set out to adopt, and those of earlier ones that were never listed.
CREATE TABLE old_sitemap (key TEXT PRIMARY KEY, is_pending INTEGER NOT NULL) WITHOUT ROWID;
"""
_FORMAT_1_NAMES = (
    "publication",
    "keyed by",
    "first published",
    "index being published",
    "search console is told",
    "published digests",
    "dropped by this crawl",
)


class Publication(msgspec.Struct, frozen=True):
    """Where the latest sitemap is."""

    origin: str
    indexes: tuple[str, ...]  # Their URLs.
    out: str | None = None  # The folder, as an absolute path. Format 1 did not record it.
    is_first: bool = False  # Then every URL was added, and the table `changes` is empty.


class RecentSitemap(msgspec.Struct, frozen=True, array_like=True):
    """A recent sitemap that the guard compares with."""

    number: int  # Of its publication.
    listed: int  # Less the URLs that have since turned out to be junk.
    replaced_at: int


class NewsRule(msgspec.Struct, frozen=True, array_like=True):
    match: str
    is_news: bool | None
    name: str | None  # Of the publication.


class PublishingRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Stored as JSON, so a new field needs a default. Times are Unix seconds."""

    publication: Publication | None = None
    number: int = 0  # Of the latest publication.
    first_published_at: int | None = None
    recent_times: tuple[int, ...] = ()  # Of the last few publications, to tell a wrong clock by.
    recent_sitemaps: tuple[RecentSitemap, ...] = ()
    max_loss: float | None = None  # The --max-loss under which those were passed.
    pending_index: str | None = None  # The digest of the draft's index, while its files are being put in place.
    keyed_by: str | None = None  # The origin whose URLs have their path as their key.
    media_refreshed_at: int | None = None
    adopted: tuple[str, ...] = ()  # The sources that --adopt has taken over.
    was_rendered: bool = False  # The latest sitemap came from a crawl with --render.
    is_search_console_told: bool = False
    news_rules: tuple[NewsRule, ...] = ()  # Those of the latest publication, for `explain`.
    changes_lost_until: int | None = None  # The change log is whole only after this time.


def load_record(db: Database) -> PublishingRecord:
    return msgspec.json.decode(db.value("SELECT record FROM publishing"), type=PublishingRecord)


def save_record(db: Database, record: PublishingRecord) -> None:
    db.execute("REPLACE INTO publishing VALUES (1, ?)", (msgspec.json.encode(record).decode(),))


def amend_record(db: Database, **changes: object) -> None:
    save_record(db, msgspec.structs.replace(load_record(db), **changes))


def upgrade(db: Database, found: int) -> None:
    """Brings the tables from format `found` to today's. A new file (0) takes every step. Runs inside `connect`."""
    if found < 2:
        db.run_script(_FORMAT_1)
        _to_format_2(db)
    if found < 3:
        db.run_script(_TO_FORMAT_3)
        if load_record(db).publication:
            amend_record(db, changes_lost_until=db.value("SELECT max(changed_at) FROM files"))


def _to_format_2(db: Database) -> None:
    db.run_script(_LISTINGS_TO_FORMAT_2.format(table="published") + _TO_FORMAT_2)
    if db.value("SELECT 1 FROM sqlite_master WHERE name = 'draft'"):  # 1.0 was killed while it published.
        db.run_script(_LISTINGS_TO_FORMAT_2.format(table="draft"))
        db.execute(
            "INSERT INTO dropping SELECT key, NULL, 1, 1 FROM published WHERE key NOT IN (SELECT key FROM draft)"
        )

    # Format 1 kept each value of the record under a name of its own, in the crawler's table.
    ours = f"FROM meta WHERE name IN {_FORMAT_1_NAMES}"
    old = {name: json.loads(value) for name, value in db.execute(f"SELECT name, value {ours}")}
    db.execute(f"DELETE {ours}")
    publication = old.get("publication")
    record = PublishingRecord(
        publication=publication and Publication(publication["origin"], tuple(publication["indexes"])),
        keyed_by=old.get("keyed by"),
        first_published_at=old.get("first published"),
        pending_index=old.get("index being published"),
        is_search_console_told=bool(old.get("search console is told")),
    )
    save_record(db, record)
