"""A themed shop with a static manual. It is edited every night, is noisy in between, and meets with accidents."""

import random
from dataclasses import dataclass
from email.utils import formatdate, parsedate_to_datetime
from enum import Enum, auto
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl

from crawler.clock import DAY_S
from tests.support.site import Answer, words

CATEGORIES = ("/tea/", "/pots/", "/cups/", "/jobs/")
_WITH_ETAGS, _LOOK_ALIKES = "/pots/", "/jobs/"
MANUAL = "/manual/"
LISTS = ("/", MANUAL, *CATEGORIES)
_VIEWS = ("sort=price", "sort=name", "colour=red", "colour=blue")
_QUOTES = 5
_NOINDEX = '<meta name="robots" content="noindex">'


class Fault(Enum):
    """What a page answers in place of itself."""

    WALL = auto()
    NOINDEX_WALL = auto()
    SCRIPT_WALL = auto()
    HOLDING_PAGE = auto()
    CONSENT_WALL = auto()
    GARBAGE = auto()
    EMPTY = auto()
    CUT = auto()
    ERROR = auto()
    NOINDEX = auto()
    NOT_FOUND = auto()


@dataclass(frozen=True)
class Page:
    """All that a reader would call the page's own."""

    title: str
    text: str
    price: int | None = None
    photo: str | None = None
    colour: str | None = None


class Content(NamedTuple):
    """Differs exactly when the page's date should."""

    page: Page
    prices: dict  # Of a list's items, by path.
    titles: list


class Shop:
    def __init__(self, chance, now):
        self._chance, self._numbers, self._noise = chance, count(), random.Random(0)
        self.now = self._opened_at = now
        self.pages = {path: Page(words(path, 2), words(path, 8)) for path in LISTS}
        self.edited_at = dict.fromkeys(LISTS, now - DAY_S)  # For the manual's files, this is their Last-Modified.
        self.unlinked, self.faults = set(), {}
        self.answers_left = None  # Before the server goes down.
        self.theme, self.banner = 0, None
        for folder in (*CATEGORIES, MANUAL) * 8:
            self.add(folder)

    # The owner's work.

    def _words(self, how_many):
        return words(self._chance.random(), how_many)

    def items(self, folder=""):
        return [path for path in self.pages if path.startswith(folder) and path not in LISTS]

    def add(self, folder):
        path, chance = f"{folder}{self._words(1)}-{next(self._numbers)}", self._chance
        goods = () if folder == MANUAL else (chance.randrange(5, 90), self._words(1), chance.choice(["red", "blue"]))
        job = chance.choice(["cook", "driver"])
        title, text = (job, words(job, 60)) if folder == _LOOK_ALIKES else (self._words(3), self._words(60))
        self.pages[path] = Page(title, text, *goods)
        self.edited_at[path] = self.now - 600

    def edit(self, path):
        """One word, one word more, the title, the price or the photo."""
        page, word = self.pages[path], self._words(1)
        changes = [{"text": f"{word} {page.text.partition(' ')[2]}"}, {"text": f"{page.text} {word}"}]
        changes += [{"title": self._words(3)}]
        changes += [{"price": page.price + self._chance.randrange(1, 9)}, {"photo": word}] if page.price else []
        self.pages[path] = Page(**vars(page) | self._chance.choice(changes))
        self.edited_at[path] = self.now - 600

    def remove(self, path):
        del self.pages[path]
        self.unlinked.discard(path)

    def _shown_in(self, folder):
        paths = (*CATEGORIES, MANUAL) if folder == "/" else self.items(folder)
        return [path for path in paths if path not in self.unlinked]

    def content(self, path):
        items = {each: self.pages[each] for each in (self._shown_in(path) if path in LISTS else ())}
        prices = {each: page.price for each, page in items.items()}
        return Content(self.pages[path], prices, [page.title for page in items.values()])

    # The server.

    def answer(self, request):
        if self.answers_left is not None:
            self.answers_left -= 1
            if self.answers_left < 0:
                return Answer(status=502)
        path, _, query = request.path.partition("?")
        if fault := self.faults.get(path):
            return self._faulty(request, path, fault)
        if path not in self.pages:
            return Answer("No such page", 404)
        if _is_file(path):
            return _file(request, self._html(path), self.edited_at[path])
        has_etag = path.startswith(_WITH_ETAGS) and path not in LISTS
        headers = {"ETag": f'W/"{words(self.pages[path], 1)}"'} if has_etag else {}
        return Answer(self._html(path, dict(parse_qsl(query))), headers=headers)

    def _faulty(self, request, path, fault):
        denial = f"<title>One moment</title><p>Checking your visit to {path}. Case {self._noise.getrandbits(64):x}</p>"
        match fault:
            case Fault.WALL:
                return Answer(denial)
            case Fault.NOINDEX_WALL:
                return Answer(_NOINDEX + denial)
            case Fault.SCRIPT_WALL:
                return Answer(denial + "<script>check()</script>")
            case Fault.HOLDING_PAGE:
                return _file(request, self._themed("Closed", "<p>We will be back soon.</p>"), self.now - 60)
            case Fault.CONSENT_WALL:
                return Answer(f'<title>Your privacy</title><p>{words("cookies", 20)}</p><a href="/">I agree</a>')
            case Fault.GARBAGE:
                return Answer(self._noise.randbytes(4000))
            case Fault.EMPTY:
                return Answer("")
            case Fault.CUT:
                html = self._html(path)
                start = html[: html.index(self.pages[path].text) + 100]
                request.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{start}".encode())
                return None
            case Fault.NOINDEX:
                return Answer(self._html(path).replace("<head>", "<head>" + _NOINDEX))
        return Answer(status=500 if fault is Fault.ERROR else 404)

    def _html(self, path, view=None):
        page, noise = self.pages[path], self._noise
        main = f'<h1>{page.title}</h1><p class="text-{self.theme}">{page.text}</p>'
        if _is_file(path):
            return self._themed(page.title, main)
        if path in LISTS:
            main += self._list(path, view or {})
        else:
            days = (self.now - self._opened_at) // DAY_S + page.colour.count("e") + len(path)
            others = [each for each in self._shown_in(CATEGORIES[0]) if each != path]
            main += (
                f'<img src="/media/{page.photo}.jpg?v={self.now}" alt=""><p class="price">£{page.price}.50</p>'
                f'<p class="stock">In stock ({noise.randrange(1, 99)} available)</p>'
                f'<div class="age">Eingestellt vor {days} Tagen</div>'
                f'<span class="seen">{noise.randrange(9999)} بازدید</span>'
                f'<ul class="also">{self._cards(noise.sample(others, 2))}</ul>'
            )
        quote = words(noise.randrange(_QUOTES), 12)
        return self._themed(page.title, main, f'<div class="box-{self.theme}"><p>{quote}</p></div>')

    def _list(self, path, view):
        paths = [each for each in self._shown_in(path) if view.get("colour") in (None, self.pages[each].colour)]
        if order := view.get("sort"):
            paths.sort(key=lambda each: self.pages[each].price if order == "price" else self.pages[each].title)
        controls = " ".join(f'<a href="{path}?{each}">{each}</a>' for each in _VIEWS if path in CATEGORIES)
        return f'<div class="controls">{controls}</div><ul class="grid-{self.theme}">{self._cards(paths)}</ul>'

    def _cards(self, paths):
        def card(path):
            page = self.pages[path]
            price = f"<p>£{page.price}.50</p>" if page.price else ""
            return f'<li><h3><a href="{path}">{page.title}</a></h3>{price}</li>'

        return "".join(map(card, paths))

    def _themed(self, title, main, box=None):
        """Without a box it is a file of the manual, which has no banner either."""
        menu = "".join(f'<a href="{path}">{self.pages[path].title}</a> ' for path in LISTS)
        banner = f'<div class="banner">{self.banner}</div>' if self.banner and box else ""
        tag = "main" if self.theme % 2 == 0 else "div"
        return (
            f"<!doctype html><html><head><title>{title} | Shop</title></head><body><nav>{menu}</nav>{banner}"
            f'<{tag} class="page-{self.theme}">{main}</{tag}>{box or ""}<footer>Tea since 1990</footer></body></html>'
        )


def _is_file(path):
    return path.startswith(MANUAL) and path != MANUAL


def _file(request, html, modified):
    """As Apache serves it: a file that is older than the one we hold is "not modified" too."""
    since = request.headers.get("If-Modified-Since")
    if since and modified <= parsedate_to_datetime(since).timestamp():
        return Answer(status=304)
    return Answer(html, headers={"Last-Modified": formatdate(modified, usegmt=True)})
