"""Numba: the loops of `plain_c.c`, with `prange` where that has OpenMP."""

import math
from collections.abc import Callable

import numba
import numpy as np
from numba import prange

from irregular_cases import ESCAPE_LIMIT
from model import Array, Job, Kernel

# Plain literals would be doubles, and would widen all the arithmetic.
ZERO, HALF, ONE, TWO, FOUR = np.array([0, 0.5, 1, 2, 4], np.float32)
RATE, VOLATILITY, ROOT_HALF = np.array([0.02, 0.3, math.sqrt(0.5)], np.float32)
CHUNKS = 64  # of a reduction, each with a result of its own


def histogram(xs: Array, out: Array) -> None:
    partial = np.zeros((CHUNKS, 256), np.int32)
    for chunk in prange(CHUNKS):
        own = partial[chunk]
        for x in xs[chunk * len(xs) // CHUNKS : (chunk + 1) * len(xs) // CHUNKS]:
            own[x] += 1
    out[:] = partial.sum(0)


def spmv(starts: Array, columns: Array, values: Array, x: Array, out: Array) -> None:
    for row in prange(len(out)):
        total = ZERO
        for j in range(starts[row], starts[row + 1]):
            total += values[j] * x[columns[j]]
        out[row] = total


def mandelbrot(re: Array, im: Array, out: Array) -> None:
    for i in prange(len(out)):
        x, y, steps = ZERO, ZERO, 0
        while steps < ESCAPE_LIMIT and x * x + y * y <= FOUR:
            x, y, steps = x * x - y * y + re[i], TWO * x * y + im[i], steps + 1
        out[i] = steps


def rowargmax(x: Array, out: Array) -> None:
    for row in prange(len(out)):
        best, at = x[row, 0], 0
        for j in range(x.shape[1]):
            if x[row, j] > best:
                best, at = x[row, j], j
        out[row] = at


def prefix(xs: Array, out: Array) -> None:
    total = ZERO
    for i in range(len(xs)):
        total += xs[i]
        out[i] = total


def blackscholes(spot: Array, strike: Array, years: Array, out: Array) -> None:
    for i in prange(len(out)):
        spread = VOLATILITY * math.sqrt(years[i])
        d = (math.log(spot[i] / strike[i]) + (RATE + HALF * VOLATILITY * VOLATILITY) * years[i]) / spread
        first = HALF * (ONE + math.erf(d * ROOT_HALF))
        second = HALF * (ONE + math.erf((d - spread) * ROOT_HALF))
        out[i] = spot[i] * first - strike[i] * math.exp(-RATE * years[i]) * second


def kmeans(points: Array, centres: Array, out: Array) -> None:
    (n, d), k = points.shape, len(centres)
    totals, counts = np.zeros((CHUNKS, k, d), np.float32), np.zeros((CHUNKS, k), np.float32)
    for chunk in prange(CHUNKS):
        for i in range(chunk * n // CHUNKS, (chunk + 1) * n // CHUNKS):
            least, nearest = np.float32(np.inf), 0
            for c in range(k):
                distance = ZERO
                for j in range(d):
                    gap = points[i, j] - centres[c, j]
                    distance += gap * gap
                if distance < least:
                    least, nearest = distance, c
            for j in range(d):
                totals[chunk, nearest, j] += points[i, j]
            counts[chunk, nearest] += ONE
    out[:] = totals.sum(0) / np.maximum(counts.sum(0), ONE).reshape(k, 1)


def trisolve(lower: Array, b: Array, x: Array) -> None:
    for i in range(len(x)):
        known = ZERO
        for j in range(i):
            known += lower[i, j] * x[j]
        x[i] = (b[i] - known) / lower[i, i]


def cholesky(a: Array, lower: Array) -> None:
    lower[:] = 0
    for j in range(len(a)):
        squares = ZERO
        for k in range(j):
            squares += lower[j, k] * lower[j, k]
        pivot = lower[j, j] = math.sqrt(a[j, j] - squares)
        for i in prange(j + 1, len(a)):
            known = ZERO
            for k in range(j):
                known += lower[i, k] * lower[j, k]
            lower[i, j] = (a[i, j] - known) / pivot


SEQUENTIAL: list[Callable[..., None]] = [prefix, trisolve]
PARALLEL: list[Callable[..., None]] = [histogram, spmv, mandelbrot, rowargmax, blackscholes, kmeans, cholesky]


def build(job: Job) -> Kernel:
    source = next(f for f in [*SEQUENTIAL, *PARALLEL] if f.__name__ == job.case.program)
    # Like C, it may fuse a product with a sum, and does not test for division by zero.
    function = numba.njit(source, parallel=source in PARALLEL, fastmath={"contract"}, error_model="numpy")
    arguments = [*job.inputs, job.out]
    function(*arguments)
    return Kernel(lambda: function(*arguments), note=f"numba {numba.__version__}")
