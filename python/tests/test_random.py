"""Random functions of loops, branches, views and writes agree with Python. Integers make that exact.

`RISEC_SEEDS=1000:2000` tries others.
"""

import os
import random
import runpy
from pathlib import Path

import numpy as np
import pytest

from support import check

N = 6
SEEDS = range(*map(int, os.environ.get("RISEC_SEEDS", "0:12").split(":")))


class Writer:
    """Writes a function of the matrices `a` and `b` and the vector `v`. `s` and `t` are scalars."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []

    def pick(self, *templates: str) -> str:
        """One of the templates, with a random text of its kind for each `{kind}`."""
        first, *rest = self.random.choice(templates).split("{")
        parts = (part.split("}") for part in rest)
        return first + "".join(getattr(self, kind)() + after for kind, after in parts)

    def counter(self) -> str:
        return self.random.choice([*self.counters, *self.counters, str(self.random.randrange(N))])

    def bound(self) -> str:
        """The end of a slice cannot come from a `while`."""
        return self.random.choice(["3", *(name for name in self.counters if name.startswith("i"))])

    def index(self) -> str:
        plain = ["{counter}"] * 6
        return self.pick(*plain, "{counter} - 1", "-1 - {counter}", "{counter} // 2", f"v[{{counter}}] % {N}")

    def matrix(self) -> str:
        return self.pick("a", "a", "b", "b", "a.T", "b[::-1]")

    def row(self) -> str:
        return self.pick("v", "w", "view", "{matrix}[{index}]", "{matrix}[:, {index}]", "v[::-1]")

    def element(self) -> str:
        return self.pick("{matrix}[{index}, {index}]", "{row}[{index}]")

    def part(self) -> str:
        return self.pick("1:4", ":3", "3:", "::2", "1::2", ":2:-1")

    def scalar(self) -> str:
        return self.pick(
            *["s", "t", "{element}", "{element}", "{element}", "{element} * {counter}"] * 2,
            "({scalar} + {scalar})",
            "({scalar} - {scalar} * {element})",
            "{scalar} % 7",
            "max({scalar}, {element})",
            "({scalar} if {condition} else {element})",
            "{vector}.sum()",
            "{vector}.min()",
            "({row} @ {vector})",
            "{row}[: {bound}].sum()",
        )

    def vector(self) -> str:
        return self.pick(
            *["{row}"] * 6,
            "({vector} + {vector})",
            "({vector} * {scalar})",
            "({matrix} @ {vector})",
            "{matrix}.max(0)",
            "np.roll({vector}, 2)",
            "{vector}.cumsum()",
            "np.where({row} > 0, {vector}, {scalar})",
            f"{{row}}[{{row}} % {N}]",
            f"np.array([{{element}} + {{row}}[c] for c in range({N})])",
        )

    def condition(self) -> str:
        return self.pick(
            "{element} > 0", "{scalar} < {element}", "{counter} < {counter}", "{element} % 2 and {condition}"
        )

    def simple(self) -> str:
        return self.pick(
            *["{element} = {scalar}", "{element} += {scalar}"] * 3,
            "s = {scalar}",
            "t += {scalar}",
            "s, t = t, {scalar}",
            "w = {vector}.copy()",
            "kept = {vector} + kept",
            "{row}[:] = {vector}",
            "{row}[{part}] -= {vector}[{part}]",
            "{matrix}[{part}, {part}] = {matrix}[{part}, {part}] + 1",
            "{matrix}[...] += {vector}",
            f"{{row}}[{{row}} % {N}] = {{vector}}.copy()",
        )

    def block(self, depth: int) -> list[str]:
        return [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth)]

    def statement(self, depth: int) -> list[str]:
        kind = self.random.choice(["simple"] * 4 + (["for", "for", "if", "while", "jump"] if depth else []))
        if kind == "if":
            return [f"if {self.condition()}:", *self.nested(depth), "else:", *self.nested(depth)]
        if kind == "jump" and self.counters:
            return [
                f"if {self.condition()}:",
                "    " + self.pick("break", "continue", "return s, t, w, kept"),
            ]
        if kind not in ("for", "while"):
            return [self.simple()]
        name = f"{'i' if kind == 'for' else 'n'}{depth}"
        if kind == "for":
            bounds = self.pick(f"{N}", f"1, {N}", "{bound}", f"{{bound}} + 1, {N}", "{bound}, -1, -2")
            head = [f"for {name} in range({bounds}):"]
        else:
            head = [f"{name} = -1", f"while {name} < {N - 1} and ({self.condition()}):", f"    {name} += 1"]
        self.counters.append(name)
        body = self.nested(depth)
        self.counters.pop()
        return head + body

    def nested(self, depth: int) -> list[str]:
        return ["    " + line for line in self.block(depth - 1)]

    def function(self) -> str:
        start = ["s, t, w, kept, view = v[0], v[1], v * 2, v + 1, a[2]"]
        lines = [*start, *self.block(3), *self.block(2), "return s, t, w, kept"]
        return "import numpy as np\ndef f(a, b, v):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize("seed", SEEDS)
def test_agrees_with_python(seed: int, tmp_path: Path) -> None:
    source = Writer(seed).function()
    print(source)
    (path := tmp_path / "random_function.py").write_text(source)
    rng = np.random.default_rng(seed)
    with np.errstate(over="ignore"):
        check(runpy.run_path(str(path))["f"], *(rng.integers(-9, 10, shape) for shape in [(N, N), (N, N), N]))
