"""The auditor's SQL. It owns the tables below, and sees the crawl only through the view `url_results`.

Everything that grows with the site stays in the audit's scratch database, which the crawl shares.
"""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from enum import IntFlag, StrEnum
from typing import NamedTuple, TypeVar

import msgspec

from crawler.result import unpack_details, unpack_links
from crawler.store import Database
from crawler.threads import interruptible
from sitemapper.auditor.sources.traffic import Traffic

T = TypeVar("T")

_CACHE_KIB = 8_000  # A sort may take twice as much again, and an audit sorts whole tables.
# `anchors` has the links from the owner's other hosts and, once the broken URLs are known, the site's links to them.
_TABLES = """
CREATE TABLE candidates (
    key TEXT PRIMARY KEY, sources INTEGER NOT NULL, clicks INTEGER, served INTEGER NOT NULL DEFAULT 0,
    not_found INTEGER NOT NULL DEFAULT 0, visits INTEGER NOT NULL DEFAULT 0, crawler_hits INTEGER NOT NULL DEFAULT 0,
    last_day TEXT
) WITHOUT ROWID;
CREATE TABLE anchors (id INTEGER, page TEXT, text TEXT NOT NULL, PRIMARY KEY (id, page)) WITHOUT ROWID;
CREATE TABLE baseline (key TEXT, kind TEXT, path TEXT NOT NULL, PRIMARY KEY (key, kind)) WITHOUT ROWID;
CREATE TABLE baseline_links (target TEXT, page TEXT, PRIMARY KEY (target, page)) WITHOUT ROWID;
CREATE TABLE findings (key TEXT NOT NULL, kind TEXT NOT NULL, packed BLOB NOT NULL);
"""


class UrlSource(IntFlag):
    """What told the audit of a URL, beside the site's links."""

    NONE = 0  # A log that may not vouch for it. Its traffic still counts if the crawl comes to it another way.
    SITEMAP = 1
    LOG = 2
    DOCROOT = 4
    URLS = 8
    HISTORY = 16
    BASELINE = 32
    MOVED_FROM = 64

    @property
    def names(self) -> list[str]:
        return [str(source.name).lower() for source in self]


class AuditedUrl(NamedTuple):
    """A row of `url_results`, and what the sources say of it."""

    id: int
    key: str
    path: str
    reason: str
    status: int | None
    detail: str | None
    depth: int | None  # None unless a chain of followed links leads to it.
    parent: int | None
    target: int | None
    target_url: str | None
    is_read_in_part: bool
    details: bytes | None
    links: bytes | None
    nofollow_links: bytes | None
    sources: int | None
    clicks: int | None

    @property
    def title(self) -> str:
        return unpack_details(self.details).title if self.details else ""

    @property
    def is_in_sitemap(self) -> bool:
        return bool((self.sources or 0) & UrlSource.SITEMAP.value)

    @property
    def all_links(self) -> "array[int]":
        """Their ids, the followed ones first."""
        return unpack_links((self.links or b"") + (self.nofollow_links or b""))


_URLS = f"SELECT {', '.join(AuditedUrl._fields)} FROM url_results LEFT JOIN candidates USING (key) WHERE "
_IN_SITEMAP = f"ifnull(sources, 0) & {UrlSource.SITEMAP.value}"
# An app's routes look alike until scripts run, so that does not make one a copy of another.
_IS_ROUTE = "(is_read_in_part AND reason IN ('ok', 'duplicate') AND NOT instr(key, '?'))"
_MOST_WANTED_FIRST = "ifnull(clicks, 0) DESC, ifnull(visits, 0) DESC, ifnull(served + not_found, 0) DESC, key"


class Urls(StrEnum):
    """The selections that the findings need."""

    READ = "links NOT NULL"
    LISTABLE = "reason = 'ok' ORDER BY key"
    WITH_PROBLEMS = "reason != 'ok' OR is_read_in_part ORDER BY key"
    FROM_DEPTH = "reason = 'ok' AND depth >= ? ORDER BY key"
    DEEPEST_FIRST = "reason = 'ok' AND depth >= ? ORDER BY depth DESC, key"
    UNFOLLOWED = f"(reason = 'ok' OR {_IS_ROUTE}) AND depth IS NULL ORDER BY {_MOST_WANTED_FIRST}"
    UNFOLLOWED_PLAINEST_FIRST = "reason = 'ok' AND depth IS NULL ORDER BY length(key), key"
    CLICKED_UNINDEXABLE = "reason IN ('noindex', 'robots', 'canonical') AND clicks > 0 ORDER BY clicks DESC, key"
    REQUESTED_NOT_FOUND = f"""reason IN ('not_found', 'soft_404') AND (served + not_found > 0 OR clicks > 0)
        ORDER BY {_MOST_WANTED_FIRST}"""
    # A page counts as being in the sitemap if a copy of it is.
    OUTSIDE_SITEMAP = f"""reason = 'ok' AND depth NOT NULL AND NOT {_IN_SITEMAP} AND id NOT IN (
            SELECT target FROM url_results JOIN candidates USING (key)
            WHERE reason = 'duplicate' AND target NOT NULL AND {_IN_SITEMAP}
        ) ORDER BY key"""


class Queries:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.run_script(_TABLES)
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")

    # Candidates: the URLs that something other than a link knows, by their keys.

    def add_candidate(self, key: str, source: UrlSource, clicks: int | None = None) -> None:
        self._db.execute(
            """INSERT INTO candidates (key, sources, clicks) VALUES (?1, ?2, ?3) ON CONFLICT (key)
               DO UPDATE SET sources = sources | ?2, clicks = coalesce(clicks + ?3, clicks, ?3)""",
            (key, source.value, clicks),
        )

    def add_traffic(self, key: str, traffic: Traffic) -> None:
        """Does nothing unless the URL is a candidate."""
        last_day = traffic.last_day and traffic.last_day.isoformat()
        self._db.execute(
            """UPDATE candidates SET served = served + ?2, not_found = not_found + ?3, visits = visits + ?4,
                   crawler_hits = crawler_hits + ?5, last_day = coalesce(max(last_day, ?6), last_day, ?6)
               WHERE key = ?1""",
            (key, traffic.served, traffic.not_found, traffic.visits, traffic.crawler_hits, last_day),
        )

    def traffic(self, key: str) -> Traffic:
        select = "SELECT served, not_found, visits, crawler_hits, last_day FROM candidates WHERE key = ?"
        if not (row := self._db.execute(select, (key,)).fetchone()):
            return Traffic()
        served, not_found, visits, crawler_hits, last_day = row
        return Traffic(served, not_found, visits, crawler_hits, last_day and date.fromisoformat(last_day))

    def counts_by_source(self) -> dict[str, int]:
        select = "SELECT count(*) FROM candidates WHERE sources & ?"
        return {source.names[0]: count for source in UrlSource if (count := self._db.value(select, source.value))}

    def count_held_back(self) -> int:
        """The URLs of a log that were not safe to repeat, and that the crawl did not come to."""
        unknown = "sources = 0 AND NOT EXISTS (SELECT 1 FROM url_results WHERE url_results.key = candidates.key)"
        return int(self._db.value(f"SELECT count(*) FROM candidates WHERE {unknown}"))

    def has_requests(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM candidates WHERE served OR not_found"))

    def has_clicks(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM candidates WHERE clicks NOT NULL"))

    # The finished crawl.

    def urls(self, selection: Urls, *parameters: object) -> Iterator[AuditedUrl]:
        return interruptible(map(AuditedUrl._make, self._db.execute(_URLS + selection, parameters)))

    def _first(self, condition: str, parameter: object) -> AuditedUrl | None:
        row = self._db.execute(_URLS + condition, (parameter,)).fetchone()
        return AuditedUrl._make(row) if row else None

    def by_id(self, url_id: int | None) -> AuditedUrl | None:
        return self._first("id = ?", url_id)

    def by_key(self, key: str) -> AuditedUrl | None:
        return self._first("key = ?", key)

    def shallowest_in(self, folder: str) -> AuditedUrl | None:
        inside = "key >= ?1 AND key < ?1 || char(127)"  # Keys are ASCII.
        return self._first(f"{inside} AND reason = 'ok' AND depth NOT NULL ORDER BY depth, key LIMIT 1", folder)

    def last_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM url_results"))

    def followed_ids(self) -> Iterator[int]:
        return self._db.column("SELECT id FROM url_results WHERE depth NOT NULL")

    def other_addresses_of_followed(self) -> Iterator[int]:
        """What a followed URL redirects to or names as its canonical, and the pages that show the same."""
        return self._db.column(
            f"""SELECT target FROM url_results WHERE depth NOT NULL AND target NOT NULL AND NOT {_IS_ROUTE}
               UNION SELECT id FROM url_results WHERE depth IS NULL AND NOT {_IS_ROUTE}
                   AND text_digest IN (SELECT text_digest FROM url_results WHERE depth NOT NULL)"""
        )

    def sampled_kinds(self) -> Iterator[str]:
        """The patterns of the URLs that the crawl learned to leave alone."""
        return self._db.column("SELECT DISTINCT pattern FROM url_results WHERE pattern NOT NULL")

    def pages_by_depth(self) -> dict[int, int]:
        select = "SELECT depth, count(*) FROM url_results WHERE reason = 'ok' AND depth NOT NULL GROUP BY 1"
        return dict(self._db.execute(select))

    def sections(self, folder_of: Callable[[str], str], top: str, reached: bytearray) -> Iterator[tuple[str, int, int]]:
        """(folder, linked pages, reported orphans), most orphans first.

        A post at /tea/, even with a second part at /tea/2/, is no section and counts towards `top`.
        """
        self._db.create_function("folder_of", 1, folder_of)
        self._db.create_function("is_reached", 1, reached.__getitem__)
        return self._db.execute(
            """SELECT iif(pages > 2 OR unnumbered > 1, folder, ?), sum(linked), sum(pages - linked) FROM (
                   SELECT folder_of(key) AS folder, count(*) AS pages, sum(is_reached(id)) AS linked,
                       sum(rtrim(key, '/') NOT GLOB '*[0-9]') AS unnumbered
                   FROM url_results
                   WHERE reason = 'ok' AND (is_reached(id) OR key IN (SELECT key FROM findings WHERE kind = 'orphans'))
                   GROUP BY 1
               ) GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1""",
            (top,),
        )

    # Links with their texts. The page that has one is a path or, on another host, a URL.

    def add_link(self, url_id: int, page: str, text: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?)", (url_id, page, text))

    def most_linked_first(self) -> Iterator[tuple[int, int]]:
        """Each URL's id, and the number of pages."""
        select = "SELECT id, count(*) FROM anchors JOIN url_results USING (id) GROUP BY id ORDER BY 2 DESC, key"
        return self._db.execute(select)

    def links_to(self, key: str) -> Iterator[tuple[str, str]]:
        """Each page, with the link's text."""
        select = "SELECT page, text FROM anchors WHERE id = (SELECT id FROM url_results WHERE key = ?) ORDER BY 1"
        return self._db.execute(select, (key,))

    # Findings: today's, and those of an earlier audit.

    def store_findings(self, kind: str, item_type: type[T], items: Iterable[tuple[str, T]]) -> Collection[T]:
        """Each comes with its key."""
        after = self._db.value("SELECT ifnull(max(rowid), 0) FROM findings")
        rows = ((key, kind, msgspec.msgpack.encode(item)) for key, item in interruptible(items))
        count = self._db.executemany("INSERT INTO findings VALUES (?, ?, ?)", rows).rowcount
        return StoredFindings(self._db, item_type, after, count)

    def add_to_baseline(self, key: str, kind: str, path: str, linked_from: Iterable[str]) -> None:
        """`linked_from` has the keys of the pages with a broken link."""
        self._db.execute("INSERT OR IGNORE INTO baseline VALUES (?, ?, ?)", (key, kind, path))
        self._db.executemany("INSERT OR IGNORE INTO baseline_links VALUES (?, ?)", ((key, it) for it in linked_from))

    def is_in_baseline(self, key: str, kind: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM baseline WHERE key = ? AND kind = ?", key, kind))

    def was_linked_from_closed_page(self, key: str) -> bool:
        closed = "baseline_links JOIN url_results ON key = page WHERE reason IN ('robots', 'forbidden')"
        return bool(self._db.value(f"SELECT 1 FROM {closed} AND baseline_links.target = ?", key))

    def not_found_again(self) -> Iterator[tuple[str, str, str, bool]]:
        """(key, kind, path, whether it is now a finding of another kind that shows that nothing was mended)."""
        return self._db.execute(
            """SELECT key, kind, path, key IN (SELECT key FROM findings WHERE kind IN ('orphans', 'broken'))
                   OR kind = 'stale' AND key IN (SELECT key FROM findings WHERE kind = 'doubts')
               FROM baseline WHERE kind != 'single_link' AND kind || key NOT IN (SELECT kind || key FROM findings)
               ORDER BY key, kind"""
        )


class StoredFindings(Collection[T]):
    """Findings of one kind. They are read from disk each time they are iterated."""

    def __init__(self, db: Database, item_type: type[T], after: int, count: int) -> None:
        self._db, self._decode, self._after, self._count = db, msgspec.msgpack.Decoder(item_type).decode, after, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        ours = "SELECT packed FROM findings WHERE rowid > ? LIMIT ?"
        return map(self._decode, self._db.column(ours, (self._after, self._count)))

    def __contains__(self, item: object) -> bool:
        return any(item == finding for finding in self)

    def __repr__(self) -> str:
        return f"<{self._count} findings>"
