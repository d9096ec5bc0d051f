import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.urls.patterns import Patterns
from crawler.urls.relations import MADE_UP, address, counts_on, family, made_up, place, plainness, with_fewer_parameters
from crawler.urls.spelling import identity


@pytest.mark.parametrize(
    ("key", "base", "pattern"),
    [
        ("/about", None, "/about"),
        ("/shop?sort=up", "/shop", "/shop"),
        ("/tehran/history", "/tehran", "/*/history"),
        ("/jobs/17", "/jobs", "/jobs/*"),
        ("/shop/tea/reviews/add/", "/shop/tea/", "/shop/*/reviews/add/"),
        ("/post/report-1.pdf", "/post", "/post/*.pdf"),
        ("/%DA%86%D8%A7%DB%8C", None, "/چای"),
    ],
)
def test_a_place_is_a_pattern_for_its_urls(key, base, pattern):
    assert place(key, base) == pattern
    assert Patterns([pattern]).match(key)


@pytest.mark.parametrize(
    ("key", "pattern", "asked"),
    [
        ("/shop/tea", "/shop/*", f"/shop/{MADE_UP}"),
        ("/shop/tea.html", "/shop/*.html", f"/shop/{MADE_UP}.html"),
        ("/post/12/tea/", "/post/*/tea/", "/post/987654321/tea/"),
        ("/cal/1404/7", "/cal/*/*", "/cal/3025/7"),
        ("/cal/%DB%B1%DB%B4%DB%B0%DB%B4/7", "/cal/*/*", "/cal/%DB%B3%DB%B0%DB%B2%DB%B5/7"),
        ("/c?d=20260605", "/c?d=*", "/c?d=30250605"),
        ("/go?do=read&id=5", "/go?do=read&id=*", "/go?do=read&id=987654321"),
        ("/weather?city=Yazd", "/weather?city=*", f"/weather?city={MADE_UP}"),
        ("/%D8%B3/x", "/س/*", f"/%D8%B3/{MADE_UP}"),
    ],
)
def test_a_family_and_its_made_up_address(key, pattern, asked):
    assert (family(key), made_up(key)) == (pattern, asked)
    assert made_up(key, 1) != asked


@pytest.mark.parametrize(
    ("key", "previous", "expected"),
    [("/l?p=10", "/l?p=9", True), ("/l?p=9", "/l?p=10", False), ("/a/2/2", "/a/1/1", False), ("/b/2", "/a/1", False)],
)
def test_counting_on(key, previous, expected):
    assert counts_on(key, previous) is expected


@given(st.dictionaries(st.sampled_from("abcdefghijkl"), st.integers(0, 99), min_size=1))
def test_fewer_parameters_make_plainer_keys(pairs):
    key = identity("/shop?" + "&".join(f"{name}={value}" for name, value in pairs.items()))
    fewer = list(with_fewer_parameters(key))
    assert fewer[0] == "/shop"
    assert all(identity(each) == each and plainness(each) < plainness(key) for each in fewer)


def test_values_in_an_older_encoding_stay_distinct():
    assert address("/?p=%CA%E4%ED%D3").pairs != address("/?p=%CF%C7%D1%CA").pairs


@given(st.lists(st.sampled_from(["/", "/", "b", "7", "-", ".", ".php", "html"]), max_size=7).map("".join))
def test_a_family_is_the_same_whether_a_letter_is_escaped_or_not(rest):
    assert family("/a" + rest) == family("/%61" + rest)
