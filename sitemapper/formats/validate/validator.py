"""Check a sitemap, an index with its children, a list or a feed against the protocol and Google's rules."""

from collections.abc import Iterator
from contextlib import closing

from sitemapper.formats.read.discovery import Download, SkippedFile, sitemap_files
from sitemapper.formats.read.document import ContentError
from sitemapper.formats.validate.across_files import AcrossFiles
from sitemapper.formats.validate.faults import Fault, FaultLog, Problem
from sitemapper.formats.validate.one_file import FileChecker

__all__ = ["Fault", "validate"]


def validate(source: str, download: Download) -> Iterator[Fault]:
    """The faults of each file in turn, then those between files. `source` is as for `read_entries`.

    Raises InputError or SiteError if there is nothing to check: no such file, or no answer.
    """
    skipped: dict[str, FaultLog] = {}
    with closing(AcrossFiles()) as across_files:
        try:
            for found in sitemap_files(source, download):
                if isinstance(found, SkippedFile):
                    log = skipped.setdefault(found.named_in, FaultLog(found.named_in))
                    remedy = "Name each file once." if found.repeat else "Repair that file, or stop naming it here."
                    log.add(found.line, Problem(found.cause.rstrip("."), remedy))
                else:
                    yield from FileChecker(found, across_files).faults()
        except ContentError as error:
            skipped[error.name] = FaultLog(error.name)
            skipped[error.name].add(None, Problem(error.cause, error.remedy))
        for log in skipped.values():
            yield from log
        yield from across_files.faults()
