"""The rows of whatever holds URLs: a plain list, a table, JSON, an audit's report or a sitemap."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from crawler.errors import InputError
from crawler.urls.spelling import printable, resolve, split_origin
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.discovery import WEB_ADDRESS, Download, Location
from sitemapper.formats.read.document import is_markup
from sitemapper.formats.read.reader import ChildSitemap, read_entries, read_file
from sitemapper.url_lists.columns import LINK, TableLayout, field_by_value, fields_named, find_layout
from sitemapper.url_lists.json_values import BadJsonError, json_values
from sitemapper.url_lists.text_input import TextInput, open_input

STRAY = "stray"  # The field of a cell that belongs to no column.

_NOT_JSON = 'not valid JSON. Write each page as {"url": "https://example.com/page"}.'
_JSON = re.compile(r'(?>\s++|#[^\r\n]*+)*+(?:(?P<lines>\{[ \t]*["}])|\{\s*["}]|\[\s*["{\[\]])')
_JSON_REPORT = re.compile(r'\s*\{.*?"(?:orphans|unconfirmed|missing|broken)"\s*:\s*\[', re.DOTALL)
_NEXT_URL = re.compile(r"(?<=[^\s,;|])[,;|]?\s[\s,;|]*+(?=https?://|/)|(?<=[^\s,;|])[,;|](?=https?://)", re.IGNORECASE)
_MAY_BE_TROUBLE = re.compile(r"[\s,;|\ufffd]")
_TRAILING_COMMENT = re.compile(r"(?:^|\s)#.*")


class BadRow(NamedTuple):
    """In the place of a row that cannot be read."""

    message: str


class AuditReport(NamedTuple):
    """Comes first in an audit's report, which is a valid input even with no findings, and again with its date."""

    finished: str = ""


class ReportedFinding(NamedTuple):
    """A row of an audit's report."""

    kind: str
    url: str
    fields: dict[str, Any]  # All that the report says of it, by the report's own names.

    @property
    def is_page_to_list(self) -> bool:
        return self.kind in ("orphans", "unconfirmed", "missing")


Fields = dict[str, Any]
ListRow = str | Fields | Entry | BadRow | AuditReport | ReportedFinding
"""A `str` is one or more lines of a plain list, as they stand."""
ListRows = Iterator[tuple[int, ListRow]]
"""Each with its line, or, in a sitemap, its position. A fault of a whole file has 0."""


def read_rows(
    source: str,
    download: Download,
    unzip: Callable[[TextInput], ListRows] | None = None,
    *,
    on_file: Callable[[Location], None] = lambda _: None,
    on_unreadable: Callable[[str], None] | None = None,
) -> ListRows:
    """The one reader of every list. `source` is a path, `-` for standard input, a URL, or a site with a sitemap.

    A sitemap's file that cannot be read in full goes to `on_unreadable` or, without that, gives a bad row.
    """
    unreadable: list[str] = []
    note = on_unreadable or unreadable.append

    def sitemap(download: Download) -> ListRows:
        return _sitemap_rows(read_entries(source, download, on_unreadable=note, on_file=on_file), unreadable)

    url = resolve(source) if WEB_ADDRESS.match(source) else None
    if WEB_ADDRESS.match(source) and (not url or split_origin(url)[1] in ("/", "/robots.txt")):
        yield from sitemap(download)
        return
    path = None if url or source == "-" else Path(source)
    with open_input(download(url), url) if url else open_input(path) as file:
        if file.start.startswith(b"PK\x03\x04") and unzip:
            yield from unzip(file)
        elif file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(f"{file.name} is a workbook or an archive. Save the sheet with the URLs as CSV.")
        elif not is_markup(file.head):
            on_file(Location(url, path))
            yield from text_rows(file)
        elif url:
            fetched: dict[str, BinaryIO] = {url: file.stream}
            yield from sitemap(lambda address: fetched.pop(address, None) or download(address))
        elif path and path.is_file():
            yield from sitemap(download)
        else:
            yield from _sitemap_rows(read_file(file.stream, file.name, on_unreadable=note), unreadable)


def text_rows(file: TextInput) -> ListRows:
    if start := _JSON.match(file.head):
        if _JSON_REPORT.match(file.head):
            return _json_report_rows(file)
        return _json_line_rows(file) if start["lines"] else _json_rows(file)
    named_csv = file.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    layout = find_layout(re.split(r"\r\n|\r|\n", file.head), named_csv=named_csv)
    if not layout.separator:
        return file.blocks(layout.skip)
    rows = _table_rows(file.lines(layout.skip), layout, layout.separator)
    is_report = layout.columns[:2] == ("finding", "loc") or {"finding", "'anchor_text'"} <= set(layout.columns)
    return _csv_report_rows(rows) if is_report else rows


def source_name(source: str) -> str:
    return "standard input" if source == "-" else printable(resolve(source) or source)


def listed_url(line: str) -> str:
    """What a line of a plain list holds; nothing for a comment or an empty row."""
    line = line.strip().lstrip("\ufeff")  # Joining files leaves their byte order marks inside.
    if line.startswith('"') and line.endswith('"'):  # As a spreadsheet saves a URL with a comma.
        line = line[1:-1].replace('""', '"')
    line = _TRAILING_COMMENT.sub("", line).strip()
    return line if line.strip(",;") else ""


def urls_in(cell: str) -> list[str]:
    """A cell may hold several. A comma alone does not part them after a query has begun, as in `?next=1,https://…`."""
    if not _MAY_BE_TROUBLE.search(cell) and "???" not in cell:
        return [cell]
    if "\ufffd" in cell or "???" in cell:  # A code page has a question mark for each letter that it lacks.
        raise InputError("the URL has letters that were not saved as UTF-8. Save the file as UTF-8, or as CSV UTF-8.")
    urls, start = [], 0
    for gap in _NEXT_URL.finditer(cell):
        if gap[0] not in ",;|" or "?" not in cell[start : gap.start()]:
            urls.append(cell[start : gap.start()])
            start = gap.end()
    return [*urls, cell[start:]]


def _sitemap_rows(items: Iterator[Entry | ChildSitemap], unreadable: list[str]) -> ListRows:
    for position, item in enumerate(items, 1):
        if isinstance(item, ChildSitemap):
            raise InputError("An index cannot be followed from a pipe. Give its path or URL.")
        yield position, item
    for name in unreadable:
        yield 0, BadRow(f"{name} could not be read in full. Mend it, or take it out of its index.")


def _table_rows(lines: Iterator[str], layout: TableLayout, separator: str) -> ListRows:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = layout.skip + reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error as error:
            yield line, BadRow(f"not valid CSV ({error}). Close each quote, and double those inside a cell.")
            continue
        if cells is None:
            return
        fields = _fields(cells, layout.columns)
        if fields and (LINK.match(fields.get("loc", "")) or not cells[0].lstrip().startswith("#")):
            yield line, fields


def _fields(cells: list[str], columns: tuple[str, ...]) -> Fields:
    fields: Fields = {}
    for index, cell in enumerate(map(str.strip, cells)):
        if not cell:
            continue
        field = columns[index] if index < len(columns) else STRAY if all(columns) and len(columns) > 1 else ""
        if not field:
            if cell.isdecimal() and "loc" not in fields and index < columns.index("loc"):  # The row's number.
                continue
            field = field_by_value(cell) or STRAY
        if field == "images" and field in fields:
            fields[field] += "\n" + cell
        else:
            fields[STRAY if field in fields else field] = cell
    return fields


def _csv_report_rows(rows: ListRows) -> ListRows:
    yield 0, AuditReport()
    for line, row in rows:
        if isinstance(row, dict):
            fields = {re.sub(r"[\s-]+", "_", name.strip("' ").lower()): cell for name, cell in row.items()}
            yield line, AuditReport(fields.get("audited", ""))
            yield line, ReportedFinding(row.get("finding", "").lower(), row.get("loc", ""), fields)
        else:
            yield line, row


def _json_row(value: Any) -> Fields:
    if isinstance(value, dict):
        return dict(zip(fields_named(tuple(value)), value.values(), strict=True))
    return {"loc": value}


def _json_line_rows(file: TextInput) -> ListRows:
    """In JSON Lines, one bad line does not hide the next."""
    for number, line in enumerate(file.lines(), 1):
        if (line := line.strip("\ufeff \t,")) and not line.startswith("#"):
            try:
                yield number, _json_row(json.loads(line))
            except (ValueError, RecursionError):
                yield number, BadRow(_NOT_JSON)


def _json_rows(file: TextInput) -> ListRows:
    try:
        yield from ((line, _json_row(value)) for line, _, value in json_values(file.texts()))
    except BadJsonError as error:
        [line] = error.args
        yield line, BadRow(_NOT_JSON if line else "the JSON is cut short. Export or copy the file again.")


def _json_report_rows(file: TextInput) -> ListRows:
    yield 0, AuditReport()
    try:
        for line, key, value in json_values(file.texts(), is_report=True):
            if isinstance(value, dict) and "url" in value:
                yield line, ReportedFinding(key, str(value["url"]), value)
            elif key == "finished":
                yield line, AuditReport(str(value))
    except BadJsonError:
        raise InputError(f"{file.name}: the audit's report is damaged or cut short. Run the audit again.") from None
