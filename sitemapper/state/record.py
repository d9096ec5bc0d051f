"""What the state remembers about publishing as a whole. This module owns the table `publishing`."""

import msgspec

from crawler.store.database import Database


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


def load_record(db: Database) -> PublishingRecord:
    return msgspec.json.decode(db.value("SELECT record FROM publishing"), type=PublishingRecord)


def save_record(db: Database, record: PublishingRecord) -> None:
    db.execute("REPLACE INTO publishing VALUES (1, ?)", (msgspec.json.encode(record).decode(),))
