"""Which table a cell goes to: by what its plugin declares, and never by a name alone."""

import json
import os

import pytest
from driver import ROOT, wait_until
from made_up_results import cell, lines, report, result

SCRIPT = (ROOT / "docs/example/tiny.py").read_text()


def write_script(folder, name, declarations):
    text = SCRIPT.replace('NAME = "tiny-numpy"', declarations)
    (folder / f"{name}.py").write_text(text)
    return f"./{name}.py"


@pytest.mark.parametrize(
    ("option", "choices"),
    [
        ("load", ["none", "mmap"]),
        ("load", ["read", "mmap"]),
        ("ranks", ["1", "2"]),
        ("rate_scaling", ["none", "linear"]),
        ("offload", ["local", "remote"]),
        ("tuned", ["no", "yes"]),
    ],
)
def test_an_option_with_the_name_of_a_key_is_tabled_as_any_other(mlpbench, folder, option, choices):
    options = f"OPTIONS = {{{option!r}: mlpbench.Option({choices[0]!r}, {choices!r})}}"
    mlpbench.run("v1," + write_script(folder, "mine", options), f"{option}={','.join(choices)}")
    assert mlpbench.result()["plugins"]["mine"]["options"] == [option]
    mlpbench("report", "r.json", "-o", "out")
    for table in "speedup_table", "ablation_table":
        assert sum(f"={choices[1]}" in line for line in lines(mlpbench, table)) == 1
    others = "loading", "strong", "scaling", "offload", "tuning"
    tables = [folder / f"out/{name}_table.md" for name in others]
    assert not [table for table in tables if table.exists() and "mine" in table.read_text()]


def test_such_an_option_is_found_in_a_result_of_the_first_release(mlpbench, folder):
    mlpbench("report", ROOT / "tests/first_release/result.json", "-o", "out")
    assert "load=mmap|eager" in lines(mlpbench, "ablation_table")[0]
    assert not (folder / "out/loading_table.md").exists()


@pytest.mark.parametrize("later", [{"optimizer": "adam"}, {"momentum": 0.9}, {"rate_scaling": "x"}])
def test_a_key_of_a_later_version_keeps_its_cells_out_of_every_ratio(mlpbench, folder, later):
    cells = [
        cell(variant, precision, 64, seconds, **later, **more)
        for variant, seconds in (("sequential", 8), ("openblas", 4), ("mine", 2))
        for precision in ("fp64", "fp32")
        for more in ({}, {"threads": 2}, {"ranks": 2})
    ]
    plugins = {"sequential": {"rung": 1}, "openblas": {"peer": True}, "mine": {}}
    made = result(*cells) | {"plugins": {k: v | {"options": []} for k, v in plugins.items()}}
    printed = " ".join(report(mlpbench, made).split())
    assert "Left out of every ratio: 18 cells" in printed and next(iter(later)) in printed
    assert len(lines(mlpbench, "cell_table")) == 18
    assert not [path.name for path in folder.glob("out/*.md") if "×" in path.read_text()]
    assert "no timed training" in mlpbench.refuses("predict", "0.json", "batch=32")


def test_a_plugin_is_the_baseline_or_a_peer_by_saying_so(mlpbench, folder):
    roles = {"slow": "V1", "usual": "peer", "jax": "contender"}
    paths = [write_script(folder, name, f"MLPBENCH_ROLE = {roles[name]!r}") for name in roles]
    mlpbench.run(",".join(paths))
    mlpbench("report", "r.json", "-o", "out")
    assert lines(mlpbench, "speedup_table")[0].startswith("V1 slow|fp32|7|–|–|1.00×")
    assert [line.split("|")[0] for line in lines(mlpbench, "peer_table")] == ["jax"]
    assert "| usual |" in (folder / "out/peer_table.md").read_text()
    assert ">usual<" in (folder / "out/peer_chart.svg").read_text()
    assert "is none of" in mlpbench.refuses("run", write_script(folder, "x", "MLPBENCH_ROLE = 1"))


def test_more_threads_than_cores_is_said_beside_the_name(mlpbench):
    on_one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})}
    keys = "dataset=tiny", "hidden=8", "repeats=1", "threads=1,3"
    mlpbench("run", "cpu-simd", *keys, "-o", "r.json", **on_one_core)
    mlpbench("report", "r.json", "-o", "out")
    names = [line.split("|")[0] for line in lines(mlpbench, "cell_table")]
    assert names == ["cpu-simd", "cpu-simd threads=3 (on 1 core)"]
    assert "|threads=3 (on 1 core)|" in lines(mlpbench, "ablation_table")[0]


@pytest.fixture
def default_sweep(mlpbench, folder):
    """The cells of sweep.conf as they are planned today, as if a GPU had run them all."""
    listed = mlpbench("sweep", ROOT / "sweep.conf", "--dry-run").stdout.splitlines()
    started = mlpbench.start("sweep", ROOT / "sweep.conf", "-o", "r.json")
    wait_until((folder / "r.json").exists)
    started.terminate()
    started.communicate()
    planned = mlpbench.result()
    assert len(planned["cells"]) == len(listed) > 100
    for number, each in enumerate(planned["cells"]):
        timed = cell("", "", 1, [1 + number / 100] * 6)
        each |= {name: timed[name] for name in timed if name != "params"}
    (folder / "r.json").write_text(json.dumps(planned | {"complete": True}))
    return planned


def test_the_default_sweep_has_each_published_figure_once(mlpbench, default_sweep):
    printed = mlpbench("report", "r.json", "-o", "out").stdout
    rows = [line.split("|") for line in lines(mlpbench, "speedup_table")]
    assert [(row[0], row[3]) for row in rows if row[3] != "–"] == [
        ("V1 sequential", "1.00×"),
        ("V2 cuda-naive", "0.62×"),
        ("V3 cuda-optimized", "34.79×"),
        ("V6 cublas", "22.73×"),
    ]
    assert [row[0] for row in rows if "V3" in row[0]] == ["V3 cuda-optimized"]
    changes = " ".join(lines(mlpbench, "ablation_table")).replace("\\", "")
    options = default_sweep["plugins"]["cuda-optimized"]["options"]
    assert len(options) >= 16 and all(f"|{name}=" in changes for name in options)

    titles = "Speed-up over V1", "by batch size", "The effect of one option", "Lead over the peers"
    assert [title in printed for title in titles] == [True, True, False, False]
    assert f"{len(default_sweep['cells'])} cells: " in printed and "ablation_table" in printed
    assert max(map(len, printed.splitlines())) <= 100
