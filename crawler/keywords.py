"""The settings of a crawl as keyword arguments, so that a type checker refuses a misspelt one. None is the default."""

import os
from collections.abc import Sequence
from typing import TypeAlias, TypedDict, TypeVar

T = TypeVar("T")
OneOrMany: TypeAlias = T | Sequence[T] | set[T]
StrPath: TypeAlias = str | os.PathLike[str]


class CrawlKeywords(TypedDict, total=False):
    # `make docs` writes the rest from the settings.
    include: OneOrMany[str] | None
    exclude: OneOrMany[str] | None
    exclude_regex: OneOrMany[str] | None
    max_depth: int | None
    unlist: OneOrMany[str] | None
    always_list: OneOrMany[str] | None
    not_trap: OneOrMany[str] | None
    public_url: str | None
    max_pages: int | None
    max_time: float | None
    strip_param: OneOrMany[str] | None
    keep_param: OneOrMany[str] | None
    follow_nofollow: bool | None
    ignore_robots: bool | None
    ignore_content: OneOrMany[str] | None
    concurrency: int | None
    rate: float | None
    timeout: float | None
    retries: int | None
    workers: int | None
    user_agent: str | None
    header: OneOrMany[str] | None
    cookie: OneOrMany[str] | None
    auth: str | None
    proxy: str | None
    ca_bundle: StrPath | None
    insecure: bool | None
    render: bool | None
    render_only: OneOrMany[str] | None
    browser: StrPath | None
    cluster: str | None
