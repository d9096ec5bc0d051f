import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.page.links import Resolver, without_fragments
from crawler.urls.params import ParamFilter
from crawler.urls.scope import Scope
from crawler.urls.spelling import escape, identity, printable, readable, resolve, split_origin

VECTORS = Path(__file__).parents[4] / "shared" / "vectors" / "urltestdata.json"
HEX = "0123456789abcdef" * 2
PLAIN_TEXT = st.lists(st.sampled_from(["../", "./", "/", "a", ".", "b.c"]), max_size=6).map("".join)
URL_TEXT = st.text(st.sampled_from([*"ab/?&=%2F+.;:#@[]*| \\\t\n'", "س", "\u200c"]), max_size=20) | st.text(max_size=10)


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("HTTPS://Shop.test:443", "https://shop.test/"),
        ("../x#part", "https://shop.test/x"),
        (" ./y\n", "https://shop.test/a/y"),
        ("//user:secret@other.test/p@q", "https://other.test/p@q"),
        ("/سلام", "https://shop.test/%D8%B3%D9%84%D8%A7%D9%85"),
        ("https://مثال.test/", "https://xn--mgbh0fb.test/"),
        ("/%d8%b3", "https://shop.test/%d8%b3"),
        ("mailto:a@b.test", None),
        ("http://[bad/", None),
        ("/\ud800", None),
    ],
)
def test_resolve(href, expected):
    assert resolve(href, "https://shop.test/a/b") == expected


@pytest.mark.skipif(not VECTORS.exists(), reason="the URL Standard's test data is not beside the project")
def test_links_resolve_as_in_a_browser():
    compared = 0
    for case in json.loads(VECTORS.read_text()):
        if isinstance(case, dict):
            url = resolve(case["input"], case["base"])
            if case.get("protocol") in ("http:", "https:"):
                expected = re.sub(r"^(https?://)[^/]*@", r"\1", case["href"].partition("#")[0])
                assert url == expected, case
                compared += 1
            else:
                assert url is None, case
    assert compared == 244


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/%d8%b3", "/%D8%B3", True),
        ("/%7Euser", "/~user", True),
        ("/c?b=2&a=1", "/c?a=1&b=2", True),
        ("/c?q=a+b", "/c?q=a%20b", True),
        ("/a[1]", "/a%5B1%5D", True),
        ("/c?a=1&a=2", "/c?a=2&a=1", False),
        ("/a+b", "/a%20b", False),
        ("/a%2Fb", "/a/b", False),
        ("/Tea", "/tea", False),
        ("/tea/", "/tea", False),
    ],
)
def test_identity(one, other, same):
    assert (identity(one) == identity(other)) is same


@given(URL_TEXT)
def test_a_loc_is_rfc_3986_and_names_the_same_page(text):
    if url := resolve("/x" + text, "https://shop.test/"):
        path = split_origin(url)[1]
        assert re.fullmatch(r"([\w\-.~:/?@!$&'()+,;=]|%[0-9A-Fa-f]{2})+", escape(path), re.ASCII)
        assert identity(escape(path)) == identity(path) == identity(identity(path))
        assert printable(readable(url)) == readable(url)


@given(st.lists(URL_TEXT | PLAIN_TEXT | st.sampled_from(["http:", "http:x", "http:?a", " ?a", "?a", "."]), max_size=4))
def test_remembered_links_and_shortcuts_agree_with_the_browsers_way(hrefs):
    scope = Scope("http://shop.test", "http://shop.test")
    hrefs, resolver = without_fragments(hrefs), Resolver(scope)
    for base in ("/", "/one", "/a/one", "/a/two?x=/y", "/b//c/one"):
        urls = filter(None, (resolve(href, scope.origin + base) for href in hrefs))
        resolver.turn_to(scope.origin + base)
        assert resolver.paths(hrefs) == list(filter(None, dict.fromkeys(map(scope.path_of, urls))))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://xn--mgbh0fb.test/%D9%85%DB%8C%E2%80%8C%D8%B1", "https://مثال.test/می\u200cر"),
        ("/a%20b%2Fc", "/a%20b%2Fc"),
        ("http://bob:secret@shop.test/a@b", "http://shop.test/a@b"),
        ("/%E2%80%AEtxt", "/%E2%80%AEtxt"),
        ("/%C3%28", "/%C3%28"),
        ("/\x1b[2J", "/\\x1b[2J"),
    ],
)
def test_readable(url, shown):
    assert readable(url) == shown


@pytest.mark.parametrize(
    ("path", "clean"),
    [
        ("/a?PHPSESSID=1&b=2", "/a?b=2"),
        ("/a;JSESSIONID=AB.node1?b=2", "/a?b=2"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/a.aspx"),
        ("/a?utm_source=x&fbclid=y", "/a"),
        (f"/a?sid={HEX}", "/a"),
        (f"/a?s={HEX}", "/a"),
        ("/a?", "/a"),
        ("/docs/..;jsessionid=1", "/docs/..;jsessionid=1"),
        ("/a?sid=5", "/a?sid=5"),
        ("/?s=tea", "/?s=tea"),
        ("/wiki/Tea_(drink)/x", "/wiki/Tea_(drink)/x"),
    ],
)
def test_known_ids_go(path, clean):
    assert ParamFilter().clean(path) == clean


def test_the_users_names_beat_the_known_ones():
    params = ParamFilter(strip=["Sort", "ref_*", "f[size]"], keep=["utm_content"])
    assert params.clean("/a?sort=1&ref_x=2&f%5Bsize%5D=3&utm_content=4&fs=5") == "/a?utm_content=4&fs=5"
