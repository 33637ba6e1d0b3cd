"""XLA through jax.jit: the case's formula, unless another phrasing is faster."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

from model import Job, Kernel


def conv(x: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    y = jax.lax.conv_general_dilated(x[None], weights, (1, 1), "VALID", dimension_numbers=layout)
    return jnp.maximum(y[0] + bias, 0)


TUNED: dict[str, Callable[..., jax.Array]] = {"conv": conv}


def build(job: Job) -> Kernel:
    function = TUNED.get(job.case.program, partial(job.case.formula, jnp))
    inputs = [jax.device_put(array, may_alias=True) for array in job.inputs]
    out = jnp.zeros(job.out.shape, jnp.float32)
    # Donating the previous result is XLA's way to preallocate the output.
    jitted = jax.jit(lambda _, *xs: function(*xs), donate_argnums=0, keep_unused=True)
    compiled = jitted.lower(out, *inputs).compile()

    def run() -> None:
        nonlocal out
        out = compiled(out, *inputs).block_until_ready()

    return Kernel(run, fetch=lambda: out)
