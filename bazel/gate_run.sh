#!/usr/bin/env bash
# Usage: gate_run.sh GATE BASELINE ARGUMENT...
# Runs compile_time_gate among the runfiles, for a test or the update of gate.bzl.
set -euo pipefail
gate=$1
baseline=$2
shift 2
unset BUILD_WORKING_DIRECTORY XLA_FLAGS
if [[ -n ${GATE_UPDATES:-} ]]; then
  exec "$gate" --baseline="$BUILD_WORKSPACE_DIRECTORY/$baseline" --update "$@"
fi
exec "$gate" --baseline="$baseline" --strict ${XML_OUTPUT_FILE:+"--junit=$XML_OUTPUT_FILE"} "$@"
