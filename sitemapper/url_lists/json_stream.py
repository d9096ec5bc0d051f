"""JSON a value at a time, so that an array or a report of any size is read in flat memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sitemapper.url_lists.text_input import MAX_LINE_CHARS

_BETWEEN_VALUES = re.compile(r"(?:[\s,:]++|#.*+)*+")
_DECODER = json.JSONDecoder()


class JsonStream:
    """Steps over commas, colons and `#` comments, but not brackets. `line` is where the next value starts."""

    def __init__(self, texts: Iterator[str]) -> None:
        self._texts = texts
        self._text = ""
        self._position = 0
        self.line = 1

    def peek(self) -> str:
        """The first character of what comes next; nothing at the end."""
        while True:
            self._fill()
            gap = _BETWEEN_VALUES.match(self._text, self._position)
            if not gap or not gap[0]:
                return self._text[self._position : self._position + 1]
            self._advance(gap.end())

    def take(self, bracket: str) -> bool:
        """Steps over `bracket` if it comes next."""
        found = self.peek() == bracket
        self._position += found
        return found

    def value(self) -> Any:
        """Raises ValueError, having skipped the rest of the line, if no value of a sane size comes next."""
        self.peek()
        try:
            value, end = _DECODER.raw_decode(self._text, self._position)
        except (ValueError, RecursionError) as error:
            self._advance(self._text.find("\n", self._position) + 1 or len(self._text))
            raise ValueError(f"not valid JSON, or a value of over {MAX_LINE_CHARS:,} characters") from error
        self._advance(end)
        return value

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> None:
        while len(self._text) - self._position < MAX_LINE_CHARS and (text := next(self._texts, None)) is not None:
            self._text, self._position = self._text[self._position :] + text, 0
