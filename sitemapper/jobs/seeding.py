"""What a crawl starts from beside its start page: the last sitemap, an adopted one, and --seed."""

import logging
from collections import Counter
from itertools import islice

from crawler.engine.crawl import Crawl, Seed
from crawler.errors import InputError, SiteError
from crawler.fetch.tracing import MAX_HOSTS, Host, Tracer, Trail
from crawler.reasons import FAILURES, Reason
from crawler.threads import in_thread, interruptible
from crawler.urls.spelling import readable
from sitemapper.downloads import crawl_download, direct_download
from sitemapper.publish.adopt import Adoption
from sitemapper.publish.moves import Moves
from sitemapper.settings import Settings
from sitemapper.state.adopted import AdoptedUrls
from sitemapper.state.ledger import Ledger

log = logging.getLogger(__name__)

_SAMPLE = 100  # If none of so many leads here, the sitemap is not this site's, and its host is left in peace.


async def add_seeds(crawl: Crawl, ledger: Ledger, adoption: Adoption | None, settings: Settings) -> None:
    # Published pages stay while they qualify, linked or not, and removed ones get their chance to return.
    kind = Seed.IF_LINKED if settings.drop_unlinked else Seed.KNOWN
    await in_thread(crawl.add_known, interruptible(ledger.known_urls()), kind)
    if adoption:
        await in_thread(crawl.add_known, interruptible(adoption.urls.all()), kind)
        await _trace_old_host(crawl, adoption.urls, Moves(ledger.db), settings)
    scope = crawl.scope
    for source in settings.seed:
        from sitemapper.formats.read.discovery import is_web_page
        from sitemapper.url_lists.addresses import read_urls

        # The crawl's own fetcher would take a public address to mean the copy.
        is_on_copy = not settings.folder and source.startswith(scope.origin + "/")
        is_elsewhere = settings.public_url and not is_on_copy
        download = direct_download(source, settings) if is_elsewhere else crawl_download(crawl)
        # The site's own address stands for its sitemaps.
        is_inner = (path := scope.locate(source)) not in (None, "/", scope.folder, "/robots.txt")
        if path and is_inner and await in_thread(is_web_page, source, download):
            crawl.add_seed(path, Seed.WANTED)
            continue
        urls = read_urls(source, scope.origin, download, scope.folder)
        ours, foreign = await in_thread(crawl.add_seeds, interruptible(urls), Seed.WANTED)
        if foreign:
            log.warning(
                "%s of the %s URLs in %s are not on %s, and are skipped.%s",
                f"{foreign:,}",
                f"{ours + foreign:,}",
                readable(source),
                readable(scope.public_origin),
                "" if ours else " If they are the site's public address, give that as --public-url.",
            )


async def _trace_old_host(crawl: Crawl, adopted: AdoptedUrls, moves: Moves, settings: Settings) -> None:
    """If the adopted sitemap is that of the site's old host, asks that host where each of its URLs has gone."""
    if not (origins := adopted.other_origins(MAX_HOSTS)):
        return
    scope, outcomes = crawl.scope, Counter[Reason | None]()

    def note(url: str, trail: Trail) -> None:
        outcomes[trail.reason] += 1
        if trail.reason is None and not trail.is_temporary:
            moves.add_arrival(url, trail.end)
            crawl.add_seeds([trail.end], Seed.KNOWN)

    host, urls = readable(origins[0]), adopted.elsewhere()
    async with Tracer(settings, scope, Host(crawl.fetcher, crawl.robots), origins) as tracer:
        await tracer.trace_all(islice(urls, _SAMPLE), note)
        if outcomes[None]:
            await tracer.trace_all(urls, note)
        elif not outcomes.keys() <= FAILURES | {Reason.ROBOTS}:
            raise InputError(
                f"The adopted sitemap lists no URL on {readable(scope.public_origin)}, and those on {host} do not "
                "redirect there. If that is the site's public address, give it as --public-url. If the site has "
                "moved, set up the redirects first."
            )
    unknown = adopted.count_elsewhere() - sum(n for reason, n in outcomes.items() if reason not in FAILURES)
    if not outcomes[None] or (unknown and not settings.force):
        cause = next((reason for reason in outcomes if reason in (*FAILURES, Reason.ROBOTS)), Reason.NOT_REACHED)
        raise SiteError(
            f"Nothing was adopted, because the old host {host} could not be asked where all its pages went: "
            f"{cause.explain()}. Their dates would be lost. Try again when it answers"
            + (", or add --force to adopt the rest." if outcomes[None] else ", or leave out --adopt.")
        )
