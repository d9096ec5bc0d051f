"""Judging the pages whose content differs from what was published: which were edited, and which are only noisy."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from crawler import clock
from crawler.dates.compare import Comparison, Edit, Noise, compare
from crawler.dates.habits import MANY_PAGES, Habits, steady
from crawler.engine.budget import SECOND_LOAD_SHARE
from crawler.engine.site import Site
from crawler.page.digests import digest
from crawler.page.facts import Block, Wanted
from crawler.store.tables import Tables
from crawler.store.versions import Body, ChangedPage

_BATCH_PAGES = 250  # These are compared together, and show each other what is usual.
_BATCH_BYTES = 4_000_000  # Packed. It bounds the memory.
_SAMPLE_PAGES = 60  # Unchanged neighbours, for a batch of few pages.
_LEAST_LOADS = 10
_SECOND_LOADS_A_PLACE = 2
_SWITCHES = 2
_A_NIGHT_S = 18 * 3600


class _Pair(NamedTuple):
    page: ChangedPage
    old: list[Block]
    new: list[Block]


class Dating:
    def __init__(self, site: Site, tables: Tables, *, most_loads: int | None, time_left_s: float | None) -> None:
        """`most_loads` is what is left of --max-pages."""
        self._site, self._versions, self._start, self._now = site, tables.versions, tables.frontier.start, clock.now()
        self._deadline = time.monotonic() + time_left_s if time_left_s else None
        self._loads_left = max(site.fetcher.requests // SECOND_LOAD_SHARE, _LEAST_LOADS)
        if most_loads is not None:
            self._loads_left = min(self._loads_left, most_loads)
        self._second_loads = deque[tuple[str, list[Block], list[Block]]](maxlen=50)  # Those that differed.

    async def judge_changes(self) -> None:
        ids = self._versions.changed_ids()
        size = -(-len(ids) // (len(ids) // _BATCH_PAGES + 1))  # Even, so that the last batch is no tiny one.
        batch: list[ChangedPage] = []
        batch_bytes = 0
        for number, page in enumerate(map(self._versions.changed_page, ids), 1):
            if page.old and page.old == page.new:
                self._versions.rule_unedited(page.id)
            elif page.old and page.new:
                batch.append(page)
                batch_bytes += len(page.old.packed) + len(page.new.packed)
            else:
                self._record(page, Comparison(Edit("the file's size or ETag changed", page.content_digest), {}))
            if batch and (len(batch) >= size or batch_bytes > _BATCH_BYTES or number == len(ids)):
                await self._judge(batch)
                batch, batch_bytes = [], 0

    async def _judge(self, batch: list[ChangedPage]) -> None:
        blocks = await self._blocks(body for page in batch for body in (page.old, page.new))
        pairs = [_Pair(page, blocks[2 * n] or blocks[2 * n + 1], blocks[2 * n + 1]) for n, page in enumerate(batch)]
        habits, is_sure = await self._habits(pairs)
        comparisons = [compare(pair.page.path, pair.old, pair.new, habits) for pair in pairs]
        if await self._ask_again(pairs, comparisons, habits):
            comparisons = [
                compare(pair.page.path, pair.old, pair.new, habits) if comparison.edit else comparison
                for pair, comparison in zip(pairs, comparisons, strict=True)
            ]
        self._versions.remember_site_changes(habits.site_changes(), self._now)
        for (page, _, _), comparison in zip(pairs, comparisons, strict=True):
            is_doubtful = comparison.edit and (comparison.edit.is_a_wreck or not is_sure)
            if is_doubtful and (page.held_since is None or abs(self._now - page.held_since) < _A_NIGHT_S):
                self._versions.hold(page.id, self._now)
            else:
                self._record(page, comparison)

    async def _blocks(self, bodies: Iterable[Body | None]) -> list[list[Block]]:
        return [steady(content.blocks) for content in await self._site.contents(bodies, Wanted.BLOCKS)]

    async def _habits(self, pairs: list[_Pair]) -> tuple[Habits, bool]:
        """Also says whether enough pages were seen tonight to tell a change of the whole site."""
        habits, ids = Habits(self._versions.site_changes()), [pair.page.id for pair in pairs]
        for pair in pairs:
            habits.add_page(pair.new, pair.old)
        spread = ids[:: len(ids) // 30 + 1]
        each_side = max(_SAMPLE_PAGES // (2 * len(spread)), 3)
        near = {self._start, *(other for url_id in spread for other in self._versions.neighbours(url_id, each_side))}
        others = sorted(
            near.difference(ids), key=lambda url_id: (self._versions.is_unasked(url_id), abs(url_id - ids[0]))
        )
        bodies = list(map(self._versions.body, others))
        for url_id, body, stored in zip(others, bodies, await self._blocks(bodies), strict=True):
            if not body or not stored:
                continue
            if not self._versions.is_unasked(url_id):
                habits.add_page(stored, stored)
            else:
                habits.add_page(await self._load(body.path) if habits.fresh_pages <= MANY_PAGES else [], stored)
        for load in self._second_loads:
            habits.add_second_load(*load)
        return habits, habits.fresh_pages >= min(MANY_PAGES, habits.pages)

    async def _ask_again(self, pairs: list[_Pair], comparisons: list[Comparison], habits: Habits) -> bool:
        """Loads a few of the pages that seem edited once more, the commonest places first. True if any differed."""
        edits = [(pair, each.edit.places) for pair, each in zip(pairs, comparisons, strict=True) if each.edit]
        pages_by_place = Counter(place for _, places in edits for place in places)
        edits.sort(key=lambda edit: -max(map(pages_by_place.__getitem__, edit[1])))
        asked, has_learned = Counter[str](), False
        for pair, places in edits if not self._site.settings.folder else ():
            if any(asked[place] < _SECOND_LOADS_A_PLACE for place in places):
                asked.update(places)
                second = await self._load(pair.page.path)
                # A page of another layout, such as an error's, shows nothing about this one.
                if second and second != pair.new and _has_one_frame(pair.new, second):
                    self._second_loads.append(load := (pair.page.path, pair.new, second))
                    habits.add_second_load(*load)
                    has_learned = True
        return has_learned

    async def _load(self, path: str) -> list[Block]:
        if self._loads_left <= 0:
            return []
        self._loads_left -= 1
        with suppress(TimeoutError):
            async with asyncio.timeout(self._deadline and self._deadline - time.monotonic()):
                reply = await self._site.get(path)
                is_html = reply.is_page and reply.is_html
                return steady((await self._site.content(reply, Wanted.BLOCKS)).blocks) if is_html else []
        self._loads_left = 0
        return []

    def _record(self, page: ChangedPage, comparison: Comparison) -> None:
        versions, (edit, ignored) = self._versions, comparison
        if edit and page.old and versions.count_recent_edits(page.id, edit.signature, self._now) >= _SWITCHES:
            versions.see_edit_again(page.id, edit.signature, self._now)
            ignored[Noise.SEEN_BEFORE], edit = edit.quote, None
        if edit:
            fingerprint = digest(f"{page.baseline_fingerprint} {edit.signature}")
            versions.rule_edited(page.id, fingerprint, edit.signature, edit.quote, self._now)
        else:
            versions.rule_unedited(page.id)
        versions.note_ignored(page.id, ((noise.value, example) for noise, example in ignored.items()))


def _has_one_frame(first: list[Block], second: list[Block]) -> bool:
    ours, theirs = ({block.place for block in blocks} for blocks in (first, second))
    return 2 * len(ours & theirs) > len(ours)
