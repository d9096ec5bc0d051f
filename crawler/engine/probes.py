"""Learning a site's habits by asking: its own session parameters, and what it gives for a page that is not there."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote_plus

from crawler.engine.site import Site
from crawler.page.facts import Parsed
from crawler.reasons import FAILURES, WORTH_RETRYING
from crawler.store.record import MissingPage
from crawler.urls.params import ParamFilter, parameters
from crawler.urls.rules import acts, disallowed, excluded
from crawler.urls.scope import folder_of
from crawler.urls.sessions import changing_parameters
from crawler.urls.shapes import masked
from crawler.urls.spelling import split_origin

MADE_UP = "sitemapper-no-such-page-5f3a9c"
_MADE_UP_NUMBER = "987654321"
_NUMBER = re.compile(r"(?<=[/=])\d+(?![^/&?.-])")
_MAX_SESSION_SUSPECTS = 5
_MAX_SESSION_PAIRS = 3
_TOKEN_CHARS = 8
_MAX_SECTION_PROBES = 12


class _ProbeError(Exception):
    """The site failed, so nothing is known."""


async def _read(site: Site, path: str, *, with_redirects: bool = False) -> tuple[str, Parsed] | None:
    """The path that answered and its page; None for any other answer."""
    for _ in range(3):
        if (
            disallowed(path, site.rules)
            or acts(path, site.rules)
            or (MADE_UP not in path and excluded(path, site.rules))
        ):
            break
        reply = await site.get(path)
        if reply.reason in WORTH_RETRYING:
            raise _ProbeError
        if reply.is_page and reply.is_html:
            parsed = await site.parse(reply)
            return (split_origin(reply.url)[1], parsed) if isinstance(parsed, Parsed) else None
        if not with_redirects or not reply.location or not (path := site.scope.path_of(reply.location) or ""):
            break
    return None


async def session_parameters(site: Site) -> list[str] | None:
    """The start page's parameters whose value differs between two visitors while the pages stay the same.

    None if the site failed in the meantime.
    """
    profile = site.profile
    first = await site.parse(profile.start_reply) if profile.start_reply.is_page else ""
    if isinstance(first, str) or not any("?" in path for path in [profile.start_path, *first.links]):
        return []
    return await session_parameters_at(site, split_origin(profile.asked_for)[1], [profile.start_path, *first.links])


async def session_parameters_at(site: Site, path: str, first: Sequence[str] | None = None) -> list[str] | None:
    """The same for any page. `first` is what a load of it has just led to."""
    try:
        loads = first or await _load(site, path), await _load(site, path)
        suspects = changing_parameters(*([link for link in load if not acts(link, site.rules)] for load in loads))
        tested = islice(suspects.items(), _MAX_SESSION_SUSPECTS)
        return sorted([unquote_plus(name) for name, pairs in tested if await _is_session(site, name, pairs)])
    except _ProbeError:
        return None


async def _load(site: Site, path: str) -> list[str]:
    """Where a new visitor lands, and the links there."""
    reply = await site.fetcher.follow(site.scope.origin + path, site.may_request)
    if reply.reason in FAILURES:
        raise _ProbeError
    if not reply.is_page:
        return []
    if isinstance(parsed := await site.parse(await site.rendered(reply)), str):
        raise _ProbeError
    return [site.scope.locate(reply.url) or "", *parsed.links]


async def _is_session(site: Site, name: str, pairs: list[tuple[str, str]]) -> bool:
    """Stripping a parameter that carries content would lose a whole catalogue, so one counter-example decides."""
    strip, alike = ParamFilter([unquote_plus(name)], site.settings.keep_param).clean, 0
    for one, other in pairs[:_MAX_SESSION_PAIRS]:
        if strip(one) == one:
            return False
        # The page must also be the same without it, since that is the address that we would list.
        pages = [await _read(site, path, with_redirects=True) for path in (one, other, strip(one))]
        if len({page and page[1].text_digest for page in pages}) > 1:
            return False
        # Being sent to a login page, whatever the value, shows nothing.
        alike += all(page and strip(site.scope.params.clean(page[0])) == strip(one) for page in pages)
    is_token = len(dict(parameters(pairs[0][0]))[name]) >= _TOKEN_CHARS
    return alike >= (1 if is_token else 2)


async def missing_page(site: Site) -> MissingPage | None:
    """None if the site failed."""
    try:
        page = await _read(site, site.scope.folder + MADE_UP, with_redirects=True)
    except _ProbeError:
        return None
    if page is None:
        return MissingPage()
    path, parsed = page
    is_error_page = MADE_UP in path or parsed.sounds_missing
    return MissingPage(text_digest=parsed.text_digest) if is_error_page else MissingPage(landing=path)


async def section_error_texts(site: Site, suspects: Iterable[str]) -> frozenset[int]:
    """A shop or forum may have a "not found" page of its own. Asks only beside the pages that sound like one."""
    probes: dict[str, str] = {}
    for path in suspects:
        if len(probes) < _MAX_SECTION_PROBES and path != site.profile.start_path:
            probes.setdefault(masked(probe := _made_up_sibling(path)), probe)
    texts = set()
    for probe in probes.values():
        with suppress(_ProbeError):
            if page := await _read(site, probe):
                texts.add(page[1].text_digest)
    return frozenset(texts)


def _made_up_sibling(path: str) -> str:
    """Numbers are changed where there are any, since /post/12/anything may well be post 12."""
    if (renumbered := _NUMBER.sub(_MADE_UP_NUMBER, path)) != path:
        return renumbered
    if "?" in path:
        return re.sub(r"=[^&]*", f"={MADE_UP}", path)
    return folder_of(path.rstrip("/")) + MADE_UP + "/" * path.endswith("/")
