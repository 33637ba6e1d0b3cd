"""`Array`'s operators and methods. They are added to it from here, as each is written in terms of it."""

from typing import Any

import numpy as np

from . import indexing, operators, ragged, reductions, scalars, shapes
from .array import Array
from .elementwise import apply, check_storable
from .graph import Refusal
from .library import FUNCTIONS, METHODS, Function
from .values import F64, I64

_REDUCERS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_or": "any",
    "logical_and": "all",
}


def _operate(function: np.ufunc, *operands: Any) -> Any:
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
    return _store(result, target) if target.shape or target.is_writable else result


def _store(result: Any, out: Any) -> Any:
    if not isinstance(out, Array):
        raise Refusal("only an argument, or an array that the function made, can be written")
    check_storable(result, out)
    indexing.assign(out, result)
    return out


def _ufunc(
    _: Array, function: np.ufunc, method: str, *operands: Any, out: Any = None, **keywords: Any
) -> Any:
    if method == "reduce" and function.__name__ in _REDUCERS:
        result = METHODS[_REDUCERS[function.__name__]](*operands, **{"axis": 0, **keywords})
    elif method != "__call__" or keywords:
        raise Refusal(f"`{function.__name__}` is not supported with `{next(iter(keywords), method)}`")
    else:
        result = reductions.matmul(*operands) if function is np.matmul else apply(function, operands)
    return _store(result, out[0]) if out else result


def _function(_: Array, function: Function, types: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    if function not in FUNCTIONS:
        raise Refusal(f"`{function.__module__}.{function.__name__}` is not supported")
    return FUNCTIONS[function](*arguments, **keywords)


def _attribute(_: Array, name: str) -> Any:
    raise AttributeError(f"`.{name}` of an array is not supported")


def _method(function: Function) -> Function:
    return lambda *arguments, **keywords: function(*arguments, **keywords)


def install() -> None:
    members: dict[str, Any] = {name: _method(function) for name, function in METHODS.items()}
    members |= {
        "__getitem__": ragged.get,
        "__setitem__": ragged.put,
        "__getattr__": _attribute,
        "__array_ufunc__": _ufunc,
        "__array_function__": _function,
        "itemsize": property(lambda a: a.dtype.itemsize),
        "T": property(shapes.transpose),
        "mT": property(lambda a: shapes.swapaxes(a, -1, -2)),
        "transpose": lambda a, *axes: shapes.transpose(a, axes[0] if len(axes) == 1 else axes or None),
        "reshape": lambda a, *shape: shapes.reshape(a, shape[0] if len(shape) == 1 else shape),
        "flatten": lambda a: shapes.reshape(a.copy(), -1),
        "copy": Array.snapshot,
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
