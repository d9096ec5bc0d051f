"""One URL's turn: the request, and what its answer is recorded as."""

from crawler.engine.conditions import conditions_for, has_header_directives
from crawler.engine.notices import Notices
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.traps import Traps
from crawler.fetch.reply import Reply
from crawler.reasons import Reason
from crawler.store.frontier import Frontier, Job
from crawler.store.pages import StoredPage


class Visitor:
    def __init__(self, site: Site, frontier: Frontier, traps: Traps, recorder: Recorder) -> None:
        self._site, self._frontier, self._traps, self._recorder = site, frontier, traps, recorder
        self.notices = Notices(is_rendering=site.settings.render)

    async def fetch(self, job: Job) -> Reply:
        site, stored = self._site, job.stored
        if job.id == self._frontier.start:
            return site.start_reply
        # An unchanged shell says nothing of what its scripts load, and a dull page's words must be met again.
        if stored is None or site.settings.render or (stored.is_dull and self._traps.is_on_trial(job)):
            return await site.get(job.path)
        reply = await site.get(job.path, conditions_for(stored))
        return await site.get(job.path) if reply.status == 304 and has_header_directives(reply) else reply

    async def record(self, job: Job, reply: Reply) -> tuple[StoredPage | None, Reason]:
        if reply.status == 304 and not reply.reason and job.stored:
            return job.stored, self._recorder.page(job, job.stored)
        if reply.is_page:
            return await self._record_page(job, reply)
        if reply.location:
            return None, self._redirect(job, reply.status, reply.location)
        detail = reply.detail or reply.media_type or None
        return None, self._no_page(job, reply, reply.reason or Reason.NOT_A_PAGE, detail)

    async def _record_page(self, job: Job, reply: Reply) -> tuple[StoredPage | None, Reason]:
        site = self._site
        if reply.url != site.scope.origin + job.path:
            self._frontier.respell(job, site.scope.locate(reply.url) or job.path)
        parsed = await site.parse(reply, wants_phrases=self._traps.is_suspect(job))
        if isinstance(parsed, str):
            return None, self._no_page(job, reply, Reason.UNREADABLE, parsed)
        if parsed.moved_to and not site.is_same(parsed.moved_to, job.path):
            links = self._recorder.store(job, reply, parsed)  # Such a page often offers a choice, as of languages.
            return None, self._redirect(job, reply.status, parsed.moved_to, links)
        if reply.is_cut_short and parsed.is_blank:
            return None, self._no_page(job, reply, Reason.TOO_LARGE, None)
        self.notices.page(job.path, parsed)
        detail = "only its first 15 MB were read" if reply.is_cut_short else None
        if detail:
            self.notices.limit(job.path, detail)
        elif parsed.is_script_shell and not site.settings.render:
            detail = "it is empty until scripts run; see --render"
        page = self._recorder.store(job, reply, parsed)
        return page, self._recorder.page(job, page, detail)

    def _redirect(self, job: Job, status: int | None, url: str, page: StoredPage | None = None) -> Reason:
        # To itself, and not followed: it has moved to a twin of the site.
        path = None if self._site.is_same(url, job.path) else self._site.scope.locate(url)
        self._recorder.redirect(job, status, path or url, page)
        return Reason.REDIRECT

    def _no_page(self, job: Job, reply: Reply, reason: Reason, detail: str | None) -> Reason:
        if reason in (Reason.UNREADABLE, Reason.TOO_LARGE):
            self.notices.limit(job.path, reason.explain(detail))
        self._recorder.no_page(job, reason, reply.status, detail)
        return reason
