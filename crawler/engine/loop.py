"""The crawl loop: take a URL, ask the rules, fetch, parse, record, until nothing is left or a limit is reached."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from crawler.engine.health import Health
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.traps import Traps
from crawler.engine.visitor import Visitor
from crawler.reasons import FAILURES, Reason
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED, Frontier, Job, Seed
from crawler.store.pages import StoredPage
from crawler.store.record import Limit
from crawler.urls.rules import Objection

_COMMIT_EVERY_S = 1.0
_TICK_S = 0.2
_WIND_DOWN_S = 2.0
_ERRORS = FAILURES | {Reason.NOT_FOUND, Reason.HTTP_ERROR}


@dataclass(slots=True)
class Progress:
    done: int = 0
    queued: int = 0
    errors: int = 0


@dataclass(frozen=True, slots=True)
class Watchers:
    progress: Callable[[Progress], None] | None = None
    page: Callable[[Job, StoredPage, Reason], Awaitable[None]] | None = None


class CrawlLoop:
    def __init__(
        self, site: Site, db: Database, frontier: Frontier, traps: Traps, recorder: Recorder, watchers: Watchers
    ) -> None:
        self._site, self._db, self._frontier, self._traps, self._recorder = site, db, frontier, traps, recorder
        self._settings, self._watchers = site.settings, watchers
        self._health = Health(site)
        self._visitor = Visitor(site, frontier, traps, recorder)
        self._progress = Progress()
        self._fetched: int = db.recall("fetched") or 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._crashed: BaseException | None = None
        self._wake = asyncio.Event()
        # Pages being parsed or waiting to be retried hold no connection, so more are under way than --concurrency.
        self._window = 2 * site.settings.concurrency + 8
        self._second_chances = [frontier.try_other_spellings, self._retry_refused]

    async def run(self, deadline: float) -> Limit | None:
        """Returns the setting that stopped the crawl, or None if it reached its end."""
        ticker = asyncio.create_task(self._tick())
        ticker.add_done_callback(self._finished)
        try:
            stopped_by = await self._dispatch(deadline)
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_WIND_DOWN_S)
            if self._crashed:
                raise self._crashed
            self._visitor.notices.report()
            return stopped_by
        finally:
            for task in (tasks := [ticker, *self._tasks]):
                task.cancel()
            await asyncio.wait(tasks)
            # An unexpected error may have struck between two writes that belong together.
            if self._crashed:
                self._db.rollback()
            else:
                self._commit()

    async def _dispatch(self, deadline: float) -> Limit | None:
        max_pages, is_capped, skipped = self._settings.max_pages, False, 0
        while not self._crashed:
            if self._progress.done > 1 and time.monotonic() >= deadline and self._frontier.queued:
                return "max_time"
            may_go_on = len(self._tasks) < self._window and not self._health.is_in_doubt and not is_capped
            if may_go_on and (job := self._frontier.take()):
                if objection := self._objection(job):
                    self._recorder.not_fetched(job, *objection)
                    if (skipped := skipped + 1) % 1000 == 0:
                        await asyncio.sleep(0)
                elif not (is_capped := max_pages is not None and self._fetched >= max_pages):
                    self._fetched += 1
                    task = asyncio.create_task(self._visit(job))
                    task.add_done_callback(self._finished)
                    self._tasks.add(task)
            elif self._tasks and self._health.is_silent:
                await self._health.end_silence()
            elif self._tasks:
                self._wake.clear()
                await self._wake.wait()
            elif self._health.failures_in_a_row:
                await self._check_site(deadline)
            elif is_capped:
                return "max_pages"
            elif not self._find_more():
                break
        return None

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self._crashed = task.exception() or self._crashed
        self._wake.set()

    async def _tick(self) -> None:
        committed = time.monotonic()
        while not self._crashed:
            if self._watchers.progress:
                self._progress.queued = self._frontier.queued
                self._watchers.progress(self._progress)
            if time.monotonic() - committed >= _COMMIT_EVERY_S:
                self._commit()
                committed = time.monotonic()
            self._wake.set()
            await asyncio.sleep(_TICK_S)

    def _commit(self) -> None:
        self._db.remember("fetched", self._fetched - len(self._tasks))
        self._db.commit()

    async def _check_site(self, deadline: float) -> None:
        def requeue(ids: Iterable[int]) -> None:
            self._fetched -= self._frontier.requeue(ids)

        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic() + _WIND_DOWN_S if self._settings.max_time else None):
                await self._health.check(requeue)

    def _find_more(self) -> bool:
        if self._traps.release() or self._frontier.release_seeds():
            return True
        while self._second_chances:
            if count := self._second_chances.pop(0)():
                self._fetched -= count
                return True
        return False

    def _retry_refused(self) -> int:
        """Pages that were turned away while the pace was still too high get another turn at the pace that works."""
        if not self._settings.retries or not self._site.fetcher.has_recovered_from_strain:
            return 0
        refused = "SELECT id FROM visits WHERE outcome NOT NULL AND status IN (429, 503)"
        return self._frontier.requeue(list(self._db.column(refused)))

    def _objection(self, job: Job) -> Objection | None:
        if job.id == self._frontier.start:
            return None  # Its links are needed even if it is not to be listed.
        rules, max_depth = self._site.rules, self._settings.max_depth
        if objection := rules.objection(job.path):
            return objection
        if max_depth is not None and job.seed != Seed.WANTED and self._frontier.depths[job.id] % UNLINKED > max_depth:
            return Reason.TOO_DEEP, None
        if not job.seed and (objection := rules.repeating(job.path)):
            return objection
        family = self._traps.holding(job)
        return (Reason.TRAP, family) if family else None

    async def _visit(self, job: Job) -> None:
        reply = await self._visitor.fetch(job)
        self._health.note(job, reply)
        page, outcome = await self._visitor.record(job, reply)
        self._progress.done += 1
        self._progress.errors += outcome in _ERRORS
        if page and self._watchers.page:
            await self._watchers.page(job, page, outcome)
