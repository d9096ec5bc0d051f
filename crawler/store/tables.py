"""The crawl's tables together, and what becomes of them once a crawl is published, refused or replaced."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from crawler import clock
from crawler.page.outline import Outline
from crawler.page.packing import Packer
from crawler.reasons import Reason
from crawler.store.checks import Checks
from crawler.store.database import Database
from crawler.store.frontier import Frontier, clear_visits, end_run
from crawler.store.judging import Judging, Probe
from crawler.store.pages import Pages, unpack_details
from crawler.store.record import load_record, save_record
from crawler.store.urls import Urls
from crawler.store.versions import Versions


class Tables:
    def __init__(self, db: Database, start_path: str) -> None:
        """This reads the whole of an unfinished crawl, so it may take a while."""
        self.db, self.urls, self.pages = db, Urls(db), Pages(db)
        self.versions, self.checks, self.judging = Versions(db), Checks(db), Judging(db)
        self.frontier = Frontier(db, self.urls, start_path)


def close_crawl(db: Database) -> None:
    """The next crawl starts from the beginning."""
    if record := load_record(db):
        save_record(db, replace(record, is_open=False))


def accept_crawl(db: Database) -> None:
    """Call it in the transaction that records a publication. Later edits are judged against this crawl."""
    if record := load_record(db):
        Checks(db).accept(record.begun_at)
        if record.upgraded_from and not record.stopped_by:
            save_record(db, replace(record, upgraded_from=None))
    Versions(db).accept(clock.now())
    if record and record.stopped_by == "max_time":
        end_run(db)
    elif record:
        close_crawl(db)
        _forget_unused(db)


def accept_some(db: Database, ids: Sequence[int]) -> None:
    """Like `accept_crawl`, for a publication of only these URLs."""
    Checks(db).accept_some(ids, clock.now())
    Versions(db).accept(clock.now(), only=ids)


def forget_crawl(db: Database) -> None:
    """For when the latest crawl no longer explains what is published. Stored pages stay."""
    save_record(db, None)
    clear_visits(db)
    Judging(db).clear_verdicts()


def check_packed_values(db: Database) -> None:
    """Raises whatever reading them raises. A page's HTML is not among them: if it is damaged, it is only replaced."""
    load_record(db)
    is_url = bytearray(Urls(db).last_id + 1)
    for url_id, path in db.execute("SELECT id, path FROM urls"):
        is_url[url_id] = path.startswith("/")
    if not all(link < len(is_url) and is_url[link] for link in Pages(db).all_links()):
        raise ValueError("a link leads to no URL")
    for details in db.column("SELECT details FROM pages"):
        unpack_details(details)
    for reason in db.column("SELECT reason FROM url_results UNION SELECT outcome FROM checks WHERE outcome NOT NULL"):
        Reason(reason)
    packer = Packer(Versions(db).sample_page() or b"")
    for outline in db.column("SELECT outline FROM outlines WHERE length(outline)"):
        msgspec.msgpack.decode(packer.unpack(outline), type=Outline)
    for answer in db.column("SELECT answer FROM probes"):
        msgspec.msgpack.decode(answer, type=Probe)


def _forget_unused(db: Database) -> None:
    """Drops what the latest crawl did not meet and no seed names, so that the state follows the site's size."""
    urls, pages = Urls(db), Pages(db)
    if has_unused := urls.has_unused():
        pages.forget_unused()
        Judging(db).forget_unused()
    Versions(db).forget_unused()
    if has_unused:
        urls.forget_unused(pages.all_links())
