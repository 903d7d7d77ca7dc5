"""Usage: has_fields.py OLD NEW. Fails unless NEW has each field of OLD, with the same type."""

import json
import sys
from pathlib import Path


def fields(value, path=""):
    if isinstance(value, dict):
        return {f for key, item in value.items() for f in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {f for item in value for f in fields(item, f"{path}[]")}
    if path.endswith(".format_version"):
        return {f"{path} = {value}"}
    return {f"{path}: {'text' if isinstance(value, str) else 'number'}"}


old, new = (fields(json.loads(Path(name).read_text())) for name in sys.argv[1:])
if missing := old - new:
    sys.exit(f"{sys.argv[2]} lacks {sorted(missing)}")
