"""Why a URL is or is not listed, from the state alone."""

from msgspec import Struct

from crawler.errors import InputError
from crawler.reasons import Reason, remedy
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED
from crawler.store.lifecycle import stored_scope
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope, typed_url
from crawler.urls.spelling import identity
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import existing_states
from sitemapper.state.opening import reading


class Explanation(Struct, frozen=True, kw_only=True):
    """Field names are the keys of `explain --json`."""

    url: str
    listed: bool
    reason: str
    message: str
    path: list[str] = []  # From the start page to this one; empty if no links lead here.
    status: int | None = None
    lastmod: str | None = None
    chunk: int | None = None


def explain(address: str, settings: Settings) -> Explanation:
    """`address` is a URL, or a path on the site."""
    url = None if address.startswith("/") else typed_url(address, "The URL")
    known_sites = []
    for state in existing_states(settings):
        with reading(state) as db:
            if scope := _scope_of(db):
                if path := scope.locate(url or scope.origin + address):
                    return _explain(db, scope, path)
                known_sites.append(scope.public_origin)
    if url and known_sites and settings.state:
        message = f"It is on another site; this state is of {known_sites[0]}."
        return Explanation(url=url, listed=False, reason=Reason.OFF_SITE.value, message=message)
    raise InputError(
        f"No crawl of that site is on record{f' in {settings.state}' if settings.state else ''}. "
        "Run `sitemapper crawl` first, and give the same --state, --out or --config here."
    )


def _scope_of(db: Database) -> Scope | None:
    publication = Ledger(db).record.publication
    return stored_scope(db) or (Scope(publication.origin, publication.origin) if publication else None)


def _explain(db: Database, scope: Scope, path: str) -> Explanation:
    key = identity(path)
    published = db.execute("SELECT loc, lastmod, chunk FROM published WHERE key = ?", (key,)).fetchone()
    loc, lastmod, chunk = published or (None, None, None)
    visit = db.execute("SELECT id, path, depth, reason, status, detail FROM results WHERE key = ?", (key,)).fetchone()
    url_id, path, depth, value, status, detail = visit or (None, path, UNLINKED, None, None, None)
    reason = Reason(value) if value else _reason_if_unmet(db, scope, path, is_listed=bool(published))
    if reason is Reason.ROBOTS:
        detail = Robots(db.recall("robots.txt")).rule_against(path)
    elif detail and detail.startswith("/") and reason is not Reason.TRAP:
        detail = scope.loc(detail)
    message = _message(reason, detail, is_listed=bool(published))
    if not db.value("SELECT 1 FROM visits"):
        message = f"It is {'' if published else 'not '}in the list that the sitemap was built from."
    return Explanation(
        url=loc or scope.loc(path),
        listed=bool(published),
        reason=reason.value,
        message=message,
        path=[scope.loc(step) for step in _way_to(db, url_id)] if depth < UNLINKED else [],
        status=status,
        lastmod=lastmod,
        chunk=chunk,
    )


def _reason_if_unmet(db: Database, scope: Scope, path: str, *, is_listed: bool) -> Reason:
    if not scope.contains(path):
        return Reason.OUT_OF_SCOPE
    if not Robots(db.recall("robots.txt") or "").allows(path):
        return Reason.ROBOTS
    if db.value("SELECT 1 FROM visits WHERE outcome IS NULL"):
        return Reason.NOT_REACHED
    return Reason.OK if is_listed and not db.value("SELECT 1 FROM visits") else Reason.UNLINKED


def _message(reason: Reason, detail: str | None, *, is_listed: bool) -> str:
    if is_listed and reason is not Reason.OK:
        return f"It was published earlier. In the latest crawl, {reason.explain(detail)}."
    sentence = reason.sentence(detail)
    if reason is Reason.OK:
        return sentence if is_listed else f"{sentence} The latest crawl was not published."
    return sentence if reason in (Reason.CANONICAL, Reason.NOT_A_PAGE) else f"{sentence} {remedy(reason)}".rstrip()


def _way_to(db: Database, url_id: int | None) -> list[str]:
    steps = []
    while url_id is not None:
        path, url_id = db.execute("SELECT path, parent FROM results WHERE id = ?", (url_id,)).fetchone()
        steps.append(path)
    return steps[::-1]
