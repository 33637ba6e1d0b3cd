"""The seven cumulative GEMM schedules of TVM's how-to, as used at ICFP 2020.

TVM has dropped `te.create_schedule`, so they are restated for `s_tir.Schedule`.
"""

import tvm
from tvm import s_tir, te

from model import Job, Kernel
from peers import TVM_SCHEDULES
from peers import TVM_TILE as TILE

K_SPLIT = 4


def program(m: int, k: int, n: int, packed: bool) -> s_tir.Schedule:
    a, b = te.placeholder((m, k), name="a"), te.placeholder((k, n), name="b")
    r = te.reduce_axis((0, k), "r")
    panels = te.compute((n // TILE, k, TILE), lambda p, i, j: b[i, p * TILE + j], name="panels")

    def element(i: tvm.ir.Expr, j: tvm.ir.Expr) -> tvm.ir.Expr:
        right = panels[j // TILE, r, j % TILE] if packed else b[r, j]
        return te.sum(a[i, r] * right, axis=r)

    c = te.compute((m, n), element, name="c")
    return s_tir.Schedule(te.create_prim_func([a, b, c]))


def optimise(s: s_tir.Schedule, steps: tuple[str, ...]) -> None:
    if "blocking" not in steps:
        return
    c = s.get_sblock("c")
    i, j, k = s.get_loops(c)
    io, ii = s.split(i, [None, TILE])
    jo, ji = s.split(j, [None, TILE])
    ko, ki = s.split(k, [None, K_SPLIT])
    middle = (ii, ki) if "permutation" in steps else (ki, ii)
    s.reorder(io, jo, ko, *middle, ji)
    if "vectorization" in steps:
        s.vectorize(ji)
    if "packing" in steps:
        panel, _, lane = s.get_loops(s.get_sblock("panels"))
        s.vectorize(lane)
        s.parallel(panel)
    if "cache" in steps:
        store = s.cache_write(c, 0, "global")
        s.reverse_compute_at(store, jo)
        s.vectorize(s.get_loops(store)[-1])
        s.unroll(ki)
    if "parallel" in steps:
        s.parallel(io)
    s.decompose_reduction(c, ko)


def build(job: Job, schedule: str) -> Kernel:
    sizes = job.case.sizes
    steps = TVM_SCHEDULES[: TVM_SCHEDULES.index(schedule) + 1]
    s = program(sizes["m"], sizes["k"], sizes["n"], packed="packing" in steps)
    optimise(s, steps)
    host = {"kind": "llvm", "mcpu": tvm.target.codegen.llvm_get_system_cpu()}
    function = tvm.compile(s.mod, tvm.target.Target(host)).jit()["main"]
    tensors = [tvm.runtime.from_dlpack(array) for array in [*job.inputs, job.out]]
    return Kernel(lambda: function(*tensors))
