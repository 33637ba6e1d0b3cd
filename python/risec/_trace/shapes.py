"""Functions that rearrange an array. As in NumPy, most give a view."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .array import Array, Locate, as_array, broadcast_indices
from .elementwise import apply, astype, common_type, converted
from .graph import Cost, Node, Refusal
from .index import Index, Indices, Shape, linear, unravel
from .indexing import get
from .printer import Site, Text


def as_shape(shape: Any) -> Shape:
    return tuple(map(operator.index, shape if isinstance(shape, list | tuple) else [shape]))


def transpose(a: Any, axes: Any = None) -> Array:
    array = as_array(a)
    order = range(array.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, array.ndim)
    if len(order) != array.ndim:
        raise ValueError("the axes do not match the array")
    shape = tuple(array.shape[axis] for axis in order)
    return array.viewed(
        shape, lambda indices: tuple(indices[order.index(axis)] for axis in range(array.ndim))
    )


def swapaxes(a: Any, axis1: int, axis2: int) -> Array:
    order = list(range(as_array(a).ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return transpose(a, order)


def moveaxis(a: Any, source: Any, destination: Any) -> Array:
    rank = as_array(a).ndim
    # The lengths of a small array tell where NumPy puts each axis.
    return transpose(a, np.moveaxis(np.empty(range(rank)), source, destination).shape)


def reshape(a: Any, shape: Any) -> Array:
    array, wanted = as_array(a), as_shape(shape)
    known = math.prod(extent for extent in wanted if extent != -1)
    new = tuple(array.size // known if extent == -1 and known else extent for extent in wanted)
    if math.prod(new) != array.size or wanted.count(-1) > 1 or min(new, default=0) < 0:
        raise ValueError(f"cannot reshape an array of shape {array.shape} to {wanted}")
    view = array.viewed(new, lambda indices: unravel(linear(indices, new), array.shape))
    if is_contiguous(array) or [n for n in new if n != 1] == [n for n in array.shape if n != 1]:
        return view
    # NumPy copies unless the strides happen to fit, so a program must not depend on which it is.
    copy = Array.of(view.node())
    copy.buffer.may_be_any(array.buffer)
    return copy


def ascontiguousarray(a: Any, dtype: Any = None) -> Array:
    array = as_array(a)
    contiguous = is_contiguous(array)
    result = astype(array if array.shape else reshape(array, 1), dtype or array.dtype, copy=not contiguous)
    if contiguous is None:
        result.buffer.may_be_any(array.buffer)
    return result


def ravel(a: Any) -> Array:
    return reshape(ascontiguousarray(a), -1)


def is_contiguous(array: Array) -> bool | None:
    """`None` if that cannot be told. A view has strides, so one step along each axis decides."""

    def slip(along: int | None) -> Index:
        at = tuple(Index(int(axis == along)) for axis in range(array.ndim))
        return linear(array.locate(at) if array.locate else at, array.buffer.shape) - linear(at, array.shape)

    slips = [slip(axis) - slip(None) for axis, extent in enumerate(array.shape) if extent > 1]
    return None if any(each.terms for each in slips) else not any(each.constant for each in slips)


def expand_dims(a: Any, axis: Any) -> Array:
    array = as_array(a)
    return reshape(array, np.expand_dims(_shaped(array), axis).shape)


def squeeze(a: Any, axis: Any = None) -> Array:
    array = as_array(a)
    return reshape(array, np.squeeze(_shaped(array), axis).shape)


def _shaped(array: Array) -> np.ndarray[Any, Any]:
    """A NumPy array of the same shape, which takes no memory."""
    return np.broadcast_to(False, array.shape)


def broadcast_to(array: Any, shape: Any) -> Array:
    source = as_array(array)
    new = np.broadcast_to(_shaped(source), shape).shape
    return source.viewed(new, lambda indices: broadcast_indices(indices, source.shape), is_writable=False)


def flip(m: Any, axis: Any = None) -> Any:
    array = as_array(m)
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    return get(array, tuple(slice(None, None, -1 if each in axes else 1) for each in range(array.ndim)))


def diagonal(a: Any) -> Array:
    array = as_array(a)
    shape = (*array.shape[2:], min(array.shape[0], array.shape[1]))
    return array.viewed(shape, lambda indices: (indices[-1], indices[-1], *indices[:-1]), is_writable=False)


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    if operator.index(n) < 0:
        raise ValueError("the order of a difference cannot be negative")
    moved = moveaxis(a, axis, 0)
    function = np.not_equal if moved.dtype == bool else np.subtract
    for _ in range(n):
        moved = apply(function, [get(moved, slice(1, None)), get(moved, slice(-1))])
    return moveaxis(moved, 0, axis)


def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Array:
    array = as_array(x)
    shape = np.lib.stride_tricks.sliding_window_view(_shaped(array), window_shape, axis).shape
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim, allow_duplicate=True)

    def locate(indices: Indices) -> Indices:
        position = list(indices[: array.ndim])
        for each, offset in zip(axes, indices[array.ndim :], strict=True):
            position[each] += offset
        return tuple(position)

    return array.viewed(shape, locate, is_writable=False)


def _copied(array: Array, shape: Shape, locate: Locate) -> Array:
    return Array.of(array.viewed(shape, locate).node())


def roll(a: Any, shift: Any, axis: Any = None) -> Array:
    array = as_array(a)
    if axis is None:
        return reshape(roll(reshape(array, -1), shift, 0), array.shape)
    shifts = [0] * array.ndim
    for distance, each in np.broadcast(shift, axis):
        shifts[each] += int(distance)

    def locate(indices: Indices) -> Indices:
        return tuple(
            (index - by).divmod(max(n, 1))[1]
            for index, by, n in zip(indices, shifts, array.shape, strict=True)
        )

    return _copied(array, array.shape, locate)


def repeat(a: Any, repeats: int, axis: int | None = None) -> Array:
    array, count = reshape(a, -1) if axis is None else as_array(a), operator.index(repeats)
    along = normalize_axis_index(axis or 0, array.ndim)
    shape = tuple(extent * count if each == along else extent for each, extent in enumerate(array.shape))
    return _copied(
        array, shape, lambda at: (*at[:along], at[along].divmod(max(count, 1))[0], *at[along + 1 :])
    )


def tile(A: Any, reps: Any) -> Array:
    array, counts = as_array(A), as_shape(reps)
    array = reshape(array, (1,) * (len(counts) - array.ndim) + array.shape)
    counts = (1,) * (array.ndim - len(counts)) + counts
    return _copied(
        array,
        tuple(map(operator.mul, array.shape, counts)),
        lambda at: tuple(index.divmod(max(n, 1))[1] for index, n in zip(at, array.shape, strict=True)),
    )


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    source = as_array(array)
    widths = np.broadcast_to(pad_width, (source.ndim, 2)).tolist()
    if np.min(widths, initial=0) < 0 or (0 in source.shape and mode != "constant"):
        raise ValueError("cannot pad by a negative width, or extend an empty axis")
    shape = tuple(
        before + extent + after for (before, after), extent in zip(widths, source.shape, strict=True)
    )

    def shifted(indices: Indices) -> list[tuple[Index, int]]:
        return [
            (index - before, n) for index, (before, _), n in zip(indices, widths, source.shape, strict=True)
        ]

    if mode in _BORDERS:
        return _copied(
            source, shape, lambda indices: tuple(_BORDERS[mode](*each) for each in shifted(indices))
        )
    if mode != "constant" or as_array(constant_values).shape:
        raise Refusal(f"np.pad takes one constant value, or one of the modes {', '.join(_BORDERS)}")
    inner, border = source.node(), converted(as_array(constant_values), source.dtype)

    def element(site: Site, indices: Indices) -> Text:
        at = shifted(indices)
        margins = [margin for index, n in at for margin in (index, -index + (n - 1)) if margin.low < 0]
        tests = " && ".join(f"{site.index(margin)} >= #0" for margin in margins) or "true"
        return [
            f"(if {tests} then ",
            site.read(inner, tuple(index for index, _ in at)),
            " else ",
            site.read(border),
            ")",
        ]

    return Array.of(Node(shape, source.dtype, "padded", element, Cost.VIEW))


def _mirrored(index: Index, extent: int, repeats_edge: bool) -> Index:
    period = 2 * extent if repeats_edge else 2 * extent - 2
    if -extent < index.low and index.high < 2 * extent - 1:
        inward = index.extreme(-index - repeats_edge, "max")
    else:
        inward = index.divmod(max(period, 1))[1]
    return inward.extreme(-inward + (period - repeats_edge), "min").clamp(extent)


_BORDERS: dict[str, Any] = {
    "edge": Index.clamp,
    "wrap": lambda index, extent: index.divmod(extent)[1],
    "reflect": lambda index, extent: _mirrored(index, extent, False),
    "symmetric": lambda index, extent: _mirrored(index, extent, True),
}


def concatenate(arrays: Sequence[Any], axis: int = 0) -> Array:
    given = [as_array(each) for each in arrays]
    dtype, along = common_type(*given), normalize_axis_index(axis, given[0].ndim)
    if len({(each.ndim, each.shape[:along], each.shape[along + 1 :]) for each in given}) > 1:
        raise ValueError(f"cannot join arrays of shapes {[each.shape for each in given]} along axis {axis}")
    parts = [converted(each, dtype) for each in given if each.shape[along]]
    if not parts:
        return astype(given[0], dtype)

    def choice(site: Site, indices: Indices, among: list[Node], start: int) -> Text:
        if len(among) == 1:
            offset = indices[along] - start if among[0].shape[along] > 1 else Index()
            return site.read(among[0], (*indices[:along], offset, *indices[along + 1 :]))
        left, right = among[: len(among) // 2], among[len(among) // 2 :]
        middle = start + sum(part.shape[along] for part in left)
        test = f"(if {site.index(indices[along])} < #{middle} then "
        return [test, choice(site, indices, left, start), " else ", choice(site, indices, right, middle), ")"]

    shape = (*given[0].shape[:along], sum(part.shape[along] for part in parts), *given[0].shape[along + 1 :])
    return Array.of(Node(shape, dtype, "joined", lambda site, indices: choice(site, indices, parts, 0)))


def stack(arrays: Sequence[Any], axis: int = 0) -> Array:
    return concatenate([expand_dims(each, axis) for each in arrays], axis)


def hstack(tup: Sequence[Any]) -> Array:
    parts = [part if part.shape else reshape(part, 1) for part in map(as_array, tup)]
    return concatenate(parts, min(parts[0].ndim - 1, 1))


def vstack(tup: Sequence[Any]) -> Array:
    return concatenate([part if part.ndim > 1 else reshape(part, (1, -1)) for part in map(as_array, tup)])
