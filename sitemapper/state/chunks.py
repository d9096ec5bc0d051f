"""Which numbered file holds each URL. A URL stays in its chunk, and newcomers take the room free in their section."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, count, pairwise
from typing import NamedTuple

import msgspec

from sitemapper.state.draft import Draft

_UNPLACED = "FROM draft WHERE section = ? AND key >= ? AND chunk < 0 ORDER BY key"
_IN_CHUNK = "FROM draft WHERE section = ? AND chunk = ? AND key BETWEEN ? AND ?"
_MAX_JOINED_BYTES = 8 << 20


class ChunkId(NamedTuple):
    section: str
    number: int


class Span(NamedTuple):
    """A chunk's listings: how many, their bytes, and the least and greatest key."""

    urls: int
    size: int
    first_key: str
    last_key: str


class Chunks:
    """Making it gives a chunk to every listing of a complete draft."""

    def __init__(self, draft: Draft, max_urls: int, max_size: int) -> None:
        self._db, self._max_urls, self._max_size = draft.db, max_urls, max_size
        self.origin = draft.origin
        # Any other chunk is sure to hold what it held.
        self.changed = set(map(ChunkId._make, self._db.execute("SELECT DISTINCT section, chunk FROM differences")))
        self.spans = {} if draft.is_first else self._put_back()
        for section in list(self._db.column("SELECT DISTINCT section FROM draft WHERE chunk < 0")):
            self._place_newcomers(section)
        self.spans = dict(sorted(self.spans.items()))

    def _put_back(self) -> dict[ChunkId, Span]:
        """Gives each published URL its age and, if it stays in its section and the limits allow, its chunk."""
        self._db.run_script(
            """UPDATE draft SET (chunk, added_in) = (
                    SELECT iif(section = draft.section, chunk, -1), added_in FROM published WHERE key = draft.key
                ) WHERE chunk < 0 AND key NOT IN (SELECT key FROM differences WHERE kind = 'added');
                UPDATE draft SET added_in = was.added_in  -- A page that moves is as old as it was.
                FROM (SELECT moved_to, added_in FROM dropping CROSS JOIN published USING (key)) AS was
                WHERE was.moved_to = draft.key"""
        )
        spans = self._read_spans()
        too_full = {chunk for chunk, span in spans.items() if span.urls > self._max_urls or span.size > self._max_size}
        if not too_full:
            return spans
        self.changed |= too_full
        self._db.execute(
            """UPDATE draft SET chunk = -1 WHERE key IN (
                   SELECT key FROM (SELECT key, count(*) OVER so_far AS urls, sum(size) OVER so_far AS size FROM draft
                                    WHERE chunk > 0 WINDOW so_far AS (PARTITION BY section, chunk ORDER BY key))
                   WHERE urls > 1 AND (urls > ? OR size > ?))""",
            (self._max_urls, self._max_size),
        )
        return self._read_spans()

    def _read_spans(self) -> dict[ChunkId, Span]:
        query = (
            "SELECT section, chunk, count(*), sum(size), min(key), max(key) FROM draft WHERE chunk > 0 GROUP BY 1, 2"
        )
        return {ChunkId(*row[:2]): Span(*row[2:]) for row in self._db.execute(query)}

    def _place_newcomers(self, section: str) -> None:
        db = self._db
        key_at = f"SELECT key {_UNPLACED} LIMIT 1 OFFSET ?"
        next_sizes = f"SELECT json_group_array(size) FROM (SELECT size {_UNPLACED} LIMIT ?)"
        first = db.value(key_at, section, "", 0)  # Each search starts here, so no placed row is passed twice.
        for number in count(1):
            if not first:
                return
            chunk = ChunkId(section, number)
            old = self.spans.get(chunk, Span(0, 0, first, first))
            sizes = msgspec.json.decode(db.value(next_sizes, section, first, self._max_urls - old.urls))
            totals = list(accumulate(sizes))
            # A listing that is too large by itself stands alone.
            if fitting := max(bisect_right(totals, self._max_size - old.size), 0 if old.urls else 1):
                last = db.value(key_at, section, first, fitting - 1)
                place = "UPDATE draft SET chunk = ? WHERE section = ? AND key BETWEEN ? AND ? AND chunk < 0"
                db.execute(place, (number, section, first, last))
                keys = min(old.first_key, first), max(old.last_key, last)
                self.spans[chunk] = Span(old.urls + fitting, old.size + totals[fitting - 1], *keys)
                self.changed.add(chunk)
                first = db.value(key_at, section, last, 0)

    @contextmanager
    def reading(self, chunks: list[ChunkId]) -> Iterator[None]:
        """Chunks that have never traded URLs are ranges of keys. Others need an index to be found quickly."""
        if any(self.spans[one].last_key > self.spans[other].first_key for one, other in pairwise(chunks)):
            self._db.execute("CREATE INDEX by_chunk ON draft (section, chunk)")
        yield
        self._db.execute("DROP INDEX IF EXISTS by_chunk")

    def rows(self, chunk: ChunkId) -> Iterator[tuple[str, str | None, bytes | None]]:
        """Each loc, lastmod and extras."""
        span = self.spans[chunk]
        query = f"SELECT loc, lastmod, extras {_IN_CHUNK} ORDER BY key"
        return self._db.execute(query, (*chunk, span.first_key, span.last_key))

    def bare_paths(self, chunk: ChunkId) -> str | None:
        """A path on each line, if the chunk holds only URLs on the origin. That is five times as fast as `rows`."""
        span = self.spans[chunk]
        where = (*chunk, span.first_key, span.last_key)
        has_more = f"SELECT 1 {_IN_CHUNK} AND coalesce(spelling, lastmod, extras) NOT NULL LIMIT 1"
        if span.size > _MAX_JOINED_BYTES or self._db.value(has_more, *where):
            return None
        # Both the table and its index give the rows in the order of their keys.
        return str(self._db.value(f"SELECT group_concat(key, char(10)) {_IN_CHUNK}", *where))
