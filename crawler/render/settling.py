"""When a rendered page is ready to be read, and whether it can be trusted. No I/O; times are in seconds."""

import re
from collections import Counter
from dataclasses import dataclass, field

QUIET_S = 0.3
BLANK_QUIET_S = 2.0  # A page with nothing on it is probably still at work, on something that we cannot see.
PATIENCE_S = 5.0  # With a request that may be a long poll, and with a DOM that never rests.
_SAME_REQUEST_LIMIT = 2
_SAME_PATH_LIMIT = 10
_BURST_S = 3.0
_BEACON_PATH = re.compile(r"\b(?:analytics|beacon|collect|log|metrics|ping|rum|telemetry|track|tracking)\b", re.I)


@dataclass(frozen=True, slots=True)
class PageState:
    """What `probe.js` sees of a page at one moment."""

    url: str
    shape: int  # A hash of the DOM without its digits, which clocks and animations change.
    parsing: bool  # The document has not been read to its end, or its deferred scripts have not run.
    busy: bool  # A short timer has yet to fire.
    blank: bool  # No link and hardly any text.


@dataclass(slots=True)
class PendingRequest:
    """A request for a script, data or a style sheet (which scripts wait for) that has not been answered yet."""

    url: str
    sent_at: float | None  # None while it waits for its turn.
    is_sites: bool
    kind: str  # As the DevTools protocol names it.

    def holds(self, page: PageState, now: float) -> bool:
        if self.sent_at is None or now - self.sent_at < PATIENCE_S:
            return True
        return self.is_missed_by(page)

    def may_be_long_poll(self, now: float) -> bool:
        return self.kind != "Script" and self.sent_at is not None and now - self.sent_at >= PATIENCE_S

    def is_missed_by(self, page: PageState) -> bool:
        """Whether the page is surely incomplete without it."""
        return page.blank or page.parsing or (self.is_sites and self.kind == "Script")


@dataclass(slots=True)
class Stillness:
    """Follows one page from glance to glance."""

    shape: int | None = None
    changed_at: float = 0.0
    loading_at: float | None = None

    def has_settled(self, page: PageState, now: float, *, loading: bool) -> bool:
        loading = loading or page.parsing
        if loading or self.loading_at is None:
            self.loading_at = now
        if loading or page.busy or page.shape != self.shape:
            self.shape, self.changed_at = page.shape, now
        if page.blank:
            return now - self.changed_at >= BLANK_QUIET_S
        return now - self.changed_at >= QUIET_S or now - self.loading_at >= PATIENCE_S


@dataclass(slots=True)
class Repeats:
    """Tells a page's polling from its loading."""

    _requests: Counter[tuple[str, int]] = field(default_factory=Counter)
    _paths: Counter[tuple[str, int]] = field(default_factory=Counter)
    _first_at: dict[tuple[str, int], float] = field(default_factory=dict)

    def is_poll(self, url: str, body: bytes, now: float) -> bool:
        request, path = (url, hash(body)), (url.partition("?")[0], hash(body))
        self._requests[request] += 1
        self._paths[path] += 1
        # A poll may carry the time in its query; a burst at one path is a list being filled.
        goes_on = now - self._first_at.setdefault(path, now) > _BURST_S and self._paths[path] > _SAME_PATH_LIMIT
        return goes_on or self._requests[request] > _SAME_REQUEST_LIMIT


def is_beacon(method: str, path: str) -> bool:
    """A GraphQL query is a POST too, so the method alone does not tell."""
    return method != "GET" and bool(_BEACON_PATH.search(path.partition("?")[0]))
