"""What the state remembers about the latest crawl as a whole."""

import msgspec

from crawler.store.database import Database
from crawler.store.pages import forget_unused
from crawler.store.record import forget_record, load_record
from crawler.urls.scope import Scope


def close_crawl(db: Database) -> None:
    """The next crawl starts from the beginning."""
    db.remember("is open", False)


def accept_crawl(db: Database) -> None:
    """Call it in the transaction that records a publication. Later edits are judged against this crawl."""
    record = load_record(db)
    if record and record.stopped_by != "max_time":
        close_crawl(db)
        forget_unused(db)


def forget_crawl(db: Database) -> None:
    """For when the latest crawl no longer explains what is published. Stored pages stay."""
    close_crawl(db)
    db.remember("scope", None)
    forget_record(db)
    db.execute("DELETE FROM visits")


def stored_scope(db: Database) -> Scope | None:
    scope: Scope | None = msgspec.convert(db.recall("scope"), Scope | None)
    return scope


def has_changed(db: Database, name: str, value: object) -> bool:
    """Remembers `value`, and says whether it differs from the one before."""
    before = db.recall(name)
    db.remember(name, msgspec.to_builtins(value))
    return bool(before != db.recall(name))
