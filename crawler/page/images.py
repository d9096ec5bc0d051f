"""The images of a page, one URL for each."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborNode

Attributes = Mapping[str, str | None]

# While one of these is there, `src` holds a placeholder.
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo", "data-url")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+(?=\s|$)|\s+(\d+(?:\.\d+)?)?[^,]*|$)")
_PIXEL_SIZES = frozenset({"0", "1", "0px", "1px"})
_PIXEL_STYLE = re.compile(r"(?<![\w-])width\s*:\s*[01](?:px)?\s*(?:;|$)")


def image_source(image: LexborNode) -> str | None:
    """The address of an <img>, as written. None for a tracking pixel or an inline image."""
    attributes = image.attributes
    lazy = next(filter(_is_address, map(attributes.get, _LAZY_SOURCES)), None)
    if lazy:
        return lazy
    if _is_pixel(attributes):
        return None
    source = attributes.get("src")
    if _is_address(source) and "data-srcset" not in attributes:
        return source
    parent = image.parent
    choices = [attributes]
    if parent is not None and parent.tag == "picture":
        choices += [node.attributes for node in parent.css("source")]
    return next(filter(_is_address, (_largest(choice.get(name)) for choice in choices for name in _SOURCE_SETS)), None)


def _is_address(value: str | None) -> bool:
    return bool(value and value.strip() and not value.lstrip().lower().startswith(("data:", "#", "{{")))


def _is_pixel(attributes: Attributes) -> bool:
    sizes = {attributes.get("width"), attributes.get("height")} - {None}
    return (bool(sizes) and sizes <= _PIXEL_SIZES) or bool(_PIXEL_STYLE.search(attributes.get("style") or ""))


def _largest(srcset: str | None) -> str | None:
    candidates = _CANDIDATE.findall(srcset or "")
    return max(candidates, key=lambda candidate: float(candidate[1] or 1))[0] if candidates else None
