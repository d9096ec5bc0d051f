"""Each URL's last published answer, when it was given, and how often the URL has had news.

A URL's heat is about how many checks a run it deserves. News adds to it, and every published run cools it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.reasons import FAILURES, Reason, Verdict
from crawler.store.database import Database, id_list

_COOLING = 0.93
_COLD = 0.02
_HEAT_OF_A_FIND = 20  # It has gained a link to a new page. That earns a check in each of the next 40 runs.
_HEAT_OF_A_CHANGE = 0.5  # An edit, or another answer than before. That earns two early checks.
# A first crawl cannot tell a section's front from an archive, so it goes by depth and by the pages first met there.
_HEAT_AT_FIRST_SIGHT = f"{_HEAT_OF_A_FIND} * min(count(*) / 4.0, 1) / max(it.links_away * it.links_away, 1)"

_ANSWER = "status, detail, target_url, is_read_in_part, is_followed"
_IS_ANSWERED = f"""(visits.outcome NOT NULL AND (visits.status NOT NULL
    OR visits.outcome IN ({", ".join(f"'{reason.value}'" for reason in sorted(FAILURES))})))"""
_IS_PAGE = """((visits.outcome = 'ok' OR visits.is_failing)
    AND NOT EXISTS (SELECT 1 FROM verdicts WHERE id = visits.id AND reason != 'ok'))"""
_BOTH = "FROM visits JOIN checks USING (id)"

_WARM_FINDERS = f"""
INSERT INTO checks (id, heat)
SELECT it.id, iif(max(its.checked_in NOT NULL AND checks.id IS NULL), {_HEAT_OF_A_FIND}, {_HEAT_AT_FIRST_SIGHT})
FROM visits LEFT JOIN checks USING (id) CROSS JOIN visits AS it ON it.id = visits.parent
LEFT JOIN checks AS its ON its.id = it.id
WHERE checks.checked_at IS NULL AND visits.outcome = 'ok' AND {_IS_PAGE} AND it.outcome != 'redirect' GROUP BY it.id
ON CONFLICT (id) DO UPDATE SET heat = heat + excluded.heat
"""
_RECORD_ANSWERS = f"""
INSERT INTO checks (id, checked_in, checked_at, is_page, heat, outcome, {_ANSWER})
SELECT id, ?1, ?2, {_IS_PAGE}, 0, outcome, {_ANSWER} FROM visits WHERE answered_in IS NULL AND {_IS_ANSWERED}
ON CONFLICT (id) DO UPDATE SET
    (checked_in, checked_at, is_page, outcome, {_ANSWER}) =
        (?1, ?2, excluded.is_page, excluded.outcome, excluded.{_ANSWER.replace(", ", ", excluded.")}),
    heat = heat + iif(outcome != excluded.outcome, {_HEAT_OF_A_CHANGE}, 0)
"""
# The verdict on a page that was not asked can change with those that were.
_RECORD_VERDICTS = f"""
UPDATE checks SET is_page = {_IS_PAGE} FROM visits
WHERE visits.id = checks.id AND answered_in NOT NULL AND visits.outcome NOT NULL AND is_page != {_IS_PAGE}
"""
_RECORD_UNASKED = f"""
INSERT INTO checks (id) SELECT id FROM visits WHERE NOT {_IS_ANSWERED} ON CONFLICT (id) DO UPDATE SET outcome = NULL
"""


class Candidate(NamedTuple):
    id: int
    age: int  # Published runs since it was asked, this one included.
    heat: float = 0


class Checks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _last_run(self) -> int:
        return int(self._db.value("SELECT max(checked_in) FROM checks") or 0)

    def accept(self, asked_at: int) -> None:
        """Records the run that is being published. Call it while its edits still count as unpublished."""
        db = self._db
        db.execute(f"UPDATE checks SET heat = iif(heat < {_COLD}, 0, heat * {_COOLING}) WHERE heat > 0")
        db.execute(_WARM_FINDERS)
        db.execute(_RECORD_ANSWERS, (self._last_run() + 1, asked_at))
        db.execute(_RECORD_VERDICTS)
        db.execute(_RECORD_UNASKED)
        edited = "SELECT id FROM edits WHERE NOT is_published"
        db.execute(f"UPDATE checks SET heat = heat + {_HEAT_OF_A_CHANGE} WHERE id IN ({edited})")
        db.execute("DELETE FROM checks WHERE id NOT IN (SELECT id FROM visits)")

    def accept_some(self, ids: Sequence[int], asked_at: int) -> None:
        """Records a few answers between two runs. No other URL grows older or colder by that."""
        some = _RECORD_ANSWERS.replace("WHERE answered_in IS NULL", "WHERE id IN (SELECT value FROM json_each(?3))")
        self._db.execute(some, (self._last_run(), asked_at, id_list(ids)))

    def forget_answers(self) -> None:
        self._db.execute("UPDATE checks SET outcome = NULL")

    def forget_contradicted(self) -> None:
        """What a refused or broken run lost is asked first, since the site may have recovered."""
        # An interrupted run leaves no verdicts, so a copy that only lacks its verdict has not become a page.
        has_news = "(is_page OR checks.outcome != visits.outcome)"
        contradicted = f"SELECT id {_BOTH} WHERE {_IS_ANSWERED} AND is_page != {_IS_PAGE} AND {has_news}"
        self._db.execute(f"UPDATE checks SET outcome = NULL WHERE id IN ({contradicted})")

    def count_answers(self) -> int:
        return int(self._db.value("SELECT count(outcome) FROM checks"))

    def count_last_asked(self) -> int:
        return int(self._db.value("SELECT count(*) FROM checks WHERE checked_in = ?", self._last_run()))

    def answer(self, url_id: int) -> tuple[Verdict, bool] | None:
        """And whether its stored links count."""
        found = f"SELECT outcome, {_ANSWER} FROM checks WHERE id = ? AND outcome NOT NULL"
        if not (row := self._db.execute(found, (url_id,)).fetchone()):
            return None
        reason, status, detail, target, is_read_in_part, is_followed = row
        return Verdict(Reason(reason), status, detail, target, is_read_in_part=is_read_in_part), is_followed

    def _candidates(self, condition: str, order: str) -> Iterator[Candidate]:
        rows = f"SELECT id, ? - checked_in, heat {_BOTH} WHERE checked_in NOT NULL AND {condition} ORDER BY {order}, id"
        return map(Candidate._make, self._db.execute(rows, (self._last_run() + 1,)))

    def hottest(self) -> Iterator[Candidate]:
        """Of those that this run has not asked."""
        return self._candidates("heat > 0 AND answered_in NOT NULL", "heat DESC")

    def longest_unchecked(self, *, are_pages: bool) -> Iterator[Candidate]:
        """Of those that this crawl has not asked."""
        return self._candidates(f"answered_in = 'earlier_crawl' AND is_page = {int(are_pages)}", "checked_in")

    def put_off(self) -> Sequence[int]:
        """The URLs that wait without an answer: those that were pages first."""
        waiting = """SELECT id FROM visits LEFT JOIN checks USING (id) WHERE visits.outcome = 'not_reached'
                     ORDER BY is_page DESC, rank, links_away, id"""
        return self._db.ids(waiting)

    def unasked(self) -> tuple[int, int | None]:
        """How many pages the latest run did not ask, and when the longest unchecked of them was asked."""
        pages = f"iif(visits.outcome IS NULL, is_page, answered_in NOT NULL AND {_IS_PAGE})"
        return next(self._db.execute(f"SELECT count(*), min(checked_at) {_BOTH} WHERE {pages}"))  # type: ignore[no-any-return]
