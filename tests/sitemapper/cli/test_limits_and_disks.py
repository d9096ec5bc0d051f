"""What a limit cuts is named, and so is a disk that is full or read-only."""

import asyncio
import json
import os
import pwd
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import sitemapper
from sitemapper import Entry, InputError, SitemapWriter, Video
from tests.support.site import Answer

SITE = "https://shop.test"


def urlset(urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def files_up_to(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_cut_sitemap_gives_its_urls_and_then_an_error(command, tmp_path):
    urls = [f"{SITE}/{number}" for number in range(3)]
    (file := tmp_path / "cut.xml").write_text(urlset(urls)[:-25])
    assert command.run("urls", file, exit=2).stdout.split() == urls[:2]
    read = []
    with pytest.raises(InputError, match="could not be read in full"):
        read.extend(entry.loc for entry in sitemapper.read(file))
    assert read == urls[:2]


def video(title="Tea", description="How to brew"):
    return Video(thumbnail_loc="/a.jpg", title=title, description=description, content_loc="/a.mp4")


@pytest.mark.parametrize(
    ("parts", "limit"),
    [
        ({"images": tuple(f"/{number}.jpg" for number in range(1000))}, None),
        ({"images": tuple(f"/{number}.jpg" for number in range(1001))}, "1,000"),
        ({"images": ("/" + "س" * 400,)}, "2,047"),
        ({"videos": (video(title="a" * 101),)}, "100"),
        ({"videos": (video(description="a" * 2049),)}, "2,048"),
    ],
)
def test_the_writer_names_a_limit_that_cuts(tmp_path, caplog, parts, limit):
    with SitemapWriter(tmp_path / "out", SITE) as writer:
        writer.add(Entry(f"{SITE}/tea", **parts))
    assert [f" {limit} " in message for message in caplog.messages] == [True] * bool(limit)


def test_a_crawl_names_the_limit_on_images(site, mapper, caplog):
    site.page("/", body="".join(f'<img src="/{number}.jpg">' for number in range(1001)))
    assert len(mapper.crawl().texts("/", "{*}image/{*}loc")) == 1000
    assert "limit of 1,000" in caplog.text


def test_build_names_the_limits_on_images_and_the_video_feed(command):
    clip = {"thumbnail_loc": "/a.jpg", "title": "Tea", "description": "How to brew", "content_loc": "/a.mp4"}
    rows = [{"url": f"{SITE}/{number}", "videos": [clip]} for number in range(3)]
    rows[0]["images"] = [f"/{number}.jpg" for number in range(1001)]
    command.run("build", "-", "--format", "mrss", "--max-urls-per-file", 2, stdin=json.dumps(rows))
    assert "limit of 1,000" in command.stderr and "only the latest 2 pages" in command.stderr


def test_a_state_is_read_on_a_full_disk(site, mapper, command):
    site.pages(2)
    mapper.crawl()
    assert command.run("status", "--state", mapper.state, "--json", **files_up_to(512)).json["sites"][0]["listed"] == 3


def test_a_state_is_read_in_a_read_only_folder(site, mapper, tmp_path):
    site.pages(2)
    mapper.state = tmp_path / "backup" / "state.db"
    mapper.crawl()
    mapper.state.parent.chmod(0o555)
    obeying_modes = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"]
    line = [*obeying_modes, sys.executable, "-m", "sitemapper", "pages", "--json", "--state", mapper.state]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    mapper.state.parent.chmod(0o755)
    assert (done.stderr, len(done.stdout.splitlines())) == ("", 3)


@pytest.mark.parametrize("name", ["urls", "validate"])
def test_a_full_temporary_folder_is_blamed_on_neither_sitemap_nor_site(site, command, tmp_path, name):
    (file := tmp_path / "big.xml").write_text(urlset(f"{SITE}/{number}/{'a' * 1500}" for number in range(3000)))
    site.routes["/big.xml"] = Answer(file.read_text())
    for source in (file, site.url("/big.xml")):
        assert "TMPDIR" in command.run(name, source, exit=4, **files_up_to(100_000)).stderr


def test_validate_names_a_temporary_folder_that_has_no_room_for_the_urls(command):
    small_enough_for_memory = urlset(f"{SITE}/{number}/{'a' * 1500}" for number in range(2300))
    done = command.run("validate", "-", stdin=small_enough_for_memory, exit=4, **files_up_to(100_000))
    assert "TMPDIR" in done.stderr


@pytest.mark.parametrize(("stream", "code"), [("stdout", 6), ("stderr", 0)])
def test_a_full_log_stops_no_publication(command, stream, code):
    rows = "url,colour\n" + "".join(f"{SITE}/{number},red\n" for number in range(1000))
    line = "build", "-", "--out", command.folder, "--verbose"
    with Path("/dev/full").open("w") as full, command.started(*line, **{stream: full}) as process:
        process.communicate(rows, timeout=60)
    assert (process.returncode, len(command.listed())) == (code, 1000)


def test_a_result_that_cannot_be_printed_is_no_success(command):
    with Path("/dev/full").open("w") as full:
        command.run("validate", "-", stdin=urlset([f"{SITE}/a"]), stdout=full, exit=4)
    assert "No space left on device" in command.stderr


def test_a_user_without_a_home(site, mapper, monkeypatch):
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    site.pages(1)
    assert len(mapper.crawl().listed()) == 2
    assert asyncio.run(sitemapper.audit(site.url())).pages == 2
    with pytest.raises(InputError, match="Give --state"):
        mapper.crawl(state=None)
