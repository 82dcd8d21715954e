"""expect.py FILE CONDITION: exit with 0 if a Python expression holds for a profile or a trace."""

import json
import sys
from typing import Any

with open(sys.argv[1], encoding="utf-8") as stream:
    document: dict[str, Any] = json.load(stream)


def get_rows(file: str, construct: str = "parallel", line: int = 0) -> list[Any]:
    """Return the rows of `construct` whose path ends with `file`, on `line` unless it is 0."""
    return [
        row
        for row in document["rows"]
        if row["construct"] == construct
        and (row["file"] or "").endswith(file)
        and line in (0, row["line"])
    ]


def get_row(file: str, construct: str = "parallel", line: int = 0) -> Any:
    """Return the only row that get_rows finds."""
    (found,) = get_rows(file, construct, line)
    return found


def get_finding_lines(kind: str) -> list[int]:
    """Return the source lines of the findings of `kind`."""
    return [
        document["rows"][finding["row"]]["line"]
        for finding in document["findings"]
        if finding["kind"] == kind
    ]


def are_spans_nested() -> bool:
    """Return whether the spans of each thread are disjoint or nested, as trace viewers require."""
    tolerance_us = 0.0005
    open_ends: dict[tuple[int, int], list[float]] = {}
    for span in sorted(spans, key=lambda event: (event["ts"], -event["dur"])):
        ends = open_ends.setdefault((span["pid"], span["tid"]), [])
        while ends and ends[-1] <= span["ts"] + tolerance_us:
            ends.pop()
        if ends and span["ts"] + span["dur"] > ends[-1] + tolerance_us:
            return False
        ends.append(span["ts"] + span["dur"])
    return True


def has_types(value: dict[str, Any], **expected: type) -> bool:
    """Return whether `value` has the keys of `expected`, each with the given type."""
    return {key: type(value[key]) for key in expected} == expected


spans = [event for event in document.get("traceEvents", []) if event["ph"] == "X"]
construct_rows = [row for row in document.get("rows", []) if row["construct"] != "serial"]
top_row = next(iter(construct_rows), None)
helpers = {
    "get_row": get_row,
    "get_rows": get_rows,
    "get_finding_lines": get_finding_lines,
    "construct_rows": construct_rows,
    "are_spans_nested": are_spans_nested,
    "has_types": has_types,
    "document": document,
    "spans": spans,
    "top_row": top_row,
}
if not eval(f"({sys.argv[2]})", {**document, **helpers}):
    sys.exit(f"expected {sys.argv[2]}\nin {json.dumps(document)[:2000]}")
