"""Results with chosen times, and what `report` makes of them."""

import json
import re
from xml.etree import ElementTree


def cell(variant, precision, batch, train_s, accuracy=0.9, status="ok", **params):
    """With only the fields that the format promises. The rest of the total is 1 s."""
    times = train_s if isinstance(train_s, list) else [train_s]
    usual = {
        "hidden": 128,
        "epochs": 3,
        "learning_rate": 0.01,
        "seed": 1,
        "dataset": "mnist",
        "train_samples": 60000,
        "threads": 1,
    }
    return {
        "params": {"variant": variant, "precision": precision, "batch": batch} | usual | params,
        "status": status,
        "reason": None,
        "test_accuracy": accuracy,
        "test_loss": 0.3,
        "epochs": [],
        "samples": [
            {"load_s": 0.5, "setup_s": 0.25, "train_s": t, "evaluate_s": 0.25, "total_s": t + 1}
            for t in times
        ],
    }


def result(*cells, gpu="Some GPU", started="2026-01-01T00:00:00Z"):
    return {
        "format": 1,
        "complete": True,
        "started": started,
        "machine": {"cpu": "Some CPU", "gpu": gpu},
        "build": {"commit": "abc"},
        "cells": list(cells),
    }


def report(harness, *results):
    for number, each in enumerate(results):
        (harness.folder / f"{number}.json").write_text(json.dumps(each))
    done = harness("report", *(f"{number}.json" for number in range(len(results))), "-o", "out")
    assert done.stderr == "The tables and figures are in out\n"
    return done.stdout


def rows(harness, table):
    lines = (harness.folder / f"out/{table}.md").read_text().splitlines()
    return [re.split(r" (?<!\\)\| ", line[2:-2]) for line in lines if line.startswith("| ")]


def svg_texts(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()).strip() for text in texts]
