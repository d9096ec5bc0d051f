import shutil

import pytest

from sitemapper.auditor.report import FINDING_KINDS, Broken, Missing, Orphan, Section
from sitemapper.auditor.reports import html_report
from tests.support.reports import ORIGIN, ReadOnce, one_of_each, report, url

playwright = pytest.importorskip("playwright.sync_api", reason="needs the render extra")

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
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
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("needs chromium or google-chrome on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=QUIET_BROWSER)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page asks for anything or logs an error, as a CSP breach does."""
    path = tmp_path / "report.html"
    requests, errors = [], []

    def opened(found, **options):
        html_report.write_html(found, path)
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert (requests, errors) == ([path.as_uri()], [])


def column(page, number, kind="orphans"):
    return page.locator(f"#{kind} td:nth-child({number})").all_text_contents()


def left_edges(locator):
    return [node.bounding_box()["x"] for node in locator.all()]


def test_sorting(show):
    page = show(report(orphans=ORPHANS, sources={"log": 3}))
    page.get_by_role("button", name="Visits in logs").click()
    assert column(page, 4) == ["1,200", "9", "0"]
    page.keyboard.press("Enter")
    assert column(page, 4) == ["0", "9", "1,200"]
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
        "100% [%d8": [],
        "": ["/page-10", "/page-9", *persian],
    }.items():
        page.get_by_role("searchbox").fill(query)
        assert column(page, 1) == addresses, query


def test_persian_reads_right_to_left_and_segments_keep_their_order(show):
    page = show(report(orphans=ORPHANS[2:], sections=[Section(url("/الف/ب/"), 1, 1)], notes=["See /الف/ب now."]))
    assert page.locator("td.text div").first.evaluate("node => getComputedStyle(node).direction") == "rtl"
    for selector, count in {"td.address bdi": 3, "#sections bdi": 2, "#notes bdi": 2}.items():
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
    for kind in {*FINDING_KINDS, "notes"} - {"redirect_chains"}:
        assert HOSTILE in page.locator(f"#{kind}").text_content()
    assert page.locator("#redirect_chains li").all_text_contents() == ["/b", "/c"]


def test_a_broken_link_accounts_for_all_its_pages(show):
    pages = [url(f"/{number}") for number in range(100)]
    page = show(report(broken=[Broken(url("/gone"), 404, "not_found", pages, ["Sale"] * 100, 1500)]))
    assert column(page, 2, "broken") == ["Not Found (404)"]
    page.get_by_text("1,498 more").click()
    assert page.locator(".linkers a:visible").count() == 100
    assert page.get_by_text("1,400 not listed here").is_visible()


def test_what_could_not_be_checked_is_never_a_zero(show):
    page = show(report(sources={}, complete=False, pages=0, depths=[], sections=[]), java_script_enabled=False)
    assert page.locator(".large strong").all_text_contents() == ["Not checked", "0", "Not checked", "Not checked"]
    assert "--docroot" in page.locator("#no-sources").inner_text()
    assert page.locator("#incomplete").is_visible()
    assert "None found" not in page.locator("body").inner_text()


def test_pictures(show):
    sections = [Section(url("/blog/"), 1000, 1), *(Section(url(f"/{number}/"), 5, 0) for number in range(59))]
    page = show(report(sections=sections, depths=[1] * 500))
    blog = page.locator(".tiles li").first
    assert (blog.locator(".lost").count(), blog.locator(".dot").count()) == (1, 50)
    assert page.locator(".tiles li").count() == 60
    assert page.locator(".bars tr").last.inner_text().split() == ["320–499", "180"]


def test_a_phone_in_the_dark(show):
    page = show(one_of_each("w" * 1000), viewport={"width": 320, "height": 640}, color_scheme="dark")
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
