"""The URLs that are being taken over from another sitemap. They last for a run."""

from collections.abc import Iterable, Iterator

from crawler.store import Database
from sitemapper.state.listing import WRITE_COLUMNS, WRITE_VALUES, Listing, as_row

_ELSEWHERE = "FROM adopted WHERE key >= 'http'"  # The other keys start with a slash.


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
        return self._db.column(f"SELECT key {_ELSEWHERE} ORDER BY random()")

    def count_elsewhere(self) -> int:
        return int(self._db.value(f"SELECT count(*) {_ELSEWHERE}"))

    def other_origins(self, limit: int) -> list[str]:
        """Those with the most URLs."""
        origin = "substr(key, 1, 7 + instr(substr(key, 9), '/'))"
        return list(
            self._db.column(f"SELECT {origin} {_ELSEWHERE} GROUP BY 1 ORDER BY count(*) DESC LIMIT ?", (limit,))
        )

    def count_as_published(self) -> None:
        """What we have published ourselves stands, but takes a date that it lacks."""
        self._db.execute(
            f"""INSERT INTO published ({WRITE_COLUMNS}, added_in) SELECT *, 0 FROM adopted WHERE true
                ON CONFLICT (key) DO UPDATE
                SET lastmod = excluded.lastmod, size = size + length('<lastmod></lastmod>' || excluded.lastmod)
                WHERE lastmod IS NULL AND excluded.lastmod NOT NULL"""
        )
