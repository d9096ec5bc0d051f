"""The files `_redirects` and `_headers`, as Netlify and Cloudflare Pages read them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from multidict import CIMultiDict

from crawler.urls.spelling import split_origin

_WILDCARD = re.compile(r"(\*|:[A-Za-z]\w*)")
_ADDRESS = ("/", "http://", "https://")
# A rule with more parts has a condition, such as a country or a role, and does not hold for every visitor.
_REDIRECT = re.compile(r"\s*((?:/|https?://)\S*)\s+((?:/|https?://)\S*)(?:\s+(\d{3})(!?))?\s*(?:\s#.*)?")


class Pattern:
    """A path, or a URL, in which `*` is anything and `:name` is one segment. A final slash does not count."""

    def __init__(self, text: str) -> None:
        parts = _WILDCARD.split(text)
        self._has_host = not text.startswith("/")
        self._names = ["splat" if part == "*" else part[1:] for part in parts[1::2]]
        parts[::2] = (re.escape(unquote(part)) for part in parts[::2])
        parts[1::2] = ("(.*)" if part == "*" else "([^/]+)" for part in parts[1::2])
        self._regex = re.compile("".join(parts))

    def match(self, url: str) -> dict[str, str] | None:
        """What the wildcards stand for, decoded. `url` has no query."""
        text = unquote(url if self._has_host else split_origin(url)[1])
        found = self._regex.fullmatch(text) or self._regex.fullmatch(text[:-1] if text.endswith("/") else text + "/")
        return dict(zip(self._names, found.groups(), strict=True)) if found else None


class Redirect(NamedTuple):
    source: Pattern
    target: str
    status: int  # With 200, the target is served under the address that was asked for.
    is_forced: bool  # It wins over a file.


class HeaderBlock(NamedTuple):
    source: Pattern
    lines: list[str]


def read_redirects(text: str) -> list[Redirect]:
    rules = filter(None, map(_REDIRECT.fullmatch, text.splitlines()))
    return [Redirect(Pattern(rule[1]), rule[2], int(rule[3] or 301), bool(rule[4])) for rule in rules]


def redirects_for(url: str, rules: Sequence[Redirect]) -> Iterator[tuple[str, int]]:
    """The target and the status of each rule that matches, in order."""
    for rule in rules:
        if (values := rule.source.match(url)) is not None:
            parts = _WILDCARD.split(rule.target)
            parts[1::2] = (values.get(part[1:], part) for part in parts[1::2])
            yield "".join(parts), rule.status


def read_headers(text: str) -> list[HeaderBlock]:
    blocks: list[HeaderBlock] = []
    for line in map(str.strip, text.splitlines()):
        if line.startswith(_ADDRESS):
            blocks.append(HeaderBlock(Pattern(line), []))
        elif blocks and not line.startswith("#"):
            blocks[-1].lines.append(line)
    return blocks


def headers_for(urls: Sequence[str], blocks: Sequence[HeaderBlock]) -> CIMultiDict[str]:
    """The blocks that match any of `urls` add up, and `! Name` takes a header away."""
    headers = CIMultiDict[str]()
    for block in blocks:
        for line in block.lines if any(block.source.match(url) is not None for url in urls) else ():
            name, colon, value = line.partition(":")
            if line.startswith("!"):
                headers.popall(line[1:].strip(), None)
            elif colon:
                headers.add(name.strip(), value.strip())
    return headers
