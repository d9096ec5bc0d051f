"""Trying again after a failure that may pass."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from crawler.fetch.reply import Reply
from crawler.reasons import WORTH_RETRYING, Reason


async def with_retries(attempt: Callable[[], Awaitable[Reply]], retries: int) -> Reply:
    first = await attempt()
    if not _is_worth_retrying(first):
        return first
    # Tenacity joins only after a failure, since importing and setting it up would slow every healthy crawl.
    from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

    latest: Reply | None = None

    async def next_attempt() -> Reply:
        nonlocal latest
        if latest is None:
            latest = first
        else:
            await asyncio.sleep(latest.retry_at - time.monotonic())
            latest = await attempt()
        return latest

    retrying = AsyncRetrying(
        retry=retry_if_result(_is_worth_retrying),
        stop=stop_after_attempt(retries + 1),
        wait=wait_exponential(multiplier=0.25, max=30) + wait_random(0, 0.25),
        retry_error_callback=lambda _: latest,
    )
    return await retrying(next_attempt)


def _is_worth_retrying(reply: Reply) -> bool:
    return (reply.reason in WORTH_RETRYING or reply.reason is Reason.UNREADABLE) and not reply.is_final
