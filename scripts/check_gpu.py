#!/usr/bin/env python3
"""Checks every GPU variant of the mlpbench beside this file, or those that are named.

Each one trains briefly on MNIST in every precision, against the fp64 reference, and then goes
through `mlpbench verify`, and answers requests if it can. The exit status is 1 if any fails, or if
none could run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MLPBENCH = Path(__file__).resolve().parent / "mlpbench"
# The last batch is short. A variant that waits for the GPU at each sample still takes a second.
TRAINING = ["dataset=mnist", "train_samples=3000", "hidden=128", "batch=64", "epochs=2"]
EVERY_CELL = ["check=full", "repeats=1", "timeout=120"]
# A variant that has a choice of device starts a framework or MPI for each shape, in seconds.
ONE_SHAPE = ["batch=7", "hidden=40", "epochs=1"]
REQUESTS = ["task=infer", "batch=70", "input=host,device"]

Json = dict[str, Any]


class Failure(Exception):
    pass


def mlpbench(*words: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(MLPBENCH), *words], env=os.environ | variables, capture_output=True, text=True
    )


def listed(**variables: str) -> dict[str, Json]:
    done = mlpbench("list", "--json", **variables)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return {variant["name"]: variant for variant in json.loads(done.stdout)["variants"]}


def has_choice_of_device(variant: Json) -> bool:
    options = variant["options"]
    return any(each["name"] == "device" and "gpu" in (each["values"] or []) for each in options)


def measure(name: str, keys: list[str]) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        done = mlpbench("run", name, *keys, "-o", str(result))
        if not result.exists():
            raise Failure(done.stderr)
        cells: list[Json] = json.loads(result.read_text())["cells"]
    for cell in cells:
        if cell["status"] not in ("ok", "skipped"):
            raise Failure(f"{cell['params']['precision']} is {cell['status']}: {cell['reason']}")
    return cells


def check(name: str, chooses_device: bool, answers: bool) -> tuple[str, str]:
    """The verdict, and what it rests on."""
    keys = EVERY_CELL + ["device=gpu"] * chooses_device
    cells = measure(name, ["precision=all", *TRAINING, *keys])
    ran = [cell["params"]["precision"] for cell in cells if cell["status"] == "ok"]
    reasons = list(dict.fromkeys(cell["reason"] for cell in cells if cell["status"] == "skipped"))
    if not ran:
        return "skipped", "; ".join(reasons)
    shapes = ONE_SHAPE * chooses_device
    done = mlpbench("verify", name, "precision=" + ",".join(ran), *keys, *shapes)
    if done.returncode != 0:
        raise Failure(f"verify did not pass\n{done.stdout}{done.stderr}")
    if answers:
        measure(name, REQUESTS + keys)
    return "passed", "; not the rest: ".join([", ".join(ran), *reasons[:1]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", nargs="*", help="as `mlpbench run` takes it")
    names: list[str] = parser.parse_args().variant
    began = time.monotonic()
    # With the cards hidden, whatever needs one declines. So does a plugin that is broken.
    without_cards = listed(CUDA_VISIBLE_DEVICES="")
    choosers = {name for name, each in without_cards.items() if has_choice_of_device(each)}
    answerers = {name for name, each in without_cards.items() if each["infer"]}
    names = names or [
        name for name, each in without_cards.items() if name in choosers or not each["available"]
    ]
    verdicts = []
    for name in names:
        start = time.monotonic()
        try:
            verdict, detail = check(name, name in choosers, name in answerers)
        except Failure as failure:
            verdict, detail = "FAILED", str(failure).strip()
        print(f"{name:16} {verdict:8} {time.monotonic() - start:5.1f} s  {detail}", flush=True)
        verdicts.append(verdict)
    passed, failed, skipped = map(verdicts.count, ("passed", "FAILED", "skipped"))
    total_s = time.monotonic() - began
    print(f"{passed} passed, {failed} failed and {skipped} could not run, in {total_s:.0f} s.")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
