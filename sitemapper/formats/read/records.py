"""The one walk through an XML file, a record at a time: strict for validating, and with repairs for reading."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from lxml import etree

from sitemapper.formats.read.document import ContentError, Document

MAX_RECORD_BYTES = 16 * 2**20  # A record is held as a tree, which takes many times its size.

_CDATA_MARK = re.compile(r"(<!\[CDATA\[|\]\]>)")
_NAMED_REFERENCES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_NUMERIC_REFERENCE = re.compile(r"&#(?:([0-9]{1,7})|x([0-9A-Fa-f]{1,6}));")
_RAW_AMPERSAND = re.compile(f"&(?!{_NUMERIC_REFERENCE.pattern.removeprefix('&')})")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))

Element = etree._Element


class BrokenXmlError(Exception):
    """Its arguments are the line and the parser's message."""


def records(document: Document, *, lenient: bool) -> Iterator[Element]:
    """Each repeated element as it ends; a strict walk then gives the root. Those seen are dropped from the tree.

    Raises BrokenXmlError for the first fault, which a lenient walk does only after it has read on to the end.
    """
    parser = etree.XMLPullParser(
        events=("end",),
        tag=f"{{*}}{document.kind}",
        recover=lenient,
        encoding="utf-8" if lenient else None,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    faults, unfinished_bytes = [], 0
    try:
        for block in _repaired(document.texts()) if lenient else document.blocks():
            try:
                parser.feed(block)
            except etree.XMLSyntaxError:
                yield from (record for _, record in parser.read_events())
                raise
            unfinished_bytes, record = unfinished_bytes + len(block), None
            for _, record in parser.read_events():
                unfinished_bytes = 0
                yield record
            if record is not None and (parent := record.getparent()) is not None:
                del parent[: parent.index(record)]
            if unfinished_bytes > MAX_RECORD_BYTES:
                cause = f"no entry ends within the limit of {MAX_RECORD_BYTES >> 20} MB"
                raise ContentError(document.name, cause, "Close each entry, and remove what is not one.")
        root = parser.close()  # Its events are not read: a record that was cut short would pass as whole.
        if not lenient:
            yield root
            return
    except etree.XMLSyntaxError as error:
        faults = [(error.lineno, error.msg)]
    logged = parser.feed_error_log.filter_from_fatals() if lenient else parser.feed_error_log.filter_from_errors()
    if faults := [(fault.line, fault.message.strip()) for fault in logged] or faults:
        raise BrokenXmlError(*faults[0])


def feed_videos(item: Element) -> Iterator[tuple[Element, dict[str, Element]]]:
    """Each `media:content` that is a video, not a picture, with the elements that describe it, by name.

    Media RSS lets the item, or a group, hold what its contents share.
    """
    shared = _media_parts(item)
    for holder in (item, *item.iterchildren("{*}group")):
        inherited = shared | _media_parts(holder)
        for content in holder.iterchildren("{*}content"):
            if content.get("medium") == "video" or content.get("type", "").startswith("video/"):
                yield content, inherited | _media_parts(content)


def _media_parts(holder: Element) -> dict[str, Element]:
    parts = holder.iterchildren("{*}title", "{*}description", "{*}thumbnail", "{*}player")
    # Sorted so that `media:title` wins over an item's own `title`.
    return {str(part.tag).rpartition("}")[2]: part for part in sorted(parts, key=lambda part: bool(part.prefix))}


def _repaired(texts: Iterable[str]) -> Iterator[bytes]:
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
