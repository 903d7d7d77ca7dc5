"""One module for each kind of kernel, large enough that memory or arithmetic sets its time."""

from __future__ import annotations

from pathlib import Path

COMBINERS = """add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] add(a, b) }
max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] maximum(a, b) }
"""

# `N` stands for the length of a side, and `M` for one less.
KERNELS = {
    "launch": """x = f32[1] parameter(0)
        ROOT y = f32[1] negate(x)""",
    "add": """x = f32[N,N] parameter(0)
        y = f32[N,N] parameter(1)
        ROOT z = f32[N,N] add(x, y)""",
    "tanh_bf16": """x = bf16[N,N] parameter(0)
        t = bf16[N,N] tanh(x)
        ROOT y = bf16[N,N] multiply(x, t)""",
    "transpose": """x = f32[N,N] parameter(0)
        ROOT y = f32[N,N] transpose(x), dimensions={1,0}""",
    "row_sum": """x = f32[N,N] parameter(0)
        zero = f32[] constant(0)
        ROOT y = f32[N] reduce(x, zero), dimensions={1}, to_apply=add""",
    "column_sum": """x = f32[N,N] parameter(0)
        zero = f32[] constant(0)
        ROOT y = f32[N] reduce(x, zero), dimensions={0}, to_apply=add""",
    "total": """x = f32[N,N] parameter(0)
        zero = f32[] constant(0)
        ROOT y = f32[] reduce(x, zero), dimensions={0,1}, to_apply=add""",
    "softmax": """x = f32[N,N] parameter(0)
        least = f32[] constant(-inf)
        top = f32[N] reduce(x, least), dimensions={1}, to_apply=max
        tops = f32[N,N] broadcast(top), dimensions={0}
        shifted = f32[N,N] subtract(x, tops)
        e = f32[N,N] exponential(shifted)
        zero = f32[] constant(0)
        sum = f32[N] reduce(e, zero), dimensions={1}, to_apply=add
        sums = f32[N,N] broadcast(sum), dimensions={0}
        ROOT y = f32[N,N] divide(e, sums)""",
    "window_sum": """x = f32[N,N] parameter(0)
        zero = f32[] constant(0)
        ROOT y = f32[N,N] reduce-window(x, zero), window={size=3x3 pad=1_1x1_1}, to_apply=add""",
    "gather_rows": """x = f32[N,N] parameter(0)
        rows = s32[N,1] parameter(1)
        ROOT y = f32[N,N] gather(x, rows), offset_dims={1}, collapsed_slice_dims={0},
          start_index_map={0}, index_vector_dim=1, slice_sizes={1,N}""",
    "product_f32": """x = f32[N,N] parameter(0)
        y = f32[N,N] parameter(1)
        ROOT z = f32[N,N] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0},
          operand_precision={highest,highest}""",
    "product_bf16": """x = bf16[N,N] parameter(0)
        y = bf16[N,N] parameter(1)
        ROOT z = bf16[N,N] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}""",
    "product_tf32": """x = f32[N,N] parameter(0)
        y = f32[N,N] parameter(1)
        ROOT z = f32[N,N] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0},
          operand_precision={high,high}""",
    "product_split": """x = bf16[64,N,16] parameter(0)
        y = bf16[N,16,64] parameter(1)
        ROOT z = f32[64,64] dot(x, y), lhs_contracting_dims={1,2}, rhs_contracting_dims={0,1}""",
    "convolution_bf16": """x = bf16[1,N,16,64] parameter(0)
        w = bf16[3,3,64,128] parameter(1)
        ROOT y = bf16[1,N,16,128] convolution(x, w), window={size=3x3 pad=1_1x1_1},
          dim_labels=b01f_01io->b01f""",
    "cumulative_sum": """x = f32[N,N] parameter(0)
        zero = f32[] constant(0)
        ROOT y = f32[N,N] reduce-window(x, zero), window={size=1xN pad=0_0xM_0}, to_apply=add""",
    "clip_by_norm": """x = f32[N,16] parameter(0)
        zero = f32[] constant(0)
        squares = f32[N,16] multiply(x, x)
        sum = f32[] reduce(squares, zero), dimensions={0,1}, to_apply=add
        sums = f32[N,16] broadcast(sum), dimensions={}
        ROOT y = f32[N,16] divide(x, sums)""",
    "counted_loop": """x = f32[1024] parameter(0)
        first = s32[] constant(0)
        state = (s32[], f32[1024]) tuple(first, x)
        loop = (s32[], f32[1024]) while(state), condition=more, body=step
        ROOT y = f32[1024] get-tuple-element(loop), index=1""",
}

LOOP = """more {
  state = (s32[], f32[1024]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  trips = s32[] constant(100)
  ROOT r = pred[] compare(i, trips), direction=LT
}
step {
  state = (s32[], f32[1024]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  one = s32[] constant(1)
  j = s32[] add(i, one)
  x = f32[1024] get-tuple-element(state), index=1
  y = f32[1024] tanh(x)
  ROOT r = (s32[], f32[1024]) tuple(j, y)
}
"""


def write_kernels(folder: Path, side: int) -> list[Path]:
    files = []
    for name, body in KERNELS.items():
        files.append(folder / f"{name}.hlo")
        lines = body.replace("N", str(side)).replace("M", str(side - 1))
        files[-1].write_text(f"HloModule {name}\n{COMBINERS}{LOOP}ENTRY main {{\n{lines}\n}}\n")
    return files
