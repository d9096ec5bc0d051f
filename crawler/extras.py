"""Telling people how to add a package that one of our extras would have brought."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def install_command(package: str) -> str:
    """A command that installs `package` into our own environment, which a bare `pip` seldom means.

    It never names `sitemapper[extra]`, since the package of that name on PyPI is somebody else's.
    """
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        words = ["pipx", "inject", environment.name, package]
    elif (environment / "uv-receipt.toml").exists() or not find_spec("pip"):
        words = ["uv", "pip", "install", "--python", sys.executable, package]
    else:
        words = [sys.executable, "-m", "pip", "install", package]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
