"""Dates through whole crawls."""

import random
import secrets
import shutil
from email.utils import formatdate

import pytest

from sitemapper import PublishError, SiteError
from tests.support.site import Answer, words
from tests.support.theme import prose, themed

PATHS = [f"/{words(number, 1)}" for number in range(30)]
JANUARY = {"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"}


def serve(site, side="", extra=lambda path: ""):
    for path in ["/", *PATHS]:
        site.routes[path] = lambda _, path=path: Answer(
            themed(path, prose(path, 3) + extra(path), side=side, menu=PATHS)
        )


def dated(mapper):
    return sorted(path for path, when in mapper.lastmods().items() if when)


@pytest.mark.parametrize("banner", ["<p>Free shipping over £40</p>", ""], ids=["changes", "goes"])
def test_a_banner_moves_no_date_however_few_pages_a_night_checks(site, mapper, clock, banner):
    serve(site, "<p>Free shipping over £50</p>")
    mapper.crawl()
    serve(site, banner, lambda path: "<p>It now has a lid.</p>" * (path == PATHS[7]))
    for _ in range(9):
        clock.advance(days=1)
        mapper.crawl(max_pages=8)
        assert sum(site.hits[path] for path in ["/", *PATHS]) <= 8
    assert dated(mapper) == [PATHS[7]]


def test_a_page_that_was_failing_when_the_banner_went_keeps_its_date(site, mapper):
    serve(site, prose("sale"))
    mapper.crawl()
    serve(site)
    site.routes[PATHS[0]] = Answer(status=500)
    mapper.crawl(retries=0)
    serve(site)
    assert dated(mapper.crawl()) == []


@pytest.mark.parametrize(
    "accident",
    [
        random.Random(1).randbytes(4000),
        "<title>Database Error</title><h1>Error establishing a database connection</h1>",
        themed("", "<p>Query failed. Try again.</p>", menu=PATHS, title=f"{PATHS[3]} | Tea House"),
    ],
    ids=["garbage", "bare error", "error in the theme"],
)
def test_one_bad_night_of_one_page_moves_no_date(site, mapper, clock, accident):
    serve(site)
    mapper.crawl()
    site.routes[PATHS[3]] = Answer(accident)
    assert (PATHS[3] in mapper.crawl().listed(), dated(mapper)) == (True, [])
    clock.advance(days=1)
    serve(site)
    assert dated(mapper.crawl()) == []


def test_a_page_that_stays_cut_down_is_edited(site, mapper, clock):
    serve(site)
    mapper.crawl()
    site.routes[PATHS[3]] = Answer(themed("Closed", "<p>This shop has closed for good.</p>", menu=PATHS))
    for _ in range(4):
        mapper.crawl()
        clock.advance(days=1)
    assert dated(mapper) == [PATHS[3]]


def test_one_pages_304_does_not_hide_the_noise_of_the_others(site, mapper):
    site.page("/", [*PATHS, "/imprint"])
    site.page("/imprint", headers={"ETag": '"1"'})
    for path in PATHS:
        site.routes[path] = lambda _, path=path: Answer(
            themed(path, prose(path), side=prose(secrets.token_hex())), headers={"ETag": secrets.token_hex()}
        )
    assert dated(mapper.crawl().crawl()) == []


def test_a_document_that_is_always_modified_now(site, mapper, clock):
    def download(request):
        head = (
            f"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\nLast-Modified: {formatdate(clock.now(), usegmt=True)}"
        )
        request.wfile.write(f"{head}\r\nConnection: close\r\n\r\n%PDF-1.4".encode())

    site.page("/", ["/terms.pdf"])
    site.routes["/terms.pdf"] = download
    mapper.crawl()
    clock.advance(days=1)
    assert mapper.crawl().lastmods() == {"/": None, "/terms.pdf": None}


def test_another_tools_1970_is_no_date(site, mapper, tmp_path):
    site.pages(1)
    entry = f"<url><loc>{site.url('/page-0')}</loc><lastmod>1970-01-01</lastmod></url>"
    (old := tmp_path / "old.xml").write_text(
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entry}</urlset>'
    )
    assert dated(mapper.crawl(adopt=str(old))) == []


@pytest.mark.parametrize("changed", [1, 8], ids=["an edit", "a deployment"])
def test_without_the_state_a_header_that_moved_on_one_page_tells_of_an_edit(site, mapper, changed):
    paths = site.pages(8, headers=JANUARY)
    before = mapper.crawl().lastmods()
    for path in paths[1:][:changed]:
        site.page(path, headers={"Last-Modified": "Mon, 03 Mar 2025 00:00:00 GMT"})
    mapper.state.unlink()
    assert [path for path, when in mapper.crawl().lastmods().items() if when != before[path]] == paths[1:2] * (
        changed == 1
    )


def test_a_new_machine_takes_the_dates_from_the_live_sitemap(site, mapper):
    site.pages(3)
    mapper.crawl()
    site.page("/page-0", text=words("new"))
    before = mapper.crawl().lastmods()
    site.routes |= {f"/{name}": Answer(data, content_type="application/xml") for name, data in mapper.files().items()}
    mapper.state.unlink()
    shutil.rmtree(mapper.folder)
    site.text("/robots.txt", f"Sitemap: {site.url('/sitemap.xml')}")
    for name in ("/sitemap.xml", "/sitemap-00001.xml.gz"):
        served, site.routes[name] = site.routes[name], Answer(status=502)
        with pytest.raises(SiteError, match="dates would be lost"):
            mapper.crawl(retries=0)
        site.routes[name] = served
    assert (mapper.crawl().lastmods(), dated(mapper)) == (before, ["/page-0"])


def test_a_cookie_does_not_blank_the_links_of_a_public_site(site, mapper):
    site.page("/", ["/author/ali1370x"])
    site.page("/author/ali1370x")
    assert mapper.crawl(cookie="user=ali1370x").listed() == {"/", "/author/ali1370x"}


@pytest.mark.parametrize(
    "given", [{"cookie": "lang=english; id={}"}, {"header": "Authorization: Bearer {}"}, {"auth": "ann:{}"}]
)
def test_a_secret_that_pages_echo_is_not_stored(site, mapper, given):
    secret = secrets.token_hex(6)

    def echo(request):
        sent = request.headers["Cookie"] or request.headers["Authorization"]
        return Answer(
            themed(request.path, f"<p>{sent} {secret}</p>", menu=["/english", "/panel"]), 200 if sent else 403
        )

    site.routes = {"/": echo, "/english": echo}
    site.redirect("/panel", f"/sso?ticket={secret}")
    assert mapper.crawl(**{name: value.format(secret) for name, value in given.items()}).listed() == {"/", "/english"}
    [(sample,)] = mapper.sql("SELECT body FROM sample_page")
    assert b" secret</p>" in sample
    assert not any(word.encode() in mapper.state.read_bytes() for word in (secret, "YW5uO"))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE pages SET links = CAST(substr(links, 1, 3) || x'7f' AS BLOB) WHERE length(links)",
        "UPDATE pages SET links = x'01'",
        "UPDATE pages SET details = x'c1'",
        "UPDATE outlines SET outline = x'0102'",
        "UPDATE published SET lastmod = 'x'",
    ],
)
def test_a_bad_byte_costs_one_run_at_most(site, mapper, caplog, damage):
    paths = site.pages(5)
    mapper.crawl().sql(damage)
    site.page(paths[1], text=words("new"))
    with pytest.raises(PublishError, match="Could not use the state"):
        mapper.crawl()
    assert [record.levelname for record in caplog.records if "is damaged" in record.message] == ["ERROR"]
    assert mapper.crawl().listed() == set(paths)


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ('<p>Before you fit the {name}, read <a href="{value}">the notes</a> with care.</p>', PATHS[0], PATHS[1]),
        ('<p>For a spare {name}, write to <a href="mailto:{value}@shop.test">our shop</a> today.</p>', "ann", "bob"),
        ('<img src="/assets/{name}-{value}.jpg">', "0a1b2c3d", "9f8e7d6c"),
    ],
    ids=["a link that the menu has too", "a mail address", "a picture's hash"],
)
def test_an_edit_that_changes_no_word(site, mapper, form, one, other):
    for edited in (None, PATHS[9]):
        serve(
            site, extra=lambda path, edited=edited: form.format(name=path[1:], value=other if path == edited else one)
        )
        mapper.crawl()
    assert dated(mapper) == [PATHS[9]]
