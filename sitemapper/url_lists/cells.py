"""What the cells of a table, or the values of a JSON object, say of a page: its entry, and whether to list it."""

import re
from datetime import date
from typing import Any

import msgspec
from msgspec.structs import replace

from crawler.errors import InputError
from crawler.fetch.reply import HTML_TYPES, is_document_type
from crawler.page.dates import date_readings
from crawler.reasons import Reason, reason_for_status
from sitemapper.formats.entry import Entry
from sitemapper.url_lists.columns import LINK, NO_VALUE, field_among
from sitemapper.url_lists.rows import STRAY, BadRow, Fields, ListRows

_BETWEEN_IMAGES = re.compile(r"[|\n]|(?<=[^\s,;])[\s,;]++(?=https?://|/)", re.IGNORECASE)
_NESTED_FIELDS = ("videos", "news", "alternates")
_MAX_WAITING_ROWS = 100_000
_YEAR_LAST = re.compile(r"\s*(\d\d?)[-/. ]{1,2}(\d\d?)[-/. ]{1,2}\d{4}")
_DAY_FIRST, _MONTH_FIRST = 0, 1  # Which of `date_readings` is meant.

# Headings, and the values that a crawler writes under them. A shop's export may have a `status` of "draft".
_STATUS = "statuscode httpstatuscode httpstatus httpcode responsecode status", re.compile(r"[1-5]\d\d(?!\d)")
_MEDIA_TYPE = "contenttype mimetype mediatype", re.compile(r"(?:text|application|image|audio|video|font)/[\w.+-]+")
_WORD_OR_BIT = re.compile(r"[01]$|(?!n/a$|null$|none$)[^\d\s-]\D*$")  # A shop's `listed` may be a date.
_INDEXABLE = "indexability indexable isindexable isindexablepage listed", _WORD_OR_BIT
# A spreadsheet saves true and false in its own language.
_YES = (
    "indexable yes y 1 true wahr vrai verdadero vero verdadeiro waar prawda pravda sant sand sann tosi igaz "
    "doğru истина"
)
_NO = (
    "nonindexable notindexable no n 0 false falsch faux falso onwaar fałsz nepravda falskt falsk usann epätosi hamis "
    "yanlış ложь"
)
_IS_INDEXABLE = {
    word.upper().lower(): is_yes for is_yes, words in ((True, _YES), (False, _NO)) for word in words.split()
}


def take_marks(fields: Fields) -> str | None:
    """Takes a crawler's marks out of a row. Returns the reason to leave the row out of a sitemap, if they give one."""
    status = int(_take(fields, *_STATUS) or 200)
    media_type = _take(fields, *_MEDIA_TYPE) or "text/html"
    indexable = _take(fields, *_INDEXABLE) or "yes"
    if status not in (200, 304):
        return (Reason.REDIRECT if 300 <= status < 400 else reason_for_status(status)).value
    if media_type not in HTML_TYPES and not is_document_type(media_type):  # A PDF stays, as it does in a crawl.
        return Reason.NOT_A_PAGE.value
    if (is_indexable := _IS_INDEXABLE.get(re.sub("[- ]", "", indexable))) is None:
        raise InputError(f"{indexable[:40]!r} does not say whether the page is to be listed. Write true or false.")
    return None if is_indexable else "not_indexable"


def _take(fields: Fields, headings: str, values: re.Pattern[str]) -> str | None:
    field = field_among(tuple(fields), headings)
    if not field or not (value := values.match(str(fields[field]).strip().lower())):
        return None
    del fields[field]
    return value[0]


def with_settled_dates(rows: ListRows) -> ListRows:
    """A row dated 05.03.2024 waits for one such as 25.03.2024 to tell the order. If none does, its date stays."""
    first_lines: dict[int, int] = {}  # Of each order that was seen.
    waiting: list[tuple[int, Fields]] = []
    has_relied = False
    for line, row in rows:
        if type(row) is dict and (parts := _YEAR_LAST.match(text := str(row.get("lastmod")))):
            if len(readings := date_readings(text)) == 2:
                waiting.append((line, row))
            elif readings and int(parts[1]) != int(parts[2]):
                first_lines.setdefault(_DAY_FIRST if int(parts[1]) > 12 else _MONTH_FIRST, line)
            if has_relied and len(first_lines) == 2:
                has_relied = False
                other = min(first_lines.values())
                yield line, BadRow(f"the day and the month are in another order than in line {other}. Use YYYY-MM-DD.")
            if first_lines or len(waiting) == _MAX_WAITING_ROWS:
                for _, fields in waiting if len(first_lines) == 1 else ():
                    fields["lastmod"] = date_readings(fields["lastmod"])[min(first_lines)].isoformat()
                    has_relied = True
                yield from waiting
                waiting.clear()
            if len(readings) == 2:
                continue
        yield line, row
    yield from waiting


def entry_of(loc: str, fields: Fields) -> Entry:
    if STRAY in fields:
        raise InputError(
            f"{fields[STRAY][:80]!r} is in no known column. Name the columns in a header (url, lastmod, changefreq, "
            "priority, images, title), and put quotes around a cell that holds the separator."
        )
    lastmod, changefreq, priority = (cell_text(fields, name) for name in ("lastmod", "changefreq", "priority"))
    entry = Entry(
        loc,
        None if lastmod.lower() in NO_VALUE else _lastmod(lastmod),
        None if changefreq.lower() in NO_VALUE else changefreq,
        None if priority.lower() in NO_VALUE else _priority(priority),
        _images(fields["images"]) if fields.get("images") else (),
        title=_decoded(cell_text(fields, "title")) or None,
    )
    if not (nested := {name: fields[name] for name in _NESTED_FIELDS if isinstance(fields.get(name), list | dict)}):
        return entry
    try:
        extras = msgspec.convert({"loc": loc, **nested}, Entry)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{error}. Correct it, or leave it out.") from error
    return replace(entry, videos=extras.videos, news=extras.news, alternates=extras.alternates)


def cell_text(fields: Fields, name: str) -> str:
    value = fields.get(name)
    if isinstance(value, list | dict):
        raise InputError(f"{name} is a list or an object. Give one value.")
    return "" if value is None else str(value).strip()


def _decoded(text: str) -> str:
    if "\ufffd" in text:
        raise InputError("it has characters that are not UTF-8. Save the file as UTF-8.")
    return text


def _lastmod(text: str) -> date:
    readings = date_readings(text)
    if len(readings) == 1:
        return readings[0]
    if readings:
        days = " or ".join(reading.isoformat()[:10] for reading in readings)
        raise InputError(f"lastmod {text!r} is ambiguous: day-first or month-first, {days}. Write it as YYYY-MM-DD.")
    raise InputError(f"lastmod {text[:80]!r} is not a date. Write it as YYYY-MM-DD.")


def _priority(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("٫", "."))
    except ValueError:
        raise InputError(f"priority {text[:80]!r} is not a number. Use one from 0.0 to 1.0.") from None


def _images(value: Any) -> tuple[str, ...]:
    members = value if isinstance(value, list) else _BETWEEN_IMAGES.split(value) if isinstance(value, str) else [value]
    hrefs = (member.get("loc") or member.get("url") if isinstance(member, dict) else member for member in members)
    images = tuple(href for href in (_decoded(str(href).strip()) for href in hrefs) if href.lower() not in NO_VALUE)
    for href in images:
        if not LINK.match(href):
            raise InputError(f"the image {href[:80]!r} is not a URL. Start it with http://, https:// or /.")
    return images
