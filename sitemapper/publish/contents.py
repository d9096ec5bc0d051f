"""The content of each file, streamed from the draft."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime
from itertools import chain, islice, pairwise, starmap

from crawler.threads import interruptible
from crawler.urls.scope import folder_of
from crawler.urls.spelling import readable, split_origin
from sitemapper.formats.entry import MAX_NEWS_PER_FILE, Entry
from sitemapper.formats.write.feeds import feed
from sitemapper.formats.write.html import html_pages
from sitemapper.formats.write.xml import url_xml
from sitemapper.publish.layout import Layout, batches, urlset
from sitemapper.publish.shaping import page_xml
from sitemapper.state.draft import Draft
from sitemapper.state.draft_chunks import ChunkId, DraftChunks, Span

FEED_ITEMS = 1_000
HTML_LINKS = 1_000
_ENTRIES_PER_BLOCK = 500
File = tuple[str, Iterator[bytes]]  # Its blocks must be read before the next file is asked for.


def page_chunks(chunks: DraftChunks, layout: Layout, spans: dict[ChunkId, Span]) -> Iterator[File]:
    # Chunks that have never traded URLs are ranges of keys, and need no index to be found.
    overlap = any(one.last_key > other.first_key for one, other in pairwise(spans.values()))
    with chunks.indexed() if overlap else nullcontext():
        for chunk, span in interruptible(spans.items()):
            yield layout.chunk_name(chunk.number, chunk.section), urlset(_blocks(chunks.entries(chunk, span)))


def all_pages(chunks: DraftChunks, spans: dict[ChunkId, Span], comment: str) -> Iterator[bytes]:
    """The one file of --flat."""
    return urlset(_blocks(chain.from_iterable(starmap(chunks.entries, spans.items()))), comment)


def _blocks(entries: Iterator[Entry]) -> Iterator[bytes]:
    while block := b"".join(map(page_xml, islice(entries, _ENTRIES_PER_BLOCK))):
        yield block


def news_chunks(draft: Draft, layout: Layout) -> Iterator[File]:
    """None on a day without news, since the schema allows no empty file."""
    articles = (url_xml(Entry(entry.loc, news=entry.news)) for entry in draft.articles())
    limit = min(layout.max_urls, MAX_NEWS_PER_FILE)
    for number, batch in enumerate(batches(articles, len, limit, layout.room_bytes), 1):
        yield layout.chunk_name(number, "news"), urlset(batch)


def other_files(draft: Draft, layout: Layout, kind: str, first_published: datetime) -> Iterator[File]:
    """Those of one --format."""
    if kind == "txt":
        return _text_files(draft, layout)
    if kind == "html":
        return _html_files(draft, layout)
    return iter([_feed_file(draft, layout, kind, first_published)])


def _text_files(draft: Draft, layout: Layout) -> Iterator[File]:
    lines = (f"{loc}\n".encode() for loc in draft.locs_by_chunk())
    for number, batch in enumerate(batches(lines, len, layout.max_urls, layout.max_bytes), 1):
        yield "sitemap.txt" if number == 1 else f"sitemap-{number:05}.txt", iter([b"".join(batch)])


def _feed_file(draft: Draft, layout: Layout, kind: str, first_published: datetime) -> File:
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
    return name, iter([content])


def _html_files(draft: Draft, layout: Layout) -> Iterator[File]:
    root = folder_of(os.path.commonprefix(draft.key_range()))  # noqa: RUF071

    def group_of(key: str, section: str) -> str:
        """Without a section, the first folder: `blog` for /blog/tea, and none for /tea/ or /blog/."""
        folder, _, rest = key.partition("?")[0].removeprefix(root).partition("/")
        return section or (readable(folder) if rest else "")

    parts = batches(draft.grouped(group_of), lambda _: 0, min(layout.max_urls, HTML_LINKS), 0)
    for name, page in html_pages(interruptible(parts), *_site_url_and_title(draft)):
        yield name, iter([page])


def _site_url_and_title(draft: Draft) -> tuple[str, str]:
    first = next(draft.listings()).entry
    origin = split_origin(first.loc)[0]
    home = first if first.loc.endswith("/") else Entry(origin + "/")
    return home.loc, home.title or readable(origin).partition("://")[2]
