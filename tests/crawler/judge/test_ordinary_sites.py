"""Twenty small sites that a model wrote without sight of the rules, with model-labelled real pages."""

import pytest

from tests.support.ordinary_sites import SITES


def without_menu_item(path):
    """Joomla shows one article under several, and either address will do."""
    return path.partition("&Itemid=")[0]


@pytest.mark.parametrize("name", SITES)
def test_no_real_page_is_lost(site, mapper, name):
    answer, real = SITES[name]()
    site.serve(answer)
    listed = set(map(without_menu_item, mapper.crawl().listed()))
    lost = sorted(path for path in real if without_menu_item(path) not in listed)
    assert [(path, mapper.explain(path).rule) for path in lost] == []
