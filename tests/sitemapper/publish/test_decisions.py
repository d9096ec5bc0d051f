from collections import Counter
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapper.publish.chunks import fill
from sitemapper.publish.guard import is_too_great
from sitemapper.publish.lastmod import Before, Sighting, lastmod

JAN, FEB, MAR, SEEN, NOW, FUTURE = (datetime(2026, month, 1, tzinfo=UTC) for month in (1, 2, 3, 5, 6, 7))


@pytest.mark.parametrize(
    ("own", "header", "before", "expected"),
    [
        pytest.param(JAN, FEB, None, JAN, id="the page's own date first"),
        pytest.param(date(2026, 1, 2), None, None, date(2026, 1, 2), id="a day stays a day"),
        pytest.param(FUTURE, FEB, None, FEB, id="the future is ignored"),
        pytest.param(None, None, None, None, id="no evidence"),
        pytest.param(MAR, MAR, Before(JAN, 1, JAN), JAN, id="same content"),
        pytest.param(MAR, None, Before(None, 1, None), None, id="same content, undated"),
        pytest.param(MAR, None, Before(JAN, 2, JAN), MAR, id="edited, with a new date"),
        pytest.param(JAN, MAR, Before(JAN, 2, JAN), SEEN, id="edited, with the old date"),
        pytest.param(None, FEB, Before(JAN, 2, FEB), SEEN, id="edited after a redeployment"),
        pytest.param(JAN, None, Before(FEB, 2, FEB), SEEN, id="edited, with an earlier date"),
        pytest.param(None, None, Before(None, 2, None), SEEN, id="edited, with no date"),
        pytest.param(None, MAR, Before(JAN, None, None), JAN, id="state lost, files redeployed"),
        pytest.param(MAR, None, Before(JAN, None, None), MAR, id="state lost, page edited"),
    ],
)
def test_lastmod(own, header, before, expected):
    assert lastmod(Sighting(1, SEEN, own, header), before, NOW) == expected


@pytest.mark.parametrize(
    ("dropped", "published", "max_loss", "refused"),
    [
        (20, 100, 20, False),
        (21, 100, 20, True),
        (9, 20, 20, False),
        (10, 20, 20, True),
        (2, 4, 20, False),
        (3, 4, 20, True),
        (70, 100, 80, False),
        (0, 0, 0, False),
    ],
)
def test_guard(dropped, published, max_loss, refused):
    assert is_too_great(dropped, published, max_loss) is refused


@given(
    st.lists(st.integers(1, 60), max_size=40),
    st.dictionaries(st.integers(1, 6), st.tuples(st.integers(1, 5), st.integers(1, 100))),
)
def test_newcomers_fill_chunks_within_the_limits(sizes, used):
    newcomers = [(f"/{number:02}", size) for number, size in enumerate(sizes)]
    ends = list(fill(newcomers, used, max_urls=5, max_bytes=100))
    counts, filled = (Counter({chunk: usage[part] for chunk, usage in used.items()}) for part in (0, 1))
    for key, size in newcomers:
        chunk = next(chunk for chunk, last in ends if key <= last)
        counts[chunk] += 1
        filled[chunk] += size
    assert all(counts[chunk] <= 5 and filled[chunk] <= 100 for chunk in counts)
    if sizes and 1 not in used:
        assert ends[0][0] == 1
