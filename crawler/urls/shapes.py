"""The shapes of a URL: patterns that it shares with others which the site probably makes in the same way."""

import re
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from crawler.urls.params import parameters
from crawler.urls.relations import choice_names, counts_on, first_page, is_page_number, location, segments

_NUMBER_OR_TOKEN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d+[A-Za-z]+\d|[0-9a-f]{10})[A-Za-z0-9]{8,}|\d+")
_RUN_OF_WILDCARDS = re.compile(r"\*(?:/?\*)+")
_DIGIT = re.compile(r"\d")
_DATE = re.compile(
    r"(?<!\d)[12]\d\d\d(?:[-/._](?:0?[1-9]|1[0-2])(?!\d)|[01]\d(?:[0-3]\d)?(?!\d))"
    r"|(?<![a-z])(?:da(?:y|te)|week|month|year|cal(?:endar)?)(?![a-z])",
    re.IGNORECASE,
)


class Reach(StrEnum):
    """How much a shape covers, and so how much it takes to give it up."""

    NARROW = "narrow"  # A parameter, one value of it, or a path with its numbers masked.
    NEXT_PAGE = "next page"  # The further pages of a list.
    SECTION = "section"  # All under a top-level folder.


class Shape(NamedTuple):
    pattern: str  # As --always-list takes it.
    reach: Reach = Reach.NARROW


def masked(text: str) -> str:
    return _NUMBER_OR_TOKEN.sub("*", text) if _DIGIT.search(text) else text


def names_a_date(path: str) -> bool:
    return bool(_DIGIT.search(path) and _DATE.search(unquote(path)))


def shapes_of(path: str, parent: str | None) -> list[Shape]:
    """`parent` is the page that links to `path`."""
    parent = parent or ""
    is_next = counts_on(path, parent)
    if "?" not in path:
        if is_next or first_page(path):
            return [Shape(masked(unquote(path)), Reach.NEXT_PAGE)]
        pattern = _path_pattern(path, parent)
        return [Shape(pattern)] if "*" in pattern else []
    script = "*" if location(path) == location(parent) else _script_pattern(path)
    shapes = []
    for name, value in parameters(path):
        pattern = f"{script}?*{masked(unquote_plus(name))}="
        if (is_page_number(name, value) and value not in "01") or (is_next and (name, value) not in parameters(parent)):
            shapes.append(Shape(pattern, Reach.NEXT_PAGE))
        else:
            shapes.append(Shape(pattern))
            # One script may show articles under do=show and nothing but forms under do=edit.
            shapes += [Shape(pattern + value)] if value.isalpha() and len(value) < 20 else []
    return list(dict.fromkeys(shapes))


def section_of(path: str) -> Shape:
    names = segments(path)
    return Shape(f"/{masked(names[0])}/*" if len(names) > 1 else "/*", Reach.SECTION)


def _path_pattern(path: str, parent: str) -> str:
    """What a URL takes over from the page that it is about is masked: /shop/tea/review gives /*/review."""
    text, subject = unquote(path), segments(parent)
    if subject and subject[-1] in (parts := text.split("/")):
        pattern = _RUN_OF_WILDCARDS.sub("*", masked("/".join("*" if part in subject else part for part in parts)))
        if pattern.strip("/*"):  # With only a number added, the pattern would match the whole site.
            return pattern
    return masked(text)


def _script_pattern(path: str) -> str:
    """/shop/tea and /shop/milk are probably one script, while /shop/tea.php is another than /shop/milk.php."""
    names = segments(path)
    if len(names) < 2 or names[-1].endswith((".php", ".asp", ".aspx", ".jsp", ".cgi")):
        return masked(unquote(location(path)))
    return f"/{masked(names[0])}/*"


def link_kind(target: str, page: str) -> str:
    """What sort of thing a link leads to, roughly. Empty for another value of a parameter that the page has."""
    if location(target) == location(page):
        return "&".join(sorted(choice_names(target) - choice_names(page)))
    names = segments(target)
    folder = masked(names[0]) if len(names) > 1 or (names and "?" in target) else ""
    return f"/{folder}/{len(names)}"
