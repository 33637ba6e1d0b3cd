"""One program under one strategy: its stages, and its code."""

from __future__ import annotations

import os
import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property

from . import _cache, _native
from ._term import Term, from_rows

Files = tuple[tuple[str, str, str], ...]
"""The name, the identity and the text of a RISE file, and then of each of its imports."""
StrategyLike = str | os.PathLike[str]

_DEFINITIONS = re.compile(r"^\s*(strategy|rule|sketch)\s+[\w.]+\s*[=({]|^\s*import\s", re.MULTILINE)


@dataclass(frozen=True)
class Options:
    strategy: str | Files = "auto"
    target: str = "cpu"
    strict_float: bool = False
    sizes: dict[str, int] = field(default_factory=dict)


def one_file(name: str, text: str) -> Files:
    return ((name, name, text),)


def read_strategy(strategy: StrategyLike) -> str | Files:
    """An expression as it is. A file, or the text of one, with all that it imports."""
    if not isinstance(strategy, str) or (strategy.endswith(".rise") and "\n" not in strategy):
        return tuple(_native.read_files(strategy))
    return tuple(_native.read_files("<strategy>", strategy)) if _DEFINITIONS.search(strategy) else strategy


class Specialisation:
    """What a kernel is for arguments of given types and shapes. Each stage runs when it is first asked for."""

    def __init__(
        self,
        files: Files,
        entry: str | None,
        options: Options,
        images: dict[str, bytes],
        is_idle: bool = False,
    ) -> None:
        """`images` is machine code that is at hand, by key. This one's is added to it. An idle one is never run."""
        self._program = _native.Program(files, entry)
        self._job = _native.Job(
            self._program, options.strategy, options.target, options.sizes, options.strict_float
        )
        self._written = [is_written for *_, is_written in self._program.inputs]
        # Where a file lies shows only in messages, and those come from the source and not from the code.
        texts = [
            [text for *_, text in each] if isinstance(each, tuple) else each
            for each in (files, options.strategy)
        ]
        self._key = _cache.key(
            texts, entry, sorted(options.sizes.items()), options.strict_float, self._job.machine
        )
        self._images, self._is_idle = images, is_idle

    @property
    def rise(self) -> str:
        """The program before its strategy, with every definition inlined."""
        return self._program.text()

    @property
    def strategy(self) -> str:
        """Its strategy, with what `auto` chose written out. `strategy=` takes this text."""
        return self.emit("strategy")

    @property
    def loops(self) -> str:
        """Its loops after the strategy, under the names that directives take."""
        return self.emit("loops")

    @property
    def mlir(self) -> str:
        return self.emit("mlir")

    @property
    def term(self) -> Term:
        """The program before its strategy."""
        return from_rows(self._program.term())

    @property
    def scheduled_term(self) -> Term:
        """The program after its strategy, in loop form."""
        return from_rows(self._compilation.term())

    def emit(self, kind: str) -> str:
        """The program after its strategy: `rise`, `loops`, `strategy`, `explain`, `dpia`, `mlir`, `llvm` or `asm`."""
        return self._compilation.emit(kind)

    @cached_property
    def _compilation(self) -> _native.Compilation:
        compilation = self._job.compile()
        for warning in compilation.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=1)
        return compilation

    @cached_property
    def _code(self) -> _native.Code:
        if not self._job.is_for_cpu:
            return _native.Code(self._job, self._compilation)
        image = self._images.get(self._key) or _cache.read(self._key)
        if image is None:
            _cache.write(self._key, image := self._compilation.image())
        self._images[self._key] = image
        return _native.Code(self._job, image)
