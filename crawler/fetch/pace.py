"""How fast to ask. No I/O; all times are on the monotonic clock."""

SUCCESSES_PER_STEP = 20
MAX_BACK_OFF_S = 10.0
_SIGNS_OF_BROKEN_PAGES = 3
_TOLERATED_SHARE_OF_503S = 0.25


class Pace:
    """Halves on a sign of strain and recovers step by step, as TCP does.

    A refusal (429 or 503) is taken for strain until the retries show otherwise. A strained server serves a retry as
    readily as any other request. If retries keep failing while new URLs are served, those pages are broken at any
    pace, and the cuts that they caused are undone.
    """

    def __init__(self, concurrency: int, least_interval_s: float = 0.0) -> None:
        self.concurrency = self._most = concurrency
        self.least_interval_s = least_interval_s
        self.has_recovered_from_strain = False
        self._back_off_s = 0.0
        self._cut_at = float("-inf")
        self._successes = 0  # Since the last change.
        self._answered_since_cut = True
        self._refused_share = 0.0  # Of about the last 16 answers.
        self._before_cuts: tuple[int, float] | None = None  # The concurrency and back-off, while strain is unproven.
        self._signs_of_broken_pages = 0
        self._answered_since_failed_retry = False
        self._usual_latency_s: float | None = None
        self._recent_latency_s = 0.0

    @property
    def interval_s(self) -> float:
        return max(self.least_interval_s, self._back_off_s)

    @property
    def blames_pages(self) -> bool:
        return self._signs_of_broken_pages >= _SIGNS_OF_BROKEN_PAGES

    def strained(self, started: float, now: float, *, is_rate_limit: bool = True) -> None:
        """A request was refused. Unless the site said that it limits our rate, a rare refusal spaces nothing out."""
        self._refused_share += (1 - self._refused_share) / 16
        self._before_cuts = self._before_cuts or (self.concurrency, self._back_off_s)
        if self.concurrency > 1 or is_rate_limit or self._refused_share > _TOLERATED_SHARE_OF_503S:
            self._cut(started, now)

    def refused_again(self) -> None:
        """A retry was refused too."""
        self._signs_of_broken_pages += self._answered_since_failed_retry
        self._answered_since_failed_retry = False

    def blame_pages(self) -> None:
        self._signs_of_broken_pages = _SIGNS_OF_BROKEN_PAGES

    def confirm_strain(self) -> None:
        """A refused URL was served after all, or a good one was refused. The cuts so far stay."""
        self._signs_of_broken_pages, self._before_cuts = 0, None

    def answered(self, started: float, now: float, latency_s: float | None) -> None:
        self.has_recovered_from_strain |= not self._answered_since_cut
        self._answered_since_cut = self._answered_since_failed_retry = True
        self._refused_share -= self._refused_share / 16
        if self.blames_pages and self._before_cuts:
            concurrency, back_off_s = self._before_cuts
            self.concurrency, self._back_off_s = max(self.concurrency, concurrency), min(self._back_off_s, back_off_s)
            self._before_cuts = None
        if latency_s is not None and self._is_slowing(latency_s):
            if self.concurrency > 1:
                self._before_cuts = None
                self._cut(started, now)
        elif self._back_off_s:
            self._back_off_s = self._back_off_s * 0.97 if self._back_off_s > 0.01 else 0.0
        elif self.concurrency < self._most:
            self._successes += 1
            if self._successes >= SUCCESSES_PER_STEP:
                self.concurrency, self._successes = self.concurrency + 1, 0

    def _cut(self, started: float, now: float) -> None:
        if started <= self._cut_at:
            return  # It was sent at the old pace, which is already cut.
        if self.concurrency > 1:
            self.concurrency //= 2
        elif self._answered_since_cut and not self.blames_pages:
            # One at a time is still too many, so this is a rate limit. An unbroken run of failures says nothing of it.
            self._back_off_s = min(max(2 * self._back_off_s, 0.05), MAX_BACK_OFF_S)
        self._cut_at, self._successes, self._answered_since_cut = now, 0, False

    def _is_slowing(self, latency_s: float) -> bool:
        usual = latency_s if self._usual_latency_s is None else self._usual_latency_s
        limit = max(3 * usual, usual + 0.25)
        # One slow page says little about the server, so it counts for no more than twice the limit.
        self._recent_latency_s += (min(latency_s, 2 * limit) - self._recent_latency_s) / 8
        # What a server takes for one request at a time is its nature, not strain.
        weight = 0.2 if self.concurrency == 1 else 0.05 if latency_s < usual else 0.001
        self._usual_latency_s = usual + (latency_s - usual) * weight
        return min(self._recent_latency_s, latency_s) > limit
