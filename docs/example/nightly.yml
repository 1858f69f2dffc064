# Copy to .github/workflows/ in your plugin's repository, which has a sweep.conf. The history lives
# on the runner, outside the checkout, so the runner must be your own, with mlpbench in ~/.local.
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
        with:
          fetch-depth: 0 # so that a failed night can name the commits to bisect
      - name: Find mlpbench
        run: echo "$HOME/.local/bin" >>"$GITHUB_PATH"
      - name: Build
        run: make PREFIX="$HOME/.local"
      - name: Accept
        if: ${{ inputs.accept }}
        run: mlpbench accept "$HOME/mlpbench-history"
      - name: Check
        if: ${{ !inputs.accept }}
        run: mlpbench nightly sweep.conf --history "$HOME/mlpbench-history" --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Draw the trends
        if: ${{ !cancelled() }}
        run: mlpbench history "$HOME/mlpbench-history" -o history.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: history
          path: history.html
