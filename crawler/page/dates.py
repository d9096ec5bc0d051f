"""Dates and durations as pages, headers and people spell them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

# Earlier years are placeholders: 0001, 1900, the Unix epoch, and the 1980 of reproducible builds.
PLAUSIBLE_YEARS = range(1981, 2200)
_SOLAR_YEARS = range(1300, 1420)  # Later ones are more likely lunar, a calendar that arithmetic cannot convert.
_SOLAR_EPOCH = 226_894  # The ordinal of the day before 1 Farvardin of the year 1, by the 33-year cycle.
_LONGEST_TEXT = 100
WIDEST_OFFSET = timedelta(hours=14)  # No zone is further ahead of UTC, and XML Schema allows no more.

_PLAIN_CHARACTERS = str.maketrans("۰۱۲۳۴۵۶۷۸۹٠١٢٣٤٥٦٧٨٩−،يك", "01234567890123456789-,یک", "\u200e\u200f\u061c")
_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_SOLAR_MONTHS = "فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند"
_MONTHS = {
    **{name[:length]: n for n, name in enumerate(_ENGLISH_MONTHS.split(), 1) for length in (3, 4, None)},
    **{name: n for n, name in enumerate(_SOLAR_MONTHS.split(), 1)},
}
_ZONE_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0}
_ZONE_HOURS |= {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}  # RFC 822 §5.1

_PLAIN_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d))?")
_TIME = re.compile(
    r"(?:(?<=\d)t|(?:,| at| -)? )(?P<hour>\d\d?)(?::|(?<=t\d\d))(?P<minute>\d\d)"
    r"(?::?(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?P<zone>[a-z]{1,5}\b))?(?: ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?\b)?"
    r"(?: [a-z]{3,5}$| ?[(\[].*)?"
)
_WEEKDAY = re.compile(r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|(?:\w+[ \u200c]?)?شنبه|جمعه)[, ]+")
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME, _GAP = r"(?P<month>[^\W\d]+)", r"[-/., ]{1,2}"
_DAY_SPELLINGS = tuple(
    re.compile(spelling)
    for spelling in (
        rf"{_DAY}{_GAP}{_MONTH_NAME}{_GAP}(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}(?P<month>\w+){_GAP}{_DAY}(?:z|[+-]\d\d:\d\d)?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
    )
)

_AMOUNT = r"(\d{1,9}(?:\.\d+)?)"
_DURATION = re.compile(
    rf"p(?:0+y)?(?:0+m)?(?:{_AMOUNT}d)?(?:t(?:{_AMOUNT}h)?(?:{_AMOUNT}m)?(?:{_AMOUNT}s)?)?|{_AMOUNT}"
)
_DURATION_UNITS_S = (86_400, 3_600, 60, 1, 1)


def parse_date(text: str) -> date | None:
    """The day that `text` names, or the moment if it also has a time and a zone. None if it is unclear or a dummy."""
    readings = date_readings(text)
    return readings[0] if len(readings) == 1 and readings[0].year in PLAUSIBLE_YEARS else None


def date_readings(text: str) -> list[date]:
    """Every date that `text` can mean: two for `01/02/2024`, the day-first one before the other."""
    if plain := _PLAIN_ISO.fullmatch(text):
        with suppress(ValueError):
            return [datetime.fromisoformat(text) if plain[1] else date.fromisoformat(text)]
    text = _plain(text)
    if len(text) > _LONGEST_TEXT:
        return []
    if clock := _TIME.search(text):
        text = text[: clock.start()] + text[clock.end() :]  # C's asctime has the year after the time.
    text = _WEEKDAY.sub("", text)
    readings = []
    for spelling in _DAY_SPELLINGS:
        if parts := spelling.fullmatch(text):
            with suppress(ValueError):
                day = _day(parts)
                readings.append(_at(day, clock) if clock else day)
    return list(dict.fromkeys(readings))


def as_moment(when: date) -> datetime:
    """`when` as a moment; a bare day is its midnight in UTC."""
    return when if isinstance(when, datetime) else datetime.combine(when, time.min, UTC)


def as_given(when: date) -> date:
    """The reverse of `as_moment`."""
    return when.date() if isinstance(when, datetime) and when.time() == time.min and not when.utcoffset() else when


def parse_duration(text: str) -> int | None:
    """The seconds of an ISO 8601 duration or a plain number. None for zero, which sites write for "unknown"."""
    if not (match := _DURATION.fullmatch(_plain(text).replace(",", "."))):
        return None
    amounts = zip(match.groups("0"), _DURATION_UNITS_S, strict=True)
    return round(sum(float(amount) * unit_s for amount, unit_s in amounts)) or None


def _plain(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_PLAIN_CHARACTERS)).lower().split())


def _day(parts: re.Match[str]) -> date:
    year, month, day = int(parts["year"]), _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 70 else 1900
    solar = year in _SOLAR_YEARS
    if parts["month"] in _MONTHS and parts["month"].isascii() == solar:
        raise ValueError("the month and the year are of different calendars")
    return _from_solar_hijri(year, month, day) if solar else date(year, month, day)


def _from_solar_hijri(year: int, month: int, day: int) -> date:
    def days_before(year: int, month: int) -> int:
        return 365 * (year - 1) + (8 * year + 21) // 33 + 30 * (month - 1) + min(month - 1, 6)

    start = days_before(year, month)
    end = days_before(year + 1, 1) if month == 12 else days_before(year, month + 1)
    if not (1 <= month <= 12 and 1 <= day <= end - start):
        raise ValueError("no such day")
    return date.fromordinal(_SOLAR_EPOCH + start + day)


def _at(day: date, clock: re.Match[str]) -> date:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    second = int(clock["second"] or 0)
    microsecond = int((clock["fraction"] or ".")[1:7].ljust(6, "0"))
    time_of_day = time(hour, int(clock["minute"]), 59 if second == 60 else second, microsecond)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0)) * int(clock["sign"] + "1")
    elif clock["zone"] in _ZONE_HOURS:
        offset = timedelta(hours=_ZONE_HOURS[clock["zone"]])
    elif _WEEKDAY.match(clock.string) and clock.string[clock.end() :].strip().isdigit():
        offset = timedelta()  # RFC 9110 §5.6.7: the asctime form is in UTC.
    else:
        return day
    return datetime.combine(day, time_of_day, timezone(offset)) if abs(offset) <= WIDEST_OFFSET else day
