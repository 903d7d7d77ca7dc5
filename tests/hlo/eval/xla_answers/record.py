"""Runs test cases on XLA:CPU and writes them, with its answers, as HLO files.

Needs jax and jaxlib. The files beside this script come from jaxlib 0.10.2.
"""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"
# YNNPACK's kernels drop NaNs in maximum, and round bf16 elsewhere than the module says.
os.environ["XLA_FLAGS"] = "--xla_cpu_experimental_ynn_fusion_type="

import array_cases
import elementwise_cases
import jax
import numpy as np
from case import Array, Case, module_text
from jaxlib import xla_client


def run_on_xla(case: Case) -> list[Array]:
    """One rounding an instruction: no excess precision, no fusion and no rewrites."""
    proto = xla_client.hlo.hlo_module_from_text(module_text(case)).as_serialized_hlo_module_proto()
    mlir = xla_client._xla.mlir.xla_computation_to_mlir_module(xla_client.XlaComputation(proto))
    # XLA:CPU has these ops only as the expansions that JAX uses.
    expanded = r"\bmhlo\.(acosh?|asinh?|atanh|cosh|sinh) (\S+) : (tensor<\S*>)"
    mlir = re.sub(expanded, r"chlo.\1 \2 : \3 -> \3", mlir)
    options = xla_client.CompileOptions()
    options.env_option_overrides = [
        ("xla_allow_excess_precision", False),
        ("xla_cpu_enable_fast_min_max", False),
    ]
    options.executable_build_options.debug_options.xla_disable_hlo_passes = "fusion,algsimp"
    device = jax.devices()[0]
    executable = device.client.compile_and_load(mlir, [device], options)
    results = executable.execute_sharded([jax.device_put(array) for array in case.inputs])
    return [np.asarray(shards[0]) for shards in results.disassemble_into_single_device_arrays()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    parser.add_argument("--count", type=int, default=10, help="random cases of each kind")
    args = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    for name, cases in {
        "arrays": array_cases.exact_cases(args.count),
        "solvers": array_cases.rounded_cases(args.count),
        "exact_edges": elementwise_cases.exact_cases(),
        "rounded_edges": elementwise_cases.rounded_cases(),
    }.items():
        modules = [module_text(case, run_on_xla(case)) for case in cases]
        (args.out / f"{name}.hlo").write_text("\n".join(modules))


if __name__ == "__main__":
    main()
