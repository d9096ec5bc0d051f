"""What is worth fetching next.

Whatever a listed page links is, if it is not derived or the link's words lead only to it. Anything else draws on its
kind's tries: a dozen, and a dozen more for each page that the kind gives or is the only way to.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from urllib.parse import unquote_plus

from msgspec.msgpack import decode, encode

from crawler.judge import rules
from crawler.judge.pages import DOZEN, IS_INDEXABLE, IS_LINKED, IS_LISTED, Page, rank
from crawler.judge.run import Judgement
from crawler.page.digests import without_numbers
from crawler.reasons import WORTH_RETRYING, Reason, Verdict
from crawler.store.frontier import WAITING
from crawler.store.judging import Waiting
from crawler.store.scratch import Counts, Queue
from crawler.store.tables import Tables
from crawler.threads import interruptible
from crawler.urls.params import parameters
from crawler.urls.relations import address, counts_on, family, has_number, location, place, section

LONGEST_RUN = 10_000  # Pages of one family that lead to each other, where made-up ones lead on too.
_OPEN_FAMILIES = 5_000
# Beside its kinds, a URL that no listed page links draws on its section, so that ever new kinds end too.
_SECTION, _RUN, _BRED = "section ", "run ", "bred "
_FIRST_TRIES = {_SECTION: DOZEN * DOZEN, _RUN: 0, _BRED: 0}
_PASSED_ON = (Reason.VIEW, Reason.FORM, Reason.TRAP)  # What a kind's tries were, its other URLs probably are.
_MEDIA_TYPES = ("image/", "video/", "audio/")


class Tries:
    def __init__(self, judgement: Judgement, tables: Tables, found_by_way_of_unlisted: bytearray) -> None:
        self._judgement, self._site, self._store = judgement, judgement.site, tables.judging
        self._by_way_of_unlisted = found_by_way_of_unlisted  # By id. It outlasts a judgement.
        self._queue, self._counts = Queue(tables.db), partial(Counts, tables.db)
        self._earned, self._reasons, self._turns = map(self._counts, ("earned", "reason", "turn"))
        self._pages, self._non_pages = map(self._counts, ("pages", "non-pages"))
        self._drawn, self._rounds = self._counts("drawn 0"), 0
        self._is_counted, self._is_only_way = bytearray(), bytearray()
        self._holding: set[str] = set()  # The accounts that hold URLs back. Each has cost a dozen requests.
        self._due: dict[bool, set[str]] = {True: set(), False: set()}  # Those of them that may have tries again.
        self.open_families: dict[str, int] = {}  # They have given only pages, and so many more need not wait.

    def next_round(self, answered: Sequence[int] | None, waiting: Sequence[int] | None) -> "array[int]":
        """The URLs to fetch, given those that have answered or begun to wait since the last round. None is all."""
        for marks in (self._by_way_of_unlisted, self._is_counted, self._is_only_way):
            marks += bytes(len(self._site.marks) - len(marks))
        for url_id in self._store.only_ways() if answered is None else ():
            self._is_only_way[url_id] = 1
        self._rounds += 1
        self._drawn = self._counts(f"drawn {self._rounds}")
        newly_linked = self._mark_links(answered)
        self._count(answered)
        sure = array("I")
        urls = self._store.waiting(None if waiting is None else [*waiting, *newly_linked])
        self._queue.add(self._in_line(urls, sure))
        self._queue.remove(() if waiting is None else sure)  # An earlier round may have held it back.
        # A list's further pages go before its filters' items, or the filters would seem to be the only way to those.
        if chosen := sure + self._draw(are_linked=True):
            return chosen
        for url_id in (chosen := self._draw(are_linked=False)):
            self._by_way_of_unlisted[url_id] = 1
        return chosen if chosen or answered is not None else self._named_alone()

    def _mark_links(self, ids: Sequence[int] | None) -> "array[int]":
        marks, newly_linked = self._site.marks, array("I")
        for page in interruptible(self._site.each(ids)):
            for link in page.link_ids if marks[page.id] & IS_LISTED else ():
                if not marks[link] & IS_LINKED and link != page.id:
                    marks[link] |= IS_LINKED
                    newly_linked.append(link)
        return newly_linked

    def _accounts(self, key: str, path: str, bases: list[Page]) -> list[str]:
        """Patterns: one for each parameter that it adds to a listed base, else that of its place."""
        pattern, added = place(key, bases[0].key if bases else None), address(key).pairs
        if listed := [base for base in bases if base.has(IS_LISTED)]:
            added -= listed[-1].address.pairs
        if len(added) > 1 and not any(base.address.pairs & added for base in bases):
            # They come only together. So ?view=item&id=5 owes nothing to ?view=calendar&month=9.
            return [pattern + "?" + "&".join(f"{unquote_plus(name)}=*" for name, _ in parameters(path))]
        return sorted({f"{pattern}?*{name}=" for name, _ in added}) or [pattern]

    def _count(self, ids: Sequence[int] | None) -> None:
        found_by_unlisted = array("I")
        for page in interruptible(self._site.each(ids)):
            if self._is_counted[page.id]:
                continue
            self._is_counted[page.id] = 1
            if "?" in page.key:
                self._turns[_choice(page.key)] += 1
            if page.has(IS_LISTED):
                is_sure = not self._may_prove_a_copy(page)
                self._credit(page, DOZEN * is_sure)
                self._pages[page.family] += is_sure
                if page.row.parent and (self._by_way_of_unlisted[page.id] or not page.has(IS_LINKED)):
                    found_by_unlisted.append(page.row.parent)
            else:
                self._credit(page, DOZEN if self._is_only_way[page.id] else -_is_a_miss(page))
                self._non_pages[page.family] += page.row.has_content
            if self._non_pages[page.family] or page.family in self._site.generated:
                self.open_families.pop(page.family, None)
            elif page.family in self.open_families or len(self.open_families) < _OPEN_FAMILIES:
                # The more pages it has given, the more each counts, so that a wide site is not held up at each level.
                pages = self._pages[page.family]
                self.open_families[page.family] = pages * min(max(pages // DOZEN, DOZEN), DOZEN * DOZEN)
        for url_id in found_by_unlisted:
            while (way := self._site.get(url_id)) and not way.has(IS_LISTED) and not self._is_only_way[url_id]:
                self._is_only_way[url_id] = 1
                self._store.add_only_way(url_id)
                self._credit(way, DOZEN + _is_a_miss(way))
                url_id = way.row.parent or 0

    def _may_prove_a_copy(self, page: Page) -> bool:
        """/topic?post=7 has a title of its own only until /topic is fetched."""
        bare = self._site.id_of(location(page.key)) if "?" in page.key else 0
        return bool(bare) and self._store.outcome(bare) == WAITING

    def _credit(self, page: Page, tries: int) -> None:
        accounts = self._accounts(page.key, page.row.path, self._site.bases(page.key))
        if tries < 0 and (reason := self._store.judged_reason(page.id)) in _PASSED_ON:
            for account in accounts:
                self._reasons[account] = _PASSED_ON.index(reason) + 1
        if tries > 0 or not (page.has(IS_LINKED) or _goes_on_from(page.key, self._site.get(page.row.parent or 0))):
            accounts.append(_SECTION + section(page.key))
        for account in accounts:
            self._earned[account] += tries
            if account in self._holding:
                for due in self._due.values():
                    due.add(account)

    def _left(self, account: str) -> int:
        first = _FIRST_TRIES.get(account[: account.find("/")], DOZEN)
        return first + self._earned[account] - self._drawn[account]

    def _in_line(self, urls: Iterable[Waiting], sure: "array[int]") -> Iterator[tuple[int, int, int, int, bytes]]:
        """Their rows in the queue. Those that a listed page links and that need no try go into `sure` instead."""
        for url in urls:
            is_linked, turn = bool(self._site.marks[url.id] & IS_LINKED), 0
            if query := _choice(url.key):  # Values take turns, so that ?tab=a cannot use up the tries of ?tab=b.
                turn = self._turns[query] = self._turns[query] + 1
            if (accounts := self._accounts_to_draw_on(url, is_linked)) or not is_linked:
                yield url.id, is_linked, turn, rank(url.key), encode(accounts)
            else:
                sure.append(url.id)

    def _accounts_to_draw_on(self, url: Waiting, is_linked: bool) -> list[str]:
        """None if it is sure to be wanted."""
        if url.is_seed:
            return []
        parent = self._site.get(url.parent or 0)
        probe = parent and self._site.probes.get(parent.family)
        is_in_run = parent and probe and parent.family in probe.leads_to and parent.family == family(url.key)
        if is_in_run and self._judgement.run_lengths[family(url.key)] >= LONGEST_RUN:
            return [_RUN + family(url.path)]
        bases = self._site.bases(url.key)
        if is_linked:
            return self._accounts(url.key, url.path, bases) if bases else []
        if _goes_on_from(url.key, parent):
            return []
        if parent and all(
            self._store.judged_reason(each or 0) == Reason.SOFT_404 for each in (parent.id, parent.row.parent)
        ):
            return [_BRED + section(url.key)]  # An error page with relative links breeds more of itself.
        return [*self._accounts(url.key, url.path, bases), _SECTION + section(url.key)]

    def _draw(self, *, are_linked: bool) -> "array[int]":
        chosen, due = array("I"), self._due[are_linked]
        while (rows := self._queue.due(are_linked=are_linked)) or due:
            held, first = [], len(chosen)
            for url_id, names in interruptible(rows):
                accounts = decode(names)
                if spent := next((account for account in accounts if self._left(account) <= 0), None):
                    held.append((spent, url_id))
                    self._holding.add(spent)
                    continue
                for account in accounts:
                    self._drawn[account] += 1
                chosen.append(url_id)
            self._queue.hold(held)
            self._queue.remove(chosen[first:])
            if not rows:
                account = min(due)
                if (left := self._left(account)) <= 0 or not self._queue.release(account, left, are_linked=are_linked):
                    due.remove(account)
        return chosen

    def _named_alone(self) -> "array[int]":
        """Those held back to which a listed page's link leads, in words that lead nowhere else."""
        site, is_held = self._site, bytearray(len(self._site.marks))
        for url_id, account in self._queue.held():
            is_held[url_id] = bool(site.marks[url_id] & IS_LINKED) and not account.startswith(_RUN)
        if not any(is_held):
            return array("I")
        in_menu = {site.id_of(part) for part in site.template if isinstance(part, str)}
        sources = array("I", [site.start])
        for page in interruptible(site.each(None)):
            if page.has(IS_LISTED) and any(is_held[link] and link not in in_menu for link in page.link_ids):
                sources.append(page.id)
        site.reader.outline(sources)
        for page in interruptible(site.each(sources)):
            self._queue.add_link_words((without_numbers(words), link) for link, words in page.outline.links.items())
        chosen = array("I", (url_id for url_id in map(site.id_of, self._queue.named_alone()) if is_held[url_id]))
        self._queue.remove(chosen)
        return chosen

    def passed_over(self) -> Iterator[tuple[int, Verdict]]:
        """The verdicts on the URLs that are held back."""
        for url_id, account in self._queue.held():
            pattern = account[account.find("/") :]
            if account.startswith(_RUN):
                yield url_id, Verdict(Reason.TRAP, pattern=pattern, rule="long_run")
            else:
                reason = _PASSED_ON[(self._reasons[account] or (1 if account == pattern else 3)) - 1]
                yield url_id, Verdict(reason, pattern=pattern, rule="no_tries")


def _choice(key: str) -> str:
    """What its query asks for: ?do=read&id=5 and ?do=read&id=6 ask for the same."""
    query = key.partition("?")[2]
    return without_numbers(query) if "&" in query else query


def _is_a_miss(page: Page) -> bool:
    """A dead link, an expired item, a picture or a passing failure says nothing of the other pages of its kind."""
    outcome, (names, _, pairs) = page.row.outcome, page.address
    is_numbered = all(has_number(value) for _, value in pairs) if pairs else has_number("".join(names[-1:]))
    is_sent_back = outcome == Reason.REDIRECT and page.row.target in (page.site.start, *(up.id for up in page.bases))
    if (outcome == Reason.NOINDEX or is_sent_back) and is_numbered and len(pairs) < 2 and page.has(IS_LINKED):
        return False
    is_media = outcome == Reason.NOT_A_PAGE and (page.row.detail or "").startswith(_MEDIA_TYPES)
    return not (is_media or outcome == Reason.NOT_FOUND or outcome in WORTH_RETRYING)


def _goes_on_from(key: str, previous: Page | None) -> bool:
    """Whether it is the next page of a list that the site keeps out of the index. Old posts may lie far down one."""
    if not previous:
        return False
    is_kept_out = previous.row.has_content and not previous.has(IS_INDEXABLE) and len(address(key).pairs) < 2
    return is_kept_out and counts_on(key, previous.key) and not rules.looks_made_up(previous)
