# Copy to .github/workflows/. The history lives on the runner, outside the checkout, so the runner
# must be your own, with the GPU and the packages of `make setup`.
name: Nightly regression check

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Accept the last night as the baseline, and run nothing
        type: boolean

permissions:
  contents: read

concurrency: mlpbench-nightly

jobs:
  nightly:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: make
      - name: Accept
        if: ${{ inputs.accept }}
        run: build/bin/mlpbench accept "$HOME/mlpbench-history"
      - name: Check
        if: ${{ !inputs.accept }}
        run: build/bin/mlpbench nightly --history "$HOME/mlpbench-history" --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Draw the trends
        if: ${{ !cancelled() }}
        run: build/bin/mlpbench history "$HOME/mlpbench-history" -o history.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: history
          path: history.html
