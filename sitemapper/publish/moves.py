"""A published page that now redirects for good to a new address of its own has moved: it keeps its date there."""

from collections.abc import Iterator
from datetime import date

from crawler import clock
from crawler.fetch.tracing import Trail
from crawler.page.dates import as_moment
from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.result import CrawlResult
from crawler.threads import interruptible
from crawler.urls.spelling import identity
from sitemapper.publish.lastmod import is_future
from sitemapper.state.draft import Draft
from sitemapper.state.listing import Listing, read_date
from sitemapper.state.moves import MoveTable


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


def moved_listings(moves: MoveTable, draft: Draft, result: CrawlResult) -> Iterator[tuple[Listing, date | None]]:
    """Finds the moves. Gives the listing of each new address, and the date that it should have."""
    scope = result.scope
    moves.clear()
    for old in interruptible(draft.missing()):
        # The trail of a URL on the old host was followed as far as this site when it was adopted.
        start = scope.loc(old.key) if old.key.startswith("/") else moves.arrival(old.key)
        trail = follow(result, Trail(start)) if start else None
        if trail and trail.reason is Reason.OK and not trail.is_temporary:
            moves.add(old.key, identity(scope.path_of(trail.end) or ""), old.as_crawled.lastmod)
    moves.keep_one_to_one()
    for key, before in interruptible(moves.dates()):
        if (listing := draft.get(key)) and (page := result.page(key)):
            own = read_date(page.details.modified) if page.details.modified else None
            if believed := [when for when in (before, own) if when and not is_future(when, clock.moment())]:
                yield listing, max(believed, key=as_moment)
