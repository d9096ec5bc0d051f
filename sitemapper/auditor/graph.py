"""What the links of a finished crawl say, in a few bytes a URL."""

from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED
from crawler.store.pages import unpack
from crawler.threads import interruptible


def _flags(db: Database) -> bytearray:
    return bytearray(db.value("SELECT max(id) FROM urls") + 1)


def reachable(db: Database) -> bytearray:
    """By id, whether a visitor can get to a page from the start, at any of its addresses.

    That is more than the crawl followed: nofollow links count, and so does a copy with the same text.
    """
    reached = _flags(db)
    for url_id in db.column("SELECT id FROM visits WHERE depth < ?", (UNLINKED,)):
        reached[url_id] = 1
    db.execute("CREATE INDEX pages_by_gist ON pages (gist)")
    work = list(
        db.column(
            """SELECT target FROM visits WHERE depth < ?1 AND target NOT NULL
               UNION SELECT id FROM visits JOIN pages AS page USING (id) WHERE depth >= ?1 AND EXISTS (
                   SELECT 1 FROM pages JOIN visits AS other USING (id) WHERE gist = page.gist AND other.depth < ?1)""",
            (UNLINKED,),
        )
    )
    nofollow = "SELECT nofollow_links FROM visits JOIN pages USING (id) WHERE depth < ? AND length(nofollow_links)"
    for links in db.column(nofollow, (UNLINKED,)):
        work += (url_id for url_id in unpack(links) if not reached[url_id])
        _spread(db, reached, work)
    _spread(db, reached, work)
    return reached


def _spread(db: Database, reached: bytearray, work: list[int]) -> None:
    while work:
        if reached[url_id := work.pop()]:
            continue
        reached[url_id] = 1
        onward = "SELECT target, links, nofollow_links FROM visits LEFT JOIN pages USING (id) WHERE id = ?"
        for target, links, nofollow_links in db.execute(onward, (url_id,)):
            work += [target] if target else []
            work += (link for link in unpack((links or b"") + (nofollow_links or b"")) if not reached[link])


def inbound_links(db: Database) -> bytearray:
    """By id, how many other pages link to it, directly or by way of a redirect or copy: 0, 1, or 2 for more."""
    inbound = _flags(db)
    for url_id, links, nofollow_links in interruptible(db.execute("SELECT id, links, nofollow_links FROM pages")):
        for link in unpack(links + nofollow_links):
            if inbound[link] < 2 and link != url_id:
                inbound[link] += 1
    aliases = "SELECT id, target FROM results WHERE reason IN (?, ?, ?) AND target NOT NULL"
    for alias, _ in db.execute(aliases, (Reason.REDIRECT, Reason.CANONICAL, Reason.DUPLICATE)):
        end = chain_from(db, alias)[-1]
        inbound[end] = min(2, inbound[end] + inbound[alias])
    return inbound


def chain_from(
    db: Database, url_id: int, reasons: tuple[str, ...] = ("redirect", "canonical", "duplicate")
) -> list[int]:
    """`url_id` and each URL that it hands over to for one of `reasons`."""
    chain = [url_id]
    while True:
        reason, target = db.execute("SELECT reason, target FROM results WHERE id = ?", (chain[-1],)).fetchone()
        if reason not in reasons or target is None or target in chain:
            return chain
        chain.append(target)
