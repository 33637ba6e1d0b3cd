"""A RISE program as one step of a traced function."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._native import Program
from . import indexing
from .array import Array, as_array
from .elementwise import converted
from .graph import Node, Refusal, Statement, current
from .printer import Site, Text, call
from .values import DTYPES, adapts


def include(program: Program, arguments: Sequence[Any], sizes: Mapping[str, int]) -> Any:
    """Calls a RISE program on traced values, and writes the new values of its `inout` parameters."""
    trace, arrays = current(), [as_array(argument) for argument in arguments]
    name = f"{program.name}_{next(trace.numbers)}"
    found = program.definition(name, [array.shape for array in arrays], dict(sizes))
    elements = [element for _, element, *_ in program.inputs]
    if found is None or not {*elements, *(element for element, _ in found[2])} <= set(DTYPES):
        raise Refusal(
            f"`{program.name}` can be called here only if it takes and gives arrays of NumPy's types"
        )
    text, pattern, forms = found
    operands, written = [], []
    for array, (parameter, element, _, is_written) in zip(arrays, program.inputs, strict=True):
        dtype = DTYPES[element]
        if array.dtype != dtype and not (array.is_weak and adapts(array.dtype, dtype)):
            raise TypeError(f"argument `{parameter}`: expected {dtype}, found {array.dtype}")
        operands.append(converted(array, dtype))
        written += [array] * is_written
    trace.definitions[name] = text
    outputs = [Node(tuple(shape), DTYPES[element], program.name) for element, shape in forms]

    def render(site: Site, _: list[int]) -> tuple[str, Text]:
        applied = call(name, *(site.read(operand) for operand in operands))
        return pattern.format(*(output.name for output in outputs)), applied

    Statement(outputs, render, overwrites=bool(written))
    results = [Array.of(output) for output in outputs]
    returned, new_values = results[: len(results) - len(written)], results[len(results) - len(written) :]
    for array, value in zip(written, new_values, strict=True):
        indexing.assign(array, value)
    return tuple(returned) if returned[1:] else returned[0] if returned else None
