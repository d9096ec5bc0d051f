import pytest

from crawler.engine.budget import in_turn, less_second_loads, lively, most_lively
from crawler.store.checks import Candidate


@pytest.mark.parametrize(("budget", "most"), [(1, 0), (10, 5), (60, 30), (200, 50), (5_000, 1_000)])
def test_lively_pages_leave_room_for_the_rest(budget, most):
    assert most_lively(budget) == most
    assert list(lively((Candidate(n, 1, 20) for n in range(9_999)), budget)) == list(range(most))


@pytest.mark.parametrize(
    ("heat", "age", "is_due"), [(20, 1, True), (1, 1, True), (0.4, 2, False), (0.4, 3, True), (0, 99, False)]
)
def test_a_cooler_page_is_due_less_often(heat, age, is_due):
    assert list(lively([Candidate(7, age, heat)], 100)) == [7] * is_due


@pytest.mark.parametrize(
    ("page_ages", "non_page_ages", "order"),
    [
        ([], [], ""),
        ([3, 2], [], "PP"),
        ([], [3, 2], "nn"),
        ([1] * 3, [9] * 3, "PPPnnn"),
        ([1] * 20, [9] * 4, "PPPPPPPPPnPPPPPPPPPnPPnn"),
        ([5] * 11 + [1] * 2, [2], "PPPPPPPPPPPnPP"),
    ],
)
def test_non_pages_get_at_most_a_tenth_of_the_turns(page_ages, non_page_ages, order):
    pages, non_pages = [Candidate(0, age) for age in page_ages], [Candidate(1, age) for age in non_page_ages]
    assert "".join("Pn"[url_id] for url_id in in_turn(pages, non_pages)) == order


@pytest.mark.parametrize(("cap", "known", "left"), [(5_000, 50_000, 4_900), (10, 400, 8), (9, 400, 9), (400, 400, 400)])
def test_second_loads_come_out_of_a_tight_cap(cap, known, left):
    assert less_second_loads(cap, known) == left
