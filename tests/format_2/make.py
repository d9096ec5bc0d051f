"""Makes the fixture anew: `python -m tests.format_2.make PATH`, where PATH is the command of Sitemapper 1.1."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.format_1 import shop
from tests.support.site import Answer, LocalSite, words
from tests.support.theme import links, prose, themed

HERE = Path(__file__).parent
TOWNS = words("towns", 8).split()
JOBS = [f"/jobs/{job}-{town}" for job in ("cook", "driver", "nurse", "clerk", "guard") for town in TOWNS]
PRINTED = [f"/tea?print={number}" for number in range(12)]


def routes():
    """The shop, with the same job in eight towns, which 1.1 took for copies, and copies that it was told to list."""
    pages = shop.later_nights() | {"/failing": shop.page("/failing")}
    for path in JOBS:
        job, town = path.removeprefix("/jobs/").split("-")
        pages[path] = Answer(themed(job, f"<p>Place: {town}</p>{prose(job, 2)}"))
    return pages | dict.fromkeys(PRINTED, pages["/tea"]) | {"/new": shop.page("/new", body=links([*JOBS, *PRINTED]))}


def main(sitemapper):
    with LocalSite() as site, tempfile.TemporaryDirectory() as work:
        served = shop.Shop(site, shop.first_night())
        crawl = [sitemapper, "crawl", shop.ORIGIN, "--proxy", site.origin, "--out", "out", "--state", "state.db"]
        crawl += ["--always-list", "/tea?print="]
        subprocess.run(crawl, cwd=work, check=True)
        time.sleep(2)  # So that the second night's dates differ from the first's.
        served.routes = routes()
        subprocess.run(crawl, cwd=work, check=True)
        shutil.rmtree(HERE / "out", ignore_errors=True)
        shutil.copytree(Path(work, "out"), HERE / "out")
        shutil.copyfile(Path(work, "state.db"), HERE / "state.db")
        with closing(sqlite3.connect(HERE / "state.db", isolation_level=None)) as db:  # Forget the scratch folder.
            db.execute("UPDATE publishing SET record = json_set(record, '$.publication.out', NULL)")
            db.execute("VACUUM")
        (HERE / "made_at.txt").write_text(f"{int(time.time())}\n")


if __name__ == "__main__":
    main(sys.argv[1])
