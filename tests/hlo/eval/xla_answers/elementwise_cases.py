"""Every elementwise op that XLA:CPU has, on the values where implementations tend to differ.

Left out are the subnormals of f32 and f64, which XLA:CPU flushes to zero and GPUs keep, and its
faults: integer exponents above 63, popcnt of s4, and f4e2m1fn's largest value as an integer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from case import TYPES, Array, Case, shape

INF, NAN = np.inf, np.nan
FLOATS = [0.0, -0.0, 1, -1, 0.5, -1.5, 2.5, 3, 2**-10, -100, 3e4, INF, -INF, NAN]
FLOAT_PAIRS = [0.0, -0.0, 1, -1, -2.5, 3, INF, -INF, NAN]
# Ties of the narrow types and their neighbours, subnormals, and the limits of each type.
BOUNDARIES = [1.25, 1.0625, 1.1875, 257, 2049, 2051, 2**-17, 3 * 2**-25, 5, 7.5, -8.5, 127.5, -129]
BOUNDARIES += [248, 255.5, 464, 465, 61440, 65519, 65520, 2**31, -(2**31), 2**32, 2**63, 2**64]

EXACT_UNARY = [
    "abs",
    "ceil",
    "floor",
    "imag",
    "negate",
    "real",
    "round-nearest-afz",
    "round-nearest-even",
    "sign",
]
ROUNDED_UNARY = [
    "cosine",
    "exponential",
    "exponential-minus-one",
    "log",
    "log-plus-one",
    "logistic",
]
ROUNDED_UNARY += ["rsqrt", "sine", "sqrt", "tan", "tanh"]
REAL_UNARY = ["acos", "acosh", "asin", "asinh", "atanh", "cbrt", "cosh", "erf", "sinh"]
ARITHMETIC = ["add", "subtract", "multiply", "divide", "maximum", "minimum"]
BITWISE = ["and", "or", "xor", "shift-left", "shift-right-logical", "shift-right-arithmetic"]


def array(values: Sequence[Any], element: str) -> Array:
    widest = {"s": np.int64, "u": np.uint64, "c": np.complex128}.get(element[0], np.float64)
    with np.errstate(all="ignore"):
        return np.array(values, widest).astype(TYPES[element])


def integers(element: str, extra: Sequence[int] = ()) -> Array:
    info = ml_dtypes.iinfo(TYPES[element])
    low, high = int(info.min), int(info.max)
    values = {0, 1, 3, -1, -2, info.bits - 1, info.bits, low, high, *extra}
    return array(sorted(value for value in values if low <= value <= high), element)


def complexes(parts: Sequence[float], element: str) -> Array:
    return array([complex(a, b) for a in parts for b in parts], element)


def pairs(values: Array) -> list[Array]:
    return [np.repeat(values, len(values)), np.tile(values, len(values))]


def case(name: str, inputs: list[Array], ops: dict[str, Sequence[str]]) -> Case:
    """`ops` lists, by result type, whole instructions or the names of ops on all inputs."""
    operands = ", ".join("ab"[: len(inputs)])
    instructions = [
        (shape(result, inputs[0].shape), text if "(" in text else f"{text}({operands})")
        for result, texts in ops.items()
        for text in texts
    ]
    return Case(name, inputs, instructions)


def comparisons(directions: str, suffix: str = "") -> list[str]:
    return [f"compare(a, b), direction={direction}{suffix}" for direction in directions.split()]


def conversions() -> Iterator[Case]:
    for source in TYPES:
        if source == "pred":
            values = array([False, True], source)
        elif source[0] in "su":
            values = integers(source, [257, 2051, 2**24 + 1, 2**60 + 2**36 + 1])
        elif source == "f4e2m1fn":
            values = array([-0.0, 0.5, -1.5, 4], source)
        elif source[0] == "c":
            values = array([1.5 - 2j, complex(NAN, INF)], source)
        else:
            values = array(FLOATS + BOUNDARIES, source)
        targets = ["c64", "c128"] if source[0] == "c" else list(TYPES)
        yield case(f"convert_{source}", [values], {target: ["convert"] for target in targets})


def integer_cases() -> Iterator[Case]:
    logic = ["not(a)", "add", "multiply", "maximum", "minimum", *BITWISE[:3], *comparisons("LT")]
    yield case("logic", pairs(array([False, True], "pred")), {"pred": logic})
    for element in ("s4", "s8", "u8", "s32", "u32", "s64", "u64"):
        unary = ["not", "negate", "count-leading-zeros"]
        unary += ["popcnt"] * (element != "s4") + ["abs", "sign"] * (element[0] == "s")
        yield case(f"unary_{element}", [integers(element)], {element: unary})
        a, b = pairs(integers(element))
        binary = [*ARITHMETIC, *BITWISE, "remainder", "clamp(a, b, a)"]
        yield case(f"binary_{element}", [a, b], {element: binary, "pred": comparisons("LT GE")})
        small = b.astype(np.float64) < 64
        yield case(f"power_{element}", [a[small], b[small]], {element: ["power"]})


def float_cases() -> Iterator[Case]:
    for element in ("f8e4m3fn", "f8e5m2", "bf16", "f16", "f32", "f64"):
        reductions = [
            f"reduce-precision(a), exponent_bits={exponent}, mantissa_bits={mantissa}"
            for exponent, mantissa in ((5, 10), (8, 7), (4, 3), (2, 0))
        ]
        unary = {element: EXACT_UNARY + reductions, "pred": ["is-finite"]}
        yield case(f"unary_{element}", [array(FLOATS + BOUNDARIES, element)], unary)
        binary = {
            element: [*ARITHMETIC, "remainder", "clamp(a, b, a)"],
            "pred": comparisons("EQ NE LT GE") + comparisons("EQ LT", ", type=TOTALORDER"),
        }
        yield case(f"binary_{element}", pairs(array([*FLOAT_PAIRS, -NAN], element)), binary)


def exact_cases() -> Iterator[Case]:
    yield from conversions()
    yield from integer_cases()
    yield from float_cases()
    yield case("complex", pairs(array([-0.0, 1, INF, NAN], "f32")), {"c64": ["complex"]})


def rounded_cases() -> Iterator[Case]:
    for element in ("bf16", "f32", "f64"):
        # The reciprocal of e^100 is subnormal in f32.
        values = array([-50 if value == -100 else value for value in FLOATS], element)
        yield case(f"unary_{element}", [values], {element: ROUNDED_UNARY + REAL_UNARY})
        binary = {element: ["power", "atan2"]}
        yield case(f"binary_{element}", pairs(array(FLOAT_PAIRS, element)), binary)
    for element, part in (("c64", "f32"), ("c128", "f64")):
        values = complexes([0.0, -0.0, 0.25, -2, INF, -INF, NAN], element)
        unary = {element: [*ROUNDED_UNARY, "negate", "sign"], part: ["abs", "real", "imag"]}
        yield case(f"unary_{element}", [values], unary)
    binary = {"c64": [*ARITHMETIC, "power"], "pred": comparisons("EQ NE")}
    yield case("binary_c64", pairs(complexes([0.0, 1, INF, NAN], "c64")), binary)
    yield case("finite_c64", pairs(complexes([0.5, -2], "c64")), {"c64": ["atan2", "power"]})
