"""One request and its answer, tried again briefly when the fault may pass."""

from collections.abc import Callable
from typing import Any

import aiohttp
from msgspec import Struct
from tenacity import AsyncRetrying, retry_if_exception_type, retry_if_result, stop_after_attempt, wait_exponential
from yarl import URL

from sitemapper.errors import AnnounceError

ATTEMPTS = 3
FIRST_PAUSE_S = 0.5
_MAX_BODY_BYTES = 64 * 1024
_NETWORK_FAULTS = (aiohttp.ClientError, TimeoutError)


class ApiReply(Struct, frozen=True):
    status: int
    location: str
    body: bytes  # Its start only.


class Client(Struct, frozen=True):
    session: aiohttp.ClientSession
    proxy_for: Callable[[str], str | None]

    async def exchange(self, method: str, url: str, *, peer: str, **options: Any) -> ApiReply:
        """The last answer from `url`, whatever its status. Redirects are not followed, since requests carry secrets.

        `peer` stands for the URL in messages, since that may hold a secret too.
        """
        target, proxy = URL(url, encoded=True), self.proxy_for(url)  # yarl would turn `%3A` back into a colon.

        async def attempt() -> ApiReply:
            async with self.session.request(method, target, proxy=proxy, allow_redirects=False, **options) as response:
                body = b""
                while chunk := await response.content.read(_MAX_BODY_BYTES - len(body)):
                    body += chunk
                return ApiReply(response.status, response.headers.get("Location", ""), body)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_NETWORK_FAULTS) | retry_if_result(lambda reply: reply.status >= 500),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_exponential(multiplier=FIRST_PAUSE_S),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return await retrying(attempt)
        except _NETWORK_FAULTS as error:
            raise AnnounceError(
                f"Could not reach {peer}: {_cause(error)}. Check the address, the network and any proxy, "
                "then run `sitemapper submit`."
            ) from None


def _cause(error: Exception) -> str:
    """The text of most aiohttp errors quotes a URL, which may hold a key or a proxy's password."""
    match error:
        case TimeoutError():
            return "no answer came in time"
        case aiohttp.ClientConnectorError():
            return str(error)
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered {error.status}"
        case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
            return "its address, or the proxy's, is not an http(s) URL"
    return f"the connection broke ({type(error).__name__})"
