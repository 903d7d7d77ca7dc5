#!/usr/bin/env bash
# Runs the `sh` blocks of docs/walkthrough.md. They print every line of its plain blocks, in which
# `…` stands for anything.
set -euo pipefail
export HLOKIT=$PWD PATH=$PWD/tools:$PATH
unset BUILD_WORKING_DIRECTORY XLA_FLAGS

blocks() {
  awk -v kind="$1" '/^```/ { wanted = !inside && $0 == "```" kind; inside = !inside; next } wanted' \
    "$HLOKIT/docs/walkthrough.md"
}

cd "$TEST_TMPDIR"
blocks sh | bash -euo pipefail | tee printed
lines=0
while read -r line; do
  pattern=$(sed 's/[][\\.*^$]/\\&/g; s/…/.*/g' <<<"$line")
  grep -q -- "$pattern" printed || { echo "not printed any more: $line"; exit 1; }
  ((++lines))
done < <(blocks "")
((lines > 5))
