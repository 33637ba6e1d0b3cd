"""The kernels of PolyBench: their files, their sizes and their inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model import Array, Element, Shape, aligned

FOLDER = Path(__file__).resolve().parent / "kernels"
NAMES = sorted(path.stem for path in FOLDER.glob("*.mlir"))

# A kernel's sizes become these, in order. They differ, and no vector or tile divides them.
SMALL_SIZES = (37, 23, 29, 19, 13)
SCALARS = {"alpha": 0.25, "beta": 1.2}
ELEMENTS: Mapping[str, Element] = {"f64": np.float64, "f32": np.float32, "i32": np.int32, "i8": np.int8}


@dataclass(frozen=True)
class Parameter:
    name: str
    shape: Shape  # empty for a scalar
    element: Element
    is_written: bool


@dataclass(frozen=True)
class Program:
    """One kernel at one size."""

    name: str
    text: str

    @staticmethod
    def read(name: str) -> Program:
        return Program(name, (FOLDER / f"{name}.mlir").read_text())

    def shrunk(self) -> Program:
        """The same at small sizes. A number that the `Sizes:` line gives means that size wherever it is."""
        sizes = re.findall(r"= (\d+)", self.between("// Sizes:", "\n"))
        small = dict(zip(sizes, map(str, SMALL_SIZES), strict=False))
        if len(small) != len(sizes):
            raise ValueError(f"{self.name} must have at most {len(SMALL_SIZES)} sizes, all different")
        number = r"(?<=[ (\[<x])\d+"  # not the digits of `%20`, `f32` or `0.125`
        return Program(self.name, re.sub(number, lambda found: small.get(found[0], found[0]), self.text))

    @property
    def signature(self) -> str:
        return self.between("func.func @main(", ")")

    @property
    def parameters(self) -> list[Parameter]:
        written = re.findall(r"affine\.store %\w+, %(\w+)", self.text)
        return [
            Parameter(name, tuple(map(int, lengths.split("x")[:-1])), ELEMENTS[element], name in written)
            for name, lengths, element in re.findall(r"%(\w+): (?:memref<)?((?:\d+x)*)(\w+)", self.signature)
        ]

    def between(self, start: str, end: str) -> str:
        """The text between the first `start` and the `end` after it."""
        return self.text.partition(start)[2].partition(end)[0]

    def inputs(self) -> dict[str, Array]:
        """A value for every parameter. Results start as noise too, so that a missed or stray write shows."""
        rng = np.random.default_rng(0)
        arrays = {}
        for each in self.parameters:
            array = arrays[each.name] = aligned(each.shape, each.element)
            if not each.shape:
                array[...] = SCALARS[each.name]
            else:
                FILLERS.get((self.name, each.name), noise)(rng, array)
        return arrays


def noise(rng: np.random.Generator, array: Array) -> None:
    """From -1 to 1. It is drawn in place, since the largest arrays take hundreds of megabytes."""
    rng.random(dtype=array.dtype, out=array)
    array *= 2
    array -= 1


def dominant(rng: np.random.Generator, matrix: Array) -> None:
    """The diagonal outweighs the rest of its row, so elimination needs no pivoting."""
    noise(rng, matrix)
    np.fill_diagonal(matrix, len(matrix))


def positive_definite(rng: np.random.Generator, matrix: Array) -> None:
    dominant(rng, matrix)
    matrix[...] = (matrix + matrix.T) / 2


def autocorrelation(rng: np.random.Generator, lags: Array) -> None:
    """Small enough that its Toeplitz matrix, with ones on the diagonal, is dominant."""
    noise(rng, lags)
    lags /= 2 * len(lags)


Filler = Callable[[np.random.Generator, Array], None]


def integers(low: int, high: int) -> Filler:
    """Both ends are included."""
    return lambda rng, array: np.copyto(array, rng.integers(low, high, array.shape, endpoint=True))


# The parameters for which noise will not do.
FILLERS: Mapping[tuple[str, str], Filler] = {
    ("cholesky", "A"): positive_definite,
    ("durbin", "r"): autocorrelation,
    ("floyd-warshall", "path"): integers(1, 999),
    ("lu", "A"): dominant,
    ("ludcmp", "A"): dominant,
    ("nussinov", "seq"): integers(0, 3),
    ("nussinov", "table"): integers(0, 0),
    ("trisolv", "L"): dominant,
}
