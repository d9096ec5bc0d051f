import json
from datetime import UTC, date, datetime

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawler.page.facts import Article, Clip, ParserSetup, Source
from crawler.page.parse import PageParser
from crawler.page.structured import Described, describe
from crawler.store.pages import unpack_details
from crawler.urls.scope import Scope

SITE = "https://news.test"
URL = SITE + "/tea/"
DAY, OTHER_DAY = "2024-01-02", "2023-05-06"
MIDNIGHT = datetime(2024, 1, 2, tzinfo=UTC)
PLAYER = "https://www.youtube.com/embed/abcdefghijk"


def described(html, meta=None, title="Page"):
    meta = meta or {}
    result = describe(LexborHTMLParser(html), meta, url=URL, base=URL, title=title, language="en")
    if not meta:  # The parser skips `describe` on ordinary pages, and must lose nothing by that.
        source = Source(URL, "/tea/", f"<html lang=en><title>{title}</title>{html}".encode(errors="replace"))
        details = unpack_details(PageParser(ParserSetup(Scope(SITE, SITE))).parse(source).details)
        assert any(result) <= any((details.modified, details.clips, details.article))
    return result


def ld(*things):
    return f'<script type="application/ld+json">{json.dumps({"@graph": things})}</script>'


def thing(kind, **properties):
    return {"@type": kind, **properties}


def scope(kind, inner, role=""):
    return f'<div itemscope itemtype="https://schema.org/{kind}" itemprop="{role}">{inner}</div>'


def stamp(day, name="dateModified"):
    return f'<time itemprop="{name}" datetime="{day}">then</time>'


@pytest.mark.parametrize(
    "html",
    [
        ld(thing("WebPage", dateModified=DAY)),
        ld(thing(["Thing", "schema:Article"], dateModified=[{"@value": DAY}])),
        ld(thing("WebPage", mainEntity=thing("Recipe", dateModified=DAY))),
        ld(thing("Comment", dateModified=OTHER_DAY), thing("Article", dateModified=DAY)),
        ld(thing("Article", dateModified=OTHER_DAY, url="/a"), thing("Article", dateModified=DAY, url="/tea")),
        ld(thing("Article", dateModified=DAY, mainEntityOfPage={"@id": "https://public.test/tea/#page"})),
        ld(thing("Article", dateModified=DAY, headline="Page", url="/?p=7")),
        ld(thing("Article", dateModified=DAY, headline="Tea")) * 2,
        '<script type="application/ld+json">{"a": </script>' + ld(thing("WebPage", dateModified=DAY)),
        f'<script type="application/ld+json">//<![CDATA[\n{{"a": "\n", "dateModified": "{DAY}"}};//]]></script>',
        stamp(DAY) + stamp(OTHER_DAY, "datePublished"),
        scope("Article", scope("Comment", stamp(OTHER_DAY), "comment") + f"<footer>{stamp(DAY)}</footer>"),
        f"<aside>{scope('Article', stamp(OTHER_DAY))}</aside>" + scope("Article", stamp(DAY)),
        f'<span itemprop="datePublished dateModified"><b>{DAY}</b></span>',
    ],
)
def test_the_pages_own_date(html):
    assert described(html).modified == date(2024, 1, 2)


@pytest.mark.parametrize(
    "html",
    [
        ld(thing("Article", comment=[thing("Comment", dateModified=DAY)])),
        ld(thing("ItemList", itemListElement=[thing("NewsArticle", dateModified=DAY, datePublished=DAY)])),
        ld(*(thing("NewsArticle", headline=name, dateModified=DAY, datePublished=DAY) for name in "ab")),
        ld(thing("NewsArticle", url="/featured", dateModified=DAY, datePublished=DAY)),
        ld(thing("WebSite", dateModified=DAY), thing("Product", datePublished=DAY)),
        ld(thing("NewsArticle", dateModified="soon", datePublished="0001-01-01")),
        scope("BlogPosting", stamp(DAY, "dateModified datePublished"), "blogPost") * 2,
        stamp(DAY) + stamp(OTHER_DAY),
        '<script type="application/ld+json">' + '{"a":[' * 50_000 + "</script>",
        '<script type="application/ld+json"></script>',
        '<aside><video src="/a.mp4"></video></aside>',
        f'<div role="contentinfo"><iframe src="{PLAYER}"></iframe></div>',
        '<video src="/a.mp4" autoplay muted loop></video>',
        '<iframe src="https://player.vimeo.com/video/1?background=1"></iframe>',
        '<iframe src="https://www.youtube.com/embed/videoseries?list=1"></iframe>',
        '<iframe src="https://maps.test/embed/1"></iframe>',
    ],
    ids=lambda html: html[-60:],
)
def test_what_is_not_about_the_page(html):
    assert described(html) == Described()


def test_open_graph_article():
    meta = {"article:published_time": DAY, "article:modified_time": "1403-02-12", "og:title": "Tea"}
    assert described("", meta) == Described(date(2024, 5, 1), (), Article("Tea", MIDNIGHT, "en"))
    assert described("", meta | {"og:type": "website"}).article is None


def test_article_from_json_ld_and_microdata():
    news = thing("NewsArticle", headline="چای &amp; کیک", inLanguage="fa-IR", datePublished=DAY)
    assert described(ld(news)).article == Article("چای & کیک", MIDNIGHT, "fa-IR")
    html = scope("BlogPosting", '<h2 itemprop="headline">Tea</h2>' + stamp(DAY, "datePublished"))
    assert described(html).article == Article("Tea", MIDNIGHT, "en")


@pytest.mark.parametrize(
    ("title", "site_name", "html", "expected"),
    [
        ("Tea is up - The Daily Paper", "The Daily Paper", "", "Tea is up"),
        ("DAILY » Tea is up", "Daily", "", "Tea is up"),
        ("Tea is up | Daily", "", "", "Tea is up"),
        ("Tea is up – Daily", "", "<h1>Tea is up</h1>", "Tea is up"),
        ("Tea is up | Daily", "", "<h1>Daily</h1>", "Tea is up"),
        ("Tea | The Daily Paper", "", "<h1>The Daily Paper</h1><article><h1>Tea</h1></article>", "Tea"),
        ("India - China talks", "Daily", "", "India - China talks"),
        ("Drink it Daily", "Daily", "", "Drink it Daily"),
    ],
)
def test_a_headline_carries_no_site_name(title, site_name, html, expected):
    assert (
        described(html, {"article:published_time": DAY, "og:site_name": site_name}, title).article.headline == expected
    )


POSTED = f'<time class="entry-date published" datetime="{DAY}">Today</time>'
BLOCK_DATE = f'<div class="wp-block-post-date"><time datetime="{DAY}">Today</time></div>'


@pytest.mark.parametrize(
    ("html", "is_article"),
    [
        (f"<article><h1>Tea</h1><footer>{POSTED}</footer></article>", True),
        (f'<div class="hentry"><h1><a href="/tea/">Tea</a></h1>{POSTED}</div>', True),
        (f'<body class="single-post"><h1>Daily</h1><main><h1>Tea</h1>{BLOCK_DATE}</main>', True),
        (f'<main><h1>Tea</h1><li class="hentry"><h2>Cake</h2>{BLOCK_DATE}</li></main>', False),
        (f'<article><h1><a href="/cake/">Cake</a></h1>{POSTED}</article>', False),
        (f"<h1>Tea</h1><article><h2>Cake</h2>{POSTED}</article>", False),
        (f"<aside><article><h1>Cake</h1>{POSTED}</article></aside>", False),
    ],
)
def test_a_blog_themes_post_is_an_article_and_its_list_is_none(html, is_article):
    assert described(html).article == (Article("Tea", MIDNIGHT, "en") if is_article else None)


@pytest.mark.parametrize(
    "html",
    [
        '<iframe src="https://www.aparat.com/video/video/embed/videohash/xY7/vt/frame"></iframe>',
        '<div id="1"><script src="https://www.aparat.com/embed/xY7?data[rnddiv]=1"></script></div>',
    ],
)
def test_an_aparat_video_takes_the_pages_picture(html):
    player = "https://www.aparat.com/video/video/embed/videohash/xY7/vt/frame"
    assert described(html).clips == (Clip("Page", "Page", player=player),)
    assert described(html, {"og:image": "/t.jpg"}).clips[0].thumbnail == SITE + "/t.jpg"


def test_one_video_described_three_ways_is_one_clip():
    video = thing("VideoObject", name="Tea & <cake>", contentUrl="/a.webm", duration="PT1M30S", uploadDate=DAY)
    html = ld(thing("Article", video=[video])) + '<video poster="p.jpg"><source src="/a.mp4"><source src="/a.webm">'
    meta = {"og:video": SITE + "/a.webm", "og:image": "/logo.png", "description": "How to"}
    assert described(html, meta).clips == (
        Clip("Tea & <cake>", "How to", URL + "p.jpg", SITE + "/a.webm", "", 90, MIDNIGHT),
    )


def test_hosted_videos():
    html = (
        ld(thing("VideoObject", name="Tea", contentUrl="https://youtu.be/abcdefghijk"))
        + '<iframe src="//www.youtube-nocookie.com/embed/abcdefghijk?rel=0" title="YouTube video player"></iframe>'
        + '<iframe src="about:blank" data-src="https://player.vimeo.com/video/12?h=3" title="Cake"></iframe>'
    )
    assert described(html).clips == (
        Clip("Tea", "Tea", "https://i.ytimg.com/vi/abcdefghijk/hqdefault.jpg", player=PLAYER),
        Clip("Cake", "Cake", player="https://player.vimeo.com/video/12?h=3"),
    )


def test_open_graph_video():
    meta = {"og:video": "/player?id=1", "og:video:type": "text/html", "og:image": "/t.jpg", "og:description": "How to"}
    assert described("", meta).clips == (Clip("Page", "How to", SITE + "/t.jpg", player=SITE + "/player?id=1"),)


def test_a_description_without_an_address_joins_the_only_video():
    html = ld(thing("VideoObject", name="Tea", thumbnail={"url": "/t.jpg"})) + '<video src="/a.mp4">'
    assert described(html).clips == (Clip("Tea", "Tea", SITE + "/t.jpg", SITE + "/a.mp4"),)


def test_videos_that_share_a_poster_stay_apart_and_incomplete_ones_are_kept():
    html = '<video src="/a.mp4" poster="/p.jpg"></video><video src="/b.mp4" poster="/p.jpg"></video><VIDEO src=/c.mp4>'
    assert [clip.media for clip in described(html).clips] == [f"{SITE}/{name}.mp4" for name in "abc"]


NAMES = "@type @graph @value mainEntity url name headline publisher datePublished contentUrl thumbnailUrl duration"
LEAVES = st.sampled_from(["VideoObject", "Article", DAY, "\ud800\x00", "http://[", "&#xd800;", "", None, True, 1e400])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner))


@given(st.dictionaries(st.sampled_from(NAMES.split()), VALUES, max_size=5))
def test_any_json_gives_a_result_that_can_be_stored(properties):
    result = described(ld(thing(["VideoObject", "Article"], datePublished=DAY) | properties))
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(result), type=Described) == result
