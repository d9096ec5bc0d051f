"""A sitemap is for strangers. A site that lets them in is crawled as one, whatever credentials the user gave.

Only so is nothing private listed, and nothing done in a member's name: merely opening an editor may save a draft.
"""

import re
from collections.abc import Collection

from crawler.fetch.reply import Reply
from crawler.reasons import MEMBERS_ONLY, Reason

_PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]{0,500}\btype\s*=\s*["']?password""", re.IGNORECASE)


def is_gate(page: Reply, links: Collection[str], members_links: Collection[str]) -> bool:
    """Whether a stranger's start page only stands in for the real one, as "coming soon" or a sign-in form does."""
    if not members_links or not set(links).isdisjoint(members_links):
        return False
    return not links or bool(_PASSWORD_FIELD.search(page.body))


def turned_away(reply: Reply) -> Reply | None:
    """For a stranger's answer at a link that only members are shown: its refusal, if it is one in any form."""
    if reply.status in (302, 303, 307, 401, 403, 404) or _PASSWORD_FIELD.search(reply.body):
        return Reply(reply.url, reply.status, reason=Reason.FORBIDDEN, detail=MEMBERS_ONLY)
    return None
