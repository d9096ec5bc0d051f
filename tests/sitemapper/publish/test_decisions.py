from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.store.opening import connect
from sitemapper import Entry
from sitemapper.publish.guard import is_too_great
from sitemapper.publish.lastmod import CrawledDates, PublishedDates, lastmod
from sitemapper.state.chunks import Chunks
from sitemapper.state.draft import Departure
from sitemapper.state.ledger import Ledger
from sitemapper.state.listing import Listing
from sitemapper.state.schema import upgrade

JAN, FEB, MAR, SEEN, NOW, FUTURE = (datetime(2026, month, 1, tzinfo=UTC) for month in (1, 2, 3, 5, 6, 7))


@pytest.mark.parametrize(
    ("own", "header", "before", "expected"),
    [
        pytest.param(JAN, FEB, None, JAN, id="the page's own date first"),
        pytest.param(date(2026, 1, 2), None, None, date(2026, 1, 2), id="a day stays a day"),
        pytest.param(FUTURE, FEB, None, FEB, id="the future is ignored"),
        pytest.param(None, None, None, None, id="no evidence"),
        pytest.param(MAR, MAR, PublishedDates(JAN, 1, JAN), JAN, id="same content"),
        pytest.param(MAR, None, PublishedDates(None, 1, None), None, id="same content, undated"),
        pytest.param(MAR, None, PublishedDates(JAN, 2, JAN), MAR, id="edited, with a new date"),
        pytest.param(JAN, MAR, PublishedDates(JAN, 2, JAN), SEEN, id="edited, with the old date"),
        pytest.param(None, FEB, PublishedDates(JAN, 2, FEB), SEEN, id="edited after a redeployment"),
        pytest.param(JAN, None, PublishedDates(FEB, 2, FEB), SEEN, id="edited, with an earlier date"),
        pytest.param(None, None, PublishedDates(None, 2, None), SEEN, id="edited, with no date"),
        pytest.param(None, MAR, PublishedDates(JAN, None, None), JAN, id="state lost, files redeployed"),
        pytest.param(MAR, None, PublishedDates(JAN, None, None), MAR, id="state lost, page edited"),
    ],
)
def test_lastmod(own, header, before, expected):
    assert lastmod(CrawledDates(1, SEEN, own, header), before, NOW) == expected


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


@given(st.lists(st.dictionaries(st.integers(0, 25), st.integers(1, 60), min_size=1), min_size=1, max_size=3))
def test_chunks_keep_to_the_limits_and_urls_to_their_chunks(nights):
    before = {}
    ledger = Ledger(connect(None, upgrade_others=upgrade))
    for sizes in nights:
        draft = ledger.begin_draft()
        draft.add(Listing(f"/{key}", Entry(f"/{key}"), size, "ab"[key % 2]) for key, size in sizes.items())
        draft.note_departures(lambda _: Departure("gone"))
        chunks = Chunks(draft, max_urls=4, max_size=100)
        now = {int(listing.key[1:]): (listing.section, listing.chunk) for listing in draft.listings()}
        for number in chunks.spans:
            members = [key for key in now if now[key] == number]
            assert len(list(chunks.rows(number))) == len(members) <= 4
            assert sum(sizes[key] for key in members) <= 100
            assert number in chunks.changed or set(members) == {key for key in before if before[key] == number}
        assert set(now.values()) == set(chunks.spans)
        for number in set(before.values()):
            stayers = [key for key in sizes if before.get(key) == number]
            assert sum(sizes[key] for key in stayers) > 100 or {now[key] for key in stayers} <= {number}
        ledger.accept_draft(draft)
        before = now
