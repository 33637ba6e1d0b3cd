"""XLA through jax.jit: the case's formula, unless another phrasing is faster."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

from model import Job, Kernel
from peers import xla_wide


def conv(x: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    y = jax.lax.conv_general_dilated(x[None], weights, (1, 1), "VALID", dimension_numbers=layout)
    return jnp.maximum(y[0] + bias, 0)


TUNED: dict[str, Callable[..., jax.Array]] = {"conv": conv, **xla_wide.TUNED}


def build(job: Job) -> Kernel:
    # Otherwise JAX narrows 64-bit data to 32 bits.
    jax.config.update("jax_enable_x64", any(array.itemsize == 8 for array in [*job.inputs, job.out]))
    function = TUNED.get(job.case.program, partial(job.case.formula, jnp))
    inputs = [jax.device_put(array, may_alias=True) for array in job.inputs]
    out = jnp.zeros(job.out.shape, job.out.dtype)
    # Donating the previous result is XLA's way to preallocate the output.
    jitted = jax.jit(lambda _, *xs: function(*xs), donate_argnums=0, keep_unused=True)
    compiled = jitted.lower(out, *inputs).compile()

    def run() -> None:
        nonlocal out
        out = compiled(out, *inputs).block_until_ready()

    return Kernel(run, fetch=lambda: out)
