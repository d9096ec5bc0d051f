"""One HTTP request, bounded in time and size. Whatever goes wrong with it comes back as a value."""

import io
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote

import aiohttp
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDict
from yarl import URL

from crawler.fetch.access import Access
from crawler.fetch.compression import GarbledError, decompressor_for, is_compressed
from crawler.fetch.diagnosis import diagnose, raise_if_out_of_descriptors
from crawler.fetch.media_types import DOWNLOAD_TYPES, SNIFFED_BYTES, parse_content_type, sniff, sniff_document
from crawler.fetch.reply import Reply, Request
from crawler.reasons import Reason, reason_for_status
from crawler.settings import CrawlSettings
from crawler.urls.spelling import resolve

_MAX_HEADER_BYTES = 131_072
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_ASCII = bytes(range(32, 127))
_END_OF_HTML = re.compile(rb"</html\s*>", re.IGNORECASE)
_FIRST_BYTES = 16_384  # Of a document: enough to tell it from another of its size.
_TAIL_BYTES = 1024  # Caches sign a page with a comment after its end.


class Client:
    def __init__(self, settings: CrawlSettings, access: Access) -> None:
        self._access = access
        self._timeout_s = settings.timeout
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=access.tls, ttl_dns_cache=300),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            # ETags differ by encoding, so a change to this offer would void every stored one.
            headers={"User-Agent": settings.user_agent, "Accept": "text/html,*/*;q=0.8", "Accept-Encoding": "gzip"},
            auto_decompress=False,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=512,
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, request: Request) -> Reply:
        """Follows no redirect."""
        url, access = request.url, self._access
        reply = Reply(url)
        started = time.monotonic()
        try:
            async with self._session.request(
                request.method,
                URL(url, encoded=True),  # Some sites insist on their own spelling of escapes.
                headers=_merged(access.headers_for(request), request.headers)
                if access.site_headers
                else request.headers,
                data=request.body or None,
                skip_auto_headers=None if request.method == "GET" else ["Content-Type"],
                proxy=access.proxy_for(url),
                allow_redirects=False,
            ) as response:
                reply.latency_s = time.monotonic() - started
                _read_head(response, reply, is_conditional=bool(request.headers))
                if _is_body_wanted(request, reply):
                    await _read_body(response, request, reply)
                elif reply.is_page:
                    reply.first_bytes = await _read_start(response, reply)
                elif reply.media_type in DOWNLOAD_TYPES:
                    reply.first_bytes = await _read_start(response, reply)
                    reply.media_type = sniff_document(reply.first_bytes) or reply.media_type
        except TimeoutError:
            return Reply(url, reason=Reason.TIMEOUT, detail=f"{self._timeout_s:g} s", latency_s=self._timeout_s)
        except MemoryError:
            return Reply(url, reply.status, reason=Reason.UNREADABLE, detail="there was no memory for it")
        except (aiohttp.ClientError, HttpProcessingError, GarbledError, OSError, ValueError) as error:
            raise_if_out_of_descriptors(error)
            cause, remedy = diagnose(error)
            return Reply(url, reason=Reason.CONNECTION_ERROR, detail=cause, advice=remedy)
        return reply


def _merged(users: Mapping[str, str], own: Mapping[str, str] | None) -> Mapping[str, str] | None:
    """The user's headers win over a request's own, but the cookies of both are sent."""
    if not users or not own:
        return users or own
    merged = CIMultiDict(own)
    own_cookies = merged.get("Cookie")
    merged.update(users)
    if own_cookies and "Cookie" in users:
        merged["Cookie"] += f"; {own_cookies}"
    return merged


def _read_head(response: aiohttp.ClientResponse, reply: Reply, *, is_conditional: bool) -> None:
    reply.status, reply.headers = response.status, response.headers
    if response.status == 200:
        reply.media_type, reply.charset = parse_content_type(response.headers.get("Content-Type", ""))
    elif response.status != 304 or not is_conditional:
        reply.reason, reply.detail = reason_for_status(response.status), f"HTTP {response.status}"
        if response.status in _REDIRECTS and (location := response.headers.get("Location")):
            # The header's bytes are the address, whatever encoding the server had in mind.
            reply.location = resolve(quote(location, safe=_ASCII, errors="surrogateescape"), reply.url)
            reply.reason = Reason.REDIRECT if reply.location else reply.reason


def _is_body_wanted(request: Request, reply: Reply) -> bool:
    if request.is_from_browser:
        return reply.media_type != "text/event-stream"  # It has no end to wait for.
    return reply.status == 200 and bool(request.into or reply.is_html or not reply.media_type)


async def _read_start(response: aiohttp.ClientResponse, reply: Reply) -> bytes:
    start = b""
    with suppress(GarbledError):  # A download may well be compressed in any way.
        decompressor = decompressor_for(reply.content_encoding)
        while len(start) < _FIRST_BYTES and (piece := await response.content.readany()):
            start += decompressor.feed(piece, _FIRST_BYTES) if decompressor else piece
    return start[:_FIRST_BYTES]


async def _read_body(response: aiohttp.ClientResponse, request: Request, reply: Reply) -> None:
    is_for_parser = not (request.into or request.is_from_browser)
    decompressor = decompressor_for(reply.content_encoding)
    memory, room = io.BytesIO(), request.max_bytes
    body = request.into or memory
    while room >= 0 and (piece := await response.content.readany()):
        piece = decompressor.feed(piece, room) if decompressor else piece
        body.write(piece[:room])
        room -= len(piece)
        if is_for_parser and not reply.media_type and memory.tell() >= SNIFFED_BYTES:
            reply.media_type = sniff(memory.getvalue())
            if not reply.is_html:
                return
    reply.body, reply.is_cut_short = memory.getvalue(), room < 0
    if is_for_parser:
        reply.media_type = reply.media_type or sniff(reply.body)
        if reply.is_html and is_compressed(reply.body):
            raise GarbledError("its body is compressed in a way that its Content-Encoding does not name")
    # With neither header, the body ends when the connection does, by design or by accident.
    has_length = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
    has_ended = decompressor.is_finished if decompressor and response.content.total_bytes else has_length
    reply.is_whole = not reply.is_cut_short and (has_ended or bool(_END_OF_HTML.search(reply.body[-_TAIL_BYTES:])))
    if decompressor and response.content.total_bytes and not reply.is_whole and not reply.is_cut_short:
        raise GarbledError("its compressed body was cut off")
