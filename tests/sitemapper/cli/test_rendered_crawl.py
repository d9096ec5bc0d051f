"""Sites built by JavaScript, through the command."""

from tests.support.browser import loopback_browser, needs_browser, serve_app
from tests.support.site import Answer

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


def test_only_the_app_is_rendered_by_the_pattern_that_the_warning_names(site, mapper, caplog):
    serve_app(site, {"/app/": {"links": ["/app/tides"]}, "/app/tides": {}})
    site.page("/", ["/app/", "/about"], body='<script src="/theme.js"></script>')
    site.page("/about", body='<script src="/theme.js"></script>', headers={"ETag": '"1"'})
    site.routes["/theme.js"] = Answer(content_type="text/javascript")
    assert mapper.crawl().listed() == {"/", "/about", "/app/"}
    assert "--render-only '/app/*'" in caplog.text

    rendering = {"render_only": ["/app/*"], "browser": loopback_browser()}
    assert mapper.crawl(**rendering).lastmods() == dict.fromkeys(["/", "/about", "/app/", "/app/tides"])
    assert "/theme.js" not in site.hits
    assert mapper.crawl(**rendering).site.statuses[304] == 1
