"""Evaluates expressions. Python does the work, unless a value decides the flow of control or names a function."""

from __future__ import annotations

import ast
import builtins
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import control
from ..array import Array, as_array, is_traced, no_text
from ..elementwise import apply, truth
from ..graph import NeedsConstant, Refusal
from ..iteration import MAX_UNROLLED, Counted, counted, mapped, unrolled
from ..reductions import any_
from ..values import NUMBERS
from . import calls, statements
from .frame import Frame, made_here, part_of

BINARY: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.Eq: "eq", ast.NotEq: "ne",
}  # fmt: skip
_UNARY: dict[type[ast.AST], Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_FOLDS: dict[Any, tuple[Any, ast.operator]] = {builtins.sum: (0, ast.Add()), math.prod: (1, ast.Mult())}
# Up to this length a comprehension is a Python list, with an expression for each item.
_MAX_LISTED = 4


def evaluate(frame: Frame, node: ast.expr) -> Any:
    with frame.at(node):
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return frame.lookup(name)
            case ast.Attribute(value=owner, attr=name):
                return part_of(whole := evaluate(frame, owner), getattr(whole, name))
            case ast.Subscript(value=owner, slice=key):
                return subscript(evaluate(frame, owner), evaluate(frame, key))
            case ast.Slice():
                return slice(
                    *(part and evaluate(frame, part) for part in (node.lower, node.upper, node.step))
                )
            case ast.Tuple(elts=parts):
                return tuple(_items(frame, parts))
            case ast.List(elts=parts):
                return made_here(_items(frame, parts))
            case ast.Set(elts=parts):
                return made_here(set(_items(frame, parts)))
            case ast.Dict(keys=keys, values=values) if None not in keys:
                pairs = zip(filter(None, keys), values, strict=True)
                return made_here({evaluate(frame, key): evaluate(frame, value) for key, value in pairs})
            case ast.BinOp(left=left, op=op, right=right):
                return getattr(operator, f"__{BINARY[type(op)]}__")(
                    evaluate(frame, left), evaluate(frame, right)
                )
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return negated(evaluate(frame, operand))
            case ast.UnaryOp(op=op, operand=operand):
                return _UNARY[type(op)](evaluate(frame, operand))
            case ast.BoolOp(op=op, values=values):
                return _short_circuit(frame, isinstance(op, ast.And), values)
            case ast.Compare():
                return _compare(frame, evaluate(frame, node.left), node.ops, node.comparators)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return choose(
                    frame,
                    evaluate(frame, test),
                    lambda: evaluate(frame, body),
                    lambda: evaluate(frame, orelse),
                )
            case ast.NamedExpr() if frame.is_comprehension:
                raise Refusal("`:=` is not supported in a comprehension")
            case ast.NamedExpr(target=target, value=value):
                frame.bind(target.id, result := evaluate(frame, value))
                return result
            case ast.Lambda():
                return calls.Closure.define(frame, node)
            case ast.Call():
                return _call(frame, node)
            case ast.ListComp(elt=item, generators=clauses) | ast.GeneratorExp(elt=item, generators=clauses):
                return _comprehension(frame.inner(), item, clauses)
            case ast.DictComp(key=key, value=value, generators=clauses):
                return made_here(dict(_listed(frame.inner(), ast.Tuple([key, value], ast.Load()), clauses)))
            case ast.JoinedStr(values=parts):
                return "".join(_items(frame, parts))
            case ast.FormattedValue(value=value, conversion=conversion, format_spec=spec):
                convert = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(conversion, lambda same: same)
                if is_traced(shown := evaluate(frame, value)):
                    raise no_text()
                return format(convert(shown), evaluate(frame, spec) if spec else "")
        raise Refusal(f"this kind of expression ({type(node).__name__}) is not supported")


def subscript(owner: Any, key: Any) -> Any:
    if isinstance(owner, list | tuple) and isinstance(key, Array) and key.dtype == bool:
        key = calls.call(int, [key], {})
    is_table = isinstance(owner, np.ndarray) or (
        isinstance(owner, list | tuple) and isinstance(key, Array) and key.index is None
    )
    has_traced = is_traced(key) or (isinstance(key, slice) and is_traced([key.start, key.stop]))
    indexed: Any = _table(owner) if is_table and has_traced else owner
    return indexed[key] if isinstance(key, slice) else part_of(owner, indexed[key])


def _table(items: Any) -> Array:
    """A copy that data can index. A write to it would be lost, and one to an item would not show in it."""
    table = as_array(items)
    table.is_writable = False
    if not isinstance(items, np.ndarray):
        table.is_weak = all(type(item) in NUMBERS for item in items)
        for item in (item for item in items if isinstance(item, Array) and item.shape):
            table.buffer.may_be_any(item.buffer)
    return table


def _contains(items: Any, value: Any) -> Any:
    if not isinstance(items, Array) and not isinstance(value, Array):
        return value in items
    if as_array(value).shape:
        raise Refusal("`in` looks only for a scalar")
    return truth(any_(apply(np.equal, [items if isinstance(items, Array) else _table(list(items)), value])))


def negated(value: Any) -> Any:
    test = truth(value)
    if not isinstance(test, Array):
        return not test
    result = apply(np.logical_not, [test], is_operator=True)
    result.facts = test.facts[::-1]
    return result


def choose(frame: Frame, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    test = truth(condition)
    if not isinstance(test, Array):
        return then() if test else otherwise()
    variables = frame.variables
    control.branch(
        variables, test, lambda: frame.bind("$choice", then()), lambda: frame.bind("$choice", otherwise())
    )
    result = frame.lookup("$choice")
    del variables["$choice"]
    return result


def _items(frame: Frame, nodes: Sequence[ast.expr]) -> list[Any]:
    items: list[Any] = []
    for node in nodes:
        items += (
            list(evaluate(frame, node.value)) if isinstance(node, ast.Starred) else [evaluate(frame, node)]
        )
    return items


def _short_circuit(frame: Frame, is_and: bool, operands: Sequence[ast.expr]) -> Any:
    first = evaluate(frame, operands[0])
    return (
        _either(frame, is_and, first, lambda: _short_circuit(frame, is_and, operands[1:]))
        if operands[1:]
        else first
    )


def _either(frame: Frame, is_and: bool, first: Any, second: Callable[[], Any]) -> Any:
    """`first and second()`, or the same with `or`."""
    seen: list[Any] = []

    def rest() -> Any:
        seen.append(second())
        return seen[0]

    # Where a boolean decides, its value is known. That is the form in which RISE spells `&&` and `||`.
    decided = (not is_and) if isinstance(first, Array) and first.dtype == bool else first
    result = (
        choose(frame, first, rest, lambda: decided) if is_and else choose(frame, first, lambda: decided, rest)
    )
    if isinstance(first, Array) and isinstance(result, Array):
        known = first.facts[is_and] + (seen[0].facts[is_and] if isinstance(seen[0], Array) else ())
        result.facts = ((), known) if is_and else (known, ())
    return result


def _compare(frame: Frame, left: Any, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Any:
    right = evaluate(frame, others[0])
    match ops[0]:
        case ast.Is() | ast.IsNot():
            if {type(left), type(right)} == {Array, bool}:
                raise Refusal("`is` cannot test a value that is known only when the kernel runs: use `==`")
            if (
                type(left) is type(right) is Array
                and left.buffer in right.buffer.aliases
                and left is not right
            ):
                raise NeedsConstant("whether these are one array depends on a branch or a loop")
            result: Any = (left is right) == isinstance(ops[0], ast.Is)
        case ast.In() | ast.NotIn():
            result = _contains(right, left)
            result = result if isinstance(ops[0], ast.In) else negated(result)
        case op:
            result = getattr(operator, BINARY[type(op)])(left, right)
    return (
        _either(frame, True, result, lambda: _compare(frame, right, ops[1:], others[1:]))
        if ops[1:]
        else result
    )


def _call(frame: Frame, node: ast.Call) -> Any:
    function = evaluate(frame, node.func)
    match node.args:
        case [ast.GeneratorExp() | ast.ListComp() as items] if not node.keywords and any(
            function is f for f in _FOLDS
        ):
            return _fold(frame.inner(), items, *_FOLDS[function])
    arguments = _items(frame, node.args)
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluate(frame, keyword.value)
        keywords |= {keyword.arg: value} if keyword.arg else value
    return calls.call(function, arguments, keywords)


def _fold(frame: Frame, items: ast.GeneratorExp | ast.ListComp, start: Any, op: ast.operator) -> Any:
    """Runs the loops that `sum(x for ...)` stands for, so that they may have conditions and any bounds."""
    first = items.generators[0]
    if isinstance(op, ast.Add) and not first.ifs and not items.generators[1:]:
        # A sum of arrays does not fit a loop, whose total would start as a number.
        loop = counted(values := evaluate(frame, first.iter))
        array = (
            _mapped(frame, items.elt, first, loop) if loop and not loop.margins and loop.extent > 1 else None
        )
        first = ast.comprehension(first.target, ast.Constant(values), [], 0)
        if array is not None and array.ndim > 1:
            return calls.call(builtins.sum, [array], {})
    total = ast.BinOp(ast.Name("$total", ast.Load()), op, items.elt)
    body: ast.stmt = ast.Assign([ast.Name("$total", ast.Store())], total)
    for clause in reversed([first, *items.generators[1:]]):
        for condition in reversed(clause.ifs):
            body = ast.If(condition, [body], [])
        body = ast.For(clause.target, clause.iter, [body], [])
    frame.variables["$total"] = start
    statements.execute_all(frame, [body])
    return frame.lookup("$total")


def _comprehension(frame: Frame, item: ast.expr, clauses: Sequence[ast.comprehension]) -> Any:
    first = clauses[0]
    values = evaluate(frame, first.iter)
    loop = counted(values)
    is_plain = loop and not loop.margins and loop.extent > _MAX_LISTED and not first.ifs and not clauses[1:]
    array = _mapped(frame, item, first, loop) if loop and is_plain else None
    return made_here(_listed(frame, item, clauses, values)) if array is None else array


def _mapped(frame: Frame, item: ast.expr, clause: ast.comprehension, loop: Counted) -> Array | None:
    """`None` if the items must be listed one by one."""

    def body(value: Any) -> Any:
        statements.assign(inner := frame.inner(), clause.target, value)
        return evaluate(inner, item)

    try:
        return mapped(loop, statements.label_of(clause.target), body)
    except NeedsConstant:
        if loop.extent > MAX_UNROLLED:
            raise
        return None


def _listed(
    frame: Frame, item: ast.expr, clauses: Sequence[ast.comprehension], values: Any = None
) -> list[Any]:
    if not clauses:
        return [evaluate(frame, item)]
    items = []
    for value in unrolled(evaluate(frame, clauses[0].iter) if values is None else values):
        statements.assign(frame, clauses[0].target, value)
        if all(evaluate(frame, condition) for condition in clauses[0].ifs):
            items += _listed(frame, item, clauses[1:])
    return items
