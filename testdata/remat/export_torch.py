"""Writes torch_checkpoint.hlo: a PyTorch/XLA training step under torch.utils.checkpoint.

Made with torch 2.9.0 and torch_xla 2.9.0, on the CPU:

  python export_torch.py torch_checkpoint.hlo
"""

from __future__ import annotations

import argparse
import importlib
import os
from pathlib import Path
from typing import Any

# Read when torch_xla is loaded. They keep it from looking for accelerators and cloud metadata.
os.environ.update(PJRT_DEVICE="CPU", TPU_SKIP_MDS_QUERY="1", NO_GCE_CHECK="true")
torch: Any = importlib.import_module("torch")
torch_xla: Any = importlib.import_module("torch_xla")
checkpoint: Any = importlib.import_module("torch.utils.checkpoint").checkpoint


def make_block(width: int) -> Any:
    nn = torch.nn
    return nn.Sequential(
        nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width), nn.Tanh()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("--rows", type=int, default=256)
    parser.add_argument("--width", type=int, default=8)
    parser.add_argument("--blocks", type=int, default=6)
    args = parser.parse_args()

    device = torch_xla.device()
    # torch.utils.checkpoint looks for a device's module under this name.
    torch.xla = torch_xla
    blocks = torch.nn.ModuleList(make_block(args.width) for _ in range(args.blocks)).to(device)
    x = torch.randn(args.rows, args.width).to(device)
    for block in blocks:
        x = x + checkpoint(block, x, use_reentrant=False, preserve_rng_state=False)
    loss = x.square().mean()
    loss.backward()
    results = [loss, *(parameter.grad for parameter in blocks.parameters())]
    args.output.write_text(torch_xla._XLAC._get_xla_tensors_hlo(results).rstrip() + "\n")


if __name__ == "__main__":
    main()
