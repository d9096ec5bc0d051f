"""Weak servers are spared, and a hostile answer costs one page."""

import gzip
import threading
import time

import psutil
import pytest

from crawler import SiteError
from crawler.engine import health
from crawler.fetch import reply
from tests.support.site import Answer, document, words

CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"


def raw(data):
    return lambda request: request.wfile.write(data) and None


def endless(piece, pause_s=0):
    def route(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        while not request.server.site.stopping.wait(pause_s):
            request.wfile.write(piece)

    return route


HOSTILE = {
    "drip": (endless(b" ", 0.05), "timeout"),
    "flood": (endless(b" " * 65536), "too_large"),
    "bomb": (Answer(gzip.compress(bytes(b" " * 2**22)) * 500, headers={"Content-Encoding": "gzip"}), "too_large"),
    "nesting": (Answer("<div>" * 400_000), "unreadable"),
    "broken chunks": (raw(CHUNKED + b"5\r\nhello\r\nzz\r\n"), "connection_error"),
    "cut off": (
        raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<p>"),
        "connection_error",
    ),
    "not gzip": (Answer("plain", headers={"Content-Encoding": "gzip"}), "connection_error"),
    "not HTTP": (raw(b"SSH-2.0\r\n\r\n"), "connection_error"),
    "no target": (Answer(status=302), "http_error"),
    "bad target": (Answer(status=302, headers={"Location": "http://[/"}), "http_error"),
    "unasked 304": (Answer(status=304), "http_error"),
    "odd bytes": (
        Answer("x", content_type="text/html; charset=\xff", headers={"Link": "<\xff>", "ETag": "\xff"}),
        "ok",
    ),
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_answer_costs_one_page(site, mapper, kind):
    paths = site.pages(6)
    site.routes[paths[1]], reason = HOSTILE[kind]
    mapper.crawl(timeout=2, retries=0)
    assert mapper.reason(paths[1]) == reason
    assert mapper.listed() >= set(paths) - {paths[1]}


def test_a_real_page_over_the_limit_is_read_as_far_as_that(site, mapper, caplog):
    site.page("/", ["/big"])
    site.routes["/big"] = Answer(document("big", ["/early"]) + " " * 15_000_000 + '<a href="/late"></a>')
    site.page("/early")
    site.page("/late")
    assert mapper.crawl().listed() == {"/", "/big", "/early"}
    assert "15 MB" in caplog.text


def test_a_killed_parser_is_replaced(site, mapper):
    def kill_the_parsers(request):
        for child in set(psutil.Process().children()) - before:
            if "crawler.engine.worker" in " ".join(child.cmdline()):
                child.kill()
                killed.append(child)
        return Answer(document("survivor"))

    killed, paths, before = [], site.pages(40), set(psutil.Process().children())
    site.routes[paths[20]] = kill_the_parsers
    assert mapper.crawl(workers=2).listed() == set(paths)
    assert killed
    assert set(psutil.Process().children()) <= before


def test_a_passing_failure_is_retried_and_a_lasting_one_given_up(site, mapper):
    answers = iter([None, None, Answer(status=502)])
    site.page("/", ["/flaky", "/dead"])
    site.routes |= {"/flaky": lambda _: next(answers, Answer(document("at last"))), "/dead": Answer(status=500)}
    assert mapper.crawl().listed() == {"/", "/flaky"}
    assert site.hits["/dead"] == 3


def test_a_server_that_takes_two_at_a_time_is_crawled_whole(site, mapper):
    room = threading.Semaphore(2)

    def weak(request):
        if not room.acquire(blocking=False):
            return Answer(status=503)
        time.sleep(0.01)
        room.release()
        return Answer(document(words(request.path)))

    paths = site.pages(150)
    site.routes |= dict.fromkeys(paths[1:], weak)
    assert mapper.crawl(concurrency=16).listed() == set(paths)
    assert site.statuses[503] < 40


def test_a_rate_limit_without_retry_after_is_found(site, mapper):
    last = [0.0]

    def limited(request):
        if time.monotonic() - last[0] < 0.04:
            return Answer(status=429)
        last[0] = time.monotonic()
        return Answer(document(words(request.path)))

    paths = site.pages(40)
    site.routes |= dict.fromkeys(paths[1:], limited)
    assert mapper.crawl().listed() == set(paths)
    assert site.statuses[429] < 40


def arrivals_at(site, paths, answer=lambda number: None):
    arrivals = []

    def route(request):
        arrivals.append(time.monotonic())
        return answer(len(arrivals)) or Answer(document(words(request.path)))

    site.routes |= dict.fromkeys(paths, route)
    return arrivals


def test_retry_after_pauses_every_request(site, mapper):
    paths = site.pages(6)
    arrivals = arrivals_at(site, paths[1:], lambda n: n == 2 and Answer(status=429, headers={"Retry-After": "1"}))
    assert mapper.crawl(concurrency=1).listed() == set(paths)
    assert arrivals[2] - arrivals[1] > 0.95


@pytest.mark.parametrize(("robots", "rate"), [("Crawl-delay: 0.1", None), ("", 10)])
def test_crawl_delay_and_rate_space_the_requests(site, mapper, robots, rate):
    site.text("/robots.txt", f"User-agent: *\n{robots}")
    arrivals, began = arrivals_at(site, site.pages(10)[1:]), time.monotonic()
    mapper.crawl(rate=rate)
    assert arrivals[-1] - began > 0.95


@pytest.mark.parametrize(
    ("failure", "cause"),
    [(Answer(status=403), "refuses access"), (Answer(status=202), "202"), (Answer(status=500), "500")],
)
def test_a_site_that_dies_half_way_ends_the_run_and_the_next_resumes(site, mapper, monkeypatch, failure, cause):
    monkeypatch.setattr(health, "LEAST_PATIENCE_S", 0.1)
    paths, dies_at = site.pages(200), [100]
    arrivals_at(site, paths[1:], lambda number: number > dies_at[0] and failure)
    with pytest.raises(SiteError, match=f"mid-crawl.*{cause}"):
        mapper.crawl(retries=0)
    assert len(site.seen) < 170
    assert not mapper.folder.exists()
    dies_at[0] = 10_000
    assert mapper.crawl().listed() == set(paths)
    assert len(site.seen) < 120


def test_a_short_outage_loses_no_page(site, mapper):
    paths = site.pages(100)
    # It lasts until the crawl has gone back twice to a page that had answered.
    arrivals_at(site, paths[1:], lambda n: n > 30 and max(site.hits.values()) < 3 and Answer(status=502))
    assert mapper.crawl(retries=0).listed() == set(paths)


def test_ten_minutes_without_a_success_end_the_run(site, mapper, monkeypatch):
    monkeypatch.setattr(health, "MAX_SILENCE_S", 0.2)
    arrivals_at(site, site.pages(20)[1:], lambda n: n > 5 and Answer(status=429, headers={"Retry-After": "200"}))
    with pytest.raises(SiteError, match=r"ten minutes.*429"):
        mapper.crawl(concurrency=1)


def test_waiting_for_one_page_in_maintenance_is_no_outage(site, mapper, monkeypatch, caplog):
    monkeypatch.setattr(health, "MAX_SILENCE_S", 0.2)
    monkeypatch.setattr(reply, "MAX_RETRY_AFTER_S", 0.6)
    paths = site.pages(3)
    site.routes[paths[-1]] = Answer(status=503, headers={"Retry-After": "3600"})
    assert mapper.crawl().listed() == set(paths[:-1])
    assert "5 minutes" in caplog.text


def test_a_page_that_was_refused_before_a_long_silence_gets_another_turn(site, mapper, monkeypatch):
    monkeypatch.setattr(health, "MAX_SILENCE_S", 0.2)
    monkeypatch.setattr(reply, "MAX_RETRY_AFTER_S", 0.7)
    paths = site.pages(6)
    arrivals_at(site, paths[2:3], lambda n: n == 1 and Answer(status=429, headers={"Retry-After": "3600"}))
    assert mapper.crawl(concurrency=1).listed() == set(paths)


def test_a_url_that_trips_a_firewall_is_given_up(site, mapper):
    def guarded(_):
        is_blocked = "/bad" in [path for path, _ in site.seen[-3:]]
        return Answer(document("home", ["/bad"]), 403 if is_blocked else 200)

    site.routes |= {"/": guarded, "/bad": guarded}
    assert (mapper.crawl().reason("/bad"), site.hits["/bad"]) == ("forbidden", 3)


def test_max_time_ends_a_crawl_that_cannot_begin(site, mapper, monkeypatch):
    monkeypatch.setattr("crawler.engine.discovery.TIME_TO_BEGIN_S", 0.3)
    site.pages(1)
    site.text("/robots.txt", "User-agent: *\nCrawl-delay: 3600")
    with pytest.raises(SiteError, match="--max-time"):
        mapper.crawl(max_time=0.1)
