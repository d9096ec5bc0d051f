"""Kills during the first run over a state that version 1.0 or 1.1 wrote."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from crawler import clock
from tests.format_1 import shop
from tests.format_2 import make
from tests.soak.kills import choose_kill, run_killed

_FORMATS = {
    1: (Path(shop.__file__).parent, shop.later_nights, {"max_urls_per_file": 8, "format": "txt"}),
    2: (make.HERE, make.routes, {"always_list": "/tea?print="}),
}


def kill_an_upgrade(mapper, chance, kills):
    """Counts in `kills`, and yields the disagreements. The site is as it was left, so no date may move."""
    found = chance.choice([1, 2])
    fixture, routes, settings = _FORMATS[found]
    shutil.copytree(fixture / "out", mapper.folder)
    shutil.copyfile(fixture / "state.db", mapper.state)
    shop.Shop(mapper.site, routes())
    mapper.origin = shop.ORIGIN
    clock.set_to(int((fixture / "made_at.txt").read_text()) + clock.DAY_S)
    rows, settings = _dump(mapper.state), {"proxy": mapper.site.origin, "retries": 0, **settings}
    wanted = dict.fromkeys(make.JOBS if found == 2 else ()) | mapper.lastmods()  # 1.1 had dropped most of the jobs.
    for phase in ["migration"] * 5 + [chance.choice(["draft", "record"])]:
        kill = choose_kill(chance, phase)
        kills[phase] += run_killed(kill, shop.ORIGIN, {"out": mapper.folder, "state": mapper.state, **settings})
        if (now := _dump(mapper.state))[0] == found and now != rows:
            yield f"{kill} changed the format-{found} state"
    for _ in range(2):  # The rest of any unfinished crawl, then a whole one.
        if mapper.crawl(shop.ORIGIN, **settings).lastmods() != wanted:
            yield f"a URL or a date changed after the upgrade from format {found}"


def _dump(state):
    with closing(sqlite3.connect(state)) as db:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        return version, list(db.iterdump())
