"""Audit reports made by hand."""

from datetime import UTC, datetime
from urllib.parse import quote

from sitemapper.auditor.report import FINDING_KINDS, Broken, Chain, Missing, Orphan, Remote, Report, Section, Stale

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


def report(**fields):
    """A complete audit that found nothing, but for `fields`."""
    defaults = {
        "url": url("/"),
        "finished": datetime(2026, 3, 4, 5, 6, tzinfo=UTC),
        "complete": True,
        "pages": 12,
        "requests": 20,
        "sources": {"sitemap": 12},
        "notes": [],
        "depths": [1, 8, 3],
        "sections": [Section(url("/"), 12, 0)],
    }
    return Report(**defaults | {kind: [] for kind in FINDING_KINDS} | fields)


def one_of_each(words="Tea"):
    """A finding of every kind, with `words` wherever a site's text can stand."""
    findings = {
        "orphans": Orphan(url("/چای/سبز"), words, ["sitemap", "log"], 7),
        "unconfirmed": Orphan(url("/maybe"), words, [], 0),
        "missing": Missing(url("/new"), words, 2),
        "stale": Stale(url("/old"), "redirect", 301, words, url("/new")),
        "broken": Broken(url("/gone"), 404, "not_found", [url("/"), url("/new")], [words, ""], 2),
        "redirect_chains": Chain(url("/a"), [url("/b"), url("/c")]),
        "deep": Remote(url("/far"), words, 9, url("/near")),
        "single_link": Remote(url("/alone"), words, 1, url("/")),
    }
    return report(notes=[words], **{kind: ReadOnce(1, lambda _, one=one: one) for kind, one in findings.items()})
