"""What cannot be compiled is refused at its line. Each case marks that line with the message."""

import contextlib
import datetime
import inspect
import itertools
import math
import random
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import risec
from risec._trace import iteration
from support import Function, floats

CONSTANT = np.zeros(100)


def statement(a: Any) -> Any:
    with contextlib.nullcontext():  # kind of statement (With)
        return a


def function(a: Any) -> Any:
    b = a + 1
    return np.sort(b)  # `numpy.sort` is not supported


def shapes(a: Any) -> Any:
    return a + a[1:]  # cannot be broadcast


def bounds(a: Any) -> None:
    for i in range(100):
        a[i] = a[i + 1]  # index 100 is out of bounds


def length_from_data(a: Any) -> Any:
    return np.zeros(int(a[0]))  # needed at compile time


def varying_slice(a: Any) -> None:
    for i in range(1, 100):
        a[i] = a[:i].max()  # a slice whose length varies takes only


def growing_list(a: Any) -> Any:
    seen = []
    for x in a:
        if x > 0:
            seen.append(1)  # a list from outside cannot be changed
    return len(seen)


def shape_from_branch(a: Any) -> Any:
    if a[0] > 0:
        a = a[1:]
    return a  # the shape of `a` depends on a branch


def uncertain_alias(a: Any) -> Any:
    b, c = a.copy(), a.copy()
    either = b if a[0] > 0 else c
    either[0] = 1
    return b.sum()  # may share memory


def constant(a: Any) -> None:
    CONSTANT[0] = a[0]  # this array is a constant


def mask(a: Any) -> Any:
    return a[a > 0]  # depends on the data


def lists(a: Any) -> Any:
    return [x + 1 for x in a] * 2  # a comprehension is a list


def raising(a: Any) -> Any:
    if a[0] > 0:
        raise ValueError  # cannot raise an exception
    return a


def narrowing(a: Any) -> Any:
    b = a.astype(np.int32)
    b += a  # cannot store a result of type float64
    return b


def monte_carlo(a: Any) -> None:
    for i in range(100):
        a[i] = random.random()  # would be the same in every call


def noise(a: Any) -> Any:
    return a + np.random.default_rng().normal(size=100)  # would be the same in every call


def hidden_noise(a: Any) -> Any:
    return a + HELPERS["draw"](100)  # would be the same in every call


def key(a: Any) -> Any:
    return {1.0: 2.0}.get(a[0], 0.0)  # needed at compile time


def chosen_row(a: Any) -> None:
    (a[:50], a[50:])[int(a[0] > 0)][0] = 1  # cannot be written


def listed_rows(a: Any) -> Any:
    rows = [a[i : i + 2] for i in range(99)]
    a[0] = 1
    return rows[0]  # may share memory


def first_positive(b: Any, c: Any) -> Any:
    if b[0] > 0:
        return b
    return c


def uncertain_result(a: Any) -> Any:
    b, c = a.copy(), a.copy()
    first_positive(b, c)[0] = 1
    return b  # may share memory


def running_total(a: Any) -> Any:
    total = 0
    return np.array([total := total + x for x in a])  # not supported in a comprehension


def signed_power(a: Any) -> Any:
    return 2 ** int(a[0])  # depends on the exponent's sign


def identity(a: Any) -> Any:
    return (a[0] > 0) is True  # `is` cannot test


def text(a: Any) -> Any:
    return len(f"{a[0]}")  # has no text


def gamma(a: Any) -> Any:
    return math.gamma(a[0])  # `math.gamma` is not supported


def digits(a: Any) -> Any:
    return len(str(int(a[0])))  # has no text


def formatted(a: Any) -> Any:
    return len(format(a[0]))  # has no text


def chosen_identity(a: Any) -> Any:
    b, c = a.copy(), a.copy()
    return (b if a[0] > 0 else c) is b  # whether these are one array


def chosen_list(a: Any) -> Any:
    items = [x + 1 for x in a] if a[0] > 0 else [-x for x in a]
    return items * 2  # a comprehension is a list


def masked_constant(a: Any) -> Any:
    return a + MASKED  # its mask would be ignored


def matrix_constant(a: Any) -> Any:
    return a.reshape(10, 10) * MATRIX  # its own arithmetic would be ignored


def negative_power(a: Any) -> Any:
    return a.astype(int) ** -1  # has no negative power


def negative_length(a: Any) -> Any:
    return np.tile(a, -1)  # cannot have a negative length


def listed_bounds(a: Any) -> Any:
    return a[[0, 100]]  # index 100 is out of bounds


def parted_indices(a: Any) -> Any:
    return a.reshape(4, 5, 5)[:, [0, 1], ..., [1, 0]]  # must stand next to each other


def reinterpreted(a: Any) -> Any:
    return a.view(np.int32)  # `.view` of an array is not supported


def clock(a: Any) -> Any:
    return a + datetime.datetime.now(datetime.UTC).second  # would be the same in every call


def two_masks(a: Any) -> None:
    a[a > 0] = a[a > 1]  # all under one mask


def mask_of_another_view(a: Any) -> Any:
    return (a[a > 0] * a[a[::-1] > 0]).sum()  # all under one mask


def stale_mask(a: Any) -> None:
    kept = a[a > 0]
    a[0] = 1
    a[a > 0] = kept  # all under one mask


def constant_written_by_numpy(a: Any) -> Any:
    weights = np.hanning(100)
    for _ in a:
        np.add(weights, 1, out=weights)  # cannot be written in a loop
    return a * weights


def constant_written_in_a_branch(a: Any) -> Any:
    weights = np.identity(100)
    if a[0] > 0:
        np.fill_diagonal(weights, 5)  # cannot be written in a loop or a branch
    return a @ weights


def logged(a: Any) -> None:
    LOG["sums"].append(a.sum())  # cannot leave a value in a list


def remembered(a: Any) -> None:
    LOG["last"] = a[0]  # cannot leave a value in a dict


def counts_in_a_list(a: Any) -> Any:
    counts = [0] * 3
    counts[int(a[0])] += 1  # make it with np.array
    return counts


def keyword(a: Any) -> Any:
    return a.sum(where=a > 0)  # `sum` is not supported with `where=`


def positions(a: Any) -> Any:
    return np.where(a > 0)  # `where` is not supported with these arguments


def dictionary(a: Any) -> Any:
    return {"a": a}  # found dict


def asserted(a: Any) -> None:
    assert a[0] < 9  # cannot raise an exception


def imaginary(a: Any) -> Any:
    return abs(complex(a[0], a[1]))  # complex numbers are not supported


def negative_identity(a: Any) -> Any:
    return np.eye(-1)  # negative length


def negative_count(a: Any) -> Any:
    return np.linspace(a[0], 1, -1)  # negative length


LOG: dict[str, Any] = {"sums": []}
MASKED, MATRIX = np.ma.array(CONSTANT, mask=True), CONSTANT.reshape(10, 10).view(np.matrix)
HELPERS = {"draw": lambda n: np.random.rand(n)}
CASES = [
    each for each in list(globals().values()) if inspect.isfunction(each) and "#" in inspect.getsource(each)
]


@pytest.mark.parametrize("case", CASES)
def test_the_error_points_at_the_line(case: Function) -> None:
    lines, first = inspect.getsourcelines(case)
    ((offset, line),) = ((offset, line) for offset, line in enumerate(lines) if "#" in line)
    with pytest.raises(risec.CompileError) as caught:
        risec.compile(case)(floats(100))
    assert line.partition("# ")[2].strip() in str(caught.value).splitlines()[0]
    assert (caught.value.filename, caught.value.lineno) == (__file__, first + offset)


def test_the_error_shows_the_calls_that_led_to_it() -> None:
    with pytest.raises(risec.CompileError, match=r"(?s)np\.sort\(b\).*\^{10}\ncalled from.*function\(a\)"):
        risec.compile(lambda a: function(a) * 2)(floats(3))


def test_a_length_from_an_argument_suggests_a_template() -> None:
    with pytest.raises(risec.CompileError, match="each value of `n`, make it keyword-only"):
        risec.compile(lambda a, n: a[:n])(floats(3), 2)


def test_a_loop_without_end_is_not_unrolled_for_ever(monkeypatch: pytest.MonkeyPatch) -> None:
    def first_positive(a: Any) -> Any:
        for i in itertools.cycle(range(3)):
            if a[i] > 0:
                break
        return i

    monkeypatch.setattr(iteration, "_MAX_OPERATIONS", 50)
    with pytest.raises(risec.CompileError, match="unrolls to over 50 operations"):
        risec.compile(first_positive)(floats(3))


def test_a_function_without_source_can_still_use_arrays() -> None:
    assert risec.compile(eval("lambda a: (a * a).sum()"))(np.arange(4)) == 14
    with pytest.raises(risec.CompileError, match="no source"):
        risec.compile(eval("lambda a: a if a[0] else -a"))(np.arange(4))


def test_a_helper_is_compiled_as_it_was_loaded(tmp_path: Path) -> None:
    text = "def scaled(a):\n    return a * 2\ndef positive(x):\n    return x if x > 0 else 0\n"
    (path := tmp_path / "edited.py").write_text(text)
    helpers = runpy.run_path(str(path))
    path.write_text(text.replace("* 2", "* 3"))
    assert risec.compile(lambda a: helpers["scaled"](helpers["positive"](a)))(5) == 10


def test_faults_in_rise_and_in_options_have_their_place() -> None:
    with pytest.raises(risec.CompileError, match=r"<source>:1:\d+"):
        risec.parse("def f(x: f32) = x + y")
    with pytest.raises(risec.CompileError, match="nowhere"):
        risec.compile(lambda a: a + 1, strategy="split(nowhere, 2)")(floats(3))
    with pytest.raises(ValueError, match="unknown target `z80`"):
        risec.parse("def f(x: f32) = x", target="z80")
    with pytest.raises(FileNotFoundError):
        risec.load("absent.rise")
