"""The content of each file, streamed from the draft."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise, starmap

from crawler.store.database import Database
from crawler.threads import interruptible
from crawler.urls.spelling import readable, split_origin
from sitemapper.formats.entry import MAX_NEWS_PER_FILE, Entry
from sitemapper.formats.write.feeds import feed
from sitemapper.formats.write.xml import bare_urls_xml, url_xml
from sitemapper.publish.chunks import Chunk
from sitemapper.publish.layout import Layout, batches, urlset
from sitemapper.publish.shaping import page_xml
from sitemapper.state.ledger import as_entry

FEED_ITEMS = 1_000
File = tuple[str, Iterator[bytes]]  # Its blocks must be read before the next file is asked for.


def page_chunks(db: Database, layout: Layout, chunks: dict[int, Chunk]) -> Iterator[File]:
    # Chunks that have never traded URLs are ranges of keys, and need no index to be found.
    if any(one.last_key > other.first_key for one, other in pairwise(chunks.values())):
        db.execute("CREATE INDEX by_chunk ON draft (chunk)")
    for number, chunk in interruptible(chunks.items()):
        yield layout.chunk_name(number), urlset(_blocks(db, number, chunk))
    db.execute("DROP INDEX IF EXISTS by_chunk")


def _blocks(db: Database, number: int, chunk: Chunk) -> Iterator[bytes]:
    rows = (
        "SELECT key, loc, lastmod, extras FROM draft WHERE chunk = ? AND key >= ? AND key <= ? ORDER BY key LIMIT 500"
    )
    together = f"SELECT max(key), count(lastmod) + count(extras), group_concat(loc, char(10)) FROM ({rows})"
    first = chunk.first_key
    while first <= chunk.last_key:
        bounds = number, first, chunk.last_key
        last, is_rich, locs = db.execute(together, bounds).fetchone()
        if is_rich:
            yield b"".join([page_xml(as_entry(*row[1:])) for row in db.execute(rows, bounds)])
        else:
            yield bare_urls_xml(locs)
        first = last + " "  # The least key after it, since keys hold no space or control character.


def news_chunks(db: Database, layout: Layout) -> Iterator[File]:
    """None on a day without news, since the schema allows no empty file."""
    # The test on the packed bytes only spares decoding most rows.
    rows = db.execute(
        "SELECT loc, NULL, extras FROM draft WHERE extras NOT NULL AND instr(extras, CAST('news' AS BLOB)) ORDER BY key"
    )
    articles = (url_xml(Entry(entry.loc, news=entry.news)) for entry in starmap(as_entry, rows) if entry.news)
    limit = min(layout.max_urls, MAX_NEWS_PER_FILE)
    for number, batch in enumerate(batches(articles, len, limit, layout.room_bytes), 1):
        yield layout.chunk_name(number, "news"), urlset(batch)


def text_files(db: Database, layout: Layout) -> Iterator[File]:
    lines = db.column("SELECT CAST(loc || char(10) AS BLOB) FROM draft ORDER BY chunk, key")
    for number, batch in enumerate(batches(lines, len, layout.max_urls, layout.max_bytes), 1):
        yield "sitemap.txt" if number == 1 else f"sitemap-{number:05}.txt", iter([b"".join(batch)])


def feed_file(db: Database, layout: Layout, kind: str) -> File:
    home, _, extras = db.execute("SELECT loc, lastmod, extras FROM draft ORDER BY key").fetchone()
    origin = split_origin(home)[0]
    only = "WHERE instr(extras, CAST('videos' AS BLOB))" if kind == "mrss" else ""
    rows = db.execute(f"SELECT loc, lastmod, extras FROM draft {only} ORDER BY julianday(lastmod) DESC, key")
    name = f"sitemap.{kind}"
    content = feed(
        kind,
        starmap(as_entry, rows),
        site_url=home if home.endswith("/") else origin + "/",
        feed_url=layout.served_at + name,
        title=(home.endswith("/") and as_entry(home, None, extras).title) or readable(origin).partition("://")[2],
        fallback_date=datetime.fromtimestamp(db.recall("first published"), UTC),
        max_urls=layout.max_urls if kind == "mrss" else min(layout.max_urls, FEED_ITEMS),
        max_bytes=layout.max_bytes,
    )
    rows.close()
    return name, iter([content])
