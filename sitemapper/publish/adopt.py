"""Taking over another tool's sitemap: its URLs and dates count as published, and its files may be replaced."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from msgspec import json
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from crawler import clock
from crawler.errors import InputError, SiteError
from crawler.page.dates import PLAUSIBLE_YEARS
from crawler.threads import interruptible
from crawler.urls.scope import Scope
from crawler.urls.spelling import escape, identity, readable, resolve, split_origin
from sitemapper.errors import PublishError, remedy_for
from sitemapper.files import ScratchFile
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.discovery import Download
from sitemapper.formats.write.tidy import tidy
from sitemapper.formats.write.xml import w3c
from sitemapper.publish.folder import OutputFolder
from sitemapper.publish.lastmod import is_future
from sitemapper.publish.write import page_xml
from sitemapper.settings import Settings
from sitemapper.state.adopted import AdoptedUrls
from sitemapper.state.listing import Listing, read_date
from sitemapper.state.location import as_typed
from sitemapper.url_lists.entries import read_old_list
from sitemapper.url_lists.rows import read_rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Adoption:
    sources: tuple[str, ...]  # Those that were not adopted before.
    urls: AdoptedUrls
    file_names: frozenset[str]  # Of the index and all that it names.
    state: Path

    def keep_copies(self, folder: OutputFolder) -> None:
        """Of the files that are about to be replaced."""
        if not folder.taken_over:
            return
        # Named by their content, since every deploy may bring the same files back.
        digest = xxh3_64_hexdigest(" ".join(folder.taken_over.values()).encode())[:10]
        copies = self.state.with_name(f"{self.state.name}.adopted-{digest}")
        try:
            copies.mkdir(mode=0o700, exist_ok=True)
            for name in folder.taken_over:
                shutil.copyfile(folder.path / name, copies / name)
        except OSError as error:
            raise PublishError(
                f"Could not keep a copy of the adopted sitemap in {copies}: {error.strerror}. {remedy_for(error)}"
            ) from None
        log.warning("The adopted sitemap is replaced. A copy of its files is in %s.", copies)


def sources_of(settings: Settings) -> list[str]:
    """In one spelling each, by which the state remembers them."""
    spelt = (resolve(source) or (source if source == "-" else str(as_typed(Path(source)))) for source in settings.adopt)
    return list(dict.fromkeys(spelt))


def read_listings(
    source: str, download: Download, scope: Scope, file_names: set[str], *, force: bool, may_have_moved: bool
) -> Iterator[Listing]:
    """The entries of a sitemap or a list that are on the site. Adds the names of its files to `file_names`.

    If none is, and the site `may_have_moved`, they are all given, each with its URL as its key.
    """
    unreadable: list[str] = []
    rows = read_rows(
        source, download, on_unreadable=unreadable.append, on_file=lambda file: file_names.add(_file_name(file.name))
    )
    ours = foreign = 0
    with ScratchFile() as elsewhere:  # Standard input cannot be read twice.
        for entry in interruptible(read_old_list(source, rows, scope.public_origin)):
            if path := scope.locate(entry.loc):
                if listing := _listing(entry, identity(path), scope.loc(path)):
                    ours += 1
                    yield listing
                continue
            foreign += 1
            if may_have_moved and not ours:
                elsewhere.write(json.encode([entry.loc, entry.lastmod and w3c(entry.lastmod)]) + b"\n")
        if may_have_moved and not ours:
            elsewhere.seek(0)
            for loc, when in map(json.decode, interruptible(elsewhere)):
                url = escape(resolve(loc) or "")
                if url and (listing := _listing(Entry(url, when and read_date(when)), url, url)):
                    ours, foreign = ours + 1, foreign - 1
                    yield listing
    if unreadable and not force:
        raise SiteError(
            f"Nothing was adopted, because {readable(unreadable[0])} could not be read in full and its URLs and dates "
            "would be lost. Try again, or add --force to adopt the rest."
        )
    if not ours:
        raise InputError(
            f"--adopt {readable(source)} lists no URL on {readable(scope.public_origin)}. "
            "If it has the site's public address, give that as --public-url."
        )
    if foreign:
        log.warning("%s of the URLs in %s are not on this site, and are not adopted.", f"{foreign:,}", readable(source))


def _listing(entry: Entry, key: str, loc: str) -> Listing | None:
    lastmod = entry.lastmod
    if lastmod and (lastmod.year not in PLAUSIBLE_YEARS or is_future(lastmod, clock.moment())):
        lastmod = None  # 1970-01-01 is how other tools say "unknown".
    try:
        entry = tidy(replace(entry, loc=loc, lastmod=lastmod, changefreq=None, priority=None))
    except InputError:
        return None
    return Listing(key, entry, len(page_xml(entry)))


def _file_name(path_or_url: str) -> str:
    url = resolve(path_or_url)
    return unquote(split_origin(url)[1].partition("?")[0]).rpartition("/")[2] if url else Path(path_or_url).name
