"""Plain C: the textbook loops of `plain_c.c`, with OpenMP where their iterations are independent."""

import ctypes
import os
from pathlib import Path

import native
from model import Job, Kernel

FLAGS = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]


def build(job: Job) -> Kernel:
    # The sizes are compiled in, as they are for risec.
    sizes = [f"-D{name.upper()}={size}" for name, size in job.case.sizes.items()]
    source = Path(__file__).with_suffix(".c")
    command: list[str | Path] = [os.environ.get("CC", "cc"), *FLAGS, *sizes, source, "-lm"]
    function = native.library(command, "plain")[job.case.program]
    arguments: list[ctypes.c_void_p] = [native.pointer(array) for array in [*job.inputs, job.out]]
    return Kernel(lambda: function(*arguments))
