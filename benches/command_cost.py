"""Runs a command, and says what time and memory it took.

Linux starts a process's peak memory at that of its parent, and a benchmark that has just generated a large
input is a large parent. So this file also runs as a small process in between.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """Costs compare by their time on the clock."""

    seconds: float
    processor_seconds: float
    megabytes: float  # resident, at the peak
    status: int  # negative for a signal
    errors: str


def attempt(command: Sequence[str | Path], folder: Path | None = None, patience: int = 3600) -> Cost:
    """The command is killed once it has had the processor for `patience` seconds."""
    between = [sys.executable, "-I", "-S", __file__, str(patience), *map(str, command)]
    return Cost(*json.loads(subprocess.check_output(between, cwd=folder)))


def measure(command: Sequence[str | Path]) -> Cost:
    """Ends the benchmark if the command fails."""
    cost = attempt(command)
    if cost.status:
        sys.exit(f"error: `{' '.join(map(str, command))}` ended with status {cost.status}\n{cost.errors}")
    return cost


def run_as_only_child(command: Sequence[str], patience: int) -> Cost:
    resource.setrlimit(resource.RLIMIT_CPU, (patience, patience))
    start = time.perf_counter()
    try:
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    except OSError as error:
        return Cost(0, 0, 0, 127, str(error))
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes, errors = usage.ru_maxrss * 1024 / 1e6, done.stderr.decode(errors="replace")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, done.returncode, errors)


if __name__ == "__main__":
    print(json.dumps(run_as_only_child(sys.argv[2:], int(sys.argv[1]))))
