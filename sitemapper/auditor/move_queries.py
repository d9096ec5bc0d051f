"""The SQL for checking a move: the old addresses, and what the old and the new pages have in common."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from crawler.fetch.tracing import Trail
from crawler.reasons import Reason
from crawler.store import Database
from crawler.urls.spelling import identity, split_origin

_BATCH = 1_000
_TABLES = """
CREATE TABLE old_addresses (
    id INTEGER PRIMARY KEY, origin TEXT, key TEXT, url TEXT, clicks INTEGER, state TEXT, trail BLOB,
    problem TEXT, suggestion TEXT, evidence TEXT, UNIQUE (key, origin)
)"""
# An old page is known by the id of its address, a new one by its URL.
# So those columns have no type. Compared with one that has, they could not use their index.
_PAGE_TABLES = """
CREATE TABLE matched_pages (
    is_new INTEGER, page, key TEXT, name TEXT, slug TEXT, PRIMARY KEY (is_new, page)
) WITHOUT ROWID;
CREATE TABLE matched_paragraphs (digest INTEGER, is_new INTEGER, page, size INTEGER)"""
_PAIRING = """
CREATE INDEX matched_keys ON matched_pages (is_new, key);
CREATE INDEX matched_names ON matched_pages (is_new, name);
CREATE INDEX matched_slugs ON matched_pages (is_new, slug);
DELETE FROM matched_paragraphs
    WHERE digest IN (SELECT digest FROM matched_paragraphs GROUP BY digest, is_new HAVING count(*) > {most});
CREATE INDEX paragraph_digests ON matched_paragraphs (digest, is_new);
CREATE TABLE matched_sizes (is_new INTEGER, page, size INTEGER, PRIMARY KEY (is_new, page)) WITHOUT ROWID;
INSERT INTO matched_sizes SELECT is_new, page, sum(size) FROM matched_paragraphs GROUP BY 1, 2;
CREATE TABLE matched_pairs (old, new, share REAL, PRIMARY KEY (old, new)) WITHOUT ROWID;
INSERT INTO matched_pairs
    SELECT a.page, b.page, 1.0 * sum(a.size) / max(
        (SELECT size FROM matched_sizes WHERE is_new = 0 AND page = a.page),
        (SELECT size FROM matched_sizes WHERE is_new = 1 AND page = b.page)) AS share
    FROM matched_paragraphs AS a CROSS JOIN matched_paragraphs AS b ON b.digest = a.digest AND b.is_new = 1
    WHERE a.is_new = 0 GROUP BY 1, 2 HAVING share >= {least_share};
CREATE INDEX pairs_by_new ON matched_pairs (new)"""
_decode_trail = msgspec.msgpack.Decoder(Trail).decode
UNCHECKED = "unchecked"


class OldAddress(NamedTuple):
    id: int
    url: str
    key: str
    clicks: int | None
    state: str | None  # The file that knows what it showed.
    problem: str | None  # Or UNCHECKED.
    suggestion: str | None
    evidence: str | None
    trail: Trail

    @property
    def path(self) -> str:
        return split_origin(self.url)[1]


class OldAddressTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.execute(_TABLES)

    def add(self, url: str, clicks: int | None, state: str | None) -> None:
        origin, path = split_origin(url)
        self._db.execute(
            """INSERT INTO old_addresses (origin, key, url, clicks, state) VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT (key, origin)
               DO UPDATE SET clicks = coalesce(clicks + ?4, clicks, ?4), state = ifnull(state, ?5)""",
            (origin, identity(path), url, clicks, state),
        )

    def origins(self, limit: int) -> list[str]:
        """Those with the most addresses."""
        query = "SELECT origin FROM old_addresses GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?"
        return list(self._db.column(query, (limit,)))

    def set_trail(self, url: str, trail: Trail, problem: str | None = None) -> None:
        origin, path = split_origin(url)
        update = "UPDATE old_addresses SET trail = ?, problem = ? WHERE key = ? AND origin = ?"
        self._db.execute(update, (msgspec.msgpack.encode(trail), problem, identity(path), origin))

    def suggest(self, old: OldAddress, url: str, evidence: str) -> None:
        self._db.execute("UPDATE old_addresses SET suggestion = ?, evidence = ? WHERE id = ?", (url, evidence, old.id))

    def all(self) -> Iterator[OldAddress]:
        """They are read in batches, so they may be changed meanwhile."""
        after = 0
        while batch := list(self._select(f"WHERE id > ? ORDER BY id LIMIT {_BATCH}", after)):
            yield from batch
            after = batch[-1].id

    def faulty(self) -> Iterator[OldAddress]:
        return self._select("WHERE problem != ? ORDER BY ifnull(clicks, 0) DESC, origin, key", UNCHECKED)

    def with_key(self, key: str) -> list[OldAddress]:
        return list(self._select("WHERE key = ?", key))

    def _select(self, rest: str, *parameters: object) -> Iterator[OldAddress]:
        select = f"SELECT {', '.join(OldAddress._fields)} FROM old_addresses {rest}"
        for old_id, url, *facts, packed in self._db.execute(select, parameters):
            trail = _decode_trail(packed) if packed else Trail(url, reason=Reason.NOT_REACHED)
            yield OldAddress._make([old_id, url, *facts, trail])

    def totals(self) -> tuple[int, int, int | None, int | None]:
        """How many were checked, how many of those are safe, and the clicks of both."""
        query = """SELECT count(*), count(*) - count(problem), sum(clicks), sum(clicks * (problem IS NULL))
                   FROM old_addresses WHERE problem IS NOT ?"""
        checked, safe, clicks, safe_clicks = self._db.execute(query, (UNCHECKED,)).fetchone()
        return checked, safe, clicks, safe_clicks


class ComparedPages:
    """`add` the pages of both sites, `pair` them, and then ask."""

    def __init__(self, db: Database) -> None:
        self._db = db
        db.run_script(_PAGE_TABLES)

    def add(self, page: int | str, key: str, name: str, slug: str, paragraphs: Iterable[tuple[int, int]]) -> None:
        """Each paragraph is a digest and a size."""
        is_new = isinstance(page, str)
        self._db.execute(
            "INSERT INTO matched_pages VALUES (?, ?, ?, ?, ?)", (is_new, page, key, name or None, slug or None)
        )
        rows = ((digest, is_new, page, size) for digest, size in paragraphs)
        self._db.executemany("INSERT INTO matched_paragraphs VALUES (?, ?, ?, ?)", rows)

    def pair(self, most_pages_per_paragraph: int, least_share: float) -> None:
        self._db.run_script(_PAIRING.format(most=most_pages_per_paragraph, least_share=least_share))

    def only_new_with_its_text(self, old: int, least_share_if_renamed: float) -> str | None:
        """Among pages with much the same text, such as one job in several towns, only the title can tell."""
        return self._only(
            """SELECT new FROM matched_pairs AS it WHERE old = ?1 AND (
                   (SELECT name FROM matched_pages WHERE is_new = 0 AND page = it.old)
                       = (SELECT name FROM matched_pages WHERE is_new = 1 AND page = it.new)
                   OR share >= ?2
                       AND NOT EXISTS (SELECT 1 FROM matched_pairs WHERE old = it.old AND new != it.new)
                       AND NOT EXISTS (SELECT 1 FROM matched_pairs WHERE new = it.new AND old != it.old))""",
            old,
            least_share_if_renamed,
        )

    def only_new_with_same(self, column: str, old: int) -> str | None:
        """`column` is key, name or slug."""
        query = f"""SELECT page FROM matched_pages WHERE is_new = 1
                    AND {column} = (SELECT {column} FROM matched_pages WHERE is_new = 0 AND page = ?)"""
        return self._only(query, old)

    def _only(self, query: str, *parameters: object) -> str | None:
        pages = list(self._db.column(f"{query} LIMIT 2", parameters))
        return pages[0] if len(pages) == 1 else None

    def is_shared_among_old(self, column: str, old: int) -> bool:
        """One path on two hosts is one page."""
        query = f"""SELECT 1 FROM matched_pages AS it
                    CROSS JOIN matched_pages AS other INDEXED BY matched_{column}s
                    WHERE it.is_new = 0 AND it.page = ? AND other.is_new = 0 AND other.{column} = it.{column}
                        AND other.key != it.key LIMIT 1"""
        return bool(self._db.value(query, old))
