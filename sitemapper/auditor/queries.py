"""All of the auditor's SQL. It owns the tables below, and sees the crawl only through the view `url_results`.

Everything that grows with the site stays in the audit's scratch database, which the crawl shares.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from enum import IntFlag
from typing import Generic, NamedTuple, TypeVar

import msgspec

from crawler.result import unpack_details
from crawler.store import Database
from crawler.threads import interruptible
from sitemapper.auditor.sources.traffic import Traffic

T = TypeVar("T")

_TABLES = """
CREATE TABLE candidates (
    key TEXT PRIMARY KEY, sources INTEGER NOT NULL, clicks INTEGER, served INTEGER NOT NULL DEFAULT 0,
    not_found INTEGER NOT NULL DEFAULT 0, visits INTEGER NOT NULL DEFAULT 0, crawler_hits INTEGER NOT NULL DEFAULT 0,
    last_day TEXT
) WITHOUT ROWID;
CREATE TABLE broken_links (target TEXT, page TEXT, text TEXT NOT NULL, PRIMARY KEY (target, page)) WITHOUT ROWID;
CREATE TABLE outside_links (id INTEGER, page TEXT, text TEXT NOT NULL, PRIMARY KEY (id, page)) WITHOUT ROWID;
CREATE TABLE baseline (key TEXT, kind TEXT, path TEXT NOT NULL, PRIMARY KEY (key, kind)) WITHOUT ROWID;
CREATE TABLE baseline_links (target TEXT, page TEXT, PRIMARY KEY (target, page)) WITHOUT ROWID;
CREATE TABLE findings (key TEXT NOT NULL, kind TEXT NOT NULL, packed BLOB NOT NULL);
"""


class UrlSource(IntFlag):
    """What told the audit of a URL, beside the site's links."""

    SITEMAP = 1
    LOG = 2
    DOCROOT = 4
    URLS = 8
    HISTORY = 16
    BASELINE = 32
    MOVED_FROM = 64


class AuditedUrl(NamedTuple):
    """A row of `url_results`, and what the sources say of it."""

    id: int
    key: str
    path: str
    reason: str
    status: int | None
    detail: str | None
    depth: int | None
    parent: int | None
    target: int | None
    target_url: str | None
    is_read_in_part: bool
    details: bytes | None
    sources: int
    clicks: int | None
    has_links: bool

    @property
    def title(self) -> str:
        return unpack_details(self.details).title if self.details else ""

    @property
    def is_fragment(self) -> bool:
        return bool(self.details and unpack_details(self.details).is_fragment)


class PageLinks(NamedTuple):
    id: int
    path: str
    reason: str
    packed_links: bytes  # The followed ones first.
    details: bytes


_URLS = """
SELECT id, key, path, reason, status, detail, depth, parent, target, target_url, is_read_in_part, details,
       ifnull(sources, 0), clicks, length(links) > 0
FROM url_results LEFT JOIN candidates USING (key)
"""
_IN_SITEMAP = f"ifnull(sources, 0) & {UrlSource.SITEMAP.value}"
# An app's routes look alike until scripts run, so that does not make one a copy of another.
_IS_ROUTE = "(is_read_in_part AND reason IN ('ok', 'duplicate') AND NOT instr(key, '?'))"
_MOST_WANTED_FIRST = "ifnull(clicks, 0) DESC, ifnull(visits, 0) DESC, ifnull(served + not_found, 0) DESC, key"


def create_tables(db: Database) -> None:
    db.run_script(_TABLES)


class CandidateTable:
    """The URLs that something other than a link knows, by their keys."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: str, source: UrlSource, clicks: int | None = None) -> None:
        self._db.execute(
            """INSERT INTO candidates (key, sources, clicks) VALUES (?1, ?2, ?3) ON CONFLICT (key)
               DO UPDATE SET sources = sources | ?2, clicks = coalesce(clicks + ?3, clicks, ?3)""",
            (key, source.value, clicks),
        )

    def hold_back(self, key: str) -> None:
        """For a URL that a log may not vouch for. Its traffic still counts if the crawl comes to it another way."""
        self.add(key, UrlSource(0))

    def count_held_back(self) -> int:
        """Those that the finished crawl did not come to."""
        unknown = "sources = 0 AND NOT EXISTS (SELECT 1 FROM url_results WHERE url_results.key = candidates.key)"
        return int(self._db.value(f"SELECT count(*) FROM candidates WHERE {unknown}"))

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

    def count(self, source: UrlSource) -> int:
        return int(self._db.value("SELECT count(*) FROM candidates WHERE sources & ?", source.value))

    def has_requests(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM candidates WHERE served OR not_found"))

    def has_clicks(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM candidates WHERE clicks NOT NULL"))


class LinkQueries:
    """The links of the finished crawl. A URL has a depth if a chain of followed links leads to it."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def last_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM url_results"))

    def count_pages(self) -> int:
        return int(self._db.value("SELECT count(*) FROM url_results WHERE links NOT NULL"))

    def add_from_outside(self, url_id: int, page: str, text: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO outside_links VALUES (?, ?, ?)", (url_id, page, text))

    def from_outside(self) -> Iterator[tuple[int, str, str]]:
        """The links from the owner's other hosts: the target's id, the URL of the page, and the link's text."""
        return self._db.execute("SELECT id, page, text FROM outside_links WHERE id IN (SELECT id FROM url_results)")

    def followed_ids(self) -> Iterator[int]:
        return self._db.column("SELECT id FROM url_results WHERE depth NOT NULL")

    def other_addresses_of_followed(self) -> Iterator[int]:
        """What a followed URL redirects to or names as its canonical, and the pages that show the same."""
        return self._db.column(
            f"""SELECT target FROM url_results WHERE depth NOT NULL AND target NOT NULL AND NOT {_IS_ROUTE}
               UNION SELECT id FROM url_results WHERE depth IS NULL AND NOT {_IS_ROUTE}
                   AND text_digest IN (SELECT text_digest FROM url_results WHERE depth NOT NULL)"""
        )

    def nofollow_links_of_followed(self) -> Iterator[bytes]:
        return self._db.column("SELECT nofollow_links FROM url_results WHERE depth NOT NULL AND length(nofollow_links)")

    def onward(self, url_id: int) -> tuple[int | None, bytes]:
        """A URL's target, and its packed links."""
        select = "SELECT target, links, nofollow_links FROM url_results WHERE id = ?"
        target, links, nofollow_links = self._db.execute(select, (url_id,)).fetchone() or (None, None, None)
        return target, (links or b"") + (nofollow_links or b"")

    def pages(self) -> Iterator[PageLinks]:
        select = "SELECT id, path, reason, links, nofollow_links, details FROM url_results WHERE links NOT NULL"
        for url_id, path, reason, links, nofollow_links, details in interruptible(self._db.execute(select)):
            yield PageLinks(url_id, path, reason, links + nofollow_links, details)


class UrlQueries:
    """The URLs of the finished crawl, in the selections that the findings need."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def _select(self, rest: str, *parameters: object) -> Iterator[AuditedUrl]:
        return map(AuditedUrl._make, self._db.execute(_URLS + rest, parameters))

    def by_id(self, url_id: int | None) -> AuditedUrl | None:
        return next(self._select("WHERE id = ?", url_id), None)

    def by_key(self, key: str) -> AuditedUrl | None:
        return next(self._select("WHERE key = ?", key), None)

    def listable(self, min_depth: int = 0) -> Iterator[AuditedUrl]:
        """The listable pages that followed links lead to."""
        return self._select("WHERE reason = 'ok' AND depth >= ? ORDER BY key", min_depth)

    def deepest_first(self, min_depth: int) -> Iterator[AuditedUrl]:
        return self._select("WHERE reason = 'ok' AND depth >= ? ORDER BY depth DESC, key", min_depth)

    def shallowest_in(self, folder: str) -> AuditedUrl | None:
        inside = "key >= ?1 AND key < ?1 || char(127)"  # Keys are ASCII.
        return next(
            self._select(f"WHERE {inside} AND reason = 'ok' AND depth NOT NULL ORDER BY depth, key LIMIT 1", folder),
            None,
        )

    def listable_without_depth(self) -> Iterator[AuditedUrl]:
        return self._select(f"WHERE (reason = 'ok' OR {_IS_ROUTE}) AND depth IS NULL ORDER BY {_MOST_WANTED_FIRST}")

    def listable_without_depth_plainest_first(self) -> Iterator[AuditedUrl]:
        return self._select("WHERE reason = 'ok' AND depth IS NULL ORDER BY length(key), key")

    def listable_outside_sitemap(self) -> Iterator[AuditedUrl]:
        """A page counts as being in the sitemap if a copy of it is."""
        copied = f"""SELECT target FROM url_results JOIN candidates USING (key)
                     WHERE reason = 'duplicate' AND target NOT NULL AND {_IN_SITEMAP}"""
        return self._select(
            f"WHERE reason = 'ok' AND depth NOT NULL AND NOT {_IN_SITEMAP} AND id NOT IN ({copied}) ORDER BY key"
        )

    def with_problems(self) -> Iterator[AuditedUrl]:
        """Every URL that is not listable, or was not read whole."""
        return interruptible(self._select("WHERE reason != 'ok' OR is_read_in_part ORDER BY key"))

    def all_listable(self) -> Iterator[AuditedUrl]:
        return self._select("WHERE reason = 'ok' ORDER BY key")

    def clicked_and_unindexable(self) -> Iterator[AuditedUrl]:
        return self._select(
            "WHERE reason IN ('noindex', 'robots', 'canonical') AND clicks > 0 ORDER BY clicks DESC, key"
        )

    def sampled_kinds(self) -> Iterator[str]:
        """The patterns of the URLs that the crawl learned to leave alone."""
        return self._db.column("SELECT DISTINCT pattern FROM url_results WHERE pattern NOT NULL")

    def requested_and_not_found(self) -> Iterator[AuditedUrl]:
        requested = "(served + not_found > 0 OR clicks > 0)"
        return self._select(f"WHERE reason IN ('not_found', 'soft_404') AND {requested} ORDER BY {_MOST_WANTED_FIRST}")

    def pages_by_depth(self) -> dict[int, int]:
        select = "SELECT depth, count(*) FROM url_results WHERE reason = 'ok' AND depth NOT NULL GROUP BY 1"
        return dict(self._db.execute(select))

    def sections(
        self, folder_of: Callable[[str], str], top: str, is_reached: Callable[[int], int]
    ) -> Iterator[tuple[str, int, int]]:
        """(folder, linked pages, reported orphans), most orphans first.

        A post at /tea/, even with a second part at /tea/2/, is no section and counts towards `top`.
        """
        self._db.create_function("folder_of", 1, folder_of)
        self._db.create_function("is_reached", 1, is_reached)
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


class BrokenLinkTable:
    """Every link to a broken URL: the URL's key, and the path (on another host, the URL) of the page with the link."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, target: str, page: str, text: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO broken_links VALUES (?, ?, ?)", (target, page, text))

    def most_linked_first(self) -> Iterator[tuple[str, int]]:
        return self._db.execute("SELECT target, count(*) FROM broken_links GROUP BY 1 ORDER BY 2 DESC, 1")

    def pages_linking_to(self, target: str) -> Iterator[tuple[str, str]]:
        """Each with the link's text."""
        return self._db.execute("SELECT page, text FROM broken_links WHERE target = ? ORDER BY page", (target,))


class BaselineTable:
    """The findings of an earlier audit."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.date: date | None = None

    def add(self, key: str, kind: str, path: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO baseline VALUES (?, ?, ?)", (key, kind, path))

    def add_link(self, target: str, page: str) -> None:
        """The keys of a broken URL, and of a page that linked to it."""
        self._db.execute("INSERT OR IGNORE INTO baseline_links VALUES (?, ?)", (target, page))

    def is_linked_from_closed_page(self, target: str) -> bool:
        closed = "baseline_links JOIN url_results ON key = page WHERE reason IN ('robots', 'forbidden')"
        return bool(self._db.value(f"SELECT 1 FROM {closed} AND baseline_links.target = ?", target))

    def has(self, key: str, kind: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM baseline WHERE key = ? AND kind = ?", key, kind))

    def not_found_again(self) -> Iterator[tuple[str, str, str, bool]]:
        """(key, kind, path, whether it is now a finding of another kind that shows that nothing was mended)."""
        return self._db.execute(
            """SELECT key, kind, path, key IN (SELECT key FROM findings WHERE kind IN ('orphans', 'broken'))
                   OR kind = 'stale' AND key IN (SELECT key FROM findings WHERE kind = 'doubts')
               FROM baseline WHERE kind != 'single_link' AND kind || key NOT IN (SELECT kind || key FROM findings)
               ORDER BY key, kind"""
        )


class StoredFindings(Collection[T], Generic[T]):
    """Findings of one kind, each given with its URL's key. They are read from disk each time they are iterated."""

    def __init__(self, db: Database, kind: str, item_type: type[T], items: Iterable[tuple[str, T]]) -> None:
        self._db, self._decode = db, msgspec.msgpack.Decoder(item_type).decode
        self._after = db.value("SELECT ifnull(max(rowid), 0) FROM findings")
        rows = ((key, kind, msgspec.msgpack.encode(item)) for key, item in interruptible(items))
        self._count = db.executemany("INSERT INTO findings VALUES (?, ?, ?)", rows).rowcount

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        ours = "SELECT packed FROM findings WHERE rowid > ? LIMIT ?"
        for packed in self._db.column(ours, (self._after, self._count)):
            yield self._decode(packed)

    def __contains__(self, item: object) -> bool:
        return any(item == finding for finding in self)

    def __repr__(self) -> str:
        return f"<{self._count} findings>"
