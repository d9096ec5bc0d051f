"""The changed URLs that IndexNow has not accepted yet. This module owns the table `unannounced`."""

from collections.abc import Iterable, Iterator

from crawler import clock
from crawler.store.database import Database

_BATCH = 10_000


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
