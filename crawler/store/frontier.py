"""The URLs of one crawl: which are met, how deep they lie, and which come next. Memory is five bytes a URL."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from crawler.reasons import Reason, Verdict
from crawler.store.database import Database, id_list
from crawler.store.pages import PAGE_COLUMNS, StoredPage, unpack_links
from crawler.store.urls import Urls

# A distance counts links from the start page or, with this added, from a seed. So any chain from the start is shorter.
_FROM_SEED = 1_000_000_000
_UNMET = 2**32 - 1
_BATCH = 256
WAITING = "waiting"  # In place of an outcome, for a URL that is fetched only if a round chooses it.

_JOBS = f"""
SELECT visits.id, urls.path, hops, parents.path, seeds.kind, urls.failing_since, checks.outcome NOT NULL, {PAGE_COLUMNS}
FROM json_each(?) AS wanted CROSS JOIN visits ON visits.id = wanted.value
JOIN urls ON urls.id = visits.id LEFT JOIN urls AS parents ON parents.id = visits.parent
LEFT JOIN seeds ON seeds.id = visits.id LEFT JOIN pages ON pages.id = visits.id
LEFT JOIN checks ON checks.id = visits.id
"""
_NEW_LINKS = """
SELECT id FROM visits WHERE outcome IS NULL AND NOT hops AND parent IN (SELECT value FROM json_each(?))
ORDER BY rank, links_away
"""
_MEET = f"""
INSERT INTO visits (id, links_away, is_linked, parent, hops, rank)
SELECT value, ?2 % {_FROM_SEED}, ?2 < {_FROM_SEED}, ?3, ?4, (instr(urls.path, '?') > 0) + (instr(urls.path, '&') > 0)
FROM json_each(?1) CROSS JOIN urls WHERE urls.id = value
ON CONFLICT (id) DO UPDATE SET links_away = excluded.links_away, is_linked = excluded.is_linked, parent = ?3, hops = ?4,
    outcome = iif(outcome IN ('nofollow', 'too_deep'), NULL, outcome)
"""
# sqlite3 binds None and booleans slowly, so they come as empty values and numbers.
_FINISH = """
UPDATE visits SET outcome = ?, rule = nullif(?, ''), detail = nullif(?, ''), target_url = nullif(?, ''),
    pattern = nullif(?, ''), status = nullif(?, 0), target = nullif(?, 0), is_read_in_part = ?, is_followed = ?,
    is_failing = ?, answered_in = NULL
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
    is_known: bool  # The last published crawl fetched it.
    stored: StoredPage | None


def clear_visits(db: Database) -> None:
    db.execute("DELETE FROM visits")


def end_run(db: Database) -> None:
    """The crawl stays open, and its next run must tell its own answers from these."""
    db.execute("UPDATE visits SET answered_in = 'earlier_run' WHERE outcome != 'waiting' AND answered_in IS NULL")


class Frontier:
    def __init__(self, db: Database, urls: Urls, start_path: str) -> None:
        self._db, self._urls = db, urls
        self._distances = array("I")
        self._is_chosen = bytearray()  # By id.
        self._answered, self._waiting = array("I"), array("I")  # Since the last round.
        self._ready: deque[Job] = deque()
        self._taken: set[int] = set()
        self._may_have_more = True
        self.queued = 0
        [self.start] = urls.ids([start_path])
        self._resume()
        self._meet([self.start], None, 0, 0)

    def _resume(self) -> None:
        self._make_room()
        for url_id, distance, is_pending in self._db.execute(
            f"""SELECT id, links_away + iif(is_linked, 0, {_FROM_SEED}), outcome IS NULL FROM visits
                WHERE outcome IS NOT 'nofollow'"""
        ):
            self._distances[url_id] = distance
            self.queued += is_pending

    def _make_room(self) -> None:
        if (missing := self._urls.last_id + 1 - len(self._distances)) > 0:
            self._distances += array("I", [_UNMET]) * (missing + 1024)
            self._is_chosen += bytes(missing + 1024)

    def links_away(self, url_id: int) -> int:
        """From the start page or, if no chain of links leads here, from a seed."""
        return self._distances[url_id] % _FROM_SEED

    def release_seeds(self) -> int:
        """Queues the seeds that no link has led to."""
        self._make_room()
        before = self.queued
        for url_id in self._urls.seeds_to_fetch():
            if self._distances[url_id] == _UNMET:
                self._meet([url_id], None, _FROM_SEED, 0)
        return self.queued - before

    def follow(self, job: Job, page: StoredPage) -> None:
        """Queues a page's links."""
        distance = self._distances[job.id] + 1
        self._meet(unpack_links(page.links), job.id, distance, 0)
        if page.nofollow_links:
            self._db.executemany(
                f"""INSERT OR IGNORE INTO visits (id, links_away, is_linked, parent, outcome)
                    VALUES (?1, ?2 % {_FROM_SEED}, ?2 < {_FROM_SEED}, ?3, 'nofollow')""",
                [(i, distance, job.id) for i in unpack_links(page.nofollow_links) if self._distances[i] == _UNMET],
            )

    def queue_target(self, job: Job, target: int) -> None:
        """Of a redirect or canonical. It is no click further, and does not wait for a round."""
        self._meet([target], job.id, self._distances[job.id], job.hops + 1)
        if not self._is_chosen[target]:
            is_waiting = self._db.value("SELECT outcome FROM visits WHERE id = ?", target) == WAITING
            self._is_chosen[target] = 1
            self.requeue([target] if is_waiting else [])

    def _meet(self, ids: Sequence[int], parent: int | None, distance: int, hops: int) -> None:
        """Pages finish out of order, so a shorter way to a fetched page is passed on to all that lies behind it."""
        self._make_room()
        distances = self._distances
        work = deque([(ids, parent, distance, hops)])
        while work:
            ids, parent, distance, hops = work.popleft()
            nearer = [url_id for url_id in ids if distances[url_id] > distance]
            for url_id in nearer:
                if distances[url_id] == _UNMET:
                    self.queued += 1
                elif distances[url_id] > distance:
                    work.extend(self._onward(url_id, distance, hops))
                distances[url_id] = distance
            if nearer:
                self._db.execute(_MEET, (id_list(nearer), distance, parent, hops))
                self._may_have_more = True

    def _onward(self, url_id: int, distance: int, hops: int) -> list[tuple[Sequence[int], int, int, int]]:
        outcome, target, links = self._db.execute(
            "SELECT outcome, target, iif(is_followed, links, NULL) FROM visits LEFT JOIN pages USING (id) WHERE id = ?",
            (url_id,),
        ).fetchone()
        self.queued += outcome == Reason.TOO_DEEP
        onward: list[tuple[Sequence[int], int, int, int]] = [([target], url_id, distance, hops + 1)] if target else []
        return [*onward, (unpack_links(links), url_id, distance + 1, 0)] if links else onward

    def take(self) -> Job | None:
        """The next URL that is queued: the plain ones first, and of those the shallow."""
        if not self._ready and self._may_have_more:
            queued = "SELECT id FROM visits WHERE outcome IS NULL ORDER BY rank, links_away LIMIT ?"
            ids = [url_id for url_id in self._db.ids(queued, len(self._taken) + _BATCH) if url_id not in self._taken]
            self._may_have_more = len(ids) >= _BATCH
            self._taken.update(ids)
            self._ready.extend(self._jobs(ids))
        return self._ready.popleft() if self._ready else None

    def take_these(self, ids: Sequence[int]) -> list[Job]:
        """Gives them a turn now, whether or not they have had one, or a link leads to them."""
        self._make_room()
        self._meet(ids, None, _FROM_SEED, 0)
        self.choose(ids)
        return self._jobs(ids)

    def _jobs(self, ids: Sequence[int]) -> list[Job]:
        rows = self._db.execute(_JOBS, (id_list(ids),))
        return [Job(*row[:7], None if row[-1] is None else StoredPage(*row[7:])) for row in rows]  # type: ignore[call-arg]

    def new_links(self, ids: Iterable[int]) -> list[int]:
        """The queued URLs that were first met on these pages, the plain ones first."""
        return list(self._db.ids(_NEW_LINKS, id_list(ids)))

    def finish(
        self, job: Job, verdict: Verdict, target: int = 0, *, is_followed: bool = False, is_failing: bool = False
    ) -> None:
        """`target` is that of its redirect or canonical. `is_followed` says whether its stored links count."""
        texts = verdict.reason.value, verdict.rule, verdict.detail or "", verdict.target or "", verdict.pattern or ""
        flags = int(verdict.is_read_in_part), int(is_followed), int(is_failing)
        self._db.execute(_FINISH, (*texts, verdict.status or 0, target, *flags, job.id))
        self._answered.append(job.id)
        self._taken.discard(job.id)
        self.queued -= 1

    def let_wait(self, job: Job) -> None:
        self._db.execute(f"UPDATE visits SET outcome = '{WAITING}' WHERE id = ?", (job.id,))
        self._waiting.append(job.id)
        self._taken.discard(job.id)
        self.queued -= 1

    def take_news(self) -> tuple["array[int]", "array[int]"]:
        """The URLs that have had their turn since the last call, and those that have begun to wait."""
        news, self._answered, self._waiting = (self._answered, self._waiting), array("I"), array("I")
        return news

    def has_waiting(self) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM visits WHERE outcome = '{WAITING}'"))

    def choose(self, ids: Sequence[int]) -> int:
        """Queues URLs that are to be fetched without waiting."""
        for url_id in ids:
            self._is_chosen[url_id] = 1
        return self.requeue(ids)

    def is_chosen(self, url_id: int) -> bool:
        return bool(self._is_chosen[url_id])

    def mark_stand_in(self, url_id: int) -> None:
        """Its outcome is an earlier crawl's."""
        self._db.execute("UPDATE visits SET answered_in = 'earlier_crawl' WHERE id = ?", (url_id,))

    def put_back_taken(self) -> None:
        """For when no request is under way: what was taken and not finished is waiting again."""
        self._taken.clear()
        self._ready.clear()
        self._may_have_more = True

    def requeue(self, ids: Iterable[int]) -> int:
        again = """UPDATE visits SET outcome = NULL, rule = NULL, status = NULL, detail = NULL, pattern = NULL,
                   target_url = NULL, is_failing = 0 WHERE id = ? AND outcome NOT NULL"""
        count = self._db.executemany(again, zip(ids)).rowcount
        self.queued += count
        self._may_have_more = True
        return count

    def _ids(self, condition: str, *parameters: object) -> "array[int]":
        return self._db.ids(f"SELECT id FROM visits WHERE {condition}", *parameters)

    def with_outcome(self, *outcomes: Reason) -> "array[int]":
        return self._ids(f"outcome IN ({', '.join('?' * len(outcomes))})", *outcomes)

    def stand_ins(self) -> "array[int]":
        return self._ids("answered_in = 'earlier_crawl'")

    def refused(self) -> "array[int]":
        return self._ids("outcome NOT NULL AND status IN (429, 503) AND answered_in IS NULL")

    def lost(self) -> "array[int]":
        """Those that were pages once, and now answer with something else."""
        return self._ids("status NOT NULL AND outcome != 'ok' AND id IN (SELECT id FROM versions)")

    def decided(self) -> Iterator[tuple[int, str, bool]]:
        """The id and path of each URL that has had its turn, and whether robots.txt kept us from it."""
        return self._db.execute(
            """SELECT id, path, outcome = 'robots' AND status IS NULL FROM visits JOIN urls USING (id)
               WHERE outcome != 'nofollow'"""
        )
