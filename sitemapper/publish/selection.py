"""From a crawl to the draft: which pages are listed, and with what dates."""

from datetime import UTC, datetime

from msgspec.structs import replace

from crawler import clock
from crawler.reasons import Reason
from crawler.result import CrawlResult, ListablePage
from crawler.threads import interruptible
from crawler.urls.spelling import split_origin
from sitemapper.formats.write.tidy import tidy, tidy_noting_cuts
from sitemapper.notes import Notes
from sitemapper.publish import guard
from sitemapper.publish.extensions import Extensions
from sitemapper.publish.hreflang import LanguageVersions
from sitemapper.publish.lastmod import CrawledDates, PublishedDates, is_future, lastmod, stated_date
from sitemapper.publish.shaping import Shaper
from sitemapper.publish.transforming import Transform, apply_transform
from sitemapper.settings import Settings
from sitemapper.state.draft import Departure, Draft
from sitemapper.state.ledger import Ledger
from sitemapper.state.listing import Listing, read_date

# We cannot know how long an address with an old stamp goes on working, so once a week all are brought up to date.
_REFRESH_MEDIA_S = 7 * clock.DAY_S


def select(ledger: Ledger, result: CrawlResult, settings: Settings, transform: Transform | None) -> tuple[Draft, int]:
    """The complete draft, and how many videos had to be left out of it."""
    record, now = ledger.record, clock.now()
    refreshed_at = record.media_refreshed_at or now
    refresh_media = abs(now - refreshed_at) >= _REFRESH_MEDIA_S
    ledger.save(replace(record, media_refreshed_at=now if refresh_media else refreshed_at))
    selection = _Selection(ledger, result, settings, transform, refresh_media=refresh_media)
    return selection.draft(), selection.extensions.videos_left_out


class _Selection:
    def __init__(
        self,
        ledger: Ledger,
        result: CrawlResult,
        settings: Settings,
        transform: Transform | None,
        *,
        refresh_media: bool,
    ) -> None:
        self._ledger, self._result, self._scope, self._transform = ledger, result, result.scope, transform
        self._refresh_media, self._is_inherited = refresh_media, ledger.record.number == 0
        self._wants_titles, self._wants_hreflang = bool(settings.format or transform), not settings.no_hreflang
        self._now, self._notes = clock.moment(), Notes()
        self._shaper = Shaper(settings, self._now)
        self._languages = LanguageVersions(ledger.begin_hreflang_links(), result, self._notes)
        self.extensions = Extensions(result, settings, self._now, self._notes)

    def draft(self) -> Draft:
        draft = self._ledger.begin_draft()
        draft.add(map(self._answered, interruptible(self._result.pages())))
        draft.add(self._unasked(listing) for listing in interruptible(draft.missing()) if self._stays(listing))
        for key, alternates in self._languages.sets():
            if listing := draft.get(key):
                draft.update(self._shaper.with_entry(listing, tidy(replace(listing.entry, alternates=alternates))))
        if self._transform:
            apply_transform(self._transform, draft, self._shaper, self._scope.public_origin)
        draft.note_departures(self._departure)
        self._notes.warn()
        self._shaper.warn()
        return draft

    def _answered(self, page: ListablePage) -> Listing:
        details, loc = page.details, self._scope.loc(page.path)
        crawled = CrawledDates(
            page.fingerprint,
            datetime.fromtimestamp(page.changed_at, UTC),
            read_date(details.modified) if details.modified else None,
            datetime.fromtimestamp(page.header_date, UTC) if page.header_date else None,
        )
        old = self._ledger.last_published(page.key)
        before = PublishedDates(old.as_crawled.lastmod, old.fingerprint, old.stated) if old else None
        entry = replace(
            self.extensions.entry(loc, details),
            lastmod=lastmod(crawled, before, self._now),
            title=details.title if self._wants_titles else None,
        )
        if details.alternates and self._wants_hreflang:
            self._languages.add(page.key, loc, details.language, details.alternates)
        entry = self.extensions.usable(tidy_noting_cuts(entry, self._notes))
        listing = self._shaper.listing(page.key, entry, page.fingerprint, stated_date(crawled, self._now))
        if old and old.fingerprint == page.fingerprint and not self._refresh_media:
            steady = self.extensions.with_published_addresses(listing.entry, old.as_crawled)
            return listing if steady == listing.entry else self._shaper.with_entry(listing, steady)
        return listing

    def _stays(self, listing: Listing) -> bool:
        """A published page stays if this crawl could not ask it: it is failing, or the crawl stopped before it."""
        if not listing.key.startswith("/"):
            return False
        url = self._result.why(listing.key)
        return url.is_failing or url.reason is Reason.NOT_REACHED

    def _unasked(self, listing: Listing) -> Listing:
        """The entry as it was published, under today's settings."""
        old = listing.as_crawled
        loc = self._scope.loc(split_origin(old.loc)[1])
        if old.alternates and self._wants_hreflang:
            self._languages.add(listing.key, loc, "", old.alternates)
        when = self._now if old.lastmod and is_future(old.lastmod, self._now) else old.lastmod
        entry = replace(old, loc=loc, lastmod=when, changefreq=None, priority=None, alternates=())
        return self._shaper.listing(listing.key, self.extensions.usable(entry), listing.fingerprint, listing.stated)

    def _departure(self, key: str) -> Departure:
        if not key.startswith("/"):
            return Departure(Reason.OFF_SITE.value)
        url = self._result.why(key)
        if url.reason in (Reason.OK, Reason.NOT_REACHED) or url.is_failing:
            return Departure("transform", is_retried=True)
        old = self._ledger.published(key)
        is_loss = guard.is_loss(
            url,
            self._result.upgraded_from,
            was_crawled=bool(old and old.fingerprint is not None),
            is_inherited=self._is_inherited,
        )
        # What was dropped for want of a link would answer, and so come back.
        return Departure(url.reason.value, is_loss=is_loss, is_retried=is_loss and url.reason is not Reason.UNLINKED)
