"""URLs from the files in a site's document root."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

from crawler.errors import InputError
from crawler.urls.spelling import printable
from sitemapper.notes import Tally

# Never scripts: to request one is to run it.
_PAGE_NAME = re.compile(r"\.(?:x?html?|pdf|rtf|docx?|xlsx?|pptx?|od[tsp])\Z", re.IGNORECASE)
_INDEX_FILES = ("index.html", "index.htm")
_RAW_IN_LINKS = "!$&'()+,;=:@"  # Browsers leave these alone, and escaping one would make another URL.

log = logging.getLogger(__name__)


def read_docroot(folder: Path, base_url: str, on_gap: Callable[[], None] = lambda: None) -> Iterator[str]:
    """The URL of each HTML file and document under `folder`, which is served at `base_url`.

    `on_gap` is called if a part of it could not be read.
    """
    pending = deque([(folder, base_url.rstrip("/") + "/")])
    seen = set(Path(os.path.realpath(folder)).parents)  # A link to one of these leads back here.
    unreadable, found = Tally[str](), False
    while pending:
        current, url = pending.popleft()
        if (real := Path(os.path.realpath(current))) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        continue
                    name = quote(os.fsencode(entry.name), safe=_RAW_IN_LINKS)
                    if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110
                        continue
                    if entry.is_dir():
                        # Links wait until last, so that a folder is found under its own name if it has one here.
                        enqueue = pending.append if entry.is_symlink() else pending.appendleft
                        enqueue((Path(entry), f"{url}{name}/"))
                    elif _PAGE_NAME.search(entry.name) and entry.is_file():
                        found = True
                        yield url if name in _INDEX_FILES else url + name
        except OSError as error:
            if current == folder:
                raise InputError(
                    printable(f"Cannot read {folder}: {error.strerror}. Give the folder that the site is served from.")
                ) from error
            unreadable.add(printable(str(current)))
    if unreadable:
        on_gap()
        log.warning("Skipped folders that cannot be read (%d, such as %s).", unreadable.count, unreadable.example)
    if not found:
        log.warning("%s holds no HTML file or document, so it can show no orphan.", printable(str(folder)))
