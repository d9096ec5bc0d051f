"""What should be published, by the rules of docs/cron.md. It reads the shop's records, never a page or the state."""

from dataclasses import dataclass
from datetime import datetime

from crawler.clock import DAY_S
from tests.soak.shop import LISTS, MANUAL, Content, Fault

WEEK_S = 7 * DAY_S
_GONE = (Fault.NOINDEX, Fault.NOT_FOUND)


@dataclass
class _Listed:
    content: Content
    lastmod: str | None


class Model:
    def __init__(self, shop):
        self._shop = shop
        self.listed = {}
        self._removed = {}  # Each with when it went.
        self._failing_since = {}
        self._earlier = []  # When each sitemap was replaced, and its size.
        self.rolled_back_at = {}  # Files that answer 304 although they differ.
        self.edits = 0

    def expected(self):
        """The paths of tonight's sitemap, or None if it must be refused. Call it once a crawl."""
        shop, now = self._shop, self._shop.now
        failing = [path for path, fault in shop.faults.items() if fault not in _GONE]
        self._failing_since = {path: self._failing_since.get(path, now) for path in failing}
        known = {*self.listed, *(path for path, (since, _) in self._removed.items() if now - since < 30 * DAY_S)}
        paths = shop.pages.keys() - shop.faults - (shop.unlinked - known)
        paths |= {path for path, since in self._failing_since.items() if path in self.listed and now - since < WEEK_S}
        return None if "/" in failing or self._is_collapse(paths) else paths

    def _is_collapse(self, paths):
        lost = len(self.listed.keys() - paths)
        recent = [size for replaced_at, size in self._earlier if self._shop.now - replaced_at < WEEK_S]
        losses = [(lost, len(self.listed)), *((size - len(paths), size) for size in recent if lost)]
        return any(gone >= 10 and gone > size / 5 for gone, size in losses)

    def check(self, expected, lastmods, began, ended, *, is_partial=False):
        """Yields the disagreements, and goes on from what was published. The times are by the crawler's clock.

        A night that `is_partial` may leave news for the next. It may not lose a page or make any up.
        """
        if is_partial:
            expected = (expected & self.listed.keys()) | (lastmods.keys() & (expected | self.listed.keys()))
        yield from (f"lost {path}" for path in expected - lastmods.keys())
        yield from (f"should not list {path}" for path in lastmods.keys() - expected)
        listed = {}
        for path in expected & lastmods.keys():
            before = self.listed.get(path) or self._removed.get(path, (0, None))[1]
            lastmod = lastmods[path]
            is_put_off = is_partial and before and lastmod == before.lastmod
            content = before.content if is_put_off else self._content_seen(path, before, lastmod)
            if fault := self._date_fault(path, before, content, lastmod, began, ended):
                yield f"{fault}: {path} had {before and before.lastmod} and has {lastmod}"
            listed[path] = _Listed(content, lastmod)
        self._removed |= {path: (self._shop.now, was) for path, was in self.listed.items() if path not in listed}
        self._earlier.append((self._shop.now, len(self.listed)))
        self.listed = listed

    def _content_seen(self, path, before, lastmod):
        if path in self._shop.faults:
            return before.content
        if since := self.rolled_back_at.get(path):
            if lastmod == before.lastmod and self._shop.now - since < 28 * DAY_S:
                return before.content
            del self.rolled_back_at[path]
        return self._shop.content(path)

    def _date_fault(self, path, before, content, lastmod, began, ended):
        when = _seconds(lastmod)
        file_time = self._shop.edited_at[path] if path.startswith(MANUAL) and path not in LISTS else None
        if before is None:
            return None if when == file_time else "false first date"
        was = _seconds(before.lastmod)
        if was and was > ended:
            return None if began <= when <= ended or when == file_time else "future date not repaired"
        if content == before.content:
            return None if when == was else "false date"
        self.edits += 1
        if when == was:
            return "missed edit"
        # A run that was refused may have seen the edit first.
        return None if max(was or 0, self._shop.edited_at[path]) <= when <= ended else "misdated edit"


def _seconds(lastmod):
    return lastmod and datetime.fromisoformat(lastmod).timestamp()
