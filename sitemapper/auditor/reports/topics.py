"""Each kind of finding in a site owner's words, and what an audit is entitled to say about it."""

from typing import Literal

from msgspec import Struct

from sitemapper.auditor.report import Report

Columns = dict[str, Literal["address", "text", "number", "linkers", "hops"]]  # Heading to how the page draws a cell.

SOURCE_NAMES = {
    "sitemap": "sitemap",
    "log": "visitor logs",
    "docroot": "files on the server",
    "urls": "address lists",
    "history": "earlier crawls",
}


class Topic(Struct, frozen=True):
    kind: str
    name: str
    gist: str
    meaning: str
    remedy: str
    columns: Columns
    minor: bool = False


_ORPHAN_COLUMNS: Columns = {"Address": "address", "Title": "text", "Found through": "text"}
TOPICS = (
    Topic(
        "orphans",
        "Orphan pages",
        "Live, but out of reach by links",
        "These pages work, but nobody can get to them by following links from the start page. "
        "Visitors do not come across them, and search engines give them little weight.",
        "Link to each page worth keeping from a menu or a related page. "
        "Remove the others, or redirect them to the page that replaced them.",
        _ORPHAN_COLUMNS,
    ),
    Topic(
        "unconfirmed",
        "Possible orphans",
        "Live, and no link to them was seen",
        "No link to these pages was seen. Part of the site could not be read, though, and a link may be there.",
        "Do not remove anything yet. Have the audit run again when the whole site can be read.",
        _ORPHAN_COLUMNS,
    ),
    Topic(
        "broken",
        "Broken links",
        "Links that end in an error",
        "Pages on the site link to these addresses, and whoever follows such a link gets an error or no answer.",
        "Correct or remove the link on each page named. If the page has moved, one redirect mends all links to it.",
        {"Broken address": "address", "Problem": "text", "Linked from": "linkers", "Pages": "number"},
    ),
    Topic(
        "missing",
        "Missing from the sitemap",
        "Good pages that it leaves out",
        "The sitemap is the list of pages that the site gives to search engines. "
        "These pages are not on it, so they and their changes may be noticed late.",
        "Have the sitemap made again. Mark any page that should stay out of search results as “noindex”.",
        {"Address": "address", "Title": "text", "Clicks": "number"},
    ),
    Topic(
        "stale",
        "Stale in the sitemap",
        "Entries that should not be there",
        "The sitemap lists these addresses, but they are gone, have moved, or ask to be left out of search results. "
        "Search engines waste visits on them.",
        "Take them out of the sitemap. Where a page has moved, list its new address instead.",
        {"Address": "address", "Problem": "text", "Points to": "address"},
    ),
    Topic(
        "redirect_chains",
        "Redirect chains",
        "Links that take a detour",
        "These addresses pass a visitor on twice or more before a page appears, and every step adds a wait.",
        "Change the links, or the first redirect, to point straight at the last address.",
        {"Address": "address", "Passes on to": "hops", "Steps": "number"},
        minor=True,
    ),
    Topic(
        "deep",
        "Deep pages",
        "Many clicks from the start page",
        "It takes many clicks to get to these pages. Few visitors go so far, and search engines come by less often.",
        "Link to the important ones from a category page or another page near the start. Old archives can stay deep.",
        {"Address": "address", "Title": "text", "Reached from": "address", "Clicks": "number"},
        minor=True,
    ),
    Topic(
        "single_link",
        "Pages with one link",
        "One edit away from being orphans",
        "Only one page links to each of these. If that link goes, the page becomes an orphan.",
        "Give the pages that matter a second link, from a related page.",
        {"Address": "address", "Title": "text", "Linked from": "address", "Clicks": "number"},
        minor=True,
    ),
)


class Outcome(Struct, frozen=True):
    topic: Topic
    count: int
    unchecked: str | None  # Why it could not be looked for, in which case a count of 0 means nothing.
    columns: Columns


def outcomes(report: Report) -> list[Outcome]:
    """What to show, in order. Of the two kinds of orphan, an empty one shows only if its zero would be the truth."""
    counts = {topic.kind: len(getattr(report, topic.kind)) for topic in TOPICS}
    orphan_kinds = [kind for kind in ("orphans", "unconfirmed") if counts[kind]]
    searched = any(report.sources.values())
    if not orphan_kinds:
        orphan_kinds = ["unconfirmed" if searched and not report.complete else "orphans"]

    unchecked = {}
    if not searched:
        unchecked["orphans"] = "There was no list of pages to compare with"
    if "sitemap" not in report.sources:
        unchecked["missing"] = unchecked["stale"] = "No sitemap was read"
    visits: Columns = {"Visits in logs": "number"} if "log" in report.sources else {}
    return [
        Outcome(
            topic,
            counts[topic.kind],
            None if counts[topic.kind] else unchecked.get(topic.kind),
            topic.columns | visits if topic.kind in orphan_kinds else topic.columns,
        )
        for topic in TOPICS
        if topic.kind in orphan_kinds or topic.kind not in ("orphans", "unconfirmed")
    ]
