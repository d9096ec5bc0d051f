"""Finding a site's own session parameters: their value differs between two visitors while the pages stay the same."""

import asyncio
from collections.abc import Sequence
from itertools import islice
from urllib.parse import unquote_plus

from crawler.engine.probes import ProbeError, read_page
from crawler.engine.site import Site
from crawler.page.digests import digest
from crawler.reasons import FAILURES
from crawler.store.database import Database
from crawler.store.pages import Pages
from crawler.store.record import load_record
from crawler.urls.params import ParamFilter, changing_parameters, parameters, token_parameters
from crawler.urls.rules import acts
from crawler.urls.spelling import identity, split_origin

_MAX_SUSPECTS, _MAX_SUSPECTS_A_PAGE = 20, 5
_MAX_PAIRS = 3
_TOKEN_CHARS = 8


async def strip_session_ids(site: Site, db: Database) -> None:
    """Asks the start page, and the pages where the last crawl met one."""
    last, reply = load_record(db), site.start_reply
    found: dict[str | None, list[str] | None] = {}
    # A page that is byte for byte last night's holds no ID, and then a re-crawl need not wait for a parser to start.
    has_no_ids = last and not last.session_params and "?" not in site.start_path
    is_as_before = has_no_ids and Pages(db).body_digest(identity(site.start_path)) == digest(reply.body)
    first = await site.facts(reply) if reply.is_page and not is_as_before else None
    if first and any("?" in path for path in [site.start_path, *first.links]):
        found[None] = await _session_parameters(site, split_origin(site.asked_for)[1], [site.start_path, *first.links])
    for page in last.session_pages if last else ():
        if not site.rules.objection(page):
            found[page] = await _session_parameters(site, page)
    for path, names in found.items():
        if known := last.session_params if last and names is None else names:
            site.strip_session_params(known, found_at=path)


class SessionWatch:
    """Catches an ID that is handed out below the start page, before any URL that holds it is queued."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._tested: set[str] = set()
        self._testing = asyncio.Lock()

    async def finds_ids(self, path: str, links: Sequence[str]) -> bool:
        """Whether what `path` links or redirects to holds a session ID. If so, the site's scope now strips it."""
        site = self._site
        # A page that was asked with an ID only hands it on, so loading it again would show nothing.
        if not (suspects := token_parameters(links) - token_parameters([path])):
            return False
        async with self._testing:
            if not suspects <= self._tested and len(self._tested) < _MAX_SUSPECTS:
                names = await _session_parameters(site, path, links)
                if names is not None:
                    self._tested |= suspects
                if names:
                    site.strip_session_params(names, found_at=path)
        return not suspects.isdisjoint(site.session_params)


async def _session_parameters(site: Site, path: str, first: Sequence[str] | None = None) -> list[str] | None:
    """None if the site failed. `first` is what a load of it has just led to."""
    try:
        loads = first or await _load(site, path), await _load(site, path)
        suspects = changing_parameters(*([link for link in load if not acts(link, site.rules)] for load in loads))
        tested = islice(suspects.items(), _MAX_SUSPECTS_A_PAGE)
        return sorted([unquote_plus(name) for name, pairs in tested if await _is_session(site, name, pairs)])
    except ProbeError:
        return None


async def _load(site: Site, path: str) -> list[str]:
    """Where a new visitor lands, and the links there."""
    reply = await site.fetcher.follow(site.scope.origin + path, site.may_request)
    if reply.reason in FAILURES:
        raise ProbeError
    if not reply.is_page:
        return []
    if not (parsed := await site.facts(await site.rendered(reply))):
        raise ProbeError
    return [site.scope.locate(reply.url) or "", *parsed.links]


async def _is_session(site: Site, name: str, pairs: list[tuple[str, str]]) -> bool:
    """Stripping a parameter that carries content would lose a whole catalogue, so one counter-example decides."""
    strip, alike = ParamFilter([unquote_plus(name)], site.settings.keep_param).clean, 0
    for one, other in pairs[:_MAX_PAIRS]:
        if strip(one) == one:
            return False
        # The page must also be the same without it, since that is the address that we would list.
        pages = [await read_page(site, path) for path in (one, other, strip(one))]
        if len({page and page.page.text_digest for page in pages}) > 1:
            return False
        # Being sent to a login page, whatever the value, shows nothing.
        alike += all(page and strip(site.scope.params.clean(page.path)) == strip(one) for page in pages)
    is_token = len(dict(parameters(pairs[0][0]))[name]) >= _TOKEN_CHARS
    return alike >= (1 if is_token else 2)
