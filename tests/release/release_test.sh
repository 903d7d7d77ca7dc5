#!/usr/bin/env bash
# The release's examples run, its flags and names are known, and its stored files open.
# tests/integration/run runs the Python examples, which need the wheel.
set -euxo pipefail
python=$PWD/$1
here=$PWD/tests/release
export PATH=$PWD/tools:$PATH
stencil=$PWD/testdata/examples/padded_stencil.hlo

"$here/cpp_example" "$stencil" | grep -x "results match"
"$here/c_example" <"$stencil" | grep -c " fusion(" | grep -vx 1

cd "$TEST_TMPDIR"
cp -rL "$here"/stored/. .
chmod -R u+w .
while read -r tool flags; do
  help=$("$tool" --help | sed 's/\[no\]//')
  for flag in $flags; do grep -qE -- "^ +$flag\b" <<<"$help"; done
done <flags.txt
while read -r pass; do hlo-opt --passes="$pass" module.hlo >/dev/null; done <passes.txt
while read -r stage; do hlo-opt --stage="$stage" module.hlo -o printed; done <stages.txt

# The baseline opens, and this build is found far worse than the one figure that was lowered in it.
sed 's/\(plan  *work  *\)[0-9]*/\11/' gate.baseline >lowered.baseline
compile_time_gate --notime --count_threshold=1000 --baseline=gate.baseline module.hlo
compile_time_gate --notime --baseline=lowered.baseline --report=gate.new module.hlo && exit 1
run_hlo_module --platform=Host --report=run.new --trace=trace.new module.hlo
hlo_doctor --report=doctor.new module.hlo
for report in gate run trace doctor; do "$python" "$here/has_fields.py" $report.json $report.new; done

# The entries of the release's kernel cache are passed over, and left alone.
run_hlo_module --platform=Host --kernel_cache_dir=cache module.hlo
(cd "$here/stored" && find -L cache -type f) | while read -r entry; do cmp "$here/stored/$entry" "$entry"; done
