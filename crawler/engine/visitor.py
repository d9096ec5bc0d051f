"""One URL's turn: the request, the parse, and what they come to."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec.structs import replace

from crawler import clock
from crawler.engine import conditions
from crawler.engine.answers import classify_parsed, classify_reply
from crawler.engine.notices import Notices
from crawler.engine.recorder import Recorder, is_in_grace
from crawler.engine.session_watch import SessionWatch
from crawler.engine.site import Site
from crawler.engine.study import Study
from crawler.engine.walls import Replacement, Walls, replacement
from crawler.fetch.reply import Reply
from crawler.page.digests import digest
from crawler.page.facts import Extra, Parsed
from crawler.reasons import Reason
from crawler.store.frontier import Job, Outcome
from crawler.store.pages import StoredPage
from crawler.store.tables import Tables

OnRecorded = Callable[[Job, StoredPage | None, Reason], Awaitable[None]]
_UNCHANGED = Outcome(Reason.OK, 200)
_WALL = Outcome(Reason.BLOCKED, 200, "unrelated pages suddenly show the same text")


class _Answer(NamedTuple):
    job: Job
    reply: Reply
    parsed: Parsed
    page: StoredPage
    outcome: Outcome
    replaced: Replacement | None


class Visitor:
    def __init__(self, site: Site, tables: Tables, study: Study, recorder: Recorder, on_recorded: OnRecorded) -> None:
        self._site, self._tables, self._study, self._recorder = site, tables, study, recorder
        self._on_recorded = on_recorded
        self._walls, self._sessions = Walls[_Answer](), SessionWatch(site)
        self._now, self._is_folder = clock.now(), site.settings.folder is not None
        self.notices = Notices(is_rendering=site.settings.render)

    async def fetch(self, job: Job) -> Reply:
        site, stored = self._site, job.stored
        if job.id == self._tables.frontier.start:
            return site.profile.start_reply
        # An unchanged shell says nothing of what its scripts load.
        if stored is None or site.settings.render or conditions.is_due_in_full(job.id, stored.read_at, self._now):
            return await site.get(job.path)
        reply = await site.get(job.path, conditions.conditions_for(stored))
        return await site.get(job.path) if reply.status == 304 and conditions.has_header_directives(reply) else reply

    async def record(self, job: Job, reply: Reply) -> None:
        stored = job.stored
        if reply.location and await self._sessions.finds_ids(job.path, [self._site.scope.locate(reply.location) or ""]):
            reply = await self._site.get(job.path)
        if stored and reply.status == 304 and not reply.reason:
            await self._page(job, stored, _UNCHANGED)
        elif not reply.is_page:
            await self._other(job, classify_reply(job.path, reply, self._site.rules))
        elif stored and stored.answer_digest == conditions.answer_digest(reply, digest(reply.body)):
            fresh = self._recorder.with_validators(stored, reply)
            await self._page(job, conditions.seen_again(stored, fresh), _UNCHANGED)
        else:
            await self._read(job, reply)

    async def _read(self, job: Job, reply: Reply) -> None:
        site = self._site
        if reply.url != site.scope.origin + job.path:
            job.path = site.scope.locate(reply.url) or job.path
            self._tables.urls.respell(job.id, job.path)
        parsed = await site.parse(reply, extras := self._extras(job, reply) if reply.is_html else Extra.NOTHING)
        if isinstance(parsed, Parsed) and await self._sessions.finds_ids(job.path, parsed.links):
            parsed = await site.parse(reply, extras)
        if isinstance(parsed, str):
            await self._other(job, Outcome(Reason.UNREADABLE, reply.status, parsed))
            return
        trusted = job.stored if is_in_grace(job) else None
        outcome = classify_parsed(job.path, reply, parsed, trusted, site.rules, is_rendered=site.settings.render)
        page, before = self._recorder.as_stored(job, reply, parsed), job.stored
        replaced = replacement(before, parsed) if before and reply.is_html and not self._is_missing(parsed) else None
        answer = _Answer(job, reply, parsed, page, outcome, replaced)
        if outcome.reason is not Reason.OK:
            await self._other(job, outcome, page)
        elif before and replaced and (trusted or replaced.is_blatant):
            await self._settle(self._walls.hold(replaced, before.text_digest or before.body_digest or job.id, answer))
        else:
            await self._believe(answer)

    def _is_missing(self, parsed: Parsed) -> bool:
        """Deleted pages show the same too. A made-up address may also get a wall, but a wall has no links."""
        is_as_made_up = parsed.text_digest == self._site.profile.missing_page.text_digest
        return parsed.sounds_missing or (is_as_made_up and bool(parsed.links))

    def _extras(self, job: Job, reply: Reply) -> Extra:
        is_file = self._is_folder or bool(reply.header("Last-Modified") and reply.header("ETag"))
        extras = Extra.PACKED_BODY
        if self._study.wants_outline(job, len(reply.body) if is_file else None):
            extras |= Extra.OUTLINE
        return extras | Extra.FORMAT_1_FINGERPRINT if job.version and job.version.is_format_1 else extras

    async def release_waiting(self) -> int:
        """Records the answers that were held back in case they were a wall's."""
        await self._settle(answers := self._walls.release())
        return len(answers)

    async def _settle(self, answers: list[_Answer]) -> None:
        for answer in answers:
            if answer.replaced and self._walls.is_wall(answer.replaced.shows):
                await self._other(answer.job, _WALL)
            else:
                await self._believe(answer)

    async def _believe(self, answer: _Answer) -> None:
        job, reply, parsed, page, outcome, replaced = answer
        if replaced:  # If it is a holding page after all, the real one is older and would get a 304.
            page = replace(page, last_modified=None)
        self.notices.page(job.path, parsed)
        if reply.is_cut_short and outcome.detail:
            self.notices.limit(job.path, outcome.detail)
        self._recorder.store_content(job, reply, parsed)
        await self._page(job, page, outcome)

    async def _page(self, job: Job, page: StoredPage, outcome: Outcome) -> None:
        self._recorder.store(job, page)
        await self._on_recorded(job, page, await self._recorder.page(job, page, outcome))

    async def _other(self, job: Job, outcome: Outcome, stub: StoredPage | None = None) -> None:
        if outcome.reason is Reason.REDIRECT:
            self._recorder.redirect(job, outcome, stub)
        else:
            self._recorder.no_page(job, outcome)
        if outcome.reason in (Reason.UNREADABLE, Reason.TOO_LARGE):
            self.notices.limit(job.path, outcome.reason.explain(outcome.detail))
        await self._on_recorded(job, None, outcome.reason)
