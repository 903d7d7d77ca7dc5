"""A step on which XLA:GPU hangs: eight dependent scatter-adds and a sum (jax-ml/jax#39483)."""

import jax  # type: ignore[import-not-found]
import jax.numpy as jnp  # type: ignore[import-not-found]


@jax.jit  # type: ignore[untyped-decorator]
def step(table: jax.Array, row: jax.Array) -> jax.Array:
    table = jax.lax.fori_loop(0, 3, lambda _, t: jnp.tanh(t), table)
    for i in range(8):
        table = table.at[row + i].add(table[0] * (i + 2))
    return table.sum()


print(step(jnp.ones((40, 48)), 5))
