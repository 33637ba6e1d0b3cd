"""Runs one contestant on one case in a process of its own."""

import importlib
import multiprocessing
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

import cases
from model import Job, Kernel, aligned, poison

TIMEOUT_S = 300
MIN_CALLS = 3


@dataclass(frozen=True)
class Contestant:
    """Built by `module.build(job, *arguments)`, unless the case brings its own."""

    name: str
    module: str | None
    arguments: tuple[str, ...] = ()


class WorkerError(Exception):
    """The contestant raised an error, crashed or hung."""


def configure(threads: int) -> None:
    """Set the CPUs and environment that every worker inherits."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for tool in ("OMP", "OPENBLAS", "HL", "TVM", "NUMBA"):
        os.environ[f"{tool}_NUM_THREADS"] = str(threads)
    os.environ["JAX_PLATFORMS"] = "cpu"
    # Two spinning OpenMP threads that land on one core cost a time slice per barrier.
    os.environ["OMP_PROC_BIND"] = "true"
    # Keep freed memory, in huge pages: nobody is timed on page faults.
    os.environ["GLIBC_TUNABLES"] = ":".join(
        f"glibc.malloc.{setting}" for setting in ("mmap_max=0", f"trim_threshold={2**32}", "hugetlb=1")
    )


def time_calls(kernel: Kernel, seconds: float) -> list[float]:
    """Time each call for about `seconds`; the first one only re-warms the caches."""
    times: list[float] = []
    while sum(times) < seconds or (len(times) < MIN_CALLS and times[0] < seconds):
        start = time.perf_counter()
        kernel.run()
        times.append(time.perf_counter() - start)
    return times[1:] or times


def serve(pipe: Connection, who: Contestant, name: str, files: Sequence[Path], threads: int) -> None:
    """Build, then answer requests: a duration with timings, None with the output."""
    try:
        case = cases.load(files)[name]
        job = Job(case, case.inputs(), aligned(case.output_shape, case.output_type), threads)
        build = case.peers.get(who.name)
        if build is None and who.module:
            build = importlib.import_module(who.module).build
        start = time.perf_counter()
        arguments = () if who.name in case.peers else who.arguments
        kernel = build(job, *arguments) if build else None
        pipe.send(kernel and (time.perf_counter() - start, kernel.note))
        while kernel:
            if (seconds := pipe.recv()) is not None:
                pipe.send(time_calls(kernel, seconds))
            else:
                poison(job.out)
                kernel.run()
                pipe.send(np.asarray(kernel.fetch() if kernel.fetch else job.out))
    except Exception as error:  # noqa: BLE001 - any failure becomes a table entry
        pipe.send(WorkerError(f"{type(error).__name__}: {error}"))


class Worker:
    """A process that is stopped except while it answers, so its threads cannot spin."""

    def __init__(self, who: Contestant, case: str, files: Sequence[Path], threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs, who, case, files, threads))
        self._process.start()
        theirs.close()

    def built(self) -> tuple[float, str] | None:
        """Compile time and note, or None if the contestant skips this case."""
        return self._reply()

    def output(self) -> np.ndarray:
        return self._ask(None)

    def times(self, seconds: float) -> list[float]:
        return self._ask(seconds)

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _signal(self, number: signal.Signals) -> None:
        if self._process.is_alive() and self._process.pid:
            os.kill(self._process.pid, number)

    def _ask(self, request: float | None) -> Any:
        self._signal(signal.SIGCONT)
        with suppress(ConnectionError):  # _reply reports a dead process
            self._pipe.send(request)
        return self._reply()

    def _reply(self) -> Any:
        if not self._pipe.poll(TIMEOUT_S):
            raise WorkerError(f"no answer in {TIMEOUT_S} s")
        try:
            reply = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise WorkerError(f"died with exit code {self._process.exitcode}") from None
        if isinstance(reply, WorkerError):
            raise reply
        self._signal(signal.SIGSTOP)
        return reply
