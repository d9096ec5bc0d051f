import re
import shutil
import subprocess
from datetime import date

import pytest

from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.report import (
    FINDING_KINDS,
    Broken,
    Caveat,
    Missing,
    Orphan,
    OtherSections,
    SinceBaseline,
    SiteSection,
)
from sitemapper.auditor.reports import html_report
from tests.support.browser import CHROMIUM, loopback_browser
from tests.support.reports import ORIGIN, ReadOnce, one_of_each, report, url

playwright = pytest.importorskip("playwright.sync_api", reason="needs the render extra")

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
HOSTILE = "</script><!--<script><img src=x onerror=\"document.title='hit'\"> {{ 7 * 7 }} &amp;"
ORPHANS = [
    Orphan(url("/page-10"), "Black tea", ["log"], 9),
    Orphan(url("/page-9"), "apple tea", ["sitemap"], 0),
    Orphan(url("/چای/سبز/۱۴۰۲"), "چای‌های کوهی!", ["log"], 1200),
]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium or google-chrome on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=loopback_browser(), args=QUIET_BROWSER)


@pytest.fixture(scope="module")
def usual_window(browser):
    """A tab in it costs a fraction of a new window."""
    context = browser.new_context(offline=True)
    context.new_page()  # This keeps it open.
    return context


@pytest.fixture
def show(browser, usual_window, tmp_path):
    """Opens a report, and fails the test if the page asks for anything or logs an error, as a CSP breach does."""
    path = tmp_path / "report.html"
    pages, requests, errors = [], [], []

    def opened(found, language="en", **options):
        html_report.write_html(found, path, language)
        page = browser.new_page(offline=True, **options) if options else usual_window.new_page()
        pages.append(page)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert (set(requests), errors) == ({path.as_uri()}, [])


def column(page, number, kind="orphans"):
    return page.locator(f"#{kind} td:nth-child({number})").all_text_contents()


def left_edges(locator):
    return [node.bounding_box()["x"] for node in locator.all()]


def test_sorting(show):
    page = show(report(orphans=ORPHANS, sources={"log": 3}))
    page.get_by_role("button", name="Requests").click()
    assert column(page, 5) == ["1,200", "9", "0"]
    page.keyboard.press("Enter")
    assert column(page, 5) == ["0", "9", "1,200"]
    page.get_by_role("button", name="Title").click()
    assert column(page, 2)[:2] == ["apple tea", "Black tea"]
    page.get_by_role("button", name="Address").click()
    assert column(page, 1)[:2] == ["/page-9", "/page-10"]
    assert page.locator("th[aria-sort=ascending]").all_text_contents() == ["Address"]


def test_filtering(show):
    page = show(report(orphans=ORPHANS))
    persian = ["/چای/سبز/۱۴۰۲"]
    for query, addresses in {
        "TEA black": ["/page-10"],
        "چايهاي كوهي": persian,  # Arabic letters, no half-space.
        "1402": persian,
        url("/چای/سبز").lower(): persian,
        "shop.test/page-9": ["/page-9"],
        "100% [%d8": [],
        "": ["/page-10", "/page-9", *persian],
    }.items():
        page.get_by_role("searchbox").fill(query)
        assert column(page, 1) == addresses, query


def test_persian_reads_right_to_left_and_segments_keep_their_order(show):
    page = show(
        report(
            orphans=ORPHANS[2:],
            sections=[SiteSection(url("/الف/ب/"), 1, 1)],
            caveats=[Caveat("other_origin", url=url("/الف/ب"))],
        )
    )
    assert page.locator("td.text div").first.evaluate("node => getComputedStyle(node).direction") == "rtl"
    for selector, count in {"td.address bdi": 2, "#sections bdi": 2, "#notes bdi": 2}.items():
        edges = left_edges(page.locator(selector))
        assert (len(edges), edges) == (count, sorted(edges))


def test_links_keep_their_spelling_and_are_http_only(show):
    urls = [url("/چای"), ORIGIN + "/%da%86?a=%20", ORIGIN + "//x.test/", ORIGIN + ".test/", "javascript:void(0)"]
    page = show(report(missing=[Missing(address, "", 1) for address in urls]))
    assert page.locator("td a").evaluate_all("links => links.map(link => link.href)") == urls[:-1]
    assert column(page, 1, "missing")[:2] == ["/چای", "/چ?a=%20"]


def test_a_sites_words_stay_text(show, tmp_path):
    page = show(one_of_each(HOSTILE))
    assert "<img src=x" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (page.title(), page.locator("img").count()) == ("Site audit of shop.test", 0)
    for kind in ("orphans", "unconfirmed", "missing", "broken", "deep", "single_link", "notes"):
        assert HOSTILE in page.locator(f"#{kind}").text_content()
    assert page.locator("#redirect_chains li").all_text_contents() == ["/b", "/c"]


def test_a_broken_link_accounts_for_all_its_pages(show):
    pages = [url(f"/{number}") for number in range(100)]
    page = show(report(broken=[Broken(url("/gone"), 404, "not_found", pages, ["Sale"] * 100, 1500)]))
    assert column(page, 2, "broken") == ["Not found (404)"]
    page.get_by_text("1,498 more").click()
    assert page.locator(".linkers a:visible").count() == 100
    assert page.get_by_text("1,400 more are in the spreadsheet (CSV) version").is_visible()


def test_what_could_not_be_checked_is_never_a_zero(show):
    checked = dict.fromkeys(FINDING_KINDS, "partial") | dict.fromkeys(["orphans", "missing", "stale", "gone"], "none")
    page = show(report(checked, sources={}, complete=False, pages=0, depths=[], sections=[]), java_script_enabled=False)
    assert page.locator(".large strong").all_text_contents() == [
        "Not checked",
        "Partly checked",
        "Not checked",
        "Not checked",
    ]
    assert "the server’s logs" in page.locator("#no-sources").inner_text()
    assert page.locator("#incomplete").is_visible()
    assert "None found" not in page.locator("body").inner_text()
    assert page.locator(".clear").count() == 0
    assert "No linked page may be listed" in page.locator(".verdict").inner_text()


def test_pictures(show):
    sections = [SiteSection(url("/blog/"), 1000, 1), *(SiteSection(url(f"/{number}/"), 5, 0) for number in range(59))]
    page = show(report(sections=sections, depths=[1] * 500, other_sections=OtherSections(97, 200, 3)))
    blog = page.locator(".tiles li").first
    assert (blog.locator(".lost").count(), blog.locator(".dot").count()) == (1, 50)
    assert page.locator(".tiles li").count() == 61
    page.get_by_text("148 more sections").click()
    assert page.locator(".tiles li").last.inner_text().split("\n") == ["97 other sections", "200 linked, 3 orphans"]
    assert page.locator(".bars tr").last.inner_text().split() == ["320–499", "180"]


@pytest.mark.parametrize("language", ["en", "fa"])
def test_a_phone_in_the_dark(show, language):
    page = show(one_of_each("w" * 1000), language, viewport={"width": 320, "height": 640}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    red, *_ = page.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/g)")
    assert int(red) < 64


def test_a_hundred_thousand_findings_are_paged_and_the_rest_owned_up_to(show):
    orphans = ReadOnce(100_005, lambda number: Orphan(f"{ORIGIN}/{number}", f"Page {number}", ["log"], number))
    page = show(report(orphans=orphans))
    assert "first 100,000 of 100,005" in page.locator("#orphans .caution").inner_text()
    page.get_by_role("button", name="Next").click()
    assert page.get_by_role("status").inner_text() == "11–20 of 100,000"
    page.get_by_role("button", name="Address").dblclick()
    page.get_by_label("Rows").select_option("50")
    assert column(page, 1) == [f"/{99_999 - number}" for number in range(50)]
    page.get_by_role("searchbox").fill("/5432")
    assert page.get_by_role("status").inner_text() == "1–11 of 11 (filtered from 100,000)"


def many_orphans(count):
    return report(orphans=[Orphan(url(f"/lost-{number}"), f"Page {number}", ["log"], 0) for number in range(count)])


def test_the_filter_overlooks_persian_spelling_variants(show):
    titles = ["مُحَمَّد", "آموزش", "کتاب ها", "می‌روم", "خانهٔ ما"]
    page = show(report(orphans=[Orphan(url(f"/{n}"), title, [], 0) for n, title in enumerate(titles)]))
    for query, title in zip(["محمد", "اموزش", "کتاب‌ها", "می روم", "خانۀ"], titles, strict=True):
        page.get_by_role("searchbox").fill(query)
        assert column(page, 2) == [title]


@pytest.mark.parametrize("language", ["en", "fa"])
def test_a_persian_address_keeps_its_dates_and_spaces(show, language):
    page = show(report(orphans=[Orphan(url("/گزارش سال-2023-10-05.html"), "", [], 0)]), language)
    assert column(page, 1) == ["/گزارش سال-2023-10-05.html"]
    edges = page.locator("td.address bdo").evaluate(
        """bdo => [...bdo.lastChild.data].map((_, index) => {
            const range = new Range();
            range.setStart(bdo.lastChild, index);
            range.setEnd(bdo.lastChild, index + 1);
            return range.getBoundingClientRect().x;
        })"""
    )
    assert (len(edges), edges) == (len("-2023-10-05.html"), sorted(edges))
    assert left_edges(page.locator("td.address bdi"))[0] < edges[0]


def test_a_titles_direction_goes_by_its_words(show):
    titles = {"iPhone 15 را بشناسید": "rtl", "How to write the word چای in Latin letters": "ltr"}
    page = show(report(orphans=[Orphan(url("/"), title, [], 0) for title in titles]))
    assert page.locator("td.text div").evaluate_all("nodes => nodes.map(node => node.dir)") == list(titles.values())


def test_the_persian_report_is_persian_and_right_to_left(show):
    page = show(one_of_each("چای"), "fa")
    assert page.locator("time").inner_text() == "۱۳ اسفند ۱۴۰۴"
    assert page.locator("#broken [role=status]").inner_text() == "۱ تا ۱ از ۱"
    for selector in (".large .card", "#broken th"):
        edges = left_edges(page.locator(selector))
        assert edges == sorted(edges, reverse=True)
    page.locator("bdo, code, script, noscript").evaluate_all("nodes => nodes.forEach(node => node.remove())")
    words = page.locator("body").text_content()
    assert set(re.findall("[A-Za-z0-9]+", words)) == {"Sitemapper", "robots", "txt", "noindex", "canonical", "hreflang"}


def test_new_and_fixed_findings(show):
    orphans = [Orphan(url("/old"), "", [], 0, is_new=False), Orphan(url("/fresh"), "", [], 0, is_new=True)]
    since = SinceBaseline(date(2026, 2, 1), before=3, fixed=1, remaining=1, unsettled=1, new=1)
    page = show(report(orphans=orphans, new={"orphans": 1}, fixed=one_of_each().fixed, progress=since))
    assert page.locator("#progress").inner_text() == (
        "The audit of 1 February 2026 had 3 findings: 1 fixed, 1 remaining. "
        "1 more changed or could not be checked again. New since then: 1."
    )
    assert (column(page, 1), column(page, 2)) == (["/fresh", "/old"], ["New", ""])
    assert column(page, 2, "fixed") == ["Broken links"]


def test_after_back_next_skips_no_row_and_returns_to_the_top(show):
    page = show(many_orphans(200))
    page.get_by_label("Rows").select_option("50")
    page.goto("about:blank")
    page.go_back()
    assert (page.get_by_label("Rows").input_value(), len(column(page, 1))) == ("50", 50)
    page.get_by_role("button", name="Next").click()
    assert column(page, 1)[0] == "/lost-50"
    assert 0 < page.locator("#orphans tbody tr").first.bounding_box()["y"] < 200


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
def test_printing_gives_everything_up_to_a_stated_limit(show):
    pages = [url(f"/linker-{number}") for number in range(5)]
    broken = [Broken(url("/gone"), None, "connection_error", pages, [""] * 5, 5)]
    page = show(report(orphans=many_orphans(1001).orphans, broken=broken))
    page.locator("#orphans").get_by_role("searchbox").fill("lost-777")
    text = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(), capture_output=True, check=True).stdout.decode()
    assert len(set(re.findall(r"/lost-\d+", text))) == 1000
    assert "The first 1,000 of 1,001 are printed" in text
    assert all("Address" in sheet for sheet in text.split("\f") if "/lost-" in sheet)
    assert "/linker-4" in text
    assert "Connection failed" in text
    assert column(page, 1) == ["/lost-777"]


@pytest.mark.parametrize("language", ["en", "fa"])
def test_the_first_screen_says_what_was_cut_short_and_no_notice_names_a_flag(show, language):
    words = Catalogue(language)
    caveats = [
        Caveat(code, url=url("/a"), reason="too_deep", detail="--max-pages" if code == "stopped" else "a.log")
        for code in words.get("caveats")
    ]
    page = show(report(dict.fromkeys(FINDING_KINDS, "partial"), complete=False, caveats=caveats, ignored=2), language)
    assert page.locator("#incomplete b").inner_text() == words.template("page.cut_short")
    assert [notice.bounding_box()["y"] < 500 for notice in page.locator(".notice").all()] == [True, True]
    assert words.number(0) not in page.locator(".card strong").all_inner_texts()
    assert "--" not in page.locator("body").text_content()


def test_what_the_filter_matches_is_in_view(show):
    pages = [url(f"/linker-{number}") for number in range(50)]
    orphans = [Orphan(url("/log/"), "", [], 1, last_requested=date(2026, 3, 1))]
    orphans += [Orphan(url(f"/log/page/{number}"), "", [], 0, under=url("/log/")) for number in (2, 3, 4)]
    broken = [Broken(url("/gone"), 404, "not_found", pages, ["Sale"] * 50, 50)]
    page = show(report(broken=broken, orphans=orphans, sources={"log": 4}))
    assert page.locator("#orphans tbody tr:visible").count() == page.locator("#orphans tbody a:visible").count() == 1
    for kind, query in [("broken", "linker-37"), ("orphans", "page/3"), ("orphans", "1 Mar 2026")]:
        page.locator(f"#{kind}").get_by_role("searchbox").fill(query)
        assert query in page.locator(f"#{kind} tbody").inner_text()
    page.locator("#orphans").get_by_role("searchbox").fill("2026-03")
    assert column(page, 1) == []


def test_pages_with_one_link_are_folded_away_and_kinds_are_shown(show):
    page = show(one_of_each())
    assert (page.locator("[href='#single_link']").count(), page.get_by_text("/alone").is_visible()) == (0, False)
    page.locator("#single_link summary").click()
    assert page.get_by_text("/alone").is_visible()
    assert page.locator("#kinds td").all_inner_texts() == ["/Tea", "Works", "12", "/new"]


@pytest.mark.parametrize(("language", "width"), [("en", 1100), ("fa", 380)])
def test_the_focus_stays_in_view_in_the_widest_table(show, language, width):
    link_from = tuple(url("/وبلاگ/دم-کردن-چای-" + name) for name in ("سبز", "سیاه"))
    orphan = Orphan(url("/" + "long-" * 12), "Tea " * 9, ["log"], 1, link_from, 1, 1, 1, date(2026, 3, 1), is_new=True)
    found = report(orphans=[orphan] * 25, new={"orphans": 25}, sources={"log": 25, "urls": 25})
    page = show(found, language, viewport={"width": width, "height": 500})
    first, second = (item.bounding_box() for item in page.locator("td.addresses li").all()[:2])
    assert first["y"] + first["height"] < second["y"]
    is_in_view = """() => {
        const box = document.activeElement.getBoundingClientRect();
        return box.left >= 0 && box.right <= innerWidth && box.top >= 0 && box.bottom <= innerHeight;
    }"""
    page.get_by_role("searchbox").focus()
    for _ in range(18):
        page.keyboard.press("Tab")
        assert page.evaluate(is_in_view)
    page.locator(".next").press("Enter")
    assert page.evaluate(is_in_view)
