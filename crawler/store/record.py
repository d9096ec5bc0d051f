"""What the state remembers about the latest crawl as a whole."""

from typing import Literal

import msgspec

from crawler.store.database import Database
from crawler.urls.rules import Filters
from crawler.urls.scope import Scope

Limit = Literal["max_pages", "max_time"]


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """What a stored page depends on, beside the scope. When it changes, every page is read again."""

    follow_nofollow: bool
    render: bool
    user_agent: str | None  # None for our own, whatever its version.
    render_only: tuple[str, ...] = ()
    ignore_content: tuple[str, ...] = ()
    parser_version: int = 1


class CrawlRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Stored as JSON, so a new field needs a default."""

    scope: Scope
    start_path: str
    robots_txt: str
    filters: Filters
    reading: Reading
    session_params: tuple[str, ...] = ()  # Learned from the site.
    session_pages: tuple[str, ...] = ()  # Where they were met, if not on the start page.
    begun_at: int  # When its latest run began.
    is_open: bool = True  # It may be resumed.
    is_resumed: bool = False
    has_ended: bool = False  # Its latest run came to an end or to a limit, and was not cut off.
    requests: int = 0  # Of the latest run.
    stopped_by: Limit | None = None
    unasked: int = 0  # Pages that its latest run did not ask.
    oldest_check: int | None = None  # When the longest unchecked of them was asked.
    upgraded_from: int | None = None  # The format that the state had, until a whole crawl of ours is published.


def load_record(db: Database) -> CrawlRecord | None:
    return msgspec.convert(db.fact("crawl"), CrawlRecord | None)


def save_record(db: Database, record: CrawlRecord | None) -> None:
    db.set_fact("crawl", record)
