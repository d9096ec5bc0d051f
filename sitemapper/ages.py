"""Ages as people type them, such as 36h."""

import re

from crawler.clock import DAY_S

_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": DAY_S}
_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) *([smhd])")


def as_seconds(age: str) -> float | None:
    """None if it is no age."""
    match = _AGE.fullmatch(age.strip().lower())
    return float(match[1]) * _UNITS[match[2]] if match else None
