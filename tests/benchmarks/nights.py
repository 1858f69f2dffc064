"""Measures the nightly check for real: quiet nights, and then nights with one variant slower.

Usage: nights.py cpu|gpu|gpu-fine FOLDER

FOLDER gets the nights. Every one has new builds, so that no cell is spared a duel for having the
baseline's checksum. On every third night, a busy loop for each core starts at a random moment.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from driver import BUILD, Harness, compile_wrapper

# The variants, of which the first is slowed; more words for `nightly`; the slowdown; and how many
# quiet and slowed nights.
CPU_KEYS = ["batch=1,16,64,256", "train_samples=20000", "epochs=1"]
SETTINGS = {
    "cpu": (["cpu-simd", "openblas"], CPU_KEYS, 0.15, 20, 10),
    "gpu": (["cublas", "cuda-optimized"], ["batch=64"], 0.15, 3, 2),
    "gpu-fine": (["fused"], ["batch=64", "precision=fp32", "--threshold", "2"], 0.03, 1, 2),
}
SIX_SAMPLES = ["repeats=6", "max_noise=100%"]


def run_night(harness, keys, is_busy, draw):
    command = ("nightly", "s.conf", *keys, *SIX_SAMPLES, "--history", "history", "--json")
    running = subprocess.Popen(
        harness.command(*command),
        cwd=harness.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    loops = []
    try:
        if is_busy:
            time.sleep(draw.uniform(0, 4))
            loop = ["sh", "-c", "while :; do :; done"]
            loops = [subprocess.Popen(loop) for _ in os.sched_getaffinity(0)]
        return json.loads(running.communicate()[0])
    finally:
        for each in loops:
            each.kill()
            each.wait()


def main(device, destination):
    variants, keys, slowed_by, quiet_nights, slowed_nights = SETTINGS[device]
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = ", ".join(f"./{variant}.so" for variant in variants)
        (folder / "s.conf").write_text(f"[a]\nvariant = {files}\n")
        for night in range(1 + quiet_nights + slowed_nights):
            slowdown = slowed_by if night > quiet_nights else 0
            is_busy = device == "cpu" and night % 3 == 2
            for variant in variants:
                share = slowdown if variant == variants[0] else 0
                compile_wrapper(variant, folder / f"{variant}.so", number=night, slowdown=share)
            findings = run_night(Harness(BUILD, folder), keys, is_busy, draw)
            kind = ("slowed" if slowdown else "unchanged") + "-busy" * is_busy
            print(night, kind, "passed" if findings["passed"] else "FAILED", findings["counts"])
            sys.stdout.flush()
            Path(destination).mkdir(parents=True, exist_ok=True)
            newest = max(folder.glob("history/nights/*.json"))
            shutil.copy(newest, Path(destination) / f"{night:02}-{kind}.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
