"""Binds Halide pipelines to a job. Halide lists dimensions innermost first."""

from collections.abc import Mapping, Sequence

import halide as hl

from model import Array, Job, Kernel

TARGET = hl.get_jit_target_from_environment()

Sizes = Mapping[str, int]


def define(args: Sequence[hl.Var], value: hl.Expr | tuple[hl.Expr, ...]) -> hl.Func:
    f = hl.Func()
    f[args] = value
    return f


def type_of(term: hl.Expr) -> hl.Type:
    """Adding zero makes an expression of a bare call, which has no `type`."""
    return (term + 0).type()


def total(args: list[hl.Var], term: hl.Expr) -> hl.Func:
    f = define(args, hl.cast(type_of(term), 0))
    f[args] += term
    return f


def largest(args: list[hl.Var], term: hl.Expr) -> hl.Func:
    f = define(args, type_of(term).min())
    f[args] = hl.max(f[args], term)
    return f


def fix_layout(param: hl.OutputImageParam, array: Array) -> None:
    """Make shape, strides and alignment compile-time facts, as they are for risec."""
    param.set_host_alignment(64)
    for i, (extent, stride) in enumerate(zip(array.shape[::-1], array.strides[::-1], strict=True)):
        param.dim(i).set_bounds(0, extent).set_stride(stride // array.itemsize)
        param.dim(i).set_estimate(0, extent)


def parameters(job: Job) -> list[hl.ImageParam]:
    params = []
    for i, array in enumerate(job.inputs):
        params.append(hl.ImageParam(hl.Buffer(array).type(), array.ndim, f"input{i}"))
        fix_layout(params[-1], array)
    return params


def compile_kernel(job: Job, params: Sequence[hl.ImageParam], out: hl.Func, note: str = "") -> Kernel:
    fix_layout(out.output_buffer(), job.out)
    function = out.compile_to_callable(params, TARGET)
    buffers = [hl.Buffer(array) for array in [*job.inputs, job.out]]
    return Kernel(lambda: function(*buffers), note=note)
