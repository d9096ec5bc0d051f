"""A table of edits and of changes that are none, each on a site whose theme has no telling tag or class name."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.dates.compare import Noise, compare
from crawler.dates.habits import Habits, steady
from crawler.page.facts import Wanted
from tests.support.site import words
from tests.support.theme import cards, link, links, parse, prose, themed

PAGES = 12
AGES = ["vor 3 Stunden", "gestern", "vor 2 Tagen", "vor einer Woche", "vor 3 Wochen", "vor einem Monat"]


def blocks(number, html):
    return steady(parse(f"/p{number}", html, Wanted.BLOCKS).blocks)


def article(number, extra="", **parts):
    return themed(words(number, 2), prose(number) + extra, **parts)


def compare_all(old, new, again=None, pages=PAGES):
    """`old`, `new` and `again` give the HTML of page n. The first two pages are loaded again."""
    versions = [(blocks(n, old(n)), blocks(n, new(n))) for n in range(pages)]
    habits = Habits()
    for before, after in versions:
        habits.add_page(after, before if before != after else after)
    for n in range(min(pages, 2)) if again else ():
        habits.add_second_load(f"/p{n}", versions[n][1], blocks(n, again(n)))
    return [compare(f"/p{n}", *version, habits) for n, version in enumerate(versions)]


def edited(old, new, again=None, pages=PAGES):
    return [n for n, comparison in enumerate(compare_all(old, new, again, pages)) if comparison.edit]


def row(name, value):
    return f"<table><tr><th>Made</th><td>by hand</td></tr><tr><th>{name}</th><td>{value}</td></tr></table>"


@pytest.mark.parametrize(
    ("form", "one", "other", "is_edit"),
    [
        ("<p>The kettle of {n} is {}, and that is all there is to say.</p>", "green", "black", True),
        ("<p>{n} had {} cups of tea on that long day in the hills.</p>", "three", "four", True),
        ("<p>{own} It holds {} cups.</p>", "3", "4", True),
        ('<div class="share-price">Take {} mg twice a day</div>', "10", "50", True),
        ("<p>£{}.50</p>", "10", "11", True),
        ("<p>{},00 €</p>", "10", "11", True),
        ("<p>CHF {}</p>", "10", "11", True),
        ("<p>{} تومان</p>", "۱۲۰٬۰۰۰", "۱۳۵٬۰۰۰", True),
        ("<p>Price: <b>$</b><i>{}</i>, in white</p>", "10", "11", True),
        (row("Seats", "{}"), "4", "6", True),
        (row("Weight", "{} stone"), "4", "6", True),
        ('<img src="/{}-{n}.jpg">', "a", "b", True),
        ('<img src="/image.php?id={}&amp;of={n}">', "1", "2", True),
        ('<p>{own} See <a href="/guide-{}">the guide</a> for more.</p>', "a", "b", True),
        ('<p>{own} <a href="https://other.test/{}">Source</a>.</p>', "a", "b", True),
        ('<p><a href="/{n}-{}.pdf">Manual</a></p>', "a", "b", True),
        ("<h2>{n} and {n}s: {} {n}</h2>", "brewing", "storing", True),
        ("<p>The course lasts {} weeks and has room for twelve people.</p>", "4", "6", True),
        ('<div class="price">{}</div>', "10", "11", True),
        ("<pre>pip install tea=={}</pre>", "1", "2", True),
        ('<p>{own} See <a href="/topic?t={}">this</a>.</p>', "1", "2", True),
        ('<iframe src="https://video.test/{n}?id={}"></iframe>', "1aaaaaaaaaaaaaaaaa", "1bbbbbbbbbbbbbbbbb", True),
        ('<p class="x">In stock ({} available)</p>', "30", "29", False),
        (row("Views", "{}"), "30", "41", False),
        ("<dl><dd>Beiträge: {}</dd></dl>", "30", "41", False),
        ('<p class="x">{n} {n}a {n}b | {} Aufrufe</p>', "30", "41", False),
        (row("Availability", "In stock ({} available)"), "30", "29", False),
        ('<p class="x">{} Aufrufe</p>', "1.204", "1.311", False),
        ('<p class="x">{}</p>', "۱۲", "۱۹", False),
        ('<p class="x">Posted by {n}, {} ago</p>', "1\xa0week, 4\xa0days", "2\xa0weeks", False),
        ('<p class="x">Fällig in {} Tagen</p>', "11", "10", False),
        ('<p>{own} <time datetime="2024-01-02">{}</time></p>', "hier", "il y a 2 jours", False),
        ('<p class="x">Next: <a href="/{0}-{n}">{0}</a></p>', "tea", "milk", False),
        ('<img src="/{n}.jpg?v={}">', "1", "2", False),
        ('<img src="//cdn{}.test/{n}.jpg">', "1", "2", False),
        ('<img src="/get?file={n}&amp;X-Amz-Signature={}">', "a1", "b2", False),
        ('<p>{own} <a href="/like?{}">Like</a> it.</p>', "id=1&amp;_wpnonce=a1", "_wpnonce=b2&amp;id=1", False),
        ('<p>{own} <a href="{}/a">Here</a> it is.</p>', "https://shop.test", "https://www.shop.test", False),
        ('<p>{own} <a href="/a?PHPSESSID={}">Here</a> it is.</p>', "a1", "b2", False),
        ('<input name="{0}"><script>{0}</script><style>{0}</style>', "a", "b", False),
        ("<aside>{n} {}</aside>", "one", "two", False),
    ],
)
@pytest.mark.parametrize("changed", [[3], list(range(PAGES))], ids=["one page", "every page"])
def test_one_change(form, one, other, is_edit, changed):
    def page(n, value):
        if value[-1].isdigit() and "{n}" not in form and "href" not in form:
            value += str(n)  # Each page has its own number.
        return article(n, form.format(value, n=words(("name", n), 1), own=words(("own", n))))

    assert edited(lambda n: page(n, one), lambda n: page(n, other if n in changed else one)) == changed * is_edit


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("<p>It holds {}{n} cups.</p>", "3", "4"),
        ("<h2>Version {}{n}</h2>", "3", "4"),
        ('<p class="x">Starts on {}{n} March at 19:00</p>', "1", "2"),
        ('<p class="x">Call 555{}000{n}</p>', "1", "2"),
        ('<p class="x"><a href="https://other.test/{}/{n}">Buy</a></p>', "a", "b"),
    ],
)
def test_a_line_that_every_page_has_is_edited_on_one(form, one, other):
    def page(n, value):
        return article(n, form.format(value, n=n))

    assert edited(lambda n: page(n, one), lambda n: page(n, other if n == 3 else one)) == [3]


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [("/{n}.{}.png", "0a1b2c3d", "99887f66"), ("/static/version{}/{n}.png", "1700000001", "1700009999")],
)
def test_a_new_stamp_is_a_new_picture_only_on_one_page_of_many(form, one, other):
    def night(changed):
        return lambda n: article(n, f'<img src="{form.format(other if n in changed else one, n=words(n, 1))}">')

    assert edited(night([]), night([3])) == [3] * ("version" not in form)
    assert edited(night([]), night(range(PAGES))) == []


@pytest.mark.parametrize(
    ("form", "one", "other", "is_edit"),
    [
        ("<h2>Adults</h2><p>{}</p><h2>Children</h2><p>{}</p>", ("£8", "£12"), ("£12", "£8"), True),
        ("<p>{}</p><h2>Medium</h2><p>{}</p><h2>Large</h2><p>£15</p>", ("£10", "£10"), ("£10", "£15"), True),
        ("<ol><li>{}</li><li>{}</li></ol>", ("Open it.", "Switch off."), ("Switch off.", "Open it."), True),
        ('<p>Write to <a href="mailto:{}@shop.test">us</a> {}</p>', ("ann", "now"), ("bob", "now"), True),
        ('<div class="by">{} wrote {}</div>', ("Ann", "24 days ago"), ("Ann", "about 1 month ago"), False),
        ('<div class="by">{} wrote {}</div>', ("Ann", "yesterday"), ("Ann", "2 days ago"), False),
        ('<div class="x">Users online: {}, {}</div>', ("ann", "bob"), ("eve", "joe"), False),
        ("<p>We open {} {}.</p>", ("today", "and close at noon"), ("tomorrow", "and close at noon"), True),
    ],
)
def test_one_page_alone_has_it(form, one, other, is_edit):
    old, new = (lambda n, values=values: article(n, form.format(*values) * (n == 3)) for values in (one, other))
    assert edited(old, new) == [3] * is_edit


def test_a_list_is_edited_by_a_new_name_or_price_and_not_by_a_new_order():
    def night(*items):
        html = "".join(f"<li><h3>{link('/' + path, name)}</h3><p>£{price}</p></li>" for path, name, price in items)
        return lambda n: themed("All", f"<ul>{html}</ul>") if n == 0 else article(n)

    tea, pot, cup = (
        ("t", "Green tea from the hills", 5),
        ("p", "A round pot of clay", 9),
        ("c", "A cup with no handle", 7),
    )
    assert edited(night(tea, pot, cup), night(cup, tea, pot)) == []
    assert edited(night(tea, pot, cup), night(("t", "Black tea from the hills", 5), pot, cup)) == [0]
    assert edited(night(tea, pot, cup), night((*tea[:2], 9), (*pot[:2], 5), cup)) == [0]


def test_a_small_site_ignores_what_its_theme_calls_a_sidebar():
    old, new = (lambda n, tip=tip: article(n, f'<div class="sidebar">{prose((tip, n))}</div>') for tip in "ab")
    assert edited(old, new, pages=2) == []


def test_an_age_that_takes_a_rare_unit_is_no_edit():
    def page(n, age):
        return article(n, f"<h3>Note by Ann, {age} ago</h3>")

    def old(n):
        return page(n, "3 months" if n == 0 else f"{n + 1} weeks")

    def new(n):
        return page(n, {0: "3 months", 8: "2 months"}.get(n, f"{n + 20} weeks"))

    assert edited(old, new) == []


def test_a_change_of_state_is_an_edit():
    def night(closed):
        return lambda n: article(n, row("Status", "closed" if n in closed else ["open", "new"][n % 2]))

    assert edited(night({0, 1, 2}), night({0, 1, 2, 3})) == [3]


def test_one_thread_shows_that_the_ages_of_its_posts_are_labels():
    def night(days):
        posts = "".join(f'<div class="x">vor {n + days} Tagen</div>{prose(n)}' for n in range(8))
        return lambda n: article(n, posts)

    assert edited(night(2), night(3), pages=1) == []


def test_a_point_that_begins_with_a_link_is_the_pages_own():
    def night(edited_page):
        def points(n):
            return (f"<li>{link(f'/{m}', m)} {words((m, n, n == edited_page and m == 'b'), 14)}</li>" for m in "abc")

        return lambda n: article(n, f"<ul>{''.join(points(n))}</ul>{prose(('more', n), 5)}")

    assert edited(night(None), night(3)) == [3]


def test_ages_in_any_language_are_labels():
    assert edited(*(lambda n, d=days: article(n, f'<div class="x">{AGES[n % 5 + d]}</div>') for days in (0, 1))) == []


@pytest.mark.parametrize(
    "banner", ["<div>Free shipping over £50 this week</div>", '<img src="/sale.png">', prose("sale")]
)
def test_the_same_change_on_many_pages_is_no_edit(banner):
    assert edited(article, lambda n: article(n, banner + "<p>A word more.</p>" * (n == 3))) == [3]


def test_the_same_paragraph_on_a_few_pages_is_an_edit():
    assert edited(article, lambda n: article(n, prose("recall") * (n < 3))) == [0, 1, 2]


def test_a_new_name_for_the_site_is_no_edit_but_a_new_title_is():
    def renamed(n):
        return article(n, title=f"{words(n, 2)}{' guide' * (n == 3)} | Coffee House")

    assert edited(article, renamed) == [3]


def test_a_place_that_differs_between_two_loads_is_noise_on_every_page():
    def loaded(load, extra=lambda n: ""):
        return lambda n: article(
            n, extra(n), side=prose((load, n)) + cards([f"/{words((load, n, m), 1)}" for m in "abc"])
        )

    def edit(n):
        return "<p>A word more.</p>" * (n == 5)

    assert edited(loaded(1), loaded(2, edit), loaded(3, edit)) == [5]
    assert len(edited(loaded(1), loaded(2))) == PAGES, "without a second load it could be an edit of each page"


def test_a_restless_line_among_the_paragraphs_hides_no_edit_of_them():
    def loaded(load):
        return lambda n: themed(words(n, 2), prose((n, load > 1 and n == 5)) + prose((load, n)))

    assert edited(loaded(1), loaded(2), loaded(3)) == [5]


def test_one_page_that_is_all_random_teaches_nothing_about_the_others():
    def loaded(load):
        return lambda n: themed(words(n, 2), prose((n, load if n == 0 else load > 1)))

    assert edited(loaded(1), loaded(2), loaded(3)) == list(range(1, PAGES))


def test_a_new_item_is_an_edit_of_a_list_but_not_of_the_pages_that_recommend_it():
    def night(first):
        items = [f"/item/{words(number, 1)}" for number in range(first, first + 30)]
        return lambda n: themed("All", cards(items)) if n == 0 else article(n, prose((n, 2)) + cards(items[n:][:3]))

    assert edited(night(0), night(1)) == [0]


def test_the_counters_of_a_list_are_no_edit():
    def night(views):
        rows = "".join(f"<tr><td>{link(f'/t{n}', words(n, 3))}</td><td>{views + n}</td></tr>" for n in range(9))
        return lambda n: themed("Topics", f"<table>{rows}</table>") if n == 0 else article(n)

    assert edited(night(10), night(500)) == []


def test_a_new_comment_is_an_edit():
    def thread(count):
        comments = (
            f"<li><div>{link(f'/user/{n}', words(n, 1))}</div><p>{words(('says', n), 8)}</p></li>" for n in range(count)
        )
        return article(0, prose("more", 3) + f"<ol>{''.join(comments)}</ol>")

    assert edited(lambda n: article(n) if n else thread(2), lambda n: article(n) if n else thread(3)) == [0]


def test_a_redesign_around_the_same_words_is_no_edit():
    def old(n):
        return article(n, f"<p>Made in {words(('town', n), 1)}</p>" + row("Seats", n))

    def new(n):
        return (
            f"<title>{words(n, 2)} – Tea House</title><header>{links(['/', '/new'])}<p>Now with cake</p></header>"
            f"<ol><li>{link('/', 'Home')}</li><li>{words(n, 2)}</li></ol><section><h2>{words(n, 2)}</h2>"
            f"<div>{words(n)}</div><div>Made in</div><div>{words(('town', n), 1)}</div><span>{n + 1} min read</span>"
            f"<dl><dt>Made</dt><dd>by hand</dd><dt>Seats</dt><dd>{n}</dd></dl></section>"
        )

    assert edited(old, new) == []


@pytest.mark.parametrize(
    ("one", "other", "is_edit"),
    [
        ("Now 10:15:02", "Now 9:59:59 PM", False),
        ("Posted 3 hours ago", "Posted a day ago", False),
        ("۳ ساعت پیش", "۲ روز پیش", False),
        ("© 2019–2026 Shop", "© 2019–2027 Shop", False),
        ("1,204 views", "7 views", False),
        ("Due in 11 days", "Due in 10 days", False),
        ("Generated in 0.031 seconds", "Generated in 0.4 seconds", False),
        ("Open at 9:00", "Open at 10:00", True),
        ("Price 120", "Price 125", True),
    ],
)
def test_a_site_of_one_page_has_only_the_usual_words_to_go_by(one, other, is_edit):
    assert (
        edited(*(lambda n, text=text: article(n, f"<p>{text}</p>") for text in (one, other)), pages=1) == [0] * is_edit
    )


@pytest.mark.parametrize(
    ("old", "new", "quote"),
    [
        (
            "Take the green tea at noon",
            "Take the black tea at noon",
            '"Take the green tea at" became "Take the black tea at"',
        ),
        ("Green tea.", "Green tea. It keeps.", 'added "It keeps."'),
        ("Green tea. It keeps.", "Green tea.", 'removed "It keeps."'),
        ('See <a href="/a">this</a> too', 'See <a href="/b">this</a> too', 'a link in "See this too"'),
    ],
)
def test_an_edit_is_quoted_and_noise_is_named(old, new, quote):
    def page(text, views):
        return lambda n: article(n, f"<p>{text}</p><p>{views} views</p>")

    [comparison] = compare_all(page(old, 1), page(new, 2), pages=1)
    assert (comparison.edit.quote, comparison.ignored) == (quote, {Noise.LABEL: "2 views"})


@given(st.integers(0, 29), st.sampled_from(["", "zebra", "7", "چای"]))
def test_any_one_word_of_a_pages_prose_counts(position, word):
    changed = words(3).split()
    changed[position] = word
    assert edited(article, lambda n: article(n).replace(words(3), " ".join(changed)), pages=4) == [3]


def specification(n, material):
    cells = {"Weight": f"{100 + n} g", "Width": f"{20 + n} cm", "Material": material}
    return (
        "<table>" + "".join(f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in cells.items()) + "</table>"
    )


def comments(n, is_new):
    said = (
        f"<li><div>{link(f'/user/{k}', words(k, 1))}</div><p>{words((n, k), 25)}.</p></li>" for k in range(2 + is_new)
    )
    related = (f"<li>{link(f'/p{n + k + is_new}', words(n + k + is_new, 2))}</li>" for k in (1, 2, 3))
    return f'{prose(("more", n), 4)}<ol>{"".join(said)}</ol><div class="related"><ul>{"".join(related)}</ul></div>'


EDITS = {
    "a word among measures": lambda n, is_new: specification(n, "Solid walnut" if is_new else ["Oak", "Steel"][n % 2]),
    "a paragraph that names its paper": lambda n, is_new: f"<p>همشهری آنلاین: {words((n, is_new), 60)}.</p>",
    "a state with a class of its own": lambda n, is_new: '<p class="status {0}">Status: {0}</p>'.format(
        "closed" if n > 7 or is_new else "open"
    ),
    "a round sum with no currency": lambda n, is_new: f"<div><span>{120 + n + 30 * is_new},000</span></div>",
    "a comment beside new related links": comments,
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_that_looks_like_noise(name):
    extra = EDITS[name]
    assert edited(lambda n: article(n, extra(n, False)), lambda n: article(n, extra(n, n == 3))) == [3]


def test_the_latest_news_of_a_section_is_no_edit_of_its_short_articles():
    def page(n, first):
        latest = (f"<li>{link(f'/news/{n % 3}-{k}', words((n % 3, k), 9))}</li>" for k in range(first, first + 10))
        return article(n, f'<div class="latest"><ul>{"".join(latest)}</ul></div>')

    assert edited(lambda n: page(n, 0), lambda n: page(n, 1)) == []


def test_a_short_list_stays_a_list_beside_a_rare_quote():
    def page(n, quote, items):
        content = f"<p>{words('about', 8)}</p>{links(f'/item-{k}' for k in items)}" if n == 0 else prose(n)
        return themed(words(n, 2), content + (links([f"/p{n + 1}"]) if n else ""), side=f"<p>{words(quote, 12)}</p>")

    def old(n):
        return page(n, n % 3 if n else "rare", range(8))

    def new(n):
        return page(n, (n + 1) % 3 if n else "rare", range(9))

    assert edited(old, new, pages=30) == [0]


@pytest.mark.parametrize(
    ("around_code", "form"),
    [
        ("<table>", f"<table><tr><td>{link('/a')}<td>{{}}<tr><td>{link('/b')}<td>Open<tr><td>{link('/c')}<td>Open"),
        ('<table class="code">', "<table><tr><td>Loom<td>{}"),
    ],
    ids=["a list", "another table"],
)
def test_a_random_code_in_a_table_hides_no_edit_of_other_tables(around_code, form):
    def page(load, state):
        code = f"{around_code}<tr><td>{words(load, 3)}"
        return lambda n: themed(words(n, 2), code if n < 2 else form.format(state) if n == 5 else prose(n))

    assert edited(page(0, "Open"), page(1, "Fixed"), page(2, "Fixed")) == [5]


def test_a_class_of_the_body_hides_no_label():
    def page(ms):
        foot = f'<div class="f">Seite in 0.00{ms} Sekunden erzeugt</div></body>'
        return lambda n: article(n).replace("<body>", f'<body class="{words(n, 1)}">').replace("</body>", foot)

    assert edited(page(3), page(4)) == []


def test_one_sentence_that_lists_repeat_is_edited():
    def page(day):
        return lambda n: themed(words(n, 2), f"<p>Back on {day}.</p>" * (n < 3) + prose(n) * (n > 0))

    assert edited(page("Monday"), page("Friday")) == [0, 1, 2]


@pytest.mark.parametrize(
    ("frame", "dated"),
    [('<div class="sidebar">{}</div>', []), ('<div class="sidebar"><main>{}</main></div>', [3])],
    ids=["beside the content", "around it"],
)
def test_a_list_in_a_sidebar_is_not_the_pages_own(frame, dated):
    def page(count):
        latest = frame.format(cards(f"/post-{words(k, 1)}" for k in range(count)))
        return lambda n: themed(words(n, 2), f"<p>{words(n, 3)}</p>" + latest * (n == 3))

    assert edited(page(4), page(5)) == dated
