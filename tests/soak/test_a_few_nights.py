from tests.soak.kills import SHORTCUTS
from tests.soak.year import Year


def test_a_few_nights_agree_with_the_model(mapper, clock, monkeypatch):
    for shortcut in SHORTCUTS:
        monkeypatch.setattr(*shortcut)
    year = Year(mapper, seed=1, kills_a_night=0)
    for accident in (Year.calm, Year.wall_on_some_pages, Year.outage):
        year.live_through(accident)
    year.kills_a_night = 2
    year.live_through(Year.folder_rolled_back)
    assert year.disagreements == []
    assert year.model.edits > 5
    assert year.kills.total() > 0
