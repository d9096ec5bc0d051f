"""The files of a sitemap: their names and their content."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from typing import TypeVar

from msgspec.structs import replace

from crawler.threads import interruptible
from crawler.urls.scope import folder_of
from crawler.urls.spelling import readable, split_origin
from sitemapper.errors import PublishError
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE, Entry
from sitemapper.formats.write.feeds import feed
from sitemapper.formats.write.html import Group, alphabetical, html_pages, label_of
from sitemapper.formats.write.xml import (
    URLSET_HEAD,
    URLSET_TAIL,
    bare_url_lines,
    index_xml,
    url_line,
    url_xml,
    urlset_head,
)
from sitemapper.publish.folder import INDEX, OutputFolder, index_comment
from sitemapper.settings import Settings
from sitemapper.state.chunks import ChunkId, Chunks
from sitemapper.state.draft import Draft
from sitemapper.state.listing import unpacked

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_INDEXES = 500  # Google's limit for a site.
CHUNKS_PER_INDEX = MAX_URLS_PER_FILE
URLSET_BYTES = len(URLSET_HEAD) + len(URLSET_TAIL)
_INDEX_ENTRY_BYTES = 130  # Beside the folder's address.
FEED_ITEMS = 1_000
HTML_LINKS = 1_000
_FRONT_PAGES = ("/", "", "/index.html", "/index.php", ".html")
_ENTRIES_PER_BLOCK = 500
File = tuple[str, bytes]


@dataclass(frozen=True, slots=True)
class Layout:
    served_at: str  # Ends in a slash.
    max_urls: int
    max_bytes: int
    gzip: bool

    @property
    def room_bytes(self) -> int:
        """For the entries of one chunk."""
        return self.max_bytes - URLSET_BYTES

    def chunk_name(self, number: int, section: str = "") -> str:
        return f"sitemap-{section and section + '-'}{number:05}.xml{'.gz' if self.gzip else ''}"


def chunk_named(name: str) -> ChunkId | None:
    """None for a file that is not a chunk of pages."""
    if name == INDEX:
        return ChunkId("", 1)  # It holds the pages itself under --flat.
    section, _, digits = name.removeprefix("sitemap-").partition(".")[0].rpartition("-")
    return ChunkId(section, int(digits)) if digits.isdigit() and section != "news" else None


def batches(items: Iterable[T], size_of: Callable[[T], int], max_count: int, max_bytes: int) -> Iterator[list[T]]:
    """As few runs as the limits allow. An item that is too large by itself stands alone."""
    batch: list[T] = []
    used = 0
    for item in items:
        size = size_of(item)
        if batch and (len(batch) == max_count or used + size > max_bytes):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch


def page_xml(entry: Entry) -> bytes:
    """For a chunk of pages. News has files of its own, since it has other limits and changes daily."""
    return url_xml(replace(entry, news=None) if entry.news else entry)


def urlset(blocks: Iterable[bytes], comment: str = "") -> Iterator[bytes]:
    return chain([urlset_head(comment)], blocks, [URLSET_TAIL])


def stage_sitemap(
    folder: OutputFolder, draft: Draft, layout: Layout, settings: Settings, first_published: datetime, *, adopts: bool
) -> list[str]:
    """Stages every file. Returns the names of the indexes."""
    chunks = Chunks(draft, layout.max_urls, layout.room_bytes)
    for kind in sorted(set(settings.format)):
        for name, content in _other_files(draft, layout, kind, first_published):
            folder.stage(name, [content])
    others = list(folder.digests)
    if settings.flat:
        # A day without articles must not switch the layout.
        comment, has_news = index_comment(others), settings.wants_news or draft.article_count > 0
        if not (cause := _why_not_flat(chunks, layout, comment, has_news=has_news)):
            folder.stage(INDEX, urlset(_blocks(chunks, chunks.spans), comment))
            return [INDEX]
        log.warning("%s is an index despite --flat, since %s. Every URL is still listed.", INDEX, cause)
    names = {chunk: layout.chunk_name(chunk.number, chunk.section) for chunk in chunks.spans}
    changed = names if adopts else chunks.changed  # An adopted date counts as published, though our files lack it.
    to_write = [chunk for chunk, name in names.items() if chunk in changed or not folder.keep(name)]
    with chunks.reading(to_write):
        for chunk in interruptible(to_write):
            folder.stage(names[chunk], urlset(_blocks(chunks, [chunk])))
    return stage_indexes(folder, layout, [*names.values(), *_stage_news(folder, draft, layout)], others)


def _why_not_flat(chunks: Chunks, layout: Layout, comment: str, *, has_news: bool) -> str | None:
    """What keeps the URLs from standing in sitemap.xml itself."""
    spans = chunks.spans
    if has_news:
        return "news has a file of its own"
    if any(chunk.section for chunk in spans):
        return "each section has a file of its own"
    if sum(span.urls for span in spans.values()) > layout.max_urls:
        return f"a file holds at most {layout.max_urls:,} URLs"
    if sum(span.size for span in spans.values()) + len(urlset_head(comment) + URLSET_TAIL) > layout.max_bytes:
        return f"a file holds at most {layout.max_bytes:,} bytes"
    return None


def stage_indexes(folder: OutputFolder, layout: Layout, chunks: Iterable[str], others: Sequence[str] = ()) -> list[str]:
    """Returns their names, `sitemap.xml` first. An index may not list another, so each must be announced."""
    children = [(layout.served_at + name, folder.changed_at(name)) for name in chunks]
    size = _INDEX_ENTRY_BYTES + 5 * len(layout.served_at)
    parts = list(batches(children, lambda _: size, CHUNKS_PER_INDEX, MAX_BYTES_PER_FILE - (1 << 20)))
    if len(parts) > MAX_INDEXES:
        raise PublishError(f"That would take more than {MAX_INDEXES} index files. Raise --max-urls-per-file.")
    further = [f"sitemap-index-{number:05}.xml" for number in range(2, len(parts) + 1)]
    for name, part in zip(further, parts[1:], strict=True):
        folder.stage(name, [index_xml(part)])
    folder.stage(INDEX, [index_xml(parts[0], index_comment([*further, *others]))])
    return [INDEX, *further]


def _blocks(chunks: Chunks, wanted: Iterable[ChunkId]) -> Iterator[bytes]:
    for chunk in wanted:
        if paths := chunks.bare_paths(chunk):
            yield bare_url_lines(chunks.origin, paths).encode()
            continue
        rows = chunks.rows(chunk)
        while lines := [
            page_xml(unpacked(loc, lastmod, extras)).decode() if extras else url_line(loc, lastmod)
            for loc, lastmod, extras in islice(rows, _ENTRIES_PER_BLOCK)
        ]:
            yield "".join(lines).encode()


def _stage_news(folder: OutputFolder, draft: Draft, layout: Layout) -> Iterator[str]:
    """Gives their names. There is none on a day without news, since the schema allows no empty file."""
    if draft.article_count:
        articles = (url_xml(Entry(entry.loc, news=entry.news)) for entry in draft.articles())
        limit = min(layout.max_urls, MAX_NEWS_PER_FILE)
        for number, batch in enumerate(batches(articles, len, limit, layout.room_bytes), 1):
            folder.stage(name := layout.chunk_name(number, "news"), urlset(batch))
            yield name


def _other_files(draft: Draft, layout: Layout, kind: str, first_published: datetime) -> Iterator[File]:
    """Those of one --format."""
    if kind == "html":
        yield from _html_files(draft, layout)
    elif kind == "txt":
        lines = (f"{loc}\n".encode() for loc in draft.locs_by_chunk())
        for number, batch in enumerate(batches(lines, len, layout.max_urls, layout.max_bytes), 1):
            yield "sitemap.txt" if number == 1 else f"sitemap-{number:05}.txt", b"".join(batch)
    else:
        name, (site_url, title) = f"sitemap.{kind}", _site_url_and_title(draft)
        content = feed(
            kind,
            draft.newest_first(only_videos=kind == "mrss"),
            site_url=site_url,
            feed_url=layout.served_at + name,
            title=title,
            fallback_date=first_published,
            max_urls=layout.max_urls if kind == "mrss" else min(layout.max_urls, FEED_ITEMS),
            max_bytes=layout.max_bytes,
        )
        yield name, content


def _html_files(draft: Draft, layout: Layout) -> Iterator[File]:
    first, last = draft.key_range()
    root = folder_of(first)
    while not last.startswith(root) and root != "/":
        root = folder_of(root[:-1])

    @lru_cache(maxsize=1024)
    def group_named(name: str, is_folder: bool) -> Group:
        keys = (root + name + ending for ending in _FRONT_PAGES if name and is_folder)
        return Group(readable(name), next((page.entry for page in map(draft.get, keys) if page), None))

    def group_of(key: str, section: str) -> Group:
        """Without a section, the first folder: `blog` for /blog/tea, and none for /tea/ or /blog/."""
        folder, _, rest = key.partition("?")[0].removeprefix(root).partition("/")
        return group_named(section or (folder if rest else ""), not section)

    def place(key: str, section: str, entry: Entry) -> str:
        group = group_of(key, section)
        return "\t".join((alphabetical(group.title), group.name, "" if key == root else alphabetical(label_of(entry))))

    grouped = ((group_of(key, section), entry) for key, section, entry in draft.sorted_by(place))
    parts = batches(grouped, lambda _: 0, min(layout.max_urls, HTML_LINKS), 0)
    return html_pages(interruptible(parts), *_site_url_and_title(draft))


def _site_url_and_title(draft: Draft) -> tuple[str, str]:
    first = next(draft.listings()).entry
    origin = split_origin(first.loc)[0]
    home = first if first.loc.endswith("/") else Entry(origin + "/")
    return home.loc, home.title or readable(origin).partition("://")[2]
