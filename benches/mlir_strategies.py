#!/usr/bin/env python3
"""Time `risec opt` on generated modules, in which one operation in ten is rewritten."""

import argparse
import sys
import tempfile
from pathlib import Path

from command_cost import Cost, measure

RULES = Path(__file__).resolve().parent.parent / "examples/mlir/identities.rules.mlir"

# Each strategy, and whether its rewrites stand. The last makes each rewrite and takes it back.
STRATEGIES = {
    "id": False,
    "tryAll(double)": True,
    "normalize(double)": True,
    "greedy(double, noFolding)": True,
    "greedy(double)": True,
    "partialConversion(legal(arith), illegal(arith.muli), double)": True,
    "tryAll(double ; fail)": False,
}


def generate(operations: int) -> str:
    """One block, which is the worst case for sharing. Nothing in it folds."""
    lines = ["func.func @f(%v0: i32, %x: i32) -> i32 {", "  %two = arith.constant 2 : i32"]
    for n in range(1, operations + 1):
        name, right = ("muli", "%two") if n % 10 == 0 else ("addi", "%x")
        lines.append(f"  %v{n} = arith.{name} %v{n - 1}, {right} : i32")
    return "\n".join([*lines, f"  return %v{operations} : i32", "}", ""])


def optimise(risec: str, source: Path, strategy: str, rewrites: int) -> Cost:
    result = source.with_suffix(".out")
    cost = measure([risec, "opt", source, "--rules", RULES, "--strategy", strategy, "-o", result])
    if result.read_text().count("arith.shli") != rewrites:
        sys.exit(f"error: {strategy} did not make {rewrites} rewrites")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    sizes = [25_000, 100_000, 400_000]
    add("sizes", type=int, nargs="*", default=sizes, metavar="OPERATIONS", help="default: %(default)s")
    add("--risec", required=True, metavar="PATH", help="the compiler")
    add("--rounds", type=int, default=3, metavar="N", help="the best counts; default: %(default)s")
    args = parser.parse_args()
    if min(*args.sizes, args.rounds) < 1:
        parser.error("OPERATIONS and --rounds must be at least 1")
    print("operations  seconds  peak MB  strategy")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "module.mlir")
        for size in args.sizes:
            source.write_text(generate(size))
            for strategy, stands in STRATEGIES.items():
                rewrites = size // 10 if stands else 0
                cost = min(optimise(args.risec, source, strategy, rewrites) for _ in range(args.rounds))
                print(f"{size:10}  {cost.seconds:7.2f}  {cost.megabytes:7.0f}  {strategy}", flush=True)


if __name__ == "__main__":
    main()
