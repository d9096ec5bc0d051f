"""What an audit found. Field names are the keys of `audit --json`, so they are promised for good."""

from collections.abc import Collection
from datetime import date, datetime
from typing import Literal

from msgspec import Struct

FINDING_KINDS = (
    *("orphans", "unconfirmed", "missing", "stale", "failing", "broken"),
    *("gone", "redirect_chains", "deep", "single_link"),
)
ORPHAN_KINDS = ("orphans", "unconfirmed")

Coverage = Literal["full", "partial", "none"]


class Finding(Struct, frozen=True, kw_only=True):
    is_new: bool | None = None  # None without --baseline.


class Orphan(Finding, frozen=True):
    """A page that could be listed and that no chain of links from the start page reaches."""

    url: str
    title: str
    sources: list[str]  # Empty if only another orphan links to it.
    hits: int  # Times that the access logs show it served.
    link_from: tuple[str, ...] = ()  # Linked pages that could link to it, best first.
    clicks: int | None = None  # In Search Console.
    visits: int | None = None  # Requests by people. None if no log tells them from crawlers.
    crawler_hits: int | None = None
    last_requested: date | None = None


class Missing(Finding, frozen=True):
    """A linked page that could be listed and is not in the site's sitemap."""

    url: str
    title: str
    depth: int


class SitemapProblem(Finding, frozen=True):
    """A URL in the site's sitemap that should not be there (`stale`), or that fails to answer (`failing`)."""

    url: str
    reason: str
    status: int | None
    detail: str  # A sentence for people.
    target: str | None  # Where it redirects, or its canonical.


class Broken(Finding, frozen=True):
    """A link's target that does not answer with a page."""

    url: str
    status: int | None  # None when no answer came.
    reason: str
    linked_from: list[str]  # The first hundred.
    anchor_texts: list[str]  # One for each of `linked_from`.
    links: int  # How many pages link to it in all.


class Gone(Finding, frozen=True):
    """A URL that is no longer there, and that the logs or Search Console show is still asked for."""

    url: str
    status: int | None
    reason: str
    hits: int  # All requests in the access logs, served or not. The rest is as for an orphan.
    clicks: int | None = None
    visits: int | None = None
    crawler_hits: int | None = None
    last_requested: date | None = None


class RedirectChain(Finding, frozen=True):
    """A linked URL that takes two or more redirects to reach a page."""

    url: str
    hops: list[str]  # Each URL after `url`, ending with the last.


class HardToReach(Finding, frozen=True):
    """A page that is many clicks deep, or linked from one page only."""

    url: str
    title: str
    depth: int
    linked_from: str  # The page before it on the shortest path.


AnyFinding = Orphan | Missing | SitemapProblem | Broken | Gone | RedirectChain | HardToReach


class Fixed(Struct, frozen=True):
    """A finding of the baseline that was checked again and no longer holds."""

    url: str
    was: str  # Its kind.


class Caveat(Struct, frozen=True):
    """Something that limits the findings."""

    code: str  # Its key under [caveats] in the message catalogue.
    affects: tuple[str, ...] = ()  # The kinds of finding that it leaves partly checked.
    count: int = 1
    url: str | None = None  # The URL concerned, or one of them.
    reason: str | None = None
    detail: str | None = None


class SiteSection(Struct, frozen=True):
    """A top-level folder of the site. A lone page, such as a post, counts towards the top level itself."""

    url: str
    linked: int
    orphans: int  # Confirmed or not.


class OtherSections(Struct, frozen=True):
    count: int = 0
    linked: int = 0
    orphans: int = 0


class Report(Struct, frozen=True, kw_only=True):
    """The result of an audit. The findings may be read from disk as they are iterated, so they can be many."""

    url: str
    finished: datetime
    complete: bool  # No linked page that may hold an orphan's link went unread.
    pages: int  # Linked pages that could be listed.
    requests: int
    sources: dict[str, int]  # Kind of source to the number of the site's URLs that it knew. Empty: no orphan can show.
    sitemaps: list[str]  # The sitemaps that were compared, without the files that an index names.
    checked: dict[str, Coverage]  # By kind of finding.
    notes: list[str]  # A sentence in English for each of `caveats`.
    caveats: list[Caveat]
    ignored: int  # Findings that --ignore left out.
    new: dict[str, int] | None  # By kind of finding. None without --baseline.
    depths: list[int]  # The number of pages at 0, 1, 2, ... clicks from the start page.
    sections: list[SiteSection]  # The largest, at most 60; those with orphans first.
    other_sections: OtherSections  # The sums of the rest.
    orphans: Collection[Orphan]
    unconfirmed: Collection[Orphan]
    missing: Collection[Missing]
    stale: Collection[SitemapProblem]
    failing: Collection[SitemapProblem]
    broken: Collection[Broken]
    gone: Collection[Gone]
    redirect_chains: Collection[RedirectChain]
    deep: Collection[HardToReach]
    single_link: Collection[HardToReach]
    fixed: Collection[Fixed]
