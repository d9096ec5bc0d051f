"""From what a user names (a file, a URL, a site) to the sitemap files behind it, through their indexes."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import webencodings

from crawler.errors import InputError, SiteError
from crawler.urls.robots import MAX_ROBOTS_BYTES, Robots
from crawler.urls.spelling import printable, resolve, split_origin
from sitemapper.errors import AbsentError
from sitemapper.formats.read.document import Document, WebPageError, open_document

Download = Callable[[str], BinaryIO]
"""Returns a file with the body of a URL, which the caller closes, or raises SiteError."""

MAX_INDEX_DEPTH = 5
USUAL_PATHS = (
    "/sitemap.xml",
    "/sitemap_index.xml",
    "/wp-sitemap.xml",
    "/sitemap-index.xml",
    "/sitemap.xml.gz",
    "/sitemap.txt",
)

_MAX_FOLDERS = 20
WEB_ADDRESS = re.compile(r"\s*https?://", re.IGNORECASE)
_SITEMAP_NAME = re.compile(r"\.(?:xml|gz|txt|rss|atom|mrss)$", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Location:
    """Where a file is. With neither `url` nor `path`, it is standard input."""

    url: str | None = None  # For a local file, the address that its index gives it.
    path: Path | None = None
    depth: int = 0  # How many indexes lie above it.
    site: str | None = None  # The origin whose robots.txt led here.

    @property
    def name(self) -> str:
        return str(self.path or self.url or "standard input")


@dataclass(frozen=True, slots=True)
class SitemapFile:
    """An open file. Whoever reads it adds the (loc, line) of each child, and those are visited next."""

    document: Document
    location: Location
    children: list[tuple[str, int | None]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file that an index or robots.txt names, and that was not read."""

    name: str
    cause: str
    named_in: str
    line: int | None = None
    repeat: bool = False  # It has been read already, so nothing is lost.


def sitemap_files(source: str, download: Download) -> Iterator[SitemapFile | SkippedFile]:
    """Every file behind `source`, depth first. Raises if there is none."""
    walk = _Walk(download)
    if not WEB_ADDRESS.match(source):
        yield from walk.tree(Location(path=None if source == "-" else Path(source)))
        return
    url = resolve(source)
    if not url:
        raise InputError("The sitemap's address is not a valid URL. Check its host name and port.")
    path = split_origin(url)[1]
    if path not in ("/", "/robots.txt"):
        try:
            yield from walk.tree(Location(url))
            return
        except WebPageError:
            if _SITEMAP_NAME.search(path):  # An error page in a sitemap's place, not a site.
                raise
    yield from walk.site(url)


def is_web_page(url: str, download: Download) -> bool:
    """Under a sitemap's name, HTML is an error page in its place."""
    if _SITEMAP_NAME.search(split_origin(url)[1]):
        return False
    try:
        with download(url) as stream, open_document(stream, url):
            return False
    except InputError as error:
        return isinstance(error, WebPageError)


class _Walk:
    def __init__(self, download: Download) -> None:
        self._download = download
        self._read: dict[str, str | None] = {}  # Name → URL.

    def tree(self, location: Location) -> Iterator[SitemapFile | SkippedFile]:
        """Raises only for the file at `location` itself, before anything is yielded."""
        with ExitStack() as stack:
            file = SitemapFile(self._open(location, stack), location)
            self._read[location.name] = location.url
            yield file
        for loc, line in file.children:
            yield from self._child(loc, location, line)

    def site(self, url: str) -> Iterator[SitemapFile | SkippedFile]:
        origin, path = split_origin(url)
        robots = Location(f"{origin}/robots.txt", depth=-1, site=origin)
        try:
            with self._download(robots.name) as stream:
                text = webencodings.decode(stream.read(MAX_ROBOTS_BYTES), "utf-8")[0]
                if stream.read(1):
                    log.warning(
                        "%s is over the limit of 500 KiB, so a sitemap named after that is not found.", robots.name
                    )
            named = list(Robots(text).sitemaps)
            cause = "its robots.txt names none that can be read"
        except AbsentError:
            named, cause = [], "it has no robots.txt"
        except SiteError as error:
            named, cause = [], f"its robots.txt could not be read ({str(error).rstrip('.')})"
        for loc in named:
            yield from self._child(loc, robots, None)
        if self._read:
            return
        folder, _, last = path.partition("?")[0].rpartition("/")
        if last and "." not in last:
            folder += f"/{last}"
        for usual in dict.fromkeys([f"{folder}/sitemap.xml", *USUAL_PATHS]):
            try:
                yield from self.tree(Location(origin + usual))
                return
            except (InputError, SiteError):
                continue
        raise SiteError(
            f"Found no sitemap for {url}: {cause}, and no sitemap is at /sitemap.xml or the other usual addresses. "
            "Give the sitemap's own URL."
        )

    def _child(self, loc: str, parent: Location, line: int | None) -> Iterator[SitemapFile | SkippedFile]:
        try:
            location = _location_of(loc, parent)
            if location.name in self._read:
                # Two addresses can lead to one local file, and then the second has not been read.
                repeat = self._read[location.name] in (None, location.url)
                cause = "has been read already" if repeat else "is not beside the index"
                yield SkippedFile(loc, printable(f"{loc} {cause}."), parent.name, line, repeat)
            else:
                yield from self.tree(location)
        except (InputError, SiteError) as error:
            yield SkippedFile(loc, printable(str(error)), parent.name, line)

    def _open(self, location: Location, stack: ExitStack) -> Document:
        try:
            if location.path:
                stream: BinaryIO = stack.enter_context(location.path.open("rb"))
            else:
                stream = stack.enter_context(self._download(location.url)) if location.url else sys.stdin.buffer
            return stack.enter_context(open_document(stream, location.name))
        except OSError as error:
            raise InputError(
                f"Cannot read {printable(location.name)}: {error.strerror}. "
                "Give a sitemap file, or a URL that starts with http:// or https://."
            ) from error


def _location_of(loc: str, index: Location) -> Location:
    if index.depth >= MAX_INDEX_DEPTH:
        raise InputError(f"{loc} lies past the limit of {MAX_INDEX_DEPTH} indexes deep. Name it in the top index.")
    if index.path:
        return Location(resolve(loc), _beside(loc, index.path), index.depth + 1)
    if not index.url:
        raise InputError(f"{loc} cannot be looked for beside standard input. Give the index's path or URL.")
    if not (url := resolve(loc, index.url)):
        raise InputError(f"{loc} is not an http(s) URL. A remote file may name only those.")
    return Location(url, None, index.depth + 1, index.site)


def _beside(loc: str, index: Path) -> Path:
    """The file in or under the index's folder that matches most of the end of `loc`."""
    path = split_origin(resolve(loc, "http://index/") or "http://index/")[1].partition("?")[0]
    parts = [part for part in re.split(r"[/\\:]", unquote(path)) if part.strip(".")]
    for start in range(max(0, len(parts) - _MAX_FOLDERS), len(parts)):
        candidate = index.parent.joinpath(*parts[start:])
        with suppress(OSError):  # Such as a name that is too long.
            if candidate.is_file():
                return candidate
    raise InputError(f"{loc} is not beside {index}. Put it there, or give the index's URL to have it fetched.")
