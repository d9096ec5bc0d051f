"""Trying again after a failure that may pass."""

from collections.abc import Awaitable, Callable

from crawler.fetch.reply import Reply, is_longest_pause, retry_after_s
from crawler.reasons import WORTH_RETRYING, Reason


async def with_retries(attempt: Callable[[], Awaitable[Reply]], retries: int) -> Reply:
    first = await attempt()
    if not _is_worth_retrying(first):
        return first
    # Tenacity joins only after a failure, since importing and setting it up would slow every healthy crawl.
    from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

    replies = [first]

    async def replay_then_attempt() -> Reply:
        return replies.pop() if replies else await attempt()

    retrying = AsyncRetrying(
        retry=retry_if_result(_is_worth_retrying),
        stop=stop_after_attempt(retries + 1),
        wait=wait_exponential(multiplier=0.25, max=30) + wait_random(0, 0.25),
        retry_error_callback=lambda state: state.outcome.result() if state.outcome else first,
    )
    return await retrying(replay_then_attempt)


def _is_worth_retrying(reply: Reply) -> bool:
    if reply.reason not in WORTH_RETRYING and reply.reason is not Reason.UNREADABLE:
        return False
    return not is_longest_pause(retry_after_s(reply.header("Retry-After"), reply.header("Date")))
