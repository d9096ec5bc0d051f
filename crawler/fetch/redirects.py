"""Following redirects, with the cookies that they set."""

from collections.abc import Awaitable, Callable, Mapping

from aiohttp import CookieJar
from yarl import URL

from crawler.fetch.reply import Reply, as_text
from crawler.reasons import MAX_REDIRECTS, Reason

Get = Callable[[str, Mapping[str, str] | None], Awaitable[Reply]]  # Takes a URL and extra headers.


async def follow_redirects(
    get: Get, url: str, should_follow: Callable[[str, Reply], bool], conditions: Mapping[str, str] | None = None
) -> list[Reply]:
    """The answers along a chain, for as long as `should_follow(target, redirect)` holds.

    Cookies last for this chain only, so that every page is seen as a new visitor sees it.
    """
    replies: list[Reply] = []
    jar: CookieJar | None = None
    headers = conditions
    for _ in range(MAX_REDIRECTS + 1):
        reply = await get(url, headers)
        new_cookies = tuple(map(as_text, reply.all_headers("Set-Cookie")))
        reply.set_cookies = (replies[-1].set_cookies if replies else ()) + new_cookies
        replies.append(reply)
        if reply.location is None or not should_follow(reply.location, reply):
            return replies
        if new_cookies:
            source = URL(url, encoded=True)
            if jar is None:
                # A local copy has an IP address and plain http, and still marks its cookies Secure.
                jar = CookieJar(unsafe=True, quote_cookie=False, treat_as_secure_origin=source.origin())
            jar.update_cookies_from_headers(new_cookies, source)
        url = reply.location
        headers = _cookie_header(jar, url) if jar else None
    return [Reply(replies[0].url, replies[0].status, reason=Reason.REDIRECT_LOOP)]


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
