"""The commands that the wheel installs."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process with the tool that it was started as."""
    # Python ignores this signal, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # The tools convert StableHLO with the jaxlib of this environment.
    os.environ.setdefault("HLOKIT_PYTHON", sys.executable)
    os.execv(Path(__file__).parent / "bin" / Path(sys.argv[0]).name, sys.argv)
