"""Writing down what each URL came to, and queueing what it leads to."""

import re

from msgspec.structs import replace

from crawler import clock
from crawler.engine import conditions
from crawler.engine.answers import classify_page
from crawler.engine.site import Site
from crawler.engine.strangers import MEMBERS_ONLY
from crawler.engine.study import Study
from crawler.fetch.reply import Reply
from crawler.page.digests import digest
from crawler.page.facts import Parsed
from crawler.reasons import FAILURES, MAX_REDIRECTS, Reason
from crawler.store.frontier import Job, Outcome
from crawler.store.pages import StoredPage, pack_links
from crawler.store.tables import Tables
from crawler.urls.rules import Objection
from crawler.urls.spelling import identity

GRACE_S = 7 * clock.DAY_S
# A link to a picture leads no further, and an audit wants to know whether it is broken.
_MEDIA_TYPE = re.compile("image/|video/|audio/")


def is_in_grace(job: Job) -> bool:
    return job.failing_since is None or clock.now() - job.failing_since < GRACE_S


class Recorder:
    def __init__(self, site: Site, tables: Tables, study: Study) -> None:
        self._site, self._tables, self._frontier, self._study = site, tables, tables.frontier, study

    def as_stored(self, job: Job, reply: Reply, parsed: Parsed) -> StoredPage:
        urls, is_html = self._tables.urls, reply.is_html
        links, nofollow_links = urls.ids(parsed.links), urls.ids(parsed.nofollow_links)
        if self._site.settings.follow_nofollow:
            links, nofollow_links = links + nofollow_links, []
        canonical = parsed.canonical
        if canonical and canonical.startswith("/") and identity(canonical) == identity(job.path):
            canonical = None
        is_reusable = conditions.is_reusable(reply, parsed)
        page = StoredPage(
            etag=None,
            last_modified=None,
            read_at=None,
            answer_digest=conditions.answer_digest(reply, parsed.body_digest)
            if is_reusable and reply.is_whole and parsed.body_digest
            else None,
            links=pack_links(links),
            nofollow_links=pack_links(nofollow_links) if nofollow_links else b"",
            canonical=canonical,
            noindex_from=parsed.noindex_from,
            body_digest=parsed.body_digest,
            title_digest=parsed.title_digest if is_html else None,
            text_digest=parsed.text_digest if is_html else None,
            text_chars=parsed.text_chars if is_html else None,
            sounds_missing=parsed.sounds_missing,
            header_date=None,
            details=parsed.details,
        )
        return self.with_validators(page, reply) if is_reusable else page

    def with_validators(self, page: StoredPage, reply: Reply) -> StoredPage:
        etag, last_modified = conditions.validators(reply, is_noindex=page.noindex_from == 0)
        header_date = None if self._site.settings.render and reply.is_html else conditions.header_date(reply)
        return replace(
            page,
            etag=etag,
            last_modified=last_modified,
            read_at=clock.now() if etag or last_modified else None,
            header_date=header_date,
        )

    def store(self, job: Job, page: StoredPage) -> None:
        if page != job.stored:
            self._tables.pages.save(job.id, page)

    def store_content(self, job: Job, reply: Reply, parsed: Parsed) -> None:
        """Keeps this version of the page. Whether it is an edit is judged when the crawl ends."""
        versions, before = self._tables.versions, job.version
        content = parsed.content_digest if reply.is_html else digest(conditions.document_version(reply))
        self._study.keep_outline(job, parsed.outline)
        if before is None:
            versions.add(job.id, content, clock.now())
        elif content == before.content_digest:
            return
        elif self._is_as_published(job, reply, parsed, content):
            versions.adopt(job.id, content)
        else:
            versions.change(job.id, content)
        if parsed.packed_body:
            versions.save_body(job.id, reply.charset, parsed.packed_body)

    def _is_as_published(self, job: Job, reply: Reply, parsed: Parsed, content: int) -> bool:
        assert job.version
        if job.version.is_format_1:
            return job.version.fingerprint in (content, _format_1_fingerprint(reply, parsed))
        has_no_past = job.version.content_digest is None
        return has_no_past or (job.version.has_baseline and content == self._tables.versions.baseline_digest(job.id))

    async def page(self, job: Job, page: StoredPage, outcome: Outcome) -> Reason:
        """A page that answered 200 or 304, and is stored."""
        site, is_start = self._site, job.id == self._frontier.start
        missing_digest = None if is_start else site.profile.missing_page.text_digest
        if against := classify_page(job.path, page, site.rules, missing_digest, clock.now()):
            outcome = against if against.detail else replace(outcome, reason=against.reason)
        reason = Reason.CANONICAL if outcome.reason is Reason.OK and page.canonical else outcome.reason
        if reason is Reason.OK and not self._study.holds_standing(job, page):
            await self._study.prepare(job)
        # A catch-all page with relative links would otherwise breed without end.
        is_followed = reason is not Reason.SOFT_404 or not self._came_from_soft_404(job)
        self._frontier.finish(job, outcome, self._queue_canonical(job, page), is_followed=is_followed)
        is_real = is_start
        if reason is Reason.OK:
            is_real |= self._study.add_page(job, page).is_real
        elif reason is not Reason.SOFT_404:  # A page that is missing says nothing about its siblings.
            self._study.add_other(job, reason)
        if is_followed:
            self._frontier.follow(job, page, is_real=is_real)
        self._answers_again(job)
        return outcome.reason

    def redirect(self, job: Job, outcome: Outcome, page: StoredPage | None = None) -> None:
        """`page` is a stub that redirects by refresh or script. It may offer a choice, as of languages."""
        if job.hops >= MAX_REDIRECTS:
            self.no_page(job, Outcome(Reason.REDIRECT_LOOP, outcome.status))
            return
        path = outcome.target_url
        target = self._tables.urls.ids([path])[0] if path and path.startswith("/") else None
        self._frontier.finish(job, outcome, target, is_followed=bool(page))
        if target:
            self._frontier.queue_target(job, target)
        if page:
            self.store(job, page)
            self._frontier.follow(job, page, is_real=self._frontier.has_real_link(job.id))
        elif job.stored:
            self._tables.pages.forget(job.id)
        if not self._frontier.has_real_link(job.id):  # A real page's links are finite, so each is worth following.
            self._study.add_other(job, Reason.REDIRECT)
        self._answers_again(job)

    def no_page(self, job: Job, outcome: Outcome) -> None:
        if outcome.reason in FAILURES and outcome.detail != MEMBERS_ONLY:
            self._failure(job, outcome)
            return
        self._frontier.finish(job, outcome)
        if job.stored:
            self._tables.pages.forget(job.id)
        if outcome.reason is Reason.NOT_A_PAGE and not _MEDIA_TYPE.match(outcome.detail or ""):
            self._study.add_other(job, outcome.reason)
        self._answers_again(job)

    def _failure(self, job: Job, outcome: Outcome) -> None:
        """For a week, the page counts as it was."""
        if job.failing_since is None or job.failing_since > clock.now():
            self._tables.urls.set_failing_since(job.id, clock.now())
        page = job.stored if is_in_grace(job) else None
        target = self._queue_canonical(job, page) if page else None
        self._frontier.finish(job, outcome, target, is_followed=bool(page), is_failing=is_in_grace(job))
        if page:
            self._frontier.follow(job, page, is_real=bool(job.seed) and page.noindex_from is None)

    def not_fetched(self, job: Job, objection: Objection) -> None:
        # What lies behind a page that is too deep is too deep as well, not an unlinked archive.
        page = job.stored if objection.reason is Reason.TOO_DEEP else None
        outcome = Outcome(objection.reason, detail=objection.detail, pattern=objection.pattern)
        self._frontier.finish(job, outcome, is_followed=bool(page))
        if page:
            self._frontier.follow(job, page, is_real=False)

    def _queue_canonical(self, job: Job, page: StoredPage) -> int | None:
        if not page.canonical or not page.canonical.startswith("/") or job.hops >= MAX_REDIRECTS:
            return None
        [target] = self._tables.urls.ids([page.canonical])
        self._frontier.queue_target(job, target)
        return target

    def _came_from_soft_404(self, job: Job) -> bool:
        return job.parent is not None and self._frontier.outcome_of(job.parent) is Reason.SOFT_404

    def _answers_again(self, job: Job) -> None:
        if job.failing_since is not None:
            self._tables.urls.set_failing_since(job.id, None)


def _format_1_fingerprint(reply: Reply, parsed: Parsed) -> int | None:
    if reply.is_html:
        return parsed.format_1_fingerprint
    from crawler.page.format_1_fingerprint import document_fingerprint

    header = reply.header
    return document_fingerprint(header("Content-Length") or "", header("ETag") or "", header("Last-Modified"))
