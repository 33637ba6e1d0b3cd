"""One activation of an interpreted function."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..array import Array, is_traced
from ..graph import Block, NeedsConstant, Node, Poison, Refusal, current
from ..source import Source


@dataclass
class Frame:
    source: Source
    outer: Frame | Mapping[str, Any]
    variables: dict[str, Any] = field(default_factory=dict)
    is_comprehension: bool = False
    block: Block = field(default_factory=lambda: current().block)
    """Where it was entered."""
    returned: list[Any] = field(default_factory=list)
    """The values of the `return`s that are decided at run time."""

    def lookup(self, name: str) -> Any:
        if name in self.variables:
            value = self.variables[name]
            if isinstance(value, Poison):
                raise NeedsConstant(value.reason)
            return value
        if isinstance(self.outer, Frame):
            return self.outer.lookup(name)
        if name in self.outer:
            return from_outside(self.outer[name])
        if not hasattr(builtins, name):
            raise NameError(f"name {name!r} is not defined")
        return getattr(builtins, name)

    def bind(self, name: str, value: Any) -> None:
        """The first variable that holds a value names its stage."""
        self.variables[name] = value
        node = value.buffer.value if isinstance(value, Array) else None
        if isinstance(node, Node) and not node.is_named and not name.startswith("$"):
            node.label, node.is_named = name, True

    def inner(self) -> Frame:
        return Frame(self.source, self, is_comprehension=True)

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        """Makes any error a refusal that points at the node, unless it has a place in this frame already."""
        try:
            yield
        except RecursionError:
            raise
        except Exception as error:
            refusal = error if isinstance(error, Refusal) else Refusal(f"{type(error).__name__}: {error}")
            if not refusal.is_placed and hasattr(node, "lineno"):
                refusal.places.append(self.source.point_at(node))
                refusal.is_placed = True
            if refusal is error:
                raise
            raise refusal from error


def made_here(container: Any) -> Any:
    """Notes that the current block may change a Python container."""
    current().block.containers.append(container)
    return container


def from_outside(value: Any) -> Any:
    """Notes that an object outlives the call."""
    current().outside[id(value)] = value
    return value


def part_of(owner: Any, part: Any) -> Any:
    return from_outside(part) if id(owner) in current().outside else part


def check_may_hold(container: Any, value: Any) -> None:
    if id(container) in current().outside and is_traced(value):
        raise Refusal(
            f"a kernel cannot leave a value in a {type(container).__name__} from outside: return it"
        )


def check_writable(owner: Any) -> None:
    if isinstance(owner, np.ndarray):
        raise Refusal(
            "this array is a constant: pass it as an argument, or copy it with np.array, to write it"
        )
    check_may_change(owner)


def check_may_change(container: Any) -> None:
    """A body that is traced once would make the change once, however often it runs."""
    block = current().block
    if block.parent and not any(container is own for own in block.containers):
        raise NeedsConstant(
            f"a {type(container).__name__} from outside cannot be changed in a loop or a branch that is decided at run time"
        )
