"""Findings that tell an owner what to mend, and no more."""

import json

import pytest

from sitemapper.auditor.coverage import UnseenLinks
from sitemapper.auditor.orphans import is_further_page
from sitemapper.auditor.report import Orphan, with_further_pages
from sitemapper.auditor.reports.data import write_json
from tests.support.site import words

NOINDEX = '<meta name="robots" content="noindex">'


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def versions(**paths):
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{path}">' for code, path in paths.items())


def give_sitemap(site, *paths):
    site.text("/sitemap.xml", "\n".join(map(site.url, paths)))


@pytest.fixture
def short(site):
    return lambda url: url and url.removeprefix(site.origin)


@pytest.fixture(params=["json", "csv", "retyped.csv"])
def baseline(request, mapper, tmp_path):
    def audit():
        report = mapper.audit(csv=tmp_path / "old.csv")
        with (tmp_path / "old.json").open("w") as stream:
            write_json(report, stream)
        header, _, rows = (tmp_path / "old.csv").read_bytes().partition(b"\n")
        (tmp_path / "old.retyped.csv").write_bytes(header.title().replace(b"_", b" ") + b"\n" + rows)
        return tmp_path / f"old.{request.param}"

    return audit


def test_clicked_pages_that_may_not_be_indexed(site, mapper, short, tmp_path):
    site.page("/", ["/hidden", "/quiet"])
    site.page("/hidden", head=NOINDEX)
    site.page("/quiet", head=NOINDEX)
    site.page("/copy", head=canonical("/"))
    site.text("/robots.txt", "User-agent: *\nDisallow: /shut")
    clicks = {"/": 900, "/hidden": 5, "/quiet": 0, "/copy": 60, "/shut": 7}
    (export := tmp_path / "Pages.csv").write_text(
        "Top pages,Clicks\n" + "".join(f"{site.url(path)},{count}\n" for path, count in clicks.items())
    )
    assert [
        (short(it.url), it.reason, it.clicks, short(it.target)) for it in mapper.audit(urls=export).unindexable
    ] == [
        ("/copy", "canonical", 60, "/"),
        ("/shut", "robots", 7, None),
        ("/hidden", "noindex", 5, None),
    ]
    assert mapper.audit().checked["unindexable"] == "none"


def test_tags_that_search_engines_will_ignore(site, mapper, short):
    heads = {
        "/dead": canonical("/nowhere"),
        "/ping": canonical("/pong"),
        "/pong": canonical("/ping"),
        "/two": canonical("/en") + canonical("/fa"),
        "/ftp": canonical("ftp://shop.test/"),
        "/both": canonical("/nowhere") + versions(en="/both", fa="/fa"),
        "/uk": versions(**{"en-UK": "/uk"}),
        "/twice": versions(en="/twice") + versions(EN="/en"),
        "/stale": versions(fa="/moved"),
        "/copy": canonical("/en"),
        **dict.fromkeys(["/en", "/fa"], versions(en="/en", fa="/fa", **{"x-default": "/moved"})),
    }
    site.page("/", heads)
    site.redirect("/moved", "/fa")
    for path, head in heads.items():
        site.page(path, head=head)
    assert [(short(it.url), it.tag, it.problem, short(it.target)) for it in mapper.audit().bad_tags] == [
        ("/both", "canonical", "dead_target", "/nowhere"),
        ("/both", "hreflang", "not_returned", "/fa"),
        ("/dead", "canonical", "dead_target", "/nowhere"),
        ("/ftp", "canonical", "bad_url", None),
        ("/ping", "canonical", "loop", "/pong"),
        ("/pong", "canonical", "loop", "/ping"),
        ("/stale", "hreflang", "dead_target", "/moved"),
        ("/twice", "hreflang", "conflict", "/en"),
        ("/two", "canonical", "conflict", None),
        ("/uk", "hreflang", "bad_code", "/uk"),
    ]


def test_a_copy_in_the_sitemap_is_a_doubt_that_can_fail_the_audit(site, command):
    site.page("/", ["/tea", "/tea?print=1", "/tea?mail=1"])
    for path in ("/tea", "/tea?print=1", "/tea?mail=1"):
        site.page(path, text=words("tea"))
    give_sitemap(site, "/", "/tea", "/tea?print=1")
    report = json.loads(command.run("audit", site.url(), "--json", "--fail-on", "doubts", exit=1).stdout)
    assert [(it["url"], it["rule"], it["named_by"], it["target"]) for it in report["doubts"]] == [
        (site.url("/tea?print=1"), "same_content", ["sitemap"], site.url("/tea"))
    ]
    assert (report["stale"], sum(row["count"] for row in report["kinds"])) == ([], 4)


def test_a_broken_link_with_no_text_is_called_so(site, command):
    site.page("/", text='Tea. <a href="/dead"><img src="/cup.png"></a>')
    assert f"(404; a link with no text on {site.url()})" in command.run("audit", site.url()).stdout


def test_a_broken_link_says_where_its_redirect_ends(site, mapper, short):
    site.page("/", ["/dead", "/old"])
    site.redirect("/old", "/newer")
    assert [(short(it.url), short(it.target)) for it in mapper.audit().broken] == [("/dead", None), ("/old", "/newer")]


def test_progress_adds_up_and_a_linked_orphan_is_nothing_new(site, mapper, baseline, short):
    site.page("/", ["/a", "/b", "/private"])
    site.page("/a", ["/mended", "/still"], head=canonical("/nowhere"))
    site.page("/b", ["/hidden-from-us"])
    site.page("/lost")
    site.text("/robots.txt", "User-agent: *\nDisallow: /private")
    give_sitemap(site, "/", "/a", "/lost")
    old = baseline()
    site.page("/", ["/a", "/b", "/lost"])
    site.page("/a", ["/still"], head=versions(fa="/lost"))
    site.text("/robots.txt", "User-agent: *\nDisallow: /b")
    report = mapper.audit(baseline=old)
    assert [(short(it.url), it.was) for it in report.fixed] == [
        ("/a", "bad_tags"),
        ("/lost", "orphans"),
        ("/mended", "broken"),
    ]
    since = report.progress
    assert (since.before, since.fixed, since.remaining, since.unsettled, since.new) == (6, 3, 1, 2, 1)
    assert (since.date, report.complete, report.new["single_link"]) == (report.finished.date(), True, 0)


def test_an_archives_further_pages_are_under_its_first(site, mapper, command, short):
    archive = ["/archive/", *(f"/archive/page/{number}" for number in range(2, 13))]
    site.page("/")
    for at, path in enumerate(archive):
        site.page(path, [*archive[max(0, at - 1) : at + 2], "/story"])
    site.page("/story")
    give_sitemap(site, *archive)
    report = mapper.audit()
    assert [(short(it.url), short(it.under)) for it in report.orphans] == [
        ("/archive/", None),
        *((path, "/archive/") for path in archive[1:]),
        ("/story", None),
    ]
    assert list(report.orphan_kinds.values()) == [11, 1, 1]
    summary = command.run("audit", site.url()).stdout
    assert ("leads to 11 further pages" in summary, site.url(archive[1]) in summary) == (True, False)


@pytest.mark.parametrize(
    ("key", "linked_from", "first", "expected"),
    [
        ("/news?page=2", "/news", "/news", True),
        ("/news/page2.html", "/news/index.html", "/news/index.html", True),
        ("/list.php?p=3", "/list.php?p=2", "/list.php?p=1", True),
        ("/newsletter-2", "/news", "/news", False),
        ("/news/tea", "/news", "/news", False),
        ("/item?id=9", "/item?id=4", "/item?id=4", False),
    ],
)
def test_what_continues_a_page(key, linked_from, first, expected):
    assert is_further_page(key, linked_from, first) is expected


def test_folding_hides_no_new_orphan():
    orphans = [Orphan("/a", "", [], 0, is_new=False)]
    orphans += [Orphan(url, "", [], 0, under="/a", is_new=url == "/a/2") for url in ("/a/2", "/a/3")]
    assert {first.url: further for first, further in with_further_pages(orphans)} == {"/a/2": [], "/a": ["/a/3"]}


def test_an_orphan_is_to_be_linked_from_the_list_of_its_kind_or_its_category(site, mapper, short):
    site.page("/", ["/catalogue", "/recipes", "/about"])
    site.page("/catalogue", ["/item/1", "/item/2", "/about"])
    for path in ("/item/1", "/item/2", "/item/3", "/recipes", "/about"):
        site.page(path, ["/", "/about"])
    site.page("/masala-chai", ["/", "/about", "/recipes"])
    give_sitemap(site, "/item/3", "/masala-chai")
    assert [[*map(short, it.link_from)] for it in mapper.audit().orphans] == [["/catalogue"], ["/recipes"]]


def test_any_number_of_closed_folders_and_sampled_kinds_count():
    unseen = UnseenLinks({f"/shut-{n}/" for n in range(900)}, [*(f"/cal-{n}/*" for n in range(900)), "/*/چای"])
    keys = ["/shut-899/a/b", "/cal-899/7", "/a/%DA%86%D8%A7%DB%8C", "/shut-900/a", "/cal-900/7"]
    assert list(map(unseen.may_lead_to, keys)) == [True, True, True, False, False]
