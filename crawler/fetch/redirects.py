"""Following redirects, with the cookies that they set."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from aiohttp import CookieJar
from yarl import URL

from crawler.fetch.reply import Reply, Request
from crawler.reasons import MAX_REDIRECTS, Reason


async def follow_redirects(
    get: Callable[[Request], Awaitable[Reply]],
    request: Request,
    reply: Reply,
    should_follow: Callable[[str, Reply], bool],
) -> list[Reply]:
    """The answers from `reply` on, for as long as `should_follow(target, redirect)` holds.

    Cookies last for this chain only, so that every page is seen as a new visitor sees it.
    """
    replies = [reply]
    jar: CookieJar | None = None
    while reply.location and should_follow(reply.location, reply):
        if len(replies) > MAX_REDIRECTS:
            return [Reply(request.url, replies[0].status, reason=Reason.REDIRECT_LOOP)]
        cookies = reply.set_cookies
        if new_cookies := cookies[len(reply.earlier_cookies) :]:
            source = URL(reply.url, encoded=True)
            if jar is None:
                # A local copy has an IP address and plain http, and still marks its cookies Secure.
                jar = CookieJar(unsafe=True, quote_cookie=False, treat_as_secure_origin=source.origin())
            jar.update_cookies_from_headers(new_cookies, source)
        headers = _cookie_header(jar, reply.location) if jar else None
        reply = await get(replace(request, url=reply.location, headers=headers))
        reply.earlier_cookies = cookies
        replies.append(reply)
    return replies


def may_be_cookie_gate(redirect: Reply) -> bool:
    """A site may send a new visitor away to get a cookie, and then back to the page."""
    return bool(redirect.set_cookies) or redirect.status not in (301, 308)


def first_move(replies: list[Reply], is_same_page: Callable[[str], bool]) -> Reply:
    """The last answer if the chain came back to the page that was asked for; else the redirect that left it."""
    last = replies[-1]
    if len(replies) == 1 or is_same_page(last.url):
        return last
    move = next(reply for reply in replies if reply.location and not is_same_page(reply.location))
    # Each step is crawled by itself, unless it may have needed the cookie of an earlier one.
    if len(replies) > 2 and replies[-3].set_cookies:
        move.location = last.url
    return move


def _cookie_header(jar: CookieJar, url: str) -> dict[str, str] | None:
    # The jar would add or drop quotes, and a browser returns a value just as it came.
    as_set = {(cookie.key, cookie.value): cookie.coded_value for cookie in jar}
    cookies = jar.filter_cookies(URL(url, encoded=True)).values()
    header = "; ".join(f"{cookie.key}={as_set[cookie.key, cookie.value]}" for cookie in cookies)
    return {"Cookie": header} if header else None
