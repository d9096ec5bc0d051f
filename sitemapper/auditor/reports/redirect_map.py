"""The redirects that a moved site lacks, for a server or a CMS to import."""

import csv
from pathlib import Path

from sitemapper.auditor.report import Report
from sitemapper.auditor.reports.output import report_file


def write_redirect_map(report: Report, path: Path) -> None:
    """Every cell is an escaped URL or a word of ours, so the file is ASCII, and no cell can be a formula."""
    with report_file(path) as stream:
        writer = csv.writer(stream)
        writer.writerow(("old", "new", "evidence"))
        writer.writerows((move.url, move.suggestion, move.evidence) for move in report.moves if move.suggestion)
