"""Announcements as a crawl makes them, where they depend on what the site serves."""

import json

import pytest

from tests.support.site import Answer

KEY = "0123456789abcdef"


@pytest.mark.parametrize("ignore_robots", [False, True])
@pytest.mark.parametrize(
    ("served", "is_created", "is_refused"),
    [
        pytest.param(None, True, False, id="none"),
        pytest.param("<html>Not found</html>", True, False, id="an error page"),
        pytest.param("Sitemap: {origin}/sitemap.xml", True, False, id="only our line, from the last release"),
        pytest.param("User-agent: *\nDisallow: /wp-admin/", False, True, id="generated"),
        pytest.param("User-agent: *\nDisallow: /a\nSitemap: {origin}/sitemap.xml", False, False, id="naming us"),
    ],
)
def test_a_new_robots_txt_must_not_hide_the_sites_own(site, mapper, served, is_created, is_refused, ignore_robots):
    site.pages(1)
    if served:
        site.text("/robots.txt", served.format(origin=site.origin))
    file = mapper.folder / "robots.txt"
    errors = mapper.crawl(update_robots=file, ignore_robots=ignore_robots).summary.announce_errors
    assert (file.exists(), ["would hide its rules" in error for error in errors]) == (is_created, [True] * is_refused)


@pytest.mark.parametrize(("status", "ignore_robots"), [(401, False), (403, False), (503, True), (429, True)])
def test_no_robots_txt_is_made_until_the_site_says_it_has_none(site, mapper, status, ignore_robots):
    site.pages(1)
    file = mapper.folder / "robots.txt"
    settings = {"update_robots": file, "ignore_robots": ignore_robots, "retries": 0}
    site.routes["/robots.txt"] = Answer(status=status)
    [error] = mapper.crawl(**settings).summary.announce_errors
    assert str(status) in error and not file.exists()
    site.routes["/robots.txt"] = Answer(status=410)
    assert not mapper.crawl(**settings).summary.announce_errors and file.exists()


@pytest.fixture
def announced(other_site):
    posts = []
    other_site.routes["/indexnow"] = lambda request: posts.append(json.loads(request.body)) or Answer()
    return posts


def test_a_key_in_the_sitemaps_folder_does_not_speak_for_the_site(site, other_site, mapper, announced, caplog):
    settings = {"served_at": site.url("/maps/"), "indexnow_key": KEY, "indexnow_endpoint": other_site.url("/indexnow")}
    site.text(f"/maps/{KEY}.txt", KEY)
    site.pages(1)
    mapper.crawl(**settings)
    assert f"served at {site.origin}/<key>.txt" in caplog.text
    site.page("/page-0", text="Edited")
    assert (len(mapper.crawl(**settings).summary.announce_errors), announced) == (1, [])
    site.text(f"/{KEY}.txt", KEY)
    caplog.clear()
    mapper.crawl(**settings)
    assert announced == [{"host": site.origin[7:], "key": KEY, "urlList": [site.url("/page-0")]}]
    assert "key file" not in caplog.text


def test_a_key_in_the_crawled_folder_does(site, other_site, mapper, announced, caplog):
    site.text(f"/docs/{KEY}.txt", KEY)
    site.page("/docs/", ["/docs/a"])
    for text in ("First", "Second"):
        site.page("/docs/a", text=text)
        mapper.crawl("/docs/", indexnow_key=KEY, indexnow_endpoint=other_site.url("/indexnow"))
    assert ([post["keyLocation"] for post in announced], caplog.text) == ([site.url(f"/docs/{KEY}.txt")], "")


def test_a_publish_hook_announces_its_own_urls_at_once_and_only_once(site, other_site, mapper, announced):
    settings = {"indexnow_key": KEY, "indexnow_endpoint": other_site.url("/indexnow")}
    site.text(f"/{KEY}.txt", KEY)
    site.pages(12)
    mapper.crawl(**settings)
    site.page("/new")
    site.page("/page-0", text="Edited")
    del site.routes["/page-1"]
    site.page("/page-2", text="Edited, though no hook says so")
    mapper.crawl(changed=["/new", "/page-0", "/page-1", "/page-3"], **settings)
    assert [sorted(post["urlList"]) for post in announced] == [[site.url(p) for p in ("/new", "/page-0", "/page-1")]]
    mapper.crawl(**settings)
    assert [post["urlList"] for post in announced[1:]] == [[site.url("/page-2")]]
