"""The release that the tools, the library, the wheel and the archive call themselves."""

VERSION = "0.1.0"
