"""Audit reports made by hand."""

from datetime import UTC, date, datetime
from urllib.parse import quote

from sitemapper.auditor.report import (
    FINDING_KINDS,
    Arrivals,
    BadTag,
    Broken,
    Caveat,
    Doubt,
    Fixed,
    Gone,
    HardToReach,
    Missing,
    Move,
    Orphan,
    OtherSections,
    RedirectChain,
    Report,
    SitemapProblem,
    SiteSection,
    Unindexable,
)
from sitemapper.publish.summary import KindRow

ORIGIN = "https://shop.test"


def url(path):
    return ORIGIN + quote(path)


class ReadOnce:
    """Findings that are made as they are asked for, like those read from disk, and that allow one pass."""

    def __init__(self, count, make):
        self.count, self.findings = count, map(make, range(count))

    def __len__(self):
        return self.count

    def __iter__(self):
        return self.__dict__.pop("findings")


def report(checked=None, **fields):
    """A complete audit that found nothing, but for `fields`."""
    defaults = {
        "url": url("/"),
        "finished": datetime(2026, 3, 4, 5, 6, tzinfo=UTC),
        "complete": True,
        "pages": 12,
        "requests": 20,
        "sources": {"sitemap": 12},
        "sitemaps": [url("/sitemap.xml")],
        "checked": dict.fromkeys(FINDING_KINDS, "full") | (checked or {}),
        "notes": [],
        "caveats": [],
        "ignored": 0,
        "new": None,
        "progress": None,
        "kinds": [],
        "orphan_kinds": {},
        "fixed": [],
        "other_sections": OtherSections(),
        "depths": [1, 8, 3],
        "sections": [SiteSection(url("/"), 12, 0)],
    }
    return Report(**defaults | {kind: [] for kind in FINDING_KINDS} | fields)


def one_of_each(words="Tea"):
    """A finding of every kind, with `words` wherever a site's text can stand."""
    findings = {
        "moves": Move(url("/was"), "lost", "not_found", 404, None, 0, 8, url("/new"), "content"),
        "orphans": Orphan(url("/چای/سبز"), words, ["sitemap", "log"], 7, (url("/چای/"),), 30, 5, 2, date(2026, 3, 1)),
        "unconfirmed": Orphan(url("/maybe"), words, [], 0),
        "missing": Missing(url("/new"), words, 2),
        "stale": SitemapProblem(url("/old"), "redirect", 301, words, url("/new")),
        "failing": SitemapProblem(url("/sick"), "server_error", 500, words, None),
        "unindexable": Unindexable(url("/shut"), "noindex", 40, None),
        "bad_tags": BadTag(url("/en"), "hreflang", "not_returned", words, url("/fa")),
        "doubts": Doubt(url("/new?print=1"), "duplicate", "same_content", "/*?print=*", ["sitemap"], url("/new")),
        "gone": Gone(url("/sale"), 410, "not_found", 9),
        "fixed": Fixed(url("/mended"), "broken"),
        "broken": Broken(url("/gone"), 404, "not_found", [url("/"), url("/new")], [words, ""], 2, url("/void")),
        "redirect_chains": RedirectChain(url("/a"), [url("/b"), url("/c")]),
        "deep": HardToReach(url("/far"), words, 9, url("/near")),
        "single_link": HardToReach(url("/alone"), words, 1, url("/")),
    }
    return report(
        sources={"sitemap": 12, "log": 9, "urls": 3},
        notes=[words],
        moves_checked=5,
        arrivals=Arrivals(4, 20, 12),
        kinds=[KindRow("/" + words, "ok", 12, url("/new"))],
        caveats=[Caveat("source_unread", detail=words)],
        **{kind: ReadOnce(1, lambda _, one=one: one) for kind, one in findings.items()},
    )
