"""Which URLs a first crawl lists, and why not the others."""

import secrets
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from crawler import SiteError
from crawler.urls.relations import MADE_UP
from tests.support.site import Answer, document, words

NOINDEX = '<meta name="robots" content="noindex">'


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def test_every_url_met_has_its_reason(site, other_site, mapper):
    expected = {
        "/docs/fine": "ok",
        "/docs/a.pdf": "ok",
        "/docs/hidden": "noindex",
        "/docs/hidden.pdf": "noindex",
        "/docs/print": "canonical",
        "/docs/fine-copy": "duplicate",
        "/docs/photo.html": "not_a_page",
        "/docs/old": "redirect",
        "/docs/away": "redirect",
        "/docs/loop": "redirect_loop",
        "/docs/gone": "not_found",
        "/docs/teapot": "http_error",
        "/docs/members": "forbidden",
        "/docs/crash": "server_error",
        "/docs/hang-up": "connection_error",
        "/docs/private": "robots",
        "/docs/tag/x": "excluded",
        "/docs/" + "x" * 2040: "too_long",
        "/docs/a/a/a/a": "trap",
        "/blog": "out_of_scope",
    }
    site.page("/docs/", [*expected, other_site.url()], body='<a rel="nofollow" href="/docs/cart">buy</a>')
    site.text("/robots.txt", "User-agent: *\nDisallow: /docs/private")
    site.page("/docs/fine")
    site.page("/docs/hidden", head=NOINDEX)
    site.page("/docs/print", head=canonical("/docs/fine"))
    site.redirect("/docs/old", "/docs/fine")
    site.redirect("/docs/away", other_site.url())
    site.redirect("/docs/loop", "/docs/pool")
    site.redirect("/docs/pool", "/docs/loop")
    site.routes |= {
        "/docs/a.pdf": Answer("%PDF", content_type="application/pdf"),
        "/docs/hidden.pdf": Answer("%PDF", content_type="application/pdf", headers={"X-Robots-Tag": "noindex"}),
        "/docs/fine-copy": site.routes["/docs/fine"],
        "/docs/photo.html": Answer("JFIF", content_type="image/jpeg"),
        "/docs/teapot": Answer(status=418),
        "/docs/members": Answer(status=403),
        "/docs/crash": Answer(status=500),
        "/docs/hang-up": None,
    }
    assert mapper.crawl("/docs/", exclude="/docs/tag/", retries=0).listed() == {"/docs/", "/docs/fine", "/docs/a.pdf"}
    expected |= {"/docs/cart": "nofollow", "/docs/never-met": "unlinked", other_site.url(): "off_site"}
    assert {path: mapper.reason(path) for path in expected} == expected
    assert "Disallow: /docs/private" in mapper.explain("/docs/private").message
    assert other_site.seen == []
    assert not {"/docs/private", "/docs/tag/x", "/docs/cart", "/blog"} & set(site.hits)


@pytest.mark.parametrize(
    ("canonicals", "listed"),
    [
        pytest.param({"/a": "/b", "/b": "/c"}, {"/c"}, id="chain"),
        pytest.param({"/a": "/b", "/b": "/a"}, {"/a", "/b", "/c"}, id="loop"),
        pytest.param({"/a": "/b", "/b": "/c", "/c": "/b"}, {"/b", "/c"}, id="into a loop"),
        pytest.param({"/a": "/gone"}, {"/a", "/b", "/c"}, id="dead target"),
        pytest.param({"/a": "/b", "/b": "/gone"}, {"/b", "/c"}, id="dead further on"),
        pytest.param({"/a": "/hidden"}, {"/a", "/b", "/c"}, id="noindex target"),
        pytest.param({"/a": "/to-a"}, {"/a", "/b", "/c"}, id="redirects back"),
        pytest.param({"/b": "/to-a"}, {"/a", "/c"}, id="redirects on"),
        pytest.param({"/a": "https://other.test/a"}, {"/b", "/c"}, id="other site"),
    ],
)
def test_canonicals(site, mapper, caplog, canonicals, listed):
    site.page("/", ["/a", "/b", "/c"])
    site.page("/hidden", head=NOINDEX)
    site.redirect("/to-a", "/a")
    for path in ("/a", "/b", "/c"):
        site.page(path, head=canonical(canonicals.get(path, path)))
    assert mapper.crawl().listed() == {"/", *listed}
    assert ("is ignored" in caplog.text) is bool(listed & canonicals.keys())


def test_depth_is_the_shortest_path_whichever_page_answers_first(site, mapper):
    site.page("/", ["/slow", "/a"])
    site.routes["/slow"] = lambda _: time.sleep(0.5) or Answer(document("slow", ["/moved"]))
    site.redirect("/moved", "/c")
    for path, link in {"/a": "/b", "/b": "/c", "/c": "/d", "/d": "/e", "/e": "/"}.items():
        site.page(path, [link])
    assert mapper.crawl(max_depth=3).listed() == {"/", "/slow", "/a", "/b", "/c", "/d"}
    assert mapper.explain("/d").path == [site.url(path) for path in ("/", "/slow", "/moved", "/c", "/d")]
    assert site.hits["/c"] == 1


def test_the_spelling_that_answers_is_listed(site, mapper):
    site.page("/", ["/%D8%B3", "/c?b=2&a=1", "/c?a=1&b=2", "/raw", "/a|b"])
    site.redirect("/%D8%B3", "/%d8%b3")
    site.redirect("/raw", "/ش".encode().decode("latin-1"))
    for path in ("/%d8%b3", "/c?a=1&b=2", "/%D8%B4", "/a|b"):
        site.page(path)
    assert mapper.crawl().listed() == {"/", "/%d8%b3", "/c?a=1&b=2", "/%D8%B4", "/a%7Cb"}
    assert mapper.crawl().summary.written == []


def test_cookies_last_for_one_redirect_chain(site, mapper):
    def gated(request):
        if request.headers["Cookie"] == "ok=1":
            return Answer(document("inside", ["/next"]))
        return Answer(status=302, headers={"Location": "/gate"})

    site.page("/", ["/a"])
    site.routes["/a"] = gated
    site.redirect("/gate", "/a", 302, {"Set-Cookie": "ok=1; Path=/"})
    site.page("/next")
    assert mapper.crawl().listed() == {"/", "/a", "/next"}
    assert dict(site.seen)["/next"]["Cookie"] is None


def test_endless_redirects_end(site, mapper):
    site.page("/", ["/r/0"])
    site.otherwise = lambda r: (
        Answer(status=302, headers={"Location": f"/r/{int(r.path[3:]) + 1}"}) if "/r/" in r.path else Answer(status=404)
    )
    assert mapper.crawl().reason("/r/0") == "redirect_loop"
    assert len(site.seen) < 16


def test_a_typed_folder_is_the_scope(site, mapper):
    site.redirect("/docs", "/docs/")
    site.page("/docs/", ["/", "/docs/a"])
    site.page("/docs/a")
    assert mapper.crawl("/docs").listed() == {"/docs/", "/docs/a"}
    assert mapper.summary.sitemap_urls == [site.url("/docs/sitemap.xml")]


@pytest.mark.parametrize(
    ("target", "cause"), [("/login", "outside the folder /docs/"), ("http://elsewhere.test/", "another site")]
)
def test_a_start_that_leaves_is_an_error(site, mapper, target, cause):
    site.redirect("/docs/", target)
    site.page("/login")
    with pytest.raises(SiteError, match=cause) as error:
        mapper.crawl("/docs/")
    assert target in str(error.value)
    assert not mapper.folder.exists()


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (NOINDEX, "noindex"),
        (canonical("https://shop.test/"), r"https://shop\.test/.*--public-url"),
        ('<meta http-equiv="refresh" content="0;url=https://shop.test/">', r"redirects \(https://shop\.test/"),
    ],
)
def test_nothing_to_list_says_why(site, mapper, head, cause):
    site.page("/", head=head)
    with pytest.raises(SiteError, match=cause):
        mapper.crawl()


@pytest.mark.parametrize(("links", "hint"), [([], "--render"), (["/private"], "Disallow: /private")])
def test_a_lone_start_page_says_why(site, mapper, caplog, links, hint):
    site.page("/", links)
    site.text("/robots.txt", "User-agent: *\nDisallow: /private")
    assert mapper.crawl().listed() == {"/"}
    assert hint in caplog.text


def test_filters(site, mapper):
    site.page("/", ["/blog/a?sort=1", "/blog/2020/b", "/shop"], body='<a rel="nofollow" href="/blog/n">n</a>')
    site.text("/robots.txt", "User-agent: *\nDisallow: /")
    site.otherwise = lambda request: Answer(document(words(request.path)))
    mapper.crawl(
        include="/blog/", exclude_regex=r"/\d{4}/", strip_param="sort", follow_nofollow=True, ignore_robots=True
    )
    assert mapper.listed() == {"/blog/a", "/blog/n"}


def test_a_session_parameter_is_learned_and_a_random_pick_is_not(site, mapper):
    picks = iter(range(1000))

    def page(request):
        url = urlsplit(request.path)
        query = {name: value for name, [value] in parse_qs(url.query).items()}
        visit = query.get("visit") or secrets.token_hex(8)
        if url.path == "/":
            return Answer(document("home", [f"/a?visit={visit}", f"/item?pick={next(picks)}&visit={visit}"]))
        if url.path in ("/a", "/item"):
            return Answer(document(words(url.path + query.get("pick", "")), [f"/a?visit={visit}"]))
        return Answer(status=404)

    site.otherwise = page
    assert mapper.crawl().listed() == {"/", "/a", "/item?pick=0"}


def sorry(request):
    return Answer(document(f"Sorry, {request.path} could not be found.", ["more/", "other/"]))


def test_a_catch_all_with_relative_links_ends(site, mapper):
    site.page("/", ["/a", "/removed/"])
    site.page("/a")
    site.otherwise = sorry
    assert mapper.crawl().listed() == {"/", "/a"}
    assert mapper.reason("/removed/") == "soft_404"
    assert len(site.seen) < 10


def test_a_catch_all_that_gives_the_home_page_spares_the_start(site, mapper):
    site.page("/a")
    site.otherwise = lambda _: Answer(document("home", ["/a", "/removed"], body=f"<!-- {secrets.token_hex()} -->"))
    assert mapper.crawl().listed() == {"/", "/a"}


@pytest.mark.parametrize("is_linked", [False, True])
def test_the_page_that_the_lost_are_sent_to_is_listed_only_if_it_is_linked(site, mapper, is_linked):
    site.page("/", ["/removed", *["/landing"] * is_linked])
    site.page("/landing")
    site.routes["/robots.txt"] = Answer(status=404)
    site.otherwise = Answer(status=302, headers={"Location": "/landing"})
    assert ("/landing" in mapper.crawl().listed()) is is_linked


@pytest.mark.parametrize("prefix", ["/shop/", "/item.php?id="])
def test_a_section_with_its_own_soft_404(site, mapper, prefix):
    site.page("/", [prefix + "1", prefix + "2", "/about-404"])
    site.page(prefix + "1")
    site.page("/about-404", text="What 404 not found means")
    site.otherwise = lambda r: Answer(document("محصول یافت نشد"), 200 if r.path.startswith(prefix) else 404)
    assert mapper.crawl().listed() == {"/", prefix + "1", "/about-404"}


def test_pages_that_differ_only_in_their_own_number_are_no_soft_404s(site, mapper):
    paths = ["/404", "/1000", "/2000", "/post/12/closed"]
    site.page("/", paths)
    site.otherwise = lambda r: Answer(document(f"Page {r.path[1:]}"), 200 if r.path[1:].isdigit() else 404)
    site.page("/post/12/closed", text="The shop is no longer open")
    site.routes[f"/post/12/{MADE_UP}"] = site.routes["/post/12/closed"]
    assert mapper.crawl().listed() == {"/", *paths}


def test_a_random_products_id_is_no_session_id(site, mapper):
    picks = iter(range(1000, 2000))
    site.routes["/"] = lambda _: Answer(
        document("home", [f"/wish?id={next(picks)}", f"/like?id={next(picks)}", "/all"])
    )
    site.page("/all", ["/product?id=1", "/product?id=2"])
    for path in ("/product?id=1", "/product?id=2", "/login"):
        site.page(path)
    site.otherwise = lambda r: {
        "/wish": Answer(status=302, headers={"Location": "/login"}),
        "/like": Answer(document("Thank you"), headers={"X-Robots-Tag": "noindex"}),
    }.get(r.path[:5], Answer(status=404))
    assert {"/product?id=1", "/product?id=2"} <= mapper.crawl().listed()


def test_a_page_that_refreshes_at_once_still_leads_on(site, mapper):
    site.page("/", ["/de/"], head='<meta http-equiv="refresh" content="0;url=/en/">', headers={"ETag": '"1"'})
    site.page("/en/")
    site.page("/de/")
    assert mapper.crawl().listed() == mapper.crawl(drop_unlinked=True).listed() == {"/en/", "/de/"}


def test_a_copy_that_redirects_by_its_public_address_is_still_the_one_crawled(site, mapper):
    site.redirect("/docs", "https://shop.test/docs/")
    site.page("/docs/")
    assert mapper.crawl("/docs", public_url="https://shop.test").listed() == {"https://shop.test/docs/"}


def test_a_folder_whose_front_page_has_no_slash(site, mapper):
    site.redirect("/blog/", "/blog")
    site.page("/blog", ["/blog/a", "/blog-old", "/"])
    for path in ("/blog/a", "/blog-old", "/"):
        site.page(path)
    assert mapper.crawl("/blog/").listed() == {"/blog", "/blog/a"}


def test_soft_404s_are_known_despite_include_and_a_failed_probe(site, mapper):
    site.page("/", ["/blog/a", "/blog/removed"])
    site.page("/blog/a")
    site.otherwise = lambda _: Answer(document("Oops"))
    assert mapper.crawl(include="/blog/").listed() == {"/blog/a"}
    site.routes[f"/{MADE_UP}"] = Answer(status=500)
    assert mapper.crawl(include="/blog/", retries=0).listed() == {"/blog/a"}
