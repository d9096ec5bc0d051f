"""A step in a thread may be using the state, so nothing goes on until it has ended."""

import asyncio
import threading

import pytest

from crawler.threads import in_thread, interruptible


@pytest.mark.parametrize("cancellations", [1, 3], ids=["once", "again and again, as under anyio"])
def test_a_cancellation_waits_for_the_step_which_stops_at_its_next_item(cancellations):
    has_begun, may_go_on, done = threading.Event(), threading.Event(), []

    def step():
        for item in interruptible("abc"):
            has_begun.set()
            may_go_on.wait(30)
            done.append(item)

    async def scenario():
        task = asyncio.create_task(in_thread(step))
        await asyncio.to_thread(has_begun.wait)
        for _ in range(cancellations):
            task.cancel()
            await asyncio.wait([task], timeout=0.01)
        has_left_the_step = task.done()
        may_go_on.set()
        with pytest.raises(asyncio.CancelledError):
            await task
        return has_left_the_step

    assert (asyncio.run(scenario()), done) == (False, ["a"])
