"""Telling a site that is down, or has shut us out, from a few pages that fail."""

import asyncio
import logging
import time
from collections import deque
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


class Health:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.failures_in_a_row = 0
        # Answers come out of order, so an outage's first victims may lie before the last success.
        self._recent_failures: deque[Job] = deque(maxlen=4 * site.settings.concurrency + 2 * FAILURES_IN_A_ROW)
        self._began = self._last_success = time.monotonic()
        self._good_path = site.start_path
        self._last_failure = site.start_reply
        self._has_had_another_turn = False  # Since the last success.

    @property
    def is_in_doubt(self) -> bool:
        return self.failures_in_a_row >= FAILURES_IN_A_ROW

    def note(self, job: Job, reply: Reply) -> None:
        if reply.reason in FAILURES and reply.reason is not Reason.UNREADABLE:
            self.failures_in_a_row += 1
            self._recent_failures.append(job)
            self._last_failure = reply
        elif reply.reason is None:
            self._last_success, self._good_path, self._has_had_another_turn = time.monotonic(), job.path, False
            if not self.is_in_doubt:
                self.failures_in_a_row = 0

    async def check(self, give_another_turn: Callable[[Iterable[int]], None]) -> None:
        """After failures in a row: if they were the site's, not the pages' own, those pages have not had their turn."""
        failed, were_many = list(self._recent_failures), self.is_in_doubt
        self._recent_failures.clear()
        self.failures_in_a_row = 0
        if time.monotonic() - self._last_success > MAX_SILENCE_S:
            give_another_turn(job.id for job in failed)
            raise self._gave_up("No page has answered for ten minutes")
        if not await self._answers(self._good_path):
            give_another_turn(job.id for job in failed)
            await self._wait_until_up()
        elif were_many and not self._has_had_another_turn and await self._answers(failed[-1].path):
            self._has_had_another_turn = True
            give_another_turn(job.id for job in failed)

    async def _answers(self, path: str) -> bool:
        reply = await self._site.get(path)
        if has_failed := reply.reason in FAILURES:
            self._last_failure = reply
        return not has_failed

    async def _wait_until_up(self) -> None:
        """A long crawl is worth a long wait; a short one is cheaper to run again."""
        patience_s = min(max(self._last_success - self._began, LEAST_PATIENCE_S), MAX_SILENCE_S)
        log.warning("The site has stopped answering. Waiting up to %d s for it.", patience_s)
        until, pause_s = time.monotonic() + patience_s, 0.5
        while time.monotonic() < until:
            await asyncio.sleep(pause_s := min(2 * pause_s, 30, until - time.monotonic()))
            if await self._answers(self._good_path):
                return
        raise self._gave_up("The site stopped answering in mid-crawl")

    def _gave_up(self, what: str) -> SiteError:
        return SiteError(f"{what}: {self._last_failure.trouble()} Nothing was dropped, and the next crawl resumes.")
