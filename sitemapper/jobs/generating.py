"""Crawl, publish, announce."""

from collections.abc import Callable
from pathlib import Path

from crawler.engine.crawl import Crawl, open_site
from crawler.engine.loop import Progress, Watchers
from crawler.errors import SiteError
from crawler.store.frontier import Seed
from crawler.store.lifecycle import close_crawl
from crawler.store.pages import forget_unused
from crawler.threads import in_thread, interruptible
from sitemapper.downloads import through_site
from sitemapper.errors import PublishError
from sitemapper.jobs import announcing, outcome
from sitemapper.publish.publisher import OnChange, Publisher
from sitemapper.publish.selection import Selection, seed_from_ledger
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.location import state_path
from sitemapper.state.opening import holding


async def run_crawl(
    settings: Settings, on_progress: Callable[[Progress], None] | None = None, on_change: OnChange | None = None
) -> Summary:
    announcing.check_ahead(settings)
    with holding(state_path(settings, settings.start_url), Path(settings.out)) as db:
        publisher = Publisher(db, settings, on_change)
        await in_thread(publisher.prepare)
        async with open_site(settings) as site:
            crawl = Crawl(site, db)
            await crawl.begin(restart=settings.restart)
            await in_thread(publisher.ledger.key_by, site.scope.public_origin)
            await in_thread(seed_from_ledger, crawl, settings)
            for source in settings.seed:
                await _add_seeds(crawl, source)
            await crawl.run(Watchers(progress=on_progress))
        summary, is_published = await in_thread(_publish, crawl, publisher, settings)
        if is_published:
            summary.announced, summary.announce_errors = await announcing.announce(db, settings)
    return summary


async def _add_seeds(crawl: Crawl, source: str) -> None:
    from sitemapper.url_lists.addresses import read_urls

    urls = read_urls(source, crawl.site.scope.origin, through_site(crawl.site), crawl.site.scope.folder)
    ours, foreign = await in_thread(crawl.add_seeds, interruptible(urls), Seed.WANTED)
    outcome.warn_of_foreign_urls(source, ours, foreign, crawl.site.scope)


def _publish(crawl: Crawl, publisher: Publisher, settings: Settings) -> tuple[Summary, bool]:
    """Also returns whether there is a publication on record to announce."""
    db, scope = crawl.db, crawl.site.scope
    goes_on = crawl.stopped_by == "max_time"

    def end_without_publishing(*, close: bool) -> None:
        db.rollback()
        if close:
            close_crawl(db)
        db.commit()

    def tidy_up() -> None:
        if not goes_on:
            close_crawl(db)
            forget_unused(db)

    try:
        videos_left_out = Selection(crawl, publisher.ledger, settings, publisher.begin(), publisher.now).draft()
        if not publisher.ledger.count("draft"):
            raise SiteError(outcome.why_nothing(crawl))
        summary = publisher.review(scope, outcome.why_dropped(crawl), is_resumed=crawl.is_resumed)
        summary.videos_left_out = videos_left_out
        outcome.add_crawl_figures(summary, crawl)
        if not settings.dry_run:
            return summary, publisher.publish(scope, summary, tidy_up)
    except (SiteError, PublishError):
        # Resuming would only come to the same end, however the site has recovered.
        end_without_publishing(close=True)
        raise
    end_without_publishing(close=not (goes_on and crawl.is_resumed))
    return summary, False
