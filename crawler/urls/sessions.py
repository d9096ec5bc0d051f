"""Spotting a session parameter of the site's own naming, from two cookie-less loads of one page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote_plus

from crawler.urls.params import parameters

_TOKEN = re.compile(r"[0-9a-fA-F]{8}|(?=.*[0-9])[A-Za-z0-9]{8}|[A-Za-z]{20}")


def token_parameters(paths: Sequence[str]) -> set[str]:
    """The names of those with a value that may have been drawn by chance."""
    pairs = (pair for path in paths if "?" in path for pair in parameters(path))
    return {unquote_plus(name) for name, value in pairs if _TOKEN.search(value)}


def changing_parameters(first: Sequence[str], second: Sequence[str]) -> dict[str, list[tuple[str, str]]]:
    """Each parameter that shares no value between two sets of paths.

    With it comes, for each script or page that takes it, one path and the same path with a value from the other set.
    """
    before, after = _values(first), _values(second)
    pairs: defaultdict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for path in first:
        location, pairs_of_path = path.partition("?")[0], parameters(path)
        for name, _ in pairs_of_path:
            if name in after and before[name].isdisjoint(after[name]) and location not in pairs[name]:
                query = "&".join(f"{key}={min(after[name]) if key == name else value}" for key, value in pairs_of_path)
                pairs[name][location] = path, f"{location}?{query}"
    return {name: list(by_location.values()) for name, by_location in pairs.items()}


def _values(paths: Sequence[str]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for path in paths:
        for name, value in parameters(path):
            values.setdefault(name, set()).add(value)
    return values
