"""Verdicts and dates through whole crawls, night after night."""

import secrets

import pytest

from crawler.reasons import Reason, Verdict
from crawler.urls import rules
from sitemapper import InputError, PublishError
from tests.support.site import Answer, document, words
from tests.support.theme import cards, links, prose, query, themed

ITEMS = [f"/item/{words(number, 1)}" for number in range(20)]
SORTED = [f"/shop?sort={number}" for number in range(100, 300, 2)]


def shop(site, extra=lambda path: ""):
    def answer(request):
        path = request.path
        if path.startswith("/shop"):
            return Answer(themed("Shop", cards(ITEMS[:: -1 if query(path) else 1]), side=links(SORTED)))
        content = prose(path) + f'<img src="/logo.png"><img src="{path}.jpg">' + extra(path)
        return Answer(themed(words(path, 2), content, menu=["/", "/shop"]), 200 if path in ["/", *ITEMS] else 404)

    site.otherwise = answer


def test_views_are_named_then_sampled_and_the_verdict_holds_overnight(site, mapper):
    shop(site)
    assert mapper.crawl().listed() == {"/", "/shop", *ITEMS}
    [lesson] = mapper.summary.learned
    assert (lesson.pattern, lesson.reason) == ("/shop?*sort=", "view")
    fetched, skipped = ([path for path in SORTED if (path in site.hits) is was] for was in (True, False))
    assert len(fetched) < 55
    assert site.url("/shop") in mapper.explain(fetched[0]).message
    assert "--always-list '/shop?*sort='" in mapper.explain(skipped[0]).message
    assert mapper.texts(ITEMS[0], "{*}image/{*}loc") == [ITEMS[0] + ".jpg"]
    assert mapper.crawl().summary.written == []
    assert sum(path in site.hits for path in SORTED) < 20


def test_our_own_judgement_is_a_loss_to_the_guard_but_the_users_is_not(site, mapper):
    shop(site)
    assert len(mapper.crawl(always_list="*?*sort=").listed()) == 122
    with pytest.raises(PublishError, match="99 duplicate"):
        mapper.crawl()
    assert mapper.crawl(force=True).summary.removed == 100
    assert mapper.crawl(unlist="/item/").listed() == {"/", "/shop"}
    assert mapper.reason(ITEMS[0]) == "unlisted"


def test_real_pages_that_turn_into_forms_are_a_loss(site, mapper):
    shop(site)
    mapper.crawl()
    form = '<p>Members only</p><form><input name="user"><input type="password" name="word"></form>'
    site.routes |= {path: Answer(themed(words(path, 2), form, menu=["/", "/shop"])) for path in ITEMS[:10]}
    mapper.sql("DELETE FROM pages")  # So that they are not known for a wall.
    with pytest.raises(PublishError, match="10 form"):
        mapper.crawl()


def test_explain_quotes_the_edit_and_the_noise(site, mapper):
    def product(price, sold):
        return lambda path: f"<p>£{price if path == ITEMS[0] else 5}.1</p><p>{sum(path.encode()) - sold} left</p>"

    for price, sold in ((10, 0), (11, 1)):
        shop(site, product(price, sold))
        mapper.crawl()
    told = mapper.explain(ITEMS[0])
    assert (mapper.summary.changed, told.edit) == (1, '"£10.1" became "£11.1"')
    assert [change.why for change in told.ignored] == ["it is a label, such as an age or a counter"]
    assert (mapper.explain(ITEMS[1]).edit, mapper.explain(ITEMS[1]).lastmod) == (None, None)


@pytest.mark.parametrize("headers", [{}, {"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"}])
def test_few_pages_are_asked_twice(site, mapper, headers):
    paths = site.pages(40, headers=headers)
    mapper.crawl()
    for number, path in enumerate(paths[1:]):
        site.page(path, body=f'<div class="{words(number, 1)}">{words(number)}</div>', headers=headers)
    assert mapper.crawl().summary.changed == 40
    assert sum(site.hits[path] - 1 for path in paths) == 10


def test_a_rotating_box_moves_no_date_and_hides_no_edit(site, mapper):
    def rotating(path):
        return f'<div class="x">{words(secrets.token_hex())}</div>'

    shop(site, rotating)
    mapper.crawl()
    shop(site, lambda path: rotating(path) + "<p>It now has a lid.</p>" * (path == ITEMS[7]))
    assert [path for path, date in mapper.crawl().lastmods().items() if date] == [ITEMS[7]]


def test_switching_between_two_versions_stops_moving_the_date(site, mapper, clock):
    moved = []
    for night in range(6):
        site.page("/", text=words(night % 2))
        moved.append(mapper.crawl().summary.changed)
        clock.advance(days=1)
    assert moved == [0, 1, 1, 0, 0, 0]
    clock.advance(days=15)
    site.page("/", text=words(0))
    assert mapper.crawl().summary.changed == 1


def test_ignore_content(site, mapper):
    for night in range(2):
        site.page("/", body=f'<p id="quote">{words(night)}</p>')
        assert mapper.crawl(ignore_content="#quote" if night else None).lastmods() == {"/": None}
    with pytest.raises(InputError, match="not a CSS selector"):
        mapper.crawl(ignore_content="p[")


def test_a_page_that_is_closed_to_googlebot_is_followed_but_not_listed(site, mapper):
    site.text("/robots.txt", "User-agent: Googlebot\nDisallow: /hub")
    site.page("/", ["/hub"])
    site.page("/hub", ["/leaf"])
    site.page("/leaf")
    assert mapper.crawl().listed() == {"/", "/leaf"}
    assert "for Googlebot: Disallow: /hub" in mapper.explain("/hub").message


def test_explain_names_what_excludes_a_url_or_stands_in_its_way(site, mapper):
    site.page("/", ["/tag/a", "/b"])
    site.page("/tag/a", ["/post"])
    site.page("/b")
    site.page("/post")
    assert "may link to it" in mapper.crawl(exclude="/tag/").explain("/post").message
    assert mapper.reason("/tag/never-met") == "excluded"
    mapper.crawl().crawl(exclude="/tag/", drop_unlinked=True)
    assert f"{site.url('/tag/a')} linked to it" in mapper.explain("/post").message


def test_a_new_url_rule_is_one_function_whatever_its_reason(site, mapper, monkeypatch):
    def no_drafts(path, _):
        return Verdict(Reason.TRAP, pattern="/draft") if path.startswith("/draft") else None

    monkeypatch.setattr(rules, "URL_RULES", [*rules.URL_RULES, no_drafts])
    site.page("/", ["/a", "/draft"])
    site.otherwise = lambda request: Answer(document(words(request.path)))
    assert (mapper.crawl().listed(), mapper.reason("/draft"), site.hits["/draft"]) == ({"/", "/a"}, "trap", 0)


def test_filters_get_no_credit_for_the_items_of_a_slow_second_page(site, mapper):
    items = [f"/item/{words(number, 1)}" for number in range(48)]
    colours = [f"/shop?colour={number}" for number in range(10, 22)]
    for path in items:
        site.routes[path] = Answer(themed(words(path, 2), prose(path)))
    site.routes["/"] = Answer(themed("Home", prose("/"), menu=["/shop"]))
    site.routes["/shop"] = Answer(themed("Shop", cards(items[:24]), side=links([*colours, "/shop?page=2"])))
    for number, path in enumerate(colours):
        site.routes[path] = Answer(themed("Shop", cards(items[number::12]), side=links(colours)))

    def second_page(_):
        site.stopping.wait(1)
        return Answer(themed("Shop", cards(items[24:])))

    site.routes["/shop?page=2"] = second_page
    assert mapper.crawl().listed() == {"/", "/shop", "/shop?page=2", *items}
    assert mapper.sql("SELECT count(*) FROM only_ways") == [(0,)]


def test_pages_with_titles_of_their_own_are_not_outlined(site, mapper):
    paths = site.pages(30)
    for path in paths[1:]:
        site.page(path, head=f"<title>{words(path, 2)}</title>")
    assert mapper.crawl().listed() == set(paths)
    assert mapper.sql("SELECT count(*) FROM outlines") == [(0,)]


def test_a_run_in_which_nothing_changed_judges_nothing(site, mapper):
    shop(site)
    mapper.crawl().sql("UPDATE verdicts SET detail = 'as before' WHERE rule = 'adds_nothing'")
    marked = "SELECT count(*) FROM verdicts WHERE detail = 'as before'"
    assert mapper.crawl().sql(marked) == [(1,)]
    shop(site, lambda path: "<p>It now has a lid.</p>" * (path == ITEMS[7]))
    assert mapper.crawl().sql(marked) == [(0,)]


def test_explain_says_the_rule_and_names_the_base(site, mapper):
    shop(site)
    [(path,)] = mapper.crawl().sql("SELECT path FROM url_results WHERE reason = 'view' AND status = 200")
    told = mapper.explain(path)
    assert (told.reason, told.rule) == ("view", "adds_nothing")
    assert f"({site.url('/shop')}). Rule adds_nothing: it has no title of its own" in told.message


def test_documents_are_copies_only_if_path_size_and_first_bytes_agree(site, mapper):
    bodies = {"/get?id=1": "%PDF-1.4 one", "/get?id=2": "%PDF-1.4 two", "/get?id=2&t=9": "%PDF-1.4 two"}
    site.page("/", bodies)
    site.routes |= {path: Answer(body, content_type="application/pdf") for path, body in bodies.items()}
    assert mapper.crawl().listed() == {"/", "/get?id=1", "/get?id=2"}


def test_a_sections_error_page_is_found_in_any_language(site, mapper):
    shop(site)
    mapper.crawl()
    answer, error = site.otherwise, Answer(themed("Hoppla", "<p>Bitte gehen Sie zurück.</p>", menu=["/", "/shop"]))
    site.otherwise = lambda request: (
        answer(request) if request.path in ITEMS[1:] or "/item/" not in request.path else error
    )
    assert (mapper.crawl().summary.removed, mapper.reason(ITEMS[0])) == (1, "soft_404")
