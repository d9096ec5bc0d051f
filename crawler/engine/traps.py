"""Ending endless sites. A family of URLs is judged by what it yields, never by its size.

A page is fruitful if it can be listed and has something new, or if it led to such a page. A URL that a page with
content of its own links to is vouched for, and only the rule on actions can hold it back. Every hold is looked at
again when the frontier runs dry, since a family may have redeemed itself by then.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED, Frontier, Job
from crawler.urls import families
from crawler.urls.rules import Rules

DEEP = 8  # Links from the start. Nearer pages are taken on trust unless their URL gives cause.
DEEP_IF_GENERATED = 4  # The same from date to date or token to token. An archive reaches its days in as many.
BARREN_BUDGET = 200
CREDIT_PER_FRUIT = 5
ACTION_BUDGET = 20
ACTION_SAMPLE = 16  # One in so many is fetched all the same, so that a family with a few real pages shows them.
DOUBTFUL_BUDGET = 20_000
_REMEMBERED_PHRASES = 200_000


class Tally(NamedTuple):
    barren: int = 0
    fruitful: int = 0

    def left(self, budget: int) -> int:
        return budget + CREDIT_PER_FRUIT * self.fruitful - self.barren


def is_spent(wide: Tally, narrow: Tally, *, is_refinement: bool) -> bool:
    """One script may serve a calendar and a catalogue, so a spent family still tries each new set of parameters."""
    if wide.left(BARREN_BUDGET) > 0 or narrow.left(0) > 0:
        return False
    return is_refinement or narrow != Tally() or wide.left(2 * BARREN_BUDGET) <= 0


def is_idle_action(tally: Tally, path: str) -> bool:
    return not tally.fruitful and tally.barren >= ACTION_BUDGET and crc32(path.encode()) % ACTION_SAMPLE != 0


class Traps:
    def __init__(self, db: Database, frontier: Frontier, rules: Rules) -> None:
        self._db, self._frontier, self._rules = db, frontier, rules
        self._this_year = time.gmtime().tm_year
        self._seen: set[int] = set()

    def is_suspect(self, job: Job) -> bool:
        """Whether the page must show something new to count as content. Ordinary pages are spared that cost."""
        depth = self._depth(job)
        return (
            depth > DEEP
            or (depth > DEEP_IF_GENERATED and all(map(families.looks_generated, (job.path, job.parent_path))))
            or families.is_combination(job.path, job.parent_path)
            or families.is_far_date(job.path, self._this_year)
        ) and self._rules.may_be_trap(job.path)

    def _depth(self, job: Job) -> int:
        return self._frontier.depths[job.id] % UNLINKED

    def is_on_trial(self, job: Job) -> bool:
        """Whether fetching the URL draws on its family's budget."""
        if self._frontier.vouched[job.id] or job.parent is None or not self._rules.may_be_trap(job.path):
            return False
        return self.is_suspect(job) or families.is_variation(job.path, job.parent_path)

    def _action(self, job: Job) -> str | None:
        if "?" in job.path and families.is_action(job.path, job.parent_path) and self._rules.may_be_trap(job.path):
            return families.narrow_family(job.path)
        return None

    def holding(self, job: Job) -> str | None:
        """The family on whose account the URL is not fetched."""
        if job.seed:
            return None
        if (action := self._action(job)) and is_idle_action(self._tally("action " + action), job.path):
            return action
        if self.is_on_trial(job):
            name = families.family(job.path, job.parent_path)
            narrow = self._tally("narrow " + families.narrow_family(job.path))
            if is_spent(self._tally(name), narrow, is_refinement=families.adds_parameters(job.path, job.parent_path)):
                return name
        return None

    def has_news(self, phrases: Sequence[int]) -> bool:
        """Whether any of these digests is new. Forgetting keeps memory flat, and errs on the side of a real page."""
        if len(self._seen) > _REMEMBERED_PHRASES:
            self._seen.clear()
        before = len(self._seen)
        self._seen.update(phrases)
        return len(self._seen) > before

    def account(self, job: Job, outcome: Reason, *, has_content: bool = False, has_news: bool = False) -> None:
        """Books a fetched URL to its families."""
        names = []
        if self.is_on_trial(job):
            names = [families.family(job.path, job.parent_path), "narrow " + families.narrow_family(job.path)]
            if outcome is Reason.OK and not has_content:
                has_content = families.is_numbered_item(job.path, job.parent_path) and self._gets_benefit(names[0])
            elif not has_content and has_news and self._goes_on_with_a_list(job) and self._gets_benefit(names[0]):
                names = []
        # A page that is missing or failing says nothing about its siblings.
        if (outcome in (Reason.OK, Reason.NOINDEX, Reason.CANONICAL, Reason.DUPLICATE)) and (a := self._action(job)):
            if outcome is Reason.OK:
                self._book(["action " + a], fruitful=1)
            else:
                names.append("action " + a)
        if has_content:
            self._book(names, fruitful=1)
            if not self._frontier.vouched[job.id] or job.hops:
                self._redeem(job.parent)
        elif names:
            self._book(names, barren=1)
            self._db.execute("UPDATE visits SET charged = ? WHERE id = ?", ("\n".join(names), job.id))

    def _goes_on_with_a_list(self, job: Job) -> bool:
        return self._depth(job) > DEEP and families.turns_page(job.path, job.parent_path)

    def _gets_benefit(self, name: str) -> bool:
        """Numbered items and long unlisted lists pass for real, up to a point: they could be made up without end."""
        self._book(["doubtful " + name], barren=1)
        return self._tally("doubtful " + name).barren <= DOUBTFUL_BUDGET

    def _redeem(self, url_id: int | None) -> None:
        """Credits the page that led to content, and refunds the barren pages that led to that one."""
        credit = 1
        while url_id is not None:
            charged, parent, outcome = self._db.execute(
                "SELECT charged, parent, outcome FROM visits WHERE id = ?", (url_id,)
            ).fetchone()
            if charged:
                self._book(charged.split("\n"), barren=-1, fruitful=credit)
                self._db.execute("UPDATE visits SET charged = NULL WHERE id = ?", (url_id,))
            if outcome != Reason.REDIRECT:
                if not charged:
                    return
                credit = 0
            url_id = parent

    def _tally(self, name: str) -> Tally:
        row = self._db.execute("SELECT barren, fruitful FROM families WHERE name = ?", (name,)).fetchone()
        return Tally(*row or ())

    def _book(self, names: list[str], *, barren: int = 0, fruitful: int = 0) -> None:
        for name in names:
            self._db.execute(
                "INSERT INTO families VALUES (?1, ?2, ?3) "
                "ON CONFLICT (name) DO UPDATE SET barren = barren + ?2, fruitful = fruitful + ?3",
                (name, barren, fruitful),
            )

    def release(self) -> int:
        """Queues again what no longer deserves to be held."""
        jobs = self._frontier.jobs(self._frontier.with_outcome(Reason.TRAP))
        free = [job.id for job in jobs if not self.holding(job) and (job.seed or not self._rules.repeating(job.path))]
        return self._frontier.requeue(free)

    def condemn(self) -> None:
        """Leaves out the dull pages that it took to recognise a trap."""
        cut = set(self._db.column("SELECT DISTINCT detail FROM visits WHERE outcome = 'trap'"))
        if not cut:
            return
        dull = """SELECT id, charged FROM visits
                  WHERE outcome = 'ok' AND charged NOT NULL AND id NOT IN (SELECT id FROM seeds)"""
        for url_id, charged in self._db.execute(dull).fetchall():
            if (name := charged.partition("\n")[0]) in cut and not self._frontier.vouched[url_id]:
                self._db.execute("UPDATE visits SET verdict = 'trap', verdict_detail = ? WHERE id = ?", (name, url_id))
