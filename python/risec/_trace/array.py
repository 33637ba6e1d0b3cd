"""The value that stands for a NumPy array, or for a number, while a function is traced."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .graph import Buffer, Cost, DType, NeedsConstant, Node, Refusal, UnknownNumber
from .index import Index, Indices, Shape
from .values import I64, NUMBERS, Bounds, constant, fits, plain

Locate = Callable[[Indices], Indices]


@dataclass(eq=False, repr=False)
class Array:
    """A view of a buffer. `members` gives it NumPy's operators and methods."""

    buffer: Buffer
    shape: Shape
    locate: Locate | None = None
    """From a position in the view to one in the buffer, unless they are the same."""
    is_writable: bool = True
    is_weak: bool = False
    """Whether it is a Python number, which takes the type of the array that it meets."""
    bounds: Bounds = None
    list_depth: int = 0
    """How many of its axes are those of comprehensions, for which `+` and `*` would not mean arithmetic."""
    has_weak_items: bool = False
    """Whether it is a comprehension of Python numbers. NumPy takes one as an ordinary array."""
    index: Index | None = None
    """The value, if it is a Python integer that follows from loop variables."""
    facts: tuple[tuple[Index, ...], tuple[Index, ...]] = ((), ())
    """What is not negative where the value is false, and where it is true."""

    @staticmethod
    def of(node: Node, is_weak: bool = False, bounds: Bounds = None) -> Array:
        """A new array, or a scalar, which cannot be written."""
        return Array(Buffer(node), node.shape, is_writable=bool(node.shape), is_weak=is_weak, bounds=bounds)

    @property
    def dtype(self) -> DType:
        return self.buffer.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def may_wrap(self, dtype: DType) -> bool:
        """Whether it is a Python integer that may lie outside this type."""
        return self.is_weak and self.dtype.kind in "iu" and not fits(self.bounds, dtype)

    def node(self) -> Node:
        """Its contents at this moment."""
        base, locate = self.buffer.read(), self.locate
        if locate is None:
            return base
        cost = Cost.VIEW if self.shape else Cost.COMPUTED
        return Node(self.shape, self.dtype, "part", lambda site, at: site.read(base, locate(at)), cost)

    def snapshot(self) -> Array:
        """A copy, of the same kind."""
        copy = Array.of(self.node(), self.is_weak, self.bounds)
        copy.list_depth, copy.has_weak_items = self.list_depth, self.has_weak_items
        copy.is_writable = not self.list_depth and (self.is_writable or bool(self.shape))
        return copy

    def frozen(self) -> Array:
        """The same view of the buffer as it is at this moment."""
        return replace(self, buffer=Buffer(self.buffer.read()))

    def viewed(self, shape: Shape, locate: Locate, is_writable: bool = True) -> Array:
        outer = self.locate
        both = locate if outer is None else lambda indices: outer(locate(indices))
        return Array(self.buffer, shape, both, self.is_writable and is_writable)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (operator.getitem(self, position) for position in range(len(self)))  # type: ignore[call-overload]

    def _unknown(self, *_: Any, **__: Any) -> Any:
        raise UnknownNumber("this value is needed at compile time, but is known only when the kernel runs")

    # A set or a dictionary would otherwise look for this object, and not for its value.
    __hash__ = __bool__ = __index__ = __int__ = __float__ = __array__ = tolist = _unknown

    def __str__(self) -> str:
        raise no_text()

    def __format__(self, _: str) -> str:
        return str(self)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} of shape {self.shape}>"


def no_text() -> NeedsConstant:
    return NeedsConstant("a value that is known only when the kernel runs has no text")


def as_array(value: Any) -> Array:
    if isinstance(value, Array):
        return value
    if isinstance(value, list | tuple) and is_traced(value):
        stacked: Any = np.stack([as_array(part) for part in value])  # type: ignore[type-var, misc, unused-ignore]
        return as_array(stacked)
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise Refusal(f"{value} does not fit in 64 bits")
    try:
        array = plain(value)
    except TypeError as error:
        raise Refusal(f"cannot take this {type(value).__name__} as an array: {error}") from error
    if array.dtype.kind not in "biuf":
        raise Refusal(f"expected a real number or an array, found {type(value).__name__}")
    bounds = (value, value) if type(value) is int else None
    return Array.of(constant(array), type(value) in NUMBERS, bounds)


def from_index(index: Index) -> Array | int:
    if not index.terms:
        return index.constant
    array = Array.of(Node((), I64, "index", lambda site, _: site.index(index), Cost.FREE), is_weak=True)
    array.index, array.bounds = index, (index.low, index.high)
    return array


def as_index(value: Any) -> Index | None:
    if isinstance(value, Array):
        return value.index
    return Index(int(value)) if isinstance(value, int | np.integer) and not isinstance(value, bool) else None


def is_traced(value: Any) -> bool:
    """Whether it is or holds a value that is known only at run time."""
    if isinstance(value, list | tuple):
        return any(map(is_traced, value))
    return is_traced(list(value.values())) if isinstance(value, dict) else isinstance(value, Array)


def broadcast_indices(indices: Indices, shape: Shape) -> Indices:
    """The position in an operand of this shape that broadcasting pairs with `indices`."""
    own = indices[len(indices) - len(shape) :]
    return tuple(Index() if extent == 1 else index for index, extent in zip(own, shape, strict=True))
