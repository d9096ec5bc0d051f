"""The one account of how the server is doing, and so of how fast to ask. No I/O; times are on the monotonic clock."""

from crawler.fetch.reply import Reply

SUCCESSES_PER_STEP = 20
MAX_BACK_OFF_S = 10.0
BRIEF_PAUSE_S = 3.0
_LONGEST_WAIT_FOR_ONE_PAGE_S = 10.0
_SIGNS_OF_BROKEN_PAGES = 3
_TOLERATED_SHARE_OF_503S = 0.25
_REMEMBERED_REFUSALS = 2_000
_NEVER = float("inf")


class Pace:
    """Halves on a sign of strain and recovers step by step, as TCP does.

    A refusal (429 or 503) is taken for strain until the retries show otherwise. A strained server serves a retry as
    readily as any other request. If retries keep failing while new URLs are served, those pages are broken at any
    pace, and the cuts that they caused are undone.
    """

    def __init__(self, concurrency: int, retries: int, least_interval_s: float = 0.0) -> None:
        self.concurrency = self._most = concurrency
        self.least_interval_s = least_interval_s  # What --rate or Crawl-delay asks for.
        self._back_off_s = 0.0
        self._cut_at = self.checked_at = -_NEVER
        self._successes = 0  # Since the last change.
        self._before_cuts: tuple[int, float] | None = None  # The concurrency and back-off, while strain is unproven.

        self.answered_at = 0.0
        self.good_url: str | None = None  # The last page that was served.
        self.has_recovered_from_strain = False  # It turned requests away, and then answered again.
        self._usual_latency_s: float | None = None
        self._recent_latency_s = 0.0

        self._retries = retries
        self._refusals: dict[str, int] = {}  # How often in a row each URL was refused, oldest first.
        self._refused_share = 0.0  # Of about the last 16 answers.
        self._retry_refused_at = 0.0
        self._signs_of_broken_pages = 0
        self._has_a_retry_helped = self._has_waited_in_vain = False
        self._first_paused_at = _NEVER  # Since a retry last helped.

        self.is_down = False  # As of `checked_at`.

    @property
    def interval_s(self) -> float:
        return max(self.least_interval_s, self._back_off_s)

    @property
    def blames_pages(self) -> bool:
        return self._signs_of_broken_pages >= _SIGNS_OF_BROKEN_PAGES

    def answered(self, url: str, started: float, now: float, latency_s: float | None) -> None:
        if self._refusals.pop(url, None):
            self._has_a_retry_helped, self._has_waited_in_vain, self._first_paused_at = True, False, _NEVER
            self._confirm_strain()
        self.has_recovered_from_strain |= self.answered_at <= self._cut_at
        self.answered_at = now
        self._refused_share -= self._refused_share / 16
        if self._before_cuts and self.blames_pages:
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

    def refused(self, reply: Reply, started: float, now: float) -> None:
        earlier_refusals = self._refusals.get(reply.url, 0)
        self._refusals[reply.url] = earlier_refusals + 1
        if len(self._refusals) > _REMEMBERED_REFUSALS:
            del self._refusals[next(iter(self._refusals))]
        if earlier_refusals > self._retries and not self._has_a_retry_helped:
            reply.is_final = True  # The crawl gave the page another turn, on a site where no retry has helped yet.
        else:
            self._refused_share += (1 - self._refused_share) / 16
            self._before_cuts = self._before_cuts or (self.concurrency, self._back_off_s)
            # Unless the site says that it limits our rate, a rare refusal spaces nothing out.
            if self.concurrency > 1 or reply.status == 429 or self._refused_share > _TOLERATED_SHARE_OF_503S:
                self._cut(started, now)
        if earlier_refusals:
            self._signs_of_broken_pages += self.answered_at > self._retry_refused_at
            self._retry_refused_at = now

    def pauses_all_unchecked(self, reply: Reply, started: float, now: float) -> bool:
        """Of a Retry-After. A 429 is about us, but a 503 may be about one section, such as a shop in maintenance."""
        if reply.status == 429 or self.good_url in (None, reply.url):
            return True
        self._first_paused_at = min(self._first_paused_at, now)
        # One brief pause costs little, and may be all that the site needs.
        return reply.retry_after_s <= BRIEF_PAUSE_S and started < self._first_paused_at

    def checked(self, now: float, *, is_down: bool) -> None:
        """`good_url` was asked for again, to learn whether the refusals are the whole site's."""
        self.checked_at, self.is_down = now, is_down
        if is_down:
            self._confirm_strain()
        else:
            self._signs_of_broken_pages = _SIGNS_OF_BROKEN_PAGES

    def is_worth_waiting_for(self, reply: Reply) -> bool:
        """Of a Retry-After that is about its own page only."""
        self._has_waited_in_vain |= self._refusals.get(reply.url, 0) > 1
        return not self._has_waited_in_vain and reply.retry_after_s <= _LONGEST_WAIT_FOR_ONE_PAGE_S

    def _confirm_strain(self) -> None:
        """A refused URL was served after all, or a good one was refused. The cuts so far stay."""
        self._signs_of_broken_pages, self._before_cuts = 0, None

    def _cut(self, started: float, now: float) -> None:
        if started <= self._cut_at:
            return  # It was sent at the old pace, which is already cut.
        if self.concurrency > 1:
            self.concurrency //= 2
        elif self.answered_at > self._cut_at and not self.blames_pages:
            # One at a time is still too many, so this is a rate limit. An unbroken run of failures says nothing of it.
            self._back_off_s = min(max(2 * self._back_off_s, 0.05), MAX_BACK_OFF_S)
        self._cut_at, self._successes = now, 0

    def _is_slowing(self, latency_s: float) -> bool:
        usual = latency_s if self._usual_latency_s is None else self._usual_latency_s
        limit = max(3 * usual, usual + 0.25)
        # One slow page says little about the server, so it counts for no more than twice the limit.
        self._recent_latency_s += (min(latency_s, 2 * limit) - self._recent_latency_s) / 8
        # What a server takes for one request at a time is its nature, not strain.
        weight = 0.2 if self.concurrency == 1 else 0.05 if latency_s < usual else 0.001
        self._usual_latency_s = usual + (latency_s - usual) * weight
        return latency_s > limit and self._recent_latency_s > limit
