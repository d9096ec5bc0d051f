"""The requests of one page while it renders: which are made, by whom, and how they ended."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from crawler.fetch.reply import Request
from crawler.render.jobs import Rendered, RenderJob, Resource
from crawler.render.relay import Relay
from crawler.render.settling import PageState, PendingRequest, Repeats, is_beacon
from crawler.urls.spelling import readable, split_origin

Event = dict[str, Any]  # Of the DevTools protocol.

MAX_REQUESTS = 2_000
_DATA = frozenset({"XHR", "Fetch"})
_STATIC = frozenset({"Script", "Stylesheet"})
_LOADED = _DATA | _STATIC | {"Other", "Preflight"}  # "Other" is a worker's script, or an icon.
_PREFETCH_HEADERS = ("purpose", "sec-purpose", "next-router-prefetch")


class PageTraffic:
    """Handles a tab's requests until `stop`. Later ones stay paused, and are never made."""

    def __init__(self, job: RenderJob, main_frame: str, relay: Relay, devtools: CDPSession) -> None:
        self.moved_to: str | None = None
        self._job = job
        self._main_frame = main_frame
        self._relay = relay
        self._devtools = devtools
        self._document_served = False
        self._begun = 0
        self._repeats = Repeats()
        self._awaited: dict[str, PendingRequest] = {}
        self._relayed: dict[asyncio.Task[None], tuple[str, PendingRequest]] = {}
        self._has_request_ended = False
        self._sure_failure: Rendered | None = None
        self._failure_if_blank: Rendered | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._listeners: dict[str, Callable[[Event], None]] = {
            "Fetch.requestPaused": self._on_paused,
            "Network.responseReceived": lambda event: self._note_status(
                event["requestId"], event["response"]["status"]
            ),
            "Network.loadingFinished": lambda event: self._end(event["requestId"]),
            "Network.loadingFailed": self._on_failed,
        }
        for name, listener in self._listeners.items():
            devtools.on(name, listener)

    @property
    def is_queued(self) -> bool:
        """Whether the page is waiting for the crawl's pace rather than for the site."""
        return any(request.sent_at is None for request in self._awaited.values())

    def was_loading(self, page: PageState, now: float) -> bool:
        """Whether a request is worth waiting for, or has ended since the last call."""
        has_ended, self._has_request_ended = self._has_request_ended, False
        return has_ended or any(request.holds(page, now) for request in self._awaited.values())

    def drop_long_polls(self, page: PageState, now: float) -> None:
        """A request that is no longer worth waiting for gives up its place in the pace, which may be the only one."""
        for task, (network_id, request) in self._relayed.items():
            if not request.holds(page, now):
                self._awaited.pop(network_id, None)
                task.cancel()

    def failure(self, page: PageState) -> Rendered | None:
        """What spoils the page. Another host or a long poll counts only if its failure left the page blank."""
        return self._sure_failure or (self._failure_if_blank if page.blank else None)

    def overdue(self, page: PageState) -> Rendered | None:
        missed = next((request for request in self._awaited.values() if request.is_missed_by(page)), None)
        return Rendered(failure=f"{_shown(missed.url)} did not load in time") if missed else None

    def stop(self) -> None:
        for name, listener in self._listeners.items():
            self._devtools.remove_listener(name, listener)
        for task in self._tasks:
            task.cancel()

    def _on_paused(self, event: Event) -> None:
        task = asyncio.create_task(self._decide(event))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _on_failed(self, event: Event) -> None:
        # The page may have dropped the request itself; the site's failures are seen where they are relayed.
        request = self._awaited.get(event["requestId"])
        if request and not request.is_sites and not event.get("canceled"):
            self._note_failure(event["requestId"], event["errorText"])
        self._end(event["requestId"])

    async def _decide(self, event: Event) -> None:
        request, kind = event["request"], event["resourceType"]
        url = request["url"]
        self._begun += 1
        if self._begun == MAX_REQUESTS + 1:
            cause = f"{_shown(self._job.url)} makes over {MAX_REQUESTS:,} requests"
            self._relay.warn("requests", f"{cause}. The rest are refused, so content and links may be missing.")
        if kind == "Document":
            await self._navigate(event)
        elif not _is_wanted(kind, request) or self._begun > MAX_REQUESTS or not self._may_send(request):
            self._end(_network_id(event))  # It may be the next hop of an awaited request.
            await self._fail(event, "BlockedByClient")
        else:
            body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
            self._watch(event, body)
            if self._relay.carries(url):
                await self._carry(event, body)
            else:
                await self._command("Fetch.continueRequest", {"requestId": event["requestId"]})

    def _may_send(self, request: Event) -> bool:
        """A crawl must not count as a visit to every page in the owner's statistics."""
        url = request["url"]
        is_tracking = not self._relay.is_site(url) and is_beacon(request["method"], split_origin(url)[1])
        return not is_tracking and self._relay.allows(url)

    async def _navigate(self, event: Event) -> None:
        """Only the job's document is loaded. A frame, like a script's destination, is a page of its own."""
        if event["frameId"] == self._main_frame:
            if not self._document_served:
                self._document_served = True
                cookies = (("set-cookie", line) for line in self._job.set_cookies)
                headers = (("content-type", self._job.content_type), *cookies)
                await self._fulfil(event, Resource(200, headers, self._job.body))
                return
            self.moved_to = event["request"]["url"]
        await self._fail(event, "Aborted")

    def _watch(self, event: Event, body: bytes) -> None:
        kind, url, now = event["resourceType"], event["request"]["url"], time.monotonic()
        if kind in _DATA:
            if is_beacon(event["request"]["method"], split_origin(url)[1]) or self._repeats.is_poll(url, body, now):
                return
        elif kind not in _STATIC:
            return
        self._awaited[_network_id(event)] = PendingRequest(url, now, self._relay.is_site(url), kind)

    async def _carry(self, event: Event, body: bytes) -> None:
        request, network_id = event["request"], _network_id(event)
        url, is_static = request["url"], event["resourceType"] in _STATIC
        resource = self._relay.recall(url) if is_static else None
        if not resource:
            answer = await self._send(Request(url, request["headers"], request["method"], body), network_id)
            if isinstance(answer, str):
                self._note_failure(network_id, answer)
                await self._fail(event, "Failed")
                return
            resource = answer
            if is_static:
                self._relay.remember(url, resource)
        self._note_status(network_id, resource.status)
        self._end(network_id)
        await self._fulfil(event, resource)

    async def _send(self, request: Request, network_id: str) -> Resource | str:
        pending = self._awaited.get(network_id) or PendingRequest(request.url, None, is_sites=True, kind="Other")
        pending.sent_at = None
        task = asyncio.current_task()
        assert task

        def on_turn() -> None:
            pending.sent_at = time.monotonic()

        self._relayed[task] = network_id, pending
        try:
            return await self._relay.send(request, on_turn)
        finally:
            del self._relayed[task]

    def _end(self, network_id: str) -> None:
        if self._awaited.pop(network_id, None):
            self._has_request_ended = True

    def _note_status(self, network_id: str, status: int) -> None:
        if status == 429 or status >= 500:
            self._note_failure(network_id, f"status {status}", status)

    def _note_failure(self, network_id: str, cause: str, status: int | None = None) -> None:
        if (request := self._awaited.get(network_id)) and request.kind != "Stylesheet":
            sentence = f"{_shown(request.url)} did not load ({cause})"
            if request.is_sites and not request.may_be_long_poll(time.monotonic()):
                self._sure_failure = self._sure_failure or Rendered(failure=sentence, refused_with=status)
            else:
                self._failure_if_blank = Rendered(failure=sentence)

    async def _fulfil(self, event: Event, resource: Resource) -> None:
        answer = {
            "requestId": event["requestId"],
            "responseCode": resource.status,
            "responsePhrase": "Relayed",  # Without one, Chromium refuses a status that it does not know.
            "responseHeaders": [{"name": name, "value": value} for name, value in resource.headers],
            "body": b64encode(resource.body).decode(),
        }
        await self._command("Fetch.fulfillRequest", answer)

    async def _fail(self, event: Event, reason: str) -> None:
        await self._command("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": reason})

    async def _command(self, method: str, parameters: Event) -> None:
        with suppress(Error):  # The page has dropped the request, or is gone.
            await self._devtools.send(method, parameters)


def _is_wanted(kind: str, request: Event) -> bool:
    headers = {name.lower(): value for name, value in request["headers"].items()}
    return (
        kind in _LOADED
        and request["url"].startswith(("http://", "https://"))
        and not headers.get("accept", "").startswith(("image/", "text/event-stream"))
        and headers.keys().isdisjoint(_PREFETCH_HEADERS)
    )


def _network_id(event: Event) -> str:
    """The name of a paused request in the events that tell how it ended."""
    return str(event.get("networkId", event["requestId"]))


def _shown(url: str) -> str:
    return readable(url.partition("?")[0])  # The query may hold an API key.
