"""Learning a site's habits by asking: its own session parameters, and what it gives for a page that is not there."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote_plus

from msgspec.structs import replace

from crawler.engine.site import Site
from crawler.fetch.reply import Reply
from crawler.page.facts import Parsed, Wanted
from crawler.reasons import FAILURES, WORTH_RETRYING
from crawler.store.judging import Probe
from crawler.urls.params import ParamFilter, parameters
from crawler.urls.relations import MADE_UP, family, made_up
from crawler.urls.rules import acts, disallowed, excluded
from crawler.urls.sessions import changing_parameters
from crawler.urls.spelling import identity, split_origin

_MAX_SESSION_SUSPECTS = 5
_MAX_SESSION_PAIRS = 3
_TOKEN_CHARS = 8


class _ProbeError(Exception):
    """The site failed, so nothing is known."""


class _Answer(NamedTuple):
    path: str
    page: Parsed
    reply: Reply


async def _read(site: Site, path: str, *, is_tried_once: bool = False) -> _Answer | None:
    """The page at the end of its redirects; None for any other answer.

    An absurd number often makes a script fail. With `is_tried_once`, that is an answer like any other.
    """
    for _ in range(3):
        if (
            disallowed(path, site.rules)
            or acts(path, site.rules)
            or (MADE_UP not in path and excluded(path, site.rules))
        ):
            break
        reply = await (site.get_once(path) if is_tried_once else site.get(path))
        if reply.reason in WORTH_RETRYING and not (is_tried_once and reply.status == 500):
            raise _ProbeError
        if reply.is_page and reply.is_html:
            parsed = await site.parse(reply)
            return _Answer(split_origin(reply.url)[1], parsed, reply) if isinstance(parsed, Parsed) else None
        if not reply.location or not (path := site.scope.path_of(reply.location) or ""):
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
        pages = [await _read(site, path) for path in (one, other, strip(one))]
        if len({page and page.page.text_digest for page in pages}) > 1:
            return False
        # Being sent to a login page, whatever the value, shows nothing.
        alike += all(page and strip(site.scope.params.clean(page.path)) == strip(one) for page in pages)
    is_token = len(dict(parameters(pairs[0][0]))[name]) >= _TOKEN_CHARS
    return alike >= (1 if is_token else 2)


async def missing_page(site: Site) -> Probe | None:
    """What a made-up address in the crawl's folder gets. None if the site failed."""
    try:
        return _probe(await _read(site, path := site.scope.folder + MADE_UP), path)
    except _ProbeError:
        return None


async def beside(site: Site, path: str) -> Probe | None:
    """What a made-up address of this page's family gets. None if the site failed."""
    try:
        first = await _read(site, address := made_up(path), is_tried_once=True)
        if first and (generated := await _as_generated(site, path, first)):
            return generated
        # With only its year changed, /2026/05/12345 may still be post 12345.
        if first and (other := made_up(path, as_date=False)) != address:
            return _probe(await _read(site, other, is_tried_once=True), other)
        return _probe(first, address)
    except _ProbeError:
        return None


async def _as_generated(site: Site, path: str, first: _Answer) -> Probe | None:
    probe = _probe(first, made_up(path))
    if probe.is_redirected or probe.sounds_missing:
        return None
    if not (second := await _read(site, made_up(path, 1), is_tried_once=True)):
        return None
    links = {*first.page.links} ^ {*second.page.links}
    leads_to = tuple(sorted({family(identity(link)) for link in links - {first.path, second.path}}))
    if family(identity(path)) not in leads_to and not await _differ(site, first, second):
        return None
    outline = (await site.parse_content(first.reply, Wanted.OUTLINE)).packed_outline
    return replace(probe, is_generated=True, packed_outline=outline, leads_to=leads_to) if outline else None


def _probe(answer: _Answer | None, asked: str) -> Probe:
    if not answer:
        return Probe()
    is_redirected = identity(answer.path).rstrip("/") != identity(asked).rstrip("/")
    return Probe(answer.page.text_digest, is_redirected, answer.page.sounds_missing)


async def _differ(site: Site, first: _Answer, second: _Answer) -> bool:
    """Whether two made-up addresses get two pages. An error page or the latest comic is the same for all."""
    if first.page.text_digest == second.page.text_digest:
        return False
    again = await _read(site, first.path, is_tried_once=True)  # The difference may be mere noise.
    return again is not None and again.page.text_digest == first.page.text_digest
