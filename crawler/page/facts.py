"""What one page says about itself. The state stores these as MessagePack, so a new field needs a default."""

from datetime import datetime
from enum import IntEnum

from msgspec import Struct

from crawler.urls.scope import Scope

# Raise this when a parse gives other facts or outlines. Every page is then read again, and no date moves for that.
PARSER_VERSION = 1
MAX_IMAGES = 2_000  # More than a sitemap takes, since the theme's are yet to go.
MAX_SAMPLE_PAGE_BYTES = 128 * 1024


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
    thumbnails: tuple[tuple[str, str], ...] = ()  # (image, path) for an image inside a link to another page.
    clips: tuple[Clip, ...] = ()
    article: Article | None = None  # None too if a robots tag for `googlebot-news` keeps it out of Google News.
    alternates: tuple[tuple[str, str], ...] = ()  # (hreflang code, URL)
    anchor_texts: tuple[str, ...] = ()  # One for each link, followed ones first. Only an audit asks for them.
    is_fragment: bool = False  # A scrap of HTML, with no page around it.
    canonical_fault: str | None = None  # As in `Parsed`. It too is only for an audit.


class Kind(IntEnum):
    TITLE = 0
    HEADING = 1
    TEXT = 2
    CELL = 3  # Of a table or a definition list.
    LINK = 4  # Nothing but a link to another page of the site.
    MEDIA = 5  # An image, video or sound. Its text is its address.
    FIELD = 6  # Of a form. Its text is its type and name.
    CAPTION = 7  # Of a field or a button.
    FRAME = 8  # Its text is its address.


class Block(Struct, array_like=True, gc=False):
    kind: Kind
    place: str  # The last few tags and classes above it, such as "main>div.price>p".
    text: str
    links: tuple[str, ...] = ()  # Keys of the site's URLs, and addresses elsewhere.
    link_words: tuple[str, ...] = ()  # One for each link.
    unlinked_text: str = ""  # What it says outside its links to the site's other pages.
    row: str = ""  # The text of the first cell of its table row, or the link of its card.
    is_margin: bool = False  # In a <nav>, <aside> or <footer> outside the main content.
    is_in_sidebar: bool = False  # In a box that the theme itself names so.
    is_in_card: bool = False  # In one of a list's items, each of which is about another page.
    starts_with_link: bool = False
    image: str = ""  # The address of its image. A link may have one too.


class ParserSetup(Struct, frozen=True):
    """What holds for every page of a crawl."""

    scope: Scope
    with_anchor_texts: bool = False
    ignore_content: tuple[str, ...] = ()
    sample_page: bytes = b""  # The dictionary that bodies are packed with.
    timeout_s: float = 0.0  # After so long on one page, a parser process ends itself. Zero is never.


class Wanted(IntEnum):
    """What a parse is for."""

    FACTS = 0
    FACTS_AND_BODY = 1  # Packed, for the state.
    OUTLINE = 2
    BLOCKS = 3


class Source(Struct, array_like=True):
    """An answer to parse. A document other than HTML has no body."""

    url: str
    path: str
    body: bytes
    charset: str | None = None
    headers: tuple[tuple[str, str], ...] = ()  # Those in PAGE_HEADERS, by lower-case name.
    wanted: Wanted = Wanted.FACTS
    is_packed: bool = False  # The body is as the state keeps it.


PAGE_HEADERS = ("x-robots-tag", "link", "refresh", "content-language")


class Parsed(Struct, array_like=True, kw_only=True, tag=0):
    """What a crawl decides by. A path is on the site; `canonical` is a URL if it is not."""

    links: list[str]
    nofollow_links: list[str]
    canonical: str | None
    canonical_fault: str | None  # Why the page's canonical is ignored.
    moved_to: str | None  # The URL to which a refresh or a script sends every visitor.
    noindex_from: int | None
    body_digest: int | None  # None for a document.
    title_digest: int
    text_digest: int  # Of its title, text and media, less the margins and less its own path.
    content_digest: int  # The same with its links and its path. While it stays, there is no edit to look for.
    text_chars: int
    stock_digest: int | None  # Of a short page's text without its numbers, which a bot wall varies.
    is_blank: bool
    is_script_shell: bool
    is_bare_script: bool  # It is short, has a script or a frame, and no link to the site.
    sounds_missing: bool
    asks_for_password: bool
    has_fragment_routes: bool
    missed_by_googlebot: str | None  # What lies past the 2 MB that it reads, such as "the canonical".
    details: bytes  # Details, packed, since they go to the store as they are.
    packed_body: bytes | None = None


class Content(Struct, array_like=True, tag=1):
    """What a parse gives in place of the facts, when that is wanted."""

    packed_outline: bytes = b""
    blocks: list[Block] = []
