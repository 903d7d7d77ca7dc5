"""hlokit's HLO passes, for a module in hand (`rewrite`) or for all of JAX (`enable_jax`)."""

from ._errors import Error, InvalidModuleError, LimitError, SkippedWarning, UnsupportedError
from ._jax import disable_jax, enable_jax
from ._rewrite import Kernel, Remark, Rewritten, rewrite, version

__all__ = [
    "Error",
    "InvalidModuleError",
    "Kernel",
    "LimitError",
    "Remark",
    "Rewritten",
    "SkippedWarning",
    "UnsupportedError",
    "disable_jax",
    "enable_jax",
    "rewrite",
    "version",
]
