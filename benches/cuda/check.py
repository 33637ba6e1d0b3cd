"""Checks the CUDA libraries of examples/gpu against PyTorch, and times both.

    check.py build FOLDER   where risec is: writes the libraries, and a copy of this script, to FOLDER
    check.py run FOLDER     where the GPU is: needs only the driver and PyTorch

The exit status is 1 if a result is wrong. Times are reported, and never judged.
"""

import argparse
import ctypes
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Tensor = Any
Sizes = dict[str, int]
Shape = tuple[int, ...]

FORMAT = 1
MANIFEST = "libraries.json"
# Of the largest magnitude in the exact result.
TOLERANCE = 1e-4
ROUNDS, CALLS = 7, 10


@dataclass(frozen=True)
class Case:
    """An example. Sizes are in the order of the C ABI. `aim` is the speed to reach, as a share of PyTorch's."""

    full: Sizes
    odd: Sizes
    inputs: Callable[..., list[tuple[Shape, str]]]
    output: Callable[..., Shape]
    formula: Callable[..., Tensor]
    aim: float | None = None


def stencil(torch: Any, weights: Tensor, image: Tensor) -> Tensor:
    return torch.nn.functional.conv2d(image[None, None], weights[None, None])[0, 0]


CASES = {
    "matmul": Case(
        {"m": 4096, "k": 4096, "n": 4096},
        {"m": 137, "k": 71, "n": 259},
        lambda m, k, n: [((m, k), "float32"), ((k, n), "float32")],
        lambda m, k, n: (m, n),
        lambda torch, a, b: a @ b,
        aim=0.8,
    ),
    "tensor_cores": Case(
        {"m": 4096, "k": 4096, "n": 4096},
        {"m": 137, "k": 71, "n": 259},
        lambda m, k, n: [((m, k), "float16"), ((k, n), "float16"), ((n,), "float32")],
        lambda m, k, n: (m, n),
        lambda torch, a, b, bias: (a @ b + bias).relu(),
        aim=0.4,
    ),
    "stencil": Case(
        {"h": 4096, "w": 4096},
        {"h": 37, "w": 101},
        lambda h, w: [((5, 5), "float32"), ((h + 4, w + 4), "float32")],
        lambda h, w: (h, w),
        stencil,
    ),
    "softmax": Case(
        {"m": 4096, "n": 4096},
        {"m": 37, "n": 1001},
        lambda m, n: [((m, n), "float32")],
        lambda m, n: (m, n),
        lambda torch, x: x.softmax(1),
    ),
    "reduction": Case(
        {"n": 1 << 26},
        {"n": 100_003},
        lambda n: [((n,), "float32")],
        lambda n: (),
        lambda torch, xs: xs @ xs,
    ),
}
# The product alone, in half precision throughout, is cuBLAS at its fastest.
PEERS: dict[str, Callable[..., Tensor]] = {"tensor_cores": lambda torch, a, b, bias: a @ b}


def build(folder: Path, risec: str, names: list[str]) -> int:
    """Each example gets a library for its full size, and one that takes any."""
    folder.mkdir(parents=True, exist_ok=True)
    examples, libraries = Path(__file__).resolve().parents[2] / "examples" / "gpu", []
    for name in names:
        for strategy in ("fast", "auto"):
            for is_fixed in (True, False):
                file = f"lib{name}_{strategy}_{'fixed' if is_fixed else 'open'}.so"
                sizes = [f"--size={size}={value}" for size, value in CASES[name].full.items() if is_fixed]
                options = ["--target=cuda", f"--strategy={strategy}", "--symbol=kernel", *sizes]
                command = [risec, "build", str(examples / f"{name}.rise"), *options, "-o", str(folder / file)]
                if subprocess.run(command, check=False).returncode:
                    return 1
                libraries.append({"case": name, "strategy": strategy, "fixed": is_fixed, "file": file})
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, "libraries": libraries}, indent=1))
    shutil.copy(__file__, folder)
    print(f"built {len(libraries)} libraries; copy {folder} and run there: python check.py run .")
    return 0


class Call:
    """A library's two entries, on random inputs."""

    def __init__(self, torch: Any, path: Path, case: Case, is_fixed: bool) -> None:
        sizes = case.full if is_fixed else case.odd
        self.torch, self.library = torch, ctypes.CDLL(str(path.resolve()))
        self.sizes = [] if is_fixed else [ctypes.c_int64(value) for value in sizes.values()]
        self.inputs = [
            torch.randn(shape, device="cuda").to(getattr(torch, element))
            for shape, element in case.inputs(**sizes)
        ]
        self.output = torch.full(case.output(**sizes), float("nan"), device="cuda")
        self.stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        self.pointers = pointers([*self.inputs, self.output])

    def on_device(self) -> Tensor:
        succeed(self.library.kernel_device(*self.pointers, *self.sizes, self.stream))
        return self.output

    def on_host(self) -> Tensor:
        arrays = [each.cpu() for each in self.inputs] + [self.torch.full(self.output.shape, float("nan"))]
        succeed(self.library.kernel(*pointers(arrays), *self.sizes))
        return arrays[-1]


def pointers(tensors: list[Tensor]) -> list[ctypes.c_void_p]:
    return [ctypes.c_void_p(tensor.data_ptr()) for tensor in tensors]


def succeed(status: int) -> None:
    if status:
        raise RuntimeError(f"the library returned {status}")


def milliseconds(torch: Any, rivals: list[Callable[[], object]]) -> list[float]:
    """The median of each. They take turns, so that a change of clock speed hits all alike."""
    samples: list[list[float]] = [[] for _ in rivals]
    for _ in range(ROUNDS):
        for rival, own in zip(rivals, samples, strict=True):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            rival()
            start.record()
            for _ in range(CALLS):
                rival()
            end.record()
            end.synchronize()
            own.append(start.elapsed_time(end) / CALLS)
    return [statistics.median(own) for own in samples]


def examine(torch: Any, folder: Path, library: dict[str, Any]) -> tuple[bool, str]:
    """Whether the library is right, and what to say of it."""
    case = CASES[library["case"]]
    call = Call(torch, folder / library["file"], case, library["fixed"])
    exact = case.formula(torch, *(each.double() for each in call.inputs)).cpu()
    for entry in (call.on_device, call.on_host):
        error = float((entry().cpu().double() - exact).abs().max() / exact.abs().max())
        if not error <= TOLERANCE:
            return False, f"WRONG {entry.__name__}: off by {error:.1e}"
    if not library["fixed"]:
        return True, "right"
    peer = PEERS.get(library["case"], case.formula)
    ours, theirs = milliseconds(torch, [call.on_device, lambda: peer(torch, *call.inputs)])
    aim = f" (aim {case.aim}x)" if case.aim else ""
    return True, f"right  {ours:8.3f} ms, PyTorch {theirs:8.3f} ms: {theirs / ours:.2f}x{aim}"


def run(folder: Path, names: list[str]) -> int:
    try:
        import torch

        manifest = json.loads((folder / MANIFEST).read_text())
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    if manifest.get("format") != FORMAT:
        sys.exit(f"error: {folder / MANIFEST} is not of format {FORMAT}: build again")
    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no CUDA device")
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    verdicts = []
    for library in manifest["libraries"]:
        if library["case"] in names:
            try:
                is_right, remark = examine(torch, folder, library)
            except (OSError, RuntimeError) as error:
                is_right, remark = False, f"FAILED: {error}"
            print(f"{library['file']:32} {remark}", flush=True)
            verdicts.append(is_right)
    return int(not (verdicts and all(verdicts)))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["build", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--risec", default="target/release/risec")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    args = parser.parse_args()
    return (
        build(args.folder, args.risec, args.only) if args.action == "build" else run(args.folder, args.only)
    )


if __name__ == "__main__":
    sys.exit(main())
