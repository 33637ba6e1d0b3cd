"""The functions of NumPy, `math` and Python that take traced values, and `Array`'s operators and methods."""

import builtins
import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from . import indexing, ragged, reductions, shapes
from .array import Array, as_array
from .elementwise import OPERATORS, apply, astype, clip, combine, common_type, truth, where
from .graph import Cost, Node, Refusal
from .values import F64, I64, filled

Function = Callable[..., Any]


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    dtype = np.dtype(dtype or as_array(fill_value).dtype)
    array = Array.of(filled(shapes.as_shape(shape), 0, dtype))
    array.is_writable = True
    indexing.assign(array, fill_value)
    return array


def _like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Array:
    return _full(as_array(a).shape if shape is None else shape, fill_value, dtype or as_array(a).dtype)


def _array(object: Any, dtype: Any = None, *, copy: bool | None = True) -> Array:
    source = as_array(object)
    return astype(source, dtype or source.dtype, bool(copy))


def _arange(*bounds: Any, dtype: Any = None) -> Array:
    if not all(isinstance(bound, int) for bound in bounds):
        return as_array(np.arange(*bounds, dtype=dtype))
    values = range(*bounds)
    node = Node(
        (len(values),),
        I64,
        "range",
        lambda site, at: site.index(at[0] * values.step + values.start),
        Cost.FREE,
    )
    return astype(Array.of(node), dtype or I64)


def _eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    return astype(
        apply(np.equal, [shapes.expand_dims(_arange(k, N + k), 1), _arange(N if M is None else M)]), dtype
    )


def _triangle(comparison: np.ufunc, m: Any, k: int = 0) -> Array:
    rows, columns = (array := as_array(m)).shape[-2:]
    kept = apply(comparison, [_arange(columns), shapes.expand_dims(_arange(k, rows + k), 1)])
    return where(kept, array, array.dtype.type(0))


def _diff(a: Any, *, axis: int = -1) -> Any:
    moved = shapes.moveaxis(a, axis, 0)
    later, earlier = indexing.get(moved, slice(1, None)), indexing.get(moved, slice(-1))
    return shapes.moveaxis(apply(np.subtract, [later, earlier]), 0, axis)


def _python(dtype: Any, value: Any) -> Array:
    """The value as a Python number."""
    if as_array(value).shape:
        raise TypeError("only a scalar can be converted to a Python number")
    if as_array(value).index is not None and dtype == I64:
        return as_array(value)
    number = astype(value, dtype)
    number.is_weak = True
    return number


def _extreme(function: np.ufunc, *values: Any) -> Any:
    if len(values) == 1 and isinstance(values[0], Array):
        return reductions.extreme(function.__name__[:3], values[0], 0)
    return reduce(partial(_either, function), values if values[1:] else values[0])


def _either(function: np.ufunc, *pair: Any) -> Any:
    """Python's `min` or `max` of two numbers. It gives one of them, so neither may wrap."""
    arrays = [as_array(each) for each in pair]
    if any(array.shape for array in arrays):
        raise Refusal(f"only numbers can be compared here: use np.{function.__name__} for arrays")
    dtype = common_type(*arrays)
    if dtype.itemsize < I64.itemsize and any(array.may_wrap(dtype) for array in arrays):
        return apply(function, [astype(array, I64) for array in arrays])
    if dtype.kind != "f":
        return apply(function, pair, is_operator=True)
    # Unlike NumPy's, it keeps the first where either is NaN.
    first, second = (astype(array, dtype) for array in arrays)
    result = where(apply(np.greater if function is np.maximum else np.less, [second, first]), second, first)
    result.is_weak = all(array.is_weak for array in arrays)
    return result


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Array:
    dtype = common_type(as_array(start), as_array(stop), as_array(0.0))
    first, last = (astype(shapes.reshape(each, ()), dtype) for each in (start, stop))
    counts: Any = _arange(operator.index(num))
    points = counts.astype(dtype) * (apply(np.subtract, [last, first]) / max(num - endpoint, 1)) + first
    return where(counts == num - 1, last, points) if endpoint and num > 1 else points


def _round(a: Any, decimals: int = 0) -> Any:
    array: Any = as_array(a)
    if array.dtype.kind != "f":
        if decimals < 0:
            raise Refusal("integers cannot be rounded to tens")
        return _array(a)
    scale = 10.0 ** operator.index(decimals)
    return apply(np.rint, [array * scale]) / scale if decimals else apply(np.rint, [array])


def _asked_of_samples(question: Any, *values: Any) -> Any:
    """Answers a question about types from values of the types that Python would have."""

    def sample(value: Any) -> Any:
        if not isinstance(value, Array):
            return value
        if value.list_depth:
            return []
        zero = value.dtype.type(0)
        if value.shape or value.is_writable:
            return np.broadcast_to(zero, value.shape)
        return zero.item() if value.is_weak else zero

    return question(*map(sample, values))


def _builtin_sum(values: Any, start: Any = 0) -> Any:
    if not isinstance(values, Array):
        return sum(values, start)
    # It adds one by one, so small integers are not widened as NumPy's sum does.
    return _operate(np.add, start, reductions.sum_(values, 0, None if values.dtype == bool else values.dtype))


def _quantified(function: Function, values: Any) -> Any:
    return function(values if isinstance(values, Array) else [truth(value) for value in values])


def _math(function: np.ufunc, *values: Any) -> Array:
    result = apply(function, [_python(F64, value) for value in values])
    return _python(I64 if function in (np.floor, np.ceil, np.trunc) else result.dtype, result)


def _erf(value: Any) -> Array:
    return Array.of(combine("erf({})", [_python(F64, value)], [F64], F64, "erf"), is_weak=True)


# These make an array that the function may go on to write, so they are traced whatever their arguments.
CREATORS: dict[Any, Function] = {
    np.zeros: lambda shape, dtype=float: _full(shape, False, dtype or float),
    np.empty: lambda shape, dtype=float: _full(shape, False, dtype or float),
    np.ones: lambda shape, dtype=float: _full(shape, True, dtype or float),
    np.full: _full,
    np.zeros_like: lambda a, dtype=None, shape=None: _like(a, False, dtype, shape=shape),
    np.empty_like: lambda a, dtype=None, shape=None: _like(a, False, dtype, shape=shape),
    np.ones_like: lambda a, dtype=None, shape=None: _like(a, True, dtype, shape=shape),
    np.full_like: _like,
    np.array: _array,
    np.copy: lambda a: _array(a),
    np.arange: _arange,
    np.eye: _eye,
}

_METHODS: dict[str, Function] = {
    "sum": reductions.sum_,
    "prod": reductions.prod,
    "max": partial(reductions.extreme, "max"),
    "min": partial(reductions.extreme, "min"),
    "any": reductions.any_,
    "all": reductions.all_,
    "mean": reductions.mean,
    "var": reductions.var,
    "std": lambda *args, **keywords: apply(np.sqrt, [reductions.var(*args, **keywords)]),
    "argmax": partial(reductions.position_of, "argmax"),
    "argmin": partial(reductions.position_of, "argmin"),
    "cumsum": partial(reductions.scan, "add"),
    "cumprod": partial(reductions.scan, "mul"),
    "dot": reductions.dot,
    "trace": lambda a: reductions.sum_(shapes.diagonal(a), -1),
    "diagonal": shapes.diagonal,
    "swapaxes": shapes.swapaxes,
    "squeeze": shapes.squeeze,
    "repeat": shapes.repeat,
    "ravel": shapes.ravel,
    "clip": clip,
    "round": _round,
    "astype": astype,
}

FUNCTIONS: dict[Any, Function] = {
    **CREATORS,
    **{getattr(np, name): function for name, function in _METHODS.items()},
    **{
        getattr(np, name): getattr(shapes, name)
        for name in [
            "transpose",
            "moveaxis",
            "reshape",
            "expand_dims",
            "broadcast_to",
            "flip",
            "roll",
            "tile",
            "ascontiguousarray",
            "pad",
            "concatenate",
            "stack",
        ]
    },
    np.amax: _METHODS["max"],
    np.amin: _METHODS["min"],
    np.asarray: partial(_array, copy=False),
    np.shape: lambda a: as_array(a).shape,
    np.ndim: lambda a: as_array(a).ndim,
    np.size: lambda a, axis=None: as_array(a).size if axis is None else as_array(a).shape[axis],
    np.linspace: _linspace,
    np.count_nonzero: lambda a, axis=None: reductions.sum_(astype(a, bool), axis),
    **{
        question: partial(_asked_of_samples, question)
        for question in [isinstance, type, hasattr, np.isscalar, np.iterable, np.result_type]
    },
    np.hstack: shapes.hstack,
    np.vstack: shapes.vstack,
    np.where: where,
    np.tril: partial(_triangle, np.less_equal),
    np.triu: partial(_triangle, np.greater_equal),
    np.diff: _diff,
    np.einsum: reductions.einsum,
    np.tensordot: reductions.tensordot,
    np.outer: lambda a, b: reductions.tensordot(shapes.reshape(a, -1), shapes.reshape(b, -1), 0),
    np.linalg.norm: reductions.norm,
    np.lib.stride_tricks.sliding_window_view: shapes.sliding_window_view,
    **{kind: partial(astype, dtype=kind) for kind in set(np.sctypeDict.values())},
    builtins.int: partial(_python, I64),
    builtins.float: partial(_python, F64),
    builtins.bool: truth,
    builtins.round: lambda number: _python(I64, _round(number)),
    builtins.divmod: lambda a, b: (a // b, a % b),
    builtins.min: partial(_extreme, np.minimum),
    builtins.max: partial(_extreme, np.maximum),
    builtins.sum: _builtin_sum,
    builtins.any: partial(_quantified, reductions.any_),
    builtins.all: partial(_quantified, reductions.all_),
    math.pow: partial(_math, np.power),
    math.erf: _erf,
    **{
        getattr(math, name): partial(_math, getattr(np, name))
        for name in [
            "sqrt",
            "exp",
            "log",
            "log2",
            "log10",
            "sin",
            "cos",
            "tan",
            "tanh",
            "fabs",
            "floor",
            "ceil",
            "trunc",
            "isnan",
            "isinf",
            "isfinite",
        ]
    },
}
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
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot store a result of type {result.dtype} in an array of {out.dtype}")
    indexing.assign(out, result)
    return out


def _ufunc(
    _: Array, function: np.ufunc, method: str, *operands: Any, out: Any = None, **keywords: Any
) -> Any:
    if method == "reduce" and function.__name__ in _REDUCERS:
        result = _METHODS[_REDUCERS[function.__name__]](*operands, **{"axis": 0, **keywords})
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


def _method(function: Function, *first: Any) -> Function:
    return lambda *arguments, **keywords: function(*first, *arguments, **keywords)


def _equip() -> None:
    """These live here, as each is written in terms of `Array`."""
    members: dict[str, Any] = {name: _method(function) for name, function in _METHODS.items()}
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
        "flatten": lambda a: shapes.reshape(_array(a), -1),
        "copy": lambda a: _array(a),
        "fill": indexing.assign,
        "item": lambda a: _python({"f": F64, "b": a.dtype}.get(a.dtype.kind, I64), shapes.reshape(a, ())),
    }
    for spelling, function in OPERATORS.items():
        name = spelling.__name__.strip("_")
        members[f"__{name}__"] = _method(_operate, function)
        if hasattr(operator, f"i{name}"):
            members[f"__r{name}__"] = _method(lambda f, right, left: _operate(f, left, right), function)
            members[f"__i{name}__"] = _method(_in_place, function)
    for name, member in members.items():
        setattr(Array, name, member)


_equip()
