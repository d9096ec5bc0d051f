"""How much the audit could see: what went unread, and what that does to each kind of finding."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from crawler.reasons import CUT_SHORT, FAILURES, Reason
from crawler.urls.patterns import Patterns
from crawler.urls.scope import folder_of
from crawler.urls.spelling import identity
from sitemapper.auditor.queries import AuditedUrl, Queries, Urls
from sitemapper.auditor.report import FINDING_KINDS, ORPHAN_KINDS, Caveat, Coverage
from sitemapper.auditor.site import AuditedSite
from sitemapper.notes import Tally

_FROM_LINKS = (*ORPHAN_KINDS, "missing", "broken", "bad_tags", "doubts", "redirect_chains", "deep", "single_link")
# What each caveat about URLs leaves partly checked, in the order in which they are told.
_AFFECTS = {
    "not_listable": (*ORPHAN_KINDS, "missing", "deep", "single_link"),
    "unread": _FROM_LINKS,
    "read_in_part": _FROM_LINKS,
    "filled_by_script": _FROM_LINKS,
    "closed": (),  # Search engines cannot read it either.
    "unlinked_unread": (*ORPHAN_KINDS, "gone", "unindexable"),
    "entries_unread": ("stale",),
    "not_followed": (),
}
_NO_ANSWER = FAILURES | {Reason.NOT_REACHED, Reason.TOO_LARGE}
_UNREAD = _NO_ANSWER | {Reason.TOO_DEEP, Reason.EXCLUDED, Reason.HTTP_ERROR}
_CLOSED = (Reason.ROBOTS, Reason.FORBIDDEN)  # To search engines too.
_LEARNED = (Reason.VIEW, Reason.FORM, Reason.DUPLICATE)  # With no status, the crawl judged it by similar URLs.
# Nearly every site closes such pages, and they do not link to its articles.
_PRIVATE = re.compile(
    r"\?|(?<![a-z])(?:(?:log|sign)[-_]?(?:in|out|up)|admin(?:istrator)?|accounts?|cart|checkout|search)(?![a-z])", re.I
)
_PAGES_PER_CLOSED_PAGE = 4  # With fewer, so much of the site is closed that no orphan is certain.
_NOINDEX_PER_PAGE = 4  # With more, the whole site is probably marked noindex by mistake.


class CrawlGaps(NamedTuple):
    caveats: list[Caveat]
    is_complete: bool  # If not, no orphan is confirmed.
    closed_folders: set[str]  # A page whose links are not known heads each, and may link to the pages below it.


class UnseenLinks:
    """Tells the pages to which a link may lie on a page that was not read: below a closed one, or of a sampled kind."""

    def __init__(self, closed_folders: set[str], sampled_kinds: Iterable[str]) -> None:
        # By the folder before the first star, so that a page meets only a few of however many patterns.
        by_folder: dict[str, list[str]] = {}
        for kind in sampled_kinds:
            by_folder.setdefault(folder_of(unquote(kind).partition("*")[0]) or "/", []).append(kind + "$")
        self._closed, self._sampled = closed_folders, {folder: Patterns(kinds) for folder, kinds in by_folder.items()}

    def may_lead_to(self, key: str) -> bool:
        for slash in re.finditer("/", key.partition("?")[0]):
            folder = key[: slash.end()]
            if folder in self._closed or ((kinds := self._sampled.get(unquote(folder))) and kinds.match(key)):
                return True
        return False


def is_cloudflare_path(path: str) -> bool:
    """Cloudflare rewrites mailto links to such URLs, which answer 404 to anything but its own script."""
    return path.startswith("/cdn-cgi/")


def gap_of(url: AuditedUrl, *, is_linked: bool) -> str | None:
    """The code of the caveat that a URL falls under, if it may hide something from the audit."""
    if is_cloudflare_path(url.path):
        return None
    if not is_linked:
        is_unread = url.reason in _NO_ANSWER and (url.is_in_sitemap or url.reason != Reason.FORBIDDEN)
        return "unlinked_unread" if is_unread else None
    if url.reason in _CLOSED:
        return "not_followed" if _PRIVATE.search(url.path) else "closed"
    if url.reason in _UNREAD:
        return "unread"
    if url.reason in (Reason.NOFOLLOW, Reason.TRAP, Reason.OUT_OF_SCOPE) or (url.reason in _LEARNED and not url.status):
        return "not_followed"
    if not url.is_read_in_part:
        return None
    # A whole app may link anywhere. A part of an ordinary site, under its menu, links to what lies below it.
    return "filled_by_script" if url.links and url.depth and url.detail != CUT_SHORT else "read_in_part"


def find_gaps(site: AuditedSite, pages: int) -> CrawlGaps:
    """`pages` is the number of linked pages that could be listed."""
    by_reason: dict[str, defaultdict[str, Tally[AuditedUrl]]] = {code: defaultdict(Tally) for code in _AFFECTS}
    closed_folders: set[str] = set()
    for url in site.queries.urls(Urls.WITH_PROBLEMS):
        is_linked = bool(site.reached[url.id])
        if code := gap_of(url, is_linked=is_linked):
            by_reason[code][url.reason].add(url)
        if url.is_in_sitemap and url.reason in (*_NO_ANSWER, Reason.EXCLUDED):
            by_reason["entries_unread"][url.reason].add(url)
        if is_linked and url.reason in (Reason.NOINDEX, Reason.CANONICAL):
            by_reason["not_listable"][url.reason].add(url)
        if (is_linked and url.reason in _CLOSED) or code == "filled_by_script":
            closed_folders.add(re.sub(r"(?:/index\.\w+|/)?(?:\?.*)?$", "/", url.key, count=1))

    closed = sum(tally.count for tally in by_reason["closed"].values())
    is_one_rule = closed == 1 and Reason.ROBOTS in by_reason["closed"]  # A lone 403, though, may be meant only for us.
    is_much_closed = not is_one_rule and closed * _PAGES_PER_CLOSED_PAGE > pages
    if pages and by_reason["not_listable"][Reason.NOINDEX].count <= _NOINDEX_PER_PAGE * pages:
        del by_reason["not_listable"]
    found = []
    if stopped_by := site.result.stopped_by:
        found.append(Caveat("stopped", FINDING_KINDS, detail="--" + stopped_by.replace("_", "-")))
    for code, tallies in by_reason.items():
        told_as = "unread" if code == "closed" and is_much_closed else code
        for reason, tally in tallies.items():
            detail = tally.example.detail if code == "read_in_part" else None
            found.append(Caveat(told_as, _AFFECTS[told_as], tally.count, site.loc(tally.example), reason, detail))
    is_complete = not any(caveat.code in ("stopped", "unread", "read_in_part") for caveat in found)
    return CrawlGaps(found, is_complete, closed_folders - {identity(site.scope.folder)})


def coverage_by_kind(
    queries: Queries, sources: Collection[str], caveats: list[Caveat], *, has_moves: bool
) -> dict[str, Coverage]:
    was_possible = {
        **dict.fromkeys(ORPHAN_KINDS, bool(sources)),
        **dict.fromkeys(("stale", "failing"), "sitemap" in sources),
        "missing": "sitemap" in sources and not any(caveat.code == "sitemap_unreadable" for caveat in caveats),
        "gone": queries.has_requests() or queries.has_clicks(),
        "unindexable": queries.has_clicks(),
        "moves": has_moves,
    }
    partly = {kind for caveat in caveats for kind in caveat.affects}
    return {
        kind: "none" if not was_possible.get(kind, True) else "partial" if kind in partly else "full"
        for kind in FINDING_KINDS
    }
