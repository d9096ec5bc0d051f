"""What each shape of URL has given, kept for a resumed crawl and for the next night's."""

from collections.abc import Iterable

from crawler.learning.yields import Tally
from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.urls.shapes import Reach, Shape


def load_tallies(db: Database) -> list[tuple[Shape, Tally]]:
    return [
        (Shape(pattern, Reach(reach)), Tally(pages, finds, misses, Reason(reason), passed_over))
        for pattern, reach, pages, finds, misses, reason, passed_over in db.execute("SELECT * FROM shapes")
    ]


def save_tallies(db: Database, tallies: Iterable[tuple[Shape, Tally]]) -> None:
    db.execute("DELETE FROM shapes")
    rows = ((*shape, it.pages, it.finds, it.misses, it.reason, it.passed_over) for shape, it in tallies)
    db.executemany("INSERT INTO shapes VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
