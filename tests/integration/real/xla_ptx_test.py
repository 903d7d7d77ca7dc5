"""XLA's own PTX on Host. No emitter of hlokit takes part, so this checks Host alone."""

from __future__ import annotations

import itertools
from pathlib import Path

import numpy as np
from jaxlib import xla_client

from benchmarks import harness
from benchmarks.peer import run as oracle
from benchmarks.peer.hlo_text import load_module, module_proto
from benchmarks.peer.ptx_calls import with_ptx_calls
from tests.integration.real.gpu_test import GpuTest
from tests.integration.real.support import UNPACKED, corpus, run

RUN_HLO_MODULE = UNPACKED / "bin/run_hlo_module"

LEFT_OUT = {
    "loop/large_loop_slow_compile_time": "its 16,800 ops take too long",
    "loop/no_duplication": "XLA refuses the ops outside its fusion",
    "scatter/variadic_scatter_simple": "XLA crashes on it",
}
# The last parameter starts a sum, and XLA adds it once for each thread, as HLO allows.
STARTS_FROM_ZERO = {"reduce_column/odd_sizes", "reduce_row/epilogue"}
TRITON = {
    "xla_gpu_cublas_fallback": False,
    "xla_gpu_override_gemm_autotuner": "block_m: 64 block_n: 64 block_k: 32 split_k: 1 "
    "num_stages: 3 num_warps: 4 num_ctas: 1",
}


class Fusions(GpuTest):
    def interpret(self, name: str, text: str) -> Path:
        """Returns a folder with inputs, and with the interpreter's results for them."""
        module = self.write("case/module.hlo", text)
        shapes = xla_client.XlaComputation(module_proto(text)).program_shape().parameter_shapes()
        for floats in oracle.FLOAT_RANGES:
            rng = np.random.default_rng(0)
            inputs = [oracle.random_array(a, rng, floats) for s in shapes for a in oracle.leaves(s)]
            oracle.keep_scatter_promises(text, inputs)
            if name in STARTS_FROM_ZERO:
                inputs[-1] = np.zeros_like(inputs[-1])
            for stale in module.parent.glob("*.npy"):
                stale.unlink()
            for n, array in enumerate(inputs):
                np.save(module.parent / f"arg{n}.npy", oracle.storable(array))
            folders = [f"--{flag}_dir={module.parent}" for flag in ("input", "output")]
            run(RUN_HLO_MODULE, "--platform=Interpreter", *folders, module)
            if oracle.finite_share([np.load(f) for f in module.parent.glob("result*.npy")]) > 0.9:
                break
        return module.parent

    def check_on_host(self, name: str, text: str, dumps: Path, *bounds: str) -> None:
        calls = self.write("calls.hlo", with_ptx_calls(dumps))
        case = self.interpret(name, text)
        flags = ["--platform=Host", "--reference_platform=", harness.AS_WRITTEN, *bounds]
        flags += [f"--input_dir={case}", f"--expected_dir={case}"]
        self.assertIn("results match", run(RUN_HLO_MODULE, *flags, calls))

    def test_triton_checks_the_model_of_the_tensor_cores(self) -> None:
        """Those kernels are known to be right on hardware. Triton pipelines only long sums."""
        for kind, left, right, steps in itertools.product(
            ("bf16", "f16", "f32"), (0, 1), (0, 1), (512, 528)
        ):
            with self.subTest(kind=kind, left=left, right=right, steps=steps):
                x, y = (f"256,{steps}" if summed else f"{steps},256" for summed in (left, right))
                text = f"""HloModule product
                    ENTRY main {{
                      x = {kind}[{x}] parameter(0)
                      y = {kind}[{y}] parameter(1)
                      ROOT z = f32[256,256] dot(x, y),
                        lhs_contracting_dims={{{left}}}, rhs_contracting_dims={{{right}}}
                    }}"""
                dumps = self.compile_hlo(text, optimize=True, **TRITON)
                ptx = "".join(file.read_text() for file in dumps.glob("*.ptx"))
                for opcode in ["mma.sync", "cp.async"] + ["ldmatrix"] * (kind != "f32"):
                    self.assertIn(opcode, ptx)
                # XLA multiplies f32 as tf32.
                self.check_on_host(
                    "", text, dumps, f"--abs_error_bound={0.2 if kind == 'f32' else 1e-3}"
                )

    def test_give_the_interpreters_results(self) -> None:
        files = {f"{f.parent.name}/{f.stem}": f for f in corpus("fusions").glob("*/*.hlo")}
        names = sorted(files.keys() - LEFT_OUT.keys())
        self.assertGreaterEqual(len(names), 80)
        for name in names:
            with self.subTest(name):
                text = load_module(files[name], always_fuse=True)
                self.check_on_host(name, text, self.compile_hlo(text, optimize=False))
