"""Halide pipelines scheduled by hand, for sizes like those of the standard cases."""

from collections.abc import Callable

import halide as hl

import cases
from model import Job, Kernel
from peers.halide_common import TARGET, Sizes, compile_kernel, define, largest, parameters, total

LANES = TARGET.natural_vector_size(hl.Float(32))
REGISTERS = 16 if TARGET.arch == hl.TargetArch.X86 and LANES < 16 else 32
# A register tile: its accumulators take three quarters of the vector registers.
TILE_WIDTH, TILE_ROWS = LANES * REGISTERS // 8, 6

ROUND_UP = hl.TailStrategy.RoundUp
STACK = hl.MemoryType.Stack

x, y, z, xo, yo, xi, yi, task = hl.vars("x y z xo yo xi yi task")


def in_registers(sums: hl.Func, *reduction: hl.RVar) -> None:
    """Unroll a tile of `sums` in x and y, inside its reduction loops."""
    sums.vectorize(x, LANES).unroll(x).unroll(y)
    sums.update().reorder(x, y, *reduction).vectorize(x, LANES).unroll(x).unroll(y)


def across_lanes(f: hl.Func, r: hl.RVar, vectors: int) -> hl.Func:
    """Reduce into `vectors` partial vectors, which are returned, then across them."""
    lane = hl.RVar("lane")
    partial = f.update().split(r, r, lane, vectors * LANES).rfactor(lane, x)
    partial.reorder_storage(x, y).reorder(x, y).vectorize(x)
    partial.update().reorder(x, y, r).vectorize(x)
    f.update().atomic().vectorize(lane)
    return partial


def matmul(size: Sizes, a: hl.ImageParam, b: hl.ImageParam) -> hl.Func:
    """Each task packs a panel of b and sweeps a register tile down it.

    A tile that would cross an edge is shifted inwards.
    """
    k = hl.RDom([(0, size["k"])]).x
    panel = define([x, y], b[x, y])
    sums = total([x, y], a[k, y] * panel[x, k])
    out = define([x, y], sums[x, y])

    out.tile(x, y, task, yo, x, y, TILE_WIDTH, TILE_ROWS).reorder(yo, task)
    out.vectorize(x, LANES).unroll(x).unroll(y).parallel(task)
    panel.compute_at(out, task).vectorize(x, LANES).unroll(x)
    in_registers(sums.compute_at(out, yo), k)
    return out


def gemv(size: Sizes, a: hl.ImageParam, v: hl.ImageParam) -> hl.Func:
    """Four rows at a time share each load of v and keep the prefetchers busy."""
    k = hl.RDom([(0, size["n"])]).x
    sums = total([y], a[k, y] * v[k])
    out = define([y], sums[y])

    out.split(y, task, y, 128).split(y, yo, y, 4).unroll(y).parallel(task)
    partial = across_lanes(sums.compute_at(out, y), k, 2)
    partial.compute_at(out, yo).unroll(y).update().unroll(y)
    return out


def blur(size: Sizes, image: hl.ImageParam) -> hl.Func:
    """The horizontal pass stays in registers, over a column of eight rows."""
    rows = define([x, y], image[x, y] + 2 * image[x + 1, y] + image[x + 2, y])
    out = define([x, y], (rows[x, y] + 2 * rows[x, y + 1] + rows[x, y + 2]) / 16)

    lanes = min(LANES, 8)  # every unaligned 64-byte load straddles two cache lines
    out.split(y, task, y, 96).tile(x, y, xo, yo, x, y, lanes, 8)
    out.vectorize(x).unroll(y).parallel(task)
    rows.compute_at(out, xo).vectorize(x).unroll(y)
    return out


def harris(size: Sizes, rgb: hl.ImageParam) -> hl.Func:
    """Gray and gradients slide down each strip; the box sums stay in registers."""
    weights = (0.299, 0.587, 0.114)
    r, g, b = (hl.f32(w / 12) * rgb[x, y, c] for c, w in enumerate(weights))
    gray = define([x, y], r + g + b)  # includes the Sobel filter's 1 / 12
    dx = define([x, y], gray[x + 2, y] - gray[x, y])
    smooth = define([x, y], gray[x, y] + 2 * gray[x + 1, y] + gray[x + 2, y])
    ix, iy = dx[x, y] + 2 * dx[x, y + 1] + dx[x, y + 2], smooth[x, y + 2] - smooth[x, y]
    gradient = define([x, y], (ix, iy))

    def row_sum(i: int, j: int) -> hl.Expr:
        p, q, r = (gradient[x + n, y][i] * gradient[x + n, y][j] for n in range(3))
        return p + q + r

    rows = define([x, y], (row_sum(0, 0), row_sum(0, 1), row_sum(1, 1)))
    sxx, sxy, syy = (rows[x, y][i] + rows[x, y + 1][i] + rows[x, y + 2][i] for i in range(3))
    trace = sxx + syy
    out = define([x, y], sxx * syy - sxy * sxy - hl.f32(0.04) * trace * trace)

    out.split(y, task, y, 96).split(y, yo, y, 4, ROUND_UP).split(x, xo, x, LANES)
    out.reorder(x, y, xo).vectorize(x).unroll(y).parallel(task)
    rows.compute_at(out, xo).vectorize(x).unroll(y)
    for f in (gray, gradient):
        f.store_at(out, task).compute_at(out, yo).store_in(STACK).align_storage(x, LANES)
    gray.vectorize(x, LANES)
    gradient.tile(x, y, xi, yi, LANES, 2).vectorize(xi).unroll(yi)
    return out


def conv(size: Sizes, image: hl.ImageParam, weights: hl.ImageParam, bias: hl.ImageParam) -> hl.Func:
    """A register tile of channels (x) by pixels (y), on a packed panel of weights."""
    r, (i, j) = hl.RDom([(0, size["ci"]), (0, 3), (0, 3)]), hl.vars("i j")
    panel = define([x, y, i, j], weights[x, y, i, j])
    sums = define([x, y, z], bias[x])
    sums[x, y, z] += panel[x, r.x, r.y, r.z] * image[r.x, y + r.y, z + r.z]
    out = define([x, y, z], hl.max(sums[x, y, z], 0))

    pixels = 14 if REGISTERS == 32 else TILE_ROWS
    out.tile(x, y, task, yo, x, y, 2 * LANES, pixels).reorder(yo, z, task)
    out.vectorize(x, LANES).unroll(x).unroll(y).parallel(z, 14).parallel(task)
    panel.compute_at(out, task).vectorize(x, LANES).unroll(x)
    in_registers(sums.compute_at(out, yo), r.x, r.y, r.z)
    return out


def softmax(size: Sizes, a: hl.ImageParam) -> hl.Func:
    """One row at a time, so that every pass after the first reads the L1 cache."""
    j = hl.RDom([(0, size["n"])]).x
    peak = largest([y], a[j, y])
    e = define([x, y], hl.fast_exp(a[x, y] - peak[y]))
    sums = total([y], e[j, y])
    out = define([x, y], e[x, y] * (1 / sums[y]))

    out.split(y, task, y, 128).vectorize(x, 4 * LANES).parallel(task)
    e.compute_at(out, y).store_in(STACK).vectorize(x, LANES)
    for f in (peak, sums):
        across_lanes(f.compute_at(out, y), j, 4).compute_at(out, y)
    return out


def attention(size: Sizes, q: hl.ImageParam, k: hl.ImageParam, v: hl.ImageParam) -> hl.Func:
    """Each task takes a block of queries (x), one to a lane, so no reduction crosses
    lanes and k and v need no packing. It normalises after the second product.
    """
    d, j = hl.RDom([(0, size["d"])]).x, hl.RDom([(0, size["s"])]).x
    queries = define([x, y, z], q[y, x, z] * cases.ATTENTION_SCALE)
    dots = total([x, y, z], queries[x, d, z] * k[d, y, z])
    scores = define([x, y, z], dots[x, y, z])
    peak = largest([x, z], scores[x, j, z])
    e = define([x, y, z], hl.fast_exp(scores[x, y, z] - peak[x, z]))
    sums = total([x, z], e[x, j, z])
    mixed = total([x, y, z], e[x, j, z] * v[y, j, z])
    result = define([x, y, z], mixed[x, y, z] * (1 / sums[x, z]))
    out = define([x, y, z], result[y, x, z])

    out.split(y, yo, y, TILE_WIDTH).fuse(yo, z, task).vectorize(x, LANES).parallel(task)
    for f in (queries, scores, e, result):
        f.compute_at(out, task).store_in(STACK).vectorize(x, LANES).unroll(x)
    for f, tile, r in ((scores, dots, d), (result, mixed, j)):
        f.split(y, yo, y, TILE_ROWS).unroll(y)
        in_registers(tile.compute_at(f, yo), r)
    for f in (peak, sums):
        f.compute_at(out, task).vectorize(x).update().reorder(x, j).vectorize(x)
    return out


def heat(size: Sizes, initial: hl.ImageParam) -> hl.Func:
    """Overlapping tiles, each taken through all steps while it is in the L2 cache.

    Mirroring the input once equals clamping at every step. All five weights are 0.2,
    so the input is scaled once and a step only adds.
    """
    bounds = [(0, size["w"]), (0, size["h"])]
    mirrored = hl.BoundaryConditions.mirror_image(initial, bounds)
    steps = [define([x, y], mirrored[x, y] * hl.f32(0.2**cases.HEAT_STEPS))]
    for _ in range(cases.HEAT_STEPS):
        u = steps[-1]
        column = u[x, y - 1] + u[x, y] + u[x, y + 1]
        steps.append(define([x, y], column + (u[x - 1, y] + u[x + 1, y])))
    first, *middle, out = steps

    out.tile(x, y, xo, yo, x, y, 256, 128).fuse(xo, yo, task).parallel(task)
    for f in (first, *middle):
        f.compute_at(out, task).store_in(STACK).align_storage(x, LANES)
    first.vectorize(x, LANES, ROUND_UP).partition(y, hl.Partition.Never)
    for f in (*middle, out):
        f.tile(x, y, xi, yi, LANES, 8, ROUND_UP).vectorize(xi).unroll(yi)
    return out


PIPELINES: dict[str, Callable[..., hl.Func]] = {
    f.__name__: f for f in (matmul, gemv, blur, harris, conv, softmax, attention, heat)
}


def build(job: Job) -> Kernel | None:
    if job.case.program not in PIPELINES:
        return None
    params = parameters(job)
    return compile_kernel(job, params, PIPELINES[job.case.program](job.case.sizes, *params))
