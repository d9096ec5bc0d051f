"""Writing down what each URL came to, and queueing what it leads to."""

from crawler import clock
from crawler.engine.conditions import document_version, validators
from crawler.engine.traps import Traps
from crawler.fetch.reply import Reply
from crawler.page.content import digest
from crawler.page.facts import Parsed
from crawler.reasons import FAILURES, MAX_REDIRECTS, Reason
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.frontier import Frontier, Job
from crawler.store.pages import StoredPage, pack, save_page, unpack
from crawler.urls.spelling import identity

GRACE_S = 7 * 24 * 3600


class Recorder:
    def __init__(
        self, db: Database, frontier: Frontier, traps: Traps, settings: CrawlSettings, missing_gist: int | None
    ) -> None:
        self._db, self._frontier, self._traps, self._settings = db, frontier, traps, settings
        self._missing_gist = missing_gist

    def store(self, job: Job, reply: Reply, parsed: Parsed) -> StoredPage:
        """Keeps a page that answered 200 for this and later runs."""
        links, nofollow_links = self._frontier.ids(parsed.links), self._frontier.ids(parsed.nofollow_links)
        if self._settings.follow_nofollow:
            links, nofollow_links = links + nofollow_links, []
        before = job.stored
        etag, last_modified, header_date = validators(reply, before)
        if parsed.moved_to or parsed.is_script_shell:  # A 304 would not say so again.
            etag = last_modified = None
        fingerprint = parsed.fingerprint if reply.is_html else digest(document_version(reply))
        phrases_digest, is_dull = None, False
        if parsed.phrases is not None and reply.is_html:
            phrases_digest = digest(str(parsed.phrases))
            is_dull = not self._traps.has_news(parsed.phrases)
            # Which of two like pages comes first is chance. Keeping the verdict stops a trap creeping on nightly.
            if before and before.phrases_digest == phrases_digest:
                is_dull = before.is_dull
        canonical = parsed.canonical
        if canonical and canonical.startswith("/") and identity(canonical) == identity(job.path):
            canonical = None
        page = StoredPage(
            etag=etag,
            last_modified=last_modified,
            links=pack(links),
            nofollow_links=pack(nofollow_links) if nofollow_links else b"",
            canonical=canonical,
            noindex_from=parsed.noindex_from,
            body_digest=parsed.body_digest,
            fingerprint=fingerprint,
            gist=parsed.gist if reply.is_html else None,
            phrases_digest=phrases_digest,
            is_dull=is_dull,
            sounds_missing=parsed.sounds_missing,
            changed_at=before.changed_at if before and before.fingerprint == fingerprint else clock.now(),
            header_date=None if self._settings.render and reply.is_html else header_date,
            details=parsed.details,
        )
        if page != before:
            save_page(self._db, job.id, page)
        return page

    def page(self, job: Job, page: StoredPage, detail: str | None = None) -> Reason:
        """A page that answered 200 or 304."""
        outcome = Reason.OK
        if page.noindex_from is not None and page.noindex_from <= clock.now():
            outcome = Reason.NOINDEX
        elif page.gist is not None and page.gist == self._missing_gist and job.id != self._frontier.start:
            outcome = Reason.SOFT_404
        # A catch-all page with relative links would otherwise breed without end.
        leads_on = outcome is not Reason.SOFT_404 or not self._came_from_soft_404(job)
        standing = Reason.CANONICAL if outcome is Reason.OK and page.canonical else outcome
        if standing is Reason.OK and "?" in job.path and self._repeats_parent(job, page):
            standing = Reason.DUPLICATE
        has_content = standing is Reason.OK and not (page.is_dull and self._traps.is_suspect(job))
        vouches = has_content or job.id == self._frontier.start
        target = self._canonical_target(job, page)
        self._frontier.finish(job, outcome, 200, detail, target=target, leads_on=leads_on, vouches=vouches)
        if leads_on:
            self._lead_on(job, page, vouch=vouches)
        has_news = page.phrases_digest is not None and not page.is_dull
        self._traps.account(job, standing, has_content=has_content, has_news=has_news)
        self._answers_again(job)
        return outcome

    def redirect(self, job: Job, status: int | None, target: str, page: StoredPage | None = None) -> None:
        """`target` is a path, or a URL on another site."""
        if job.hops >= MAX_REDIRECTS:
            self.no_page(job, Reason.REDIRECT_LOOP, status, None)
            return
        target_id = self._frontier.ids([target])[0] if target.startswith("/") else None
        self._frontier.finish(job, Reason.REDIRECT, status, target, target=target_id, leads_on=bool(page))
        if target_id:
            self._frontier.hand_over(job, target_id)
        if page:
            self._lead_on(job, page, vouch=bool(self._frontier.vouched[job.id]))
            job.stored = None  # It has just been replaced, and stays for its links.
        self._forget_page(job, Reason.REDIRECT)

    def no_page(self, job: Job, reason: Reason, status: int | None, detail: str | None) -> None:
        if reason not in FAILURES:
            self._frontier.finish(job, reason, status, detail)
            self._forget_page(job, reason)
            return
        now = clock.now()
        if job.failing_since is None:
            self._db.execute("UPDATE urls SET failing_since = ? WHERE id = ?", (now, job.id))
        in_grace = now - (job.failing_since or now) < GRACE_S
        page = job.stored if in_grace else None
        vouches = page is not None and page.noindex_from is None and not page.is_dull
        target = self._canonical_target(job, page) if page else None
        self._frontier.finish(
            job, reason, status, detail, target=target, leads_on=bool(page), vouches=vouches, in_grace=in_grace
        )
        if page:
            self._lead_on(job, page, vouch=vouches)

    def not_fetched(self, job: Job, reason: Reason, detail: str | None) -> None:
        # What lies behind a page that is too deep is too deep as well, not an unlinked archive.
        page = job.stored if reason is Reason.TOO_DEEP else None
        self._frontier.finish(job, reason, None, detail, leads_on=bool(page))
        if page:
            self._lead_on(job, page, vouch=False)

    def _canonical_target(self, job: Job, page: StoredPage) -> int | None:
        if not page.canonical or not page.canonical.startswith("/") or job.hops >= MAX_REDIRECTS:
            return None
        target = self._frontier.ids([page.canonical])[0]
        self._frontier.hand_over(job, target)
        return target

    def _lead_on(self, job: Job, page: StoredPage, *, vouch: bool) -> None:
        self._frontier.follow(job, unpack(page.links), vouch=vouch)
        if page.nofollow_links:
            self._frontier.note_nofollow(job, unpack(page.nofollow_links))

    def _came_from_soft_404(self, job: Job) -> bool:
        return bool(self._db.value("SELECT outcome = 'soft_404' FROM visits WHERE id = ?", job.parent))

    def _repeats_parent(self, job: Job, page: StoredPage) -> bool:
        return bool(self._db.value("SELECT body_digest = ? FROM pages WHERE id = ?", page.body_digest, job.parent))

    def _forget_page(self, job: Job, reason: Reason) -> None:
        if job.stored:
            self._db.execute("DELETE FROM pages WHERE id = ?", (job.id,))
        self._traps.account(job, reason)
        self._answers_again(job)

    def _answers_again(self, job: Job) -> None:
        if job.failing_since is not None:
            self._db.execute("UPDATE urls SET failing_since = NULL WHERE id = ?", (job.id,))
