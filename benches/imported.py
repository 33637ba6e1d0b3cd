"""Times the compilation of a model's worth of MLIR, and of one product written three ways."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from command_cost import measure

sys.path.insert(0, str(Path(__file__).parent / "race"))
import native
from model import aligned

ROOT = Path(__file__).resolve().parent.parent
ROWS = 64
SIDE = 1024

MAPS = """#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
"""

LINALG = """func.func @main(%a: tensor<NxNxf32>, %b: tensor<NxNxf32>) -> tensor<NxNxf32> {
  %zero = arith.constant dense<0.0> : tensor<NxNxf32>
  %c = linalg.matmul ins(%a, %b : tensor<NxNxf32>, tensor<NxNxf32>)
    outs(%zero : tensor<NxNxf32>) -> tensor<NxNxf32>
  return %c : tensor<NxNxf32>
}"""

AFFINE = """func.func @main(%a: memref<NxNxf32>, %b: memref<NxNxf32>, %c: memref<NxNxf32>) {
  affine.for %i = 0 to N { affine.for %j = 0 to N { affine.for %k = 0 to N {
    %x = affine.load %a[%i, %k] : memref<NxNxf32>
    %y = affine.load %b[%k, %j] : memref<NxNxf32>
    %old = affine.load %c[%i, %j] : memref<NxNxf32>
    %product = arith.mulf %x, %y : f32
    %new = arith.addf %old, %product : f32
    affine.store %new, %c[%i, %j] : memref<NxNxf32>
  } } }
  return
}"""


class Model:
    """Residual layers with a softmax, one operation for each step as an ONNX importer gives them."""

    def __init__(self, layers: int, width: int) -> None:
        self.lines: list[str] = []
        self.resources: list[str] = []
        self.rng = np.random.default_rng(0)
        self.width = width
        self.matrix = f"tensor<{ROWS}x{width}xf32>"
        self.result = "%x"
        for _ in range(layers):
            self.result = self.layer(self.result)

    def layer(self, x: str) -> str:
        weights, square = self.weights(self.width, self.width)
        product = self.add(
            f"linalg.matmul ins({x}, {weights} : {self.matrix}, {square}) "
            f"outs(%zeros : {self.matrix}) -> {self.matrix}"
        )
        biased = self.each("arith.addf %a, %b", product, *self.weights(self.width), "#column")
        powers = self.each("math.exp %a", self.each("math.tanh %a", biased))
        column = f"tensor<{ROWS}xf32>"
        sums = self.add(
            f"linalg.reduce {{ arith.addf }} ins({powers} : {self.matrix}) "
            f"outs(%none : {column}) dimensions = [1]"
        )
        shares = self.each("arith.divf %a, %b", powers, sums, column, "#row")
        scaled = self.each("arith.mulf %a, %b", shares, biased, self.matrix, "#all")
        return self.each("arith.addf %a, %b", scaled, x, self.matrix, "#all")

    def each(self, step: str, a: str, b: str = "", ty: str = "", place: str = "") -> str:
        b, ty, place = b or a, ty or self.matrix, place or "#all"
        return self.add(
            f"linalg.generic {{indexing_maps = [#all, {place}, #all], "
            f'iterator_types = ["parallel", "parallel"]}} '
            f"ins({a}, {b} : {self.matrix}, {ty}) outs(%zeros : {self.matrix}) {{ "
            f"^bb0(%a: f32, %b: f32, %out: f32): %new = {step} : f32 linalg.yield %new : f32 "
            f"}} -> {self.matrix}"
        )

    def weights(self, *shape: int) -> tuple[str, str]:
        values = self.rng.normal(0, self.width**-0.5, shape).astype("<f4")
        name, ty = f"w{len(self.resources)}", f"tensor<{'x'.join(map(str, shape))}xf32>"
        self.resources.append(f'{name}: "0x04000000{values.tobytes().hex()}"')
        return self.add(f"arith.constant dense_resource<{name}> : {ty}"), ty

    def add(self, operation: str) -> str:
        self.lines.append(f"  %{len(self.lines)} = {operation}")
        return f"%{len(self.lines) - 1}"

    def text(self) -> str:
        body, resources = "\n".join(self.lines), ",\n".join(self.resources)
        return (
            f"{MAPS}func.func @main(%x: {self.matrix}) -> {self.matrix} {{\n"
            f"  %zeros = arith.constant dense<0.0> : {self.matrix}\n"
            f"  %none = arith.constant dense<0.0> : tensor<{ROWS}xf32>\n"
            f"{body}\n  return {self.result} : {self.matrix}\n}}\n"
            f"{{-# dialect_resources: {{ builtin: {{\n{resources}\n}} }} #-}}\n"
        )


def compile_model(risec: str, folder: Path) -> None:
    model = Model(layers=50, width=512)
    (folder / "model.mlir").write_text(model.text())
    cost = measure([risec, "build", folder / "model.mlir", "-o", folder / "model.so"])
    weights = sum(map(len, model.resources)) / 2e6
    print(
        f"{len(model.lines)} operations, {weights:.0f} MB: {cost.seconds:.1f} s, {cost.megabytes / 1e3:.2f} GB"
    )


def race_products(risec: str, folder: Path, rounds: int) -> None:
    sizes = [f"--size={size}={SIDE}" for size in "mkn"]
    forms = {"RISE": [str(ROOT / "examples/matmul.rise"), *sizes]}
    for name, text in {"linalg.matmul": LINALG, "affine.for": AFFINE}.items():
        (folder / f"{name}.mlir").write_text(text.replace("N", str(SIDE)))
        forms[name] = [str(folder / f"{name}.mlir")]
    # In one process and on the same arrays, since where pages lie moves a time by a tenth.
    a, b, c = (aligned((SIDE, SIDE)) for _ in range(3))
    a[...], b[...] = np.random.default_rng(0).random((2, SIDE, SIDE), np.float32)
    expected, best = a @ b, dict.fromkeys(forms, float("inf"))
    kernels = {
        name: native.library([risec, "build", *arguments, "--symbol=product"], name).product
        for name, arguments in forms.items()
    }
    for name, kernel in list(kernels.items()) * rounds:
        c.fill(0)
        started = time.perf_counter()
        status = kernel(*map(native.pointer, (a, b, c)))
        best[name] = min(best[name], (time.perf_counter() - started) * 1e3)
        if status or not np.allclose(c[::97], expected[::97], rtol=1e-4):
            sys.exit(f"the product from {name} is wrong")
    for name, taken in best.items():
        print(f"{name:14} {taken:6.2f} ms  {taken / best['RISE']:.2f}x the time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--risec", required=True, type=Path)
    parser.add_argument("--rounds", default=100, type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compile_model(str(options.risec.resolve()), Path(folder))
        race_products(str(options.risec.resolve()), Path(folder), options.rounds)


if __name__ == "__main__":
    main()
