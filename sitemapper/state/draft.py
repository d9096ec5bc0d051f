"""The sitemap that is about to be published, and how it differs from the last. It owns `draft` and `dropping`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Literal, NamedTuple

from crawler.reasons import Reason
from crawler.store.database import Database
from sitemapper.formats.entry import Entry
from sitemapper.state.draft_chunks import DraftChunks
from sitemapper.state.listing import READ_COLUMNS, WRITE_COLUMNS, WRITE_VALUES, Listing, as_entry, as_listing, as_row

ChangeKind = Literal["added", "changed", "removed"]
CHANGES: dict[ChangeKind, str] = {
    "added": "FROM draft AS it WHERE NOT EXISTS (SELECT 1 FROM published WHERE key = it.key)",
    "changed": """FROM draft AS it JOIN published AS was USING (key)
                  WHERE it.lastmod IS NOT was.lastmod OR it.fingerprint != was.fingerprint OR it.loc != was.loc""",
    "removed": "FROM published AS it WHERE NOT EXISTS (SELECT 1 FROM draft WHERE key = it.key)",
}
_BATCH = 1_000


class Departure(NamedTuple):
    """Why a published URL goes."""

    reason: str
    is_loss: bool = True  # False for what never was a page. The guard counts only losses.
    is_retried: bool = False  # Whether later crawls ask for it, linked or not.


class ReasonCount(NamedTuple):
    reason: str
    urls: int
    example: str


class Draft:
    """Made by `Ledger.begin_draft`."""

    def __init__(self, db: Database, origin: str) -> None:
        self._db, self._origin = db, origin
        self.chunks = DraftChunks(db)

    def add(self, listings: Iterable[Listing]) -> None:
        """For listings that come about in the order of their keys. Of those with one key, the first counts."""
        self._write("INSERT OR IGNORE INTO draft", listings)

    def add_unsorted(self, listings: Iterable[Listing]) -> None:
        """Sorting first is several times as fast as inserting in random order."""
        self._db.execute(f"CREATE TEMP TABLE unsorted ({WRITE_COLUMNS})")
        self._write("INSERT INTO unsorted", listings)
        self._db.execute(f"INSERT OR IGNORE INTO draft ({WRITE_COLUMNS}) SELECT * FROM unsorted ORDER BY key")
        self._db.execute("DROP TABLE unsorted")

    def add_all_published(self) -> None:
        self._db.execute(f"INSERT INTO draft ({WRITE_COLUMNS}) SELECT {READ_COLUMNS} FROM published")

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

    def listings(self) -> Iterator[Listing]:
        """In the order of their keys. They are read in batches, so the draft may be changed meanwhile."""
        query, after = f"SELECT {READ_COLUMNS} FROM draft WHERE key > ? ORDER BY key LIMIT {_BATCH}", ""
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

    def grouped(self, group_of: Callable[[str, str], str]) -> Iterator[tuple[str, Entry]]:
        """Each entry with its group, in the order of the groups. `group_of` takes a key and a section."""
        self._db.create_function("group_of", 2, group_of)
        rows = self._db.execute("SELECT group_of(key, section), loc, extras FROM draft ORDER BY 1, key")
        return ((group, as_entry(loc, None, extras)) for group, loc, extras in rows)

    def _entries(self, clauses: str) -> Iterator[Entry]:
        return starmap(as_entry, self._db.execute(f"SELECT loc, lastmod, extras FROM draft {clauses}"))

    # Compared with what was published.

    def missing(self) -> Iterator[Listing]:
        """The published listings that the draft lacks."""
        return map(as_listing, self._db.execute(f"SELECT {READ_COLUMNS} {CHANGES['removed']}"))

    def note_departures(self, why: Callable[[str], Departure]) -> None:
        """Call it when the draft is complete. `why` takes the key of a published URL that the draft lacks."""
        keys = self._db.column(f"SELECT key {CHANGES['removed']}")
        self._db.executemany("INSERT INTO dropping VALUES (?, ?, ?, ?)", ((key, *why(key)) for key in keys))

    def is_lost(self, key: str) -> bool:
        return bool(self._db.value("SELECT is_loss FROM dropping WHERE key = ?", key))

    def departures_by_age(self, *, is_loss: bool) -> Counter[int]:
        """How many of the URLs that go were added by each publication, by its number."""
        query = "SELECT added_in, count(*) FROM dropping CROSS JOIN published USING (key) WHERE is_loss = ? GROUP BY 1"
        return Counter(dict(self._db.execute(query, (is_loss,))))

    def losses(self) -> list[ReasonCount]:
        """By reason, the commonest first."""
        query = """SELECT reason, count(*), min(loc) FROM dropping CROSS JOIN published USING (key)
                   WHERE is_loss GROUP BY reason ORDER BY 2 DESC, 1"""
        return list(starmap(ReasonCount, self._db.execute(query)))

    def changes(self, kind: ChangeKind) -> Iterator[tuple[str, str | None]]:
        """Each loc, and for a removed one its reason."""
        reason = "(SELECT reason FROM dropping WHERE key = it.key)" if kind == "removed" else "NULL"
        return self._db.execute(f"SELECT it.loc, {reason} {CHANGES[kind]} ORDER BY it.key")

    def count_changes(self, kind: ChangeKind) -> int:
        if not self._db.value("SELECT 1 FROM published"):
            return self.count() if kind == "added" else 0
        return int(self._db.value(f"SELECT count(*) {CHANGES[kind]}"))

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
