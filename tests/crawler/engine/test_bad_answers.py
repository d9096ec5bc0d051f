"""Answers of 200 and 304 that must not be believed, or not for long."""

import secrets
from collections import Counter
from email.utils import parsedate_to_datetime

import pytest

from crawler.clock import DAY_S
from crawler.engine import health
from crawler.engine.conditions import is_due_in_full
from sitemapper import PublishError, SiteError
from tests.support.site import Answer, document, words

NOINDEX = '<meta name="robots" content="noindex">'
STATED = '<meta property="article:modified_time" content="2024-01-02">'
JANUARY, MARCH = "Tue, 02 Jan 2024 00:00:00 GMT", "Fri, 01 Mar 2024 00:00:00 GMT"


def wall(head="", body=""):
    def answer(request):
        token = secrets.token_urlsafe(8)
        return Answer(f"<title>Access denied</title>{head}<p>You may not see {request.path}. Case {token}</p>{body}")

    return answer


WALLS = {
    "plain": wall(),
    "noindex": wall(NOINDEX),
    "script": wall(body="<script>check()</script>"),
    "in the theme": Answer(document("We will be back soon.", ["/"], "<title>Maintenance</title>")),
    "empty": Answer(""),
}


def fill(site, count=6):
    paths = [f"/page-{number}" for number in range(count)]
    for path in ["/", *paths]:
        site.page(path, paths if path == "/" else ["/"], head=f"<title>{words(path, 2)}</title>{STATED}")
    return paths


def file(html, modified):
    """As a web server serves it: anything not newer than the date that we hold is "not modified"."""

    def answer(request):
        since = request.headers.get("If-Modified-Since")
        if since and parsedate_to_datetime(modified) <= parsedate_to_datetime(since):
            return Answer(status=304)
        return Answer(html, headers={"Last-Modified": modified})

    return answer


def until_close(html):
    def answer(request):
        request.wfile.write(f'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nETag: "1"\r\n\r\n{html}'.encode())

    return answer


@pytest.mark.parametrize("kind", WALLS)
def test_a_wall_on_two_pages_moves_and_removes_nothing(site, mapper, kind):
    paths = fill(site)
    before = mapper.crawl().lastmods()
    site.routes.update(dict.fromkeys(paths[:2], WALLS[kind]))
    assert (mapper.crawl().lastmods(), mapper.summary.failing) == (before, 2)
    fill(site)
    assert (mapper.crawl().lastmods(), mapper.summary.failing) == (before, 0)


@pytest.mark.parametrize("kind", ["plain", "noindex"])
def test_a_wall_on_every_address_is_refused(site, mapper, kind):
    fill(site)
    before = mapper.crawl().files()
    site.routes, site.otherwise = {"/robots.txt": Answer(status=404)}, WALLS[kind]
    with pytest.raises(PublishError, match="even the start page"):
        mapper.crawl()
    fill(site)
    assert mapper.crawl().files() == before


@pytest.mark.parametrize("kind", ["plain", "script"])
def test_pages_behind_a_lasting_wall_go_after_a_week_and_return_with_their_dates(site, mapper, clock, kind):
    paths = fill(site)
    before = mapper.crawl().lastmods()
    site.routes.update(dict.fromkeys(paths[:2], WALLS[kind]))
    mapper.crawl()
    clock.advance(days=8)
    assert mapper.crawl().listed() == before.keys() - paths[:2]
    assert mapper.reason(paths[0]) == "blocked"
    fill(site)
    assert mapper.crawl().lastmods() == before


def test_a_wall_in_place_of_documents_moves_no_date(site, mapper):
    site.page("/", ["/a.pdf", "/b.pdf"])
    site.routes["/a.pdf"] = site.routes["/b.pdf"] = Answer("%PDF", content_type="application/pdf")
    before = mapper.crawl().lastmods()
    site.routes["/a.pdf"] = site.routes["/b.pdf"] = Answer("<title>Access denied</title><p>Case 12")
    assert (mapper.crawl().lastmods(), mapper.summary.failing) == (before, 2)


def test_deleted_pages_that_answer_200_are_no_wall(site, mapper):
    site.otherwise = Answer(document("Nothing here, sorry.", ["/"], "<title>Oops</title>"))
    paths = fill(site)
    mapper.crawl()
    for path in paths[:3]:
        del site.routes[path]
    assert mapper.crawl().listed() == {"/", *paths[3:]}


def test_pages_that_are_shortened_together_are_edits(site, mapper):
    paths = fill(site)
    before = mapper.crawl().lastmods()
    for path in paths[:3]:
        site.page(path, ["/"], text=words(path, 5), head=f"<title>{words(path, 2)}</title>")
    assert {path for path, date in mapper.crawl().lastmods().items() if date != before[path]} == set(paths[:3])


def test_a_new_title_on_every_page_is_no_wall(site, mapper):
    site.pages(3, head="<title>Shop</title>")
    mapper.crawl()
    site.pages(3, head="<title>Store</title>")
    assert mapper.crawl().summary.failing == 0


@pytest.mark.parametrize("head", ["", NOINDEX])
def test_a_holding_page_with_a_newer_date_does_not_hide_the_real_one(site, mapper, head):
    real = file(document(words("shop"), ["/"], "<title>Shop</title>"), JANUARY)
    site.page("/", ["/shop"])
    site.routes["/shop"] = real
    mapper.crawl()
    site.routes["/shop"] = file(document("Back soon", head=f"<title>Closed</title>{head}"), MARCH)
    mapper.crawl().crawl()
    site.routes["/shop"] = real
    assert "/shop" in mapper.crawl().listed()
    assert site.statuses[304] == (head == ""), "only a holding page that says noindex is believed"
    mapper.crawl()
    assert site.statuses[304] == 1


def test_a_cut_body_is_no_edit_and_hides_no_link(site, mapper):
    whole = document(words("hub", 100), ["/leaf"], STATED)
    site.page("/", ["/hub"])
    site.page("/leaf")
    site.routes["/hub"] = until_close(whole[:500])
    assert mapper.crawl().listed() == {"/", "/hub"}
    site.routes["/hub"] = Answer(whole, headers={"ETag": '"1"'})
    before = mapper.crawl().lastmods()
    assert "/leaf" in before
    site.routes["/hub"] = until_close(whole[:600])
    assert (mapper.crawl().lastmods(), mapper.summary.failing) == (before, 1)


def test_a_page_that_never_marks_its_end_may_be_shortened(site, mapper):
    site.page("/", ["/a"])
    site.routes["/a"] = until_close(f"<p>{words('a', 30)}")
    mapper.crawl()
    site.routes["/a"] = until_close(f"<p>{words('a', 25)}")
    assert (mapper.crawl().summary.changed, mapper.summary.failing) == (1, 0)


def test_a_file_that_was_rolled_back_is_seen_within_four_weeks(site, mapper, clock):
    site.page("/", ["/a"])
    site.page("/only-in-january")
    site.routes["/a"] = file(document(words("march")), MARCH)
    mapper.crawl()
    site.routes["/a"] = file(document(words("january"), ["/only-in-january"]), JANUARY)
    assert mapper.crawl().listed() == {"/", "/a"}
    clock.advance(days=27)
    assert mapper.crawl().listed() == {"/", "/a", "/only-in-january"}


def test_full_fetches_are_spread_over_the_nights():
    read_at, nights = dict.fromkeys(range(210), 0), Counter()
    for night in range(1, 100):
        for url_id in read_at:
            if is_due_in_full(url_id, read_at[url_id], now := night * DAY_S):
                assert now - read_at[url_id] < 28 * DAY_S
                read_at[url_id] = now
                nights[night] += 1
    assert nights == dict.fromkeys(range(7, 100), 10)


@pytest.mark.parametrize(("is_on_304", "days"), [(True, 0), (False, 27)])
def test_a_canonical_header_comes_and_goes_though_the_etag_stays(site, mapper, clock, is_on_304, days):
    link = {"Link": '</a>; rel="canonical"'}

    def copy(request):
        if request.headers.get("If-None-Match"):
            return Answer(status=304, headers=link if is_on_304 else {})
        return Answer(document(words("/copy")), headers={"ETag": '"1"', **link})

    site.page("/", ["/a", "/copy"])
    site.page("/a")
    site.page("/copy", headers={"ETag": '"1"'})
    plain = site.routes["/copy"]
    mapper.crawl()
    site.routes["/copy"] = copy
    clock.advance(days=days)
    assert mapper.crawl().listed() == {"/", "/a"}
    site.routes["/copy"] = plain
    assert mapper.crawl().listed() == {"/", "/a", "/copy"}


def test_404s_from_just_before_an_outage_are_asked_for_again(site, mapper, monkeypatch):
    monkeypatch.setattr(health, "LEAST_PATIENCE_S", 0.1)
    paths = fill(site, 30)
    before = mapper.crawl().lastmods()

    def go_down(_):
        site.routes["/"] = Answer(status=502)
        return site.routes["/"]

    site.routes.update(dict.fromkeys(paths[:3], Answer(status=404)) | dict.fromkeys(paths[3:], go_down))
    with pytest.raises(SiteError, match="stopped answering"):
        mapper.crawl(concurrency=1, retries=0)
    fill(site, 30)
    assert mapper.crawl().lastmods() == before
