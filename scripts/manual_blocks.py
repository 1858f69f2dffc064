"""Writes the manual's generated blocks that are not a report's tables, for publish.sh.

usage: manual_blocks.py MLPBENCH FOLDER
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "results"
KEYS_HEADING = "\nKeys, "

Json = dict[str, Any]


def mlpbench(*words: str) -> str:
    env = {name: value for name, value in os.environ.items() if name != "MLPBENCH_PLUGIN_PATH"}
    return subprocess.check_output([sys.argv[1], *words], env=env, text=True)


def read(path: Path) -> Json:
    return dict(json.loads(path.read_text()))


def fenced(text: str, language: str = "text") -> str:
    return f"```{language}\n{text.strip(chr(10))}\n```\n"


def table(headings: str, rows: Iterable[str]) -> str:
    rule = " | ".join("---" for _ in headings.split("|"))
    return "".join(f"| {row} |\n" for row in (headings, rule, *rows))


def commands() -> str:
    overview = mlpbench("--help")
    parts = [fenced(overview)]
    for name in re.findall(r"^  ([a-z]+)  ", overview, re.M):
        parts += [f"## {name}\n", fenced(mlpbench(name, "--help").split(KEYS_HEADING)[0])]
    return "\n".join(parts)


def keys() -> str:
    printed = mlpbench("sweep", "--help")
    return fenced(printed[printed.index(KEYS_HEADING) :])


def option_row(option: Json) -> str:
    values = ", ".join(option["values"] or [])
    tunes = option["tunes"] or ""
    return f"`{option['name']}` | {option['default']} | {values} | {option['help']} | {tunes}"


def variants() -> str:
    parts = []
    for variant in json.loads(mlpbench("list", "--json"))["variants"]:
        role = variant["report"] or ("peer" if variant["peer"] else None)
        parts.append(f"## {variant['name']}{f' ({role})' if role else ''}\n")
        precisions = dict.fromkeys([variant["default_precision"], *variant["precisions"]])
        parts.append(f"Method: {variant['summary']}.\n")
        parts.append(f"Precisions, the default first: {', '.join(precisions)}.\n")
        if variant["infer"]:
            parts.append("It takes `task = infer`.\n")
        if variant["options"]:
            headings = "Option | Default | Choices | Meaning | Tunable"
            parts.append(table(headings, map(option_row, variant["options"])))
    return "\n".join(parts)


def header() -> str:
    return fenced((ROOT / "harness/include/mlpbench/variant.h").read_text(), "c")


def link() -> str:
    result = read(RESULTS / "link.json")
    rows = []
    for cell in result["cells"]:
        copies = [sample["offload"]["setup"]["to_device"] for sample in cell["samples"]]
        size, sent, wait_s = (
            median(each[field] for each in copies) for field in ("bytes", "wire_bytes", "wait_s")
        )
        codec = cell["options"]["offload_compression"]
        rows.append(f"{codec} | {size / 1e6:.1f} | {sent / 1e6:.1f} | {1e3 * wait_s:.0f}")
    notes = f"\n- Measured on {result['machine']['cpu']}.\n"
    return table("Compression | Data (MB) | Sent (MB) | Median wait (ms)", rows) + notes


def quiet_row(case: Json) -> str:
    return (
        f"nothing changed | {case['with_an_alarm']} of {case['nights']:,} nights had a false "
        f"alarm; with its duels, a night took {1 + case['extra_samples']:.1f} times the samples"
    )


def step_row(percent: int, case: Json) -> str:
    caught = f"{case['caught_by_night'][0]:,} of {case['cells']:,}"
    return f"cells become {percent}% slower | {caught} were caught that night"


def simulation() -> str:
    quiet, step, creep = read(RESULTS / "nightly/simulation.txt").values()
    fine_quiet, fine_step, _ = read(RESULTS / "nightly/simulation-fine.txt").values()
    caught = creep["caught_by_night"]
    rows = [
        f"5% | {quiet_row(quiet)}",
        f"5% | {step_row(10, step)}",
        f"5% | cells become 1% slower each night | {caught[5]:,} of {creep['cells']:,} were "
        f"caught within 6 nights, and {caught[9]:,} within 10",
        f"2% | {quiet_row(fine_quiet)}",
        f"2% | {step_row(3, fine_step)}",
    ]
    return table("Threshold | Case | Outcome", rows)


def nights_row(folder: str) -> str:
    paths = sorted(RESULTS.glob(f"nightly/{folder}/*.json"))[1:]  # the first is the baseline
    results = {path.stem: read(path) for path in paths}
    quiet, slowed = (
        [night["nightly"]["passed"] for name, night in results.items() if kind in name]
        for kind in ("unchanged", "slowed")
    )
    cells = [cell for night in results.values() for cell in night["cells"]]
    slowdowns = [cell["nightly"]["ratio"] - 1 for cell in cells if cell["nightly"]["fails"]]
    names = ", ".join(sorted({cell["params"]["variant"] for cell in cells}))
    first = results[paths[0].stem]
    return (
        f"{first['machine'][folder.split('-')[0]]} | {names} | "
        f"{first['nightly']['threshold']:.0%} | {sum(quiet)} of {len(quiet)} | "
        f"{slowed.count(False)} of {len(slowed)} | {min(slowdowns):.1%} to {max(slowdowns):.1%}"
    )


def nights() -> str:
    headings = "Machine | Variants | Threshold | Unchanged nights that passed"
    return table(
        f"{headings} | Slowed nights that failed | Measured slowdown",
        map(nights_row, ("cpu", "gpu-fine")),
    )


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for block in (commands, keys, variants, header, link, simulation, nights):
        (folder / f"{block.__name__}.md").write_text(block(), encoding="utf-8")
    for printed in ("year", "change_points", "bisection", "culprits"):
        text = (RESULTS / f"nightly/{printed}.txt").read_text()
        (folder / f"{printed}.md").write_text(fenced(text))
