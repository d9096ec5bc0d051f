"""The report for spreadsheets: one row a finding, and for a broken link one row for each page that has it."""

import csv
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import structs

from crawler.urls.spelling import readable
from sitemapper.auditor.report import FINDING_KINDS, AnyFinding, Broken, Fixed, Orphan, RedirectChain, Report
from sitemapper.auditor.reports.output import report_file
from sitemapper.spreadsheets import as_cell

COLUMNS = (
    *("finding", "url", "address", "title", "status", "reason", "detail", "target", "hops"),
    *("sources", "hits", "depth", "linked_from", "anchor_text", "links"),
    *("is_new", "was", "link_from", "clicks", "visits", "crawler_hits", "last_requested"),
)

LinkingPages = Callable[[Broken], Iterable[tuple[str, str]]]
"""Every page that has a broken link, with the link's text. The finding itself holds only the first hundred."""


def write_csv(report: Report, path: Path, linking_pages: LinkingPages) -> None:
    """The file starts with a BOM, without which Excel misreads UTF-8."""
    with report_file(path, encoding="utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(COLUMNS)
        for kind in (*FINDING_KINDS, "fixed"):
            for finding in getattr(report, kind):
                for row in _rows(kind, finding, linking_pages):
                    writer.writerow([as_cell(v) if isinstance(v, str) else v for v in map(row.get, COLUMNS)])


def _rows(kind: str, finding: AnyFinding | Fixed, linking_pages: LinkingPages) -> Iterator[dict[str, Any]]:
    row = structs.asdict(finding) | {"finding": kind, "address": readable(finding.url)}
    match finding:
        case Broken():
            for page, text in linking_pages(finding):
                yield row | {"linked_from": page, "anchor_text": text}
        case Orphan():
            yield row | {"sources": " ".join(finding.sources), "link_from": " ".join(finding.link_from)}
        case RedirectChain():
            yield row | {"hops": " ".join(finding.hops), "target": finding.hops[-1]}
        case _:
            yield row
