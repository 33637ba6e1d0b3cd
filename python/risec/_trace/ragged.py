"""Parts of a row whose length follows a loop variable, such as `a[i, :i]`.

Types cannot mention such a length. So the part is an array of its greatest length, whose other elements are
unspecified, and a sum or an assignment masks those. RISE turns the mask into the bounds of the loop.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import indexing, masks, operators
from .array import Array, as_array, as_index
from .elementwise import apply, astype, check_storable, where
from .graph import Cost, NeedsConstant, Node, current
from .index import Index
from .values import BOOL


def _refuse(*_: Any, **__: Any) -> Any:
    raise NeedsConstant(
        "a slice whose length varies takes only arithmetic, `@`, `dot`, `sum`, `mean` and assignment"
    )


@dataclass(eq=False)
class Ragged:
    padded: Array
    length: Index
    place: tuple[Array, Index] | None = None
    """If it is a view, its row and where it starts there."""

    def sum(self) -> Array:
        return masks.sum_(self.padded, _between(Index(), self.length, len(self.padded)))

    def mean(self) -> Array:
        return masks.mean(self.padded, _between(Index(), self.length, len(self.padded)))

    def dot(self, other: Any) -> Any:
        if not isinstance(other, Ragged):
            _refuse()
        product = elementwise(np.multiply, self, other)
        return astype(product.sum(), product.padded.dtype, copy=False)

    def assign(self, value: Any) -> None:
        row, start = self.place or _refuse()
        new = self._operand(value)
        if (
            isinstance(value, Ragged)
            and value.place
            and value.place[1] == start
            and _is_same(value.place[0], row)
        ):
            return
        if new.shape:
            new = new.viewed(row.shape, lambda at: (at[0] - start,))
        indexing.assign(
            row, where(_between(start, start + self.length, len(row)), astype(new, row.dtype), row)
        )

    def _operand(self, value: Any) -> Array:
        if isinstance(value, Ragged) and value.length == self.length:
            return value.padded
        return _refuse() if isinstance(value, Ragged) or as_array(value).shape else as_array(value)

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        return elementwise(function, *operands) if method == "__call__" and not keywords else _refuse()

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        is_known = (
            arguments[0] is self
            and not keywords
            and (function, len(arguments)) in [(np.sum, 1), (np.mean, 1), (np.dot, 2)]
        )
        return getattr(self, function.__name__)(*arguments[1:]) if is_known else _refuse()

    __array__ = __bool__ = __getattr__ = __getitem__ = __iter__ = __len__ = __setitem__ = _refuse


def get(array: Array, key: Any) -> Any:
    part = _part(array, key)
    return indexing.get(array, key) if part is None else part


def put(array: Array, key: Any, value: Any) -> None:
    part = _part(array, key)
    if part is None:
        indexing.put(array, key, value)
    else:
        part.assign(value)


def _part(array: Array, key: Any) -> Ragged | None:
    """`None` unless the key has one slice, whose length varies, among integers."""
    keys = list(key) if isinstance(key, tuple) else [key]
    slices = [at for at, each in enumerate(keys) if as_index(each) is None]
    if len(keys) != array.ndim or len(slices) != 1 or not isinstance(cut := keys[slices[0]], slice):
        return None
    extent, facts = array.shape[slices[0]], current().block.facts
    start, stop = (
        default if bound is None else as_index(bound)
        for bound, default in [(cut.start, Index()), (cut.stop, Index(extent))]
    )
    if cut.step is not None or start is None or stop is None or not (stop - start).terms:
        return None
    stop = stop + extent if stop.high < 0 else stop
    if not (start.is_nonnegative(facts) and stop.is_nonnegative(facts)):
        return None
    length = (stop if (-stop + extent).is_nonnegative(facts) else stop.extreme(Index(extent), "min")) - start
    keys[slices[0]] = slice(None)
    row = indexing.get(array, tuple(keys))
    return Ragged(row.viewed((max(length.high, 0),), lambda at: (start + at[0],)), length, (row, start))


def _is_same(a: Array, b: Array) -> bool:
    """Whether two rows are one, as when `a[:i] += x` assigns what it has just changed."""
    at = (current().variable("axis", 2)[1],)
    return (
        a.buffer is b.buffer
        and a.locate is not None
        and b.locate is not None
        and a.locate(at) == b.locate(at)
    )


def _between(start: Index, stop: Index, extent: int) -> Array:
    def element(site: Any, at: Any) -> str:
        return f"({site.index(start)} <= {site.index(at[0])} && {site.index(at[0])} < {site.index(stop)})"

    return Array.of(Node((extent,), BOOL, "inside", element, Cost.FREE))


def elementwise(function: np.ufunc, *operands: Any) -> Any:
    first = next(each for each in operands if isinstance(each, Ragged))
    if function is np.matmul:
        return first.dot(operands[1]) if first is operands[0] else _refuse()
    plain = [
        first._operand(each) if isinstance(each, Ragged) or as_array(each).shape else each
        for each in operands
    ]
    return Ragged(apply(function, plain, is_operator=True), first.length)


def _in_place(function: np.ufunc, target: Ragged, value: Any) -> Ragged:
    result = elementwise(function, target, value)
    check_storable(result.padded, target.padded)
    target.assign(result)
    return target


operators.install(Ragged, elementwise, _in_place)
