"""Formats results as a table (one column per case) and as JSON."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict

from limits import Limits
from results import LIMIT, RISEC, Entry, Result

Row = list[str]

MAX_COLUMNS = 10  # beside the labels; a wider table is cut into blocks


def table(results: Sequence[Result]) -> str:
    entries = [entry for result in results for entry in result.entries]
    names = list(dict.fromkeys(e.name for e in entries if e.tool != LIMIT))
    ours = list(dict.fromkeys(e.name for e in entries if e.tool == RISEC))

    def row(label: str, cell: Callable[[Result], str | None]) -> Row:
        return [label, *(cell(result) or "-" for result in results)]

    def limit_row(label: str, cell: Callable[[Limits], str]) -> Row:
        return row(label, lambda r: cell(r.limits) if r.limits else None)

    def peer_row(label: str, cell: Callable[[Entry], str]) -> Row:
        return row(label, lambda r: cell(r.best_peer) if r.best_peer else None)

    def share(result: Result, entry: Entry | None) -> str | None:
        if not (result.limits and entry and entry.times):
            return None
        return f"{result.limits.seconds / entry.best:.0%}"

    def time_row(name: str) -> Row:
        cells = row(name, lambda r: milliseconds(r.entry(name)))
        speeds = [speed for r in results if (speed := r.speed(name))]
        if speeds:
            cells.append(f"{statistics.geometric_mean(speeds):.2f}x of {len(speeds)}")
        return cells

    def compile_row(name: str) -> Row:
        return row(name, lambda r: compile_seconds(r.entry(name)))

    def risec_rows(name: str) -> list[Row]:
        return [
            row(f"{name} speed", lambda r: f"{s:.2f}x" if (s := r.speed(name)) else ""),
            row("  share of limit", lambda r: share(r, r.entry(name))),
        ]

    rows = [
        [*row("best time, ms", lambda r: r.case), "geomean speed"],
        *map(time_row, names),
        [],
        peer_row("best peer", lambda e: e.name),
        peer_row("  median over best", lambda e: f"+{e.noise:.0%}"),
        row("  share of limit", lambda r: share(r, r.best_peer)),
        *(line for name in ours for line in risec_rows(name)),
        [],
        limit_row("limit, ms", lambda limit: f"{limit.seconds * 1e3:.3f}"),
        limit_row("  set by", lambda limit: limit.bound),
        limit_row("  FMA GFLOP/s", lambda limit: f"{limit.gflops:.0f}"),
        limit_row("  memory GB/s", lambda limit: f"{limit.gbytes_per_s:.0f}"),
        [],
        ["compile time, s"],
        *map(compile_row, names),
    ]
    lines = [line for block in blocks(rows, len(results)) for line in [*align(block), ""]]
    return "\n".join([*lines, *footnotes(results)])


def blocks(rows: Sequence[Row], cases: int) -> list[list[Row]]:
    """Each block repeats the labels. The last also has the means, which are over all cases."""
    starts = range(1, cases + 1, MAX_COLUMNS)
    stops = [*starts[1:], None]
    return [[row[:1] + row[a:b] for row in rows] for a, b in zip(starts, stops, strict=True)]


def milliseconds(entry: Entry | None) -> str | None:
    if entry is None:
        return None
    return "FAILED" if entry.failure else f"{entry.best * 1e3:.3f}"


def compile_seconds(entry: Entry | None) -> str | None:
    return f"{entry.compile_s:.2f}" if entry and entry.compile_s else None


def align(rows: Sequence[Row]) -> list[str]:
    columns = range(max(map(len, rows)))
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in columns]
    return [
        "  ".join(
            cell.rjust(widths[i]) if i else cell.ljust(widths[i]) for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]


def footnotes(results: Sequence[Result]) -> list[str]:
    """Failures and notes, each said once with the cases it applies to."""
    where: dict[tuple[str, str], list[str]] = {}
    for result in results:
        for entry in result.entries:
            if text := entry.failure or entry.note:
                where.setdefault((entry.name, text), []).append(result.case)
    return [
        f"{name} ({'all' if len(cases) == len(results) else ', '.join(cases)}): {text}"
        for (name, text), cases in sorted(where.items(), key=lambda item: item[0][0])
    ]


def as_json(results: Sequence[Result], threads: int) -> str:
    cases = {
        result.case: {
            "flops": result.flops,
            "min_bytes": result.min_bytes,
            "limits": asdict(result.limits) if result.limits else None,
            "best_peer": result.best_peer.name if result.best_peer else None,
            "contestants": {
                e.name: {
                    "best_s": e.best if e.times else None,
                    "speed": None if e.tool == LIMIT else result.speed(e.name),
                    **asdict(e),
                }
                for e in result.entries
            },
        }
        for result in results
    }
    return json.dumps({"threads": threads, "cases": cases}, indent=1) + "\n"
