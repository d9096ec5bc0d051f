"""The paths that `--changed` has named and no run has published yet, kept in a folder beside the state.

Each request is a file of its own, so it can be left while another run holds the state.
"""

import uuid
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from sitemapper.state.open import holding_file


class Requests:
    def __init__(self, state: Path) -> None:
        self._state, self.folder = state, state.with_name(state.name + ".changed")

    def add(self, paths: Iterable[str]) -> Path:
        """Returns the request's file, which is gone once a run has dealt with it."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        partial = self.folder / uuid.uuid4().hex
        partial.write_text("\n".join(paths), encoding="utf-8")
        return partial.replace(partial.with_suffix(".txt"))

    def waiting(self) -> dict[Path, list[str]]:
        found = {}
        for file in sorted(self.folder.glob("*.txt")):
            with suppress(FileNotFoundError):
                lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
                found[file] = [line for line in lines if line.startswith("/")]
        return found

    def remove(self, files: Iterable[Path]) -> None:
        for file in files:
            file.unlink(missing_ok=True)

    def turn(self) -> AbstractContextManager[object]:
        """A run with `--changed` holds it beside the state, which tells a whole crawl that the wait will be short."""
        return holding_file(self.folder / "turn.lock", self._state)
