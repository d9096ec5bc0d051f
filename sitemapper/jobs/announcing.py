"""Announcing a publication to whatever the settings name. What fails is left for the next run."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path

from crawler.errors import InputError, SiteError
from crawler.threads import in_thread
from crawler.urls.robots import MAX_ROBOTS_BYTES
from sitemapper.downloads import direct_download
from sitemapper.errors import AbsentError, AnnounceError, PublishError
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import state_path, states_of_folder
from sitemapper.state.open import holding, reading

log = logging.getLogger(__name__)


def check_ahead(settings: Settings) -> None:
    """A wrong key file should not come to light after hours of crawling."""
    if settings.search_console_key:
        from sitemapper.announce.search_console import read_account

        read_account(Path(settings.search_console_key))


async def announce(
    ledger: Ledger,
    settings: Settings,
    crawled_origin: str | None = None,
    *,
    again: bool = False,
    old_origins: Iterable[str] = (),
) -> tuple[list[str], list[str]]:
    """What was done and what failed, as sentences.

    `crawled_origin` may be a copy of the site. `again` tells Search Console even if it knows these files.
    `old_origins` are where the site was until this run.
    """
    publication = ledger.record.publication
    if not publication or not settings.announces:
        return [], []
    import aiohttp

    from crawler.fetch.access import Access, system_tls
    from sitemapper.announce import exchange, indexnow, robots, search_console

    access, origin, indexes = Access(settings), publication.origin, publication.indexes

    async def update_robots(file: str) -> str | None:
        if not Path(file).exists():
            # A copy's own robots.txt is ignored because it is not the site's.
            asked = origin if settings.ignore_robots else crawled_origin or origin
            served = await in_thread(_served_robots_txt, asked, Path(file), settings)
            if robots.is_generated(Path(file), served, indexes):
                return None
        added = [robots.add_sitemap_line(Path(file), url) for url in indexes]
        return f"Added the Sitemap: line to {file}." if any(added) else None

    async def tell_indexnow(key: str) -> str | None:
        def accepted(urls: list[str]) -> None:
            ledger.unannounced.remove(urls)
            ledger.db.commit()

        # A key file speaks only for the URLs in and under its own folder.
        folder, root = indexes[0].rpartition("/")[0] + "/", origin + "/"
        is_covered = folder == root or (
            folder.startswith(root) and all(url.startswith(folder) for url in ledger.unannounced.urls(origin))
        )
        if Path(settings.out).is_dir():
            indexnow.write_key_file(Path(settings.out), key)
        if folder != root and not ledger.is_all_under(folder):
            await indexnow.warn_unless_key_is_at_root(client, key, origin)
        send = partial(
            indexnow.announce_changes, client, endpoint=settings.indexnow_endpoint, key=key, accepted=accepted
        )
        sent = await send(key_url=f"{folder if is_covered else root}{key}.txt", urls=ledger.unannounced.urls(origin))
        for old in old_origins:
            try:
                sent += await send(key_url=f"{old}/{key}.txt", urls=ledger.unannounced.urls(old))
            except AnnounceError:  # Most old hosts redirect the key file too.
                log.warning("IndexNow did not get the old addresses on %s, which must serve the key file itself.", old)
        return f"Sent {sent:,} URL{'s' * (sent != 1)} to IndexNow." if sent else None

    async def tell_search_console(key_file: str) -> str | None:
        if ledger.record.is_search_console_told and not again:
            return None
        site = settings.search_console_property or origin + "/"
        for url in indexes:
            await search_console.submit_sitemap(client, key_file=Path(key_file), site_property=site, sitemap_url=url)
        ledger.amend(is_search_console_told=True)
        ledger.db.commit()
        return f"Submitted the sitemap to Search Console for {site}."

    steps: list[tuple[str | None, Callable[[str], Awaitable[str | None]]]] = [
        (settings.update_robots, update_robots),
        (settings.indexnow_key, tell_indexnow),
        (settings.search_console_key, tell_search_console),
    ]
    done, failed = [], []
    # The site's credentials stay out of this session, and --insecure is not meant for Google.
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=access.tls or system_tls()),
        headers={"User-Agent": settings.user_agent},
        timeout=aiohttp.ClientTimeout(total=settings.timeout),
    ) as session:
        client = exchange.Client(session, access.proxy_for)
        for setting, step in steps:
            try:
                if setting and (result := await step(setting)):
                    done.append(result)
            except AnnounceError as error:
                failed.append(str(error))
    return done, failed


def _served_robots_txt(origin: str, file: Path, settings: Settings) -> str:
    """Empty only if the site says that it has none."""
    if settings.folder and not settings.ignore_robots:
        built = settings.folder / "robots.txt"
        return built.read_text("utf-8", "replace") if built.is_file() else ""
    url = origin + "/robots.txt"
    try:
        with direct_download(url, settings)(url) as stream:
            return stream.read(MAX_ROBOTS_BYTES).decode(errors="replace")
    except AbsentError:
        return ""
    except (SiteError, PublishError) as error:
        raise AnnounceError(
            f"{file} was not made, since it might hide rules that the site serves. If the site has none, "
            f"make it yourself, as an empty file. {error}"
        ) from None


async def submit(settings: Settings, *, everything: bool) -> tuple[list[str], list[str]]:
    if not settings.announces:
        raise InputError("Nothing to submit to. Give --indexnow-key or --search-console-key, or set it in the config.")
    check_ahead(settings)
    with holding(_published_state(settings), None) as db:
        ledger = Ledger(db)
        if everything and settings.indexnow_key:
            ledger.unannounced.add_all_published()
        return await announce(ledger, settings, again=True)


def _published_state(settings: Settings) -> Path:
    # The state of another folder would announce another site.
    for path in states_of_folder(settings):
        if not settings.url or path == state_path(settings, settings.start_url):
            with reading(path) as db:
                if Ledger(db).record.publication:
                    return path
    raise InputError(
        f"No sitemap is on record for {settings.state or settings.out}. "
        "Run `sitemapper crawl` or `sitemapper build` first, and give the same --out or --state here."
    )
