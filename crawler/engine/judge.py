"""The verdicts that need the whole crawl: canonicals, duplicates and redirect loops."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.store.database import Database
from crawler.urls.spelling import readable

log = logging.getLogger(__name__)

# A page that could not be asked this time counts as it was, so that one bad night lists none of its copies.
_STANDS = """verdict IS NULL AND (outcome = 'ok' OR (in_grace OR outcome IS NULL) AND noindex_from IS NULL
                                  AND pages.id NOT NULL)"""


class Step(NamedTuple):
    """A URL on the way from a page to its canonical."""

    reason: str
    stands: bool
    target: int | None
    leaves_the_site: bool


def canonical_fault(page: int, target: int, step_at: Callable[[int], Step]) -> str | None:
    """Why the canonical of `page` must be ignored; None if it holds."""
    met = {page}
    while target not in met and len(met) <= MAX_REDIRECTS:
        met.add(target)
        step = step_at(target)
        if step.reason in (Reason.OUT_OF_SCOPE, Reason.NOT_REACHED):
            return None
        if not step.stands and step.reason != Reason.REDIRECT:
            # If a later canonical is the faulty one, that page is listed, and is a good target.
            return None if _passed_a_page(met - {page, target}, step_at) else "its target cannot be listed"
        if step.leaves_the_site:
            return None if step.stands else "its target cannot be listed"
        if step.target is None:
            return None
        target = step.target
    return "it loops" if target == page or not _passed_a_page(met - {page}, step_at) else None


def _passed_a_page(ids: set[int], step_at: Callable[[int], Step]) -> bool:
    return any(step_at(url_id).stands for url_id in ids)


def judge(db: Database) -> None:
    _mark_redirect_loops(db)
    _mark_canonicals(db)
    _mark_duplicates(db)


def _overrule(db: Database) -> None:
    """Applies the verdicts that a step has gathered. They wait until it ends, so that order cannot matter."""
    db.execute(
        """UPDATE visits SET verdict = rulings.reason, verdict_detail = rulings.detail,
               target = coalesce(rulings.target, visits.target)
           FROM rulings WHERE rulings.id = visits.id AND outcome IN ('ok', 'redirect')"""
    )
    db.execute("DROP TABLE rulings")


def _begin_rulings(db: Database) -> Callable[[int, Reason, str | None, int | None], object]:
    db.execute("CREATE TEMP TABLE rulings (id INTEGER PRIMARY KEY, reason TEXT, detail TEXT, target INTEGER)")
    return lambda *row: db.execute("INSERT INTO rulings VALUES (?, ?, ?, ?)", row)


def _mark_redirect_loops(db: Database) -> None:
    db.execute(
        """WITH RECURSIVE chain (id, at, steps) AS (
               SELECT id, target, 1 FROM visits WHERE outcome = 'redirect'
               UNION ALL
               SELECT chain.id, target, iif(outcome = 'redirect', steps, ?1) + 1
               FROM chain JOIN visits ON visits.id = at
               WHERE outcome IN ('redirect', 'redirect_loop') AND steps <= ?1)
           UPDATE visits SET verdict = 'redirect_loop' WHERE id IN (SELECT id FROM chain WHERE steps > ?1)""",
        (MAX_REDIRECTS,),
    )


def _mark_canonicals(db: Database) -> None:
    def step_at(url_id: int) -> Step:
        row = db.execute(
            f"""SELECT coalesce(verdict, outcome, 'not_reached'), {_STANDS}, iif(verdict IS NULL, target, NULL),
                       iif(outcome = 'redirect', detail, canonical) NOT LIKE '/%'
                FROM visits LEFT JOIN pages USING (id) WHERE id = ?""",
            (url_id,),
        ).fetchone()
        return Step(*row)

    rule = _begin_rulings(db)
    ignored: dict[str, tuple[int, str]] = {}
    for url_id, path, canonical, target in db.execute(
        """SELECT id, path, canonical, target FROM pages JOIN visits USING (id) JOIN urls USING (id)
           WHERE canonical NOT NULL AND outcome = 'ok' AND verdict IS NULL"""
    ):
        if fault := target and canonical_fault(url_id, target, step_at):
            count, example = ignored.get(fault, (0, path))
            ignored[fault] = count + 1, example
        else:
            rule(url_id, Reason.CANONICAL, canonical, None)
    _overrule(db)
    for fault, (count, example) in ignored.items():
        warn_of_canonicals(fault, count, example)


def warn_of_canonicals(fault: str, count: int, example: str) -> None:
    pages = readable(example) if count == 1 else f"{count:,} pages, such as {readable(example)},"
    log.warning("The canonical of %s is ignored: %s.", pages, fault)


def _mark_duplicates(db: Database) -> None:
    rule = _begin_rulings(db)
    copies = db.execute(
        f"""SELECT body_digest, id, path FROM pages JOIN visits USING (id) JOIN urls USING (id)
            WHERE body_digest IN (SELECT body_digest FROM pages GROUP BY 1 HAVING count(*) > 1)
                AND {_STANDS} AND (outcome = 'ok' OR canonical IS NULL)
            ORDER BY body_digest, length(path), key"""
    )
    shortest = (None, 0, "")
    for row in copies:
        if row[0] == shortest[0]:
            rule(row[1], Reason.DUPLICATE, shortest[2], shortest[1])
        else:
            shortest = row
    _overrule(db)
