import pytest

from crawler.render.settling import PageState, PendingRequest, Repeats, Stillness, is_beacon


def glance(shape=0, parsing=False, busy=False, blank=False):
    return PageState("http://site.test/", shape, parsing, busy, blank)


@pytest.mark.parametrize(
    ("page_at", "loading_until", "settles_at"),
    [
        pytest.param(lambda _: glance(), 0, 0.5, id="still"),
        pytest.param(lambda _: glance(), 8, 8.25, id="long-loading"),
        pytest.param(lambda now: glance(busy=now <= 1), 0, 1.5, id="timer"),
        pytest.param(lambda now: glance(parsing=now <= 8), 0, 8.5, id="long-parsing"),
        pytest.param(lambda now: glance(shape=now), 0, 5, id="never-still"),
        pytest.param(lambda _: glance(blank=True), 0, 2, id="blank"),
    ],
)
def test_when_a_page_settles(page_at, loading_until, settles_at):
    stillness = Stillness()
    moments = (step / 4 for step in range(100))
    assert settles_at == next(t for t in moments if stillness.has_settled(page_at(t), t, loading=t < loading_until))


@pytest.mark.parametrize(
    ("sent_at", "is_sites", "kind", "page", "holds"),
    [
        pytest.param(7, False, "XHR", glance(), True, id="young"),
        pytest.param(None, True, "XHR", glance(), True, id="waiting-for-its-turn"),
        pytest.param(0, True, "XHR", glance(), False, id="long-poll"),
        pytest.param(0, True, "XHR", glance(blank=True), True, id="slow-data-of-a-blank-page"),
        pytest.param(0, True, "Script", glance(), True, id="slow-script-of-the-site"),
        pytest.param(0, False, "Script", glance(), False, id="slow-script-of-another-host"),
        pytest.param(0, False, "Script", glance(parsing=True), True, id="slow-script-that-blocks-the-parser"),
    ],
)
def test_which_requests_hold_a_page(sent_at, is_sites, kind, page, holds):
    assert PendingRequest("http://site.test/a", sent_at, is_sites, kind).holds(page, now=10) == holds


@pytest.mark.parametrize(
    ("request_number", "loads"),
    [
        pytest.param(lambda n: ("/news", b"", n), 2, id="same-request"),
        pytest.param(lambda n: (f"/news?t={n}", b"", n), 10, id="time-in-the-query"),
        pytest.param(lambda n: (f"/item?id={n}", b"", 0), 30, id="burst"),
        pytest.param(lambda n: ("/graphql", bytes([n]), n), 30, id="queries"),
    ],
)
def test_polling_is_told_from_loading(request_number, loads):
    repeats = Repeats()
    assert sum(not repeats.is_poll(*request_number(n)) for n in range(30)) == loads


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("POST", "/api/track", True),
        ("POST", "/cdn-cgi/rum?", True),
        ("POST", "/api/tracks", False),
        ("POST", "/graphql?op=log", False),
        ("GET", "/api/track/7", False),
    ],
)
def test_beacons(method, path, expected):
    assert is_beacon(method, path) == expected
