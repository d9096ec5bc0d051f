"""What a sitemap says about one page, and the protocol's limits and namespaces."""

from datetime import date, datetime, timedelta

from msgspec import Struct

MAX_URLS_PER_FILE = 50_000
MAX_BYTES_PER_FILE = 52_428_800  # Before compression.
MAX_NEWS_PER_FILE = 1_000
MAX_NEWS_AGE = timedelta(days=2)
MAX_IMAGES_PER_URL = 1_000
MIN_LOC_CHARS = 12
MAX_LOC_CHARS = 2_047
MAX_VIDEO_TITLE_CHARS = 100
MAX_TEXT_CHARS = 2_048  # Google's limit for a video's description, and ours for any other text.
MAX_DURATION_S = 28_800
CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")

SITEMAP_NS = "http://www.sitemaps.org/schemas/sitemap/0.9"
EXTENSION_NS = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}
ATOM_NS = "http://www.w3.org/2005/Atom"
MEDIA_NS = "http://search.yahoo.com/mrss/"


class Video(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A video on a page. It needs `content_loc` (the media file) or `player_loc` (an embed URL)."""

    thumbnail_loc: str
    title: str
    description: str
    content_loc: str | None = None
    player_loc: str | None = None
    duration: int | None = None  # Seconds.
    publication_date: datetime | None = None


class News(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A page as a news article. `name` is the publication's."""

    name: str
    language: str
    publication_date: datetime
    title: str


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """One page in a sitemap."""

    loc: str
    lastmod: date | None = None  # A date, or a datetime with a zone.
    changefreq: str | None = None
    priority: float | None = None
    images: tuple[str, ...] = ()
    videos: tuple[Video, ...] = ()
    news: News | None = None
    alternates: tuple[tuple[str, str], ...] = ()  # (hreflang code, URL)
    title: str | None = None  # Only feeds have a place for it.
