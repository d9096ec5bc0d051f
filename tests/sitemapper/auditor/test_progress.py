"""From findings to a mended site: what to do first, and what has changed."""

import csv
from datetime import date

import pytest

from crawler.errors import InputError
from sitemapper.auditor.orphans import TitleIndex, section_paths
from sitemapper.auditor.reports.data import write_json
from tests.support.site import Answer

PERSON, CRAWLER = "Mozilla/5.0 (X11)", "Mozilla/5.0 (compatible; Googlebot/2.1)"


@pytest.fixture
def write(tmp_path):
    def write(name, *lines):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


def saved(report, path):
    with path.open("w") as stream:
        write_json(report, stream)
    return path


def line(path, status=200, agent=PERSON, day=2):
    return f'192.0.2.1 - - [{day:02}/Jan/2026:03:04:05 +0000] "GET {path} HTTP/1.1" {status} 5 "-" "{agent}"'


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_baseline_tells_new_from_known_and_fixed(site, mapper, write, tmp_path, form):
    site.page("/", ["/dead", "/mended"])
    for path in ("/a", "/b", "/c"):
        site.page(path)
    saved(mapper.audit(urls=write("urls", "/a", "/b"), csv=tmp_path / "old.csv"), tmp_path / "old.json")
    site.page("/", ["/a", "/dead", "/mended"])
    site.page("/mended")
    # No source names /b any more, which does not fix it.
    report = mapper.audit(urls=write("urls", "/c"), baseline=tmp_path / f"old.{form}")
    assert [(orphan.url, orphan.is_new) for orphan in report.orphans] == [
        (site.url("/b"), False),
        (site.url("/c"), True),
    ]
    assert [(fixed.url, fixed.was) for fixed in report.fixed] == [
        (site.url("/a"), "orphans"),
        (site.url("/mended"), "broken"),
    ]
    assert (report.new["orphans"], report.new["broken"]) == (1, 0)


def test_what_is_out_of_sight_is_not_fixed(site, mapper, write, tmp_path):
    site.page("/", ["/hub"])
    site.page("/hub", ["/dead"])
    for path in ("/a", "/b", "/c"):
        site.page(path)
    old = saved(mapper.audit(urls=write("urls", "/a", "/b", "/c")), tmp_path / "old.json")
    site.routes["/hub"] = site.routes["/a"] = Answer(status=500)
    report = mapper.audit(baseline=old, retries=0, ignore="/c")
    assert (list(report.fixed), report.ignored) == ([], 1)
    assert [(orphan.url, orphan.is_new) for orphan in report.unconfirmed] == [(site.url("/b"), False)]


@pytest.mark.parametrize("content", ["", "https://shop.test/", '{"listed": 3}'])
def test_a_baseline_must_be_a_report(site, mapper, write, content):
    site.page("/")
    with pytest.raises(InputError, match="is not an audit's report"):
        mapper.audit(baseline=write("old.json", content))


def test_fail_on_counts_only_new_findings(site, mapper, command, tmp_path):
    site.page("/", ["/dead"])
    flags = "--baseline", saved(mapper.audit(), tmp_path / "old.json"), "--fail-on", "broken"
    assert ": 1, 0 new" in command.run("audit", site.url(), *flags).stdout
    site.page("/", ["/dead", "/fresh"])
    assert f"new: {site.url('/fresh')}" in command.run("audit", site.url(), *flags, exit=1).stdout


def test_orphans_come_by_demand(site, mapper, write):
    site.page("/")
    for path in ("/crawled", "/visited", "/searched"):
        site.page(path)
    log = write("log", *[line("/crawled", agent=CRAWLER)] * 3, line("/visited", day=9), line("/visited"))
    report = mapper.audit(log=log, urls=write("Pages.csv", "Top pages,Clicks", f"{site.url('/searched')},4"))
    assert [(o.url, o.clicks, o.hits, o.visits, o.crawler_hits, o.last_requested) for o in report.orphans] == [
        (site.url("/searched"), 4, 0, 0, 0, None),
        (site.url("/visited"), None, 2, 2, 0, date(2026, 1, 9)),
        (site.url("/crawled"), None, 3, 0, 3, date(2026, 1, 2)),
    ]


def test_gone_but_still_requested(site, mapper, write):
    site.page("/")
    site.redirect("/redirected-since", "/")
    lines = [line("/removed"), line("/removed", 404), *[line("/old", 404)] * 3, line("/exported", 404)]
    lines += [line("/redirected-since", 410), line("/typo", 404), *[line("/wp-login.php", 404)] * 9]
    report = mapper.audit(log=write("log", *lines), urls=write("urls", "/exported", "/forgotten"))
    assert [(gone.url.removeprefix(site.origin), gone.hits) for gone in report.gone] == [
        ("/old", 3),
        ("/removed", 2),
        ("/exported", 1),
    ]


def test_an_orphan_comes_with_pages_to_link_it_from(site, mapper, write):
    titles = {
        "/shop/": "Shop",
        "/shop/tea/": "Tea",
        "/brewing": "Brewing oolong",
        "/pots": "Pots",
        "/help/cups": "Cups",
    }
    site.page("/", titles)
    for path, title in (
        titles | {"/shop/tea/old/x": "Milk oolong", "/terms": "Terms", "/help/faq": "Questions"}
    ).items():
        site.page(path, head=f"<title>{title} | Tea House</title>")
    report = mapper.audit(urls=write("urls", "/shop/tea/old/x", "/terms", "/help/faq"))
    assert [orphan.link_from for orphan in report.orphans] == [
        (site.url("/help/cups"),),
        (site.url("/shop/tea/"), site.url("/brewing")),
        (site.url("/"),),
    ]


def test_like_titles_in_persian():
    pages = enumerate(["آموزش دم‌کردن چاي", "خرید قوری", "تماس", "دربارهٔ ما"])
    assert TitleIndex(["اموزش خرید چای"], pages).most_like("اموزش خرید چای", 3) == [0, 1]


def test_a_query_belongs_to_its_plain_page():
    assert list(section_paths("/shop/list.php?id=3"))[:2] == ["/shop/list.php", "/shop/"]


def test_the_reports_name_every_page_with_a_broken_link(site, mapper, tmp_path):
    paths = [f"/{number}" for number in range(104)]
    site.page("/", paths)
    for path in paths:
        site.page(path, body='<a href="/gone"><img src="/i.png" alt="Old policy"></a>')
    [broken] = mapper.audit(csv=tmp_path / "r.csv", html=tmp_path / "r.html").broken
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count('"Old policy"') == 104
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        rows = {(row["linked_from"], row["anchor_text"]) for row in csv.DictReader(file) if row["finding"] == "broken"}
    assert (len(broken.linked_from), rows) == (100, {(site.url(path), "Old policy") for path in paths})


def test_sections_account_for_every_page_and_a_post_is_none(site, mapper):
    paths = ["/tea/", "/tea/2/", "/pots/", "/cups/", "/about"] + [f"/s{n}/{page}" for n in range(62) for page in "ab"]
    site.page("/", paths)
    for path in paths:
        site.page(path)
    report = mapper.audit()
    assert (report.sections[0].url, report.sections[0].linked, len(report.sections)) == (site.url("/"), 6, 60)
    assert (report.other_sections.count, report.other_sections.linked) == (3, 6)
