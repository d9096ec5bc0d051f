"""Damage that SQLite cannot see: a bad byte in a value that we packed."""

from crawler.store import Database, check_packed_values
from sitemapper.state.history import History
from sitemapper.state.listing import READ_COLUMNS, as_listing
from sitemapper.state.schema import load_record


def find_damage(db: Database) -> Exception | None:
    """It reads the whole state, so it is only for a run that has crashed."""
    try:
        db.rollback()
        check_packed_values(db)
        load_record(db)
        History(db).real_runs()
        removed = "SELECT key, loc, lastmod, NULL, 0, '', fingerprint, stated, original, -1 FROM removed"
        for row in db.execute(f"SELECT {READ_COLUMNS} FROM published UNION ALL {removed}"):
            if "/" not in as_listing(row).entry.loc[8:]:
                raise ValueError("a URL is cut short")
    except Exception as error:
        return error
    return None
