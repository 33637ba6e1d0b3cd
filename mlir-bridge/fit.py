"""Prints the polynomials of src/math.rs, each fitted for the least maximum relative error of its function."""

import math

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.floating]

erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def points(low: float, high: float) -> Samples:
    return (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)


def fit(name: str, x: Samples, y: Samples, weight: Samples, terms: int) -> None:
    """Lawson's iteration. Coefficients are rounded to f32 one by one, and the later ones make up for it."""
    found: list[float] = []
    for first in range(terms):
        basis = np.vander(x, terms, increasing=True)[:, first:] * weight[:, None]
        goal = (y - sum(c * x**k for k, c in enumerate(found))) * weight
        emphasis = np.ones_like(x)
        for _ in range(200):
            root = np.sqrt(emphasis / emphasis.sum())
            solution = np.linalg.lstsq(basis * root[:, None], goal * root, rcond=None)[0]
            emphasis = root**2 * np.abs(basis @ solution - goal)
        found.append(float(np.float32(solution[0])))
    error = np.abs((np.polyval(found[::-1], x) - y) * weight).max()
    print(f"const {name}: &[f32] = &[{', '.join(str(np.float32(c)) for c in found)}]; // {error:.1e}")


r = points(-0.3467, 0.3467)
fit("EXP", r, np.expm1(r) / r, np.abs(r) / np.exp(r), 5)
fit("EXPM1", r, (np.expm1(r) - r) / r**2, r**2 / np.abs(np.expm1(r)), 5)
f = points(math.sqrt(0.5) - 1, math.sqrt(2) - 1)
fit("LOG", f, (np.log1p(f) - f) / f**2, f**2 / np.abs(np.log1p(f)), 8)
x = points(0, 1)
fit("ERF", x**2, erf(x) / x - 1, x / erf(x), 6)
x = points(1, 4)
fit("LOG_ERFC", x - 1, np.log(erfc(x)), erfc(x) / erf(x), 6)
x = points(0, math.pi / 2)
fit("SIN", x**2, (np.sin(x) / x - 1) / x**2, x**3 / np.sin(x), 4)
x = points(1, 6)
u, decay = (x - 2.5) / (x + 2.5), np.exp(-(x**2))
series = np.polynomial.Chebyshev.fit(u, erfc(x) / decay, 12, w=np.sqrt(decay)).convert(
    kind=np.polynomial.Polynomial
)
error = np.abs(series(u) * decay - erfc(x)).max()
print(f"const SCALED_ERFC: &[f64] = &{series.coef.tolist()}; // {error:.1e}")
