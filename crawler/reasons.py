"""How the crawl of a URL ends. The values are stored and printed, so they never change."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

MAX_REDIRECTS = 10
CUT_SHORT = "only its first 15 MB were read"
IGNORED_CANONICAL = "its canonical is ignored: "
MEMBERS_ONLY = "a visitor who is not signed in does not get it"
IS_A_SHELL = "it is empty until scripts run; see --render"
BECAME_A_SHELL = "its content was replaced by a few words and a script"
SCRIPT_SHELLS = (IS_A_SHELL, BECAME_A_SHELL)


class Reason(StrEnum):
    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.meaning = value, meaning
        return member

    OK = "ok", "it answers 200 and may be indexed"
    # The page answered, and does not belong in a sitemap.
    NOINDEX = "noindex", "it is marked noindex"
    CANONICAL = "canonical", "it names another URL as its canonical"
    DUPLICATE = "duplicate", "another URL has the same content"
    VIEW = "view", "it only sorts, filters or repeats what a simpler URL shows"
    FORM = "form", "it holds a form and little else"
    UNLISTED = "unlisted", "--unlist keeps it out of the sitemap"
    SOFT_404 = "soft_404", "it answers 200 but shows the site's error page"
    NOT_A_PAGE = "not_a_page", "it is neither HTML nor a document"
    TOO_LARGE = "too_large", "its first 15 MB hold no content"
    REDIRECT = "redirect", "it redirects"
    REDIRECT_LOOP = "redirect_loop", "its redirects loop, or go on for more than 10 steps"
    NOT_FOUND = "not_found", "it is not there"
    HTTP_ERROR = "http_error", "it answers with a status other than 200"
    # It failed in a way that may pass.
    FORBIDDEN = "forbidden", "the site refuses access"
    BLOCKED = "blocked", "a bot wall or holding page answers in its place"
    RATE_LIMITED = "rate_limited", "the site asks for fewer requests"
    SERVER_ERROR = "server_error", "the server failed"
    TIMEOUT = "timeout", "it did not answer in time"
    CONNECTION_ERROR = "connection_error", "the connection failed"
    UNREADABLE = "unreadable", "it could not be parsed or rendered"
    # It was not fetched.
    ROBOTS = "robots", "robots.txt disallows it"
    EXCLUDED = "excluded", "your patterns leave it out"
    NOFOLLOW = "nofollow", "only nofollow links lead to it"
    TOO_DEEP = "too_deep", "it lies beyond --max-depth"
    TOO_LONG = "too_long", "it has 2,048 characters or more once escaped"
    TRAP = "trap", "URLs like it go on without end and lead to no new page"
    ACTION = "action", "requesting it while signed in could change something, such as signing out or deleting"
    OUT_OF_SCOPE = "out_of_scope", "it is outside the start URL's folder"
    OFF_SITE = "off_site", "it is on another site"
    NOT_REACHED = "not_reached", "the crawl stopped before it"
    UNLINKED = "unlinked", "no link that the crawl followed leads to it"

    def explain(self, detail: str | None = None) -> str:
        return f"{self.meaning} ({detail})" if detail else self.meaning

    def sentence(self, detail: str | None = None) -> str:
        text = self.explain(detail)
        return f"{text if self is Reason.ROBOTS else text[0].upper() + text[1:]}."


class Verdict(Struct, frozen=True, gc=False):
    """What a URL came to, and why."""

    reason: Reason
    status: int | None = None
    detail: str | None = None  # A few words for people, such as "HTTP 404" or the pattern that excludes it.
    target: str | None = None  # What it redirects to, or is a copy or view of: a path, or a URL on another site.
    pattern: str | None = None  # Of a kind of URL that we cut short: what --always-list needs to overrule that.
    rule: str = ""  # The name of the rule that decided. A reason that has only one rule is its name too.
    is_read_in_part: bool = False  # It may have links that we did not see.


WORTH_RETRYING = frozenset({Reason.RATE_LIMITED, Reason.SERVER_ERROR, Reason.TIMEOUT, Reason.CONNECTION_ERROR})
FAILURES = WORTH_RETRYING | {Reason.FORBIDDEN, Reason.BLOCKED, Reason.UNREADABLE}
JUDGED = frozenset({Reason.DUPLICATE, Reason.VIEW, Reason.FORM, Reason.TRAP, Reason.SOFT_404})  # By us, not the site.

_REMEDIES = {
    Reason.NOINDEX: "Remove noindex from the robots meta tag or the X-Robots-Tag header.",
    Reason.CANONICAL: "If this is a copy of that site, add --public-url; else crawl that site, or correct the tag.",
    Reason.NOT_A_PAGE: "Start from an HTML page.",
    Reason.NOT_FOUND: "Check the address.",
    Reason.REDIRECT_LOOP: "If the site needs a cookie or a header, give --cookie or --header.",
    Reason.FORBIDDEN: "Give --auth, --cookie or --header, or let our --user-agent through the site's bot protection.",
    Reason.RATE_LIMITED: "Lower --rate, or try again later.",
    Reason.SERVER_ERROR: "Try again when the site is up; if the crawl overloads it, lower --concurrency.",
    Reason.TIMEOUT: "Check that the site is up, or raise --timeout.",
    Reason.CONNECTION_ERROR: "Check the address, and that the site is up and reachable (see --proxy).",
    Reason.UNREADABLE: "A very heavy page may need a longer --timeout.",
    Reason.ROBOTS: "Change robots.txt or, for a site of your own, add --ignore-robots.",
    Reason.EXCLUDED: "Check --include, --exclude and --exclude-regex. --unlist would still follow its links.",
    Reason.NOFOLLOW: "Add --follow-nofollow to follow them.",
    Reason.TOO_DEEP: "Raise --max-depth.",
    Reason.TRAP: "If these are real pages, add --always-list.",
    Reason.ACTION: "If it only shows a page, add --always-list.",
    Reason.VIEW: "If it is a real page, add --always-list.",
    Reason.FORM: "To list it anyway, add --always-list.",
    Reason.BLOCKED: "Let our --user-agent through the site's bot protection, or crawl again when the site is back.",
    Reason.OUT_OF_SCOPE: "Start from a folder further up.",
    Reason.NOT_REACHED: "Raise --max-pages or --max-time.",
    Reason.UNLINKED: "Link to it, or name it in a --seed file.",
}


# In words, for the rules that share their reason with others or are our own judgement.
RULE_MEANINGS = {
    "start": "it is the start page",
    "always_list": "--always-list names it",
    "same_content": "it has the title, text, pictures and links of a URL that the site prefers",
    "error_page": "it has the title and text that a made-up address gets",
    "endless": "it shows only what a made-up address of its kind shows, and only such pages link it",
    "tool": "it has a tool's name or asks for a password, and says next to nothing",
    "not_derived": "it is no variation of another page",
    "old_version": "only that page's history leads to it, and it repeats that page's title",
    "own_title": "it has a title of its own",
    "says_more": "it has text, a picture or a language that plainer pages lack",
    "next_page": "it continues a list",
    "only_way": "it is a list, and nothing else links some of its pages",
    "adds_nothing": "it has no title of its own, and nothing new to say",
    "no_tries": "it was not fetched, since a dozen or more URLs of its kind gave no page",
    "long_run": "it was not fetched, since the site makes up such pages without end",
    "repeating_path": "it was not fetched, since its path repeats a run of folders four times",
}


def remedy(reason: Reason) -> str:
    return _REMEDIES.get(reason, "")


def reason_for_status(status: int) -> Reason:
    """For any answer that is not a page and not a redirect."""
    if status >= 500:
        return Reason.SERVER_ERROR
    return _BY_STATUS.get(status, Reason.HTTP_ERROR)


_BY_STATUS = {
    202: Reason.FORBIDDEN,  # What some bot walls give their challenge with.
    401: Reason.FORBIDDEN,
    403: Reason.FORBIDDEN,
    404: Reason.NOT_FOUND,
    407: Reason.CONNECTION_ERROR,
    408: Reason.TIMEOUT,
    410: Reason.NOT_FOUND,
    429: Reason.RATE_LIMITED,
}
