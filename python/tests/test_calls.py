"""Arguments of every kind, `out=`, overlaps and threads."""

import threading
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import risec
from support import assert_same, floats

AXPY = risec.parse(
    "def axpy{n}(k: f32, xs: Array[n, f32], ys: Array[n, f32]) = zipWith(fun(x, y => k * x + y), xs, ys)"
)
MIRROR = risec.parse(
    "def mirror{n}(xs: Array[n, f32], inout ys: Array[n, f32]) = zipWith(add, reverse(xs), ys)"
)


class Foreign:
    """An array of another library, which speaks only DLPack."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dense_and_dlpack_arrays_are_not_copied() -> None:
    xs, ys = floats(1 << 18), floats(1 << 18)
    expected = ys + 2 * xs[::-1]
    MIRROR(xs, ys)
    tracemalloc.start()
    MIRROR(Foreign(xs), Foreign(ys))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < xs.nbytes / 4
    assert_same(ys, expected)


def test_strided_unaligned_and_swapped_arrays_are_read_and_written() -> None:
    xs, whole = floats(5), floats(10)
    unaligned = np.zeros(21, np.uint8)[1:].view(np.float32)
    for ys in [whole[::2], whole[:4:-1], unaligned, xs.astype(">f4")]:
        expected = (ys + xs).astype(np.float32)
        MIRROR(xs[::-1], ys)
        assert_same(ys.astype(np.float32), expected)


def test_out_takes_the_result_even_where_it_overlaps() -> None:
    reverse = risec.compile(lambda a: (a[::-1], a.sum()))
    for _ in range(2):
        a, total, wide = floats(99), np.zeros((), np.float32), floats(198)
        expected = a[::-1].copy(), a.sum()
        assert_same(reverse(a, out=(wide[::2], total)), expected)
        found = reverse(a, out=(a, total))
        assert found[0] is a
        assert_same(found, expected)
        out = np.empty_like(a)
        assert AXPY(2, a, a, out=out) is out
        assert_same(out, 3 * a)


def test_an_argument_may_be_none() -> None:
    def affine(a: Any, scale: Any = None, bias: Any = None) -> Any:
        a = a if scale is None else a * scale
        return a if bias is None else a + bias

    def add(a: Any, out: Any = None) -> Any:
        return a if out is None else out + a

    a, b = floats(3), floats(3)
    kernel, adding = risec.compile(affine), risec.compile(add)
    for arguments in [(a,), (a, None, b), (a, b), (a, b, b)] * 2:
        assert_same(kernel(*arguments), affine(*arguments))
    assert_same(risec.compile(lambda a: kernel(a, bias=a))(a), a + a)
    assert_same(risec.autotune(kernel, strategy=["naive"])(a, bias=b), a + b)
    assert_same((adding(a), adding(a, out=b.copy())), (a, a + b))


def test_rise_reads_the_values_from_before_the_call() -> None:
    for _ in range(2):
        a = floats(9)
        expected = a + a[::-1]
        MIRROR(a, a)
        assert_same(a, expected)


@pytest.mark.parametrize(
    "views", [(np.s_[:], np.s_[:]), (np.s_[:-1], np.s_[1:]), (np.s_[9:0:-1], np.s_[1:19:2])]
)
def test_python_sees_a_write_through_an_overlapping_argument(views: tuple[slice, slice]) -> None:
    def shift(source: Any, target: Any) -> Any:
        for i in range(len(source)):
            target[i] = source[i] + source[0]
        return source.sum()

    kernel, mine = risec.compile(shift), floats(20)
    theirs = mine.copy()
    kernel(*(mine[view].copy() for view in views))
    assert_same(kernel(*(mine[view] for view in views)), shift(*(theirs[view] for view in views)))
    assert_same(mine, theirs)


def test_a_strict_kernel_makes_its_caller_strict() -> None:
    def vanish(a: Any) -> Any:
        return 0 * a

    a = np.array([np.inf], np.float32)
    source = "def vanish{n}(a: Array[n, f32]) = map(fun(x => 0.0 * x), a)"
    for strict in [risec.compile(vanish, strict_float=True), risec.parse(source, strict_float=True)]:
        assert np.isnan(risec.compile(lambda a: strict(a))(a))  # noqa: B023


def test_an_annotation_may_be_prose() -> None:
    def next_one(n: "a small number") -> Any:
        return n + 1

    assert risec.compile(next_one)(1) == 2


class Table:
    """It gives a view of a copy, as a data frame of mixed types does."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.zeros((1, 4), np.float32)[0]


class bfloat(np.void):
    """With two bytes, its type has the name that `ml_dtypes` uses."""


X = floats(4)
FROZEN = np.frombuffer(bytes(16), np.float32)
SWAP = risec.parse("def swap{n}(inout a: Array[n, f32], inout b: Array[n, f32]) = (b, a)")
PICK = risec.parse("def pick{n}(xs: Array[n, f32], i: Idx[n], k: u8) = (xs[i], k, split(2, xs))")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: AXPY(1.0, X, X.astype(float)), TypeError, "`ys`: expected float32, found float64"),
        (lambda: AXPY(1.0, X, X[:3]), ValueError, "`ys` has length 3"),
        (lambda: AXPY(1.0, X[None], X), ValueError, r"`xs`: expected Array\[n, f32\]"),
        (lambda: AXPY("1", X, X), TypeError, "`k`: expected a real number"),
        (lambda: (AXPY(1.0, X, X), AXPY(1.0, np.ma.array(X), X)), TypeError, "`xs`.*mask"),
        (lambda: AXPY(1.0, X, X.reshape(2, 2).view(np.matrix)), TypeError, "`ys`.*own arithmetic"),
        (lambda: AXPY(None, X, X), TypeError, "`k`: expected a real number"),
        (lambda: AXPY(1.0, X), TypeError, "missing a required argument: 'ys'"),
        (lambda: AXPY(1.0, X, X, out=X[:3]), ValueError, "`out`: expected shape"),
        (lambda: AXPY(1.0, X, X, out=np.zeros(4)), TypeError, "`out`: expected an array of float32"),
        (lambda: AXPY(1.0, X, X, out=FROZEN), ValueError, "`out` is written"),
        (lambda: MIRROR(X, FROZEN), ValueError, "`ys` is written"),
        (lambda: MIRROR(X, Table()), ValueError, "`ys` is written"),
        (lambda: risec.compile(lambda a: a * 2)(np.zeros(4, (bfloat, 2))), TypeError, "`a`: expected a real"),
        (lambda: SWAP(X, X), ValueError, "`a` and `b` overlap"),
        (lambda: PICK(X, 4, 0), ValueError, "`i` holds an index that is out of range"),
        (lambda: PICK(X, 0, 256), ValueError, "`k`: 256 does not fit u8"),
        (lambda: PICK(X, 0.5, 0), TypeError, "`i`: expected int64, found a float"),
        (lambda: PICK(X[:3], 0, 0), ValueError, "`split`"),
    ],
)
def test_a_bad_argument_is_named(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()


def test_python_runs_while_a_kernel_does() -> None:
    @risec.compile
    def spin(state: Any) -> Any:
        x = 0.5
        for _ in range(100_000_000):
            x = 3.7 * x * (1 - x) + state[0]
        return x

    state = np.zeros(1)
    spin.specialise(state)._code  # noqa: B018
    worker, turns = threading.Thread(target=spin, args=[state]), 0
    worker.start()
    while worker.is_alive():
        turns += 1
        worker.join(0.001)
    assert turns > 20


def test_files_and_mlir_load(tmp_path: Path) -> None:
    (tmp_path / "lib.rise").write_text("def twice(x: f32) = 2.0 * x\nstrategy wide = vectorize(twice.x, 4)")
    (tmp_path / "p.rise").write_text('import "lib.rise"\ndef f{n}(xs: Array[n, f32]) = map(twice, xs)')
    kernel = risec.load(tmp_path / "p.rise", strategy="wide")
    assert_same(kernel(xs=X), 2 * X)
    assert "vector<4xf32>" in kernel.mlir
    mlir = """func.func @negate(%a: memref<?xf32>) {
      %zero = arith.constant 0 : index
      %n = memref.dim %a, %zero : memref<?xf32>
      affine.for %i = 0 to %n {
        %x = affine.load %a[%i] : memref<?xf32>
        %y = arith.negf %x : f32
        affine.store %y, %a[%i] : memref<?xf32>
      }
      return
    }"""
    (tmp_path / "p.mlir").write_text(mlir)
    for negate in [risec.parse(mlir), risec.load(tmp_path / "p.mlir")]:
        a = X.copy()
        assert negate(a) is None
        assert_same(a, -X)


def test_a_kernel_shows_its_stages_and_its_term() -> None:
    kernel = risec.compile(lambda a, b: a @ b)
    a = floats(40, 40)
    shown = kernel.specialise(a, a)
    assert_same(risec.parse(kernel.rise, strategy=kernel.strategy)(a, a), kernel(a, a))
    assert risec.parse(kernel.rise, strategy=kernel.strategy).loops == kernel.loops
    kinds = [term.kind for term in kernel.term.walk()]
    assert [kinds.count(kind) for kind in ["generate", "reduce", "mul"]] == [3, 1, 1]
    parameter = kernel.term
    assert (parameter.kind, parameter.text) == ("fun", "a")
    assert [
        each.type for each in parameter.walk() if each.kind == "var" and each.variable == parameter.variable
    ] == ["Array[40, 40, f32]"]
    assert "nest" in [term.kind for term in shown.scheduled_term.walk()]


def test_a_gpu_target_takes_the_same_arguments() -> None:
    @risec.compile(target="vulkan")
    def step(total: Any, xs: Any, k: np.float32) -> Any:
        total += k * xs
        return xs * xs

    total = X.copy()
    assert_same(step(total, X, 2.0), X * X)
    assert_same(total, 3 * X)


def test_it_warns_where_auto_gives_up():
    folds = "".join(f" + reduce(fun(p, q => p * {k}.5 + q), 0.0, row)" for k in range(33))
    kernel = risec.parse(f"def f{{m, n}}(a: Array[m, n, f32]) = a |> map(fun(row => 1.0{folds}))")
    with pytest.warns(RuntimeWarning, match="leaves loop `row`"):
        assert "parallel" not in kernel.loops
