"""Crawling another host of the owner's, only for its links into the audited site."""

from contextlib import closing

from crawler.engine.crawl import Crawl, Seed, open_crawl
from crawler.errors import InputError, SiteError
from crawler.reasons import FAILURES, Reason
from crawler.result import CrawlResult
from crawler.settings import CrawlSettings
from crawler.store import Database, connect
from crawler.stored_html import StoredHtml
from crawler.threads import in_thread, interruptible
from crawler.urls.scope import typed_url
from crawler.urls.spelling import identity, readable
from sitemapper.auditor.queries import LinkQueries
from sitemapper.auditor.report import ORPHAN_KINDS, Caveat

_UNREAD = FAILURES - {Reason.FORBIDDEN} | {Reason.NOT_REACHED}


async def add_links_from(address: str, crawl: Crawl, links: LinkQueries, settings: CrawlSettings) -> list[Caveat]:
    """Has `crawl` fetch what they lead to."""
    url = typed_url(address, "--linked-from")
    with closing(connect(None)) as db:
        try:
            async with open_crawl(settings.for_other_host(url), db) as other:
                if (path := crawl.scope.path_of(other.scope.loc(other.scope.folder))) and crawl.scope.contains(path):
                    raise InputError(f"--linked-from {readable(url)} is the audited site itself. Name another host.")
                result = await other.run()
        except SiteError as error:
            raise SiteError(
                f"--linked-from: {error} The site's credentials and exceptions do not apply there."
            ) from None
        return await in_thread(_add_links, db, result, crawl, links)


def _add_links(db: Database, other: CrawlResult, crawl: Crawl, links: LinkQueries) -> list[Caveat]:
    html, unread, example = StoredHtml(db, other.scope.origin, crawl.scope), 0, None
    for page in interruptible(other.urls()):
        if page.reason in _UNREAD:
            unread, example = unread + 1, example or page
        elif page.reason not in (Reason.DUPLICATE, Reason.SOFT_404):
            for path, text in html.links(identity(page.path)):
                if crawl.scope.contains(path):
                    links.add_from_outside(crawl.add_seed(path, Seed.WANTED), other.scope.loc(page.path), text)
    if not example:
        return []
    return [
        Caveat("other_host_unread", (*ORPHAN_KINDS, "broken"), unread, other.scope.loc(example.path), example.reason)
    ]
