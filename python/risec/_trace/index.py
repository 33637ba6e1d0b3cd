"""Index expressions: sums of loop variables, with the range of values that each can take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .graph import Node


class Atom(NamedTuple):
    """A variable, or an operation that is not linear."""

    text: str
    low: int
    high: int
    nodes: tuple[Node, ...] = ()
    """The indices from data that it mentions."""


@dataclass(frozen=True)
class Index:
    constant: int = 0
    terms: tuple[tuple[Atom, int], ...] = ()

    @staticmethod
    def variable(name: str, extent: int, *nodes: Node) -> Index:
        return Index(0, ((Atom(name, 0, extent - 1, nodes), 1),))

    @property
    def low(self) -> int:
        return self.constant + sum(k * (atom.low if k > 0 else atom.high) for atom, k in self.terms)

    @property
    def high(self) -> int:
        return -(-self).low

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(node for atom, _ in self.terms for node in atom.nodes)

    def __add__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.constant + other, self.terms)
        factors = dict(self.terms)
        for atom, k in other.terms:
            factors[atom] = factors.get(atom, 0) + k
        terms = sorted((term for term in factors.items() if term[1]), key=lambda term: term[0].text)
        return Index(self.constant + other.constant, tuple(terms))

    def __mul__(self, factor: int) -> Index:
        return Index(self.constant * factor, tuple((atom, k * factor) for atom, k in self.terms if factor))

    def __neg__(self) -> Index:
        return self * -1

    def __sub__(self, other: Index | int) -> Index:
        return self + -other

    def divmod(self, divisor: int) -> tuple[Index, Index]:
        """The floored quotient and the remainder, for a positive divisor."""
        whole = Index(0, tuple((atom, k // divisor) for atom, k in self.terms if k % divisor == 0))
        rest = self - whole * divisor
        low, high = rest.low // divisor, rest.high // divisor
        if low == high:
            return whole + low, rest - low * divisor
        quotient = rest._within(f"({{}}) / {divisor}", low, high)
        return whole + quotient, rest._within(f"({{}}) % {divisor}", 0, divisor - 1)

    def clamp(self, extent: int) -> Index:
        """The nearest index into an axis of this length."""
        index, last = self, extent - 1
        if index.high > last:
            index = index._within(f"min({{}}, {last})", min(index.low, last), last)
        return index._within("max({}, 0)", 0, max(index.high, 0)) if index.low < 0 else index

    def extreme(self, other: Index, which: str) -> Index:
        """The `min` or the `max` of the two."""
        pick = min if which == "min" else max
        nodes = self.nodes + other.nodes
        atom = Atom(
            f"{which}({self}, {other})", pick(self.low, other.low), pick(self.high, other.high), nodes
        )
        return Index(0, ((atom, 1),))

    def is_nonnegative(self, facts: Sequence[Index]) -> bool:
        """Whether that follows from the ranges, and from at most two expressions that are not negative."""
        known = [Index(), *facts]
        return any((self - a - b).low >= 0 for at, a in enumerate(known) for b in known[at:])

    def _within(self, template: str, low: int, high: int) -> Index:
        if low == high:
            return Index(low)
        return Index(0, ((Atom(f"({template.format(self)})", low, high, self.nodes), 1),))

    def __str__(self) -> str:
        parts = [(k, atom.text if abs(k) == 1 else f"{abs(k)} * {atom.text}") for atom, k in self.terms]
        parts += [(self.constant, str(abs(self.constant)))] if self.constant else []
        added = " + ".join(text for k, text in parts if k > 0) or "0"
        return added + "".join(f" - {text}" for k, text in parts if k < 0)


Indices = tuple[Index, ...]
Shape = tuple[int, ...]


def linear(indices: Indices, shape: Shape) -> Index:
    """The row-major position."""
    position = Index()
    for index, extent in zip(indices, shape, strict=True):
        position = position * extent + index
    return position


def unravel(position: Index, shape: Shape) -> Indices:
    indices: Indices = ()
    for extent in reversed(shape[1:]):
        position, index = position.divmod(max(extent, 1))
        indices = (index, *indices)
    return (position, *indices) if shape else ()
