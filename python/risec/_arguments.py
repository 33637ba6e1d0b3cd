"""From what a caller passes to the numbers and dense arrays that native code takes, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._native import Plan
from ._trace.values import plain

NDArray = np.ndarray[Any, Any]


def accept(name: str, value: Any) -> Any:
    """A Python number, a NumPy scalar, or a NumPy array on the caller's memory."""
    if type(value) in (bool, int, float):
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise ValueError(f"argument `{name}`: {value} does not fit in 64 bits")
        return value
    try:
        array = value if isinstance(value, np.generic) else _as_numpy(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise TypeError(
            f"argument `{name}`: cannot take this {type(value).__name__} as an array: {error}"
        ) from error
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        found = f"an array of {array.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
        raise TypeError(f"argument `{name}`: expected a real number or an array of them, found {found}")
    return array


def _as_numpy(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return plain(value)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    if isinstance(value, int | float):
        return np.asarray(value)[()]
    array = np.asarray(value)
    if array.base is None or hasattr(value, "__array__"):
        # It may be a copy, as of a list or a table, in which case a write would be lost.
        array = array.view()
        array.flags.writeable = False
    return array


def check_hashable(name: str, value: Any, role: str) -> None:
    try:
        hash(value)
    except TypeError:
        raise TypeError(f"argument `{name}`: {role} must be hashable, as a tuple is") from None


def not_writable(name: str) -> ValueError:
    return ValueError(f"argument `{name}` is written, so it must be a writable array")


def tupled(results: Any) -> tuple[Any, ...]:
    """Nothing, one result or several, as a tuple."""
    return () if results is None else results if isinstance(results, tuple) else (results,)


def dense(value: Any) -> Any:
    """The value itself if native code can take it, and else a copy."""
    if not isinstance(value, np.ndarray) or (
        value.flags.c_contiguous and value.flags.aligned and value.dtype.isnative
    ):
        return value
    copy = value.astype(value.dtype.newbyteorder("="), order="C")
    copy.flags.writeable = value.flags.writeable
    return copy


def overlap(a: Any, b: Any) -> bool:
    return isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and np.shares_memory(a, b)


def separated(names: Sequence[str], values: Sequence[Any], written: Sequence[bool]) -> list[Any]:
    """The values, with a copy of each that a write to another would change."""
    result = list(values)
    for position in (position for position, is_written in enumerate(written) if is_written):
        for other, value in enumerate(result):
            if other != position and overlap(values[position], value):
                if written[other]:
                    raise ValueError(
                        f"arguments `{names[position]}` and `{names[other]}` overlap, and both are written"
                    )
                result[other] = value.copy()
    return result


def outputs(out: Any, plan: Plan) -> list[NDArray]:
    """The arrays of `out=`, checked against the results."""
    given, results = tupled(out), plan.results
    if len(given) != len(results):
        raise TypeError(f"argument `out`: the kernel returns {len(results)} arrays, not {len(given)}")
    arrays: list[NDArray] = []
    for position, (value, (shape, dtype)) in enumerate(zip(given, results, strict=True)):
        name = f"out[{position}]" if isinstance(out, tuple) else "out"
        array = accept(name, value)
        if not isinstance(array, np.ndarray) or array.dtype.newbyteorder("=") != dtype:
            found = array.dtype if isinstance(array, np.ndarray) else type(value).__name__
            raise TypeError(f"argument `{name}`: expected an array of {dtype}, found {found}")
        if array.shape != shape:
            raise ValueError(f"argument `{name}`: expected shape {shape}, found {array.shape}")
        if not array.flags.writeable:
            raise not_writable(name)
        if any(overlap(array, earlier) for earlier in arrays):
            raise ValueError(f"argument `{name}` overlaps another output")
        arrays.append(array)
    return arrays
