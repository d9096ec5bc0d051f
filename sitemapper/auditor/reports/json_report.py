"""The report for programs: one JSON object, with one finding a line."""

import json
from typing import TextIO

from msgspec import structs, to_builtins

from sitemapper.auditor.report import FINDING_KINDS, Report


def write_json(report: Report, stream: TextIO) -> None:
    """Only ASCII is written, so the stream's encoding does not matter and no title can steer a terminal."""
    for position, (name, value) in enumerate(structs.asdict(report).items()):
        stream.write(f'{"," if position else "{"}\n  "{name}": ')
        if name not in (*FINDING_KINDS, "fixed"):
            stream.write(json.dumps(to_builtins(value)))
            continue
        separator = "["
        for finding in value:
            stream.write(f"{separator}\n    {json.dumps(to_builtins(finding))}")
            separator = ","
        stream.write("[]" if separator == "[" else "\n  ]")
    stream.write("\n}\n")
