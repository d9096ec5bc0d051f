"""Spotting a session parameter of the site's own naming, from two cookie-less loads of one page."""

from collections import defaultdict
from collections.abc import Iterable

from crawler.urls.params import parameters


def changing_parameters(first: Iterable[str], second: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each parameter that shares no value between two sets of paths, with two paths that differ in no other."""
    loads = list(first), list(second)
    values: tuple[defaultdict[str, set[str]], ...] = defaultdict(set), defaultdict(set)
    for seen, paths in zip(values, loads, strict=True):
        for path in paths:
            for name, value in parameters(path):
                seen[name].add(value)
    changing = {name for name in values[0].keys() & values[1].keys() if values[0][name].isdisjoint(values[1][name])}
    counterparts = {_blanked(path, changing): path for path in loads[1]}
    pairs: dict[str, tuple[str, str]] = {}
    for path in loads[0]:
        if counterpart := counterparts.get(_blanked(path, changing)):
            for name, _ in parameters(path):
                if name in changing:
                    pairs.setdefault(name, (path, counterpart))
    return pairs


def _blanked(path: str, names: set[str]) -> str:
    return f"{path.partition('?')[0]}?{[(name, '' if name in names else value) for name, value in parameters(path)]}"
