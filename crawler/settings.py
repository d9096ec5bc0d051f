"""The settings of a crawl."""

import os
import re
from pathlib import Path
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from crawler.errors import InputError
from crawler.options import flag, option
from crawler.urls.scope import typed_url
from crawler.version import __version__

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Many = tuple[T, ...]

_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+\s*:.*", re.ASCII)
_PATH_START = re.compile(r"[.~\\]|/(?!/)|[A-Za-z]:[/\\](?!/)")
_RELATIVE_PATH_START = re.compile(r"[^.:@/\\]+[/\\]")  # `public/`, as a shell completes it.
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_USER_IN_URL = re.compile(r"\s*(?:\w+://)?[^/?#]+@")
_PLAIN_HEADER = re.compile(
    r"(?:accept[\w-]*|host|user-agent|from|referer|cache-control|pragma|forwarded|x-forwarded-(?:host|proto|port))\s*:",
    re.IGNORECASE,
)


def is_credential(header: str) -> bool:
    """Any header may sign us in, but for those that say which site and which version of a page we want."""
    return not _PLAIN_HEADER.match(header)


def names_folder(url: str) -> bool:
    """A bare word is a host, whatever is on disk."""
    return bool(_PATH_START.match(url) or (_RELATIVE_PATH_START.match(url) and os.path.isdir(url)))  # noqa: PTH112


class UrlSettings(Struct, frozen=True, kw_only=True):
    """The settings that choose URLs. The state keeps them, so that `explain` can apply them too."""

    include: Annotated[
        Many[str], option("Scope", "Crawl only paths that match, written as in robots.txt: /blog/*.", "PATTERN")
    ] = ()
    exclude: Annotated[
        Many[str], option("Scope", "Neither fetch nor list paths that match, such as /tag/* or /*.pdf$.", "PATTERN")
    ] = ()
    exclude_regex: Annotated[Many[str], option("Scope", "Skip URLs that match this regular expression.", "REGEX")] = ()
    max_depth: Annotated[Count | None, option("Scope", "Go at most this many clicks from the start page.", "N")] = None
    unlist: Annotated[
        Many[str], option("Scope", "Follow the links on paths that match, but do not list those paths.", "PATTERN")
    ] = ()
    always_list: Annotated[
        Many[str],
        option("Scope", "List paths that match, even if they look like filters, forms, copies or errors.", "PATTERN"),
    ] = ()
    not_trap: Annotated[
        Many[str], option("Scope", "Fetch every URL that matches, however many of its kind gave no page.", "PATTERN")
    ] = ()


class CrawlSettings(UrlSettings, frozen=True, kw_only=True):
    url: Annotated[
        str, option("Files", "The page to start from, such as https://example.com, or a built site's ./folder.", "URL")
    ] = ""
    public_url: Annotated[
        str | None, option("Addresses", "Crawl a local or staging copy, but list its pages at this address.", "URL")
    ] = None

    max_pages: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        option("Scope", "Fetch at most this many URLs a run. New and often edited pages go first.", "N"),
    ] = None
    max_time: Annotated[
        Positive | None, option("Scope", "Stop fetching after this long. The next run continues from there.", "SECONDS")
    ] = None
    strip_param: Annotated[Many[str], option("Scope", "Remove this query parameter from URLs.", "NAME")] = ()
    keep_param: Annotated[
        Many[str], option("Scope", "Keep this parameter, though it looks like a session or tracking ID.", "NAME")
    ] = ()
    follow_nofollow: Annotated[bool, option("Scope", "Follow nofollow links too.")] = False
    ignore_robots: Annotated[bool, option("Scope", "Do not read or obey robots.txt.")] = False
    ignore_content: Annotated[
        Many[str], option("Scope", "Never move a date for a change in these elements, such as '#weather'.", "CSS")
    ] = ()

    concurrency: Annotated[int, option("Speed", "The most requests at once.", "N", ge=1, le=512)] = 8
    rate: Annotated[Positive | None, option("Speed", "The most requests a second.", "N")] = None
    timeout: Annotated[
        float, option("Speed", "The time allowed to fetch a page, and again to parse it.", "SECONDS", gt=0, le=86_400)
    ] = 30.0
    retries: Annotated[int, option("Speed", "How often to try a failing page again.", "N", ge=0, le=100)] = 2
    workers: Annotated[
        Annotated[int, Meta(ge=1, le=64)] | None,
        option("Speed", "Processes that read pages. By default one a core, up to 4.", "N"),
    ] = None

    user_agent: Annotated[str, option("Access", "The User-Agent header.", "TEXT")] = (
        f"sitemapper/{__version__} (sitemap generator)"
    )
    header: Annotated[Many[str], option("Access", "Send this header to the site.", "'NAME: VALUE'", secret=True)] = ()
    cookie: Annotated[Many[str], option("Access", "Send this cookie to the site.", "NAME=VALUE", secret=True)] = ()
    auth: Annotated[str | None, option("Access", "HTTP Basic credentials.", "USER:PASSWORD", secret=True)] = None
    proxy: Annotated[
        str | None, option("Access", "An HTTP proxy, in place of http_proxy and https_proxy.", "URL", secret=True)
    ] = None
    ca_bundle: Annotated[str | None, option("Access", "Also trust the certificates in this PEM file.", "FILE")] = None
    insecure: Annotated[bool, option("Access", "Do not check the site's TLS certificate.")] = False

    render: Annotated[bool, option("JavaScript", "Load pages in a headless browser, for sites built by scripts.")] = (
        False
    )
    render_only: Annotated[
        Many[str], option("JavaScript", "Load only the paths that match in the browser, such as /app/*.", "PATTERN")
    ] = ()
    browser: Annotated[
        str | None, option("JavaScript", "The browser; by default Chromium or Chrome on PATH.", "PATH")
    ] = None
    cluster: Annotated[str | None, option("JavaScript", "Render on the Dask scheduler at this address.", "ADDRESS")] = (
        None
    )

    @property
    def start_url(self) -> str:
        if not self.url:
            raise InputError("No site was named. Give its URL, such as https://example.com, or set url in the config.")
        if not self.folder:
            return typed_url(self.url)
        if not self.public_url:
            raise InputError(
                f"{self.url} is a folder, not a web address. To crawl or audit a built site from disk, say where it "
                "will be served: --public-url https://example.com. Other commands take that address alone."
            )
        return typed_url(self.public_url, "--public-url").partition("?")[0].rstrip("/") + "/"

    @property
    def folder(self) -> Path | None:
        """The built site that `url` names, if it is a path."""
        return Path(os.path.expanduser(self.url)) if names_folder(self.url) else None  # noqa: PTH111 - Path's can raise.

    @property
    def needs_browser(self) -> bool:
        return self.render or bool(self.render_only)

    @property
    def has_credentials(self) -> bool:
        is_given = self.cookie or self.auth or _USER_IN_URL.match(self.url) or any(map(is_credential, self.header))
        return bool(is_given) and not self.folder

    def for_other_host(self, url: str) -> "CrawlSettings":
        """Only the limits and the way out. Credentials, patterns and exceptions were given for the site alone."""
        kept = "concurrency rate timeout retries workers max_pages max_time user_agent proxy ca_bundle"
        return CrawlSettings(url=url, **{name: getattr(self, name) for name in kept.split()})

    def __post_init__(self) -> None:
        for expression in self.exclude_regex:
            try:
                re.compile(expression)
            except (re.error, OverflowError) as error:
                raise InputError(
                    f"--exclude-regex {expression!r} is not a regular expression ({error}). "
                    "For a simple pattern such as /tag/*, use --exclude."
                ) from None
        for selector in self.ignore_content:
            _check_selector(selector)
        for name, values in (("user_agent", [self.user_agent]), ("header", self.header), ("cookie", self.cookie)):
            if any(_CONTROL.search(value) for value in values):
                raise InputError(f"{flag(name)} holds a line break or control character. Remove it.")
        if not all(_HEADER.fullmatch(header) for header in self.header):
            raise InputError("--header needs a name, a colon and a value, such as 'X-Token: abc'.")
        if not all("=" in cookie for cookie in self.cookie):
            raise InputError("--cookie needs the form NAME=VALUE.")
        if self.auth is not None and ":" not in self.auth:
            raise InputError("--auth needs the form USER:PASSWORD.")
        if self.cluster and not self.needs_browser:
            raise InputError("--cluster only renders pages. Add --render, or leave it out.")


def _check_selector(selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(selector)
    except (SelectolaxError, UnicodeError):
        raise InputError(
            f"--ignore-content {selector!r} is not a CSS selector. Write it like '#weather' or 'div.quote'."
        ) from None
