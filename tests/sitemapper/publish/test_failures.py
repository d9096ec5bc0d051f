"""A crash or a full disk at every step of publishing."""

import errno
import itertools
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from crawler.store.database import Database
from sitemapper import PublishError
from sitemapper.jobs.building import run_build
from sitemapper.settings import Settings
from tests.support.command import Output

STEPS = [
    (shutil, "copyfileobj"),
    (os, "fsync"),
    (Path, "chmod"),
    (Path, "replace"),
    (Path, "unlink"),
    (Database, "commit"),
]
OLD = [f"https://shop.test/{name},2024-01-01" for name in "abcdefgh"]
LISTS = {
    "grows": [*OLD[1:], *(f"https://shop.test/new-{n},2024-02-02" for n in range(4))],
    "shrinks": ["https://shop.test/a,2024-03-03", *OLD[1:6]],
}


def build(folder, lines, **settings):
    (folder / "list.csv").write_text("\n".join(["url,lastmod", *lines]))
    where = {"out": str(folder / "out"), "state": str(folder / "state.db")}
    return run_build(str(folder / "list.csv"), Settings(**where, max_urls_per_file=3, max_loss=100, **settings))


def fail_at(step, how, patch):
    """Returns the names of the steps taken."""
    taken = []

    def counted(name, real):
        def failing(*args, **kwargs):
            taken.append(name)
            if len(taken) - 1 == step:
                how(name)
            return real(*args, **kwargs)

        return failing

    for owner, name in STEPS:
        patch(owner, name, counted(name, getattr(owner, name)))
    return taken


def crashes(step, job):
    if not (child := os.fork()):
        try:
            fail_at(step, lambda _: os._exit(9), setattr)
            job()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


def fills_the_disk(step, job, output):
    def no_space(name):
        if name == "commit":
            raise sqlite3.OperationalError("database or disk is full")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = output.files()
    with pytest.MonkeyPatch.context() as patch:
        taken = fail_at(step, no_space, patch.setattr)
        try:
            job()
        except PublishError as error:
            assert "free space" in str(error) or "No space" in str(error)
            assert (taken[step] != "commit" and "replace" in taken[:step]) or output.files() == before
    return len(taken) > step


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("is_crash", [True, False], ids=["crash", "full disk"])
@pytest.mark.parametrize(
    ("old", "new"), [([], OLD), (OLD, LISTS["grows"]), (OLD, LISTS["shrinks"])], ids=["first", *LISTS]
)
def test_every_step_leaves_a_valid_sitemap_and_the_next_run_repairs_it(tmp_path, old, new, is_crash):
    (before := tmp_path / "before").mkdir()
    if old:
        build(before, old, format=("rss",))

    def prepared(name):
        folder = shutil.copytree(before, tmp_path / name)
        return folder, Output(folder / "out")

    folder, undisturbed = prepared("undisturbed")
    build(folder, new, format=("txt",))
    wanted = {name: data for name, data in undisturbed.files().items() if name != "sitemap.xml"}
    for step in itertools.count():
        folder, output = prepared(str(step))

        def job(folder=folder):
            build(folder, new, format=("txt",))

        if not (crashes(step, job) if is_crash else fills_the_disk(step, job, output)):
            break
        if old or "sitemap.xml" in output.files():
            assert not output.errors()
            assert {line.partition(",")[0] for line in set(old) & set(new)} <= output.listed()
        job()
        assert {name: data for name, data in output.files().items() if name != "sitemap.xml"} == wanted, step
        assert output.lastmods() == undisturbed.lastmods()
    assert step > 15
