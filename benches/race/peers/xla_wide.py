"""The wide cases for which XLA has an operation of its own that beats their formula."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

import wide_cases


def strided_conv(x: jax.Array, filters: jax.Array) -> jax.Array:
    return jax.lax.conv(x[None], filters, (2, 2), "VALID")[0]


def dense_i8(x: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    return wide_cases.requantise(jnp, jnp.matmul(x, weights, preferred_element_type=jnp.int32), bias)


TUNED: dict[str, Callable[..., jax.Array]] = {f.__name__: f for f in (strided_conv, dense_i8)}
