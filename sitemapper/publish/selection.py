"""From a crawl to the draft: which pages are listed, and with what dates."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from crawler.engine.crawl import Crawl
from crawler.page.content import DIGEST_VERSION
from crawler.page.facts import Details
from crawler.reasons import Reason
from crawler.store.frontier import Seed
from crawler.store.lifecycle import has_changed
from crawler.store.pages import unpack_details
from crawler.threads import interruptible
from crawler.urls.spelling import split_origin
from sitemapper.formats.write.tidy import tidy
from sitemapper.formats.write.xml import w3c
from sitemapper.publish.extensions import Extensions
from sitemapper.publish.lastmod import Before, Sighting, lastmod, stated_date
from sitemapper.publish.shaping import Shaper
from sitemapper.settings import Settings
from sitemapper.state.ledger import ROW_VALUES, Ledger, Row, as_entry, read_date

_PAGES = """
SELECT urls.key, path, details, pages.fingerprint, changed_at, header_date,
       coalesce(published.key, removed.key) NOT NULL, coalesce(published.lastmod, removed.lastmod),
       coalesce(published.fingerprint, removed.fingerprint), coalesce(published.stated, removed.stated)
FROM urls CROSS JOIN visits USING (id) CROSS JOIN pages USING (id)
LEFT JOIN published ON published.key = urls.key LEFT JOIN removed ON removed.key = urls.key
WHERE outcome = 'ok' AND verdict IS NULL
"""
# Published pages that this crawl could not ask: they are failing, or it stopped before them.
_UNASKED = """
SELECT published.key, loc, lastmod, extras, fingerprint, stated FROM published LEFT JOIN results USING (key)
WHERE in_grace OR coalesce(reason, ?) = 'not_reached'
"""


def seed_from_ledger(crawl: Crawl, settings: Settings) -> None:
    """Published pages stay while they qualify, linked or not, and removed ones get their chance to return."""
    kind = Seed.IF_LINKED if settings.drop_unlinked else Seed.KNOWN
    for table in ("published", "removed"):
        known = f"FROM {table} LEFT JOIN urls ON urls.key = {table}.key AND NOT instr(urls.key, '?')"
        crawl.db.execute(f"INSERT OR IGNORE INTO seeds SELECT id, ? {known} WHERE id NOT NULL", (kind.value,))
        # These are known only from the files or from `build`, or have parameters that may be stripped by now.
        crawl.add_seeds(interruptible(crawl.db.column(f"SELECT loc {known} WHERE id IS NULL")), kind)


class Selection:
    def __init__(self, crawl: Crawl, ledger: Ledger, settings: Settings, shaper: Shaper, now: datetime) -> None:
        self._crawl, self._ledger, self._shaper, self._now = crawl, ledger, shaper, now
        self._db, self._scope = crawl.db, crawl.site.scope
        self._extensions = Extensions(crawl.db, self._scope, settings)
        self._is_rendered = settings.render

    def draft(self) -> int:
        """Returns how many videos had to be left out."""
        db = self._db
        if has_changed(db, "published digests", [DIGEST_VERSION, self._is_rendered]):
            for table in ("published", "removed"):
                db.execute(f"UPDATE {table} SET fingerprint = NULL")
        db.execute("CREATE TEMP TABLE multilingual (key TEXT)")
        self._ledger.add(self._answered())
        self._ledger.add(self._unasked())
        # Language versions name only listed pages, so these entries are made again now that all of those are known.
        again = db.execute(_PAGES + "AND urls.key IN multilingual")
        rows = (self._row(page, unpack_details(page[2])) for page in interruptible(again))
        db.executemany(f"REPLACE INTO draft VALUES {ROW_VALUES}", rows)
        db.execute("DROP TABLE multilingual")
        self._extensions.warn()
        return self._extensions.videos_left_out

    def _answered(self) -> Iterator[Row]:
        for page in interruptible(self._db.execute(_PAGES + "ORDER BY urls.key")):
            details = unpack_details(page[2])
            if details.alternates:
                self._db.execute("INSERT INTO multilingual VALUES (?)", page[:1])
                details = Details()
            yield self._row(page, details)

    def _row(self, page: tuple[Any, ...], details: Details) -> Row:
        key, path, _, fingerprint, changed_at, header_date, is_known, old_lastmod, old_fingerprint, old_stated = page
        sighting = Sighting(
            fingerprint,
            datetime.fromtimestamp(changed_at, UTC),
            read_date(details.modified) if details.modified else None,
            datetime.fromtimestamp(header_date, UTC) if header_date else None,
        )
        before = None
        if is_known:
            before = Before(
                old_lastmod and read_date(old_lastmod), old_fingerprint, old_stated and read_date(old_stated)
            )
        entry = self._extensions.entry(key, self._scope.loc(path), details)
        entry = tidy(replace(entry, lastmod=lastmod(sighting, before, self._now)))
        stated = stated_date(sighting, self._now)
        return self._shaper.row(key, entry, fingerprint, w3c(stated) if stated else "")

    def _unasked(self) -> Iterator[Row]:
        if_unmet = Reason.NOT_REACHED if self._crawl.stopped_by else Reason.UNLINKED
        for key, loc, when, extras, fingerprint, stated in interruptible(self._db.execute(_UNASKED, (if_unmet,))):
            path = split_origin(loc)[1]
            if self._scope.path_of(loc) == path and not self._crawl.site.rules.objection(path):
                # Rules are applied anew.
                entry = replace(as_entry(self._scope.loc(path), when, extras), changefreq=None, priority=None)
                yield self._shaper.row(key, entry, fingerprint or 0, stated or "")
