"""The time of day, read in one place so that tests can set it. Durations use time.monotonic instead."""

import time
from datetime import UTC, datetime

DAY_S = 24 * 3600

_offset_s = 0.0


def now() -> int:
    """Unix time, in whole seconds."""
    return int(time.time() + _offset_s)


def moment() -> datetime:
    return datetime.fromtimestamp(now(), UTC)


def set_to(unix_time: float | None) -> None:
    """Makes the clock run on from that time. None goes back to the system's."""
    global _offset_s
    _offset_s = 0.0 if unix_time is None else unix_time - time.time()


def advance(*, days: float = 0, seconds: float = 0) -> None:
    global _offset_s
    _offset_s += days * DAY_S + seconds
