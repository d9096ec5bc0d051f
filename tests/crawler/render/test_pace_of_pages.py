"""The requests of rendered pages keep to the crawl's pace, here and on a cluster."""

import threading
import time

from crawler.render import settling
from tests.support.browser import loopback_browser, needs_browser, serve_app
from tests.support.cluster import LocalDask, needs_dask
from tests.support.library import Mapper
from tests.support.site import Answer

pytestmark = needs_browser
SIX_AT_ONCE = "for (let n = 0; n < 6; n++) fetch('/part/' + n)"


def crawl(mapper, **settings):
    return mapper.crawl(render=True, browser=loopback_browser(), **settings)


def note_overlaps(site):
    """Makes every answer take a moment. Returns the list of requests that came while another was under way."""
    overlaps, busy, routes = [], threading.Lock(), site.routes

    def answer(request):
        if busy.acquire(blocking=False):
            time.sleep(0.8 if request.path == "/track" else 0.01)
            busy.release()
        else:
            overlaps.append(request.path)
        route = routes.get(request.path, Answer("part") if "/part/" in request.path else Answer(status=404))
        return route(request) if callable(route) else route

    site.routes, site.otherwise = {}, answer
    return overlaps, routes


def test_at_concurrency_1_the_site_never_sees_two_requests_at_once(site, mapper):
    # Nothing waits for a beacon, so its page ends while the server is still at work on it.
    script = SIX_AT_ONCE + "; fetch('/track', {method: 'POST'})"
    serve_app(site, {"/": {"links": ["/a"], "script": script}, "/a": {"script": SIX_AT_ONCE}})
    overlaps, _ = note_overlaps(site)
    assert crawl(mapper, concurrency=1).listed() == {"/", "/a"}
    assert (overlaps, site.hits["/part/5"]) == ([], 2)
    assert mapper.summary.requests == len(site.seen)


def test_a_long_poll_gives_up_the_only_place(site, mapper, monkeypatch):
    monkeypatch.setattr(settling, "PATIENCE_S", 0.5)
    script = "fetch('/wait'); fetch('/link').then((r) => r.text()).then((html) => root.innerHTML += html)"
    serve_app(site, {"/": {"script": script}, "/a": {}})
    site.routes |= {"/wait": lambda _: site.stopping.wait() and None, "/link": Answer("<a href=/a>a</a>")}
    assert crawl(mapper, concurrency=1, timeout=3600, retries=0).listed() == {"/", "/a"}


def test_retry_after_on_a_pages_data_pauses_the_crawl(site, mapper):
    serve_app(site, {"/": {}})
    answers, arrivals = [site.routes["/api/"], Answer(status=429, headers={"Retry-After": "2"})], []
    site.routes["/api/"] = lambda _: arrivals.append(time.monotonic()) or answers.pop()
    assert crawl(mapper).listed() == {"/"}
    assert arrivals[1] - arrivals[0] >= 2


@needs_dask
def test_a_cluster_keeps_the_pace_and_gives_the_same_sitemap_though_it_loses_a_worker(site, mapper, tmp_path):
    items = {f"/item-{number}": {"script": SIX_AT_ONCE, "links": ["/last"]} for number in range(3)}
    serve_app(site, {"/": {"links": list(items)}, **items, "/last": {}})
    overlaps, routes = note_overlaps(site)
    assert crawl(mapper).listed() == {"/", *items, "/last"}
    assert overlaps

    def kill_a_worker(_):
        # Its browser lets go of the requests that it held as it dies, so the pace is judged up to here.
        overlaps_by_then.append(list(overlaps))
        cluster.workers[0].kill()
        return answer

    overlaps.clear()
    remote, answer, overlaps_by_then = Mapper(site, tmp_path / "remote"), routes["/api/last"], []
    routes["/api/last"] = kill_a_worker
    with LocalDask(tmp_path) as cluster:
        crawl(remote, cluster=cluster.address, concurrency=1)
        assert [worker.poll() is None for worker in cluster.workers] == [False, True]
    assert overlaps_by_then[0] == []
    assert remote.files()["sitemap-00001.xml.gz"] == mapper.files()["sitemap-00001.xml.gz"]
    assert remote.summary.left_out == mapper.summary.left_out
