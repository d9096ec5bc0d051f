"""Kills during the first run over a state that version 1.0 wrote."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from crawler import clock
from tests.format_1 import shop
from tests.soak.kills import choose_kill, run_killed

_FIXTURE = Path(shop.__file__).parent
_SETTINGS = {"max_urls_per_file": 8, "format": "txt", "retries": 0}


def kill_an_upgrade(mapper, chance, kills):
    """Counts in `kills`, and yields the disagreements. The site is as 1.0 left it, so no file may change."""
    shutil.copytree(_FIXTURE / "out", mapper.folder)
    shutil.copyfile(_FIXTURE / "state.db", mapper.state)
    shop.Shop(mapper.site, shop.later_nights())
    clock.set_to(int((_FIXTURE / "made_at.txt").read_text()) + clock.DAY_S)
    files, rows, settings = mapper.files(), _dump(mapper.state), {"proxy": mapper.site.origin, **_SETTINGS}
    for phase in ["migration"] * 5 + [chance.choice(["draft", "record"])]:
        kill = choose_kill(chance, phase)
        kills[phase] += run_killed(kill, shop.ORIGIN, {"out": mapper.folder, "state": mapper.state, **settings})
        if (now := _dump(mapper.state))[0] == 1 and now != rows:
            yield f"{kill} changed the format-1 state"
    for _ in range(2):  # The rest of 1.0's unfinished crawl, then a whole one.
        if mapper.crawl(shop.ORIGIN, **settings).files() != files:
            yield "a file changed after the upgrade"


def _dump(state):
    with closing(sqlite3.connect(state)) as db:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        return version, list(db.iterdump())
