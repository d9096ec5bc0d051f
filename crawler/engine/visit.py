"""The way of one URL: it is fetched, read and recorded, and what it leads to is queued. No page is judged here."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec.structs import replace

from crawler import clock
from crawler.engine import conditions, probes
from crawler.engine.answers import against_listing, classify_parsed, classify_reply
from crawler.engine.notices import Notices
from crawler.engine.sessions import SessionWatch
from crawler.engine.site import Site
from crawler.engine.walls import Replacement, Walls, replacement
from crawler.fetch.reply import Reply
from crawler.page.digests import digest
from crawler.page.facts import Parsed, Wanted
from crawler.reasons import CUT_SHORT, FAILURES, MAX_REDIRECTS, MEMBERS_ONLY, Reason, Verdict
from crawler.store.frontier import Job
from crawler.store.judging import Probe
from crawler.store.pages import StoredPage, pack_links
from crawler.store.tables import Tables
from crawler.store.urls import Seed
from crawler.urls.relations import family, location
from crawler.urls.spelling import identity, split_origin

GRACE_S = 7 * clock.DAY_S  # For so long a failing page counts as it was.
_UNCHANGED = Verdict(Reason.OK, 200)

OnAnswer = Callable[[Job, Verdict, StoredPage | None], Awaitable[None]]


class _Read(NamedTuple):
    """A new version of a page, not yet stored."""

    job: Job
    reply: Reply
    parsed: Parsed
    verdict: Verdict


class Visitor:
    def __init__(self, site: Site, tables: Tables, on_answer: OnAnswer | None = None) -> None:
        self._site, self._tables, self._frontier, self._on_answer = site, tables, tables.frontier, on_answer
        self._walls, self._sessions, self._now = Walls[_Read](), SessionWatch(site), clock.now()
        self._probed: dict[str, tuple[Probe | None, Probe | None]] = {}  # By family: an earlier answer, and tonight's.
        self.notices = Notices()

    # Fetch.

    def objection(self, job: Job) -> Verdict | None:
        """What the settings or robots.txt have against fetching it. The start page is needed for its links."""
        rules = self._site.rules
        if job.id == self._frontier.start:
            return None
        if objection := rules.objection(job.path):
            return objection
        if rules.max_depth is None or job.seed == Seed.WANTED:
            return None
        return Verdict(Reason.TOO_DEEP) if self._frontier.links_away(job.id) > rules.max_depth else None

    async def fetch(self, job: Job) -> Reply:
        site, stored = self._site, job.stored
        if job.id == self._frontier.start:
            return site.start_reply
        # An unchanged shell says nothing of what its scripts load.
        if stored is None or site.renders(job.path) or conditions.is_due_in_full(job.id, stored.read_at, self._now):
            reply = await site.get(job.path)
        else:
            reply = await site.get(job.path, conditions.conditions_for(stored))
            if reply.status == 304 and conditions.has_header_directives(reply):
                reply = await site.get(job.path)
        if reply.location and await self._sessions.finds_ids(job.path, [site.scope.locate(reply.location) or ""]):
            reply = await site.get(job.path)
        return reply

    # Read.

    async def read(self, job: Job, reply: Reply) -> None:
        stored = job.stored
        if stored and reply.status == 304 and not reply.reason:
            await self._answered(job, _UNCHANGED, stored)
        elif not reply.is_page:
            await self._answered(job, classify_reply(job.path, reply, self._site.rules))
        elif stored and stored.answer_digest == conditions.answer_digest(reply, digest(reply.body)):
            await self._answered(job, _UNCHANGED, conditions.seen_again(stored, self._with_validators(stored, reply)))
        else:
            await self._parse(job, reply)

    async def _parse(self, job: Job, reply: Reply) -> None:
        site, wanted = self._site, Wanted.FACTS_AND_BODY if reply.is_html else Wanted.FACTS
        if reply.url != site.scope.origin + job.path:
            job.path = site.scope.locate(reply.url) or job.path
            self._tables.urls.respell(job.id, job.path)
        parsed = await site.parse(reply, wanted)
        if isinstance(parsed, Parsed) and await self._sessions.finds_ids(job.path, parsed.links):
            parsed = await site.parse(reply, wanted)
        if not isinstance(parsed, Parsed):
            return await self._answered(job, Verdict(Reason.UNREADABLE, reply.status, str(parsed)))
        before = job.stored if _is_in_grace(job) else None
        verdict = classify_parsed(job.path, reply, parsed, before, site.rules, is_rendered=site.renders(job.path))
        if verdict.reason is not Reason.OK:
            # A stub that redirects by refresh or script may offer a choice, as of languages.
            stub = self._as_stored(job, reply, parsed) if verdict.reason is Reason.REDIRECT else None
            return await self._answered(job, verdict, stub)
        read = _Read(job, reply, parsed, verdict)
        replaced = job.stored and reply.is_html and replacement(job.stored, parsed)
        if job.stored and replaced and (before or replaced.is_blatant):
            return await self._settle(self._walls.hold(replaced, job.stored.text_digest or job.id, read))
        return await self._believe(read)

    async def release_held(self) -> int:
        """Settles the answers that were held back in case they were a wall's."""
        await self._settle(held := self._walls.release())
        return len(held)

    async def _settle(self, held: list[tuple[Replacement, _Read]]) -> None:
        for replaced, read in held:
            wall = self._walls.verdict(replaced, read.job.failing_since)
            is_error_page = (wall or replaced.is_blatant) and await self._is_error_page(read)
            if wall and not is_error_page:
                await self._answered(read.job, wall)
            else:
                await self._believe(read, may_be_a_wall=replaced.has_shrunk)

    async def _is_error_page(self, read: _Read) -> bool:
        """Deleted pages all show the same too, and so does a made-up address. A wall there is new, and has no links."""
        name, store, parsed = family(identity(read.job.path)), self._tables.judging, read.parsed
        if name not in self._probed:
            self._probed[name] = store.probe(name), await probes.beside(self._site, read.job.path)
        earlier, probe = self._probed[name]
        is_alike = any(each and each.text_digest == parsed.text_digest for each in (probe, self._site.missing_page))
        is_error_page = bool(is_alike and (parsed.links or (earlier and earlier.text_digest == parsed.text_digest)))
        if probe and (is_error_page or parsed.sounds_missing):
            store.save_probe(name, probe)  # For the judge.
        return is_error_page or parsed.sounds_missing

    async def _believe(self, read: _Read, *, may_be_a_wall: bool = False) -> None:
        job, reply, parsed, verdict = read
        page = self._as_stored(job, reply, parsed)
        if may_be_a_wall:  # Then the real page is older, and would get a 304.
            page = replace(page, last_modified=None)
        self.notices.page(job.path, parsed, is_rendered=self._site.renders(job.path))
        content = parsed.content_digest if reply.is_html else digest(conditions.document_version(reply))
        self._tables.versions.save(job.id, content, reply.charset, parsed.packed_body)
        await self._answered(job, verdict, page)

    def _as_stored(self, job: Job, reply: Reply, parsed: Parsed) -> StoredPage:
        urls, is_html, canonical = self._tables.urls, reply.is_html, parsed.canonical
        links, nofollow_links = urls.ids(parsed.links), urls.ids(parsed.nofollow_links)
        if self._site.settings.follow_nofollow:
            links, nofollow_links = links + nofollow_links, []
        if canonical and canonical.startswith("/") and identity(canonical) == identity(job.path):
            canonical = None
        is_reusable = conditions.is_reusable(reply, parsed)
        whole_body = parsed.body_digest if is_reusable and reply.is_whole else None
        page = StoredPage(
            answer_digest=whole_body and conditions.answer_digest(reply, whole_body),
            links=pack_links(links),
            nofollow_links=pack_links(nofollow_links) if nofollow_links else b"",
            canonical=canonical,
            noindex_from=parsed.noindex_from,
            body_digest=parsed.body_digest,
            title_digest=parsed.title_digest if is_html else _document_digest(job.path, reply),
            text_digest=parsed.text_digest if is_html else None,
            text_chars=parsed.text_chars if is_html else None,
            sounds_missing=parsed.sounds_missing,
            asks_for_password=parsed.asks_for_password,
            details=parsed.details,
        )
        return self._with_validators(page, reply) if is_reusable else page

    def _with_validators(self, page: StoredPage, reply: Reply) -> StoredPage:
        etag, last_modified = conditions.validators(reply, is_noindex=page.noindex_from == 0)
        is_rendered = reply.is_html and self._site.renders(split_origin(reply.url)[1])
        return replace(
            page,
            etag=etag,
            last_modified=last_modified,
            read_at=clock.now() if etag or last_modified else None,
            header_date=None if is_rendered else conditions.header_date(reply),
        )

    # Record.

    async def _answered(self, job: Job, verdict: Verdict, page: StoredPage | None = None) -> None:
        if _is_failure(verdict):
            if job.failing_since is None or job.failing_since > clock.now():
                self._tables.urls.set_failing_since(job.id, clock.now())
        else:
            if job.failing_since is not None:
                self._tables.urls.set_failing_since(job.id, None)
            if page != job.stored:
                self._tables.pages.save(job.id, page)
        if verdict.reason in (Reason.UNREADABLE, Reason.TOO_LARGE):
            self.notices.limit(job.path, verdict.reason.explain(verdict.detail))
        elif verdict.detail == CUT_SHORT:
            self.notices.limit(job.path, CUT_SHORT)
        verdict = self.record(job, verdict, page)
        if self._on_answer:
            await self._on_answer(job, verdict, page)

    def record(self, job: Job, verdict: Verdict, page: StoredPage | None = None) -> Verdict:
        """Ends a URL's turn, with tonight's answer, an earlier night's, or an objection. Returns its final verdict."""
        frontier, is_failing = self._frontier, _is_failure(verdict) and _is_in_grace(job)
        if is_failing or verdict.reason is Reason.TOO_DEEP:
            page = job.stored  # What lies behind a page that is too deep is too deep as well, not unlinked.
        elif verdict.reason is Reason.REDIRECT and job.hops >= MAX_REDIRECTS:
            verdict = Verdict(Reason.REDIRECT_LOOP, verdict.status)
        elif page and verdict.reason is Reason.OK:
            is_start = job.id == frontier.start
            verdict = against_listing(job.path, page, self._site.rules, clock.now(), is_start=is_start, given=verdict)
        path = verdict.target if verdict.reason is Reason.REDIRECT else page and page.canonical
        leads_on = job.hops < MAX_REDIRECTS and verdict.reason is not Reason.TOO_DEEP
        target = self._tables.urls.ids([path])[0] if leads_on and path and path.startswith("/") else 0
        frontier.finish(job, verdict, target, is_followed=bool(page), is_failing=is_failing)
        if target:
            frontier.queue_target(job, target)
        if page:
            frontier.follow(job, page)
        return verdict


def _is_failure(verdict: Verdict) -> bool:
    return verdict.reason in FAILURES and verdict.detail != MEMBERS_ONLY


def _is_in_grace(job: Job) -> bool:
    return job.failing_since is None or clock.now() - job.failing_since < GRACE_S


def _document_digest(path: str, reply: Reply) -> int:
    """The same for copies: documents of one path, size and beginning."""
    size = reply.headers.get("Content-Length")
    return digest(ascii((location(path), size, reply.first_bytes) if size and reply.first_bytes else path))
