"""Where each URL is in the published sitemap, for `pages` and `explain`. It only reads."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crawler.store.database import Database
from sitemapper.state.record import load_record


class Placement(NamedTuple):
    loc: str | None  # As it is, or last was, published.
    is_published: bool
    lastmod: str | None
    chunk: int | None
    section: str | None
    change: str | None  # What the latest publication did to it.
    is_edited: bool  # The latest crawl found it edited since it was published.


_PLACEMENT = """
SELECT it.key, coalesce(published.loc, changes.loc), published.key NOT NULL, lastmod, chunk, section, kind,
       published.fingerprint != (SELECT fingerprint FROM url_results WHERE key = it.key)
FROM ({keys}) AS it LEFT JOIN published ON published.key = it.key LEFT JOIN changes ON changes.key = it.key
"""
_ONE = _PLACEMENT.format(keys="SELECT ? AS key")
_NOT_MET = (
    _PLACEMENT.format(keys="SELECT key FROM published UNION ALL SELECT key FROM changes WHERE kind = 'removed'")
    + "WHERE NOT EXISTS (SELECT 1 FROM url_results WHERE key = it.key)"
)


class Placements:
    def __init__(self, db: Database) -> None:
        publication = load_record(db).publication
        self._db, self._is_first = db, publication is not None and publication.is_first

    def of(self, key: str) -> Placement:
        return self._placement(self._db.execute(_ONE, (key,)).fetchone())

    def not_met(self) -> Iterator[tuple[str, Placement]]:
        """The keys that are published, or were just removed, and that the latest crawl did not come across."""
        return ((row[0], self._placement(row)) for row in self._db.execute(_NOT_MET))

    def _placement(self, row: tuple[Any, ...]) -> Placement:
        _, loc, is_published, lastmod, chunk, section, change, is_edited = row
        change = "added" if is_published and self._is_first else change
        return Placement(loc, bool(is_published), lastmod, chunk, section, change, bool(is_edited))
