"""Runs that are killed at a chosen step. Each is forked from a process that has done the imports."""

import logging
import multiprocessing
import os
import signal
import sqlite3
import sys
from contextlib import suppress
from typing import NamedTuple

import sitemapper
from crawler import clock
from crawler.engine import discovery, health, loop
from crawler.page.parse import PageParser
from sitemapper.cli.running import run_async

# A step is an SQL statement or a file operation. Each phase has a text in its first step, and about so many steps.
PHASES = {
    "migration": ("DROP VIEW IF EXISTS url_results", 90),
    "crawl": ("INSERT INTO visits", 1200),
    "draft": ("CREATE TABLE draft", 150),
    "files": ("open {out}/.", 40),
    "renaming": ("os.rename {out}/", 8),
    "record": ("DELETE FROM changes", 40),
}
_FILE_EVENTS = ("open", "os.rename", "os.remove")


class Kill(NamedTuple):
    phase: str
    step: int
    signal: signal.Signals


def choose_kill(chance, phase, how=signal.SIGKILL):
    return Kill(phase, chance.randrange(PHASES[phase][1]), how)


class _ParserHere:
    """Starting a parser process would take most of each run."""

    def __init__(self, _size):
        self._setup = self._parser = None

    async def parse(self, setup, source):
        if setup is not self._setup:
            self._setup, self._parser = setup, PageParser(setup)
        return self._parser.parse(source)

    async def close(self):
        pass


# Attributes to set, so that a run takes a fraction of a second and still saves its progress many times.
SHORTCUTS = (
    (discovery, "ParserPool", _ParserHere),
    (health, "LEAST_PATIENCE_S", 0.01),
    (loop, "_COMMIT_EVERY_S", 0.02),
    (loop, "_TICK_S", 0.02),
)


def run_killed(kill, url, settings):
    """Returns whether the run lasted until that step."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "sitemapper.jobs.generating", "tests.soak.year", "uvloop"])
    process = context.Process(target=_run, args=(kill, url, settings, clock.now()))
    process.start()
    process.join(60)
    process.kill()
    assert process.exitcode in (0, -kill.signal, 128 + kill.signal), f"{kill} ended with {process.exitcode}"
    return process.exitcode != 0


def _run(kill, url, settings, now):
    first_step, steps_left = PHASES[kill.phase][0].format(out=settings["out"]), None

    def step(text):
        nonlocal steps_left
        if steps_left is not None:
            steps_left -= 1
        elif first_step in text:
            steps_left = kill.step
        if steps_left == 0:
            os.kill(os.getpid(), kill.signal)

    def traced(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(step)
        return db

    for shortcut in SHORTCUTS:
        setattr(*shortcut)
    logging.disable()
    clock.set_to(now)
    sqlite3.connect = traced
    sys.addaudithook(lambda event, arguments: event in _FILE_EVENTS and step(f"{event} {arguments[0]}"))
    try:
        with suppress(sitemapper.SiteError, sitemapper.PublishError):
            run_async(sitemapper.generate(url, **settings))
    except KeyboardInterrupt as stop:
        sys.exit(stop.exit_code)
