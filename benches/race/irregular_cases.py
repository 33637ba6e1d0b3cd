"""The irregular set: programs that scatter, search, scan or work in place. Their sources are in `irregular/`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from model import Array, Case, Formula, Sampler, Shape, integers, normal, uniform

FOLDER = Path(__file__).with_name("irregular")
ELEMENTS = 10**7
ORDER = 1024
ESCAPE_LIMIT = 64
RATE, VOLATILITY = 0.02, 0.3


def histogram(xp: ModuleType, xs: Array) -> Array:
    return np.bincount(xs, minlength=256)


def spmv(xp: ModuleType, starts: Array, columns: Array, values: Array, x: Array) -> Array:
    sums = np.concatenate([[0], np.cumsum(values * x[columns])])
    return np.diff(sums[starts])


def mandelbrot(xp: ModuleType, re: Array, im: Array) -> Array:
    counts, active = np.full(re.shape, ESCAPE_LIMIT), np.arange(len(re))
    c = re + 1j * im
    z = np.zeros_like(c)
    for step in range(ESCAPE_LIMIT):
        stays = z.real**2 + z.imag**2 <= 4
        counts[active[~stays]] = step
        active, c, z = active[stays], c[stays], z[stays]
        z = z * z + c
    return counts


def rowargmax(xp: ModuleType, x: Array) -> Array:
    return x.argmax(1)


def prefix(xp: ModuleType, xs: Array) -> Array:
    return xs.cumsum()


def blackscholes(xp: ModuleType, spot: Array, strike: Array, years: Array) -> Array:
    def normal_cdf(x: Array) -> Array:
        return 0.5 + 0.5 * np.fromiter(map(math.erf, (x / math.sqrt(2)).tolist()), np.float64, len(x))

    spread = VOLATILITY * np.sqrt(years)
    d = (np.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
    return spot * normal_cdf(d) - strike * np.exp(-RATE * years) * normal_cdf(d - spread)


def kmeans(xp: ModuleType, points: Array, centres: Array) -> Array:
    nearest = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
    totals = np.stack([np.bincount(nearest, column, len(centres)) for column in points.T], 1)
    return totals / np.maximum(np.bincount(nearest, minlength=len(centres)), 1)[:, None]


def trisolve(xp: ModuleType, lower: Array, b: Array) -> Array:
    return np.linalg.solve(np.tril(lower), b)


def cholesky(xp: ModuleType, a: Array) -> Array:
    return np.linalg.cholesky(a)


def row_starts(nonzeros: int) -> Sampler:
    """Rows of log-normal length: most are short, and a few are very long."""

    def sample(rng: np.random.Generator, shape: Shape) -> Array:
        ends = rng.lognormal(size=shape[0] - 1).cumsum()
        return np.concatenate([[0], np.rint(ends / ends[-1] * nonzeros)])

    return sample


def grid(axis: int, low: float, high: float) -> Sampler:
    """One coordinate of the pixels of a square image, row by row."""

    def sample(rng: np.random.Generator, shape: Shape) -> Array:
        side = math.isqrt(shape[0]) + 1
        return low + (high - low) / side * np.divmod(np.arange(shape[0], dtype=np.int32), side)[axis]

    return sample


def between(low: float, high: float) -> Sampler:
    return lambda rng, shape: low + (high - low) * uniform(rng, shape)


def dominant(rng: np.random.Generator, shape: Shape) -> Array:
    """Symmetric, with a diagonal that keeps it positive definite and well conditioned."""
    noise = normal(rng, shape)
    return noise + noise.T + 4 * math.sqrt(shape[0]) * np.eye(shape[0])


def case(
    formula: Formula,
    sizes: Mapping[str, int],
    inputs: Sequence[Shape],
    output: Shape,
    flops: int,
    **rest: Any,
) -> Case:
    name = formula.__name__
    return Case(
        name, name, sizes, inputs, output, formula, flops, folder=FOLDER, rivals=("c", "numba"), **rest
    )


def at_scale(work: float) -> list[Case]:
    """The cases, with `work` times as much for the textbook algorithm to do."""
    n = round(ELEMENTS * work)
    rows, points, row_length, columns = n // 20, n // 8, 2500, 500_000
    side, order = round(ORDER * work ** (1 / 2)), round(ORDER * work ** (1 / 3))
    return [
        case(
            histogram,
            {"n": n},
            [(n,)],
            (256,),
            0,
            sample=integers(0, 255),
            input_types=np.uint8,
            output_type=np.int32,
        ),
        case(
            spmv,
            {"m": rows, "z": n, "n": columns},
            [(rows + 1,), (n,), (n,), (columns,)],
            (rows,),
            2 * n,
            sample=[row_starts(n), integers(0, columns - 1), normal, normal],
            input_types=[np.int32, np.int32, np.float32, np.float32],
        ),
        # Near the set's border, a difference in rounding changes a count.
        case(
            mandelbrot,
            {"n": n},
            [(n,), (n,)],
            (n,),
            0,
            sample=[grid(1, -2, 1), grid(0, -1.5, 1.5)],
            output_type=np.int32,
            may_differ=1e-3,
        ),
        case(
            rowargmax,
            {"m": n // row_length, "n": row_length},
            [(n // row_length, row_length)],
            (n // row_length,),
            0,
            sample=integers(0, 999),  # so that the largest value occurs several times
            output_type=np.int32,
        ),
        case(prefix, {"n": n}, [(n,)], (n,), n, tolerance=1e-3),
        case(blackscholes, {"n": n}, [(n,)] * 3, (n,), 20 * n, sample=between(1, 3)),
        case(
            kmeans,
            {"n": points, "k": 16, "d": 8},
            [(points, 8), (16, 8)],
            (16, 8),
            3 * 16 * n,
            tolerance=1e-3,
        ),
        case(trisolve, {"n": side}, [(side, side), (side,)], (side,), side**2, sample=[dominant, normal]),
        case(cholesky, {"n": order}, [(order, order)], (order, order), order**3 // 3, sample=dominant),
    ]


CASES = at_scale(1)
