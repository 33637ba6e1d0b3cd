"""Subscripts: reading gives a view, and writing gives the buffer a new value."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .array import Array, as_array, as_index, broadcast_indices
from .elementwise import check_storable, converted
from .graph import Cost, Node, Refusal, UnknownNumber, current, whole
from .index import Index, Indices, Shape
from .printer import Site, Text, call, separated
from .values import BOOL, I64, filled

Pick = Callable[[Site, Indices], tuple[Text, Indices]]
"""From a position among selected elements to the `let`s that find its place, and that place."""
_APART = "arrays of indices must stand next to each other"


def get(array: Array, key: Any) -> Any:
    keys = _expanded(array, key)
    if any(map(_is_array, keys)):
        return _gather(array, keys)
    view = _view(array, keys)
    if view.shape or any(each is Ellipsis for each in (key if isinstance(key, tuple) else [key])):
        view.list_depth = sum(isinstance(each, slice) for each in keys[: array.list_depth])
        view.has_weak_items = array.has_weak_items
        return view
    is_weak = array.is_weak or array.has_weak_items
    known, at = array.buffer.read().constant, view.locate(()) if view.locate else ()
    if known is not None and not any(index.terms for index in at):
        element = known[tuple(index.constant for index in at)]
        return element.item() if is_weak else element
    return Array.of(view.node(), is_weak)


def put(array: Array, key: Any, value: Any) -> None:
    keys = _expanded(array, key)
    if not any(map(_is_array, keys)):
        return assign(_view(array, keys), value)
    view, shape, pick = _picked(array, keys)
    new = _broadcast(converted(_source(view, value, shape), array.dtype), shape)
    return None if 0 in shape else array.buffer.write(_scattered(view, new, pick))


def assign(target: Array, value: Any) -> None:
    """`target[...] = value`"""
    source, buffer, shape = _source(target, value, target.shape), target.buffer, target.shape
    if 0 in shape:
        return
    axes = tuple(current().variable("axis", extent)[1] for extent in shape)
    locate = target.locate or (lambda indices: indices)
    place = locate(axes)
    if source.buffer is buffer and source.shape == shape and source.locate and source.locate(axes) == place:
        return
    new = _broadcast(converted(source, buffer.dtype), shape)

    atoms = {atom for axis in axes for atom, _ in axis.terms}
    moving = (dim for dim, index in enumerate(place) if any(atom in atoms for atom, _ in index.terms))
    fixed = min(next(moving, len(place)), max(len(place) - len(shape), 0))
    row_shape = buffer.shape[fixed:]
    if row_shape == shape and place[fixed:] == axes:
        row = new
    elif 2 * target.size >= math.prod(row_shape) and (strides := _strides(place[fixed:], axes)) is not None:
        row = _patched(buffer.read(), place[:fixed], strides, new)
    else:
        return buffer.write(_scattered(target, new, lambda _, indices: ("", indices)))
    buffer.write(_updated(buffer.read(), place[:fixed], row) if fixed else row)


def store(result: Any, out: Any) -> Array:
    """As `out=` does."""
    if not isinstance(out, Array):
        raise Refusal("only an argument, or an array that the function made, can be written")
    check_storable(result, out)
    assign(out, result)
    return out


def position(value: Any, extent: int) -> Index:
    """An index as Python means it, made safe for an axis of this length."""
    block, index = current().block, as_index(value)
    if index is None:
        return _from_data(value, extent)
    is_outside = index.low < -extent or index.high >= extent
    # Without a condition around it, a sum of loop variables reaches both ends of its range.
    is_reached = (
        not block.is_conditional and not index.nodes and all("(" not in a.text for a, _ in index.terms)
    )
    if is_outside and (is_reached or (not index.terms and not block.is_conditional)):
        worst = index.high if index.high >= extent else index.low
        raise IndexError(f"index {worst} is out of bounds for an axis of length {extent}")
    if index.high < 0:
        index += extent
    elif not index.is_nonnegative(block.facts):
        return index.divmod(max(extent, 1))[1]
    return (
        index
        if (-index + (extent - 1)).is_nonnegative(block.facts) and index.high >= 0
        else index.clamp(extent)
    )


def _from_data(value: Any, extent: int) -> Index:
    if not isinstance(value, Array) or value.dtype.kind not in "iu":
        raise Refusal("an index must be an integer, a slice, `...`, `None` or an array of integers")
    number = value.node()
    node = whole((), I64, "at", lambda site: _clamped(site.read(number), number, extent))
    node.is_named = True
    return Index.variable(node.name, extent, node)


def _clamped(text: Text, source: Node, extent: int) -> Text:
    if not extent:
        raise IndexError("an axis of length 0 has no element")
    if source.dtype.kind == "i":
        current().definitions["fromEnd"] = "def fromEnd(i: i64, n: i64) = if i < 0 then i + n else i"
        text = call("fromEnd", call("cast", "i64", text), str(extent))
    return call("clampIdx", str(extent), text)


def _is_array(key: Any) -> bool:
    return isinstance(key, list | tuple | range) or (isinstance(key, Array | np.ndarray) and bool(key.shape))


def _picks(key: Any) -> bool:
    return key is not None and not isinstance(key, slice)


def _expanded(array: Array, key: Any) -> list[Any]:
    """One key for each axis, and the `None`s."""
    keys = list(key) if isinstance(key, tuple) else [key]
    if any(_is_array(each) and as_array(each).dtype == BOOL for each in keys):
        raise Refusal("a mask must be the only index, and have the shape of the first axes: use np.where")
    missing = array.ndim - sum(each is not None and each is not Ellipsis for each in keys)
    if missing < 0:
        raise IndexError(f"too many indices for an array of shape {array.shape}")
    at = next((at for at, each in enumerate(keys) if each is Ellipsis), len(keys))
    # Even where it stands for no axis it parts them, and NumPy then moves the selected axes to the front.
    parts_arrays = (
        any(map(_is_array, keys)) and any(map(_picks, keys[:at])) and any(map(_picks, keys[at + 1 :]))
    )
    if parts_arrays and not _picks(keys[0]):
        raise Refusal(_APART)
    return keys[:at] + [slice(None)] * missing + keys[at + 1 :]


def _view(array: Array, keys: list[Any]) -> Array:
    extents = iter(array.shape)
    shape: list[int] = []
    dims: list[tuple[Index, int, int | None]] = []
    for key in keys:
        if key is None:
            shape.append(1)
        elif isinstance(key, slice):
            start, step, length = _slice(key, next(extents))
            dims.append((start, step, len(shape)))
            shape.append(length)
        else:
            dims.append((position(key, next(extents)), 0, None))

    def locate(indices: Indices) -> Indices:
        return tuple(start if axis is None else start + indices[axis] * step for start, step, axis in dims)

    return array.viewed(tuple(shape), locate)


def _slice(key: slice, extent: int) -> tuple[Index, int, int]:
    """The start, the step and the length."""
    if not isinstance(key.start, Array) and not isinstance(key.stop, Array):
        first, last, step = key.indices(extent)
        return Index(first), step, len(range(first, last, step))
    start, stop, facts = as_index(key.start), as_index(key.stop), current().block.facts
    step = 1 if key.step is None else operator.index(key.step)
    if start is not None and stop is not None and step > 0:
        length, margins = stop - start, (start, stop, -stop + extent)
        if not length.terms and all(margin.is_nonnegative(facts) for margin in margins):
            return start, step, len(range(0, length.constant, step))
    raise UnknownNumber("the length of this slice changes at run time: write a loop or a sum() over a range")


def _picked(array: Array, keys: list[Any]) -> tuple[Array, Shape, Pick]:
    """For keys with arrays among them: the view that those index, the shape that they select, and where."""
    at = [at for at, key in enumerate(keys) if _picks(key)]
    if at != list(range(at[0], at[-1] + 1)):
        raise Refusal(_APART)
    picks = [as_array(keys[each]).node() for each in at]
    if any(pick.dtype.kind not in "iu" for pick in picks):
        raise Refusal("an array of indices must hold integers")
    view = _view(array, [slice(None) if each in at else key for each, key in enumerate(keys)])
    first, picked = at[0], np.broadcast_shapes(*(pick.shape for pick in picks))

    for pick, extent in zip(picks, view.shape[first:], strict=False):
        if pick.constant is not None and math.prod(picked):
            for end in (pick.constant.min(), pick.constant.max()):
                position(end, extent)

    def place(site: Site, indices: Indices) -> tuple[Text, Indices]:
        own, lets, places = indices[first : first + len(picked)], [], []
        for pick, extent in zip(picks, view.shape[first:], strict=False):
            name, index = current().variable("at", extent)
            number = site.read(pick, broadcast_indices(own, pick.shape))
            lets.append([f"let {name} = ", _clamped(number, pick, extent), " in "])
            places.append(index)
        return lets, (*indices[:first], *places, *indices[first + len(picked) :])

    return view, (*view.shape[:first], *picked, *view.shape[first + len(picks) :]), place


def _gather(array: Array, keys: list[Any]) -> Array:
    view, shape, pick = _picked(array, keys)
    if 0 in shape:
        return Array.of(filled(shape, 0, array.dtype))
    source = view.node()

    def element(site: Site, indices: Indices) -> Text:
        lets, place = pick(site, indices)
        return ["(", lets, site.read(source, place), ")"]

    return Array.of(Node(shape, array.dtype, "gathered", element))


def _source(target: Array, value: Any, shape: Shape) -> Array:
    """Checks that the value can be written to a part of `target` with this shape."""
    if not target.is_writable:
        raise Refusal("this value cannot be written: make an array of its own with np.array")
    source = as_array(value)
    while source.ndim > len(shape) and source.shape[0] == 1:
        source = as_array(get(source, 0))
    if np.broadcast_shapes(source.shape, shape) != shape:
        raise Refusal(f"cannot assign a value of shape {source.shape} to a place of shape {shape}")
    return source


def _broadcast(node: Node, shape: Shape) -> Node:
    if node.shape == shape:
        return node
    cost = Cost.FREE if node.cost is Cost.FREE else Cost.VIEW
    return Node(
        shape, node.dtype, "spread", lambda site, at: site.read(node, broadcast_indices(at, node.shape)), cost
    )


def _strides(place: Indices, axes: Indices) -> list[tuple[int, int, int | None]] | None:
    """For each dimension its start, its step and the axis that runs along it, if the place is that simple."""
    strides: list[tuple[int, int, int | None]] = []
    for index in place:
        if not index.terms:
            strides.append((index.constant, 1, None))
            continue
        (atom, step), *others = index.terms
        own = Index(0, ((atom, 1),))
        if others or own not in axes or any(axis == axes.index(own) for _, _, axis in strides):
            return None
        strides.append((index.constant, step, axes.index(own)))
    return strides


def _patched(old: Node, prefix: Indices, strides: list[tuple[int, int, int | None]], new: Node) -> Node:
    """The row of `old` at `prefix`, with `new` at the strided places."""

    def element(site: Site, indices: Indices) -> Text:
        source, margins = [Index()] * len(new.shape), []
        for index, (start, step, axis) in zip(indices, strides, strict=True):
            offset = (index - start) * (1 if step > 0 else -1)
            quotient, remainder = offset.divmod(abs(step))
            last = 0 if axis is None else new.shape[axis] - 1
            margins += [offset, -offset + last * abs(step), -remainder]
            if axis is not None:
                source[axis] = quotient
        tests = " && ".join(f"{site.index(margin)} >= #0" for margin in margins if margin.low < 0)
        inside = site.read(new, tuple(source))
        return (
            [f"(if {tests} then ", inside, " else ", site.read(old, prefix + indices), ")"]
            if tests
            else inside
        )

    return Node(old.shape[len(prefix) :], old.dtype, old.label, element)


def _update(site: Site, array: Text, place: Indices, value: Text) -> Text:
    return call("update", array, ["[", separated([site.index(index) for index in place]), "]"], value)


def _updated(old: Node, place: Indices, new: Node) -> Node:
    return whole(
        old.shape,
        old.dtype,
        old.label,
        lambda site: _update(site, site.read(old), place, site.read(new)),
        True,
    )


def _scattered(target: Array, new: Node, pick: Pick) -> Node:
    """Folds that write each element. The new ones are all computed first, as they may read the old."""
    old = target.buffer.read()

    def folds(site: Site, array: Text, indices: Indices) -> Text:
        if len(indices) == len(new.shape):
            lets, place = pick(site.apart(), indices)
            place = target.locate(place) if target.locate else place
            return [lets, _update(site, array, place, site.apart().read(new, indices))]
        extent, (accumulator, _) = new.shape[len(indices)], current().variable(old.label, 0)
        name, body = site.loop("i", extent, lambda inner, index: folds(inner, accumulator, (*indices, index)))
        return call("fold", "seq", array, [f"fun({name}: Idx[{extent}], {accumulator} => ", body, ")"])

    return whole(old.shape, old.dtype, old.label, lambda site: folds(site, site.read(old), ()), True)
