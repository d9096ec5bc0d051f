"""Spending --max-pages or --max-time on a site that is known.

The crawl first walks the site without a request: each URL's last answer stands in for it, and a URL that has none is
put off. Then URLs get their turns, in the stages of `Budget._stages`.
Ages count published runs, not days, so a weekly crawl is scheduled like a nightly one.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from crawler.engine.visit import Visitor
from crawler.reasons import Reason, Verdict
from crawler.store.checks import Candidate
from crawler.store.frontier import Job
from crawler.store.tables import Tables
from crawler.threads import interruptible

_PUT_OFF = Verdict(Reason.NOT_REACHED)
_LIVELY_SHARE = 5  # One request in so many.
_LIVELY_ON_A_SMALL_BUDGET = 50  # A site's sections must fit, though never into more than half.
_NON_PAGE_SHARE = 10
_OVERDUE_RUNS, _OVERDUE_SHARE = 14, 5
SECOND_LOAD_SHARE = 50  # One request in so many may load a page again, to tell noise from an edit.


def most_lively(budget: int) -> int:
    return max(budget // _LIVELY_SHARE, min(budget // 2, _LIVELY_ON_A_SMALL_BUDGET))


def less_second_loads(max_pages: int, known: int) -> int:
    """A cap that cannot cover the site keeps room for the second loads that tell noise from edits."""
    return max_pages - max(max_pages // SECOND_LOAD_SHARE, 2 * (max_pages >= 10)) if max_pages < known else max_pages


def lively(hottest_first: Iterable[Candidate], budget: int) -> Iterator[int]:
    """The URLs that go before their turn. One with a heat of 1/3 is due every third run."""
    return islice((url.id for url in hottest_first if url.heat * url.age >= 1), most_lively(budget))


def overdue(oldest_first: Iterable[Candidate], budget: int) -> Iterator[int]:
    """The pages that go before new URLs, of which a site may have no end."""
    late = takewhile(lambda url: url.age > _OVERDUE_RUNS, oldest_first)
    return islice((url.id for url in late), budget // _OVERDUE_SHARE)


def in_turn(pages: Iterable[Candidate], non_pages: Iterable[Candidate]) -> Iterator[int]:
    """Merges two lists, the longest unchecked first. While pages wait, at most one turn in ten goes to a non-page."""
    non_pages = iter(non_pages)
    waiting, pages_in_a_row = next(non_pages, None), 0
    for page in pages:
        if waiting and waiting.age >= page.age and pages_in_a_row >= _NON_PAGE_SHARE - 1:
            yield waiting.id
            waiting, pages_in_a_row = next(non_pages, None), 0
        yield page.id
        pages_in_a_row += 1
    if waiting:
        yield waiting.id
        yield from (url.id for url in non_pages)


class Budget:
    def __init__(self, tables: Tables, visitor: Visitor, size: int) -> None:
        """`size` is how many URLs the run expects to ask."""
        self._frontier, self._checks, self._visitor, self._size = tables.frontier, tables.checks, visitor, size
        self._has_turn = bytearray(tables.urls.last_id + 1)  # By id. Later ids are new, so they have no answer.
        self._stages_left = self._stages()
        self._stage: Iterator[int] = iter(())

    def _stages(self) -> Iterator[Sequence[int]]:
        checks, size, oldest = self._checks, self._size, self._checks.longest_unchecked
        first = [self._frontier.start, *lively(checks.hottest(), size), *overdue(oldest(are_pages=True), size)]
        yield array("I", dict.fromkeys(first))
        yield checks.put_off()
        while turns := array("I", in_turn(oldest(are_pages=True), oldest(are_pages=False))):
            yield turns

    def give_turn(self) -> bool:
        """Queues just one URL, since the frontier has an order of its own. False at the end of a stage."""
        if (url_id := next(self._stage, None)) is None:
            return False
        if url_id < len(self._has_turn):
            self._has_turn[url_id] = 1
        self._frontier.choose([url_id])
        return True

    def begin_next_stage(self) -> bool:
        """Call it when no request is under way, so that the links which one stage finds go before the next."""
        if (stage := next(self._stages_left, None)) is not None:
            self._stage = iter(stage)
        return stage is not None

    def holds_back(self, job: Job) -> bool:
        """Lets a known URL's last answer stand in, unless its turn has come."""
        return job.id < len(self._has_turn) and not self._has_turn[job.id] and self._stand_in(job)

    def walk(self) -> None:
        """Settles all that is queued, and all that its stored links lead to, without a request."""
        for job in interruptible(self._queued()):
            if objection := self._visitor.objection(job):
                self._visitor.record(job, objection)
            elif self._stand_in(job):
                pass
            elif job.seed or job.hops or not job.parent or self._frontier.is_chosen(job.id):
                self._frontier.finish(job, _PUT_OFF)
            else:
                self._frontier.let_wait(job)

    def _queued(self) -> Iterator[Job]:
        yield from iter(self._frontier.take, None)
        self._frontier.release_seeds()
        yield from iter(self._frontier.take, None)

    def end(self) -> None:
        """The budget is spent. What has no answer is left queued, as in any crawl that stops."""
        self._frontier.put_back_taken()
        self.walk()
        self._frontier.requeue(self._frontier.with_outcome(Reason.NOT_REACHED))

    def _stand_in(self, job: Job) -> bool:
        if not (answer := self._checks.answer(job.id)):
            return False
        verdict, is_followed = answer
        if job.stored is None and (is_followed or verdict.reason is Reason.OK):
            return False
        self._visitor.record(job, verdict, job.stored if is_followed else None)
        self._frontier.mark_stand_in(job.id)
        return True
