"""Which chunk each URL is in. A URL stays where it was, and newcomers take the room that is free."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from crawler.store.database import Database
from sitemapper.publish.layout import Layout

_NEWCOMERS = "SELECT key, size FROM draft WHERE key > ? AND chunk < 0 ORDER BY key LIMIT ?"


class Chunk(NamedTuple):
    urls: int
    size: int
    first_key: str
    last_key: str

    def joined(self, other: "Chunk | None") -> "Chunk":
        if other is None:
            return self
        first, last = min(self.first_key, other.first_key), max(self.last_key, other.last_key)
        return Chunk(self.urls + other.urls, self.size + other.size, first, last)


def assign_chunks(db: Database, layout: Layout, *, is_first: bool) -> dict[int, Chunk]:
    """Gives every row of the draft a chunk. Returns the chunks by number."""
    chunks = {} if is_first else _kept(db, layout)
    after = ""
    for number in count(1):
        old = chunks.get(number)
        urls, size = old[:2] if old else (0, 0)
        if urls == layout.max_urls:
            continue
        run = f"SELECT count(*), sum(size), min(key), max(key) FROM ({_NEWCOMERS})"
        new = Chunk(*db.execute(run, (after, layout.max_urls - urls)).fetchone())
        if not new.urls:
            break
        if size + new.size > layout.room_bytes:
            sizes = (size for _, size in db.execute(_NEWCOMERS, (after, new.urls)))
            fitting = max(_how_many_fit(sizes, layout.room_bytes - size), 0 if old else 1)
            new = Chunk(*db.execute(run, (after, fitting)).fetchone())
        if new.urls:
            fill = "UPDATE draft SET chunk = ? WHERE key BETWEEN ? AND ? AND chunk < 0"
            db.execute(fill, (number, new.first_key, new.last_key))
            chunks[number], after = new.joined(old), new.last_key
    return dict(sorted(chunks.items()))


def _how_many_fit(sizes: Iterable[int], room: int) -> int:
    fitting = 0
    for size in sizes:
        if (room := room - size) < 0:
            break
        fitting += 1
    return fitting


def _kept(db: Database, layout: Layout) -> dict[int, Chunk]:
    """Puts published URLs back in their chunks, as far as the limits allow."""
    db.execute("UPDATE draft SET chunk = was.chunk FROM published AS was WHERE was.key = draft.key")
    chunks = _usage(db)
    if all(chunk.urls <= layout.max_urls and chunk.size <= layout.room_bytes for chunk in chunks.values()):
        return chunks
    db.execute(
        """UPDATE draft SET chunk = -1 WHERE key IN (
               SELECT key FROM (SELECT key, count(*) OVER so_far AS urls, sum(size) OVER so_far AS size FROM draft
                                WHERE chunk > 0 WINDOW so_far AS (PARTITION BY chunk ORDER BY key))
               WHERE urls > 1 AND (urls > ? OR size > ?))""",
        (layout.max_urls, layout.room_bytes),
    )
    return _usage(db)


def _usage(db: Database) -> dict[int, Chunk]:
    usage = "SELECT chunk, count(*), sum(size), min(key), max(key) FROM draft WHERE chunk > 0 GROUP BY chunk"
    return {row[0]: Chunk(*row[1:]) for row in db.execute(usage)}
