"""A check of a few URLs and the new pages that they link. The last crawl's other visits and verdicts stand."""

import asyncio
import logging
from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from crawler.engine.dating import Dating
from crawler.engine.discovery import open_site
from crawler.engine.plan import new_record
from crawler.engine.rounds import Rounds
from crawler.engine.site import Site
from crawler.engine.visit import Visitor
from crawler.errors import InputError
from crawler.judge.run import judge_some
from crawler.result import CrawlResult
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.frontier import Job
from crawler.store.record import CrawlRecord, load_record
from crawler.store.tables import Tables
from crawler.store.urls import Seed
from crawler.threads import in_thread
from crawler.urls.spelling import identity

log = logging.getLogger(__name__)

MAX_NEW_URLS = 100  # Only a whole crawl can tell an endless calendar from a new section.


class Checked(NamedTuple):
    result: CrawlResult
    keys: dict[int, str]  # Of the URLs that had their turn, by id.


async def check_changed(settings: CrawlSettings, db: Database, paths: Iterable[str]) -> Checked:
    """There must be an earlier crawl. Nothing is committed."""
    last = load_record(db)
    assert last
    async with open_site(settings, db) as site:
        record = new_record(site)
        _check_is_read_alike(last, record)
        tables = Tables(db, record.start_path)
        tables.versions.keep_sample_page(site.sample_page)  # A state of format 1 has none yet.
        keys = await _check(site, tables, [tables.urls.add_seed(path, Seed.WANTED) for path in paths])
        await Dating(site, tables, most_loads=None, time_left_s=None).judge_changes()
    record = replace(last, robots_txt=record.robots_txt, filters=record.filters, requests=site.fetcher.requests)
    return Checked(CrawlResult(db, record), keys)


def _check_is_read_alike(last: CrawlRecord, new: CrawlRecord) -> None:
    def way(record: CrawlRecord) -> object:
        scope = record.scope
        return scope.origin, scope.public_origin, scope.folder, replace(record.reading, parser_version=0)

    if way(last) != way(new):
        raise InputError(
            "--changed would read the site in another way than the last crawl did. Give it that crawl's address and "
            "settings, or first crawl without --changed."
        )


async def _check(site: Site, tables: Tables, named: Sequence[int]) -> dict[int, str]:
    """Returns the keys of the URLs that had their turn, by id."""
    frontier, store, visitor, reader = tables.frontier, tables.judging, Visitor(site, tables), Rounds(site, tables)
    turns = asyncio.Semaphore(2 * site.settings.concurrency)
    keys: dict[int, str] = {}

    async def visit(job: Job) -> None:
        keys[job.id] = identity(job.path)
        if objection := visitor.objection(job):
            visitor.record(job, objection)
        else:
            async with turns:
                await visitor.read(job, await visitor.fetch(job))

    ids, room = list(dict.fromkeys(named)), MAX_NEW_URLS
    while ids:
        visits = [asyncio.create_task(visit(job)) for job in frontier.take_these(ids)]
        try:
            await asyncio.gather(*visits)
        finally:
            for task in visits:
                task.cancel()
        await visitor.release_held()
        await in_thread(judge_some, tables, site.rules, reader, array("I", keys))
        # What a page redirects to may have changed with it, and what it seems to copy may be its old address.
        targets = [target for target in store.targets(ids) if target not in keys]
        new = frontier.new_links(each for each in ids if each in named or not store.is_left_out(each))
        if len(new) > room:
            log.warning("Over %d new URLs are linked. The rest are left for the next whole crawl.", MAX_NEW_URLS)
        ids, room = list(dict.fromkeys(targets + new[:room])), max(room - len(new), 0)
    visitor.notices.report()
    return keys
