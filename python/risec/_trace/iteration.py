"""What a `for` or a comprehension runs over, where that can be one loop at run time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .array import Array, as_array, as_index, from_index
from .graph import Cost, NeedsConstant, Refusal, current, whole
from .index import Index, unravel
from .indexing import get
from .printer import Site, Text, call
from .reductions import sum_of
from .shapes import as_shape
from .values import I64

MAX_UNROLLED = 64
"""A loop that needs its variable at compile time is unrolled, up to this many iterations."""
MAX_CONSTANT_STEPS = 1000
"""A loop that needs no data runs at compile time, up to this many iterations."""
_MAX_OPERATIONS = 20_000


@dataclass
class Counted:
    """The items for the counts from 0 to below `extent`, less those at which a margin is negative."""

    extent: int
    item: Callable[[Index], Any]
    margins: Callable[[Index], list[Index]] | None = None

    def __iter__(self) -> Iterator[Any]:
        if self.margins:
            raise NeedsConstant("the length of this range is known only when the kernel runs")
        return (self.item(Index(count)) for count in range(self.extent))


@dataclass
class OpenRange:
    """A range with a bound that comes from data."""

    start: Any
    stop: Any
    step: Any

    def __iter__(self) -> Iterator[Any]:
        raise NeedsConstant("the length of this range is known only when the kernel runs")


def unrolled(values: Iterable[Any]) -> Iterator[Any]:
    """The values, for a loop that adds code for each. They may have no end."""
    for value in values:
        if len(current().block.items) > _MAX_OPERATIONS:
            raise Refusal(f"this loop unrolls to over {_MAX_OPERATIONS} operations: use a range or a `while`")
        yield value


def counted(values: Any) -> Counted | None:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and len(values) > MAX_UNROLLED:
        values = as_array(values)
        values.is_writable = False
    if isinstance(values, range):
        return Counted(len(values), lambda count: from_index(count * values.step + values.start))
    if isinstance(values, Array):
        return Counted(len(values), lambda count: get(values, from_index(count)))
    return values if isinstance(values, Counted) else None


def _range(*bounds: Any) -> Any:
    if not any(isinstance(bound, Array) for bound in bounds):
        return range(*bounds)
    first, last, stride = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    step = stride if isinstance(stride, Array) else range(0, 0, stride).step
    if any(isinstance(bound, Array) and (bound.shape or bound.dtype.kind not in "iu") for bound in bounds):
        raise TypeError("the bounds of a range must be integers")
    start, stop = as_index(first), as_index(last)
    if start is None or stop is None or isinstance(step, Array):
        return OpenRange(first, last, step)
    sign, span = (1 if step > 0 else -1), stop - start
    if not span.terms:
        return Counted(len(range(0, span.constant, step)), lambda count: from_index(start + count * step))
    # With a step of one the count follows the index itself, which keeps a triangle's subscripts plain.
    origin = Index(start.low if step > 0 else start.high) if abs(step) == 1 else start

    def margins(count: Index) -> list[Index]:
        value = origin + count * step
        return [margin for margin in ((value - start) * sign, (stop - value) * sign - 1) if margin.low < 0]

    extent = len(range(0, ((stop - origin) * sign).high, abs(step)))
    return Counted(extent, lambda count: from_index(origin + count * step), margins)


def _enumerate(values: Any, start: int = 0) -> Any:
    inner = counted(values)
    if inner is None or inner.margins:
        return enumerate(values, start)
    return Counted(inner.extent, lambda count: (from_index(count + start), inner.item(count)))


def _zip(*sequences: Any, strict: bool = False) -> Any:
    parts = [part for part in map(counted, sequences) if part and not part.margins]
    if not parts or len(parts) < len(sequences) or (strict and len({part.extent for part in parts}) > 1):
        return zip(*sequences, strict=strict)
    return Counted(
        min(part.extent for part in parts), lambda count: tuple(part.item(count) for part in parts)
    )


def _reversed(values: Any) -> Any:
    inner = counted(values)
    if inner is None:
        return reversed(values)
    last, margins = inner.extent - 1, inner.margins
    return Counted(
        inner.extent,
        lambda count: inner.item(-count + last),
        margins and (lambda count: margins(-count + last)),
    )


def _ndindex(*extents: Any) -> Counted:
    shape = as_shape(extents[0] if len(extents) == 1 else extents)
    return Counted(math.prod(shape), lambda count: tuple(map(from_index, unravel(count, shape))))


def _ndenumerate(values: Any) -> Any:
    if not isinstance(values, Array):
        return np.ndenumerate(values)
    places = _ndindex(values.shape)
    return Counted(places.extent, lambda count: (place := places.item(count), get(values, place)))


def _product(*sequences: Any, repeat: int = 1) -> Any:
    parts = [part for part in map(counted, sequences) if part and not part.margins] * repeat
    if not parts or len(parts) < len(sequences) * repeat:
        return itertools.product(*sequences, repeat=repeat)
    shape = tuple(part.extent for part in parts)
    return Counted(
        math.prod(shape),
        lambda count: tuple(part.item(at) for part, at in zip(parts, unravel(count, shape), strict=True)),
    )


ITERATORS: dict[Any, Callable[..., Any]] = {
    range: _range,
    enumerate: _enumerate,
    zip: _zip,
    reversed: _reversed,
    np.ndindex: _ndindex,
    np.ndenumerate: _ndenumerate,
    itertools.product: _product,
}


def clamped(count: Array, extent: int) -> Index:
    """A counter that is known to be below `extent`, as an index."""
    number = count.node()
    node = whole((), I64, "count", lambda site: [f"clampIdx({extent}, ", site.read(number), ")"])
    node.is_named = True
    return Index.variable(node.name, extent, node)


def mapped(values: Counted, label: str, body: Callable[[Any], Any]) -> Array | None:
    """A comprehension as one map, unless it is short and needs no data, so that Python can make it."""
    trace = current()
    with trace.nested() as block:
        name, count = trace.variable(label, values.extent)
        element = body(values.item(count))
        if not isinstance(element, Array | list | int | float | np.number) or block.written:
            raise NeedsConstant(
                "the items of a long comprehension must be numbers or arrays, and write nothing"
            )
        array = as_array(element)
        node = array.node()
    if not block.uses_data and values.extent <= MAX_CONSTANT_STEPS:
        return None

    def each(site: Site, item: Callable[[Site], Text]) -> Text:
        return [f"generate({values.extent}, fun({name} => ", site.block(block, item), "))"]

    items = whole(
        (values.extent, *node.shape), node.dtype, "items", lambda site: each(site, lambda at: at.read(node))
    )
    others = (item for item in block.items if item is not node)
    if (
        (summands := node.summands)
        and node in block.items
        and all(getattr(item, "cost", Cost.COMPUTED) is not Cost.COMPUTED for item in others)
    ):
        # A sum of products of views, as a convolution's taps are, is one long sum for each element.
        items.total = lambda: sum_of(
            node.shape,
            node.dtype,
            lambda site, at: call("join", each(site, lambda inner: summands(inner, at))),
        )
    result = Array.of(items)
    # Python's list would hold the items themselves, and this is a copy of them.
    result.list_depth, result.is_writable = 1 + (1 if isinstance(element, list) else array.list_depth), False
    result.has_weak_items = array.is_weak or array.has_weak_items
    if array.shape:
        result.buffer.may_be_any(array.buffer)
    return result
