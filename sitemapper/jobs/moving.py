"""Adopting the sitemap of the site's old host: asking that host where each of its URLs has gone."""

from collections import Counter
from itertools import islice

from crawler.engine.crawl import Crawl, Seed
from crawler.errors import InputError, SiteError
from crawler.fetch.tracing import MAX_HOSTS, Host, Tracer, Trail
from crawler.reasons import FAILURES, Reason
from crawler.urls.spelling import readable
from sitemapper.settings import Settings
from sitemapper.state.ledger import AdoptedUrls
from sitemapper.state.moves import MoveTable

_SAMPLE = 100  # If none of so many leads here, the sitemap is not this site's, and its host is left in peace.


async def trace_old_host(crawl: Crawl, adopted: AdoptedUrls, moves: MoveTable, settings: Settings) -> None:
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
