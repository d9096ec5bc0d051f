"""Sections, the site map for people, and the transform hook."""

import asyncio
from datetime import timedelta

import pytest
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from crawler.options import check
from sitemapper import InputError, PublishError
from sitemapper.jobs.generating import run_crawl
from sitemapper.settings import Settings
from tests.support.site import Answer

OLD = {"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"}


def sizes(mapper):
    return {name.removesuffix(".xml.gz"): len(chunk) for name, chunk in mapper.chunks().items()}


def test_each_section_has_its_own_files_and_a_move_keeps_the_date(site, mapper):
    site.pages(5)
    mapper.crawl()
    site.page("/page-0", text="Edited")
    dates = mapper.crawl().lastmods()
    rules = [{"match": "/page-0", "section": "blog-2024"}, {"match": "/page", "section": "products", "priority": 1}]
    mapper.crawl(rule=rules, max_urls_per_file=3)
    assert sizes(mapper) == {
        "sitemap-00001": 1,
        "sitemap-blog-2024-00001": 1,
        "sitemap-products-00001": 3,
        "sitemap-products-00002": 1,
    }
    assert (mapper.lastmods(), mapper.summary.changed, mapper.errors()) == (dates, 0, [])
    mapper.state.unlink()
    assert mapper.crawl(rule=rules, max_urls_per_file=3).summary.written == []
    assert (set(mapper.crawl().files()), mapper.lastmods()) == ({"sitemap.xml", "sitemap-00001.xml.gz"}, dates)


@pytest.mark.parametrize(
    "name", ["", "../x", "Products", "a b", "a.b", "a--b", "2024", "خبر", "news", "index", "a" * 41]
)
def test_a_section_name_must_suit_a_file_name(name):
    with pytest.raises(InputError, match="section"):
        check(Settings, {"rule": [{"match": "/", "section": name}]})


def html(mapper, name="sitemap.html"):
    return LexborHTMLParser((mapper.folder / name).read_text(encoding="utf-8"))


def test_the_html_site_map_groups_titles_as_text(site, mapper):
    titles = {"/blog/a": "<script>x</script>", "/blog/b": "چای سبز", "/about/": "دربارهٔ ما", "/p/1": "قوری چینی"}
    site.page("/", [*titles, "/untitled"], head="<title>چایخانه</title>")
    for path, title in titles.items():
        site.page(path, head=f"<title>{title.replace('<', '&lt;')} | چایخانه</title>")
    site.page("/untitled")
    page = html(mapper.crawl(format="html", rule=[{"match": "/p/", "section": "products"}]))
    shown = [node.text().strip() for node in page.css("h1, h2, li")]
    assert shown == [
        *("چایخانه", "چایخانه", "/untitled", "دربارهٔ ما"),
        *("Blog", "<script>x</script>", "چای سبز"),
        *("Products", "قوری چینی"),
    ]
    assert (page.css_first("html").attributes["dir"], page.css("script")) == ("rtl", [])


def test_the_html_site_map_is_sorted_under_readable_headings(site, mapper):
    titles = {"/a/": "Teas", "/a/1": "Tin 10", "/a/2": "tin 9", "/a/3": "Éclair", "/a/4": "چای", "/a/5": "Éclair"}
    titles |= {"/help-centre/x": "Returns", "/fa/": "وبلاگ", "/fa/1": "یاس", "/fa/2": "تازه", "/fa/3": "پونه"}
    site.page("/", titles, head="<title>Home | The Tea House</title>")
    for path, title in titles.items():
        site.page(path, head=f"<title>{title} | The Tea House</title>")
    page = html(mapper.crawl(format="html"))
    groups = {link.text(): page.css_first(link.attributes["href"]) for link in page.css("nav a")}
    assert [(name, it.attributes["dir"], [a.text() for a in it.css("li a")]) for name, it in groups.items()] == [
        ("Help centre", "ltr", ["Returns"]),
        ("Teas", "ltr", ["Éclair", "Éclair", "tin 9", "Tin 10", "چای"]),
        ("وبلاگ", "rtl", ["پونه", "تازه", "یاس"]),
    ]
    assert [node.text().strip() for node in groups["Teas"].css("small, li[dir=rtl]")] == ["/a/3", "/a/5", "چای"]
    assert (page.css_first("h1").text(), page.css_first("h2 a").attributes["href"]) == (
        "The Tea House",
        site.url("/a/"),
    )


def test_a_large_html_site_map_is_split_and_every_page_is_reached(site, mapper):
    paths = site.pages(6)
    mapper.crawl(format="html", max_urls_per_file=3)
    parts = [link.attributes["href"] for link in html(mapper).css("nav a")]
    assert parts == ["sitemap-00001.html", "sitemap-00002.html", "sitemap-00003.html"]
    assert [link.attributes["href"] for part in parts for link in html(mapper, part).css("li a")] == list(
        map(site.url, paths)
    )
    assert {link.attributes["href"] for link in html(mapper, parts[1]).css("nav a")} == {"sitemap.html", *parts[::2]}
    assert [name for name in mapper.crawl(format="html").files() if name.endswith("html")] == ["sitemap.html"]


@pytest.fixture
def transformed(site, mapper):
    def crawl(transform):
        settings = Settings(url=site.url(), out=str(mapper.folder), state=str(mapper.state), retries=0)
        mapper.summary = asyncio.run(run_crawl(settings, transform=transform))
        return mapper

    return crawl


def test_transform_never_gets_its_own_output(site, transformed):
    def transform(entry):
        if entry.title == "Secret":
            return None
        return replace(entry, loc=entry.loc + "x", lastmod=entry.lastmod + timedelta(days=1), priority=0.3)

    site.pages(3, headers=OLD)
    site.page("/page-2", head="<title>Secret</title>")
    mapper = transformed(transform)
    assert mapper.lastmods() == dict.fromkeys(["/x", "/page-0x", "/page-1x"], "2024-01-03T03:04:05Z")
    site.routes["/page-1"] = Answer(status=500)
    assert (transformed(transform).summary.written, "/page-0x" in site.hits) == ([], False)
    assert transformed(None).lastmods()["/page-1"] == "2024-01-02T03:04:05Z"


def test_transform_leaves_no_repeat_and_no_unreturned_version(site, transformed):
    def transform(entry):
        moves = {"/fa": "/persian", "/copy": "/"}
        path = entry.loc.removeprefix(site.origin)
        return None if path == "/de" else replace(entry, loc=site.url(moves.get(path, path)))

    head = "".join(f'<link rel="alternate" hreflang="{code}" href="/{code}">' for code in ("en", "fa", "de"))
    site.page("/", ["/en", "/copy"])
    site.page("/copy")
    for path in ("/en", "/fa", "/de"):
        site.page(path, head=head)
    entries = transformed(transform).entries()
    links = {path: [link.get("href") for link in url.iterfind("{*}link")] for path, url in entries.items()}
    both = [site.url("/en"), site.url("/persian")]
    assert links == {"/": [], "/en": both, "/persian": both}


@pytest.mark.parametrize(
    ("transform", "error", "message"),
    [
        (lambda entry: entry if entry.loc.endswith("/") else None, PublishError, "3 transform"),
        (lambda entry: entry.loc, InputError, "returned a str"),
        (lambda entry: replace(entry, loc="https://other.test/"), InputError, "public_url"),
        (lambda entry: replace(entry, priority=7), InputError, "priority"),
        (lambda entry: 1 / 0, ZeroDivisionError, "zero"),
    ],
)
def test_a_faulty_transform_publishes_nothing(site, transformed, transform, error, message):
    site.pages(3)
    before = transformed(None).files()
    with pytest.raises(error, match=message):
        transformed(transform)
    assert (transformed(None).summary.written, transformed(None).files()) == ([], before)
