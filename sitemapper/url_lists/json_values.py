"""JSON a value at a time, so that an array or a report of any size is read in flat memory."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_STARTS, _ENDS = ("start_map", "start_array"), ("end_map", "end_array")
_PIECE = re.compile(r".{1,65536}\n?|\n")


class JsonValue(NamedTuple):
    line: int
    value: Any
    key: str = ""  # Of the report's list that holds it.


class BadJson(NamedTuple):
    line: int
    is_cut_short: bool = False


def line_values(lines: Iterable[str]) -> Iterator[JsonValue | BadJson]:
    """JSON Lines, in which one bad line does not hide the next."""
    for number, line in enumerate(lines, 1):
        if (line := line.strip("\ufeff \t,")) and not line.startswith("#"):
            try:
                yield JsonValue(number, json.loads(line))
            except (ValueError, RecursionError):
                yield BadJson(number)


def streamed_values(texts: Iterable[str], *, is_report: bool = False) -> Iterator[JsonValue | BadJson]:
    """The outermost values that are not arrays. In a report, they are those inside its one object."""
    import ijson  # Few runs need it.

    builder, depth, start, key = ijson.ObjectBuilder(), 0, 0, ""
    is_before_report = is_report
    for item in _events(texts):
        if isinstance(item, BadJson):
            yield item
            return
        line, event, value = item
        if not depth and event == "map_key":
            key = value
        elif is_before_report:
            is_before_report = False
        elif depth or event not in ("start_array", *_ENDS):
            if not depth:
                builder, start = ijson.ObjectBuilder(), line
            builder.event(event, value)
            depth += (event in _STARTS) - (event in _ENDS)
            if not depth:
                yield JsonValue(start, builder.value, key)


def _events(texts: Iterable[str]) -> Iterator[tuple[int, str, Any] | BadJson]:
    """ijson tells no position, so it is fed no more than a line at a time."""
    import ijson

    events, line = ijson.sendable_list(), 1
    parser = ijson.basic_parse_coro(events, use_float=True, multiple_values=True)
    for piece in (piece for text in texts for piece in _PIECE.findall(text)):
        try:
            parser.send(piece.encode())
        except (ijson.JSONError, ValueError):
            yield BadJson(line)
            return
        yield from ((line, event, value) for event, value in events)
        events.clear()
        line += piece.endswith("\n")
    try:
        parser.close()
    except ijson.JSONError:
        yield BadJson(line, is_cut_short=True)
