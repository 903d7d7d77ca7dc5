"""Ordinary JAX training steps, with a choice of how their blocks are checkpointed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Block = Callable[[Any, Array], Array]
Checkpoint = Callable[[Block], Block]

WITH_BARRIERS: Checkpoint = jax.checkpoint
WITHOUT_BARRIERS: Checkpoint = functools.partial(jax.checkpoint, prevent_cse=False)


class Model(NamedTuple):
    block: Block
    weights: list[Any]
    x: np.ndarray

    def step(self, checkpoint: Checkpoint) -> Any:
        def loss(weights: list[Any], x: Array) -> Array:
            for block_weights in weights:
                x = checkpoint(self.block)(block_weights, x)
            return jnp.mean(x * x)

        return jax.value_and_grad(loss)


def _normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return (rng.normal(size=shape) / np.sqrt(shape[0])).astype(np.float32)


def mlp(batch: int = 4096, width: int = 64, blocks: int = 6) -> Model:
    def block(weights: list[Array], x: Array) -> Array:
        for weight in weights:
            x = jnp.tanh(x @ weight)
        return x

    rng = np.random.default_rng(0)
    weights = [[_normal(rng, width, width) for _ in range(4)] for _ in range(blocks)]
    return Model(block, weights, _normal(rng, width, batch).T.copy())


def transformer(batch: int = 8, length: int = 256, width: int = 32, blocks: int = 4) -> Model:
    def normalized(x: Array) -> Array:
        return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6)

    def block(weights: dict[str, Array], x: Array) -> Array:
        q, k, v = jnp.split(normalized(x) @ weights["qkv"], 3, axis=-1)
        attention = jax.nn.softmax(jnp.einsum("bsd,btd->bst", q, k) / width**0.5)
        x = x + attention @ v @ weights["out"]
        return x + jax.nn.gelu(normalized(x) @ weights["up"]) @ weights["down"]

    rng = np.random.default_rng(0)
    sizes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    weights = [
        {
            name: _normal(rng, rows * width, columns * width)
            for name, (rows, columns) in sizes.items()
        }
        for _ in range(blocks)
    ]
    return Model(block, weights, _normal(rng, batch, length, width))


MODELS: dict[str, Callable[[], Model]] = {"mlp": mlp, "transformer": transformer}
