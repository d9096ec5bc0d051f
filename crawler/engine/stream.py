"""A crawl as an async iterator, for programs that want the pages and no sitemap."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from crawler.engine.crawl import Crawl, open_site
from crawler.engine.loop import Watchers
from crawler.options import check
from crawler.reasons import Reason
from crawler.settings import CrawlSettings
from crawler.store.frontier import Job
from crawler.store.opening import connect
from crawler.store.pages import StoredPage, unpack_details


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """A URL that answered 200 with HTML or a document."""

    url: str
    title: str
    depth: int  # Links from the start page, by the shortest way known so far.
    noindex: bool
    canonical: str | None  # If it names a URL other than its own.
    images: tuple[str, ...]


async def crawl(url: str, **settings: Any) -> AsyncGenerator[Page, None]:
    """Yields each page as it is read, and waits while the caller is busy. Keywords are the config file's keys."""
    checked = check(CrawlSettings, {**settings, "url": url})
    pages: asyncio.Queue[Page | None] = asyncio.Queue(maxsize=1)

    async def produce() -> None:
        with closing(connect(None)) as db:
            async with open_site(checked) as site:
                crawling = Crawl(site, db)
                await crawling.begin()

                async def hand_out(job: Job, page: StoredPage, outcome: Reason) -> None:
                    if outcome is Reason.SOFT_404:
                        return
                    scope, details, canonical = site.scope, unpack_details(page.details), page.canonical
                    found = Page(
                        url=scope.loc(job.path),
                        title=details.title,
                        depth=crawling.frontier.depths[job.id],
                        noindex=outcome is Reason.NOINDEX,
                        canonical=scope.loc(canonical) if canonical and canonical.startswith("/") else canonical,
                        images=tuple(map(scope.publicly, details.images)),
                    )
                    await pages.put(found)

                await crawling.run(Watchers(page=hand_out))

    async def produce_then_end() -> None:
        try:
            await produce()
        except Exception:
            await pages.put(None)
            raise
        await pages.put(None)

    producer = asyncio.create_task(produce_then_end())
    try:
        while page := await pages.get():
            yield page
        await producer
    finally:
        producer.cancel()
        await asyncio.gather(producer, return_exceptions=True)
