import errno
import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapper.announce.robots import add_sitemap_line
from sitemapper.errors import AnnounceError

URL = "https://shop.test/sitemap.xml"
LINE = b"Sitemap: https://shop.test/sitemap.xml"
BOM = b"\xef\xbb\xbf"


@pytest.fixture
def robots(tmp_path):
    return tmp_path / "robots.txt"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        pytest.param(b"", LINE + b"\n", id="empty"),
        pytest.param(BOM, LINE + b"\n", id="only-a-bom"),
        pytest.param(b"User-agent: *\n", LINE + b"\n", id="lf"),
        pytest.param(BOM + b"User-agent: *\r\n", LINE + b"\r\n", id="bom-crlf"),
        pytest.param(b"User-agent: *\rDisallow: /a", b"\r" + LINE + b"\r", id="cr-and-open-last-line"),
        pytest.param(b"# caf\xe9", b"\n" + LINE + b"\n", id="not-utf-8"),
        pytest.param(b"# " + LINE + b"\n", LINE + b"\n", id="commented"),
        pytest.param(LINE + b".gz\n", LINE + b"\n", id="another-sitemap"),
        pytest.param(b"Sitemap: https://shop.test/Sitemap.xml\n", LINE + b"\n", id="another-path-case"),
        pytest.param(b"Sitemap: /sitemap.xml\n", LINE + b"\n", id="relative"),
    ],
)
def test_line_is_added_in_the_files_own_style(robots, before, added):
    robots.write_bytes(before)
    assert add_sitemap_line(robots, URL)
    assert robots.read_bytes() == before + added


@pytest.mark.parametrize(
    "content",
    [LINE, BOM + LINE, b"a\r \tSITEMAP\t:HTTPS://SHOP.test:443/sitemap.xml  \r", LINE.lower() + b"# ours\r\n"],
)
def test_a_line_that_is_there_leaves_the_file_untouched(robots, content):
    robots.write_bytes(content)
    before = robots.stat()
    assert not add_sitemap_line(robots, URL)
    assert (robots.stat().st_ino, robots.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_unescaped_spelling_counts(robots):
    robots.write_text("Sitemap: https://shop.test/چای/sitemap.xml", encoding="utf-8")
    assert not add_sitemap_line(robots, "https://shop.test/%DA%86%D8%A7%DB%8C/sitemap.xml")


@given(st.lists(st.sampled_from([b"\r", b"\n", b"#", b" ", b"Sitemap:", b"\xff", BOM, b"Disallow: /"])).map(b"".join))
def test_any_file_keeps_its_bytes_and_changes_once(tmp_path_factory, content):
    robots = tmp_path_factory.getbasetemp() / "any-robots.txt"
    robots.write_bytes(content)
    assert [add_sitemap_line(robots, URL), add_sitemap_line(robots, URL)] == [True, False]
    assert robots.read_bytes().startswith(content)


def test_new_file_is_readable_whatever_the_umask(robots):
    umask = os.umask(0o077)
    try:
        assert add_sitemap_line(robots, URL)
    finally:
        os.umask(umask)
    assert (robots.read_bytes(), stat.S_IMODE(robots.stat().st_mode)) == (LINE + b"\n", 0o644)


def test_symlink_mode_and_owner_stay(robots, tmp_path):
    real = tmp_path / "real.txt"
    real.touch()
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 5678)
    robots.symlink_to(real.name)
    before = real.stat()
    add_sitemap_line(robots, URL)
    after = real.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert robots.is_symlink()
    assert real.read_bytes() == LINE + b"\n"


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_mounted_file_is_appended_to(robots, monkeypatch):
    robots.write_bytes(b"a\n")
    monkeypatch.setattr(Path, "replace", failing(errno.EBUSY))
    assert add_sitemap_line(robots, URL)
    assert robots.read_bytes() == b"a\n" + LINE + b"\n"


def test_a_full_disk_leaves_all_as_it_was(robots, monkeypatch):
    robots.write_bytes(b"a\n")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(AnnounceError, match="No space left"):
        add_sitemap_line(robots, URL)
    assert [path.read_bytes() for path in robots.parent.iterdir()] == [b"a\n"]


def test_utf_16_is_refused(robots):
    robots.write_text("User-agent: *\n", encoding="utf-16")
    with pytest.raises(AnnounceError, match="Save it as UTF-8"):
        add_sitemap_line(robots, URL)


@pytest.mark.parametrize("name", [".", "absent/robots.txt"])
def test_a_wrong_path_gives_the_line_to_add_by_hand(tmp_path, name):
    with pytest.raises(AnnounceError, match=LINE.decode()):
        add_sitemap_line(tmp_path / name, URL)


def test_a_line_past_what_google_reads_goes_to_the_top(robots):
    rules = b"Disallow: /a\r\n" * 40_000
    robots.write_bytes(b"\xef\xbb\xbf" + rules)
    assert [add_sitemap_line(robots, URL), add_sitemap_line(robots, URL)] == [True, False]
    assert robots.read_bytes() == b"\xef\xbb\xbf" + f"Sitemap: {URL}\r\n".encode() + rules
