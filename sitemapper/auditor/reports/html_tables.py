"""The HTML report's tables: which it shows, with which columns, and their rows as the JSON that its script draws."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

import msgspec

from crawler.urls.spelling import escape, readable, split_origin
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.report import ORPHAN_KINDS, Coverage, Report, with_further_pages
from sitemapper.auditor.reports.data import LinkingPages
from sitemapper.spreadsheets import one_line

MAX_ROWS = 100_000
_MAX_LINKING_PAGES = 200_000  # Shared by all broken links, or a hundred for each could make the file gigabytes long.
_MAX_PAGES_PER_LINK = 2_000
_MAX_TEXT_LENGTH = 300

Weight = Literal["serious", "minor", "folded", "good"]

_HIDDEN_IF_EMPTY = (*ORPHAN_KINDS, "failing", "unindexable", "doubts", "single_link", "fixed")
_DEMAND = ("clicks", "hits", "visits", "last_requested")
_ORPHAN_COLUMNS = ("url", "is_new", "title", "link_from", "sources", *_DEMAND)
# The words of each are in the message catalogue, under `topics` and `columns`.
TOPICS: dict[str, tuple[Weight, tuple[str, ...]]] = {
    "moves": ("serious", ("url", "is_new", "move_problem", "target", "suggestion", "evidence", "old_clicks")),
    "orphans": ("serious", _ORPHAN_COLUMNS),
    "unconfirmed": ("serious", _ORPHAN_COLUMNS),
    "broken": ("serious", ("url", "is_new", "problem", "target", "linking_pages", "links")),
    "missing": ("serious", ("url", "is_new", "title", "depth")),
    "stale": ("serious", ("url", "is_new", "problem", "target")),
    "failing": ("serious", ("url", "is_new", "problem")),
    "unindexable": ("serious", ("url", "is_new", "problem", "target", "clicks")),
    "bad_tags": ("minor", ("url", "is_new", "tag", "tag_problem", "target")),
    "doubts": ("minor", ("url", "is_new", "problem", "named_by", "target")),
    "gone": ("minor", ("url", "is_new", "problem", *_DEMAND)),
    "redirect_chains": ("minor", ("url", "is_new", "hops", "steps")),
    "deep": ("minor", ("url", "is_new", "title", "linked_from", "depth")),
    "single_link": ("folded", ("url", "is_new", "title", "linked_from", "depth")),
    "fixed": ("good", ("url", "was")),
}


class Topic(msgspec.Struct, frozen=True):
    kind: str
    weight: Weight
    count: int
    new: int
    coverage: Coverage
    columns: list[str]

    @property
    def tone(self) -> str:
        """Only a zero that was checked in full is green."""
        if self.count:
            return {"good": "clear", "folded": "minor"}.get(self.weight, self.weight)
        return "clear" if self.coverage == "full" else "unknown"


def topics(report: Report) -> list[Topic]:
    """What to show, in order. Of the two kinds of orphan, an empty one shows only if its zero would be the truth."""
    counts = {kind: len(getattr(report, kind)) for kind in TOPICS}
    hidden = {kind for kind in _HIDDEN_IF_EMPTY if not counts[kind]}
    if hidden.issuperset(ORPHAN_KINDS):
        hidden.remove("unconfirmed" if report.checked["orphans"] != "none" and not report.complete else "orphans")
    if not report.arrivals:
        hidden.add("moves")
    has_data = {
        "old_clicks": report.arrivals and report.arrivals.clicks is not None,
        "is_new": report.new is not None,
        "clicks": "urls" in report.sources,
        **dict.fromkeys(("hits", "visits", "last_requested"), "log" in report.sources),
    }
    shown, new = [], report.new or {}
    for kind, (weight, columns) in TOPICS.items():
        if kind not in hidden:
            filled = [column for column in columns if has_data.get(column, True)]
            shown.append(Topic(kind, weight, counts[kind], new.get(kind, 0), report.checked.get(kind, "full"), filled))
    return shown


class Column(NamedTuple):
    type: str  # A key of CELLS in report.js.
    value: Callable[[Any], object]  # From a finding.


class FindingTables:
    def __init__(self, report: Report, words: Catalogue, all_linking_pages: LinkingPages) -> None:
        self._report, self.origin = report, split_origin(report.url)[0]
        address = self._address
        per_link = min(_MAX_LINKING_PAGES // min(len(report.broken) or 1, MAX_ROWS), _MAX_PAGES_PER_LINK)

        def linking_pages(link: Any) -> list[object]:
            pages = islice(all_linking_pages(link), per_link)
            return [[address(page), _text(text)] for page, text in pages]

        def sources(names: list[str]) -> str:
            return words.template("comma").join(words.template(f"sources.{name}") for name in names or ["none"])

        def move_problem(move: Any) -> str:
            return words.template(f"moves.{move.problem}").format(reason=words.reason(move.reason, move.status))

        self.columns = {
            "url": Column("address", lambda finding: address(finding.url)),
            "is_new": Column("flag", lambda finding: words.template("page.is_new") if finding.is_new else None),
            "title": Column("text", lambda finding: _text(finding.title)),
            "link_from": Column("addresses", lambda orphan: [*map(address, orphan.link_from)]),
            "sources": Column("label", lambda orphan: sources(orphan.sources)),
            "named_by": Column("label", lambda doubt: sources(doubt.named_by)),
            "tag": Column("label", lambda finding: words.template(f"tags.{finding.tag}")),
            "tag_problem": Column("label", lambda finding: words.template(f"tags.{finding.problem}")),
            "move_problem": Column("label", move_problem),
            "suggestion": Column("address", lambda move: move.suggestion and address(move.suggestion)),
            "evidence": Column("label", lambda move: move.evidence and words.template(f"moves.{move.evidence}")),
            "old_clicks": Column("number", lambda move: move.clicks),
            "clicks": Column("number", lambda finding: finding.clicks),
            "hits": Column("number", lambda finding: finding.hits),
            "visits": Column("number", lambda finding: finding.visits),
            "last_requested": Column("date", lambda finding: finding.last_requested),
            "problem": Column("label", lambda finding: words.reason(finding.reason, getattr(finding, "status", None))),
            "linking_pages": Column("linkers", linking_pages),
            "links": Column("number", lambda link: link.links),
            "depth": Column("number", lambda finding: finding.depth),
            "target": Column("address", lambda entry: entry.target and address(entry.target)),
            "hops": Column("hops", lambda chain: [*map(address, chain.hops)]),
            "steps": Column("number", lambda chain: len(chain.hops)),
            "linked_from": Column("address", lambda page: address(page.linked_from)),
            "was": Column("label", lambda fixed: words.template(f"topics.{fixed.was}.name")),
        }

    def json_rows(self, topic: Topic) -> Iterator[str]:
        """The items of a JSON array. After its columns, the row of an orphan may hold its further pages."""
        values = [self.columns[name].value for name in topic.columns]
        findings = islice(getattr(self._report, topic.kind), MAX_ROWS)
        for position, (finding, further) in enumerate(with_further_pages(findings)):
            cells = [value(finding) for value in values]
            row = script_json([*cells, [*map(self._address, further)]] if further else cells)
            yield f",\n{row}" if position else row

    def shortened(self, url: str) -> str:
        return url.removeprefix(self.origin) if url.startswith(self.origin + "/") else url

    def _address(self, url: str) -> str | list[str]:
        """The text to show, and beside it the URL only if a browser would not get that back from the text."""
        url = self.shortened(url)
        text = readable(url)
        return text if text == url or (url.startswith("/") and escape(text) == url) else [text, url]


def script_json(value: object) -> str:
    """With no `<` in it, nothing can end the script element that holds it."""
    return msgspec.json.encode(value).decode().replace("<", r"\u003c")


def _text(text: str) -> str:
    return one_line(text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + "…")
