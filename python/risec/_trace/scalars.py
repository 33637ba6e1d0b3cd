"""Python's own functions and those of `math`, which differ from NumPy's in their types and in NaN."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from . import reductions
from .array import Array, as_array
from .elementwise import apply, astype, combine, common_type, truth, where
from .graph import Refusal
from .values import F64, I64


def number(dtype: Any, value: Any) -> Array:
    """The value as a Python number."""
    if as_array(value).shape:
        raise TypeError("only a scalar can be converted to a Python number")
    if as_array(value).index is not None and dtype == I64:
        return as_array(value)
    result = astype(value, dtype)
    result.is_weak = True
    return result


def extreme(function: np.ufunc, *values: Any) -> Any:
    if len(values) == 1 and isinstance(values[0], Array):
        return _extreme_item(function.__name__[:3], values[0])
    return reduce(partial(_either, function), values if values[1:] else values[0])


def _extreme_item(which: str, items: Any) -> Array:
    if items.ndim != 1:
        raise Refusal(f"only numbers can be compared here: use np.{which} for arrays")
    if items.dtype.kind == "f":
        # No comparison with a NaN holds, so one wins only by coming first.
        others = where(apply(np.isnan, [items]), -math.inf if which == "max" else math.inf, items)
        best = reductions.extreme(which, others, 0)
        result = where(apply(np.isnan, [items[0]]), items[0], best)
    else:
        result = reductions.extreme(which, items, 0)
    result.is_weak = items.has_weak_items
    return result


def _either(function: np.ufunc, *pair: Any) -> Any:
    """Python's `min` or `max` of two numbers. It gives one of them, so neither may wrap."""
    arrays = [as_array(each) for each in pair]
    if any(array.shape for array in arrays):
        raise Refusal(f"only numbers can be compared here: use np.{function.__name__} for arrays")
    dtype = common_type(*arrays)
    if dtype.itemsize < I64.itemsize and any(array.may_wrap(dtype) for array in arrays):
        return apply(function, [astype(array, I64) for array in arrays])
    if dtype.kind != "f":
        return apply(function, pair, is_operator=True)
    # Unlike NumPy's, it keeps the first where either is NaN.
    first, second = (astype(array, dtype) for array in arrays)
    result = where(apply(np.greater if function is np.maximum else np.less, [second, first]), second, first)
    result.is_weak = all(array.is_weak for array in arrays)
    return result


def asked_of_samples(question: Any, *values: Any) -> Any:
    """Answers a question about types from values of the types that Python would have."""

    def sample(value: Any) -> Any:
        if not isinstance(value, Array):
            return value
        if value.list_depth:
            return []
        zero = value.dtype.type(0)
        if value.shape or value.is_writable:
            return np.broadcast_to(zero, value.shape)
        return zero.item() if value.is_weak else zero

    return question(*map(sample, values))


def sum_(values: Any, start: Any = 0) -> Any:
    if not isinstance(values, Array):
        return sum(values, start)
    # It adds one by one, so small integers are not widened as NumPy's sum does.
    total = reductions.sum_(values, 0, None if values.dtype == bool else values.dtype)
    total.is_weak = values.has_weak_items and not total.shape
    return start + total


def quantified(function: Callable[..., Any], values: Any) -> Any:
    return truth(function(values if isinstance(values, Array) else [truth(value) for value in values]))


def as_in_math(function: np.ufunc, *values: Any) -> Array:
    rounds = function in (np.floor, np.ceil, np.trunc)
    if rounds and as_array(values[0]).dtype.kind != "f":
        return number(I64, *values)
    result = apply(function, [number(F64, value) for value in values])
    return number(I64 if rounds else result.dtype, result)


def log(x: Any, base: Any = None) -> Any:
    natural: Any = as_in_math(np.log, x)
    return natural if base is None else natural / as_in_math(np.log, base)


def rounded(value: Any) -> Array:
    return number(I64, apply(np.rint, [value]) if as_array(value).dtype.kind == "f" else value)


def erf(value: Any) -> Array:
    return Array.of(combine("erf({})", [number(F64, value)], [F64], F64, "erf"), is_weak=True)
