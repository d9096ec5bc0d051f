"""Where the state is, and who may read it."""

import errno
import os

import pytest

from sitemapper import InputError
from sitemapper.errors import remedy_for
from sitemapper.settings import Settings
from sitemapper.state.location import state_folder, state_path, tag_of
from sitemapper.state.open import holding


def release(tmp_path, name):
    (tmp_path / name / "public").mkdir(parents=True)
    (current := tmp_path / "current").unlink(missing_ok=True)
    current.symlink_to(name)
    return current


@pytest.mark.parametrize("is_relative", [False, True], ids=["in --out", "in the working folder"])
def test_the_default_state_outlives_a_release_symlink(site, mapper, tmp_path, monkeypatch, is_relative):
    site.pages(2)
    added = []
    for name in ("one", "two", "three"):
        current = release(tmp_path, name)
        if is_relative:
            monkeypatch.chdir(current)
            monkeypatch.setenv("PWD", str(current))
        added.append(mapper.crawl(state=None, out="public" if is_relative else current / "public").summary.added)
        assert (tmp_path / name / "public" / "sitemap.xml").exists()
    assert added == [3, 0, 0]
    assert len(list(state_folder().glob("*.db"))) == 1


def test_a_state_named_after_the_real_folder_is_found_through_the_symlink(site, mapper, tmp_path):
    """As 1.0 named them all."""
    site.pages(2)
    current = release(tmp_path, "one")
    mapper.crawl(state=None, out=tmp_path / "one" / "public")
    assert state_path(Settings(out=str(current / "public")), site.url()).stem.endswith(tag_of(current / "public"))
    assert mapper.crawl(state=None, out=current / "public").summary.added == 0
    assert mapper.crawl(state=None, out=release(tmp_path, "two") / "public").summary.added == 0


def test_the_state_and_its_side_files_are_private_whatever_the_umask(tmp_path):
    umask = os.umask(0)
    try:
        with holding(tmp_path / "new" / "site.db", None):
            modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    finally:
        os.umask(umask)
    assert modes == {"new": 0o700, **{f"site.db{ending}": 0o600 for ending in ("", "-wal", "-shm", ".lock")}}


def test_another_programs_database_keeps_its_mode(mapper):
    mapper.sql("CREATE TABLE theirs (x)")
    mapper.state.chmod(0o664)
    with pytest.raises(InputError, match="another program"):
        mapper.crawl()
    assert mapper.state.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize(("number", "remedy"), [(errno.EMFILE, "ulimit -n"), (errno.ENOSPC, "free space")])
def test_the_remedy_fits_the_cause(number, remedy):
    assert remedy in remedy_for(OSError(number, os.strerror(number)))
