"""Every setting of every command. One config file serves them all."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from crawler.errors import InputError
from crawler.options import option
from crawler.settings import CrawlSettings, Many
from crawler.urls.scope import typed_url
from crawler.urls.spelling import resolve
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_URLS_PER_FILE

SECTION_NAME = r"[a-z][a-z0-9_-]{0,39}"
_INDEXNOW_KEY = re.compile(r"[A-Za-z0-9-]{8,128}")


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """A `[[rule]]` table. For each value, the first rule that matches and has it wins."""

    match: str
    changefreq: Literal["always", "hourly", "daily", "weekly", "monthly", "yearly", "never"] | None = None
    priority: Annotated[float, Meta(ge=0, le=1)] | None = None
    section: str | None = None
    news: bool | None = None
    news_name: str | None = None

    def __post_init__(self) -> None:
        if self.section is None:
            return
        if not re.fullmatch(SECTION_NAME, self.section) or "--" in self.section:
            raise InputError(
                f"section {self.section!r} cannot be part of a file name. Use up to 40 lower-case letters (a to z), "
                'digits and single dashes, starting with a letter, such as "blog-posts".'
            )
        if self.section in ("news", "index"):
            raise InputError(f'section "{self.section}" is the name of other files. Use another, such as "articles".')


class Settings(CrawlSettings, frozen=True, kw_only=True):
    out: Annotated[str, option("Files", "The folder for the sitemap; it may be a live web root.", "DIR")] = "sitemap"
    state: Annotated[
        str | None,
        option("Files", "The file that remembers the site between runs. By default in your state folder.", "FILE"),
    ] = None
    served_at: Annotated[
        str | None, option("Addresses", "The address of the --out folder. By default the start URL's folder.", "URL")
    ] = None
    seed: Annotated[
        Many[str], option("Scope", "Also crawl this page, or the URLs in this list, sitemap or audit report.", "SOURCE")
    ] = ()
    adopt: Annotated[
        Many[str], option("Files", "Take over this sitemap or list (a file or URL), with its URLs and dates.", "SOURCE")
    ] = ()
    changed: Annotated[
        Many[str], option("Scope", "Check only this URL or path and the new pages that it links, then publish.", "URL")
    ] = ()
    drop_unlinked: Annotated[bool, option("Scope", "Remove listed pages that no link reaches any more.")] = False

    max_urls_per_file: Annotated[
        int, option("Output", "Start a new file after this many URLs.", "N", ge=1, le=MAX_URLS_PER_FILE)
    ] = MAX_URLS_PER_FILE
    max_bytes_per_file: Annotated[
        int, option("Output", "Start a new file at this size, before gzip.", "N", ge=1024, le=MAX_BYTES_PER_FILE)
    ] = MAX_BYTES_PER_FILE
    flat: Annotated[
        bool, option("Output", "Put the URLs in sitemap.xml itself, with no index, while they fit in one file.")
    ] = False
    no_gzip: Annotated[bool, option("Output", "Write plain .xml files, not .xml.gz.")] = False
    no_images: Annotated[bool, option("Output", "List no images.")] = False
    exclude_image: Annotated[
        Many[str], option("Output", "List no image whose path and query match this, on any host.", "PATTERN")
    ] = ()
    no_videos: Annotated[bool, option("Output", "List no videos.")] = False
    no_hreflang: Annotated[bool, option("Output", "List no language versions.")] = False
    news_name: Annotated[
        str | None, option("Output", "Write a news sitemap for the publication of this name.", "NAME")
    ] = None
    format: Annotated[
        Many[Literal["txt", "rss", "atom", "mrss", "html"]],
        option("Output", "Also write txt, rss, atom, mrss or html.", "FORMAT"),
    ] = ()
    rule: Annotated[
        Many[Rule],
        option(
            "File only",
            "A [[rule]] has match, and section (a name), news (true or false), news_name, priority (0 to 1) "
            "or changefreq (always, hourly, daily, weekly, monthly, yearly or never).",
        ),
    ] = ()
    max_loss: Annotated[
        Annotated[float, Meta(ge=0, le=100)],
        option("Output", "Publish nothing if over this percentage of the listed URLs would be removed.", "PERCENT"),
    ] = 20.0
    force: Annotated[
        bool, option("Output", "Publish despite --max-loss, or over files that another program wrote.")
    ] = False
    dry_run: Annotated[bool, option("Output", "Report what would change; publish and announce nothing.")] = False
    restart: Annotated[bool, option("Output", "Start afresh: do not resume, and download unchanged pages too.")] = False

    update_robots: Annotated[
        str | None, option("Search engines", "Add the Sitemap: line to this robots.txt.", "FILE")
    ] = None
    indexnow_key: Annotated[
        str | None, option("Search engines", "Send changed URLs to IndexNow with this key.", "KEY", secret=True)
    ] = None
    indexnow_endpoint: Annotated[str, option("Search engines", "Where IndexNow calls go.", "URL")] = (
        "https://api.indexnow.org/indexnow"
    )
    search_console_key: Annotated[
        str | None, option("Search engines", "Submit to Google Search Console with this service account.", "FILE")
    ] = None
    search_console_property: Annotated[
        str | None, option("Search engines", "The site's name there, such as sc-domain:example.com.", "NAME")
    ] = None

    sitemap: Annotated[Many[str], option("Audit", "Also compare with this sitemap or feed.", "SOURCE")] = ()
    log: Annotated[Many[str], option("Audit", "An access log, or a folder or glob of them.", "FILE")] = ()
    docroot: Annotated[Many[str], option("Audit", "The folder that the site is served from.", "DIR")] = ()
    urls: Annotated[Many[str], option("Audit", "A URL list, or a Search Console export.", "FILE")] = ()
    moved_from: Annotated[
        Many[str],
        option("Audit", "Check the redirects of these old addresses: a list, sitemap, export or old state.", "SOURCE"),
    ] = ()
    linked_from: Annotated[
        Many[str], option("Audit", "Also count the links from this other host of yours, which is crawled.", "URL")
    ] = ()
    redirect_map: Annotated[
        str | None, option("Audit", "Write the redirects that --moved-from finds missing, as CSV.", "FILE")
    ] = None
    html: Annotated[str | None, option("Audit", "Write a report that can be sent to the site's owner.", "FILE")] = None
    csv: Annotated[str | None, option("Audit", "Write the findings for a spreadsheet.", "FILE")] = None
    lang: Annotated[Literal["en", "fa"], option("Audit", "The language of the HTML report: en or fa.", "CODE")] = "en"
    baseline: Annotated[
        str | None,
        option("Audit", "Compare with an earlier audit's JSON or CSV, to show what is new or fixed.", "FILE"),
    ] = None
    ignore: Annotated[Many[str], option("Audit", "Leave out the findings whose path matches.", "PATTERN")] = ()
    fail_on: Annotated[
        Many[
            Literal[
                "orphans",
                "unconfirmed",
                "missing",
                "stale",
                "failing",
                "broken",
                "unindexable",
                "bad_tags",
                "doubts",
                "gone",
                "moves",
            ]
        ],
        option(
            "Audit",
            "Exit with 1 on this finding: orphans, unconfirmed, missing, stale, failing, broken, unindexable, "
            "bad_tags, doubts, gone or moves.",
            "KIND",
        ),
    ] = ()

    json: Annotated[bool, option("Messages", "Print the result as JSON.")] = False
    quiet: Annotated[bool, option("Messages", "Print nothing unless there is trouble.")] = False
    verbose: Annotated[bool, option("Messages", "Print every added, changed and removed URL, and more detail.")] = False

    is_out_named: bool = False  # No setting. Without an --out, commands that read a state take the latest of any.

    @property
    def announces(self) -> bool:
        return bool(self.update_robots or self.indexnow_key or self.search_console_key)

    @property
    def wants_news(self) -> bool:
        return bool(self.news_name) or any(rule.news_name for rule in self.rule)

    @property
    def site_url(self) -> str:
        """How the site is named in results: by the address that is listed."""
        return typed_url(self.public_url, "--public-url") if self.public_url else self.start_url

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.indexnow_key is not None and not _INDEXNOW_KEY.fullmatch(self.indexnow_key):
            raise InputError("--indexnow-key must be 8 to 128 letters, digits or dashes. Try `openssl rand -hex 16`.")
        if not resolve(self.indexnow_endpoint):
            raise InputError(f"--indexnow-endpoint {self.indexnow_endpoint!r} is not an http(s) URL.")
        if self.served_at is not None and not resolve(self.served_at):
            raise InputError(f"--served-at {self.served_at!r} is not a URL. Write it like https://example.com/maps/.")
        if self.search_console_property and not self.search_console_key:
            raise InputError("--search-console-property needs --search-console-key, a service account's JSON file.")
        if not self.out:
            raise InputError("--out is empty. Name a folder, or `.` for this one.")
