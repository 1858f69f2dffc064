"""Contests: plugins of one name, their ranking, and whom they are measured against."""

import hashlib
import json
import shutil

import pytest
from driver import compile_plugin, example_source, small
from made_up_results import cell, lines, report, result, rows


def around(seconds, count=8):
    return [seconds * (1 + (number - count / 2) / 200) for number in range(count)]


def copies(folder, *paths):
    compile_plugin(example_source(), folder / "tiny.so")
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "tiny.so", folder / path)


def test_a_folder_of_entries_is_measured_whatever_is_in_it(mlpbench, folder):
    paths = [f"entries/{name}/mlp.so" for name in ("ann", "b, 'o\"b", "junk", "lost", "wrong")]
    copies(folder, *paths)
    (folder / paths[2]).write_text("not a library")
    (folder / paths[3]).unlink()
    (folder / paths[3]).symlink_to("nowhere")
    compile_plugin(example_source().replace("-rate /", "-2 * rate /"), folder / paths[4])
    printed = mlpbench("run", *paths, *small(), "-o", "r.json", status=1).stdout
    assert {each["params"]["variant"]: each["status"] for each in mlpbench.result()["cells"]} == {
        "tiny@ann": "ok",
        "tiny@b, 'o\"b": "ok",
        "mlp@junk": "failed",
        "mlp@lost": "failed",
        "tiny@wrong": "wrong",
    }
    ranking = " ".join(printed.split("Ranking by train time")[1].split())
    assert ranking.count("not ranked") == 3 and "not an mlpbench plugin" in ranking
    assert mlpbench.result()["cells"][4]["reason"][:40] in ranking
    mlpbench("run", *paths, *small(), "-o", "r.json", "--resume", status=1)
    assert "did you mean 'batch'" in mlpbench.refuses("run", *paths, "bacth=4")
    assert "No such file" in mlpbench.refuses("run", *paths, "entries/typo/mlp.so")


def test_a_name_gets_the_least_of_the_path_that_tells_it_apart(mlpbench, folder):
    for parts in [
        {"old.so": "old", "new.so": "new"},
        {"e/ann/build/a.so": "ann", "e/bob/out/b.so": "bob"},
        {"a/x/m.so": "a/x", "a/y/m.so": "a/y", "b/x/m.so": "b/x"},
        {"m.so": "m", "deep/m.so": "deep"},
        {"k.so": "k", "k.so.1": "k.so"},
    ]:
        copies(folder, *parts)
        listed = mlpbench("run", *parts, "v1", *small(), "--dry-run").stdout.splitlines()
        names = [f"tiny@{part}" for part in parts.values()]
        assert [line.split()[0] for line in listed] == [*names, "sequential"]
    (folder / "link.so").symlink_to("old.so")
    listed = mlpbench("run", "old.so,link.so", "./old.so", *small(), "--dry-run").stdout
    assert [line.split()[0] for line in listed.splitlines()] == ["tiny"]


def test_an_option_goes_to_one_namesake_or_to_all(mlpbench, folder):
    for name in "ab":
        shutil.copy(mlpbench.prefix / "tests/plugins/planted.so", folder / f"{name}.so")
    for key, count in ("planted@b.departs", 1), ("planted.departs", 2):
        listed = mlpbench("run", "a.so", "b.so", f"{key}=yes", *small(), "--dry-run").stdout
        assert listed.count("departs=yes") == count and "departs" in listed.splitlines()[1]


def test_the_ranking_says_which_neighbours_cannot_be_told_apart(mlpbench):
    times = {"c": around(2), "a": around(1), "b": around(1.005), "d": around(9, 3), "e": [20]}
    cells = [cell(name, "fp32", 64, each) for name, each in times.items()]
    cells += [cell("cheat", "fp32", 64, 0.1, status="wrong") | {"reason": "it skips steps"}]
    cells += [cell("a", "fp32", 8, 0.01), cell("b", "fp32", 64, 0.01, hidden=8)]
    printed = report(mlpbench, result(*cells))
    assert [(row[0], row[1], *row[-2:]) for row in rows(mlpbench, "ranking_table")[1:]] == [
        ("1", "a", "1.00×", "cannot be told apart"),
        ("2", "b", "1.00×", "faster"),
        ("3", "c", "2.00×", "faster"),
        ("4", "d", "9.00×", "cannot be told apart on 1 sample"),
        ("5", "e", "20.1×", ""),
        ("–", "cheat", "", "not ranked: wrong"),
    ]
    assert "cheat fp32 batch=64: it skips steps" in printed


def built(made, **checksums):
    plugins = {name: {"checksum": checksum, "options": []} for name, checksum in checksums.items()}
    return made | {"plugins": plugins}


def test_two_builds_are_never_one_row(mlpbench):
    results = [
        built(result(cell("a", "fp32", 64, 1), cell("b", "fp32", 64, 5)), a="1", b="x"),
        built(result(cell("a", "fp32", 64, 2), cell("b", "fp32", 64, 6)), a="2", b="x"),
        built(result(cell("a", "fp32", 8, 3)), a="1"),
        built(result(cell("b", "fp32", 64, [], status="skipped")), b="a stand-in"),
        built(result(cell("b", "fp32", 64, 7), gpu="Another"), b="y"),
    ]
    report(mlpbench, *results)
    shown = {(row[0], row[4]) for row in rows(mlpbench, "cell_table")[1:]}
    assert shown == {
        ("a@0", "1.00"),
        ("a@1", "2.00"),
        ("a@0", "3.00"),
        ("b", "6.00"),
        ("b", "7.00"),
    }
    assert lines(mlpbench, "side_by_side_table")[0].endswith("|differ")


@pytest.fixture
def contest(folder):
    (folder / "a.so").write_text("a build")
    times = {"m@a": 4, "m@b": 1, "other": 2, "sequential": 100}
    cells = [cell(name, "fp32", 8, seconds) for name, seconds in times.items()]
    cells += [cell("m@b", "fp32", 64, 1), cell("bad", "fp32", 8, 1, status="wrong")]
    checksum = hashlib.sha256(b"a build").hexdigest()
    (folder / "r.json").write_text(json.dumps(built(result(*cells), **{"m@a": checksum})))
    return "report", "r.json", "-o", "out"


def test_a_plugin_can_be_named_as_the_baseline_or_a_peer(mlpbench, contest):
    printed = mlpbench(*contest, "--baseline", "a.so", "--peer", "other").stdout
    assert "Speed-up over m@a" in printed and "V1 at" not in printed
    assert [(row[0], row[2], row[5]) for row in rows(mlpbench, "speedup_table")[1:]] == [
        ("V1 sequential", "8", "0.0400×"),
        ("m@a", "8", "1.00×"),
        ("m@b", "8", "4.00×"),
        ("m@b", "64", "–"),
        ("other", "8", "2.00×"),
    ]
    leads = [(row[0], row[-1]) for row in rows(mlpbench, "peer_table")[1:]]
    assert leads == [("m@a", "0.500×"), ("m@b", "2.00×")]


def test_a_baseline_or_peer_that_cannot_be_is_refused(mlpbench, folder, contest):
    assert "could be m@a or m@b" in mlpbench.refuses(*contest, "--baseline", "variant=m")
    assert "has no `ok` cell" in mlpbench.refuses(*contest, "--baseline", "bad")
    assert "did you mean 'other'" in mlpbench.refuses(*contest, "--peer", "m,othre")
    assert not (folder / "out").exists()
