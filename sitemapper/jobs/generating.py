"""Crawl, publish, announce."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crawler.engine.crawl import Progress, Watchers, open_crawl
from crawler.errors import SiteError
from crawler.fetch.first_contact import check_stays_https
from crawler.fetch.tracing import MAX_HOSTS
from crawler.reasons import Reason
from crawler.result import CrawlResult
from crawler.store import Database, accept_crawl, close_crawl
from crawler.threads import in_thread
from sitemapper.downloads import crawl_download
from sitemapper.errors import PublishError
from sitemapper.jobs import announcing, outcome, seeding, updating
from sitemapper.jobs.publishing import adopt_live_sitemap, keeping_last_sitemap, prepare_ledger
from sitemapper.jobs.updating import Job
from sitemapper.publish.adopt import Adoption
from sitemapper.publish.commit import reconcile
from sitemapper.publish.publisher import OnChange, Publisher
from sitemapper.publish.select import Transform, select
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import state_path


async def run_crawl(
    settings: Settings,
    on_progress: Callable[[Progress], None] | None = None,
    on_change: OnChange | None = None,
    transform: Transform | None = None,
) -> Summary:
    job = Job(settings, state_path(settings, settings.start_url), on_change, transform)
    if settings.changed:
        return await updating.run_changed(job)
    async with updating.after_short_runs(job.state, settings) as run:
        summary = run.finish(await _crawl_all(job, run.db, on_progress))
    if not settings.dry_run:
        await updating.catch_up(job, summary)
    return summary


async def _crawl_all(job: Job, db: Database, on_progress: Callable[[Progress], None] | None) -> Summary:
    settings, state, ledger = job.settings, job.state, Ledger(db)
    announcing.check_ahead(settings)
    await in_thread(reconcile, ledger, settings)
    with keeping_last_sitemap(ledger, settings):
        async with open_crawl(settings, db, restart=settings.restart) as crawl:
            check_stays_https(ledger.published_origin(), crawl.scope.public_origin, settings)
            adoption = await in_thread(prepare_ledger, ledger, settings, crawl.scope, state, may_have_moved=True)
            download = crawl_download(crawl, is_anonymous=crawl.fetcher.access.is_stranger)
            adoption = adoption or await in_thread(
                adopt_live_sitemap, ledger, settings, crawl.scope, state, download, crawl.robots.sitemaps
            )
            await seeding.add_seeds(crawl, ledger, adoption, settings)
            others = await outcome.other_sitemaps(crawl) if ledger.is_empty and not adoption else []
            result = await crawl.run(Watchers(progress=on_progress))
        with _not_resumed_on_failure(db):
            publisher, summary = await in_thread(_review, job, ledger, result, adoption)
    outcome.warn_of_other_sitemaps(others, summary)
    if settings.dry_run:
        _leave_unpublished(db, is_resumable=result.stopped_by == "max_time" and result.is_resumed)
        return summary
    with _not_resumed_on_failure(db):
        is_recorded = await in_thread(publisher.publish, summary, lambda: accept_crawl(db))
    if is_recorded:
        old_origins = adoption.urls.other_origins(MAX_HOSTS) if adoption else ()
        summary.announced, summary.announce_errors = await announcing.announce(
            ledger, settings, result.scope.origin, old_origins=old_origins
        )
    return summary


def _review(job: Job, ledger: Ledger, result: CrawlResult, adoption: Adoption | None) -> tuple[Publisher, Summary]:
    settings = job.settings
    if adoption:
        adoption.urls.count_as_published()
    draft, videos_left_out = select(ledger, result, settings, job.transform)
    if not draft.count():
        raise SiteError(outcome.why_nothing(result))
    if result.start().reason is Reason.BLOCKED and not settings.force:
        raise PublishError(outcome.why_walled_off(result) + outcome.render_hint(result, ledger.record.was_rendered))
    publisher = Publisher(
        ledger, draft, settings, result.scope, adoption, is_resumed=result.is_resumed, oldest_check=result.oldest_check
    )
    try:
        summary = publisher.review(job.on_change)
    except PublishError as refusal:
        raise PublishError(f"{refusal}{outcome.render_hint(result, ledger.record.was_rendered)}") from None
    ledger.amend(was_rendered=result.is_rendered)
    summary.videos_left_out = videos_left_out
    outcome.add_crawl_figures(summary, result, draft)
    outcome.warn_if_start_page_leaves(result, draft)
    outcome.add_judgements(summary, result, ledger, is_adopting=bool(adoption and adoption.sources))
    return publisher, summary


@contextmanager
def _not_resumed_on_failure(db: Database) -> Iterator[None]:
    """Resuming a finished crawl would only come to the same end, however the site has recovered."""
    try:
        yield
    except (SiteError, PublishError):
        _leave_unpublished(db, is_resumable=False)
        raise


def _leave_unpublished(db: Database, *, is_resumable: bool) -> None:
    db.rollback()
    if not is_resumable:
        close_crawl(db)
    db.commit()
