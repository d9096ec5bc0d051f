"""Asking a site what it gives for a page that is not there."""

from typing import NamedTuple

from msgspec.structs import replace

from crawler.engine.site import Site
from crawler.fetch.reply import Reply
from crawler.page.facts import Parsed, Wanted
from crawler.reasons import WORTH_RETRYING
from crawler.store.judging import Probe
from crawler.urls.relations import MADE_UP, family, made_up
from crawler.urls.rules import acts, disallowed, excluded
from crawler.urls.spelling import identity, split_origin


class ProbeError(Exception):
    """The site failed, so nothing is known."""


class Answer(NamedTuple):
    path: str
    page: Parsed
    reply: Reply


async def read_page(site: Site, path: str, *, is_tried_once: bool = False) -> Answer | None:
    """The page at the end of its redirects; None for any other answer.

    An absurd number often makes a script fail. With `is_tried_once`, that is an answer like any other.
    """
    for _ in range(3):
        rules = site.rules
        if disallowed(path, rules) or acts(path, rules) or (MADE_UP not in path and excluded(path, rules)):
            break
        reply = await (site.get_once(path) if is_tried_once else site.get(path))
        if reply.reason in WORTH_RETRYING and not (is_tried_once and reply.status == 500):
            raise ProbeError
        if reply.is_page and reply.is_html:
            parsed = await site.facts(reply)
            return Answer(split_origin(reply.url)[1], parsed, reply) if parsed else None
        if not reply.location or not (path := site.scope.path_of(reply.location) or ""):
            break
    return None


async def missing_page(site: Site) -> Probe | None:
    """What a made-up address in the crawl's folder gets. None if the site failed."""
    try:
        return _probe(await read_page(site, path := site.scope.folder + MADE_UP), path)
    except ProbeError:
        return None


async def beside(site: Site, path: str) -> Probe | None:
    """What a made-up address of this page's family gets. None if the site failed."""
    try:
        first = await read_page(site, address := made_up(path), is_tried_once=True)
        if first and (generated := await _as_generated(site, path, first)):
            return generated
        # With only its year changed, /2026/05/12345 may still be post 12345.
        if first and (other := made_up(path, as_date=False)) != address:
            return _probe(await read_page(site, other, is_tried_once=True), other)
        return _probe(first, address)
    except ProbeError:
        return None


async def _as_generated(site: Site, path: str, first: Answer) -> Probe | None:
    probe = _probe(first, made_up(path))
    if probe.is_redirected or probe.sounds_missing:
        return None
    if not (second := await read_page(site, made_up(path, 1), is_tried_once=True)):
        return None
    links = {*first.page.links} ^ {*second.page.links}
    leads_to = tuple(sorted({family(identity(link)) for link in links - {first.path, second.path}}))
    if family(identity(path)) not in leads_to and not await _differ(site, first, second):
        return None
    outline = (await site.content(first.reply, Wanted.OUTLINE)).packed_outline
    return replace(probe, is_generated=True, packed_outline=outline, leads_to=leads_to) if outline else None


def _probe(answer: Answer | None, asked: str) -> Probe:
    if not answer:
        return Probe()
    is_redirected = identity(answer.path).rstrip("/") != identity(asked).rstrip("/")
    return Probe(answer.page.text_digest, is_redirected, answer.page.sounds_missing)


async def _differ(site: Site, first: Answer, second: Answer) -> bool:
    """Whether two made-up addresses get two pages. An error page or the latest comic is the same for all."""
    if first.page.text_digest == second.page.text_digest:
        return False
    again = await read_page(site, first.path, is_tried_once=True)  # The difference may be mere noise.
    return again is not None and again.page.text_digest == first.page.text_digest
