"""A site's URLs as about a screen of patterns, for people to review and to paste into --unlist or --always-list.

A kind is what the judge counts by: a place, and the names of the parameters. For display, a folder's many names become
`*` too, the rarest first. Names that many URLs share stay, as `history` does in /wiki/*/history.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from crawler.urls.relations import any_name, has_number

_MANY = 12  # So many names in a folder become `*`, however much room there is.
_MOST_NAMES, _MOST_PARAMETERS = 6, 2
_URLS_BETWEEN_FOLDS, _ROWS_IN_MEMORY = 5_000, 5_000
_ANY_QUERY, _ANY_MORE = "?*", "&*"


class _Node:
    """The URLs that begin with the same steps."""

    __slots__ = ("below", "count", "reasons")

    def __init__(self) -> None:
        self.count = 0
        self.reasons: set[str] = set()  # Of those that end here.
        self.below: dict[str, _Node] = {}

    def step(self, step: str) -> "_Node":
        return self.below.get(step) or self.below.setdefault(step, _Node())

    def take_in(self, other: "_Node", *, is_end: bool) -> None:
        self.count += other.count * (not is_end)
        self.reasons |= other.reasons
        for step, node in other.below.items():
            (self if is_end else self.step(step)).take_in(node, is_end=is_end)

    def fold(self, many: int, rare: float) -> int:
        """Where `many` steps have fewer than `rare` URLs each, they become one. Returns the rows that are left."""
        alike: dict[str, list[str]] = {}
        for step, node in self.below.items():
            if node.count < rare and step != _masked(step):
                alike.setdefault(_masked(step), []).append(step)
        for mask, steps in alike.items():
            if len(steps) >= many or (mask in self.below and len(steps) + 1 >= many):
                for node in map(self.below.pop, steps):
                    is_end = mask in (_ANY_QUERY, _ANY_MORE)
                    self.step(mask).take_in(node, is_end=is_end)
                    self.below[mask].count += node.count * is_end
        return len(self.reasons) + sum(node.fold(many, rare) for node in self.below.values())

    def fit(self, rows: int) -> None:
        many, rare = _MANY, float(_MANY)
        while self.fold(many, rare) > rows and rare <= max(self.count, _MANY):
            many, rare = (many // 2, rare) if many > 3 else (2, rare * 1.25)


class Kinds:
    def __init__(self, urls: Iterable[tuple[str, str]], rows: int) -> None:
        """Takes each URL's path and reason, and aims at so many pairs of a kind and a reason."""
        self._root = root = _Node()
        for path, reason in urls:
            node = root
            node.count += 1
            for step in _steps(path):
                node = node.step(step)
                node.count += 1
            node.reasons.add(reason)
            if root.count % _URLS_BETWEEN_FOLDS == 0:
                root.fit(_ROWS_IN_MEMORY)
        root.fit(rows)

    def of(self, path: str) -> str:
        """A pattern that matches the path."""
        node, pattern = self._root, ""
        for step in _steps(path):
            shown = step if step in node.below else _masked(step)
            node, pattern = node.below.get(shown) or _Node(), pattern + shown
            if shown in (_ANY_QUERY, _ANY_MORE):
                break
        # A pattern is decoded before it is used, and is pasted from a terminal.
        pattern = re.sub(r"%(?=[0-9a-fA-F]{2})", "%25", pattern)
        pattern = "".join(each if each.isprintable() else quote(each) for each in pattern)
        return pattern if pattern.endswith("*") else pattern + "$"


def _steps(path: str) -> list[str]:
    """/shop/7/?sort=up&page=2 has the steps `/shop`, `/*`, `/`, `?sort=*` and `&page=*`."""
    location, mark, query = path.partition("?")
    names = [unquote(name) for name in location.split("/")[1:]]
    steps = ["/" + (any_name(name) if has_number(name) else name) for name in names[:_MOST_NAMES]]
    steps += ["/*"] * (len(names) > _MOST_NAMES)
    if mark:
        pairs = (pair.partition("=") for pair in query.split("&"))
        parameters = list(dict.fromkeys(unquote(name + equals) + "*" for name, equals, _ in pairs))
        steps += ["?" + parameters[0], *("&" + each for each in parameters[1:_MOST_PARAMETERS])]
    return steps


def _masked(step: str) -> str:
    if step == "/":
        return step
    return "/" + any_name(step[1:]) if step[0] == "/" else step[0] + "*"
