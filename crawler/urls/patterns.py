"""Path patterns in the style of robots.txt: a prefix, in which `*` is anything and a final `$` is the end."""

import re
from collections.abc import Iterable
from fnmatch import translate
from urllib.parse import unquote

_REPEATS = 4


class Patterns:
    """Both sides are compared decoded, so `/سلام/*` matches however its letters are escaped."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._compiled = [(pattern, _compile(pattern)) for pattern in patterns if pattern]

    def __bool__(self) -> bool:
        return bool(self._compiled)

    def match(self, path: str) -> str | None:
        """The first pattern that matches."""
        if not self._compiled:
            return None
        decoded = unquote(path)
        return next((pattern for pattern, compiled in self._compiled if compiled.match(decoded)), None)


def _compile(pattern: str) -> re.Pattern[str]:
    pattern = re.sub(r"^https?://[^/]*", "", pattern.strip())  # People paste whole URLs.
    if pattern.startswith("?"):
        pattern = "*" + pattern
    elif not pattern.startswith(("/", "*")):
        pattern = "/" + pattern
    glob = pattern[:-1] if pattern.endswith("$") else pattern + "*"
    # fnmatch's expressions cannot backtrack without end, however many stars there are.
    return re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", unquote(glob))))


def repeats_itself(path: str) -> str | None:
    """A pattern for the path if a run of its segments comes four times in a row, as a bad relative link causes."""
    if path.count("/") < _REPEATS:
        return None
    segments = path.partition("?")[0].split("/")[1:]
    if len(segments) - len(set(segments)) < _REPEATS - 1:
        return None
    for length in range(1, len(segments) // _REPEATS + 1):
        run = 0
        for index in range(length, len(segments)):
            run = run + 1 if segments[index] == segments[index - length] else 0
            unit = segments[index - length + 1 : index + 1]
            # /1/1/1/1 is a book's numbering far more often than a loop, and a loop soon gets longer.
            if run >= length * (_REPEATS - 1) and (not "".join(unit).isdigit() or len(segments) > 3 * _REPEATS):
                return "*" + unquote("/" + "/".join(unit)) * _REPEATS
    return None
