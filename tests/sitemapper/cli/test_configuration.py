import pytest

from sitemapper import InputError
from sitemapper.configuration import load_settings

CONFIG = (
    'url = "shop.test"\nout = "../www"\nmax_depth = 1\nexclude = ["/برچسب/*"]\nseed = ["a.txt", "http://b.test/"]\n'
)


@pytest.fixture
def load(tmp_path):
    def from_file(content, **flags):
        (tmp_path / "site.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(flags, str(tmp_path / "site.toml"))

    return from_file


def test_flags_beat_variables_which_beat_the_file(load, monkeypatch, tmp_path):
    monkeypatch.setenv("SITEMAPPER_MAX_DEPTH", "2")
    monkeypatch.setenv("SITEMAPPER_FORCE", "no")
    monkeypatch.setenv("SITEMAPPER_HEADER", "A: 1, 2\nB: 3")
    settings = load(CONFIG + "force = true")
    assert (settings.max_depth, settings.force, settings.header) == (2, False, ("A: 1, 2", "B: 3"))
    assert (settings.out, settings.seed) == (f"{tmp_path}/../www", (f"{tmp_path}/a.txt", "http://b.test/"))
    assert load(CONFIG, max_depth="0", max_loss="35%").max_depth == 0


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CONFIG.replace("\n", "\r\n"),
        CONFIG.replace("\n", "\r"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("max_depth = 1", 'Max-Depth = "1"'),
        CONFIG.replace('["/برچسب/*"]', '"/برچسب/*"'),
    ],
)
def test_a_file_as_people_save_it(load, saved):
    assert load(saved) == load(CONFIG)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("concurency = 4", "concurency. Did you mean concurrency"),
        ("concurrency = 0", "0 for --concurrency: it must be a whole number, at least 1"),
        ('timeout = "long"', "'long' for --timeout"),
        ('format = ["json"]', r"'json'\. \("),
        ('format = ["atmo"]', "'atmo'. Did you mean atom"),
        ('[[rule]]\nmatch = "/"\nchangefreq = "dayly"', "Did you mean daily"),
        ('[[rule]]\nmatch = "/"\npriorty = 1', "Did you mean priority"),
        ('[[rule]]\nmatch = "/"\nmax_depth = 1', "Move it above the rules"),
        ("[crawl]\nmax_depth = 1", r"section \[crawl\]"),
        ("out = sitemap", "line 1"),
        ('exclude_regex = ["("]', "not a regular expression"),
        ('header = ["X-A: hush\\r\\nB: 2"]', "line break"),
        ('auth = "hush"', "USER:PASSWORD"),
        ('auth = ["hush"]', "--auth"),
        ('out = "é"'.encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_mistake_names_itself(load, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        load(content)
    assert "hush" not in str(error.value)
