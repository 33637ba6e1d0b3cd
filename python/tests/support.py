"""Comparing a compiled function with the same function in Python."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

import risec

Function = Callable[..., Any]
_rng = np.random.default_rng(0)


def floats(*shape: int, dtype: Any = np.float32) -> Any:
    return _rng.standard_normal(shape).astype(dtype)


def integers(*shape: int, low: int = -9, high: int = 10, dtype: Any = np.int32) -> Any:
    return _rng.integers(low, high, shape).astype(dtype)


def assert_same(found: Any, expected: Any) -> None:
    if expected is None or isinstance(expected, tuple):
        assert type(found) is type(expected)
        for a, b in zip(found or (), expected or (), strict=True):
            assert_same(a, b)
        return
    expected = np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind == "f":
        tolerance = 100 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(found, expected)


def check(function: Function, *arguments: Any, strategy: str = "auto") -> None:
    """The results, and the arguments afterwards, must be those of Python, down to their types."""
    mine, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    assert_same(risec.compile(function, strategy=strategy)(*mine), function(*theirs))
    for found, expected in zip(mine, theirs, strict=True):
        assert_same(np.asarray(found), expected)
