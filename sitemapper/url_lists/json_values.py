"""JSON a value at a time, so that an array or a report of any size is read in flat memory."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

_STARTS, _ENDS = ("start_map", "start_array"), ("end_map", "end_array")
_PIECE = re.compile(r".{1,65536}\n?|\n")


class BadJsonError(Exception):
    """Its argument is the line, or 0 if the text is cut short."""


def json_values(texts: Iterable[str], *, is_report: bool = False) -> Iterator[tuple[int, str, Any]]:
    """The line, key and value of the outermost things that are not arrays. In a report, they are inside its object."""
    import ijson  # Few runs need it.

    events, builder = ijson.sendable_list(), ijson.ObjectBuilder()
    parser = ijson.basic_parse_coro(events, use_float=True, multiple_values=True)
    line, start, depth, key, is_before_report = 1, 0, 0, "", is_report
    try:
        # ijson tells no position, so it is fed no more than a line at a time.
        for piece in (piece for text in texts for piece in _PIECE.findall(text)):
            parser.send(piece.encode())
            for event, value in events:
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
                        yield start, key, builder.value
            events.clear()
            line += piece.endswith("\n")
        line = 0
        parser.close()
    except (ijson.JSONError, ValueError):
        raise BadJsonError(line) from None
