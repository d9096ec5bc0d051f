"""The entries of a sitemap that is being taken over. They wait in a temporary table until the run publishes."""

from collections.abc import Iterable, Iterator

from crawler.store.database import Database
from sitemapper.state.listing import WRITE_COLUMNS, WRITE_VALUES, Listing, as_row


class AdoptedUrls:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.execute(f"CREATE TEMP TABLE adopted ({WRITE_COLUMNS}, PRIMARY KEY (key)) WITHOUT ROWID")

    def add(self, listings: Iterable[Listing]) -> None:
        # A news or image sitemap may name a page a second time, and only one of the two may have its date.
        self._db.executemany(
            f"""INSERT INTO adopted VALUES ({WRITE_VALUES})
                ON CONFLICT (key) DO UPDATE SET lastmod = coalesce(lastmod, excluded.lastmod)""",
            (as_row(listing, origin="") for listing in listings),
        )

    def all(self) -> Iterator[tuple[str, str]]:
        """Each key and URL."""
        return self._db.execute("SELECT key, spelling FROM adopted")

    def count_as_published(self) -> None:
        """What we have published ourselves stands, but takes a date that it lacks."""
        self._db.execute(
            f"""INSERT INTO published ({WRITE_COLUMNS}, added_in) SELECT *, 0 FROM adopted WHERE true
                ON CONFLICT (key) DO UPDATE SET lastmod = coalesce(lastmod, excluded.lastmod)"""
        )
