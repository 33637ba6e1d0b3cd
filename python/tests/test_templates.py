"""Templates, and the search among their values and schedules."""

import concurrent.futures
import multiprocessing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pytest

import risec
from support import assert_same, floats

M, N, T = TypeVar("M"), TypeVar("N"), TypeVar("T")


@risec.template
def pooled(a: risec.Array[M, N, T], scale: np.float32, *, k: int = 2, N: int, T: Any) -> Any:
    return a.reshape(-1, N // k, k).sum(axis=2) * T(scale)


def test_parameters_are_given_or_taken_from_the_arguments() -> None:
    a = floats(3, 12)
    assert_same(pooled(a, 2), 2 * a.reshape(3, 6, 2).sum(2))
    assert_same(pooled(a, 2, k=3), 2 * a.reshape(3, 4, 3).sum(2))
    assert_same(pooled[4, 12, np.float64](a.astype(float), 1), a.astype(float).reshape(3, 3, 4).sum(2))
    assert "scale: f32" in pooled.rise


def test_a_conflict_names_the_argument() -> None:
    a = floats(3, 12)
    with pytest.raises(ValueError, match="`a`: expected length N = 8 along axis 1, found 12"):
        pooled[2, 8](a, 1)
    with pytest.raises(TypeError, match="`a`: expected float64, found float32"):
        pooled(a, 1, T=np.float64)
    with pytest.raises(TypeError, match="nothing gives the template parameter `k`"):
        risec.template(lambda a, *, k: a * k)(a)


@pytest.mark.parametrize("in_processes", [False, True])
def test_the_fastest_right_candidate_wins(in_processes: bool) -> None:
    def search(executor: concurrent.futures.Executor | None) -> None:
        tuned = risec.autotune(
            risec.template(slow_unless), mode=["slow", "wrong", "fast", "broken"], executor=executor
        )
        a = floats(999)
        assert_same(tuned(a), a * 2)
        assert tuned.best.values == {"mode": "fast"}
        assert [trial.failure is None for trial in tuned.trials] == [True, False, True, False]
        assert "differ" in tuned.trials[1].failure

    if not in_processes:
        return search(None)
    with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        search(executor)


def slow_unless(a: Any, *, mode: str) -> Any:
    assert mode != "broken"
    noise = a
    for _ in range(2000 if mode == "slow" else 0):
        noise = np.sin(noise)
    return a + (a if mode != "wrong" else 1) + np.where(noise > 99, noise, 0)


def test_values_fill_a_strategy_and_the_choice_is_cached() -> None:
    def make() -> Any:
        return risec.autotune(lambda a: a + 1, strategy=["vectorize(i, {lanes})"], lanes=[4, 8])

    first, second, a = make(), make(), floats(64)
    assert_same(first(a), a + 1)
    assert [trial.strategy for trial in first.trials] == ["vectorize(i, 4)", "vectorize(i, 8)"]
    assert_same(second(a), a + 1)
    assert (second.trials, second.best) == ([], first.best)


def test_a_strategy_to_try_may_be_a_path(tmp_path: Path) -> None:
    (path := tmp_path / "s.rise").write_text("strategy s = naive")
    tuned, a = risec.autotune(lambda a: a + 1, strategy=[path]), floats(4)
    assert_same(tuned(a), a + 1)
    assert tuned.best.strategy == str(path)


def test_the_schedule_space_is_searched() -> None:
    source = "def gemv{m, n}(a: Array[m, n, f32], x: Array[n, f32]) = map(dot(x), a)"
    a, x = floats(16, 32), floats(32)
    listed = risec.autotune(risec.parse(source, strategy="split(m, oneOf(2, 4)) ; oneOf(id, unroll(m.i))"))
    assert_same(listed(a, x), a @ x)
    assert len({trial.strategy for trial in listed.trials}) == 4
    free = risec.autotune(risec.parse(source), budget=0.5)
    assert_same(free(a, x), a @ x)
    assert free.best.strategy in [trial.strategy for trial in free.trials if trial.failure is None]
