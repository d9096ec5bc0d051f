"""The URLs of one crawl: which are met, how deep they lie, and which come next. Memory is five bytes a URL."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from crawler.learning.pages import Standing
from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.pages import PAGE_COLUMNS, StoredPage, unpack_links
from crawler.store.urls import Urls
from crawler.store.versions import VERSION_COLUMNS, Version
from crawler.urls.relations import choices

# A distance counts links from the start page or, with this added, from a seed. So any chain from the start is shorter.
_FROM_SEED = 1_000_000_000
_UNMET = 2**32 - 1
_BATCH = 256
_RANK_NO_REAL_LINK, _RANK_SEED = 3, 6  # One parameter adds 1 and several add 2, the page number apart.

_JOBS = f"""
SELECT visits.id, urls.path, hops, parents.path, seeds.kind, urls.failing_since, outlines.id NOT NULL,
       checks.standing, {VERSION_COLUMNS}, {PAGE_COLUMNS}
FROM json_each(?) AS wanted CROSS JOIN visits ON visits.id = wanted.value
JOIN urls ON urls.id = visits.id LEFT JOIN urls AS parents ON parents.id = visits.parent
LEFT JOIN seeds ON seeds.id = visits.id LEFT JOIN pages ON pages.id = visits.id
LEFT JOIN outlines ON outlines.id = visits.id LEFT JOIN versions ON versions.id = visits.id
LEFT JOIN baselines ON baselines.id = visits.id LEFT JOIN checks ON checks.id = visits.id
"""
_MEET = f"""
INSERT INTO visits (id, links_away, is_linked, parent, hops, rank)
SELECT id, ?2 % {_FROM_SEED}, ?2 < {_FROM_SEED}, ?3, ?4, ?5 + iif(instr(path, '?'), query_rank(path), 0)
FROM urls WHERE id = ?1
ON CONFLICT (id) DO UPDATE SET links_away = excluded.links_away, is_linked = excluded.is_linked, parent = ?3, hops = ?4,
    rank = excluded.rank, outcome = iif(outcome IN ('nofollow', 'too_deep'), NULL, outcome)
"""
# sqlite3 binds None and booleans slowly, so they come as empty values and numbers.
_FINISH = """
UPDATE visits SET outcome = ?, detail = nullif(?, ''), target_url = nullif(?, ''), pattern = nullif(?, ''),
    status = nullif(?, 0), target = nullif(?, 0), is_read_in_part = ?, is_followed = ?, is_failing = ?,
    standing = NULL, original = NULL, answered_in = NULL
WHERE id = ?
"""


class Job(msgspec.Struct, gc=False):
    """A URL whose turn has come, with all that the state knows of it."""

    id: int
    path: str
    hops: int  # Redirects and canonicals in a row that led here.
    parent: str | None
    seed: int | None  # Of Seed.
    failing_since: int | None
    has_outline: bool
    last_standing: str | None  # Of Standing, in the last published crawl.
    version: Version | None
    stored: StoredPage | None


class Outcome(msgspec.Struct, frozen=True, gc=False):
    """What one URL came to, before the whole crawl is known."""

    reason: Reason
    status: int | None = None
    detail: str | None = None
    target_url: str | None = None  # Of a redirect: a path, or a URL on another site.
    pattern: str | None = None  # The shape for which it was not fetched.
    is_read_in_part: bool = False


class DecidedUrl(NamedTuple):
    """A URL that has had its turn."""

    id: int
    path: str
    was_disallowed: bool  # robots.txt kept us from it.


def clear_visits(db: Database) -> None:
    db.execute("DELETE FROM visits")


def end_run(db: Database) -> None:
    """The crawl stays open, and its next run must tell its own answers from these."""
    db.execute("UPDATE visits SET answered_in = 'earlier_run' WHERE outcome NOT NULL AND answered_in IS NULL")


class Frontier:
    def __init__(self, db: Database, urls: Urls, start_path: str) -> None:
        self._db, self._urls = db, urls
        db.create_function("query_rank", 1, lambda path: min(len(choices(path)), 2), deterministic=True)
        self._distances = array("I")
        self._has_real_link = bytearray()  # By id, whether a real page links to it.
        self._ready: deque[Job] = deque()
        self._ready_rank = 0
        self._taken: set[int] = set()
        self._may_have_more = self._may_have_better = True
        self.queued = 0
        [self.start] = urls.ids([start_path])
        self._resume()
        self.mark_real_links([self.start])
        self._meet([self.start], None, 0, 0, 0)

    def _resume(self) -> None:
        self._make_room()
        for url_id, distance, is_pending in self._db.execute(
            f"""SELECT id, links_away + iif(is_linked, 0, {_FROM_SEED}), outcome IS NULL FROM visits
                WHERE outcome IS NOT 'nofollow'"""
        ):
            self._distances[url_id] = distance
            self.queued += is_pending
        for links in self._db.column(
            "SELECT links FROM visits JOIN pages USING (id) WHERE standing IN ('page', 'thin')"
        ):
            self.mark_real_links(unpack_links(links))

    def _make_room(self) -> None:
        if (missing := self._urls.last_id + 1 - len(self._distances)) > 0:
            self._distances += array("I", [_UNMET]) * (missing + 1024)
            self._has_real_link += bytes(missing + 1024)

    def links_away(self, url_id: int) -> int:
        """From the start page or, if no chain of links leads here, from a seed."""
        return self._distances[url_id] % _FROM_SEED

    def has_real_link(self, url_id: int) -> bool:
        return bool(self._has_real_link[url_id])

    def mark_real_links(self, links: Iterable[int]) -> None:
        self._make_room()
        has_real_link = self._has_real_link
        for url_id in links:
            has_real_link[url_id] = 1

    def release_seeds(self) -> int:
        """Queues the seeds that no link has led to."""
        self._make_room()
        before = self.queued
        for url_id in self._urls.seeds_to_fetch():
            if self._distances[url_id] == _UNMET:
                self._meet([url_id], None, _FROM_SEED, 0, _RANK_SEED)
        return self.queued - before

    def follow(self, job: Job, page: StoredPage, *, is_real: bool) -> None:
        """Queues a page's links."""
        links, distance = unpack_links(page.links), self._distances[job.id] + 1
        self.mark_real_links(links if is_real else ())
        self._meet(links, job.id, distance, 0, 0 if is_real else _RANK_NO_REAL_LINK)
        if page.nofollow_links:
            self._db.executemany(
                f"""INSERT OR IGNORE INTO visits (id, links_away, is_linked, parent, outcome)
                    VALUES (?1, ?2 % {_FROM_SEED}, ?2 < {_FROM_SEED}, ?3, 'nofollow')""",
                [(i, distance, job.id) for i in unpack_links(page.nofollow_links) if self._distances[i] == _UNMET],
            )

    def queue_target(self, job: Job, target: int) -> None:
        """Of a redirect or canonical. It is no click further, and a link to the one is a link to the other."""
        self.mark_real_links([target] if self._has_real_link[job.id] else ())
        rank = 0 if self._has_real_link[target] else _RANK_NO_REAL_LINK
        self._meet([target], job.id, self._distances[job.id], job.hops + 1, rank)

    def _meet(self, ids: Sequence[int], parent: int | None, distance: int, hops: int, rank: int) -> None:
        """Pages finish out of order, so a shorter way to a fetched page is passed on to all that lies behind it."""
        distances = self._distances
        work = deque([(ids, parent, distance, hops)])
        while work:
            ids, parent, distance, hops = work.popleft()
            for url_id in [url_id for url_id in ids if distances[url_id] > distance]:
                if distances[url_id] == _UNMET:
                    self.queued += 1
                elif distances[url_id] > distance:
                    work.extend(self._onward(url_id, distance, hops))
                distances[url_id] = distance
                self._db.execute(_MEET, (url_id, distance, parent, hops, rank))
                self._may_have_more = True
                self._may_have_better |= rank < self._ready_rank

    def _onward(self, url_id: int, distance: int, hops: int) -> list[tuple[Sequence[int], int, int, int]]:
        outcome, target, links = self._db.execute(
            "SELECT outcome, target, iif(is_followed, links, NULL) FROM visits LEFT JOIN pages USING (id) WHERE id = ?",
            (url_id,),
        ).fetchone()
        self.queued += outcome == Reason.TOO_DEEP
        onward: list[tuple[Sequence[int], int, int, int]] = [([target], url_id, distance, hops + 1)] if target else []
        return [*onward, (unpack_links(links), url_id, distance + 1, 0)] if links else onward

    def take(self) -> Job | None:
        return self._ready.popleft() if self.peek() else None

    def peek(self) -> Job | None:
        """The most promising URL that is waiting: a real page's links first, of those the plain, then the shallow."""
        if self._may_have_better and self._ready:
            self._put_back_if_outranked()
        if not self._ready and self._may_have_more:
            waiting = "SELECT id, rank FROM visits WHERE outcome IS NULL ORDER BY rank, links_away LIMIT ?"
            rows = [row for row in self._db.execute(waiting, (len(self._taken) + _BATCH,)) if row[0] not in self._taken]
            ids = [url_id for url_id, rank in rows if rank == rows[0][1]]
            self._ready_rank = rows[0][1] if rows else 0
            self._may_have_more = len(ids) >= _BATCH or len(ids) < len(rows)
            self._taken.update(ids)
            self._ready.extend(self.jobs(ids))
        self._may_have_better = False
        return self._ready[0] if self._ready else None

    def _put_back_if_outranked(self) -> None:
        better = "SELECT id FROM visits WHERE outcome IS NULL AND rank < ? LIMIT ?"
        if not self._taken.issuperset(self._db.column(better, (self._ready_rank, len(self._taken) + 1))):
            self._taken.difference_update(job.id for job in self._ready)
            self._ready.clear()

    def jobs(self, ids: Sequence[int]) -> Iterator[Job]:
        for start in range(0, len(ids), _BATCH):
            yield from map(_job, self._db.execute(_JOBS, (str(list(ids[start : start + _BATCH])),)).fetchall())

    def finish(
        self,
        job: Job,
        outcome: Outcome,
        target: int | None = None,
        *,
        is_followed: bool = False,
        is_failing: bool = False,
    ) -> None:
        """`target` is that of its redirect or canonical. `is_followed` says whether its stored links count."""
        texts = outcome.reason.value, outcome.detail or "", outcome.target_url or "", outcome.pattern or ""
        flags = int(outcome.is_read_in_part), int(is_followed), int(is_failing)
        self._db.execute(_FINISH, (*texts, outcome.status or 0, target or 0, *flags, job.id))
        self._taken.discard(job.id)
        self.queued -= 1

    def set_standing(self, url_id: int, standing: Standing, original: int | None) -> None:
        self._db.execute(
            "UPDATE visits SET standing = ?, original = nullif(?, 0) WHERE id = ?",
            (standing.value, original or 0, url_id),
        )

    def mark_stand_in(self, url_id: int, standing: Standing | None, original: int | None) -> None:
        """Its outcome is an earlier crawl's."""
        self._db.execute(
            "UPDATE visits SET answered_in = 'earlier_crawl', standing = ?, original = ? WHERE id = ?",
            (standing and standing.value, original, url_id),
        )

    def put_back_taken(self) -> None:
        """For when no request is under way: what was taken and not finished is waiting again."""
        self._taken.clear()
        self._ready.clear()
        self._may_have_more = True

    def set_credited(self, url_id: int) -> None:
        self._db.execute("UPDATE visits SET is_credited = 1 WHERE id = ?", (url_id,))

    def requeue(self, ids: Iterable[int]) -> int:
        again = """UPDATE visits SET (outcome, detail, pattern, target_url, is_failing) = (NULL, NULL, NULL, NULL, 0)
                   WHERE id = ? AND outcome NOT NULL"""
        count = self._db.executemany(again, zip(ids)).rowcount
        self.queued += count
        self._may_have_more = True
        return count

    def _ids(self, condition: str, parameters: Sequence[object] = ()) -> "array[int]":
        return array("I", self._db.column(f"SELECT id FROM visits WHERE {condition}", parameters))

    def with_outcome(self, *outcomes: Reason) -> "array[int]":
        return self._ids(f"outcome IN ({', '.join('?' * len(outcomes))})", outcomes)

    def stand_ins(self) -> "array[int]":
        return self._ids("answered_in = 'earlier_crawl'")

    def passed_over(self, pattern: str | None = None) -> "array[int]":
        """Those not fetched on account of this pattern, or of any."""
        return self._ids("pattern = ?", (pattern,)) if pattern else self._ids("pattern NOT NULL")

    def refused(self) -> "array[int]":
        return self._ids("outcome NOT NULL AND status IN (429, 503) AND answered_in IS NULL")

    def lost(self) -> "array[int]":
        """Those that were pages once, and now answer with something else."""
        return self._ids("status NOT NULL AND outcome != 'ok' AND id IN (SELECT id FROM versions)")

    def decided(self) -> Iterator[DecidedUrl]:
        decided = """SELECT id, path, outcome = 'robots' AND status IS NULL FROM visits JOIN urls USING (id)
                     WHERE outcome != 'nofollow'"""
        return map(DecidedUrl._make, self._db.execute(decided))

    def outcome_of(self, path: str) -> Reason | None:
        outcome = self._db.value("SELECT outcome FROM visits WHERE id = ?", self._urls.find(path))
        return Reason(outcome) if outcome else None


def _job(row: tuple[Any, ...]) -> Job:
    version = None if row[8] is None else Version(*row[8:12])
    return Job(*row[:8], version, None if row[-1] is None else StoredPage(*row[12:]))  # type: ignore[call-arg]
