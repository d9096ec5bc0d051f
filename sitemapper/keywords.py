"""Every setting as a keyword argument, so that a type checker refuses a misspelt one. None is the default."""

from collections.abc import Mapping

from crawler.keywords import CrawlKeywords, OneOrMany, StrPath


class Keywords(CrawlKeywords, total=False):
    # `make docs` writes the rest from the settings.
    out: StrPath | None
    state: StrPath | None
    served_at: str | None
    seed: OneOrMany[StrPath] | None
    adopt: OneOrMany[StrPath] | None
    changed: OneOrMany[str] | None
    drop_unlinked: bool | None
    max_urls_per_file: int | None
    max_bytes_per_file: int | None
    flat: bool | None
    no_gzip: bool | None
    no_images: bool | None
    exclude_image: OneOrMany[str] | None
    no_videos: bool | None
    no_hreflang: bool | None
    news_name: str | None
    format: OneOrMany[str] | None
    rule: OneOrMany[Mapping[str, object]] | None
    max_loss: float | None
    force: bool | None
    dry_run: bool | None
    restart: bool | None
    update_robots: StrPath | None
    indexnow_key: str | None
    indexnow_endpoint: str | None
    search_console_key: StrPath | None
    search_console_property: str | None
    sitemap: OneOrMany[StrPath] | None
    log: OneOrMany[StrPath] | None
    docroot: OneOrMany[StrPath] | None
    urls: OneOrMany[StrPath] | None
    moved_from: OneOrMany[StrPath] | None
    linked_from: OneOrMany[str] | None
    redirect_map: StrPath | None
    html: StrPath | None
    csv: StrPath | None
    lang: str | None
    baseline: StrPath | None
    ignore: OneOrMany[str] | None
    fail_on: OneOrMany[str] | None
    json: bool | None
    quiet: bool | None
    verbose: bool | None
