"""Kernels from Triton: what a launch means for NumPy arrays, and for those of a function that is being compiled."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from . import _arguments
from ._arguments import NDArray
from ._loaded import LoadedKernel, imported
from ._native import CompileError
from ._specialisation import Options, Specialisation, StrategyLike, read_strategy
from ._trace import shapes
from ._trace.array import Array, as_array, is_traced
from ._trace.graph import DType
from ._trace.values import DTYPES
from ._triton_ir import Argument, Constexpr, Number, Pointer, Source, at_python_line

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]
_GPU_OPTIONS = {
    "debug",
    "enable_fp_fusion",
    "launch_cooperative_grid",
    "launch_pdl",
    "maxnreg",
    "num_ctas",
    "num_stages",
    "num_warps",
    "waves_per_eu",
}


def from_triton(
    kernel: Any, *, strategy: StrategyLike = "auto", target: str = "cpu", strict_float: bool = False
) -> TritonKernel:
    """A `@triton.jit` kernel, to be launched on NumPy arrays as `kernel[grid](*arguments)`."""
    return TritonKernel(Source(kernel), Options(read_strategy(strategy), target, strict_float))


class TritonKernel:
    """It is compiled at the first launch with each grid, set of constants, and type and length of its arrays."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._kernels: dict[Any, LoadedKernel] = {}
        self._latest: LoadedKernel | None = None

    def __getitem__(self, grid: Grid) -> Callable[..., None]:
        return functools.partial(self._launch, grid)

    @property
    def latest(self) -> Specialisation:
        """What the last launch ran."""
        if self._latest is None:
            raise AttributeError(f"`{self._source.name}` has not been launched")
        return self._latest.latest

    def __repr__(self) -> str:
        return f"<risec kernel {self._source.name}, from Triton>"

    def _launch(self, grid: Grid, /, *arguments: Any, **keywords: Any) -> None:
        named = self._bind(arguments, keywords)
        lengths = _lengths(grid(dict(named)) if callable(grid) else grid)
        launch = _Launch(self._source, named)
        if 0 in lengths:
            return
        key = (lengths, *launch.described.values())
        if key not in self._kernels:
            module = self._source.module(lengths, launch.described)
            try:
                self._kernels[key] = imported(
                    f"{self._source.name}.ttir", module.encode(), None, self._options
                )
            except CompileError as error:
                raise at_python_line(error) from None
        self._latest = self._kernels[key]
        launch.run(self._latest)

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        signature = self._source.signature
        keywords = {
            name: value
            for name, value in self._source.completed(arguments, keywords).items()
            if name in signature.parameters or name not in _GPU_OPTIONS
        }
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"`{self._source.name}`: {error}") from None
        bound.apply_defaults()
        return dict(bound.arguments)


class _Launch:
    """The arguments of one launch: what the code depends on, and what it is called with."""

    def __init__(self, source: Source, named: dict[str, Any]) -> None:
        self._source, self._is_traced = source, is_traced(named)
        self._values: dict[str, Any] = {}
        self._arrays: dict[str, NDArray | Array] = {}
        self.described = {name: self._take(name, value) for name, value in named.items()}

    def run(self, kernel: LoadedKernel) -> None:
        written = [name for name, each in zip(self._values, kernel.latest._written, strict=True) if each]
        for name in written:
            self._check_written(name)
        kernel(*self._values.values())
        for name in written:
            array, memory = self._arrays[name], self._values[name]
            if not (isinstance(array, Array) or self._is_traced or np.may_share_memory(array, memory)):
                array[...] = as_strided(memory, array.shape, array.strides)

    def _take(self, name: str, value: Any) -> Argument:
        if value is None or name in self._source.constexprs:
            return _constexpr(name, value)
        if isinstance(value, tuple | list):
            raise TypeError(
                f"argument `{name}`: expected a number or an array, found a {type(value).__name__}"
            )
        if not isinstance(value, Array):
            value = _arguments.accept(name, value)
        if (
            isinstance(value, np.ndarray)
            or (isinstance(value, Array) and value.is_writable)
            or np.ndim(value)
        ):
            return self._pointer(name, value)
        if (annotation := self._source.annotations[name]).startswith(("bf16", "fp8")):
            raise TypeError(f"argument `{name}`: {annotation} has no NumPy type, and cannot be passed")
        dtype = DTYPES.get(annotation.replace("fp", "f"))
        dtype = _number_type(value) if dtype is None else dtype
        if dtype.kind in "biu" and name not in self._source.unspecialised and not isinstance(value, Array):
            return Number(dtype, _integer(name, value, dtype))
        self._values[name] = value.item() if isinstance(value, np.generic) else value
        return Number(dtype, None)

    def _pointer(self, name: str, array: NDArray | Array) -> Pointer:
        same = next((other for other, each in self._arrays.items() if _is_same(array, each)), None)
        if same is None:
            self._arrays[name] = array
            self._values[name] = _traced_memory(name, array) if self._is_traced else _memory(name, array)
        memory = self._values[same or name]
        return Pointer(memory.dtype, len(memory), same)

    def _check_written(self, name: str) -> None:
        array = self._arrays[name]
        if not isinstance(array, Array) and (self._is_traced or not array.flags.writeable):
            raise _arguments.not_writable(name)
        for other, each in self._arrays.items():
            if other != name and _overlap(array, each):
                raise ValueError(f"argument `{name}` is written, and overlaps `{other}` in part")


def _lengths(grid: Sequence[int]) -> tuple[int, ...]:
    is_short = isinstance(grid, tuple | list) and 1 <= len(grid) <= 3
    if not (is_short and all(hasattr(length, "__index__") for length in grid)):
        raise TypeError(f"a grid is a tuple of one to three integers, not {grid!r}")
    lengths = tuple(map(operator.index, grid))
    if not all(0 <= length < 2**31 for length in lengths):
        raise ValueError(f"the lengths of a grid run from 0 to 2**31 - 1, unlike those of {lengths}")
    return (*lengths, 1, 1)[:3]


def _constexpr(name: str, value: Any) -> Constexpr:
    if is_traced(value):
        raise TypeError(f"argument `{name}` is a `constexpr`, but is known only when the kernel runs")
    value = value.item() if isinstance(value, np.generic) else value
    _arguments.check_hashable(name, value, "a `constexpr`")
    return Constexpr(value, repr(value))


def _integer(name: str, value: Any, dtype: DType) -> int:
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= value <= high or value != int(value):
        raise ValueError(f"argument `{name}`: {value} does not fit {dtype}")
    return int(value)


def _number_type(value: Any) -> DType:
    """As in Triton, a Python float has 32 bits, and an integer as few as 32 if it fits."""
    if isinstance(value, Array):
        return DTYPES["f32"] if value.is_weak and value.dtype.kind == "f" else value.dtype
    if isinstance(value, np.generic):
        return value.dtype
    if isinstance(value, bool | float):
        return DTYPES["bool" if isinstance(value, bool) else "f32"]
    return DTYPES["i32" if -(2**31) <= value < 2**31 else "i64" if value < 2**63 else "u64"]


def _memory(name: str, array: Any) -> NDArray:
    """What the pointer reaches: all from the array's first element to its last. Gaps are not lent, but copied."""
    if not array.size or (array.flags.c_contiguous and array.dtype.isnative):
        return array.reshape(-1)
    steps = [(length - 1, stride) for length, stride in zip(array.shape, array.strides, strict=True)]
    if any(count and (stride < 0 or stride % array.itemsize) for count, stride in steps):
        raise ValueError(
            f"argument `{name}`: a pointer cannot stand for an array with strides {array.strides}"
        )
    by_stride = array.transpose(np.argsort(array.strides)[::-1])
    if by_stride.flags.c_contiguous and array.dtype.isnative:
        return by_stride.reshape(-1)
    length = 1 + sum(count * stride for count, stride in steps) // array.itemsize
    memory = np.zeros(length, array.dtype.newbyteorder("="))
    as_strided(memory, array.shape, array.strides)[...] = array
    return memory


def _traced_memory(name: str, value: NDArray | Array) -> Array:
    array = as_array(value if isinstance(value, Array) else _memory(name, value))
    if not shapes.is_contiguous(array):
        raise ValueError(f"argument `{name}`: here a pointer can stand only for a row-major array, or a copy")
    return shapes.reshape(array, -1)


def _is_same(a: NDArray | Array, b: NDArray | Array) -> bool:
    if isinstance(a, Array) or isinstance(b, Array):
        return a is b
    return (a.shape, a.strides, a.dtype) == (b.shape, b.strides, b.dtype) and (
        np.may_share_memory(a, b) and a.ctypes.data == b.ctypes.data
    )


def _overlap(a: NDArray | Array, b: NDArray | Array) -> bool:
    if isinstance(a, Array) and isinstance(b, Array):
        return a.buffer is b.buffer or a.buffer in b.buffer.aliases
    return _arguments.overlap(a, b)
