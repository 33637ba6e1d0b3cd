"""A whole function as a RISE definition, and a RISE definition as a step of one."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._native import CompileError, Program
from . import calls, indexing, source
from .array import Array, as_array
from .elementwise import converted
from .graph import TRACE, DType, Node, Poison, Refusal, Statement, Trace, UnknownNumber, current
from .index import Index, Indices, Shape
from .printer import Printer, Scope, Site, Text, call, flatten, tupled
from .values import DTYPES, type_name


@dataclass(frozen=True)
class Parameter:
    """A parameter of the kernel."""

    name: str
    shape: Shape
    dtype: DType
    is_weak: bool = False
    is_array: bool = True


@dataclass(frozen=True)
class Window:
    """An argument that lies in a one-dimensional parameter, among others that it overlaps. All is in elements."""

    parameter: int
    offset: int
    shape: Shape
    strides: Shape

    def locate(self, indices: Indices) -> Indices:
        return (
            sum(
                (index * stride for index, stride in zip(indices, self.strides, strict=True)),
                Index(self.offset),
            ),
        )


def translate(
    function: Callable[..., Any],
    name: str,
    parameters: Sequence[Parameter],
    arguments: Sequence[int | Window],
    run: Callable[[Sequence[Array]], Any],
) -> str:
    """RISE source for the function, which `run` traces. An argument is the parameter at a position, or a window."""
    token = TRACE.set(trace := Trace())
    try:
        nodes = [Node(each.shape, each.dtype, each.name) for each in parameters]
        arrays = [Array.of(node, each.is_weak) for node, each in zip(nodes, parameters, strict=True)]
        for array, each in zip(arrays, parameters, strict=True):
            array.is_writable = each.is_array
        passed = [
            arrays[each] if isinstance(each, int) else arrays[each.parameter].view(each.shape, each.locate)
            for each in arguments
        ]
        returned = run(passed)
        written = [array for array, node in zip(arrays, nodes, strict=True) if array.buffer.value is not node]
        for array, each in zip(arrays, parameters, strict=True):
            if isinstance(array.buffer.value, Poison):
                raise Refusal(f"argument `{each.name}`: {array.buffer.value.reason}")
        values = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
        if any(isinstance(value, tuple) for value in values):
            raise Refusal("a kernel cannot return a tuple in a tuple")
        results = [as_array(value).node() for value in (*values, *written)]
        if not results:
            raise Refusal("the function returns nothing and writes to no argument")
        trace.block.last_epoch = trace.epoch
        body = Site(Printer(), Scope(None), 0).block(
            trace.block, lambda site: tupled([site.read(node) for node in results])
        )
        marks = ["inout " * any(array is each for each in written) for array in arrays]
        head = ", ".join(
            f"{mark}{node.name}: {type_name(node.dtype, node.shape)}"
            for mark, node in zip(marks, nodes, strict=True)
        )
        return "\n".join([*trace.definitions.values(), f"def {name}'0({head}) =\n{flatten(body)}\n"])
    except Exception as error:  # noqa: BLE001
        raise _explained(error, function, parameters) from (
            error.__cause__ if isinstance(error, Refusal) else error
        )
    finally:
        TRACE.reset(token)


def _explained(
    error: Exception, function: Callable[..., Any], parameters: Sequence[Parameter]
) -> CompileError:
    places = list(error.places) if isinstance(error, Refusal) else []
    message = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    if isinstance(error, RecursionError):
        message = "the function recurses, or nests too deeply"
    code, closure = getattr(function, "__code__", None), calls.interpreted(function)
    if not places and isinstance(closure, calls.Closure):
        places = [closure.source.point_at(closure.definition)]
    elif not places and code:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename == code.co_filename
        ]
        line = (frames[-1].lineno if frames else None) or code.co_firstlineno
        places = [source.Place(code.co_filename, line, "", 0, 0)]
        if not source.text_of(function):  # type: ignore[arg-type]
            message += ". Python has no source for this function, so it cannot branch or loop on data"
    lines = [message, *map(str, places[:1]), *(f"called from\n{each}" for each in places[1:])]
    integers = [f"`{each.name}`" for each in parameters if not each.is_array and each.dtype.kind in "iu"]
    if isinstance(error, UnknownNumber) and integers:
        lines.append(
            f"to compile for each value of {' or '.join(integers)}, make it keyword-only under @risec.template"
        )
    explained = CompileError("\n".join(lines))
    if places:
        explained.filename, explained.lineno = places[0].filename, places[0].line
    return explained


def include(program: Program, arguments: Sequence[Any], sizes: Mapping[str, int]) -> Any:
    """Calls a RISE program on traced values, and writes the new values of its `inout` parameters."""
    trace, arrays = current(), [as_array(argument) for argument in arguments]
    name = f"{program.name}'{next(trace.numbers)}"
    found = program.definition(name.replace("'", "_"), [array.shape for array in arrays], dict(sizes))
    if found is None or not {element for _, element, *_ in program.inputs} | {
        form[0] for form in found[2]
    } <= set(DTYPES):
        raise Refusal(
            f"`{program.name}` can be called here only if it takes and gives arrays of NumPy's types"
        )
    text, pattern, forms = found
    operands, written = [], []
    for array, (parameter, element, _, is_written) in zip(arrays, program.inputs, strict=True):
        dtype = DTYPES[element]
        if array.dtype != dtype and not (
            array.is_weak and np.result_type(array.dtype.type(0).item(), dtype) == dtype
        ):
            raise TypeError(f"argument `{parameter}`: expected {dtype}, found {array.dtype}")
        operands.append(converted(array, dtype))
        written += [array] * is_written
    trace.definitions[name] = text
    outputs = [Node(tuple(shape), DTYPES[element], program.name) for element, shape in forms]

    def render(site: Site, _: list[int]) -> tuple[str, Text]:
        applied = call(name.replace("'", "_"), *(site.read(operand) for operand in operands))
        return pattern.format(*(output.name for output in outputs)), applied

    Statement(outputs, render, overwrites=bool(written))
    results = [Array.of(output) for output in outputs]
    returned, new_values = results[: len(results) - len(written)], results[len(results) - len(written) :]
    for array, value in zip(written, new_values, strict=True):
        indexing.assign(array, value)
    return tuple(returned) if returned[1:] else returned[0] if returned else None
