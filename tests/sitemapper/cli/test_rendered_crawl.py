"""Sites built by JavaScript, through the command."""

from tests.support.browser import loopback_browser, needs_browser, serve_app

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


def test_lastmod_follows_the_rendered_page_and_outlasts_an_outage(site, mapper):
    rendering = {"render": True, "browser": loopback_browser(), "retries": 0}
    serve_app(site, {"/": {"links": ["/edited", "/failing"]}, "/edited": {}, "/failing": {}})
    assert mapper.crawl(**rendering).lastmods() == {"/": None, "/edited": None, "/failing": None}

    serve_app(site, {"/edited": {"text": "Other words behind the same shell and the same ETag."}})
    site.routes["/api/failing"].status = 500
    lastmods = mapper.crawl(**rendering).lastmods()
    assert lastmods.pop("/edited")
    assert lastmods == {"/": None, "/failing": None}
