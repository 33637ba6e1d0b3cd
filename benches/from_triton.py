"""Times the kernels of `examples/triton` against the RISE programs that compute the same.

Run it with the package on the path: `make bench-python`, or `python benches/from_triton.py [CASE...]`.
"""

import functools
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from from_python import duel
from triton import cdiv

import risec
from model import EXAMPLES, Array, aligned

Pair = tuple[Callable[[], object], Callable[[], object], Array]
KERNELS = runpy.run_path(str(EXAMPLES / "triton/kernels.py"))


def noise(*shape: int) -> Array:
    array = aligned(shape)
    array[...] = np.random.default_rng(0).random(shape, np.float32)
    return array


def launch(name: str, grid: tuple[int, ...], *arguments: object) -> Callable[[], object]:
    return functools.partial(risec.from_triton(KERNELS[name])[grid], *arguments)


def add(n: int = 4_000_037) -> Pair:
    x, y, out = noise(n), noise(n), aligned((n,))
    rise = risec.parse("def plus{n}(x: Array[n, f32], y: Array[n, f32]) = zipWith(add, x, y)", sizes={"n": n})
    return lambda: rise(x, y, out=out), launch("add", (cdiv(n, 1024),), x, y, out, n, 1024), out


def softmax(m: int = 4096, n: int = 1000) -> Pair:
    x, out = noise(m, n), aligned((m, n))
    rise = risec.load(EXAMPLES / "softmax.rise", sizes={"m": m, "n": n})
    return lambda: rise(x, out=out), launch("softmax", (m,), x, out, n, n, 1024), out


def layer_norm(m: int = 4096, n: int = 1000) -> Pair:
    inputs, out = (noise(m, n), noise(n), noise(n)), aligned((m, n))
    rise = risec.load(Path(__file__).parent / "race/wide/layernorm.rise", sizes={"m": m, "n": n})
    return lambda: rise(*inputs, out=out), launch("layer_norm", (m,), *inputs, out, n, n, 1e-5, 256), out


def product(m: int = 1000, n: int = 1000, k: int = 1000) -> Pair:
    a, b, c = noise(m, k), noise(k, n), aligned((m, n))
    rise = risec.load(EXAMPLES / "matmul.rise", sizes={"m": m, "n": n, "k": k})
    grid = (cdiv(m, 128), cdiv(n, 128))
    return lambda: rise(a, b, out=c), launch("product", grid, a, b, c, m, n, k, 128, 128, 32), c


def race(name: str, pair: Pair) -> None:
    rise, triton = duel(pair[:2], pair[2])
    print(
        f"{name:10} RISE {rise * 1e3:7.3f} ms   Triton {triton * 1e3:7.3f} ms   {rise / triton:.2f}x the speed"
    )


if __name__ == "__main__":
    CASES: dict[str, Callable[[], Pair]] = {
        each.__name__: each for each in (add, softmax, layer_norm, product)
    }
    for chosen in sys.argv[1:] or CASES:
        race(chosen, CASES[chosen]())
