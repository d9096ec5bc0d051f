"""The shape of rendering, a page in and its DOM out, shared by the local browser and the cluster."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from crawler.fetch.reply import Request

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class BrowserSetup:
    """What holds for every page of a crawl."""

    origin: str
    executable: str | None  # None: Chromium or Chrome on PATH, else Playwright's own.
    user_agent: str
    robots_txt: str  # What a page loads from `origin` obeys it.
    proxy: str | None  # For other hosts, which the browser reaches by itself.
    has_ca_bundle: bool  # Chromium takes none, so then https requests to other hosts are relayed too.
    insecure: bool
    timeout_s: float
    pages: int  # At once, in one browser.


@dataclass(frozen=True, slots=True)
class RenderJob:
    """A page that the crawler has already fetched, so the browser does not ask for it again."""

    url: str
    content_type: str
    body: bytes
    set_cookies: tuple[str, ...]  # The Set-Cookie lines of its redirect chain, which its own requests may need.


@dataclass(frozen=True, slots=True)
class Resource:
    status: int
    headers: tuple[tuple[str, str], ...]  # Names in lower case.
    body: bytes

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key == name), None)


# Makes a request within the crawl's pace, and gives the answer or why none came.
# Its second argument is called when the wait for a turn is over.
Send = Callable[[Request, Callable[[], object]], Awaitable[Resource | str]]
Warn = Callable[[str, str], object]  # Takes a topic and a message.


@dataclass(frozen=True, slots=True)
class Rendered:
    html: bytes = b""  # UTF-8. Empty if `moved_to` left the document, or on `failure`.
    moved_to: str | None = None  # Where a script sent the page, by navigation or by the History API.
    failure: str | None = None  # Why there is no trustworthy DOM: a hung page, a crash, data that did not load.
    refused_with: int | None = None  # A 429 or 5xx that the site gave the page's own scripts or data.


def warn_once_a_topic() -> Warn:
    """For warnings that would otherwise come once a page."""
    raised: set[str] = set()

    def warn(topic: str, message: str) -> None:
        if topic not in raised:
            raised.add(topic)
            log.warning("%s", message)

    return warn
