import os

import pytest

from crawler.errors import InputError
from sitemapper.auditor.sources.docroot import read_docroot

BASE = "https://shop.test/docs/"


def paths(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return sorted(url.removeprefix(BASE) for url in read_docroot(folder, BASE))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("index.html", ""),
        ("old/index.htm", "old/"),
        ("old/myindex.html", "old/myindex.html"),
        ("Report (1).PDF", "Report%20(1).PDF"),
        ("س/a#b?100%.html", "%D8%B3/a%23b%3F100%25.html"),
        (os.fsdecode(b"\xe9.html"), "%E9.html"),
    ],
    ids=ascii,
)
def test_names(tmp_path, name, expected):
    assert paths(tmp_path, name) == [expected]


def test_only_pages_and_documents(tmp_path, caplog):
    assert paths(tmp_path, "index.php", "run.cgi", "a.js", "a.png", ".draft.html", ".git/a.html", "a.html.bak") == []
    assert "no HTML file" in caplog.text


def test_links_are_followed_and_loops_end(tmp_path):
    root = tmp_path / "www"
    paths(tmp_path, "www/v2/a.html", "uploads/b.pdf", "private/c.pdf")
    links = {"latest": "v2", "v2/top": "..", "up": "..", "files": "../uploads", "self.html": "self.html", "x.html": "y"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert paths(root) == ["files/b.pdf", "v2/a.html"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone"):
        paths(tmp_path / "gone")
