"""No false all-clear, and no false accusation."""

import pytest

from sitemapper.auditor.coverage import gap_of
from sitemapper.auditor.queries import AuditedUrl
from tests.support.site import Answer, document

NOINDEX = '<meta name="robots" content="noindex">'
NEED_A_FILE = ("gone", "unindexable", "moves")


def urlset(site, *paths):
    return "<urlset>" + "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths) + "</urlset>"


def not_in_full(report):
    return {
        kind: coverage for kind, coverage in report.checked.items() if coverage != "full" and kind not in NEED_A_FILE
    }


def test_a_sound_site_is_checked_in_full_and_its_sitemap_named(site, mapper):
    site.text("/sitemap.xml", urlset(site, *site.pages(3)))
    report = mapper.audit()
    assert (not_in_full(report), report.checked["gone"]) == ({}, "none")
    assert (report.sitemaps, report.notes) == ([site.url("/sitemap.xml")], [])


@pytest.mark.parametrize("child", [Answer(status=500), Answer("<urlset><url><loc>http", content_type="text/xml")])
def test_an_unreadable_child_of_the_sitemap_is_no_all_clear(site, mapper, child):
    site.text("/a.xml", urlset(site, *site.pages(2)))
    site.routes["/b.xml"] = child
    children = "".join(f"<sitemap><loc>{site.url(name)}</loc></sitemap>" for name in ("/a.xml", "/b.xml"))
    site.text("/sitemap.xml", f"<sitemapindex>{children}</sitemapindex>")
    report = mapper.audit(retries=0)
    partly = dict.fromkeys(["orphans", "unconfirmed", "stale", "failing", "doubts"], "partial")
    assert (not_in_full(report), report.sitemaps) == ({"missing": "none", **partly}, [site.url("/sitemap.xml")])


def test_unlinked_entries_that_fail_are_findings(site, mapper):
    site.page("/")
    site.routes |= {"/sick": Answer(status=500), "/shut": Answer(status=403)}
    site.text("/sitemap.xml", urlset(site, "/", "/sick", "/shut"))
    report = mapper.audit(retries=0)
    assert [(entry.reason, entry.status) for entry in report.failing] == [("forbidden", 403), ("server_error", 500)]
    assert not_in_full(report) == dict.fromkeys(["orphans", "unconfirmed", "stale"], "partial")


def test_a_site_that_is_all_noindex_is_told_so(site, mapper):
    site.page("/", ["/a"], head=NOINDEX)
    site.page("/a", head=NOINDEX)
    site.text("/sitemap.xml", urlset(site, "/"))
    report = mapper.audit()
    assert (report.pages, report.checked["missing"]) == (0, "partial")
    assert "2 linked pages are kept out" in report.notes[0]


@pytest.mark.parametrize("status", [401, 403])
def test_a_login_page_makes_no_orphan_doubtful(site, mapper, status):
    site.page("/", ["/login"])
    site.routes["/login"] = Answer(status=status)
    site.page("/lost")
    site.text("/sitemap.xml", urlset(site, "/", "/lost"))
    report = mapper.audit()
    assert (mapper.paths(report.orphans), not_in_full(report)) == (["/lost"], {})


def test_pages_below_a_closed_page_are_only_possible_orphans(site, mapper):
    site.page("/", [*site.pages(6)[1:], "/archive/"])
    site.text("/robots.txt", "User-agent: *\nDisallow: /archive/$")
    site.page("/archive/old")
    site.page("/lost")
    site.text("/sitemap.xml", urlset(site, "/archive/old", "/lost"))
    report = mapper.audit()
    assert (mapper.paths(report.orphans), mapper.paths(report.unconfirmed)) == (["/lost"], ["/archive/old"])
    assert (report.checked["orphans"], [caveat.code for caveat in report.caveats]) == ("full", ["closed"])


def test_error_pages_ownership_files_and_cloudflare_links_are_not_accused(site, mapper, tmp_path):
    site.page("/", ["/cdn-cgi/l/email-protection"])
    (docroot := tmp_path / "www").mkdir()
    for name in ("404.html", "google0123456789abcdef.html", "lost.html"):
        site.routes[f"/{name}"] = Answer(document(f"The text of {name}"))
        (docroot / name).touch()
    report = mapper.audit(docroot=docroot)
    assert (mapper.paths(report.orphans), len(report.broken)) == (["/lost.html"], 0)
    assert [(section.linked, section.orphans) for section in report.sections] == [(1, 1)]


def test_redirects_that_end_in_an_error_are_broken_and_no_chain(site, mapper):
    site.page("/", ["/a"])
    site.redirect("/a", "/b")
    site.redirect("/b", "/nowhere")
    site.text("/sitemap.xml", urlset(site, "/", "/a"))
    report = mapper.audit()
    assert (mapper.paths(report.broken), len(report.redirect_chains)) == (["/a"], 0)
    assert [(entry.reason, entry.target) for entry in report.stale] == [("not_found", None)]


def test_the_terminal_and_fail_on_say_what_was_not_checked(site, command):
    site.page("/", ["/hub"])
    site.routes["/hub"] = Answer(status=429)
    done = command.run("audit", site.url(), "--retries", 0, "--fail-on", "missing", exit=1)
    assert "Linked, but missing from the sitemap: not checked" in done.stdout
    assert "Broken links to this site's pages: none (partly checked" in done.stdout
    assert "--fail-on missing fails, since this could not be checked" in done.stderr
    done = command.run("audit", site.url(), "--retries", 0, "--fail-on", "broken")
    assert "--fail-on broken passes, but this was only partly checked" in done.stderr


@pytest.mark.parametrize(
    ("setting", "content"),
    [
        ("urls", '["/lost",'),
        ("log", 'other.test 192.0.2.1 - - [02/Jan/2026:03:04:05 +0000] "GET /a HTTP/1.1" 200 5'),
    ],
)
def test_a_source_that_is_read_in_part_gives_no_full_check(site, mapper, tmp_path, setting, content):
    site.page("/")
    site.text("/sitemap.txt", site.url())
    assert mapper.audit().checked["orphans"] == "full"
    (tmp_path / "source").write_text(content)
    assert mapper.audit(**{setting: [tmp_path / "source"]}).checked["orphans"] == "partial"


def test_our_own_site_map_counts_as_no_link(site, mapper):
    site.page("/", ["/tea", "/lost"])
    site.page("/tea")
    site.page("/lost")
    mapper.crawl(format=["html"])
    site.page("/", ["/tea", "/sitemap.html"])
    site.routes["/sitemap.html"] = Answer((mapper.folder / "sitemap.html").read_text())
    report = mapper.audit()
    assert (mapper.paths(report.orphans), report.complete, site.hits["/sitemap.html"]) == (["/lost"], True, 1)
    assert mapper.crawl(drop_unlinked=True).listed() == {"/", "/tea"}


@pytest.mark.parametrize(
    ("path", "reason", "status", "if_linked", "if_unlinked"),
    [
        ("/a", "blocked", 200, "unread", "unlinked_unread"),
        ("/a", "forbidden", 403, "closed", None),
        ("/a?print=1", "robots", None, "not_followed", None),
        ("/cartography/", "robots", None, "closed", None),
        ("/a?sort=1", "view", 200, None, None),
        ("/a?sort=1", "view", None, "not_followed", None),
        ("/review", "form", 200, None, None),
        ("/a", "unlisted", 200, None, None),
        ("/cdn-cgi/challenge", "forbidden", 403, None, None),
    ],
)
def test_what_each_reason_may_hide(path, reason, status, if_linked, if_unlinked):
    blank = AuditedUrl._make([None] * len(AuditedUrl._fields))
    url = blank._replace(path=path, reason=reason, status=status, sources=0)
    assert (gap_of(url, is_linked=True), gap_of(url, is_linked=False)) == (if_linked, if_unlinked)


def test_a_sitemap_that_is_both_given_and_found_gives_each_note_once(site, mapper):
    site.page("/")
    site.text("/sitemap.xml", f"{site.url()}\nhttps://elsewhere.invalid/\n{site.url().replace('http:', 'https:')}")
    codes = [caveat.code for caveat in mapper.audit(sitemap=[site.url("/sitemap.xml")]).caveats]
    assert codes.count("other_origin") == 1


def test_a_relative_loc_is_checked_on_this_site(site, mapper):
    locs = ["/a", "b", site.url("/c").removeprefix("http://"), site.url("/d").removeprefix("http:")]
    for path in ("/", "/a", "/b", "/c", "/d"):
        site.page(path)
    site.text("/sitemap.xml", "<urlset>" + "".join(f"<url><loc>{loc}</loc></url>" for loc in locs) + "</urlset>")
    report = mapper.audit()
    assert mapper.paths(report.orphans) == ["/a", "/b", "/c", "/d"]
    assert [(caveat.code, caveat.count) for caveat in report.caveats] == [("relative_entries", 4)]


SHELL = '<!doctype html><title>App</title>{}<main><div id="root"></div></main><script src="/app.js"></script>'


@pytest.mark.parametrize("linked", [[], ["/app/maps"], ["/app/tides"]])
def test_routes_that_look_alike_are_each_reported(site, mapper, tmp_path, linked):
    routes = ["/app/maps", "/app/tides", "/app/winds"]
    site.page("/", linked)
    site.routes |= dict.fromkeys(routes, Answer(SHELL.format("")))
    (tmp_path / "urls.txt").write_text("\n".join(routes))
    report = mapper.audit(urls=tmp_path / "urls.txt")
    assert mapper.paths([*report.orphans, *report.unconfirmed]) == [path for path in routes if path not in linked]


def test_a_shell_under_the_menu_leaves_only_the_pages_below_it_unconfirmed(site, mapper, tmp_path):
    site.page("/", ["/jobs/"])
    site.routes["/jobs/"] = Answer(SHELL.format('<nav><a href="/">Home</a></nav>'))
    site.page("/jobs/baker")
    site.page("/lost")
    (tmp_path / "urls.txt").write_text("/jobs/baker\n/lost")
    report = mapper.audit(urls=tmp_path / "urls.txt")
    assert (mapper.paths(report.orphans), mapper.paths(report.unconfirmed)) == (["/lost"], ["/jobs/baker"])
    assert "filled_by_script" in [caveat.code for caveat in report.caveats]


def test_a_scrap_of_html_in_a_log_is_no_orphan(site, mapper, tmp_path):
    site.page("/")
    site.page("/untitled")
    site.routes |= {"/more": Answer("<li>Green tea</li>"), "/a.pdf": Answer("%PDF-", content_type="application/pdf")}
    line = '192.0.2.1 - - [10/Feb/2026:16:42:07 +0000] "GET {} HTTP/1.1" 200 512\n'
    (tmp_path / "log").write_text("".join(map(line.format, ["/untitled", "/more", "/a.pdf"])))
    assert mapper.paths(mapper.audit(log=tmp_path / "log").orphans) == ["/a.pdf", "/untitled"]
