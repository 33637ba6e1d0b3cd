#!/usr/bin/env python3
"""Check and time the PolyBench kernels under risec, stock MLIR and LLVM, and Polly, on one thread."""

import argparse
import math
import os
import statistics
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "race"))

import compilers
from compilers import PEERS, POLLY, STOCK, Build
from model import Array
from suite import NAMES, Program

RISEC = "risec"
# Relative to the largest magnitude in an array. Integers must be equal.
TOLERANCES = {"float64": 1e-10, "float32": 2e-5}


@dataclass
class Outcome:
    """How one contestant did on one kernel."""

    seconds: float = math.inf  # of its best call
    is_idle: bool = False
    failure: str = ""


Outcomes = Mapping[str, Outcome]  # by contestant


def main() -> int:
    args = parse_arguments()
    os.environ["OMP_NUM_THREADS"] = "1"
    others = args.contestants[1:]
    if not args.check:
        print_row("kernel", [f"{who} ms" for who in args.contestants], others)
    results = {}
    for name in args.names:
        results[name] = race_apart(name, args)
        if not args.check:
            print_times(name, results[name])
    if not args.check:
        print_summary(list(results.values()), others)
    failures = [
        f"FAILED {name}, {who}: {outcome.failure}"
        for name, outcomes in results.items()
        for who, outcome in outcomes.items()
        if outcome.failure
    ]
    print(*failures or [f"{len(results)} kernels agree under {', '.join(args.contestants)}"], sep="\n")
    return int(bool(failures))


def race_apart(name: str, args: argparse.Namespace) -> Outcomes:
    """Race in a process of its own, so that a crash costs one row."""
    with ProcessPoolExecutor(1) as pool:
        try:
            return pool.submit(race, name, args).result()
        except BrokenProcessPool:
            return {who: Outcome(failure="the process of this kernel died") for who in args.contestants}


def race(name: str, args: argparse.Namespace) -> Outcomes:
    """All contestants take turns on the same arrays. Every call's results are compared with stock's."""
    program = Program.read(name).shrunk() if args.check else Program.read(name)
    arguments = program.inputs()
    initial = {each.name: arguments[each.name].copy() for each in program.parameters if each.is_written}
    outcomes = {who: Outcome() for who in args.contestants}
    builds: dict[str, Build] = {}
    for who, outcome in outcomes.items():
        with recording_failure(outcome):
            if who == RISEC:
                builds[who] = compilers.by_risec(
                    args.risec, ["--strategy", args.strategy], program, arguments
                )
            else:
                builds[who] = compilers.by_peer(who, program, arguments)
            outcome.is_idle = builds[who].is_idle
    if STOCK not in builds:
        return outcomes

    expected: dict[str, Array] = {}
    for _ in range(1 if args.check else args.rounds):
        for who, outcome in outcomes.items():
            if outcome.failure:
                continue
            for written, value in initial.items():
                np.copyto(arguments[written], value)
            with recording_failure(outcome):
                start = time.perf_counter()
                builds[who].call()
                outcome.seconds = min(outcome.seconds, time.perf_counter() - start)
                expected = expected or {written: arguments[written].copy() for written in initial}
                for written, value in expected.items():
                    compare(written, arguments[written], value)
    return outcomes


@contextmanager
def recording_failure(outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        outcome.failure, outcome.seconds = str(error), math.inf


def compare(name: str, found: Array, expected: Array) -> None:
    error = np.abs(found - expected).max() / (np.abs(expected).max() or 1)
    tolerance = TOLERANCES.get(expected.dtype.name, 0)
    if not error <= tolerance:  # also catches NaN
        raise RuntimeError(f"wrong {name}: error {error:.1e}, tolerance {tolerance:.0e}")


def speed(outcomes: Outcomes, who: str) -> float | None:
    """Stock's time over the contestant's."""
    ratio = outcomes[STOCK].seconds / outcomes[who].seconds
    return ratio if 0 < ratio < math.inf else None


def print_times(name: str, outcomes: Outcomes) -> None:
    def milliseconds(outcome: Outcome) -> str:
        if outcome.seconds == math.inf:
            return "FAILED" if outcome.failure else "-"
        return f"{'*' if outcome.is_idle else ''}{1e3 * outcome.seconds:.1f}"

    speeds = [speed(outcomes, who) for who in outcomes if who != STOCK]
    print_row(name, list(map(milliseconds, outcomes.values())), [f"{s:.2f}x" if s else "-" for s in speeds])


def print_summary(results: Sequence[Outcomes], others: Sequence[str]) -> None:
    columns = [[s for outcomes in results if (s := speed(outcomes, who))] for who in others]
    blanks = [""] * (1 + len(others))
    print()
    print_row(
        "geometric mean", blanks, [f"{statistics.geometric_mean(c):.2f}x" if c else "-" for c in columns]
    )
    print_row("minimum", blanks, [f"{min(c):.2f}x" if c else "-" for c in columns])
    print_row("kernels", blanks, [str(len(c)) for c in columns])
    if any(outcome.is_idle for outcomes in results for outcome in outcomes.values()):
        print("\n* Polly changed no loop.")


def print_row(label: str, times: Sequence[str], speeds: Sequence[str]) -> None:
    print(f"{label:14}", *(f"{cell:>12}" for cell in times), *(f"{cell:>9}" for cell in speeds), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=NAMES, metavar="KERNEL", help="default: all")
    add("--risec", metavar="PATH", help="the compiler; without it only peers run")
    add("--strategy", default="auto", metavar="S", help="default: %(default)s")
    add(
        "--peers",
        default=POLLY,
        metavar="A,B",
        help=f"of {', '.join(PEERS)}; stock always runs; default: polly",
    )
    add("--rounds", type=int, default=3, metavar="N", help="the best counts; default: %(default)s")
    add("--check", action="store_true", help="only compare the results, at small sizes")
    args = parser.parse_args()

    peers = args.peers.split(",")
    if unknown := set(args.names) - set(NAMES):
        parser.error(f"unknown kernels {sorted(unknown)}; choose from {NAMES}")
    if unknown := set(peers) - set(PEERS):
        parser.error(f"unknown peers {sorted(unknown)}; choose from {list(PEERS)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if args.risec and not os.access(args.risec, os.X_OK):
        parser.error(f"cannot run {args.risec}")
    args.contestants = list(dict.fromkeys([STOCK, *peers, *([RISEC] if args.risec else [])]))
    if len(args.contestants) == 1 and args.check:
        parser.error("--check needs --risec or a second peer")
    return args


if __name__ == "__main__":
    sys.exit(main())
