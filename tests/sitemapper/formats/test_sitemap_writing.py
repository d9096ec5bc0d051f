import io
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import feedparser
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from msgspec.structs import replace
from usp.tree import sitemap_from_str

from crawler.errors import InputError
from crawler.urls.spelling import escape, resolve
from sitemapper.formats.entry import CHANGEFREQS, Entry, News, Video
from sitemapper.formats.read.reader import ChildSitemap, read_file
from sitemapper.formats.validate.validator import validate
from sitemapper.formats.write.feeds import feed
from sitemapper.formats.write.tidy import tidy, video_fault
from sitemapper.formats.write.xml import URLSET_HEAD, URLSET_TAIL, index_xml, url_xml, w3c

SCHEMA = Path(__file__).parents[4] / "shared/schemas/all.xsd"
FEED_KINDS = ("rss", "atom", "mrss")
PAGE = "https://shop.test/tea"
NOON = datetime(2024, 5, 6, 12, tzinfo=UTC)
CLIP = Video(thumbnail_loc=f"{PAGE}.jpg", title="Tea & <cake>", description="How", content_loc=f"{PAGE}.mp4")
STORY = News(name="Daily Tea", language="fa", publication_date=NOON, title="خبر")

texts = st.text(st.characters(exclude_categories=()) | st.sampled_from("&<>\"']\r\n\x00\ufffe%[|# "), max_size=20)
texts |= st.text("ab&", min_size=1, max_size=3).map(lambda text: text * 1500)
paths = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("&<>\"'%[]|?#/. "), max_size=20)
links = paths | paths.map("https://cdn.test/{}".format) | paths.map("http://{}".format)
zones = st.integers(-23 * 60, 23 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
moments = st.builds(
    lambda day, seconds, zone: datetime(day.year, day.month, day.day, tzinfo=zone) + timedelta(seconds=seconds),
    st.dates(date(1901, 1, 1), date(9000, 1, 1)),
    st.integers(0, 86_399),
    zones,
)
codes = st.sampled_from(["en", "en_US", "fa-IR", "zh-Hant", "X-Default", "es-419", "en-UK", "", "\u212ao"]) | texts
videos = st.builds(
    Video,
    thumbnail_loc=links,
    title=texts,
    description=texts,
    content_loc=st.none() | links,
    player_loc=st.none() | links,
    duration=st.none() | st.integers(-5, 40_000),
    publication_date=st.none() | moments,
)
entries = st.builds(
    Entry,
    loc=paths.map("https://shop.test/{}".format),
    lastmod=st.none() | moments | moments.map(datetime.date),
    changefreq=st.none() | st.sampled_from([*CHANGEFREQS, "Daily"]),
    priority=st.none() | st.floats(0, 1),
    images=st.lists(links, max_size=3).map(tuple),
    videos=st.lists(videos, max_size=2).map(tuple),
    news=st.none() | st.builds(News, name=texts, language=codes, publication_date=moments, title=texts),
    alternates=st.lists(st.tuples(codes, links), max_size=3).map(tuple),
    title=st.none() | texts,
).map(tidy)


def urlset(*listed):
    return URLSET_HEAD + b"".join(map(url_xml, listed)) + URLSET_TAIL


def feed_of(kind, listed, **limits):
    limits = {"max_urls": 100, "max_bytes": 10**6} | limits
    site = "https://shop.test/"
    return feed(kind, listed, site_url=site, feed_url=site + kind, title="Tea & co", fallback_date=NOON, **limits)


@pytest.fixture(scope="module")
def errors_in(tmp_path_factory):
    path = tmp_path_factory.mktemp("written") / "sitemap"

    def errors(content):
        path.write_bytes(content)
        return [fault for fault in validate(str(path), None) if fault.severity == "error"]

    return errors


@pytest.fixture(scope="module")
def schema():
    if not SCHEMA.exists():
        pytest.skip("the schemas are not beside the repository")
    return etree.XMLSchema(etree.parse(SCHEMA))


@given(entries)
def test_any_entry_reads_back_and_validates(errors_in, entry):
    written = urlset(entry)
    expected = replace(entry, title=None, priority=entry.priority and round(entry.priority, 4))
    assert list(read_file(io.BytesIO(written), "sitemap.xml")) == [expected]
    assert errors_in(written) == []
    assert tidy(entry) == entry


@given(entries)
def test_any_entry_passes_the_schemas(schema, entry):
    assert schema.validate(etree.fromstring(urlset(entry))), schema.error_log


@given(st.sampled_from(FEED_KINDS), entries)
def test_any_feed_parses_and_validates(errors_in, kind, entry):
    written = feed_of(kind, [entry])
    fits = {"rss": True, "atom": entry.lastmod, "mrss": entry.videos}[kind]
    assert [item.loc for item in read_file(io.BytesIO(written), kind)] == ([entry.loc] if fits else [])
    assert not feedparser.parse(io.BytesIO(written)).bozo
    assert errors_in(written) == []


@given(st.text("ax-n0.", max_size=8), st.text("aZ./~-", max_size=8))
def test_the_shortcut_for_plain_urls_agrees_with_resolving(host, path):
    url = f"https://{host}.shop.test/{path}"
    if resolved := resolve(url):
        assert tidy(Entry(url)).loc == escape(resolved)


def test_another_parser_reads_our_output():
    (page,) = sitemap_from_str(urlset(Entry(PAGE, NOON, images=(f"{PAGE}.png",), news=STORY)).decode()).all_pages()
    assert (page.url, page.last_modified, page.images[0].loc) == (PAGE, NOON, f"{PAGE}.png")
    assert (page.news_story.title, page.news_story.publish_date) == ("خبر", NOON)


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        (date(2024, 5, 6), "2024-05-06"),
        (NOON.replace(microsecond=5), "2024-05-06T12:00:00Z"),
        (NOON.replace(tzinfo=timezone(timedelta(hours=3.5))), "2024-05-06T12:00:00+03:30"),
        (NOON.replace(tzinfo=timezone(timedelta(seconds=30))), "2024-05-06T11:59:30Z"),
    ],
)
def test_w3c(when, expected):
    assert w3c(when) == expected


def test_index_reads_back_whatever_its_comment():
    written = index_xml([(f"{PAGE}?a&b", NOON), (PAGE, None)], comment="ours ---> <b>-")
    assert written.splitlines()[1].startswith(b"<!-- ours")
    assert list(read_file(io.BytesIO(written), "index")) == [ChildSitemap(f"{PAGE}?a&b", NOON), ChildSitemap(PAGE)]
    assert len(etree.fromstring(written)) == 2


@pytest.mark.parametrize(
    ("field", "given_value", "expected"),
    [
        ("loc", "HTTPS://Shop.test:443/a b/../[ü]#top", "https://shop.test/%5B%C3%BC%5D"),
        ("changefreq", " Weekly", "weekly"),
        ("images", ("/a.png", "a.png", "", "data:image/png,x"), ("https://shop.test/a.png",)),
        ("images", tuple(f"{PAGE}{n}" for n in range(1001)), tuple(f"{PAGE}{n}" for n in range(1000))),
        ("alternates", (("en_US", "tea"), ("en-us", "/b"), ("en-UK", "/c"), ("jp", "/d")), (("en-US", PAGE),)),
        ("videos", (replace(CLIP, duration=28_801), CLIP), (CLIP,)),
        ("videos", (replace(CLIP, title="é" * 101),), (replace(CLIP, title="é" * 99 + "…"),)),
        ("news", replace(STORY, language="fa-IR", title="خ\x00بر\n"), STORY),
        ("news", replace(STORY, language="zh-Hant"), replace(STORY, language="zh-tw")),
        ("news", replace(STORY, language=""), None),
    ],
)
def test_tidy_mends(field, given_value, expected):
    assert getattr(tidy(replace(Entry(PAGE), **{field: given_value})), field) == expected


@pytest.mark.parametrize(
    ("entry", "named"),
    [
        (Entry("/relative"), "/relative"),
        (Entry("ftp://me:secret@shop.test/a"), "'ftp://shop.test/a'"),
        (Entry("https://sh{o}p.test/"), "sh{o}p"),
        (Entry(PAGE + "é" * 400), "2,047"),
        (Entry(PAGE, changefreq="often"), "often"),
        (Entry(PAGE, priority=float("nan")), "nan"),
        (Entry(PAGE, NOON.replace(tzinfo=None)), "2024-05-06T12:00:00 has no zone"),
    ],
)
def test_tidy_refuses(entry, named):
    with pytest.raises(InputError) as refusal:
        tidy(entry)
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({}, None),
        ({"thumbnail_loc": ""}, "no thumbnail"),
        ({"title": "\x01 "}, "no title"),
        ({"description": ""}, "no description"),
        ({"content_loc": PAGE}, "no media file or player"),
    ],
)
def test_video_fault(change, fault):
    assert video_fault(replace(CLIP, **change), PAGE) == fault


def test_each_feed_holds_what_it_can_describe():
    listed = [Entry(f"{PAGE}1", date(2025, 1, 2), title="A & B"), Entry(f"{PAGE}2", videos=(CLIP,))]
    rss, atom, mrss = (feedparser.parse(io.BytesIO(feed_of(kind, listed))) for kind in FEED_KINDS)
    assert [item.get("published") for item in rss.entries] == ["Thu, 02 Jan 2025 00:00:00 GMT", None]
    assert [(item.title, item.updated) for item in atom.entries] == [("A & B", "2025-01-02T00:00:00Z")]
    assert [item.media_content[0]["url"] for item in mrss.entries] == [CLIP.content_loc]
    assert (atom.feed.updated, mrss.feed.updated) == ("2025-01-02T00:00:00Z", "Mon, 06 May 2024 12:00:00 GMT")
    assert next(read_file(io.BytesIO(feed_of("mrss", listed)), "mrss")).videos == (CLIP,)


@pytest.mark.parametrize("kind", FEED_KINDS)
def test_feeds_stop_at_the_limits(kind):
    listed = [Entry(f"{PAGE}{n}", NOON, videos=(CLIP,)) for n in range(5)]
    three = feed_of(kind, listed[:3])
    assert feed_of(kind, listed, max_urls=3) == feed_of(kind, listed, max_bytes=len(three)) == three
    assert feed_of(kind, listed, max_bytes=len(three) - 1) == feed_of(kind, listed[:2])
