"""Functions that make an array."""

import operator
from typing import Any

import numpy as np

from . import indexing, shapes
from .array import Array, as_array
from .elementwise import apply, astype, common_type, where
from .graph import Cost, Node
from .values import I64, filled


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    dtype = np.dtype(dtype or as_array(fill_value).dtype)
    result = Array.of(filled(shapes.as_shape(shape), 0, dtype))
    result.is_writable = True
    indexing.assign(result, fill_value)
    return result


def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Array:
    return full(as_array(a).shape if shape is None else shape, fill_value, dtype or as_array(a).dtype)


def array(object: Any, dtype: Any = None, *, copy: bool | None = True) -> Array:
    source = as_array(object)
    result = astype(source, dtype or source.dtype, bool(copy))
    # Even without dimensions it is an array, and no scalar.
    result.is_writable |= result is not source
    return result


def arange(*bounds: Any, dtype: Any = None) -> Array:
    if not all(isinstance(bound, int) for bound in bounds):
        return as_array(np.arange(*bounds, dtype=dtype))
    values = range(*bounds)
    node = Node(
        (len(values),),
        I64,
        "range",
        lambda site, at: site.index(at[0] * values.step + values.start),
        Cost.FREE,
    )
    return astype(Array.of(node), dtype or I64)


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    rows, columns = _counts(N), _counts(N if M is None else M)
    return astype(shapes.expand_dims(rows + operator.index(k), 1) == columns, dtype)


def _counts(length: int) -> Any:
    if operator.index(length) < 0:
        raise ValueError(f"an array cannot have a negative length, as {length} is")
    return arange(operator.index(length))


def triangle(comparison: np.ufunc, m: Any, k: int = 0) -> Array:
    rows, columns = (matrix := as_array(m)).shape[-2:]
    kept = apply(comparison, [arange(columns), shapes.expand_dims(arange(k, rows + k), 1)])
    return where(kept, matrix, matrix.dtype.type(0))


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Array:
    dtype = common_type(as_array(start), as_array(stop), as_array(0.0))
    first, last = (astype(shapes.reshape(each, ()), dtype) for each in (start, stop))
    counts = _counts(num)
    points = counts.astype(dtype) * (apply(np.subtract, [last, first]) / max(num - endpoint, 1)) + first
    return where(counts == num - 1, last, points) if endpoint and num > 1 else points
