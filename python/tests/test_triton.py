import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import triton
import triton.language as tl
from triton import cdiv
from triton.language.extra import libdevice

import risec
from support import assert_same, floats, integers

KERNELS = runpy.run_path(str(Path(__file__).parents[2] / "examples/triton/kernels.py"))


def example(name):
    return risec.from_triton(KERNELS[name])


def guarded(*shape):
    """An array, and the elements on either side of it, which must stay NaN."""
    whole = np.full(np.prod(shape) + 512, np.nan, np.float32)
    return whole[256:-256].reshape(shape), lambda: np.isnan([whole[:256], whole[-256:]]).all()


def test_addition():
    n, add = 300_007, example("add")
    x, y, (out, is_intact) = floats(n), floats(n), guarded(n)
    add[lambda named: (cdiv(n, named["BLOCK"]),)](x, y, out, n, BLOCK=1024, num_warps=4)
    assert np.array_equal(out, x + y) and is_intact()
    assert "parallel" in add.latest.loops


def test_softmax():
    x, (out, is_intact), softmax = floats(301, 781), guarded(301, 781), example("softmax")
    softmax[(301,)](x, out, 781, 781, BLOCK=1024)
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    np.testing.assert_allclose(out, powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)
    assert is_intact() and "parallel" in softmax.latest.loops


def test_layer_normalisation():
    x, gain, bias, (out, is_intact) = floats(301, 781), floats(781), floats(781), guarded(301, 781)
    layer_norm = example("layer_norm")
    layer_norm[(301,)](x, gain, bias, out, 781, 781, 1e-5, BLOCK=256)
    normal = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + np.float32(1e-5))
    assert_same(out, normal * gain + bias)
    assert is_intact() and "parallel" in layer_norm.latest.loops


def test_product():
    m, n, k = 203, 150, 77
    a, b, (c, is_intact), product = floats(m, k), floats(k, n), guarded(m, n), example("product")
    product[cdiv(m, 64), cdiv(n, 64)](a, b, c, m, n, k, ROWS=64, COLUMNS=64, DEPTH=32)
    assert_same(c, a @ b)
    assert is_intact() and "parallel" in product.latest.loops


@triton.jit
def grouped_product(a, b, c, m, n, k, am, ak, bk, bn, BLOCK: tl.constexpr, GROUP: tl.constexpr):
    across, down = tl.cdiv(n, BLOCK), tl.cdiv(m, BLOCK)
    first = tl.program_id(0) // (GROUP * across) * GROUP
    height, within = min(down - first, GROUP), tl.program_id(0) % (GROUP * across)
    lanes = tl.arange(0, BLOCK)
    rows, columns = (first + within % height) * BLOCK + lanes, within // height * BLOCK + lanes
    left = a + (rows % m)[:, None] * am + lanes[None, :] * ak
    right = b + lanes[:, None] * bk + (columns % n)[None, :] * bn
    tile = tl.zeros((BLOCK, BLOCK), dtype=tl.float32)
    for step in range(tl.cdiv(k, BLOCK)):
        rest = k - step * BLOCK
        x = tl.load(left, mask=lanes[None, :] < rest, other=0.0)
        tile += tl.dot(x, tl.load(right, mask=lanes[:, None] < rest, other=0.0))
        left += BLOCK * ak
        right += BLOCK * bk
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], tile.to(tl.float16), mask=inside)


def test_tiles_in_groups_and_a_transposed_operand():
    m, n, k = 75, 50, 41
    a, b = integers(m, k, dtype=np.float16), integers(n, k, dtype=np.float16).T
    c = np.zeros((m, n), np.float16)
    risec.from_triton(grouped_product)[(cdiv(m, 16) * cdiv(n, 16),)](a, b, c, m, n, k, k, 1, 1, k, 16, 2)
    assert np.array_equal(c, a @ b)


@triton.jit
def shift(x, out, by, step, BLOCK: tl.constexpr):
    at = tl.program_id(0) * step + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at + by) + tl.program_id(0))


@pytest.mark.parametrize("by", [-3, 5])
def test_no_access_leaves_its_array(by):
    (x, _), (out, is_intact) = guarded(20), guarded(22)
    x[...] = floats(20)
    risec.from_triton(shift)[(4,)](x, out, by, 8, BLOCK=8)
    assert np.array_equal(out, np.pad(x, 8)[8 + by :][:22] + np.arange(22, dtype=np.float32) // 8)
    assert is_intact()


def test_programs_that_overlap_run_in_order():
    x, out = np.zeros(40_004, np.float32), np.zeros(40_004, np.float32)
    risec.from_triton(shift)[(10_000,)](x, out, 0, 4, BLOCK=8)
    assert np.array_equal(out, np.minimum(np.arange(40_004) // 4, 9_999))


def test_one_array_twice_and_arrays_with_gaps():
    x = floats(16)
    expected, kernel = np.concatenate([x[1:9], x[9:] + 1, np.ones(1, np.float32)]), risec.from_triton(shift)
    kernel[(2,)](x, x, 1, 8, BLOCK=8)
    assert np.array_equal(x, expected)
    with pytest.raises(ValueError, match="`out` is written, and overlaps `x`"):
        kernel[(2,)](x[1:], x[:-1], 1, 8, BLOCK=8)

    table = np.zeros((4, 4), np.float32)
    kernel[(1,)](x, table[:, :2], 0, 16, BLOCK=16)
    assert np.array_equal(table[:, :2], x.reshape(4, 4)[:, :2]) and not table[:, 2:].any()
    with pytest.raises(ValueError, match="`x`.*strides"):
        kernel[(1,)](x[::-1], table, 0, 16, BLOCK=16)


@triton.jit(do_not_specialize=["n"])
def census(x, counts, sums, largest, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at, mask=at < n, other=0)
    tl.atomic_add(counts + values, 1, mask=at < n)
    tl.store(sums + at, tl.cumsum(values, 0), mask=at < n)
    if tl.program_id(0) % 2 == 1:
        return
    tl.store(largest + tl.program_id(0), tl.argmax(values, 0))


def test_atomics_scans_and_a_bound_from_the_call():
    x, kernel = integers(64, low=0), risec.from_triton(census)
    for n in [64, 41]:
        counts, sums, largest = (np.zeros(length, np.int32) for length in [10, 64, 4])
        kernel[(4,)](x, counts, sums, largest, n, BLOCK=16)
        seen = np.where(np.arange(64) < n, x, 0).reshape(4, 16)
        assert np.array_equal(counts, np.bincount(x[:n], minlength=10))
        assert np.array_equal(sums[:n], seen.cumsum(axis=1).ravel()[:n]) and not sums[n:].any()
        assert np.array_equal(largest, seen.argmax(axis=1) * [1, 0, 1, 0])
    assert len(kernel._kernels) == 1


@triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 16})], key=["n"])
@triton.heuristics({"HAS_BIAS": lambda named: named["bias"] is not None})
@triton.jit
def positive(x, bias, out, n, BLOCK: tl.constexpr, HAS_BIAS: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at, mask=at < n)
    if HAS_BIAS:
        values -= tl.load(bias)
    tl.store(out + at, values > 100, mask=at < n)


def test_constants_specialise_it():
    x, out = integers(21, low=0, high=256, dtype=np.uint8), np.zeros(21, bool)
    launch = risec.from_triton(positive)[lambda named: (cdiv(21, named["BLOCK"]),)]
    launch(x, None, out, 21)
    assert np.array_equal(out, x > 100)
    launch(x, np.array([50], np.uint8), out, 21)
    assert np.array_equal(out, x - np.uint8(50) > 100)


def test_a_compiled_function_launches_one():
    layer_norm = example("layer_norm")

    def block(x, gain, epsilon):
        rows, n = x.shape
        out = np.empty_like(x)
        layer_norm[(rows,)](x * 2, gain, np.zeros(n, np.float32), out, n, n, epsilon, BLOCK=16)
        return out + x

    x, gain = floats(9, 37), floats(37)
    assert_same(risec.compile(block)(x, gain, 0.5), block(x, gain, 0.5))
    with pytest.raises(risec.CompileError, match="row-major"):
        risec.compile(lambda x, gain: layer_norm[(9,)](x.T, gain, gain, x.copy(), 37, 37, 0.5, 16))(x, gain)


@triton.jit
def powers_and_sums(x, sums, n, BLOCK: tl.constexpr):
    at, inside = tl.program_id(0) * n + tl.arange(0, BLOCK), tl.arange(0, BLOCK) < n
    powers = tl.exp2(tl.load(x + at, mask=inside, other=-float("inf")))
    tl.store(x + at, powers, mask=inside)
    tl.store(sums + tl.program_id(0), tl.sum(powers))


def test_a_grid_with_two_outputs_is_a_map():
    x, sums, kernel = floats(700, 100), np.zeros(700, np.float32), risec.from_triton(powers_and_sums)
    expected = np.exp2(x)
    kernel[(700,)](x, sums, 100, BLOCK=128)
    assert_same((x, sums), (expected, expected.sum(axis=1)))
    assert "fold" not in kernel.latest.loops.split("parallel")[0]


@triton.jit
def each(x, out, F: tl.constexpr):
    tl.store(out + tl.arange(0, 16), F(tl.load(x + tl.arange(0, 16))))


@triton.jit
def turned(x):
    even, odd = tl.split(tl.reshape(x, (8, 2)))
    return tl.interleave(odd, even)


@triton.jit
def gathered(x):
    return tl.gather(x, tl.arange(0, 16) * 7 % 16, 0)


@triton.jit
def classified(x):
    return libdevice.isnan(x) + 2 * libdevice.isinf(x) + 4 * libdevice.signbit(x)


@triton.jit
def limited(x):
    return libdevice.rint(tl.clamp(x, -3.0, 3.0))


@triton.jit
def power_of_two(x):
    return tl.exp2(x)


@triton.jit
def high_half(x):
    return tl.umulhi(x.to(tl.uint32, bitcast=True), 77)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (turned, lambda x: x.reshape(8, 2)[:, ::-1].ravel()),
        (gathered, lambda x: x[np.arange(16) * 7 % 16]),
        (classified, lambda x: np.isnan(x) + 2 * np.isinf(x) + 4 * np.signbit(x)),
        (limited, lambda x: np.rint(np.fmin(np.fmax(x, -3), 3))),
        (power_of_two, np.exp2),
        (high_half, lambda x: x.view(np.uint32).astype(np.uint64) * 77 >> 32),
    ],
)
def test_operations_on_blocks(function, reference):
    edges = [np.nan, np.inf, -np.inf, -0.0, 127.9, 128, -126, -140, -200]
    x, out = np.array([*edges, 0.5, 1.5, 2.5, -1.25, 3, 77.7, -99.9], np.float32), np.zeros(16, np.float32)
    risec.from_triton(each)[(1,)](x, out, function)
    np.testing.assert_allclose(out, reference(x), rtol=4 * np.finfo(np.float32).eps)


@triton.jit
def locked_total(x, total, lock, m, n):
    tile = tl.make_tensor_descriptor(x, [m, n], [n, 1], [8, 16]).load([tl.program_id(0) * 8, 0])
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total, tl.load(total) + tl.sum(tile))
    tl.atomic_cas(lock + 1, 5, 6)
    tl.atomic_xchg(lock, 0)


def test_a_descriptor_and_a_lock():
    x, total, lock = integers(21, 12), np.zeros(1, np.int32), np.array([0, 4], np.int32)
    risec.from_triton(locked_total)[(3,)](x, total, lock, 21, 12)
    assert total == x.sum() and lock.tolist() == [0, 4]


@triton.jit
def truncates(x):
    tl.store(x, 1.0)
    tl.store(x + 1, tl.load(x + 2).to(tl.float16, fp_downcast_rounding="rtz"))


@triton.jit
def prints(x):
    tl.store(x, 1.0)
    tl.device_print("x", tl.load(x))


@triton.jit
def odd_block(x):
    tl.store(x, 1.0)
    tl.store(x + tl.arange(0, 3), 1.0)


@pytest.mark.parametrize(
    ("kernel", "cause"), [(prints, "tt.print"), (truncates, "tt.fp_to_fp"), (odd_block, "power of 2")]
)
def test_an_error_has_its_line(kernel, cause):
    with pytest.raises(risec.CompileError, match=cause) as caught:
        risec.from_triton(kernel)[(1,)](floats(4))
    assert (caught.value.filename, caught.value.lineno) == (__file__, kernel.fn.__code__.co_firstlineno + 3)


@triton.jit
def wrong_axis(x):
    tl.store(x, 1.0)
    tl.store(x, tl.sum(tl.arange(0, 4), axis=3))


@triton.jit
def calls(x, HELPER: tl.constexpr):
    HELPER(x)


@pytest.mark.parametrize("helper", [prints, odd_block, wrong_axis])
def test_an_error_in_a_helper_has_its_line_and_the_caller(helper):
    with pytest.raises(risec.CompileError, match=r"called from\n.*\n +HELPER\(x\)\n *\^+$") as caught:
        risec.from_triton(calls)[(1,)](floats(4), helper)
    assert (caught.value.filename, caught.value.lineno) == (__file__, helper.fn.__code__.co_firstlineno + 3)


@triton.jit
def brain_float(x, value: tl.bfloat16):
    tl.store(x, value)


def test_bad_launches():
    add, x = example("add"), floats(8)
    with pytest.raises(TypeError, match="triton.jit"):
        risec.from_triton(len)
    with pytest.raises(TypeError, match="grid"):
        add[1](x, x, x, 8, BLOCK=8)
    with pytest.raises(TypeError, match="grid"):
        add[(8 / 8,)](x, x, x, 8, BLOCK=8)
    with pytest.raises(TypeError, match="`n`.*tuple"):
        add[(1,)](x, x, x, x.shape, BLOCK=8)
    with pytest.raises(TypeError, match="`value`.*bf16"):
        risec.from_triton(brain_float)[(1,)](x, 0.1)
    with pytest.raises(TypeError, match="BLOCK"):
        add[(1,)](x, x, x, 8)
    with pytest.raises(ValueError, match="`out` is written"):
        add[(1,)](x, x, np.frombuffer(bytes(32), np.float32), 8, BLOCK=8)


def test_without_triton():
    script = """
import sys; sys.modules["triton"] = None
import risec
assert risec.parse("def f(x: i32) = x + 1", strategy="naive")(1) == 2
risec.from_triton(None)
"""
    errors = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    ).stderr
    assert errors.splitlines()[-1].endswith("pip install 'risec[triton]'")
