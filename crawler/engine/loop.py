"""The crawl loop: take a URL, ask the rules, fetch, parse, record, until nothing is left or a limit is reached."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from crawler.engine.conditions import conditions_for, has_header_directives
from crawler.engine.health import Health
from crawler.engine.notices import Notices
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.traps import Traps
from crawler.fetch.reply import Reply
from crawler.reasons import FAILURES, Reason
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED, Frontier, Job, Seed
from crawler.store.pages import StoredPage
from crawler.urls.rules import Objection

log = logging.getLogger(__name__)

_COMMIT_EVERY_S = 1.0
_TICK_S = 0.2
_WIND_DOWN_S = 2.0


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
        self.notices = Notices(is_rendering=site.settings.render)
        self._progress = Progress()
        self._fetched: int = db.recall("fetched") or 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._crashed: BaseException | None = None
        self._wake = asyncio.Event()
        # Pages being parsed or waiting to be retried hold no connection, so more are under way than --concurrency.
        self._window = 2 * site.settings.concurrency + 8
        self._second_chances = [frontier.try_other_spellings, self._retry_refused]

    async def run(self, deadline: float) -> str | None:
        """Returns the setting that stopped the crawl, or None if it reached its end."""
        ticker = asyncio.create_task(self._tick())
        ticker.add_done_callback(self._finished)
        try:
            stopped_by = await self._dispatch(deadline)
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_WIND_DOWN_S)
            if self._crashed:
                raise self._crashed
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

    async def _dispatch(self, deadline: float) -> str | None:
        max_pages, is_capped, skipped = self._settings.max_pages, False, 0
        while not self._crashed:
            if self._progress.done and time.monotonic() >= deadline and self._frontier.queued:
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
            elif self._tasks:
                self._wake.clear()
                await self._wake.wait()
            elif self._health.failures:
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
        """After failures in a row: are those pages failing, or is the site? If it is, they have not had their turn."""
        failed = self._health.take_failures()
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic() + _WIND_DOWN_S if self._settings.max_time else None):
                if not await self._health.is_up():
                    self._fetched -= self._frontier.requeue(failed)
                    await self._health.wait_until_up()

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
        if not self._settings.retries or not self._site.fetcher.gate.pace.has_recovered_from_strain:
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
        reply = await self._fetch(job)
        page, detail = job.stored if reply.status == 304 and not reply.reason else None, None
        if reply.is_page and self._arrived(job, reply):
            parsed = await self._site.parse(reply, wants_phrases=self._traps.is_suspect(job))
            if isinstance(parsed, str):
                reply.reason, reply.detail = Reason.UNREADABLE, parsed
            elif parsed.moved_to and not self._site.is_same(self._absolute(parsed.moved_to), job.path):
                reply.reason, reply.location = Reason.REDIRECT, self._absolute(parsed.moved_to)
            elif reply.is_cut_short and parsed.is_blank:
                reply.reason = Reason.TOO_LARGE
            else:
                page = self._recorder.store(job, reply, parsed)
                detail = "only its first 15 MB were read" if reply.is_cut_short else None
                self.notices.page(job.path, parsed)
            self.notices.limits(job.path, reply)
        self._progress.done += 1
        self._health.note(job, reply)
        if page is None:
            self._record_no_page(job, reply)
            return
        outcome = self._recorder.page(job, page, 200, detail)
        if self._watchers.page:
            await self._watchers.page(job, page, outcome)

    async def _fetch(self, job: Job) -> Reply:
        if job.id == self._frontier.start:
            return self._site.start_reply
        stored = job.stored
        # An unchanged shell says nothing of what its scripts load, and a dull page's words must be met again.
        if stored is None or self._settings.render or (stored.is_dull and self._traps.is_on_trial(job)):
            return await self._site.get(job.path)
        reply = await self._site.get(job.path, conditions_for(stored))
        return await self._site.get(job.path) if reply.status == 304 and has_header_directives(reply) else reply

    def _arrived(self, job: Job, reply: Reply) -> bool:
        """Whether the page that answered is the job's own, perhaps respelt. If not, the reply becomes a redirect."""
        if reply.url == self._site.scope.origin + job.path:
            return True
        if not self._site.is_same(reply.url, job.path):
            reply.reason, reply.status, reply.location = Reason.REDIRECT, reply.redirected_by or 200, reply.url
            return False
        self._frontier.respell(job, self._site.scope.locate(reply.url) or job.path)
        return True

    def _absolute(self, target: str) -> str:
        return self._site.scope.origin + target if target.startswith("/") else target

    def _record_no_page(self, job: Job, reply: Reply) -> None:
        if reply.location:
            is_local = not self._site.is_same(reply.location, job.path)  # Else it has moved to a twin of the site.
            target = self._site.scope.locate(reply.location) if is_local else None
            self._recorder.redirect(job, reply.redirected_by or reply.status, target or reply.location)
        elif not self._site.is_same(reply.url, job.path) and reply.reason is not Reason.REDIRECT_LOOP:
            self._recorder.redirect(job, reply.redirected_by, self._site.scope.locate(reply.url) or reply.url)
        else:
            reason = reply.reason or Reason.NOT_A_PAGE
            self._progress.errors += reason in FAILURES or reason in (Reason.NOT_FOUND, Reason.HTTP_ERROR)
            self._recorder.no_page(job, reason, reply.status, reply.detail or reply.media_type or None)
