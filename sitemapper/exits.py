"""How a run ends, as the command's exit code and in the history of runs."""

from enum import IntEnum

from crawler.errors import Error, InputError, SiteError
from sitemapper.errors import AnnounceError, BusyError, PublishError


class Exit(IntEnum):
    DONE = 0
    FINDINGS = 1
    BAD_INPUT = 2
    NOT_CRAWLED = 3
    NOT_PUBLISHED = 4
    BUSY = 5
    NOT_ANNOUNCED = 6
    INTERRUPTED = 130
    TERMINATED = 143


_EXITS = {
    InputError: Exit.BAD_INPUT,
    SiteError: Exit.NOT_CRAWLED,
    PublishError: Exit.NOT_PUBLISHED,
    BusyError: Exit.BUSY,
    AnnounceError: Exit.NOT_ANNOUNCED,
}


def exit_for(error: Error) -> Exit:
    return next(code for kind, code in _EXITS.items() if isinstance(error, kind))
