"""What the judge reads of a crawl, and what it keeps from run to run: verdicts, outlines and the probes' answers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

import msgspec
from xxhash import xxh3_64

from crawler.reasons import MAX_REDIRECTS, Verdict
from crawler.store.database import Database, id_list
from crawler.store.frontier import WAITING
from crawler.store.urls import UNUSED
from crawler.urls.spelling import identity

WHOLE_SITE = ""  # In place of a family, for the one made-up address that every crawl asks for.
_BATCH = 2_000
# A page that is failing, or that the crawl stopped before, counts as it was.
COUNTS_AS_PAGE = "({0}.outcome IS 'ok' OR (({0}.is_failing OR {0}.outcome IS NULL) AND {1}.noindex_from IS NULL))"
_IS_INDEXABLE = f"(pages.id NOT NULL AND {COUNTS_AS_PAGE.format('visits', 'pages')})"
_NAMESAKE = f"""(
    SELECT other.id FROM pages AS other CROSS JOIN visits AS its USING (id)
    WHERE other.title_digest = pages.title_digest AND other.id != pages.id
        AND {COUNTS_AS_PAGE.format("its", "other")})"""
_ROWS = f"""
SELECT visits.id, urls.key, urls.path, visits.outcome, visits.detail, visits.parent, parents.key, visits.target,
       coalesce(visits.target_url, canonical), {_IS_INDEXABLE}, pages.id NOT NULL AND visits.outcome IS NOT 'redirect',
       pages.body_digest NOT NULL, title_digest, text_digest, sounds_missing, asks_for_password,
       iif(visits.is_followed, links, x''), {_NAMESAKE}
FROM {{}} JOIN urls ON urls.id = visits.id LEFT JOIN urls AS parents ON parents.id = visits.parent
LEFT JOIN pages ON pages.id = visits.id
WHERE visits.status NOT NULL OR visits.is_failing OR (visits.outcome IS NULL AND pages.id NOT NULL)
"""
_ALL_ROWS = _ROWS.format("visits")
_SOME_ROWS = _ROWS.format("json_each(?) AS wanted CROSS JOIN visits ON visits.id = wanted.value")
_WAITING = f"""
SELECT visits.id, urls.key, urls.path, parent, seeds.id NOT NULL FROM {{}} JOIN urls ON urls.id = visits.id
LEFT JOIN seeds ON seeds.id = visits.id WHERE outcome = '{WAITING}' ORDER BY length(key), key
"""


class Row(msgspec.Struct, gc=False):
    """A URL that has answered."""

    id: int
    key: str
    path: str
    outcome: str | None
    detail: str | None
    parent: int | None
    parent_key: str | None
    target: int | None  # Of its redirect or canonical, if that is on the site.
    target_url: str | None
    is_indexable: bool  # The site says nothing against listing it, its canonical apart.
    has_content: bool
    is_html: bool
    title_digest: int | None
    text_digest: int | None
    sounds_missing: bool
    asks_for_password: bool
    links: bytes | None  # Those that the crawl followed.
    namesake: int | None  # Some other indexable page with its <title>.


class Waiting(msgspec.Struct, gc=False):
    """A URL that is fetched only if a round finds it worth that."""

    id: int
    key: str
    path: str
    parent: int | None
    is_seed: bool


class Probe(msgspec.Struct, frozen=True):
    """What a made-up address got. Without a `text_digest` it got no page, as it should."""

    text_digest: int | None = None
    is_redirected: bool = False
    sounds_missing: bool = False
    is_generated: bool = False  # Another made-up address gets another page, as a calendar gives each year its own.
    packed_outline: bytes = b""
    leads_to: tuple[str, ...] = ()  # The families of the links that it makes up in turn. Without any, it is a dead end.


class Judging:
    def __init__(self, db: Database) -> None:
        self._db = db

    def rows(self, ids: Sequence[int] | None = None) -> Iterator[Row]:
        if ids is None:
            yield from starmap(Row, self._db.execute(_ALL_ROWS))
            return
        for start in range(0, len(ids), _BATCH):
            yield from starmap(Row, self._db.execute(_SOME_ROWS, (id_list(ids[start : start + _BATCH]),)).fetchall())

    def waiting(self, ids: Sequence[int] | None = None) -> Iterator[Waiting]:
        """Of these, or of all, those that wait. Their order does not depend on how they were found."""
        if ids is None:
            return starmap(Waiting, self._db.execute(_WAITING.format("visits")))
        some = _WAITING.format("(SELECT DISTINCT value FROM json_each(?)) CROSS JOIN visits ON visits.id = value")
        return starmap(Waiting, self._db.execute(some, (id_list(ids),)))

    def outcome(self, url_id: int) -> str | None:
        outcome: str | None = self._db.value("SELECT outcome FROM visits WHERE id = ?", url_id)
        return outcome

    def indexable(self, max_chars: int) -> Iterator[tuple[int, str]]:
        """The ids and keys of the HTML pages with no more text than that."""
        pages = f"SELECT id, key FROM visits JOIN pages USING (id) JOIN urls USING (id) WHERE {_IS_INDEXABLE}"
        return self._db.execute(f"{pages} AND body_digest NOT NULL AND coalesce(text_chars, 0) <= ?", (max_chars,))

    def with_shared_text(self) -> Iterator[tuple[int, int, str]]:
        """The text digest, id and key of each page that shows the same as another, those with one digest together."""
        pages = f"FROM visits JOIN pages USING (id) JOIN urls USING (id) WHERE {_IS_INDEXABLE}"
        shared = "SELECT text_digest FROM pages GROUP BY 1 HAVING count(*) > 1"
        return self._db.execute(f"SELECT text_digest, id, key {pages} AND text_digest IN ({shared}) ORDER BY 1")

    def count_texts_with_password(self) -> int:
        texts = "SELECT count(DISTINCT text_digest) FROM pages JOIN visits USING (id) WHERE asks_for_password"
        return int(self._db.value(texts))

    def has_changed(self, url_id: int) -> bool:
        """Whether the page is new or different since the last published crawl."""
        as_published = "SELECT 1 FROM checks WHERE id = ? AND outcome NOT NULL AND id NOT IN (SELECT id FROM baselines)"
        return not self._db.value(as_published, url_id)

    def evidence_digest(self, settings: object) -> int:
        """While this stays the same, so does every verdict."""
        state = xxh3_64(msgspec.msgpack.encode(settings))
        rows = self._db.execute(
            """SELECT id, outcome, canonical, target, is_failing, content_digest
               FROM visits LEFT JOIN pages USING (id) LEFT JOIN versions USING (id) WHERE outcome IS NOT 'nofollow'"""
        )
        while batch := rows.fetchmany(_BATCH):
            state.update(msgspec.msgpack.encode(batch))
        return state.intdigest() >> 1

    @property
    def judged_digest(self) -> int | None:
        """That of the evidence which the verdicts rest on. None if they are incomplete."""
        return self._db.fact("judged") or None

    @judged_digest.setter
    def judged_digest(self, value: int | None) -> None:
        self._db.set_fact("judged", value)

    def clear_verdicts(self, only: Iterable[int] | None = None) -> None:
        self.judged_digest = None
        if only is None:
            self._db.execute("DELETE FROM verdicts")
        else:
            self._db.executemany("DELETE FROM verdicts WHERE id = ?", zip(only))

    def is_left_out(self, url_id: int) -> bool:
        return bool(self._db.value("SELECT reason FROM url_results WHERE id = ?", url_id) != "ok")

    def targets(self, ids: Sequence[int]) -> list[int]:
        """Of their redirects and canonicals, and the pages that they are copies of."""
        query = """SELECT target FROM url_results
                   WHERE id IN (SELECT value FROM json_each(?)) AND target NOT NULL AND reason != 'view'"""
        return list(self._db.ids(query, id_list(ids)))

    def listed_namesakes(self, url_id: int, limit: int) -> list[int]:
        """The latest pages with its <title>."""
        query = """SELECT id FROM pages CROSS JOIN url_results USING (id) WHERE reason = 'ok'
                   AND title_digest = (SELECT title_digest FROM pages WHERE id = ?) ORDER BY id DESC LIMIT ?"""
        return list(self._db.column(query, (url_id, limit)))

    def save_verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        # sqlite3 binds None slowly, so it comes as an empty text.
        save = """REPLACE INTO verdicts VALUES (?, ?, ?, nullif(?, ''), (SELECT id FROM urls WHERE key = ?),
                                                nullif(?, ''), nullif(?, ''))"""
        rows = (
            (url_id, it.reason.value, it.rule, it.detail or "", identity(target), target, it.pattern or "")
            for url_id, it in verdicts
            for target in [it.target or ""]
        )
        self._db.executemany(save, rows)

    def judged_reason(self, url_id: int) -> str | None:
        reason: str | None = self._db.value("SELECT reason FROM verdicts WHERE id = ?", url_id)
        return reason

    def ignored_canonicals(self) -> Iterator[tuple[str, int, str]]:
        """Each fault, on how many listed pages, and the path of one."""
        listed = "FROM verdicts JOIN urls USING (id) WHERE reason = 'ok' AND detail NOT NULL"
        return self._db.execute(f"SELECT detail, count(*), min(path) {listed} GROUP BY 1")

    def long_runs(self) -> Iterator[str]:
        return self._db.column("SELECT DISTINCT pattern FROM verdicts WHERE rule = 'long_run'")

    def end_redirect_loops(self) -> None:
        self._db.execute(
            """WITH RECURSIVE chain (id, at, steps) AS (
                   SELECT id, target, 1 FROM visits WHERE outcome = 'redirect'
                   UNION ALL
                   SELECT chain.id, target, iif(outcome = 'redirect', steps, ?1) + 1
                   FROM chain JOIN visits ON visits.id = at
                   WHERE outcome IN ('redirect', 'redirect_loop') AND steps <= ?1)
               REPLACE INTO verdicts (id, reason, rule)
               SELECT DISTINCT id, 'redirect_loop', 'redirect_loop' FROM chain WHERE steps > ?1""",
            (MAX_REDIRECTS,),
        )

    def packed_outline(self, url_id: int) -> bytes | None:
        packed: bytes | None = self._db.value("SELECT outline FROM outlines WHERE id = ?", url_id)
        return packed

    def without_outline(self, ids: Sequence[int]) -> Sequence[int]:
        return self._db.ids("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM outlines)", id_list(ids))

    def save_outline(self, url_id: int, packed: bytes) -> None:
        self._db.execute("REPLACE INTO outlines VALUES (?, ?)", (url_id, packed))

    def probe(self, family: str) -> Probe | None:
        answer = self._db.value("SELECT answer FROM probes WHERE family = ?", family)
        return msgspec.msgpack.decode(answer, type=Probe) if answer else None

    def probes_with_a_page(self) -> dict[str, Probe]:
        rows = self._db.execute("SELECT family, answer FROM probes WHERE has_page")
        return {family: msgspec.msgpack.decode(answer, type=Probe) for family, answer in rows}

    def save_probe(self, family: str, probe: Probe) -> None:
        row = family, probe.text_digest is not None, msgspec.msgpack.encode(probe)
        self._db.execute("REPLACE INTO probes VALUES (?, ?, ?)", row)

    def only_ways(self) -> Iterator[int]:
        return self._db.column("SELECT id FROM only_ways")

    def add_only_way(self, url_id: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO only_ways VALUES (?)", (url_id,))

    def forget_unused(self) -> None:
        for table in ("verdicts", "only_ways"):
            self._db.execute(f"DELETE FROM {table} WHERE {UNUSED}")

    def forget(self) -> None:
        """All that was learned of the site."""
        self.clear_verdicts()
        for table in ("outlines", "probes", "only_ways"):
            self._db.execute(f"DELETE FROM {table}")
