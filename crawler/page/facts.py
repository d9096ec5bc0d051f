"""What one page says about itself. The state stores these as MessagePack, so a new field needs a default."""

from datetime import datetime

from msgspec import Struct


class Clip(Struct, frozen=True, omit_defaults=True):
    """A video as the page describes it; any part may be missing. URLs are absolute."""

    title: str = ""
    description: str = ""
    thumbnail: str = ""
    media: str = ""
    player: str = ""
    duration_s: int | None = None
    published: datetime | None = None


class Article(Struct, frozen=True, omit_defaults=True):
    """A page that says when it was first published."""

    headline: str
    published: datetime
    language: str = ""  # As the page spells it, such as `fa-IR`.


class Details(Struct, frozen=True, omit_defaults=True):
    """What a crawl carries along without deciding anything by it."""

    title: str = ""
    modified: str | None = None  # The page's own date, in ISO 8601: a day, or a time with its zone.
    images: tuple[str, ...] = ()
    clips: tuple[Clip, ...] = ()
    article: Article | None = None
    alternates: tuple[tuple[str, str], ...] = ()  # (hreflang code, URL)
    anchor_texts: tuple[str, ...] = ()  # One for each link, followed ones first. Only an audit asks for them.
