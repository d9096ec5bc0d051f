"""What an audit found. Field names are the keys of `audit --json`, so they are promised for good."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime
from typing import Literal, TypeVar

from msgspec import Struct

from sitemapper.publish.summary import KindRow

FINDING_KINDS = (
    *("moves", "orphans", "unconfirmed", "missing", "stale", "failing", "broken"),
    *("unindexable", "bad_tags", "doubts", "gone", "redirect_chains", "deep", "single_link"),
)
ORPHAN_KINDS = ("orphans", "unconfirmed")

T = TypeVar("T")
Coverage = Literal["full", "partial", "none"]


class _Compared(Struct, frozen=True, kw_only=True):
    is_new: bool | None = None  # None without --baseline.


class Finding(_Compared, frozen=True):
    url: str


class Orphan(Finding, frozen=True):
    """A page that could be listed and that no chain of links from the start page reaches."""

    title: str
    sources: list[str]  # Empty if only another orphan links to it.
    hits: int  # Times that the access logs show it served.
    link_from: tuple[str, ...] = ()  # Linked pages that could link to it, best first.
    clicks: int | None = None  # In Search Console.
    visits: int | None = None  # Requests by people. None if no log tells them from crawlers.
    crawler_hits: int | None = None
    last_requested: date | None = None
    kind: str = ""  # The pattern of URLs like it.
    under: str | None = None  # The orphan of which it is a further page. Linking that one mends this one too.


class Missing(Finding, frozen=True):
    """A linked page that could be listed and is not in the site's sitemap."""

    title: str
    depth: int


class SitemapProblem(Finding, frozen=True):
    """A URL in the site's sitemap that should not be there (`stale`), or that fails to answer (`failing`)."""

    reason: str
    status: int | None
    detail: str  # A sentence for people.
    target: str | None  # Where it redirects, or its canonical.


class Broken(Finding, frozen=True):
    """A link's target that does not answer with a page."""

    status: int | None  # None when no answer came.
    reason: str
    linked_from: list[str]  # The first hundred.
    anchor_texts: list[str]  # One for each of `linked_from`.
    links: int  # How many pages link to it in all.
    target: str | None = None  # Where it ends, if it redirects first.


class Unindexable(Finding, frozen=True):
    """A URL with search clicks that is noindex, closed by robots.txt, or names another canonical."""

    reason: str
    clicks: int
    target: str | None  # Its canonical.


class BadTag(Finding, frozen=True):
    """A page's canonical or hreflang that search engines will ignore."""

    tag: str
    problem: str  # Its key under [tags] in the message catalogue.
    detail: str  # The same in English.
    target: str | None  # The URL that the tag names.


class Doubt(Finding, frozen=True):
    """A URL that our own judgement leaves out, though the site's word is for it."""

    reason: str
    rule: str
    kind: str
    named_by: list[str]
    target: str | None  # What it is a copy or a view of.


class Gone(Finding, frozen=True):
    """A URL that is no longer there, and that the logs or Search Console show is still asked for."""

    status: int | None
    reason: str
    hits: int  # All requests in the access logs, served or not. The rest is as for an orphan.
    clicks: int | None = None
    visits: int | None = None
    crawler_hits: int | None = None
    last_requested: date | None = None


class RedirectChain(Finding, frozen=True):
    """A linked URL that takes two or more redirects to reach a page."""

    hops: list[str]  # Each URL after `url`, ending with the last.


class HardToReach(Finding, frozen=True):
    """A page that is many clicks deep, or linked from one page only."""

    title: str
    depth: int
    linked_from: str  # The page before it on the shortest path.


class Move(Finding, frozen=True):
    """An old address that does not lead straight to a page that could be listed."""

    problem: str
    reason: str  # What the end of its way came to.
    status: int | None
    target: str | None  # Where its redirects end.
    hops: int
    clicks: int | None
    suggestion: str | None  # The page that it should lead to.
    evidence: str | None  # For the suggestion.


def with_further_pages(findings: Iterable[T]) -> Iterator[tuple[T, list[str]]]:
    """For people: an orphan's further pages are folded under it, unless that would hide a new one."""
    first: T | None = None
    further: list[str] = []
    for finding in findings:
        if not (isinstance(first, Orphan) and isinstance(finding, Orphan) and finding.under == first.url):
            if first:
                yield first, further
            first, further = finding, []
        elif finding.is_new and not first.is_new:
            yield finding, []
        else:
            further.append(finding.url)
    if first:
        yield first, further


class Fixed(Struct, frozen=True):
    """A finding of the baseline that was checked again and no longer holds."""

    url: str
    was: str  # Its kind.


class SinceBaseline(Struct, frozen=True):
    """`before` is `fixed + remaining + unsettled`. Today's findings are `remaining + new`. No `single_link` counts."""

    date: date | None  # Of the baseline, if it says.
    before: int
    fixed: int
    remaining: int
    unsettled: int  # Not checked again, or now a finding of another kind.
    new: int


class Arrivals(Struct, frozen=True):
    """How much of a move went well. Clicks are None if no source has any."""

    safe: int  # Of `moves_checked`.
    clicks: int | None
    safe_clicks: int | None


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
    progress: SinceBaseline | None
    kinds: list[KindRow]  # Of every URL that was met, the largest first.
    orphan_kinds: dict[str, int]  # The number of orphans of each kind, confirmed or not, the largest first.
    depths: list[int]  # The number of pages at 0, 1, 2, ... clicks from the start page.
    sections: list[SiteSection]  # The largest, at most 60; those with orphans first.
    other_sections: OtherSections  # The sums of the rest.
    moves_checked: int = 0  # Old addresses.
    arrivals: Arrivals | None = None  # None without --moved-from.
    moves: Collection[Move]
    orphans: Collection[Orphan]
    unconfirmed: Collection[Orphan]
    missing: Collection[Missing]
    stale: Collection[SitemapProblem]
    failing: Collection[SitemapProblem]
    broken: Collection[Broken]
    unindexable: Collection[Unindexable]
    bad_tags: Collection[BadTag]
    doubts: Collection[Doubt]
    gone: Collection[Gone]
    redirect_chains: Collection[RedirectChain]
    deep: Collection[HardToReach]
    single_link: Collection[HardToReach]
    fixed: Collection[Fixed]
