"""Which chunk each URL is in. A URL stays where it was, and newcomers take the room that is free in their section."""

from collections.abc import Iterable
from itertools import count

from sitemapper.publish.layout import Layout
from sitemapper.state.draft_chunks import ChunkId, DraftChunks, Span


def assign_chunks(chunks: DraftChunks, layout: Layout, *, is_first: bool) -> dict[ChunkId, Span]:
    """Gives every listing of the draft a chunk. Returns the chunks in order."""
    spans = {} if is_first else _kept(chunks, layout)
    for section in chunks.sections_with_unplaced():
        _place_newcomers(chunks, section, spans, layout)
    return dict(sorted(spans.items()))


def _kept(chunks: DraftChunks, layout: Layout) -> dict[ChunkId, Span]:
    """Puts published URLs back in their chunks, as far as the limits allow."""
    chunks.carry_over()
    spans = chunks.spans()
    if all(span.urls <= layout.max_urls and span.size <= layout.room_bytes for span in spans.values()):
        return spans
    chunks.take_out_excess(layout.max_urls, layout.room_bytes)
    return chunks.spans()


def _place_newcomers(chunks: DraftChunks, section: str, spans: dict[ChunkId, Span], layout: Layout) -> None:
    after = ""
    for number in count(1):
        chunk = ChunkId(section, number)
        old = spans.get(chunk)
        free_urls, free_bytes = layout.max_urls - (old.urls if old else 0), layout.room_bytes - (old.size if old else 0)
        if not free_urls:
            continue
        if not (new := chunks.unplaced(section, after, free_urls)):
            return
        if new.size > free_bytes:
            fitting = _how_many_fit(chunks.unplaced_sizes(section, after, new.urls), free_bytes)
            new = chunks.unplaced(section, after, fitting if old else max(fitting, 1))
        if new:
            chunks.place(new, chunk)
            spans[chunk], after = _joined(old, new) if old else new, new.last_key


def _joined(one: Span, other: Span) -> Span:
    first, last = min(one.first_key, other.first_key), max(one.last_key, other.last_key)
    return Span(one.urls + other.urls, one.size + other.size, first, last)


def _how_many_fit(sizes: Iterable[int], room: int) -> int:
    fitting = 0
    for size in sizes:
        if (room := room - size) < 0:
            break
        fitting += 1
    return fitting
