"""The steps that `crawl` and `build` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.errors import SiteError
from crawler.urls.scope import Scope
from sitemapper.downloads import on_their_own
from sitemapper.errors import PublishError
from sitemapper.publish.adoption import Adoption, read_listings, sources_to_adopt
from sitemapper.publish.recovery import put_back_files
from sitemapper.publish.replacing import open_folder
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger


def prepare_ledger(ledger: Ledger, settings: Settings, scope: Scope, state: Path) -> Adoption | None:
    """For when the site's address is known. Returns what --adopt has yet to take over."""
    ledger.key_by(scope.public_origin)
    adoption = None
    if sources := sources_to_adopt(settings, ledger.record.adopted):
        urls, names = ledger.begin_adoption(), set[str]()
        for source in sources:
            urls.add(read_listings(source, on_their_own(source, settings), scope, names, force=settings.force))
        adoption = Adoption(sources, urls, frozenset(names), state)
    if settings.adopt:  # Without it, `reconcile` has checked this before the site was asked anything.
        open_folder(ledger, settings, adoption).check_index_is_ours()
    return adoption


@contextmanager
def keeping_last_sitemap(ledger: Ledger, settings: Settings) -> Iterator[None]:
    """If the site fails or the guard refuses, the folder is left with the last sitemap, even if a deploy wiped it."""
    try:
        yield
    except (SiteError, PublishError):
        ledger.rollback()
        put_back_files(ledger, settings)
        raise
