"""Every URL of the latest crawl, and whether it is listed, from the state alone."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain

from msgspec import Struct

from crawler.errors import InputError
from crawler.options import did_you_mean
from crawler.reasons import JUDGED, Reason
from crawler.result import CrawlResult, KindCount, UrlResult, count_kinds, load_result
from crawler.store import Database
from crawler.urls.kinds import Kinds
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, readable, split_origin
from sitemapper.publish.summary import KindRow
from sitemapper.settings import Settings
from sitemapper.state.history import History, Placement, Placements
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import existing_states, site_of, states_of_folder, states_of_site
from sitemapper.state.open import reading

log = logging.getLogger(__name__)

_ONE_OF_SEVERAL = "This is the latest of several crawls, that of %s in %s. For another, give its URL and --out."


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
    address: str  # The URL, decoded.
    kind: str
    rule: str


class SiteRecord:
    """What a state knows of a site: its latest crawl, unless `build` has published since, and its sitemap."""

    def __init__(self, db: Database, scope: Scope, crawl: CrawlResult | None) -> None:
        self.scope, self.crawl, self.ledger, self.placements = scope, crawl, Ledger(db), Placements(db)
        self.is_unpublished = self.crawl is not None and History(db).is_latest_unpublished()

    def urls(self, reasons: Sequence[Reason], *, only_doubts: bool) -> Iterator[UrlResult]:
        """Those that the crawl met, and then the others that a sitemap has or had. No reasons means all."""
        crawl = self.crawl
        if only_doubts:
            judged = crawl.urls(*JUDGED) if crawl else ()
            urls: Iterable[UrlResult] = (url for url in judged if crawl and is_doubt(url, crawl, self.ledger))
        else:
            urls = chain(crawl.urls(*reasons) if crawl else (), self._not_met())
        return (url for url in urls if not reasons or url.reason in reasons)

    def _not_met(self) -> Iterator[UrlResult]:
        return (self.why(key, placement) for key, placement in self.placements.not_met())

    def kind(self, url: UrlResult) -> str:
        if self.crawl and url.reason not in (Reason.UNLINKED, Reason.OFF_SITE):
            return self.crawl.kind(url.path, url.reason)
        return self._kinds_not_met.of(_path(url), url.reason)

    @cached_property
    def _kinds_not_met(self) -> Kinds:
        return Kinds((_path(url), url.reason) for url in self._not_met())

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
        is_listed = placement.is_published or placement.is_being_adopted
        stays = is_listed and (result.is_failing or result.reason is Reason.NOT_REACHED)
        return result.reason is Reason.OK or stays

    def detail(self, result: UrlResult) -> str | None:
        """The other URL that the reason speaks of, or else the words or the pattern that go with it."""
        return self.scope.target_loc(result.target) if result.target else result.detail or result.pattern


def _path(url: UrlResult) -> str:
    return url.path if url.path.startswith("/") else split_origin(url.path)[1]


@contextmanager
def open_site(settings: Settings, url: str | None = None) -> Iterator[SiteRecord]:
    """The latest crawl that fits --state, --out and `url`, which by default is that of the settings."""
    # A crawl may have been redirected to another host, and then only the state's name tells.
    named = states_of_site(settings) if settings.url and not settings.state and not url else []
    url = url or (settings.url and settings.start_url)
    states = states_of_folder(settings) if settings.is_out_named else existing_states(settings)
    if not url:  # In a project's own folder, its site comes before one that was crawled later.
        here = set(map(site_of, states_of_folder(settings)))
        states.sort(key=lambda state: site_of(state) not in here)
    for state in states:
        with reading(state) as db:
            site = _load_site(db)
            if site and (not url or state in named or site.scope.locate(url)):
                if any(other != state and (not url or site_of(other) == site_of(state)) for other in states):
                    log.warning(_ONE_OF_SEVERAL, readable(site.scope.public_origin), state)
                yield site
                return
    place = settings.state or (settings.out if settings.is_out_named else "")
    raise InputError(
        f"No crawl of that site is on record{place and f' for {place}'}. "
        "Run `sitemapper crawl` first, and give the same --state, --out or --config here."
    )


def _load_site(db: Database) -> SiteRecord | None:
    """None if nothing was crawled or published yet."""
    if crawl := load_result(db):
        return SiteRecord(db, crawl.scope, crawl)
    publication = Ledger(db).record.publication
    return SiteRecord(db, Scope(publication.origin, publication.origin), None) if publication else None


@contextmanager
def list_pages(settings: Settings, reasons: Iterable[str] = (), *, doubts: bool = False) -> Iterator[Iterator[PageRow]]:
    """The rows are read from the state as they are asked for."""
    wanted = _reasons(reasons)
    with open_site(settings) as site:
        if site.is_unpublished:
            log.warning("The last run published nothing, so `listed` and `change` say what the crawl would do.")
        yield (_row(site, result) for result in site.urls(wanted, only_doubts=doubts))


def list_kinds(settings: Settings, reasons: Iterable[str] = (), *, doubts: bool = False) -> list[KindRow]:
    """The rows of `list_pages`, counted by kind and reason."""
    wanted = _reasons(reasons)
    with open_site(settings) as site:
        urls = site.urls(wanted, only_doubts=doubts)
        return kind_rows(count_kinds((site.kind(url), url.reason, url.path) for url in urls), site.scope)


def kind_rows(kinds: Iterable[KindCount], scope: Scope) -> list[KindRow]:
    return [KindRow(it.kind, it.reason.value, it.count, scope.target_loc(it.example)) for it in kinds]


def is_doubt(url: UrlResult, crawl: CrawlResult, ledger: Ledger) -> bool:
    is_named = crawl.is_seed(url.path) or ledger.old_sitemap.has(identity(url.path))
    return crawl.is_doubt(url.path, url.reason, is_named=is_named)


def _reasons(given: Iterable[str]) -> list[Reason]:
    names = [name.strip().lower().replace("-", "_") for each in given for name in each.split(",")]
    for name in set(names) - set(Reason):
        hint = did_you_mean(name, Reason) or f" The reasons are {', '.join(Reason)}."
        raise InputError(f"--reason {name!r} is not a reason.{hint}")
    return list(map(Reason, names))


def _row(site: SiteRecord, result: UrlResult) -> PageRow:
    placement = site.placements.of(identity(result.path) if result.path.startswith("/") else result.path)
    listed, url = site.would_list(result, placement), placement.loc or site.scope.target_loc(result.path)
    return PageRow(
        url=url,
        listed=listed,
        reason=result.reason.value,
        detail=site.detail(result),
        status=result.status,
        title=result.title,
        depth=result.depth,
        lastmod=placement.lastmod,
        change=_change_to_come(placement, listed) if site.is_unpublished else placement.change,
        linked_from=result.linked_from and site.scope.loc(result.linked_from),
        address=readable(url),
        kind=site.kind(result),
        rule=result.rule or result.reason.value,
    )


def _change_to_come(placement: Placement, would_list: bool) -> str | None:
    if would_list != (placement.is_published or placement.is_being_adopted):
        return "added" if would_list else "removed"
    return "changed" if would_list and placement.is_edited else None
