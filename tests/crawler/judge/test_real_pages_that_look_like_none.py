"""Real pages that are easily taken for forms, copies or views. Each group stands on a site of ordinary pages."""

from urllib.parse import quote

import pytest

from tests.support.site import words
from tests.support.theme import NOINDEX, cards, link, links, prose, themed

ITEMS = [f"/item/{words(number, 1)}" for number in range(12)]
COMMENT = '<form><p>Your address is not shown.</p><textarea name="text"></textarea><input name="name"></form>'
SIGN_IN = '<form><input name="user"><input type="password" name="word"></form>'
CHOICE = '<form><select name="choice"></select></form>'
MOST_READ = links(ITEMS[:3])


def line(seed, count=4):
    return f"<p>{words(('line', seed), count)}</p>"


def numbered(path, page, count=8):
    return {path.format(n): page(n) for n in range(count)}


def team(name):
    tabs = links([f"/{name}/results", f"/{name}/photos"])
    results = "".join(f"<p>{word}: {ord(name) * 9 + n}</p>" for n, word in enumerate(words("results", 6).split()))
    return {
        f"/{name}": themed(words(name, 1), prose(name) + tabs),
        f"/{name}/results": themed(f"{words(name, 1)} results", results + tabs),
        f"/{name}/photos": themed(f"{words(name, 1)} photos", f'<img src="/{name}.jpg">' + tabs),
    }


def paged(paths, name):
    """A list of five stories a page, which nothing else links."""
    pages = {}
    for n, path in enumerate(paths):
        stories = {f"/story/{words((path, k), 1)}": themed(words((path, k), 3), prose((path, k))) for k in range(5)}
        pages |= stories | {path: themed(name, links(stories) + links(paths[n + 1 : n + 2]))}
    return pages


SPORT = paged(["/?cat=5&page=1", "/?cat=5&page=2"], "Sport")
GROUPS = {
    "a category whose first page has a number too": SPORT,
    "such a category, whose stories an archive links too": {
        **SPORT,
        "/archive": themed("Archive", links(path for path in SPORT if path.startswith("/story/"))),
    },
    "further pages by offset and limit": paged(["/news", "/news?start=5&limit=5", "/news?start=10&limit=5"], "News"),
    "lists of one title in two towns": {
        **paged(["/tehran/cars"], "Cars"),
        **paged(["/shiraz/cars"], "Cars"),
        **{f"/{town}": themed(town, link(f"/{town}/cars")) for town in ("tehran", "shiraz")},
    },
    "advertisements beside a sign-in box": numbered(
        "/ad?id={}", lambda n: themed(words(n, 3), f'{SIGN_IN}<img src="/{n}.jpg">{line(n)}', title="Bazaar"), 12
    ),
    "photos that are their own thumbnails": {
        "/gallery": themed("Gallery", "".join(link(f"/gallery?at={n}", f'<img src="/{n}.jpg">') for n in range(8))),
        **numbered("/gallery?at={}", lambda n: themed("Gallery", f'<img src="/{n}.jpg">')),
    },
    "articles named like tools": {
        f"/blog/{name}": themed(name, prose(name) + COMMENT) for name in ("register", "search", "basket", "query")
    },
    "a post of one line, named like a tool": {
        "/older": themed("Older posts", links(["/search.html"])),
        "/search.html": themed("Search", "<p>Our search for the cat is over.</p>"),
    },
    "a picture named like a tool, which a list shows too": {
        "/art": themed("Art", '<img src="/willow.png">' + prose("art")),
        "/basket": themed("Basket", '<img src="/willow.png">'),
    },
    "a history that only leads to its parts": {
        "/history": themed("History", links(["/founding"])),
        "/founding": themed("Founding", prose("founding")),
    },
    "a manual's page about its search": {
        "/search.html": themed("Search", prose("searching") + "<form><input name=q></form>")
    },
    "a category of baskets": {"/shop/basket": themed("Baskets", cards(ITEMS[:6]) + CHOICE)},
    "a contact form alone": {"/contact": themed("Contact us", COMMENT)},
    "a calculator": {"/loan": themed("Loans", line("loan", 12) + '<form><input name="sum"></form>')},
    "a checklist": {"/packing": themed("Packing", '<p><input type="checkbox" disabled>Tent</p>')},
    "articles beside a sign-in box": numbered("/news/{}", lambda n: themed(words(n, 2), prose(n), side=SIGN_IN), 3),
    "products without a price": numbered("/part/{}", lambda n: themed(words(n, 2), f"<p>Code {n}</p>{CHOICE}")),
    "posts that are only a title": numbered("/status/{}", lambda n: themed(words(n, 7), COMMENT)),
    "a model below another": {
        "/phone": themed("Phone", prose("phone", 3)),
        "/phone/pro": themed("Phone Pro", prose("phone", 3) + prose("pro")),
    },
    "pages named like actions": {
        "/about": themed("About", prose("about")),
        "/about/history": themed("About: history", line(1, 12) + line(2, 12)),
        "/books": themed("Books", cards(ITEMS)),
        "/books/history": themed("History books", cards(ITEMS[3:7])),
    },
    "tabs of numbers and of photos": {path: html for name in "abcdefg" for path, html in team(name).items()},
    "further pages beside the same sidebar": {
        "/blog": themed("Blog", cards(ITEMS[3:8]), side=MOST_READ),
        "/blog/2": themed("Blog", cards(ITEMS[8:]), side=MOST_READ),
        "/blog?p=2": themed("Blog", cards(ITEMS[:7:-1]), side=MOST_READ),
    },
    "further pages in the value of a parameter": {
        "/forum?board=1.0": themed("Tea", cards(ITEMS[:6]) + link("/forum?board=1.20")),
        "/forum?board=1.20": themed("Tea", cards(ITEMS[6:])),
    },
    "photos that lead to the next": numbered(
        "/photo?id={}", lambda n: themed("Photo", link(f"/photo?id={n + 1}", f'<img src="/{n}.jpg">'))
    ),
    "photos named by a hash": numbered("/photo/{}", lambda n: themed("Photo", f'<img src="/img-{n}abcdef012.jpg">')),
    "pages that only offer a file": numbered("/doc?id={}", lambda n: themed("Paper", link(f"/{n}.pdf", "Download"))),
    "a menu that is never closed": numbered("/p/{}", lambda n: themed("", f"<nav>{prose(n)}", title="Us")),
    "posts that their list shows in full": {
        "/blog": themed("Blog", "".join(f"<h2>{link(f'/blog?id={n}', words(n, 3))}</h2>{prose(n)}" for n in range(8))),
        **numbered("/blog?id={}", lambda n: themed(words(n, 3), prose(n) + COMMENT)),
    },
    "the entries of a dictionary": {
        "/word": themed("Dictionary", links(f"/word?is=w{n}x" for n in range(20))),
        **numbered("/word?is=w{}x", lambda n: themed(words(n, 1), line(n, 2)), 20),
    },
    "products with a tool's word in their names": {
        f"/product/{name}": themed(name, f'<img src="/{name}.jpg">{line(name)}<input name="quantity">')
        for name in ("picnic-basket", "golf-cart")
    },
    "a category with the fields of its neighbours": {
        f"/books/{name}": themed(name, '<input name="price">' + cards(ITEMS[n : n + 4]))
        for n, name in enumerate(["history", "poetry"])
    },
    "a long chain of short verses": numbered(
        "/verse/{}", lambda n: themed(f"Verse {n}", line(n) + line(-n - 1) + link(f"/verse/{n + 1}")), 120
    ),
}


@pytest.mark.parametrize("name", GROUPS)
def test_all_are_listed(site, mapper, name):
    group = GROUPS[name]
    html = "".join(group.values())
    entries = [path for path in group if f'href="{path}"' not in html]
    pages = {path: themed(words(path, 2), prose(path)) for path in ITEMS} | group
    pages["/"] = themed("Welcome", prose("home") + links([*ITEMS, *entries]))
    site.serve(pages.get)
    assert sorted(pages.keys() - mapper.crawl().listed()) == []


@pytest.mark.parametrize("expired", ["noindex", "redirect"])
def test_a_dozen_expired_items_do_not_hide_the_live_ones(site, mapper, expired):
    pages = {f"/ads/{n}": themed(words(n, 2), prose(n), head=NOINDEX * (n < 100)) for n in range(80, 110)}
    pages |= {"/ads": themed("Ads", links(pages, "Details")), "/": themed("Welcome", link("/ads"))}
    site.serve(pages.get)
    for n in range(80, 100) if expired == "redirect" else ():
        site.redirect(f"/ads/{n}", "/ads")
    assert mapper.crawl().listed() == {"/", "/ads", *(f"/ads/{n}" for n in range(100, 110))}


@pytest.mark.parametrize("path", ["/news/57/budget-1404", "/news/1404/57", "/news/%DB%B5%DB%B7/budget"])
def test_a_made_up_address_does_not_land_on_the_page_itself(site, mapper, path):
    article = themed("Budget", prose("budget") + "<p>هنوز دیدگاهی وجود ندارد.</p>")
    site.serve(lambda asked: article if {"57", "%DB%B5%DB%B7"} & set(asked.split("/")) else None)
    site.page("/", [path])
    assert mapper.crawl().listed() == {"/", path}


@pytest.mark.parametrize("form", ["/contact?from={}", "/menu/{}/contact", "/index.php?menu={}&page=contact"])
def test_a_short_page_that_ignores_a_number_is_listed_once(site, mapper, form):
    site.serve(lambda path: themed("Contact", line("address")) if "contact" in path else None)
    site.page("/", [*map(form.format, range(1, 5)), "/index.php?page=about"])
    site.page("/index.php?page=about")
    assert mapper.crawl().listed() == {"/", "/index.php?page=about", form.format(1)}


@pytest.mark.parametrize("digits", ["1234", "۱۲۳۴"])
def test_a_pager_that_names_its_first_page_and_one_past_the_end(site, mapper, digits):
    pages = {path: themed(words(path, 2), prose(path)) for path in ITEMS}
    paths = [f"/news?page={quote(digit)}" for digit in digits]
    for n, path in enumerate(paths):
        pages[path] = themed("News", cards(ITEMS[4 * n : 4 * n + 4]) + links(paths))
    pages["/news"] = pages[paths[0]]
    site.serve((pages | {"/": themed("Welcome", links([*ITEMS, "/news"]))}).get)
    assert mapper.crawl().listed() == {"/", "/news", *ITEMS, *paths[1:3]}


def test_articles_that_the_start_page_prints_in_full_are_listed(site, mapper):
    pages = {f"/?id={n}": themed("", prose(n), title="Daily") for n in range(8)}
    front = "".join(f"<div>{link(path, words(path, 5))}{prose(n) * (n < 3)}</div>" for n, path in enumerate(pages))
    site.serve((pages | {"/": themed("", front, title="Daily")}).get)
    assert mapper.crawl().listed() == {"/", *pages}


def test_a_gallery_that_grows_is_no_wall(site, mapper):
    for count in (5, 6):
        photos = {f"/photo/{n}": themed(f"Photo {n} of {count}", f'<img src="/{n}.jpg">') for n in range(count)}
        site.serve((photos | {"/": themed("Welcome", prose("home") + links(photos))}).get)
        assert (mapper.crawl().summary.listed, mapper.summary.failing) == (count + 1, 0)


def test_a_new_name_and_a_shorter_menu_are_no_wall(site, mapper):
    for name, menu in (("Old", ITEMS), ("New", ["/"])):
        photos = {f"/photo/{n}": themed("", f'<img src="/{n}.jpg">', title=f"{name} {n}", menu=menu) for n in range(3)}
        site.serve((photos | {"/": themed("Welcome", prose("home") + links(photos))}).get)
        assert (mapper.crawl().summary.listed, mapper.summary.failing) == (4, 0)


def test_an_escaped_slash_is_no_further_page(site, mapper):
    pages = {path: themed(words(path, 2), prose(path)) for path in ITEMS}
    pages |= {"/tag": themed("Tags", links([*ITEMS[:3], "/tag/%2F"])), "/tag/%2F": themed("Tags", links(ITEMS[:2]))}
    site.serve((pages | {"/": themed("Welcome", links([*ITEMS, "/tag"]))}).get)
    assert mapper.crawl().listed() == {"/", "/tag", *ITEMS}
