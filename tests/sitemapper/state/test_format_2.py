"""What Sitemapper 1.1 left, in tests/format_2, carries over whole."""

import pytest

from sitemapper import PublishError
from tests.format_1 import shop
from tests.format_2.make import HERE, JOBS, PRINTED, routes
from tests.support.site import Answer, words


@pytest.fixture
def served(take_over):
    return take_over(HERE, routes)


@pytest.fixture
def crawl(served, site, mapper):
    return lambda **settings: mapper.crawl(shop.ORIGIN, proxy=site.origin, **settings)


def test_dropped_pages_return_junk_leaves_and_no_date_moves(crawl, mapper):
    before = mapper.lastmods()
    assert set(PRINTED) < before.keys()
    assert len(before.keys() & JOBS) < len(JOBS) / 2
    after = crawl().lastmods()
    assert after == {path: when for path, when in before.items() if path not in PRINTED} | dict.fromkeys(JOBS)
    assert crawl().summary.written == []


def test_an_edit_made_since_is_seen(crawl, served, mapper):
    before = mapper.lastmods()
    served.routes["/photo"] = Answer(
        served.routes["/photo"].body.replace(words("/photo"), words("/photo") + " In a tin.")
    )
    assert [path for path, when in crawl().lastmods().items() if when != before.get(path)] == ["/photo"]


def test_only_what_is_as_it_was_published_leaves_freely(crawl, served):
    served.routes |= dict.fromkeys(PRINTED, served.routes["/campaign"])
    served.routes["/tea"] = served.routes["/campaign"]
    with pytest.raises(PublishError, match="12 duplicate"):
        crawl()


def test_junk_leaves_freely_only_once(crawl):
    crawl(always_list="/tea?print=")
    with pytest.raises(PublishError, match="12 duplicate"):
        crawl()


def test_commands_that_only_read_leave_it_in_format_2(served, mapper):
    assert (mapper.explain("/dated").lastmod, mapper.reason(min(set(JOBS) - mapper.listed()))) == (
        "2023-05-06",
        "duplicate",
    )
    assert mapper.state.read_bytes() == (HERE / "state.db").read_bytes()
