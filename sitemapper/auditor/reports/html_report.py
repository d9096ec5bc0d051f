"""The report for a site's owner: one HTML file that needs no network.

Counts, explanations and pictures are plain HTML. Rows are JSON, of which the page's script draws a few at a time.
"""

import base64
import hashlib
from collections.abc import Iterator
from functools import partial
from http.client import responses
from importlib.resources import files
from itertools import islice
from pathlib import Path

import jinja2
import msgspec

from crawler.urls.spelling import escape, readable, split_origin
from sitemapper.auditor.report import Broken, Chain, Missing, Orphan, Remote, Report, Stale
from sitemapper.auditor.reports.charts import depth_bars, pages_per_dot
from sitemapper.auditor.reports.output import report_file
from sitemapper.auditor.reports.topics import SOURCE_NAMES, outcomes
from sitemapper.spreadsheets import one_line

MAX_ROWS = 100_000
_MAX_LINKING_PAGES = 200_000  # Shared by all broken links, or a hundred for each could make the file gigabytes long.
_MAX_TEXT_LENGTH = 300


def write_html(report: Report, path: Path) -> None:
    """Each table holds the first MAX_ROWS findings of its kind, and says so if there are more."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_grouped
    )
    origin = split_origin(report.url)[0]
    environment.filters.update(csp_hash=_csp_hash, readable=readable, shortened=partial(_shortened, origin=origin))
    page = environment.from_string(_asset("report.html.jinja")).generate(
        report=report,
        origin=origin,
        outcomes=outcomes(report),
        bars=depth_bars(report.depths),
        pages_per_dot=pages_per_dot(report.sections),
        source_names=SOURCE_NAMES,
        max_rows=MAX_ROWS,
        json_rows=partial(_json_rows, report, origin),
        style=_asset("report.css"),
        script=_asset("report.js"),
    )
    with report_file(path) as stream:
        stream.writelines(page)


def _asset(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


def _grouped(value: object) -> object:
    return f"{value:,}" if isinstance(value, int) else value


def _csp_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _json_rows(report: Report, origin: str, kind: str) -> Iterator[str]:
    """The items of a JSON array. With no `<` in it, nothing can end the script element that holds it."""
    findings = getattr(report, kind)
    linking_pages = _MAX_LINKING_PAGES // min(len(findings), MAX_ROWS)
    for position, finding in enumerate(islice(findings, MAX_ROWS)):
        row = msgspec.json.encode(_cells(finding, origin, linking_pages)).decode().replace("<", r"\u003c")
        yield f",\n{row}" if position else row


def _cells(
    finding: Orphan | Missing | Stale | Broken | Chain | Remote, origin: str, linking_pages: int
) -> list[object]:
    """One value for each of the topic's columns."""
    address = partial(_address, origin=origin)
    rest: list[object]
    match finding:
        case Orphan():
            sources = ", ".join(SOURCE_NAMES[source] for source in finding.sources) or "another orphan"
            rest = [_text(finding.title), sources.capitalize(), finding.hits]
        case Broken():
            linkers = islice(zip(finding.linked_from, finding.anchor_texts, strict=True), linking_pages)
            rest = [_problem(finding), [[address(page), _text(text)] for page, text in linkers], finding.links]
        case Missing():
            rest = [_text(finding.title), finding.depth]
        case Stale():
            rest = [one_line(finding.detail), finding.target and address(finding.target)]
        case Chain():
            rest = [[address(hop) for hop in finding.hops], len(finding.hops)]
        case Remote():
            rest = [_text(finding.title), address(finding.linked_from), finding.depth]
    return [address(finding.url), *rest]


def _address(url: str, origin: str) -> str | list[str]:
    """The text to show, and beside it the URL only if a browser would not get that back from the text."""
    url = _shortened(url, origin)
    text = readable(url)
    return text if text == url or (url.startswith("/") and escape(text) == url) else [text, url]


def _shortened(url: str, origin: str) -> str:
    return url.removeprefix(origin) if url.startswith(origin + "/") else url


def _text(text: str) -> str:
    return one_line(text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + "…")


def _problem(link: Broken) -> str:
    if link.status and link.status >= 400:
        return f"{responses.get(link.status, 'Error')} ({link.status})"
    return link.reason.replace("_", " ").capitalize()
