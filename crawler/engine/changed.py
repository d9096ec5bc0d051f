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
        check = _Check(site, tables)
        await check.run([tables.urls.add_seed(path, Seed.WANTED) for path in paths])
        await Dating(site, tables, most_loads=None, time_left_s=None).judge_changes()
    record = replace(last, robots_txt=record.robots_txt, filters=record.filters, requests=site.fetcher.requests)
    return Checked(CrawlResult(db, record), check.keys)


def _check_is_read_alike(last: CrawlRecord, new: CrawlRecord) -> None:
    def way(record: CrawlRecord) -> object:
        scope = record.scope
        return scope.origin, scope.public_origin, scope.folder, replace(record.reading, parser_version=0)

    if way(last) != way(new):
        raise InputError(
            "--changed would read the site in another way than the last crawl did. Give it that crawl's address and "
            "settings, or first crawl without --changed."
        )


class _Check:
    def __init__(self, site: Site, tables: Tables) -> None:
        self._site, self._tables, self._frontier = site, tables, tables.frontier
        self._visitor, self._reader = Visitor(site, tables), Rounds(site, tables)
        self._turns = asyncio.Semaphore(2 * site.settings.concurrency)
        self.keys: dict[int, str] = {}

    async def run(self, named: Sequence[int]) -> None:
        frontier, store, room = self._frontier, self._tables.judging, MAX_NEW_URLS
        ids = list(dict.fromkeys(named))
        while ids:
            visits = [asyncio.create_task(self._visit(job)) for job in frontier.take_these(ids)]
            try:
                await asyncio.gather(*visits)
            finally:
                for visit in visits:
                    visit.cancel()
            await self._visitor.release_held()
            await in_thread(judge_some, self._tables, self._site.rules, self._reader, array("I", self.keys))
            # What a page redirects to may have changed with it, and what it seems to copy may be its old address.
            targets = [target for target in store.targets(ids) if target not in self.keys]
            new = frontier.new_links(each for each in ids if each in named or not store.is_left_out(each))
            if len(new) > room:
                log.warning("Over %d new URLs are linked. The rest are left for the next whole crawl.", MAX_NEW_URLS)
            ids, room = list(dict.fromkeys(targets + new[:room])), max(room - len(new), 0)
        self._visitor.notices.report()

    async def _visit(self, job: Job) -> None:
        self.keys[job.id] = identity(job.path)
        if objection := self._visitor.objection(job):
            self._visitor.record(job, objection)
        else:
            async with self._turns:
                await self._visitor.read(job, await self._visitor.fetch(job))
