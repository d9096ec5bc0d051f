"""Mend the XML faults that hand-made sitemaps commonly have, before a parser meets them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

_CDATA_MARK = re.compile(r"(<!\[CDATA\[|\]\]>)")
_NAMED_REFERENCES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_NUMERIC_REFERENCE = re.compile(r"&#(?:([0-9]{1,7})|x([0-9A-Fa-f]{1,6}));")
_RAW_AMPERSAND = re.compile(f"&(?!{_NUMERIC_REFERENCE.pattern.removeprefix('&')})")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


def repaired(texts: Iterable[str]) -> Iterator[bytes]:
    """UTF-8 without the common faults that would cost a parser text: leading blanks, raw `&`, control characters."""
    pending, in_cdata, started = "", False, False
    for text in chain(texts, [""]):
        text = pending + text
        if not started:
            # The declaration goes, since it may name another encoding. Lines keep their numbers.
            text = re.sub(r"\A[\ufeff\s]*(?:<\?xml\s[^>]*>)?", lambda start: "\n" * start[0].count("\n"), text)
            started = True
        end = text.rfind(">") + 1 or len(text)  # No reference or CDATA mark straddles a `>`.
        text, pending = text[:end], text[end:]
        pieces = _CDATA_MARK.split(text) if in_cdata or "<![CDATA[" in text else [text]
        for position, piece in enumerate(pieces):
            if position % 2:
                in_cdata = piece != "]]>"
            elif not in_cdata:
                pieces[position] = _numeric_references(piece)
        yield "".join(pieces).encode().translate(None, _CONTROLS)


def _numeric_references(text: str) -> str:
    # After any fault, libxml2 silently drops named references, which would turn `?a&amp;b` into `?ab`.
    if "&" in text:
        text = _NUMERIC_REFERENCE.sub(_if_legal, text)
        for name, character in _NAMED_REFERENCES.items():
            text = text.replace(name, f"&#{ord(character)};")
        text = _RAW_AMPERSAND.sub("&#38;", text)
    return text


def _if_legal(reference: re.Match[str]) -> str:
    code = int(reference[1]) if reference[1] else int(reference[2], 16)
    if code < 32 and code in _CONTROLS:
        return ""
    return "\ufffd" if 0xD800 <= code <= 0xDFFF or code in (0xFFFE, 0xFFFF) or code > 0x10FFFF else reference[0]
