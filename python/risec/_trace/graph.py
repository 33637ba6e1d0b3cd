"""What a trace records: immutable values in nested blocks, and the buffers that name the latest of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from .index import Index, Indices, Shape

if TYPE_CHECKING:
    from .array import Array
    from .printer import Site, Text

DType = np.dtype[Any]
Element = Callable[["Site", Indices], "Text"]


class Refusal(Exception):
    """Why a function cannot be compiled. The interpreter adds the places, innermost first."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.places: list[Any] = []
        self.is_placed = False
        """Whether it has a place in the function that it is passing through."""


class NeedsConstant(Refusal):
    """A value is needed at compile time. Unrolling a loop around this place may provide it."""


class UnknownNumber(NeedsConstant):
    """What is needed is a number, which may be an argument."""


@dataclass(frozen=True)
class Poison:
    """Stands for a value that cannot be told. Only reading it is an error."""

    reason: str


class Cost(Enum):
    COMPUTED = "is computed once for each element"
    VIEW = "only reads another value, so each reader may do that itself"
    FREE = "reads nothing"


class Node:
    """An array or a scalar. Unless it has an `element`, a statement or a function binds its name."""

    def __init__(
        self,
        shape: Shape,
        dtype: DType,
        label: str,
        element: Element | None = None,
        cost: Cost = Cost.COMPUTED,
    ) -> None:
        if any(extent < 0 for extent in shape):
            raise ValueError(f"an array cannot have a negative length, as in {shape}")
        trace = current()
        self.shape, self.dtype, self.label, self.element, self.cost = shape, dtype, label, element, cost
        self.number, self.epoch = next(trace.numbers), trace.epoch
        self.is_named = element is None
        """Whether the label is settled, and not one to replace by that of a Python variable."""
        self.constant: np.ndarray[Any, Any] | None = None
        self.summands: Callable[[Site, Indices], Text] | None = None
        """If each element is a sum, the array of what it adds."""
        self.total: Callable[[], Node] | None = None
        """If there is a better way than the usual to add its rows, that."""
        self.origin: tuple[str, Sequence[Array]] | None = None
        """The universal function that gave it, and the operands as they were then."""
        if element:
            trace.block.items.append(self)

    @property
    def name(self) -> str:
        return f"{self.label}'{self.number}"


Render = Callable[["Site", list[int]], tuple[str, "Text"]]
"""Given the positions of the outputs that are read, gives a pattern and the expression that it matches."""


class Statement:
    """An expression that gives its outputs whole. One that `overwrites` may reuse an operand's memory."""

    def __init__(self, outputs: Sequence[Node], render: Render, overwrites: bool = False) -> None:
        trace = current()
        self.outputs, self.render, self.epoch = outputs, render, trace.epoch
        trace.epoch = next(trace.numbers) if overwrites else trace.epoch
        self.next_epoch = trace.epoch
        trace.block.items.append(self)


def whole(
    shape: Shape, dtype: DType, label: str, text: Callable[[Site], Text], overwrites: bool = False
) -> Node:
    """The one output of a new statement."""
    node = Node(shape, dtype, label)
    node.is_named = False
    Statement([node], lambda site, _: (node.name, text(site)), overwrites)
    return node


@dataclass(eq=False)
class Block:
    """The body of the function, of a loop or of a branch."""

    parent: Block | None
    facts: list[Index]
    """These are not negative here."""
    is_conditional: bool
    last_epoch: int = 0
    items: list[Node | Statement] = field(default_factory=list)
    written: dict[Buffer, Node | Poison] = field(default_factory=dict)
    """The outer buffers that it changes: their old values while it is open, and then their new ones."""
    containers: list[object] = field(default_factory=list)
    """The Python containers that were made in it, and which it may therefore change."""
    is_open: bool = True
    uses_data: bool = False

    def swap_written(self) -> None:
        for buffer, other in self.written.items():
            self.written[buffer], buffer.value = buffer.value, other


class Buffer:
    """Memory as Python sees it. All views of one array share a buffer."""

    def __init__(self, value: Node) -> None:
        self.value: Node | Poison = value
        self.shape, self.dtype, self.block = value.shape, value.dtype, current().block
        self.aliases: set[Buffer] = set()
        """Those that may be the same memory, depending on a branch or a loop."""

    def read(self) -> Node:
        if not self.block.is_open:
            raise NeedsConstant("this value was computed in a loop or a branch that has ended")
        if isinstance(self.value, Poison):
            raise NeedsConstant(self.value.reason)
        block: Block | None = current().block
        while block and (block is not self.block or self.shape):
            block.uses_data, block = True, block.parent
        return self.value

    def write(self, value: Node) -> None:
        reason = "this array may share memory with one that was written, depending on a branch or a loop"
        for other in self.aliases:
            if other.block.is_open:
                other.set(Poison(f"{reason}; make a .copy() of one of them"))
        self.set(value)

    def set(self, value: Node | Poison) -> None:
        block = current().block
        if block is not self.block:
            block.written.setdefault(self, self.value)
        self.value = value

    def may_be(self, other: Buffer) -> None:
        self.aliases.add(other)
        other.aliases.add(self)

    def may_be_any(self, other: Buffer) -> None:
        """It may be `other`, or whatever that may be."""
        for each in [other, *other.aliases]:
            self.may_be(each)


class Trace:
    def __init__(self) -> None:
        self.block = Block(None, [], False)
        self.numbers = count(1)
        self.epoch = 0
        """Changes when an array may be overwritten. A read that moved past that would force a copy."""
        self.definitions: dict[str, str] = {}
        """RISE source that goes before the entry, by the name that it defines."""
        self.has_steps = False
        """Whether a float is made whole or tested for equality, which turns a rounding error into a large one."""
        self.is_strict = False
        """Whether it calls a kernel with `strict_float`. A program has one mode, so all of it is then strict."""
        self.outside: dict[int, object] = {}
        """By their identities, the globals and captured values that were read, and their parts."""
        self.result_places: Callable[[], list[Any]] = list

    def variable(self, label: str, extent: int) -> tuple[str, Index]:
        """A new loop variable, and its value."""
        name = f"{label}'{next(self.numbers)}"
        return name, Index() if extent == 1 else Index.variable(name, extent)

    def nested(
        self, facts: Sequence[Index] = (), is_conditional: bool = False
    ) -> AbstractContextManager[Block]:
        """Opens a new block. Afterwards the buffers are as they were."""
        outer = self.block
        return self.reopened(
            Block(outer, [*outer.facts, *facts], outer.is_conditional or is_conditional, self.epoch)
        )

    @contextmanager
    def reopened(self, block: Block) -> Iterator[Block]:
        """Goes on where the block ended."""
        outer, epoch = self.block, self.epoch
        self.block, block.is_open, self.epoch = block, True, block.last_epoch
        block.swap_written()
        try:
            yield block
        finally:
            block.swap_written()
            self.block, block.is_open, block.last_epoch, self.epoch = outer, False, self.epoch, epoch


TRACE: ContextVar[Trace] = ContextVar("trace")


def current() -> Trace:
    try:
        return TRACE.get()
    except LookupError:
        raise TypeError("this works only inside a function that risec compiles") from None
