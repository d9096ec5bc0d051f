"""From a crawl to the draft: which pages are listed, and with what dates."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from msgspec.structs import replace

from crawler import clock
from crawler.errors import InputError
from crawler.reasons import Reason
from crawler.result import CrawlResult, ListablePage
from crawler.threads import interruptible
from crawler.urls.spelling import identity, split_origin
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.tidy import tidy, tidy_noting_cuts
from sitemapper.notes import Notes
from sitemapper.publish import guard
from sitemapper.publish.hreflang import LanguageVersions
from sitemapper.publish.lastmod import CrawledDates, PublishedDates, is_future, lastmod, stated_date
from sitemapper.publish.media import Extensions
from sitemapper.publish.moves import Moves
from sitemapper.publish.shape import Shaper
from sitemapper.settings import Settings
from sitemapper.state.draft import Departure, Draft
from sitemapper.state.ledger import Ledger
from sitemapper.state.listing import Listing, read_date

# We cannot know how long an address with an old stamp goes on working, so once a week all are brought up to date.
_REFRESH_MEDIA_S = 7 * clock.DAY_S
Transform = Callable[[Entry], Entry | None]


def select(
    ledger: Ledger,
    result: CrawlResult,
    settings: Settings,
    transform: Transform | None,
    only: Iterable[str] | None = None,
) -> tuple[Draft, int]:
    """The complete draft, and how many videos had to be left out of it. With `only`, other keys stay as published."""
    selection = _Selection(ledger, result, settings, transform, is_whole=only is None)
    return selection.fill(only), selection.extensions.videos_left_out


class _Selection:
    def __init__(
        self, ledger: Ledger, result: CrawlResult, settings: Settings, transform: Transform | None, *, is_whole: bool
    ) -> None:
        self._ledger, self._result, self._scope, self._transform = ledger, result, result.scope, transform
        record, now = ledger.record, clock.now()
        refreshed_at = record.media_refreshed_at or now
        self._refresh_media = is_whole and abs(now - refreshed_at) >= _REFRESH_MEDIA_S
        ledger.amend(media_refreshed_at=now if self._refresh_media else refreshed_at)
        self._is_inherited, self._has_rules = record.number == 0, bool(settings.rule)
        self._wants_titles, self._wants_hreflang = bool(settings.format or transform), not settings.no_hreflang
        self._now, self._notes = clock.moment(), Notes()
        self._draft, self._shaper = ledger.begin_draft(), Shaper(settings, self._now, self._notes)
        self._languages, self._moves = LanguageVersions(ledger.db, result, self._notes), Moves(ledger.db)
        self.extensions = Extensions(result, settings, self._now, self._notes)

    def fill(self, only: Iterable[str] | None) -> Draft:
        draft = self._draft
        keys: Iterable[str] | None = None  # None is all.
        if only is not None:
            draft.keep_all_but(keys := self._with_language_versions(only))
        elif not (self._has_rules or self._wants_titles):
            keys = draft.keep_bare_pages()
        pages = self._result.pages() if keys is None else filter(None, map(self._result.page, keys))
        draft.add(map(self._answered, interruptible(pages)))
        draft.add(self._unasked(listing) for listing in interruptible(draft.missing()) if self._stays(listing))
        for moved, when in self._moves.find(draft, self._result):
            draft.update(self._shaper.with_entry(moved, replace(moved.entry, lastmod=when)))
        for key, alternates in self._languages.sets():
            if listing := draft.get(key):
                draft.update(self._shaper.with_entry(listing, tidy(replace(listing.entry, alternates=alternates))))
        if self._transform:
            _apply_transform(self._transform, draft, self._shaper, self._scope.public_origin)
        draft.note_departures(self._departure)
        self._notes.warn()
        return draft

    def _with_language_versions(self, keys: Iterable[str]) -> list[str]:
        """A page's hreflang links count only if they are returned, so its listed versions change with it."""
        todo = list(found := set(keys))
        while todo:
            page, old = self._result.page(key := todo.pop()), self._ledger.published(key)
            for _, url in (*(page.details.alternates if page else ()), *(old.as_crawled.alternates if old else ())):
                other = identity(self._scope.path_of(url) or key)
                if other not in found and self._ledger.published(other) and self._result.page(other):
                    found.add(other)
                    todo.append(other)
        return sorted(found)

    def _answered(self, page: ListablePage) -> Listing:
        details, loc = page.details, self._scope.loc(page.path)
        crawled = CrawledDates(
            page.fingerprint,
            datetime.fromtimestamp(page.changed_at, UTC),
            read_date(details.modified) if details.modified else None,
            datetime.fromtimestamp(page.header_date, UTC) if page.header_date else None,
        )
        stated = stated_date(crawled, self._now)
        old = None if self._draft.is_first else self._ledger.last_published(page.key)
        if old and old.fingerprint is None and page.header_date:
            crawled = crawled._replace(is_header_its_own=self._result.is_rare_header_date(page.header_date))
        before = PublishedDates(old.as_crawled.lastmod, old.fingerprint, old.stated) if old else None
        entry = replace(
            self.extensions.entry(loc, details),
            lastmod=lastmod(crawled, before, self._now),
            title=details.title if self._wants_titles else None,
        )
        if details.alternates and self._wants_hreflang:
            self._languages.add(page.key, loc, details.language, details.alternates)
        entry = self.extensions.usable(tidy_noting_cuts(entry, self._notes))
        listing = self._shaper.listing(page.key, entry, page.fingerprint, stated)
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
        if new_key := self._moves.new_key(key):
            return Departure("moved", is_loss=False, moved_to=new_key)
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


def _apply_transform(transform: Transform, draft: Draft, shaper: Shaper, origin: str) -> None:
    """The entry as crawled is stored too, so that the hook never gets its own output on a later run."""
    moved_versions: dict[str, str | None] = {}
    for listing in interruptible(draft.listings(only_touched=True)):
        before = listing.entry
        after = _checked(transform(before), origin)
        if after is None:
            draft.remove(listing.key)
        elif after != before:
            draft.update(shaper.with_entry(replace(listing, original=before), after))
        if before.alternates and (after is None or after.loc != before.loc):
            moved_versions[before.loc] = after.loc if after else None
    draft.remove_repeated_locs()
    if moved_versions:
        draft.is_partial = False  # Any listing may name one of them.
        _follow_moved_versions(draft, shaper, moved_versions)


def _checked(entry: Entry | None, origin: str) -> Entry | None:
    if entry is None:
        return None
    if not isinstance(entry, Entry):
        raise InputError(f"transform returned a {type(entry).__name__}. It must return an Entry, or None to drop it.")
    entry = tidy(entry)
    if not entry.loc.startswith(origin + "/"):
        raise InputError(
            f"transform moved an entry to {entry.loc}, off {origin}. To list another origin, give public_url."
        )
    return entry


def _follow_moved_versions(draft: Draft, shaper: Shaper, moved: dict[str, str | None]) -> None:
    """An hreflang link to a page that was dropped or moved would not be returned."""
    for listing in interruptible(draft.listings()):
        entry = listing.entry
        alternates = tuple((code, loc) for code, url in entry.alternates if (loc := moved.get(url, url)))
        if alternates != entry.alternates:
            has_others = any(loc != entry.loc for _, loc in alternates)
            entry = replace(entry, alternates=alternates if has_others else ())
            draft.update(shaper.with_entry(replace(listing, original=listing.as_crawled), entry))
