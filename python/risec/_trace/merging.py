"""Giving one variable the values that it has on several paths: both sides of a branch, or two turns of a loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from .array import Array, as_array
from .elementwise import converted
from .graph import Buffer, DType, Node, Poison
from .index import Shape
from .values import I64, NUMBERS, Bounds, filled, fits, promoted

UNSET = Poison("it has no value yet")


@dataclass(frozen=True)
class Leaf:
    shape: Shape
    dtype: DType
    is_weak: bool
    bounds: Bounds = None
    list_depth: int = 0

    def array(self, node: Node) -> Array:
        array = Array.of(node, self.is_weak, self.bounds)
        array.list_depth = self.list_depth
        return array


Form: TypeAlias = "Leaf | tuple[Form, ...] | Poison | None"
"""What the values of a variable have in common. `UNSET` goes with anything."""


def form_of(name: str, value: Any) -> Form:
    if isinstance(value, Array):
        if isinstance(value.buffer.value, Poison):
            return value.buffer.value
        return Leaf(value.shape, value.dtype, value.is_weak, value.bounds, value.list_depth)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return Leaf(value.shape, value.dtype, False)
    if type(value) in NUMBERS:
        bounds = (value, value) if type(value) is int else None
        return Leaf((), NUMBERS[type(value)], True, bounds)
    if type(value) is tuple and value:
        parts = tuple(form_of(name, part) for part in value)
        return next((part for part in parts if isinstance(part, Poison)), parts)
    if value is None or isinstance(value, Poison):
        return value
    return Poison(f"{_spoken(name)} is not a number or an array, but depends on a branch or a loop")


def join(name: str, a: Form, b: Form) -> Form:
    if a is UNSET or b is UNSET:
        return b if a is UNSET else a
    if isinstance(a, Poison) or isinstance(b, Poison):
        return a if isinstance(a, Poison) else b
    if a is None and b is None:
        return None
    if isinstance(a, Leaf) and isinstance(b, Leaf) and a.shape == b.shape:
        return _common(a, b)
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        parts = tuple(join(name, x, y) for x, y in zip(a, b, strict=True))
        return next((part for part in parts if isinstance(part, Poison)), parts)
    return Poison(f"the shape of {_spoken(name)} depends on a branch or a loop")


def _common(a: Leaf, b: Leaf) -> Leaf:
    dtype = np.result_type(*(promoted(leaf.dtype, leaf.is_weak) for leaf in (a, b)))
    if a.is_weak and b.is_weak:
        bounds = a.bounds and b.bounds and (min(a.bounds[0], b.bounds[0]), max(a.bounds[1], b.bounds[1]))
        return Leaf(a.shape, dtype, True, bounds)
    # Python would keep an integer as it is, however narrow the type on the other path.
    may_wrap = any(leaf.is_weak and leaf.dtype == I64 and not fits(leaf.bounds, dtype) for leaf in (a, b))
    dtype = I64 if may_wrap and dtype.itemsize < I64.itemsize else dtype
    return Leaf(a.shape, dtype, False, list_depth=max(a.list_depth, b.list_depth))


def _spoken(name: str) -> str:
    return "the result" if name.startswith("$") else f"`{name}`"


def is_same(a: Any, b: Any) -> bool:
    if type(a) is tuple and type(b) is tuple:
        return len(a) == len(b) and all(map(is_same, a, b))
    return a is b or (type(a) is type(b) and isinstance(a, int | float | str) and repr(a) == repr(b))


def leaves(form: Form, value: Any = UNSET) -> Iterator[tuple[Leaf, Any]]:
    if isinstance(form, Leaf):
        yield form, value
    elif isinstance(form, tuple):
        for position, part in enumerate(form):
            yield from leaves(part, UNSET if value is UNSET else value[position])


def as_node(leaf: Leaf, value: Any) -> Node:
    """A variable that is unset on one path is not read there, so any value serves."""
    return filled(leaf.shape, 0, leaf.dtype) if value is UNSET else converted(as_array(value), leaf.dtype)


def rebuild(form: Form, arrays: Iterator[Array]) -> Any:
    if isinstance(form, tuple):
        return tuple(rebuild(part, arrays) for part in form)
    return next(arrays) if isinstance(form, Leaf) else form


class Sharing:
    """Which buffers each merged array may be, and which two of them may be one."""

    def __init__(self) -> None:
        self.sources: set[tuple[Any, Buffer]] = set()
        self.pairs: set[tuple[Any, Any]] = set()

    def add_path(self, values: dict[Any, Any], outside: Sequence[Any]) -> None:
        """Notes the value that each key has on one path. `outside` has the blocks around the branch or loop."""
        buffers = {
            key: value.buffer for key, value in values.items() if isinstance(value, Array) and value.shape
        }
        for key, buffer in buffers.items():
            self.sources |= {(key, each) for each in (buffer, *buffer.aliases) if each.block in outside}
        for (a, first), (b, second) in combinations(buffers.items(), 2):
            if first is second or first in second.aliases:
                self.pairs.add((a, b))

    def link(self, merged: dict[Any, Array]) -> None:
        for key, source in self.sources:
            if key in merged:
                merged[key].buffer.may_be(source)
        for a, b in self.pairs:
            if a in merged and b in merged:
                merged[a].buffer.may_be(merged[b].buffer)

    def __len__(self) -> int:
        return len(self.sources) + len(self.pairs)
