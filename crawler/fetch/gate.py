"""Sending each request in its turn, within the pace, and pausing when the site asks for it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from crawler.fetch.pace import BRIEF_PAUSE_S, Pace
from crawler.fetch.reply import Reply, Request, is_longest_pause
from crawler.reasons import WORTH_RETRYING

log = logging.getLogger(__name__)

_MAX_UNPARSED_BYTES = 24 << 20
_PAUSE_WORTH_A_WARNING_S = 30
_WAIT_FOR_DROPPED_REQUEST_S = 2.0
_REFUSALS = (429, 503)


class Gate:
    """Lets requests through in order, and tells the pace how they were answered."""

    def __init__(self, pace: Pace, send_now: Callable[[Request], Awaitable[Reply]]) -> None:
        self._pace, self._send_now = pace, send_now
        self._active = self._unparsed_bytes = 0
        self._opens_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._checking = asyncio.Lock()  # Nothing passes while it is held.

    async def send(self, request: Request, on_turn: Callable[[], object] | None = None) -> Reply:
        """`on_turn` is called if and when the wait is over."""
        if self._waiting or not self._try_to_pass():
            await self._wait_for_turn()
        try:
            if on_turn:
                on_turn()
            started, pace = time.monotonic(), self._pace
            reply = await (self._send_for_page(request) if request.is_from_browser else self._send_now(request))
            if request.is_aside or reply.is_final:  # A folder's rule, say, which no pace would change.
                return reply
            if reply.status in _REFUSALS:
                pace.refused(reply, started, time.monotonic())
                if reply.retry_after_s:
                    await self._heed_retry_after(reply, started)
            elif reply.status and reply.reason not in WORTH_RETRYING:
                # A page's data may take far longer than its HTML, which would look like a server that slows down.
                pace.answered(
                    reply.url, started, time.monotonic(), None if request.is_from_browser else reply.latency_s
                )
                if reply.reason is None and not request.is_from_browser and not request.into:
                    pace.good_url = reply.url
        finally:
            self._leave()
        if self._waiting:
            await asyncio.sleep(0)  # The next request goes out first, so the server works while we read this answer.
        return reply

    def pause(self, seconds: float) -> None:
        self._opens_at = max(self._opens_at, time.monotonic() + seconds)

    @contextmanager
    def awaiting_parser(self, reply: Reply) -> Iterator[None]:
        """While large bodies wait for a parser, no more are fetched."""
        self._unparsed_bytes += (size := len(reply.body))
        try:
            yield
        finally:
            self._unparsed_bytes -= size
            self._admit()

    async def _send_for_page(self, request: Request) -> Reply:
        """A page may drop a request that the server is still at work on, so it keeps its place a little longer."""
        sending = asyncio.ensure_future(self._send_now(request))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            await asyncio.wait([sending], timeout=_WAIT_FOR_DROPPED_REQUEST_S)
            raise
        finally:
            sending.cancel()

    async def _heed_retry_after(self, reply: Reply, started: float) -> None:
        pause_s, now = reply.retry_after_s, time.monotonic()
        if self._pace.pauses_all_unchecked(reply, started, now) or await self._is_site_down(reply, started):
            level = logging.WARNING if pause_s > _PAUSE_WORTH_A_WARNING_S or is_longest_pause(pause_s) else logging.INFO
            log.log(level, "The site asks for a pause. Waiting %g s; the limit is 5 minutes.", pause_s)
            self._opens_at = max(self._opens_at, now + pause_s)
            reply.is_final |= is_longest_pause(pause_s)
        else:
            reply.is_final |= not self._pace.is_worth_waiting_for(reply)
            reply.retry_at = now + pause_s

    async def _is_site_down(self, refusal: Reply, started: float) -> bool:
        """Holds the other requests back, and asks for a page that has just answered well."""
        pace = self._pace
        async with self._checking:
            if pace.checked_at < started:  # Requests that were refused together share one check.
                rest_s = 0 if refusal.retry_after_s <= BRIEF_PAUSE_S or pace.blames_pages else BRIEF_PAUSE_S
                await asyncio.sleep(max(rest_s, pace.interval_s))
                check = await self._send_now(Request(pace.good_url or refusal.url))
                self.pause(pace.interval_s)
                pace.checked(time.monotonic(), is_down=check.reason in WORTH_RETRYING)
            return pace.is_down

    async def _wait_for_turn(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        if len(self._waiting) == 1:  # It may need a timer.
            self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._leave()
            raise

    def _leave(self) -> None:
        self._active -= 1
        self._admit()

    def _has_room(self) -> bool:
        return (
            self._active < self._pace.concurrency
            and self._unparsed_bytes < _MAX_UNPARSED_BYTES
            and not self._checking.locked()
        )

    def _try_to_pass(self) -> bool:
        if not self._has_room() or (now := time.monotonic()) < self._opens_at:
            return False
        self._active += 1
        self._opens_at = now + self._pace.interval_s
        return True

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            if self._waiting[0].cancelled():
                self._waiting.popleft()
            elif self._try_to_pass():
                self._waiting.popleft().set_result(None)
            else:
                wait_s = self._opens_at - time.monotonic()
                self._timer = self._timer or asyncio.get_running_loop().call_later(wait_s, self._reopen)
                return

    def _reopen(self) -> None:
        self._timer = None
        self._admit()
