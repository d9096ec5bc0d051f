"""What the links of a finished crawl say, in a few bytes a URL."""

from array import array
from collections.abc import Collection

from crawler.reasons import Reason
from crawler.result import unpack_links
from sitemapper.auditor.queries import AuditedUrl, LinkQueries, UrlQueries

_ALIASES = (Reason.REDIRECT, Reason.CANONICAL, Reason.DUPLICATE)


def reachable(links: LinkQueries) -> bytearray:
    """By id, whether a visitor can get to a page from the start, at any of its addresses.

    That is more than the crawl followed: nofollow links count, and so does a copy with the same text.
    """
    reached = bytearray(links.last_id() + 1)
    for url_id in links.followed_ids():
        reached[url_id] = 1
    _spread(links, reached, list(links.other_addresses_of_followed()))
    for packed in links.nofollow_links_of_followed():
        _spread(links, reached, list(unpack_links(packed)))
    for url_id, _, _ in links.from_outside():
        _spread(links, reached, [url_id])
    return reached


def _spread(links: LinkQueries, reached: bytearray, work: list[int]) -> None:
    while work:
        if (url_id := work.pop()) < len(reached) and not reached[url_id]:
            reached[url_id] = 1
            target, packed = links.onward(url_id)
            work += [target] if target else []
            work += unpack_links(packed)


def inbound_links(links: LinkQueries, urls: UrlQueries) -> "array[int]":
    """By id, how many other pages link to it, directly or by way of a redirect or copy."""
    inbound = array("I", [0]) * (size := links.last_id() + 1)
    for page in links.pages():
        for link in unpack_links(page.packed_links):
            if link < size and link != page.id:
                inbound[link] += 1
    for link, _, _ in links.from_outside():
        inbound[link] += 1
    for url in urls.with_problems():
        if url.reason in _ALIASES and (end := chain_from(urls, url, _ALIASES)[-1]) is not url:
            inbound[end.id] += inbound[url.id]
    return inbound


def chain_from(urls: UrlQueries, url: AuditedUrl, reasons: Collection[Reason] = (Reason.REDIRECT,)) -> list[AuditedUrl]:
    """`url`, and each URL of the site that it points on to for one of `reasons`."""
    chain = [url]
    while chain[-1].reason in reasons and (target := urls.by_id(chain[-1].target)) and target not in chain:
        chain.append(target)
    return chain
