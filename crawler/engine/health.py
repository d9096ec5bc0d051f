"""Telling a site that is down, or has shut us out, from a few pages that fail."""

import asyncio
import logging
import time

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
        self.failures: list[int] = []  # Since the last success.
        self._began = self._last_success = time.monotonic()
        self._good_path = site.start_path
        self._last_failure = site.start_reply

    @property
    def is_in_doubt(self) -> bool:
        return len(self.failures) >= FAILURES_IN_A_ROW

    def note(self, job: Job, reply: Reply) -> None:
        if reply.reason in FAILURES and reply.reason is not Reason.UNREADABLE:
            self.failures.append(job.id)
            self._last_failure = reply
        elif reply.reason is None:
            self._last_success, self._good_path = time.monotonic(), job.path
            if not self.is_in_doubt:
                self.failures.clear()

    def take_failures(self) -> list[int]:
        if time.monotonic() - self._last_success > MAX_SILENCE_S:
            raise self._gave_up("No page has answered for ten minutes")
        failures, self.failures = self.failures, []
        return failures

    async def is_up(self) -> bool:
        """Asks again for the last page that worked."""
        reply = await self._site.get(self._good_path)
        if is_down := reply.reason in FAILURES:
            self._last_failure = reply
        return not is_down

    async def wait_until_up(self) -> None:
        """A long crawl is worth a long wait; a short one is cheaper to run again."""
        patience_s = min(max(self._last_success - self._began, LEAST_PATIENCE_S), MAX_SILENCE_S)
        log.warning("The site has stopped answering. Waiting up to %d s for it.", patience_s)
        until, pause_s = time.monotonic() + patience_s, 0.5
        while time.monotonic() < until:
            await asyncio.sleep(pause_s := min(2 * pause_s, 30, until - time.monotonic()))
            if await self.is_up():
                return
        raise self._gave_up("The site stopped answering in mid-crawl")

    def _gave_up(self, what: str) -> SiteError:
        return SiteError(f"{what}: {self._last_failure.trouble()} Nothing was dropped, and the next crawl resumes.")
