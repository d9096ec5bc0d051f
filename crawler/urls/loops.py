"""Paths that a bad relative link makes ever longer."""

from urllib.parse import unquote

REPEATS = 4


def repeats_itself(path: str) -> str | None:
    """A pattern for the path if a run of its segments comes four times in a row, as a bad relative link causes."""
    if path.count("/") < REPEATS:
        return None
    segments = path.partition("?")[0].split("/")[1:]
    if len(segments) - len(set(segments)) < REPEATS - 1:
        return None
    for length in range(1, len(segments) // REPEATS + 1):
        run = 0
        for index in range(length, len(segments)):
            run = run + 1 if segments[index] == segments[index - length] else 0
            unit = segments[index - length + 1 : index + 1]
            # /1/1/1/1 is a book's numbering far more often than a loop, and a loop soon gets longer.
            if run >= length * (REPEATS - 1) and (not "".join(unit).isdigit() or len(segments) > 3 * REPEATS):
                return "*" + unquote("/" + "/".join(unit)) * REPEATS
    return None
