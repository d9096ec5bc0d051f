"""A published page that now redirects for good to a new address of its own has moved: it keeps its date there."""

from collections.abc import Iterator
from datetime import date

from crawler import clock
from crawler.fetch.tracing import Trail
from crawler.page.dates import as_moment
from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.result import CrawlResult
from crawler.store import Database
from crawler.threads import interruptible
from crawler.urls.spelling import identity
from sitemapper.formats.write.xml import w3c
from sitemapper.publish.lastmod import is_future
from sitemapper.state.draft import Draft
from sitemapper.state.listing import Listing, read_date


def follow(result: CrawlResult, trail: Trail) -> Trail:
    """The rest of a trail that has arrived on the crawled site."""
    scope = result.scope
    while trail.reason is None:
        if (path := scope.path_of(trail.end)) is None:
            return trail._replace(reason=Reason.OFF_SITE)
        if trail.hops > MAX_REDIRECTS:
            return trail._replace(reason=Reason.REDIRECT_LOOP)
        url = result.why(scope.params.clean(path))
        if url.reason is Reason.REDIRECT and url.target:
            trail = trail.on_to(scope.target_loc(url.target), url.status)
        else:
            trail = trail._replace(end=scope.loc(url.path), reason=url.reason, status=url.status)
    return trail


class Moves:
    """Nothing here outlasts the run."""

    def __init__(self, db: Database) -> None:
        self._db = db
        db.execute("CREATE TEMP TABLE IF NOT EXISTS arrivals (old TEXT PRIMARY KEY, url TEXT) WITHOUT ROWID")

    def add_arrival(self, old: str, url: str) -> None:
        """An adopted URL on the old host redirects for good to `url` on this site."""
        self._db.execute("REPLACE INTO arrivals VALUES (?, ?)", (old, url))

    def find(self, draft: Draft, result: CrawlResult) -> Iterator[tuple[Listing, date]]:
        """Gives the listing of each new address, and the date that it should have."""
        db, scope = self._db, result.scope
        db.execute("CREATE TEMP TABLE moves (old TEXT PRIMARY KEY, new TEXT, lastmod TEXT) WITHOUT ROWID")
        for old in interruptible(draft.missing()):
            is_here = old.key.startswith("/")
            start = scope.loc(old.key) if is_here else db.value("SELECT url FROM arrivals WHERE old = ?", old.key)
            trail = follow(result, Trail(start)) if start else None
            if trail and trail.reason is Reason.OK and not trail.is_temporary:
                new_key, lastmod = identity(scope.path_of(trail.end) or ""), old.as_crawled.lastmod
                db.execute("INSERT INTO moves VALUES (?, ?, ?)", (old.key, new_key, lastmod and w3c(lastmod)))
        # Pages that are sent to one page, or to one that was there before, are gone.
        db.execute(
            """DELETE FROM moves WHERE new IN (SELECT new FROM moves GROUP BY new HAVING count(*) > 1)
                   OR EXISTS (SELECT 1 FROM published WHERE key = new)"""
        )
        for key, before in interruptible(db.execute("SELECT new, lastmod FROM moves")):
            if (listing := draft.get(key)) and (page := result.page(key)):
                dates = map(read_date, filter(None, (before, page.details.modified)))
                if believed := [when for when in dates if not is_future(when, clock.moment())]:
                    yield listing, max(believed, key=as_moment)

    def new_key(self, old: str) -> str | None:
        key: str | None = self._db.value("SELECT new FROM moves WHERE old = ?", old)
        return key
