import pytest

from sitemapper.announce import exchange


@pytest.fixture(autouse=True)
def retries_without_pauses(monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_PAUSE_S", 0)
