"""A built site is read from disk as a static host would serve it."""

import asyncio
import io
import os
from pathlib import Path

import pytest

import sitemapper
from crawler import InputError
from crawler.fetch.folder import SiteFolder
from crawler.fetch.reply import Request
from crawler.settings import names_folder
from sitemapper.configuration import load_settings
from tests.support.command import Output
from tests.support.site import Answer, document, words

ORIGIN = "https://docs.test"


def write(folder, pages):
    """`pages` maps a file's name to its links."""
    for name, links in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(document(words(name), links), encoding="utf-8")


@pytest.fixture
def public(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "public", {"index.html": ["guide/", "about"], "guide/index.html": [], "about.html": []})
    return Path("public")


def crawl(url="./public", public_url=ORIGIN, **settings):
    summary = asyncio.run(sitemapper.generate(url, public_url=public_url, out="public", **settings))
    return summary, Output(Path("public"), "/".join(public_url.split("/")[:3]))


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/", "index.html"),
        ("/about", "about.html"),
        ("/about.html?x=1", "about.html"),
        ("/about/", 404),
        ("/about.html/", 404),
        ("/guide/", "guide/index.html"),
        ("/guide?x=1", "/guide/?x=1"),
        ("/both", "both.html"),
        ("/both/", "both/index.html"),
        ("/old/", "old/index.htm"),
        ("/v1.2", "v1.2"),
        ("/%D8%B3%D9%84%D8%A7%D9%85%20x", "/%D8%B3%D9%84%D8%A7%D9%85%20x/"),
        ("/%d8%b3%d9%84%d8%a7%d9%85%20x/", "سلام x/index.html"),
        ("/no-index/", 404),
        ("/no-index", 404),
        ("/latest/", "guide/index.html"),
        ("/..%2Fpublic-not/index.html", 404),
        ("/linked-out/", 404),
        ("/linked-out.html", 404),
        ("/loop", 404),
        ("/pipe.html", 404),
        ("/a%00b", 404),
        ("/%FF", 404),
        pytest.param("/" + "a" * 300, 404, id="long"),
    ],
)
def test_answers_as_github_pages(public, path, answer):
    (public / ".nojekyll").touch()
    names = ["both.html", "both/index.html", "old/index.htm", "v1.2", "سلام x/index.html", "no-index/a.html"]
    write(public, dict.fromkeys([*names, "../public-not/index.html"], ()))
    links = {"latest": "guide", "linked-out": "../public-not", "linked-out.html": "../public-not/index.html"}
    for name, target in {**links, "loop": "loop"}.items():
        (public / name).symlink_to(target)
    os.mkfifo(public / "pipe.html")
    check_answer(public, path, answer)


def check_answer(public, path, answer):
    """`answer` is 404, the path that it redirects to, or the file that it serves."""
    reply = SiteFolder(public, ORIGIN + "/").answer(Request(ORIGIN + path))
    if answer == 404:
        assert (reply.status, reply.reason) == (404, "not_found")
    elif answer.startswith("/"):
        assert (reply.status, reply.location) == (301, ORIGIN + answer)
    else:
        assert (reply.is_html, reply.body) == (True, (public / answer).read_bytes())


@pytest.mark.parametrize(
    ("mark", "path", "answer"),
    [
        (None, "/guide", "guide/index.html"),
        (None, "/about/", "about.html"),
        (None, "/about.html", "about.html"),
        (None, "/relative", "/relative/"),
        ("_headers", "/guide", "/guide/"),
        ("_headers", "/guide/index.html", "/guide/"),
        ("_headers", "/index.html", "/"),
        ("_redirects", "/about.html?x=1", "/about?x=1"),
        ("_redirects", "/about/", "/about"),
        ("_redirects", "/own", "own/index.html"),
        ("CNAME", "/own", "own/index.html"),
        ("CNAME", "/guide", "/guide/"),
    ],
)
def test_the_spelling_goes_by_the_canonical_then_the_hosts_files_then_the_link(public, mark, path, answer):
    write(public, {"relative/index.html": ["intro.html"], "own/index.html": []})
    (public / "own/index.html").write_text(document("Own", ["x"], head=f'<link rel="canonical" href="{ORIGIN}/own">'))
    (public / (mark or "other")).touch()
    check_answer(public, path, answer)


REDIRECTS = """\ufeff# The blog has moved\r
/blog/:year/:slug  /posts/:slug/:year\r
/blog/*\t/posts/:splat 301 # for good\r
/old/ /about\r
/قدیم /about\r
/about /guide/\r
/guide/ /about 301!\r
/german /about 302 Language=de\r
/secret/* /404.html 404\r
https://docs.pages.dev/* https://docs.test/:splat 301!\r
/app/* /index.html 200\r
"""


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/blog/2024/tea", "/posts/tea/2024"),
        ("/blog/tea/?page=2", "/posts/tea/?page=2"),
        ("/blog", "/posts/"),
        ("/old", "/about"),
        ("/%D9%82%D8%AF%DB%8C%D9%85", "/about"),
        ("/about", "about.html"),
        ("/guide/", "/about"),
        ("/german", 404),
        ("/secret/plan", 404),
        ("/app/maps", "index.html"),
        ("/", "index.html"),
    ],
)
def test_a_redirects_file(public, path, answer):
    (public / "_redirects").write_bytes(REDIRECTS.encode())
    check_answer(public, path, answer)


def test_a_section_that_a_rule_closes_is_asked_once_and_slows_nothing(public):
    names = [f"shop/{number}" if number % 4 == 0 else f"{number}.html" for number in range(60)]
    write(public, {"index.html": names, **{name: [] for name in names if "/" not in name}})
    (public / "_redirects").write_text("/shop/* /closed.html 503")
    summary, _ = crawl(max_time=10)
    assert (summary.complete, summary.listed, summary.left_out["server_error"]) == (True, 46, 15)
    assert summary.requests < 120


def test_a_headers_file_marks_pages_noindex(public):
    names = ["thanks.html", "drafts/a/index.html", "drafts/ready.html", "guide/index.html"]
    write(public, {"index.html": [f"/{name}" for name in names], **dict.fromkeys(names, ())})
    noindex = ["/thanks.html", "/drafts/*", "https://:project.pages.dev/*"]
    rules = "".join(f"{pattern}\n  # Not yet\n  X-Robots-Tag: noindex\n" for pattern in noindex)
    (public / "_headers").write_text(rules + "/drafts/ready\n  ! X-Robots-Tag\n")
    assert crawl()[1].listed() == {"/", "/guide/", "/drafts/ready"}


def test_a_page_is_listed_once_and_is_no_orphan_under_another_spelling(public):
    write(public, {"index.html": ["/guide", "/about/"]})
    assert crawl()[1].listed() == {"/", "/guide", "/about/"}
    assert not asyncio.run(sitemapper.audit(public, public_url=ORIGIN)).orphans


def test_a_file_is_read_up_to_the_limit(public):
    into = io.BytesIO()
    reply = SiteFolder(public, ORIGIN + "/").answer(Request(ORIGIN + "/", max_bytes=9, into=into))
    assert (into.getvalue(), reply.is_cut_short) == (b"<!doctype", True)


def test_robots_txt_holds_but_not_its_delay_and_documents_are_dated(public):
    write(public, {"index.html": ["about", "guide/", "a.docx", "a.zip"]})
    (public / "a.docx").write_bytes(b"PK")
    (public / "a.zip").write_bytes(b"PK")
    (public / "robots.txt").write_text("User-agent: *\nDisallow: /about\nCrawl-delay: 86400")
    assert crawl(rate=0.001)[1].lastmods() == {"/": None, "/guide/": None, "/a.docx": None}
    (public / "a.docx").write_bytes(b"PK, edited")
    assert crawl()[1].lastmods()["/a.docx"]


def test_a_rebuild_in_another_place_dates_only_the_edited_page(public):
    assert crawl(public)[1].lastmods() == {"/": None, "/guide/": None, "/about": None}
    write(Path("build-2"), {"index.html": ["guide/", "about"], "guide/index.html": []})
    Path("build-2/about.html").write_text(document(words("edited")))
    summary, output = crawl("build-2/")
    assert [path for path, day in output.lastmods().items() if day] == ["/about"]
    assert (summary.added, summary.changed) == (0, 1)


def test_the_public_address_may_have_a_folder(public):
    write(public, {"about.html": ["/elsewhere"]})
    summary, _ = crawl(public_url=ORIGIN + "/project", format="txt")
    assert summary.listed == 3
    assert {entry.loc for file in public.glob("sitemap*.txt*") for entry in sitemapper.read(file)} == {
        f"{ORIGIN}/project/{path}" for path in ("", "guide/", "about")
    }


def test_the_live_sitemap_is_adopted_and_nothing_else_is_asked_of_the_site(public, site):
    entry = f"<url><loc>{site.url('/about')}</loc><lastmod>2020-02-03</lastmod></url>"
    urlset = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entry}</urlset>'
    site.routes["/sitemap.xml"] = Answer(urlset, content_type="text/xml")
    _, output = crawl(public_url=site.origin, adopt=site.url("/sitemap.xml"))
    assert output.lastmods()["/about"].startswith("2020-02-03")
    assert set(site.hits) == {"/sitemap.xml"}


def test_an_audit_takes_the_folder_for_its_docroot(public):
    write(public, {"forgotten.html": ["/"]})
    report = asyncio.run(sitemapper.audit(public, public_url=ORIGIN))
    assert [orphan.url for orphan in report.orphans] == [ORIGIN + "/forgotten.html"]


def test_a_config_file_names_the_folder_from_its_own_place(tmp_path):
    (tmp_path / "site.toml").write_text('url = "./public"')
    assert load_settings({}, str(tmp_path / "site.toml")).folder == tmp_path / "public"


@pytest.mark.parametrize(
    ("url", "public_url", "message"),
    [
        ("./public", None, "--public-url"),
        ("./dist", ORIGIN, "no folder dist"),
        (".", ORIGIN, "no index.html"),
    ],
)
def test_mistakes_are_named(public, url, public_url, message):
    with pytest.raises(InputError, match=message):
        crawl(url, public_url)


@pytest.mark.parametrize("url", [".", "./x", "../x", "/srv/www", "~/www", r".\x", r"C:\www", "public/", "public/guide"])
def test_paths(public, url):
    assert names_folder(url)


@pytest.mark.parametrize(
    "url", ["public", "intranet/wiki", "shop.test/", "localhost:80/a", "http://public/", "//a.test"]
)
def test_hosts(public, url):
    Path("shop.test").mkdir()
    assert not names_folder(url)
