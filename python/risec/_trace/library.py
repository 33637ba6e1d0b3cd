"""The functions of NumPy, `math` and Python that take traced values, and what stands for each."""

import builtins
import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import composites, creation, indexing, reductions, scalars, shapes
from .array import as_array
from .elementwise import astype, clip, round_, truth, where
from .graph import Refusal
from .values import F64, I64

Function = Callable[..., Any]
# With `out=`, NumPy's reductions would compute in its type. These only store their result there.
_TAKE_OUT = {"clip", "dot", "round"}


def checked(name: str, function: Function) -> Function:
    """Refuses, under the name that the user knows, the arguments that only the original takes."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        if name in _TAKE_OUT and (out := keywords.pop("out", None)) is not None:
            return indexing.store(call(*arguments, **keywords), out)
        try:
            return function(*arguments, **keywords)
        except TypeError:
            signature = inspect.signature(function)
            try:
                signature.bind(*arguments, **keywords)
            except TypeError:
                unknown = (f"`{each}=`" for each in keywords if each not in signature.parameters)
                raise Refusal(f"`{name}` is not supported with {next(unknown, 'these arguments')}") from None
            raise

    return call


# These make an array that the function may go on to write, so they are traced whatever their arguments.
_CREATORS: dict[Any, Function] = {
    np.zeros: lambda shape, dtype=float: creation.full(shape, False, dtype or float),
    np.empty: lambda shape, dtype=float: creation.full(shape, False, dtype or float),
    np.ones: lambda shape, dtype=float: creation.full(shape, True, dtype or float),
    np.full: creation.full,
    np.zeros_like: lambda a, dtype=None, shape=None: creation.full_like(a, False, dtype, shape=shape),
    np.empty_like: lambda a, dtype=None, shape=None: creation.full_like(a, False, dtype, shape=shape),
    np.ones_like: lambda a, dtype=None, shape=None: creation.full_like(a, True, dtype, shape=shape),
    np.full_like: creation.full_like,
    np.array: creation.array,
    np.copy: lambda a: creation.array(a),
    np.arange: creation.arange,
    np.eye: creation.eye,
}

# These are both methods of an array and functions of NumPy.
METHODS: dict[str, Function] = {
    "sum": reductions.sum_,
    "prod": reductions.prod,
    "max": partial(reductions.extreme, "max"),
    "min": partial(reductions.extreme, "min"),
    "any": reductions.any_,
    "all": reductions.all_,
    "mean": reductions.mean,
    "var": reductions.var,
    "std": reductions.std,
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
    "round": round_,
    "astype": astype,
}

_FUNCTIONS: dict[Any, Function] = {
    **_CREATORS,
    **composites.FUNCTIONS,
    **{getattr(np, name): function for name, function in METHODS.items()},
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
            "hstack",
            "vstack",
            "diff",
        ]
    },
    np.amax: METHODS["max"],
    np.amin: METHODS["min"],
    np.asarray: partial(creation.array, copy=False),
    np.shape: lambda a: as_array(a).shape,
    np.ndim: lambda a: as_array(a).ndim,
    np.size: lambda a, axis=None: as_array(a).size if axis is None else as_array(a).shape[axis],
    np.linspace: creation.linspace,
    np.count_nonzero: lambda a, axis=None: reductions.sum_(astype(a, bool), axis),
    **{
        question: partial(scalars.asked_of_samples, question)
        for question in [isinstance, type, hasattr, np.isscalar, np.iterable, np.result_type]
    },
    np.where: where,
    np.tril: partial(creation.triangle, np.less_equal),
    np.triu: partial(creation.triangle, np.greater_equal),
    np.einsum: reductions.einsum,
    np.tensordot: reductions.tensordot,
    np.outer: lambda a, b: reductions.tensordot(shapes.reshape(a, -1), shapes.reshape(b, -1), 0),
    np.linalg.norm: reductions.norm,
    np.lib.stride_tricks.sliding_window_view: shapes.sliding_window_view,
    **{kind: partial(astype, dtype=kind) for kind in set(np.sctypeDict.values())},
    builtins.int: partial(scalars.number, I64),
    builtins.float: partial(scalars.number, F64),
    builtins.bool: truth,
    builtins.round: scalars.rounded,
    builtins.divmod: lambda a, b: (a // b, a % b),
    builtins.min: partial(scalars.extreme, np.minimum),
    builtins.max: partial(scalars.extreme, np.maximum),
    builtins.sum: scalars.sum_,
    builtins.any: partial(scalars.quantified, reductions.any_),
    builtins.all: partial(scalars.quantified, reductions.all_),
    math.pow: partial(scalars.as_in_math, np.power),
    math.erf: scalars.erf,
    math.log: scalars.log,
    **{
        getattr(math, f"a{name}"): partial(scalars.as_in_math, getattr(np, f"arc{name}"))
        for name in ["sin", "cos", "tan", "tan2"]
    },
    **{
        getattr(math, name): partial(scalars.as_in_math, getattr(np, name))
        for name in [
            "sqrt",
            "exp",
            "expm1",
            "log1p",
            "log2",
            "log10",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "hypot",
            "copysign",
            "radians",
            "degrees",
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
FUNCTIONS = {original: checked(original.__name__, function) for original, function in _FUNCTIONS.items()}
CREATORS = {original: FUNCTIONS[original] for original in _CREATORS}
