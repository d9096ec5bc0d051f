"""The steps that `crawl` and `build` share."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawler import clock
from crawler.errors import InputError, SiteError
from crawler.urls.scope import Scope
from crawler.urls.spelling import readable
from sitemapper.downloads import direct_download
from sitemapper.errors import PublishError, UnavailableError
from sitemapper.formats.read.discovery import Download
from sitemapper.publish.adopt import Adoption, read_listings, sources_of
from sitemapper.publish.commit import open_folder, put_back_files
from sitemapper.publish.folder import INDEX, is_our_index
from sitemapper.publish.guard import check_clock
from sitemapper.publish.publisher import served_at
from sitemapper.settings import Settings
from sitemapper.state.adopted import AdoptedUrls
from sitemapper.state.ledger import Ledger

log = logging.getLogger(__name__)


def prepare_ledger(
    ledger: Ledger, settings: Settings, scope: Scope, state: Path, *, may_have_moved: bool = False
) -> Adoption | None:
    """For when the site's address is known. Returns what --adopt has yet to take over."""
    if not settings.force:
        check_clock(ledger.record.recent_times, clock.now())  # Before a crawl can stamp the state with that time.
    ledger.key_by(scope.public_origin)
    if not settings.adopt:
        ledger.old_sitemap.set_pending(())
        return None
    # Each source's URLs are adopted once, so --adopt may stay on a cron line. Its files may be replaced again, though,
    # if a deploy has brought them back.
    adopted, names = ledger.record.adopted, set[str]()
    is_index_ours = open_folder(ledger, settings).has_our_index or not (Path(settings.out) / INDEX).exists()
    sources = [source for source in sources_of(settings) if source not in adopted or not is_index_ours]
    urls = AdoptedUrls(ledger.db)
    for source in sources:
        download = direct_download(source, settings)
        listings = read_listings(source, download, scope, names, force=settings.force, may_have_moved=may_have_moved)
        try:
            urls.add(listing for listing in listings if source not in adopted)
        except (InputError, SiteError) as error:
            # A lost state knew that it was adopted, and it may have been switched off since.
            if ledger.is_empty or ledger.record.publication:
                raise
            log.warning("--adopt is passed over, since the sitemap in %s is ours already. %s", settings.out, error)
    ledger.old_sitemap.set_pending(key for key, _ in urls.all() if key.startswith("/"))
    adoption = Adoption(tuple(source for source in sources if source not in adopted), urls, frozenset(names), state)
    open_folder(ledger, settings, names).check_index_is_ours()
    return adoption


def adopt_live_sitemap(
    ledger: Ledger, settings: Settings, scope: Scope, state: Path, download: Download, named: Collection[str]
) -> Adoption | None:
    """With no state and an empty folder, as on a new machine, our sitemap on the site is the only copy of the dates.

    `named` are the sitemaps that robots.txt names.
    """
    url = served_at(settings, scope) + INDEX
    if not ledger.is_empty or settings.folder or scope.origin != scope.public_origin or not scope.locate(url):
        return None
    try:
        index = download(url)
    except SiteError as error:
        if isinstance(error, UnavailableError) and url in named and not settings.force:
            raise SiteError(f"{error} Its URLs and dates would be lost. Try again, or add --force.") from None
        return None
    with index:
        if not is_our_index(index):
            return None
        log.warning(
            "There is no record of the sitemap at %s, so its URLs and dates are taken from there.", readable(url)
        )
        index.seek(0)

        def download_rest(address: str) -> BinaryIO:
            return index if address == url else download(address)

        urls = AdoptedUrls(ledger.db)
        urls.add(read_listings(url, download_rest, scope, set(), force=settings.force, may_have_moved=False))
    return Adoption((), urls, frozenset(), state)


@contextmanager
def keeping_last_sitemap(ledger: Ledger, settings: Settings) -> Iterator[None]:
    """If the site fails or the guard refuses, the folder is left with the last sitemap, even if a deploy wiped it."""
    try:
        yield
    except (SiteError, PublishError):
        ledger.db.rollback()
        put_back_files(ledger, settings)
        raise
