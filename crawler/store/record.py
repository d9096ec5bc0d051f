"""What the state remembers about the latest crawl as a whole. This module owns the table `meta`."""

from typing import Literal

import msgspec

from crawler.store.database import Database
from crawler.urls.rules import Filters
from crawler.urls.scope import Scope

Limit = Literal["max_pages", "max_time"]


class CrawlRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Stored as JSON, so a new field needs a default."""

    scope: Scope
    start_path: str
    robots_txt: str
    filters: Filters
    session_params: tuple[str, ...] = ()  # Learned from the site.
    is_resumed: bool = False
    requests: int = 0  # Of the latest run.
    stopped_by: Limit | None = None


def load_record(db: Database) -> CrawlRecord | None:
    stored = db.value("SELECT value FROM meta WHERE name = 'crawl'")
    return msgspec.json.decode(stored, type=CrawlRecord) if stored else None


def save_record(db: Database, record: CrawlRecord) -> None:
    db.execute("REPLACE INTO meta VALUES ('crawl', ?)", (msgspec.json.encode(record).decode(),))


def forget_record(db: Database) -> None:
    db.execute("DELETE FROM meta WHERE name = 'crawl'")
