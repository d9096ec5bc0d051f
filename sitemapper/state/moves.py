"""What one run learns of pages that have a new address. None of it outlasts the run."""

from collections.abc import Iterator
from datetime import date

from crawler.store import Database
from sitemapper.formats.write.xml import w3c
from sitemapper.state.listing import read_date


class MoveTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.run_script(
            """CREATE TEMP TABLE IF NOT EXISTS arrivals (old TEXT PRIMARY KEY, url TEXT) WITHOUT ROWID;
               CREATE TEMP TABLE IF NOT EXISTS moves (old TEXT PRIMARY KEY, new TEXT, lastmod TEXT) WITHOUT ROWID"""
        )

    def add_arrival(self, old: str, url: str) -> None:
        """A URL on the old host redirects for good to `url` on this site."""
        self._db.execute("REPLACE INTO arrivals VALUES (?, ?)", (old, url))

    def arrival(self, old: str) -> str | None:
        url: str | None = self._db.value("SELECT url FROM arrivals WHERE old = ?", old)
        return url

    def clear(self) -> None:
        self._db.execute("DELETE FROM moves")

    def add(self, old: str, new: str, lastmod: date | None) -> None:
        self._db.execute("INSERT INTO moves VALUES (?, ?, ?)", (old, new, lastmod and w3c(lastmod)))

    def keep_one_to_one(self) -> None:
        """Pages that are sent to one page, or to one that was there before, are gone."""
        self._db.execute(
            """DELETE FROM moves WHERE new IN (SELECT new FROM moves GROUP BY new HAVING count(*) > 1)
                   OR EXISTS (SELECT 1 FROM published WHERE key = new)"""
        )

    def dates(self) -> Iterator[tuple[str, date | None]]:
        """Each new key, with the date of the old."""
        return ((key, when and read_date(when)) for key, when in self._db.execute("SELECT new, lastmod FROM moves"))

    def new_key(self, old: str) -> str | None:
        key: str | None = self._db.value("SELECT new FROM moves WHERE old = ?", old)
        return key
