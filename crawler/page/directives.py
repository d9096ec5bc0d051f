"""What a page's meta tags and headers tell robots."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from crawler.page.dates import as_moment, parse_date
from crawler.urls.robots import PRODUCT_TOKEN

ROBOTS_THAT_COUNT = frozenset({"robots", "googlebot", PRODUCT_TOKEN})
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_NAME_AND_COLON = re.compile(r"([a-z][\w-]*)\s*:(.*)", re.DOTALL)
_EXPIRY = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,]+)", re.IGNORECASE)
_REFRESH = re.compile(r"\s*(\d*)[\d.]*\s*(?:[;,\s]\s*(?:url\s*=\s*)?(.*))?", re.IGNORECASE | re.DOTALL | re.ASCII)
_LINK_VALUE = re.compile(r'<([^<>]*)>((?:[^<"]|"[^"]*")*+)')
_LINK_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;,\s]*))')


@dataclass(slots=True)
class Directives:
    noindex_from: int | None = None  # Unix time: 0 for noindex, later for `unavailable_after`.
    nofollow: bool = False
    noimageindex: bool = False


def read_directives(values: Iterable[str]) -> Directives:
    """From the contents of robots meta tags and X-Robots-Tag headers. The strictest rule wins."""
    words: set[str] = set()
    limits = []
    for value in values:
        for rule in _rules_for_us(value):
            if not rule.startswith(_RULES_WITH_VALUES):
                words.update(rule.replace(";", " ").split())
            elif rule.startswith("unavailable_after") and (expiry := _EXPIRY.search(value)):
                when = parse_date(expiry[1].strip())
                limits += [int(as_moment(when).timestamp())] if when else []
    if not words.isdisjoint(("noindex", "none")):
        limits.append(0)
    return Directives(min(limits, default=None), not words.isdisjoint(("nofollow", "none")), "noimageindex" in words)


def _rules_for_us(value: str) -> Iterator[str]:
    robot = "robots"
    for part in value.lower().split(","):
        rule = part.strip()
        if (named := _NAME_AND_COLON.fullmatch(rule)) and named[1] not in _RULES_WITH_VALUES:
            robot, rule = named[1], named[2].strip()
        if robot in ROBOTS_THAT_COUNT:
            yield rule


def read_refresh(value: str) -> tuple[bool, str] | None:
    """(at once, target) from a refresh tag or header that names a target."""
    match = _REFRESH.fullmatch(value)
    target = (match[2] or "").strip().strip("'\"") if match else ""
    return (not match[1].strip("0"), target) if match and target else None


def read_link_header(value: str) -> Iterator[dict[str, str | None]]:
    """Each link of a Link header (RFC 8288), in the shape of a <link> tag's attributes."""
    for href, rest in _LINK_VALUE.findall(value):
        yield {name.lower(): quoted or bare for name, quoted, bare in _LINK_PARAMETER.findall(rest)} | {"href": href}
