import tracemalloc
from itertools import product
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.urls.kinds import Kinds
from crawler.urls.patterns import Patterns
from crawler.urls.spelling import escape

WORDS = ["".join(letters) for letters in product(ascii_lowercase, repeat=3)]


def kinds_of(paths, rows=24):
    kinds = Kinds(((path, "ok") for path in sorted(paths)), rows)
    return {kinds.of(path, "ok") for path in paths}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["/", "/about", "/team/"], {"/$", "/about$", "/team/$"}),
        (["/topic/1", "/topic/2-tea", "/2020/a.html"], {"/topic/*", "/*/a.html$"}),
        ([f"/blog/{word}" for word in WORDS[:12]] + ["/blog"], {"/blog$", "/blog/*"}),
        ([f"/wiki/{word}{end}" for word in WORDS[:20] for end in ("", "/history")], {"/wiki/*", "/wiki/*/history$"}),
        ([f"/{word}.html" for word in WORDS[:20]] + ["/a.pdf"], {"/*.html$", "/a.pdf$"}),
        (
            ["/shop?sort=up", "/shop?sort=down&page=2", "/shop?print"],
            {"/shop?sort=*", "/shop?sort=*&page=*", "/shop?print*"},
        ),
        ([f"/shop?{word}=1&page=2" for word in WORDS[:20]], {"/shop?*&page=*"}),
        ([escape("/چای/1"), "/a%1Bb", "/%25ab"], {"/چای/*", "/a%1Bb$", "/%25ab$"}),
    ],
)
def test_kinds(paths, expected):
    assert kinds_of(paths) == expected


def test_a_large_section_keeps_its_name_among_many_small_ones():
    paths = [f"/{word}" for word in WORDS[:6000]] + [f"/shop/{word}" for word in WORDS[:300]]
    assert kinds_of(paths) == {"/*", "/shop/*"}


def test_folders_that_hold_the_same_names_are_of_one_kind():
    paths = [f"/projects/{name}/{tab}" for name in ("ant", "bee") for tab in ("news", "wiki")]
    assert kinds_of(paths) == {"/projects/*/news$", "/projects/*/wiki$"}


def test_the_smallest_kinds_are_joined_under_their_folder():
    paths = ["/", "/help/a/x", "/help/b", "/help/c.html", *(f"/shop/{number}" for number in range(50))]
    assert kinds_of(paths, rows=3) == {"/$", "/help/*", "/shop/*"}


def test_small_sections_are_not_joined_into_a_pattern_that_matches_all():
    paths = ["/login", "/basket", *(f"/shop/{name}/{number}" for name in "abcdefg" for number in range(50))]
    assert kinds_of(paths, rows=4) == {"/login$", "/basket$", "/shop/*"}


def test_a_wide_site_fits_the_rows():
    paths = [f"/{a}/{b}/{c}?{c}=1" for a, b, c in product(WORDS[:9], repeat=3)]
    assert len(kinds_of(paths, rows=20)) <= 20


def test_memory_does_not_follow_the_site():
    def peak(folders):
        tracemalloc.start()
        Kinds(((f"/{folder}/{word}", "ok") for folder in "abcdefgh"[:folders] for word in WORDS[:2000]), 24)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(5) < 1.5 * peak(2)


@given(st.lists(st.text("ab1/?&=%*$[. é\n", max_size=20), max_size=30), st.integers(1, 30))
def test_a_kind_matches_its_urls(texts, rows):
    paths = [escape("/" + text) for text in texts]
    kinds = Kinds(((path, "ok") for path in paths), rows)
    assert [path for path in paths if not Patterns([kinds.of(path, "ok")]).match(path)] == []
