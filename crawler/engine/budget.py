"""Spending --max-pages or --max-time on a site that is known.

The crawl first walks the site without a request: each URL's last answer stands in for it, and a URL that has none is
put off. Then URLs get their turns, in the stages of `Budget._stages`. A new link is followed as soon as it is found.
"""

from array import array
from collections.abc import Callable, Iterator
from typing import Protocol

from crawler.engine import schedule
from crawler.learning.pages import Standing
from crawler.reasons import Reason
from crawler.store.checks import LastAnswer
from crawler.store.frontier import Job, Outcome
from crawler.store.tables import Tables
from crawler.threads import interruptible

_PUT_OFF = Outcome(Reason.NOT_REACHED)


class Judge(Protocol):
    """What the budget needs of `Study`."""

    def recall(self, job: Job, reason: Reason, standing: Standing | None) -> None: ...
    def is_unpromising(self, job: Job) -> bool: ...


class Budget:
    def __init__(self, tables: Tables, judge: Judge, against: Callable[[Job], Outcome | None], size: int) -> None:
        """`size` is how many URLs the run expects to ask. `against` applies today's rules to a stored page."""
        self._frontier, self._checks, self._judge, self._against = tables.frontier, tables.checks, judge, against
        self._size, self._unpromising_left = size, schedule.most_unpromising(size)
        self._has_turn = bytearray(tables.urls.last_id + 1)  # By id. Later ids are new, so they have no answer.
        self._stage: Iterator[int] = iter(())
        self._later_stages = self._stages()
        self._has_spare = False

    def _stages(self) -> Iterator["array[int]"]:
        checks = self._checks
        yield array("I", [self._frontier.start, *schedule.lively(checks.hottest(), self._size)])
        yield checks.put_off()
        while turns := array(
            "I", schedule.in_turn(checks.longest_unchecked(are_pages=True), checks.longest_unchecked(are_pages=False))
        ):
            yield turns
        self._has_spare = True
        yield checks.put_off()

    def give_turn(self) -> bool:
        """Queues just one URL, since the frontier has an order of its own. False at the end of a stage."""
        if (url_id := next(self._stage, None)) is None:
            return False
        if url_id < len(self._has_turn):
            self._has_turn[url_id] = 1
        self._frontier.requeue([url_id])
        return True

    def begin_next_stage(self) -> bool:
        """Call it when no request is under way, so that the links which one stage finds go before the next."""
        if (stage := next(self._later_stages, None)) is not None:
            self._stage = iter(stage)
        return stage is not None

    def holds_back(self, job: Job) -> bool:
        """Lets a known URL's last answer stand in, unless its turn has come."""
        return (
            not self._has_spare and job.id < len(self._has_turn) and not self._has_turn[job.id] and self._stand_in(job)
        )

    def puts_off(self, job: Job) -> bool:
        """Keeps a flood of new filters from using up the run."""
        if self._has_spare or job.seed or job.id == self._frontier.start:
            return False
        if not self._judge.is_unpromising(job) or self._checks.answer(job.id):
            return False
        self._unpromising_left -= 1
        if self._unpromising_left < 0:
            self._frontier.finish(job, _PUT_OFF)
        return self._unpromising_left < 0

    def walk(self, rules_out: Callable[[Job], bool]) -> None:
        """Settles all that is waiting, and all that its stored links lead to, without a request."""
        for job in interruptible(self._waiting()):
            if not rules_out(job) and not self._stand_in(job):
                self._frontier.finish(job, _PUT_OFF)

    def _waiting(self) -> Iterator[Job]:
        yield from iter(self._frontier.take, None)
        self._frontier.release_seeds()
        yield from iter(self._frontier.take, None)

    def end(self, rules_out: Callable[[Job], bool]) -> None:
        """The budget is spent. What has no answer is left waiting, as in any crawl that stops."""
        self._frontier.put_back_taken()
        self.walk(rules_out)
        self._frontier.requeue(self._frontier.with_outcome(Reason.NOT_REACHED))

    def _stand_in(self, job: Job) -> bool:
        answer, frontier = self._checks.answer(job.id), self._frontier
        if answer is None or (job.stored is None and (answer.is_followed or answer.outcome.reason is Reason.OK)):
            return False
        if answer.outcome.reason is Reason.OK and (outcome := self._against(job)):
            answer = answer._replace(outcome=outcome, standing=None, original=None)
        frontier.finish(
            job, answer.outcome, answer.target, is_followed=answer.is_followed, is_failing=answer.is_failing
        )
        frontier.mark_stand_in(job.id, answer.standing, answer.original)
        self._judge.recall(job, answer.outcome.reason, answer.standing)
        if answer.target:
            frontier.queue_target(job, answer.target)
        if job.stored and answer.is_followed:
            frontier.follow(job, job.stored, is_real=job.id == frontier.start or _is_real(answer))
        return True


def _is_real(answer: LastAnswer) -> bool:
    return answer.standing.is_real if answer.standing else bool(answer.is_failing)
