"""Progress since an earlier audit: which findings are new, which are fixed, and which the user leaves out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from crawler.errors import InputError
from crawler.reasons import FAILURES, Reason
from crawler.urls.patterns import Patterns
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, printable, resolve, split_origin
from sitemapper.auditor.queries import AuditedUrl, Queries
from sitemapper.auditor.report import FINDING_KINDS, ORPHAN_KINDS, Coverage, Finding, Fixed, SinceBaseline
from sitemapper.url_lists.rows import AuditReport, ReportedFinding, text_rows
from sitemapper.url_lists.text_input import open_input

F = TypeVar("F", bound=Finding)
Mended = Callable[[str], str | None]  # From a key to the old address that has it, if that now arrives safely.

_NO_VERDICT = FAILURES | {Reason.NOT_REACHED, Reason.EXCLUDED, Reason.TOO_DEEP}


class FindingRecorder:
    """Stores findings, less those that --ignore matches, and compares them with the baseline if there is one."""

    def __init__(self, queries: Queries, ignore: Iterable[str]) -> None:
        self._queries, self._ignore = queries, Patterns(ignore)
        self._remaining = self._not_found_again = self.ignored = 0
        self._date: date | None = None
        self.new: dict[str, int] | None = None  # By kind, once there is a baseline.

    def load_baseline(self, file: str, scope: Scope) -> Iterator[str]:
        """Reads an audit's JSON or CSV, and yields the paths of its orphans.

        Only paths are compared, so the audit of a staging copy may have the live site's as its baseline.
        """
        self.new = dict.fromkeys(FINDING_KINDS, 0)
        with open_input(Path(file)) as opened:
            rows = text_rows(opened)
            if not isinstance(next(rows, (0, None))[1], AuditReport):
                raise InputError(
                    f"--baseline {opened.name} is not an audit's report. Give the output of an earlier `audit --json` "
                    "or --csv, and write this audit's to another file."
                )
            for line, row in rows:
                if isinstance(row, AuditReport):
                    with suppress(ValueError):  # A spreadsheet may have spelled it otherwise. It is only for show.
                        self._date = date.fromisoformat(row.finished[:10])
                    continue
                if isinstance(row, ReportedFinding) and row.kind not in FINDING_KINDS:
                    continue
                if not isinstance(row, ReportedFinding) or not (path := _path_of(row.url)):
                    place = printable(f"--baseline {file}, line {line}")
                    raise InputError(f"{place}: not a finding. Give the unedited report.")
                path = path if row.kind == "moves" else scope.params.clean(path)
                linked_from = row.fields.get("linked_from") if row.kind == "broken" else None
                pages = filter(None, map(_path_of, linked_from if isinstance(linked_from, list) else [linked_from]))
                key = _key(path, row.fields.get("tag"))
                self._queries.add_to_baseline(key, _group(row.kind), path, map(identity, pages))
                if row.kind in ORPHAN_KINDS:
                    yield path

    def store(self, kind: str, item_type: type[F], findings: Iterable[F]) -> Collection[F]:
        return self._queries.store_findings(_group(kind), item_type, self._kept(kind, findings))

    def _kept(self, kind: str, findings: Iterable[F]) -> Iterator[tuple[str, F]]:
        for finding in findings:
            if self._ignore.match(path := split_origin(finding.url)[1]):
                self.ignored += 1
                continue
            key = _key(path, getattr(finding, "tag", None))
            if self.new:
                is_new = not self._queries.is_in_baseline(key, _group(kind))
                if kind == "single_link":  # An orphan that got its first link is progress.
                    is_new = is_new and not self._queries.is_in_baseline(key, "orphans")
                else:
                    self._remaining += not is_new
                self.new[kind] += is_new
                finding = replace(finding, is_new=is_new)
            yield key, finding

    def fixed(self, scope: Scope, checked: Mapping[str, Coverage], mended: Mended) -> Collection[Fixed]:
        """Call it once all findings are stored."""
        return self._queries.store_findings("fixed", Fixed, self._fixed(scope, checked, mended)) if self.new else []

    def _fixed(self, scope: Scope, checked: Mapping[str, Coverage], mended: Mended) -> Iterator[tuple[str, Fixed]]:
        queries = self._queries
        for key, kind, path, is_other_finding in queries.not_found_again():
            if self._ignore.match(path) or not (kind == "moves" or scope.contains(path)):
                continue
            self._not_found_again += 1
            if kind == "moves":
                if url := mended(key):
                    yield key, Fixed(url, kind)
            elif not is_other_finding:
                is_hidden = kind == "broken" and queries.was_linked_from_closed_page(key)
                if is_fixed(kind, "partial" if is_hidden else checked[kind], queries.by_key(identity(path))):
                    yield key, Fixed(scope.loc(path), kind)

    def progress(self, fixed: int) -> SinceBaseline | None:
        """Call it after `fixed`."""
        if not self.new:
            return None
        before, new = self._remaining + self._not_found_again, sum(self.new.values()) - self.new["single_link"]
        return SinceBaseline(self._date, before, fixed, self._remaining, self._not_found_again - fixed, new)


def is_fixed(kind: str, coverage: Coverage, now: AuditedUrl | None) -> bool:
    """Whether a finding that was not found again is fixed, or may only have been out of this audit's sight."""
    if now and (now.reason in _NO_VERDICT or (now.reason == Reason.ROBOTS and kind != "orphans")):
        return False
    if now and kind == "orphans":  # It was fetched, and is linked or no longer a page.
        return True
    if now and kind in ("broken", "failing", "gone", "unindexable") and now.reason == Reason.OK:
        return True
    return coverage == "full"


def _path_of(cell: object) -> str | None:
    return split_origin(url)[1] if isinstance(cell, str) and (url := resolve(cell)) else None


def _key(path: str, tag: object) -> str:
    """A page's canonical and its hreflang are two findings."""
    return f"{identity(path)}#{tag}" if tag else identity(path)


def _group(kind: str) -> str:
    """An orphan is the same finding whether or not it is confirmed."""
    return "orphans" if kind in ORPHAN_KINDS else kind
