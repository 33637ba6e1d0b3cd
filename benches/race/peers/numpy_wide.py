"""NumPy on the wide cases."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

import wide_cases
from model import Job, aligned
from peers.numpy_common import Run, in_strips, product


def formula_in_strips(height: int, cut: int = 1) -> Callable[[Job], Run]:
    """The case's formula on strips of its first `cut` inputs, each with its halo, and the others whole."""

    def build(job: Job) -> Run:
        def strip(start: int, stop: int) -> None:
            parts = [x[start : stop + len(x) - len(job.out)] for x in job.inputs[:cut]]
            job.out[start:stop] = job.case.formula(np, *parts, *job.inputs[cut:])

        return in_strips(job, height, strip)

    return build


def shares(job: Job) -> int:
    """The height of strips that give each thread one."""
    return -(-len(job.out) // job.threads)


def layernorm(job: Job) -> Run:
    x, gain, bias = job.inputs

    def strip(start: int, stop: int) -> None:
        rows, out = x[start:stop], job.out[start:stop]
        np.subtract(rows, rows.mean(1, keepdims=True), out=out)
        out *= (1 / np.sqrt(np.vecdot(out, out) / len(gain) + wide_cases.EPSILON))[:, None]
        out *= gain
        out += bias

    return in_strips(job, 128, strip)


def batchnorm(job: Job) -> Run:
    """A few channels at a time, so that the later passes find them in cache."""
    x, gain, bias = job.inputs
    x, result = x.reshape(*x.shape[:2], -1), job.out.reshape(*x.shape[:2], -1)
    pool, count = ThreadPoolExecutor(job.threads), x.size // len(gain)

    def group(channels: slice) -> None:
        part, out = x[:, channels], result[:, channels]
        np.subtract(part, part.mean((0, 2), keepdims=True), out=out)
        out *= (gain[channels] / np.sqrt(np.vecdot(out, out).sum(0) / count + wide_cases.EPSILON))[:, None]
        out += bias[channels, None]
        np.maximum(out, 0, out=out)

    groups = [slice(c, c + 8) for c in range(0, len(gain), 8)]
    return lambda: list(pool.map(group, groups))


def batch_matmul(job: Job) -> Run:
    """The products are too small to share, so each thread takes whole ones."""
    a, b = job.inputs
    threadpool_limits(1, "blas")
    return in_strips(job, shares(job), lambda i, j: np.matmul(a[i:j], b[i:j], out=job.out[i:j]))


def block_dct(job: Job) -> Run:
    """One large product with the Kronecker square of the basis beats many small ones."""
    blocks, basis = job.inputs
    flat, out = blocks.reshape(len(blocks), -1), job.out.reshape(len(blocks), -1)
    return lambda: np.matmul(flat, np.kron(basis, basis).T, out=out)


def strided_conv(job: Job) -> Run:
    """One GEMM on a copy that lists each pixel's window (im2col)."""
    x, filters = job.inputs
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))[:, ::2, ::2]
    windows = windows.transpose(0, 3, 4, 1, 2)
    columns, out = aligned(windows.shape), job.out.reshape(len(filters), -1)

    def run() -> None:
        columns[...] = windows
        np.matmul(filters.reshape(len(filters), -1), columns.reshape(-1, out.shape[1]), out=out)

    return run


def depthwise(job: Job) -> Run:
    """Weights repeated along a row make each tap one long loop."""
    x, weights = job.inputs

    def strip(start: int, stop: int) -> None:
        edges = (int(start == 0), int(stop == len(x)))
        padded = np.pad(x[max(start - 1, 0) : stop + 1], (edges, (1, 1), (0, 0)))
        repeated = np.repeat(weights[:, :, None], x.shape[1], axis=2)
        job.out[start:stop] = wide_cases.depthwise_interior(np, padded, repeated)

    return in_strips(job, 8, strip)


def sharpen(job: Job) -> Run:
    (image,) = job.inputs

    def strip(start: int, stop: int) -> None:
        edges = (max(2 - start, 0), max(stop + 2 - len(image), 0))
        padded = np.pad(image[max(start - 2, 0) : stop + 2], (edges, (2, 2)), mode="edge")
        job.out[start:stop] = wide_cases.sharpen_interior(np, padded)

    return in_strips(job, 48, strip)


def row_norms(job: Job) -> Run:
    def strip(start: int, stop: int) -> None:
        rows = job.inputs[0][start:stop]
        np.sqrt(np.vecdot(rows, rows), out=job.out[start:stop])

    return in_strips(job, shares(job), strip)


def column_range(job: Job) -> Run:
    pool, strips = ThreadPoolExecutor(job.threads), np.array_split(job.inputs[0], 20)

    def run() -> None:
        highs, lows = zip(*pool.map(lambda rows: (rows.max(0), rows.min(0)), strips), strict=True)
        np.subtract(np.max(highs, 0), np.min(lows, 0), out=job.out)

    return run


def mean_pool(job: Job) -> Run:
    """A product with a constant vector is faster than `mean`."""
    (x,) = job.inputs
    weights = np.full(x.shape[1], 1 / x.shape[1], np.float32)
    threadpool_limits(1, "blas")
    return in_strips(job, shares(job), lambda i, j: np.matmul(weights, x[i:j], out=job.out[i:j]))


def transposition(job: Job) -> Run:
    (x,) = job.inputs

    def strip(start: int, stop: int) -> None:
        for row in range(0, len(x), 64):
            job.out[start:stop, row : row + 64] = x[row : row + 64, start:stop].T

    return in_strips(job, 512, strip)


def dense_i8(job: Job) -> Run:
    """NumPy has no fast integer product. Sums of up to 1024 terms are exact in float32."""
    x, weights, bias = job.inputs

    def run() -> None:
        totals = x.astype(np.float32) @ weights.astype(np.float32)
        job.out[...] = wide_cases.requantise(np, totals.astype(np.int32), bias)

    return run


def cityblock(job: Job) -> Run:
    """One coordinate at a time, so that no array has three dimensions."""
    xs, ys = job.inputs

    def strip(start: int, stop: int) -> None:
        out = job.out[start:stop]
        out.fill(0)
        gap = np.empty_like(out)
        for x, y in zip(xs[start:stop].T, ys.T.copy(), strict=True):
            out += np.abs(np.subtract(x[:, None], y, out=gap), out=gap)

    return in_strips(job, 100, strip)


TUNED: dict[str, Callable[[Job], Run]] = {
    "layernorm": layernorm,
    "batchnorm": batchnorm,
    "batch_matmul": batch_matmul,
    "block_dct": block_dct,
    "skinny": product,
    "maxpool": formula_in_strips(16),
    "strided_conv": strided_conv,
    "depthwise": depthwise,
    "jacobi3d": formula_in_strips(10),
    "wave3d": formula_in_strips(4, cut=3),
    "edges": formula_in_strips(90),
    "sharpen": sharpen,
    "row_norms": row_norms,
    "column_range": column_range,
    "mean_pool": mean_pool,
    "transposition": transposition,
    "dense_i8": dense_i8,
    "cityblock": cityblock,
}
