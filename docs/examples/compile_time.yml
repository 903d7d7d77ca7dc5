# Copy this to .github/workflows/ to gate a pull request's compile time against its base.
# With a committed baseline, leave out the step that measures the base.
name: compile time
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Measure the base
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          export PATH="$PATH:$CONDA/bin"
          git checkout "$BASE"
          tools/bazel run //tools:compile_time_gate -- \
            --baseline="$RUNNER_TEMP/costs.baseline" --update testdata/reports/*/module.hlo
          git checkout "$GITHUB_SHA"
      - name: Gate the change
        run: |
          export PATH="$PATH:$CONDA/bin"
          tools/bazel run //tools:compile_time_gate -- \
            --baseline="$RUNNER_TEMP/costs.baseline" --junit=gate.xml --report=gate.json \
            --markdown="$GITHUB_STEP_SUMMARY" testdata/reports/*/module.hlo
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: compile-time
          path: gate.*
