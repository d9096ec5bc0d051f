"""Endless sites end, and finite ones are listed whole."""

import calendar
import random
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.support.library import Mapper
from tests.support.site import Answer, LocalSite, document, words

NOINDEX = '<meta name="robots" content="noindex">'


def serve(site, prefix, page):
    site.otherwise = lambda request: page(request.path) if request.path.startswith(prefix) else Answer(status=404)


def month_page(path, headers=None):
    year, month, *day = map(int, path.split("/")[2:])
    near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    links = [] if day else [*(f"/cal/{y}/{m + 1}" for y, m in near), *(f"{path}/{n}" for n in (1, 2, 3))]
    return Answer(document(f"Nothing on in {calendar.month_name[month]} {year} {day}", links), headers=headers or {})


@pytest.mark.parametrize("headers", [None, {"ETag": '"1"'}], ids=["dynamic", "with ETags"])
def test_a_calendar_is_cut_named_and_does_not_creep(site, mapper, headers):
    site.page("/", ["/cal/2020/6", "/about"])
    site.page("/about")
    serve(site, "/cal/", lambda path: month_page(path, headers))
    first = mapper.crawl().listed()
    assert "/about" in first
    assert len(first) < 150
    assert len(site.seen) < 900
    trap = mapper.summary.traps[0]
    assert trap.pattern.startswith("/cal/*")
    assert trap.linked_from.startswith(site.url("/cal/"))
    assert mapper.crawl().crawl().listed() == first
    assert len(site.seen) < 900


def test_not_trap_overrules_a_cut(site, mapper):
    def numbered(path):
        number = int(path.rpartition("=")[2])
        return Answer(document(f"Page {number}", [f"/n?page={number + 1}"] * (number != 259)))

    site.page("/", ["/n?page=0"])
    serve(site, "/n?", numbered)
    [trap, *_] = mapper.crawl().summary.traps
    assert mapper.summary.listed == 2
    assert mapper.crawl(not_trap=trap.pattern).summary.listed == 261


def test_a_run_that_no_request_can_settle_ends_and_stays_listed(site, mapper, monkeypatch, caplog):
    monkeypatch.setattr("crawler.judge.tries.LONGEST_RUN", 40)
    site.page("/", ["/n/0"])
    serve(site, "/n/", lambda path: Answer(document(words(path), [f"/n/{int(path[3:]) + 1}"])))
    first = mapper.crawl().listed()
    assert 40 < len(first) < 200
    assert "--not-trap '/n/*'" in caplog.text
    assert mapper.crawl().listed() == first


@pytest.mark.parametrize("name", [str, words], ids=["numbers", "words"])
def test_a_family_that_answers_for_any_number_is_no_trap_if_that_leads_nowhere(site, mapper, monkeypatch, name):
    def numbered(path):
        number = int(path[3:])
        children = [f"/n/{child}" for child in range(3 * number + 1, min(3 * number + 4, 150))]
        return Answer(document(f"All about {name(number)}", children))

    monkeypatch.setattr("crawler.judge.tries.LONGEST_RUN", 40)
    site.page("/", ["/n/0"])
    serve(site, "/n/", numbered)
    assert mapper.crawl().summary.listed == 151


@pytest.mark.parametrize("fallback", [None, "/rates/60"], ids=["404", "the latest"])
def test_an_archive_of_numbers_is_no_trap(site, mapper, fallback):
    for day in range(1, 61):
        site.page(f"/rates/{day}", [f"/rates/{day - 1}"] * (day > 1), text=f"Euro {day * 37 % 101}.{day}")
    site.page("/", ["/rates/60"])
    serve(site, "/rates/", lambda _: site.routes.get(fallback, Answer(status=404)))
    assert len(mapper.crawl().listed()) == 61


@pytest.mark.parametrize("shape", ["query", "list", "path"])
def test_filter_combinations_end(site, mapper, shape):
    names = words("filters", 14).split()
    products = [f"/product/{number}" for number in range(10)]

    def address(chosen):
        forms = {"query": "?" + "&".join(f"{n}=1" for n in chosen), "list": "?f=" + ",".join(chosen)}
        return "/shop" + forms.get(shape, "/" + "/".join(chosen))

    def shop(path):
        chosen = {name for name in names if name in path}
        filters = [address(sorted(chosen | {name})) for name in names]
        return Answer(document(f"{len(chosen)} filters", filters + products))

    site.page("/", ["/shop"])
    for product in products:
        site.page(product)
    serve(site, "/shop", shop)
    assert set(products) <= mapper.crawl().listed()
    assert len(site.seen) < 1500


def test_a_wikis_machinery_is_mostly_not_fetched(site, mapper):
    articles = words("wiki", 60).split()

    def wiki(path):
        query = dict(parse_qsl(urlsplit(path).query))
        title = query.get("title") or path.removeprefix("/w/")
        if title not in articles:
            return Answer(status=404)

        def link(**more):
            return "/w/index.php?" + urlencode({"title": title, **more})

        links = [link(action=action) for action in ("edit", "history", "info", "watch", "cite", "purge")]
        if not query:
            at = articles.index(title)
            return Answer(document(words(title), [f"/w/{name}" for name in articles[at + 1 : at + 4]] + links))
        links += [link(diff=new, oldid=old) for new in range(8) for old in range(new)] + [link(back=path)]
        return Answer(document(words(path), links, head=NOINDEX))

    site.page("/", [f"/w/{articles[0]}"])
    serve(site, "/w/", wiki)
    assert mapper.crawl().listed() == {"/", *(f"/w/{name}" for name in articles)}
    assert len(site.seen) < 700


def test_a_catalogue_survives_a_calendar_on_the_same_script(site, mapper):
    items = [f"/index.php?view=item&id={number}" for number in range(40)]
    site.page("/", ["/index.php?view=cal&m=0", "/index.php?view=list&from=0"])
    for number, item in enumerate(items):
        site.page(
            f"/index.php?view=list&from={number}", [item, f"/index.php?view=list&from={number + 1}"], head=NOINDEX
        )
        site.page(item)

    def month(path):
        number = int(path.rpartition("=")[2])
        return Answer(document("No events", [f"/index.php?view=cal&m={number * 9 + step}" for step in range(1, 10)]))

    serve(site, "/index.php?view=cal", month)
    assert set(items) <= mapper.crawl().listed()


def test_random_tokens_end(site, mapper):
    def step(path):
        chance = random.Random(path)
        links = [f"/go/{chance.randbytes(6).hex()}/next" for _ in range(3)]
        return Answer(document("Keep going", links))

    serve(site, "/", step)
    assert mapper.crawl(max_pages=1000).summary.complete


def test_numbered_items_that_link_on_are_listed(site, mapper):
    site.page("/", ["/list?shop=1&page=0"])
    items = [f"/item?shop=1&id={number}" for number in range(1000, 1300)]
    for number in range(30):
        links = [*items[number * 10 :][:10], f"/list?shop=1&page={min(number + 1, 29)}"]
        site.page(f"/list?shop=1&page={number}", links, head=NOINDEX)
    for number, item in enumerate(items):
        site.page(item, [f"/basket/{number}"], text=f"Product {number}")
    assert mapper.crawl().listed() == {"/", *items}


@pytest.mark.parametrize(("gap", "has_prose"), [(60, False), (300, True)])
def test_lists_that_bring_nothing_new_are_followed_to_what_lies_behind(site, mapper, gap, has_prose):
    site.page("/", ["/list?page=1"])
    posts = {number: f"/{words(number, 1)}" for number in range(gap, 301, gap)}
    for number in range(1, 301):
        links = [posts.get(number, "/"), f"/list?page={number + 1}"]
        site.page(f"/list?page={number}", links, text=words(number) if has_prose else "Posts", head=NOINDEX)
    for post in posts.values():
        site.page(post)
    assert mapper.crawl().listed() == {"/", *posts.values()}


def test_an_old_archive_is_followed_through_its_months_and_days(site, mapper):
    months = [f"/{year}/{month:02}/" for year in range(1950, 1970) for month in range(1, 13)]
    site.page("/", ["/archive"])
    site.page("/archive", months, head=NOINDEX)
    posts = {month: f"{month}05/{words(month, 1)}" for month in months}
    for month, post in posts.items():
        site.page(month, [f"{month}05/"], head=NOINDEX)
        site.page(f"{month}05/", [post], head=NOINDEX)
        site.page(post)
    assert mapper.crawl().listed() == {"/", *posts.values()}


def test_a_capped_crawl_takes_plain_pages_first(site, mapper):
    plain = [f"/page-{number}" for number in range(10)]
    site.page("/", [f"/find?a={n}&b=1" for n in range(50)] + plain)
    site.otherwise = lambda request: Answer(document(words(request.path)))
    assert mapper.crawl(max_pages=11).listed() == {"/", *plain}
    assert not mapper.summary.complete


def finite_site(site, seed, lists, per_list, item_form, list_form, hides_lists, has_prose):
    """Lists that lead on only by "next", with items of which some lists have none. Returns what should be listed."""
    chance, wanted, count = random.Random(seed), {"/"}, 1000
    site.page("/", [list_form.format(0)])
    for number in range(lists):
        items = [item_form.format(count := count + 1) for _ in range(chance.randint(0, per_list))]
        for item in items:
            site.page(item, ["/"], text=words(item) if has_prose else f"Product {item.rpartition('1')[2]} of {count}")
        following = [list_form.format(number + 1)] * (number + 1 < lists)
        text = words(number) if not per_list else f"Page {number}"
        site.page(list_form.format(number), items + following, text=text, head=NOINDEX * hides_lists)
        site.routes.update({item: Answer(site.routes[item].body + f"<!-- {item} -->") for item in items})
        wanted |= {*items, *[list_form.format(number)] * (not hides_lists)}
    return wanted


@settings(
    max_examples=settings().max_examples // 50,  # Each is a crawl of some 800 pages.
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(
    seed=st.integers(0, 1000),
    lists=st.integers(220, 320),
    per_list=st.integers(1, 3),
    item_form=st.sampled_from(["/product/{}", "/catalog?item={}", "/p{}.html"]),
    list_form=st.sampled_from(["/list?page={}", "/list/{}", "/list?sort=new&page={}"]),
    hides_lists=st.booleans(),
    has_prose=st.booleans(),
)
@example(0, 300, 0, "", "/book?part=1&chapter={}", False, True)
@example(1, 300, 3, "/item?shop=1&id={}", "/list?shop=1&page={}", True, True)
def test_finite_sites_are_listed_whole(
    tmp_path_factory, seed, lists, per_list, item_form, list_form, hides_lists, has_prose
):
    with LocalSite() as site:
        wanted = finite_site(site, seed, lists, per_list, item_form, list_form, hides_lists, has_prose)
        assert Mapper(site, tmp_path_factory.mktemp("finite")).crawl().listed() == wanted
