"""Holding every request to the pace."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from crawler.fetch.pace import Pace

_MAX_UNPARSED_BYTES = 24 << 20


class Gate:
    """Lets requests through in order, within the pace."""

    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self._active = 0
        self._is_closed = False
        self._opens_at = 0.0
        self._unparsed_bytes = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self) -> None:
        if not self._waiting and self._try_to_pass():
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    def count_unparsed(self, change: int) -> None:
        """While large bodies wait for a parser, no more are fetched."""
        self._unparsed_bytes += change
        if change < 0:
            self._admit()

    @contextmanager
    def closed(self) -> Iterator[None]:
        self._is_closed = True
        try:
            yield
        finally:
            self._is_closed = False
            self._admit()

    @property
    def _has_room(self) -> bool:
        if self._is_closed:
            return False
        return self._active < self.pace.concurrency and self._unparsed_bytes < _MAX_UNPARSED_BYTES

    def pause(self, seconds: float) -> None:
        self._opens_at = max(self._opens_at, time.monotonic() + seconds)

    def slow_to(self, interval_s: float) -> None:
        self.pace.least_interval_s = max(self.pace.least_interval_s, interval_s)
        self.pause(interval_s)

    def _try_to_pass(self) -> bool:
        now = time.monotonic()
        if not self._has_room or now < self._opens_at:
            return False
        self._active += 1
        self._opens_at = now + self.pace.interval_s
        return True

    def _admit(self) -> None:
        while self._waiting:
            if self._waiting[0].cancelled():
                self._waiting.popleft()
            elif self._try_to_pass():
                self._waiting.popleft().set_result(None)
            else:
                if self._timer is None and self._has_room:
                    self._timer = asyncio.get_running_loop().call_later(self._opens_at - time.monotonic(), self._reopen)
                return

    def _reopen(self) -> None:
        self._timer = None
        self._admit()
