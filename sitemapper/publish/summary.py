"""What a run came to. Field names are the keys of `--json`, so they are promised for good."""

from msgspec import Struct, field


class Trap(Struct, frozen=True, kw_only=True):
    """URLs of one pattern that went on and on without giving a page."""

    pattern: str  # For --always-list or --exclude.
    count: int
    example: str
    linked_from: str | None


class LearnedPattern(Struct, frozen=True, kw_only=True):
    """URLs of one pattern that gave only views, forms or files, so that the rest were not fetched."""

    pattern: str  # For --always-list.
    reason: str
    count: int  # Of those not fetched.
    example: str


class KindRow(Struct, frozen=True):
    """The URLs of one kind that have one reason. Field names are the columns of `pages --kinds`."""

    kind: str  # For --always-list, --unlist or --exclude.
    reason: str
    count: int
    example: str


class Summary(Struct, kw_only=True):
    url: str = ""  # The site.
    time: str = ""  # When the run started, in ISO 8601.
    listed: int
    added: int
    changed: int
    removed: int
    moved: int = 0  # Pages that kept their date at a new address. Each is also one added and one removed.
    requests: int = 0
    complete: bool = True  # False if --max-pages or --max-time stopped the crawl.
    unasked: int = 0  # Pages that this run did not ask, so that an earlier answer stands.
    oldest_check: str | None = None  # When the longest unchecked page was asked, in ISO 8601. None for `build`.
    failing: int = 0  # Listed pages that failed this time, and stay for up to 7 days.
    news: int = 0  # Articles in the news files.
    videos_left_out: int = 0  # For want of a required field.
    left_out: dict[str, int] = field(default_factory=dict)  # By reason.
    left_out_examples: dict[str, str] = field(default_factory=dict)
    change_examples: dict[str, list[str]] = field(default_factory=dict)
    removal_reasons: dict[str, str] = field(default_factory=dict)  # Of the removed URLs in `change_examples`.
    session_params: list[str] = field(default_factory=list)  # Learned from the site, and left out of URLs.
    kinds: list[KindRow] = field(default_factory=list)  # Those that our own judgement left out.
    doubts: int = 0  # How many of their URLs the menu, a seed or an adopted sitemap names.
    learned: list[LearnedPattern] = field(default_factory=list)
    traps: list[Trap] = field(default_factory=list)
    out: str
    files: list[str] = field(default_factory=list)  # The names of all our files in `out`.
    written: list[str] = field(default_factory=list)  # Those that this run changed.
    sitemap_urls: list[str]  # What to give to search engines.
    dry_run: bool = False
    announced: list[str] = field(default_factory=list)
    announce_errors: list[str] = field(default_factory=list)
