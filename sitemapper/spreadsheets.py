"""Putting a site's words into a CSV cell so that they stay text."""

import re

# Direction marks and joiners are part of Persian spelling and stay; overrides could disguise text and go.
_GAPS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]+")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one, in quotes or not.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""")
_SIGN_IN_URL = re.compile(r"(?<=;)[-=+@]")


def one_line(text: str) -> str:
    """A site's words without line breaks or control characters."""
    return text if text.isprintable() else _GAPS.sub(" ", text).strip()


def as_cell(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    text = one_line(text)
    if text.startswith(("http://", "https://")):
        if ";" not in text:
            return text
        text = _SIGN_IN_URL.sub(lambda sign: f"%{ord(sign[0]):02X}", text)  # An apostrophe would break the URL.
    return _FORMULA_START.sub(r"\1'", text)
