import asyncio

import pytest

import sitemapper
from tests.support.site import Answer, document

NOINDEX = '<meta name="robots" content="noindex">'


def give_sitemap(site, *paths):
    site.text("/sitemap.xml", "\n".join(site.url(path) for path in paths))


def test_each_kind_of_finding(site, mapper):
    site.page("/", ["/a", "/new", "/r1", "/moved-and-gone", "/members"], body='<a href="/dead">پیوند <b>مرده</b></a>')
    site.page("/a", ["/dead", "/d2", "/new"])
    for depth in range(2, 6):
        site.page(f"/d{depth}", [f"/d{depth + 1}"] * (depth < 5))
    site.page("/new")
    site.page("/lost", ["/island"], head="<title>Lost</title>")
    site.page("/island", ["/lost"])
    site.page("/members", head=NOINDEX)
    site.redirect("/r1", "/r2", 302)
    site.redirect("/r2", "/a")
    site.redirect("/moved-and-gone", "/nowhere")
    give_sitemap(site, "/", "/a", "/lost", "/removed", "/members", "/r2", "/d2", "/d3", "/d4", "/d5")
    report = mapper.audit()
    assert (report.complete, report.pages, report.depths) == (True, 7, [1, 2, 1, 1, 1, 1])
    assert [(o.url, o.title, o.sources) for o in report.orphans] == [
        (site.url("/island"), "", []),
        (site.url("/lost"), "Lost", ["sitemap"]),
    ]
    assert mapper.paths(report.missing) == ["/new"]
    assert [(s.reason, s.target) for s in report.stale] == [
        ("noindex", None),
        ("redirect", site.url("/a")),
        ("not_found", None),
    ]
    assert [(b.url, b.status, b.linked_from, b.anchor_texts) for b in report.broken] == [
        (site.url("/dead"), 404, [site.url("/"), site.url("/a")], ["پیوند مرده", "link"]),
        (site.url("/moved-and-gone"), 404, [site.url("/")], ["link"]),
    ]
    assert [(c.url, c.hops) for c in report.redirect_chains] == [(site.url("/r1"), [site.url("/r2"), site.url("/a")])]
    assert mapper.paths(report.deep) == ["/d5"]
    assert mapper.paths(report.single_link) == ["/d2", "/d3", "/d4", "/d5"]


@pytest.mark.parametrize("way", ["nofollow link", "nofollow page", "redirect", "canonical", "same bytes", "same text"])
def test_a_page_that_is_reached_in_any_way_is_no_orphan(site, mapper, way):
    site.page("/x", ["/behind"], text="The page")
    site.page("/behind")
    site.page("/lost")
    site.page("/", ["/other-address"], body='<a rel="nofollow" href="/x">x</a>' * (way == "nofollow link"))
    site.routes["/other-address"] = {
        "nofollow link": Answer(document("unrelated")),
        "nofollow page": Answer(document("hub", ["/x"], head='<meta name="robots" content="nofollow">')),
        "redirect": Answer(status=301, headers={"Location": "/x"}),
        "canonical": Answer(document("print", head='<link rel="canonical" href="/x">')),
        "same bytes": site.routes["/x"],
        "same text": Answer(site.routes["/x"].body + "<!-- 0.2 s -->"),
    }[way]
    give_sitemap(site, "/x", "/behind", "/lost")
    assert mapper.paths(mapper.audit().orphans) == ["/lost"]


@pytest.mark.parametrize(
    ("hub", "settings"),
    [
        (Answer(status=500), {}),
        (Answer(status=401), {}),
        (Answer(status=405), {}),
        (Answer("<script></script>"), {}),
        (None, {"exclude": "/hub"}),
        (None, {"max_depth": 0}),
    ],
)
def test_while_a_linked_page_is_unread_nobody_is_accused(site, mapper, hub, settings):
    site.page("/", ["/hub"])
    site.routes["/hub"] = hub
    site.page("/leaf")
    give_sitemap(site, "/leaf")
    report = mapper.audit(retries=0, **settings)
    assert (report.complete, len(report.orphans), mapper.paths(report.unconfirmed)) == (False, 0, ["/leaf"])
    assert "/hub" in report.notes[0]


def test_a_sitemap_that_is_partly_unreadable_makes_no_page_missing(site, mapper):
    site.pages(2)
    site.text("/robots.txt", f"Sitemap: {site.url('/sitemap.xml')}\nSitemap: {site.url('/gone.xml')}")
    give_sitemap(site, "/")
    report = mapper.audit()
    assert len(report.missing) == 0
    assert "gone.xml" in report.notes[0]


def test_earlier_crawls_are_a_source_and_an_audit_disturbs_no_crawl(site, mapper):
    paths = site.pages(3)
    mapper.crawl()
    site.page("/", paths[2:])
    site.page("/only-in-the-sitemap")
    give_sitemap(site, "/only-in-the-sitemap")
    state = mapper.state.read_bytes()
    assert [orphan.sources for orphan in mapper.audit().orphans] == [["sitemap"], ["history"]]
    assert mapper.state.read_bytes() == state


def test_a_local_copy_is_compared_with_its_own_sitemap(site, mapper):
    site.page("/")
    site.page("/lost")
    site.text("/robots.txt", "Sitemap: http://shop.test/map.txt")
    site.text("/map.txt", "http://shop.test/\nhttp://shop.test/lost")
    assert mapper.paths(mapper.audit(public_url="http://shop.test").orphans) == ["http://shop.test/lost"]


def test_log_hits_add_up_across_spellings(site, mapper, tmp_path):
    site.page("/")
    site.page("/%D8%B3")
    line = '192.0.2.1 - - [02/Jan/2026:03:04:05 +0000] "GET {} HTTP/1.1" 200 5\n'
    (log := tmp_path / "access.log").write_text("".join(map(line.format, ["/%d8%b3", "/%D8%B3?utm_source=x", "/"])))
    [orphan] = mapper.audit(log=log).orphans
    assert (orphan.url, orphan.sources, orphan.hits) == (site.url("/%D8%B3"), ["log"], 2)


def test_a_built_site_on_disk_is_its_own_docroot(tmp_path):
    for name, links in {"index.html": ["/a.html"], "a.html": [], "lost.html": [], "404.html": []}.items():
        (tmp_path / name).write_text(document(f"The page {name}", links))
    report = asyncio.run(sitemapper.audit(str(tmp_path), public_url="https://shop.test"))
    assert [(orphan.url, orphan.sources) for orphan in report.orphans] == [("https://shop.test/lost.html", ["docroot"])]
