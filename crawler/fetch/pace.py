"""How fast to ask: the policy follows the server, and a gate holds every request to it."""

import asyncio
import time
from collections import deque

SUCCESSES_PER_STEP = 20
MAX_BACK_OFF_S = 10.0
_MAX_UNPARSED_BYTES = 24 << 20


class Pace:
    """Halves on a sign of strain and recovers step by step, as TCP does. All times are on the monotonic clock."""

    def __init__(self, concurrency: int, least_interval_s: float = 0.0) -> None:
        self.concurrency = self._most = concurrency
        self.least_interval_s = least_interval_s
        self._back_off_s = 0.0
        self._cut_at = float("-inf")
        self._successes = 0  # Since the last change.
        self._answered_since_cut = True
        self.has_recovered_from_strain = False
        self._usual_latency_s: float | None = None
        self._recent_latency_s = 0.0

    @property
    def interval_s(self) -> float:
        return max(self.least_interval_s, self._back_off_s)

    def strained(self, started: float, now: float) -> None:
        if started <= self._cut_at:
            return  # It was sent at the old pace, which is already cut.
        if self.concurrency > 1:
            self.concurrency //= 2
        elif self._answered_since_cut:
            # One at a time is still too many, so this is a rate limit. Pages that only ever fail say nothing of it.
            self._back_off_s = min(max(2 * self._back_off_s, 0.05), MAX_BACK_OFF_S)
        self._cut_at, self._successes, self._answered_since_cut = now, 0, False

    def answered(self, started: float, now: float, latency_s: float) -> None:
        self.has_recovered_from_strain |= not self._answered_since_cut
        self._answered_since_cut = True
        if self._is_slowing(latency_s):
            if self.concurrency > 1:
                self.strained(started, now)
            return
        if self._back_off_s:
            self._back_off_s = self._back_off_s * 0.97 if self._back_off_s > 0.01 else 0.0
        elif self.concurrency < self._most:
            self._successes += 1
            if self._successes >= SUCCESSES_PER_STEP:
                self.concurrency, self._successes = self.concurrency + 1, 0

    def _is_slowing(self, latency_s: float) -> bool:
        usual = latency_s if self._usual_latency_s is None else self._usual_latency_s
        limit = max(3 * usual, usual + 0.25)
        # One slow page says little about the server, so it counts for no more than twice the limit.
        self._recent_latency_s += (min(latency_s, 2 * limit) - self._recent_latency_s) / 8
        # What a server takes for one request at a time is its nature, not strain.
        weight = 0.2 if self.concurrency == 1 else 0.05 if latency_s < usual else 0.001
        self._usual_latency_s = usual + (latency_s - usual) * weight
        return min(self._recent_latency_s, latency_s) > limit


class Gate:
    """Lets requests through in order, within the pace."""

    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self._active = 0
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

    @property
    def _has_room(self) -> bool:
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
