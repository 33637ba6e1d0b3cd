"""Loops, branches and writes mean what they do in Python."""

import copy
import functools
import itertools
from typing import Any

import numpy as np
import pytest

import risec
from support import Function, check, floats, integers

CASES: list[tuple[Function, tuple[Any, ...]]] = []


def case(*arguments: Any) -> Function:
    return lambda function: CASES.append((function, arguments))


@case(floats(9, 5), floats(5, 11), floats(9, 11))
def product(a: Any, b: Any, c: Any) -> None:
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            c[i, j] = 0
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


@case(floats(6, 6, dtype=float) + 9 * np.eye(6), floats(6, dtype=float))
def substitution(a: Any, b: Any) -> Any:
    x = np.zeros_like(b)
    for i in reversed(range(len(b))):
        s = b[i]
        for j in range(i + 1, len(b)):
            s -= a[i, j] * x[j]
        x[i] = s / a[i, i]
    return x, i


@case(np.eye(70) * 99 + 1)
def cholesky(a: Any) -> None:
    for i in range(70):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[j, :j]) / a[j, j]
        a[i, i] = np.sqrt(a[i, i] - np.sum(a[i, :i] ** 2))
        a[i, i + 1 :] = 0


@case(np.eye(70) * 99 + floats(70, 70))
def elimination(a: Any) -> Any:
    total = 0.0
    for k in range(70):
        for i in range(k + 1, 70):
            a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]
        a[: k + 9, 69] *= 1.001
        total += np.abs(a[k:, k]).sum()
    return total


@case(floats(8, 9))
def slices(a: Any) -> Any:
    before = a[1].copy()
    row = a[1]
    a[1:-1, 1:-1] = (a[:-2, 1:-1] + a[2:, 1:-1]) / 2
    a[:, 3] += a[::-1, 4]
    a[::-1, ::2] *= 2
    row[1:] = row[:-1]
    a.T[0, 2:4] = 7
    a[a < -1] = 0
    np.multiply(a[2], 3, out=a[3])
    return before, row


@case(floats(4, 3), floats(4, 3))
def views_and_copies(a: Any, b: Any) -> Any:
    view, kept = a[0], b[0].copy()
    for i in range(1, 4):
        a[i] = a[i] - view
        view = a[i]
        old = b[i].copy()
        b[i] -= kept
        kept = old
    one = other = a.sum(0)
    one += 1
    a.reshape(-1)[5:7] = 2
    b += b[::-1]
    return kept, other


@case(floats(6, 6, dtype=float))
def escape_time(c: Any) -> Any:
    steps = np.zeros(c.shape, np.int32)
    for i, j in np.ndindex(c.shape):
        z = 0.0
        for n in range(50):  # noqa: B007
            z = z * z + c[i, j]
            if z * z > 4:
                break
        steps[i, j] = n
    return steps


@case(integers(30))
def insertion_sort(a: Any) -> None:
    for i in range(1, len(a)):
        j = i
        while j > 0 and a[j - 1] > a[j]:
            a[j - 1], a[j] = a[j], a[j - 1]
            j -= 1


@case(floats(20))
def wrapping(v: Any) -> Any:
    out = np.empty(20, v.dtype)
    for i in range(20):
        out[i] = v[i - 3] + (v[i + 1] if i < 19 else 0) + v[i // 2] * (i % 3)
    return out


@case(integers(50), 4)
def search(a: Any, wanted: int) -> Any:
    for i, x in enumerate(a):
        if x < 0:
            continue
        if x == wanted:
            return i, x
    return -1, a[0]


@case(integers(6, 7))
def leaving(a: Any) -> Any:
    total = 0
    for row in a:
        for x in row:
            if x > 7:
                break
            total += x
        else:
            total *= 2
    for k in (1, 2, 3):
        if a[k, k] > 0:
            break
        total += k
    return total


@case(integers(20))
def returning_nothing(a: Any) -> None:
    for i in range(20):
        if a[i] > 6:
            return
        a[i] = 0


@case(np.float64(2))
def newton(square: Any) -> Any:
    x = square
    while True:
        better = (x + square / x) / 2
        if abs(better - x) < 1e-9:
            return better
        x = better


@case(27)
def collatz(n: int) -> Any:
    steps = 0
    while True:
        if n == 1:
            break
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


@case(np.array([0, 2, 2, 5]), np.array([1, 3, 0, -1, 2], np.int32), floats(5), floats(4))
def sparse(starts: Any, columns: Any, values: Any, x: Any) -> Any:
    y = np.zeros(3, np.float32)
    for row in range(3):
        for at in range(starts[row], starts[row + 1]):
            y[row] += values[at] * x[columns[at]]
    return y


@case(integers(99, low=0, high=8, dtype=np.uint8), np.zeros(8, np.int64))
def histogram(values: Any, bins: Any) -> None:
    for value in values:
        bins[value] += 1


@case(floats(12), 5)
def swapping(start: Any, steps: int) -> Any:
    u, v = start.copy(), np.zeros_like(start)
    for _ in range(steps):
        v[1:-1] = (u[:-2] + u[2:]) / 2
        u, v = v, u
    return u


def relu(x: Any) -> Any:
    if x < 0:
        return 0
    return x


@case(floats(10), floats(10))
def helpers(v: Any, out: Any) -> Any:
    def scaled(x: Any, by: float = 2.0) -> Any:
        return relu(x) * by + v[0]

    for i in range(10):
        out[i] = scaled(v[i])
    if v.sum() > 0:
        out *= 2
        sign: float = 1
    elif 0 > v[1] > -9:
        sign = -1.5
    else:
        sign = 0
    return sign * 1.0


@risec.macro
def horner(coefficients: Any, x: Any) -> Any:
    with np.errstate():
        return functools.reduce(lambda total, c: total * x + c, coefficients)


@case(floats(16))
def compile_time(v: Any) -> Any:
    parts, width = [], 1
    while width < 5:
        width *= 2
    for k in range(3):
        parts.append(v[k : k + width] * (1, 2, 4)[k])
    while len(v) > 1:
        v = v[::2] + v[1::2]
    return horner([3, 0, 1], sum(parts)), v


@case(floats(7, 8), floats(3, 3))
def taps(image: Any, weights: Any) -> Any:
    out = np.zeros((5, 6), np.float32)
    for i, j in np.ndindex(3, 3):
        out += image[i : i + 5, j : j + 6] * weights[i, j]
    return out


@risec.compile
def accumulate(total: Any, x: Any) -> Any:
    total += x
    return total.max()


SCALE = risec.parse("def scale{n}(k: f32, inout xs: Array[n, f32]) = (sum(xs), map(mul(k), xs))")


@case(floats(4, 6))
def kernels(a: Any) -> Any:
    peak = accumulate(a[0], a[1])
    for row in a:
        peak += SCALE(2.0, row)
    return peak


@case(np.array(3.0), np.float32(2))
def without_dimensions(total: Any, x: Any) -> None:
    total += x
    x += 1


@case(np.array(3.0), floats(5, dtype=float))
def without_dimensions_in_a_loop(total: Any, v: Any) -> None:
    for x in v:
        total += x


@case(floats(4, 6))
def copies_of_strided_views(a: Any) -> Any:
    column, packed = a[:, 0].ravel(), np.ascontiguousarray(a.T)
    column[0] = packed[1, 1] = 7
    a.reshape(8, 3).ravel()[5] = 8
    np.einsum("ii->i", a[:, 2:])[:] = 9
    return column, packed


@case(floats(6, 4), np.array([4, -1, 4, 0]))
def scatters(a: Any, at: Any) -> None:
    a[at] += 1
    a[at[1:], [0, 1, 2]] = a[0, :3]
    a.T[1:, at[:2]] = 0


@case(integers(9, low=100, high=200, dtype=np.uint8), 300)
def wide_start(a: Any, least: Any) -> Any:
    huge = 10**9
    for x in a:
        if x < least:  # noqa: PLR1730
            least = x
        huge = min(huge, x)
    return int(least), int(huge)


@case(np.ones(200, bool), -3)
def sieve(is_prime: Any, step: int) -> Any:
    for i in range(2, 200):
        if is_prime[i]:
            for j in range(i * i, 200, i):
                is_prime[j] = False
    return sum(k for k in range(9, -9, step))


@case(40, floats(3))
def assignment_in_a_condition(n: int, v: Any) -> Any:
    k, pending = 5, [0, 1, 1]
    while (k := k - 1) > 0:
        v[0] += k
    while (n := n // 3) > 0:
        v[1] += n
    while pending.pop():
        v[2] += 1
    return k, n


@case(floats(9), integers(20, low=0, high=9))
def indexing_a_result_by_data(v: Any, at: Any) -> Any:
    squares, total = v * v, np.float32(0)
    for k in at:
        total += squares[k]
    return total


def halved(x: Any, limit: float) -> Any:
    for steps in range(99):
        if abs(x).max() < limit:
            return x, steps
        x /= 2
    return x, -1


@case(floats(5))
def returning_an_array_early(v: Any) -> Any:
    same, steps = halved(v, 0.1)
    same[0] = 7
    own = v.copy()
    while own[1] < 99:
        if own[2] > 50:
            return -own, steps
        own += 1
        if own[3] > 30:
            return own, steps
        own[4] = 0
    return own, 0


@case(np.array([2**62 + 1, -3, 2**63 - 1]))
def a_mask_leaves_the_rest_alone(a: Any) -> None:
    a[a < 0] = 0.0


@case(floats(3, 4))
def what_is_a_copy(a: Any) -> Any:
    shallow, (deep,), clipped, sums = copy.copy(a), copy.deepcopy([a]), a.clip(), a.cumsum(0)
    shallow[0], deep[1], clipped[2], sums.ravel()[5] = 6, 7, 8, 9
    total = same = np.array(0, np.float16)
    total += a[0, 0]
    return shallow, deep, clipped, sums, same


WEIGHTS = floats(3000, dtype=float)


def push(items: list[int]) -> None:
    items.append(1)


@case(floats(70, 9, dtype=float))
def iterables(a: Any) -> Any:
    total, counts, source = 0.0, [], iter((1, 2, 4))
    for weight in WEIGHTS:
        total += weight * a[0, 0]
    for i, j in itertools.product(range(70), range(1, 9, 2)):
        a[i, j] += i - j
    for i in range(3):
        a[i] *= next(source)
    for i in range(5):
        push(counts)
        a[i, 0] = 0
    return total, len(counts)


@case(floats(1), floats(0, 3))
def nothing_to_do(single: Any, empty: Any) -> None:
    for i in range(1, len(single)):
        single[i] += single[i - 1]
    empty *= 2
    empty[np.arange(0)] += 1


@case(floats(6, 5), integers(6, low=0, high=3))
def masked_writes(a: Any, labels: Any) -> Any:
    with np.errstate(divide="ignore"):
        a[a > 0] = a[a > 0] ** -0.5
    a[abs(a) > 1] *= 2
    kept = a[labels == 1]
    a[labels == 1] = a[0]
    a[:, 1][labels == 0] -= a[:, 2][labels == 0]
    for k in range(3):
        a[labels == k] += k
    np.fill_diagonal(a, a[5])
    np.clip(a, -1, 2, out=a)
    np.split(a, [2], axis=1)[0][0] = 9
    return kept.sum()


@case(floats(70), floats(3, 4))
def expanding_mean(v: Any, a: Any) -> None:
    for i in range(70):
        v[i] = np.mean(v[: i + 1])
    for (i, j), x in np.ndenumerate(a):
        v[j] += i * x * (1, -1)[bool(x > 0)]


@case(floats(5))
def constant_written_in_a_short_loop(v: Any) -> Any:
    weights = np.hanning(5)
    for i in range(5):
        np.add(weights, 1, out=weights)
        v[i] += 1
    return v * weights


@pytest.mark.parametrize(("function", "arguments"), CASES, ids=[function.__name__ for function, _ in CASES])
@pytest.mark.parametrize("strategy", ["naive", "auto"])
def test_agrees_with_python(function: Function, arguments: tuple[Any, ...], strategy: str) -> None:
    check(function, *arguments, strategy=strategy)
