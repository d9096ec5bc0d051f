"""The sitemap that is about to be published: its listings, and how they differ from the published ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice, starmap
from typing import Literal, NamedTuple, cast

import msgspec
from msgspec.structs import replace

from crawler import clock
from crawler.reasons import Reason
from crawler.store import Database
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.xml import url_line
from sitemapper.state.listing import READ_COLUMNS, WRITE_COLUMNS, WRITE_VALUES, Listing, as_listing, as_row, unpacked
from sitemapper.state.schema import load_record

ChangeKind = Literal["added", "changed", "removed"]
CHANGE_KINDS: tuple[ChangeKind, ...] = ("added", "changed", "removed")

_BATCH = 1_000
_SCRATCH = {
    "touched": "(key TEXT PRIMARY KEY)",
    "unsorted": f"({WRITE_COLUMNS})",
    "bare_urls": "(array)",
    # A row with no kind changes only its file. The section and chunk are where it was published.
    "differences": "(key TEXT PRIMARY KEY, kind, loc, section, chunk) WITHOUT ROWID",
}
# ?1 is the draft's origin, which is not the published one if the site has moved to its twin.
_COPY_PUBLISHED = f"""INSERT INTO draft ({WRITE_COLUMNS}, added_in)
    SELECT {WRITE_COLUMNS.replace("spelling", "nullif(loc, ?1 || key)")}, added_in FROM published"""
# The test on the packed details errs on the safe side: a title with one of these words only costs its page some time.
_HAS_ONLY_A_DATE = " AND ".join(
    f"NOT instr(details, CAST('{name}' AS BLOB))"
    for name in ("modified", "images", "thumbnails", "clips", "article", "alternates")
)
_COPY_BARE = f"""{_COPY_PUBLISHED} WHERE extras IS NULL AND original IS NULL AND section = ''
    AND (lastmod IS NULL OR CAST(strftime('%s', lastmod) AS INTEGER) <= ?2) AND EXISTS (
        SELECT 1 FROM url_results AS page WHERE page.key = published.key AND reason = 'ok' AND loc = ?1 || path
        AND page.fingerprint = published.fingerprint AND coalesce(header_date, 0) <= ?2
        AND stated IS strftime('%Y-%m-%dT%H:%M:%SZ', header_date, 'unixepoch') AND {_HAS_ONLY_A_DATE})"""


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
    """Made by `Ledger.begin_draft`. Fill it, call `note_departures`, and then ask what it changes."""

    def __init__(self, db: Database) -> None:
        self.db, self.origin = db, load_record(db).keyed_by or ""
        self.is_first = not db.value("SELECT 1 FROM published")
        self.is_partial = False  # Every listing but the touched ones is as it was published.
        self.change_counts = Counter[ChangeKind]()
        # In a first sitemap, which may have millions of URLs, all are added and none need be noted.
        self.changes_table = "(SELECT key, 'added' AS kind, loc FROM draft)" if self.is_first else "differences"
        for table, columns in _SCRATCH.items():
            db.run_script(f"CREATE TEMP TABLE IF NOT EXISTS {table} {columns};\nDELETE FROM {table}")

    @property
    def _may_differ(self) -> str:
        """An SQL condition on a row named `it`."""
        return "it.key IN touched" if self.is_partial else "true"

    def add(self, listings: Iterable[Listing]) -> None:
        """For listings that come about in the order of their keys. Of those with one key, the first counts."""
        self._write("INSERT OR IGNORE INTO draft", listings)

    def add_unsorted(self, items: Iterable[Entry | str], listing_of: Callable[[Entry], Listing]) -> None:
        """A text is a bare URL on the origin, whose path is its key. It gives way to an entry with that key."""
        db = self.db
        for kind, run in groupby(items, type):
            if kind is Entry:
                self._write("INSERT INTO unsorted", map(listing_of, cast(Iterator[Entry], run)))
            while urls := list(islice(run, _BATCH)):  # There are often millions, so no step of Python touches each.
                db.execute("INSERT INTO bare_urls VALUES (?)", (msgspec.json.encode(urls).decode(),))
        # Sorting first is several times as fast as inserting in random order.
        db.execute(f"INSERT OR IGNORE INTO draft ({WRITE_COLUMNS}) SELECT * FROM unsorted ORDER BY key")
        db.execute(
            """INSERT OR IGNORE INTO draft (key, size)
               SELECT substr(value, ?), length(value) + ? FROM bare_urls, json_each(array) ORDER BY 1""",
            (len(self.origin) + 1, len(url_line(""))),
        )

    def keep_all_but(self, keys: Iterable[str]) -> None:
        """Takes every other listing as it is published. Only these keys may be added then."""
        self.db.executemany("INSERT INTO touched VALUES (?)", zip(keys))
        self.db.execute(f"{_COPY_PUBLISHED} WHERE key NOT IN touched", (self.origin,))
        self.is_partial = True

    def keep_bare_pages(self) -> Iterator[str] | None:
        """Takes as published the unchanged pages that have only a loc and a date in the past.

        Returns the keys of the crawl's other pages, in order, or None if it took none.
        """
        if not self.db.execute(_COPY_BARE, (self.origin, clock.now())).rowcount:
            return None
        others = "SELECT key FROM url_results WHERE reason = 'ok' AND key NOT IN (SELECT key FROM draft) ORDER BY key"
        return self.db.column(others)

    def update(self, listing: Listing) -> None:
        self._write("REPLACE INTO draft", [replace(listing, chunk=None)])  # It gets that back with its age.

    def _write(self, insert: str, listings: Iterable[Listing]) -> None:
        rows = (as_row(listing, self.origin) for listing in listings)
        self.db.executemany(f"{insert} ({WRITE_COLUMNS}) VALUES ({WRITE_VALUES})", rows)

    def remove(self, key: str) -> None:
        self.db.execute("DELETE FROM draft WHERE key = ?", (key,))

    def remove_repeated_locs(self) -> None:
        """Of the listings with one loc, one that was crawled under it stays."""
        removed = self.db.execute(
            """DELETE FROM draft WHERE key IN (
                   SELECT key FROM (
                       SELECT key, row_number() OVER (PARTITION BY loc ORDER BY original NOT NULL, key) AS n FROM draft
                       WHERE loc IN (SELECT spelling FROM draft WHERE spelling NOT NULL)
                   ) WHERE n > 1)"""
        )
        if removed.rowcount:
            self.is_partial = False

    # Reading it.

    def count(self) -> int:
        return int(self.db.value("SELECT count(*) FROM draft"))

    def get(self, key: str) -> Listing | None:
        row = self.db.execute(f"SELECT {READ_COLUMNS} FROM draft WHERE key = ?", (key,)).fetchone()
        return as_listing(row) if row else None

    def listings(self, *, only_touched: bool = False) -> Iterator[Listing]:
        """In the order of their keys. They are read in batches, so the draft may be changed meanwhile."""
        only, after = self._may_differ if only_touched else "true", ""
        query = f"SELECT {READ_COLUMNS} FROM draft AS it WHERE key > ? AND {only} ORDER BY key LIMIT {_BATCH}"
        while rows := self.db.execute(query, (after,)).fetchall():
            yield from map(as_listing, rows)
            after = rows[-1][0]

    def key_range(self) -> tuple[str, str]:
        return self.db.value("SELECT min(key) FROM draft"), self.db.value("SELECT max(key) FROM draft")

    def locs_by_chunk(self) -> Iterator[str]:
        return self.db.column("SELECT loc FROM draft ORDER BY section, chunk, key")

    def articles(self) -> Iterator[Entry]:
        # The test on the packed bytes only spares decoding most rows.
        entries = self._entries("WHERE extras NOT NULL AND instr(extras, CAST('news' AS BLOB)) ORDER BY key")
        return (entry for entry in entries if entry.news)

    @cached_property
    def article_count(self) -> int:
        return sum(1 for _ in self.articles())

    def newest_first(self, *, only_videos: bool = False) -> Iterator[Entry]:
        only = "WHERE instr(extras, CAST('videos' AS BLOB))" if only_videos else ""
        return self._entries(f"{only} ORDER BY julianday(lastmod) DESC, key")

    def sorted_by(self, place: Callable[[str, str, Entry], str]) -> Iterator[tuple[str, str, Entry]]:
        """Each key with its section and its entry, which are also what `place` takes."""
        self.db.create_function("place", 5, lambda key, section, *row: place(key, section, unpacked(*row)))
        columns = "key, section, loc, NULL, extras"
        rows = self.db.execute(f"SELECT {columns} FROM draft ORDER BY place({columns}), key")
        return ((key, section, unpacked(*row)) for key, section, *row in rows)

    def _entries(self, clauses: str) -> Iterator[Entry]:
        return starmap(unpacked, self.db.execute(f"SELECT loc, lastmod, extras FROM draft {clauses}"))

    # Compared with what was published.

    def _missing(self) -> str:
        return f"FROM published AS it WHERE {self._may_differ} AND NOT EXISTS (SELECT 1 FROM draft WHERE key = it.key)"

    def missing(self) -> Iterator[Listing]:
        """The published listings that the draft lacks."""
        return map(as_listing, self.db.execute(f"SELECT {READ_COLUMNS} {self._missing()}"))

    def note_departures(self, why: Callable[[str], Departure]) -> None:
        """Call it when the draft is complete. `why` takes the key of a published URL that the draft lacks."""
        keys = self.db.column(f"SELECT key {self._missing()}")
        self.db.executemany("INSERT INTO dropping VALUES (?, ?, ?, ?, ?)", ((key, *why(key)) for key in keys))
        self.compare()

    def compare(self) -> None:
        """The one pass over both sitemaps. All later questions go to the few rows that it finds."""
        if self.is_first:
            self.change_counts["added"] = self.count()
            return
        self.db.run_script(
            f"""INSERT INTO differences
                SELECT it.key,
                       CASE WHEN was.key IS NULL THEN 'added'
                            WHEN it.lastmod IS NOT was.lastmod OR it.fingerprint != was.fingerprint OR it.loc != was.loc
                            THEN 'changed' END AS kind,
                       it.loc, was.section, was.chunk
                FROM draft AS it LEFT JOIN published AS was ON was.key = it.key
                WHERE {self._may_differ}
                AND (kind NOT NULL OR (it.extras, it.size, it.section) IS NOT (was.extras, was.size, was.section));
                INSERT INTO differences
                SELECT key, 'removed', loc, section, chunk FROM dropping CROSS JOIN published USING (key)"""
        )
        self.change_counts.update(dict(self.db.execute("SELECT kind, count(*) FROM differences GROUP BY kind")))

    def changes(self, kind: ChangeKind) -> Iterator[tuple[str, str | None]]:
        """Each loc, and for a removed one its reason."""
        source = f"{self.changes_table} AS it LEFT JOIN dropping USING (key)"
        return self.db.execute(f"SELECT loc, reason FROM {source} WHERE kind = ? ORDER BY it.key", (kind,))

    def count_moves(self) -> int:
        return int(self.db.value("SELECT count(moved_to) FROM dropping"))

    def is_lost(self, key: str) -> bool:
        return bool(self.db.value("SELECT is_loss FROM dropping WHERE key = ?", key))

    def departures_by_age(self, *, is_loss: bool) -> Counter[int]:
        """How many of the URLs that go were added by each publication, by its number. Moves do not count."""
        query = """SELECT added_in, count(*) FROM dropping CROSS JOIN published USING (key)
                   WHERE is_loss = ? AND moved_to IS NULL GROUP BY 1"""
        return Counter(dict(self.db.execute(query, (is_loss,))))

    def losses(self) -> list[ReasonCount]:
        """By reason, the commonest first."""
        query = """SELECT reason, count(*), min(loc) FROM dropping CROSS JOIN published USING (key)
                   WHERE is_loss GROUP BY reason ORDER BY 2 DESC, 1"""
        return list(starmap(ReasonCount, self.db.execute(query)))

    # Compared with the crawl.

    def left_out(self) -> list[ReasonCount]:
        """The URLs that the crawl met and the draft lacks, by reason. The example is the shortest path."""
        # SQLite takes `path` from the row with the least value.
        rows = self.db.execute(
            """SELECT reason, count(*), path, min(printf('%05d', length(path)) || path) FROM url_results
               WHERE reason != ? AND key NOT IN (SELECT key FROM draft) GROUP BY reason ORDER BY 2 DESC, 1""",
            (Reason.OK,),
        )
        return [ReasonCount(*row[:3]) for row in rows]

    def failing(self) -> tuple[int, str | None]:
        """How many listed pages are failing, and the path of one."""
        query = "SELECT count(*), min(path) FROM url_results WHERE is_failing AND key IN (SELECT key FROM draft)"
        count, path = self.db.execute(query).fetchone()
        return count, path
