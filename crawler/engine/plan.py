"""How a run relates to the crawl before it. This is the one place that decides whether it resumes."""

import logging
from typing import NamedTuple

from crawler import clock
from crawler.engine.site import Site
from crawler.page.facts import PARSER_VERSION
from crawler.reasons import FAILURES, Reason
from crawler.settings import CrawlSettings
from crawler.store.checks import Checks
from crawler.store.database import Database
from crawler.store.frontier import clear_visits
from crawler.store.judging import WHOLE_SITE
from crawler.store.record import CrawlRecord, Reading
from crawler.store.tables import Tables
from crawler.store.urls import Seed

log = logging.getLogger(__name__)

RESUME_WITHIN_S = 14 * clock.DAY_S


class Plan(NamedTuple):
    resumes: bool = False
    reads_again: bool = False  # Stored pages were read under other settings, so no 304 may stand in for them.
    forgets_contents: bool = False  # Stored HTML cannot be compared with what will come.
    applies_new_robots: bool = False  # To the URLs that the resumed crawl has decided already.
    retries_failures: bool = False
    retries_losses: bool = False


def new_record(site: Site) -> CrawlRecord:
    settings = site.settings
    return CrawlRecord(
        scope=site.scope,
        start_path=site.start_path,
        robots_txt=site.robots.text,
        filters=site.rules.filters,
        reading=Reading(
            follow_nofollow=settings.follow_nofollow,
            render=settings.needs_browser,
            render_only=settings.render_only,
            user_agent=None if settings.user_agent == CrawlSettings().user_agent else settings.user_agent,
            ignore_content=settings.ignore_content,
            parser_version=PARSER_VERSION,
        ),
        session_params=site.session_params,
        session_pages=site.session_pages,
        begun_at=clock.now(),
    )


def plan_run(last: CrawlRecord | None, new: CrawlRecord, *, restart: bool, has_time_limit: bool) -> Plan:
    if last is None:
        return Plan(reads_again=True)
    if restart or (last.scope, last.reading) != (new.scope, new.reading):
        rendered = {(reading.render, reading.render_only) for reading in (last.reading, new.reading)}
        return Plan(reads_again=True, forgets_contents=len(rendered) > 1)
    # With --max-time, long gaps between the parts of one crawl are meant.
    is_stale = not has_time_limit and new.begun_at - last.begun_at > RESUME_WITHIN_S
    if not last.is_open or is_stale or (last.start_path, last.filters) != (new.start_path, new.filters):
        return Plan()
    return Plan(
        resumes=True,
        applies_new_robots=last.robots_txt != new.robots_txt,
        retries_failures=not has_time_limit,  # They could use up every night of a crawl that is short of time.
        retries_losses=not last.has_ended,  # A site that is going down may answer 404 for a while first.
    )


def prepare(db: Database, site: Site, plan: Plan, last: CrawlRecord | None) -> Tables:
    """Carries out the plan."""
    has_limit = site.settings.max_pages or site.settings.max_time
    if plan.reads_again:
        Checks(db).forget_answers()
    elif has_limit:
        Checks(db).forget_contradicted()
    if plan.resumes:
        log.info("Resuming the last crawl. --restart begins again.")
    else:
        clear_visits(db)
    tables = Tables(db, site.start_path)
    tables.urls.forget_seeds()
    for path in sorted(site.members_links):
        tables.urls.add_seed(path, Seed.KNOWN)
    tables.versions.keep_sample_page(site.sample_page)
    if plan.reads_again:
        tables.pages.forget_readings()
        tables.judging.forget()
    tables.judging.save_probe(WHOLE_SITE, site.missing_page)
    if plan.forgets_contents:
        tables.versions.forget_contents()
    frontier = tables.frontier
    again = [frontier.start]
    if not plan.resumes:
        tables.urls.forget_spellings()
    if plan.applies_new_robots:
        allows = site.robots.allows
        again += (url_id for url_id, path, was_disallowed in frontier.decided() if allows(path) == was_disallowed)
    if plan.retries_failures:
        again += frontier.with_outcome(*FAILURES)
    if plan.retries_losses:
        again += frontier.lost()
    fetched = (db.fact("fetched") or 0) if plan.resumes and last and not last.has_ended else 0
    db.set_fact("fetched", max(fetched - frontier.choose(again), 0))
    frontier.choose(frontier.with_outcome(Reason.NOT_REACHED))  # A budget had put them off.
    if not has_limit:
        frontier.requeue(frontier.stand_ins())
    return tables
