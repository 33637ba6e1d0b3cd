"""Functions of NumPy that are a few others put together."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import creation, indexing, masks, reductions, shapes
from .array import Array, as_array
from .elementwise import astype, common_type, truth, where
from .graph import Refusal


def _copy(a: Any) -> Any:
    """As an array of its own, even if it was a Python number or a list."""
    array = as_array(a)
    return astype(array, array.dtype)


def _along(array: Array, axis: int, key: Any) -> Any:
    return indexing.get(array, (*[slice(None)] * normalize_axis_index(axis, array.ndim), key))


def _append(arr: Any, values: Any, axis: int | None = None) -> Array:
    parts = [shapes.reshape(each, -1) if axis is None else each for each in (arr, values)]
    return shapes.concatenate(parts, axis or 0)


def _column_stack(tup: Any) -> Array:
    parts = [part if part.ndim > 1 else shapes.reshape(part, (part.size, 1)) for part in map(as_array, tup)]
    return shapes.concatenate(parts, 1)


def _split(original: Any, ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    array = as_array(ary)
    cuts = indices_or_sections
    parts = original(np.arange(array.shape[axis]), cuts.tolist() if isinstance(cuts, Array) else cuts)
    return [_along(array, axis, slice(part[0], part[-1] + 1) if part.size else slice(0)) for part in parts]


def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    return _copy(_along(shapes.reshape(a, -1) if axis is None else as_array(a), axis or 0, indices))


def _meshgrid(*xi: Any, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError("the indexing is 'xy' or 'ij'")
    axes = list(range(len(xi)))
    axes[:2] = axes[1::-1] if indexing == "xy" else axes[:2]
    lines = [
        shapes.reshape(x, [as_array(x).size if each == axis else 1 for each in range(len(xi))])
        for x, axis in zip(xi, axes, strict=True)
    ]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    return tuple(_copy(shapes.broadcast_to(line, shape)) for line in lines)


def _diag(v: Any) -> Array:
    array = as_array(v)
    if array.ndim not in (1, 2):
        raise ValueError("expected a vector or a matrix")
    if array.ndim == 2:
        return shapes.diagonal(array)
    return where(creation.eye(len(array), dtype=bool), array, array.dtype.type(0))


def _fill_diagonal(a: Any, val: Any) -> None:
    if not isinstance(a, Array) or a.ndim != 2:
        raise Refusal("only a matrix that is an argument, or that the function made, can be filled")
    indexing.assign(a.viewed((min(a.shape),), lambda at: at * 2), val)


def _correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    signal, taps = _copy(a), _copy(v)
    if signal.ndim != 1 or taps.ndim != 1 or not signal.size or not taps.size:
        raise ValueError("expected two vectors that are not empty")
    if (length := len(taps)) > len(signal):
        return _copy(_correlate(taps, signal, mode)[::-1])
    widths = {"valid": 0, "same": (length // 2, (length - 1) // 2), "full": length - 1}
    if mode not in widths:
        raise ValueError("the mode is 'valid', 'same' or 'full'")
    windows, inside = (
        shapes.sliding_window_view(shapes.pad(each, widths[mode]), length)
        for each in (signal, creation.full(signal.shape, True))
    )
    # A tap beyond the end is left out, since it may be infinite.
    products = windows * taps
    return reductions.sum_(where(inside, products, products.dtype.type(0)), 1, products.dtype)


def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    signal, taps = sorted(map(_copy, (a, v)), key=operator.attrgetter("size"), reverse=True)
    return _correlate(signal, shapes.flip(taps), mode)


def _cross(a: Any, b: Any) -> Any:
    x, y = _copy(a), _copy(b)
    if x.shape[-1:] != (3,) or y.shape[-1:] != (3,):
        raise ValueError("expected vectors of length 3")
    parts = [x[..., i] * y[..., j] - x[..., j] * y[..., i] for i, j in [(1, 2), (2, 0), (0, 1)]]
    return shapes.stack(parts, -1)


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    x: Any = as_array(a)
    y: Any = as_array(b)
    y = y if y.is_weak else astype(y, common_type(y, as_array(1.0)))
    close = (abs(x - y) <= atol + rtol * abs(y)) & np.isfinite(y * 1.0) | (x == y)
    return close | np.isnan(x) & np.isnan(y) if equal_nan else close


def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    return truth(reductions.all_(_isclose(a, b, rtol, atol, equal_nan)))


def _array_equal(a1: Any, a2: Any) -> Any:
    x, y = _copy(a1), _copy(a2)
    return x.shape == y.shape and truth(reductions.all_(x == y))


def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    result = array = _copy(x)
    if array.dtype.kind == "f":
        limits = np.finfo(array.dtype)
        for found, value in [
            (np.isnan(array), nan),
            (array == np.inf, limits.max if posinf is None else posinf),
            (array == -np.inf, limits.min if neginf is None else neginf),
        ]:
            result = where(found, astype(value, array.dtype), result)
    return result


def _without_nan(reduction: Callable[..., Any], a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    array = _copy(a)
    return reduction(array, ~np.isnan(array), axis, keepdims)


def _extreme_or_nan(which: str, a: Array, mask: Any, axis: Any, keepdims: bool) -> Array:
    best = masks.extreme(which, a, mask, axis, keepdims)
    return (
        where(reductions.any_(mask, axis, keepdims=keepdims), best, np.nan) if a.dtype.kind == "f" else best
    )


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.append: _append,
    np.column_stack: _column_stack,
    np.split: partial(_split, np.split),
    np.array_split: partial(_split, np.array_split),
    np.flipud: lambda m: shapes.flip(m, 0),
    np.fliplr: lambda m: shapes.flip(m, 1),
    np.take: _take,
    np.meshgrid: _meshgrid,
    np.diag: _diag,
    np.fill_diagonal: _fill_diagonal,
    np.correlate: _correlate,
    np.convolve: _convolve,
    np.cross: _cross,
    np.isclose: _isclose,
    np.allclose: _allclose,
    np.array_equal: _array_equal,
    np.nan_to_num: _nan_to_num,
    np.nansum: partial(_without_nan, masks.sum_),
    np.nanmean: partial(_without_nan, masks.mean),
    np.nanvar: partial(_without_nan, masks.var),
    np.nanstd: partial(_without_nan, masks.std),
    np.nanmin: partial(_without_nan, partial(_extreme_or_nan, "min")),
    np.nanmax: partial(_without_nan, partial(_extreme_or_nan, "max")),
}
