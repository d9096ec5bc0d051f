"""Judging a complete draft, and publishing it."""

import logging
from collections.abc import Callable
from itertools import islice

from crawler import clock
from crawler.reasons import Reason
from crawler.urls.scope import Scope
from crawler.urls.spelling import escape, readable, resolve
from sitemapper.errors import PublishError
from sitemapper.publish import guard
from sitemapper.publish.adopt import Adoption
from sitemapper.publish.commit import open_folder, record_files, replace_files
from sitemapper.publish.folder import INDEX
from sitemapper.publish.news import news_rules
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.draft import CHANGE_KINDS, ChangeKind, Draft
from sitemapper.state.ledger import Ledger
from sitemapper.state.schema import RecentSitemap

log = logging.getLogger(__name__)

OnChange = Callable[[ChangeKind, str, str | None], None]  # The kind, the URL and, for a removed one, its reason.
_EXAMPLES = 3
_RECENT_TIMES = 8


class Publisher:
    """The draft's departures must have been noted."""

    def __init__(
        self,
        ledger: Ledger,
        draft: Draft,
        settings: Settings,
        scope: Scope,
        adoption: Adoption | None,
        *,
        is_resumed: bool = False,
        oldest_check: int | None = None,
    ) -> None:
        self._ledger, self._draft, self._settings, self._adoption = ledger, draft, settings, adoption
        self._origin, self._served_at = scope.public_origin, served_at(settings, scope)
        if self._served_at.startswith(self._origin + "/") and not scope.loc(scope.folder).startswith(self._served_at):
            log.warning(
                "A sitemap in %s covers only that folder, unless robots.txt or Search Console names it.",
                readable(self._served_at),
            )
        self._now, self._is_resumed = clock.now(), is_resumed
        record = ledger.record
        # A loss that a higher --max-loss once let through is not held against later runs.
        earlier = record.recent_sitemaps if record.max_loss == settings.max_loss else ()
        published = RecentSitemap(record.number, ledger.count(), self._now)
        recent = guard.recent(earlier, self._now, is_resumed=is_resumed, oldest_check=oldest_check or self._now)
        sitemaps = [*recent, published]
        self._sitemaps = guard.less_junk(sitemaps, draft.departures_by_age(is_loss=False))

    def review(self, on_change: OnChange | None) -> Summary:
        """What the draft would change. Raises PublishError if the guard refuses it."""
        draft, settings = self._draft, self._settings
        listed = draft.count()
        if not settings.force:
            self._check_loss(listed)
        counts = draft.change_counts
        examples = {kind: dict(islice(draft.changes(kind), _EXAMPLES)) for kind in CHANGE_KINDS if counts[kind]}
        if not self._is_resumed and guard.is_sudden_growth(self._sitemaps, listed):
            log.error(
                "The sitemap grows from %s to %s URLs, such as %s. If they are not real pages, --exclude them.",
                f"{self._sitemaps[-1].listed:,}",
                f"{listed:,}",
                ", ".join(map(readable, examples["added"])),
            )
        if on_change:
            for kind in examples:
                for loc, reason in draft.changes(kind):
                    on_change(kind, loc, reason)
        return Summary(
            listed=listed,
            added=counts["added"],
            changed=counts["changed"],
            removed=counts["removed"],
            moved=draft.count_moves(),
            news=draft.article_count,
            change_examples={kind: list(urls) for kind, urls in examples.items()},
            removal_reasons={url: reason for url, reason in examples.get("removed", {}).items() if reason},
            out=settings.out,
            sitemap_urls=[self._served_at + INDEX],
            dry_run=settings.dry_run,
        )

    def _check_loss(self, listed: int) -> None:
        lost = self._draft.departures_by_age(is_loss=True)
        if loss := guard.excessive_loss(self._sitemaps, lost, listed, self._settings.max_loss):
            reasons = self._draft.losses()
            if reasons and reasons[0].reason == Reason.OFF_SITE and not self._adoption:
                raise PublishError(guard.refusal_of_other_site(reasons[0], self._origin, self._settings.out))
            is_of_latest = loss.sitemap is self._sitemaps[-1]
            raise PublishError(guard.refusal(loss, reasons, is_of_latest=is_of_latest))

    def publish(self, summary: Summary, on_accept: Callable[[], None]) -> bool:
        """Replaces the files and notes them in `summary`. Returns whether the state has saved that.

        `on_accept` runs in the transaction that records the publication.
        """
        ledger, settings, record, adoption = self._ledger, self._settings, self._ledger.record, self._adoption
        earlier_times = () if settings.force else record.recent_times
        ledger.amend(
            number=record.number + 1,
            recent_times=(*earlier_times, self._now)[-_RECENT_TIMES:],
            recent_sitemaps=() if settings.force else tuple(self._sitemaps),
            max_loss=settings.max_loss,
            news_rules=news_rules(settings),
            adopted=record.adopted + (adoption.sources if adoption else ()),
        )
        if adoption:
            ledger.old_sitemap.keep_those_left_out()
        folder = open_folder(ledger, settings, adoption.file_names if adoption else ())
        summary.sitemap_urls = replace_files(
            ledger, self._draft, folder, settings, self._origin, self._served_at, adoption
        )
        summary.files, summary.written = [INDEX, *sorted(folder.digests.keys() - {INDEX})], folder.changed
        is_recorded = record_files(ledger, self._draft, folder, on_accept)
        if not is_recorded and settings.announces:
            summary.announce_errors = ["The state was not saved, so that is left for the next run."]
        return is_recorded


def served_at(settings: Settings, scope: Scope) -> str:
    """The address of the output folder, with a slash at its end."""
    if given := settings.served_at and resolve(settings.served_at):
        return escape(given.partition("?")[0]).removesuffix(INDEX).rstrip("/") + "/"
    return scope.loc(scope.folder)
