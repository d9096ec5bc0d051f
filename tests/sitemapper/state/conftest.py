import shutil

import pytest

from tests.format_1 import shop


@pytest.fixture
def take_over(site, mapper, clock):
    """Copies what an older version left in a folder, and serves the shop one day after its last run."""

    def serve(folder, routes):
        shutil.copytree(folder / "out", mapper.folder)
        shutil.copyfile(folder / "state.db", mapper.state)
        mapper.origin = shop.ORIGIN
        clock.set_to(int((folder / "made_at.txt").read_text()))
        clock.advance(days=1)
        return shop.Shop(site, routes())

    return serve
