"""Only the images, videos, news and language versions that search engines can use."""

import json
from datetime import UTC, datetime

import pytest

from sitemapper.publish.media import expires_soon, is_restamped
from tests.support.site import Answer

IMAGES = "{*}image/{*}loc"
NOW = datetime(2026, 3, 1, tzinfo=UTC)
DAY = 24 * 3600


def images(*sources):
    return "".join(f'<img src="{source}">' for source in sources)


def structured(kind, **fields):
    return f'<script type="application/ld+json">{json.dumps({"@type": kind, **fields})}</script>'


def versions(**paths):
    links = (
        f'<link rel="alternate" hreflang="{code.replace("_", "-")}" href="{path}">' for code, path in paths.items()
    )
    return "".join(links)


def alternates(mapper, path):
    links = mapper.entries()[path].iterfind("{*}link")
    return {link.get("hreflang"): link.get("href").removeprefix(mapper.origin) for link in links}


def test_exclude_image_matches_path_and_query_on_any_host(site, mapper):
    site.page("/", body=images("/a.jpg", "https://cdn.test/badges/b.png", "/c.jpg?size=thumb", "/نشان/d.png"))
    assert mapper.crawl(exclude_image=["/badges/", "*size=thumb", "/نشان/"]).texts("/", IMAGES) == ["/a.jpg"]


def test_what_robots_txt_forbids_to_googles_media_and_news_crawlers(site, mapper, clock):
    def video(thumbnail, **addresses):
        return structured("VideoObject", name="Tea", description="How", thumbnailUrl=thumbnail, **addresses)

    article = structured("NewsArticle", headline="Tea", inLanguage="en", datePublished=clock.moment().isoformat())
    site.page(
        "/", ["/1", "/2", "/3", "/paid/news", "/news"], body=images("/a.jpg", "/i/b.jpg", "https://cdn.test/i/c.jpg")
    )
    site.page("/1", head=video("/i/t.jpg", contentUrl="/1.mp4"))
    site.page("/2", head=video("/t2.jpg", contentUrl="/v/2.mp4"))
    site.page("/3", head=video("/t3.jpg", contentUrl="/v/3.mp4", embedUrl="/player/3"))
    site.page("/paid/news", head=article)
    site.page("/news", head=article)
    rules = {"Googlebot-Image": "/i/", "Googlebot-Video": "/v/", "Googlebot-News": "/paid/"}
    site.text("/robots.txt", "".join(f"User-agent: {agent}\nDisallow: {path}\n" for agent, path in rules.items()))
    mapper.crawl(news_name="Daily")
    assert mapper.texts("/", IMAGES) == ["/a.jpg", "https://cdn.test/i/c.jpg"]
    assert [mapper.texts(path, "{*}video/*") for path in ("/1", "/2")] == [[], []]
    assert mapper.texts("/3", "{*}video/*") == ["/t3.jpg", "Tea", "How", "/player/3"]
    assert (set(mapper.entries(news=True)), "/paid/news" in mapper.listed()) == ({"/news"}, True)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("X-Amz-Expires=900&X-Amz-Signature=a", True),
        ("X-Amz-Date=20260301T000000Z&X-Amz-Expires=604800&X-Amz-Signature=a", False),
        ("X-Goog-Date=20260223T000000Z&X-Goog-Expires=604800&X-Goog-Signature=a", True),
        (f"Expires={int(NOW.timestamp()) + DAY}&Signature=a", True),
        (f"expires={int(NOW.timestamp()) + 30 * DAY}&md5=a", False),
        ("se=2026-03-01T12%3A00%3A00Z&sig=a", True),
        ("se=2027-01-01&sig=a", False),
        ("v=1700000000&w=640", False),
        ("se=soon&sig=a", False),
        (f"X-Amz-Expires={'9' * 30}", False),
    ],
)
def test_expires_soon(query, expected):
    assert expires_soon(f"https://cdn.test/a.jpg?{query}", NOW) is expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("/a.jpg?w=640&dpl=dpl_1", "/a.jpg?w=640&dpl=dpl_2", True),
        ("/static/version1700000001/a.png", "/static/version1700009999/a.png", True),
        ("/a.3f2a1c9d.png", "/a.77b01e42.png", False),
        ("/photos/1700000001.jpg", "/photos/1700009999.jpg", False),
        ("/2024/01/a.jpg", "/2024/02/a.jpg", False),
        ("/a.jpg?v=1", "/a.jpg", False),
    ],
)
def test_is_restamped(old, new, expected):
    assert is_restamped("https://shop.test" + old, "https://shop.test" + new) is expected


def test_a_new_stamp_rewrites_the_files_only_weekly_or_with_an_edit(site, mapper, clock):
    def night(stamp, days=1, text=None):
        clock.advance(days=days)
        site.page("/", text=text, body=images(f"/a.jpg?v={stamp}"))
        return mapper.crawl().texts("/", IMAGES), bool(mapper.summary.written)

    assert night(1) == (["/a.jpg?v=1"], True)
    assert night(2) == (["/a.jpg?v=1"], False)
    assert night(3, days=6) == (["/a.jpg?v=3"], True)
    assert night(4) == (["/a.jpg?v=3"], False)
    assert night(5, text="Edited") == (["/a.jpg?v=5"], True)


def test_a_signed_address_is_listed_only_while_it_will_work(site, mapper, clock, caplog):
    def night(days):
        clock.advance(days=days)
        signed = [f"/{life}.jpg?expires={clock.now() + life}&amp;signature={clock.now():x}" for life in (900, 5 * DAY)]
        site.page("/", body=images(*signed))
        return mapper.crawl().texts("/", IMAGES)

    [first] = night(0)
    assert first.startswith(f"/{5 * DAY}.jpg")
    assert "expires within two days" in caplog.text
    assert night(2) == [first]
    assert night(2) not in ([first], [])


@pytest.mark.parametrize("other", ["/fa/", "https://fa.shop.test/"])
def test_a_theme_that_points_every_page_at_the_home_pages(site, mapper, other):
    for path in ("/", "/fa/", "/guide"):
        site.page(path, ["/guide"], head=versions(en="/", fa=other))
    mapper.crawl()
    assert (alternates(mapper, "/"), alternates(mapper, "/guide")) == ({"en": "/", "fa": other}, {})


def test_x_default_may_redirect_and_other_versions_may_not(site, mapper):
    site.redirect("/", "/en/", 302)
    site.redirect("/de/", "/en/", 302)
    for path in ("/en/", "/fa/"):
        site.page(path, ["/alone"], head=versions(en="/en/", fa="/fa/", de="/de/", x_default="/"))
    site.page("/alone", head=versions(en="/alone", x_default="/"))
    mapper.crawl()
    assert (alternates(mapper, "/fa/"), alternates(mapper, "/alone")) == (
        {"en": "/en/", "fa": "/fa/", "x-default": "/"},
        {},
    )


def test_a_failing_version_stays_in_its_set_and_follows_its_changes(site, mapper):
    for path in ("/", "/fa", "/de"):
        site.page(path, head=versions(en="/", fa="/fa", de="/de"))
    before = mapper.crawl().files()
    site.routes["/fa"] = Answer(status=500)
    assert mapper.crawl(retries=0).files() == before
    site.routes["/de"] = Answer(status=404)
    mapper.crawl(retries=0)
    assert alternates(mapper, "/") == alternates(mapper, "/fa") == {"en": "/", "fa": "/fa"}
