"""Kernels from RISE and MLIR source."""

from __future__ import annotations

import dataclasses
import inspect
import keyword
import os
import pickle
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._kernel import Kernel, Prepared
from ._specialisation import Files, Options, Specialisation, StrategyLike, one_file, read_strategy
from ._trace.graph import current
from ._trace.inclusion import include

_MLIR = re.compile(r'^\s*"?(func\.func|module|builtin\.module)\b', re.MULTILINE)


def load(
    path: str | os.PathLike[str],
    entry: str | None = None,
    *,
    strategy: StrategyLike = "auto",
    target: str = "cpu",
    sizes: Mapping[str, int] | None = None,
    strict_float: bool = False,
) -> LoadedKernel:
    """The kernel of a `.rise`, `.mlir` or `.mlirbc` file. Sizes that are not given come from each call."""
    options = Options(read_strategy(strategy), target, strict_float, dict(sizes or {}))
    with open(path, "rb") as file:
        if (name := os.fspath(path)).endswith((".mlir", ".mlirbc")):
            return imported(name, file.read(), entry, options)
    return LoadedKernel(tuple(_native.read_files(path)), entry, options)


def parse(
    source: str,
    entry: str | None = None,
    *,
    strategy: StrategyLike = "auto",
    target: str = "cpu",
    sizes: Mapping[str, int] | None = None,
    strict_float: bool = False,
) -> LoadedKernel:
    """Like `load`, for RISE or MLIR text. Imports are relative to the working directory."""
    options = Options(read_strategy(strategy), target, strict_float, dict(sizes or {}))
    if _MLIR.search(source):
        return imported("<source>", source.encode(), entry, options)
    return LoadedKernel(tuple(_native.read_files("<source>", source)), entry, options)


def imported(name: str, contents: bytes, entry: str | None, options: Options) -> LoadedKernel:
    return LoadedKernel(
        one_file(f"{name} as RISE", _native.import_mlir(name, contents, entry)), None, options
    )


class LoadedKernel(Kernel):
    """It takes one argument for each array of its inputs, and is compiled when it is first called."""

    def __init__(
        self, files: Files, entry: str | None, options: Options, images: dict[str, bytes] | None = None
    ) -> None:
        images = {} if images is None else images
        specialisation = Specialisation(files, entry, options, images)
        program = specialisation._program
        names = _identifiers([name for name, *_ in program.inputs])
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        super().__init__(program.name, inspect.Signature([inspect.Parameter(name, kind) for name in names]))
        self._files, self._entry, self._options = files, entry, options
        self._latest, self._images = specialisation, images

    def replace(self, *, strategy: StrategyLike | None = None, **constants: int) -> LoadedKernel:
        """The constants are sizes to fix."""
        options = dataclasses.replace(
            self._options,
            strategy=self._options.strategy if strategy is None else read_strategy(strategy),
            sizes=self._options.sizes | constants,
        )
        return LoadedKernel(self._files, self._entry, options, self._images)

    def _sizes_of(self, values: dict[str, Any]) -> dict[str, int]:
        return self.latest._program.solve([np.shape(value) for value in values.values()], self._options.sizes)

    def _prepare(self, values: dict[str, Any]) -> Prepared:
        return Prepared(self.latest, list(values), list(values.values()))

    def _trace(self, values: dict[str, Any]) -> Any:
        current().is_strict |= self._options.strict_float
        return include(self.latest._program, list(values.values()), self._options.sizes)

    def _recipe(self) -> bytes:
        return pickle.dumps((LoadedKernel, (self._files, self._entry, self._options)))


def _identifiers(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in (re.sub(r"\W", "_", name) for name in names):
        while keyword.iskeyword(name) or name in taken:
            name += "_"
        taken.append(name)
    return taken
