"""Writes a graph as RISE, in the shape that one would give it by hand.

Values are taken from last to first, so all reads of one are known when its turn comes. It is written into its
only reader if that computes hardly more elements. Otherwise it gets a `let`, inside the loops whose iterations each
read their own part of it. So the steps of a softmax become one map over rows.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from .graph import Block, Cost, Node, Statement, current
from .index import Index, Indices, Shape

Text: TypeAlias = "str | Read | Scope | Sequence[Text]"
AXES = "ijklmn"


@dataclass(eq=False)
class Scope:
    """A place for `let`s: a block, or the body of a loop over an axis."""

    parent: Scope | None
    index: Index | None = None
    extent: int = 1
    is_fold: bool = False
    lets: list[Text] = field(default_factory=list)
    """Last first."""
    body: Text = ""

    def below(self, outer: Scope) -> list[Scope]:
        """The scopes from just inside `outer` to this one."""
        scopes: list[Scope] = []
        scope: Scope | None = self
        while scope and scope is not outer:
            scopes, scope = [scope, *scopes], scope.parent
        return scopes


@dataclass(eq=False)
class Read:
    site: Site
    indices: Indices
    """None of them, for the whole value."""
    text: Text = ""


@dataclass(frozen=True)
class Site:
    """Where an expression is being written."""

    printer: Printer
    scope: Scope
    epoch: int

    def read(self, node: Node, indices: Indices = ()) -> Text:
        read = Read(self, indices)
        self.printer.reads[node].append(read)
        self.printer.journal.append(node)
        # The node may be written out only after the block that computes these indices is.
        for each in (each for index in indices for each in index.nodes):
            self.apart().read(each)
        if node.element is None:
            read.text = self.subscript(node.name, indices)
        return read

    def index(self, index: Index) -> str:
        for node in index.nodes:
            self.apart().read(node)
        return f"#({index})"

    def subscript(self, array: Text, indices: Indices) -> Text:
        return [array, *(f"[{self.index(index)}]" for index in indices)]

    def apart(self) -> Site:
        """A site into which no computation moves."""
        return replace(self, epoch=-1)

    def loop(
        self, label: str, extent: int, body: Callable[[Site, Index], Text], is_fold: bool = False
    ) -> tuple[str, Text]:
        """The variable and the body of a loop."""
        name, index = current().variable(label, extent)
        scope = Scope(self.scope, index, extent, is_fold)
        scope.body = body(replace(self, scope=scope), index)
        return name, scope

    def generate(
        self,
        shape: Shape,
        element: Callable[[Site, Indices], Text],
        first_axis: int = 0,
        is_fold: bool = False,
    ) -> Text:
        if not shape:
            return element(self, ())

        def row(site: Site, index: Index) -> Text:
            return site.generate(
                shape[1:], lambda at, rest: element(at, (index, *rest)), first_axis + 1, is_fold
            )

        name, body = self.loop("r" if is_fold else AXES[first_axis % len(AXES)], shape[0], row, is_fold)
        return [f"generate({shape[0]}, fun({name} => ", body, "))"]

    def block(self, block: Block, result: Callable[[Site], Text]) -> Text:
        scope = Scope(self.scope)
        scope.body = result(Site(self.printer, scope, block.last_epoch))
        for item in reversed(block.items):
            if isinstance(item, Statement):
                self.printer.place_statement(item, scope)
            else:
                self.printer.place(item, scope)
        return scope


class Printer:
    def __init__(self) -> None:
        self.reads: defaultdict[Node, list[Read]] = defaultdict(list)
        self.journal: list[Node] = []

    def forget_since(self, length: int) -> None:
        """Takes back the reads that came after the journal had this length."""
        while len(self.journal) > length:
            self.reads[self.journal.pop()].pop()

    def place_statement(self, statement: Statement, home: Scope) -> None:
        live = [position for position, output in enumerate(statement.outputs) if self.reads[output]]
        if not live:
            return
        pattern, text = statement.render(Site(self, home, statement.epoch), live)
        output = statement.outputs[live[0]]
        read, *others = self.reads[output]
        is_next = read.site.scope is home and read.site.epoch == statement.next_epoch
        if pattern == output.name and is_next and not others and not read.indices:
            read.text = text
        else:
            home.lets.append(["let ", pattern, " = ", text, " in\n"])

    def place(self, node: Node, home: Scope) -> None:
        element, reads = node.element, self.reads[node]
        assert element
        stored = []
        for read in reads:
            if not _moves_into(node, read, home, len(reads)):
                stored.append(read)
            elif len(read.indices) == len(node.shape):
                read.text = element(read.site, read.indices)
            else:
                read.text = read.site.generate(node.shape, element)
        if not stored:
            return
        scope, fixed = _deepest_scope(node, stored, home)
        axes = [axis for axis in range(len(node.shape)) if axis not in fixed]

        def part(site: Site, indices: Indices) -> Text:
            by_axis = fixed | dict(zip(axes, indices, strict=True))
            return element(site, tuple(by_axis[axis] for axis in range(len(node.shape))))

        value = Site(self, scope, node.epoch).generate(
            tuple(node.shape[axis] for axis in axes), part, len(fixed)
        )
        scope.lets.append(["let ", node.name, " = ", value, " in\n"])
        for read in stored:
            read.text = read.site.subscript(
                node.name, tuple(read.indices[axis] for axis in axes if read.indices)
            )


def _moves_into(node: Node, read: Read, home: Scope, readers: int) -> bool:
    if node.cost is Cost.FREE:
        return True
    if read.site.epoch != node.epoch:
        return False
    if node.cost is Cost.VIEW:
        return True
    loops = read.site.scope.below(home)
    if readers > 1 or any(loop.index is None for loop in loops):
        return False
    # A reader may be somewhat larger, as an array is whose interior the node replaces.
    return math.prod(loop.extent for loop in loops) < 2 * (math.prod(node.shape) if read.indices else 1)


def _deepest_scope(node: Node, reads: list[Read], home: Scope) -> tuple[Scope, dict[int, Index]]:
    """The innermost scope around all reads that needs only a part of the node, and that part's indices."""
    if any(read.site.epoch != node.epoch or not read.indices for read in reads):
        return home, {}
    paths = [read.site.scope.below(home) for read in reads]
    scope, depth = home, 0
    fixed = {axis: Index() for axis, extent in enumerate(node.shape) if extent == 1}
    for loop, *others in zip(*paths, strict=False):
        if loop.index is None or any(other is not loop for other in others):
            break
        axes = (axis for axis in range(len(node.shape)) if axis not in fixed)
        axis = next((axis for axis in axes if all(read.indices[axis] == loop.index for read in reads)), None)
        if axis is None and loop.extent != 1:
            break
        scope, depth = loop, depth + 1
        if axis is not None:
            fixed[axis] = loop.index
    # Rows that only feed a stencil are left whole, for the schedule to cut as it sees fit.
    last_cut = max((axis for axis, index in fixed.items() if index.terms), default=0)
    is_reduced = any(loop.is_fold for path in paths for loop in path[depth:])
    are_rows = all(axis in fixed for axis in range(last_cut))
    return (scope, fixed) if len(fixed) == len(node.shape) or (is_reduced and are_rows) else (home, {})


def call(function: str, *arguments: Text) -> Text:
    return [function, "(", separated(arguments), ")"]


def separated(parts: Sequence[Text]) -> Text:
    return [[", " if position else "", part] for position, part in enumerate(parts)]


def tupled(parts: Sequence[Text]) -> Text:
    return parts[0] if len(parts) == 1 else call("", *parts)


def flatten(text: Text) -> str:
    pieces, stack = [], [text]
    while stack:
        match stack.pop():
            case str() as piece:
                pieces.append(piece)
            case Read() as read:
                stack.append(read.text)
            case Scope() as scope:
                stack += [")", scope.body, *scope.lets, "("]
            case parts:
                stack += reversed(parts)
    return "".join(pieces)
