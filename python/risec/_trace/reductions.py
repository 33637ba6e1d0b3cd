"""Reductions, scans and sums of products."""

import math
import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .array import Array, as_array, broadcast_indices
from .definitions import defined
from .elementwise import apply, astype, combine, common_type, converted
from .graph import DType, Node, Refusal, current, whole
from .index import Index, Indices, Shape
from .printer import Site, Text, call
from .shapes import expand_dims, moveaxis, reshape
from .values import BOOL, F64, I64, literal, type_name

Term = Callable[[Site, Indices], Text]
_ON_BOOLEANS = {"add": "bitOr", "max": "bitOr", "mul": "bitAnd", "min": "bitAnd"}
_MIN_TRACKED = 64


def neutral(operator: str, dtype: DType) -> Any:
    if operator in ("add", "mul") or dtype == BOOL:
        return dtype.type(operator in ("mul", "min"))
    low, high = (-math.inf, math.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return dtype.type(low if operator == "max" else high)


def _neutral(operator: str, dtype: DType) -> str:
    return literal(neutral(operator, dtype), dtype)


def _nested(site: Site, operator: str, dtype: DType, extents: Shape, term: Term, outer: Indices = ()) -> Text:
    """One `reduce` for each extent, around the term."""
    if len(outer) == len(extents):
        return term(site, outer)
    extent = (extents[len(outer)],)
    combiner = _ON_BOOLEANS[operator] if dtype == BOOL else operator

    def inner(at: Site, index: Indices) -> Text:
        return _nested(at, operator, dtype, extents, term, outer + index)

    if dtype.kind == "f" and operator in ("min", "max"):
        if extent[0] >= _MIN_TRACKED and len(outer) + 1 == len(extents):
            return _extreme_or_nan(site, operator, dtype, extent, inner)
        combiner = defined(f"{operator}imum")
    return call("reduce", combiner, _neutral(operator, dtype), site.generate(extent, inner, is_fold=True))


def _extreme_or_nan(site: Site, operator: str, dtype: DType, extent: Shape, term: Term) -> Text:
    """`min` and `max` may drop a NaN. Along a row it is cheapest to also find the largest bits, which show one."""
    bits, (x, _) = np.dtype(f"i{dtype.itemsize}"), current().variable("_x", 0)
    magnitude = f"bitcast({type_name(bits)}, abs({x}))"
    row = site.generate(
        extent, lambda at, i: [f"let {x} = ", term(at, i), f" in ({x}, {magnitude})"], is_fold=True
    )
    combiner = f"fun(_a, _b => ({operator}(fst(_a), fst(_b)), max(snd(_a), snd(_b))))"
    both = call("reduce", combiner, f"({_neutral(operator, dtype)}, {literal(0, bits)})", row)
    infinity = literal(np.array(np.inf, dtype).view(bits), bits)
    return [f"(let {x} = ", both, f" in if snd({x}) > {infinity} then nan else fst({x}))"]


def _joined(site: Site, extents: Shape, term: Term) -> Text:
    """The terms as one array, so that a single accumulator can stay in registers through all of them."""
    row = site.generate(extents, term, is_fold=True) if extents else ["[", term(site, ()), "]"]
    for _ in extents[1:]:
        row = call("join", row)
    return row


def sum_of(shape: Shape, dtype: DType, summands: Term) -> Node:
    operator, zero = "bitOr" if dtype == BOOL else "add", _neutral("add", dtype)
    node = Node(shape, dtype, "product", lambda site, at: call("reduce", operator, zero, summands(site, at)))
    node.summands = summands
    return node


def _over_axes(
    node: Node, axis: Any, keepdims: bool, dtype: DType, label: str, fold: Callable[[Site, Shape, Term], Text]
) -> Array:
    """`fold` is given the lengths of the axes that go, and a way to read along them."""
    rank = len(node.shape)
    axes = sorted(range(rank) if axis is None else normalize_axis_tuple(axis, rank))
    kept = [each for each in range(rank) if each not in axes]

    def element(site: Site, outer: Indices) -> Text:
        def term(at: Site, inner: Indices) -> Text:
            by_axis = dict(zip(kept + axes, outer + inner, strict=True))
            return at.read(node, tuple(by_axis[each] for each in range(rank)))

        return fold(site, tuple(node.shape[each] for each in axes), term)

    result = Array.of(Node(tuple(node.shape[each] for each in kept), dtype, label, element))
    if keepdims and not kept:
        return Array.of(expand_dims(result, axes).node())
    return expand_dims(result, axes) if keepdims else result


def _reduction(operator: str, a: Any, axis: Any, dtype: DType, keepdims: bool, label: str) -> Array:
    def fold(site: Site, extents: Shape, term: Term) -> Text:
        return _nested(site, operator, dtype, extents, term)

    return _over_axes(converted(as_array(a), dtype), axis, keepdims, dtype, label, fold)


def _sum_type(a: Any, dtype: Any) -> DType:
    return np.zeros(1, as_array(a).dtype).sum(dtype=dtype, keepdims=True).dtype


def _count(a: Any, axis: Any) -> int:
    shape = as_array(a).shape
    return math.prod(
        shape if axis is None else (shape[each] for each in normalize_axis_tuple(axis, len(shape)))
    )


def sum_(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    result = _sum_type(a, dtype)
    if (
        axis == 0
        and not keepdims
        and isinstance(a, Array)
        and not a.locate
        and a.dtype == result
        and (total := a.node().total)
    ):
        return Array.of(total())
    if result == np.float16:
        return astype(sum_(a, axis, np.float32, keepdims=keepdims), result)
    return _reduction("add", a, axis, result, keepdims, "total")


def prod(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    return _reduction("mul", a, axis, _sum_type(a, dtype), keepdims, "product")


def extreme(operator: str, a: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    if not _count(a, axis):
        raise ValueError(f"an empty array has no {operator}imum")
    return _reduction(operator, a, axis, as_array(a).dtype, keepdims, f"{operator}imum")


def any_(a: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    return _reduction("max", a, axis, BOOL, keepdims, "any")


def all_(a: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    return _reduction("min", a, axis, BOOL, keepdims, "all")


def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    own = as_array(a).dtype
    result = np.dtype(dtype or (own if own.kind == "f" else F64))
    total = sum_(a, axis, np.promote_types(result, np.float32), keepdims=keepdims)
    return astype(apply(np.divide, [total, _count(a, axis)]), result)


def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = apply(np.square, [apply(np.subtract, [a, mean(a, axis, keepdims=True)])])
    return _divided(sum_(squares, axis, keepdims=keepdims), max(_count(a, axis) - ddof, 0))


def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return apply(np.sqrt, [var(a, axis, ddof=ddof, keepdims=keepdims)])


def _divided(total: Array, count: int) -> Array:
    """The count may be too large for a `float16`."""
    wide = astype(total, np.promote_types(total.dtype, np.float32), copy=False)
    return astype(apply(np.divide, [wide, count]), total.dtype, copy=False)


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    array = as_array(x)
    array = array if array.dtype.kind == "f" else astype(array, F64)
    rank = array.ndim if axis is None else len(normalize_axis_tuple(axis, array.ndim))
    if ord is None or (ord, rank) in [(2, 1), ("fro", 2)]:
        return apply(np.sqrt, [sum_(apply(np.square, [array]), axis, keepdims=keepdims)])
    if rank != 1 or ord not in (1, math.inf):
        raise Refusal("the norms are 1, 2 and inf of a vector, and Frobenius's of a matrix")
    operator = "add" if ord == 1 or not _count(array, axis) else "max"
    return _reduction(operator, apply(np.absolute, [array]), axis, array.dtype, keepdims, "norm")


def position_of(operator: str, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """`argmax` or `argmin`."""
    if not _count(a, axis):
        raise ValueError(f"an empty array has no {operator}")
    array = as_array(a)
    if axis is None and array.ndim != 1:
        flat = position_of(operator, reshape(array, -1))
        return reshape(flat, (1,) * array.ndim) if keepdims else flat
    current().definitions["argmin"] = (
        "def argmin{n, t: DataType}(xs: Array[n, t]): i64 = zip(xs, generate(n, fun(i => i)))\n"
        "  |> reduce(fun(a, b => if fst(b) < fst(a) then b else a), (xs[clampIdx(n, 0)], clampIdx(n, 0)))\n"
        "  |> snd |> fromIndex"
    )

    def fold(site: Site, extents: Shape, term: Term) -> Text:
        return ["(", call(operator, site.generate(extents, term, is_fold=True)), ": i64)"]

    return _over_axes(_ranks(array, operator), axis, keepdims, I64, operator, fold)


def _ranks(array: Array, operator: str) -> Node:
    """Integers in the order of the elements, among which a NaN wins, as it does in NumPy."""
    if array.dtype.kind != "f":
        return converted(array, np.dtype(np.uint8) if array.dtype == BOOL else array.dtype)
    current().definitions["rank"] = (
        "def rank(t: DataType, winner, x) =\n"
        "  let size = bitcast(t, abs(x)) in if x != x then winner else if x < 0 then neg(size) else size"
    )
    dtype = np.dtype(f"i{array.dtype.itemsize}")
    winner = literal(getattr(np.iinfo(dtype), operator.removeprefix("arg")), dtype)
    return combine(f"rank({type_name(dtype)}, {winner}, {{}})", [array], [array.dtype], dtype, "rank")


def custom(
    combiner: Callable[[Array, Array], Any], a: Any, initial: Any, axis: Any, keepdims: bool, laws: str
) -> Array:
    """`laws` is the name of RISE's declaration of them, if there are any."""
    trace, array, start = current(), as_array(a), as_array(initial)
    if start.shape:
        raise Refusal("the initial value must be a scalar")
    dtype = common_type(array, start)
    node, first = converted(array, dtype), converted(start, dtype)
    with trace.nested() as block:
        left, right = Node((), dtype, "left"), Node((), dtype, "right")
        result = as_array(combiner(Array.of(left), Array.of(right)))
        if result.shape or common_type(result, Array.of(left)) != dtype or block.written:
            raise Refusal(f"the combiner must give a scalar of type {dtype}, and write nothing")
        combined = converted(result, dtype)

    def fold(site: Site, extents: Shape, term: Term) -> Text:
        function: Text = [
            f"fun({left.name}, {right.name} => ",
            site.block(block, lambda at: at.read(combined)),
            ")",
        ]
        return call(
            "reduce",
            call(laws, function) if laws else function,
            site.read(first),
            _joined(site, extents, term),
        )

    return _over_axes(node, axis, keepdims, dtype, "reduced", fold)


def scan(operator: str, a: Any, axis: int | None = None, dtype: Any = None) -> Array:
    array = reshape(a, -1) if axis is None else as_array(a)
    is_extreme = operator in ("min", "max")
    result = np.dtype(dtype or array.dtype) if is_extreme else _sum_type(a, dtype)
    combiner = _ON_BOOLEANS[operator] if result == BOOL else operator
    combiner = defined(f"{operator}imum") if is_extreme and result.kind == "f" else combiner
    along = normalize_axis_index(axis or 0, array.ndim)
    node = converted(moveaxis(array, along, -1), result)

    def row(site: Site, outer: Indices) -> Text:
        values = site.generate(node.shape[-1:], lambda at, last: at.read(node, outer + last), is_fold=True)
        return call("scan", combiner, _neutral(operator, result), values)

    scanned = Array.of(whole(node.shape, result, "scanned", lambda site: site.generate(node.shape[:-1], row)))
    return scanned if along == array.ndim - 1 else moveaxis(scanned, -1, along).snapshot()


def contract(operands: Sequence[Any], labels: Sequence[Sequence[Any]], output: Sequence[Any]) -> Array:
    """The sum, over the labels that are not in `output`, of the operands' product."""
    arrays = [as_array(operand) for operand in operands]
    dtype = np.result_type(*(array.dtype for array in arrays))
    wide = np.dtype(np.float32) if dtype == np.float16 else dtype
    nodes = [converted(array, wide) for array in arrays]
    extents: dict[Any, int] = {}
    for array, own in zip(arrays, labels, strict=True):
        if len(own) != array.ndim:
            raise ValueError(f"{len(own)} subscripts do not suit an array of shape {array.shape}")
        for label, extent in zip(own, array.shape, strict=True):
            (extents[label],) = np.broadcast_shapes((extents.get(label, 1),), (extent,))
    summed = [label for label in extents if label not in output]

    def term(site: Site, indices: Indices) -> Text:
        value: dict[Any, Index] = dict(zip([*output, *summed], indices, strict=True))
        each = zip(nodes, labels, strict=True)
        first, *others = (
            site.read(node, broadcast_indices(tuple(value[x] for x in own), node.shape)) for node, own in each
        )
        return ["(", first, [[" && " if wide == BOOL else " * ", factor] for factor in others], ")"]

    def summands(site: Site, outer: Indices) -> Text:
        return _joined(
            site, tuple(extents[label] for label in summed), lambda at, inner: term(at, outer + inner)
        )

    shape = tuple(extents[label] for label in output)
    product = sum_of(shape, wide, summands) if summed else Node(shape, wide, "product", term)
    return astype(Array.of(product), dtype, copy=False)


def matmul(x1: Any, x2: Any) -> Array:
    a, b = as_array(x1), as_array(x2)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"cannot multiply matrices of shapes {a.shape} and {b.shape}")
    rows, columns = ["row"] * (a.ndim > 1), ["column"] * (b.ndim > 1)
    left, right, batch = (list(range(2 - rank, 0)) for rank in (a.ndim, b.ndim, max(a.ndim, b.ndim)))
    return contract([a, b], [[*left, *rows, "k"], [*right, "k", *columns]], [*batch, *rows, *columns])


def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    x, y = as_array(a), as_array(b)
    first, second = (range(x.ndim - axes, x.ndim), range(axes)) if isinstance(axes, int) else axes
    shared = dict(zip(normalize_axis_tuple(second, y.ndim), normalize_axis_tuple(first, x.ndim), strict=True))
    if any(y.shape[own] != x.shape[other] for own, other in shared.items()):
        raise ValueError(f"cannot sum over axes of different lengths, in shapes {x.shape} and {y.shape}")
    left, right = list(range(x.ndim)), [shared.get(axis, x.ndim + axis) for axis in range(y.ndim)]
    return contract([x, y], [left, right], [label for label in left + right if label not in shared.values()])


def dot(a: Any, b: Any) -> Any:
    x, y = as_array(a), as_array(b)
    if x.shape and y.shape:
        return tensordot(x, y, (-1, max(y.ndim - 2, 0)))
    return apply(np.multiply, [astype(x, x.dtype), astype(y, y.dtype)])


def einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Array:
    """The compiler chooses the order of a product whatever `optimize` says."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")

    def labels(term: str, rank: int) -> list[Any]:
        before, dots, after = term.partition("...")
        return [*before, *range(len(before) + len(after) - rank if dots else 0, 0), *after]

    each = [labels(term, as_array(operand).ndim) for term, operand in zip(terms, operands, strict=True)]
    if not arrow:
        output = "..." + "".join(sorted(x for x in string.ascii_letters if inputs.count(x) == 1))
    batch = len({label for own in each for label in own if isinstance(label, int)})
    kept = labels(output, batch + len(output.replace("...", "")))
    result = contract(operands, each, kept)
    if each[1:] or set(each[0]) != set(kept):
        return result
    # As in NumPy, an array that is only rearranged is a view, and may be written.
    return as_array(operands[0]).viewed(result.shape, lambda at: tuple(at[kept.index(x)] for x in each[0]))
