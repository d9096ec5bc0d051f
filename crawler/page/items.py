"""The schema.org items of a page, from JSON-LD and microdata, in one shape: a dict of properties."""

import json
import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page.markup import ancestors

Item = dict[str, Any]

_DEEPEST_NESTING = 100
_LONGEST_TEXT = 4_096
_JSON_START = re.compile(r"\{|(?<!CDATA)\[(?=\s*\{)")  # Past a comment or a CDATA marker.
_JSON = json.JSONDecoder(strict=False)  # Templates leave raw line breaks in strings.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MICRODATA = "[itemprop*=dateModified i], [itemprop*=datePublished i], [itemprop~=headline]"
_MICRODATA_NAMES = {name.lower(): name for name in ("dateModified", "datePublished", "headline")}
_ASIDE_TAGS = frozenset({"aside", "nav", "footer"})
_ASIDE_ROLES = frozenset({"complementary", "navigation", "contentinfo"})


def json_ld_items(tree: LexborHTMLParser) -> list[Item]:
    """The outermost items and their main entities. Comments, and the members of a list, stay inside theirs."""
    found: list[Any] = []
    for script in tree.tags("script"):
        if "ld+json" in (script.attrs.get("type") or "").lower():
            found += _json_values(script.text())
    items = []
    for value in found:  # It grows as we go, so deep nesting needs no recursion.
        if isinstance(value, list):
            found += value
        elif isinstance(value, dict):
            items.append(value)
            found += (value[name] for name in ("@graph", "mainEntity") if name in value)
    return items


def _json_values(source: str) -> Iterator[Any]:
    position = 0
    while start := _JSON_START.search(source, position):
        try:
            value, position = _JSON.raw_decode(source, start.start())
        except (ValueError, RecursionError):
            return
        yield value


def microdata_items(tree: LexborHTMLParser) -> list[Item]:
    """The dates and headlines of the outermost items and their main entities."""
    items: dict[object, Item] = {}
    for node in tree.css(_MICRODATA):
        scope = next((each for each in islice(ancestors(node), _DEEPEST_NESTING) if "itemscope" in each.attrs), None)
        if scope is not None and (_is_part(scope) or is_aside(scope)):
            continue
        attributes = node.attributes
        value = attributes.get("content") or attributes.get("datetime") or _shallow_text(node)
        types = "" if scope is None else scope.attrs.get("itemtype") or ""
        item = items.setdefault(node.mem_id if scope is None else scope.mem_id, {"@type": types.split()})
        for name in (attributes.get("itemprop") or "").lower().split():
            if name in _MICRODATA_NAMES:
                item.setdefault(_MICRODATA_NAMES[name], value)
    return list(items.values())


def _is_part(scope: LexborNode) -> bool:
    # Blog themes mark the one post of a page, like each post of a listing, as a `blogPost` of the blog.
    role = (scope.attrs.get("itemprop") or "").lower()
    return bool(role) and "mainentity" not in role and "blogpost" not in role


def _shallow_text(node: LexborNode) -> str:
    # Bounded, since unclosed tags can put the rest of the page inside each of many elements.
    return "".join(part.text_content or "" for part in islice(node.traverse(include_text=True), 20))


def is_aside(node: LexborNode) -> bool:
    """Whether `node` lies in a menu, sidebar or footer."""
    around = islice(ancestors(node), _DEEPEST_NESTING)
    return any(parent.tag in _ASIDE_TAGS or parent.attributes.get("role") in _ASIDE_ROLES for parent in around)


def nested_items(items: list[Item], kind: str) -> Iterator[Item]:
    """The items of a type at any depth, in the order of the page."""
    pending: list[Any] = items[::-1]
    seen = set()  # The members of a graph are also among `items`.
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict) and id(value) not in seen:
            seen.add(id(value))
            if "@type" in value and kind in types_of(value):
                yield value
            pending += reversed(value.values())


def types_of(item: Item) -> list[str]:
    """An item's types without their vocabulary: `Article` for `https://schema.org/Article`."""
    types = item.get("@type")
    names = types if isinstance(types, list) else [types]
    return [name.rpartition("/")[2].rpartition(":")[2] for name in names if isinstance(name, str)]


def scalar(value: Any, *keys: str) -> str:
    """A property as one line: the first of a list, and of an object the first of `keys` that it has."""
    for _ in range(_DEEPEST_NESTING):
        if isinstance(value, list):
            value = next(filter(None, value), None)
        elif isinstance(value, dict):
            value = next(filter(None, map(value.get, (*keys, "@value"))), None)
        else:
            return one_line(str(value)) if type(value) in (str, int, float) else ""
    return ""


def words(value: Any) -> str:
    """A property that people read. Many sites escape it as HTML, although JSON needs no such thing."""
    return one_line(unescape(scalar(value, "name")))


def one_line(text: str) -> str:
    """`text` with single spaces, and without the characters that UTF-8 or XML cannot hold."""
    text = text[:_LONGEST_TEXT]
    return " ".join((text if text.isprintable() else _NOT_TEXT.sub(" ", text)).split())
