"""The names of our files, how entries fill them, and the indexes that name them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import TypeVar

from sitemapper.errors import PublishError
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_URLS_PER_FILE
from sitemapper.formats.write.xml import URLSET_HEAD, URLSET_TAIL, index_xml, urlset_head
from sitemapper.publish.folder import INDEX, OutputFolder, index_comment
from sitemapper.state.draft_chunks import ChunkId, Span

T = TypeVar("T")

MAX_INDEXES = 500  # Google's limit for a site.
CHUNKS_PER_INDEX = MAX_URLS_PER_FILE
URLSET_BYTES = len(URLSET_HEAD) + len(URLSET_TAIL)
_INDEX_ENTRY_BYTES = 130  # Beside the folder's address.


@dataclass(frozen=True, slots=True)
class Layout:
    served_at: str  # Ends in a slash.
    max_urls: int = MAX_URLS_PER_FILE
    max_bytes: int = MAX_BYTES_PER_FILE
    gzip: bool = True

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


def urlset(blocks: Iterable[bytes], comment: str = "") -> Iterator[bytes]:
    return chain([urlset_head(comment)], blocks, [URLSET_TAIL])


def why_not_flat(spans: Mapping[ChunkId, Span], layout: Layout, comment: str, *, has_news: bool) -> str | None:
    """What keeps the URLs from standing in sitemap.xml itself."""
    if has_news:
        return "news has a file of its own"
    if any(chunk.section for chunk in spans):
        return "each section has a file of its own"
    if sum(span.urls for span in spans.values()) > layout.max_urls:
        return f"a file holds at most {layout.max_urls:,} URLs"
    if sum(span.size for span in spans.values()) + len(urlset_head(comment) + URLSET_TAIL) > layout.max_bytes:
        return f"a file holds at most {layout.max_bytes:,} bytes"
    return None


def stage_indexes(
    folder: OutputFolder, layout: Layout, chunks: Sequence[tuple[str, datetime]], others: Sequence[str] = ()
) -> list[str]:
    """Returns their names, `sitemap.xml` first. An index may not list another, so each must be announced."""
    children = [(layout.served_at + name, changed) for name, changed in chunks]
    size = _INDEX_ENTRY_BYTES + 5 * len(layout.served_at)
    parts = list(batches(children, lambda _: size, CHUNKS_PER_INDEX, MAX_BYTES_PER_FILE - (1 << 20)))
    if len(parts) > MAX_INDEXES:
        raise PublishError(f"That would take more than {MAX_INDEXES} index files. Raise --max-urls-per-file.")
    further = [f"sitemap-index-{number:05}.xml" for number in range(2, len(parts) + 1)]
    for name, part in zip(further, parts[1:], strict=True):
        folder.stage(name, [index_xml(part)])
    folder.stage(INDEX, [index_xml(parts[0], index_comment([*further, *others]))])
    return [INDEX, *further]
