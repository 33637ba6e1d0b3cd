"""`Array`'s operators and methods. They are added to it from here, as each is written in terms of it."""

from typing import Any

import numpy as np

from . import indexing, masks, operators, ragged, reductions, scalars, shapes
from .array import Array, as_array
from .elementwise import apply, astype
from .graph import Refusal
from .library import FUNCTIONS, METHODS, Function, checked
from .values import F64, I64

_REDUCERS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_or": "any",
    "logical_and": "all",
}
_SCANNERS = {"add": "add", "multiply": "mul", "maximum": "max", "minimum": "min"}


def _operate(function: np.ufunc, *operands: Any) -> Any:
    if any(isinstance(each, masks.Selection) for each in operands):
        return masks.elementwise(function, *operands)
    if any(isinstance(each, ragged.Ragged) for each in operands):
        return ragged.elementwise(function, *operands)
    lists = [each for each in operands if isinstance(each, list | tuple) or _is_comprehension(each)]
    if lists and not any(
        isinstance(each, Array | np.ndarray) and each.shape and not _is_comprehension(each)
        for each in operands
    ):
        raise Refusal("a comprehension is a list, which has no arithmetic: pass it to np.array")
    return (
        reductions.matmul(*operands) if function is np.matmul else apply(function, operands, is_operator=True)
    )


def _is_comprehension(value: Any) -> bool:
    return isinstance(value, Array) and value.list_depth > 0


def _in_place(function: np.ufunc, target: Array, value: Any) -> Any:
    result = _operate(function, target, value)
    return indexing.store(result, target) if target.shape or target.is_writable else result


def _get(array: Array, key: Any) -> Any:
    return masks.get(array, key) if masks.is_mask(array, key) else ragged.get(array, key)


def _put(array: Array, key: Any, value: Any) -> None:
    (masks.put if masks.is_mask(array, key) else ragged.put)(array, key, value)


def _ufunc(
    _: Array, function: np.ufunc, method: str, *operands: Any, out: Any = None, **keywords: Any
) -> Any:
    if method == "reduce" and function.__name__ in _REDUCERS:
        result = METHODS[_REDUCERS[function.__name__]](*operands, **{"axis": 0, **keywords})
    elif method == "accumulate" and function.__name__ in _SCANNERS:
        result = reductions.scan(_SCANNERS[function.__name__], *operands, **{"axis": 0, **keywords})
    elif method == "outer" and not keywords:
        left, right = map(as_array, operands)
        result = apply(
            function, [shapes.reshape(left, left.shape + (1,) * right.ndim), astype(right, right.dtype)]
        )
    elif method != "__call__" or keywords:
        raise Refusal(f"`{function.__name__}` is not supported with `{next(iter(keywords), method)}`")
    else:
        result = reductions.matmul(*operands) if function is np.matmul else apply(function, operands)
    return indexing.store(result, out[0]) if out else result


def _function(_: Array, function: Function, types: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    if function not in FUNCTIONS:
        raise Refusal(f"`{function.__module__}.{function.__name__}` is not supported")
    return FUNCTIONS[function](*arguments, **keywords)


def _attribute(_: Array, name: str) -> Any:
    raise AttributeError(f"`.{name}` of an array is not supported")


def install() -> None:
    methods: dict[str, Function] = {
        **METHODS,
        "transpose": lambda a, *axes: shapes.transpose(a, axes[0] if len(axes) == 1 else axes or None),
        "reshape": lambda a, *shape: shapes.reshape(a, shape[0] if len(shape) == 1 else shape),
        "flatten": lambda a: shapes.reshape(a.copy(), -1),
        "copy": Array.snapshot,
    }
    members: dict[str, Any] = {name: checked(name, function) for name, function in methods.items()}
    members |= {
        "__getitem__": _get,
        "__setitem__": _put,
        "__getattr__": _attribute,
        "__array_ufunc__": _ufunc,
        "__array_function__": _function,
        "itemsize": property(lambda a: a.dtype.itemsize),
        "T": property(shapes.transpose),
        "mT": property(lambda a: shapes.swapaxes(a, -1, -2)),
        "__copy__": Array.snapshot,
        "__deepcopy__": lambda a, _: a.snapshot(),
        "fill": indexing.assign,
        "item": lambda a: scalars.number(
            {"f": F64, "b": a.dtype}.get(a.dtype.kind, I64), shapes.reshape(a, ())
        ),
    }
    for name, member in members.items():
        setattr(Array, name, member)
    operators.install(Array, _operate, _in_place)
