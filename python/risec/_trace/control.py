"""Branches and loops that are decided at run time.

Their bodies are traced once, as functions that change a dictionary of variables and write buffers. What they
change becomes the result of an `if`, or the accumulator of a fold or a `while`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .array import Array, as_array
from .graph import Block, Buffer, Cost, Node, Poison, Refusal, Statement, current
from .index import Index
from .merging import UNSET, Form, Leaf, Sharing, as_node, form_of, is_same, join, leaves, rebuild
from .printer import Site, Text, call, tupled
from .values import BOOL

Variables = dict[str, Any]
_MAX_PASSES = 50


@dataclass
class State:
    """What a branch or a loop changes."""

    forms: dict[str, Form] = field(default_factory=dict)
    buffers: dict[Buffer, Poison | None] = field(default_factory=dict)
    sharing: Sharing = field(default_factory=Sharing)

    def learn(self, paths: Sequence[Variables], written: Iterable[tuple[Buffer, Any]]) -> None:
        for name in dict.fromkeys(name for path in paths for name in path):
            values = [path.get(name, UNSET) for path in paths]
            if name in self.forms or not all(is_same(value, values[0]) for value in values):
                for value in values:
                    self.forms[name] = join(name, self.forms.get(name, UNSET), form_of(name, value))
        for buffer, value in written:
            self.buffers[buffer] = self.buffers.get(buffer) or (value if isinstance(value, Poison) else None)
        outside = _open_blocks()
        for path in paths:
            self.sharing.add_path({key: value for key, (_, value) in self.slots(path).items()}, outside)

    def slots(self, variables: Variables) -> dict[tuple[str, int], tuple[Leaf, Any]]:
        each = ((name, leaves(form, variables.get(name, UNSET))) for name, form in self.forms.items())
        return {(name, at): leaf for name, parts in each for at, leaf in enumerate(parts)}

    def live_buffers(self) -> list[Buffer]:
        return [buffer for buffer, poison in self.buffers.items() if not poison]

    def read(self, variables: Variables) -> list[Node]:
        """Its parts as they are now."""
        named = [as_node(leaf, value) for leaf, value in self.slots(variables).values()]
        return named + [buffer.read() for buffer in self.live_buffers()]

    def rename(self, variables: Variables) -> list[Node]:
        """Gives each part a new name, for the caller to bind."""
        slots = {key: (key[0].strip("$"), leaf) for key, (leaf, _) in self.slots({}).items()}
        nodes = [Node(leaf.shape, leaf.dtype, label) for label, leaf in slots.values()]
        each = zip(slots.items(), nodes, strict=True)
        arrays = {key: leaf.array(node) for (key, (_, leaf)), node in each}
        self.sharing.link(arrays)
        remaining = iter(arrays.values())
        variables.update({name: rebuild(form, remaining) for name, form in self.forms.items()})
        for buffer, poison in self.buffers.items():
            value = poison or Node(buffer.shape, buffer.dtype, getattr(buffer.value, "label", "array"))
            buffer.set(value)
            nodes += [value] if isinstance(value, Node) else []
        return nodes

    def summary(self) -> object:
        return dict(self.forms), dict(self.buffers), len(self.sharing)


def _open_blocks() -> list[Block]:
    blocks = [current().block]
    while blocks[-1].parent:
        blocks.append(blocks[-1].parent)
    return blocks


def branch(
    variables: Variables, condition: Array, then: Callable[[], None], otherwise: Callable[[], None]
) -> None:
    trace, before, test = current(), dict(variables), condition.node()
    blocks, paths = [], []
    for arm, facts in [(then, condition.facts[True]), (otherwise, condition.facts[False])]:
        with trace.nested(facts, is_conditional=True) as block:
            arm()
            paths.append({name: _checked(value) for name, value in variables.items()})
        blocks.append(block)
        _replace(variables, before)
    state = State()
    state.learn(paths, (each for block in blocks for each in block.written.items()))
    results = []
    for block, path in zip(blocks, paths, strict=True):
        with trace.reopened(block):
            results.append(state.read(path))
    variables.update(paths[0])
    outputs = state.rename(variables)

    def render(site: Site, live: list[int]) -> tuple[str, Text]:
        first, second = (
            _result(site, block, nodes, live) for block, nodes in zip(blocks, results, strict=True)
        )
        return _pattern(outputs, live), ["(if ", site.read(test), " then ", first, " else ", second, ")"]

    Statement(outputs, render, overwrites=bool(state.buffers))


def _checked(value: Any) -> Any:
    """A variable whose array is lost on this path, which will not show once the block is closed."""
    is_lost = isinstance(value, Array) and isinstance(value.buffer.value, Poison)
    return value.buffer.value if is_lost else value


@dataclass
class Loop:
    """A traced loop. Nothing has changed until `finish` is called."""

    variables: Variables
    before: Variables
    state: State
    body: Block
    olds: list[Node]
    news: list[Node]
    test: tuple[Block, Node] | None

    def is_constant(self) -> bool:
        """Whether it could run at compile time instead."""
        starts = (
            value
            for name in self.state.forms
            for _, value in leaves(self.state.forms[name], self.before.get(name, UNSET))
        )
        is_plain = not any(isinstance(value, Array) for value in starts)
        return is_plain and not self.state.buffers and not self.body.uses_data

    def finish(self, counter: tuple[str, int] | None = None) -> None:
        """Adds it to the graph: as a fold with this variable and extent, or else as a `while`."""
        firsts = self.state.read(self.before)
        outputs = self.state.rename(self.variables)

        def render(site: Site, live: list[int]) -> tuple[str, Text]:
            # What the step reads must be carried too, and may read more.
            printer, mark = site.printer, len(site.printer.journal)
            while True:
                step = _result(site, self.body, self.news, live)
                test = _result(site, self.test[0], [self.test[1]], [0]) if self.test else ""
                needed = [at for at, old in enumerate(self.olds) if at in live or printer.reads[old]]
                if needed == live:
                    break
                live = needed
                printer.forget_since(mark)
            first, old = tupled([site.read(firsts[at]) for at in live]), _pattern(self.olds, live)
            if counter:
                text = call(
                    "fold", "seq", first, [f"fun({counter[0]}: Idx[{counter[1]}], {old} => ", step, ")"]
                )
            else:
                text = call("while", [f"fun({old} => ", test, ")"], [f"fun({old} => ", step, ")"], first)
            return _pattern(outputs, live), text

        Statement(outputs, render, overwrites=bool(self.state.buffers))


def loop(
    variables: Variables,
    assigned: Iterable[str],
    step: Callable[[], None],
    test: Callable[[], Any] | None = None,
) -> Loop:
    """Traces `step` until it is known what it changes, and at which types."""
    trace, before, state = current(), dict(variables), State()
    for name in assigned:
        form = form_of(name, value := before.get(name, UNSET))
        # `+=` leaves the name of an array without dimensions as it is.
        if isinstance(form, Leaf) and not form.shape and not (isinstance(value, Array) and value.is_writable):
            state.forms[name] = form
    for _ in range(_MAX_PASSES):
        known = state.summary()
        try:
            with trace.nested(is_conditional=test is not None) as body:
                olds = state.rename(variables)
                condition = _condition(test) if test else None
                step()
                after = {name: _checked(value) for name, value in variables.items()}
        finally:
            _replace(variables, before)
        state.learn([before, after], body.written.items())
        if state.summary() == known:
            with trace.reopened(body):
                return Loop(variables, before, state, body, olds, state.read(after), condition)
    raise Refusal("the types of this loop's variables do not settle")


def _condition(test: Callable[[], Any]) -> tuple[Block, Node]:
    with current().nested(is_conditional=True) as block:
        node = as_array(test()).node()
        if block.written:
            raise Refusal("the condition of a `while` cannot write to an array")
    return block, node


def guarded(variables: Variables, margins: Sequence[Index], then: Callable[[], None]) -> None:
    """Runs `then` where none of the margins is negative."""

    def element(site: Site, _: object) -> Text:
        return "(" + " && ".join(f"{site.index(margin)} >= #0" for margin in margins) + ")"

    condition = Array.of(Node((), BOOL, "inside", element, Cost.FREE))
    condition.facts = ((), tuple(margins))
    branch(variables, condition, then, lambda: None)


def _replace(variables: Variables, contents: Variables) -> None:
    variables.clear()
    variables.update(contents)


def _result(site: Site, block: Block, nodes: list[Node], live: list[int]) -> Text:
    return site.block(block, lambda inner: tupled([inner.read(nodes[at]) for at in live]))


def _pattern(nodes: list[Node], live: list[int]) -> str:
    names = ", ".join(nodes[at].name for at in live)
    return f"({names})" if live[1:] else names
