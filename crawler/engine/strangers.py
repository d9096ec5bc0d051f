"""A sitemap is for strangers. A site that lets them in is crawled as one, whatever credentials the user gave.

Only so is nothing private listed, and nothing done in a member's name: merely opening an editor may save a draft.
"""

import asyncio
import logging

from crawler.engine.site import PASSWORD_FIELD, Site, turned_away
from crawler.errors import SiteError
from crawler.fetch.reply import Reply
from crawler.reasons import WORTH_RETRYING
from crawler.urls.relations import location
from crawler.urls.spelling import readable, split_origin

log = logging.getLogger(__name__)

_MAX_MEMBERS_LINKS = 20


async def become_stranger(site: Site) -> None:
    """If a stranger gets the start page too, the crawl goes on as one. Behind a gate it keeps its credentials."""
    reply = await site.fetcher.follow(site.asked_for, site.may_request, is_anonymous=True)
    if reply.reason in WORTH_RETRYING and reply.status != 503:  # "Under maintenance" is a usual gate.
        raise SiteError(
            f"Cannot tell which pages are public, since {readable(reply.url)} fails without credentials: "
            + reply.trouble()
        )
    starts = {location(path) for path in (site.start_path, split_origin(site.asked_for)[1])}
    if not reply.is_page or location(site.scope.params.clean(split_origin(reply.url)[1])) not in starts:
        return
    members_links = await _links(site, site.start_reply) - starts
    site.fetcher.access.is_stranger = True
    reply = await site.rendered(reply)
    if not reply.is_page or _is_gate(reply, links := await _links(site, reply) - starts, members_links):
        site.fetcher.access.is_stranger = False
        return
    log.info("The site is public, so it is crawled as a visitor sees it. --always-list adds pages for members.")
    site.start_reply, site.members_links = reply, await _closed(site, members_links - links)


def _is_gate(page: Reply, links: frozenset[str], members_links: frozenset[str]) -> bool:
    """Whether a stranger's start page only stands in for the real one, as "coming soon" or a sign-in form does."""
    return bool(members_links and links.isdisjoint(members_links) and (not links or PASSWORD_FIELD.search(page.body)))


async def _closed(site: Site, members_links: frozenset[str]) -> frozenset[str]:
    """Those that --always-list names, and the first few that turn a stranger away, to be reported as such.

    The others stay unlinked even if they answer, since the address itself may be private, as a share link is.
    """
    allowed = sorted(path for path in members_links if not site.rules.objection(path))
    named = frozenset(filter(site.rules.always_list.match, allowed))
    others = [path for path in allowed if path not in named][:_MAX_MEMBERS_LINKS]
    replies = await asyncio.gather(*map(site.get, others))
    return named.union(path for path, reply in zip(others, replies, strict=True) if turned_away(reply))


async def _links(site: Site, reply: Reply) -> frozenset[str]:
    return frozenset(page.links if (page := await site.facts(reply)) else ())
