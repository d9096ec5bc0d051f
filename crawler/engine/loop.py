"""The crawl loop: visit the queued URLs side by side, and call a round when none is left, until the end or a limit."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from crawler.engine.budget import Budget
from crawler.engine.health import Health
from crawler.engine.rounds import Rounds
from crawler.engine.site import Site
from crawler.engine.visit import Visitor
from crawler.reasons import FAILURES, Reason, Verdict
from crawler.store.frontier import Job
from crawler.store.pages import StoredPage
from crawler.store.record import Limit
from crawler.store.tables import Tables
from crawler.threads import in_thread

T = TypeVar("T")

_COMMIT_EVERY_S = 1.0
_TICK_S = 0.2
_WIND_DOWN_S = 2.0
LAST_REQUESTS_S = 5.0  # After --max-time, for those that the verdicts and the dates need.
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
    def __init__(self, site: Site, tables: Tables, watchers: Watchers, budget_size: int | None) -> None:
        self._site, self._db, self._urls, self._frontier = site, tables.db, tables.urls, tables.frontier
        self._settings, self._watchers = site.settings, watchers
        self._health, self._rounds = Health(site), Rounds(site, tables)
        self._visitor = Visitor(site, tables, self._on_answer)
        self._budget = None if budget_size is None else Budget(tables, self._visitor, budget_size)
        # With all that the last crawl had, the judge may find that nothing has changed.
        self._seeds_go_first = tables.judging.judged_digest is not None
        self._done = self._errors = 0
        self.fetched = int(tables.db.fact("fetched") or 0)  # With those of an interrupted run.
        self._is_state_busy = False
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
                await self._without_commits(in_thread(self._budget.walk))
                self._budget.begin_next_stage()
            deadline = time.monotonic() + (self._settings.max_time or float("inf"))
            self._rounds.deadline = deadline + LAST_REQUESTS_S if self._settings.max_time else None
            stopped_by = await self._dispatch(max_pages, deadline)
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_WIND_DOWN_S)
            if self._crashed:
                raise self._crashed
            if stopped_by:
                await self._stop()
            self._report_progress()
            self._visitor.notices.report()
            return stopped_by
        finally:
            await _cancel([ticker, *self._tasks])
            # An unexpected error may have struck between two writes that belong together.
            if self._crashed:
                self._db.rollback()
            else:
                self._commit()

    async def _stop(self) -> None:
        """Gives every URL that the crawl has met its verdict, though a limit has cut it short."""
        await _cancel(self._tasks)
        await self._visitor.release_held()
        if self._budget:
            await self._without_commits(in_thread(self._budget.end))
        self._frontier.release_seeds()  # So that they are on record as not reached.
        await self._without_commits(self._rounds.next(is_last=True))

    def _is_to_fetch(self, job: Job) -> bool:
        """If it is not, the job is settled here."""
        if objection := self._visitor.objection(job):
            self._visitor.record(job, objection)
        elif self._budget and self._budget.holds_back(job):
            pass
        elif self._rounds.need_not_wait(job):
            return True
        else:
            self._frontier.let_wait(job)
        return False

    async def _dispatch(self, max_pages: int | None, deadline: float) -> Limit | None:
        is_capped, skipped = False, 0
        while not self._crashed:
            if self._done > 1 and time.monotonic() >= deadline and self._frontier.queued:
                return "max_time"
            may_go_on = len(self._tasks) < self._window and not self._health.is_in_doubt and not is_capped
            if may_go_on and (job := self._frontier.take()):
                if not self._is_to_fetch(job):
                    if (skipped := skipped + 1) % 1000 == 0:
                        await asyncio.sleep(0)
                elif not (is_capped := max_pages is not None and self.fetched >= max_pages):
                    self.fetched += 1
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
            elif not await self._find_more():
                break
        return None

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
        self._db.set_fact("fetched", self.fetched - len(self._tasks))
        self._db.commit()

    async def _check_site(self, deadline: float) -> None:
        def requeue(ids: Iterable[int]) -> None:
            self.fetched -= self._frontier.choose(list(ids))

        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic() + _WIND_DOWN_S if self._settings.max_time else None):
                await self._health.check(requeue)

    async def _find_more(self) -> bool:
        if self._seeds_go_first and (self._frontier.release_seeds() or await self._visitor.release_held()):
            return True
        if await self._without_commits(self._rounds.next()) or self._frontier.release_seeds():
            return True
        if await self._visitor.release_held():
            return True
        if self._budget and self._budget.begin_next_stage():
            return True
        while self._second_chances:
            if count := self._frontier.choose(self._second_chances.pop(0)()):
                self.fetched -= count
                return True
        return await self._without_commits(self._rounds.next(is_last=True)) > 0

    async def _without_commits(self, step: Awaitable[T]) -> T:
        """For a step that uses the state from another thread."""
        self._is_state_busy = True
        try:
            return await step
        finally:
            self._is_state_busy = False

    def _refused(self) -> Sequence[int]:
        """Pages that were turned away while the pace was still too high get another turn at the pace that works."""
        has_hope = self._settings.retries and self._site.fetcher.pace.has_recovered_from_strain
        return self._frontier.refused() if has_hope else ()

    async def _visit(self, job: Job) -> None:
        reply = await self._visitor.fetch(job)
        self._health.note(job, reply)
        await self._visitor.read(job, reply)

    async def _on_answer(self, job: Job, verdict: Verdict, page: StoredPage | None) -> None:
        self._done += 1
        self._errors += verdict.reason in _ERRORS
        if page and self._watchers.page and verdict.reason is not Reason.REDIRECT:
            await self._watchers.page(job.path, self._frontier.links_away(job.id), page, verdict.reason)
