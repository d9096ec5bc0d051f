"""The content of each file, streamed from the draft."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby, starmap
from operator import itemgetter

from crawler.store.database import Database
from crawler.threads import interruptible
from crawler.urls.spelling import readable, split_origin
from sitemapper.formats.entry import MAX_NEWS_PER_FILE, Entry
from sitemapper.formats.feeds import feed
from sitemapper.formats.xml import url_xml
from sitemapper.publish.layout import Layout, batches, urlset
from sitemapper.publish.ledger import as_entry
from sitemapper.publish.shaping import page_xml

FEED_ITEMS = 1_000
File = tuple[str, Iterator[bytes]]  # Its blocks must be read before the next file is asked for.


def page_chunks(db: Database, layout: Layout) -> Iterator[File]:
    rows = db.execute("SELECT chunk, loc, lastmod, extras FROM draft ORDER BY chunk, key")
    for number, members in interruptible(groupby(rows, itemgetter(0))):
        entries = (
            page_xml(as_entry(loc, lastmod, extras)) if lastmod or extras else url_xml(Entry(loc))
            for _, loc, lastmod, extras in members
        )
        yield layout.chunk_name(number), urlset(entries)


def news_chunks(db: Database, layout: Layout) -> Iterator[File]:
    """None on a day without news, since the schema allows no empty file."""
    # The test on the packed bytes only spares decoding most rows.
    rows = db.execute("SELECT loc, NULL, extras FROM draft WHERE instr(extras, CAST('news' AS BLOB)) ORDER BY key")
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
