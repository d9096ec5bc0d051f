"""A connection to the state file."""

import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec


class Database(sqlite3.Connection):
    def __del__(self) -> None:
        # An audit's findings are read from their scratch file for as long as anything refers to them.
        with suppress(sqlite3.Error):  # It may never have opened.
            self.close()

    def close(self) -> None:
        # A cursor that a traceback keeps alive puts off the real close, and the write lock must not wait for that.
        with suppress(sqlite3.Error):
            self.rollback()
        super().close()

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def column(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        return (row[0] for row in self.execute(sql, parameters))

    def ids(self, sql: str, *parameters: object) -> "array[int]":
        """The first column, in four bytes a row."""
        return array("I", self.column(sql, parameters))

    def run_script(self, script: str) -> None:
        """Unlike `executescript`, this stays inside the open transaction. Each statement must end its line."""
        for statement in script.split(";\n"):
            self.execute(statement)

    def fact(self, name: str) -> Any:
        """From `meta`. None if there is none."""
        return msgspec.json.decode(self.value("SELECT value FROM meta WHERE name = ?", name) or "null")

    def set_fact(self, name: str, value: object) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (name, as_json(value)))


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def id_list(ids: Iterable[int]) -> str:
    """For `json_each`, which takes any number of values as one parameter."""
    return as_json(list(ids))
