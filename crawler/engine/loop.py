"""The crawl loop: take a URL, ask the rules, fetch, parse, record, until nothing is left or a limit is reached."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from crawler.engine.budget import Budget
from crawler.engine.health import Health
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.study import Study
from crawler.engine.visitor import Visitor
from crawler.reasons import FAILURES, Reason
from crawler.store.database import Database
from crawler.store.frontier import Job
from crawler.store.pages import StoredPage
from crawler.store.record import Limit, load_fetched, save_fetched
from crawler.store.shapes import save_tallies
from crawler.store.tables import Tables
from crawler.threads import in_thread
from crawler.urls.relations import counts_on, first_page

_COMMIT_EVERY_S = 1.0
_TICK_S = 0.2
_WIND_DOWN_S = 2.0
_ERRORS = FAILURES | {Reason.NOT_FOUND, Reason.HTTP_ERROR}


@dataclass(frozen=True, slots=True)
class Progress:
    done: int  # URLs fetched by this run.
    queued: int
    errors: int


@dataclass(frozen=True, slots=True)
class Watchers:
    progress: Callable[[Progress], None] | None = None
    page: Callable[[str, int, StoredPage, Reason], Awaitable[None]] | None = None  # Its path and depth first.


async def _cancel(tasks: Iterable[asyncio.Task[None]]) -> None:
    if tasks := list(tasks):
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


class CrawlLoop:
    def __init__(
        self, site: Site, db: Database, tables: Tables, study: Study, watchers: Watchers, budget: Budget | None
    ) -> None:
        self._site, self._db, self._urls, self._frontier, self._study = site, db, tables.urls, tables.frontier, study
        self._settings, self._watchers, self._budget = site.settings, watchers, budget
        self._health = Health(site)
        self._recorder = Recorder(site, tables, study)
        self._visitor = Visitor(site, tables, study, self._recorder, self._on_recorded)
        self._done = self._errors = 0
        self._fetched = load_fetched(db)
        self._is_state_busy = False
        self.has_had_304 = False
        self._tasks: dict[asyncio.Task[None], Job] = {}
        self._crashed: BaseException | None = None
        self._wake = asyncio.Event()
        # Pages being parsed or waiting to be retried hold no connection, so more are under way than --concurrency.
        self._window = 2 * site.settings.concurrency + 8
        self._second_chances: list[Callable[[], Sequence[int]]] = [self._urls.respell_not_found, self._refused]

    async def run(self, max_pages: int | None) -> Limit | None:
        """Returns the setting that stopped the crawl, or None if it reached its end."""
        ticker = asyncio.create_task(self._tick())
        ticker.add_done_callback(self._finished)
        try:
            if self._budget:
                await self._without_commits(in_thread(self._budget.walk, self._rules_out))
            stopped_by = await self._dispatch(max_pages, time.monotonic() + (self._settings.max_time or float("inf")))
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_WIND_DOWN_S)
            if self._crashed:
                raise self._crashed
            await self._visitor.release_waiting()
            if stopped_by and self._budget:
                await _cancel(self._tasks)
                await self._without_commits(in_thread(self._budget.end, self._rules_out))
            self._report_progress()
            self._visitor.notices.report()
            return stopped_by
        finally:
            await _cancel([ticker, *self._tasks])
            # An unexpected error may have struck between two writes that belong together.
            if self._crashed:
                self._db.rollback()
            else:
                save_tallies(self._db, self._study.yields.worth_keeping())
                self._commit()

    def _rules_out(self, job: Job) -> bool:
        if objection := self._study.rule_against(job):
            self._recorder.not_fetched(job, objection)
        return bool(objection)

    def _is_to_fetch(self, job: Job) -> bool:
        """If it is not, the job is settled here."""
        study, budget = self._study, self._budget
        if budget and not study.rule_against(job) and budget.holds_back(job):
            return False
        if (objection := study.objection(job)) and not (objection.pattern and study.samples(job)):
            self._recorder.not_fetched(job, objection)
            return False
        return not (budget and budget.puts_off(job))

    async def _dispatch(self, max_pages: int | None, deadline: float) -> Limit | None:
        is_capped, skipped = False, 0
        while not self._crashed:
            if self._done > 1 and time.monotonic() >= deadline and self._frontier.queued:
                return "max_time"
            may_go_on = len(self._tasks) < self._window and not self._health.is_in_doubt and not is_capped
            may_go_on = may_go_on and not self._study.is_review_due and not self._waits_for_a_list()
            if may_go_on and (job := self._frontier.take()):
                if not self._is_to_fetch(job):
                    if (skipped := skipped + 1) % 1000 == 0:
                        await asyncio.sleep(0)
                elif not (is_capped := max_pages is not None and self._fetched >= max_pages):
                    self._fetched += 1
                    task = asyncio.create_task(self._visit(job))
                    task.add_done_callback(self._finished)
                    self._tasks[task] = job
            elif may_go_on and self._budget and self._budget.give_turn():
                continue
            elif self._tasks and self._health.is_silent:
                await self._health.end_silence()
            elif self._tasks:
                self._wake.clear()
                await self._wake.wait()
            elif self._health.failures_in_a_row:
                await self._check_site(deadline)
            elif is_capped:
                return "max_pages"
            elif self._study.is_review_due:
                await self._without_commits(self._study.review())
            elif not await self._find_more():
                break
        return None

    def _waits_for_a_list(self) -> bool:
        """A list's further pages go first, or its filters would seem to be the only way to their items."""
        frontier = self._frontier
        if not (next_job := frontier.peek()) or frontier.has_real_link(next_job.id):
            return False
        under_way = (job for job in self._tasks.values() if frontier.has_real_link(job.id))
        return any(first_page(job.path) or counts_on(job.path, job.parent or "") for job in under_way)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.pop(task, None)
        if not task.cancelled():
            self._crashed = task.exception() or self._crashed
        self._wake.set()

    async def _tick(self) -> None:
        committed = time.monotonic()
        while not self._crashed:
            self._report_progress()
            self._site.fetcher.warn_if_days_long(self._frontier.queued)
            if time.monotonic() - committed >= _COMMIT_EVERY_S and not self._is_state_busy:
                self._commit()
                committed = time.monotonic()
            self._wake.set()
            await asyncio.sleep(_TICK_S)

    def _report_progress(self) -> None:
        if self._watchers.progress:
            self._watchers.progress(Progress(self._done, self._frontier.queued, self._errors))

    def _commit(self) -> None:
        save_fetched(self._db, self._fetched - len(self._tasks))
        self._db.commit()

    async def _check_site(self, deadline: float) -> None:
        def requeue(ids: Iterable[int]) -> None:
            self._fetched -= self._frontier.requeue(ids)

        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic() + _WIND_DOWN_S if self._settings.max_time else None):
                await self._health.check(requeue)

    async def _find_more(self) -> bool:
        if self._study.release(is_thorough=False) or self._frontier.release_seeds():
            return True
        if await self._visitor.release_waiting():
            return True
        if self._budget and self._budget.begin_next_stage():
            return True
        while self._second_chances:
            if count := self._frontier.requeue(self._second_chances.pop(0)()):
                self._fetched -= count
                return True
        if not self._study.has_news:
            return False
        await self._without_commits(self._study.review())
        return self._study.release(is_thorough=True) > 0

    async def _without_commits(self, step: Awaitable[None]) -> None:
        """For a step that uses the state from another thread."""
        self._is_state_busy = True
        try:
            await step
        finally:
            self._is_state_busy = False

    def _refused(self) -> Sequence[int]:
        """Pages that were turned away while the pace was still too high get another turn at the pace that works."""
        has_hope = self._settings.retries and self._site.fetcher.has_recovered_from_strain
        return self._frontier.refused() if has_hope else ()

    async def _visit(self, job: Job) -> None:
        reply = await self._visitor.fetch(job)
        self._health.note(job, reply)
        self.has_had_304 |= reply.status == 304
        await self._visitor.record(job, reply)

    async def _on_recorded(self, job: Job, page: StoredPage | None, reason: Reason) -> None:
        self._done += 1
        self._errors += reason in _ERRORS
        if page and self._watchers.page:
            await self._watchers.page(job.path, self._frontier.links_away(job.id), page, reason)
