"""NumPy's universal functions, with its rules for types and for broadcasting."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .array import Array, as_array, as_index, broadcast_indices, from_index
from .definitions import DEFINITIONS, defined
from .graph import Cost, DType, NeedsConstant, Node, Refusal, current
from .index import Index, Indices
from .printer import Site, Text, call
from .values import BOOL, F64, I64, filled, literal, promoted, type_name

_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_SAME_NAME = [
    "sqrt",
    "exp",
    "log",
    "tanh",
    "erf",
    "sin",
    "cos",
    "tan",
    "expm1",
    "log1p",
    "sinh",
    "cosh",
    "arcsin",
    "arccos",
]

# By the function's name and the kinds of element that each spelling serves. An operand occurs once, in order.
_SPELLINGS: dict[str, dict[str, str]] = {
    "add": {"b": "({} || {})", "iuf": "({} + {})"},
    "subtract": {"iuf": "({} - {})"},
    "multiply": {"b": "({} && {})", "iuf": "({} * {})"},
    "divide": {"f": "({} / {})"},
    "floor_divide": {"u": "({} / {})", "i": "floorDiv({}, {})", "f": "floatFloorDiv({}, {})"},
    "remainder": {"iu": "intMod({}, {})", "f": "floorMod({}, {})"},
    "power": {"iu": "intPow({}, {})", "f": "pow({}, {})"},
    "maximum": {"b": "({} || {})", "iu": "max({}, {})", "f": "maximum({}, {})"},
    "minimum": {"b": "({} && {})", "iu": "min({}, {})", "f": "minimum({}, {})"},
    "negative": {"iuf": "neg({})"},
    "positive": {"iuf": "{}"},
    "absolute": {"bu": "{}", "if": "abs({})"},
    "fabs": {"f": "abs({})"},
    "sign": {"u": "min({}, 1)", "if": "sign({})"},
    "square": {"iuf": "square({})"},
    "reciprocal": {"f": "(1.0 / {})"},
    "floor": {"biu": "{}", "f": "floor({})"},
    "ceil": {"biu": "{}", "f": "neg(floor(neg({})))"},
    "trunc": {"biu": "{}", "f": "trunc({})"},
    "rint": {"f": "round({})"},
    "exp2": {"f": "pow(2.0, {})"},
    "log2": {"f": f"logTo({{}}, 2.0, {1 / math.log(2)})"},
    "log10": {"f": f"logTo({{}}, 10.0, {1 / math.log(10)})"},
    "arctan": {"f": "arctan2({}, 1.0)"},
    **{name: {"f": name + "({}, {})"} for name in ["arctan2", "hypot", "copysign"]},
    **{name: {"f": f"({{}} * {math.pi / 180})"} for name in ["deg2rad", "radians"]},
    **{name: {"f": f"({{}} * {180 / math.pi})"} for name in ["rad2deg", "degrees"]},
    "fmax": {"iu": "max({}, {})", "f": "fmax({}, {})"},
    "fmin": {"iu": "min({}, {})", "f": "fmin({}, {})"},
    "isnan": {"biuf": "isNan({})"},
    "isinf": {"f": "(abs({}) == inf)"},
    "isfinite": {"f": "(abs({}) < inf)"},
    "bitwise_and": {"b": "({} && {})", "iu": "bitAnd({}, {})"},
    "bitwise_or": {"b": "({} || {})", "iu": "bitOr({}, {})"},
    "bitwise_xor": {"biu": "bitXor({}, {})"},
    "invert": {"b": "not({})", "iu": "invert({})"},
    "logical_and": {"b": "({} && {})"},
    "logical_or": {"b": "({} || {})"},
    "logical_xor": {"b": "({} != {})"},
    "logical_not": {"b": "not({})"},
    "left_shift": {"iu": "shiftLeft({}, {}, BITS)"},
    "right_shift": {"iu": "shiftRight({}, {}, BITS)"},
    **{name: {"f": name + "({})"} for name in _SAME_NAME},
    **{
        name: {"iuf": f"({{}} {sign} {{}})", "b": f"(cast(u8, {{}}) {sign} cast(u8, {{}}))"}
        for name, sign in _COMPARISONS.items()
    },
}

_STEPS = {"ceil", "equal", "floor", "floor_divide", "not_equal", "remainder", "rint", "trunc"}
_MAX_MULTIPLIED_POWER = 64
_MAX_INDEX = 2**62


def apply(function: np.ufunc, operands: Sequence[Any], is_operator: bool = False) -> Any:
    """`is_operator` says that Python's syntax was used, under which two Python numbers give a third."""
    name = function.__name__
    if name not in _SPELLINGS:
        raise Refusal(f"`{name}` is not supported")
    if len(operands) != function.nin:
        raise Refusal(f"`{name}` is not supported with {len(operands)} arguments")
    arrays = [as_array(operand) for operand in operands]
    is_weak = is_operator and all(array.is_weak for array in arrays)
    indices = [index for operand in operands if (index := as_index(operand)) is not None]
    are_indices = is_weak and len(indices) == len(operands)
    index = _index_arithmetic(name, *indices) if are_indices else None
    if index is not None and max(-index.low, index.high) < _MAX_INDEX:
        return from_index(index)
    if name in _COMPARISONS and (answer := _compared_with_unsigned(function, arrays)) is not None:
        return answer
    *types, result = _resolve(function, arrays, is_weak)
    if name == "power" and is_operator and arrays[0].shape and type(operands[1]) is int:
        # NumPy's operator takes short cuts that its function does not, and one changes the type.
        result = (np.ones(1, arrays[0].dtype) ** operands[1]).dtype if arrays[0].dtype == BOOL else result
    if name == "power" and (power := _constant_power(arrays[0], operands[1], result)) is not None:
        power.is_weak = is_weak
        return power
    if name == "power" and is_weak and result.kind != "f" and not _is_nonnegative(arrays[1]):
        raise NeedsConstant(
            "the type of this power depends on the exponent's sign: make the base a float or an np.int64"
        )
    template = next((text for kinds, text in _SPELLINGS[name].items() if types[0].kind in kinds), None)
    if template is None:
        raise Refusal(f"`{name}` of {types[0]} is not supported")
    if (helper := template.partition("(")[0]) in DEFINITIONS:
        defined(helper)
    current().has_steps |= name in _STEPS and types[0].kind == "f"
    template = template.replace("BITS", str(8 * result.itemsize))
    node = combine(partial(_quotient, result) if name == "divide" else template, arrays, types, result, name)
    node.origin = name, [each.frozen() for each in arrays]
    array = Array.of(node, is_weak)
    if are_indices and name in _COMPARISONS:
        node.cost, array.facts = Cost.FREE, _facts(name, indices[1] - indices[0])
    return array


def _quotient(dtype: DType) -> str:
    if not current().has_steps:
        return _SPELLINGS["divide"]["f"]
    bits = np.dtype(f"i{dtype.itemsize}")
    return f"{defined('exactDiv')}({type_name(bits)}, {literal(np.iinfo(bits).max, bits)}, {{}}, {{}})"


def combine(
    template: str | Callable[[], str],
    arrays: Sequence[Array],
    types: Sequence[DType],
    result: DType,
    label: str,
) -> Node:
    """Broadcasts the operands, converts each to its type, and puts their elements into the template.

    A template that is a function is chosen once the whole kernel has been traced.
    """
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    operands = [converted(array, dtype) for array, dtype in zip(arrays, types, strict=True)]

    def element(site: Site, indices: Indices) -> Text:
        pieces = (template if isinstance(template, str) else template()).split("{}")
        reads = [site.read(operand, broadcast_indices(indices, operand.shape)) for operand in operands]
        return list(zip(pieces, [*reads, ""], strict=True))

    return Node(shape, result, label, element)


def converted(array: Array, dtype: DType) -> Node:
    node = array.node()
    if node.dtype == dtype:
        return node
    if node.constant is not None and not node.shape:
        # A Python integer that does not fit is an error, as in NumPy.
        text = literal(node.constant.item() if array.is_weak else node.constant.astype(dtype), dtype)
        return Node((), dtype, "constant", lambda site, _: text, Cost.FREE)
    current().has_steps |= node.dtype.kind == "f" and dtype.kind in "iu"
    name, cost = type_name(dtype), Cost.FREE if node.cost is Cost.FREE else Cost.VIEW
    return Node(node.shape, dtype, node.label, lambda site, at: call("cast", name, site.read(node, at)), cost)


def astype(value: Any, dtype: Any, copy: bool = True) -> Array:
    array = as_array(value)
    if not copy and array.dtype == np.dtype(dtype) and not (array.is_weak or array.list_depth):
        return array
    return Array.of(converted(array, np.dtype(dtype)))


def common_type(*arrays: Array) -> DType:
    return np.result_type(*(promoted(array.dtype, array.is_weak) for array in arrays))


def check_storable(result: Array, out: Array) -> None:
    """As for `out=` and for `+=`, which do not narrow a kind as an assignment does."""
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot store a result of type {result.dtype} in an array of {out.dtype}")


def where(condition: Any, x: Any, y: Any) -> Array:
    arrays = [as_array(value) for value in (condition, x, y)]
    dtype = common_type(*arrays[1:])
    return Array.of(combine("(if {} then {} else {})", arrays, [BOOL, dtype, dtype], dtype, "choice"))


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a = astype(a, as_array(a).dtype)
    for function, bound in [(np.maximum, a_min), (np.maximum, min), (np.minimum, a_max), (np.minimum, max)]:
        if bound is not None and as_array(bound).may_wrap(dtype := a.dtype):
            # NumPy ignores a bound that no element can pass.
            limits = np.iinfo(dtype)
            inward, limit = (np.maximum, limits.min) if function is np.maximum else (np.minimum, limits.max)
            bound = apply(inward, [bound, limit], is_operator=True) if limit < _MAX_INDEX else bound
        a = a if bound is None else apply(function, [a, bound])
    return a


def round_(a: Any, decimals: int = 0) -> Any:
    array: Any = as_array(a)
    if array.dtype.kind in "iu":
        if decimals < 0:
            raise Refusal("integers cannot be rounded to tens")
        return astype(a, array.dtype)
    scale = 10.0 ** abs(operator.index(decimals))
    array = astype(array, array.dtype)
    if decimals < 0:
        return apply(np.rint, [array / scale]) * scale
    return apply(np.rint, [array * scale]) / scale if decimals else apply(np.rint, [array])


def truth(value: Any) -> Array | bool:
    """Python's `bool(value)`."""
    if not isinstance(value, Array):
        return bool(value)
    if value.shape:
        raise Refusal("the truth of an array is ambiguous: use .any(), .all() or np.where")
    result = Array.of(converted(value, BOOL), is_weak=True)
    result.facts = value.facts
    return result


def _resolve(function: np.ufunc, arrays: Sequence[Array], is_weak: bool) -> Sequence[DType]:
    name = function.__name__
    if name.startswith("logical_"):
        return [BOOL] * (len(arrays) + 1)
    if is_weak and name != "divide" and {array.dtype.kind for array in arrays} == {"i", "u"}:
        raise Refusal("a Python integer has 64 bits with its sign here: use np.uint64")
    if is_weak and not name.startswith("bitwise_"):
        # Python counts with its booleans.
        types: list[Any] = [I64 if array.dtype == BOOL else array.dtype for array in arrays]
    elif all(array.is_weak for array in arrays):
        types = [array.dtype for array in arrays]
    else:
        types = [
            {"i": int, "u": int, "f": float}.get(array.dtype.kind, BOOL) if array.is_weak else array.dtype
            for array in arrays
        ]
    resolved = function.resolve_dtypes((*types, None))
    # A Python integer may lie outside the array's type, and must not wrap into it.
    if name in _COMPARISONS and any(array.may_wrap(resolved[0]) for array in arrays):
        return [I64, I64, BOOL]
    return resolved


def _compared_with_unsigned(function: np.ufunc, arrays: Sequence[Array]) -> Array | None:
    """A comparison of a signed integer with an unsigned one of 64 bits, which have no common type."""
    signed = next((array for array in arrays if array.dtype.kind == "i"), None)
    if signed is None or not any(array.dtype == np.uint64 for array in arrays):
        return None
    if signed.is_weak and not signed.may_wrap(np.dtype(np.uint64)):
        return None
    if_negative = function(*(-1 if array is signed else 0 for array in arrays))
    widened = [astype(astype(array, array.dtype), np.uint64) for array in arrays]
    return where(apply(np.less, [signed, 0]), if_negative, apply(function, widened))


def _is_nonnegative(number: Array) -> bool:
    if number.index is not None:
        return number.index.is_nonnegative(current().block.facts)
    return number.dtype == BOOL or (number.bounds is not None and number.bounds[0] >= 0)


def _constant_power(base: Array, exponent: Any, dtype: DType) -> Array | None:
    if not isinstance(exponent, int | float | np.integer | np.floating):
        return None
    if exponent == 0.5:
        return as_array(apply(np.sqrt, [astype(base, dtype)]))
    if not abs(float(exponent)) <= _MAX_MULTIPLIED_POWER or exponent != int(exponent):
        return None
    if exponent < 0 and dtype.kind != "f":
        if not base.is_weak:
            raise ValueError("an integer has no negative power")
        return _constant_power(base, exponent, F64)
    factor = astype(base, dtype)
    power = factor if exponent else Array.of(filled(base.shape, 1, dtype))
    for bit in bin(abs(int(exponent)))[3:]:
        power = apply(np.square, [power])
        power = apply(np.multiply, [power, factor]) if bit == "1" else power
    return as_array(apply(np.reciprocal, [power])) if exponent < 0 else power


def _index_arithmetic(name: str, a: Index, b: Index | None = None) -> Index | None:
    if b is None:
        return -a if name == "negative" else None
    if name in ("add", "subtract"):
        return a + b if name == "add" else a - b
    if name == "multiply" and not (a.terms and b.terms):
        return b * a.constant if b.terms else a * b.constant
    if name in ("floor_divide", "remainder") and not b.terms and b.constant > 0:
        return a.divmod(b.constant)[name == "remainder"]
    if name in ("minimum", "maximum"):
        return a.extreme(b, name[:3])
    return None


def _facts(comparison: str, gap: Index) -> tuple[tuple[Index, ...], tuple[Index, ...]]:
    """`gap` is the right side less the left."""
    if comparison in ("equal", "not_equal"):
        apart = tuple(side - 1 for side in (gap, -gap) if side.low == 0)
        return (apart, (gap, -gap)) if comparison == "equal" else ((gap, -gap), apart)
    margin = (gap if comparison.startswith("less") else -gap) - (not comparison.endswith("equal"))
    return (-margin - 1,), (margin,)
