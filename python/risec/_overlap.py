"""Arguments that share memory, as views of one parameter, so that a write through one shows in the others."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ._arguments import NDArray, not_writable, overlap
from ._trace.entry import Window


def merge(
    values: dict[str, Any], written: Sequence[bool]
) -> tuple[dict[str, Any], list[int | Window]] | None:
    """The parameters, and how each argument is found in them. `None` if no write reaches another argument."""
    names, arrays = list(values), list(values.values())
    if not any(
        overlap(a, b) for at, a in enumerate(arrays) if written[at] for b in arrays[:at] + arrays[at + 1 :]
    ):
        return None
    groups: list[list[int]] = []
    for position, array in enumerate(arrays):
        if written[position] and not array.flags.writeable:
            raise not_writable(names[position])
        joined = [group for group in groups if any(overlap(array, arrays[other]) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), position])

    parameters: dict[str, Any] = {}
    places: dict[int, int | Window] = {}
    for group in groups:
        members = [arrays[position] for position in group]
        if len(group) == 1 or len({_layout(member) for member in members}) == 1:
            places |= dict.fromkeys(group, len(parameters))
            parameters[names[group[0]]] = arrays[max(group, key=lambda position: written[position])]
            continue
        span = _span([names[position] for position in group], members)
        for position, member in zip(group, members, strict=True):
            offset, *strides = (
                step // span.itemsize for step in (member.ctypes.data - span.ctypes.data, *member.strides)
            )
            places[position] = Window(len(parameters), offset, member.shape, tuple(strides))
        parameters[names[group[0]]] = span
    return parameters, [places[position] for position in range(len(arrays))]


def _layout(array: NDArray) -> object:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _span(names: list[str], members: list[NDArray]) -> NDArray:
    """All memory from the first of their elements to the last. It is valid for as long as they are."""
    dtype = members[0].dtype
    low, high = min(byte_bounds(each)[0] for each in members), max(byte_bounds(each)[1] for each in members)
    steps = (step for each in members for step in (each.ctypes.data - low, *each.strides))
    if any(each.dtype != dtype for each in members) or any(step % dtype.itemsize for step in steps):
        listed = " and ".join(f"`{name}`" for name in names)
        raise ValueError(f"arguments {listed} overlap and one is written, but their elements do not coincide")
    return np.frombuffer(memoryview((ctypes.c_char * (high - low)).from_address(low)), dtype)
