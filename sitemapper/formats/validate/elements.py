"""Which elements each format has, how often and in what order, as data; and the check of a tree against it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sitemapper.formats.entry import (
    CHANGEFREQS,
    EXTENSION_NS,
    MAX_DURATION_S,
    MAX_IMAGES_PER_URL,
    MAX_TEXT_CHARS,
    MAX_VIDEO_TITLE_CHARS,
    MEDIA_NS,
)
from sitemapper.formats.read.document import FileKind
from sitemapper.formats.read.records import Element
from sitemapper.formats.validate import values
from sitemapper.formats.validate.faults import FaultLog, quoted

_ANY_NUMBER = 2**63
_PREFIXES = {uri: prefix for prefix, uri in EXTENSION_NS.items()} | {MEDIA_NS: "media"}
_NEAR_MISS = re.compile(r"sitemap-(image|video|news)|w3\.org/.*(xhtml)")


@dataclass(frozen=True, slots=True)
class ElementRule:
    """An element that holds either a value or other elements."""

    text: values.ValueCheck | None = None
    children: Mapping[str, "ElementRule"] = field(default_factory=dict)
    attributes: Mapping[str, values.ValueCheck] = field(default_factory=dict)  # All required.
    required: bool = False
    most: int = 1
    rank: int = 0  # The schema wants siblings in order of rank.
    open: bool = False  # It may also hold what is not listed, as everything in a feed may.
    removed: bool = False  # Google no longer reads it.


def _in_order(prefix: str, **rules: ElementRule) -> dict[str, ElementRule]:
    return {prefix + name: replace(rule, rank=rank) for rank, (name, rule) in enumerate(rules.items(), -len(rules))}


_REMOVED = ElementRule(removed=True, open=True, most=_ANY_NUMBER)
_YES_OR_NO = ElementRule(values.matching("yes|Yes|YES|no|No|NO", "Write yes or no."))
_RELATIONSHIP = {"relationship": values.one_of("allow", "deny")}
_NEEDED_TEXT = ElementRule(values.words(), required=True)
_LOC = ElementRule(values.loc, required=True)

_IMAGE = _in_order(
    "image:",
    loc=ElementRule(values.url, required=True),
    caption=_REMOVED,
    geo_location=_REMOVED,
    title=_REMOVED,
    license=_REMOVED,
)
_VIDEO = _in_order(
    "video:",
    thumbnail_loc=ElementRule(values.url, required=True),
    title=ElementRule(values.words(MAX_VIDEO_TITLE_CHARS), required=True),
    description=ElementRule(values.words(MAX_TEXT_CHARS), required=True),
    content_loc=ElementRule(values.url),
    player_loc=ElementRule(values.url),
    duration=ElementRule(values.number(1, MAX_DURATION_S, whole=True)),
    expiration_date=ElementRule(values.any_date),
    rating=ElementRule(values.number(0.0, 5.0)),
    content_segment_loc=_REMOVED,
    view_count=ElementRule(values.matching(r"\s*\+?[0-9]+\s*", "Write a count, in digits only.")),
    publication_date=ElementRule(values.any_date),
    tag=ElementRule(most=32),
    category=_REMOVED,
    family_friendly=_YES_OR_NO,
    restriction=ElementRule(
        values.matching("([A-Z]{2}( +[A-Z]{2})*)?", "Write upper-case ISO 3166 codes with spaces between."),
        attributes=_RELATIONSHIP,
    ),
    gallery_loc=_REMOVED,
    price=_REMOVED,
    requires_subscription=_YES_OR_NO,
    uploader=ElementRule(values.words(255)),
    tvshow=_REMOVED,
    platform=ElementRule(
        values.matching("((web|mobile|tv)( (web|mobile|tv))*)?", "Write web, mobile or tv, with spaces between."),
        attributes=_RELATIONSHIP,
    ),
    live=_YES_OR_NO,
    id=_REMOVED,
)
_PUBLICATION = _in_order("news:", name=_NEEDED_TEXT, language=ElementRule(values.news_language_code, required=True))
_NEWS = _in_order(
    "news:",
    publication=ElementRule(children=_PUBLICATION, required=True),
    access=_REMOVED,
    genres=_REMOVED,
    publication_date=ElementRule(values.news_date, required=True),
    title=_NEEDED_TEXT,
    keywords=_REMOVED,
    stock_tickers=_REMOVED,
)
_URL = _in_order(
    "",
    loc=_LOC,
    lastmod=ElementRule(values.past_date),
    changefreq=ElementRule(values.one_of(*CHANGEFREQS)),
    priority=ElementRule(values.number(0.0, 1.0)),
) | {
    "image:image": ElementRule(children=_IMAGE, most=MAX_IMAGES_PER_URL),
    "video:video": ElementRule(children=_VIDEO, most=_ANY_NUMBER),
    "news:news": ElementRule(children=_NEWS),
    "xhtml:link": ElementRule(
        values.matching("", "Leave <xhtml:link> empty."),
        attributes={"rel": values.one_of("alternate"), "hreflang": values.hreflang_code, "href": values.url},
        most=_ANY_NUMBER,
    ),
}
_NEEDED = ElementRule(required=True, open=True)
_ATOM_PARTS = {"id": _NEEDED_TEXT, "title": _NEEDED, "updated": ElementRule(values.atom_date, required=True)}

RECORDS = {
    FileKind.URLSET: ElementRule(children=_URL),
    FileKind.INDEX: ElementRule(children=_in_order("", loc=_LOC, lastmod=ElementRule(values.past_date))),
    FileKind.RSS: ElementRule(children={"link": _LOC, "pubDate": ElementRule(values.rss_date)}, open=True),
    FileKind.ATOM: ElementRule(children=_ATOM_PARTS, open=True),
}
MEDIA_TEXTS = {"title": values.words(MAX_VIDEO_TITLE_CHARS), "description": values.words(MAX_TEXT_CHARS)}
FEED_HEADS = {
    FileKind.RSS: {"title": _NEEDED, "link": ElementRule(values.url, required=True), "description": _NEEDED},
    FileKind.ATOM: _ATOM_PARTS,
}
# Attributes that may be there, and whether Google has stopped reading them.
_OPTIONAL_ATTRIBUTES = {
    ("video:uploader", "info"): False,
    ("video:player_loc", "allow_embed"): True,
    ("video:player_loc", "autoplay"): True,
}
_NO_LONGER_READ = "Remove it: Google no longer reads it."


@lru_cache(maxsize=256)
def _name(tag: str, home: str | None) -> str:
    namespace, _, local = tag.removeprefix("{").rpartition("}")
    if namespace == home:
        return local
    return f"{_PREFIXES[namespace]}:{local}" if namespace in _PREFIXES else f"{{{namespace}}}{local}"


class ElementChecker:
    """Checks the elements of one file."""

    def __init__(self, log: FaultLog) -> None:
        self.home: str | None = None  # The root's namespace, right or wrong, once the root has been seen.
        self._add = log.add

    def name(self, element: Element) -> str:
        """With the usual prefix, whichever the file uses; `{namespace}name` in a namespace that we do not know."""
        return _name(str(element.tag), self.home)

    def check(self, element: Element, name: str, rule: ElementRule) -> dict[str, list[Element]]:
        """Logs the faults in and under `element`, and returns its children by name."""
        if rule.removed:
            self._add(element.sourceline, f"<{name}> is a removed tag", _NO_LONGER_READ, "warning")
            return {}
        if rule.attributes or (element.keys() and not rule.open):
            self._attributes(element, name, rule)
        if rule.text:
            self.value(element, f"<{name}>", rule.text, element.text or "")
        if rule.children and not rule.open:
            self.blank(element, element.text)
        return self._children(element, name, rule) if rule.children or len(element) else {}

    def value(self, element: Element, what: str, check: values.ValueCheck, text: str) -> None:
        if problem := check(text):
            self._add(element.sourceline, f"{what} {problem.message}", problem.remedy, problem.severity)

    def missing(self, element: Element, name: str, what: str) -> None:
        self._add(element.sourceline, f"<{name}> has no {what}", f"Add {what}: it is required.")

    def blank(self, near: Element, text: str | None) -> None:
        if text and text.strip(" \t\r\n"):
            self._add(near.sourceline, f"stray text {quoted(text.strip())}", "Remove it, or tag it.")

    def stranger(self, element: Element, parent: str) -> None:
        name, line = self.name(element), element.sourceline
        if near := _NEAR_MISS.search(name.rpartition("}")[0]):
            prefix = near[1] or near[2]
            self._add(line, f"<{name}> has a wrong namespace", f'Declare xmlns:{prefix}="{EXTENSION_NS[prefix]}".')
        elif re.match(r"\{[^}]", name) and parent in ("url", "sitemap", "urlset", "sitemapindex"):
            remedy = "Check that some search engine reads it."
            self._add(line, f"<{name}> is an extension that is not checked", remedy, "warning")
        else:
            self._add(line, f"<{name}> does not belong in <{parent}>", "Correct its name or place, or remove it.")

    def _children(self, element: Element, name: str, rule: ElementRule) -> dict[str, list[Element]]:
        found: dict[str, list[Element]] = {}
        latest, latest_rank = "", -_ANY_NUMBER
        for child in element.iterchildren("*"):
            child_name = self.name(child)
            siblings = found.setdefault(child_name, [])
            siblings.append(child)
            if not rule.open:
                self.blank(child, child.tail)
            if not (child_rule := rule.children.get(child_name)):
                if not rule.open:
                    self.stranger(child, name)
                continue
            if len(siblings) == (most := child_rule.most) + 1:
                self._add(
                    child.sourceline, f"<{name}> has more than {most:,} <{child_name}>", f"Keep at most {most:,}."
                )
            if child_rule.rank < latest_rank:
                # Google reads them in any order, and its own example breaks the schema's.
                remedy = "Move it up, for readers that hold to the schema's order."
                self._add(child.sourceline, f"<{child_name}> comes after <{latest}>", remedy, "warning")
            latest, latest_rank = child_name, child_rule.rank
            self.check(child, child_name, child_rule)
        for child_name, child_rule in rule.children.items():
            if child_rule.required and child_name not in found:
                self.missing(element, name, f"<{child_name}>")
        return found

    def _attributes(self, element: Element, name: str, rule: ElementRule) -> None:
        for key, check in rule.attributes.items():
            if (text := element.get(key)) is None:
                self.missing(element, name, f"{key}=")
            else:
                self.value(element, f"<{name}> {key}", check, text)
        for key in element.attrib:
            removed = _OPTIONAL_ATTRIBUTES.get((name, key))
            if removed:
                self._add(element.sourceline, f"<{name}> has the removed attribute {key}", _NO_LONGER_READ, "warning")
            elif removed is None and key not in rule.attributes:
                self._add(element.sourceline, f"<{name}> has the unknown attribute {key}", "Remove the attribute.")
