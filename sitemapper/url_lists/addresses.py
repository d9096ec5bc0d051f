"""URLs from lists, spreadsheets, Search Console exports, sitemaps and the audit's own reports."""

import logging
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO

from crawler.errors import InputError
from crawler.urls.spelling import printable, readable, resolve, split_origin
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.discovery import WEB_ADDRESS, Download
from sitemapper.notes import Tally
from sitemapper.url_lists.columns import LINK, NO_VALUE, field_among
from sitemapper.url_lists.rows import (
    AuditReport,
    BadRow,
    ListRow,
    ListRows,
    ReportedFinding,
    listed_url,
    read_rows,
    source_name,
    text_rows,
    urls_in,
)
from sitemapper.url_lists.text_input import TextInput
from sitemapper.url_lists.utility_files import is_utility_file

MAX_ZIP_BYTES = 50 * 2**20  # Packed or unpacked. Search Console's own hold 1,000 rows a table.
MAX_ZIP_TABLES = 100

_CLICKS_HEADINGS = "clicks urlclicks klicks clics cliques clic klikken клики کلیک کلیکها"
_GROUPING = r"[,.٬'’\s\ufffd]"  # The last is a no-break space or an apostrophe from a file that is not UTF-8.
_WHOLE_NUMBER = re.compile(rf"(\d{{1,3}}(?:(?:{_GROUPING}\d{{2,3}})?{_GROUPING}\d{{3}}){{1,2}}|\d{{1,12}})(?:[.,٫]0+)?")

log = logging.getLogger(__name__)


def read_urls(source: str, origin: str, download: Download, folder: str = "/") -> Iterator[str]:
    """The URLs to seed a crawl with: those of `read_listed_urls`, less error pages and ownership files."""
    for url, _ in read_listed_urls(source, origin, download):
        if is_utility_file(split_origin(url)[1], folder):
            log.info("Not seeding %s, which is an error page or a proof of ownership.", readable(url))
        else:
            yield url


def read_listed_urls(
    source: str, origin: str, download: Download, on_gap: Callable[[], None] = lambda: None
) -> Iterator[tuple[str, int | None]]:
    """The absolute URLs in a path, `-` (standard input) or a sitemap's URL. Paths are taken to be on `origin`.

    Each comes with its clicks, if an export gives them. `on_gap` is called if a part of it could not be read.
    """
    name = source_name(source)
    usable, skipped, doubts = False, Tally[int](), Tally[str]()
    for number, row in _line_by_line(read_rows(source, download, _zipped_rows)):
        if isinstance(row, AuditReport):
            usable = True
        elif (text := _address(row)) is None:
            continue
        elif LINK.match(text) and (urls := _resolved(text, origin, f"{name}, line {number}")):
            usable = True
            if isinstance(clicks := _clicks(row), str):
                doubts.add(f"line {number}: {printable(clicks)}")
            yield urls[0], clicks if isinstance(clicks, int) else None
            yield from ((url, None) for url in urls[1:])
        elif isinstance(row, BadRow) and not number:
            log.warning("%s: %s", name, printable(row.message))
            on_gap()
        elif isinstance(row, BadRow):  # An open quote can swallow any number of rows.
            raise InputError(printable(f"{name}, line {number}: {row.message}"))
        elif usable or "/" in text:  # Words above the first URL are a title or a header.
            skipped.add(number)
    if not usable:
        raise InputError(
            f"Found no URL in {name}. Give a list, a CSV file or a Search Console export whose addresses start with "
            "http://, https:// or /, a sitemap, or an audit's report."
        )
    if skipped:
        count = f"{skipped.count:,}"
        log.warning("%s: skipped rows with no URL (%s in all, the first at line %d).", name, count, skipped.example)
    if doubts:
        count = f"{doubts.count:,}"
        log.warning("%s: the clicks of %s rows are not counted. The first is at %s", name, count, doubts.example)


def _line_by_line(rows: ListRows) -> ListRows:
    for number, row in rows:
        yield from enumerate(row.split("\n"), number) if isinstance(row, str) else [(number, row)]


def _resolved(cell: str, origin: str, place: str) -> list[str]:
    try:
        return [url for text in urls_in(cell) if (url := resolve(text, origin))]
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _address(row: ListRow) -> str | None:
    """What stands in the URL's place; None for a comment, an empty line or a finding that is no page to list."""
    if isinstance(row, str):
        return listed_url(row) or None
    if isinstance(row, dict):
        return str(row.get("loc") or "").strip()
    if isinstance(row, ReportedFinding):
        return row.url if row.is_page_to_list else None
    return row.loc if isinstance(row, Entry) else ""


def _clicks(row: ListRow) -> int | str | None:
    """Clicks are whole, so 1,200 and 1.200 are both twelve hundred. Text says why they cannot be read."""
    if not isinstance(row, dict):
        return None
    if not (field := field_among(tuple(row), _CLICKS_HEADINGS)):
        is_garbled = any("\ufffd" in name or "???" in name for name in row)
        return "a heading cannot be read. Save the file as CSV UTF-8." if is_garbled else None
    if (text := str(row[field]).strip().lstrip("'")).lower() in NO_VALUE:
        return None
    count = _WHOLE_NUMBER.fullmatch(text)
    return int(re.sub(r"\D", "", count[1])) if count else f"{text[:40]!r} is not a whole number. Export them as digits."


def _zipped_rows(file: TextInput) -> ListRows:
    """The rows that hold URLs. An export also has tables of queries, countries and dates, in any language."""
    too_large = InputError(
        f"{file.name} is past the limit for a zip file, {MAX_ZIP_BYTES >> 20} MB in {MAX_ZIP_TABLES} tables. "
        "Unpack it and give the table with the URLs."
    )
    packed = file.stream.read(MAX_ZIP_BYTES + 1)
    if len(packed) > MAX_ZIP_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(BytesIO(packed)) as archive:
            tables = [member for member in archive.infolist() if _is_table(member)]
            if not tables:
                raise InputError(f"{file.name} holds no CSV file. Export or save the table with the URLs as CSV.")
            if len(tables) > MAX_ZIP_TABLES or sum(table.file_size for table in tables) > MAX_ZIP_BYTES:
                raise too_large
            for table in tables:
                with archive.open(table) as stream:  # It yields no more than `file_size`.
                    if stream.peek(2).startswith(b"\x1f\x8b"):  # type: ignore[attr-defined]
                        raise zipfile.BadZipFile("a table is compressed twice")
                    for line, row in _line_by_line(text_rows(TextInput(stream, f"{file.name}/{table.filename}"))):
                        if isinstance(row, BadRow) or WEB_ADDRESS.match(_address(row) or ""):
                            yield line, row
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{file.name} is damaged or has a password. Download it again, or unpack it and give the CSV file."
        ) from error


def _is_table(member: zipfile.ZipInfo) -> bool:
    # Python unpacks bzip2 and LZMA members without a bound on each step.
    return (
        member.filename.lower().endswith((".csv", ".tsv", ".txt"))
        and not member.filename.startswith("__MACOSX/")
        and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    )
