"""Sites built by JavaScript, through the command."""

from tests.support.browser import loopback_browser, needs_browser, serve_app
from tests.support.cluster import LocalDask, needs_dask
from tests.support.command import Command

pytestmark = needs_browser


def crawl(command, *flags):
    return command.crawl("--render", "--browser", loopback_browser(), "--json", *flags)


def adds_to_head(html):
    return {"script": f"document.head.insertAdjacentHTML('beforeend', '{html}')"}


def test_what_scripts_make_counts(site, command):
    views = {
        "/": {"links": ["/copy", "/hidden", "/old", "/alias", "#/first"]},
        "/copy": adds_to_head("<link rel=canonical href=/original>"),
        "/hidden": {"links": ["/behind", "/#/second"], **adds_to_head("<meta name=robots content=noindex>")},
        "/old": {"script": "location.replace('/new')"},
        "/alias": {"script": "history.replaceState(null, '', '/route')"},
        **{path: {} for path in ("/original", "/behind", "/new", "/route")},
    }
    serve_app(site, views)
    assert crawl(command).listed() == {"/", "/original", "/behind", "/new", "/route"}
    assert command.stderr.count("routes after '#'") == 1
    assert command.json["requests"] == len(site.seen)


def test_lastmod_follows_the_rendered_page_and_outlasts_an_outage(site, command):
    serve_app(site, {"/": {"links": ["/edited", "/failing"]}, "/edited": {}, "/failing": {}})
    assert crawl(command).lastmods() == {"/": None, "/edited": None, "/failing": None}

    serve_app(site, {"/edited": {"text": "Other words behind the same shell and the same ETag."}})
    site.routes["/api/failing"].status = 500
    lastmods = crawl(command, "--retries", 0).lastmods()
    assert lastmods.pop("/edited")
    assert lastmods == {"/": None, "/failing": None}


@needs_dask
def test_cluster_that_loses_a_worker_gives_the_same_sitemap(site, command, tmp_path):
    paths = [f"/item-{number}" for number in range(8)]
    serve_app(site, {"/": {"links": paths}} | {path: {} for path in paths})
    assert crawl(command).listed() == {"/", *paths}

    (tmp_path / "remote").mkdir()
    remote, answer = Command(site, tmp_path / "remote"), site.routes["/api/item-2"]
    with LocalDask(tmp_path) as cluster:
        site.routes["/api/item-2"] = lambda _: cluster.workers[0].kill() or answer
        crawl(remote, "--cluster", cluster.address)
        assert [worker.poll() is None for worker in cluster.workers] == [False, True]
    assert remote.files()["sitemap-00001.xml.gz"] == command.files()["sitemap-00001.xml.gz"]
    assert remote.json["left_out"] == command.json["left_out"]
