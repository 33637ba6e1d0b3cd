"""Builds a kernel with MLIR's and LLVM's own tools, or with risec, and binds it to its arguments."""

import ctypes
import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from model import Array
from native import pointer, run
from suite import Program

TOOLS = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"), "bin")
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).resolve().parents[2] / "target"))
CACHE = TARGET / "polybench"
SYMBOL = "kernel"

STOCK, POLLY, REGROUPED = PEERS = ("stock", "polly", "regrouped")
LOWERING = (
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
# Polly is markedly faster with strip-mining than without.
POLLY_OPTIONS = ("-polly", "-polly-vectorizer=stripmine")


@dataclass(frozen=True)
class Build:
    """A kernel that is ready to be called."""

    call: Callable[[], None]
    is_idle: bool = False  # Polly left the code as it was


def by_peer(peer: str, program: Program, arguments: Mapping[str, Array]) -> Build:
    recipe = "\n".join([host(), Path(__file__).read_text(), peer, program.text])
    library = CACHE / f"{program.name}-{peer}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.so"
    optimised = library.with_suffix(".ll")
    if not (library.exists() and optimised.exists()):
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            for made in compile_with_stock_tools(peer, program, Path(folder)):
                made.replace(library.with_suffix(made.suffix))
    function = bind(library, [arguments[each.name] for each in program.parameters], None)
    return Build(function, is_idle=peer == POLLY and "polly." not in optimised.read_text())


def compile_with_stock_tools(peer: str, program: Program, folder: Path) -> tuple[Path, Path]:
    """The optimised LLVM IR and the library."""
    source, lowered, plain, optimised, code, library = (
        folder / name for name in ("in.mlir", "llvm.mlir", "in.ll", "out.ll", "out.o", "out.so")
    )
    # risec assumes that arguments do not overlap, so LLVM is told the same.
    distinct = program.signature.replace(">", "> {llvm.noalias}")
    source.write_text(program.text.replace(f"@main({program.signature}", f"@{SYMBOL}({distinct}"))
    run([TOOLS / "mlir-opt", *LOWERING, source, "-o", lowered])
    run([TOOLS / "mlir-translate", "--mlir-to-llvmir", lowered, "-o", plain])
    if peer == REGROUPED:
        plain.write_text(
            re.sub(r"= f(add|sub|mul|div) ", r"\g<0>reassoc nsz arcp contract ", plain.read_text())
        )
    machine = ("-O3", f"-mtriple={run([TOOLS / 'llvm-config', '--host-target'])}", "-mcpu=native")
    run([TOOLS / "opt", *machine, *(POLLY_OPTIONS if peer == POLLY else ()), "-S", plain, "-o", optimised])
    run([TOOLS / "llc", *machine, "--relocation-model=pic", "--filetype=obj", optimised, "-o", code])
    run(["cc", "-shared", code, "-lm", "-o", library])
    return optimised, library


@functools.cache
def host() -> str:
    """LLVM's version and the name of this CPU."""
    return run([TOOLS / "opt", "--version"])


def by_risec(risec: str, options: Sequence[str], program: Program, arguments: Mapping[str, Array]) -> Build:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, f"{program.name}.mlir"), Path(folder, "libkernel.so")
        source.write_text(program.text)
        run([risec, "build", source, *options, "--symbol", SYMBOL, "-o", library])
        names = declared_parameters(library.with_suffix(".h").read_text())
        # The header puts `arg_` before a name that C may reserve.
        names = [name.removeprefix("arg_") for name in names]
        if sorted(names) != sorted(arguments):
            raise RuntimeError(f"the header declares {names}, but the function takes {list(arguments)}")
        function = bind(library, [arguments[name] for name in names], ctypes.c_int32)

    def call() -> None:
        if status := function():
            raise RuntimeError(f"the kernel returned {status}")

    return Build(call)


def declared_parameters(header: str) -> list[str]:
    return re.findall(r"(\w+)\s*[,)]", header.partition(f"int32_t {SYMBOL}(")[2].partition(";")[0])


def bind(library: Path, arguments: Sequence[Array], result: type | None) -> functools.partial[Any]:
    function = ctypes.CDLL(str(library))[SYMBOL]
    function.restype = result
    scalar = np.ctypeslib.as_ctypes_type
    values = [pointer(each) if each.ndim else scalar(each.dtype)(each.item()) for each in arguments]
    return functools.partial(function, *values)
