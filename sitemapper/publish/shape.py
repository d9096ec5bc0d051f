"""What the output settings do to any entry, crawled or given."""

from datetime import date, datetime

from msgspec.structs import replace

from crawler.urls.patterns import Patterns
from crawler.urls.spelling import split_origin
from sitemapper.formats.entry import Entry
from sitemapper.notes import Notes
from sitemapper.publish.news import NewsDesk, news_rules, time_fault
from sitemapper.publish.write import URLSET_BYTES, page_xml
from sitemapper.settings import Settings
from sitemapper.state.listing import Listing


class Shaper:
    def __init__(self, settings: Settings, now: datetime, notes: Notes) -> None:
        self._settings, self._now, self._notes = settings, now, notes
        self._rules = [(Patterns([rule.match]), rule) for rule in settings.rule]
        self._desk = NewsDesk(news_rules(replace(settings, news_name=None)))  # A list may give each row's own name.
        self._excluded_images = Patterns(settings.exclude_image)
        self._room_bytes = settings.max_bytes_per_file - URLSET_BYTES

    def listing(self, key: str, entry: Entry, fingerprint: int | None = None, stated: date | None = None) -> Listing:
        """`entry` must be tidy."""
        section = ""
        if self._rules:
            entry, section = self._under_rules(entry)
        if entry.images or entry.videos or entry.news or entry.alternates:
            entry = self._wanted_parts(entry)
        entry, size = self._fitted(entry)
        return Listing(key, entry, size, section, fingerprint, stated)

    def with_entry(self, listing: Listing, entry: Entry) -> Listing:
        entry, size = self._fitted(entry)
        return replace(listing, entry=entry, size=size)

    def _under_rules(self, entry: Entry) -> tuple[Entry, str]:
        """Also returns the section. For each value, the first rule that matches and has it wins."""
        changefreq, priority, section, path = entry.changefreq, entry.priority, "", split_origin(entry.loc)[1]
        for pattern, rule in self._rules:
            if pattern.match(path):
                changefreq = changefreq or rule.changefreq
                priority = rule.priority if priority is None else priority
                section = section or rule.section or ""
        return replace(entry, changefreq=changefreq, priority=priority), section

    def _wanted_parts(self, entry: Entry) -> Entry:
        settings, images, news = self._settings, entry.images, entry.news
        if self._excluded_images:
            images = tuple(url for url in images if not self._excluded_images.match(split_origin(url)[1]))
        if news:
            path = split_origin(entry.loc)[1]
            is_out = self._desk.closed_by(path) or time_fault(news.publication_date, self._now)
            news = None if is_out else replace(news, name=self._desk.name(path) or news.name)
        return replace(
            entry,
            images=() if settings.no_images else images,
            videos=() if settings.no_videos else entry.videos,
            news=news,
            alternates=() if settings.no_hreflang else entry.alternates,
        )

    def _fitted(self, entry: Entry) -> tuple[Entry, int]:
        """The entry, cut down if it is too large for a file, and its size."""
        size = len(page_xml(entry))
        if size > self._room_bytes:
            self._notes.add("An entry is too large for --max-bytes-per-file, and is cut down", entry.loc)
            while size > self._room_bytes and (entry.images or entry.videos or entry.alternates):
                entry = _halved(entry)
                size = len(page_xml(entry))
        return entry, size


def _halved(entry: Entry) -> Entry:
    if entry.images:
        return replace(entry, images=entry.images[: len(entry.images) // 2])
    if entry.videos:
        return replace(entry, videos=entry.videos[: len(entry.videos) // 2])
    return replace(entry, alternates=())
