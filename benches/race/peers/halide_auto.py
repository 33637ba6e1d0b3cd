"""Plain Halide algorithms, scheduled by the Adams2019 autoscheduler."""

import time
from collections.abc import Callable
from pathlib import Path

import halide as hl

import cases
from model import Job, Kernel
from peers import halide_wide
from peers.halide_common import (
    TARGET,
    Sizes,
    compile_kernel,
    define,
    fix_layout,
    largest,
    parameters,
    total,
)

x, y, z = hl.vars("x y z")


def matmul(size: Sizes, a: hl.ImageParam, b: hl.ImageParam) -> hl.Func:
    k = hl.RDom([(0, size["k"])]).x
    return define([x, y], total([x, y], a[k, y] * b[x, k])[x, y])


def gemv(size: Sizes, a: hl.ImageParam, v: hl.ImageParam) -> hl.Func:
    k = hl.RDom([(0, size["n"])]).x
    return define([y], total([y], a[k, y] * v[k])[y])


def blur(size: Sizes, image: hl.ImageParam) -> hl.Func:
    f = define([x, y], image[x, y] + 2 * image[x + 1, y] + image[x + 2, y])
    return define([x, y], (f[x, y] + 2 * f[x, y + 1] + f[x, y + 2]) / 16)


def harris(size: Sizes, rgb: hl.ImageParam) -> hl.Func:
    def box(term: hl.Expr) -> hl.Expr:
        p = define([x, y], term)
        row = define([x, y], p[x, y] + p[x + 1, y] + p[x + 2, y])
        return define([x, y], row[x, y] + row[x, y + 1] + row[x, y + 2])[x, y]

    r, g, b = (hl.f32(w) * rgb[x, y, c] for c, w in enumerate((0.299, 0.587, 0.114)))
    gray = define([x, y], r + g + b)
    dx = define([x, y], gray[x + 2, y] - gray[x, y])
    dy = define([x, y], gray[x, y + 2] - gray[x, y])
    ix = define([x, y], (dx[x, y] + 2 * dx[x, y + 1] + dx[x, y + 2]) / 12)[x, y]
    iy = define([x, y], (dy[x, y] + 2 * dy[x + 1, y] + dy[x + 2, y]) / 12)[x, y]
    sxx, sxy, syy = box(ix * ix), box(ix * iy), box(iy * iy)
    trace = sxx + syy
    return define([x, y], sxx * syy - sxy * sxy - hl.f32(0.04) * trace * trace)


def conv(size: Sizes, image: hl.ImageParam, weights: hl.ImageParam, bias: hl.ImageParam) -> hl.Func:
    r = hl.RDom([(0, size["ci"]), (0, 3), (0, 3)])
    sums = total([z, x, y], weights[z, r.x, r.y, r.z] * image[r.x, x + r.y, y + r.z])
    return define([z, x, y], hl.max(sums[z, x, y] + bias[z], 0))


def softmax(size: Sizes, a: hl.ImageParam) -> hl.Func:
    j = hl.RDom([(0, size["n"])]).x
    e = define([x, y], hl.fast_exp(a[x, y] - largest([y], a[j, y])[y]))
    scale = define([y], 1 / total([y], e[j, y])[y])
    return define([x, y], e[x, y] * scale[y])


def attention(size: Sizes, q: hl.ImageParam, k: hl.ImageParam, v: hl.ImageParam) -> hl.Func:
    d, j = hl.RDom([(0, size["d"])]).x, hl.RDom([(0, size["s"])]).x
    keys = define([x, y, z], k[y, x, z] * cases.ATTENTION_SCALE)
    s = total([x, y, z], q[d, y, z] * keys[x, d, z])
    e = define([x, y, z], hl.fast_exp(s[x, y, z] - largest([y, z], s[j, y, z])[y, z]))
    mixed = total([x, y, z], e[j, y, z] * v[x, j, z])
    return define([x, y, z], mixed[x, y, z] / total([y, z], e[j, y, z])[y, z])


def heat(size: Sizes, initial: hl.ImageParam) -> hl.Func:
    """Mirroring the input once equals clamping at every step."""
    u = hl.BoundaryConditions.mirror_image(initial, [(0, size["w"]), (0, size["h"])])
    for _ in range(cases.HEAT_STEPS):
        around = u[x, y - 1] + u[x, y + 1] + u[x - 1, y] + u[x + 1, y]
        u = define([x, y], hl.f32(0.2) * (around + u[x, y]))
    return u


STANDARD: list[Callable[..., hl.Func]] = [matmul, gemv, blur, harris, conv, softmax, attention, heat]
ALGORITHMS = {f.__name__: f for f in STANDARD + halide_wide.ALGORITHMS}


def autoschedule(job: Job, algorithm: Callable[..., hl.Func]) -> Kernel:
    """Schedule and compile `algorithm(sizes, *inputs)`."""
    hl.load_plugin(str(next(Path(hl.install_dir()).glob("lib*/*adams2019.*"))))
    params = parameters(job)
    out = algorithm(job.case.sizes, *params)
    fix_layout(out.output_buffer(), job.out)
    out.set_estimates([(0, extent) for extent in job.out.shape[::-1]])
    options = hl.AutoschedulerParams("Adams2019", {"parallelism": str(job.threads)})
    start = time.perf_counter()
    hl.Pipeline(out).apply_autoscheduler(TARGET, options)
    note = f"scheduled in {time.perf_counter() - start:.1f} s"
    return compile_kernel(job, params, out, note)


def build(job: Job) -> Kernel | None:
    algorithm = ALGORITHMS.get(job.case.program)
    return autoschedule(job, algorithm) if algorithm else None
