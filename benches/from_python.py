"""Times NumPy-style functions against the RISE programs that compute the same, and the cost of using the package.

Run it with the package on the path: `make bench-python`, or `python benches/from_python.py [CASE...]`.
"""

import functools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import risec

sys.path.insert(0, str(Path(__file__).parent / "race"))
import cases
from model import EXAMPLES, Array, Case, aligned

KERNELS = ["matmul", "gemv", "blur", "harris", "conv", "softmax", "attention", "heat"]
ROUNDS = 8
ROUND_SECONDS = 0.1


def three_loops(a: Any, b: Any, c: Any) -> None:
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            c[i, j] = 0
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


def as_function(case: Case) -> Callable[..., Any]:
    """The race's formula, which is what its NumPy peer runs."""
    formula = case.formula
    each: list[Callable[..., Any]] = [
        lambda a: formula(np, a),
        lambda a, b: formula(np, a, b),
        lambda a, b, c: formula(np, a, b, c),
    ]
    return each[len(case.input_shapes) - 1]


def race(name: str) -> None:
    (case,) = (case for case in cases.CASES if case.name == ("matmul" if name == "loops" else name))
    rng = np.random.default_rng(0)
    inputs = [aligned(shape) for shape in case.input_shapes]
    for array in inputs:
        array[...] = rng.random(array.shape, np.float32)
    out = aligned(case.output_shape)
    rise = risec.load(EXAMPLES / f"{case.program}.rise", case.program, sizes=case.sizes)
    calls = [functools.partial(rise, *inputs, out=out)]
    if name == "loops":
        calls.append(functools.partial(risec.compile(three_loops), *inputs, out))
    else:
        calls.append(functools.partial(risec.compile(as_function(case)), *inputs, out=out))
    theirs, ours = duel(calls, out)
    print(
        f"{name:10} RISE {theirs * 1e3:8.3f} ms   Python {ours * 1e3:8.3f} ms   {ours / theirs:.2f}x the time",
        flush=True,
    )


def duel(calls: Sequence[Callable[[], object]], out: Array) -> Array:
    """The best seconds of two calls, which must write the same to `out`."""
    calls[0]()
    expected = out.copy()
    out.fill(np.nan)
    calls[1]()
    np.testing.assert_allclose(out, expected, atol=1e-4 * np.abs(expected).max())
    return np.min([[best(call) for call in calls] for _ in range(ROUNDS)], axis=0)


def best(call: Callable[[], object]) -> float:
    times: list[float] = []
    end = time.perf_counter() + ROUND_SECONDS
    while not times or time.perf_counter() < end:
        times.append(timeit.timeit(call, number=1))
    return min(times)


def overhead() -> None:
    x = np.ones(4, np.float32)
    names = {"add": risec.compile(lambda a, b: a + b), "x": x, "y": x.copy(), "z": x.copy()}
    for call in ["add(x, y)", "add(x, y, out=z)", "add(x, 2.0)"]:
        seconds = min(timeit.repeat(call, number=20_000, repeat=15, globals=names)) / 20_000
        print(f"{call:18} {seconds * 1e6:.2f} us for the whole call")


def startup() -> None:
    """The time includes importing NumPy. Bytecode is cached, as it is for an installed package."""
    script = """import time
start = time.perf_counter()
import numpy as np, risec
def softmax(x, y):
    e = np.exp(x @ y - (x @ y).max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)
risec.{}(*np.ones((2, 64, 64), np.float32))
print(time.perf_counter() - start)"""
    for name, kernel in [
        ("load", f"load({str(EXAMPLES / 'matmul.rise')!r})"),
        ("compile", "compile(softmax)"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "start.py")).write_text(script.format(kernel))
            variables = os.environ | {"RISEC_CACHE_DIR": folder, "PYTHONDONTWRITEBYTECODE": ""}
            cold, *cached = (
                float(subprocess.check_output([sys.executable, path], env=variables)) for _ in range(6)
            )
        print(f"import, {name} and call: {cold:.2f} s, then {min(cached):.3f} s from the cache")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or [*KERNELS, "loops", "overhead", "startup"]:
        {"overhead": overhead, "startup": startup}.get(chosen, functools.partial(race, chosen))()
