import gc
import os
import shutil

import pytest
from hypothesis import settings

import crawler.clock
from tests.support.command import Command
from tests.support.launcher import Launcher
from tests.support.library import Mapper
from tests.support.parsers import SharedParsers
from tests.support.site import LocalSite

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.register_profile("fuzz", deadline=None, database=None, max_examples=2_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
gc.set_threshold(50_000)  # As the command does.


def pytest_configure():
    """Crawls sync their files and their state, which on a disk is a quarter of a small one's time."""
    if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 4 * 2**30:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")


def pytest_collection_finish():
    gc.freeze()  # The modules and the tests stay to the end, so no collection need walk them.


@pytest.fixture(scope="session")
def no_certificates(tmp_path_factory):
    (file := tmp_path_factory.mktemp("tls") / "none.pem").touch()
    return file


@pytest.fixture(scope="session", autouse=True)
def quick_playwright(tmp_path_factory):
    """Its driver is a large Node.js program, which every browser's start would compile again."""
    os.environ["NODE_COMPILE_CACHE"] = str(tmp_path_factory.mktemp("node"))


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path, no_certificates):
    """A developer's proxy, keys and state must not reach a test."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SITEMAPPER_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "user-state"))
    monkeypatch.setenv("SSL_CERT_FILE", str(no_certificates))  # Reading the system's is a sixth of a command's start.


@pytest.fixture
def clock():
    """For crawls in the test's own process: `clock.advance(days=8)`, or `clock.set_to(unix_time)`."""
    yield crawler.clock
    crawler.clock.set_to(None)


@pytest.fixture
def site():
    with LocalSite() as running:
        yield running


@pytest.fixture
def other_site():
    with LocalSite() as running:
        yield running


@pytest.fixture(scope="session")
def launcher():
    yield (running := Launcher())
    running.end()


@pytest.fixture
def command(site, tmp_path, launcher):
    return Command(site, tmp_path, launcher)


@pytest.fixture(scope="session")
def shared_parsers():
    yield (parsers := SharedParsers())
    parsers.end()


@pytest.fixture
def mapper(site, tmp_path, shared_parsers, monkeypatch):
    monkeypatch.setattr("crawler.engine.discovery.ParserPool", shared_parsers.pool_for)
    return Mapper(site, tmp_path, shared_parsers.run)
