"""The audit of a site that has moved, and links from the owner's other hosts."""

import asyncio
import csv
import json
import shutil
from pathlib import Path

import pytest

from sitemapper import InputError, SiteError, audit
from sitemapper.auditor.successors import name_in, site_names, slug_of
from tests.format_1 import shop
from tests.support.site import Answer, LocalSite, words

NOINDEX = '<meta name="robots" content="noindex">'
NAMES = ["amber", "birch", "cedar", "delta", "ember", "flint", "grove", "heath", "inlet", "jetty", "knoll", "larch"]


@pytest.fixture
def listing(tmp_path):
    def write(*lines):
        (file := tmp_path / "old.csv").write_text("\n".join(lines))
        return str(file)

    return write


def problems(report):
    return {"/" + move.url.split("/", 3)[3]: move.problem for move in report.moves}


def suggestions(report, site):
    def short(url):
        return url.removeprefix(site.origin)

    return {short(move.url): (short(move.suggestion), move.evidence) for move in report.moves if move.suggestion}


def post(site, path, title, text, theme="Old"):
    banner = f"<div>This is the {theme} theme, which says the same long thing on every page of the site.</div>"
    site.page(path, text=text, head=f"<title>{title} | {theme} Site</title>", body=banner)


def blog(site, address, theme="Old"):
    site.routes.clear()
    site.page("/", map(address, NAMES))
    for name in NAMES:
        post(site, address(name), name, words(name), theme)


def test_each_old_address_gets_its_worst_problem(site, mapper, listing):
    site.pages(4)
    site.page("/hidden", head=NOINDEX)
    site.page("/copy", head='<link rel="canonical" href="/page-3">')
    site.text("/robots.txt", "User-agent: *\nDisallow: /closed")
    targets = {"/good": "/page-0", "/chain": "/good", "/sale": "/", "/index.html": "/", "/hide": "/hidden"}
    targets |= {"/loop": "/loop2", "/loop2": "/loop", "/dead": "/void", "/close": "/closed", "/to-copy": "/copy"}
    for path, target in targets.items():
        site.redirect(path, target)
    site.redirect("/soon", "/page-1", 302)

    report = mapper.audit(moved_from=listing(*targets, "/soon", "/gone", "/copy", "/page-2", "/skip"), exclude="/skip")

    assert problems(report) == {
        **dict.fromkeys(("/loop", "/loop2"), "loop"),
        **dict.fromkeys(("/dead", "/gone"), "lost"),
        **dict.fromkeys(("/hide", "/close", "/to-copy"), "to_unindexable"),
        **{"/chain": "chain", "/sale": "to_home", "/soon": "temporary", "/copy": "not_redirected"},
    }
    assert (report.moves_checked, report.arrivals.safe, report.checked["moves"]) == (14, 3, "partial")
    assert suggestions(report, site) == {"/copy": ("/page-3", "canonical")}


def test_the_old_host_has_its_own_rules_and_no_third_host_is_asked(site, other_site, mapper, listing):
    site.pages(3)
    other_site.text("/robots.txt", "User-agent: *\nDisallow: /closed")
    other_site.redirect("/a", site.url("/page-0"))
    other_site.page("/page-1")
    with LocalSite() as third:
        other_site.redirect("/away", third.url("/"))
        source = listing(*map(other_site.url, ("/a", "/page-1", "/closed", "/away")))

        report = mapper.audit(moved_from=source, cookie="s=secret", header="X-Key: secret", ignore_robots=True)

    assert problems(report) == {"/page-1": "not_redirected", "/closed": "to_unindexable", "/away": "to_unindexable"}
    assert suggestions(report, site) == {other_site.url("/page-1"): ("/page-1", "path")}
    assert (third.seen, other_site.hits["/closed"]) == ([], 0)
    assert not any("secret" in str(headers) for _, headers in other_site.seen)


def test_old_addresses_are_tried_on_a_staging_copy(site, other_site, mapper, listing):
    site.pages(2)
    site.redirect("/a", other_site.url("/page-0"))

    report = mapper.audit(public_url=other_site.origin, moved_from=listing(other_site.url("/a"), other_site.url("/b")))

    assert [(move.url, move.problem) for move in report.moves] == [(other_site.url("/b"), "lost")]
    assert (report.arrivals.safe, other_site.seen) == (1, [])


def test_an_old_address_outside_the_audited_folder_is_checked(site, mapper, listing):
    site.page("/docs/", ["/docs/a"])
    site.page("/docs/a")
    site.redirect("/manual/a", "/docs/a")

    report = mapper.audit("/docs/", moved_from=listing("/manual/a", "/manual/b"))

    assert (problems(report), report.arrivals.safe) == ({"/manual/b": "lost"}, 1)


def test_an_old_host_that_is_down_is_no_clean_report(site, other_site, mapper, listing):
    site.pages(1)
    other_site.otherwise = lambda _: None

    report = mapper.audit(moved_from=listing(other_site.url("/a"), other_site.url("/b")), retries=0)

    assert problems(report) == {"/a": "lost", "/b": "lost"}
    assert any(note.startswith("The old host fails, so 2 addresses") for note in report.notes)


@pytest.mark.parametrize("text", ["", "Top pages,Clicks", "<urlset></urlset>"])
def test_a_source_with_no_address_is_an_error(site, mapper, listing, text):
    site.pages(1)
    with pytest.raises(InputError, match=r"old\.csv"):
        mapper.audit(moved_from=listing(text))


def test_pages_are_matched_across_a_new_theme_and_only_with_evidence(site, mapper, tmp_path):
    blog(site, lambda name: f"/p/{NAMES.index(name)}")
    post(site, "/p/0", "Cook in Paris", words("job"))
    post(site, "/p/1", "Cook in Lyon", words("job"))
    mapper.crawl()
    blog(site, "/n/{}".format, theme="New")
    post(site, "/n/amber", "Cook in Paris", words("job"), "New")
    post(site, "/n/birch", "Cook in Nice", words("job"), "New")
    post(site, "/n/cedar", "Renamed", words("cedar"), "New")
    post(site, "/n/delta", "delta", words("rewritten"), "New")
    post(site, "/n/ember", "Unrelated", words("unrelated"), "New")

    report = mapper.audit(moved_from=mapper.state, redirect_map=tmp_path / "map.csv")

    expected = {f"/p/{number}": (f"/n/{name}", "content") for number, name in enumerate(NAMES) if number not in (1, 4)}
    assert suggestions(report, site) == expected | {"/p/3": ("/n/delta", "title")}
    rows = list(csv.DictReader((tmp_path / "map.csv").read_text().splitlines()))
    assert (len(rows), rows[0]) == (10, {"old": site.url("/p/0"), "new": site.url("/n/amber"), "evidence": "content"})


@pytest.mark.parametrize("force", [False, True])
def test_the_state_still_knows_the_old_site_after_a_crawl_of_the_new(site, mapper, force):
    blog(site, lambda name: f"/p/{NAMES.index(name)}")
    mapper.crawl()
    blog(site, "/n/{}".format)
    mapper.crawl(force=force, dry_run=not force, max_loss=100)

    assert len(suggestions(mapper.audit(moved_from=mapper.state), site)) == len(NAMES)


def test_a_last_segment_that_could_mean_two_pages_is_no_evidence(site, mapper, listing):
    paths = ["/blog/green-tea/", "/v1/install", "/v2/install", "/shop/cups"]
    site.page("/", paths)
    for path in paths:
        site.page(path)

    report = mapper.audit(moved_from=listing("/2019/Green_Tea.html", "/install", "/tag/cups", "/shop/cups"))

    assert suggestions(report, site) == {"/2019/Green_Tea.html": ("/blog/green-tea/", "last_segment")}


@pytest.mark.parametrize(
    ("path", "slug"),
    [
        ("/a/b-c/index.html", "b c"),
        ("/%DA%86%D8%A7%DB%8C/", "چای"),
        ("/page/2/", ""),
        ("/item.php?id=3", ""),
        ("/", ""),
    ],
)
def test_slug(path, slug):
    assert slug_of(path) == slug


def test_a_title_is_compared_without_the_sites_name():
    of_site = site_names(["Tea – Shop", "Shop | Cups", "Shop"])
    assert [name_in(title, of_site) for title in ("Green-Tea! – Shop", "Shop")] == ["green tea", ""]


@pytest.mark.parametrize("baseline", ["before.json", "before.csv"])
def test_the_command_counts_clicks_and_tracks_progress(site, other_site, command, listing, tmp_path, baseline):
    site.pages(2)
    other_site.redirect("/a", site.url("/page-0"))
    rows = (f"{other_site.url(path)},{clicks}" for path, clicks in (("/a", 5), ("/b", 1), ("/c", 30)))
    line = ("audit", site.url(), "--moved-from", listing("Top pages,Clicks", *rows), "--fail-on", "moves")
    before = command.run(*line, "--json", "--csv", tmp_path / "before.csv", exit=1).stdout
    (tmp_path / "before.json").write_text(before)
    other_site.redirect("/c", site.url("/page-1"))

    after = command.run(*line, "--baseline", tmp_path / baseline, "--html", tmp_path / "report.html").stdout

    assert [move["clicks"] for move in json.loads(before)["moves"]] == [30, 1]
    assert after.startswith("Old addresses that arrive safely: 2 of 3, with 35 of their 36 clicks.")
    assert f"{other_site.url('/c')}  (was in moves)" in after
    assert "arrive safely: <b>2</b> of 3." in (tmp_path / "report.html").read_text()


def test_links_from_another_host_count(site, other_site, mapper, listing):
    site.page("/")
    site.page("/offer", ["/terms"])
    site.page("/terms")
    site.page("/lost")
    other_site.page("/", ["/news", "/lost", "/sick"])
    other_site.page("/news", [site.url("/offer"), site.url("/typo")])
    other_site.routes["/sick"] = Answer(status=500)

    report = mapper.audit(urls=listing("/offer", "/lost"), linked_from=other_site.origin, auth="a:b", retries=0)

    assert mapper.paths(report.orphans) == ["/lost"]
    assert [(link.url, link.linked_from) for link in report.broken] == [(site.url("/typo"), [other_site.url("/news")])]
    assert report.checked["orphans"] == "partial"
    assert not any("Authorization" in headers for _, headers in other_site.seen)


def test_a_host_that_cannot_be_crawled_or_is_the_site_is_an_error(site, other_site, mapper):
    site.pages(1)
    with pytest.raises(SiteError, match="--linked-from: Cannot crawl"):
        mapper.audit(linked_from=other_site.origin)
    with pytest.raises(InputError, match="the audited site itself"):
        mapper.audit(linked_from=site.origin)


@pytest.mark.parametrize(("folder", "evidence"), [("format_1", "title"), ("format_2", "content")])
def test_the_state_of_an_earlier_version_says_what_its_pages_showed(site, tmp_path, folder, evidence):
    state = shutil.copy(Path(shop.__file__).parent.parent / folder / "state.db", tmp_path)
    shop.Shop(site, {"/": shop.page("/", links=["/n/1"]), "/n/1": shop.page("/dated")})

    report = asyncio.run(audit(shop.ORIGIN, proxy=site.origin, moved_from=state))

    found = [(move.url, move.suggestion, move.evidence) for move in report.moves if move.suggestion]
    assert found == [(f"{shop.ORIGIN}/dated", f"{shop.ORIGIN}/n/1", evidence)]
