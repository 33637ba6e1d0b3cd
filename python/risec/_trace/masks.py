"""The elements that a mask selects, as in `a[a > 0]`.

Their number depends on the data. So a selection is the whole array with its mask, and a reduction or an
assignment passes over the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import indexing, operators, reductions, shapes
from .array import Array, as_array
from .elementwise import apply, astype, where
from .graph import Node, Refusal
from .index import Index
from .values import BOOL, F64


def _refuse(*_: Any, **__: Any) -> Any:
    raise Refusal(
        "the length of a masked array depends on the data, so it takes only arithmetic, reductions and assignment,"
        " all under one mask: use np.where"
    )


def sum_(a: Array, mask: Any, axis: Any = None, keepdims: bool = False) -> Array:
    return reductions.sum_(where(mask, a, a.dtype.type(0)), axis, keepdims=keepdims)


def extreme(which: str, a: Array, mask: Any, axis: Any = None, keepdims: bool = False) -> Array:
    return reductions.extreme(
        which, where(mask, a, reductions.neutral(which, a.dtype)), axis, keepdims=keepdims
    )


def _count(a: Array, mask: Any, axis: Any, keepdims: bool) -> Any:
    return reductions.sum_(shapes.broadcast_to(mask, a.shape), axis, keepdims=keepdims)


def mean(a: Array, mask: Any, axis: Any = None, keepdims: bool = False, ddof: int = 0) -> Array:
    result = a.dtype if a.dtype.kind == "f" else F64
    total = sum_(astype(a, np.promote_types(result, np.float32)), mask, axis, keepdims)
    return astype(total / apply(np.maximum, [_count(a, mask, axis, keepdims) - ddof, 0]), result)


def var(a: Array, mask: Any, axis: Any = None, keepdims: bool = False, ddof: int = 0) -> Array:
    squares = apply(np.square, [apply(np.subtract, [a, mean(a, mask, axis, keepdims=True)])])
    return mean(squares, mask, axis, keepdims, ddof)


def std(a: Array, mask: Any, axis: Any = None, keepdims: bool = False, ddof: int = 0) -> Any:
    return apply(np.sqrt, [var(a, mask, axis, keepdims, ddof)])


_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": sum_,
    "mean": mean,
    "var": var,
    "std": std,
    "min": partial(extreme, "min"),
    "max": partial(extreme, "max"),
    "any": lambda a, mask, axis: reductions.any_(where(mask, astype(a, BOOL), False), axis),
    "all": lambda a, mask, axis: reductions.all_(where(mask, astype(a, BOOL), True), axis),
}


@dataclass(eq=False)
class Selection:
    whole: Array
    mask: Array
    """It lies over the first axes."""

    @property
    def size(self) -> Array:
        count: Array = _count(self.whole, self.spread(), None, False)
        count.is_weak = True
        return count

    def spread(self) -> Array:
        """The mask, in a shape that broadcasts to the whole."""
        return shapes.reshape(self.mask, self.mask.shape + (1,) * (self.whole.ndim - self.mask.ndim))

    def operand(self, value: Any) -> Any:
        """What stands for the value when it meets the whole array."""
        if not isinstance(value, Selection):
            return value if as_array(value).ndim <= self.whole.ndim - self.mask.ndim else _refuse()
        return (
            value.whole
            if value.whole.ndim == self.whole.ndim and _is_same(value.mask, self.mask)
            else _refuse()
        )

    def _reduced(self, name: str, axis: Any = None, *others: Any, **keywords: Any) -> Any:
        masked = self.mask.ndim
        rank = self.whole.ndim - masked + 1
        axes = range(rank) if axis is None else normalize_axis_tuple(axis, rank)
        if 0 not in axes or others or set(keywords) - ({"ddof"} if name in ("var", "std") else set()):
            _refuse()
        own = (*range(masked), *(masked + each - 1 for each in axes if each))
        return _REDUCTIONS[name](self.whole, self.spread(), own, **keywords)

    def __getattr__(self, name: str) -> Any:
        return partial(self._reduced, name) if name in _REDUCTIONS else _refuse()

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        return elementwise(function, *operands) if method == "__call__" and not keywords else _refuse()

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if not arguments or arguments[0] is not self or function.__name__ not in _REDUCTIONS:
            _refuse()
        return self._reduced(function.__name__, *arguments[1:], **keywords)

    __array__ = __bool__ = __getitem__ = __iter__ = __len__ = __setitem__ = _refuse


def is_mask(array: Array, key: Any) -> bool:
    if not isinstance(key, Array | np.ndarray) or key.dtype != BOOL or array.list_depth:
        return False
    return key.shape == array.shape[: key.ndim]


def get(array: Array, mask: Any) -> Selection:
    return Selection(astype(array, array.dtype), as_array(mask).frozen())


def put(array: Array, mask: Any, value: Any) -> None:
    place = Selection(array, as_array(mask))
    indexing.assign(array, where(place.spread(), astype(place.operand(value), array.dtype), array))


def elementwise(function: np.ufunc, *operands: Any) -> Selection:
    first = next(each for each in operands if isinstance(each, Selection))
    if function is np.matmul:
        _refuse()
    return Selection(
        apply(function, [first.operand(each) for each in operands], is_operator=True), first.mask
    )


def _in_place(function: np.ufunc, target: Selection, value: Any) -> Selection:
    indexing.store(elementwise(function, target, value).whole, target.whole)
    return target


def _is_same(a: Array, b: Array) -> bool:
    """Whether they are sure to be equal, as the two masks of `r[r > 0] = 1 / r[r > 0]` are."""
    x, y = a.buffer.value, b.buffer.value
    if not (isinstance(x, Node) and isinstance(y, Node)):
        return False
    if (a.shape, a.dtype, a.is_weak) != (b.shape, b.dtype, b.is_weak):
        return False
    at = tuple(Index.variable(f"axis{axis}", extent) for axis, extent in enumerate(a.shape))
    if (a.locate(at) if a.locate else at) != (b.locate(at) if b.locate else at) or x.shape != y.shape:
        return False
    if x is y:
        return True
    if x.constant is not None and y.constant is not None:
        return x.constant.tobytes() == y.constant.tobytes()
    if not x.origin or not y.origin or x.origin[0] != y.origin[0]:
        return False
    return all(map(_is_same, x.origin[1], y.origin[1]))


operators.install(Selection, elementwise, _in_place)
