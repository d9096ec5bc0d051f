"""Announcing a publication to whatever the settings name. What fails is left for the next run."""

from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from crawler.errors import InputError
from crawler.store.database import Database
from crawler.urls.spelling import split_origin
from sitemapper.errors import AnnounceError
from sitemapper.settings import Settings
from sitemapper.state.location import existing_states, state_path
from sitemapper.state.opening import holding, reading

_BATCH = 10_000


def is_configured(settings: Settings) -> bool:
    return bool(settings.update_robots or settings.indexnow_key or settings.search_console_key)


def check_ahead(settings: Settings) -> None:
    """A wrong key file should not come to light after hours of crawling."""
    if settings.search_console_key:
        from sitemapper.announce.search_console import check_key_file

        check_key_file(Path(settings.search_console_key))


async def announce(db: Database, settings: Settings, *, again: bool = False) -> tuple[list[str], list[str]]:
    """What was done and what failed, as sentences. `again` tells Search Console even if it knows these files."""
    if not is_configured(settings):
        return [], []
    import aiohttp

    from crawler.fetch.access import Access
    from sitemapper.announce import indexnow, robots, search_console

    publication, access = db.recall("publication"), Access(settings)
    origin, indexes = publication["origin"], publication["indexes"]

    async def update_robots(file: str) -> str | None:
        added = [robots.add_sitemap_line(Path(file), url) for url in indexes]
        return f"Added the Sitemap: line to {file}." if any(added) else None

    async def tell_indexnow(key: str) -> str | None:
        def accepted(urls: list[str]) -> None:
            db.executemany("DELETE FROM unannounced WHERE loc = ?", zip(urls))
            db.commit()

        if Path(settings.out).is_dir():
            indexnow.write_key_file(Path(settings.out), key)
        # The key file must be on the site itself, even if the sitemap is served from elsewhere.
        folder = indexes[0].rpartition("/")[0] if split_origin(indexes[0])[0] == origin else origin
        sent = await indexnow.announce_changes(
            session,
            endpoint=settings.indexnow_endpoint,
            key=key,
            key_url=f"{folder}/{key}.txt",
            urls=_unannounced(db, origin),
            accepted=accepted,
            proxy_for=access.proxy_for,
        )
        return f"Sent {sent:,} URL{'s' * (sent != 1)} to IndexNow." if sent else None

    async def tell_search_console(key_file: str) -> str | None:
        if db.recall("search console is told") and not again:
            return None
        site = settings.search_console_property or origin + "/"
        for url in indexes:
            await search_console.submit_sitemap(
                session, key_file=Path(key_file), site_property=site, sitemap_url=url, proxy_for=access.proxy_for
            )
        db.remember("search console is told", True)
        db.commit()
        return f"Submitted the sitemap to Search Console for {site}."

    steps: list[tuple[str | None, Callable[[str], Awaitable[str | None]]]] = [
        (settings.update_robots, update_robots),
        (settings.indexnow_key, tell_indexnow),
        (settings.search_console_key, tell_search_console),
    ]
    done, failed = [], []
    # The site's credentials stay out of this session, and --insecure is not meant for Google.
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=access.tls or True),
        headers={"User-Agent": settings.user_agent},
        timeout=aiohttp.ClientTimeout(total=settings.timeout),
    ) as session:
        for setting, step in steps:
            try:
                if setting and (result := await step(setting)):
                    done.append(result)
            except AnnounceError as error:
                failed.append(str(error))
    return done, failed


def _unannounced(db: Database, origin: str) -> Iterator[str]:
    """In pages, since rows are deleted as they are accepted. A key speaks for one origin, so others are passed over."""
    after, end = origin, origin + "0"  # The character after the slash.
    query = "SELECT loc FROM unannounced WHERE loc > ? AND loc < ? ORDER BY loc LIMIT ?"
    while page := list(db.column(query, (after, end, _BATCH))):
        yield from (loc for loc in page if loc.startswith(origin + "/"))
        after = page[-1]


async def submit(settings: Settings, *, everything: bool) -> tuple[list[str], list[str]]:
    if not is_configured(settings):
        raise InputError("Nothing to submit to. Give --indexnow-key or --search-console-key, or set it in the config.")
    check_ahead(settings)
    with holding(_published_state(settings), None) as db:
        if everything and settings.indexnow_key:
            db.execute("INSERT OR IGNORE INTO unannounced SELECT loc, strftime('%s') FROM published")
        return await announce(db, settings, again=True)


def _published_state(settings: Settings) -> Path:
    # The state of another folder would announce another site.
    name = state_path(settings, settings.url or "site").name
    ending = name if settings.url or settings.state else name[name.rindex("-") :]
    for path in existing_states(settings):
        if path.name.endswith(ending):
            with reading(path) as db:
                if db.recall("publication"):
                    return path
    raise InputError(
        f"No sitemap is on record for {settings.state or settings.out}. "
        "Run `sitemapper crawl` or `sitemapper build` first, and give the same --out or --state here."
    )
