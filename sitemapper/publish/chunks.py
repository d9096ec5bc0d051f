"""Which chunk each URL is in. A URL stays where it was, and newcomers take the room that is free."""

from collections.abc import Iterable, Iterator, Mapping

from crawler.store.database import Database
from sitemapper.publish.layout import Layout


def fill(
    newcomers: Iterable[tuple[str, int]], used: Mapping[int, tuple[int, int]], max_urls: int, max_bytes: int
) -> Iterator[tuple[int, str]]:
    """(chunk, its last key) for (key, size) pairs in order. `used` has the count and bytes of each chunk so far."""
    chunk, last = 1, None
    count, size = used.get(chunk, (0, 0))
    for key, needed in newcomers:
        while count and (count >= max_urls or size + needed > max_bytes):
            if last is not None:
                yield chunk, last
            chunk, last = chunk + 1, None
            count, size = used.get(chunk, (0, 0))
        count, size, last = count + 1, size + needed, key
    if last is not None:
        yield chunk, last


def assign_chunks(db: Database, layout: Layout) -> None:
    used = _usage(db)
    if any(count > layout.max_urls or size > layout.room_bytes for count, size in used.values()):
        db.execute(
            """UPDATE draft SET chunk = NULL WHERE key IN (
                   SELECT key FROM (SELECT key, count(*) OVER so_far AS count, sum(size) OVER so_far AS size FROM draft
                                    WHERE chunk NOT NULL WINDOW so_far AS (PARTITION BY chunk ORDER BY key))
                   WHERE count > ? OR size > ?)""",
            (layout.max_urls, layout.room_bytes),
        )
        used = _usage(db)
    newcomers = db.execute("SELECT key, size FROM draft WHERE chunk IS NULL ORDER BY key")
    after = ""
    for chunk, last in list(fill(newcomers, used, layout.max_urls, layout.room_bytes)):
        db.execute("UPDATE draft SET chunk = ? WHERE key > ? AND key <= ? AND chunk IS NULL", (chunk, after, last))
        after = last


def _usage(db: Database) -> dict[int, tuple[int, int]]:
    rows = db.execute("SELECT chunk, count(*), sum(size) FROM draft WHERE chunk NOT NULL GROUP BY chunk")
    return {chunk: (count, size) for chunk, count, size in rows}
