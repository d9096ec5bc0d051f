"""Whose a picture is, when many pages show it."""

from collections.abc import Iterator

from crawler.page.addresses import steady_media
from crawler.store.database import Database
from crawler.store.pages import unpack_details, unpack_links

MANY_PAGES = 5
_LISTED = "FROM url_results WHERE (reason = 'ok' OR is_failing OR reason = 'not_reached')"
# An image on over 200 pages is nobody's.
_SHOWING = """SELECT id, links, details FROM image_uses CROSS JOIN pages USING (id)
              WHERE address = ?1 AND (SELECT count(*) FROM image_uses WHERE address = ?1) <= 200"""


def find_shared_images(db: Database) -> None:
    """An image on many listed pages is the theme's, unless they all link one of them: it is that page's."""
    db.execute("DROP TABLE IF EXISTS temp.image_uses")
    db.execute("CREATE TEMP TABLE image_uses (address TEXT, id INTEGER, share REAL)")
    db.executemany("INSERT INTO image_uses VALUES (?, ?, ?)", _uses(db))
    db.execute("CREATE INDEX temp.by_address ON image_uses (address)")
    listed = db.value(f"SELECT count(details) {_LISTED}")
    least = min(MANY_PAGES, max(3, listed / 2 + 0.5))
    much_used = db.execute("SELECT address, sum(share) FROM image_uses GROUP BY 1 HAVING sum(share) >= ?", (least,))
    owners = ((address, _owner(db, address) if uses <= listed / 2 else None) for address, uses in much_used)
    db.execute("DELETE FROM shared_images")
    db.executemany("INSERT INTO shared_images VALUES (?, ?)", owners)


def _uses(db: Database) -> Iterator[tuple[str, int, float]]:
    """Each image, a page that shows it, and how much that counts: the translations of one page count as one."""
    for url_id, packed in db.execute(f"SELECT id, details {_LISTED} AND instr(details, CAST('images' AS BLOB))"):
        details = unpack_details(packed)
        for address in set(map(steady_media, details.images)):
            yield address, url_id, 1 / max(len(details.alternates) - 1, 1)


def _owner(db: Database, address: str) -> int | None:
    """Of several that qualify, as when every page links every tag, the one with the fewest images."""
    showing: Iterator[tuple[int, bytes, bytes]] = db.execute(_SHOWING, (address,))
    users = {url_id: ({url_id, *unpack_links(links)}, details) for url_id, links, details in showing}
    owners = set(users).intersection(*(links for links, _ in users.values()))
    counts = sorted((len(unpack_details(users[url_id][1]).images), url_id) for url_id in owners)
    return counts[0][1] if len(counts) == 1 or (counts and counts[0][0] < counts[1][0]) else None
