"""Puts hlokit's passes between JAX and XLA.

JAX's public hook for HLO runs after XLA's CSE, when the recomputation is gone, and on CPU after
fusion too. So this wraps the function through which JAX hands every program to XLA.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import logging
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from ._errors import LimitError, SkippedWarning, UnsupportedError
from ._rewrite import Rewritten, rewrite
from ._stablehlo import Converter, Ir

_COMPILER = "jax._src.compiler"
_OLDEST_JAX = (0, 10, 2)
# Before this, XLA:CPU drops barriers ahead of its last CSE, and checkpointing saves nothing.
_CPU_KEEPS_BARRIERS = (0, 12)
_BARRIER_REMOVER = "cse_barrier_expander"
_PLATFORMS = ("cpu", "gpu", "cuda")
# An instruction's opcode field, in wire format.
_BARRIER_OPCODE = b"\x12\x0bopt-barrier"

_logger = logging.getLogger("hlokit")


def enable_jax(
    *,
    guard: bool = True,
    cure: bool = True,
    memory_limit: int | str | None = None,
    strict: bool = False,
) -> None:
    """Runs hlokit's passes on all that JAX compiles from now on. A second call replaces the first.

    A program that has no barrier and gets none reaches XLA exactly as JAX wrote it. Decisions go
    to the logger "hlokit", at level INFO.

    Args:
      guard: keep recomputation that saves memory, with `remat-cse`.
      cure: keep XLA from making fusions that hang its compiler, with `fence-fusions`.
      memory_limit: bytes of temporaries within which the guard may merge recomputation. If a
        program cannot meet it, the guard saves what it can, with a warning.
      strict: if the passes cannot be applied to a program, raise UnsupportedError. Otherwise it is
        compiled without them, with a SkippedWarning.

    Raises:
      UnsupportedError: if JAX is missing, or its version cannot be hooked.
      ValueError: for a bad `memory_limit`.
    """
    jax = _import_jax()
    try:
        compiler = importlib.import_module(_COMPILER)
        compile_program = _unhooked(compiler)
        converter = Converter()
        expected = {"backend", "computation", "compile_options"}
        if missing := expected - inspect.signature(compile_program).parameters.keys():
            raise AttributeError(f"compile_or_get_cached does not take {min(missing)}")
    except (ImportError, AttributeError) as error:
        raise UnsupportedError(
            f"hlokit cannot hook JAX {jax.__version__}, whose internals have changed: {error}"
        ) from error

    passes = [name for name, on in (("remat-cse", guard), ("fence-fusions", cure)) if on]
    transform = functools.partial(rewrite, passes=passes, memory_limit=memory_limit)
    transform(b"ENTRY e { ROOT x = f32[] parameter(0) }")  # A bad option fails here, and not later.
    hook = _Hook(
        compile_program, converter, transform, strict, jax.__version_info__ < _CPU_KEEPS_BARRIERS
    )
    vars(compiler)["compile_or_get_cached"] = hook
    jax.clear_caches()


def disable_jax() -> None:
    """Undoes `enable_jax`, if it was called."""
    compiler = sys.modules.get(_COMPILER)
    if compiler is not None and isinstance(getattr(compiler, "compile_or_get_cached", None), _Hook):
        vars(compiler)["compile_or_get_cached"] = _unhooked(compiler)
        _import_jax().clear_caches()


def _import_jax() -> ModuleType:
    try:
        jax = importlib.import_module("jax")
    except ImportError as error:
        raise UnsupportedError(
            f"enable_jax needs JAX, which cannot be imported: {error}"
        ) from error
    if jax.__version_info__ < _OLDEST_JAX:
        oldest = ".".join(map(str, _OLDEST_JAX))
        raise UnsupportedError(f"hlokit needs JAX {oldest} or later, and this is {jax.__version__}")
    return jax


def _unhooked(compiler: ModuleType) -> Callable[..., Any]:
    function: Callable[..., Any] = compiler.compile_or_get_cached
    return function.compile_program if isinstance(function, _Hook) else function


@dataclass(frozen=True)
class _Hook:
    """Stands in for JAX's compile_or_get_cached, so the persistent cache sees what XLA gets."""

    compile_program: Callable[..., Any]
    converter: Converter
    transform: Callable[..., Rewritten[bytes]]
    strict: bool
    cpu_drops_barriers: bool

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(self.compile_program).bind(*args, **kwargs).arguments
        original = given["computation"]
        name = original.operation.attributes["sym_name"].value
        try:
            module = self._prepare(name, original, given["backend"], given["compile_options"])
        except Exception as error:  # Whatever it is, the program as JAX wrote it is still good.
            self._skip(name, error)
            module = original
        if module is original:
            return self.compile_program(**given)
        try:
            return self.compile_program(**given | {"computation": module})
        except Exception as error:
            failure = error
        # If this fails too, the fault is not ours, and its error is the one to show.
        executable = self.compile_program(**given)
        self._skip(name, failure)
        return executable

    def _prepare(self, name: str, module: Ir, backend: Any, options: Any) -> Ir:
        if backend.platform not in _PLATFORMS:
            raise UnsupportedError(f"the back end is {backend.platform}, and not CPU or GPU")
        proto = self.converter.to_proto(module)
        try:
            result = self.transform(proto, file=name)
        except LimitError as error:
            if self.strict:
                raise
            # Going without the guard would take the most memory, where the least was asked for.
            result = self.transform(proto, file=name, memory_limit=None)
            warnings.warn(f"{name} is guarded without a limit: {error}", stacklevel=3)
        for remark in result.remarks:
            _logger.info("%s: %s", name, remark.text)
        # The passes act through barriers. All else that they do, XLA does too.
        if _BARRIER_OPCODE not in proto and _BARRIER_OPCODE not in result.module:
            return module
        if backend.platform == "cpu" and self.cpu_drops_barriers:
            _disable_pass(options, _BARRIER_REMOVER)
        return self.converter.from_proto(result.module, module) if result.changed else module

    def _skip(self, name: str, error: Exception) -> None:
        message = f"hlokit's passes cannot be applied to {name}: {error}"
        if self.strict:
            raise UnsupportedError(message) from error
        warnings.warn(message, SkippedWarning, stacklevel=3)


def _disable_pass(options: Any, name: str) -> None:
    """The `compiler_options` of a program override its debug options, so both need the name."""
    flag = "xla_disable_hlo_passes"

    def with_name(names: str) -> str:
        return ",".join(dict.fromkeys([*filter(None, names.split(",")), name]))

    debug_options = options.executable_build_options.debug_options
    setattr(debug_options, flag, with_name(getattr(debug_options, flag)))
    options.env_option_overrides = [
        (key, with_name(value) if key == flag else value)
        for key, value in options.env_option_overrides
    ]
