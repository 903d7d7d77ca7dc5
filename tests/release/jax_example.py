import hlokit
import jax
import jax.numpy as jnp


def block(weights, x):
    for weight in weights:
        x = jnp.tanh(x @ weight)
    return x


def loss(blocks, x):
    for weights in blocks:
        x = jax.checkpoint(block, prevent_cse=False)(weights, x)
    return jnp.mean(x * x)


def temp_bytes():
    step = jax.jit(jax.grad(loss)).lower([[jnp.eye(64)] * 4] * 8, jnp.ones((4096, 64)))
    return step.compile().memory_analysis().temp_size_in_bytes


print(temp_bytes())
hlokit.enable_jax()
print(temp_bytes())
