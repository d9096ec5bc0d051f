"""A seeded news site over 60 nights, crawled on a tenth of its URLs a night.

Real: the budget, the schedule, the frontier, and the state's tables, kept from night to night.
Modelled: the requests, the parser, the judge (every 200 is a page), the judging of edits, and the files.
"""

import random
from collections import defaultdict, deque
from contextlib import closing

from crawler.engine.budget import Budget, less_second_loads
from crawler.reasons import Reason, Verdict
from crawler.store.checks import Checks
from crawler.store.frontier import clear_visits
from crawler.store.opening import connect
from crawler.store.pages import StoredPage, pack_links
from crawler.store.tables import Tables
from crawler.store.urls import Seed

PAGES, NIGHTS, SECTIONS, PER_LIST = 50_000, 60, 40, 25
NEW, REMOVED = 100, 20  # A night.
EDITS_OF_RECENT, EDITS_OF_LIVING, EDITS_OF_ANY = 50, 50, 50


class NewsSite:
    """Each section is a list, newest first, whose pages all shift when an article is added."""

    def __init__(self):
        self._chance = random.Random(1)
        self._sections = [[] for _ in range(SECTIONS)]
        self._weights = [1 / (rank + 1) for rank in range(SECTIONS)]
        self._articles, self._section_of = [], {}
        for _ in range(PAGES * PER_LIST // (PER_LIST + 1)):
            self._publish()
        self._living = self._chance.sample(self._articles, 300)  # Such as price lists and live reports.

    def _publish(self):
        [number] = self._chance.choices(range(SECTIONS), self._weights)
        self._articles.append(path := f"/a/{len(self._articles)}")
        self._section_of[path] = self._sections[number]
        self._sections[number].append(path)
        return path

    def count(self):
        return 1 + sum(len(section) + -(-len(section) // PER_LIST) for section in self._sections)

    def live_a_day(self):
        """The paths that were added, edited and removed."""

        def some(paths, count):
            return [path for path in self._chance.sample(paths, count) if path in self._section_of]

        for path in (removed := some(self._articles, REMOVED)):
            self._section_of.pop(path).remove(path)
        edited = some(self._articles[-3 * NEW :], EDITS_OF_RECENT) + some(self._living, EDITS_OF_LIVING)
        edited += some(self._articles, EDITS_OF_ANY)
        return [self._publish() for _ in range(NEW)], set(edited), removed

    def links(self, path):
        """None for a 404."""
        if path == "/":
            return [*(f"/s/{number}/0" for number in range(SECTIONS)), *self._articles[-10:]]
        if path.startswith("/a/"):
            return ["/"] if path in self._section_of else None
        number, page = map(int, path.split("/")[2:])
        section = self._sections[number]
        if (end := len(section) - page * PER_LIST) <= 0:
            return None
        further = range(page + 1, min(page + 4, -(-len(section) // PER_LIST)))
        return [*section[max(end - PER_LIST, 0) : end], *(f"/s/{number}/{each}" for each in further)]


class Delays:
    """The nights from each event to the request that saw it. 0 is the same night."""

    def __init__(self, site):
        self._site, self._night, self._unseen = site, 0, defaultdict(list)
        self.nights, self.requests = defaultdict(list), 0

    def begin_night(self):
        self._night += 1
        for kind, paths in zip(("new", "edit", "removal"), self._site.live_a_day(), strict=True):
            for path in paths:
                self._unseen[path].append((kind, self._night))

    def ask(self, path):
        """The page's links, and whether it was edited."""
        self.requests += 1
        events = self._unseen.pop(path, ())
        for kind, night in events:
            self.nights[kind].append(self._night - night)
        return self._site.links(path), any(kind == "edit" for kind, _ in events)

    def still_waiting(self, *kinds):
        """The least delay that each unseen event can come to."""
        return [self._night + 1 - night for each in self._unseen.values() for kind, night in each if kind in kinds]


class _Recording:
    """In place of the crawl's `Visitor`."""

    def __init__(self, frontier):
        self._frontier = frontier

    def objection(self, _):
        return None

    def record(self, job, verdict, page=None):
        self._frontier.finish(job, verdict, is_followed=bool(page))
        if page:
            self._frontier.follow(job, page)


def _visit(tables, job, delays):
    links, is_edited = delays.ask(job.path)
    page = None if links is None else StoredPage(links=pack_links(tables.urls.ids(links)))
    tables.pages.save(job.id, page)
    if page:
        tables.urls.add_seed(job.path, Seed.KNOWN)  # As a published page is.
        tables.versions.save(job.id, 0, None, None)
    if page and job.stored and is_edited:
        tables.versions.rule_edited(job.id, delays.requests, 0, "", 0)
    _Recording(tables.frontier).record(job, Verdict(Reason.OK, 200) if page else Verdict(Reason.NOT_FOUND, 404), page)


def _crawl(db, delays, max_pages):
    """What the crawl loop does, one request at a time."""
    clear_visits(db)
    tables = Tables(db, "/")
    frontier = tables.frontier
    if max_pages:
        left = less_second_loads(max_pages, tables.checks.count_answers())
        budget = Budget(tables, _Recording(frontier), left)
        budget.walk()
        budget.begin_next_stage()
        while left:
            if job := frontier.take():
                if not budget.holds_back(job):
                    _visit(tables, job, delays)
                    left -= 1
            elif not (budget.give_turn() or frontier.choose(frontier.take_news()[1]) or budget.begin_next_stage()):
                break
        budget.end()
    else:
        while job := frontier.take():
            _visit(tables, job, delays)
    Checks(db).accept(0)
    db.execute("DELETE FROM edits")  # They are published.
    db.commit()


def scheduled():
    delays = Delays(site := NewsSite())
    with closing(connect(None)) as db:
        _crawl(db, delays, None)
        for _ in range(NIGHTS):
            delays.begin_night()
            _crawl(db, delays, site.count() // 10)
    return delays


def plain_rotation():
    """The start page, then the longest unchecked. A new link is followed at once."""
    delays, turns, known = Delays(site := NewsSite()), deque(), {"/"}

    def crawl(budget, *, is_first=False):
        new = deque(["/"])
        while budget and (new or not is_first):
            links, _ = delays.ask(path := (new or turns).popleft())
            turns.extend([path] if links is not None and path != "/" else [])
            new.extend(fresh := [link for link in links or () if link not in known])
            known.update(fresh)
            budget -= 1
        turns.extendleft(new)

    crawl(2 * PAGES, is_first=True)
    for _ in range(NIGHTS):
        delays.begin_night()
        crawl(less_second_loads(site.count() // 10, len(known)))
    return delays
