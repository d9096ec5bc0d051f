"""The URLs of one crawl: which are met, how deep they lie, and which come next. Memory is five bytes a URL."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import islice

import msgspec

from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.pages import PAGE_COLUMNS, StoredPage, unpack
from crawler.urls.spelling import identity

UNLINKED = 1_000_000_000  # The depth of a seed. Whatever lies deeper has no chain of links from the start.
_UNMET = 2**32 - 1
_REMEMBERED_PATHS = 60_000
_BATCH = 256
_RANK_UNVOUCHED, _RANK_SEED = 3, 6  # A query adds 1, several parameters 2.

_JOBS = f"""
SELECT visits.id, urls.path, hops, visits.parent, coalesce(parents.path, ''), coalesce(seeds.kind, 0),
       urls.failing_since, {PAGE_COLUMNS}
FROM json_each(?) AS wanted CROSS JOIN visits ON visits.id = wanted.value
JOIN urls ON urls.id = visits.id LEFT JOIN urls AS parents ON parents.id = visits.parent
LEFT JOIN seeds ON seeds.id = visits.id LEFT JOIN pages ON pages.id = visits.id
"""
_MEET = """
INSERT INTO visits (id, depth, parent, hops, rank)
SELECT id, ?2, ?3, ?4, ?5 + (instr(path, '?') > 0) + (instr(path, '&') > 0) FROM urls WHERE id = ?1
ON CONFLICT (id) DO UPDATE SET depth = ?2, parent = ?3, hops = ?4, rank = excluded.rank,
    outcome = iif(outcome IN ('nofollow', 'too_deep'), NULL, outcome)
"""


class Seed(IntEnum):
    NONE = 0
    IF_LINKED = 1  # Fetched only if a link leads to it.
    KNOWN = 2  # Fetched in any case, unless a link shows it to be too deep.
    WANTED = 3  # Fetched at any depth.


class Job(msgspec.Struct, gc=False):
    id: int
    path: str
    hops: int  # Redirects and canonicals in a row that led here.
    parent: int | None
    parent_path: str
    seed: int
    failing_since: int | None
    stored: StoredPage | None


class Frontier:
    def __init__(self, db: Database, start_path: str) -> None:
        self._db = db
        self._ids: dict[str, int] = {}
        size = (db.value("SELECT max(id) FROM urls") or 0) + 1
        self.depths = array("I", [_UNMET]) * size
        self.vouched = bytearray(size)  # A page with content of its own links to it.
        self._ready: deque[Job] = deque()
        self._taken: set[int] = set()
        self._may_have_more = True
        self.queued = 0
        self._resume()
        [self.start] = self.ids([start_path])
        self._vouch_for([self.start])
        self._meet([self.start], None, 0, 0, 0)

    def _resume(self) -> None:
        met = "SELECT id, depth, outcome IS NULL FROM visits WHERE outcome IS NOT 'nofollow'"
        for url_id, depth, is_pending in self._db.execute(met):
            self.depths[url_id] = depth
            self.queued += is_pending
        for links in self._db.column("SELECT links FROM visits JOIN pages USING (id) WHERE vouches"):
            self._vouch_for(unpack(links))

    def ids(self, paths: Sequence[str]) -> list[int]:
        if len(self._ids) > _REMEMBERED_PATHS:
            self._ids.clear()
        known = self._ids.get
        return [known(path) or self._intern(path) for path in paths]

    def _intern(self, path: str) -> int:
        key = identity(path)
        if row := self._db.execute("SELECT id, path FROM urls WHERE key = ?", (key,)).fetchone():
            url_id: int = row[0]
            if row[1] != path:
                self._db.execute("REPLACE INTO spellings VALUES (?, ?)", (url_id, path))
        else:
            url_id = self._db.execute("INSERT INTO urls (key, path) VALUES (?, ?)", (key, path)).lastrowid or 0
            self.depths.append(_UNMET)
            self.vouched.append(0)
        self._ids[path] = url_id
        return url_id

    def add_seed(self, path: str, kind: Seed) -> int:
        [url_id] = self.ids([path])
        self._db.execute(
            "INSERT INTO seeds VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET kind = max(kind, excluded.kind)",
            (url_id, kind.value),
        )
        return url_id

    def seed_by_key(self, entries: Iterable[tuple[str, str]], kind: Seed) -> Iterator[str]:
        """Yields the URLs that must be looked at one by one: new ones, and those whose parameters may be stripped."""
        known = "FROM json_each(?) AS entry LEFT JOIN urls ON urls.key = entry.value AND NOT instr(urls.key, '?')"
        entries = iter(entries)
        while batch := list(islice(entries, 2_000)):
            keys = msgspec.json.encode([key for key, _ in batch]).decode()
            self._db.execute(
                f"INSERT OR IGNORE INTO seeds SELECT urls.id, {kind.value} {known} WHERE urls.id NOT NULL", (keys,)
            )
            for index in list(self._db.column(f"SELECT entry.key {known} WHERE urls.id IS NULL", (keys,))):
                yield batch[index][1]

    def release_seeds(self) -> int:
        """Queues the seeds that no link has led to."""
        before = self.queued
        for url_id in self._db.column("SELECT id FROM seeds WHERE kind >= ?", (Seed.KNOWN.value,)):
            if self.depths[url_id] == _UNMET:
                self._meet([url_id], None, UNLINKED, 0, _RANK_SEED)
        return self.queued - before

    def follow(self, job: Job, links: Sequence[int], *, vouch: bool) -> None:
        """Queues a page's links."""
        if vouch:
            self._vouch_for(links)
        self._meet(links, job.id, self.depths[job.id] + 1, 0, 0 if vouch else _RANK_UNVOUCHED)

    def hand_over(self, job: Job, target: int) -> None:
        """Queues the target of a redirect or canonical, which is no click further and inherits the trust."""
        self.vouched[target] |= self.vouched[job.id]
        self._meet([target], job.id, self.depths[job.id], job.hops + 1, 0 if self.vouched[target] else _RANK_UNVOUCHED)

    def note_nofollow(self, job: Job, links: Sequence[int]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO visits (id, depth, parent, outcome) VALUES (?, ?, ?, 'nofollow')",
            [(url_id, self.depths[job.id] + 1, job.id) for url_id in links if self.depths[url_id] == _UNMET],
        )

    def _vouch_for(self, links: Iterable[int]) -> None:
        vouched = self.vouched
        for url_id in links:
            vouched[url_id] = 1

    def _meet(self, ids: Sequence[int], parent: int | None, depth: int, hops: int, rank: int) -> None:
        """Pages finish out of order, so a shorter way to a fetched page is passed on to all that lies behind it."""
        depths = self.depths
        work = deque([(ids, parent, depth, hops)])
        while work:
            ids, parent, depth, hops = work.popleft()
            for url_id in [url_id for url_id in ids if depths[url_id] > depth]:
                if depths[url_id] == _UNMET:
                    self.queued += 1
                elif depths[url_id] > depth:
                    work.extend(self._onward(url_id, depth, hops))
                depths[url_id] = depth
                self._db.execute(_MEET, (url_id, depth, parent, hops, rank))
                self._may_have_more = True

    def _onward(self, url_id: int, depth: int, hops: int) -> list[tuple[Sequence[int], int, int, int]]:
        outcome, target, links = self._db.execute(
            "SELECT outcome, target, iif(leads_on, links, NULL) FROM visits LEFT JOIN pages USING (id) WHERE id = ?",
            (url_id,),
        ).fetchone()
        self.queued += outcome == Reason.TOO_DEEP
        onward: list[tuple[Sequence[int], int, int, int]] = [([target], url_id, depth, hops + 1)] if target else []
        return [*onward, (unpack(links), url_id, depth + 1, 0)] if links else onward

    def take(self) -> Job | None:
        """The most promising URL that is waiting: plain before parameters, vouched for before not, shallow first."""
        if not self._ready and self._may_have_more:
            waiting = "SELECT id FROM visits WHERE outcome IS NULL ORDER BY rank, depth LIMIT ?"
            ids = [i for i in self._db.column(waiting, (len(self._taken) + _BATCH,)) if i not in self._taken]
            self._may_have_more = len(ids) >= _BATCH
            self._taken.update(ids)
            self._ready.extend(self.jobs(ids))
        return self._ready.popleft() if self._ready else None

    def jobs(self, ids: Sequence[int]) -> Iterator[Job]:
        for start in range(0, len(ids), _BATCH):
            for row in self._db.execute(_JOBS, (str(list(ids[start : start + _BATCH])),)).fetchall():
                yield Job(*row[:7], None if row[-1] is None else StoredPage(*row[7:]))  # type: ignore[call-arg]

    def finish(
        self,
        job: Job,
        outcome: Reason,
        status: int | None = None,
        detail: str | None = None,
        *,
        target: int | None = None,
        leads_on: bool = False,
        vouches: bool = False,
        in_grace: bool = False,
    ) -> None:
        self._db.execute(
            "UPDATE visits SET (outcome, status, detail, target, leads_on, vouches, in_grace) = (?, ?, ?, ?, ?, ?, ?) "
            "WHERE id = ?",
            (outcome.value, status, detail, target, leads_on, vouches, in_grace, job.id),
        )
        self._taken.discard(job.id)
        self.queued -= 1

    def requeue(self, ids: Iterable[int]) -> int:
        again = "UPDATE visits SET outcome = NULL, detail = NULL, in_grace = 0 WHERE id = ? AND outcome IS NOT NULL"
        count = self._db.executemany(again, ((url_id,) for url_id in ids)).rowcount
        self.queued += count
        self._may_have_more = True
        return count

    def with_outcome(self, *outcomes: Reason) -> "array[int]":
        marks = ", ".join("?" * len(outcomes))
        return array("I", self._db.column(f"SELECT id FROM visits WHERE outcome IN ({marks})", outcomes))

    def respell(self, job: Job, path: str) -> None:
        self._db.execute("UPDATE urls SET path = ? WHERE id = ?", (path, job.id))
        job.path = path

    def try_other_spellings(self) -> int:
        """A site may know /a%2fb and not /a%2Fb. Queues, in another spelling, what was not found in the first."""
        rows = self._db.execute(
            "SELECT id, spellings.path FROM spellings JOIN visits USING (id) WHERE outcome = 'not_found'"
        ).fetchall()
        self._db.executemany("UPDATE urls SET path = ?2 WHERE id = ?1", rows)
        self._db.execute("DELETE FROM spellings")
        return self.requeue(url_id for url_id, _ in rows)
