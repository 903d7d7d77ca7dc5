"""One instruction with its inputs, and the HLO text that holds it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

Array = np.ndarray[Any, Any]

TYPES: dict[str, Any] = {
    "pred": np.bool_,
    "s4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
    **{f"s{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)},
    "f4e2m1fn": ml_dtypes.float4_e2m1fn,
    "f8e4m3fn": ml_dtypes.float8_e4m3fn,
    "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "c64": np.complex64,
    "c128": np.complex128,
}


class Case(NamedTuple):
    """`instructions` are (result shape, text); they call the inputs a, b, c, ..."""

    name: str
    inputs: list[Array]
    instructions: list[tuple[str, str]]
    computations: str = ""


def braces(values: Sequence[Any]) -> str:
    return "{" + ",".join(map(str, values)) + "}"


def shape(element: str, dims: Sequence[int]) -> str:
    return f"{element}[{','.join(map(str, dims))}]"


def type_name(array: Array) -> str:
    return next(name for name, dtype in TYPES.items() if array.dtype.type is dtype)


def shape_of(array: Array) -> str:
    return shape(type_name(array), array.shape)


def float_text(value: Any) -> str:
    if np.isnan(value):
        return "-nan" if np.signbit(value) else "nan"
    if value == 0 and np.signbit(value):
        return "-0.0"  # HLO reads `-0` as the integer 0.
    exact = value if isinstance(value, np.float32) else float(value)
    return str(exact).removesuffix(".0")


def literal_text(array: Any) -> str:
    if array.ndim:
        return braces([literal_text(row) for row in array])
    kind = type_name(array)[0]
    if kind == "c":
        return f"({float_text(array.real[()])},{float_text(array.imag[()])})"
    return float_text(array[()]) if kind in "fb" else str(int(array))


def constant(name: str, array: Array) -> str:
    return f"{name} = {shape_of(array)} constant({literal_text(array)})"


def module_text(case: Case, answers: list[Array] | None = None) -> str:
    """With answers, the inputs are constants and the root holds the results, then the answers."""
    lines = [
        constant(name, array) if answers else f"{name} = {shape_of(array)} parameter({i})"
        for i, (name, array) in enumerate(zip("abcdefg", case.inputs, strict=False))
    ]
    outputs = {f"r{i}": result for i, (result, _) in enumerate(case.instructions)}
    lines += [f"r{i} = {result} {text}" for i, (result, text) in enumerate(case.instructions)]
    for i, answer in enumerate(answers or []):
        lines.append(constant(f"x{i}", answer))
        outputs[f"x{i}"] = shape_of(answer)
    lines.append(f"ROOT all = ({', '.join(outputs.values())}) tuple({', '.join(outputs)})")
    body = "".join(f"  {line}\n" for line in lines)
    return f"HloModule {case.name}\n{case.computations}ENTRY main {{\n{body}}}\n"
