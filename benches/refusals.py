#!/usr/bin/env python3
"""Measure the time and memory in which `risec` refuses inputs that pass its limits."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from command_cost import attempt

RUNS = 3
# What no refusal should exceed, and where a run is stopped.
SECONDS, MEGABYTES, PATIENCE = 2, 1000, 10

BUILD = "build p.rise -o p.so"
MAP = "def main{n}(xs: Array[n, f32]) = xs |> map(fun(x => -x))\n"
CUBE = "def main(a: Array[100, 100, 100, f32]) = a |> mapUnroll(mapUnroll(mapUnroll(neg)))"


class Case(NamedTuple):
    title: str
    source: str
    arguments: str
    message: str


def chain(line: str, count: int = 40) -> str:
    """A line for each `NEXT`, which may mention the `LAST` before it."""
    return "".join(line.replace("LAST", str(i)).replace("NEXT", str(i + 1)) + "\n" for i in range(count))


def nested(head: str, count: int, tail: str) -> str:
    return f"def main(x: f32) = {head * count}x{tail * count}"


def cases() -> Iterator[Case]:
    yield Case("an endless file", "", "check /dev/zero", "larger than")
    yield Case("a literal of a million numbers", f"def main = [{'0.5, ' * 10**6}]", BUILD, "names, numbers")
    yield Case("100,000 nested parentheses", nested("(", 100_000, ")"), BUILD, "too deeply")
    yield Case("100,000 `let`s", nested("let x = x in ", 100_000, ""), BUILD, "too deeply")
    yield Case("1,000 nested `generate`s", nested("generate(1, fun(i => ", 1000, "))"), BUILD, "dimensions")
    yield Case("1,000 nested `iterate`s", nested("iterate(2, fun(x => ", 1000, "), x)"), BUILD, "too deeply")
    definitions = "def f0(x: f32) = x + 1\n" + chain("def fNEXT(x: f32) = fLAST(fLAST(x))")
    yield Case("definitions that double forty times", definitions, BUILD, "too large")
    functions = "def main{n}(xs: Array[n, f32]) = let f0 = split(4) >> join in "
    functions += chain("let fNEXT = fLAST >> fLAST in") + "f40(xs)"
    yield Case("local functions that double forty times", functions, BUILD, "too large")
    pairs = "def main(x0: f32) = " + chain("let xNEXT = (xLAST, xLAST) in") + "x40"
    yield Case("a type that doubles forty times", pairs, BUILD, "too large")
    squares = "def main{n}(x0: Array[n + 1, f32]) = " + chain(
        "let xNEXT = join(map(fun(x => xLAST), xLAST)) in"
    )
    yield Case("a size that is squared forty times", squares + "x40", BUILD, "too large")
    strategies = MAP + "strategy s0 = id\n" + chain("strategy sNEXT = sLAST ; sLAST")
    yield Case("strategies that double forty times", strategies, f"{BUILD} --strategy s40", "steps")
    yield Case("`repeat(id)`", MAP, f"{BUILD} --strategy repeat(id)", "repeat")
    yield Case("`unroll` of a million", MAP, f"{BUILD} --size n=1000000 --strategy unroll(x)", "limit")
    yield Case("three unrolled loops of 100", CUBE, BUILD, "together")
    sheet = "def main(a: Array[300, 300, f32]) = a |> mapUnroll(mapUnroll(fun(x => let y = x * x in y * y)))"
    yield Case("90,000 unrolled copies of two statements", sheet, BUILD, "commands")
    yield Case("`run --size n=1000000000000`", MAP, "run p.rise --random --size n=1000000000000", "memory")
    yield Case("MLIR with a million open brackets", "module {" * 10**6, "import p.rise", "too deeply")


def measure(risec: Path, case: Case, folder: Path) -> tuple[float, float]:
    """The processor's seconds and the peak megabytes of one refusal."""
    cost = attempt([risec, *case.arguments.split()], folder, PATIENCE)
    if cost.status != 1 or case.message not in cost.errors.partition("\n")[0]:
        raise RuntimeError(f"status {cost.status}: {cost.errors[:200]}")
    return cost.processor_seconds, cost.megabytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--risec", type=Path, required=True)
    risec, faults = parser.parse_args().risec.resolve(), 0
    print("| Input | Seconds | MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases():
            Path(folder, "p.rise").write_text(case.source)
            try:
                runs = sorted(measure(risec, case, Path(folder)) for _ in range(RUNS))
                seconds, megabytes = runs[RUNS // 2]
                print(f"| {case.title} | {seconds:.2f} | {megabytes:.0f} |", flush=True)
                faults += seconds > SECONDS or megabytes > MEGABYTES
            except RuntimeError as fault:
                print(f"{case.title} is not refused as it should be: {fault}", file=sys.stderr)
                faults += 1
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
