import asyncio
import time

import pytest

from crawler.fetch.gate import Gate
from crawler.fetch.pace import SUCCESSES_PER_STEP, Pace
from crawler.fetch.reply import Reply, Request, retry_after_s


def feed(pace, latencies, start=0):
    for now, latency in enumerate(latencies, start):
        pace.answered(f"/{now}", now, now + 0.5, latency)


def test_a_burst_of_refusals_is_one_cut_and_success_undoes_it_slowly():
    pace = Pace(8, retries=2)
    for page in range(8):
        pace.refused(Reply(f"/busy/{page}", 429), started=0, now=1)
    assert pace.concurrency == 4
    feed(pace, [0.1] * SUCCESSES_PER_STEP, start=2)
    assert pace.concurrency == 5
    feed(pace, [0.1] * 500, start=100)
    assert pace.concurrency == 8


def test_a_rate_limit_spaces_requests_but_pages_that_always_fail_do_not():
    limited, failing = Pace(1, retries=2), Pace(1, retries=2)
    for now in range(6):
        limited.answered("/", now, now, 0.1)
        limited.refused(Reply(f"/{now}", 429), now + 0.1, now + 0.2)
        failing.refused(Reply(f"/{now}", 429), now + 0.1, now + 0.2)
    assert limited.interval_s > 1
    assert failing.interval_s == 0.05


def after(answers):
    """The pace after a run of answers: `.` is served, `x` is a 503, `X` a 503 to a retry and `+` a retry served."""
    pace, refused = Pace(8, retries=1000), []
    for now, answer in enumerate(answers):
        if answer == "x":
            refused.append(f"/{now}")
        if answer in "xX":
            pace.refused(Reply(refused[-1], 503), now, now + 0.5)
        else:
            pace.answered(refused.pop() if answer == "+" else f"/{now}", now, now + 0.5, 0.1)
    return pace


@pytest.mark.parametrize(
    ("answers", "concurrency", "is_spaced"),
    [
        pytest.param("....x...X...X" * 30 + ".", 8, False, id="some pages are broken"),
        pytest.param("x.xX.XX" * 30 + ".", 8, False, id="most pages are broken"),
        pytest.param("x.x+X.x+" * 5, 1, True, id="a rate limit"),
        pytest.param("x.X.X.X." + "x+x+x+x+x+", 1, True, id="strain after broken pages"),
        pytest.param("x+" + "x.X.X.X.", 4, False, id="a cut for proven strain stays"),
        pytest.param("x....+...." * 100, 1, False, id="a rare refusal at any pace"),
    ],
)
def test_broken_pages_are_told_from_strain(answers, concurrency, is_spaced):
    pace = after(answers)
    assert (pace.concurrency, pace.interval_s > 0) == (concurrency, is_spaced)


@pytest.mark.parametrize(
    ("latencies", "is_cut"),
    [
        pytest.param([0.1] * 50 + [1.5] * 6, True, id="rising"),
        pytest.param([0.1] * 50 + [20] + [0.1] * 5, False, id="one slow page"),
        pytest.param([2.0] * 60, False, id="slow by nature"),
        pytest.param([0.001] * 50 + [0.05] * 50, False, id="slower but still quick"),
    ],
)
def test_latency(latencies, is_cut):
    feed(pace := Pace(8, retries=2), latencies)
    assert (pace.concurrency < 8) is is_cut


def test_a_section_that_is_slow_at_any_pace_gets_the_concurrency_back():
    feed(pace := Pace(8, retries=2), [0.01] * 50 + [2.0] * 400)
    assert pace.concurrency == 8


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("7", 7), ("86400", 300), ("-1", 0), ("nan", 0), ("soon", 0), (None, 0), ("Fri, 02 Jan 2026 03:04:35 GMT", 30)],
)
def test_retry_after(value, seconds):
    assert retry_after_s(value, "Fri, 02 Jan 2026 03:04:05 GMT") == seconds


def test_the_gate_holds_the_concurrency_and_the_interval():
    async def crawl():
        inside, most, entries = 0, 0, []

        async def serve(request):
            nonlocal inside, most
            entries.append(time.monotonic())
            most = max(most, inside := inside + 1)
            await asyncio.sleep(0.05)
            inside -= 1
            return Reply(request.url, 200)

        gate = Gate(Pace(2, retries=0, least_interval_s=0.01), serve)
        tasks = [asyncio.create_task(gate.send(Request(f"/{page}"))) for page in range(7)]
        await asyncio.sleep(0)
        tasks.pop(3).cancel()
        await asyncio.gather(*tasks)
        return most, entries

    began = time.monotonic()
    most, entries = asyncio.run(crawl())
    assert (most, len(entries)) == (2, 6)
    assert entries[1] - began > 0.009
