"""Executes statements.

`return`, `break` and `continue` set flags, which are variables like any other and so may be known only at run
time. While `$skip` is set, statements do not run. `$break` keeps it set for the rest of the loop, and `$return` for
the rest of the function.
"""

from __future__ import annotations

import ast
import importlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import control
from ..array import Array
from ..elementwise import truth
from ..graph import NeedsConstant, Refusal, current
from ..masks import Selection
from ..ragged import Ragged
from . import calls, expressions, loops, returning
from .frame import Frame, check_may_hold, check_writable

FLAGS = ("$skip", "$break", "$return")
_JUMPS = (ast.Return, ast.Break, ast.Continue)


def execute_all(frame: Frame, body: Sequence[ast.stmt]) -> None:
    for position, statement in enumerate(body):
        rest = list(body[position + 1 :])
        if frame.variables.get("$skip", False) is not False:
            return unless_skipped(frame, lambda: execute_all(frame, [statement, *rest]))  # noqa: B023
        if isinstance(statement, ast.If) and rest and isinstance(statement.body[-1], _JUMPS):
            # What follows an early exit is its `else`, which needs no flag.
            whole = ast.If(statement.test, statement.body, statement.orelse + rest)
            return execute(frame, ast.copy_location(whole, statement))
        execute(frame, statement)


def unless_skipped(frame: Frame, action: Callable[[], None]) -> None:
    def cleared() -> None:
        frame.variables.update(dict.fromkeys(FLAGS, False))
        action()

    when(frame, frame.variables["$skip"], lambda: frame.variables.update({"$skip": True}), cleared)


def when(frame: Frame, condition: Any, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
    test = truth(condition)
    if isinstance(test, Array):
        control.branch(frame.variables, test, then, otherwise)
    else:
        (then if test else otherwise)()


def execute(frame: Frame, node: ast.stmt) -> None:
    def value_of(expression: ast.expr) -> Any:
        return expressions.evaluate(frame, expression)

    with frame.at(node):
        match node:
            case ast.Expr(value=value):
                value_of(value)
            case ast.Assign(targets=targets, value=value):
                result = value_of(value)
                for target in targets:
                    assign(frame, target, result)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                assign(frame, target, value_of(value))
            case ast.AugAssign():
                _augment(frame, node)
            case ast.If(test=test, body=body, orelse=orelse):
                when(
                    frame,
                    value_of(test),
                    lambda: execute_all(frame, body),
                    lambda: execute_all(frame, orelse),
                )
            case ast.For() | ast.While():
                loops.execute(frame, node)
            case ast.Return(value=returned):
                result = returning.record(frame, returned and value_of(returned))
                if returned:
                    returning.note_place(frame, returned)
                frame.variables.update({"$result": result}, **dict.fromkeys(FLAGS, True))
            case ast.Break():
                frame.variables.update({"$skip": True, "$break": True})
            case ast.Continue():
                frame.variables["$skip"] = True
            case ast.FunctionDef(name=name, decorator_list=decorators):
                function: Any = calls.Closure.define(frame, node)
                for decorator in reversed(decorators):
                    function = value_of(decorator)(function)
                frame.bind(name, function)
            case ast.Assert(test=test, msg=message):
                if isinstance(holds := truth(value_of(test)), Array):
                    raise NeedsConstant(
                        "a kernel cannot raise an exception when it runs: assert before the call"
                    )
                if not holds:
                    raise AssertionError(value_of(message) if message else ast.unparse(test))
            case ast.Raise(exc=ast.expr() as error):
                if current().block.is_conditional:
                    raise Refusal("a kernel cannot raise an exception when it runs")
                raise value_of(error)
            case ast.With(items=[item], body=body) if isinstance(
                state := value_of(item.context_expr), np.errstate
            ):
                with state:
                    execute_all(frame, body)
            case ast.Import(names=[ast.alias(name=name, asname=alias)]) if alias or "." not in name:
                frame.bind(alias or name, importlib.import_module(name))
            case ast.Pass() | ast.AnnAssign():
                pass
            case _:
                raise Refusal(f"this kind of statement ({type(node).__name__}) is not supported")


def assign(frame: Frame, target: ast.expr, value: Any) -> None:
    match target:
        case ast.Name(id=name):
            frame.bind(name, value)
        case ast.Subscript(value=owner, slice=key):
            _store(expressions.evaluate(frame, owner), expressions.evaluate(frame, key), value)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            values = list(value)
            star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
            if star is not None and len(values) >= len(targets) - 1:
                end = len(values) - (len(targets) - star - 1)
                values[star:end] = [values[star:end]]
            if len(values) != len(targets):
                raise ValueError(f"cannot unpack {len(values)} values into {len(targets)}")
            for each, part in zip(targets, values, strict=True):
                assign(frame, each.value if isinstance(each, ast.Starred) else each, part)
        case _:
            raise Refusal("only variables and elements can be assigned")


def label_of(target: ast.expr) -> str:
    """The name of a loop with this variable."""
    return next((node.id for node in ast.walk(target) if isinstance(node, ast.Name)), "i")


def _augment(frame: Frame, node: ast.AugAssign) -> None:
    def updated(old: Any) -> Any:
        if not isinstance(old, Array | Ragged | Selection | int | float | tuple | str | np.generic):
            check_writable(old)
        return getattr(operator, f"__i{expressions.BINARY[type(node.op)]}__")(
            old, expressions.evaluate(frame, node.value)
        )

    if isinstance(node.target, ast.Subscript):
        owner, key = (
            expressions.evaluate(frame, node.target.value),
            expressions.evaluate(frame, node.target.slice),
        )
        _store(owner, key, updated(expressions.subscript(owner, key)))
    else:
        assign(frame, node.target, updated(expressions.evaluate(frame, node.target)))


def _store(owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, list) and isinstance(key, Array):
        raise NeedsConstant("a list cannot be written at an index from run time: make it with np.array")
    if not isinstance(owner, Array):
        check_writable(owner)
        check_may_hold(owner, value)
    owner[key] = value
