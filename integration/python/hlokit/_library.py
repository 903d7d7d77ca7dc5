"""hlokit.h, for ctypes."""

from __future__ import annotations

import ctypes
import enum
import functools
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path


class Code(enum.IntEnum):
    OK = 0
    INVALID_CALL = 1
    INVALID_MODULE = 2
    UNSUPPORTED = 3
    EXHAUSTED = 4


class Remark(ctypes.Structure):
    _fields_ = (("decision", c_char_p), ("subject", c_char_p), ("text", c_char_p))


class Kernel(ctypes.Structure):
    _fields_ = (
        ("instruction", c_char_p),
        ("name", c_char_p),
        ("ptx", c_char_p),
        ("blocks", c_int64),
        ("threads_per_block", c_int64),
    )


class Result(ctypes.Structure):
    _fields_ = (
        ("code", c_int),
        ("message", c_char_p),
        ("changed", c_int),
        ("module", c_void_p),
        ("module_size", c_size_t),
        ("remarks", POINTER(POINTER(Remark))),
        ("remark_count", c_size_t),
        ("edits", c_void_p),
        ("edit_count", c_size_t),
        ("kernels", POINTER(POINTER(Kernel))),
        ("kernel_count", c_size_t),
    )


@functools.cache
def load() -> ctypes.CDLL:
    """The library beside this file. Its calls release the global interpreter lock."""
    library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libhlokit.so"))
    library.hlokit_version.restype = c_char_p
    library.hlokit_rewrite.argtypes = (c_char_p, c_size_t, c_char_p, POINTER(c_char_p))
    library.hlokit_rewrite.restype = POINTER(Result)
    library.hlokit_result_free.argtypes = (POINTER(Result),)
    library.hlokit_result_free.restype = None
    return library
