"""A `return` that is taken only on some paths.

The other paths go on, and may write the arrays that it names. So it takes snapshots, and the result is tied to
the arrays themselves only when the function is left.
"""

import ast
from typing import Any

from ..array import Array
from ..graph import NeedsConstant, Poison, current
from .frame import Frame


def record(frame: Frame, value: Any) -> Any:
    """What `$result` is to hold."""
    for each in value if isinstance(value, tuple) else [value]:
        # Here there is still a line to point at.
        if isinstance(each, Array) and isinstance(each.buffer.value, Poison):
            raise NeedsConstant(each.buffer.value.reason)
    if current().block is frame.block:
        frame.returned.clear()
        return value
    frame.returned.append(value)
    return _snapshot(value)


def note_place(frame: Frame, node: ast.expr) -> None:
    """The last of these is where the kernel's own result comes from."""
    current().result_places = lambda: [frame.source.point_at(node)]


def result(frame: Frame) -> Any:
    return _tied(frame.lookup("$result"), frame.returned) if frame.returned else frame.lookup("$result")


def _snapshot(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_snapshot, value))
    return value.snapshot() if isinstance(value, Array) and value.shape else value


def _tied(merged: Any, returned: list[Any]) -> Any:
    if type(merged) is tuple:
        tuples = [each for each in returned if type(each) is tuple and len(each) == len(merged)]
        return tuple(_tied(part, [each[at] for each in tuples]) for at, part in enumerate(merged))
    arrays = [each for each in returned if isinstance(each, Array) and each.shape]
    if not arrays or not isinstance(merged, Array):
        return merged
    buffer = arrays[0].buffer
    is_intact = buffer.block.is_open and not isinstance(buffer.value, Poison)
    if is_intact and all(each is arrays[0] for each in returned):
        return arrays[0]
    for each in arrays:
        merged.buffer.may_be_any(each.buffer)
    return merged
