"""The parts of the HTML report: which kinds of finding it shows, in what order, and with which columns."""

from typing import Literal

from msgspec import Struct

from sitemapper.auditor.report import ORPHAN_KINDS, Coverage, Report

Weight = Literal["serious", "minor", "folded", "good"]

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


class Topic(Struct, frozen=True):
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
    hidden = {
        kind for kind in (*ORPHAN_KINDS, "failing", "unindexable", "doubts", "single_link", "fixed") if not counts[kind]
    }
    if hidden.issuperset(ORPHAN_KINDS):
        hidden.remove("unconfirmed" if report.checked["orphans"] != "none" and not report.complete else "orphans")
    no_data = set()
    if not report.arrivals:
        hidden.add("moves")
    elif report.arrivals.clicks is None:
        no_data.add("old_clicks")
    if report.new is None:
        no_data.add("is_new")
    if "log" not in report.sources:
        no_data.update(("hits", "visits", "last_requested"))
    if "urls" not in report.sources:
        no_data.add("clicks")
    return [
        Topic(
            kind,
            weight,
            counts[kind],
            (report.new or {}).get(kind, 0),
            report.checked.get(kind, "full"),
            [column for column in columns if column not in no_data],
        )
        for kind, (weight, columns) in TOPICS.items()
        if kind not in hidden
    ]
