"""--max-pages and --max-time on a site that the state knows."""

import time
from datetime import datetime
from uuid import uuid4

import pytest

from sitemapper import PublishError
from tests.support.site import Answer, document, words


def sections(site, count=2, size=10):
    articles = {f"/s{s}/": [f"/s{s}/a{n}" for n in range(size)] for s in range(count)}
    site.page("/", articles)
    for section, paths in articles.items():
        site.page(section, paths)
        for path in paths:
            site.page(path)
    return articles


def test_new_pages_come_the_same_night_and_every_page_has_its_turn(site, mapper):
    articles = sections(site)
    listed, asked = mapper.crawl().listed(), set()
    del site.routes["/s1/a9"]
    for night in range(4):
        section = f"/s{night % 2}/"
        articles[section].append(new := f"{section}new{night}")
        site.page(section, articles[section])
        site.page(new)
        assert new in mapper.crawl(max_pages=9).listed()
        assert len(site.hits.keys() & {*site.routes, "/s1/a9"}) == 9
        asked |= set(site.hits)
    assert listed <= asked
    assert listed - mapper.listed() == {"/s1/a9"}


def test_max_time_takes_pages_in_the_same_order(site, mapper):
    articles = sections(site, size=20)
    mapper.crawl()
    old = {*articles["/s0/"], *articles["/s1/"]}
    for night in range(2):
        articles["/s1/"].append(new := f"/s1/new{night}")
        site.page("/s1/", articles["/s1/"])
        site.page(new)
        assert new in mapper.crawl(max_time=600, concurrency=1).listed()
        asked = list(site.hits)
        assert not old.intersection(asked[: asked.index(new)])
        assert mapper.crawl(max_time=0.001, concurrency=1).summary.removed == 0
        assert mapper.summary.unasked


def test_max_time_stops_the_requests_and_the_next_run_goes_on(site, mapper):
    paths = site.pages(40)
    mapper.crawl()

    def slow(request):
        time.sleep(0.05)
        return Answer(document(words(request.path)))

    site.routes |= dict.fromkeys(paths[1:], slow)
    asked = []
    for _ in range(2):
        assert mapper.crawl(max_time=0.15, concurrency=1).listed() == set(paths)
        asked.append(site.hits.keys() & paths[1:])
        # At most three answers fit into the time, and ten more URLs are under way. A slower machine asks fewer.
        assert len(asked[-1]) <= 13
        assert mapper.summary.unasked == 40 - len(asked[-1])
    assert not asked[0] & asked[1]


def test_no_page_waits_longer_than_the_budget_needs(site, mapper, clock):
    """Of 13 requests, two are kept for second loads and four go to the start page, the sections and the new page."""
    articles = sections(site, count=2, size=40)
    site.page("/", [*articles, *(f"/{word}" for word in words("dead", 8).split())])
    waiting = mapper.crawl().listed()
    for night in range(12):  # Seven a night for 80 articles.
        clock.advance(days=1)
        articles["/s1/"].append(new := f"/s1/new{night}")
        site.page("/s1/", articles["/s1/"])
        site.page(new)
        assert new in mapper.crawl(max_pages=13).listed()
        assert len(site.seen) <= 15
        waiting -= site.hits.keys()
    assert not waiting


def test_a_first_crawl_goes_on_night_by_night(site, mapper):
    sections(site)
    # The second night asks the start page and both sections again, and so has nine requests left.
    assert [len(mapper.crawl(max_pages=12).listed()) for _ in range(3)] == [12, 21, 23]


def test_what_is_not_asked_keeps_its_entry_and_its_reason(site, mapper, clock):
    paths = site.pages(6)
    site.page("/", [*paths, "/page-0?sort=up", "/moved", "/secret", "/gone", "/copy"])
    site.routes["/page-0?sort=up"] = site.routes["/page-0"]
    site.redirect("/moved", "/behind")
    site.page("/behind")
    site.page("/secret", head='<meta name="robots" content="noindex">')
    site.page("/copy", head='<link rel="canonical" href="/page-1">')
    files, first = mapper.crawl().files(), mapper.summary
    clock.advance(days=3)
    summary = mapper.crawl(max_pages=1, drop_unlinked=True).summary
    assert (mapper.files(), summary.left_out) == (files, first.left_out)
    assert (summary.complete, summary.unasked, first.unasked) == (False, 7, 0)
    assert summary.oldest_check == first.oldest_check
    assert (clock.moment() - datetime.fromisoformat(summary.oldest_check)).days == 3
    assert mapper.crawl(max_pages=1, exclude=["/page-5"]).summary.removed == 1


def test_a_cap_that_covers_the_site_asks_every_page(site, mapper):
    paths = site.pages(5)
    mapper.crawl()
    summary = mapper.crawl(max_pages=6).summary
    assert (summary.complete, summary.unasked, [site.hits[path] for path in paths]) == (True, 0, [1] * 6)


def test_filters_do_not_use_up_the_cap(site, mapper):
    paths = site.pages(30)
    site.page("/", [*paths, *(f"/page-0?colour={n}&size={n}" for n in range(200))])
    site.otherwise = lambda request: site.routes["/page-0"] if "?" in request.path else Answer(status=404)
    mapper.crawl()
    site.routes["/page-29"] = Answer(status=404)
    for _ in range(2):
        mapper.crawl(max_pages=20)
        assert sum("?" in path for path in site.hits) <= 2
    assert mapper.listed() == set(paths[:-1])


def test_an_edit_earns_an_early_check_and_noise_does_not(site, mapper):
    site.pages(30)
    site.routes["/page-0"] = lambda _: Answer(document(words("/page-0"), body=f"<!-- {uuid4().int} -->"))
    mapper.crawl()
    site.page("/page-1", text=words("edited"))
    assert mapper.crawl(max_pages=4).summary.changed == 1
    asked = {path for _ in range(3) for path in mapper.crawl(max_pages=4).site.hits}
    assert asked & {"/page-0", "/page-1"} == {"/page-1"}


def test_a_slow_collapse_is_refused_and_a_recovery_is_seen_at_once(site, mapper, clock):
    paths = site.pages(40)
    mapper.crawl()
    healthy = dict(site.routes)
    site.routes |= dict.fromkeys(paths[1:], Answer(status=404))
    with pytest.raises(PublishError, match="not_found"):
        for _ in range(5):
            clock.advance(days=8)
            mapper.crawl(max_pages=7)
    listed = mapper.listed()
    site.routes |= healthy
    assert mapper.crawl(max_pages=7).listed() >= listed


def test_the_summary_says_how_old_the_oldest_check_is(site, mapper, command, clock):
    site.pages(3)
    clock.advance(days=-9)
    mapper.crawl()
    printed = command.run("crawl", site.url(), "--out", mapper.folder, "--state", mapper.state, "--max-pages", 2).stdout
    assert "This run did not check 2 known pages. The oldest check is 9 days old." in printed


def test_an_interrupted_run_costs_the_pages_no_turns(site, mapper):
    """It leaves no verdicts, which must not look as if every copy had become a page."""
    paths, copies = site.pages(8), [f"/copy-{n}" for n in range(20)]
    site.page("/", [*paths, *copies])
    for path in copies:
        site.page(path, head='<link rel="canonical" href="/">')
    mapper.crawl()
    mapper.interrupted(at="/page-0", max_pages=5)
    mapper.crawl(max_pages=5)
    asked = {path for _ in range(2) for path in mapper.crawl(max_pages=5).site.hits}
    assert not asked & set(copies)


def test_endless_new_pages_do_not_keep_the_known_ones_from_their_turn(site, mapper):
    pages = {"/": ["/about", "/n/0"], "/about": ["/team"], "/team": ["/jobs"], "/jobs": []}
    for path, links in (pages | {f"/n/{n}": [f"/n/{2 * n + 1}", f"/n/{2 * n + 2}"] for n in range(2000)}).items():
        site.page(path, links)
    assert "/jobs" in mapper.crawl(max_pages=20).listed()
    del site.routes["/jobs"]
    for _ in range(18):
        mapper.crawl(max_pages=20)
    assert "/jobs" not in mapper.listed()
    assert mapper.summary.added
