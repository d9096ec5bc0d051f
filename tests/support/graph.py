"""A site as a function from a path to HTML, crawled in memory by the learner alone."""

import heapq
from html import escape
from urllib.parse import parse_qsl

from crawler.learning.learner import Learner, Met
from crawler.learning.pages import PAGE_RULES, Standing
from crawler.learning.yields import Yields
from crawler.page.facts import Extra, ParserSetup, Source
from crawler.page.outline import unpack_outline
from crawler.page.parse import PageParser
from crawler.reasons import Reason
from crawler.urls.patterns import Patterns
from crawler.urls.relations import plainness
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity
from tests.support.site import words

ORIGIN = "https://shop.test"
NOINDEX = '<meta name="robots" content="noindex">'
PARSER = PageParser(ParserSetup(Scope(ORIGIN, ORIGIN)))


def parse(path, html, extras):
    return PARSER.parse(Source(ORIGIN + path, path, html.encode(), "utf-8", extras=extras))


def link(path, text="more"):
    return f'<a href="{escape(path)}">{text}</a>'


def links(paths, text="more"):
    return "<div>" + " ".join(link(path, text) for path in paths) + "</div>"


def cards(paths):
    """Each with the name, price and first words of the page that it leads to."""
    card = '<li class="card"><h3>{}</h3><p class="price">£{}.50</p><p>{}…</p></li>'
    items = (card.format(link(path, words(path, 2)), len(path), words(path)[:60]) for path in paths)
    return f"<ul>{''.join(items)}</ul>"


def prose(seed, paragraphs=1):
    return "".join(f"<p>{words(seed if n == 0 else (seed, n))}</p>" for n in range(paragraphs))


def themed(name, content, *, menu=("/",), side="", head="", title=None):
    """A theme with no telling tag or class name."""
    heading = f"<h1>{name}</h1>" if name else ""
    return (
        f'<html lang="en"><head><title>{title or f"{name} | Tea House"}</title>{head}</head><body>'
        f'<div class="a">{links(menu, "Menu")}<p>Basket: £0.00</p><form><input name="q"></form></div>'
        f'<div class="b"><div class="c">{heading}{content}</div><div class="d">{side}</div></div>'
        f'<div class="e">{words("small print")}</div></body></html>'
    )


def query(path):
    return dict(parse_qsl(path.partition("?")[2]))


class Graph:
    """`site` gives a path's HTML, or None for a 404."""

    def __init__(self, site, start="/", rules=PAGE_RULES, limit=2_000):
        self._met, self._outlines, self._site = {}, {}, site
        self.fetched, self.passed_over, self._queue = [], {}, []
        self._learner = Learner(self, start, Yields(), rules=rules)
        self._meet(start, None, is_real=True)
        while self._queue:
            while self._queue and len(self.fetched) < limit:
                self._visit(self.met(heapq.heappop(self._queue)[-1]))
            assert not self._queue, "the crawl does not end"
            self._learner.review(self._outlined)
            for path in [path for path in self.passed_over if not self._learner.objection(self.met(path))]:
                del self.passed_over[path]
                self._push(self.met(path))

    def _meet(self, path, parent, is_real):
        if url := self.met(path):
            url.is_on_real_page |= is_real
        else:
            url = Met(path, parent and parent.path, parent.depth + 1 if parent else 0, is_real)
            self._met[identity(path)] = url
            self._push(url)

    def _push(self, url):
        heapq.heappush(self._queue, (not url.is_on_real_page, plainness(url.path)[0], len(self._met), url.path))

    def _visit(self, url):
        if (objection := self._learner.objection(url)) and not self._learner.samples(url):
            self.passed_over[url.path] = objection
            return
        self.fetched.append(url.path)
        if (html := self._site(url.path)) is None:
            return
        parsed = parse(url.path, html, Extra.OUTLINE)
        outline = self._outlines[identity(url.path)] = unpack_outline(parsed.outline)
        if parsed.noindex_from is None:
            url.is_listable, url.judgement = True, self._learner.add_page(url, outline)
        else:
            self._learner.add_other(url, Reason.NOINDEX, outline)
        for path in parsed.links:
            self._meet(path, url, bool(url.judgement and url.judgement.standing.is_real))

    def _outlined(self):
        urls = sorted((url for url in self._met.values() if url.is_listable), key=lambda url: plainness(url.path))
        return [(url, self.outline(url.path)) for url in urls]

    def met(self, path):
        return self._met.get(identity(path))

    def outline(self, path):
        return self._outlines.get(identity(path))

    def set_judgement(self, path, judgement):
        self.met(path).judgement = judgement

    def set_credited(self, path):
        self.met(path).is_credited = True

    @property
    def listed(self):
        cut = Patterns(objection.pattern for objection in self.passed_over.values())

        def is_listed(url):
            is_spared = url.judgement.standing is Standing.DOUBTFUL and (url.is_credited or not cut.match(url.path))
            return url.judgement.standing.is_real or is_spared

        return {url.path for url in self._met.values() if url.judgement and is_listed(url)}
