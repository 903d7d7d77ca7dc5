"""Where the development scripts find the repository, the toolchain and their cache."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def tool(name: str) -> str:
    """The pinned version of a program. The scripts in tools/ set HLOKIT_TOOLCHAIN."""
    return str(Path(os.environ["HLOKIT_TOOLCHAIN"], "bin", name))


def cache_folder() -> Path:
    """The folder that tools/toolchain and tools/bazel use, which all clones share."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("HLOKIT_CACHE_DIR") or Path(user_cache, "hlokit"))
