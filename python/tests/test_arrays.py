"""Array expressions mean what they do in NumPy."""

import math
from typing import Any

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import risec
from support import Function, check, floats, integers

A, B, V, CUBE = floats(5, 7), floats(7, 3), floats(7), floats(2, 5, 7)
P, Q = integers(40), integers(40)
BYTES = integers(5, 7, low=0, high=256, dtype=np.uint8)
TABLE = floats(200)
HOLES = floats(6, 99)
HOLES[0, 50] = HOLES[1, 0] = HOLES[2, 97:] = np.nan
HOLES[2:4, 5:7], HOLES[4], HOLES[4, 0] = (np.inf, -np.inf), 0.0, -0.0

CASES: dict[str, tuple[Any, ...]] = {
    "broadcasting": (lambda a, v: (a * v - v[None] / 3 + a[:, :1], -v[:, None] + abs(v)), A, V),
    "promotion": (
        lambda a, b, s: (a * s, b + 1, b * s, b / 2, a + b, a * np.float64(2), s + 1),
        A,
        BYTES,
        0.5,
    ),
    "integer division": (lambda p, q: (p // (q | 1), p % (q | 1), p**3, np.sign(p), ~p ^ q & 3), P, Q),
    "float division": (lambda v: (v // 0.3, v % -0.3, v**2, v**-1, abs(v) ** 0.5, abs(v) ** v), V),
    "tiny divisors": (lambda x, y: x // y, np.float32([0, 1e-40, 3e-40] * 9), np.float32(1e-40)),
    "shifts": (lambda p, q: (p << abs(q) * 5, p >> abs(q) * 5), P, Q),
    "comparisons": (
        lambda b, a: (b < 300, b >= -1, (a > 0) & ~(b == 7), np.logical_or(a > 1, b % 2)),
        BYTES,
        A,
    ),
    "functions": (lambda v: (np.exp(v), np.tanh(v), np.tan(v), np.ceil(v), np.trunc(v), v.round()), V),
    "choices": (lambda a, v: (np.where(a > 0, v, 0), a.clip(-1, 1), np.maximum(a, v), np.tril(a, 1)), A, V),
    "math": (lambda v: (math.sqrt(abs(v[0])), math.floor(v[1]), int(v[2] * 9), max(v[0], v[-1], v[3])), V),
    "products": (
        lambda a, b, v, c: (a @ b, a @ v, v @ b, v @ v, c @ b, c @ c.mT, np.outer(v, v)),
        A,
        B,
        V,
        CUBE,
    ),
    "einsum": (
        lambda c, b: (np.einsum("...ij,jk->...ki", c, b), np.einsum("ii", b[:3]), np.dot(c, b)),
        CUBE,
        B,
    ),
    "slices": (lambda a: (a[::2, 1:], a[::-1, 5:1:-2], a[-1], a[..., 2], a[1:99, -3:][::2].T, a[3:1]), A),
    "shapes": (lambda c: (c.reshape(-1, 5), c.T.ravel(), np.moveaxis(c, 0, -1), np.flip(c, 1)), CUBE),
    "joining": (lambda a, v: (np.concatenate([a, v[None]]), np.stack([v, -v, v], 1), np.roll(a, 2, 1)), A, V),
    "stacking": (lambda a, v: (np.hstack([a, a]), np.hstack([v, v[0]]), np.vstack([a, v])), A, V),
    "padding": (lambda a: (np.pad(a, ((1, 0), (2, 3)), constant_values=4), np.pad(a, 2, "edge")), A),
    "mirrors": (
        lambda v: tuple(np.pad(v, (n, 3), m) for m in ("wrap", "reflect", "symmetric") for n in (2, 17)),
        V,
    ),
    "windows": (lambda a: (sliding_window_view(a, (2, 3)).sum((2, 3)), np.diff(a), a.repeat(2, 0)), A),
    "gathers": (lambda a, p: (a[p % 5], a[:, p // 2], a[p % 5, p % 7], TABLE[p], a[p[0] // 3]), A, P),
    "reductions": (
        lambda c: (c.sum(), c.max((0, 2)), c.min(-1, keepdims=True), c.mean(1), c.std((1, 2))),
        CUBE,
    ),
    "counts": (lambda b: (b.sum(0), (b > 99).sum(), (b > 250).any(1), (b > 9).all(), b.mean()), BYTES),
    "positions": (lambda a: (a.argmax(), a.argmin(0), a.argmax(1, keepdims=True)), A),
    "scans": (lambda a, p: (a.cumsum(0), np.cumsum(p), np.cumprod(a, 1)), A, P),
    "creation": (
        lambda v: (np.arange(2, 16, 2) * v, np.eye(7, k=1) @ v, np.full_like(v, 3), np.array([v[0], 1])),
        V,
    ),
    "rows": (lambda c: (e := np.exp(c - c.max(-1, keepdims=True))) / e.sum(-1, keepdims=True), CUBE),
    "columns": (
        lambda c: (d := c - c.mean(1, keepdims=True)) / np.linalg.norm(d, axis=1, keepdims=True),
        CUBE,
    ),
    "nothing": (lambda a: (a.sum(0), a.T @ a, a * 2), floats(0, 3)),
    "half": (lambda h: (h * 2 + 1, h.sum()), floats(9, dtype=np.float16)),
    "comprehension": (lambda a, b: np.array([[a[i] @ b[:, j] for j in range(3)] for i in range(5)]), A, B),
    "zip": (lambda a, v: np.array([sum(x * y for x, y in zip(row, v, strict=True)) for row in a]), A, V),
    "triangle": (
        lambda v: np.array([sum(v[j] for j in range(i + 1) if v[j] > -1) for i in range(7)], np.float32),
        V,
    ),
    "taps": (lambda c, b: sum(c[i, j : j + 3] @ b[::-1] for i, j in np.ndindex(2, 3)), CUBE, B),
    "constant list": (lambda v: v[: [k * k for k in range(9)][2]] * sum(k for k in range(5)), V),
    "integer powers": (
        lambda p, q: (p ** abs(q), np.int64(3) ** abs(q), [2**i + p[i] for i in range(9)]),
        P,
        Q,
    ),
    "logarithms of powers": (
        lambda two, ten: (np.log2(two).astype(int), np.log10(ten).astype(int), np.log10(two)),
        2.0 ** np.arange(-60, 60),
        10.0 ** np.arange(22),
    ),
    "wide numbers": (
        lambda b, n: (b.clip(-n, n), int(min(b[0, 0], n)), int(max(n, b[0, 0])), b < n),
        BYTES | 128,
        300,
    ),
    "unsigned": (
        lambda u, p, n: (u > p, u == -1, n <= u, u * 0x9E3779B97F4A7C15),
        Q.astype(np.uint64),
        P,
        -1,
    ),
    "membership": (
        lambda p: np.array([[x in {1, 2, 3}, x not in (4, -5), x in p[:4], x in {-2: 0}] for x in p]),
        P,
    ),
    "types": (
        lambda a, s: np.array(
            [isinstance(a, np.ndarray), np.isscalar(a[0, 0]), type(s) is float, hasattr(s, "__len__")]
        ),
        A,
        0.5,
    ),
    "samples": (
        lambda v, s: (np.linspace(s, 3, 7), np.tile(v, (2, 3)), v.round(2), np.count_nonzero(v > 0)),
        V,
        0.5,
    ),
    "items": (lambda a, p: np.array([row * [0.5, 2.0][p[0] % 2] for row in [-x for x in a]]), A, P),
    "NaN": (
        lambda a: (a.max(1), a.min(0), np.maximum(a, 0), a.clip(0, 1), a.argmax(1), a.argmin(1)),
        HOLES,
    ),
    "NaN in Python": (lambda v: (max(v[0], v[1]), max(v[1], v[0]), min(v[0], v[1])), np.array([np.nan, 1])),
    "NaN in Python's loops": (
        lambda a: (max(a[0]), min(a[1]), min(x for x in a[2]), max(a[3]), max(a[5])),
        HOLES,
    ),
    "Python's truth values count": (
        lambda v: (any(v) + all(v), [bool(x) for x in v][1] + [bool(x) for x in v][2]),
        V,
    ),
    "a list keeps Python's numbers": (
        lambda v, s: (v * (ks := [i * s for i in range(9)])[3], v * sum(ks), v * max(ks), v * ks[:7]),
        V,
        2.5,
    ),
    "membership rounds as a comparison does": (lambda x: x in (0.1, 0.2), np.float32(0.1)),
    "numbers that become arrays": (
        lambda v, s: (np.dot(v, s), np.einsum("i,->i", v, s), np.clip(s, v, 9), np.round(s, 1) * v),
        V,
        2.0,
    ),
    "whole numbers stay whole": (lambda n: (math.floor(n), math.ceil(n)), 2**62 + 1),
    "rounding to tens": (lambda x: x.round(-5) % 100_000 == 0, np.arange(999.0) * 33_333),
    "many halves": (lambda h: h.var() * 16, np.tile(np.float16([0, 0.5]), 40_000)),
    "rounded truth": (lambda v, s: (np.round(v > 0), round(s > 0), round(s)), V, 2.5),
    "power of zero": (lambda a, p: (a**0, p**0), HOLES, P),
    "whole quotients": (
        lambda x, w: ((x / w).astype(int), np.floor(x / 49), np.ceil(x.astype(np.float32) / 41), x / 49 == 1),
        np.arange(999),
        49.0,
    ),
    "squared truth": (lambda v: ((v > 0) ** 2, (v > 0) ** 3, np.power(v > 0, 2), np.diff(v > 0)), V),
    "selections": (
        lambda a, b: (
            a[a > 0].mean(),
            np.exp(a[b > 99]).max(),
            (a[b > 9] * b[b > 9]).std(ddof=1),
            b[a < 0].size,
            b[a < 0].min(),
            np.sum(b[a < 0]),
            (b[a < 0] > 9).all(),
            a[a > 9].any(),
            a[a[:, 0] > a[:, 0].min()].mean(axis=0),
        ),
        A,
        BYTES,
    ),
    "without NaN": (
        lambda a: (
            np.nansum(a, 1),
            np.nanmean(a, 0),
            np.nanstd(a[:2]),
            np.nanmax(a, 1),
            np.nanmin(a[0]),
            np.nan_to_num(a, nan=2),
        ),
        HOLES,
    ),
    "methods of ufuncs": (
        lambda a, p: (
            np.maximum.accumulate(a, 1),
            np.minimum.accumulate(p),
            np.subtract.outer(p, a[0]),
            np.maximum.reduce([p, -p]),
        ),
        HOLES,
        P,
    ),
    "convolutions": (
        lambda v, p: tuple(
            f(x, y, mode)
            for f in (np.convolve, np.correlate)
            for mode in ("full", "same", "valid")
            for x, y in [(v, v[:3]), (p[:4], p[:9])]
        ),
        V,
        P,
    ),
    "an infinite tap": (lambda v: np.convolve(v, [np.inf, 1, 2]), V),
    "composites": (
        lambda a, v: (
            np.append(v, 1),
            np.column_stack([v, a.T]),
            *np.array_split(v, 3),
            np.fliplr(a),
            np.take(a, [1, -1], 1),
            *np.meshgrid(v, a[:, 0]),
            np.diag(v),
            np.diag(a),
            np.cross(a[:, :3], v[:3]),
            np.diff(a, 2),
            a[range(2), (0, 6)],
        ),
        A,
        V,
    ),
    "closeness": (
        lambda a: (
            np.isclose(a, a + 5e-6),
            np.allclose(a, a),
            np.allclose(a, a, equal_nan=True),
            np.array_equal(a[4], -a[4]),
        ),
        HOLES,
    ),
    "norms": (lambda a: (np.linalg.norm(a, 1, 0), np.linalg.norm(a[0], np.inf), np.linalg.norm(a, "fro")), A),
    "more of math": (lambda s: (math.log(s, 3), math.atan2(s, -1), math.hypot(s, 2), math.asin(1 / s)), 2.5),
    "combiner": (lambda c: risec.reduce(lambda s, x: s * 0.5 + x, c, 1.0, (0, 2)), CUBE),
    "branching combiner": (lambda p: risec.reduce(lambda a, b: b if abs(b) > abs(a) else a, p, 0), P),
    "declared laws": (
        lambda p: risec.reduce(lambda a, b: a + b + a * b, p, 0, associative=True, commutative=True),
        P,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_numpy(name: str) -> None:
    function: Function = CASES[name][0]
    with np.errstate(over="ignore", invalid="ignore"):
        check(function, *CASES[name][1:])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_without_a_primitive_are_exact_at_every_magnitude(dtype: Any) -> None:
    unary = [np.expm1, np.log1p, np.sinh, np.cosh, np.arctan, np.arcsin, np.arccos, np.deg2rad, np.degrees]
    binary = [np.arctan2, np.hypot, np.copysign, np.fmax, np.fmin]

    def all_of(x: Any) -> Any:
        return (*[f(x) for f in unary], *[f(x[:, None], x) for f in binary])

    sizes = np.array(
        [0, *10.0 ** np.arange(-30, 31, 3), *np.linspace(0.01, 2, 40), 1, 88.9, 710, np.inf], dtype
    )
    x = np.concatenate([sizes, -sizes, [dtype("nan")]])
    with np.errstate(all="ignore"):
        for function, found, expected in zip(
            unary + binary, risec.compile(all_of)(x), all_of(x), strict=True
        ):
            np.testing.assert_allclose(
                found, expected, rtol=8 * np.finfo(dtype).eps, err_msg=function.__name__
            )


def test_the_steps_of_a_softmax_share_one_loop_over_the_rows() -> None:
    @risec.compile(strategy="naive")
    def softmax(x: Any) -> Any:
        weights = np.exp(x - x.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    loops = softmax.specialise(A).loops
    assert [line for line in loops.splitlines() if not line.startswith(" ")] == ["for i < 5"]
    assert "let weights: Array[7, f32]" in loops
