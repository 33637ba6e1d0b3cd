"""Choosing among values and strategies by measuring them."""

from __future__ import annotations

import itertools
import json
import math
import pickle
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arguments, _cache, _native
from ._function import FunctionKernel, template
from ._kernel import Kernel, Prepared
from ._loaded import LoadedKernel
from ._specialisation import StrategyLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

_BATCH = 8
"""How many schedules are tried between two looks at the clock, if there is an executor."""
_FINALISTS = 3
_FINAL_ROUNDS = 3
_ROUND_SECONDS = 0.03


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
    strategy: Iterable[str] | None = None,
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
    if isinstance(strategy, str):
        strategy = [strategy]
    space = _Space(
        {name: list(each) for name, each in values.items()},
        None if strategy is None else list(strategy),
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
            kernel = (
                kernel.replace(strategy=None, **kernel._sizes_of(values))
                if isinstance(kernel, LoadedKernel)
                else kernel
            )
            self.best = self._choose(kernel, {name: _copy(value) for name, value in values.items()})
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
        space, combinations, deadline = (
            self._space,
            self._combinations(),
            time.monotonic() + self._space.budget,
        )
        expected = _outputs(self._variant(kernel, Trial(combinations[0], "naive")), values)
        self.trials = []

        def run(candidates: Sequence[Trial]) -> None:
            jobs = [
                (kernel, self._constants(each), each.strategy, values, expected, space.tolerance)
                for each in candidates
            ]
            outcomes = self._executor.map(_judge, jobs) if self._executor else map(_judge, jobs)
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
        rounds = [[_time(variant, values) for _, variant in finalists] for _ in range(_FINAL_ROUNDS)]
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


def _judge(
    job: tuple[Kernel, dict[str, Any], str | None, dict[str, Any], list[Any], float],
) -> tuple[float, str | None]:
    """Compiles, checks and times one candidate, wherever the executor runs it."""
    kernel, constants, strategy, values, expected, tolerance = job
    try:
        variant = kernel.replace(strategy=strategy, **constants)
        found = _outputs(variant, values)
    except (_native.CompileError, MemoryError, TypeError, ValueError) as error:
        return math.inf, str(error)
    if len(found) != len(expected) or not all(
        _agree(a, b, tolerance) for a, b in zip(expected, found, strict=True)
    ):
        return math.inf, "its outputs differ from those of `naive`"
    return _time(variant, values), None


def _agree(expected: Any, found: Any, tolerance: float) -> bool:
    expected, found = np.asarray(expected), np.asarray(found)
    if (expected.shape, expected.dtype) != (found.shape, found.dtype):
        return False
    if expected.dtype.kind != "f":
        return bool(np.array_equal(expected, found))
    largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    share = max(tolerance, 4 * float(np.finfo(expected.dtype).eps))
    return bool(np.allclose(found, expected, rtol=0, atol=share * largest, equal_nan=True))


def _copy(value: Any) -> Any:
    return _arguments.dense(value).copy() if isinstance(value, np.ndarray) else value


def _outputs(kernel: Kernel, values: dict[str, Any]) -> list[Any]:
    """What a call on copies returns, and the copies after it."""
    copies = {name: _copy(value) for name, value in values.items()}
    result = _planned(kernel, copies)()
    return [*(() if result is None else result if isinstance(result, tuple) else [result]), *copies.values()]


def _planned(kernel: Kernel, values: dict[str, Any]) -> Callable[..., Any]:
    arguments = tuple(values.values())
    plan = kernel._prepare(values).specialisation._code.plan(arguments)
    return lambda out=None: plan(arguments, out)


def _time(kernel: Kernel, values: dict[str, Any]) -> float:
    """The best time of one call in a round. Each starts from the given values."""
    copies = {name: _copy(value) for name, value in values.items()}
    written = list(itertools.compress(values, kernel._prepare(copies).specialisation._written))
    call = _planned(kernel, copies)
    first = call()
    out = (
        first
        if all(isinstance(each, np.ndarray) for each in (first if isinstance(first, tuple) else [first]))
        else None
    )
    best, end = math.inf, time.perf_counter() + _ROUND_SECONDS
    while best == math.inf or time.perf_counter() < end:
        for name in written:
            copies[name][...] = values[name]
        start = time.perf_counter()
        call(out)
        best = min(best, time.perf_counter() - start)
    return best
