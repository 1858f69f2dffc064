# Copy to .github/workflows/ in your plugin's repository, and put your own file for mine.so. The
# runner must have mlpbench in ~/.local. The verdict is in the job's summary.
name: Speed of a pull request

on: pull_request

permissions:
  contents: read

jobs:
  compare:
    # A fork's code must not run on your own machine.
    if: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - uses: actions/checkout@v4
        with:
          path: new
      - name: Find mlpbench
        run: echo "$HOME/.local/bin" >>"$GITHUB_PATH"
      - name: Build both
        run: for side in old new; do make -C "$side" PREFIX="$HOME/.local"; done
      - name: Compare
        run: mlpbench compare old/mine.so new/mine.so batch=16,256 epochs=1 --format markdown >>"$GITHUB_STEP_SUMMARY"
