"""One HTTP request, bounded in time and size. Whatever goes wrong comes back as a value."""

import os
import re
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from urllib.parse import quote

import aiohttp
from aiohttp.helpers import parse_mimetype
from aiohttp.http import HttpProcessingError
from yarl import URL

from crawler.fetch.access import Access
from crawler.fetch.reply import HTML_TYPES, Reply
from crawler.reasons import Reason, reason_for_status
from crawler.settings import CrawlSettings
from crawler.urls.spelling import resolve, split_origin

MAX_PAGE_BYTES = 15_000_000
_MAX_HEADER_BYTES = 131_072
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_ASCII = bytes(range(32, 127))
_TLS_REMEDY = "If you trust the site, give its certificate authority with --ca-bundle, or add --insecure."


class Client:
    def __init__(self, settings: CrawlSettings) -> None:
        self.access = Access(settings)
        self.requests = 0
        self._timeout_s = settings.timeout
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self.access.tls, ttl_dns_cache=300),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            # ETags differ by encoding, so the offer must not depend on which codecs happen to be installed.
            headers={"User-Agent": settings.user_agent, "Accept": "text/html,*/*;q=0.8", "Accept-Encoding": "gzip"},
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=512,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        max_bytes: int = MAX_PAGE_BYTES,
        sink: Callable[[bytes], object] | None = None,
    ) -> Reply:
        """Follows no redirect. Only HTML is read, unless there is a `sink`, which gets a 200's body of any type."""
        origin = split_origin(url)[0]
        reply = Reply(url)
        started = time.monotonic()
        self.requests += 1
        try:
            async with self._session.get(
                URL(url, encoded=True),  # Some sites insist on their own spelling of escapes.
                headers=_merged(self.access.headers_for(origin), headers),
                proxy=self.access.proxy_for(origin),
                allow_redirects=False,
            ) as response:
                reply.latency_s = time.monotonic() - started
                _read_head(response, reply, is_conditional=bool(headers))
                if reply.status == 200 and (sink or reply.media_type in HTML_TYPES):
                    await _read_body(response, reply, max_bytes, sink)
        except TimeoutError:
            return Reply(url, reason=Reason.TIMEOUT, detail=f"{self._timeout_s:g} s", latency_s=self._timeout_s)
        except MemoryError:
            return Reply(url, reply.status, reason=Reason.UNREADABLE, detail="there was no memory for it")
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            detail, advice = _diagnose(error)
            return Reply(url, reason=Reason.CONNECTION_ERROR, detail=detail, advice=advice)
        return reply


def _merged(site: Mapping[str, str], extra: Mapping[str, str] | None) -> Mapping[str, str] | None:
    if not site or not extra:
        return site or extra
    cookies = {"Cookie": f"{site['Cookie']}; {extra['Cookie']}"} if "Cookie" in site and "Cookie" in extra else {}
    return {**site, **extra, **cookies}


def _read_head(response: aiohttp.ClientResponse, reply: Reply, *, is_conditional: bool) -> None:
    reply.status, reply.headers = response.status, response.headers
    if response.status == 200:
        reply.media_type, reply.charset = _content_type(response.headers.get("Content-Type", ""))
    elif response.status != 304 or not is_conditional:
        reply.reason, reply.detail = reason_for_status(response.status), f"HTTP {response.status}"
        if response.status in _REDIRECTS and (location := response.headers.get("Location")):
            # The header's bytes are the address, whatever encoding the server had in mind.
            reply.location = resolve(quote(location, safe=_ASCII, errors="surrogateescape"), reply.url)
            reply.reason = Reason.REDIRECT if reply.location else reply.reason


@lru_cache(maxsize=64)
def _content_type(header: str) -> tuple[str, str | None]:
    parsed = parse_mimetype(re.sub(r"[^ -~]", "", header))
    media_type = f"{parsed.type}/{parsed.subtype}" + (f"+{parsed.suffix}" if parsed.suffix else "")
    return media_type.partition(",")[0] if parsed.type else "", parsed.parameters.get("charset")


async def _read_body(
    response: aiohttp.ClientResponse, reply: Reply, max_bytes: int, sink: Callable[[bytes], object] | None
) -> None:
    pieces: list[bytes] = []
    keep = sink or pieces.append
    while piece := await response.content.readany():
        keep(piece[:max_bytes])
        max_bytes -= len(piece)
        if max_bytes < 0:
            reply.is_cut_short = True
            break
    reply.body = b"".join(pieces)


def _diagnose(error: Exception) -> tuple[str, str | None]:
    """The cause in plain words, and a remedy. aiohttp's own text may hold the proxy's password."""
    match error:
        case aiohttp.ClientProxyConnectionError():
            return "the proxy cannot be reached", "Check --proxy and the http_proxy and https_proxy variables."
        case aiohttp.ClientHttpProxyError(status=status):
            return f"the proxy answered {status}", "Check the proxy's address and credentials (--proxy)."
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            return f"TLS certificate not trusted: {getattr(cause, 'verify_message', cause)}", _TLS_REMEDY
        case aiohttp.ClientSSLError():
            return "the TLS handshake failed", "If the site has no https, start from its http:// address."
        case aiohttp.ClientConnectorDNSError(host=host):
            return f"DNS does not know {host}", "Check the spelling of the host, and this machine's network."
        case aiohttp.ClientPayloadError() | HttpProcessingError():
            return "the body was cut off or garbled", None
        case aiohttp.ClientResponseError():
            return "the answer is not valid HTTP", None
        case aiohttp.ServerDisconnectedError():
            return "the server hung up", None
        case OSError(errno=int(number)) if number > 0:
            return os.strerror(number).lower(), None
    return type(error).__name__, None
