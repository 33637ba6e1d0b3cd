"""What a compiled function can use beyond Python and NumPy."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._trace import reductions, source
from ._trace.graph import TRACE
from ._trace.interpreter import calls

F = TypeVar("F", bound=Callable[..., Any])


def reduce(
    combine: Callable[[Any, Any], Any],
    array: Any,
    initial: Any,
    axis: int | tuple[int, ...] | None = None,
    *,
    keepdims: bool = False,
    associative: bool = False,
    commutative: bool = False,
) -> Any:
    """Folds `combine` over the axes from `initial`, in row-major order.

    The compiler may regroup an `associative` combiner for threads, and reorder one that is also `commutative` for
    vectors. It recognises the usual ones itself, and tries a declared law on random values. Outside a compiled
    function, this runs as plain Python.
    """
    if commutative and not associative:
        raise ValueError("a combiner is reordered only if it is also associative")
    if TRACE.get(None):
        laws = "associativeCommutative" if commutative else "associative" if associative else ""
        return reductions.custom(
            lambda a, b: calls.call(combine, [a, b], {}), array, initial, axis, keepdims, laws
        )
    array = np.asarray(array)
    axes = sorted(range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim))
    moved = np.moveaxis(array, axes, range(-len(axes), 0))
    result = np.empty(moved.shape[: array.ndim - len(axes)], np.result_type(array, initial))
    for index in np.ndindex(result.shape):
        result[index] = functools.reduce(combine, moved[index].flat, result.dtype.type(initial))
    return (np.expand_dims(result, axes) if keepdims else result)[()]


def macro(function: F) -> F:
    """Marks a function that Python itself runs while its caller is compiled.

    It may use all of the language, and its operations on traced values become code. So its loops are unrolled,
    and it cannot branch on data.
    """
    setattr(function, source.MACRO_MARK, True)
    return function
