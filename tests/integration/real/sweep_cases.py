"""A call of each public function of JAX that takes arrays. All calls draw on the same inputs."""

from __future__ import annotations

import functools
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import jax.scipy as jsp
import numpy as np
from jax import lax


class Inputs(NamedTuple):
    x: Any  # Between 0 and 1, where most functions are defined.
    y: Any
    positive_definite: Any
    vector: Any
    integers: Any
    seed: Any

    @property
    def key(self) -> Any:
        return jax.random.wrap_key_data(self.seed)


def make_inputs() -> Inputs:
    random = np.random.default_rng(0)
    x, y = random.uniform(0.1, 0.9, (2, 6, 6)).astype(np.float32)
    integers = random.integers(0, 6, (6, 6), dtype=np.int32)
    return Inputs(x, y, x @ x.T + np.eye(6, dtype=np.float32), y[0], integers, np.uint32([1, 2]))


Case = Callable[[Inputs], Any]

# A function gets the first of these that it accepts.
ARGUMENTS: list[Callable[[Inputs], tuple[Any, ...]]] = [
    lambda i: (i.x,),
    lambda i: (i.x, i.y),
    lambda i: (i.x, i.y, i.x + 1),
    lambda i: (i.vector,),
    lambda i: (i.vector, i.x[0]),
    lambda i: (i.integers,),
    lambda i: (i.integers, i.integers.T),
    lambda i: (i.x, 1),
    lambda i: (i.x, i.integers),
    lambda i: (i.x, (1,)),
]
MATRIX_ARGUMENTS: list[Callable[[Inputs], tuple[Any, ...]]] = [
    lambda i: (i.positive_definite,),
    lambda i: (i.positive_definite, i.y),
    *ARGUMENTS[3:],
]
RANDOM_ARGUMENTS: list[Callable[[Inputs], tuple[Any, ...]]] = [
    lambda i: (i.key, (6,)),
    lambda i: (i.key, i.vector),
    lambda i: (i.key, i.vector, i.vector + 1),
    lambda i: (i.key, i.vector, i.vector + 1, i.vector + 2),
    lambda i: (i.key, 3),
]
STATISTICS = [module for module in vars(jsp.stats).values() if isinstance(module, types.ModuleType)]
MODULES = [
    *((m, ARGUMENTS) for m in (lax, jnp, jnp.fft, jax.nn, jsp.special, jsp.fft, jsp.signal)),
    *((m, ARGUMENTS) for m in (jsp.stats, *STATISTICS)),
    *((m, MATRIX_ARGUMENTS) for m in (lax.linalg, jnp.linalg, jsp.linalg)),
    (jax.random, RANDOM_ARGUMENTS),
]

# These have several right results, or none. WRITTEN checks what the right ones have in common.
AMBIGUOUS = {"eigh", "svd", "empty", "empty_like", "rng_uniform"}


def eigh(a: Any, uplo: str) -> Any:
    values, vectors = jnp.linalg.eigh(a, UPLO=uplo, symmetrize_input=False)
    return values, jnp.abs(vectors), vectors * values[..., None, :] @ vectors.conj().mT


def svd(a: Any, full: bool) -> Any:
    u, s, vh = jnp.linalg.svd(a, full_matrices=full)
    k = s.shape[-1]
    return s, u[..., :k] * s[..., None, :] @ vh[..., :k, :], u.conj().mT @ u, vh @ vh.conj().mT


def svd_by_qr(a: Any) -> Any:
    u, s, vh = lax.linalg.svd(a, full_matrices=False, algorithm=lax.linalg.SvdAlgorithm.QR)
    return s, u * s[..., None, :] @ vh


def ragged_loss(x: Any, weights: Any) -> Any:
    return jnp.sin(lax.ragged_dot(x, weights, jnp.int32([1, 0, 4]))).sum()


def convolution_loss(x: Any, weights: Any) -> Any:
    return jnp.sin(lax.conv(x[None, None], weights[None, None, :3, :3], (2, 1), "SAME")).sum()


def attention(i: Inputs) -> Any:
    q, k = i.x.reshape(1, 3, 2, 6), i.y.reshape(1, 3, 2, 6)
    return jax.nn.dot_product_attention(q, k, k, is_causal=True)


def complex_matrices(i: Inputs) -> Any:
    return jnp.stack([i.x - 0.5 + 1j * i.y, i.y + 1j * (i.x - 0.5)])


WRITTEN: dict[str, Case] = {
    "eigh": lambda i: eigh(i.x, "L"),
    "eigh_odd_complex": lambda i: eigh(complex_matrices(i)[:, :5, :5], "U"),
    "svd_tall": lambda i: svd(i.x[:, :3], full=True),
    "svd_wide_complex": lambda i: svd(complex_matrices(i)[:, :4], full=False),
    "svd_singular": lambda i: svd(jnp.outer(i.vector, i.x[0]).at[:, 1].set(0), full=False),
    "svd_by_qr": lambda i: svd_by_qr(complex_matrices(i)[:, :4]),
    "gamma": lambda i: [f(jnp.append(i.x * 40 - 20, 1e6)) for f in (lax.lgamma, lax.digamma)],
    "gamma_poles": lambda i: lax.lgamma(i.integers - 3.0),
    "qr_complex": lambda i: jnp.linalg.qr(complex_matrices(i)[..., :4], mode="complete"),
    "qr_wide": lambda i: jnp.linalg.qr(i.x[:3]),
    "lu_complex": lambda i: lax.linalg.lu(complex_matrices(i)[:, :4]),
    "lu_pivoting": lambda i: lax.linalg.lu(i.x - 0.5),
    "not_positive_definite": lambda i: jnp.linalg.cholesky(-i.positive_definite),
    "solve_gradient": lambda i: jax.grad(lambda a: jnp.linalg.solve(a, i.y).sum())(
        i.positive_definite
    ),
    "ragged_dot": lambda i: jax.value_and_grad(ragged_loss, (0, 1))(i.x, i.y.reshape(3, 6, 2)),
    "convolution": lambda i: jax.value_and_grad(convolution_loss, (0, 1))(i.x, i.y),
    "attention": attention,
    "exact_gelu": lambda i: jax.nn.gelu(i.x - 0.5, approximate=False),
    "reverse_cumsum": lambda i: (
        lax.cumsum(i.x.astype(jnp.bfloat16), 1, reverse=True).astype(jnp.float32) // 4
    ),
    "associative_scan": lambda i: lax.associative_scan(jnp.matmul, i.x.reshape(9, 2, 2)),
    "scan": lambda i: lax.scan(lambda c, row: (jnp.tanh(c + row), c), i.vector, i.x),
    "while_loop": lambda i: lax.while_loop(lambda x: x.sum() < 99, lambda x: x * 2, i.x),
    "switch": lambda i: lax.switch(i.integers[0, 0], [jnp.sin, jnp.cos], i.x),
    "scatter": lambda i: (i.x.at[i.integers[0]].add(i.y), i.x.at[i.integers[0]].max(i.y)),
    "sort_nan": lambda i: jnp.argsort(jnp.where(i.x < 0.3, jnp.nan, jnp.round(i.y - 0.5) * 1.0)),
    "unique": lambda i: jnp.unique(i.integers, size=7, return_counts=True),
    "nonzero": lambda i: jnp.nonzero(i.integers, size=9),
    "bincount": lambda i: jnp.bincount(i.integers[0], length=6),
    "approx_max_k": lambda i: lax.approx_max_k(i.x, 2),
    "resize": lambda i: jax.image.resize(i.x, (9, 4), "cubic"),
    "map_coordinates": lambda i: jsp.ndimage.map_coordinates(i.x, [i.vector * 4] * 2, 1),
    "max_pool_gradient": lambda i: jax.grad(
        lambda x: lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 2), "VALID").sum()
    )(i.x),
    "randint": lambda i: jax.random.randint(i.key, (6,), 0, 100),
    "multivariate_normal": lambda i: jax.random.multivariate_normal(
        i.key, i.vector, i.positive_definite
    ),
}


def applied(function: Any, arguments: Callable[[Inputs], tuple[Any, ...]], inputs: Inputs) -> Any:
    """Keys become plain arrays, which NumPy can save."""

    def plain(array: Any) -> Any:
        if jnp.issubdtype(array.dtype, jax.dtypes.prng_key):
            return jax.random.key_data(array)
        return array

    return jax.tree.map(plain, function(*arguments(inputs)))


def computes_arrays(case: Case, inputs: Inputs) -> bool:
    try:
        with warnings.catch_warnings(action="error"):
            traced = jax.jit(case).trace(inputs)
            traced.lower()
    except Exception:  # JAX refuses arguments with errors of every type.
        return False
    return bool(traced.jaxpr.eqns and traced.jaxpr.outvars)


def all_cases(inputs: Inputs) -> Iterator[tuple[str, Case]]:
    yield from WRITTEN.items()
    for module, choices in MODULES:
        for name, function in sorted(vars(module).items()):
            if (
                name.startswith("_")
                or name in AMBIGUOUS
                or isinstance(function, type)
                or not callable(function)
            ):
                continue
            cases = (functools.partial(applied, function, arguments) for arguments in choices)
            if case := next((case for case in cases if computes_arrays(case, inputs)), None):
                yield f"{module.__name__}.{name}", case
