"""One crawl from start to verdicts, new or resumed."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from msgspec.structs import replace

from crawler import clock
from crawler.engine import schedule
from crawler.engine.dating import Dating
from crawler.engine.discovery import open_site
from crawler.engine.loop import LAST_REQUESTS_S, CrawlLoop, Progress, Watchers
from crawler.engine.notices import warn_of_verdicts
from crawler.engine.plan import Plan, plan_run
from crawler.engine.site import Site
from crawler.judge.rules import WHOLE_SITE
from crawler.page.facts import PARSER_VERSION
from crawler.reasons import FAILURES, Reason
from crawler.result import CrawlResult
from crawler.settings import CrawlSettings
from crawler.store.checks import Checks
from crawler.store.database import Database
from crawler.store.frontier import clear_visits
from crawler.store.judging import Judging
from crawler.store.pages import StoredPage
from crawler.store.record import CrawlRecord, Reading, load_record, save_record
from crawler.store.tables import Tables
from crawler.store.urls import Seed
from crawler.store.versions import Versions
from crawler.threads import in_thread
from crawler.urls.rules import filters_of

__all__ = ["Crawl", "Progress", "Seed", "Watchers", "open_crawl"]

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_crawl(
    settings: CrawlSettings, db: Database, *, restart: bool = False, with_anchor_texts: bool = False
) -> AsyncIterator["Crawl"]:
    """A crawl that is ready for its seeds and for `run`."""
    last, sample_page, missing_page = load_record(db), Versions(db).sample_page(), Judging(db).probe(WHOLE_SITE)
    async with open_site(settings, last, sample_page, missing_page, with_anchor_texts=with_anchor_texts) as site:
        record = new_record(site)
        plan = plan_run(last, record, restart=restart, has_time_limit=bool(settings.max_time))
        record = replace(record, is_resumed=plan.resumes, upgraded_from=last and last.upgraded_from)
        tables = await in_thread(_prepare, db, site, record, plan, last)
        yield Crawl(site, db, tables, record, was_out_of_time=bool(last and last.stopped_by == "max_time"))


class Crawl:
    def __init__(self, site: Site, db: Database, tables: Tables, record: CrawlRecord, *, was_out_of_time: bool) -> None:
        self._was_out_of_time = was_out_of_time
        self.scope, self.robots, self.fetcher = site.scope, site.profile.robots, site.fetcher
        self._site, self._db, self._tables, self._record = site, db, tables, record

    def add_seed(self, path: str, kind: Seed) -> int:
        """Returns the URL's id."""
        return self._tables.urls.add_seed(path, kind)

    def add_seeds(self, urls: Iterable[str], kind: Seed) -> tuple[int, int]:
        """Returns how many are on the site, and how many are not and were passed over."""
        ours = foreign = 0
        for path in map(self.scope.locate, urls):
            if path:
                self.add_seed(path, kind)
            ours, foreign = ours + bool(path), foreign + (not path)
        return ours, foreign

    def add_known(self, entries: Iterable[tuple[str, str]], kind: Seed) -> None:
        """Like `add_seeds`, but quick for URLs that the state already has. Each entry is a key and a URL."""
        self.add_seeds(self._tables.urls.seed_by_key(entries, kind), kind)

    def is_error_page(self, path: str, page: StoredPage) -> bool:
        """As far as can be said before the judge has seen the whole site."""
        missing = self._site.profile.missing_page
        is_alike = page.text_digest is not None and page.text_digest == missing.text_digest
        return (
            is_alike
            and (missing.sounds_missing or not missing.is_redirected)
            and not self._site.rules.always_list.match(path)
        )

    async def run(self, watchers: Watchers | None = None) -> CrawlResult:
        site, db, tables = self._site, self._db, self._tables
        budget_size, max_pages = self._budget()
        loop = CrawlLoop(site, db, tables, watchers or Watchers(), budget_size)
        stopped_by = await loop.run(max_pages)
        warn_of_verdicts(tables.judging)
        time_left_s = LAST_REQUESTS_S if stopped_by == "max_time" else None
        most_loads = site.settings.max_pages and site.settings.max_pages - loop.fetched
        await Dating(site, tables, most_loads=most_loads, time_left_s=time_left_s).judge_changes()
        record = replace(self._record, requests=site.fetcher.requests, stopped_by=stopped_by, has_ended=True)
        record = replace(record, scope=site.scope)
        record = replace(record, session_params=site.profile.session_params, session_pages=site.profile.session_pages)
        if stopped_by or record.is_resumed:
            unasked, oldest_check = await in_thread(tables.checks.unasked)
            record = replace(record, unasked=unasked, oldest_check=oldest_check)
        save_record(db, record)
        db.commit()
        return CrawlResult(db, record)

    def _budget(self) -> tuple[int | None, int | None]:
        """How many URLs the run expects to ask, and how many it may. With no earlier answers it has no choice."""
        settings, checks = self._site.settings, self._tables.checks
        if not _has_limit(settings) or not (known := checks.count_answers()):
            return None, settings.max_pages
        max_pages = settings.max_pages and schedule.less_second_loads(settings.max_pages, known)
        # The last run shows how many pages fit into --max-time.
        in_time = checks.count_last_asked() if settings.max_time and self._was_out_of_time else None
        return min(filter(None, (max_pages, in_time)), default=known), max_pages


def _has_limit(settings: CrawlSettings) -> bool:
    return bool(settings.max_pages or settings.max_time)


def new_record(site: Site) -> CrawlRecord:
    settings, profile = site.settings, site.profile
    return CrawlRecord(
        scope=profile.scope,
        start_path=profile.start_path,
        robots_txt=profile.robots.text,
        filters=filters_of(settings),
        reading=Reading(
            follow_nofollow=settings.follow_nofollow,
            render=settings.needs_browser,
            render_only=settings.render_only,
            user_agent=None if settings.user_agent == CrawlSettings().user_agent else settings.user_agent,
            ignore_content=settings.ignore_content,
            parser_version=PARSER_VERSION,
        ),
        session_params=profile.session_params,
        session_pages=profile.session_pages,
        begun_at=clock.now(),
    )


def _prepare(db: Database, site: Site, record: CrawlRecord, plan: Plan, last: CrawlRecord | None) -> Tables:
    """Carries out the plan."""
    save_record(db, record)
    if plan.reads_again:
        Checks(db).forget_answers()
    elif _has_limit(site.settings):
        Checks(db).forget_contradicted()
    if plan.resumes:
        log.info("Resuming the last crawl. --restart begins again.")
    else:
        clear_visits(db)
    tables = Tables(db, record.start_path)
    tables.urls.forget_seeds()
    for path in sorted(site.profile.members_links):
        tables.urls.add_seed(path, Seed.KNOWN)
    tables.versions.keep_sample_page(site.profile.sample_page)
    if plan.reads_again:
        tables.pages.forget_readings()
        tables.judging.forget()
    tables.judging.save_probe(WHOLE_SITE, site.profile.missing_page)
    if plan.forgets_contents:
        tables.versions.forget_contents()
    frontier = tables.frontier
    again = [frontier.start]
    if not plan.resumes:
        tables.urls.forget_spellings()
    if plan.applies_new_robots:
        allows = site.profile.robots.allows
        again += (url_id for url_id, path, was_disallowed in frontier.decided() if allows(path) == was_disallowed)
    if plan.retries_failures:
        again += frontier.with_outcome(*FAILURES)
    if plan.retries_losses:
        again += frontier.lost()
    fetched = (db.fact("fetched") or 0) if plan.resumes and last and not last.has_ended else 0
    db.set_fact("fetched", max(fetched - frontier.choose(again), 0))
    frontier.choose(frontier.with_outcome(Reason.NOT_REACHED))  # A budget had put them off.
    if not _has_limit(site.settings):
        frontier.requeue(frontier.stand_ins())
    return tables
