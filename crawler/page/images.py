"""The images of a page, one URL for each."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page.addresses import is_another_page, is_picture, steady_link
from crawler.page.links import Resolver
from crawler.page.markup import Attributes, Markup, ancestors
from crawler.urls.scope import Scope
from crawler.urls.spelling import resolve, split_origin

# Where a script finds the image that it loads later. Meanwhile `src` holds a placeholder.
_LAZY_NAME = re.compile(r"data-(?:src|original|echo|url|(?:\w+-)?lazy(?:-?load)?(?:-?src)?)")
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|bmp)(?![^?#&])", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{\{|(?:\{|%7B)\w+(?:\}|%7D)", re.IGNORECASE)  # As in /tea_{width}x.jpg
_PLACEHOLDER_FILE = re.compile(
    r"(?:^|/)(?:(?:blank|spacer|pixel|1x1|transparent|dummy|(?:ajax-|pre)?loader|loading|spinner)\.(?:gif|png|svg)"
    r"|(?:[a-z]+[-_])?(?:placeholder|no[-_]?image|image[-_]not[-_]found)(?:-\d+x\d+)?\.\w+)(?:\?|$)",
    re.IGNORECASE,
)
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+(?=\s|$)|\s+(\d+(?:\.\d+)?)?[^,]*|$)")
_PIXEL_SIZES = frozenset({"0", "1", "2", "0px", "1px", "2px"})
_PIXEL_STYLE = re.compile(r"(?<![\w-])width\s*:\s*[01](?:px)?\s*(?:;|$)")
_URL_IN_PATH = re.compile(r"/(https?://.*)")


def find_images(markup: Markup, resolver: Resolver, path: str) -> tuple[list[str], dict[str, str]]:
    """Its own, and each thumbnail with the page that it leads to. Only the whole site shows which are the theme's."""
    own: dict[str, None] = {}
    thumbnails: dict[str, str] = {}
    margins = {node.mem_id for node in markup.margins}
    for image in markup.images:
        around = list(ancestors(image))
        if any(node.mem_id in margins for node in around) or not (source := image_source(image)):
            continue
        hrefs = (node.attrs.sget("href").partition("#")[0] for node in around if node.tag == "a")
        href = next(filter(None, hrefs), "")
        if url := resolver.url(href if is_picture(href) else source):
            url, target = without_proxy(url, resolver.scope), resolver.path(href)
            if target and is_another_page(steady_link(target), steady_link(path)):
                thumbnails.setdefault(url, target)
            else:
                own[url] = None
    return list(own), thumbnails


def image_source(image: LexborNode) -> str | None:
    """The address of an <img>, as written. None for a tracking pixel, a placeholder or an inline image."""
    return next((source for source in _sources(image) if source and _is_address(source)), None)


def _sources(image: LexborNode) -> Iterator[str | None]:
    """Best first."""
    attributes = image.attributes
    data = {name: value for name, value in attributes.items() if value and name.startswith("data-")}
    lazy = [value for name, value in data.items() if _LAZY_NAME.fullmatch(name) and _names_an_image(name, value)]
    if lazy or "lazy" in (attributes.get("class") or ""):
        yield _noscript_twin(image)
    yield from lazy
    if _is_pixel(attributes):
        return
    yield _largest(data.get("data-srcset") or data.get("data-lazy-srcset"))
    yield attributes.get("src")
    yield from (value for name, value in data.items() if name.endswith("src") and _names_an_image(name, value))
    yield _largest(attributes.get("srcset"))
    if (parent := image.parent) is not None and parent.tag == "picture":
        for source in parent.css("source"):
            yield _largest(source.attrs.get("data-srcset") or source.attrs.get("srcset"))


def _names_an_image(attribute: str, value: str) -> bool:
    """Not `data-lazy="true"` or `data-url="/product/7"`. An image service's address may have no extension."""
    is_for_images = attribute.endswith(("src", "original"))
    return bool(_IMAGE_FILE.search(value.strip())) or (is_for_images and ("/" in value or "?" in value))


def _noscript_twin(image: LexborNode) -> str | None:
    """The address in the <noscript> that follows a lazy image, which is there for robots."""
    following = image.next
    if following is not None and following.is_empty_text_node:
        following = following.next
    if following is None or following.tag != "noscript":
        return None
    twin = LexborHTMLParser(following.text()).css_first("img")
    return image_source(twin) if twin else None


def _is_address(value: str) -> bool:
    value = value.strip()
    if not value or value[:5].lower().startswith(("data:", "#")):
        return False
    return not _TEMPLATE.search(value) and not _PLACEHOLDER_FILE.search(value)


def _is_pixel(attributes: Attributes) -> bool:
    sizes = {attributes.get("width"), attributes.get("height")} - {None}
    return (bool(sizes) and sizes <= _PIXEL_SIZES) or bool(_PIXEL_STYLE.search(attributes.get("style") or ""))


def _largest(srcset: str | None) -> str | None:
    candidates = _CANDIDATE.findall(srcset or "")
    return max(candidates, key=lambda candidate: float(candidate[1] or 1))[0] if candidates else None


def without_proxy(url: str, scope: Scope) -> str:
    """The site's own file that an image proxy resizes, as in /resize?url=/tea.jpg&w=640. Otherwise `url`.

    A proxy's address changes with the size and with each release, while the file's stays.
    """
    location, _, query = split_origin(url)[1].partition("?")
    inner = [value for _, value in parse_qsl(query) if value.startswith(("/", "http://", "https://"))] if query else []
    for address in inner + _URL_IN_PATH.findall(location):
        if _IMAGE_FILE.search(address) and (file := resolve(address, url)) and scope.path_of(file):
            return file
    return url
