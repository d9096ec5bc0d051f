"""What an audit found. Field names are the keys of `audit --json`, so they are promised for good."""

from collections.abc import Collection
from datetime import datetime

from msgspec import Struct


class Orphan(Struct, frozen=True):
    """A page that could be listed and that no chain of links from the start page reaches."""

    url: str
    title: str
    sources: list[str]  # Of `sitemap`, `log`, `docroot`, `urls`, `history`; none if only another orphan links to it.
    hits: int  # In the access logs.


class Missing(Struct, frozen=True):
    """A linked page that could be listed and is not in the site's sitemap."""

    url: str
    title: str
    depth: int


class Stale(Struct, frozen=True):
    """A URL in the site's sitemap that should not be there."""

    url: str
    reason: str
    status: int | None
    detail: str  # A sentence for people.
    target: str | None  # Where it redirects, or its canonical.


class Broken(Struct, frozen=True):
    """A link's target that does not answer with a page."""

    url: str
    status: int | None  # None when no answer came.
    reason: str
    linked_from: list[str]  # The first hundred.
    anchor_texts: list[str]  # One for each of `linked_from`.
    links: int  # How many pages link to it in all.


class Chain(Struct, frozen=True):
    """A linked URL that takes two or more redirects to reach a page."""

    url: str
    hops: list[str]  # Each URL after `url`, ending with the last.


class Remote(Struct, frozen=True):
    """A page that is hard to reach: many clicks deep, or linked from one page only."""

    url: str
    title: str
    depth: int
    linked_from: str  # The page before it on the shortest path.


class Section(Struct, frozen=True):
    """A top-level folder of the site."""

    url: str
    linked: int
    orphans: int  # Confirmed or not.


class Report(Struct, frozen=True, kw_only=True):
    """The result of an audit. The findings may be read from disk as they are iterated, so they can be many."""

    url: str
    finished: datetime
    complete: bool  # Every linked page was read, so orphans are certain.
    pages: int  # Linked pages that could be listed.
    requests: int
    sources: dict[str, int]  # Kind of source to the number of the site's URLs that it knew. Empty: no orphan can show.
    notes: list[str]  # Sentences on what limits the findings.
    depths: list[int]  # The number of pages at 0, 1, 2, ... clicks from the start page.
    sections: list[Section]  # The largest, at most 60; those with orphans first.
    orphans: Collection[Orphan]
    unconfirmed: Collection[Orphan]
    missing: Collection[Missing]
    stale: Collection[Stale]
    broken: Collection[Broken]
    redirect_chains: Collection[Chain]
    deep: Collection[Remote]
    single_link: Collection[Remote]


FINDING_KINDS = ("orphans", "unconfirmed", "missing", "stale", "broken", "redirect_chains", "deep", "single_link")
