"""Progress since an earlier audit: which findings are new, which are fixed, and which the user leaves out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from crawler.errors import InputError
from crawler.reasons import FAILURES, Reason
from crawler.store import Database
from crawler.urls.patterns import Patterns
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, printable, resolve, split_origin
from sitemapper.auditor.move_queries import OldAddress
from sitemapper.auditor.queries import AuditedUrl, BaselineTable, StoredFindings, UrlQueries
from sitemapper.auditor.report import FINDING_KINDS, ORPHAN_KINDS, AnyFinding, BadTag, Coverage, Fixed, SinceBaseline
from sitemapper.url_lists.rows import AuditReport, ReportedFinding, text_rows
from sitemapper.url_lists.text_input import open_input

F = TypeVar("F", bound=AnyFinding)
Mended = Callable[[str], str | None]  # From a key to the old address that has it, if that now arrives safely.

_NO_VERDICT = FAILURES | {Reason.NOT_REACHED, Reason.EXCLUDED, Reason.TOO_DEEP}


def load_baseline(file: str, table: BaselineTable, scope: Scope) -> Iterator[str]:
    """Fills the table from an audit's JSON or CSV, and yields the paths of its orphans.

    Only paths are compared, so the audit of a staging copy may have the live site's as its baseline.
    """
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
                    table.date = date.fromisoformat(row.finished[:10])
                continue
            if isinstance(row, ReportedFinding) and row.kind not in FINDING_KINDS:
                continue
            if not isinstance(row, ReportedFinding) or not (url := resolve(row.url)):
                raise InputError(printable(f"--baseline {file}, line {line}: not a finding. Give the unedited report."))
            path = split_origin(url)[1]
            path = path if row.kind == "moves" else scope.params.clean(path)
            table.add(_key(identity(path), row.fields.get("tag")), _group(row.kind), path)
            linked_from = row.fields.get("linked_from") if row.kind == "broken" else None
            for page in linked_from if isinstance(linked_from, list) else [linked_from]:
                if isinstance(page, str) and (page := resolve(page)):
                    table.add_link(identity(path), identity(split_origin(page)[1]))
            if row.kind in ORPHAN_KINDS:
                yield path


def _key(url_key: str, tag: object) -> str:
    """A page's canonical and its hreflang are two findings."""
    return f"{url_key}#{tag}" if tag else url_key


def _group(kind: str) -> str:
    """An orphan is the same finding whether or not it is confirmed."""
    return "orphans" if kind in ORPHAN_KINDS else kind


class FindingRecorder:
    """Stores findings, less those that --ignore matches, and compares them with the baseline if there is one."""

    def __init__(self, db: Database, baseline: BaselineTable | None, ignore: Iterable[str]) -> None:
        self._db, self._baseline, self._ignore = db, baseline, Patterns(ignore)
        self._new: Counter[str] = Counter()
        self._remaining = self._not_found_again = self.ignored = 0

    def store(
        self, kind: str, item_type: type[F], findings: Iterable[tuple[AuditedUrl | OldAddress, F]]
    ) -> Collection[F]:
        return StoredFindings(self._db, _group(kind), item_type, self._kept(kind, findings))

    def _kept(self, kind: str, findings: Iterable[tuple[AuditedUrl | OldAddress, F]]) -> Iterator[tuple[str, F]]:
        for url, finding in findings:
            key = _key(url.key, finding.tag if isinstance(finding, BadTag) else None)
            if self._ignore.match(url.path):
                self.ignored += 1
            elif self._baseline:
                is_new = not self._baseline.has(key, _group(kind))
                if kind == "single_link":  # An orphan that got its first link is progress.
                    is_new = is_new and not self._baseline.has(key, "orphans")
                else:
                    self._remaining += not is_new
                self._new[kind] += is_new
                yield key, replace(finding, is_new=is_new)
            else:
                yield key, finding

    def new_counts(self) -> dict[str, int] | None:
        return {kind: self._new[kind] for kind in FINDING_KINDS} if self._baseline else None

    def fixed(
        self, urls: UrlQueries, scope: Scope, checked: Mapping[str, Coverage], mended: Mended
    ) -> Collection[Fixed]:
        """Call it once all findings are stored."""
        if not self._baseline:
            return []
        return StoredFindings(self._db, "fixed", Fixed, self._fixed(self._baseline, urls, scope, checked, mended))

    def _fixed(
        self, baseline: BaselineTable, urls: UrlQueries, scope: Scope, checked: Mapping[str, Coverage], mended: Mended
    ) -> Iterator[tuple[str, Fixed]]:
        for key, kind, path, is_other_finding in baseline.not_found_again():
            if kind == "moves" and not self._ignore.match(path):
                self._not_found_again += 1
                if url := mended(key):
                    yield key, Fixed(url, kind)
            elif scope.contains(path) and not self._ignore.match(path):
                self._not_found_again += 1
                is_hidden = kind == "broken" and baseline.is_linked_from_closed_page(key)
                coverage = "partial" if is_hidden else checked[kind]
                if not is_other_finding and is_fixed(kind, coverage, urls.by_key(identity(path))):
                    yield key, Fixed(scope.loc(path), kind)

    def progress(self, fixed: int) -> SinceBaseline | None:
        """Call it after `fixed`."""
        if not self._baseline:
            return None
        before, new = self._remaining + self._not_found_again, self._new.total() - self._new["single_link"]
        return SinceBaseline(self._baseline.date, before, fixed, self._remaining, self._not_found_again - fixed, new)


def is_fixed(kind: str, coverage: Coverage, now: AuditedUrl | None) -> bool:
    """Whether a finding that was not found again is fixed, or may only have been out of this audit's sight."""
    if now and (now.reason in _NO_VERDICT or (now.reason == Reason.ROBOTS and kind != "orphans")):
        return False
    if now and kind == "orphans":  # It was fetched, and is linked or no longer a page.
        return True
    if now and kind in ("broken", "failing", "gone", "unindexable") and now.reason == Reason.OK:
        return True
    return coverage == "full"
