"""Why a URL is or is not listed, from the state alone."""

from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from crawler import clock
from crawler.reasons import MEMBERS_ONLY, RULE_MEANINGS, Reason, remedy
from crawler.result import CrawlResult, EditEvidence, UrlResult
from crawler.urls.robots import Agent
from crawler.urls.scope import typed_url
from crawler.urls.spelling import identity
from sitemapper.jobs.inspecting import SiteRecord, open_site
from sitemapper.publish.news import NewsDesk
from sitemapper.publish.write import chunk_named
from sitemapper.settings import Settings
from sitemapper.state.history import Placement


class Ignored(Struct, frozen=True):
    """A change that moved no date."""

    text: str
    why: str


class Explanation(Struct, frozen=True, kw_only=True):
    """Field names are the keys of `explain --json`."""

    url: str
    listed: bool
    would_be_listed: bool = False  # Differs from `listed` only if the latest crawl was not published.
    reason: str
    rule: str = ""  # The name of the rule that gave the reason.
    message: str
    path: list[str] = []  # From the start page to this one; empty if no links lead here.
    status: int | None = None
    lastmod: str | None = None
    file: str | None = None  # The sitemap file that lists it.
    chunk: int | None = None  # The number in that file's name.
    edit: str | None = None  # A few words of the last edit that a crawl saw.
    edited_at: datetime | None = None
    ignored: list[Ignored] = []  # When the page last differed.
    news: str | None = None  # Why it is or is not in the news sitemap. None if it is not listed, or no news is wanted.


def explain(address: str, settings: Settings) -> Explanation:
    """`address` is a URL, or a path on the site."""
    url = None if address.startswith("/") else typed_url(address, "The URL")
    # A state that is named answers even for a URL on another site.
    with open_site(replace(settings, url="")) if settings.state else open_site(settings, url) as site:
        url = url or site.scope.origin + address
        if path := site.scope.locate(url):
            return _explain(site, path)
        message = f"It is on another site; this state is of {site.scope.public_origin}."
        return Explanation(url=url, listed=False, reason=Reason.OFF_SITE.value, message=message)


def _explain(site: SiteRecord, path: str) -> Explanation:
    placement = site.placements.of(identity(path))
    result = site.why(path, placement)
    edits = site.crawl.edits(path) if site.crawl else EditEvidence()
    return Explanation(
        url=placement.loc or site.scope.loc(result.path),
        listed=placement.is_published,
        would_be_listed=site.would_list(result, placement),
        reason=result.reason.value,
        rule=result.rule or result.reason.value,
        message=_message(site, result, placement) + _removal_note(site, path),
        path=[site.scope.loc(step) for step in site.crawl.way_to(path)] if site.crawl else [],
        status=result.status,
        lastmod=placement.lastmod,
        file=_file_of(site, placement),
        chunk=placement.chunk,
        edit=edits.edit,
        edited_at=datetime.fromtimestamp(edits.edited_at, UTC) if edits.edited_at else None,
        ignored=[Ignored(text, why) for why, text in edits.ignored],
        news=_news(site, path),
    )


def _news(site: SiteRecord, path: str) -> str | None:
    listing, rules = site.ledger.published(identity(path)), site.ledger.record.news_rules
    if listing and (published := listing.entry.news):
        return f'It is news of {published.name}, under the headline "{published.title}".'
    if not (listing and rules and site.crawl and (page := site.crawl.page(listing.key))):
        return None
    if isinstance(news := NewsDesk(rules).news(page.path, page.details, clock.moment()), str):
        return f"It is no news: {news}."
    if not site.crawl.robots.allows(page.path, Agent.GOOGLEBOT_NEWS):
        return "It is no news: robots.txt forbids it to Googlebot-News."
    return "It is an article, but was no news when the sitemap was last published."


def _removal_note(site: SiteRecord, path: str) -> str:
    """Later crawls may no longer meet the URL, and then only the ledger knows why it went."""
    if not (removal := site.ledger.removal(identity(path))):
        return ""
    day = datetime.fromtimestamp(removal.since, UTC).date()
    return f" It was removed from the sitemap on {day}{f' ({removal.reason})' if removal.reason else ''}."


def _file_of(site: SiteRecord, placement: Placement) -> str | None:
    names = (name for name in site.ledger.files.latest_changes() if ".xml" in name)
    return next((name for name in names if chunk_named(name) == (placement.section, placement.chunk)), None)


def _message(site: SiteRecord, result: UrlResult, placement: Placement) -> str:
    reason, detail, is_listed = result.reason, site.detail(result), placement.is_published
    if not site.crawl:
        return f"It is {'' if is_listed else 'not '}in the list that the sitemap was built from."
    if is_listed and reason is not Reason.OK:
        return f"It was published earlier. In the latest crawl, {reason.explain(detail)}."
    sentence = reason.sentence(detail)
    if because := RULE_MEANINGS.get(result.rule):
        sentence = f"{'Most likely, ' + reason.explain(detail) + '.' if result.rule == 'no_tries' else sentence} "
        sentence += f"Rule {result.rule}: {because}."
    if reason in (Reason.UNLINKED, Reason.NOT_REACHED, Reason.NOT_FOUND) and (other := site.crawl.respelt(result.path)):
        return f"{sentence} The site has it in another spelling: {site.scope.loc(other)}"
    if result.pattern:
        return f"{sentence} If these are real pages, add --always-list '{result.pattern}'."
    if reason is Reason.UNLINKED and (in_the_way := _excluded_in_the_way(site, site.crawl, result.path)):
        return f"{sentence} {in_the_way} To follow a page's links without listing it, use --unlist, not --exclude."
    if detail == MEMBERS_ONLY:
        return f"{sentence} To list it anyway, add --always-list."
    if reason is Reason.OK and not is_listed:
        cause = (
            "The latest crawl was not published."
            if site.is_unpublished
            else "Yet the sitemap lacks it; a transform may have dropped it."
        )
        return f"{sentence} {cause}"
    return sentence if reason in (Reason.CANONICAL, Reason.NOT_A_PAGE) else f"{sentence} {remedy(reason)}".rstrip()


def _excluded_in_the_way(site: SiteRecord, crawl: CrawlResult, path: str) -> str | None:
    if known := crawl.excluded_page_before(path):
        return f"{site.scope.loc(known)} linked to it, but is now excluded."
    if some := next(crawl.urls(Reason.EXCLUDED), None):
        return f"Excluded pages such as {site.scope.loc(some.path)} were not read, and one of them may link to it."
    return None
