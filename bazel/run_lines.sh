#!/usr/bin/env bash
# Usage: run_lines.sh FILE TOOL...
# Runs each `// RUN:` line of FILE in Bash, with the tools on PATH, and stops at the first to fail.
# A line that ends in a backslash goes on in the next.
#
#   %s               the file
#   %t               an empty directory, shared by the file's lines
#   exits N COMMAND  succeeds only if COMMAND exits with N
set -euo pipefail
file=$1
shift

scratch=$(mktemp -d "${TEST_TMPDIR:-/tmp}/run_lines.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin" "$scratch/t"
for tool in "$@"; do ln -s "$(readlink -f "$tool")" "$scratch/bin/${tool##*/}"; done
export PATH=$scratch/bin:$PATH
unset BUILD_WORKING_DIRECTORY XLA_FLAGS

exits() {
  local code=0
  "${@:2}" || code=$?
  ((code == $1)) && return
  echo "exit code $code, not $1" >&2
  return 1
}
export -f exits

# Without -r, read joins the lines that end in a backslash.
count=0
# shellcheck disable=SC2162
while read command; do
  command=${command//%s/$PWD/$file}
  command=${command//%t/$scratch/t}
  echo "RUN: $command"
  bash -euo pipefail -c "$command" </dev/null
  ((++count))
done < <(sed -n 's|^// RUN: ||p' "$file")
((count > 0)) || { echo "$file has no RUN line" >&2 && exit 1; }
