"""Python's own functions and those of `math`, which differ from NumPy's in their types and in NaN."""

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
        return reductions.extreme(function.__name__[:3], values[0], 0)
    return reduce(partial(_either, function), values if values[1:] else values[0])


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
    return start + reductions.sum_(values, 0, None if values.dtype == bool else values.dtype)


def quantified(function: Callable[..., Any], values: Any) -> Any:
    return function(values if isinstance(values, Array) else [truth(value) for value in values])


def as_in_math(function: np.ufunc, *values: Any) -> Array:
    result = apply(function, [number(F64, value) for value in values])
    return number(I64 if function in (np.floor, np.ceil, np.trunc) else result.dtype, result)


def erf(value: Any) -> Array:
    return Array.of(combine("erf({})", [number(F64, value)], [F64], F64, "erf"), is_weak=True)
