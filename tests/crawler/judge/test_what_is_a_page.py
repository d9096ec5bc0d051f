"""Each kind of site, what is to be listed of it, and the junk that is the price of few rules."""

import random
import re
from urllib.parse import quote, urlencode

import pytest

from tests.support.site import words
from tests.support.theme import NOINDEX, cards, link, links, prose, query, themed

ITEMS = [f"/item/{words(number, 1)}" for number in range(36)]
FORM = (
    '<form method="post"><label>Name</label><input name="n"><textarea name="t"></textarea><button>Send</button></form>'
)
SITES = {}


def kind(*listed, requests=None, junk=None):
    def register(serve):
        SITES[serve.__name__] = serve, {"/", *listed}, requests, junk
        return serve

    return register


def item(path, more="", **parts):
    return themed(words(path, 2), prose(path) + more, **parts) if path in ITEMS else None


def home(*paths):
    return themed("Welcome", prose("home") + links(paths))


def shop(path, page_name="page", titled=False):
    chosen = query(path)
    shown = ITEMS[int(chosen["colour"]) :: 12] if "colour" in chosen else ITEMS[:: -1 if "sort" in chosen else 1]
    shown = shown[:1] if chosen.get("size") == "s" else [] if chosen.get("size") == "xl" else shown
    at = int(chosen.get(page_name, 1))
    options = [("sort", "down"), ("size", "s"), ("size", "xl"), *(("colour", n) for n in range(12))]
    options += [(page_name, n + 1) for n in range(-(-len(shown) // 12))]
    filters = links("/shop?" + urlencode(chosen | {name: value}) for name, value in options)
    name = " ".join(["Shop", *(words(pair, 1) for pair in chosen.items() if titled)])
    return themed(name, f"<p>Found {len(shown)} results.</p>{cards(shown[at * 12 - 12 : at * 12])}", side=filters)


@kind("/shop", "/shop?page=2", "/shop?page=3", *ITEMS, requests=120, junk=r"\?size=xl$")
def sorts_and_filters(path):
    return home("/shop") if path == "/" else shop(path) if path.startswith("/shop") else item(path)


@kind("/shop", "/shop?page=2", "/shop?page=3", *ITEMS, requests=300, junk=r"/shop\?")
def filters_with_titles_of_their_own(path):
    return home("/shop") if path == "/" else shop(path, titled=True) if path.startswith("/shop") else item(path)


@kind("/shop", "/shop?safhe=2", "/shop?safhe=3", *ITEMS, requests=220, junk=r"\?size=xl$")
def pages_numbered_under_an_unknown_name(path):
    return home("/shop") if path == "/" else shop(path, "safhe") if path.startswith("/shop") else item(path)


@kind(*(f"/list?start={n}" for n in range(0, 36, 6)), *ITEMS)
def a_list_whose_first_page_has_a_number_too(path):
    if not query(path):
        return home("/list?start=0") if path == "/" else item(path)
    start = int(query(path)["start"])
    return themed("All", cards(ITEMS[start:][:6]), side=links(f"/list?start={n}" for n in range(0, 36, 6)))


@kind("/shop", *ITEMS[:12], requests=350)
def filters_in_the_path(path):
    if not path.startswith("/shop"):
        return home("/shop") if path == "/" else item(path)
    chosen = set(path.split("/")[2:])
    filters = links("/".join(["/shop", *sorted(chosen | {name})]) for name in words("filters", 12).split())
    return themed("Shop", cards(ITEMS[: max(12 - len(chosen), 2)]), side=filters)


@kind("/tickets", *ITEMS, junk="=closed")
def items_that_only_the_last_filter_links(path):
    states = [*words("states", 25).split(), "closed"]
    if not path.startswith("/tickets"):
        return home("/tickets") if path == "/" else item(path)
    filters = "".join(f"<p>{link(f'/tickets?state={state}', state)}</p>" for state in states)
    return themed("Tickets", cards(ITEMS[20:] if query(path).get("state") == "closed" else ITEMS[:20]), side=filters)


@kind(*ITEMS, junk="rev")
def old_versions(path):
    name, _, version = path.replace("?rev=", "/rev/").partition("/rev/")
    if name not in ITEMS:
        return home(*ITEMS) if path == "/" else None
    others = links([f"{name}?rev=1", f"{name}/rev/2", f"{name}/rev/3"])
    title = words(name, 2) + f" (version {version})" * bool(version)
    return themed(title, prose(name, 4 - bool(version)) + prose(path) * bool(version) + others)


@kind(*ITEMS[:6], requests=80)
def versions_behind_a_history(path):
    name = next((each for each in ITEMS[:6] if path.startswith(each)), None)
    if path == f"{name}/history":
        return themed("History", '<input type="radio" name="to">' + links([f"{name}/1/show", f"{name}/2/show"]))
    if name and path.endswith("/show"):
        return themed(f"{words(name, 2)} as of {words(path, 1)}", prose(path))
    return home(*ITEMS[:6]) if path == "/" else item(path, link(f"{path}/history"))


@kind(*ITEMS, requests=80, junk="=log")
def histories_that_recent_changes_names(path):
    name = path.partition("?")[0]
    if "?" not in path:
        return home(*ITEMS, *(f"{each}?do=log" for each in ITEMS)) if path == "/" else item(path)
    return themed(f"History of {words(name, 2)}", links([name, "/"]) + "<p>3 days ago by Ann</p>")


@kind(*ITEMS, *(f"{path}/reviews" for path in ITEMS[:20:2]), junk="/edit/|/(text|reviews|_history)$")
def tabs_in_the_path(path):
    name = next((each for each in ITEMS if each.removeprefix("/item") in path), None)
    tabs = {
        f"{name}/_history": f"<p>3 days ago by Ann</p><p>{words(path, 8)}</p>",
        f"{name}/text": f"<pre>**{words(name)}**. {words((name, 1))}.</pre>",
        f"{name}/reviews": prose(path) if name in ITEMS[:20:2] else "<p>No reviews yet.</p>",
        f"/edit{name}".replace("/item", ""): "<p>You may not edit this page.</p>",
    }
    if path in tabs:
        return themed(f"{words(path.replace(name, ''), 1)}: {words(name, 2)}", tabs[path] + links([name]))
    return home(*ITEMS) if path == "/" else item(path, prose((name, 1)) + links(tabs))


@kind(*(f"/{land}{tab}" for land in words("lands", 8).split() for tab in ("", "/history", "/towns")), *ITEMS[:16])
def real_pages_under_the_same_word_in_many_folders(path):
    lands = words("lands", 8).split()
    land, _, tab = path[1:].partition("/")
    if land not in lands:
        return home(*(f"/{land}" for land in lands)) if path == "/" else item(path)
    content = cards(ITEMS[2 * lands.index(land) :][:2]) if tab == "towns" else prose(path)
    return themed(f"{land} {tab}", content + links([f"/{land}/history", f"/{land}/towns"]))


CLASSES = ["/util/File", "/util/io/File", "/desktop/print/File"]


@kind(*CLASSES)
def classes_of_one_name(path):
    return home(*CLASSES) if path == "/" else themed("File", prose("file", 4) + f"<p>{words(path, 9)}</p>")


@kind(*ITEMS[:6])
def one_product_in_several_categories(path):
    if path == "/":
        return home(*ITEMS[:6], *(each.replace("/item/", "/green-things/") for each in ITEMS[:6]))
    name = path.replace("/green-things/", "/item/")
    return item(name, side=links(["/", ITEMS[len(path) % 6]]))


@kind(*(f"/shirt-{n}" for n in range(8)))
def products_that_differ_only_in_price(path):
    if path == "/":
        return home(*(f"/shirt-{n}" for n in range(8)))
    return themed("Shirt", f'{prose("shirt")}<p>£1{path[-1]}.00</p><form><input name="count"></form>')


@kind(*(f"/?id={n}" for n in range(30)))
def one_script_and_one_title(path):
    content = f"<p>{words(path, 2 + len(path) % 2 * 30)}</p>" if query(path) else links(f"/?id={n}" for n in range(30))
    return themed("", content, title="Our society")


@kind(*ITEMS[:3], *(f"/news?id={n}" for n in range(20)), "/news")
def one_title_and_a_list_that_alone_links_its_articles(path):
    if path == "/news":
        return themed("", cards(f"/news?id={n}" for n in range(20)), title="Our society")
    return themed("", prose(path) + links(["/news", *ITEMS[:3]]), title="Our society")


CATEGORIES = [f"/list?cat={n}" for n in range(18)]


@kind("/list", *CATEGORIES, *ITEMS)
def categories_in_a_parameter(path):
    menu = ["/", "/list", *CATEGORIES]
    if not path.startswith("/list"):
        return themed(words(path, 2), prose(path), menu=menu)
    number = query(path).get("cat")
    shown = ITEMS[int(number) :: 18] if number else ITEMS
    return themed(
        words(number, 1), cards(shown) + links(["/list?" + urlencode(query(path) | {"by": "price"})]), menu=menu
    )


@kind(
    "/gallery",
    *(f"/gallery?album={a}" for a in "abc"),
    *(f"/gallery?album={a}&photo={n}" for a in "abc" for n in range(9)),
)
def albums_of_pages_that_are_only_a_photo(path):
    chosen = query(path)
    if "photo" in chosen:
        return themed("Gallery", f'<img src="/photos/{words(path, 1)}.jpg">')
    targets = [f"{path}&photo={n}" for n in range(9)] if chosen else [f"/gallery?album={a}" for a in "abc"]
    thumbnails = "".join(link(target, f'<img src="/small/{words(target, 1)}.jpg">') for target in targets)
    return home("/gallery") if path == "/" else themed("Gallery", thumbnails)


@kind(*ITEMS[:15], *(f"{path}?lang=fa" for path in ITEMS[:15]))
def translations_in_a_parameter(path):
    name = path.partition("?")[0]
    others = links([f"{name}?lang=fa", f"{name}?currency=eur"])
    text = prose(path if "fa" in query(path).values() else name)
    return home(*ITEMS[:15]) if path == "/" else themed(words(name, 2), text + others)


@kind("/contact", *ITEMS, requests=100, junk="/review$|/options")
def forms(path):
    sign_in = f'<p>{words("why sign in", 15)}</p><form><input name="user"><input type="password" name="word"></form>'
    hinted = "".join(f"<input name={n}><p>{words(n, 20)}</p>" for n in "abc")
    name = path.removesuffix("/review")
    pages = {
        "/": home(*ITEMS, "/contact", "/members", "/basket", "/options"),
        "/contact": themed("Contact", f"<p>12 Rose Lane, Shiraz</p>{FORM}"),
        "/options": themed("Options", f"<form>{hinted}</form>"),
        "/basket": themed("Basket", "<p>Your basket is empty.</p>"),
    }
    if path.startswith("/members"):
        return themed("Members", sign_in + links([f"/members?back={quote(path, safe='')}"]))
    if name != path:
        return themed(f"Review {words(name, 2)}", links([name]) + FORM)
    return pages.get(path) or item(path, links([f"{path}/review", f"/members?back={path}"]))


@kind(*(f"/note/{n}" for n in range(20)))
def short_notes_above_a_comment_form(path):
    notes = [f"/note/{n}" for n in range(20)]
    return home(*notes) if path == "/" else themed(words(path, 2), f"<p>{words(('note', path), 2)}</p>{FORM}")


TOPICS = [f"/topic/{n}" for n in range(12)]


@kind(*TOPICS, *(f"{topic}?page=2" for topic in TOPICS), requests=100)
def links_to_the_posts_of_a_thread(path):
    topic, chosen = path.partition("?")[0], query(path)
    if topic not in TOPICS:
        return home(*TOPICS) if path == "/" else None
    first = 10 * (int(chosen["post"]) // 10 if "post" in chosen else int(chosen.get("page", 1)) - 1)
    posts = "".join(
        f"<div>{link(f'{topic}?post={n}#{n}', '#')}{prose((topic, n))}</div>" for n in range(first, first + 10)
    )
    views = f"<p>Viewed {random.Random(path).randrange(999)} times</p>"
    return themed(words(topic, 3), views + posts + links([f"{topic}?page=1", f"{topic}?page=2"]))


@kind(*(f"/go?do=read&id={n}" for n in range(60)))
def one_script_that_reads_and_edits(path):
    chosen = query(path)
    if chosen.get("do") == "read":
        return themed(words(path, 2), prose(path) + links(f"/go?do={do}&id={chosen['id']}" for do in ("edit", "diff")))
    return themed("Edit", prose(path), head=NOINDEX) if chosen else home(*(f"/go?do=read&id={n}" for n in range(60)))


@kind("/cal/2026/6", requests=300)
def an_endless_calendar(path):
    if path == "/":
        return home("/cal/2026/6")
    year, month, *day = map(int, path.split("/")[2:])
    near = [divmod(year * 12 + month - 1 + step, 12) for step in (-12, -1, 1, 12)]
    onward = [*(f"/cal/{y}/{m + 1}" for y, m in near), *(f"{path}/{n}" for n in range(1, 29))]
    return themed(path[5:], "<p>Nothing is on.</p>" + links([] if day else onward))


@kind("/x/start", requests=200)
def addresses_of_random_words(path):
    onward = (f"/x/{words((path, n), 1)}-{words(n, 1)}" for n in range(3))
    return home("/x/start") if path == "/" else themed("Keep going", links(onward), head=NOINDEX * (path != "/x/start"))


@kind(*(f"/results/{year}/{month}" for year in range(2001, 2005) for month in range(1, 13)))
def tables_that_differ_only_in_numbers(path):
    if path == "/":
        return home(*(f"/results/{year}/{month}" for year in range(2001, 2005) for month in range(1, 13)))
    cells = "".join(f"<td>{random.Random(path + str(n)).randrange(99)}</td>" for n in range(6))
    return themed("Results", f"<table><tr>{cells}</tr></table>")


@pytest.mark.parametrize("name", SITES)
def test_the_real_pages_are_listed_and_nothing_else(site, mapper, name):
    answer, wanted, requests, junk = SITES[name]
    site.serve(answer)
    listed = mapper.crawl().listed()
    unexpected = [path for path in listed - wanted if not (junk and re.search(junk, path))]
    assert (sorted(wanted - listed), sorted(unexpected)) == ([], [])
    assert len(site.seen) <= (requests or 4 * len(wanted) + 30)


def test_the_start_page_has_a_copy_though_the_sites_name_is_a_heading_that_links_it(site, mapper):
    name = f"<h1>{link('/', 'Tea House')}</h1>"
    pages = {path: themed(words(path, 2), prose(path)).replace("<body>", f"<body>{name}") for path in ITEMS}
    pages["/"] = pages["/index.html"] = themed("", links([*ITEMS, "/index.html"])).replace("<body>", f"<body>{name}")
    site.serve(pages.get)
    assert mapper.crawl().listed() == {"/", *ITEMS}
