"""Checking and timing one variant of a kernel, on copies of its arguments."""

import itertools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arguments import dense, tupled
from ._kernel import Kernel
from ._native import CompileError

_ROUND_SECONDS = 0.03


def judge(
    job: tuple[Kernel, dict[str, Any], str | None, dict[str, Any], list[Any], float],
) -> tuple[float, str | None]:
    """Compiles, checks and times one candidate, wherever the executor runs it."""
    kernel, constants, strategy, values, expected, tolerance = job
    try:
        variant = kernel.replace(strategy=strategy, **constants)
        found = outputs(variant, values)
    except (CompileError, MemoryError, TypeError, ValueError) as error:
        return math.inf, str(error)
    if len(found) != len(expected) or not all(
        _agree(a, b, tolerance) for a, b in zip(expected, found, strict=True)
    ):
        return math.inf, "its outputs differ from those of `naive`"
    return best_time(variant, values), None


def _agree(expected: Any, found: Any, tolerance: float) -> bool:
    expected, found = np.asarray(expected), np.asarray(found)
    if (expected.shape, expected.dtype) != (found.shape, found.dtype):
        return False
    if expected.dtype.kind != "f":
        return bool(np.array_equal(expected, found))
    largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    share = max(tolerance, 4 * float(np.finfo(expected.dtype).eps))
    return bool(np.allclose(found, expected, rtol=0, atol=share * largest, equal_nan=True))


def copied(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: dense(each).copy() if isinstance(each, np.ndarray) else each for name, each in values.items()
    }


def outputs(kernel: Kernel, values: dict[str, Any]) -> list[Any]:
    """What a call on copies returns, and the copies after it."""
    copies = copied(values)
    result = _planned(kernel, copies)()
    return [*tupled(result), *copies.values()]


def _planned(kernel: Kernel, values: dict[str, Any]) -> Callable[..., Any]:
    arguments = tuple(values.values())
    plan = kernel._prepare(values).specialisation._code.plan(arguments)
    return lambda out=None: plan(arguments, out)


def best_time(kernel: Kernel, values: dict[str, Any]) -> float:
    """The best time of one call in a round. Each starts from the given values."""
    copies = copied(values)
    written = list(itertools.compress(values, kernel._prepare(copies).specialisation._written))
    call = _planned(kernel, copies)
    first = call()
    out = first if all(isinstance(each, np.ndarray) for each in tupled(first)) else None
    best, end = math.inf, time.perf_counter() + _ROUND_SECONDS
    while best == math.inf or time.perf_counter() < end:
        for name in written:
            copies[name][...] = values[name]
        start = time.perf_counter()
        call(out)
        best = min(best, time.perf_counter() - start)
    return best
