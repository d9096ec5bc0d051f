"""`make soak`: nights against a model, and kills, for five seeds. Arguments: one seed, its nights and its kills."""

import logging
import random
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests.soak.kills import SHORTCUTS
from tests.soak.upgrade import kill_an_upgrade
from tests.soak.year import ACCIDENTS, Year
from tests.support.library import Mapper
from tests.support.site import LocalSite

_SETTLED_NIGHTS = 60  # By then the state holds all that it keeps for 30 days.
_MOST_GROWTH = 1.25


@contextmanager
def new_mapper():
    with LocalSite() as site, tempfile.TemporaryDirectory() as folder:
        yield Mapper(site, Path(folder))


def main(seed, nights=120, kills=200):
    logging.disable()
    for shortcut in SHORTCUTS:
        setattr(*shortcut)
    chance = random.Random(seed)
    with new_mapper() as mapper:
        year = Year(mapper, seed, kills_a_night=min(kills // nights + 1, 3) if kills else 0)
        deck = [Year.calm] * 5
        while year.nights.total() < nights:
            deck = deck or chance.sample(ACCIDENTS, len(ACCIDENTS))
            year.live_through(deck.pop())
    faults, upgrade_kills = year.disagreements, Counter()
    while upgrade_kills.total() < max(kills - year.kills.total(), kills // 5):
        with new_mapper() as mapper:
            faults += kill_an_upgrade(mapper, chance, upgrade_kills)
    settled, last = max(year.state_sizes[:_SETTLED_NIGHTS]), year.state_sizes[-1]
    if last > _MOST_GROWTH * settled:
        faults.append("the state keeps growing")
    print(f"Seed {seed}: {year.nights.total()} nights, {year.model.edits} edits: {dict(year.nights)}")
    print(f"{year.kills.total()} kills in those nights: {dict(year.kills)}")
    print(f"{upgrade_kills.total()} kills in upgrades: {dict(upgrade_kills)}")
    print(f"The state: {settled >> 10} KiB after {_SETTLED_NIGHTS} nights, {last >> 10} KiB at the end")
    print(f"{len(faults)} disagreements", *faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) if sys.argv[1:] else sum(map(main, range(1, 6))))
