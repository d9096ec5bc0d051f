"""What a page's meta tags and headers tell robots."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from crawler.page.dates import as_moment, parse_date
from crawler.urls.robots import PRODUCT_TOKEN

ROBOTS_THAT_COUNT = frozenset({"robots", "googlebot", PRODUCT_TOKEN})
NEWS_ROBOT = "googlebot-news"
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_LIMIT_RULE = re.compile(r"max-[\w-]+\s*:\s*[\w-]*")  # `max-image-preview: none` is not the rule `none`.
_NAME_AND_COLON = re.compile(r"([a-z][\w-]*)\s*:(.*)", re.DOTALL)
_EXPIRY = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,]+)", re.IGNORECASE)
_REFRESH = re.compile(r"\s*(\d*)[\d.]*\s*(?:[;,\s]\s*(?:url\s*=\s*)?(.*))?", re.IGNORECASE | re.DOTALL | re.ASCII)
_LINK_VALUE = re.compile(r'<([^<>]*)>((?>[^<"]|"[^"]*")*+)')
_LINK_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;,\s]*))')


@dataclass(slots=True)
class Directives:
    noindex_from: int | None = None  # Unix time: 0 for noindex, later for `unavailable_after`.
    nofollow: bool = False
    noimageindex: bool = False
    noindex_news: bool = False


class Refresh(NamedTuple):
    delay_s: float
    target: str


def read_directives(values: Iterable[str]) -> Directives:
    """From the contents of robots meta tags and X-Robots-Tag headers. The strictest rule wins."""
    words: set[str] = set()
    news_words: set[str] = set()
    limits = []
    for value in values:
        for robot, rule in _rules_by_robot(value):
            rule_words = _LIMIT_RULE.sub(" ", rule).replace(";", " ").split()
            if robot == NEWS_ROBOT:
                news_words.update(rule_words)
            elif robot in ROBOTS_THAT_COUNT:
                words.update(rule_words)
                if "unavailable_after" in rule and (expiry := _EXPIRY.search(value)):
                    when = parse_date(expiry[1].strip())
                    limits += [int(as_moment(when).timestamp())] if when else []
    if not words.isdisjoint(("noindex", "none")):
        limits.append(0)
    return Directives(
        noindex_from=min(limits, default=None),
        nofollow=not words.isdisjoint(("nofollow", "none")),
        noimageindex="noimageindex" in words,
        noindex_news=not news_words.isdisjoint(("noindex", "none")),
    )


def _rules_by_robot(value: str) -> Iterator[tuple[str, str]]:
    robot = "robots"
    for part in value.lower().split(","):
        rule = part.strip()
        if (named := _NAME_AND_COLON.fullmatch(rule)) and named[1] not in _RULES_WITH_VALUES:
            robot, rule = named[1], named[2].strip()
        yield robot, rule


def read_refresh(value: str) -> Refresh | None:
    """From a refresh tag or header, if it names a target."""
    match = _REFRESH.fullmatch(value)
    target = (match[2] or "").strip().strip("'\"") if match else ""
    return Refresh(float(match[1] or 0), target) if match and target else None


def read_link_header(value: str) -> Iterator[dict[str, str | None]]:
    """Each link of a Link header (RFC 8288), in the shape of a <link> tag's attributes."""
    for href, rest in _LINK_VALUE.findall(value):
        yield {name.lower(): quoted or bare for name, quoted, bare in _LINK_PARAMETER.findall(rest)} | {"href": href}
