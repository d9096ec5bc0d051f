"""The draft's column `chunk`. publish/chunks.py decides what goes into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap
from typing import NamedTuple

from crawler.store.database import Database
from sitemapper.formats.entry import Entry
from sitemapper.state.listing import as_entry

_UNPLACED = "SELECT key, size FROM draft WHERE section = ? AND key > ? AND chunk < 0 ORDER BY key LIMIT ?"


class ChunkId(NamedTuple):
    section: str
    number: int


class Span(NamedTuple):
    """Some of the draft's listings: how many, their bytes, and the least and greatest key."""

    urls: int
    size: int
    first_key: str
    last_key: str


class DraftChunks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def carry_over(self) -> None:
        """Gives each published URL its age and, if it stays in its section, its chunk."""
        self._db.execute(
            """UPDATE draft SET chunk = iif(was.section = draft.section, was.chunk, -1), added_in = was.added_in
               FROM published AS was WHERE was.key = draft.key"""
        )

    def take_out_excess(self, max_urls: int, max_size: int) -> None:
        self._db.execute(
            """UPDATE draft SET chunk = -1 WHERE key IN (
                   SELECT key FROM (SELECT key, count(*) OVER so_far AS urls, sum(size) OVER so_far AS size FROM draft
                                    WHERE chunk > 0 WINDOW so_far AS (PARTITION BY section, chunk ORDER BY key))
                   WHERE urls > 1 AND (urls > ? OR size > ?))""",
            (max_urls, max_size),
        )

    def spans(self) -> dict[ChunkId, Span]:
        rows = self._db.execute(
            "SELECT section, chunk, count(*), sum(size), min(key), max(key) FROM draft WHERE chunk > 0 GROUP BY 1, 2"
        )
        return {ChunkId(*row[:2]): Span(*row[2:]) for row in rows}

    def sections_with_unplaced(self) -> list[str]:
        return list(self._db.column("SELECT DISTINCT section FROM draft WHERE chunk < 0"))

    def unplaced(self, section: str, after_key: str, limit: int) -> Span | None:
        """The next listings that have no chunk."""
        query = f"SELECT count(*), sum(size), min(key), max(key) FROM ({_UNPLACED})"
        row = self._db.execute(query, (section, after_key, limit)).fetchone()
        return Span(*row) if row[0] else None

    def unplaced_sizes(self, section: str, after_key: str, limit: int) -> Iterator[int]:
        return (size for _, size in self._db.execute(_UNPLACED, (section, after_key, limit)))

    def place(self, span: Span, chunk: ChunkId) -> None:
        self._db.execute(
            "UPDATE draft SET chunk = ? WHERE section = ? AND key BETWEEN ? AND ? AND chunk < 0",
            (chunk.number, chunk.section, span.first_key, span.last_key),
        )

    @contextmanager
    def indexed(self) -> Iterator[None]:
        """Makes `entries` quick for chunks whose ranges of keys overlap."""
        self._db.execute("CREATE INDEX by_chunk ON draft (section, chunk)")
        yield
        self._db.execute("DROP INDEX by_chunk")

    def entries(self, chunk: ChunkId, span: Span) -> Iterator[Entry]:
        query = """SELECT loc, lastmod, extras FROM draft
                   WHERE section = ? AND chunk = ? AND key BETWEEN ? AND ? ORDER BY key"""
        return starmap(as_entry, self._db.execute(query, (*chunk, span.first_key, span.last_key)))
