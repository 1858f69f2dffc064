"""Time and peak memory for reading MNIST, and ten times as much, in each form."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from dataset_forms import arrays, csv, npz, qmnist_labels, rows
from driver import BUILD, ROOT, idx, write_files


def forms(mnist, times):
    many = {name: np.concatenate([array] * times) for name, array in mnist.items()}
    parts = ("train", "test")
    yield "CSV", {f"{part}.csv": csv(rows(mnist, part)) * times for part in parts}
    yield ".npz", {"d.npz": npz(many, np.savez_compressed)}
    images = {f"{p}-images": idx(many[f"x_{p}"].shape, many[f"x_{p}"].tobytes()) for p in parts}
    yield "QMNIST", images | {f"{p}-labels": qmnist_labels(many[f"y_{p}"]) for p in parts}


def measure(folder):
    """In a process that is small from its start, since a child inherits its parent's peak."""
    start = time.monotonic()
    command = [BUILD / "bin/mlpbench", "run", "sequential", f"dataset={folder}", "--dry-run"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    print(f"{time.monotonic() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB")


if len(sys.argv) > 1:
    measure(sys.argv[1])
    sys.exit()
files = {path.stem: gzip.decompress(path.read_bytes()) for path in ROOT.glob("datasets/*/*.gz")}
for times in (1, 10):
    for name, contents in forms(arrays(files), times):
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), contents)
            os.sync()  # or the reading competes with the writing of what it reads
            print(f"{name}, {times} x MNIST: ", end="", flush=True)
            subprocess.run([sys.executable, __file__, folder], check=True)
