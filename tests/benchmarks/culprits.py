"""Measures `bisect` for real, on a plugin in which one of 256 commits adds 10% to the work.

Usage: culprits.py [TRIALS]

The plugin is `sequential`, which computes on for a tenth of each epoch's time from that commit on.
Every commit compiles to a different file. An epoch takes under a millisecond, to keep this short.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from driver import BUILD, ROOT, Harness, dataset_files, write_files
from repository import Repository

COMMITS = 256
FLAGS = f"-D_GNU_SOURCE -I{ROOT}/harness/include '-DINNER=\"{BUILD}/lib/mlpbench/sequential.so\"'"
COMMAND = f"gcc -O1 -shared -fPIC {FLAGS} $(cat flags) wrapper.c -o mine.so -ldl"


def trial(folder, culprit):
    repository = Repository(folder / "plugin")
    (repository.folder / "wrapper.c").write_text((ROOT / "tests/plugins/wrapper.c").read_text())
    commits = [
        repository.commit(flags=f"-DNUMBER={number} -DSLOWDOWN={0.1 * (number >= culprit)}")
        for number in range(COMMITS + 1)
    ]
    write_files(folder / "data", dataset_files(shape=(16, 16), train=200))
    harness, start = Harness(BUILD, repository.folder), time.monotonic()
    words = (commits[0], "HEAD", "mine.so", "--build", COMMAND, "--json")
    command = harness.command("bisect", *words, "dataset=../data", "hidden=16", "epochs=1")
    printed = subprocess.run(command, cwd=harness.folder, env=harness.env, capture_output=True)
    found = json.loads(printed.stdout)
    named = commits.index(found["commit"]) if found["commit"] else found["outcome"]
    ratio = f"{found['ratio']:.3f}" if found["ratio"] else "-"
    seconds = time.monotonic() - start
    print(f"{culprit:7} {named:>11} {ratio:>6} {len(found['steps']):6} {seconds:8.0f}", flush=True)
    if named != culprit:
        sys.stderr.buffer.write(printed.stderr)
    return named == culprit


def main(trials=10):
    draw, right = random.Random(1), 0
    print("Planted       Named  Ratio  Duels  Seconds")
    for _ in range(trials):
        with tempfile.TemporaryDirectory() as name:
            right += trial(Path(name), draw.randint(1, COMMITS))
    print(f"The right commit was named in {right} of {trials} trials.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
