"""What all kernels share: the slow way through a call, showing their stages, and pickling."""

from __future__ import annotations

import functools
import inspect
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from . import _arguments, _native
from ._specialisation import Specialisation, StrategyLike
from ._term import Term
from ._trace.array import is_traced

_PICKLE_FORMAT = 1
"""It changes with the names and the fields of the classes that a recipe holds."""


@dataclass
class Prepared:
    """A specialisation, and the values to call its code on."""

    specialisation: Specialisation
    names: Sequence[str]
    values: Sequence[Any]
    is_general: bool = True
    """Whether it serves all arguments of these types and shapes that do not overlap."""


class Kernel(_native.Dispatcher):
    """Compiled code that is called like a function.

    It takes NumPy arrays, DLPack arrays and numbers, and `out=` for its results. `rise`, `strategy`, `loops`,
    `mlir` and `term` show `latest`, the specialisation that it chose last. Only the package makes one.
    """

    __name__: str
    __signature__: inspect.Signature

    def __init__(self, name: str, signature: inspect.Signature) -> None:
        self.__name__, self.__signature__ = name, signature
        self._latest: Specialisation | None = None
        self._images: dict[str, bytes] = {}

    def specialise(self, *arguments: Any, **keywords: Any) -> Specialisation:
        """What the kernel is for such arguments, without running it on them."""
        kernel, values, _ = self._bind(arguments, keywords)
        self._latest = kernel._prepare(kernel._accept(values)).specialisation
        return self._latest

    def replace(self, *, strategy: StrategyLike | None = None, **constants: Any) -> Kernel:
        """A kernel like this one with another strategy, or with values for its template parameters."""
        raise NotImplementedError

    @property
    def latest(self) -> Specialisation:
        if self._latest is None:
            raise AttributeError(f"`{self.__name__}` has no types yet: call it, or its `specialise`, first")
        return self._latest

    @property
    def rise(self) -> str:
        return self.latest.rise

    @property
    def strategy(self) -> str:
        return self.latest.strategy

    @property
    def loops(self) -> str:
        return self.latest.loops

    @property
    def mlir(self) -> str:
        return self.latest.mlir

    @property
    def term(self) -> Term:
        return self.latest.term

    def __repr__(self) -> str:
        return f"<risec kernel {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """The machine code travels too, and is used where the compiler and the processor are the same."""
        return _restore, (_PICKLE_FORMAT, self._recipe(), dict(self._images))

    def _recipe(self) -> bytes:
        """A pickle of a function and its arguments, which make the kernel again."""
        raise NotImplementedError

    def _prepare(self, values: dict[str, Any]) -> Prepared:
        raise NotImplementedError

    def _trace(self, values: dict[str, Any]) -> Any:
        """The call as a part of the function that is being compiled."""
        raise NotImplementedError

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> tuple[Kernel, dict[str, Any], Any]:
        """The kernel that takes the call, its arguments by name, and `out`."""
        keywords = dict(keywords)
        out = None if "out" in self.__signature__.parameters else keywords.pop("out", None)
        try:
            bound = self.__signature__.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"`{self.__name__}`: {error}") from None
        bound.apply_defaults()
        return self, dict(bound.arguments), out

    def _accept(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: _arguments.accept(name, value) for name, value in values.items()}

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Takes each call for which the native base has no plan."""
        kernel, given, out = self._bind(arguments, keywords)
        if is_traced([given, out]):
            return _deliver(kernel._trace(given), out)
        prepared = kernel._prepare(kernel._accept(given))
        self._latest = kernel._latest = prepared.specialisation
        if prepared.specialisation._is_idle and out is None:
            return None
        written = prepared.specialisation._written
        values = _arguments.separated(prepared.names, prepared.values, written)
        dense = tuple(map(_arguments.dense, values))
        plan = prepared.specialisation._code.plan(dense)
        if prepared.is_general:
            kernel._remember(plan)

        outputs = [] if out is None else _arguments.outputs(out, plan)
        changed = [
            (name, value) for name, value, each in zip(prepared.names, values, written, strict=True) if each
        ]
        for name in (
            name for name, value in changed if any(_arguments.overlap(value, each) for each in outputs)
        ):
            raise ValueError(f"argument `out` overlaps `{name}`, and both are written")
        result = plan(dense, tuple(outputs)) if outputs else NotImplemented
        if result is NotImplemented:
            result = _deliver(plan(dense), tuple(outputs) or None)
        for value, copy, is_written in zip(values, dense, written, strict=True):
            if is_written and copy is not value:
                value[...] = copy
        return result if out is None else out[0] if isinstance(out, tuple) and len(out) == 1 else out

    def _sharing(self, other: Kernel) -> Self:
        """Makes what either compiles travel with both."""
        self._images = other._images
        return self


def _deliver(result: Any, out: Any) -> Any:
    if out is None:
        return result
    for place, value in zip(_arguments.tupled(out), _arguments.tupled(result), strict=True):
        place[...] = value
    return out


def _restore(form: int, recipe: bytes, images: dict[str, bytes]) -> Kernel:
    """Every pickle names this function, so it must stay here."""
    if form != _PICKLE_FORMAT:
        raise pickle.UnpicklingError(
            f"this kernel is in format {form}, and risec reads format {_PICKLE_FORMAT}"
        )
    kernel = _make(recipe)
    kernel._images.update(images)
    return kernel


@functools.lru_cache(maxsize=64)
def _make(recipe: bytes) -> Kernel:
    """Remembers its results, since a worker is sent the same kernel with every task."""
    make: Callable[..., Kernel]
    make, arguments = pickle.loads(recipe)
    return make(*arguments)
