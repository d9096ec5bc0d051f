import shlex
import sys

import pytest

from crawler.extras import install_command


@pytest.mark.parametrize(
    ("marker", "command"),
    [
        ("pipx_metadata.json", "pipx inject sitemapper-2 playwright"),
        ("uv-receipt.toml", "uv pip install --python {python} playwright"),
        ("pyvenv.cfg", "{python} -m pip install playwright"),
    ],
)
def test_the_command_suits_the_way_we_were_installed(tmp_path, monkeypatch, marker, command):
    environment = tmp_path / "my tools" / "sitemapper-2"
    environment.mkdir(parents=True)
    (environment / marker).touch()
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setattr(sys, "executable", python := str(environment / "bin/python"))
    assert shlex.split(install_command("playwright")) == [word.format(python=python) for word in command.split()]
