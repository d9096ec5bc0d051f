"""Twenty ordinary small websites, as fixtures for a sitemap crawler. SITES[name]() returns (answer, real)."""

import calendar
from datetime import date, timedelta
from html import escape
from itertools import product
from random import Random
from urllib.parse import parse_qsl, quote, unquote


def words(text):
    return [w.replace("_", " ") for w in text.split()]


PLACES = words("Ashby Brookfield Carlton Denholm Eastwick Fernhill Glenmore Hartley Ivybridge Kelsall Linton Marsden")
FIRST = words("Ada Thomas Mary John Edith George Alice Henry Clara Walter Ruth Samuel")
LAST = words("Baker Clarke Dawson Ellis Foster Gibbs Holt Ingram Jarvis Knight")
CITIES = words("تهران مشهد اصفهان شیراز تبریز کرمان یزد رشت اهواز قم")
MONTHS = words("فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند")
PROSE = {
    "en": (
        words("Our_team The_owner A_local_volunteer The_committee Each_visitor The_family A_neighbour"),
        words("looks_after has_restored writes_about recommends often_photographs remembers asks_about"),
        words("the_old_garden the_market_hall the_river_path the_workshop the_kitchen the_small_library"),
        words("every_spring at_weekends with_great_care when_time_allows all_year_round after_the_harvest"),
    ),
    "fa": (
        words("همکاران_ما کارشناسان دانش‌آموزان خانواده‌ها پژوهشگران مردم_محله مسئولان"),
        words("در_سال_گذشته هر_هفته با_دقت_فراوان در_آغاز_بهار پس_از_گفتگو بار_دیگر"),
        words("برنامه_تازه_را تاریخ_شهر_را کتاب‌های_قدیمی_را گزارش_سالانه_را آثار_هنری_را نتیجه_کار_را"),
        words("بررسی_کردند معرفی_کردند گرد_آوردند به_نمایش_گذاشتند ثبت_کردند مرور_کردند"),
    ),
}
LAYOUTS = {
    "html5": "<header><b>{name}</b><nav>{menu}</nav></header><main>{crumbs}<h1>{h}</h1>{body}</main>"
    "<aside>{side}</aside><footer>{foot}</footer>",
    "divs": '<div id="wrap"><div id="top">{name}</div><div id="menu">{menu}</div><div id="left">{side}</div>'
    '<div id="content">{crumbs}<h2>{h}</h2>{body}</div><div id="bottom">{foot}</div></div>',
    "table": '<table width="780"><tr><td colspan="2"><font size="5">{name}</font></td></tr><tr><td width="160">'
    "{menu}{side}</td><td>{crumbs}<b>{h}</b><br>{body}</td></tr></table><center>{foot}</center>",
    "grid": '<nav class="navbar"><span>{name}</span>{menu}</nav><div class="container">{crumbs}<div class="row">'
    '<div class="col-9"><h1>{h}</h1>{body}</div><div class="col-3">{side}</div></div></div>'
    '<div class="footer">{foot}</div>',
    "blog": '<header class="site-header"><h1>{name}</h1>{menu}</header>{crumbs}<article><header><h2>{h}</h2></header>'
    '<div class="entry-content">{body}</div></article><div class="widgets">{side}</div><footer>{foot}</footer>',
}


def enc(target):
    return quote(target, safe="/?&=:,+%")


def fa(value):
    return str(value).translate(str.maketrans("0123456789", "۰۱۲۳۴۵۶۷۸۹"))


def slug(text):
    return text.lower().replace(" ", "-")


def a(target, label):
    return f'<a href="{escape(enc(target))}">{label}</a>'


def img(src, alt=""):
    return f'<img src="{enc(src)}" alt="{alt}">'


def ul(items):
    return "<ul>" + "".join(f"<li>{i if isinstance(i, str) else a(*i)}</li>" for i in items) + "</ul>"


def table(*rows):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{c}</td>" for c in r) + "</tr>" for r in rows) + "</table>"


def form(action, labels, button="Send", method="post"):
    rows = "".join(f'<p><label>{x} <input name="f{i}"></label></p>' for i, x in enumerate(labels))
    return f'<form action="{enc(action)}" method="{method}">{rows}<button>{button}</button></form>'


def clock(minutes):
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def steps(targets, i, back="Previous", on="Next"):
    return "<p>" + " ".join(a(targets[j], x) for j, x in ((i - 1, back), (i + 1, on)) if 0 <= j < len(targets)) + "</p>"


def parse(target):
    path, _, query = target.partition("#")[0].partition("?")
    return unquote(path), dict(parse_qsl(query))


class Site:
    """A theme and its pages. Like a real server, it ignores the order of parameters and any it does not know."""

    def __init__(self, name, layout, menu, foot, lang="en", side="", one_title=False, canonical=False):
        self.name, self.layout, self.menu, self.foot, self.lang, self.side = name, layout, menu, foot, lang, side
        self.one_title, self.canonical = one_title, canonical
        self.pages, self.real, self.params, self.rng = {}, set(), set(), Random(name)
        self.n, self.pick = self.rng.randint, self.rng.choice

    def text(self, count=2):
        return "<p>" + " ".join(" ".join(map(self.pick, PROSE[self.lang])) + "." for _ in range(count)) + "</p>"

    def render(self, title, body, crumbs=(), head=""):
        trail = '<p class="breadcrumb">' + " › ".join([*(a(*c) for c in crumbs), title]) + "</p>" if crumbs else ""
        page = LAYOUTS[self.layout].format(
            name=a("/", self.name), menu=ul(self.menu), crumbs=trail, h=title, body=body, side=self.side, foot=self.foot
        )
        title = self.name if self.one_title else f"{title} | {self.name}"
        return (
            f'<!DOCTYPE html>\n<html lang="{self.lang}" dir="{"rtl" if self.lang == "fa" else "ltr"}"><head>'
            f'<meta charset="utf-8"><title>{title}</title>{head}</head><body>{page}</body></html>'
        )

    def put(self, target, reply):
        path, query = parse(target)
        self.params.update(query)
        self.pages[path, frozenset(query.items())] = reply

    def add(self, target, title, body, crumbs=(), real=True, head="", printed=None):
        """Add a page (and its print view, if given an address); return a (target, title) link to it."""
        if self.canonical:
            head += f'<link rel="canonical" href="{escape(enc(target))}">'
        if printed:
            self.put(
                printed,
                f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title}</title></head>'
                f'<body onload="print()"><h1>{title}</h1>{body}</body></html>',
            )
            body += a(printed, "چاپ" if self.lang == "fa" else "Print")
        self.put(target, self.render(title, body, crumbs, head))
        if real:
            self.real.add(enc(target))
        return target, title

    def listing(self, target, title, links, per=10, key="page", sorts=(), real=True, intro=""):
        """Add a paged list; only its first page in the default order can be real."""

        def at(order, page):
            query = "&".join([f"sort={order}"] * bool(order) + [f"{key}={page}"] * (page > 1))
            return target + (("&" if "?" in target else "?") + query if query else "")

        pages, orders = range(1, (len(links) - 1) // per + 2), ("", *sorts)
        for order, page in product(orders, pages):
            rows = Random(order).sample(links, len(links)) if order else links
            near = [a(at(order, p), p) for p in pages if 0 < abs(p - page) <= 2]
            body = intro + " ".join(a(at(o, 1), o) for o in sorts) + ul(rows[(page - 1) * per : page * per])
            self.add(
                at(order, page),
                title,
                f'{body}<div class="pager">{" ".join(near)}</div>',
                real=real and page == 1 and not order,
            )
        return target, title

    def done(self, home, about=None, dynamic=None):
        """Add the home and about pages; dynamic(path, query) answers what has no stored page."""
        if home is not None:
            self.add("/", "صفحه اصلی" if self.lang == "fa" else "Welcome", self.text(3) + home)
        if about:
            self.add(*about, self.text(7))

        def answer(target):
            path, query = parse(target)
            known = frozenset((k, v) for k, v in query.items() if k in self.params)
            if (path, known) in self.pages:
                return self.pages[path, known]
            if (path + "/", known) in self.pages:
                return "redirect", enc(path + "/") + "".join(target.partition("?")[1:])
            return dynamic(path, query) if dynamic else None

        return answer, set(self.real)


def bus_timetable():
    """A bus company whose timetables differ only in a route number, two termini and a table of times."""
    s = Site(
        "Vale Buses",
        "grid",
        [("/routes", "Routes"), ("/planner", "Plan a journey"), ("/about", "About us")],
        "Times may change on bank holidays. Please signal clearly to the driver.",
        side="<h3>Service updates</h3><p>Roadworks on Mill Lane may delay morning services by ten minutes.</p>",
    )
    routes, days = [], words("weekdays saturday sunday")
    for no in sorted(s.rng.sample(range(1, 99), 18)):
        stops, base = s.rng.sample(PLACES, 5), f"/routes/{no}"
        tabs = ul((f"{base}?day={d}", d.title()) for d in days)
        routes.append(s.add(base, f"Route {no}: {stops[0]} to {stops[-1]}", img(f"/maps/{no}.png") + ul(stops) + tabs))
        for k, day in enumerate(days):
            start = s.n(330, 480)
            rows = [[x, *(clock(start + 7 * i + 60 * j) for j in range(12 - 3 * k))] for i, x in enumerate(stops)]
            s.add(
                f"{base}?day={day}",
                f"Route {no} timetable",
                f"<h3>{day.title()}</h3>{table(*rows)}{tabs}",
                [("/routes", "Routes"), routes[-1]],
                printed=f"{base}?day={day}&print=1",
            )
    s.add("/routes", "All routes", ul(routes))
    s.add("/planner", "Plan a journey", form("/planner", ["From", "To"], "Go", "get"), real=False)
    return s.done(ul(routes[:4]), s.menu[-1])


def persian_dictionary():
    """A Persian-English dictionary with one-line entries at Persian addresses, indexed by first letter."""
    entries = dict(
        w.split(":")
        for w in words(
            "آب:water آتش:fire آسمان:sky آینه:mirror ابر:cloud اسب:horse انار:pomegranate باد:wind باران:rain "
            "باغ:garden "
            "برف:snow برگ:leaf پدر:father پل:bridge پنجره:window تاریخ:history تخت:throne جستجو:search جنگل:forest "
            "چاپ:print چراغ:lamp چشم:eye خانه:house خاک:soil خروج:exit درخت:tree دریا:sea دوست:friend راه:road "
            "رود:river "
            "زمین:earth زبان:tongue ستاره:star سنگ:stone سیب:apple شب:night شهر:city صفحه:page کتاب:book کوه:mountain "
            "گل:flower ماه:moon مادر:mother نان:bread نور:light ورود:entry ویرایش:editing"
        )
    )
    letters = [(f"/حرف/{c}", c) for c in sorted({w[0] for w in entries})]
    s = Site(
        "واژه‌نامه دانا",
        "html5",
        [("/تصادفی", "واژه تصادفی"), ("/درباره", "درباره ما")],
        "بازنشر مطالب با ذکر منبع آزاد است.",
        "fa",
        form("/یافتن", ["واژه"], "بیاب", "get") + ul(letters),
    )
    for word, meaning in entries.items():
        near = ul((f"/واژه/{w}", w) for w in s.rng.sample(sorted(entries), 4))
        fix = s.add(f"/پیشنهاد?w={word}", "پیشنهاد اصلاح", form("/پیشنهاد", ["نام", "معنی"], "ارسال"), real=False)
        s.add(f"/واژه/{word}", f"معنی {word}", f'<p>(اسم) <b lang="en">{meaning}</b></p>{a(*fix)}<h4>دیگر</h4>{near}')
    for target, c in letters:
        s.add(target, f"حرف {c}", ul((f"/واژه/{w}", w) for w in entries if w[0] == c), real=False)
    s.add("/یافتن", "نتایج جستجو", "<p>واژه‌ای یافت نشد.</p>", real=False)
    s.put("/تصادفی", ("redirect", enc("/واژه/باران")))
    return s.done("", s.menu[-1])


def persian_law_code():
    """A Persian law code: chapters link only their first article, and the short articles follow by 'next'."""
    s = Site(
        "سامانه قوانین صنفی",
        "divs",
        [("/قانون/", "فهرست قانون"), ("/about", "درباره سامانه")],
        "متن منتشرشده در روزنامه رسمی ملاک عمل است.",
        "fa",
        one_title=True,
    )
    targets, chapters = [f"/قانون/ماده-{fa(n)}" for n in range(1, 121)], []
    for c, name in enumerate(words("کلیات پروانه_کسب اتحادیه‌ها بازرسی تخلفات مقررات_پایانی")):
        chapters.append(s.add(f"/قانون/فصل-{fa(c + 1)}", name, s.text() + a(targets[c * 20], "آغاز مطالعه")))
        for i in range(c * 20, c * 20 + 20):
            who, what = s.pick(words("متقاضی اتحادیه بازرس کارفرما")), s.pick(words("مدارک گزارش اعتراض دفاتر"))
            rule = f"{who} مکلف است ظرف {fa(s.n(5, 90))} روز {what} خود را به مرجع صالح تسلیم کند."
            s.add(
                targets[i],
                f"ماده {fa(i + 1)}",
                f"<p>{'منسوخ شده است.' if i % 29 == 17 else rule}</p>" + steps(targets, i, "ماده قبل", "ماده بعد"),
                [s.menu[0], chapters[-1]],
            )
    s.add("/قانون/", "فهرست قانون", ul(chapters))
    return s.done("", s.menu[-1])


def football_results():
    """An amateur league on one old index.php with one title, where a match is a score and a few figures."""
    s = Site(
        "District Sunday League",
        "table",
        [
            ("/index.php", "Home"),
            ("/index.php?p=results", "Results"),
            ("/index.php?p=clubs", "Clubs"),
            ("/index.php?p=history", "History"),
        ],
        "Site by Dave",
        one_title=True,
    )
    clubs, matches = {(f"/index.php?p=club&id={i}", x): [] for i, x in enumerate(PLACES[:9], 1)}, []
    for i, (home, away) in enumerate((h, w) for h in clubs for w in clubs if h != w):
        body = table(
            [a(*home), s.n(0, 5), s.n(0, 4), a(*away)],
            ["Attendance", s.n(20, 140)],
            ["Date", date(2023, 9, 3) + timedelta(weeks=i // 2)],
            ["Referee", s.pick(LAST)],
        )
        matches.append(s.add(f"/index.php?p=match&id={i + 401}", f"{home[1]} v {away[1]}", body))
        clubs[home].append(matches[-1])
    for club, games in clubs.items():
        s.add(*club, f"<p>Founded {s.n(1900, 1990)}. Home games:</p>{ul(games)}")
    s.listing(*s.menu[1], matches, 20, "pg", ("date", "club"))
    s.add(*s.menu[2], ul(clubs))
    result = s.done(ul(matches[-5:]), s.menu[-1])
    s.put("/index.php", result[0]("/"))
    return result


def property_agent():
    """An estate agent with ids in queries under the list's own path, plus filters, sorts and viewing forms."""
    s = Site(
        "Holt and Gibbs",
        "grid",
        [("/properties", "For sale"), ("/account", "My account"), ("/fees", "Our fees")],
        "Particulars are a guide only and form no part of any contract. Measurements are approximate.",
    )
    homes = [(f"/properties?id={7100 + 13 * i}", s.n(1, 4), s.pick(PLACES[:4])) for i in range(64)]
    links = [(t, f"{beds} bedroom house, {town}") for t, beds, town in homes]
    for i, (target, beds, _) in enumerate(homes):
        view = s.add(f"/viewing?ref={i}", "Book a viewing", form("/viewing", ["Name", "Phone"]), real=False)
        s.add(
            *links[i],
            img(f"/photos/{i}.jpg")
            + table(["Price", f"£{beds * 70 + s.n(40, 99)},000"], ["Beds", beds])
            + "<p>A well presented home close to shops and schools. Early viewing is advised.</p>"
            + a(*view)
            + "<h3>Similar homes</h3>"
            + ul(s.rng.sample(links, 3)),
            [s.menu[0]],
            printed=target + "&view=print",
        )
    filters = [
        (f"/properties?beds={b}&town={t}", f"{b} beds in {t}", (b, t)) for b, t in sorted({h[1:] for h in homes})
    ]
    intro = ul(f[:2] for f in filters)
    for target, title, want in filters:
        found = [x for x, h in zip(links, homes, strict=True) if h[1:] == want]
        s.listing(target, title, found, sorts=("price", "newest"), real=False, intro=intro)
    s.listing(*s.menu[0], links, sorts=("price", "newest"), intro=intro)
    s.add(*s.menu[1], form("/account", ["Email", "Password"], "Sign in"), real=False)
    return s.done(ul(links[:3]), s.menu[-1])


def persian_radio():
    """A Persian radio station whose episodes are a number, a date and an audio player under the same blurb."""
    shows = [(f"/برنامه/{slug(x)}/", x) for x in words("قصه_شب صبح_بخیر کافه_کتاب آوای_ایران")]
    s = Site(
        "رادیو نسیم", "blog", [*shows, ("/درباره-ما/", "درباره ما")], "هر روز همراه شما هستیم.", "fa", canonical=True
    )
    for k, show in enumerate(shows):
        blurb, targets, links = s.text(4), [f"{show[0]}قسمت-{n}/" for n in range(1, 25)], []
        for i, target in enumerate(targets):
            body = (
                f"<time>{fa(i % 4 * 7 + k + 1)} {MONTHS[i // 4]} ۱۴۰۲</time><audio controls "
                f'src="/audio/{k}-{i}.mp3"></audio>{blurb}{steps(targets, i, "قبلی", "بعدی")}'
            )
            links.append(s.add(target, f"{show[1]}، قسمت {fa(i + 1)}", body + a(target + "?t=600", "از دقیقه ده")))
        s.listing(*show, links[::-1], 8, intro=blurb)
    return s.done(ul(shows), s.menu[-1])


def parts_catalogue():
    """An ASP bearing catalogue: parts differ in a code and three dimensions, and each has a basket link."""
    kinds = [(f"/Catalog.asp?CatID={i}", x) for i, x in enumerate(words("Ball Roller Thrust Needle"), 1)]
    s = Site(
        "Midland Bearings Ltd",
        "table",
        [*kinds, ("/Basket.asp", "Basket"), ("/Terms.asp", "Terms")],
        "All prices exclude VAT. Orders placed before 3pm are sent the same day.",
        one_title=True,
        side="<p>Trade counter open Monday to Friday, 8am to 5pm. Cannot find a part? Ring us for a quote.</p>",
    )
    for k, kind in enumerate(kinds):
        links = []
        for i in range(30):
            code = 6000 + 100 * k + i
            s.put(f"/Basket.asp?Add={code}", ("redirect", "/Basket.asp"))
            spec = table(
                ["Bore", f"{10 + 5 * i} mm"],
                ["Outside", f"{26 + 8 * i + k} mm"],
                ["Width", f"{8 + i} mm"],
                ["Price", f"£{3 + i}.{s.n(10, 99)}"],
            )
            links.append(
                s.add(
                    f"{kind[0]}&PartNo={code}",
                    f"{kind[1]} bearing {code}",
                    img(f"/img/cat{k}.gif") + spec + a(f"/Basket.asp?Add={code}", "Add to basket"),
                    [kind],
                )
            )
        s.listing(*kind, links, 12, "PageNo", ("price", "bore"))
    s.add("/Basket.asp", "Your basket", "<p>Your basket is empty.</p>", real=False)
    return s.done(ul(kinds), s.menu[-1])


def persian_prayer_times():
    """Persian prayer times: one table of digits for each city and month of the year."""
    cities = [(f"/اوقات-شرعی/{c}", c) for c in CITIES]
    s = Site(
        "اوقات شرعی ایران",
        "grid",
        [("/", "خانه"), ("/روش-محاسبه", "روش محاسبه")],
        "برای احتیاط چند دقیقه درنگ کنید.",
        "fa",
        "<h3>شهرها</h3>" + ul(cities),
    )
    for c, city in enumerate(cities):
        months = [(f"{city[0]}?month={m}", x) for m, x in enumerate(MONTHS, 1)]
        s.add(city[0], f"اوقات شرعی {city[1]}", f"<p>اذان ظهر امروز: {fa(clock(705 + 4 * c))}</p>{ul(months)}")
        for m, (target, month) in enumerate(months):
            rows = []
            for d in range(31 if m < 6 else 30 - (m == 11)):
                half, noon = 435 - abs((m * 30 + d + 90) % 360 - 180) * 3 // 4, 705 + 4 * c
                rows.append([fa(d + 1), *(fa(clock(noon + x)) for x in (-half - 85, -half, 0, half + 19))])
            s.add(
                target,
                f"اوقات شرعی {city[1]} در {month}",
                table(words("روز اذان_صبح طلوع اذان_ظهر اذان_مغرب"), *rows) + ul(months),
                [city],
            )
    return s.done("", s.menu[-1])


def webcomic():
    """A webcomic with no archive: one picture a page, one title, and only first, previous and next links."""
    s = Site(
        "Moth and Lantern",
        "divs",
        [("/comic/1", "First"), ("/latest", "Latest"), ("/cast", "Cast")],
        "New strip every Tuesday. Please do not repost.",
        one_title=True,
    )
    targets = [f"/comic/{n}" for n in range(1, 141)]
    for i, target in enumerate(targets):
        s.add(target, "", img(f"/strips/{s.rng.getrandbits(32):08x}.png", "comic") + steps(targets, i, "‹", "›"))
    s.put("/latest", ("redirect", targets[-1]))
    return s.done(a(targets[0], "Start reading"), s.menu[-1])


def council_forms():
    """A town council whose service pages are a sentence and much the same form."""
    groups = {
        "report": "a_pothole graffiti a_missed_bin a_broken_light fly_tipping noise a_stray_dog a_blocked_drain",
        "apply": "for_an_allotment for_a_skip_permit for_a_market_stall for_a_grant for_a_parking_permit",
        "register": "a_birth a_death to_vote a_food_business as_a_carer as_a_volunteer",
        "request": "a_land_search a_new_bin a_bulky_collection a_tree_survey a_refund a_certificate",
        "book": "a_tennis_court a_wedding a_meeting_room a_tip_visit pest_control a_football_pitch",
    }
    s = Site(
        "Kelsall Town Council",
        "html5",
        [*((f"/{g}/", g.title()) for g in groups), ("/privacy", "Privacy")],
        "Town Hall, High Street. Open 9 to 5. " + a("/login", "Staff login"),
    )
    for group, things in groups.items():
        links = []
        for thing in words(things):
            target, title = f"/{group}/{slug(thing)}", f"{group.title()} {thing}"
            fields = [*words("Full_name Address Postcode Email Telephone"), s.pick(["Date", "Location", "Details"])]
            rate = s.add(f"/feedback?from={target}", "Rate this page", form("/feedback", ["Comments"]), real=False)
            links.append(
                s.add(
                    target,
                    title,
                    f"<p>Use this form to {title.lower()}.</p>{form(target, fields)}" + a(*rate),
                    [(f"/{group}/", group.title())],
                )
            )
        s.add(f"/{group}/", group.title(), ul(links))
    s.add("/login", "Staff login", form("/login", ["User", "Password"], "Log in"), real=False)
    return s.done("", s.menu[-1])


def software_manual():
    """A program's manual in two releases, whose real pages are named search, edit, history, login and print."""
    s = Site(
        "Quill Manual",
        "html5",
        [("/docs/", "Commands"), ("/find.html", "Search"), ("/install.html", "Install")],
        "Quill is free software. " + a("/v1/", "Manual for release 1"),
    )
    names = words(
        "add archive calendar cart compare config copy delete diff download edit export feed filter help "
        "history import list login logout merge move next page preview print redirect register reply "
        "search session share sort status tag undo upload"
    )
    for root, real in (("/docs/", True), ("/v1/", False)):
        s.side = ul((f"{root}{x}.html", x) for x in names)
        for x in names:
            options = Random(x).sample(words("all quiet force dry-run json verbose since limit"), 3)
            s.add(
                f"{root}{x}.html",
                x.title(),
                f"<p>Runs the {x} command on the current notebook.</p><pre>quill {x} "
                f"[options]</pre>{ul(f'<code>--{o}</code>' for o in options[: 2 + real])}",
                real=real,
            )
        s.add(root, "Commands", "<p>Every command takes --help. Choose one from the list.</p>", real=real)
    s.side = ""
    s.add("/find.html", "Search", form("/find.html", ["Words"], "Search", "get"), real=False)
    return s.done("<pre>quill add 'my first note'</pre>", s.menu[-1])


def multilingual_hotel():
    """A hotel in four languages chosen by ?lang=, with near-identical rooms and a booking form for each."""
    texts = {
        "en": ("Welcome", "Room", "A quiet room with a view of the lake.", "Price per night", "Book"),
        "de": ("Willkommen", "Zimmer", "Ein ruhiges Zimmer mit Seeblick.", "Preis pro Nacht", "Buchen"),
        "fr": ("Bienvenue", "Chambre", "Une chambre calme avec vue sur le lac.", "Prix par nuit", "Réserver"),
        "fa": ("خوش آمدید", "اتاق", "اتاقی آرام با چشم‌انداز دریاچه.", "بهای هر شب", "رزرو"),
    }
    s = Site("Hotel Seeblick", "grid", [], "Hotel Seeblick · Uferweg 4 · ★★★")

    def at(no, lang):
        return f"/room.php?no={no}&lang={lang}" if no else "/" if lang == "en" else f"/?lang={lang}"

    rooms = [100 * floor + n for floor in (1, 2, 3) for n in range(1, 6)]
    for (lang, (hello, room, blurb, price, book)), no in product(texts.items(), [0, *rooms]):
        s.lang, s.menu = lang, [(at(0, lang), hello), *((at(no, x), x.upper()) for x in texts)]
        head = "".join(f'<link rel="alternate" hreflang="{x}" href="{escape(at(no, x))}">' for x in texts)
        if not no:
            s.add(at(0, lang), hello, ul((at(r, lang), f"{room} {r}") for r in rooms), head=head)
            continue
        link = s.add(f"/book.php?room={no}&lang={lang}", book, form("/book.php", ["E-mail"], book), real=False)
        s.add(
            at(no, lang),
            f"{room} {no}",
            f"{img(f'/rooms/{no}.jpg')}<p>{blurb}</p><p>{price}: €{60 + no // 10}</p>{a(*link)}",
            head=head,
        )
    return s.done(None)


def persian_school():
    """A Persian school on old Joomla: long index.php queries, one title, print views and duplicate Itemids."""
    base = "/index.php?option=com_content&view="
    groups = [(f"{base}category&id={i}&Itemid={50 + i}", x) for i, x in enumerate(words("اخبار اردوها آزمون‌ها"), 1)]
    s = Site(
        "دبیرستان فرزانه",
        "table",
        [*groups, (f"{base}article&id=1&Itemid=60", "تاریخچه")],
        "کلیه حقوق برای دبیرستان محفوظ است.",
        "fa",
        form("/", ["نام کاربری", "رمز"], "ورود"),
        one_title=True,
    )
    front = []
    for k, group in enumerate(groups):
        links = []
        for i in range(18):
            article = f"{base}article&id={10 + 18 * k + i}"
            title = f"{('جلسه اولیا', 'اردوی', 'برنامه آزمون')[k]} {CITIES[i % 10] if k == 1 else MONTHS[i % 12]}"
            body = (
                s.text(4),
                img(f"/images/stories/ordu{i}.jpg") + s.text(1),
                table(*([x, fa(s.n(1, 29))] for x in words("ریاضی فیزیک ادبیات عربی"))),
            )[k]
            links.append(s.add(f"{article}&Itemid={51 + k}", title, body, printed=article + "&tmpl=component&print=1"))
        front.append(s.add(article + "&Itemid=1", title, body, real=False))
        s.listing(*group, links, 6)
    return s.done(ul(front), s.menu[-1])


def photographer():
    """A photographer's albums: wordless thumbnails lead to pages that differ only in their picture."""
    albums = [(f"/gallery/{x.lower()}/", x) for x in words("Weddings Portraits Coast Winter")]
    s = Site("Clara Ingram Photography", "html5", [*albums, ("/about/", "About")], "All pictures © Clara Ingram")
    for base, name in albums:
        shots = sorted(s.rng.sample(range(1000, 9999), 22))
        targets = [f"{base}?photo={n}" for n in shots]
        for i, n in enumerate(shots):
            s.add(targets[i], name, img(f"/large/DSC_{n}.jpg") + steps(targets, i, "←", "→"))
        thumbs = "".join(a(f"{base}?photo={n}", img(f"/thumbs/DSC_{n}.jpg")) for n in shots)
        s.add(base, name, thumbs + a(base + "?slideshow=1", "Slideshow"))
    return s.done(img("/large/cover.jpg"), s.menu[-1])


def cemetery_register():
    """A burial register on CGI: each record is a name and dates, reached only through a surname search."""
    s = Site(
        "Friends of Linton Cemetery",
        "table",
        [("/search.html", "Find a grave"), ("/history.html", "History")],
        "Transcribed by volunteers from the parish books. Errors are ours; corrections are welcome.",
    )
    names = []
    for k, last in enumerate(LAST):
        links = []
        for i, first in enumerate(FIRST[: s.n(8, 12)]):
            year, target = s.n(1840, 1950), f"/cgi-bin/burials.pl?action=show&rec={100 * k + i + 1}"
            links.append(
                (
                    *s.add(
                        target,
                        "Burial record",
                        table(
                            ["Name", f"{first} {last}"],
                            ["Buried", year],
                            ["Age", s.n(1, 92)],
                            ["Plot", f"{s.pick('ABCD')}{s.n(1, 200)}"],
                        ),
                    )[:1],
                    first,
                )
            )
        names.append(
            s.listing(
                f"/cgi-bin/burials.pl?action=search&surname={last}",
                f"Results for {last}",
                links,
                sorts=("year",),
                real=False,
            )
        )
    s.add(*s.menu[0], form("/search.html", ["Surname"], "Search", "get") + ul(names), real=False)
    return s.done("", s.menu[-1])


def weather_station():
    """An amateur weather station with eight years of monthly tables, chained backwards by date."""
    s = Site(
        "Fernhill Weather",
        "divs",
        [("/history/2023/12", "Records"), ("/station", "The station")],
        "Amateur readings; do not rely on them for safety.",
        side="<p>Now: 9.4 °C, wind SW 12 km/h, 1009 hPa</p>",
    )
    months = list(product(range(2016, 2024), range(1, 13)))
    targets = [f"/history/{y}/{m:02}" for y, m in months]
    for i, (y, m) in enumerate(months):
        days = [(d + 1, 21 - 2 * abs(m - 7) + s.n(-4, 4), s.n(0, 12)) for d in range(calendar.monthrange(y, m)[1])]
        for query, unit, scale, zero in (("", "°C", 1, 0), ("?units=f", "°F", 1.8, 32)):
            rows = table(["Day", f"High {unit}", "Rain mm"], *([d, round(t * scale + zero), r] for d, t, r in days))
            s.add(
                targets[i] + query,
                f"Summary for {m:02}/{y}",
                rows
                + steps(targets, i, "Earlier", "Later")
                + a(targets[i], "°C")
                + " "
                + a(targets[i] + "?units=f", "°F"),
                real=not query,
            )
    return s.done("", s.menu[-1])


def driving_quiz():
    """A driving school's practice questions: each is a road sign and a radio-button form, reached by 'next'."""
    s = Site(
        "Pass First Driving School",
        "grid",
        [("/test.php?q=1", "Theory practice"), ("/prices.php", "Lessons")],
        "Approved instructors. Manual and automatic cars.",
        one_title=True,
        side="<h3>Offer</h3><p>Book ten lessons and get the eleventh free. We collect from home or college.</p>",
    )
    signs = [
        f"{x} {y}"
        for x, y in product(
            words(
                "Roundabout Steep_hill Level_crossing Road_works Cycle_lane Low_bridge Ford Bus_lane School Crossroads"
            ),
            words("ahead on_the_left on_the_right in_200_yards in_one_mile"),
        )
    ]
    targets = [f"/test.php?q={n}" for n in range(1, 51)]
    for i, sign in enumerate(signs):
        choices = sorted({sign, *s.rng.sample(signs, 3)})
        radios = "".join(f'<label><input type="radio" name="pick" value="{x}">{x}</label>' for x in choices)
        ask = f'<form method="post">{img(f"/signs/{i}.png")}<p>What does this sign mean?</p>{radios}</form>'
        show = s.add(targets[i] + "&reveal=1", f"Question {i + 1}", f"{ask}<p>Answer: {sign}</p>", real=False)
        s.add(targets[i], f"Question {i + 1}", ask + a(show[0], "Show answer") + steps(targets, i))
    return s.done("", s.menu[-1])


def recipe_blog():
    """A WordPress food blog on plain ?p= addresses, with tag archives, reply links and formulaic recipes."""
    fruits, dishes = words("Apple Plum Pear Rhubarb Cherry Quince Apricot Fig"), words("jam tart crumble cake chutney")
    posts = {(f"/?p={31 + 7 * i}", f"{f} {d}"): f for i, (f, d) in enumerate(product(fruits, dishes))}
    tags = [(f"/?tag={f.lower()}", f) for f in fruits]
    s = Site(
        "The Orchard Kitchen",
        "blog",
        [("/", "Home"), ("/?page_id=2", "About me")],
        "Proudly homemade. " + a("/wp-login.php", "Log in"),
        canonical=True,
        side=f"<h3>Recent posts</h3>{ul(list(posts)[:5])}<h3>Tags</h3>{ul(tags)}",
    )
    for i, ((target, title), fruit) in enumerate(posts.items()):
        replies = [f"{target}&replytocom={10 * i + c}" for c in range(s.n(0, 3))]
        body = (
            s.text(3)
            + ul([f"{s.n(3, 9)}00 g {fruit.lower()}", f"{s.n(1, 4)}00 g sugar", "1 lemon"])
            + f"<p>Prepare the fruit, combine everything and cook for {s.n(20, 70)} minutes.</p>"
            + "".join(f"<p>{s.pick(FIRST)}: Lovely, thank you! {a(r, 'Reply')}</p>" for r in replies)
        )
        s.add(target, title, body + form("/wp-comments-post.php", ["Comment", "Name", "Email"], "Post comment"))
        for reply in replies:
            s.put(reply, s.pages["/", frozenset(parse(target)[1].items())])
    for tag in tags:
        s.listing(*tag, [p for p, f in posts.items() if f == tag[1]], real=False)
    s.listing("/", "Latest recipes", list(posts), 8, "paged")
    s.add("/wp-login.php", "Log in", form("/wp-login.php", ["Username", "Password"], "Log in"), real=False)
    return s.done(None, s.menu[-1])


def theatre_calendar():
    """A small theatre whose shows are linked only from a month calendar that pages on, empty, in both directions."""
    s = Site(
        "Marsden Little Theatre",
        "blog",
        [("/calendar", "What's on"), ("/visit", "Your visit")],
        "Box office opens an hour before curtain. A registered charity.",
    )
    plays = product(
        words("The_Last A_Winter The_Secret The_Borrowed The_Silent Another"),
        words("Train Wedding Letter Harbour Guest Orchard Waltz Witness"),
    )
    events = {}
    for i, play in enumerate(plays):
        day = date(2024, 1, 6) + timedelta(weeks=i)
        events[day] = s.add(
            f"/calendar?event={200 + i}",
            " ".join(play),
            f"<p>{day}, 7.30pm. Tickets £{s.n(8, 16)}. "
            f"Directed by {s.pick(FIRST)} {s.pick(LAST)}.</p>{img(f'/posters/{i}.jpg')}",
            [s.menu[0]],
        )

    def month(path, query):
        y, m = query.get("year", ""), query.get("month", "")
        if path != "/calendar" or y not in years or m not in map(str, range(1, 13)):
            return None
        y, m = int(y), int(m)
        weeks = [
            [f"{d} {a(*events[date(y, m, d)])}" if d and date(y, m, d) in events else d or "" for d in week]
            for week in calendar.Calendar().monthdayscalendar(y, m)
        ]
        near = [f"/calendar?year={n // 12}&month={n % 12 + 1}" for n in range(y * 12 + m - 2, y * 12 + m + 1)]
        return s.render(f"What's on: {m}/{y}", table(words("Mo Tu We Th Fr Sa Su"), *weeks) + steps(near, 1))

    years = {str(y) for y in range(1, 10000)}
    s.params.update(("year", "month"))
    s.put("/calendar", month("/calendar", {"year": "2024", "month": "6"}))
    s.real.add("/calendar")
    return s.done("", s.menu[-1], month)


def persian_clinic():
    """A Persian clinic whose doctors' pages are a name, hours and an appointment form, with Persian query values."""
    wards = words("قلب کودکان چشم پوست داخلی ارتوپدی")
    s = Site(
        "درمانگاه سپید",
        "html5",
        [("/پزشکان", "پزشکان"), ("/پیگیری", "پیگیری نوبت"), ("/بیمه‌ها", "بیمه‌ها")],
        "پذیرش همه‌روزه از ساعت ۸ تا ۲۰. همراه داشتن کارت ملی الزامی است.",
        "fa",
        "<h3>بخش‌ها</h3>" + ul((f"/بخش/{w}", w) for w in wards),
    )
    people = product(words("مریم علی سارا رضا نرگس حسین"), words("احمدی کریمی موسوی رحیمی نوری صادقی کاظمی جعفری"))
    doctors = []
    for i, (first, last) in enumerate(people):
        hours = table(
            ["تخصص", wards[i % 6]],
            ["نظام پزشکی", fa(s.n(20000, 99999))],
            [s.pick(words("شنبه یکشنبه دوشنبه چهارشنبه")), fa(clock(60 * s.n(8, 17)))],
        )
        doctors.append(
            s.add(
                f"/پزشکان?name={first}-{last}",
                f"دکتر {first} {last}",
                hours + form("/نوبت", words("نام_بیمار کد_ملی تلفن_همراه نوع_بیمه تاریخ_مراجعه"), "ثبت نوبت"),
                [s.menu[0]],
            )
        )
    for k, ward in enumerate(wards):
        s.add(f"/بخش/{ward}", f"بخش {ward}", s.text() + ul(doctors[k::6]))
    s.listing(*s.menu[0], doctors, 12, sorts=("name",))
    s.add(*s.menu[1], form("/پیگیری", ["کد رهگیری"], "پیگیری"), real=False)
    return s.done("", s.menu[-1])


SITES = {
    site.__name__: site
    for site in (
        bus_timetable,
        persian_dictionary,
        persian_law_code,
        football_results,
        property_agent,
        persian_radio,
        parts_catalogue,
        persian_prayer_times,
        webcomic,
        council_forms,
        software_manual,
        multilingual_hotel,
        persian_school,
        photographer,
        cemetery_register,
        weather_station,
        driving_quiz,
        recipe_blog,
        theatre_calendar,
        persian_clinic,
    )
}
