"""Makes a rendered page's requests to the site in the browser's stead.

Playwright carries added headers along a redirect to any host, and Chromium takes no CA bundle. Here each hop of a
redirect is a request of its own, under the crawl's rules.
"""

import asyncio
import ssl
import time
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
from yarl import URL

from crawler.render.jobs import BrowserSetup
from crawler.render.notices import Warn
from crawler.urls.robots import Robots
from crawler.urls.spelling import readable, split_origin

MAX_RESOURCE_BYTES = 50_000_000
_CACHE_BYTES = 64_000_000
_CACHE_ENTRIES = 2_000
_CONNECTIONS_A_TAB = 6  # As a browser has.
_MAX_HEADER_BYTES = 65_536
_OF_THE_TRANSFER = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "transfer-encoding"}
)


class RelayError(Exception):
    """No whole answer came."""


@dataclass(frozen=True, slots=True)
class Resource:
    status: int
    headers: tuple[tuple[str, str], ...]  # Names in lower case.
    body: bytes

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key == name), None)


class Relay:
    def __init__(self, setup: BrowserSetup, warn: Warn) -> None:
        self._setup = setup
        self._warn = warn
        self._robots = Robots(setup.robots_txt)
        self._cache: OrderedDict[str, Resource] = OrderedDict()
        self._turn = asyncio.Lock()
        self._last_turn_at = 0.0
        tls = ssl.create_default_context()
        if setup.ca_pem:
            # Only ASCII is accepted, and bundles name their authorities in comments.
            tls.load_verify_locations(cadata=setup.ca_pem.encode("ascii", "ignore").decode())
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=False if setup.insecure else tls, limit_per_host=_CONNECTIONS_A_TAB * setup.pages
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),  # A request ends with its page.
            proxy=setup.proxy,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    def is_site(self, url: str) -> bool:
        return url.startswith(self._setup.origin + "/")

    def carries(self, url: str) -> bool:
        return self.is_site(url) or (self._setup.ca_pem is not None and url.startswith("https://"))

    def allows(self, url: str) -> bool:
        if not self.is_site(url) or self._robots.allows(split_origin(url)[1]):
            return True
        self._warn(
            "robots",
            f"robots.txt disallows {readable(url)}, which a page loads, so pages may render empty, for search "
            "engines too. Allow it in robots.txt, or use --ignore-robots.",
        )
        return False

    async def take_turn(self, interval_s: float) -> None:
        async with self._turn:
            await asyncio.sleep(self._last_turn_at + interval_s - time.monotonic())
            self._last_turn_at = time.monotonic()

    def recall(self, url: str) -> Resource | None:
        if resource := self._cache.get(url):
            self._cache.move_to_end(url)
        return resource

    def remember(self, url: str, resource: Resource) -> None:
        """Keeps a script or style sheet for later pages, unless it belongs to this page's visit."""
        personal = resource.header("set-cookie") or "cookie" in (resource.header("vary") or "").lower()
        if resource.status != 200 or personal or "no-store" in (resource.header("cache-control") or "").lower():
            return
        self._cache[url] = resource
        while len(self._cache) > _CACHE_ENTRIES or sum(len(kept.body) for kept in self._cache.values()) > _CACHE_BYTES:
            self._cache.popitem(last=False)

    async def send(self, method: str, url: str, page_headers: Mapping[str, str], body: bytes) -> Resource:
        headers = {name.lower(): value for name, value in page_headers.items() if name.lower() not in _OF_THE_TRANSFER}
        if self.is_site(url):
            for name, value in self._setup.site_headers:
                beside = headers.get("cookie") if name.lower() == "cookie" else None
                headers[name.lower()] = f"{value}; {beside}" if beside else value
        try:
            async with self._session.request(
                method,
                URL(url, encoded=True),
                headers=headers,
                data=body or None,
                allow_redirects=False,
                skip_auto_headers=["Content-Type"],
            ) as response:
                return await _read(response)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # Only the kind, since the text of a proxy's error can hold its password.
            raise RelayError(type(error).__name__) from None


async def _read(response: aiohttp.ClientResponse) -> Resource:
    body = bytearray()
    if response.content_type != "text/event-stream":  # It has no end to wait for.
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > MAX_RESOURCE_BYTES:
                raise RelayError(f"over {MAX_RESOURCE_BYTES // 1_000_000} MB")
    headers = ((name.decode("latin-1").lower(), value.decode(errors="replace")) for name, value in response.raw_headers)
    return Resource(response.status, tuple(pair for pair in headers if pair[0] not in _OF_THE_TRANSFER), bytes(body))
