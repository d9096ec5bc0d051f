"""The reports for programs and spreadsheets: JSON, CSV and the redirect map."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from msgspec import structs, to_builtins

from crawler.errors import InputError
from crawler.urls.spelling import readable
from sitemapper.auditor.report import FINDING_KINDS, Broken, Finding, Fixed, RedirectChain, Report
from sitemapper.files import replacing
from sitemapper.spreadsheets import as_cell

COLUMNS = (
    *("finding", "url", "address", "title", "status", "reason", "detail", "target", "hops"),
    *("sources", "hits", "depth", "linked_from", "anchor_text", "links"),
    *("is_new", "was", "link_from", "clicks", "visits", "crawler_hits", "last_requested"),
    *("kind", "under", "tag", "problem", "rule", "named_by", "audited"),
    *("suggestion", "evidence"),
)
LinkingPages = Callable[[Broken], Iterable[tuple[str, str]]]
"""Every page that has a broken link, with the link's text. The finding itself holds only the first hundred."""


@contextmanager
def report_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A stream that replaces the file at `path` once the whole report is in it."""
    try:
        with replacing(path, encoding=encoding) as stream:
            yield stream
    except OSError as error:
        raise InputError(
            f"Could not write the report {path}: {error.strerror}. Name a file in a folder that this user may write to."
        ) from error


def write_json(report: Report, stream: TextIO) -> None:
    """One finding a line. It is ASCII, so the stream's encoding does not matter and no title can steer a terminal."""
    for position, (name, value) in enumerate(structs.asdict(report).items()):
        stream.write(f'{"," if position else "{"}\n  "{name}": ')
        if name not in (*FINDING_KINDS, "fixed"):
            stream.write(json.dumps(to_builtins(value)))
            continue
        separator = "["
        for finding in value:
            stream.write(f"{separator}\n    {json.dumps(to_builtins(finding))}")
            separator = ","
        stream.write("[]" if separator == "[" else "\n  ]")
    stream.write("\n}\n")


def write_csv(report: Report, path: Path, linking_pages: LinkingPages) -> None:
    """One row a finding, or a broken link's page. The file starts with a BOM, without which Excel misreads UTF-8."""
    with report_file(path, encoding="utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(COLUMNS)
        for kind in (*FINDING_KINDS, "fixed"):
            for finding in getattr(report, kind):
                for row in _rows(kind, finding, linking_pages):
                    row["audited"] = report.finished.date()
                    writer.writerow([as_cell(v) if isinstance(v, str) else v for v in map(row.get, COLUMNS)])


def _rows(kind: str, finding: Finding | Fixed, linking_pages: LinkingPages) -> Iterator[dict[str, Any]]:
    row = {name: " ".join(v) if isinstance(v, list | tuple) else v for name, v in structs.asdict(finding).items()}
    row |= {"finding": kind, "address": readable(finding.url)}
    if isinstance(finding, Broken):
        yield from (row | {"linked_from": page, "anchor_text": text} for page, text in linking_pages(finding))
    else:
        yield row | {"target": finding.hops[-1]} if isinstance(finding, RedirectChain) else row


def write_redirect_map(report: Report, path: Path) -> None:
    """Every cell is an escaped URL or a word of ours, so the file is ASCII, and no cell can be a formula."""
    with report_file(path) as stream:
        writer = csv.writer(stream)
        writer.writerow(("old", "new", "evidence"))
        writer.writerows((move.url, move.suggestion, move.evidence) for move in report.moves if move.suggestion)
