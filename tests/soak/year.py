"""Night after night: the shop changes, an accident may strike, runs are killed, and the model checks the last one."""

import random
import shutil
import signal
from collections import Counter
from datetime import UTC, datetime

from crawler import clock
from crawler.clock import DAY_S
from sitemapper import PublishError, SiteError
from tests.soak.kills import choose_kill, run_killed
from tests.soak.model import Model
from tests.soak.shop import CATEGORIES, MANUAL, Fault, Shop
from tests.support.site import words

_FIRST_NIGHT = int(datetime(2024, 1, 1, 3, tzinfo=UTC).timestamp())
_SETTINGS = {"max_urls_per_file": 10, "format": "txt", "retries": 0}
_WALLS = (Fault.WALL, Fault.NOINDEX_WALL, Fault.SCRIPT_WALL, Fault.HOLDING_PAGE, Fault.CONSENT_WALL)
_PHASES = ("crawl", "crawl", "draft", "files", "renaming", "record")


class Year:
    def __init__(self, mapper, seed, kills_a_night):
        self._mapper, self._chance, self.kills_a_night = mapper, random.Random(seed), kills_a_night
        self._killer = random.Random(seed)  # Its own, since timing decides how often it is asked.
        self.shop = Shop(self._chance, _FIRST_NIGHT)
        self.model = Model(self.shop)
        mapper.site.otherwise = self.shop.answer
        self.nights, self.kills, self.state_sizes, self.disagreements = Counter(), Counter(), [], []
        self._old_release = mapper.folder.with_name("old-release")
        self._accident, self._lastmods = "calm", {}

    def live_through(self, accident):
        self._accident = accident.__name__
        accident(self)
        self.shop.faults, self.shop.answers_left = {}, None
        self._night()

    def _night(self, *, clock_error_days=0, is_edited=True, max_pages=None):
        shop, mapper = self.shop, self._mapper
        shop.now += DAY_S + 60
        if is_edited:
            self._work()
        clock.set_to(began := shop.now + clock_error_days * DAY_S)
        is_down = shop.answers_left is not None
        expected = None if is_down or clock_error_days < 0 else self.model.expected()
        if self.model.listed and not is_down and not max_pages:
            self._kill_runs(expected)
        try:
            mapper.crawl(**_SETTINGS, max_pages=max_pages)
            faults = [] if expected else ["published, and should not have"]
            faults += self.model.check(
                expected or mapper.listed() & shop.pages.keys(),
                mapper.lastmods(),
                began,
                clock.now(),
                is_partial=bool(max_pages),
            )
        except (SiteError, PublishError) as error:
            faults = [f"refused: {error}"] if expected or is_down != isinstance(error, SiteError) else []
            faults += [] if mapper.lastmods() == self._lastmods else ["the last sitemap did not stay"]
        self._lastmods = mapper.lastmods()
        faults += map(str, mapper.errors() if not clock_error_days else ())
        faults += (f"left behind {name}" for name in mapper.files() if name.startswith("."))
        self.nights[self._accident] += 1
        self.state_sizes.append(mapper.state.stat().st_size)
        self.disagreements += (f"night {self.nights.total()} ({self._accident}): {fault}" for fault in faults)

    def _work(self):
        """The shop keeps about its size."""
        shop, chance = self.shop, self._chance
        free = [path for path in shop.items() if path not in shop.faults and path not in self.model.rolled_back_at]
        gone, unlinked, *edited = chance.sample(free, min(len(free), 2 + chance.randrange(4))) or (None, None)
        for path in edited:
            shop.edit(path)
        if gone and chance.random() < 0.4:
            shop.remove(gone)
            shop.add(gone[: gone.rindex("/") + 1])
        if unlinked in self.model.listed and len(shop.unlinked) < 3 and chance.random() < 0.1:
            shop.unlinked.add(unlinked)
        if chance.random() < 0.2:
            shop.banner = chance.choice([None, words(chance.random(), 8)])

    def _kill_runs(self, expected):
        mapper, killer = self._mapper, self._killer
        old, new = set(self.model.listed), expected or set(self.model.listed)
        settings = {"out": mapper.folder, "state": mapper.state, **_SETTINGS}
        was_intact = mapper.folder.exists() and mapper.lastmods() == self._lastmods  # No deploy has touched it.
        for _ in range(self.kills_a_night):
            how = signal.SIGTERM if killer.random() < 0.1 else signal.SIGKILL
            kill = choose_kill(killer, killer.choice(_PHASES if expected else _PHASES[:3]), how)
            if not run_killed(kill, mapper.site.url(), settings):
                break
            self.kills[kill.phase] += 1
            if was_intact and not old & new <= mapper.listed():
                self.disagreements.append(f"night {self.nights.total() + 1}: {kill} lost pages")

    def _strike(self, fault, how_many, folder=""):
        paths = [path for path in self.shop.items(folder) if path in self.model.listed and path not in self.shop.faults]
        self.shop.faults |= dict.fromkeys(self._chance.sample(paths, how_many), fault)

    # Accidents. Each lasts some nights, and a night without it follows.

    def calm(self):
        self._night()
        shutil.rmtree(self._old_release, ignore_errors=True)
        shutil.copytree(self._mapper.folder, self._old_release)

    def redesign(self):
        self.shop.theme += 1
        for path in self.shop.items(MANUAL):
            self.shop.edited_at[path] = self.shop.now + 3600

    def wall_on_some_pages(self):
        self._strike(self._chance.choice(_WALLS), self._chance.choice([2, 3, 25]))
        self._night()

    def wall_on_all_pages(self):
        self.shop.faults = dict.fromkeys(self.shop.pages, self._chance.choice(_WALLS))
        self._night(is_edited=False)

    def lasting_trouble(self):
        self._strike(self._chance.choice([*_WALLS, Fault.ERROR]), 3)
        for _ in range(9):
            self._night()

    def broken_answers(self):
        for fault in (Fault.EMPTY, Fault.ERROR, Fault.NOT_FOUND, Fault.NOINDEX, Fault.SCRIPT_WALL, Fault.GARBAGE):
            self._strike(fault, 1)
        self._strike(Fault.CUT, 2, self._chance.choice(CATEGORIES))
        self._night()

    def outage(self):
        """A resumed crawl does not ask again for the pages that it has, so nothing is edited until it is done."""
        self._strike(Fault.NOT_FOUND, 5)
        self.shop.answers_left = self._chance.choice([0, 20, 35])
        self._night()
        self.shop.faults, self.shop.answers_left = {}, None
        self._night(is_edited=False)

    def budget(self):
        for _ in range(3):
            self._night(max_pages=self._chance.choice([10, 25]))

    def slow_decay(self):
        for _ in range(3):
            self._strike(Fault.NOINDEX, 6)
            self._night()

    def file_rolled_back(self):
        shop = self.shop
        path = self._chance.choice([path for path in shop.items(MANUAL) if path not in self.model.rolled_back_at])
        old = shop.pages[path], shop.edited_at[path]
        shop.now += 3600
        while shop.pages[path].text == old[0].text:
            shop.pages[path] = old[0]
            shop.edit(path)
        self._night(is_edited=False)
        shop.pages[path], shop.edited_at[path] = old
        self.model.rolled_back_at[path] = shop.now

    def folder_wiped(self):
        shutil.rmtree(self._mapper.folder)
        if self._chance.random() < 0.5:
            self.wall_on_all_pages()

    def folder_rolled_back(self):
        shutil.rmtree(self._mapper.folder)
        shutil.copytree(self._old_release, self._mapper.folder)

    def clock_ahead(self):
        self._night(clock_error_days=self._chance.choice([3, 400]))

    def clock_behind(self):
        self._night(clock_error_days=-400)


ACCIDENTS = (
    *(Year.calm, Year.redesign, Year.wall_on_some_pages, Year.wall_on_all_pages, Year.lasting_trouble),
    *(Year.broken_answers, Year.outage, Year.slow_decay, Year.file_rolled_back, Year.folder_wiped),
    *(Year.folder_rolled_back, Year.clock_ahead, Year.clock_behind, Year.budget),
)
