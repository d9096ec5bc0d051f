"""The verdicts, and what the passes in crawler/verdicts ask about a finished crawl."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.learning.pages import Standing
from crawler.page.facts import Details
from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.store.database import Database
from crawler.store.memory import COUNTS_AS_PAGE
from crawler.store.pages import unpack_details

_NO_VERDICT = "visits.id NOT IN (SELECT id FROM verdicts)"
_PAGES = "FROM visits JOIN pages USING (id) JOIN urls USING (id)"


class Verdict(NamedTuple):
    id: int
    reason: Reason
    detail: str | None = None
    target: int | None = None
    target_url: str | None = None
    pattern: str | None = None
    is_junk: bool = False


class CanonicalStep(NamedTuple):
    """A URL on the way from a page to its canonical."""

    reason: str
    is_listable: bool
    target: int | None
    leaves_the_site: bool


class Canonical(NamedTuple):
    id: int
    path: str
    target_url: str
    target: int | None


class SoundingMissing(NamedTuple):
    """A page that has the words of an error page."""

    id: int
    path: str
    text_digest: int | None


class SameBytes(NamedTuple):
    """A page whose body is also another's."""

    body_digest: int
    id: int
    path: str
    is_fetched: bool  # If not, it is failing or was not reached, and counts as it was.


class Judged(NamedTuple):
    """A page that the learner did not find to be real."""

    id: int
    path: str
    standing: Standing
    original: int | None
    original_path: str | None
    is_linked: bool
    has_changed: bool  # Its content differs from what was last published.
    is_from_format_1: bool


class Verdicts:
    """Each query leaves out the URLs that have a verdict already, so the first pass to rule wins."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def clear(self) -> None:
        self._db.execute("DELETE FROM verdicts")

    def add(self, verdicts: Iterable[Verdict]) -> None:
        """They take effect together at the end, so that their order cannot matter."""
        db = self._db
        db.execute("CREATE TEMP TABLE IF NOT EXISTS new_verdicts AS SELECT * FROM verdicts WHERE 0")
        db.executemany("INSERT INTO new_verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", verdicts)
        db.execute("INSERT OR IGNORE INTO verdicts SELECT * FROM new_verdicts")
        db.execute("DELETE FROM new_verdicts")

    def listable(self) -> Iterator[tuple[int, str]]:
        """Ids and paths."""
        yield from self._db.execute(
            f"SELECT id, path FROM visits JOIN urls USING (id) WHERE outcome = 'ok' AND {_NO_VERDICT}"
        )

    def details_of_listable(self) -> Iterator[Details]:
        return map(unpack_details, self._db.column(f"SELECT details {_PAGES} WHERE {COUNTS_AS_PAGE} AND {_NO_VERDICT}"))

    def count_listable(self) -> int:
        return int(self._db.value(f"SELECT count(*) {_PAGES} WHERE {COUNTS_AS_PAGE} AND {_NO_VERDICT}"))

    def endless_redirects(self) -> Iterator[int]:
        return self._db.column(
            """WITH RECURSIVE chain (id, at, steps) AS (
                   SELECT id, target, 1 FROM visits WHERE outcome = 'redirect'
                   UNION ALL
                   SELECT chain.id, target, iif(outcome = 'redirect', steps, ?1) + 1
                   FROM chain JOIN visits ON visits.id = at
                   WHERE outcome IN ('redirect', 'redirect_loop') AND steps <= ?1)
               SELECT DISTINCT id FROM chain WHERE steps > ?1""",
            (MAX_REDIRECTS,),
        )

    def sounding_missing(self) -> Iterator[SoundingMissing]:
        rows = f"SELECT id, path, text_digest {_PAGES} WHERE sounds_missing AND outcome = 'ok' ORDER BY key"
        return map(SoundingMissing._make, self._db.execute(rows))

    def asked_and_sounding_missing(self) -> Iterator[str]:
        """The paths of those that this run has asked."""
        return self._db.column(
            f"SELECT path {_PAGES} WHERE sounds_missing AND outcome = 'ok' AND answered_in IS NULL ORDER BY key"
        )

    def canonicals(self) -> Iterator[Canonical]:
        named = (
            f"SELECT id, path, canonical, target {_PAGES} WHERE canonical NOT NULL AND outcome = 'ok' AND {_NO_VERDICT}"
        )
        return map(Canonical._make, self._db.execute(named))

    def step(self, url_id: int) -> CanonicalStep:
        row = self._db.execute(
            f"""SELECT coalesce(reason, outcome, 'not_reached'), reason IS NULL AND {COUNTS_AS_PAGE},
                       iif(reason IS NULL, visits.target, NULL), coalesce(visits.target_url, canonical) NOT LIKE '/%'
                FROM visits LEFT JOIN pages USING (id) LEFT JOIN verdicts USING (id) WHERE id = ?""",
            (url_id,),
        ).fetchone()
        return CanonicalStep(*row)

    def same_bytes(self) -> Iterator[SameBytes]:
        """Those with one body come together, the plainest first."""
        rows = self._db.execute(
            f"""SELECT body_digest, id, path, outcome IS 'ok' {_PAGES}
                WHERE body_digest IN (SELECT body_digest FROM pages GROUP BY 1 HAVING count(*) > 1)
                    AND {COUNTS_AS_PAGE} AND {_NO_VERDICT} AND (outcome = 'ok' OR canonical IS NULL)
                ORDER BY body_digest, plainness(path)"""
        )
        return map(SameBytes._make, rows)

    def judged(self) -> Iterator[Judged]:
        rows = self._db.execute(
            f"""SELECT visits.id, urls.path, standing, original, originals.path, is_linked, baselines.id NOT NULL,
                    is_format_1
                FROM visits JOIN urls USING (id) JOIN versions USING (id) LEFT JOIN baselines USING (id)
                LEFT JOIN urls AS originals ON originals.id = original
                WHERE outcome = 'ok' AND standing NOT IN ('page', 'thin') AND {_NO_VERDICT}
                    AND NOT (standing = 'doubtful' AND is_credited)"""
        )
        return (Judged(url_id, path, Standing(standing), *rest) for url_id, path, standing, *rest in rows)

    def patterns_passed_over(self, limit: int) -> list[str]:
        most = "SELECT pattern FROM visits WHERE pattern NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?"
        return list(self._db.column(most, (limit,)))
