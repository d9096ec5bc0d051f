"""Path patterns in the style of robots.txt: a prefix, in which `*` is anything and a final `$` is the end."""

import re
from collections.abc import Iterable
from fnmatch import translate
from urllib.parse import unquote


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
