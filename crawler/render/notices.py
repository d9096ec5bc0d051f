"""Warnings that would otherwise come once a page."""

import logging
from collections.abc import Callable

Warn = Callable[[str, str], object]  # Takes a topic and a message.


def warn_once_a_topic(logger: logging.Logger) -> Warn:
    raised: set[str] = set()

    def warn(topic: str, message: str) -> None:
        if topic not in raised:
            raised.add(topic)
            logger.warning("%s", message)

    return warn
