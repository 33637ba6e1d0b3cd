"""Plain Halide algorithms for the wide cases, left to the autoscheduler."""

from collections.abc import Callable
from typing import TypeAlias

import halide as hl

from peers.halide_common import Sizes, define, total
from wide_cases import EPSILON, GAUSSIAN, GELU, LUMA, SHIFT

Image: TypeAlias = hl.ImageParam

x, y, z, n = hl.vars("x y z n")


def over(extent: int) -> hl.RVar:
    return hl.RDom([(0, extent)]).x


def layernorm(size: Sizes, a: Image, gain: Image, bias: Image) -> hl.Func:
    j = over(size["n"])
    mean = define([y], total([y], a[j, y])[y] / size["n"])
    centred = define([x, y], a[x, y] - mean[y])
    variance = total([y], centred[j, y] * centred[j, y])[y] / size["n"]
    scale = define([y], 1 / hl.sqrt(variance + hl.f32(EPSILON)))
    return define([x, y], centred[x, y] * scale[y] * gain[x] + bias[x])


def batchnorm(size: Sizes, a: Image, gain: Image, bias: Image) -> hl.Func:
    """Sums down the columns first: the autoscheduler does not vectorise along a reduction."""
    r, j = hl.RDom([(0, size["h"]), (0, size["n"])]), over(size["w"])

    def channel_mean(term: hl.Expr) -> hl.Func:
        sums = total([z], total([x, z], term)[j, z])
        return define([z], sums[z] / (size["n"] * size["h"] * size["w"]))

    mean = channel_mean(a[x, r.x, z, r.y])
    centred = define([x, y, z, n], a[x, y, z, n] - mean[z])
    variance = channel_mean(centred[x, r.x, z, r.y] * centred[x, r.x, z, r.y])
    scale = define([z], gain[z] / hl.sqrt(variance[z] + hl.f32(EPSILON)))
    return define([x, y, z, n], hl.max(centred[x, y, z, n] * scale[z] + bias[z], 0))


def batch_matmul(size: Sizes, a: Image, b: Image) -> hl.Func:
    k = over(size["k"])
    return define([x, y, z], total([x, y, z], a[k, y, z] * b[x, k, z])[x, y, z])


def linear_gelu(size: Sizes, a: Image, weights: Image, bias: Image) -> hl.Func:
    """GELU through `fast_exp`, since Halide's `tanh` is a scalar call."""
    k, transposed = over(size["k"]), define([x, y], weights[y, x])
    v = total([x, y], a[k, y] * transposed[x, k])[x, y] + bias[x]
    u = hl.f32(GELU[0]) * (v + hl.f32(GELU[1]) * v * v * v)
    return define([x, y], v / (1 + hl.fast_exp(-2 * u)))


def covariance(size: Sizes, a: Image, b: Image) -> hl.Func:
    k = over(size["n"])

    def centred(data: Image) -> hl.Func:
        mean = define([x], total([x], data[x, k])[x] / size["n"])
        return define([x, y], data[x, y] - mean[x])

    return define([x, y], total([x, y], centred(a)[y, k] * centred(b)[x, k])[x, y] / (size["n"] - 1))


def block_dct(size: Sizes, blocks: Image, basis: Image) -> hl.Func:
    transposed = define([x, y], basis[y, x])
    half = define([x, y, z], sum(basis[k, y] * blocks[x, k, z] for k in range(8)))
    return define([x, y, z], sum(half[k, y, z] * transposed[x, k] for k in range(8)))


def skinny(size: Sizes, a: Image, weights: Image) -> hl.Func:
    k = over(size["k"])
    return define([x, y], total([x, y], a[k, y] * weights[x, k])[x, y])


def maxpool(size: Sizes, a: Image) -> hl.Func:
    rows = define([x, y, z], hl.max(*(a[x, 2 * y + i, z] for i in range(3))))
    return define([x, y, z], hl.max(*(rows[2 * x + i, y, z] for i in range(3))))


def strided_conv(size: Sizes, a: Image, filters: Image) -> hl.Func:
    r = hl.RDom([(0, 3), (0, 3), (0, size["ci"])])
    sums = total([x, y, z], filters[r.x, r.y, r.z, z] * a[2 * x + r.x, 2 * y + r.y, r.z])
    return define([x, y, z], sums[x, y, z])


def depthwise(size: Sizes, a: Image, weights: Image) -> hl.Func:
    inside = (x >= 0) & (x < size["w"]) & (y >= 0) & (y < size["h"])
    nearest = a[z, hl.clamp(x, 0, size["w"] - 1), hl.clamp(y, 0, size["h"] - 1)]
    padded = define([z, x, y], hl.select(inside, nearest, hl.f32(0)))
    taps = (padded[z, x + j - 1, y + i - 1] * weights[z, j, i] for i in range(3) for j in range(3))
    return define([z, x, y], hl.clamp(sum(taps), 0, 6))


def neighbours(u: Image | hl.Func, halo: int, distance: int) -> hl.Expr:
    a, b, c = x + halo, y + halo, z + halo
    return sum(u[a + d, b, c] + u[a, b + d, c] + u[a, b, c + d] for d in (-distance, distance))


def jacobi3d(size: Sizes, u: Image) -> hl.Func:
    once = define([x, y, z], neighbours(u, 1, 1) * hl.f64(1 / 6))
    return define([x, y, z], neighbours(once, 1, 1) * hl.f64(1 / 6))


def wave3d(size: Sizes, now: Image, before: Image, speed: Image) -> hl.Func:
    u, c = now[x + 2, y + 2, z + 2], speed[x, y, z]
    laplacian = hl.f32(4 / 3) * neighbours(now, 2, 1) - neighbours(now, 2, 2) / 12 - 7.5 * u
    return define([x, y, z], 2 * u - before[x, y, z] + c * c * laplacian)


def edges(size: Sizes, rgb: Image) -> hl.Func:
    gray = define([x, y], hl.i16(sum(hl.u16(rgb[c, x, y]) * w for c, w in enumerate(LUMA)) >> 8))
    dx = define([x, y], gray[x + 2, y] - gray[x, y])
    dy = define([x, y], gray[x, y + 2] - gray[x, y])
    gx, gy = dx[x, y] + 2 * dx[x, y + 1] + dx[x, y + 2], dy[x, y] + 2 * dy[x + 1, y] + dy[x + 2, y]
    return define([x, y], hl.u8_sat(hl.abs(gx) + hl.abs(gy)))


def sharpen(size: Sizes, image: Image) -> hl.Func:
    padded = hl.BoundaryConditions.repeat_edge(image, [(0, size["w"]), (0, size["h"])])
    down = define([x, y], sum(hl.u16(padded[x, y + i - 2]) * w for i, w in enumerate(GAUSSIAN)))
    blurred = sum(down[x + i - 2, y] * w for i, w in enumerate(GAUSSIAN))
    return define([x, y], hl.u8_sat(2 * hl.i16(image[x, y]) - hl.i16((blurred + 128) >> 8)))


def row_norms(size: Sizes, a: Image) -> hl.Func:
    j = over(size["n"])
    return define([y], hl.sqrt(total([y], a[j, y] * a[j, y])[y]))


def column_range(size: Sizes, a: Image) -> hl.Func:
    i = over(size["m"])
    ends = define([x], (hl.Float(32).min(), hl.Float(32).max()))
    ends[x] = (hl.max(ends[x][0], a[x, i]), hl.min(ends[x][1], a[x, i]))
    return define([x], ends[x][0] - ends[x][1])


def mean_pool(size: Sizes, a: Image) -> hl.Func:
    return define([x, y], total([x, y], a[x, over(size["tokens"]), y])[x, y] / size["tokens"])


def transposition(size: Sizes, a: Image) -> hl.Func:
    return define([x, y], a[y, x])


def dense_i8(size: Sizes, a: Image, weights: Image, bias: Image) -> hl.Func:
    k = over(size["k"])
    sums = total([x, y], hl.i32(a[k, y]) * hl.i32(weights[x, k]))
    return define([x, y], hl.i8_sat((sums[x, y] + bias[x] + 2 ** (SHIFT - 1)) >> SHIFT))


def cityblock(size: Sizes, xs: Image, ys: Image) -> hl.Func:
    k, transposed = over(size["d"]), define([x, y], ys[y, x])
    return define([x, y], total([x, y], hl.abs(xs[k, y] - transposed[x, k]))[x, y])


ALGORITHMS: list[Callable[..., hl.Func]] = [
    *(layernorm, batchnorm, batch_matmul, linear_gelu, covariance, block_dct, skinny, maxpool),
    *(strided_conv, depthwise, jacobi3d, wave3d, edges, sharpen, row_norms, column_range, mean_pool),
    *(transposition, dense_i8, cityblock),
]
