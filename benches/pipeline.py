#!/usr/bin/env python3
"""Time `risec build` on generated stencil pipelines, to show how compile time grows with the stages."""

import argparse
import tempfile
from pathlib import Path

from command_cost import Cost, measure

SIZES = ("--size=h=1536", "--size=w=2560")

# A pipeline cycles through these. `last` is the previous stage, and `earlier` the one four back, so the
# stages form a graph and not only a chain. The weight differs from each stage to the next.
STAGES = (
    "{last} |> map(padClamp(2, 2) >> slide(5, 1) >> map(dot([0.1, 0.2, {weight}, 0.2, 0.1])))",
    "{last} |> padClamp(1, 1) |> slide(3, 1) |> map(transpose >> map(dot([0.25, {weight}, 0.25])))",
    "{last} |> padClamp2d(1, 1) |> slide2d(3, 1) |> map2d(fun(p => sum(join(p)) * {weight} / 4.0))",
    "zip2d({last}, {earlier}) |> map2d(fun((a, b) => b + {weight} * (a - b)))",
    """{last} |> padClamp2d(1, 1) |> slide2d(3, 1) |> map2d(fun(p =>
    max(p[1][1], {weight} * (p[0][1] + p[2][1] + p[1][0] + p[1][2]) / 2.0)))""",
)


def generate(stages: int) -> str:
    lines = ["def pipeline{h, w}(s0: Array[h, w, f32]): Array[h, w, f32] ="]
    for i in range(stages):
        weight = f"{0.4 + 0.1 * i / stages:.4f}"
        body = STAGES[i % len(STAGES)].format(last=f"s{i}", earlier=f"s{max(i - 3, 0)}", weight=weight)
        lines.append(f"  let s{i + 1} = {body} in" if i + 1 < stages else f"  {body}")
    return "\n".join(lines) + "\n"


def build(risec: str, strategy: str, stages: int) -> Cost:
    """Linking is included."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "pipeline.rise")
        source.write_text(generate(stages))
        library = Path(folder, "libpipeline.so")
        return measure([risec, "build", source, "--strategy", strategy, *SIZES, "-o", library])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("stages", type=int, nargs="*", default=[5, 50], metavar="STAGES", help="default: 5 50")
    add("--risec", metavar="PATH", help="the compiler; without it the programs are printed")
    add("--strategy", default="auto", metavar="S", help="default: %(default)s")
    add("--rounds", type=int, default=3, metavar="N", help="the best counts; default: %(default)s")
    args = parser.parse_args()
    if min(*args.stages, args.rounds) < 1:
        parser.error("STAGES and --rounds must be at least 1")
    if not args.risec:
        print(*map(generate, args.stages), sep="\n", end="")
        return
    print("stages  seconds  peak MB  time over the first")
    first = None
    for stages in args.stages:
        cost = min(build(args.risec, args.strategy, stages) for _ in range(args.rounds))
        first = first or cost.seconds
        print(
            f"{stages:6}  {cost.seconds:7.2f}  {cost.megabytes:7.0f}  {cost.seconds / first:18.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
