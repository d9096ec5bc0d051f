"""Reading a finished crawl, as typed rows of the view `url_results`."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from crawler.page.addresses import steady_media
from crawler.page.digests import DETAIL_BITS
from crawler.page.facts import Details
from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.pages import unpack_details, unpack_links
from crawler.store.urls import Seed
from crawler.urls.spelling import folded, identity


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
    rule: str = ""  # The name of the rule that gave the reason.
    has_changed: bool = False  # Its text, pictures or set of links differ from what was last published.
    title: str = ""


class ListablePage(Struct, frozen=True):
    key: str
    path: str
    details: Details
    fingerprint: int  # Changes when the page is edited, and only then.
    changed_at: int  # When this fingerprint was first seen.
    header_date: int | None  # A Last-Modified that was not simply the time of the request.


class SkippedPattern(Struct, frozen=True):
    """A kind of URL that the crawl learned to leave alone."""

    pattern: str
    reason: Reason
    count: int
    example: str
    linked_from: str | None


class EditEvidence(Struct, frozen=True):
    edit: str | None = None  # A few words of the last edit.
    edited_at: int | None = None  # When a crawl first saw it.
    ignored: tuple[tuple[str, str], ...] = ()  # Why a change was no edit, and a few words of it.


_URLS = f"""
SELECT it.path, reason, detail, status, depth, parents.path, target_url, pattern, is_failing, rule,
       EXISTS (SELECT 1 FROM baselines AS was JOIN versions USING (id)
               WHERE id = it.id AND was.content_digest >> {DETAIL_BITS} != versions.content_digest >> {DETAIL_BITS}),
       details
FROM url_results AS it LEFT JOIN urls AS parents ON parents.id = parent
"""
_MENU_SAMPLE = 100
_PAGES = "SELECT id, key, path, details, fingerprint, changed_at, header_date FROM url_results WHERE reason = 'ok'"


class Results:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._has_shared_images = bool(db.value("SELECT 1 FROM shared_images"))

    def url(self, key: str) -> UrlResult | None:
        row = self._db.execute(_URLS + "WHERE it.key = ?", (key,)).fetchone()
        return _url_result(row) if row else None

    def urls(self, reasons: Collection[Reason]) -> Iterator[UrlResult]:
        only = f"WHERE reason IN ({', '.join('?' * len(reasons))})" if reasons else ""
        return map(_url_result, self._db.execute(f"{_URLS} {only} ORDER BY it.key", list(reasons)))

    def paths(self, reasons: Collection[Reason]) -> Iterator[tuple[str, str]]:
        """Each path with its reason, in the order of their keys."""
        only = f"WHERE reason IN ({', '.join('?' * len(reasons))})"
        return self._db.execute(f"SELECT path, reason FROM url_results {only} ORDER BY key", list(reasons))

    def menu(self) -> set[str]:
        """The keys that more than half of the listed pages link, by a sample from all over the site."""
        listed = "FROM url_results WHERE reason = 'ok' AND text_digest NOT NULL"
        stride = self._db.value(f"SELECT count(*) {listed}") // _MENU_SAMPLE + 1
        ids = list(islice(self._db.column(f"SELECT id {listed} ORDER BY key"), 0, None, stride))
        pages = (self._db.value("SELECT links FROM pages WHERE id = ?", url_id) for url_id in ids)
        uses = Counter(link for links in pages for link in set(unpack_links(links)))
        common = (link for link, count in uses.items() if count > max(2, len(ids) / 2))
        return {self._db.value("SELECT key FROM urls WHERE id = ?", link) for link in common}

    def is_wanted(self, key: str) -> bool:
        seed = self._db.value("SELECT kind FROM urls JOIN seeds USING (id) WHERE key = ?", key)
        return bool(seed == Seed.WANTED)

    def page(self, key: str) -> ListablePage | None:
        row = self._db.execute(_PAGES + " AND key = ?", (key,)).fetchone()
        return self._listable_page(row) if row else None

    def pages(self) -> Iterator[ListablePage]:
        return map(self._listable_page, self._db.execute(_PAGES + " ORDER BY key"))

    def _listable_page(self, row: tuple[Any, ...]) -> ListablePage:
        url_id, key, path, packed, fingerprint, changed_at, header_date = row
        details = unpack_details(packed)
        if details.thumbnails or (details.images and self._has_shared_images):
            images = [*details.images, *(image for image, link in details.thumbnails if self._leads_back(link, url_id))]
            own = tuple(image for image in dict.fromkeys(images) if not self._is_anothers(image, url_id))
            details = replace(details, images=own, thumbnails=())
        return ListablePage(key, path, details, fingerprint, changed_at, header_date)

    def _leads_back(self, path: str, url_id: int) -> bool:
        """As a viewer does, that names the page as its canonical."""
        target = "SELECT visits.target FROM urls JOIN visits USING (id) WHERE key = ?"
        return bool(self._db.value(target, identity(path)) == url_id)

    def _is_anothers(self, image: str, url_id: int) -> bool:
        shared = "SELECT 1 FROM shared_images WHERE address = ? AND owner IS NOT ?"
        return self._has_shared_images and bool(self._db.value(shared, steady_media(image), url_id))

    def edits(self, key: str) -> EditEvidence:
        row = self._db.execute(
            """SELECT quote, iif(quote IS NULL, NULL, changed_at), ignored FROM urls JOIN versions USING (id)
               LEFT JOIN edits USING (id, fingerprint) WHERE key = ?""",
            (key,),
        ).fetchone()
        quote, edited_at, ignored = row or (None, None, None)
        return EditEvidence(quote, edited_at, json.decode(ignored or "[]", type=tuple[tuple[str, str], ...]))

    def respelt(self, key: str) -> str | None:
        self._db.create_function("folded", 1, folded)
        # Only letters and digits have other spellings, so all that comes before the first of them is shared.
        start = re.split(r"[%0-9]", key)[0]
        alike = """SELECT id FROM urls WHERE key > ?1 AND key < ?1 || ':'
                   AND iif(instr(key, '%'), folded(key), key) = ?2"""
        listable = f"SELECT path FROM url_results WHERE reason = 'ok' AND id IN ({alike})"
        path: str | None = self._db.value(listable, start, folded(key))
        return path

    def excluded_page_linking(self, key: str) -> str | None:
        url_id = self._db.value("SELECT id FROM urls WHERE key = ?", key)
        pages = self._db.execute("SELECT path, links FROM url_results WHERE reason = 'excluded' AND links NOT NULL")
        return next((path for path, links in pages if url_id in unpack_links(links)), None) if url_id else None

    def patterns(self, limit: int) -> list[SkippedPattern]:
        # SQLite takes the bare columns from the row with the least depth.
        rows = self._db.execute(
            """SELECT pattern, reason, count(*), it.path, parents.path, min(depth) FROM url_results AS it
               LEFT JOIN urls AS parents ON parents.id = parent WHERE pattern NOT NULL
               GROUP BY pattern, reason ORDER BY 3 DESC, 1 LIMIT ?""",
            (limit,),
        )
        return [SkippedPattern(pattern, Reason(reason), *rest) for pattern, reason, *rest, _ in rows]

    def header_dates_by_hour(self) -> Iterator[tuple[int, int]]:
        return self._db.execute("SELECT header_date / 3600, count(*) FROM pages WHERE header_date NOT NULL GROUP BY 1")

    def has_unreached(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM visits WHERE outcome IS NULL"))


def _url_result(row: tuple[Any, ...]) -> UrlResult:
    path, reason, *facts, is_failing, rule, has_changed, details = row
    title = unpack_details(details).title if details else ""
    return UrlResult(path, Reason(reason), *facts, bool(is_failing), rule, bool(has_changed), title)  # type: ignore[call-arg]
