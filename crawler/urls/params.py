"""Session and tracking IDs, which make no new URL: the usual ones, and the signs of a site's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import translate
from urllib.parse import unquote_plus

_ALWAYS_NOISE = re.compile(
    r"phpsessid|jsessionid|aspsessionid[a-z]{8}|cfid|cftoken|oscsid|xtcsid|modsid|zenid|force_(admin_)?sid|stoken"
    r"|(utm|mtm|matomo|piwik|hsa)_.*|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|_ga|_gl|fbclid|igshid"
    r"|msclkid|yclid|twclid|ttclid|epik|mc_cid|mc_eid|_ke|_kx|dm_i|ef_id|s_kwcid|mkwid|pcrid|irclickid"
    r"|pk_(campaign|kwd|keyword|vid)"
)
# These names also carry content (`s` is a search, `sid` a story), so only a value shaped like a session goes.
_LONG_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[A-Za-z0-9]{26,}")
_NOISE_BY_VALUE = {
    "s": re.compile(r"[0-9a-fA-F]{32}"),
    **dict.fromkeys(("sid", "sessionid", "session_id", "sessid"), _LONG_TOKEN),
}
_BY_CHANCE = re.compile(r"[0-9a-fA-F]{8}|(?=.*[0-9])[A-Za-z0-9]{8}|[A-Za-z]{20}")
# After a dot segment the ID stays, since `/a/..;jsessionid=1` would become a step out of its folder.
_SESSION_IN_PATH = re.compile(
    r"(?<![/.]\.)(?<!%2e)(?<!%2e\.);jsessionid=[^/;]*|/\((?:(?:[a-z]\([\w-]{20,}\))+|[a-z0-9]{24})\)(?=/)",
    re.IGNORECASE,
)


class ParamFilter:
    """Removes the known IDs and the parameters named in `strip`, but none named in `keep`. Names may hold `*`."""

    def __init__(self, strip: Iterable[str] = (), keep: Iterable[str] = ()) -> None:
        self._strip = _any_name(strip)
        self._keep = _any_name(keep)

    def clean(self, url: str, *, keep_repeats: bool = False) -> str:
        """A resolved URL, or a path, without its noise. What stays keeps its order and spelling."""
        location, _, query = url.partition("?")
        if ";" in location or "(" in location:
            location = _SESSION_IN_PATH.sub("", location)
        if not query:
            return location
        # A filter's link often adds its own pair again, without end. A URL that a user gives is no such link.
        pairs = query.split("&") if keep_repeats else list(dict.fromkeys(query.split("&")))
        kept = "&".join(pair for pair in pairs if pair and not self._is_noise(pair))
        return f"{location}?{kept}" if kept else location

    def _is_noise(self, pair: str) -> bool:
        name, _, value = pair.partition("=")
        name = unquote_plus(name).lower()
        if self._keep.match(name):
            return False
        if name in _NOISE_BY_VALUE and _NOISE_BY_VALUE[name].fullmatch(value):
            return True
        return bool(_ALWAYS_NOISE.fullmatch(name) or self._strip.match(name))


def _any_name(names: Iterable[str]) -> re.Pattern[str]:
    # `[` is literal, as in PHP's `filter[size]`.
    return re.compile("|".join(translate(name.lower().replace("[", "[[]")) for name in names) or "(?!)")


def parameters(path: str) -> list[tuple[str, str]]:
    """The (name, value) pairs of a path's query, as they are spelt."""
    query = path.partition("?")[2]
    return [(name, value) for name, _, value in (pair.partition("=") for pair in query.split("&") if pair)]


def token_parameters(paths: Sequence[str]) -> set[str]:
    """The names of those with a value that may have been drawn by chance."""
    pairs = (pair for path in paths if "?" in path for pair in parameters(path))
    return {unquote_plus(name) for name, value in pairs if _BY_CHANCE.search(value)}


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
