#!/usr/bin/env python3
"""Time risec and its peers side by side."""

import argparse
import itertools
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

import cases
import limits
import peers
import report
from model import Case
from peers.risec import FIXED, HOST, OPEN
from results import LIMIT, RISEC, Entry, Result
from worker import TIMEOUT_S, Contestant, Worker, WorkerError, configure

TURN_S = 0.05  # a contestant's time in one round
BUDGET_S = 2.0  # a slow contestant sits out once it has used this much


@contextmanager
def recording_failure(entry: Entry) -> Iterator[None]:
    try:
        yield
    except WorkerError as error:
        entry.failure, entry.times = str(error), []


def relative_error(output: np.ndarray, reference: np.ndarray, case: Case) -> float:
    """Raises WorkerError unless `output` is within the case's tolerance of `reference`."""
    if output.shape != reference.shape or output.dtype != case.output_type:
        raise WorkerError(f"wrong output type: {output.dtype}{list(output.shape)}")
    if output.dtype.kind != "f":
        if (wrong := np.count_nonzero(output != reference)) > case.may_differ * output.size:
            raise WorkerError(f"wrong output: {wrong} of {output.size} elements differ")
        return 0.0
    limit = case.tolerance
    error = float(np.abs(output - reference).max() / (np.abs(reference).max() or 1))
    if not error <= limit:  # also catches NaN, which marks unwritten elements
        raise WorkerError(f"wrong output: error {error:.1e}, tolerance {limit:.1e}")
    return error


def race(case: Case, field: Sequence[Contestant], args: argparse.Namespace) -> Result:
    reference = case.reference()
    entries: list[Entry] = []
    running: list[tuple[Entry, Worker]] = []

    def verify(entry: Entry, worker: Worker) -> None:
        if entry.tool != LIMIT and not entry.failure:
            entry.error = relative_error(worker.output(), reference, case)

    with ExitStack() as stack:
        for who in field:
            entry, worker = (
                Entry(who.name),
                Worker(who, case.name, args.cases, args.threads),
            )
            stack.callback(worker.close)
            with recording_failure(entry):
                if not (built := worker.built()):
                    continue
                entry.compile_s, entry.note = built
                verify(entry, worker)  # doubles as the warm-up
                running.append((entry, worker))
            entries.append(entry)
        for _ in range(args.rounds):
            for entry, worker in running:
                if not entry.failure and sum(entry.times) < BUDGET_S:
                    with recording_failure(entry):
                        entry.times += worker.times(TURN_S)
        for entry, worker in running:
            with recording_failure(entry):
                verify(entry, worker)  # again: state kept between calls may have rotted
    return Result(case.name, case.flops, case.min_bytes, entries)


def selected(name: str, choice: Sequence[str] | None) -> bool:
    """`tvm` selects all of `tvm:...`."""
    return choice is None or name in choice or name.partition(":")[0] in choice


def contestants(case: Case, args: argparse.Namespace) -> list[Contestant]:
    field = [
        Contestant(name, peers.MODULES.get(name), tuple(name.split(":")[1:]))
        for name in dict.fromkeys([*peers.names(case), *case.peers])
        if selected(name, args.peers)
    ]
    if args.risec:
        budgets = ["", str(args.tune)] if args.tune else [""]
        variants = itertools.product(args.strategy or ["auto"], args.sizes, args.target, budgets)
        for strategy, sizes, target, budget in dict.fromkeys(variants):
            words = [word for word in (sizes, target, budget and "tuned") if word not in (FIXED, HOST, "")]
            label = ",".join([strategy, *words])
            arguments = (args.risec, str(args.programs or case.folder), strategy, sizes, target, budget)
            field.append(Contestant(f"{RISEC}:{label}", "peers.risec", arguments))
    probes = [Contestant(f"{LIMIT}:{p}", "limits", (p,)) for p in limits.PROBES]
    return field + probes


def parse_arguments() -> tuple[argparse.Namespace, Mapping[str, Case]]:
    cpus = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="CASE",
        help=f"cases, or the sets {', '.join(cases.SETS)}; default: standard",
    )
    add("--risec", metavar="PATH", help="the compiler; without it only peers run")
    add("--strategy", nargs="+", action="extend", metavar="NAME", help="default: auto")
    add("--tune", type=float, metavar="SECONDS", help="also race what risec tune finds in that time")
    add("--sizes", nargs="+", choices=(FIXED, OPEN), default=[FIXED], help="open: left to run time")
    add("--target", nargs="+", default=[HOST], metavar="T", help="passed to risec; default: cpu")
    add("--programs", type=Path, metavar="DIR", help="holds STEM.rise; default: each case's own folder")
    add("--peers", type=lambda s: s.split(","), metavar="A,B", help="default: all")
    add("--cases", type=Path, action="append", default=[], metavar="FILE.py")
    add("--threads", type=int, default=cpus, metavar="N", help="default: %(default)s")
    add("--rounds", type=int, default=12, metavar="N", help="default: %(default)s")
    add("--json", type=Path, metavar="FILE", help="also write every measurement here")
    args = parser.parse_args()

    if not 1 <= args.threads <= cpus or args.rounds < 1:
        parser.error(f"--threads must be 1 to {cpus}, and --rounds at least 1")
    if args.tune is not None and not 0 < args.tune <= TIMEOUT_S - 60:
        parser.error(f"--tune must be above 0 and at most {TIMEOUT_S - 60}")
    if missing := [str(file) for file in args.cases if not file.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    known = cases.load(args.cases)
    args.names = cases.expand(args.names, known)
    if unknown := set(args.names) - set(known):
        parser.error(f"unknown cases {sorted(unknown)}; choose from {[*cases.SETS, *known]}")
    names = {*peers.MODULES, *(name for c in known.values() for name in c.peers)}
    if unknown := {p for p in args.peers or [] if not any(selected(n, [p]) for n in names)}:
        parser.error(f"unknown peers {sorted(unknown)}; choose from {sorted(names)}")
    return args, known


def main() -> int:
    args, known = parse_arguments()
    configure(args.threads)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwind, ending the workers
    results = []
    for name in args.names:
        print(f"racing {name}", file=sys.stderr)
        results.append(race(known[name], contestants(known[name], args), args))
    print(f"{args.threads} threads; speed is relative to each case's best peer\n")
    print(report.table(results))
    if args.json:
        args.json.write_text(report.as_json(results, args.threads))
    return int(any(entry.failure for r in results for entry in r.entries))


if __name__ == "__main__":
    sys.exit(main())
