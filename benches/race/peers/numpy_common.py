"""Ways of running NumPy that several cases share."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from model import Job

Run = Callable[[], object]


def in_strips(job: Job, height: int, strip: Callable[[int, int], object]) -> Run:
    """Run strip(start, stop) over the output's first axis; ufuncs release the GIL."""
    pool, rows = ThreadPoolExecutor(job.threads), len(job.out)
    starts = range(0, rows, height)
    return lambda: list(pool.map(lambda y: strip(y, min(y + height, rows)), starts))


def product(job: Job) -> Run:
    a, b = job.inputs
    return lambda: np.matmul(a, b, out=job.out)
