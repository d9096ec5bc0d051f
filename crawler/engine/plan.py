"""How a run relates to the crawl before it. This is the one place that decides whether it resumes."""

from typing import NamedTuple

from crawler.clock import DAY_S
from crawler.store.record import CrawlRecord

RESUME_WITHIN_S = 14 * DAY_S


class Plan(NamedTuple):
    resumes: bool = False
    reads_again: bool = False  # Stored pages were read under other settings, so no 304 may stand in for them.
    forgets_contents: bool = False  # Stored HTML cannot be compared with what will come.
    applies_new_robots: bool = False  # To the URLs that the resumed crawl has decided already.
    retries_failures: bool = False
    retries_losses: bool = False


def plan_run(last: CrawlRecord | None, new: CrawlRecord, *, restart: bool, has_time_limit: bool) -> Plan:
    if last is None:
        return Plan(reads_again=True)
    if restart or (last.scope, last.reading) != (new.scope, new.reading):
        rendered = {(reading.render, reading.render_only) for reading in (last.reading, new.reading)}
        return Plan(reads_again=True, forgets_contents=len(rendered) > 1)
    # With --max-time, long gaps between the parts of one crawl are meant.
    is_stale = not has_time_limit and new.begun_at - last.begun_at > RESUME_WITHIN_S
    if not last.is_open or is_stale or (last.start_path, last.filters) != (new.start_path, new.filters):
        return Plan()
    return Plan(
        resumes=True,
        applies_new_robots=last.robots_txt != new.robots_txt,
        retries_failures=not has_time_limit,  # They could use up every night of a crawl that is short of time.
        retries_losses=not last.has_ended,  # A site that is going down may answer 404 for a while first.
    )
