"""The report for spreadsheets: one row a finding, and for a broken link one row for each page that has it."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import structs

from crawler.urls.spelling import readable
from sitemapper.auditor.report import FINDING_KINDS, AnyFinding, Broken, Doubt, Fixed, Orphan, RedirectChain, Report
from sitemapper.auditor.reports.output import LinkingPages, report_file
from sitemapper.spreadsheets import as_cell

COLUMNS = (
    *("finding", "url", "address", "title", "status", "reason", "detail", "target", "hops"),
    *("sources", "hits", "depth", "linked_from", "anchor_text", "links"),
    *("is_new", "was", "link_from", "clicks", "visits", "crawler_hits", "last_requested"),
    *("kind", "under", "tag", "problem", "rule", "named_by", "audited"),
    *("suggestion", "evidence"),
)


def write_csv(report: Report, path: Path, linking_pages: LinkingPages) -> None:
    """The file starts with a BOM, without which Excel misreads UTF-8."""
    with report_file(path, encoding="utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(COLUMNS)
        for kind in (*FINDING_KINDS, "fixed"):
            for finding in getattr(report, kind):
                for row in _rows(kind, finding, linking_pages):
                    row["audited"] = report.finished.date()
                    writer.writerow([as_cell(v) if isinstance(v, str) else v for v in map(row.get, COLUMNS)])


def _rows(kind: str, finding: AnyFinding | Fixed, linking_pages: LinkingPages) -> Iterator[dict[str, Any]]:
    row = structs.asdict(finding) | {"finding": kind, "address": readable(finding.url)}
    match finding:
        case Broken():
            for page, text in linking_pages(finding):
                yield row | {"linked_from": page, "anchor_text": text}
        case Orphan():
            yield row | {"sources": " ".join(finding.sources), "link_from": " ".join(finding.link_from)}
        case Doubt():
            yield row | {"named_by": " ".join(finding.named_by)}
        case RedirectChain():
            yield row | {"hops": " ".join(finding.hops), "target": finding.hops[-1]}
        case _:
            yield row
