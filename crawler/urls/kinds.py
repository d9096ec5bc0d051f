"""A site's URLs as about a screen of patterns, for people to review and to paste into --unlist or --always-list.

A kind is what the judge counts by: a path with `*` for numbers, and the names of its parameters. For display, a
folder's many names become `*` too. If that leaves too many kinds, the smallest are joined under their common folder.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import quote, unquote

from crawler.urls.relations import any_name, has_number

ROWS = 18
_MANY = 12
_MOST_NAMES, _MOST_PARAMETERS = 6, 2
_SHAPES_IN_MEMORY = 2_000
_HALF_SPACE = "\u200c"  # Part of many Persian words.

Steps = tuple[str, ...]


class _Shape(NamedTuple):
    """/shop/7/?sort=up&page=2 has the path (`/shop`, `/*`, `/`) and the query (`?sort=*`, `&page=*`)."""

    path: Steps
    query: Steps


class _Node:
    """The URLs that begin with the same steps."""

    __slots__ = ("below", "count", "reasons")

    def __init__(self) -> None:
        self.count = 0
        self.reasons = Counter[str]()  # Of those that end here.
        self.below: defaultdict[str, _Node] = defaultdict(_Node)

    def take_in(self, other: "_Node") -> None:
        self.count += other.count
        self.reasons += other.reasons
        for step, node in other.below.items():
            self.below[step].take_in(node)

    def mask_names(self, many: int, rare: int) -> int:
        """Names become `*` where `many` have under `rare` URLs each, or hold the same. Returns the shapes left."""
        alike = defaultdict(list)
        for step, node in self.below.items():
            if node.count < rare and step != _masked(step):
                alike[_masked(step)].append(step)
        steps = {step for group in alike.values() if len(group) >= many for step in group}
        for step in sorted(steps | self._of_one_build()):
            if step != _masked(step):
                self.below[_masked(step)].take_in(self.below.pop(step))
        return bool(self.reasons) + sum(node.mask_names(many, rare) for node in self.below.values())

    def _of_one_build(self) -> set[str]:
        """The folders that hold mostly the same names as others do, as each project has `issues` and `wiki`."""
        names = {
            step: [name for name in node.below if name[0] == "/" and name != _masked(name)]
            for step, node in self.below.items()
        }
        uses = Counter(name for each in names.values() for name in each)
        return {step for step, each in names.items() if sum(uses[name] > 1 for name in each) > max(1, len(each) / 2)}

    def shapes(self, steps: Steps = ()) -> Iterator[tuple[_Shape, Counter[str]]]:
        if self.reasons:
            yield _split(steps), self.reasons
        for step, node in self.below.items():
            yield from node.shapes((*steps, step))


class Kinds:
    def __init__(self, urls: Iterable[tuple[str, str]], rows: int = ROWS) -> None:
        """Takes each URL's path and reason, and aims at so many pairs of a kind and a reason."""
        self._root = root = _Node()
        for number, (path, reason) in enumerate(urls, 1):
            node = root
            for step in _steps(path):
                node = node.below[step]
                node.count += 1
            node.reasons[reason] += 1
            if number % _SHAPES_IN_MEMORY == 0:
                self._mask_names()
        self._mask_names()
        shapes, rare = dict(root.shapes()), 0.8
        # Joining first folders gives /*, which says nothing and matches all. So a few more rows are better.
        sections = len({(shape.path[0], reason) for shape, reasons in shapes.items() for reason in reasons})
        fixed, rows = (1, rows + sections // 3) if sections <= rows else (0, rows)
        while True:
            groups = _grouped(shapes, rare := rare * 1.25, fixed)
            left = sum(len({it for shape in group for it in shapes[shape]}) for group in groups)
            if left <= rows or rare > sum(node.count for node in root.below.values()):
                break
        self._patterns: dict[tuple[Steps, str], str] = {}
        for group in groups:
            for reason in {it for shape in group for it in shapes[shape]}:
                alike = [shape for shape in group if reason in shapes[shape]]
                self._patterns |= dict.fromkeys(((it.path + it.query, reason) for it in alike), _pattern(alike))

    def _mask_names(self) -> None:
        many = rare = _MANY
        while self._root.mask_names(many, rare) > _SHAPES_IN_MEMORY and rare < 2**40:
            many, rare = max(many // 2, 1), rare * 2

    def of(self, path: str, reason: str) -> str:
        """A pattern that matches the path."""
        node, steps = self._root, []
        for step in _steps(path):
            steps.append(step if step in node.below else _masked(step))
            node = node.below.get(steps[-1]) or _Node()
        return self._patterns.get((tuple(steps), reason)) or _pattern([_split(tuple(steps))])


def _steps(path: str) -> list[str]:
    location, mark, query = path.partition("?")
    names = [unquote(name) for name in location.split("/")[1:]]
    steps = ["/" + (any_name(name) if has_number(name) else name) for name in names[:_MOST_NAMES]]
    steps += ["/*"] * (len(names) > _MOST_NAMES)
    if mark:
        pairs = (pair.partition("=") for pair in query.split("&"))
        parameters = list(dict.fromkeys(unquote(name + equals) + "*" for name, equals, _ in pairs))
        steps += ["?" + parameters[0], *("&" + each for each in parameters[1:_MOST_PARAMETERS])]
    return steps


def _split(steps: Steps) -> _Shape:
    names = sum(step[0] == "/" for step in steps)
    return _Shape(steps[:names], steps[names:])


def _masked(step: str) -> str:
    if step == "/":
        return step
    return "/" + any_name(step[1:]) if step[0] == "/" else step[0] + "*"


def _grouped(shapes: dict[_Shape, Counter[str]], rare: float, fixed: int) -> list[list[_Shape]]:
    """Shapes go together if they differ only in steps that fewer than `rare` URLs take, past the `fixed` first."""

    def kept(steps: dict[_Shape, Steps], start: dict[_Shape, Steps]) -> dict[_Shape, Steps]:
        counts = Counter[Steps]()
        ways = {it: [start[it] + steps[it][: at + 1] for at in range(len(steps[it]))] for it in shapes}
        for shape, each in ways.items():
            for way in each:
                counts[way] += shapes[shape].total()
        return {
            shape: next(
                ((*way[:-1], "") for way in each if counts[way] < rare and len(way) > fixed and way != ("/",)),
                start[shape] + steps[shape],
            )
            for shape, each in ways.items()
        }

    paths = kept({it: it.path for it in shapes}, dict.fromkeys(shapes, ()))
    groups = defaultdict(list)
    for shape, steps in kept({it: it.query for it in shapes}, {it: (*paths[it], "?") for it in shapes}).items():
        groups[steps].append(shape)
    return list(groups.values())


def _pattern(group: list[_Shape]) -> str:
    """The narrowest that matches all of them."""
    paths, queries = zip(*group, strict=True)
    path, query = _shared(paths), _shared(queries)
    if len(set(paths)) > 1:
        path += "*" if path in map("".join, paths) else "/*"
    pattern = re.sub(r"\*+", "*", path + (query or "?*" * any(queries)))
    # A pattern is decoded before it is used, and is pasted from a terminal.
    pattern = re.sub(r"%(?=[0-9a-fA-F]{2})", "%25", pattern)
    pattern = "".join(each if each.isprintable() or each == _HALF_SPACE else quote(each) for each in pattern)
    return pattern if pattern.endswith("*") else pattern + "$"


def _shared(ways: Iterable[Steps]) -> str:
    return "".join(steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, zip(*ways, strict=False)))
