"""The sitemap that is about to be published: its listings and chunks, and what it changes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice, starmap
from typing import Literal, NamedTuple, cast

import msgspec

from crawler.reasons import Reason
from crawler.store import Database
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.xml import url_line
from sitemapper.state.listing import READ_COLUMNS, WRITE_COLUMNS, WRITE_VALUES, Listing, as_entry, as_listing, as_row

_UNPLACED = "SELECT key, size FROM draft WHERE section = ? AND key > ? AND chunk < 0 ORDER BY key LIMIT ?"
ChangeKind = Literal["added", "changed", "removed"]
CHANGES: dict[ChangeKind, str] = {
    "added": "FROM draft AS it WHERE NOT EXISTS (SELECT 1 FROM published WHERE key = it.key)",
    "changed": """FROM draft AS it JOIN published AS was USING (key)
                  WHERE (it.lastmod IS NOT was.lastmod OR it.fingerprint != was.fingerprint OR it.loc != was.loc)""",
    "removed": "FROM published AS it WHERE NOT EXISTS (SELECT 1 FROM draft WHERE key = it.key)",
}
_BATCH = 1_000
EntryRow = tuple[str, str | None, bytes | None]  # What `as_entry` takes.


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
        self.is_partial = False  # Every listing but the touched ones is as it was published, in its chunk.

    def untouched(self, chunks: Iterable[ChunkId]) -> set[ChunkId]:
        """Those that are sure to hold what they held. Call it when every listing has its chunk."""
        if not self._db.value("SELECT 1 FROM published"):
            return set()
        differing = f"""SELECT DISTINCT section, chunk FROM {{}} AS it WHERE {"key IN touched AND" * self.is_partial}
                        NOT EXISTS (SELECT 1 FROM {{}} WHERE key = it.key AND section = it.section AND chunk = it.chunk
                                    AND (loc, lastmod, extras, size) IS (it.loc, it.lastmod, it.extras, it.size))"""
        both = differing.format("draft", "published"), differing.format("published", "draft")
        return set(chunks).difference(*map(self._db.execute, both))

    def carry_over(self) -> None:
        """Gives each published URL its age and, if it stays in its section, its chunk."""
        self._db.execute(
            f"""UPDATE draft SET chunk = iif(was.section = draft.section, was.chunk, -1), added_in = was.added_in
                FROM published AS was WHERE was.key = draft.key {"AND was.key IN touched" * self.is_partial}"""
        )
        self._db.execute(  # A page that moves is as old as it was.
            """UPDATE draft SET added_in = was.added_in
               FROM (SELECT moved_to, added_in FROM dropping CROSS JOIN published USING (key)) AS was
               WHERE was.moved_to = draft.key"""
        )

    def take_out_excess(self, max_urls: int, max_size: int) -> None:
        self.is_partial = False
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
        """Makes `rows` quick for chunks whose ranges of keys overlap."""
        self._db.execute("CREATE INDEX by_chunk ON draft (section, chunk)")
        yield
        self._db.execute("DROP INDEX by_chunk")

    def rows(self, chunk: ChunkId, span: Span) -> Iterator[EntryRow]:
        query = """SELECT loc, lastmod, extras FROM draft
                   WHERE section = ? AND chunk = ? AND key BETWEEN ? AND ? ORDER BY key"""
        return self._db.execute(query, (*chunk, span.first_key, span.last_key))


class Departure(NamedTuple):
    """Why a published URL goes."""

    reason: str
    is_loss: bool = True  # False for what never was a page. The guard counts only losses.
    is_retried: bool = False  # Whether later crawls ask for it, linked or not.
    moved_to: str | None = None  # The key of the page's new address.


class ReasonCount(NamedTuple):
    reason: str
    urls: int
    example: str


class Draft:
    """Made by `Ledger.begin_draft`."""

    def __init__(self, db: Database, origin: str) -> None:
        self._db, self._origin = db, origin
        self.chunks = DraftChunks(db)
        self._only_touched, self.changes_sql = "", CHANGES

    def add(self, listings: Iterable[Listing]) -> None:
        """For listings that come about in the order of their keys. Of those with one key, the first counts."""
        self._write("INSERT OR IGNORE INTO draft", listings)

    def add_unsorted(self, items: Iterable[Listing | str]) -> None:
        """A text is the key of a bare URL, which the origin and that key spell. There are often millions of those."""
        db, bare_size = self._db, len(url_line(self._origin))
        bare = (
            "INSERT INTO unsorted (key, size, section, chunk) SELECT value, length(value) + ?, '', -1 FROM json_each(?)"
        )
        db.execute(f"CREATE TEMP TABLE unsorted ({WRITE_COLUMNS})")
        for kind, run in groupby(items, type):
            if kind is Listing:
                self._write("INSERT INTO unsorted", cast(Iterator[Listing], run))
            while keys := list(islice(run, _BATCH)):
                db.execute(bare, (bare_size, msgspec.json.encode(keys).decode()))
        # Sorting first is several times as fast as inserting in random order.
        db.execute(f"INSERT OR IGNORE INTO draft ({WRITE_COLUMNS}) SELECT * FROM unsorted ORDER BY key")
        db.execute("DROP TABLE unsorted")

    def add_all_published(self) -> None:
        self._db.execute(f"INSERT INTO draft ({WRITE_COLUMNS}) SELECT {READ_COLUMNS} FROM published")

    def keep_all_but(self, keys: Iterable[str]) -> None:
        """Takes every other listing as it is published. Only these keys may be added then."""
        self._db.run_script("DROP TABLE IF EXISTS temp.touched;\nCREATE TEMP TABLE touched (key TEXT PRIMARY KEY)")
        self._db.executemany("INSERT INTO touched VALUES (?)", zip(keys))
        # A loc that is not stored stays so, unless the site has moved to its twin since.
        kept = "key, nullif(loc, ? || key), " + WRITE_COLUMNS.removeprefix("key, spelling, ")
        self._db.execute(
            f"INSERT INTO draft ({WRITE_COLUMNS}, added_in) SELECT {kept}, added_in FROM published", (self._origin,)
        )
        self._db.execute("DELETE FROM draft WHERE key IN touched")
        self._only_touched = "AND it.key IN touched"
        self.changes_sql = {kind: f"{source} {self._only_touched}" for kind, source in CHANGES.items()}
        self.chunks.is_partial = not self._db.value("SELECT 1 FROM draft WHERE chunk < 0")

    def update(self, listing: Listing) -> None:
        self._write("REPLACE INTO draft", [listing])

    def _write(self, insert: str, listings: Iterable[Listing]) -> None:
        rows = (as_row(listing, self._origin) for listing in listings)
        self._db.executemany(f"{insert} ({WRITE_COLUMNS}) VALUES ({WRITE_VALUES})", rows)

    def remove(self, key: str) -> None:
        self._db.execute("DELETE FROM draft WHERE key = ?", (key,))

    def remove_repeated_locs(self) -> None:
        """Of the listings with one loc, one that was crawled under it stays."""
        self._db.execute(
            """DELETE FROM draft WHERE key IN (
                   SELECT key FROM (
                       SELECT key, row_number() OVER (PARTITION BY loc ORDER BY original NOT NULL, key) AS n FROM draft
                   ) WHERE n > 1)"""
        )

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM draft"))

    def get(self, key: str) -> Listing | None:
        row = self._db.execute(f"SELECT {READ_COLUMNS} FROM draft WHERE key = ?", (key,)).fetchone()
        return as_listing(row) if row else None

    def listings(self, *, only_touched: bool = False) -> Iterator[Listing]:
        """In the order of their keys. They are read in batches, so the draft may be changed meanwhile."""
        only = self._only_touched * only_touched
        query, after = f"SELECT {READ_COLUMNS} FROM draft AS it WHERE key > ? {only} ORDER BY key LIMIT {_BATCH}", ""
        while rows := self._db.execute(query, (after,)).fetchall():
            yield from map(as_listing, rows)
            after = rows[-1][0]

    def key_range(self) -> tuple[str, str]:
        return self._db.value("SELECT min(key) FROM draft"), self._db.value("SELECT max(key) FROM draft")

    def locs_by_chunk(self) -> Iterator[str]:
        return self._db.column("SELECT loc FROM draft ORDER BY section, chunk, key")

    def articles(self) -> Iterator[Entry]:
        # The test on the packed bytes only spares decoding most rows.
        entries = self._entries("WHERE extras NOT NULL AND instr(extras, CAST('news' AS BLOB)) ORDER BY key")
        return (entry for entry in entries if entry.news)

    def newest_first(self, *, only_videos: bool = False) -> Iterator[Entry]:
        only = "WHERE instr(extras, CAST('videos' AS BLOB))" if only_videos else ""
        return self._entries(f"{only} ORDER BY julianday(lastmod) DESC, key")

    def sorted_by(self, place: Callable[[str, str, Entry], str]) -> Iterator[tuple[str, str, Entry]]:
        """Each key with its section and its entry, which are also what `place` takes."""
        self._db.create_function(
            "place", 4, lambda key, section, loc, extras: place(key, section, as_entry(loc, None, extras))
        )
        rows = self._db.execute(
            "SELECT key, section, loc, extras FROM draft ORDER BY place(key, section, loc, extras), key"
        )
        return ((key, section, as_entry(loc, None, extras)) for key, section, loc, extras in rows)

    def _entries(self, clauses: str) -> Iterator[Entry]:
        return starmap(as_entry, self._db.execute(f"SELECT loc, lastmod, extras FROM draft {clauses}"))

    # Compared with what was published.

    def missing(self) -> Iterator[Listing]:
        """The published listings that the draft lacks."""
        return map(as_listing, self._db.execute(f"SELECT {READ_COLUMNS} {self.changes_sql['removed']}"))

    def note_departures(self, why: Callable[[str], Departure]) -> None:
        """Call it when the draft is complete. `why` takes the key of a published URL that the draft lacks."""
        keys = self._db.column(f"SELECT key {self.changes_sql['removed']}")
        self._db.executemany("INSERT INTO dropping VALUES (?, ?, ?, ?, ?)", ((key, *why(key)) for key in keys))

    def count_moves(self) -> int:
        return int(self._db.value("SELECT count(moved_to) FROM dropping"))

    def is_lost(self, key: str) -> bool:
        return bool(self._db.value("SELECT is_loss FROM dropping WHERE key = ?", key))

    def departures_by_age(self, *, is_loss: bool) -> Counter[int]:
        """How many of the URLs that go were added by each publication, by its number. Moves do not count."""
        query = """SELECT added_in, count(*) FROM dropping CROSS JOIN published USING (key)
                   WHERE is_loss = ? AND moved_to IS NULL GROUP BY 1"""
        return Counter(dict(self._db.execute(query, (is_loss,))))

    def losses(self) -> list[ReasonCount]:
        """By reason, the commonest first."""
        query = """SELECT reason, count(*), min(loc) FROM dropping CROSS JOIN published USING (key)
                   WHERE is_loss GROUP BY reason ORDER BY 2 DESC, 1"""
        return list(starmap(ReasonCount, self._db.execute(query)))

    def changes(self, kind: ChangeKind) -> Iterator[tuple[str, str | None]]:
        """Each loc, and for a removed one its reason."""
        reason = "(SELECT reason FROM dropping WHERE key = it.key)" if kind == "removed" else "NULL"
        return self._db.execute(f"SELECT it.loc, {reason} {self.changes_sql[kind]} ORDER BY it.key")

    def count_changes(self, kind: ChangeKind) -> int:
        if not self._db.value("SELECT 1 FROM published"):
            return self.count() if kind == "added" else 0
        return int(self._db.value(f"SELECT count(*) {self.changes_sql[kind]}"))

    # Compared with the crawl.

    def left_out(self) -> list[ReasonCount]:
        """The URLs that the crawl met and the draft lacks, by reason. The example is the shortest path."""
        # SQLite takes `path` from the row with the least value.
        rows = self._db.execute(
            """SELECT reason, count(*), path, min(printf('%05d', length(path)) || path) FROM url_results
               WHERE reason != ? AND key NOT IN (SELECT key FROM draft) GROUP BY reason ORDER BY 2 DESC, 1""",
            (Reason.OK,),
        )
        return [ReasonCount(*row[:3]) for row in rows]

    def failing(self) -> tuple[int, str | None]:
        """How many listed pages are failing, and the path of one."""
        query = "SELECT count(*), min(path) FROM url_results WHERE is_failing AND key IN (SELECT key FROM draft)"
        count, path = self._db.execute(query).fetchone()
        return count, path
