"""Element types and constants, as RISE spells them."""

import base64
from typing import Any

import numpy as np

from .graph import Cost, DType, Node, Refusal, whole
from .index import Shape

_NAMES = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"]
DTYPES: dict[str, DType] = {
    name: np.dtype("?" if name == "bool" else f"{name[0]}{int(name[1:]) // 8}") for name in _NAMES
}
BOOL, I64, F64 = DTYPES["bool"], DTYPES["i64"], DTYPES["f64"]
NUMBERS: dict[type, DType] = {bool: BOOL, int: I64, float: F64}
"""The type in which each of Python's numbers is held."""
_ARITHMETIC = ("__array_ufunc__", "__mul__")
_MAX_WRITTEN_OUT = 128

Bounds = tuple[int, int] | None
"""The least and the greatest value of a Python integer, if they are known."""


def fits(bounds: Bounds, dtype: DType) -> bool:
    """Whether such a Python integer is sure to keep its value in this type, but for rounding."""
    if dtype.kind not in "iu" or dtype == I64:
        return True
    return bounds is not None and np.iinfo(dtype).min <= bounds[0] and bounds[1] <= np.iinfo(dtype).max


def plain(value: Any) -> np.ndarray[Any, Any]:
    """The value as a NumPy array, unless it is one that means more than its elements."""
    if isinstance(value, np.ndarray):
        if hasattr(value, "mask"):
            raise TypeError("its mask would be ignored")
        if any(getattr(type(value), name) is not getattr(np.ndarray, name) for name in _ARITHMETIC):
            raise TypeError("its own arithmetic would be ignored")
    return np.asarray(value)


def promoted(dtype: DType, is_weak: bool) -> Any:
    """What stands for such a value in `np.result_type`: a Python number adapts to the others."""
    return dtype.type(0).item() if is_weak else dtype


def adapts(number: DType, dtype: DType) -> bool:
    """Whether a Python number of the first type takes the second when they meet."""
    return bool(np.result_type(promoted(number, True), dtype) == dtype)


def type_name(dtype: DType, shape: Shape = ()) -> str:
    name = "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"
    if name not in DTYPES:
        raise Refusal(f"the element type {dtype} is not supported")
    return f"Array[{', '.join(map(str, shape))}, {name}]" if shape else name


def literal(value: Any, dtype: DType) -> str:
    name = type_name(dtype)
    return f"({str(dtype.type(value).item()).lower()}: {name})"


def filled(shape: Shape, value: Any, dtype: DType) -> Node:
    text = literal(value, dtype)
    return Node(shape, dtype, "filled", lambda site, indices: text, Cost.FREE)


def constant(array: np.ndarray[Any, Any]) -> Node:
    array = array.astype(array.dtype.newbyteorder("="), order="C")
    element = type_name(array.dtype)
    if array.size <= 1:
        node = filled(array.shape, array.flat[0] if array.size else 0, array.dtype)
    elif array.size <= _MAX_WRITTEN_OUT:
        text = f"({str(array.tolist()).lower()}: {type_name(array.dtype, array.shape)})"
        node = whole(array.shape, array.dtype, "table", lambda site: text)
    else:
        data = base64.b64encode(array.tobytes()).decode()
        text = f'fromBase64({element}, {list(array.shape)}, "{data}")'
        node = whole(array.shape, array.dtype, "table", lambda site: text)
    node.constant = array
    return node
