"""What the output settings do to any entry, crawled or given."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from crawler.urls.patterns import Patterns
from crawler.urls.spelling import split_origin
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.xml import url_xml
from sitemapper.publish.lastmod import is_future
from sitemapper.publish.layout import URLSET_BYTES
from sitemapper.settings import Settings
from sitemapper.state.ledger import Row, as_columns

NEWS_AGE = timedelta(days=2)


def page_xml(entry: Entry) -> bytes:
    """For a chunk of pages. News has files of its own, since it has other limits and changes daily."""
    return url_xml(replace(entry, news=None) if entry.news else entry)


class Shaper:
    def __init__(self, settings: Settings, now: datetime) -> None:
        self._settings, self._now = settings, now
        self._rules = [(Patterns([rule.match]), rule) for rule in settings.rule]
        self._room_bytes = settings.max_bytes_per_file - URLSET_BYTES
        self.trimmed = 0

    def row(self, key: str, entry: Entry, fingerprint: int = 0, stated: str = "") -> Row:
        """`entry` must be tidy."""
        entry = self._shaped(entry)
        size = len(page_xml(entry))
        self.trimmed += size > self._room_bytes
        while size > self._room_bytes and (entry.images or entry.videos or entry.alternates):
            entry = _halved(entry)
            size = len(page_xml(entry))
        return key, entry.loc, -1, size, *as_columns(entry), fingerprint, stated

    def _shaped(self, entry: Entry) -> Entry:
        settings, news = self._settings, entry.news
        if news and (is_future(news.publication_date, self._now) or self._now - news.publication_date > NEWS_AGE):
            news = None
        changefreq, priority = entry.changefreq, entry.priority
        for pattern, rule in self._rules:
            if pattern.match(split_origin(entry.loc)[1]):
                changefreq = changefreq or rule.changefreq
                priority = rule.priority if priority is None else priority
        return Entry(
            entry.loc,
            entry.lastmod,
            changefreq,
            priority,
            () if settings.no_images else entry.images,
            () if settings.no_videos else entry.videos,
            news,
            () if settings.no_hreflang else entry.alternates,
            entry.title,
        )


def _halved(entry: Entry) -> Entry:
    if entry.images:
        return replace(entry, images=entry.images[: len(entry.images) // 2])
    if entry.videos:
        return replace(entry, videos=entry.videos[: len(entry.videos) // 2])
    return replace(entry, alternates=())
