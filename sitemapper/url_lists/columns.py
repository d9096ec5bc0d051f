"""Work out from its first lines how a text file is laid out: a plain list, or a table and its columns."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from crawler.page.dates import date_readings
from sitemapper.formats.entry import CHANGEFREQS
from sitemapper.formats.read.streams import MAX_LINE_CHARS

# An export may hold a whole article in a cell. The limit is the process's, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))

LINK = re.compile(r"https?://|/", re.IGNORECASE)
NO_VALUE = frozenset({"", "-", "n/a", "#n/a", "na", "nan", "null", "none", "0000-00-00", "0000-00-00 00:00:00"})

_SAMPLE_ROWS = 200
_SEPARATORS = "\t;,|"  # The semicolon comes before the comma, which may be its decimal mark.
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)\W*', re.IGNORECASE)
_HAS_LINK = re.compile(r"""(?:^|[\t;,|])[ "]*https?://|^[ "]*/|[\t;,|]"?/\w""", re.IGNORECASE)
_NUMBER = re.compile(r"\d*[.,٫]?\d+")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
# Where a file has two names for one field, the earlier of them wins.
_NAMES = {
    "loc": "loc url urls address pageurl location permalink link links href uri page pages آدرس نشانی لینک",
    "lastmod": "lastmod lastmodified lastmodifieddate lastmodification datemodified modified modifiedat "
    "lastupdated updated updatedat lastchange date",
    "changefreq": "changefreq changefrequency frequency freq",
    "priority": "priority",
    "images": "images image imageloc imageurl imageurls",
    "title": "title pagetitle عنوان",
    **{name: name for name in ("videos", "news", "alternates", "finding")},
}
_FIELDS = {name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())}


class TableLayout(NamedTuple):
    skip: int  # The lines before the rows: `sep=`, a title, the header.
    separator: str | None = None  # None for a list with one URL on each line.
    columns: tuple[str, ...] = ()  # The field of each, or a heading that we do not know, or "" for no heading.


def find_layout(lines: Sequence[str], *, named_csv: bool) -> TableLayout:
    """A comma may be part of a URL, so it separates only when a header, the values or the file's name say so."""
    declared = _DECLARED_SEPARATOR.fullmatch(lines[0].strip(" "))
    top = 1 if declared else 0
    separators = declared[1] if declared else _SEPARATORS
    filled = [n for n in range(top, len(lines)) if lines[n].strip() and not _is_comment(lines[n])]
    first = next((n for n in filled if _HAS_LINK.search(lines[n])), len(lines))
    above = [n for n in filled if n < first][:_SAMPLE_ROWS]
    sample = [lines[n] for n in filled if n >= first][:_SAMPLE_ROWS]
    tables = {separator: list(filter(any, _rows(sample, separator))) for separator in separators}

    # A heading by itself, right above the URLs, makes a title of whatever has a comma further up.
    lone_heading = bool(above) and _field(lines[above[-1]]) == "loc"
    if lone_heading:
        above = above[-1:]
    headers = [
        (_header_score(headings, tables[separator]), n, -order, separator, headings)
        for order, separator in enumerate(separators)
        for n in above
        if len(headings := _rows([lines[n]], separator)[0]) > 1
    ]
    if headers and (best := max(headers))[0] > 0:
        _, n, _, separator, headings = best
        return TableLayout(n + 1, separator, _columns(headings, tables[separator]))

    top = max((n + 1 for n in above if _field(lines[n]) == "loc"), default=top)
    found = declared[1] if declared else _separator_without_header(tables, named_csv and not lone_heading)
    return TableLayout(top, found, _columns([], tables[found]) if found else ())


@lru_cache(maxsize=64)
def fields_named(names: tuple[str, ...]) -> tuple[str, ...]:
    """The field that each heading or key stands for. Those that stand for none come back in quotes."""
    known = {name: found for name in names if (found := _FIELDS.get(_letters(name)))}
    chosen = {field: name for name, (field, _) in sorted(known.items(), key=lambda pair: pair[1], reverse=True)}
    return tuple(
        known[name][0]
        if name in known and (name == chosen[known[name][0]] or known[name][0] == "images")
        else name and f"'{name[:40]}'"
        for name in names
    )


@lru_cache(maxsize=256)
def field_among(fields: tuple[str, ...], names: str) -> str | None:
    """The field of a row whose heading is the first of `names`, which are lower-case letters with spaces between."""
    by_letters = {_letters(field): field for field in fields}
    return next((by_letters[name] for name in names.split() if name in by_letters), None)


def field_by_value(cell: str) -> str | None:
    """The field of a cell that has no heading, if its value can only be one."""
    if cell.lower() in CHANGEFREQS:
        return "changefreq"
    if date_readings(cell):
        return "lastmod"
    return "priority" if _NUMBER.fullmatch(cell) else None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not line.startswith(tuple(f"#{mark}" for mark in _SEPARATORS))


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    """A quoted cell may run over several lines."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    except csv.Error:  # Reading the rows will name it.
        return [[line] for line in lines]


def _letters(heading: str) -> str:
    return _NOT_LETTERS.sub("", heading).lower()


def _field(heading: str) -> str | None:
    return _FIELDS.get(_letters(heading), (None,))[0]


def _header_score(headings: list[str], rows: list[list[str]]) -> int:
    """0 for a title or a bad row; more for each heading that we know."""
    known = set(map(_field, headings)) - {None}
    if len(known) > 1:
        return 1 + len(known)
    worded = [heading for heading in headings if heading and not field_by_value(heading)]
    fits = 2 * sum(len(row) > 1 for row in rows) > len(rows) or _mostly(map(_has_values, rows))
    if "loc" in known:
        return 2 if fits else 0
    return int(fits and len(worded) > 1 and not any(date_readings(heading) for heading in headings[:2]))


def _separator_without_header(tables: dict[str, list[list[str]]], named_csv: bool) -> str | None:
    for separator, rows in tables.items():
        if _mostly(map(_has_values, rows)) or (separator == "\t" and any(len(row) > 1 for row in rows)):
            return separator
    for separator, rows in tables.items() if named_csv else ():
        if rows and (all(len(row) > 1 for row in rows) or any(map(_has_values, rows))):
            return separator
    return None


def _has_values(row: list[str]) -> bool:
    """Whether these cells are more than the pieces of one URL. Whole numbers are not enough: `/map/12,7`."""
    if len(row) < 2:
        return False
    if not LINK.match(row[0]):
        return any(map(LINK.match, row[1:]))
    return not any(row[1:]) or any(_is_telling(cell) for cell in row[1:])


def _is_telling(cell: str) -> bool:
    field = field_by_value(cell)
    return bool(re.fullmatch(r"0?[.,]\d\d?|1[.,]0+", cell)) if field == "priority" else bool(field)


def _mostly(votes: Iterable[bool]) -> bool:
    counted = list(votes)
    return any(counted) and 2 * sum(counted) >= len(counted)


def _columns(headings: list[str], rows: list[list[str]]) -> tuple[str, ...]:
    """Headings may be in any language, so the URL's column is found by its values unless its name is sure."""
    columns = list(fields_named(tuple(headings))) or [""] * max(map(len, rows), default=1)

    def merit(index: int) -> tuple[bool, ...]:
        links = [link[0] for row in rows if index < len(row) and (link := LINK.match(row[index]))]
        named = bool(headings) and _field(headings[index]) == "loc"
        absolute = any(link != "/" for link in links)
        common = 2 * len(links) > len(rows)
        return columns[index] != "images", bool(links), named, absolute, common, columns[index] == "loc"

    chosen = max(range(min(len(columns), _SAMPLE_ROWS)), key=merit)
    columns = [repr(headings[n]) if column == "loc" else column for n, column in enumerate(columns)]
    columns[chosen] = "loc"
    if len(headings) > 1 and chosen == 0 and _is_search_console_table(rows):
        columns[1] = repr("Clicks")
    return tuple(columns)


def _is_search_console_table(rows: list[list[str]]) -> bool:
    """In every language it is page, clicks, impressions, click rate, position. Comparing two periods doubles them."""
    rate_column = {5: 3, 9: 5}
    return _mostly(len(row) in rate_column and not {"%", "٪"}.isdisjoint(row[rate_column[len(row)]]) for row in rows)
