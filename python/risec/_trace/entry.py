"""A whole function as a RISE definition."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import Place, compile_error
from .._native import CompileError
from . import source
from .array import Array, as_array
from .graph import TRACE, DType, Node, Poison, Refusal, Trace, UnknownNumber, current
from .index import Index, Indices, Shape
from .interpreter import calls
from .printer import Printer, Scope, Site, flatten, tupled
from .values import BOOL, filled, type_name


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


@dataclass(frozen=True)
class Translation:
    source: str
    is_strict: bool
    is_idle: bool
    """Whether it returns and writes nothing, as a sort of one element does. The source then gives an empty array."""


def translate(
    function: Callable[..., Any],
    name: str,
    parameters: Sequence[Parameter],
    arguments: Sequence[int | Window],
    run: Callable[[Sequence[Array]], Any],
) -> Translation:
    """Has `run` trace the function. An argument is the parameter at a position, or a window."""
    token = TRACE.set(trace := Trace())
    try:
        nodes = [Node(each.shape, each.dtype, each.name) for each in parameters]
        arrays = [Array.of(node, each.is_weak) for node, each in zip(nodes, parameters, strict=True)]
        for array, each in zip(arrays, parameters, strict=True):
            array.is_writable = each.is_array
        passed = [
            arrays[each] if isinstance(each, int) else arrays[each.parameter].viewed(each.shape, each.locate)
            for each in arguments
        ]
        returned = run(passed)
        written = [array for array, node in zip(arrays, nodes, strict=True) if array.buffer.value is not node]
        for array, each in zip(arrays, parameters, strict=True):
            if isinstance(array.buffer.value, Poison):
                raise Refusal(f"argument `{each.name}`: {array.buffer.value.reason}")
        results = [*_results(returned), *(array.node() for array in written)]
        is_idle, results = not results, results or [filled((0,), False, BOOL)]
        trace.block.last_epoch = trace.epoch
        body = Site(Printer(), Scope(None), 0).block(
            trace.block, lambda site: tupled([site.read(node) for node in results])
        )
        marks = ["inout " * any(array is each for each in written) for array in arrays]
        head = ", ".join(
            f"{mark}{node.name}: {type_name(node.dtype, node.shape)}"
            for mark, node in zip(marks, nodes, strict=True)
        )
        entry = f"def {name}'0({head}) =\n{flatten(body)}\n"
        return Translation("\n".join([*trace.definitions.values(), entry]), trace.is_strict, is_idle)
    except Exception as error:  # noqa: BLE001
        raise _explained(error, function, parameters) from (
            error.__cause__ if isinstance(error, Refusal) else error
        )
    finally:
        TRACE.reset(token)


def _results(returned: Any) -> list[Node]:
    values = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
    try:
        if any(isinstance(value, tuple) for value in values):
            raise Refusal("a kernel cannot return a tuple in a tuple")
        return [as_array(value).node() for value in values]
    except Refusal as refusal:
        refusal.places += current().result_places()
        raise


def _explained(
    error: Exception, function: Callable[..., Any], parameters: Sequence[Parameter]
) -> CompileError:
    places = list(error.places) if isinstance(error, Refusal) else []
    message = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    if isinstance(error, RecursionError):
        message = "the function recurses, or nests too deeply"
    code, closure = function.__code__, calls.interpreted(function)
    if not places and isinstance(closure, calls.Closure):
        places = [closure.source.point_at(closure.definition)]
    elif not places:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename == code.co_filename
        ]
        line = (frames[-1].lineno if frames else None) or code.co_firstlineno
        places = [Place.of_line(code.co_filename, line)]
        if not source.text_of(function):  # type: ignore[arg-type]
            message += ". Python has no source for this function as it was loaded, so it cannot branch or loop on data"
    integers = [f"`{each.name}`" for each in parameters if not each.is_array and each.dtype.kind in "iu"]
    if isinstance(error, UnknownNumber) and integers:
        names = " or ".join(integers)
        return compile_error(
            message,
            places,
            f"to compile for each value of {names}, make it keyword-only under @risec.template",
        )
    return compile_error(message, places)
