"""The learner at work in a crawl: this gives it the outlines that it needs, and keeps what it decides."""

import asyncio
from collections.abc import Iterable, Sequence

from crawler.engine.site import STORED_AT_ONCE, Site
from crawler.learning.learner import FIRST_PAGES, Learner, Met
from crawler.learning.pages import Standing
from crawler.learning.yields import Tally, Yields
from crawler.page.facts import Extra
from crawler.reasons import Reason
from crawler.store.frontier import Job
from crawler.store.pages import StoredPage
from crawler.store.tables import Tables
from crawler.store.urls import Seed
from crawler.threads import in_thread
from crawler.urls.rules import Objection
from crawler.urls.shapes import Shape

_FIRST_REVIEW_AT = 30  # URLs that have a query or are no pages. Each later review comes after twice as many.


class Study:
    def __init__(self, site: Site, tables: Tables, tallies: Iterable[tuple[Shape, Tally]]) -> None:
        self._site, self._tables, self._memory = site, tables, tables.memory
        self.yields = Yields(tallies)
        self._learner = Learner(tables.memory, site.profile.start_path, self.yields, site.rules.always_fetch.match)
        self._outlines = tables.pages.count_outlines()
        self._suspects, self._next_review_at = 0, _FIRST_REVIEW_AT
        self.has_news = True  # Since the last review.

    def _met(self, job: Job) -> Met:
        frontier = self._tables.frontier
        return Met(
            job.path,
            job.parent,
            frontier.links_away(job.id),
            is_on_real_page=frontier.has_real_link(job.id),
            is_redirected_to=job.hops > 0,
            is_wanted=job.seed == Seed.WANTED,
        )

    def objection(self, job: Job) -> Objection | None:
        """The one answer to "may this be fetched?". It changes nothing, so it may be asked again."""
        if objection := self.rule_against(job):
            return objection
        is_exempt = job.seed or not self.yields.missed or job.id == self._tables.frontier.start
        return None if is_exempt else self._learner.objection(self._met(job))

    def rule_against(self, job: Job) -> Objection | None:
        """An objection that comes from the settings or robots.txt, and is not learned."""
        rules, frontier = self._site.rules, self._tables.frontier
        if job.id == frontier.start:
            return None  # Its links are needed even if it is not to be listed.
        if objection := rules.objection(job.path):
            return objection
        if rules.max_depth is not None and job.seed != Seed.WANTED and frontier.links_away(job.id) > rules.max_depth:
            return Objection(Reason.TOO_DEEP)
        return None

    def samples(self, job: Job) -> bool:
        """Whether to fetch a URL despite the learner's objection."""
        return not self._site.rules.objection(job.path) and self._learner.samples(self._met(job))

    def release(self, *, is_thorough: bool) -> int:
        """Queues what was passed over and no longer meets an objection."""
        frontier, patterns = self._tables.frontier, self.yields.reopened
        ids = frontier.passed_over() if is_thorough else [i for each in patterns for i in frontier.passed_over(each)]
        patterns.clear()
        return frontier.requeue([job.id for job in frontier.jobs(ids) if not self.objection(job)])

    def wants_outline(self, job: Job, file_bytes: int | None) -> bool:
        return job.has_outline or self._learner.wants_outline(job.path, job.parent, self._outlines, file_bytes)

    def keep_outline(self, job: Job, packed: bytes | None) -> None:
        if packed or job.has_outline:
            self._memory.save_outline(job.id, packed)
            self._outlines += bool(packed) - job.has_outline
            job.has_outline = bool(packed)

    def holds_standing(self, job: Job, page: StoredPage) -> bool:
        """Whether a page has not changed, and so counts as it did. The review at the end judges it all the same."""
        return job.has_outline and job.last_standing is not None and page == job.stored

    async def prepare(self, job: Job) -> None:
        """Outlines the pages that this one is to be compared with, if they were taken on trust."""
        is_suspect = self._learner.is_suspect(job.path, job.parent)
        if is_suspect and not job.has_outline:
            job.has_outline = await self._outline_stored(job.id)
        if job.has_outline:
            referrer = [job.parent] if is_suspect and job.parent else []
            for path in [*self._learner.related_paths(self._met(job)), *referrer]:
                if url_id := self._memory.lacks_outline(path):
                    await self._outline_stored(url_id)

    async def _outline_stored(self, url_id: int) -> bool:
        body = self._tables.versions.body(url_id)
        parsed = body and await self._site.parse_stored(body, Extra.OUTLINE)
        if parsed:
            self._memory.save_outline(url_id, parsed.outline)
            self._outlines += 1
        return bool(parsed)

    def add_page(self, job: Job, page: StoredPage) -> Standing:
        if job.last_standing and self.holds_standing(job, page):
            standing, original = Standing(job.last_standing), None
            self._learner.recall(self._met(job), standing)
        else:
            outline = self._memory.outline(job.path) if job.has_outline else None
            standing, original = self._learner.add_page(self._met(job), outline)
        self._tables.frontier.set_standing(job.id, standing, self._tables.urls.find(original) if original else None)
        self._suspects += "?" in job.path or not standing.is_real
        self.has_news = True
        return standing

    def add_other(self, job: Job, reason: Reason) -> None:
        outline = self._memory.outline(job.path) if job.has_outline and reason is Reason.NOINDEX else None
        self._learner.add_other(self._met(job), reason, outline)

    def recall(self, job: Job, reason: Reason, standing: Standing | None) -> None:
        """Counts an earlier crawl's answer, so that a spent shape is found spent again."""
        if standing:
            self._learner.recall(self._met(job), standing)
        elif reason in (Reason.OK, Reason.NOINDEX):
            self.add_other(job, Reason.CANONICAL if reason is Reason.OK else reason)
        elif reason in (Reason.REDIRECT, Reason.NOT_A_PAGE) and not self._tables.frontier.has_real_link(job.id):
            self.add_other(job, reason)

    def is_unpromising(self, job: Job) -> bool:
        """Whether URLs like this one have mostly been no pages."""
        return self._learner.is_unpromising(self._met(job))

    @property
    def is_review_due(self) -> bool:
        """The first pages are judged before the template is known, and a wrong judgement keeps a shape open."""
        return self._suspects >= self._next_review_at

    async def review(self) -> None:
        """No request may be under way."""
        ids = await in_thread(self._suspects_taken_on_trust)
        for start in range(0, len(ids), STORED_AT_ONCE):
            await asyncio.gather(*map(self._outline_stored, ids[start : start + STORED_AT_ONCE]))
        # A review reads every outline, so a large site with a few suspects waits longer for the next.
        pause = self._outlines // 2 if self._outlines > FIRST_PAGES else 0
        self._next_review_at, self.has_news = max(2 * self._suspects, self._suspects + pause, _FIRST_REVIEW_AT), False
        await in_thread(self._learner.review, self._memory.outlined)

    def _suspects_taken_on_trust(self) -> Sequence[int]:
        """Pages that share a title, or a shape with others that have proved to be no pages."""
        ids = set(self._memory.namesakes_without_outline())
        if any("?" not in shape.pattern for shape in self.yields.missed):
            trusted = self._memory.without_outline()
            ids.update(url_id for url_id, path, parent in trusted if self._learner.is_suspect(path, parent))
        return sorted(ids)
