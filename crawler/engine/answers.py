"""What one answer comes to. These are plain functions: visit.py records what they decide."""

from msgspec.structs import replace

from crawler.fetch.reply import Reply
from crawler.page.facts import Parsed
from crawler.reasons import BECAME_A_SHELL, CUT_SHORT, IS_A_SHELL, Reason, Verdict
from crawler.store.pages import StoredPage
from crawler.urls.robots import Agent
from crawler.urls.rules import Rules

_WALL_CHARS = 300


def classify_reply(path: str, reply: Reply, rules: Rules) -> Verdict:
    """For an answer that is no page."""
    if reply.location:
        return _redirect(path, reply.status, reply.location, rules)
    return Verdict(reply.reason or Reason.NOT_A_PAGE, reply.status, reply.detail or reply.media_type or None)


def classify_parsed(
    path: str, reply: Reply, parsed: Parsed, trusted: StoredPage | None, rules: Rules, *, is_rendered: bool
) -> Verdict:
    """For a 200. `trusted` is what the URL held before, unless it has been failing for too long to believe in that."""
    if parsed.moved_to and not rules.scope.is_same(parsed.moved_to, path):
        return _redirect(path, reply.status, parsed.moved_to, rules)
    if reply.is_cut_short and parsed.is_blank:
        return Verdict(Reason.TOO_LARGE, reply.status)
    if reply.is_html and parsed.is_blank and not parsed.is_script_shell:
        return Verdict(Reason.BLOCKED, reply.status, "the answer is empty")
    if trusted and _is_next_to_nothing(parsed, trusted):
        return Verdict(Reason.BLOCKED, reply.status, BECAME_A_SHELL)
    if reply.is_cut_short:
        return Verdict(Reason.OK, 200, CUT_SHORT, is_read_in_part=True)
    if trusted and not reply.is_whole and _is_less_than(parsed, trusted):
        return Verdict(Reason.CONNECTION_ERROR, reply.status, "the answer was cut off")
    if parsed.is_script_shell and not is_rendered:
        return Verdict(Reason.OK, 200, IS_A_SHELL, is_read_in_part=True)
    return Verdict(Reason.OK, 200)


def _is_next_to_nothing(parsed: Parsed, before: StoredPage) -> bool:
    if not parsed.is_bare_script or parsed.text_chars >= _WALL_CHARS or parsed.body_digest == before.body_digest:
        return False
    if before.text_chars is None:  # Format 1 did not measure it.
        return before.link_count > 2
    has_lost_its_frame = parsed.title_digest != before.title_digest or bool(before.links)
    return has_lost_its_frame and 2 * parsed.text_chars < before.text_chars


def _is_less_than(parsed: Parsed, before: StoredPage) -> bool:
    """Some servers never mark the end of a body. So only a page that was whole last time is a measure."""
    if before.answer_digest is None or before.text_chars is None:
        return False
    return parsed.text_chars < before.text_chars or len(parsed.links + parsed.nofollow_links) < before.link_count


def against_listing(path: str, page: StoredPage, rules: Rules, now: int, *, is_start: bool, given: Verdict) -> Verdict:
    """What the site or the settings say against listing a page, fresh or stored. If nothing, the `given` verdict."""
    if is_start and (objection := rules.objection(path)):  # It was fetched all the same, for its links.
        return replace(objection, status=200)
    if page.noindex_from is not None and page.noindex_from <= now:
        return replace(given, reason=Reason.NOINDEX)
    if not rules.robots.allows(path, Agent.GOOGLEBOT):
        return Verdict(Reason.ROBOTS, 200, f"for Googlebot: {rules.robots.rule_against(path, Agent.GOOGLEBOT)}")
    return given


def _redirect(path: str, status: int | None, url: str, rules: Rules) -> Verdict:
    # To itself, and not followed: it has moved to another scheme or host of the site.
    target = None if rules.scope.is_same(url, path) else rules.scope.locate(url)
    return Verdict(Reason.REDIRECT, status, target=target or url)
