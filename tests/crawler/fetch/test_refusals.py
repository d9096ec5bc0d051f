"""Pages that are broken at any pace are told from a server under strain."""

import logging
import time

import pytest

from crawler import SiteError
from tests.support.site import Answer, document, words


@pytest.mark.parametrize(
    ("broken", "retry_after"),
    [
        pytest.param(slice(1, None, 10), None, id="scattered"),
        pytest.param(slice(20, 60), "1", id="a-section-with-a-brief-pause"),
        pytest.param(slice(20, 60), "3600", id="a-section-in-maintenance"),
    ],
)
def test_broken_pages_do_not_hold_the_others_up(site, mapper, broken, retry_after):
    paths = site.pages(150)
    refusal = Answer(status=503, headers={"Retry-After": retry_after} if retry_after else {})
    site.routes |= dict.fromkeys(paths[broken], refusal)
    assert mapper.crawl(max_time=60).listed() == set(paths) - set(paths[broken])
    assert mapper.summary.complete


def test_a_pause_for_the_whole_site_costs_it_one_more_request(site, mapper):
    paths, down_until, while_down = site.pages(8), [], []

    def route(request):
        if request.path == paths[4] and not down_until:
            down_until.append(time.monotonic() + 4)
        if down_until and time.monotonic() < down_until[0]:
            while_down.append(request.path)
            return Answer(status=503, headers={"Retry-After": "4"})
        return Answer(document(words(request.path)))

    site.routes |= dict.fromkeys(paths[1:], route)
    assert mapper.crawl(concurrency=1).listed() == set(paths)
    assert while_down == [paths[4], paths[3]]


def test_a_crawl_delay_that_would_take_days_is_said_at_once_and_loudly(site, mapper):
    class Stop(logging.Handler):
        def emit(self, record):
            raise SiteError(record.getMessage())

    site.pages(1)
    site.text("/robots.txt", "User-agent: *\nCrawl-delay: 86400")
    logging.getLogger("crawler").addHandler(stop := Stop(logging.ERROR))
    try:
        with pytest.raises(SiteError, match=r"86400 s between requests.*--max-time"):
            mapper.crawl()
    finally:
        logging.getLogger("crawler").removeHandler(stop)
    assert set(site.hits) == {"/robots.txt"}
