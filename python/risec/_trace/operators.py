"""Python's operators, as NumPy's universal functions."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

_OPERATORS: dict[Any, np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.lshift: np.left_shift,
    operator.rshift: np.right_shift,
    operator.matmul: np.matmul,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.abs: np.absolute,
    operator.invert: np.invert,
}


def install(owner: type, operate: Callable[..., Any], in_place: Callable[..., Any]) -> None:
    """Gives a class every operator. Both functions take the universal function and then its operands."""

    def method(action: Callable[..., Any], function: np.ufunc, order: int = 1) -> Callable[..., Any]:
        return lambda *operands: action(function, *operands[::order])

    for spelling, function in _OPERATORS.items():
        name = spelling.__name__.strip("_")
        setattr(owner, f"__{name}__", method(operate, function))
        if hasattr(operator, f"i{name}"):
            setattr(owner, f"__r{name}__", method(operate, function, -1))
            setattr(owner, f"__i{name}__", method(in_place, function))
