"""Reading a finished crawl, as typed rows of the view `url_results`."""

from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct

from crawler.page.facts import Details
from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.pages import unpack_details


class UrlResult(Struct, frozen=True):
    """How the crawl of one URL ended. Paths include their query."""

    path: str
    reason: Reason
    detail: str | None = None  # A few words for people, such as "HTTP 404" or the pattern that excludes it.
    status: int | None = None
    depth: int | None = None  # Links from the start page. None if no chain of links leads here.
    linked_from: str | None = None  # The path before it on the shortest way.
    target: str | None = None  # What it redirects to, or is a copy or view of: a path, or a URL on another site.
    pattern: str | None = None  # The kind of URL that the crawl learned to leave alone, if this is one.
    is_failing: bool = False  # It fails, but not yet for 7 days, so a published entry should stay.
    is_junk: bool = False  # We have learned that it never was a page, so the site has not lost one.
    title: str = ""


class ListablePage(Struct, frozen=True):
    key: str
    path: str
    details: Details
    fingerprint: int  # Changes when the page is edited, and only then.
    changed_at: int  # When this fingerprint was first seen.
    header_date: int | None  # A Last-Modified that was not simply the time of the request.


class Pattern(Struct, frozen=True):
    """A kind of URL that the crawl learned to leave alone."""

    pattern: str
    reason: Reason
    count: int
    example: str
    linked_from: str | None


_URLS = """
SELECT it.path, reason, detail, status, depth, parents.path, target_url, pattern, is_failing, is_junk, details
FROM url_results AS it LEFT JOIN urls AS parents ON parents.id = parent
"""
_PAGES = "SELECT key, path, details, fingerprint, changed_at, header_date FROM url_results WHERE reason = 'ok'"


class Results:
    def __init__(self, db: Database) -> None:
        self._db = db

    def url(self, key: str) -> UrlResult | None:
        row = self._db.execute(_URLS + "WHERE it.key = ?", (key,)).fetchone()
        return _url_result(row) if row else None

    def urls(self, reasons: Collection[Reason]) -> Iterator[UrlResult]:
        only = f"WHERE reason IN ({', '.join('?' * len(reasons))})" if reasons else ""
        return map(_url_result, self._db.execute(f"{_URLS} {only} ORDER BY it.key", list(reasons)))

    def page(self, key: str) -> ListablePage | None:
        row = self._db.execute(_PAGES + " AND key = ?", (key,)).fetchone()
        return _listable_page(row) if row else None

    def pages(self) -> Iterator[ListablePage]:
        return map(_listable_page, self._db.execute(_PAGES + " ORDER BY key"))

    def patterns(self, limit: int) -> list[Pattern]:
        # SQLite takes the bare columns from the row with the least depth.
        rows = self._db.execute(
            """SELECT pattern, reason, count(*), it.path, parents.path, min(depth) FROM url_results AS it
               LEFT JOIN urls AS parents ON parents.id = parent WHERE pattern NOT NULL
               GROUP BY pattern, reason ORDER BY 3 DESC, 1 LIMIT ?""",
            (limit,),
        )
        return [Pattern(pattern, Reason(reason), *rest) for pattern, reason, *rest, _ in rows]

    def has_unreached(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM visits WHERE outcome IS NULL"))


def _url_result(row: tuple[Any, ...]) -> UrlResult:
    path, reason, detail, status, depth, parent, target, pattern, is_failing, is_junk, details = row
    title = unpack_details(details).title if details else ""
    return UrlResult(
        path, Reason(reason), detail, status, depth, parent, target, pattern, bool(is_failing), bool(is_junk), title
    )


def _listable_page(row: tuple[Any, ...]) -> ListablePage:
    key, path, details, fingerprint, changed_at, header_date = row
    return ListablePage(key, path, unpack_details(details), fingerprint, changed_at, header_date)
