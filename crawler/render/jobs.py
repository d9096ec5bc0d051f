"""The shape of rendering, a page in and its DOM out, shared by the local browser and the cluster."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class BrowserSetup:
    """What holds for every page of a crawl."""

    origin: str
    executable: str | None  # None: Chromium or Chrome on PATH, else Playwright's own.
    user_agent: str
    site_headers: tuple[tuple[str, str], ...]  # Credentials among them, so they go to `origin` alone.
    robots_txt: str  # What a page loads from `origin` obeys it.
    proxy: str | None
    ca_pem: str | None  # The text of --ca-bundle, since a cluster's workers do not have the file.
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
    interval_s: float  # The least time between the page's requests to the site; 0 for none.


@dataclass(frozen=True, slots=True)
class Rendered:
    html: bytes  # UTF-8. Empty if `moved_to` left the document, or on `failure`.
    moved_to: str | None = None  # Where a script sent the page, by navigation or by the History API.
    requests: int = 0  # That the page made to the site.
    failure: str | None = None  # Why there is no trustworthy DOM: a hung page, a crash, data that did not load.
    refused_with: int | None = None  # A 429 or 5xx that the site gave the page's own scripts or data.
    retry_after: str | None = None  # That answer's Retry-After header.


class Backend(Protocol):
    async def start(self) -> None:
        """Raises InputError, with the command that installs it, if an extra or the browser is missing."""

    async def render(self, job: RenderJob) -> Rendered:
        """One attempt. Whatever goes wrong with a page is a `failure`; SiteError means that no page can be rendered."""

    async def close(self) -> None: ...
