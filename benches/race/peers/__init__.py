"""One module per tool. Only the worker that runs a tool imports its module."""

from model import Case

TVM_TILE = 32
TVM_SCHEDULES = (
    "baseline",
    "blocking",
    "vectorization",
    "permutation",
    "packing",
    "cache",
    "parallel",
)

# Peer name -> module with `build(job, *variant)`; a variant follows a colon.
MODULES = {
    "numpy": "peers.numpy_peer",
    "halide": "peers.halide_hand",
    "halide-auto": "peers.halide_auto",
    "xla": "peers.xla_peer",
    "onnxruntime": "peers.onnxruntime_peer",
    **{f"tvm:{schedule}": "peers.tvm_peer" for schedule in TVM_SCHEDULES},
    "c": "peers.plain_c",
    "numba": "peers.numba_peer",
}
ON_REQUEST = ("c", "numba")  # they race only the cases that name them


def names(case: Case) -> list[str]:
    """The peers worth starting: TVM has only matmul, and only in whole tiles."""
    tiled = case.program == "matmul" and not any(size % TVM_TILE for size in case.sizes.values())
    usual = [name for name in MODULES if name not in ON_REQUEST and (tiled or not name.startswith("tvm:"))]
    return list(case.rivals) or usual
