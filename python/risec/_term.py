"""RISE terms as Python data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """One node of a program, which is a function of its parameters."""

    kind: str
    """`fun`, `var`, `literal`, `nat`, or a primitive such as `map`, `reduce`, `index`, `let` or `mul`."""
    text: str
    """The name of a variable, the value of a literal or an index expression, or a primitive's sizes and modes."""
    type: str
    children: tuple[Term, ...]
    variable: int | None
    """The same number for a `fun` and for each `var` that it binds."""

    def walk(self) -> Iterator[Term]:
        """This node and all below it, parents first."""
        stack = [self]
        while stack:
            yield (term := stack.pop())
            stack += reversed(term.children)

    def __repr__(self) -> str:
        return f"<Term {' '.join(filter(None, [self.kind, self.text]))}: {self.type}>"


def from_rows(rows: Iterable[tuple[str, str, str, int | None, int]]) -> Term:
    stack: list[Term] = []
    for kind, text, type_, variable, count in rows:
        first = len(stack) - count
        stack[first:] = [Term(kind, text, type_, tuple(stack[first:]), variable)]
    return stack[0]
