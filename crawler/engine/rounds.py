"""Between two rounds of fetching: have the judge look at what is stored, and queue what it finds worth fetching."""

import asyncio
import time
from array import array
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from crawler.engine import probes
from crawler.engine.site import Site
from crawler.judge.run import Judgement
from crawler.judge.tries import Tries
from crawler.page.facts import Wanted
from crawler.page.packing import Packer
from crawler.store.frontier import Job
from crawler.store.images import find_shared_images
from crawler.store.judging import Probe
from crawler.store.tables import Tables
from crawler.store.urls import Seed
from crawler.threads import in_thread, interruptible
from crawler.urls.relations import family
from crawler.urls.spelling import identity
from crawler.version import __version__

T = TypeVar("T")

_OUTLINES_AT_ONCE = 256


class Rounds:
    def __init__(self, site: Site, tables: Tables) -> None:
        self._site, self._tables, self._store, self._frontier = site, tables, tables.judging, tables.frontier
        self._loop, self._packer = asyncio.get_running_loop(), Packer(site.sample_page)
        self._judgement: Judgement | None = None
        self._tries: Tries | None = None
        self._judged_at_once = self._judged_since = 0
        self._is_settled = False  # The verdicts were final after the last round.
        self._by_way_of_unlisted = bytearray()
        self._probed: set[str] = set()
        self.deadline: float | None = None  # For the probes, on the monotonic clock.

    def need_not_wait(self, job: Job) -> bool:
        """Whether a URL is fetched at once. Any other waits for the next round."""
        if job.is_known or job.hops or not job.parent or job.seed == Seed.WANTED or self._frontier.is_chosen(job.id):
            return True
        if self._site.rules.always_fetch.match(job.path):
            return True
        families = self._tries.open_families if self._tries else {}
        if families and families.get(name := family(identity(job.path))) and family(identity(job.parent)) in families:
            families[name] -= 1
            return True
        return False

    async def next(self, *, is_last: bool = False) -> int:
        """Returns how many URLs it queued. The verdicts are final once the last round queues none.

        No request may be under way.
        """
        return self._frontier.choose(await in_thread(self._judge, is_last=is_last))

    def _judge(self, *, is_last: bool) -> Sequence[int]:
        """A round judges only what is new. All is judged again at the end, and whenever the site has doubled."""
        answered, waiting = self._frontier.take_news()
        if self._is_settled and not (answered or waiting or self._frontier.queued):
            return ()
        self._judged_since, self._is_settled = self._judged_since + len(answered), False
        if self._judgement and self._tries and not is_last and self._judged_since < self._judged_at_once:
            if answered or waiting:
                self._store.judged_digest = None
                self._judgement.add(answered)
            if not self._judgement.has_new_run:
                return self._tries.next_round(answered, waiting)
        if (evidence := self._evidence_digest()) == self._store.judged_digest:
            self._is_settled = True
            return ()
        self._store.clear_verdicts()
        self._judgement = Judgement(self._tables, self._site.rules, self)
        self._judged_at_once, self._judged_since, self._tries = self._judgement.add(None), 0, None
        chosen: Sequence[int] = array("I")
        if self._frontier.has_waiting():
            self._tries = Tries(self._judgement, self._tables, self._by_way_of_unlisted)
            chosen = self._tries.next_round(None, None)
            self._store.save_verdicts(self._tries.passed_over() if is_last or not chosen else ())
        if is_last or not chosen:
            find_shared_images(self._tables.db)
        self._store.judged_digest = None if chosen else evidence
        self._is_settled = not chosen
        return chosen

    def _evidence_digest(self) -> int:
        missing = self._site.missing_page
        return self._store.evidence_digest([__version__, self._site.rules.filters, missing.text_digest])

    # What the judge needs done. It runs in a thread, and waits while the event loop does these.

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def outline(self, ids: Sequence[int]) -> None:
        for start in interruptible(range(0, len(ids), _OUTLINES_AT_ONCE)):
            if lacking := self._store.without_outline(ids[start : start + _OUTLINES_AT_ONCE]):
                bodies = map(self._tables.versions.body, lacking)
                contents = self._wait_for(self._site.contents(bodies, Wanted.OUTLINE))
                for url_id, content in zip(lacking, contents, strict=True):
                    self._store.save_outline(url_id, content.packed_outline)

    def unpack(self, packed: bytes) -> bytes:
        return self._packer.unpack(packed)

    def has_probed(self, family: str) -> bool:
        return family in self._probed

    def probe(self, path: str) -> Probe | None:
        if probe := self._wait_for(self._ask(path)):
            self._store.save_probe(family(identity(path)), probe)
        return probe

    async def _ask(self, path: str) -> Probe | None:
        self._probed.add(family(identity(path)))
        with suppress(TimeoutError):
            async with asyncio.timeout(self.deadline and self.deadline - time.monotonic()):
                return await probes.beside(self._site, path)
        return None
