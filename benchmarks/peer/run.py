"""`peer run`: XLA:CPU as an oracle, on seeded inputs."""

from __future__ import annotations

import argparse
import json
import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import jax  # type: ignore[import-not-found]
import ml_dtypes  # type: ignore[import-not-found]
import numpy as np  # type: ignore[import-not-found]
from jaxlib import xla_client  # type: ignore[import-not-found]

from benchmarks.peer.hlo_text import INSTRUCTION, canonical_text, compile_options, module_proto

ARRAY_SHAPE = re.compile(r"(\w+)\[([\d,]*)\](?:\{([\d,]*)[^}]*\})?")


class ArrayShape(NamedTuple):
    element: str
    dimensions: list[int]
    major_to_minor: list[int]

    @staticmethod
    def parse(text: str) -> ArrayShape:
        element, sizes, layout = ARRAY_SHAPE.findall(text)[0]
        dimensions = [int(n) for n in sizes.split(",") if n]
        order = [int(n) for n in reversed(layout.split(",")) if n]
        return ArrayShape(element, dimensions, order or list(range(len(dimensions))))

    def physical(self) -> list[int]:
        return [self.dimensions[axis] for axis in self.major_to_minor]

    def bits(self) -> int:
        return 8 if self.element == "pred" else int(re.findall(r"\d+", self.element)[0])


def expand_bitcast(bitcast: re.Match[str], source: ArrayShape) -> list[str]:
    """Spells a bitcast without layouts: into memory order, reinterpret, out of memory order."""
    name, target = bitcast["name"], ArrayShape.parse(bitcast["shape"])
    narrow_in = [ratio] if (ratio := target.bits() // source.bits()) > 1 else []
    narrow_out = [ratio] if (ratio := source.bits() // target.bits()) > 1 else []
    words = [min(math.prod(source.dimensions), math.prod(target.dimensions))]
    logical = np.argsort(target.major_to_minor).tolist()
    steps = [
        (source.element, source.physical(), "transpose", source.major_to_minor),
        (source.element, words + narrow_in, "reshape", None),
        (target.element, words + narrow_out, "bitcast-convert", None),
        (target.element, target.physical(), "reshape", None),
        (target.element, target.dimensions, "transpose", logical),
    ]
    lines, operand = [], bitcast["operands"]
    for n, (element, dimensions, opcode, order) in enumerate(steps, 1):
        result = f"{bitcast['root'] or ''}{name}" if n == len(steps) else f"{name}_step{n}"
        suffix = "" if order is None else f", dimensions={{{','.join(map(str, order))}}}"
        lines.append(f"  {result} = {element}{dimensions} {opcode}({operand}){suffix}")
        operand = result
    return lines


def without_fusions_or_layouts(text: str) -> str:
    """An equivalent module that StableHLO, the only way into jaxlib's CPU client, can hold."""
    shapes: dict[str, str] = {}
    lines = ["HloModule oracle"]
    for line in text.splitlines()[1:]:
        instruction = INSTRUCTION.match(line)
        if not instruction:
            lines.append(line)
            continue
        shapes[instruction["name"]] = instruction["shape"]
        if instruction["opcode"] == "bitcast":
            lines += expand_bitcast(instruction, ArrayShape.parse(shapes[instruction["operands"]]))
        elif instruction["opcode"] == "fusion":
            callee = re.findall(r"calls=([\w.-]+)", instruction["attributes"])[0]
            head = line[: instruction.start("opcode")]
            lines.append(f"{head}call({instruction['operands']}), to_apply={callee}")
        else:
            lines.append(line)
    return re.sub(r"(?<=\])\{[^}]*\}", "", "\n".join(lines))


def leaves(shape: Any) -> list[Any]:
    if shape.is_tuple():
        return [leaf for element in shape.tuple_shapes() for leaf in leaves(element)]
    return [shape]


def is_integer(dtype: np.dtype[Any]) -> bool:
    return "int" in dtype.name


# Tried in turn until the results are finite: logarithms and roots want positive inputs.
FLOAT_RANGES = [(-1.0, 1.0), (0.05, 1.0), (1.0, 3.0)]


def random_array(shape: Any, rng: np.random.Generator, floats: tuple[float, float]) -> np.ndarray:
    """Floats uniform in `floats`; integers in [-8, 63], as far as the type reaches."""
    dtype, size = shape.numpy_dtype(), shape.dimensions()
    if dtype == np.bool_:
        values = rng.integers(0, 2, size)
    elif is_integer(dtype):
        limits = ml_dtypes.iinfo(dtype)
        values = rng.integers(max(limits.min, -8), min(limits.max, 63), size, endpoint=True)
    elif dtype.kind == "c":
        values = rng.uniform(*floats, size) + 1j * rng.uniform(*floats, size)
    else:
        values = rng.uniform(*floats, size)
    return np.asarray(values).astype(dtype)


def keep_scatter_promises(text: str, inputs: list[np.ndarray]) -> None:
    """Sorts or spreads the inputs that a scatter takes as sorted or unique indices."""
    defined: dict[str, re.Match[str]] = {}
    for instruction in filter(None, map(INSTRUCTION.match, text.splitlines())):
        defined[instruction["name"]] = instruction
        if instruction["opcode"] != "scatter":
            continue
        operands = [defined[name] for name in instruction["operands"].split(", ")]
        source = operands[len(operands) // 2]
        if source["opcode"] != "parameter" or int(source["operands"]) >= len(inputs):
            continue
        indices = inputs[int(source["operands"])]
        if list(indices.shape) != ArrayShape.parse(source["shape"]).dimensions or not indices.ndim:
            continue
        rows = indices.reshape(len(indices), -1)
        if "unique_indices=true" in instruction["attributes"]:
            window = ArrayShape.parse(operands[-1]["shape"]).dimensions[1:2] or [1]
            rows[:] = 0
            rows[:, 0] = np.arange(len(rows)) * window[0]
        elif "indices_are_sorted=true" in instruction["attributes"]:
            rows[:] = rows[np.lexsort(rows.T[::-1])]


def finite_share(arrays: list[np.ndarray]) -> float:
    floats = [a for a in arrays if a.dtype != np.bool_ and not is_integer(a.dtype)]
    total = sum(a.size for a in floats)
    return sum(int(np.isfinite(a).sum()) for a in floats) / total if total else 1.0


def storable(array: np.ndarray) -> np.ndarray:
    """Sub-byte integers widen to a byte; floats that NumPy lacks become their bit patterns."""
    dtype = array.dtype
    if dtype.type.__module__ == "numpy":
        return array
    if is_integer(dtype):
        return array.astype(np.uint8 if dtype.name.startswith("u") else np.int8)
    return array.view(f"u{dtype.itemsize}")


def to_stablehlo(computation: Any) -> str:
    """XLA:CPU lacks a few HLO opcodes; like JAX, reach them through their CHLO expansions."""
    text = xla_client._xla.mlir.xla_computation_to_mlir_module(computation)
    missing = r"\bmhlo\.(acosh?|asinh?|atanh|cosh|sinh) (\S+) : (tensor<\S*>)"
    return re.sub(missing, r"chlo.\1 \2 : \3 -> \3", text)


def execute_on_cpu(computation: Any, inputs: list[np.ndarray], options: Any) -> list[np.ndarray]:
    jax.config.update("jax_enable_x64", True)
    device = jax.devices("cpu")[0]
    executable = device.client.compile_and_load(to_stablehlo(computation), [device], options)
    results = executable.execute_sharded([jax.device_put(array, device) for array in inputs])
    return [np.asarray(shards[0]) for shards in results.disassemble_into_single_device_arrays()]


def oracle_options() -> Any:
    """One rounding per instruction: no excess precision, no fusion (so no FMA), no rewrites."""
    options = compile_options(
        {"xla_allow_excess_precision": False, "xla_cpu_enable_fast_min_max": False}
    )
    options.executable_build_options.debug_options.xla_disable_hlo_passes = "fusion,algsimp"
    return options


def main() -> None:
    parser = argparse.ArgumentParser(prog="peer run", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    text = canonical_text(args.file.read_text())
    computation = xla_client.XlaComputation(module_proto(without_fusions_or_layouts(text)))
    parameters = computation.program_shape().parameter_shapes()
    trials = []
    for floats in FLOAT_RANGES:
        rng = np.random.default_rng(args.seed)
        inputs = [random_array(leaf, rng, floats) for shape in parameters for leaf in leaves(shape)]
        keep_scatter_promises(text, inputs)
        results = execute_on_cpu(computation, inputs, oracle_options())
        trials.append((finite_share(results), inputs, results))
        if trials[-1][0] > 0.9:
            break
    share, inputs, results = max(trials, key=lambda trial: trial[0])
    print(json.dumps({"file": str(args.file), "finite_share": round(share, 3)}))
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "module.hlo").write_text(text)  # With the values XLA gave to elided constants.
    for prefix, arrays in (("arg", inputs), ("result", results)):
        for n, array in enumerate(arrays):
            np.save(args.out / f"{prefix}{n}.npy", storable(array))


if __name__ == "__main__":
    main()
