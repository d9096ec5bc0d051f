"""Telling a site that is down, or has shut us out, from a few pages that fail."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable

from crawler.engine.site import Site
from crawler.errors import SiteError
from crawler.fetch.reply import Reply
from crawler.reasons import FAILURES, Reason
from crawler.store.frontier import Job

log = logging.getLogger(__name__)

FAILURES_IN_A_ROW = 20
MAX_SILENCE_S = 600.0
LEAST_PATIENCE_S = 8.0
_MORE_TURNS = 2


class Health:
    def __init__(self, site: Site) -> None:
        self._site, self._pace = site, site.fetcher.pace
        self.failures_in_a_row = 0
        # Answers come out of order, so an outage's first victims may lie before the last success.
        self._recent_failures: deque[Job] = deque(maxlen=4 * site.settings.concurrency + 2 * FAILURES_IN_A_ROW)
        self._began = self._probed_at = time.monotonic()
        self._good_path = site.start_path  # Unlike the pace's `good_url`, it has been rendered too.
        self._turns: Counter[int] = Counter()

    @property
    def is_in_doubt(self) -> bool:
        return self.failures_in_a_row >= FAILURES_IN_A_ROW

    @property
    def is_silent(self) -> bool:
        heard_at = max(self._pace.answered_at, self._probed_at)
        return time.monotonic() - heard_at > MAX_SILENCE_S + self._pace.least_interval_s

    def note(self, job: Job, reply: Reply) -> None:
        if reply.reason in FAILURES and reply.reason is not Reason.UNREADABLE:
            self.failures_in_a_row += 1
            self._recent_failures.append(job)
        elif reply.reason is None:
            self._good_path = job.path
            if not self.is_in_doubt:
                self.failures_in_a_row = 0

    async def end_silence(self) -> None:
        """One request, past any pause: the ten minutes may have gone into waiting for a single page."""
        reply = await self._site.fetcher.probe(self._site.scope.origin + self._good_path)
        if reply.reason in FAILURES:
            raise _gave_up("No page has answered for ten minutes", reply)
        self._probed_at = time.monotonic()

    async def check(self, requeue: Callable[[Iterable[int]], None]) -> None:
        """After failures in a row: if they were the site's, not the pages' own, those pages have not had their turn."""
        # The turns are few, since one URL may be what trips a firewall each time.
        failed = [job for job in self._recent_failures if self._turns[job.id] < _MORE_TURNS]
        were_many, self.failures_in_a_row = self.is_in_doubt, 0
        self._recent_failures.clear()
        # A wall may leave the start page open, but it takes more than a few failures to believe in one.
        is_up = await self._answers(self._good_path) or (not were_many and await self._answers(self._site.start_path))
        if not is_up or (were_many and failed and await self._answers(failed[-1].path)):
            self._turns.update(job.id for job in failed)
            requeue(job.id for job in failed)
        if not is_up:
            await self._wait_until_up()

    async def _answers(self, path: str) -> bool:
        return (await self._site.get(path)).reason not in FAILURES

    async def _wait_until_up(self) -> None:
        """A long crawl is worth a long wait; a short one is cheaper to run again."""
        patience_s = min(max(self._pace.answered_at - self._began, LEAST_PATIENCE_S), MAX_SILENCE_S)
        log.warning("The site has stopped answering. Waiting up to %d s for it.", patience_s)
        until, pause_s = time.monotonic() + patience_s, 0.5
        while True:
            await asyncio.sleep(pause_s := min(2 * pause_s, 30, until - time.monotonic()))
            reply = await self._site.get(self._good_path)
            if reply.reason not in FAILURES:
                return
            if time.monotonic() >= until:
                raise _gave_up("The site stopped answering in mid-crawl", reply)


def _gave_up(what: str, failure: Reply) -> SiteError:
    return SiteError(f"{what}: {failure.trouble()} Nothing was dropped, and the next crawl resumes.")
