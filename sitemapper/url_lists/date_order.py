"""Whether a table's 05.03.2024 is in March or in May. Another date of its column, such as 25.03.2024, can tell."""

import re

from crawler.page.dates import date_readings
from sitemapper.url_lists.rows import BadRow, Fields, ListRows

_MAX_WAITING_ROWS = 100_000
_YEAR_LAST = re.compile(r"\s*(\d\d?)[-/. ]{1,2}(\d\d?)[-/. ]{1,2}\d{4}")
_DAY_FIRST, _MONTH_FIRST = 0, 1  # Which of `date_readings` is meant.


def with_settled_dates(rows: ListRows) -> ListRows:
    """A row whose date has two readings waits for one that tells. If none does, its date stays as it is."""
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
