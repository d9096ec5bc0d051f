"""The rules for single values. Each takes the text, and returns what is wrong with it or None."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

from crawler import clock
from crawler.urls.spelling import resolve
from sitemapper.formats.entry import MAX_LOC_CHARS, MAX_NEWS_AGE, MIN_LOC_CHARS
from sitemapper.formats.languages import hreflang, news_language
from sitemapper.formats.read.document import EARLIEST_YEAR
from sitemapper.formats.validate.faults import Problem, quoted

ValueCheck = Callable[[str], Problem | None]


_ABSOLUTE = re.compile(r"(?i:https?)://([^/?#]+)(.*)", re.DOTALL)
_NOT_IN_HOST = re.compile(r"[^A-Za-z0-9._~:\[\]-]")
_NOT_RFC_3986 = re.compile(r"[^A-Za-z0-9\-._~:/?#@!$&'()*+,;=%]|%(?![0-9A-Fa-f]{2})|#(?=[^#]*#)")
_ZONE = r"(?:Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))"
_W3C = re.compile(rf"\d{{4}}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?{_ZONE})?)?)?", re.ASCII)
_DAY_OR_SECOND = re.compile(r"\s*[\d-]{10}(?:\s*$|T..:..:)")  # The forms of W3C Datetime that the schemas take too.
_RFC_822 = re.compile(r"(?:\w{3}, *)?\d\d? \w{3} (?:\d\d){1,2} \d\d:\d\d(?::\d\d)? (?:[A-Z]{1,3}|[+-]\d{4})", re.ASCII)
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)", re.ASCII)
_WHOLE = re.compile(r"\+?\d+", re.ASCII)
_CLOCK_SLACK = timedelta(days=1)  # A day without a zone starts early in the east.

resolved = lru_cache(maxsize=16)(resolve)  # A URL is checked as a value, and then for where it lies.


def url(text: str) -> Problem | None:
    text = text.strip()
    parts = _ABSOLUTE.fullmatch(text)
    if parts and "@" in parts[1]:
        return Problem("holds a user name or password", "Remove the credentials from the URL.")
    if not parts or not resolved(text):
        return Problem(f"{quoted(text)} is not an absolute http(s) URL", "Write the full URL, with scheme and host.")
    if bad := _NOT_IN_HOST.search(parts[1]):
        return Problem(f"{quoted(text)} has {bad[0]!r} in its host", "Write the host in ASCII (Punycode).")
    if unescaped := _NOT_RFC_3986.findall(parts[2]):
        # The protocol allows the letters of other scripts (RFC 3987), though not every reader does.
        banned = [character for character in unescaped if character.isascii() or character.isspace()]
        message = f"{quoted(text)} has an unescaped {(banned or unescaped)[0]!r}"
        return Problem(message, "Percent-encode the URL, as RFC 3986 asks.", "error" if banned else "warning")
    return None


def loc(text: str) -> Problem | None:
    text = text.strip()
    if (problem := url(text)) and problem.severity == "error":
        return problem
    if not MIN_LOC_CHARS <= len(text) <= MAX_LOC_CHARS:
        remedy = f"List an address of {MIN_LOC_CHARS} to {MAX_LOC_CHARS:,} characters."
        return Problem(f"{quoted(text)} has {len(text):,} characters", remedy)
    if "#" in text:
        return Problem(f"{quoted(text)} has a fragment", "Remove it: search engines index whole pages.", "warning")
    return problem


def any_date(text: str) -> Problem | None:
    when = _w3c_moment(text)
    remedy = "Write 2026-01-02, or a time with seconds and a zone, as in 2026-01-02T03:04:05+01:00."
    if not when:
        return Problem(f"{quoted(text)} is not a valid date", remedy)
    if when.year < EARLIEST_YEAR:
        return Problem(f"{quoted(text)} is in the year {when.year}", "Give the Gregorian date, or none.", "warning")
    if not _DAY_OR_SECOND.match(text):
        return Problem(f"{quoted(text)} is a W3C date that the schema does not take", remedy, "warning")
    return None


def past_date(text: str) -> Problem | None:
    when = _w3c_moment(text)
    if when and when > clock.moment() + _CLOCK_SLACK:
        return Problem(f"{quoted(text)} is in the future", "Give the real date, or none.", "warning")
    if when and EARLIEST_YEAR <= when.year < 1970:
        return Problem(f"{quoted(text)} is before 1970", "Leave it out: Search Console refuses it.", "warning")
    return any_date(text)


def news_date(text: str) -> Problem | None:
    when = _w3c_moment(text)
    if when and when < clock.moment() - MAX_NEWS_AGE - (timedelta() if "T" in text else _CLOCK_SLACK):
        return Problem(f"{quoted(text)} is over two days old", "Take older articles out of the news.", "warning")
    return past_date(text)


def atom_date(text: str) -> Problem | None:
    if "T" not in text or not _DAY_OR_SECOND.match(text) or not _w3c_moment(text):
        return Problem(f"{quoted(text)} is not an RFC 3339 time", "Write it as 2026-01-02T03:04:05Z.")
    return None


def rss_date(text: str) -> Problem | None:
    with suppress(ValueError):
        if _RFC_822.fullmatch(text.strip()) and parsedate_to_datetime(text):
            return None
    return Problem(f"{quoted(text)} is not an RFC 822 date", "Write it as Fri, 02 Jan 2026 03:04:05 GMT.")


def hreflang_code(text: str) -> Problem | None:
    if hreflang(text) == text:
        return None
    remedy = "Use x-default, or an ISO 639-1 language with an optional script and ISO 3166-1 region, such as en-GB."
    return Problem(f"{quoted(text)} is not a code that Google takes", remedy)


def news_language_code(text: str) -> Problem | None:
    if text == "zh" or news_language(text) == text:
        return None
    return Problem(f"{quoted(text)} is not a news language", "Use 2 or 3 lower-case letters, zh-cn or zh-tw.")


def words(max_chars: int | None = None) -> ValueCheck:
    def rule(text: str) -> Problem | None:
        if not text.strip():
            return Problem("is empty", "Fill it in.")
        if max_chars and len(text) > max_chars:
            return Problem(f"has {len(text):,} characters", f"Shorten it to {max_chars:,}.")
        return None

    return rule


def number(low: float, high: float, *, whole: bool = False) -> ValueCheck:
    remedy = f"Use a {'whole' if whole else 'decimal'} number from {low:,} to {high:,}."

    def rule(text: str) -> Problem | None:
        if (_WHOLE if whole else _DECIMAL).fullmatch(text.strip()) and low <= float(text) <= high:
            return None
        return Problem(f"{quoted(text)} is not allowed", remedy)

    return rule


def matching(pattern: str, remedy: str) -> ValueCheck:
    allowed = re.compile(pattern)
    return lambda text: None if allowed.fullmatch(text) else Problem(f"{quoted(text)} is not allowed", remedy)


def one_of(*choices: str) -> ValueCheck:
    return matching("|".join(map(re.escape, choices)), f"Write exactly one of: {', '.join(choices)}.")


def _w3c_moment(text: str) -> datetime | None:
    """The time, if `text` is a W3C Datetime, which may be as short as a year."""
    with suppress(ValueError):
        if _W3C.fullmatch(text := text.strip()):
            return datetime.fromisoformat(text if "T" in text else f"{text}-01-01"[:10] + "T00:00Z")
    return None
