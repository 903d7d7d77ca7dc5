#!/usr/bin/env bash
# Usage: gate_part.sh BASELINE FILE...
# Prints the head of a baseline of compile_time_gate, and the records of those files.
set -euo pipefail
baseline=$1
shift
WANTED=$(printf '\nfile %s' "${@#./}")$'\n' awk '
  { sub(/\r$/, "") }
  /^file / { skips = index(ENVIRON["WANTED"], "\n" $0 "\n") == 0 }
  !skips
' "$baseline"
