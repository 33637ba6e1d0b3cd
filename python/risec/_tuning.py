"""Choosing among values and strategies by measuring them."""

from __future__ import annotations

import itertools
import json
import math
import os
import pickle
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _cache, _native
from ._function import FunctionKernel, template
from ._kernel import Kernel, Prepared
from ._loaded import LoadedKernel
from ._measuring import best_time, copied, judge, outputs
from ._specialisation import StrategyLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

_BATCH = 8
"""How many schedules are tried between two looks at the clock, if there is an executor."""
_FINALISTS = 3
_FINAL_ROUNDS = 3


@dataclass(frozen=True)
class Trial:
    values: dict[str, Any]
    strategy: str | None
    """`None` stands for the kernel's own."""
    seconds: float = math.inf
    failure: str | None = None
    """Why it has no time: it was refused, or its output was wrong."""


@dataclass(frozen=True)
class _Space:
    values: dict[str, list[Any]]
    strategies: list[str] | None
    budget: float
    tolerance: float


def autotune(
    kernel: Callable[..., Any] | None = None,
    /,
    *,
    strategy: StrategyLike | Iterable[StrategyLike] | None = None,
    executor: Executor | None = None,
    budget: float = 20.0,
    tolerance: float = 1e-4,
    **values: Iterable[Any],
) -> Any:
    """Picks the fastest variant of a kernel, at the first call with arguments of each type and shape.

    It tries each combination of `values` and `strategy`. A value is a template parameter, or fills `{name}` in a
    strategy. With neither, it searches the compiler's own schedules for `budget` seconds. A candidate counts only
    if its outputs are those of `naive`, within `tolerance` of their largest magnitude. Candidates are compiled,
    checked and timed on `executor`.
    """
    if isinstance(strategy, str | os.PathLike):
        strategy = [strategy]
    space = _Space(
        {name: list(each) for name, each in values.items()},
        None if strategy is None else [os.fspath(each) for each in strategy],
        budget,
        tolerance,
    )
    if space.strategies == [] or [] in space.values.values():
        raise ValueError("a list of values to try is empty")

    def decorate(kernel: Callable[..., Any]) -> TunedKernel:
        return TunedKernel(kernel if isinstance(kernel, Kernel) else template(kernel), space, executor)

    return decorate(kernel) if kernel else decorate


class TunedKernel(Kernel):
    """`trials` has the latest search, and `best` the latest choice, which may come from the cache instead."""

    def __init__(
        self,
        kernel: Kernel,
        space: _Space,
        executor: Executor | None = None,
        chosen: dict[str, str] | None = None,
    ) -> None:
        if not isinstance(kernel, FunctionKernel | LoadedKernel):
            raise TypeError("this kernel is tuned already")
        super().__init__(kernel.__name__, kernel.__signature__)
        self.__doc__ = kernel.__doc__
        self._sharing(kernel)
        self._kernel, self._space, self._executor, self._chosen = kernel, space, executor, chosen or {}
        self._variants: dict[Any, Kernel] = {}
        self.trials: list[Trial] = []
        self.best: Trial | None = None
        for name in space.values:
            if not self._is_constant(name) and not any(
                f"{{{name}}}" in each for each in space.strategies or ()
            ):
                raise TypeError(
                    f"`{name}` is no template parameter of `{self.__name__}`, and is in no strategy"
                )

    def replace(self, *, strategy: StrategyLike | None = None, **constants: Any) -> TunedKernel:
        return TunedKernel(self._kernel.replace(strategy=strategy, **constants), self._space, self._executor)

    def _accept(self, values: dict[str, Any]) -> dict[str, Any]:
        return self._kernel._accept(values)

    def _prepare(self, values: dict[str, Any]) -> Prepared:
        key = tuple(
            (name, type(value), np.shape(value), np.result_type(value)) for name, value in values.items()
        )
        if key not in self._variants:
            kernel = self._kernel
            if isinstance(kernel, LoadedKernel):
                kernel = kernel.replace(strategy=None, **kernel._sizes_of(values))
            self.best = self._choose(kernel, copied(values))
            self._variants[key] = self._variant(kernel, self.best)
        return self._variants[key]._prepare(values)

    def _trace(self, values: dict[str, Any]) -> Any:
        return self._variant(self._kernel, Trial(self._combinations()[0], None))._trace(values)

    def _recipe(self) -> bytes:
        import cloudpickle

        return pickle.dumps(
            (_unpickle, (self._kernel._recipe(), cloudpickle.dumps(self._space), self._chosen))
        )

    def _choose(self, kernel: Kernel, values: dict[str, Any]) -> Trial:
        """The winner of an earlier search, if its code is still the same, or else of a new one."""

        def code_key(trial: Trial) -> str:
            return self._variant(kernel, trial)._prepare(values).specialisation._key

        combinations = self._combinations()
        key = _cache.key("tuned", code_key(Trial(combinations[0], None)), self._space)
        if record := self._chosen.get(key) or _cache.read(key):
            position, strategy, seconds, code = json.loads(record)
            if code_key(earlier := Trial(combinations[position], strategy, seconds)) == code:
                return earlier
        best = self._search(kernel, values)
        position = next(at for at, each in enumerate(combinations) if repr(each) == repr(best.values))
        self._chosen[key] = json.dumps([position, best.strategy, best.seconds, code_key(best)])
        _cache.write(key, self._chosen[key].encode())
        return best

    def _search(self, kernel: Kernel, values: dict[str, Any]) -> Trial:
        space, combinations = self._space, self._combinations()
        deadline = time.monotonic() + space.budget
        expected = outputs(self._variant(kernel, Trial(combinations[0], "naive")), values)
        self.trials = []

        def run(candidates: Sequence[Trial]) -> None:
            jobs = [
                (kernel, self._constants(each), each.strategy, values, expected, space.tolerance)
                for each in candidates
            ]
            outcomes = self._executor.map(judge, jobs) if self._executor else map(judge, jobs)
            self.trials += [
                Trial(each.values, each.strategy, *outcome)
                for each, outcome in zip(candidates, outcomes, strict=True)
            ]

        if space.values or space.strategies:
            strategies: Sequence[str | None] = space.strategies or [None]
            run(
                [
                    Trial(each, strategy and _filled(strategy, each))
                    for each in combinations
                    for strategy in strategies
                ]
            )
        else:
            self._explore(kernel._prepare(values).specialisation._job, run, deadline)
        working = sorted(
            (trial for trial in self.trials if trial.failure is None), key=lambda trial: trial.seconds
        )
        if not working:
            raise _native.CompileError(f"no candidate worked; the first: {self.trials[0].failure}")
        # Times from different moments and machines only select. The finalists run here, in turns.
        finalists = [(trial, self._variant(kernel, trial)) for trial in working[:_FINALISTS]]
        rounds = [[best_time(variant, values) for _, variant in finalists] for _ in range(_FINAL_ROUNDS)]
        times = np.min(rounds, axis=0)
        winner = finalists[int(np.argmin(times))][0]
        return Trial(winner.values, winner.strategy, float(times.min()))

    def _explore(self, job: _native.Job, run: Callable[[Sequence[Trial]], None], deadline: float) -> None:
        """Tries the seeds, and then the neighbours of the fastest."""
        queue, has_neighbours = job.seeds(_BATCH)
        expanded: set[str | None] = set()
        size = _BATCH if self._executor else 1
        while not self.trials or time.monotonic() < deadline:
            tried = {trial.strategy for trial in self.trials}
            queue = [each for each in dict.fromkeys(queue) if each not in tried]
            if queue:
                run([Trial({}, each) for each in queue[:size]])
                continue
            fastest = sorted(self.trials, key=lambda trial: trial.seconds)[:_FINALISTS]
            parent = next(
                (each.strategy for each in fastest if each.strategy not in expanded and not each.failure),
                None,
            )
            if parent is None or not has_neighbours:
                return
            expanded.add(parent)
            queue = _native.neighbours(parent)

    def _combinations(self) -> list[dict[str, Any]]:
        values = self._space.values
        return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]

    def _is_constant(self, name: str) -> bool:
        return isinstance(self._kernel, FunctionKernel) and name in self._kernel._template

    def _constants(self, trial: Trial) -> dict[str, Any]:
        return {name: value for name, value in trial.values.items() if self._is_constant(name)}

    def _variant(self, kernel: Kernel, trial: Trial) -> Kernel:
        return kernel.replace(strategy=trial.strategy, **self._constants(trial))


def _unpickle(recipe: bytes, space: bytes, chosen: dict[str, str]) -> TunedKernel:
    make, arguments = pickle.loads(recipe)
    return TunedKernel(make(*arguments), pickle.loads(space), None, chosen)


def _filled(strategy: str, values: dict[str, Any]) -> str:
    for name, value in values.items():
        strategy = strategy.replace(f"{{{name}}}", str(value))
    return strategy
