"""Sending each request in its turn, and slowing down or pausing as the answers require."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from crawler.fetch.gate import Gate
from crawler.fetch.reply import Reply, is_longest_pause
from crawler.fetch.request import Request
from crawler.reasons import WORTH_RETRYING

log = logging.getLogger(__name__)

BRIEF_PAUSE_S = 3.0
_LONGEST_WAIT_FOR_ONE_PAGE_S = 10.0
_PAUSE_WORTH_A_WARNING_S = 30
_WAIT_FOR_DROPPED_REQUEST_S = 2.0
_REFUSALS = (429, 503)
_REMEMBERED_REFUSALS = 2_000


class Throttle:
    def __init__(self, send: Callable[[Request], Awaitable[Reply]], gate: Gate, retries: int) -> None:
        self._retries = retries
        self._send = send
        self._gate = gate
        self._pace = gate.pace
        self._refused: dict[str, int] = {}  # How often in a row each URL was refused, oldest first.
        self._has_served_a_refused_url = False
        self._good_url: str | None = None
        self._first_paused_at = float("inf")  # Since a refused URL was last served.
        self._checking = asyncio.Lock()
        self._checked_at = float("-inf")
        self._is_site_down = False
        self._has_waited_in_vain = False

    async def send(self, request: Request, on_turn: Callable[[], object] | None = None) -> Reply:
        await self._gate.enter()
        try:
            if on_turn:
                on_turn()
            started = time.monotonic()
            reply = await (self._send_for_page(request) if request.is_from_browser else self._send(request))
            if reply.status in _REFUSALS:
                await self._heed_refusal(reply, started)
            elif reply.status and reply.reason not in WORTH_RETRYING:
                self._note_answer(request, reply, started)
            return reply
        finally:
            self._gate.leave()

    async def _send_for_page(self, request: Request) -> Reply:
        """A page may drop a request that the server is still at work on, so it keeps its place a little longer."""
        sending = asyncio.ensure_future(self._send(request))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            await asyncio.wait([sending], timeout=_WAIT_FOR_DROPPED_REQUEST_S)
            raise
        finally:
            sending.cancel()

    def _note_answer(self, request: Request, reply: Reply, started: float) -> None:
        if request.url in self._refused:
            del self._refused[request.url]
            self._has_served_a_refused_url, self._has_waited_in_vain = True, False
            self._first_paused_at = float("inf")
            self._pace.confirm_strain()
        # A page's data may take far longer than its HTML, which would look like a server that slows down.
        self._pace.answered(started, time.monotonic(), None if request.is_from_browser else reply.latency_s)
        if reply.reason is None and not request.is_from_browser and not request.into:
            self._good_url = request.url

    async def _heed_refusal(self, reply: Reply, started: float) -> None:
        earlier_refusals = self._refused.get(reply.url, 0)
        self._refused[reply.url] = earlier_refusals + 1
        if len(self._refused) > _REMEMBERED_REFUSALS:
            del self._refused[next(iter(self._refused))]
        if earlier_refusals > self._retries and not self._has_served_a_refused_url:
            reply.is_final = True  # The crawl gave the page another turn, on a site where no retry has helped yet.
        else:
            self._pace.strained(started, time.monotonic(), is_rate_limit=reply.status == 429)
        if earlier_refusals:
            self._pace.refused_again()
        if reply.retry_after_s:
            await self._heed_retry_after(reply, started, is_repeat=earlier_refusals > 0)

    async def _heed_retry_after(self, reply: Reply, started: float, *, is_repeat: bool) -> None:
        pause_s = reply.retry_after_s
        resumes_at = time.monotonic() + pause_s
        # A 429 is about us. A 503 may be about one page or section, such as a shop in maintenance.
        if reply.status == 429 or await self._is_pause_for_all(reply.url, pause_s, started):
            level = logging.WARNING if pause_s > _PAUSE_WORTH_A_WARNING_S or is_longest_pause(pause_s) else logging.INFO
            log.log(level, "The site asks for a pause. Waiting %g s; the limit is 5 minutes.", pause_s)
            self._gate.pause(resumes_at - time.monotonic())
            reply.is_final |= is_longest_pause(pause_s)
        else:
            self._has_waited_in_vain |= is_repeat
            reply.is_final |= self._has_waited_in_vain or pause_s > _LONGEST_WAIT_FOR_ONE_PAGE_S
            reply.retry_at = resumes_at

    async def _is_pause_for_all(self, url: str, pause_s: float, started: float) -> bool:
        """Holds the other requests back, and asks for a page that has just answered well."""
        if self._good_url in (None, url):
            return True
        is_brief = pause_s <= BRIEF_PAUSE_S
        self._first_paused_at = min(self._first_paused_at, time.monotonic())
        if is_brief and started < self._first_paused_at:
            return True  # One brief pause costs little, and may be all that the site needs.
        async with self._checking:
            if self._checked_at < started:  # Requests that were refused together share one check.
                with self._gate.closed():
                    rest_s = 0 if is_brief or self._pace.blames_pages else BRIEF_PAUSE_S
                    await asyncio.sleep(max(rest_s, self._pace.interval_s))
                    check = await self._send(Request(self._good_url or url))
                    self._gate.pause(self._pace.interval_s)
                self._checked_at, self._is_site_down = time.monotonic(), check.reason in WORTH_RETRYING
                if self._is_site_down:
                    self._pace.confirm_strain()
                else:
                    self._pace.blame_pages()
            return self._is_site_down
