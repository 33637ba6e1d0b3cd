"""`for` and `while`: a fold, a `while` of RISE, or iterations that Python runs one by one."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .. import control
from ..array import Array
from ..elementwise import truth
from ..graph import NeedsConstant, Refusal, current
from ..index import Index
from ..iteration import MAX_CONSTANT_STEPS, MAX_UNROLLED, Counted, OpenRange, clamped, counted, unrolled
from . import calls, expressions, statements
from .frame import Frame


def execute(frame: Frame, node: ast.For | ast.While) -> None:
    if isinstance(node, ast.While) and any(isinstance(each, ast.NamedExpr) for each in ast.walk(node.test)):
        node = _tested_inside(node)
    variables = frame.variables
    variables.update(dict.fromkeys(statements.FLAGS, False))
    if isinstance(node, ast.For):
        _for(frame, node)
    else:
        _while(frame, node)
        if isinstance(node.test, ast.Constant) and node.test.value and not _breaks(node.body):
            # Only a `return` leaves it, so the function does not go on to return nothing.
            variables["$return"] = True
    broke, variables["$break"], variables["$skip"] = (
        variables["$break"],
        variables["$return"],
        variables["$return"],
    )
    if node.orelse:
        statements.when(frame, broke, lambda: None, lambda: statements.execute_all(frame, node.orelse))


def _tested_inside(node: ast.While) -> ast.While:
    """Only the body of a loop can assign a variable."""
    if node.orelse:
        raise Refusal("a `while` cannot have both `:=` in its condition and an `else`")
    leave = ast.copy_location(ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], []), node.test)
    return ast.copy_location(ast.While(ast.Constant(True), [leave, *node.body], []), node)


def _for(frame: Frame, node: ast.For) -> None:
    values = expressions.evaluate(frame, node.iter)
    if isinstance(values, OpenRange):
        return _open_range(frame, node, values)
    items = counted(values)
    if items is None or (items.extent <= 1 and not items.margins):
        return _unroll(frame, node, values)
    try:
        loop, counter = _trace(frame, node, items)
    except NeedsConstant:
        if items.margins or items.extent > MAX_UNROLLED:
            raise
        return _unroll(frame, node, values)
    if loop.is_constant() and not items.margins and items.extent <= MAX_CONSTANT_STEPS:
        return _unroll(frame, node, values)
    if items.extent:
        loop.finish(counter)


def _trace(frame: Frame, node: ast.For, items: Counted) -> tuple[control.Loop, tuple[str, int] | None]:
    def step(count: Index) -> None:
        def run() -> None:
            statements.assign(frame, node.target, items.item(count))
            _iteration(frame, node.body)

        margins = items.margins(count) if items.margins else []
        return control.guarded(frame.variables, margins, run) if margins else run()

    if not _leaves_early(node.body):
        name, count = current().variable(statements.label_of(node.target), max(items.extent, 1))
        return control.loop(frame.variables, _assigned(node), lambda: step(count)), (name, items.extent)
    counter = f"${statements.label_of(node.target)}"
    frame.variables[counter] = 0

    def counting() -> None:
        count = frame.variables[counter]
        step(clamped(count, max(items.extent, 1)))
        frame.variables[counter] = count + 1

    def test() -> Any:
        return _goes_on(frame, lambda: frame.variables[counter] < items.extent)

    return control.loop(frame.variables, [counter, *_assigned(node)], counting, test), None


def _open_range(frame: Frame, node: ast.For, values: OpenRange) -> None:
    counter, variables = f"${statements.label_of(node.target)}", frame.variables
    variables[counter], stop, stride = (
        calls.call(int, [each], {}) for each in (values.start, values.stop, values.step)
    )

    def step() -> None:
        value = variables[counter]
        statements.assign(frame, node.target, value)
        _iteration(frame, node.body)
        variables[counter] = value + stride

    def is_inside() -> Any:
        value = variables[counter]
        if isinstance(values.step, Array):
            return (stride > 0) & (value < stop) | (stride < 0) & (value > stop)
        return value < stop if stride > 0 else value > stop

    control.loop(variables, [counter, *_assigned(node)], step, lambda: _goes_on(frame, is_inside)).finish()


def _unroll(frame: Frame, node: ast.For, values: Iterable[Any]) -> None:
    for value in unrolled(values):

        def run(value: Any = value) -> None:
            statements.assign(frame, node.target, value)
            statements.execute_all(frame, node.body)

        frame.variables["$skip"] = frame.variables["$break"]
        if frame.variables["$skip"] is True:
            return
        statements.unless_skipped(frame, run)


def _while(frame: Frame, node: ast.While) -> None:
    def test() -> Any:
        return _goes_on(frame, lambda: expressions.evaluate(frame, node.test))

    def traced() -> control.Loop:
        return control.loop(frame.variables, _assigned(node), lambda: _iteration(frame, node.body), test)

    def run_here(limit: int) -> bool:
        """Whether the loop, whose test has held once, ended at compile time."""
        for _ in range(limit):
            _iteration(frame, node.body)
            if (goes_on := test()) is not True:
                return goes_on is False
        return False

    if (first := test()) is False:
        return
    try:
        loop = traced()
    except NeedsConstant:
        if first is True and run_here(MAX_UNROLLED):
            return
        raise
    if first is not True or not loop.is_constant():
        loop.finish()
    elif not run_here(MAX_CONSTANT_STEPS):
        traced().finish()


def _goes_on(frame: Frame, test: Any) -> Any:
    return expressions.choose(frame, frame.variables["$break"], lambda: False, lambda: truth(test()))


def _iteration(frame: Frame, body: Sequence[ast.stmt]) -> None:
    frame.variables.update(dict.fromkeys(statements.FLAGS, False))
    statements.execute_all(frame, body)
    frame.variables["$skip"] = False


def _walk(nodes: Iterable[ast.AST], stop: tuple[type[ast.AST], ...]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, stop):
            yield from _walk(ast.iter_child_nodes(node), stop)


def _assigned(loop: ast.stmt) -> list[str]:
    nodes = _walk([loop], (ast.FunctionDef, ast.Lambda, ast.comprehension))
    return list(
        dict.fromkeys(
            node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        )
    )


def _leaves_early(body: Sequence[ast.stmt]) -> bool:
    return _breaks(body) or any(isinstance(node, ast.Return) for node in _walk(body, (ast.FunctionDef,)))


def _breaks(body: Sequence[ast.stmt]) -> bool:
    """Whether it has a `break` of its own, as one in the `else` of an inner loop is."""
    nodes = _walk(body, (ast.FunctionDef, ast.For, ast.While))
    return any(
        _breaks(node.orelse) if isinstance(node, ast.For | ast.While) else isinstance(node, ast.Break)
        for node in nodes
    )
