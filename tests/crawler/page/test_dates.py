from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.page.dates import as_moment, date_readings, parse_date, parse_duration


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-01-02", "2024-01-02"),
        (" 2024-1-2\n", "2024-01-02"),
        ("20240102", "2024-01-02"),
        ("2024/01/31", "2024-01-31"),
        ("2024-01-02Z", "2024-01-02"),
        ("2024-01-02+01:00", "2024-01-02"),
        ("2024-01-02T03:04:05", "2024-01-02"),
        ("2024-01-02 03:04", "2024-01-02"),
        ("2024-01-02T03:04:05+23:00", "2024-01-02"),
        ("2024-01-02T03:04Z", "2024-01-02T03:04:00+00:00"),
        ("2024-01-02t03:04:05,5z", "2024-01-02T03:04:05.500000+00:00"),
        ("2024-01-02 03:04:05 +0330", "2024-01-02T03:04:05+03:30"),
        ("2024-01-02 03:04:05 -0700 MST", "2024-01-02T03:04:05-07:00"),
        ("2024-01-02T03:04:05-05", "2024-01-02T03:04:05-05:00"),
        ("2024-01-02T03:04:05+01:00[Europe/Paris]", "2024-01-02T03:04:05+01:00"),
        ("20240102T030405Z", "2024-01-02T03:04:05+00:00"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59+00:00"),
        ("Sun, 06 Nov 1994 08:49:37 GMT", "1994-11-06T08:49:37+00:00"),
        ("Sunday, 06-Nov-94 08:49:37 GMT", "1994-11-06T08:49:37+00:00"),
        ("Sun Nov  6 08:49:37 1994", "1994-11-06T08:49:37+00:00"),
        ("6 Nov 04 08:49 EST", "2004-11-06T08:49:00-05:00"),
        ("Tue, 02 Jan 2024 03:04:05 IST", "2024-01-02"),
        ("Tue Jan 02 2024 03:04:05 GMT+0330 (Iran Standard Time)", "2024-01-02T03:04:05+03:30"),
        ("September 3rd, 2024 at 1:05 PM UTC", "2024-09-03T13:05:00+00:00"),
        ("1 Jan 2005", "2005-01-01"),
        ("31.01.2005", "2005-01-31"),
        ("1/31/2005 12:00:00 AM", "2005-01-31"),
        ("03/03/2005", "2005-03-03"),
        ("۲۰۲۴-۰۱-۰۲", "2024-01-02"),
        ("٢٠٢٤-٠١-٠٢", "2024-01-02"),
        ("1403-02-12", "2024-05-01"),
        ("\u200f۱۴۰۳/۰۲/۱۲", "2024-05-01"),
        ("1403-02-12T10:00:00+03:30", "2024-05-01T10:00:00+03:30"),
        ("چهارشنبه ۱۲ اردیبهشت ۱۴۰۳ - ۱۰:۳۰", "2024-05-01"),
        ("1403-12-30", "2025-03-20"),
        ("1404-01-01", "2025-03-21"),
        ("1357-11-22", None),
        ("1402-12-30", None),
        ("1403-07-31", None),
        ("1445-10-22", None),
        ("12 Feb 1403", None),
        ("01/02/2024", None),
        ("2024-02-30", None),
        ("2024-01-02T25:00:00Z", None),
        ("2024-01", None),
        ("0000-00-00", None),
        ("0001-01-01T00:00:00Z", None),
        ("Thu, 01 Jan 1970 00:00:00 GMT", None),
        ("Tue, 01 Jan 1980 00:00:01 GMT", None),
        ("9999-12-31", None),
        ("yesterday", None),
        ("", None),
    ],
)
def test_parse_date(text, expected):
    when = parse_date(text)
    assert (when and when.isoformat()) == expected


def test_an_ambiguous_date_has_both_readings():
    assert date_readings("01/02/2024") == [date(2024, 2, 1), date(2024, 1, 2)]


def test_solar_days_follow_one_another():
    spelt = (f"{year}/{month}/{day}" for year in range(1395, 1410) for month in range(1, 13) for day in range(1, 32))
    days = list(filter(None, map(parse_date, spelt)))
    assert days == [date(2016, 3, 20) + timedelta(n) for n in range(len(days))]


@given(st.integers(400_000_000, 4_000_000_000), st.integers(-14 * 60, 14 * 60))
def test_standard_spellings_read_back(timestamp, offset_minutes):
    moment = datetime.fromtimestamp(timestamp, timezone(timedelta(minutes=offset_minutes)))
    assert parse_date(moment.isoformat()) == parse_date(format_datetime(moment)) == moment


@given(st.text() | st.text("0123456789۱²-/:.,TZ+ Jan"))
def test_any_text_gives_a_plausible_date_or_none(text):
    when = parse_date(text)
    assert when is None or as_moment(when) > datetime(1980, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PT1M30S", 90),
        ("P0Y0M0DT1H0M0.6S", 3601),
        ("p1d", 86_400),
        ("PT1,5M", 90),
        (" ۹۰ ", 90),
        ("PT0S", None),
        ("P1M", None),
        ("-5", None),
        ("9" * 400, None),
        ("", None),
    ],
)
def test_parse_duration(text, expected):
    assert parse_duration(text) == expected
