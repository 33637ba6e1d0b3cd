#!/usr/bin/env python3
"""Time and peak memory of the irregular cases, at their usual sizes and with ten times the work."""

import argparse
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import irregular_cases
import report
from model import Job, aligned
from peers import risec
from worker import configure, time_calls

FACTOR = 10
SECONDS = 0.3
MEBIBYTE = 2**20


def peak_bytes() -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def measure(name: str, work: float, compiler: str, strategy: str) -> tuple[float, int, int]:
    """The best time, the bytes of the arguments, and the most that the kernel touches besides."""
    case = next(case for case in irregular_cases.at_scale(work) if case.name == name)
    job = Job(case, case.inputs(), aligned(case.output_shape, case.output_type), len(os.sched_getaffinity(0)))
    kernel = risec.build(job, compiler, str(case.folder), strategy, risec.FIXED, risec.HOST, budget="")
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from what is resident now
    before = peak_bytes()
    return min(time_calls(kernel, SECONDS)), case.min_bytes, peak_bytes() - before


def main() -> None:
    known = [case.name for case in irregular_cases.CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"default: {' '.join(known)}")
    parser.add_argument("--risec", metavar="PATH", required=True, help="the compiler")
    parser.add_argument("--strategy", default="auto", metavar="NAME", help="default: %(default)s")
    args = parser.parse_args()
    if unknown := set(args.names) - set(known):
        parser.error(f"unknown cases {sorted(unknown)}; choose from {known}")
    configure(len(os.sched_getaffinity(0)))
    del os.environ["GLIBC_TUNABLES"]  # memory that is kept after `free` would hide the kernel's

    more = f"at {FACTOR}x"
    rows = [["case", "ms", more, "growth", "arguments, MiB", more, "scratch, MiB", more]]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in args.names or known:
            runs = [
                pool.submit(measure, name, work, args.risec, args.strategy).result() for work in (1, FACTOR)
            ]
            times, arguments, scratch = zip(*runs, strict=True)
            memory = [f"{size / MEBIBYTE:.1f}" for size in [*arguments, *scratch]]
            rows.append(
                [name, *(f"{time * 1e3:.2f}" for time in times), f"{times[1] / times[0]:.1f}x", *memory]
            )
    print("\n".join(report.align(rows)))


if __name__ == "__main__":
    main()
