"""From the bytes of a page to the tree that a browser shows."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from crawler.page.facts import Source

# React's server sends a slow part of a page at the end, hidden, and then a call that moves it into place:
# $RC and $RR(placeholder, segment) replace a fallback such as "Loading…"; $RS(segment, placeholder) fills a gap.
_MOVE = re.compile(r'\$R([CRS])\("([^"]{1,100})","([^"]{1,100})"')
_SHADOW_ROOT = 'template:is([shadowrootmode="open" i], [shadowrootmode="closed" i])'
_OPENS_FALLBACK = ("$", "$?", "$!", "$~")
_CLOSES_FALLBACK = "/$"


def read_tree(source: Source) -> tuple[LexborHTMLParser, str]:
    """The page's tree, and the name of the codec that it was written in."""
    content_type = source.charset and f"text/html; charset={source.charset}"
    encoding, html = html_to_unicode(content_type, source.body, url=source.url)
    # With scripting on, a tracking pixel in <noscript> does not end the head, just as in a browser.
    tree = LexborHTMLParser(html, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    if "$" in html and (moves := _MOVE.findall(html)):
        _place_segments(tree, moves)
    if "shadowroot" in html or "shadowRoot" in html:
        _show_shadow_roots(tree)
    return tree, encoding


def _show_shadow_roots(tree: LexborHTMLParser) -> None:
    """A browser shows what such a template holds, with no script. It may hold more of them."""
    templates = tree.css(_SHADOW_ROOT)
    while templates:
        template = templates.pop()
        content = template.template_fragments()[0]
        templates += content.css(_SHADOW_ROOT)
        while (child := content.first_child) is not None:
            template.insert_before(child, move=True)


def _place_segments(tree: LexborHTMLParser, moves: list[tuple[str, str, str]]) -> None:
    by_id = {node.id: node for node in tree.css('[id*=":"]')}
    for call, first, second in moves:
        placeholder_id, segment_id = (second, first) if call == "S" else (first, second)
        placeholder, segment = by_id.pop(placeholder_id, None), by_id.pop(segment_id, None)
        if placeholder is None or segment is None or placeholder.parent is None or _holds(segment, placeholder):
            continue
        if call != "S":
            _remove_fallback(placeholder)
        while (child := segment.first_child) is not None:
            placeholder.insert_before(child, move=True)
        placeholder.decompose(recursive=False)
        segment.decompose(recursive=False)


def _holds(outer: LexborNode, node: LexborNode | None) -> bool:
    while node is not None and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None


def _remove_fallback(placeholder: LexborNode) -> None:
    """It runs from the placeholder to the comment that closes it, and may hold other such pairs of comments."""
    depth = 0
    while (node := placeholder.next) is not None:
        comment = node.comment_content
        if comment == _CLOSES_FALLBACK and depth == 0:
            return
        depth += (comment in _OPENS_FALLBACK) - (comment == _CLOSES_FALLBACK)
        node.decompose(recursive=False)
