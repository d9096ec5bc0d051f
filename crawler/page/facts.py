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
    language: str = ""
    modified: str | None = None  # The page's own date, in ISO 8601: a day, or a time with its zone.
    images: tuple[str, ...] = ()
    clips: tuple[Clip, ...] = ()
    article: Article | None = None  # None too if a robots tag for `googlebot-news` keeps it out of Google News.
    alternates: tuple[tuple[str, str], ...] = ()  # (hreflang code, URL)
    anchor_texts: tuple[str, ...] = ()  # One for each link, followed ones first. Only an audit asks for them.


class Source(Struct, array_like=True):
    """An answer to parse. A document other than HTML has no body."""

    url: str
    path: str
    body: bytes
    charset: str | None = None
    headers: tuple[tuple[str, str], ...] = ()  # Those in PAGE_HEADERS, by lower-case name.
    wants_phrases: bool = False


PAGE_HEADERS = ("x-robots-tag", "link", "refresh", "content-language")


class Parsed(Struct, array_like=True, kw_only=True):
    """What a crawl decides by. A path is on the site; `canonical` is a URL if it is not."""

    links: list[str]
    nofollow_links: list[str]
    canonical: str | None
    canonical_fault: str | None  # Why the page's canonical is ignored.
    moved_to: str | None  # The URL to which a refresh or a script sends every visitor.
    noindex_from: int | None
    body_digest: int | None
    fingerprint: int  # Of the main content: text, title, links and media.
    gist: int  # Of the same without the links and the page's own path.
    phrases: list[int] | None
    is_blank: bool
    is_script_shell: bool
    sounds_missing: bool
    has_fragment_routes: bool
    missed_by_googlebot: str | None  # What lies past the 2 MB that it reads, such as "the canonical".
    details: bytes  # Details, packed, since they go to the store as they are.
