"""The input of `build`: entries from a list, a table, JSON or a sitemap. One bad row refuses the whole input."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain

from msgspec.structs import replace

from crawler import clock
from crawler.errors import InputError
from crawler.page.dates import PLAUSIBLE_YEARS, WIDEST_OFFSET, as_moment
from crawler.urls.params import ParamFilter
from crawler.urls.spelling import printable, resolve, split_origin
from sitemapper.formats.entry import MAX_LOC_CHARS, MIN_LOC_CHARS, Entry
from sitemapper.formats.read.discovery import Download
from sitemapper.formats.write.tidy import tidy, tidy_noting_cuts, video_fault
from sitemapper.notes import Notes
from sitemapper.url_lists.cells import cell_text, entry_of, take_marks, with_settled_dates
from sitemapper.url_lists.columns import LINK
from sitemapper.url_lists.rows import (
    BadRow,
    ListRow,
    ListRows,
    ReportedFinding,
    listed_url,
    read_rows,
    source_name,
    urls_in,
)
from sitemapper.url_lists.utility_files import is_utility_file

MAX_BAD_ROWS = 20

_MAX_NAMED_COLUMNS = 10
# What needs no resolving, cleaning or escaping of either kind, and is its own identity.
_PLAIN = "[A-Za-z0-9_~,:@!$=/-]*+"
_CLEAN_PATH = rf"/{_PLAIN}(?>(?:\.(?<!/\.)|%[89A-F][0-9A-F]|%20){_PLAIN})*+"
_MORE_THAN_A_URL = re.compile(r"[\t\n\r]|\s\d{4}-\d\d-\d\d(?:T|\s|$)")
_USED_FIELDS = frozenset(Entry.__struct_fields__)

log = logging.getLogger(__name__)


class LeftOut(Notes):
    """What the input held and the sitemap will not: rows by their reason, and videos."""

    videos = 0


def read_list(
    source: str, download: Download, *, params: ParamFilter | None = None, left_out: LeftOut | None = None
) -> Iterator[Entry | str]:
    """The entries of a path, `-` (standard input) or a sitemap's URL: tidy, on one origin, but perhaps repeated.

    A line that holds only a URL, in characters that need no thought, comes as that text.
    Bad rows raise one InputError at the end, so nothing may be published until the iterator is exhausted.
    """
    checker = _Checker(params or ParamFilter(), left_out or LeftOut())
    return chain.from_iterable(checker.batches(source, read_rows(source, download)))


def read_old_list(source: str, rows: ListRows, origin: str) -> Iterator[Entry]:
    """For --adopt: a sitemap's entries as they stand, or a list's on any host. Paths are taken to be on `origin`."""
    return map(as_entry, chain.from_iterable(_Checker(ParamFilter(), LeftOut(), origin).batches(source, rows)))


def as_entry(item: Entry | str) -> Entry:
    return Entry(item) if isinstance(item, str) else item


class _Checker:
    """Turns rows into entries, and remembers the first one's origin and what was dropped."""

    def __init__(self, params: ParamFilter, left_out: LeftOut, base: str | None = None) -> None:
        """With a `base`, a URL may be a path, or on any host."""
        self._clean_lines = re.compile("(?!)")  # None is clean until the origin is known.
        self._notes, self._dropped = Notes(), Notes()
        self._params, self._left_out, self._base = params, left_out, base
        self._origin = ""
        self._now = clock.moment()
        self._ignored: dict[str, None] = {}

    def batches(self, source: str, rows: ListRows) -> Iterator[Sequence[Entry | str]]:
        name = source_name(source)
        faults: list[str] = []
        for number, row in self._split(with_settled_dates(rows)):
            if isinstance(row, list):
                yield row  # There are often millions of these, so they take no further step.
                continue
            place = f"{'entry' if isinstance(row, Entry) else 'line'} {number}"
            try:
                if entry := self._entry(row, place):
                    yield [entry]
            except InputError as error:
                faults.append(printable(f"{place}: {error}" if number else str(error)))
                if len(faults) == MAX_BAD_ROWS:
                    faults.append(f"Reading stopped after {MAX_BAD_ROWS} bad rows.")
                    break
        if faults:
            raise InputError("\n  ".join([f"Cannot use {name}:", *faults]))
        self._notes.warn()
        for warning in self._warnings():
            log.warning("%s: %s", name, printable(warning))

    def _split(self, rows: ListRows) -> Iterator[tuple[int, ListRow | list[str]]]:
        """A plain list's lines one by one, but each run of clean URLs as a list, which one match finds."""
        for number, row in rows:
            if not isinstance(row, str):
                yield number, row
                continue
            text, start, line = row + "\n", 0, number
            while start < len(text):
                clean = self._clean_lines.match(text, start)
                end = clean.end() - 1 if clean else text.index("\n", start)
                lines = text[start:end].split("\n")
                yield line, lines if clean else lines[0]
                start, line = end + 1, line + len(lines)

    def _entry(self, row: ListRow, place: str) -> Entry | None:
        if isinstance(row, str):
            url = listed_url(row)
            return Entry(self._loc(url)) if url else None
        if isinstance(row, ReportedFinding):
            loc = self._loc(row.url) if row.is_page_to_list else None
            return Entry(loc) if loc and not is_utility_file(split_origin(loc)[1]) else None
        if isinstance(row, dict):
            if reason := take_marks(row):
                self._left_out.add(reason, cell_text(row, "loc"))
                return None
            entry = entry_of(self._loc(cell_text(row, "loc")), row)
            if len(self._ignored) < _MAX_NAMED_COLUMNS:
                self._ignored.update((name, None) for name in row if name not in _USED_FIELDS)
        elif isinstance(row, Entry):
            if self._base:
                return replace(row, loc=resolve(row.loc, self._base) or row.loc) if row.loc[0] == "/" else row
            entry = replace(row, loc=self._loc(row.loc))
        elif isinstance(row, BadRow):
            raise InputError(row.message)
        else:
            return None
        if entry.lastmod and (flaw := self._flaw(entry.lastmod)):
            self._dropped.add(flaw, f"{entry.lastmod.isoformat()} at {place}")
            entry = replace(entry, lastmod=None)
        self._left_out.videos += sum(bool(video_fault(video, entry.loc)) for video in entry.videos)
        return tidy_noting_cuts(entry, self._notes)

    def _warnings(self) -> Iterator[str]:
        for flaw, count in self._dropped.counts.items():
            yield f"dropped each lastmod that is {flaw} ({count:,} in all, the first {self._dropped.examples[flaw]})."
        if self._ignored:
            yield (
                f"ignored the columns {', '.join(list(self._ignored)[:_MAX_NAMED_COLUMNS])}. "
                "Those that are read are named url, lastmod, changefreq, priority, images and title."
            )

    def _loc(self, text: str) -> str:
        if "\n" not in text and self._clean_lines.match(text + "\n"):
            return text
        if not text:
            raise InputError("there is no URL. Give one under the name url, or remove the row.")
        if len(urls_in(text)) > 1 or _MORE_THAN_A_URL.search(text):
            raise InputError("more follows the URL. Put one URL in each row, and separate columns by commas or tabs.")
        url = resolve(text, self._base if LINK.match(text) else None)
        loc = tidy(Entry(self._params.clean(url, keep_repeats=True) if url else text)).loc
        origin = split_origin(loc)[0]
        if self._base:
            return loc
        if not self._origin:
            self._origin = origin
            length = f"(?=.{{{MIN_LOC_CHARS},{MAX_LOC_CHARS}}}+\n)"
            self._clean_lines = re.compile(f"(?>{length}{re.escape(origin)}{_CLEAN_PATH}\n)++")
        elif origin != self._origin:
            raise InputError(
                f"{loc[:200]} is not on {self._origin}, as the first URL is. "
                "A sitemap covers one scheme and host, so build one for each."
            )
        return loc

    def _flaw(self, lastmod: date) -> str | None:
        if lastmod.year < PLAUSIBLE_YEARS.start:
            return f"before {PLAUSIBLE_YEARS.start}"
        latest = self._now if isinstance(lastmod, datetime) else self._now + WIDEST_OFFSET
        return "in the future" if as_moment(lastmod) > latest else None
