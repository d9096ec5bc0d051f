"""Pieces of a site with a theme."""

from html import escape
from urllib.parse import parse_qsl

from crawler.page.facts import ParserSetup, Source, Wanted
from crawler.page.parse import PageParser
from crawler.urls.scope import Scope
from tests.support.site import words

ORIGIN = "https://shop.test"
NOINDEX = '<meta name="robots" content="noindex">'
PARSER = PageParser(ParserSetup(Scope(ORIGIN, ORIGIN)))


def parse(path, html, wanted=Wanted.FACTS):
    return PARSER.parse(Source(ORIGIN + path, path, html.encode(), "utf-8", wanted=wanted))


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
