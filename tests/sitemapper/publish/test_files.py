"""What is written, and what is left alone."""

import gzip
import json
import os
import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import feedparser
import pytest
from lxml import etree
from usp.tree import sitemap_from_str

import sitemapper
from sitemapper import Entry, InputError, PublishError, SitemapWriter
from sitemapper.jobs.building import run_build
from sitemapper.publish import write
from sitemapper.settings import Settings
from sitemapper.state.chunks import Chunks
from tests.support.command import Output
from tests.support.site import Answer

SCHEMA = Path(__file__).parents[4] / "shared" / "schemas" / "all.xsd"
OLD = {"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"}


def structured(kind, **fields):
    return f'<script type="application/ld+json">{json.dumps({"@type": kind, **fields})}</script>'


def article(hours_ago):
    published = (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat()
    return structured("NewsArticle", headline="خبر \x01<تازه>", inLanguage="fa-IR", datePublished=published)


def versions(**paths):
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{path}">' for code, path in paths.items())


@pytest.fixture
def rich_site(site):
    clip = structured("VideoObject", name="Tea " * 40, description="How", thumbnailUrl="/t.jpg", contentUrl="/v.mp4")
    site.page("/", ["/watch", "/bare", "/news", "/en"], head="<title>Tea & co</title>", body='<img src="/چای.png">')
    site.page("/watch", head=clip, headers=OLD)
    site.page("/bare", body='<video src="/no-thumbnail.mp4"></video>')
    site.page("/news", head=article(47), headers={"ETag": '"1"'})
    site.page("/en", head=versions(fa="/fa", de="/gone", fr="/fr", es="https://other.test/es"))
    site.page("/fa", head=versions(fa="/fa", en="/en"))
    site.page("/fr")
    return site


def test_every_format_is_valid_and_others_can_read_it(rich_site, mapper, caplog):
    public = "https://shop.test"
    mapper.crawl(news_name="Daily", format=["txt", "rss", "atom", "mrss"], public_url=public)
    assert not mapper.errors()
    assert not [name for name, data in mapper.files().items() if b"127.0.0.1" in data]
    assert mapper.summary.videos_left_out == 1
    assert "A video is left out for having no thumbnail: https://shop.test/bare" in caplog.text
    read = {
        name: {page.url: page for page in sitemap_from_str(gzip.decompress(data).decode()).all_pages()}
        for name, data in mapper.files().items()
        if name.endswith(".gz")
    }
    pages, news = read["sitemap-00001.xml.gz"], read["sitemap-news-00001.xml.gz"]
    assert set(pages) == mapper.listed() == set((mapper.folder / "sitemap.txt").read_text().split())
    assert pages[public + "/watch"].last_modified == datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)
    assert [image.loc for image in pages[public + "/"].images] == [public + "/%DA%86%D8%A7%DB%8C.png"]
    assert [page.news_story.title for page in news.values()] == ["خبر <تازه>"]
    for kind in ("rss", "atom", "mrss"):
        feed = feedparser.parse(mapper.files()[f"sitemap.{kind}"])
        assert (feed.bozo, feed.feed.title, feed.entries[0].link) == (False, "Tea & co", public + "/watch")
    assert set(mapper.crawl(public_url=public).files()) == {"sitemap.xml", "sitemap-00001.xml.gz"}


@pytest.mark.skipif(not SCHEMA.exists(), reason="the schemas are not beside the project")
def test_the_schemas_agree(rich_site, mapper):
    schema = etree.XMLSchema(etree.parse(SCHEMA))
    roots = [*mapper.crawl(news_name="Daily").chunks().values(), etree.parse(mapper.folder / "sitemap.xml")]
    assert [schema.validate(root) for root in roots] == [True] * 3


def test_language_versions(rich_site, mapper, caplog):
    links = mapper.crawl().entries()["/en"].iterfind("{*}link")
    found = {link.get("hreflang"): link.get("href").removeprefix(mapper.origin) for link in links}
    assert found == {"en": "/en", "fa": "/fa", "es": "https://other.test/es"}
    assert "not returned" in caplog.text
    assert mapper.crawl(no_hreflang=True).entries()["/en"].find("{*}link") is None


def test_news_ages_out_although_the_page_answers_304(rich_site, mapper, clock):
    assert set(mapper.crawl(news_name="Daily").entries(news=True)) == {"/news"}
    clock.advance(seconds=2 * 3600)
    assert list(mapper.crawl(news_name="Daily").chunks()) == ["sitemap-00001.xml.gz"]
    assert (rich_site.statuses[304], mapper.errors()) == (1, [])


def test_rules_give_values_and_nothing_is_invented(site, mapper):
    site.pages(2)
    mapper.crawl(rule=[{"match": "/page-0", "priority": 0}, {"match": "/page", "priority": 1, "changefreq": "daily"}])
    values = {path: [node.text for node in url[1:]] for path, url in mapper.entries().items()}
    assert values == {"/": [], "/page-0": ["daily", "0.0"], "/page-1": ["daily", "1.0"]}


def test_a_rule_comes_and_goes_although_no_page_changes(site, mapper):
    site.pages(1)
    before = mapper.crawl().chunks().keys()
    mapper.crawl(rule=[{"match": "/page", "section": "tea"}, {"match": "/", "priority": 1}])
    assert (len(mapper.chunks()), mapper.entries()["/"].findtext("{*}priority")) == (2, "1.0")
    assert (mapper.crawl().chunks().keys(), mapper.entries()["/"].findtext("{*}priority")) == (before, None)


def test_a_list_is_sorted_and_a_repeat_counts_once(tmp_path):
    paths = ["/c", "/a,b", "/c", "/it's?a=1&b=2", "/b?utm_source=mail", "/b", "/%D8%B3", "/س"]
    (tmp_path / "urls.txt").write_text("".join(f"https://shop.test{path}\n" for path in paths), encoding="utf-8")
    output = Output(tmp_path / "out", "https://shop.test")
    settings = Settings(out=str(output.folder), state=str(tmp_path / "state.db"), max_urls_per_file=3)
    assert run_build(str(tmp_path / "urls.txt"), settings).added == 5
    assert (list(output.entries()), output.errors()) == (["/%D8%B3", "/a,b", "/b", "/c", "/it's?a=1&b=2"], [])
    assert run_build(str(tmp_path / "urls.txt"), settings).written == []


def test_a_new_machine_takes_the_dates_from_the_live_sitemap(site, mapper, clock):
    site.pages(2)
    mapper.crawl()
    clock.advance(days=1)
    site.page("/page-1", text="A new text, in other words than before.")
    dates = mapper.crawl().lastmods()
    site.routes |= {f"/{name}": Answer(data, content_type="application/xml") for name, data in mapper.files().items()}
    shutil.rmtree(mapper.folder)
    mapper.state.unlink()
    assert dates["/page-1"]
    assert (mapper.crawl().lastmods(), site.hits["/sitemap.xml"]) == (dates, 1)


def test_no_file_passes_the_byte_limit(site, mapper):
    paths = site.pages(40, body="".join(f'<img src="/{n}.png">' for n in range(60)))
    mapper.crawl(max_bytes_per_file=1024, no_gzip=True, format=["txt", "rss"])
    assert max(len(data) for name, data in mapper.files().items() if name != "sitemap.xml") <= 1024
    assert mapper.listed() == set(paths)
    assert sum(data.count(b"\n") for name, data in mapper.files().items() if name.endswith("txt")) == 41


def test_further_indexes(site, mapper, monkeypatch):
    monkeypatch.setattr(write, "CHUNKS_PER_INDEX", 2)
    site.pages(4)
    names = [url.rpartition("/")[2] for url in mapper.crawl(max_urls_per_file=1).summary.sitemap_urls]
    assert names == ["sitemap.xml", "sitemap-index-00002.xml", "sitemap-index-00003.xml"]
    assert [len(list(sitemapper.read(mapper.folder / name))) for name in names] == [2, 2, 1]
    mapper.state.unlink()
    assert mapper.crawl(max_urls_per_file=1).summary.written == []
    monkeypatch.setattr(write, "MAX_INDEXES", 2)
    with pytest.raises(PublishError, match="more than 2 index files"):
        mapper.crawl(max_urls_per_file=1)


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-00001.xml.gz", "sitemap.txt"])
def test_a_strangers_file_needs_force(site, mapper, name):
    site.pages(1)
    mapper.folder.mkdir()
    theirs = {name: b"theirs", "sitemap-00009.xml.gz": b"theirs too"}
    for each, data in theirs.items():
        (mapper.folder / each).write_bytes(data)
    with pytest.raises(PublishError, match=f"{name} was not written by Sitemapper"):
        mapper.crawl(format="txt")
    assert mapper.files() == theirs
    assert mapper.crawl(format="txt", force=True).files()["sitemap-00009.xml.gz"] == b"theirs too"


def test_an_edited_index_cannot_have_other_files_deleted(site, mapper):
    site.pages(1)
    index = mapper.crawl(format="txt").folder / "sitemap.xml"
    (mapper.folder / "index.html").write_text("home")
    index.write_text(index.read_text().replace("sitemap.txt", "index.html ../state.db"))
    assert "index.html" in mapper.crawl().files()
    assert mapper.state.exists()


def test_files_are_readable_whatever_the_umask(site, mapper):
    site.pages(1)
    umask = os.umask(0o077)
    try:
        mapper.crawl()
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in (mapper.folder, *mapper.folder.iterdir())} == {0o755, 0o644}


def test_the_state_stays_out_of_the_web_root(site, mapper):
    with pytest.raises(InputError, match="would be served"):
        mapper.crawl(state=mapper.folder / "state.db")


def test_the_writer_on_its_own(tmp_path):
    output = Output(tmp_path / "out", "https://shop.test")

    def write(count):
        with SitemapWriter(output.folder, "https://shop.test", max_urls_per_file=2) as writer:
            for number in range(count):
                writer.add(Entry(f"https://shop.test/س{number}", lastmod=date(2024, 1, 2)))

    write(5)
    assert (len(output.chunks()), output.lastmods()["/%D8%B34"], output.errors()) == (3, "2024-01-02", [])
    write(3)
    before = output.files()
    assert len(before) == 3
    with pytest.raises(InputError, match="cannot be empty"):
        write(0)
    with pytest.raises(InputError, match="absolute"), SitemapWriter(output.folder, "https://shop.test") as writer:
        writer.add("https://shop.test/fine")
        writer.add("/relative")
    assert output.files() == before


@pytest.mark.parametrize("is_gzipped", [True, False])
def test_the_writer_refuses_a_large_loss(tmp_path, is_gzipped):
    output = Output(tmp_path / "out", "https://shop.test")

    def write(count, **options):
        with SitemapWriter(output.folder, output.origin, max_urls_per_file=30, gzip=is_gzipped, **options) as writer:
            for number in range(count):
                writer.add(f"https://shop.test/{number}")
        return len(output.listed())

    write(100)
    before = output.files()
    with pytest.raises(PublishError, match="79 would replace the 100 URLs"):
        write(79)
    assert output.files() == before
    assert [write(80), write(40, max_loss=50), write(1, force=True)] == [80, 40, 1]


def flat_lastmods(mapper):
    root = etree.parse(mapper.folder / "sitemap.xml").getroot()
    assert root.tag.endswith("urlset")
    return {url.findtext("{*}loc").removeprefix(mapper.origin): url.findtext("{*}lastmod") for url in root}


def test_switching_to_and_from_flat_keeps_dates_and_leaves_no_file_behind(site, mapper):
    site.pages(5, headers=OLD)
    dates = mapper.crawl(max_urls_per_file=2).lastmods()
    assert flat_lastmods(mapper.crawl(flat=True, format="txt")) == dates
    assert set(mapper.files()) == {"sitemap.xml", "sitemap.txt"}
    assert not mapper.errors()
    assert mapper.crawl(flat=True, format="txt").summary.written == []
    assert mapper.crawl().lastmods() == dates
    assert set(mapper.files()) == {"sitemap.xml", *mapper.chunks()}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_urls_per_file": 20}, "at most 20 URLs"),
        ({"max_bytes_per_file": 1024}, "at most 1,024 bytes"),
        ({"news_name": "Daily"}, "news"),
        ({"rule": [{"match": "/page-1", "section": "first"}]}, "section"),
    ],
)
def test_what_does_not_fit_in_a_flat_file_gets_an_index(site, mapper, caplog, settings, cause):
    paths = site.pages(20)
    assert mapper.crawl(flat=True, **settings).listed() == set(paths)
    [warning] = [message for message in caplog.messages if "--flat" in message]
    assert cause in warning


@pytest.mark.parametrize("state_is", ["lost", "from a backup"])
def test_a_flat_file_gives_its_dates_back_to_the_state(site, mapper, clock, state_is):
    site.pages(3)
    backup = mapper.crawl(flat=True).state.read_bytes()
    clock.advance(days=2)
    site.page("/page-1", text="A new text, in other words than before.")
    dates = flat_lastmods(mapper.crawl(flat=True))
    assert dates["/page-1"]
    if state_is == "lost":
        mapper.state.unlink()
    else:
        mapper.state.write_bytes(backup)
    clock.advance(days=2)
    assert flat_lastmods(mapper.crawl(flat=True)) == dates


def test_a_newcomer_passes_full_files_in_one_search(tmp_path, monkeypatch):
    source, settings = tmp_path / "urls.txt", {"out": str(tmp_path / "out"), "state": str(tmp_path / "state.db")}
    source.write_text(urls := "".join(f"https://example.com/{n:04}\n" for n in range(2_000)))
    run_build(str(source), Settings(max_urls_per_file=50, **settings))
    source.write_text(urls + "https://example.com/last\n")
    place, steps = Chunks._place_newcomers, []

    def counted(chunks, section):
        chunks._db.set_progress_handler(lambda: steps.append(1), 2_000)
        place(chunks, section)
        chunks._db.set_progress_handler(None, 0)

    monkeypatch.setattr(Chunks, "_place_newcomers", counted)
    summary = run_build(str(source), Settings(max_urls_per_file=50, **settings))
    assert summary.written == ["sitemap-00041.xml.gz", "sitemap.xml"]
    assert len(steps) < 20  # SQLite's steps for each URL. A search for each of the 40 files takes hundreds.
