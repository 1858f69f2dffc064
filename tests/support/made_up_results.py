"""Results with chosen times, and what `report` makes of them."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

AWKWARD_NAMES = [
    "a_b^c",
    'say "hi"',
    "it's",
    "<b>&amp;",
    "`touch ran`",
    '";system("touch ran");"',
    "@Name %s%n",
    "a|b\\n*c*\\",
    "#1 é×",
]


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


def stored(plain_cell, key, codec, plain_bytes, measured_bytes, **more):
    """The cell, as if it had kept the buffer `key` with that codec."""
    figures = {"plain_bytes": plain_bytes, "measured_bytes": measured_bytes} | more
    for sample in plain_cell["samples"]:
        sample["metrics"] = {f"{key}_{what}": figure for what, figure in figures.items()}
    return plain_cell | {"facts": {key: codec}}


def together(variant, batch, train_s, by_rate):
    """An accuracy of None stands for a model that diverged."""
    rates = ",".join(map(str, by_rate))
    made = cell(variant, "fp32", batch, train_s, learning_rate=rates, seed="1,2")
    made["params"]["together"] = "seed,learning_rate"
    made["models"] = [
        {
            "seed": seed,
            "learning_rate": rate,
            "status": "ok" if accuracy else "diverged",
            "test_accuracy": accuracy,
        }
        for rate, accuracies in by_rate.items()
        for seed, accuracy in enumerate(accuracies, 1)
    ]
    return made


def answering(variant, batch, latency_s):
    made = cell(variant, "fp32", batch, [], task="infer")
    measures = {"latency_s": latency_s, "latency_p99_s": 2 * latency_s}
    return made | {"samples": [measures | {"images_per_s": batch / latency_s}]}


def result(*cells, gpu="Some GPU", started="2026-01-01T00:00:00Z"):
    return {
        "format": 1,
        "complete": True,
        "started": started,
        "machine": {"cpu": "Some CPU", "gpu": gpu},
        "build": {"commit": "abc"},
        "cells": list(cells),
    }


def everything(name):
    """Two results from which every table and figure can be made, with `name` wherever text goes."""
    tally = {"phase": "train", "name": name, "calls": 2, "time_s": 0.5, "bytes": 8}
    tally |= {"registers": 64, "shared_bytes": 0, "occupancy": 0.5, "limited_by": "registers"}
    floor = {
        "floor_s": 0.1,
        "resource": "arithmetic",
        "operations": 1e10,
        "bytes": 1e7,
        "operations_per_s": 1e11,
    }
    floor |= {"cache_bytes_per_s": 1e11, "memory_bytes_per_s": 1e10}
    profile = {kind: [dict(tally)] for kind in ("ranges", "kernels", "api_calls", "copies")}
    curve = [{"loss": 0.8, "accuracy": 0.7}, {"loss": 0.4, "accuracy": 0.9}]
    cells = [
        cell(name, "fp32", 64, 2) | {"profile": profile | {"train_s": 2.5, "gpu_busy_s": 1}},
        cell(name, "fp16", 64, 1) | {"epochs": curve, "floor": floor},
        answering(name, 1, 1e-5),
        answering("jax", 1, 3e-5),
        cell(name, "fp32", 64, 3, seed=2),
        cell(name, "fp32", 64, 3, option=name),
        cell(name, "fp32", 64, 2, load="read"),
        cell(name, "fp32", 64, 1, target_accuracy=0.85),
        cell(name, "fp32", 256, 0.5, 0.8),
        cell(name, "fp32", 256, 0.6, 0.89, rate_scaling="linear"),
        cell(name, "fp32", 5, [], status="failed") | {"reason": name},
        cell("jax", "fp32", 64, 9),
        *(cell("jax", "fp32", 2, 9, hidden=hidden) for hidden in (8, 16)),
        cell("sequential", "fp64", 64, 20),
        cell(name, "fp32", 256, 0.3, 0.8, ranks=4),
        *(cell(name, "tf32", b, h / b, hidden=h) for b in (2, 8, 32) for h in (8, 16, 32, 64)),
        cell(name, "fp32", 64, 1.5, tuned="yes") | {"tuning": {"values": {name: name}}},
        stored(cell(name, "fp32", 64, 2.1, storage="auto"), "storage", name, 4000, 1000),
        together(name, 64, 8, {0.1: (0.9, 0.8), 0.2: (0.7, None)}),
        cell(name, "fp32", 64, 2.2, offload="remote"),
    ]
    calls = {"calls": 2, "bytes": 8, "wire_bytes": 4, "wait_s": 0.1}
    cells[-1]["samples"][0]["offload"] = {"setup": {"to_device": calls}}
    return result(*cells, gpu=name), result(cell(name, "fp32", 64, 4), gpu="Another GPU")


def report(harness, *results):
    for number, each in enumerate(results):
        (harness.folder / f"{number}.json").write_text(json.dumps(each))
    done = harness("report", *(f"{number}.json" for number in range(len(results))), "-o", "out")
    assert done.stderr == "The tables and figures are in out; open report.html there\n"
    return done.stdout


def rows(harness, table):
    lines = (harness.folder / f"out/{table}.md").read_text().splitlines()
    return [re.split(r" (?<!\\)\| ", line[2:-2]) for line in lines if line.startswith("| ")]


def svg_texts(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()).strip() for text in texts]


def lines(harness, table):
    """Without the headings."""
    return ["|".join(row) for row in rows(harness, table)[1:]]


class Page(HTMLParser):
    """What a reader of report.html gets."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.attributes, self.tables = [], [], [], {}
        self.part = self.within = None
        self.depth = self.open_rows = 0  # of folds; and the rows that are in none
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self.part, self.within = dict(attributes).get("id", self.part), tag
        self.depth += tag == "details"
        self.open_rows += tag == "tr" and self.depth == 0
        if tag == "tr":
            self.tables.setdefault(self.part, []).append([])
        if tag in ("th", "td"):
            self.tables[self.part][-1].append("")

    def handle_endtag(self, tag):
        self.within = None
        self.depth -= tag == "details"

    def handle_data(self, text):
        self.texts.append((self.within, text))
        if self.within in ("th", "td"):
            self.tables[self.part][-1][-1] += text

    def all_of(self, tag):
        return [text for within, text in self.texts if within == tag]
