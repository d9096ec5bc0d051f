import pytest

from crawler.errors import InputError
from crawler.reasons import Reason
from crawler.urls.params import ParamFilter, changing_parameters
from crawler.urls.patterns import Patterns, repeats_itself
from crawler.urls.robots import Robots
from crawler.urls.rules import Filters, Rules
from crawler.urls.scope import Scope, related, typed_url


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("/tag/", "/tag/tea", True),
        ("/tag/", "/a/tag/tea", False),
        ("tag/*", "/tag/tea", True),
        ("*.pdf$", "/a.pdf", True),
        ("*.pdf$", "/a.pdf?x", False),
        ("?sort=", "/list?sort=up", True),
        ("/a?b", "/axb", False),
        ("/[x]", "/%5Bx%5D", True),
        ("/سلام/*", "/%d8%b3%d9%84%d8%a7%d9%85/x", True),
        ("https://shop.test/cart", "/cart/1", True),
        ("/" + "*a" * 30 + "b", "/" + "a" * 2000, False),
    ],
)
def test_patterns(pattern, path, matches):
    assert bool(Patterns([pattern]).match(path)) is matches


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("\ufeffUser-agent: *\rDisallow: /a", "/a", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: SiteMapper\nAllow: /", "/a", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: sitemapper/1.0\nAllow: /", "/a", True),
        ("User-agent: site\nDisallow: /", "/a", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: sitemap\nAllow: /", "/a", False),
        ("User-agent: sitemapper\nDisallow: /a\n\nUser-agent: sitemapper\nDisallow: /b", "/a", False),
        ("User-agent: *\nDisallow: /سلام", "/%d8%b3%d9%84%d8%a7%d9%85", False),
        ("User-agent: *\nDisallow: /*?sort=", "/a?sort=1", False),
        ("User-agent: *\nDisallow: /a", "//x/a", True),
        ("<html>Not found</html>", "/", True),
    ],
)
def test_robots(text, path, allowed):
    assert Robots(text).allows(path) is allowed


def test_the_rule_that_bars_a_path_is_named():
    robots = Robots("User-agent: *\nDisallow: /b\nDisallow: /a # old\nDisallow: /a/private")
    assert robots.rule_against("/a/private/1") == "Disallow: /a/private"


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("http://www.shop.test/a?utm_id=1", "/a"),
        ("http://localhost:8000/a", "/a"),
        ("https://shop.test:8443/a", None),
        ("https://shop.test.evil.test/a", None),
        ("https://fa.shop.test/a", None),
    ],
)
def test_twins_and_the_public_origin_are_the_site(url, path):
    assert Scope("http://localhost:8000", "https://shop.test").locate(url) == path


@pytest.mark.parametrize(
    ("other", "expected"),
    [("https://shop.test:8443", True), ("http://fa.shop.test", True), ("https://myshop.test", False)],
)
def test_related(other, expected):
    assert related("http://www.shop.test", other) is expected


@pytest.mark.parametrize("text", ["", "ftp://shop.test", "/docs", "./public", "http://", "two words"])
def test_a_bad_start_is_named(text):
    with pytest.raises(InputError, match="not a web address"):
        typed_url(text)


@pytest.mark.parametrize(
    ("path", "objection"),
    [
        ("/docs/a", None),
        ("/blog", (Reason.OUT_OF_SCOPE, None, None)),
        ("/docs/" + "x" * 2048, (Reason.TOO_LONG, None, None)),
        ("/docs/tag/private", (Reason.EXCLUDED, "--exclude /docs/tag/", None)),
        ("/docs/private", (Reason.ROBOTS, None, None)),
        ("/docs/a/a/a/a", (Reason.TRAP, None, "*/a/a/a/a")),
        ("/docs/b/b/b/b", None),
    ],
)
def test_the_first_rule_against_a_url_wins(path, objection):
    filters = Filters(exclude=("/docs/tag/",), always_list=("/docs/b/",))
    scope, robots = (
        Scope("https://shop.test", "https://shop.test", "/docs/"),
        Robots("User-agent: *\nDisallow: /*private"),
    )
    found = Rules(filters, scope, robots).objection(path)
    assert (found and (found.reason, found.detail, found.pattern)) == objection


@pytest.mark.parametrize(
    ("path", "repeats"),
    [
        ("/a/a/a/a/", True),
        ("/x/a/b/a/b/a/b/a/b/c", True),
        ("/a/a/a/", False),
        ("/a/b/a/c/a/d/a", False),
        ("/book/1/1/1/1", False),
        ("/1" * 13, True),
        ("/x?p=/a/a/a/a", False),
    ],
)
def test_repeating_paths(path, repeats):
    pattern = repeats_itself(path)
    assert bool(pattern and Patterns([pattern]).match(path)) is repeats


def test_a_given_url_keeps_its_repeated_pairs():
    assert ParamFilter().clean("/shop?a=1&a=1&utm_source=x", keep_repeats=True) == "/shop?a=1&a=1"


def test_a_repeated_pair_makes_no_new_url():
    assert (
        Scope("https://shop.test", "https://shop.test").locate("https://shop.test/?a=1&b=2&a=1&a=2") == "/?a=1&b=2&a=2"
    )


def test_only_a_parameter_that_shares_no_value_is_a_suspect():
    first, second = ["/a?v=1&id=5", "/b?v=1", "/p?id=8"], ["/a?v=2&id=5", "/b?v=2", "/p?id=9"]
    assert changing_parameters(first, second) == {"v": [("/a?v=1&id=5", "/a?v=2&id=5"), ("/b?v=1", "/b?v=2")]}
