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
_MAX_WRITTEN_OUT = 128

Bounds = tuple[int, int] | None
"""The least and the greatest value of a Python integer, if they are known."""


def fits(bounds: Bounds, dtype: DType) -> bool:
    """Whether such a Python integer is sure to keep its value in this type, but for rounding."""
    if dtype.kind not in "iu" or dtype == I64:
        return True
    return bounds is not None and np.iinfo(dtype).min <= bounds[0] and bounds[1] <= np.iinfo(dtype).max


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
