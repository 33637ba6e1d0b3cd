#!/usr/bin/env python3
"""Time the i8 and bf16 matrix products against the f32 one on one thread, or estimate them for another CPU."""

import argparse
import json
import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".rise")
TYPES = ("f32", "i8", "bf16")
# The products that each instruction adds into one 32-bit lane.
PRODUCTS = {"vpdpbusd": 4, "vpdpwssd": 2, "vpmaddwd": 2, "vdpbf16ps": 2, "vfmadd231ps": 1}
LANES = {"x": 4, "y": 8, "z": 16}
MULTIPLY = re.compile(rf"({'|'.join(PRODUCTS)})\s.*%([xyz])mm\d+$", re.MULTILINE)


def output(command: list[str], text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def arguments(element: str, size: int) -> list[str]:
    return [str(SOURCE), f"--entry={element}Product", *(f"--size={name}={size}" for name in "mkn")]


def milliseconds(risec: str, element: str, size: int) -> float:
    report = json.loads(output([risec, "bench", *arguments(element, size), "--threads=1", "--json"]))
    return 1e3 * report["best_seconds"]


def inner_loop(risec: str, element: str, size: int, target: str) -> str:
    """The block of assembly that jumps to itself and holds the most multiplications."""
    assembly = output([risec, "build", *arguments(element, size), f"--target={target}", "--emit=asm"])
    loops = re.findall(r"^(\.LBB\w+):\n((?:\t[^j].*\n)+)\tj\w+\s+\1$", assembly, re.MULTILINE)
    bodies: list[str] = [body for _, body in loops]
    return max(bodies, key=lambda body: len(MULTIPLY.findall(body)))


def products_per_cycle(loop: str, mca: str, target: str) -> float:
    iterations = 200
    report = output([mca, "-mtriple=x86_64", f"-mcpu={target}", f"-iterations={iterations}"], loop)
    cycles = re.search(r"Total Cycles:\s+(\d+)", report)
    assert cycles
    products = sum(PRODUCTS[name] * LANES[width] for name, width in MULTIPLY.findall(loop))
    return products * iterations / int(cycles[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--risec", metavar="PATH", required=True, help="the compiler")
    add("--size", type=int, default=1024, metavar="N", help="of each dimension; default: %(default)s")
    add("--rounds", type=int, default=3, metavar="N", help="the best counts; default: %(default)s")
    add("--estimate", nargs="+", metavar="CPU", help="run nothing, and give llvm-mca these CPUs' inner loops")
    add("--mca", default="/usr/lib/llvm-22/bin/llvm-mca", metavar="PATH", help="default: %(default)s")
    args = parser.parse_args()
    if min(args.size, args.rounds) < 1:
        parser.error("--size and --rounds must be at least 1")

    if args.estimate:
        print(f"{'cpu':16}{'type':6}{'instruction':13}products a cycle  over f32")
        for target in args.estimate:
            loops = [inner_loop(args.risec, element, args.size, target) for element in TYPES]
            rates = [products_per_cycle(loop, args.mca, target) for loop in loops]
            for element, loop, rate in zip(TYPES, loops, rates, strict=True):
                name = MULTIPLY.findall(loop)[0][0]
                print(f"{target:16}{element:6}{name:13}{rate:16.1f}{rate / rates[0]:9.2f}x")
        return
    rounds = [[milliseconds(args.risec, element, args.size) for element in TYPES] for _ in range(args.rounds)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    print("type  instruction         ms  speed over f32")
    for element, time in zip(TYPES, best, strict=True):
        name = MULTIPLY.findall(inner_loop(args.risec, element, args.size, "cpu"))[0][0]
        print(f"{element:6}{name:13}{time:9.2f}{best[0] / time:15.2f}x")


if __name__ == "__main__":
    main()
