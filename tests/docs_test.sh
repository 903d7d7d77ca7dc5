#!/usr/bin/env bash
# Every line of the listings in docs/architecture.md is what hlo-opt prints today, and the README's
# reproducer runs.
set -euo pipefail
example=testdata/examples/smooth.hlo
printed=$(
  cat "$example"
  for stage in plan kernel mlir ptx; do tools/hlo-opt --xla_disable_all_hlo_passes --stage=$stage "$example"; done
)
lines=0
while read -r line; do
  grep -qF -- "$line" <<<"$printed" || { echo "not printed any more: $line"; exit 1; }
  ((++lines))
done < <(sed -n '/^## One fusion/,$p' docs/architecture.md | awk '/^```/ { inside = !inside; next } inside')
((lines > 30))

reproducer=$(grep -m1 -oP 'run_hlo_module -- \K\S+' README.md)
tools/run_hlo_module --platform=Host "$reproducer" | grep "results match"
