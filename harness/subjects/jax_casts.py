"""The subject of jax.toml."""

from functools import partial

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(1, 2))
def convert(words: jax.Array, source: DTypeLike, target: DTypeLike) -> jax.Array:
    return jnp.astype(jax.lax.bitcast_convert_type(words, source), target)
