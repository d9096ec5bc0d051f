import pytest

from crawler.errors import InputError
from crawler.urls import families
from crawler.urls.patterns import Patterns
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope, related, typed_url
from crawler.urls.sessions import changing_parameters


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
    ("path", "parent", "name"),
    [
        ("/events?month=24001", "/events?month=24000", "/events?month*"),
        ("/shop?a=1&b=2", "/shop?a=1", "/shop?*&*"),
        ("/cal/2031/5", "/cal/2031/4", "/cal/*/*"),
        ("/go/9f3ab07c11de/next", "/go/c41d8e02aa7b/next", "/go/*/*"),
        ("/cal/june", "/cal/may", "/cal/*"),
        ("/wiki/Tea/diff/3", "/wiki/Tea/history", "/wiki/*/diff/*"),
        ("/shop/red/large/wool", "/shop/red/large", "/shop/*/*/*"),
    ],
)
def test_a_familys_name_is_a_pattern_for_its_members(path, parent, name):
    assert families.family(path, parent) == name
    assert Patterns([name]).match(path)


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
    pattern = families.repeats_itself(path)
    assert bool(pattern and Patterns([pattern]).match(path)) is repeats


@pytest.mark.parametrize(
    ("path", "parent", "is_action"),
    [
        ("/w/index.php?title=Green_tea&action=edit", "/wiki/Green_tea", True),
        ("/doku.php?id=tea&do=diff", "/doku.php?id=tea", True),
        ("/shop?page=2", "/shop", False),
        ("/index.php?title=Tea/Green", "/index.php?title=Tea", False),
        ("/w/index.php?title=Milk", "/wiki/Tea", False),
    ],
)
def test_actions(path, parent, is_action):
    assert families.is_action(path, parent) is is_action


@pytest.mark.parametrize(
    ("path", "far"), [("/c/2031/05", True), ("/c/1950-01", True), ("/c/2020/05", False), ("/c/1403/02", False)]
)
def test_far_dates(path, far):
    assert families.is_far_date(path, 2026) is far


@pytest.mark.parametrize(
    ("path", "parent", "is_item"),
    [
        ("/events/812", "/events?page=41", True),
        ("/item?cat=1&id=812", "/list?cat=1&page=41", True),
        ("/index.php?view=item&id=812", "/index.php?view=list&page=41", True),
        ("/shop?colour=red&size=48", "/shop?colour=red&page=2", False),
        ("/list?page=42", "/list?page=41", False),
        ("/c?view=day&d=9", "/c?view=month&m=41", False),
    ],
)
def test_numbered_items(path, parent, is_item):
    assert families.is_numbered_item(path, parent) is is_item


@pytest.mark.parametrize(
    ("path", "generated"),
    [("/c/1405/7", True), ("/c?d=20260605", True), ("/go/x7Kq2mZp", True), ("/p/202699", False), ("/python311", False)],
)
def test_generated_addresses(path, generated):
    assert families.looks_generated(path) is generated


def test_only_a_parameter_that_shares_no_value_is_a_suspect():
    first, second = ["/a?v=1&id=5", "/b?v=1", "/p?id=8"], ["/a?v=2&id=5", "/b?v=2", "/p?id=9"]
    assert changing_parameters(first, second) == {"v": [("/a?v=1&id=5", "/a?v=2&id=5"), ("/b?v=1", "/b?v=2")]}
