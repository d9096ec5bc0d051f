"""Every URL of the latest crawl, and whether it is listed, from the state alone."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from msgspec import Struct

from crawler.errors import InputError
from crawler.reasons import Reason
from crawler.result import CrawlResult, UrlResult, load_result
from crawler.store import Database
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity
from sitemapper.settings import Settings
from sitemapper.state.history import History, Placement, Placements
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import existing_states, states_of_site
from sitemapper.state.open import reading

log = logging.getLogger(__name__)


class PageRow(Struct, frozen=True, kw_only=True):
    """Field names are the columns of `pages`, and the keys of `pages --json`."""

    url: str
    listed: bool
    reason: str
    detail: str | None
    status: int | None
    title: str
    depth: int | None
    lastmod: str | None
    change: str | None
    linked_from: str | None
    rule: str


class SiteRecord:
    """What a state knows of a site: its latest crawl, unless `build` has published since, and its sitemap."""

    def __init__(self, db: Database, scope: Scope, crawl: CrawlResult | None) -> None:
        self.scope, self.crawl, self.ledger, self.placements = scope, crawl, Ledger(db), Placements(db)
        self.is_unpublished = self.crawl is not None and History(db).is_latest_unpublished()

    def why(self, path: str, placement: Placement) -> UrlResult:
        if not path.startswith("/"):
            return UrlResult(path, Reason.OFF_SITE)  # It was published before the site moved.
        if self.crawl:
            return self.crawl.why(path)
        if placement.is_published:
            return UrlResult(path, Reason.OK)
        return UrlResult(path, Reason.UNLINKED, "not in the list that the sitemap was built from")

    def would_list(self, result: UrlResult, placement: Placement) -> bool:
        """Whether the URL is in the sitemap once the latest crawl is published."""
        if not self.is_unpublished:
            return placement.is_published
        stays = placement.is_published and (result.is_failing or result.reason is Reason.NOT_REACHED)
        return result.reason is Reason.OK or stays

    def detail(self, result: UrlResult) -> str | None:
        """The other URL that the reason speaks of, or else the words or the pattern that go with it."""
        return self.scope.target_loc(result.target) if result.target else result.detail or result.pattern


def load_site(db: Database) -> SiteRecord | None:
    """None if nothing was crawled or published yet."""
    if crawl := load_result(db):
        return SiteRecord(db, crawl.scope, crawl)
    publication = Ledger(db).record.publication
    return SiteRecord(db, Scope(publication.origin, publication.origin), None) if publication else None


def no_record(settings: Settings) -> InputError:
    return InputError(
        f"No crawl of that site is on record{f' in {settings.state}' if settings.state else ''}. "
        "Run `sitemapper crawl` first, and give the same --state, --out or --config here."
    )


@contextmanager
def open_site(settings: Settings) -> Iterator[SiteRecord]:
    """The site that the settings name or, if they name none, the one that was crawled last."""
    # A crawl may have been redirected to another host, and then only the state's name tells.
    named = states_of_site(settings) if settings.url and not settings.state else []
    for state in existing_states(settings):
        with reading(state) as db:
            site = load_site(db)
            if site and (not settings.url or state in named or site.scope.locate(settings.start_url)):
                yield site
                return
    raise no_record(settings)


@contextmanager
def list_pages(settings: Settings, reasons: Sequence[Reason] = ()) -> Iterator[Iterator[PageRow]]:
    """The rows are read from the state as they are asked for."""
    with open_site(settings) as site:
        if site.is_unpublished:
            log.warning("The last run published nothing, so `listed` and `change` say what the crawl would do.")
        yield _rows(site, reasons)


def _rows(site: SiteRecord, reasons: Sequence[Reason]) -> Iterator[PageRow]:
    met = site.crawl.urls(*reasons) if site.crawl else ()
    pairs = chain(
        ((result, site.placements.of(identity(result.path))) for result in met),
        ((site.why(key, placement), placement) for key, placement in site.placements.not_met()),
    )
    for result, placement in pairs:
        listed = site.would_list(result, placement)
        change = _change_to_come(placement, listed) if site.is_unpublished else placement.change
        if not reasons or result.reason in reasons:
            yield PageRow(
                url=placement.loc or site.scope.target_loc(result.path),
                listed=listed,
                reason=result.reason.value,
                detail=site.detail(result),
                status=result.status,
                title=result.title,
                depth=result.depth,
                lastmod=placement.lastmod,
                change=change,
                linked_from=result.linked_from and site.scope.loc(result.linked_from),
                rule=result.rule or result.reason.value,
            )


def _change_to_come(placement: Placement, would_list: bool) -> str | None:
    if would_list != placement.is_published:
        return "added" if would_list else "removed"
    return "changed" if would_list and placement.is_edited else None
