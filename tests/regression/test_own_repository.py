"""nightly, on a plugin that has a repository, libraries and modules of its own."""

import json
import re
import shlex
import shutil

import pytest
from driver import ROOT, write_files
from paced_plugin import KEYS, build_library, build_plugin
from repository import Repository

COMMAND = ("nightly", "s.conf", *KEYS, "repeats=1", "--history", "h", "--threshold", "30")


@pytest.fixture
def repository(folder):
    made = Repository(folder)
    made.commit(**{"s.conf": "[a]\nvariant = build/mine.so\n", ".gitignore": "h\n*.so\n"})
    return made


@pytest.fixture
def night(mlpbench, repository):
    def run(*words, status=0):
        return json.loads(mlpbench(*COMMAND, "--json", *words, status=status).stdout)

    return run


def last_night(folder):
    return json.loads(max(folder.glob("h/nights/*.json")).read_text())


def link(folder, rpath="$ORIGIN/../lib", library="lib"):
    linking = f"-L{folder / library}", "-lwork", f"-Wl,-rpath,{rpath}"
    build_library(folder / library / "libwork.so", 5)
    build_plugin(folder / "build/mine.so", "work();", *linking)


def open_late(folder, path):
    statement = f'((void (*)(void))dlsym(dlopen("{path}", RTLD_NOW), "work"))();'
    build_library(folder / "lib/libwork.so", 5)
    build_plugin(folder / "build/mine.so", statement, "-ldl")


WAYS = {
    "origin": link,
    "absolute rpath": lambda folder: link(folder, f"{folder}/lib,--disable-new-dtags"),
    "dlopen from the working folder": lambda folder: open_late(folder, "./lib/libwork.so"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_slower_library_of_its_own_loses_the_duel(night, folder, way):
    WAYS[way](folder)
    night()
    build_library(folder / "lib/libwork.so", 60)
    (row,) = night(status=1)["cells"]
    assert row["verdict"] == "slower" and min(row["duel"]["old_s"]) < 0.05
    assert list(last_night(folder)["plugins"]["tiny"]["own_files"])[1:] == ["lib/libwork.so"]


def test_a_library_that_cannot_be_swapped_is_judged_by_the_record(night, folder):
    open_late(folder, folder / "lib/libwork.so")
    night()
    build_library(folder / "lib/libwork.so", 100)
    (row,) = night(status=1)["cells"]
    assert row["verdict"] == "slower" and "lib/libwork.so changed" in row["reason"]


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_data_file_that_it_names_counts_too(night, folder, is_absolute):
    path = folder / "pause.txt" if is_absolute else "pause.txt"
    statement = f'int ms; fscanf(fopen("{path}", "r"), "%d", &ms); usleep(1000 * ms);'
    statement += 'fputc(0, fopen("output.log", "a"));'
    build_plugin(folder / "build/mine.so", statement, "-w")
    for pause_ms, status in (5, 0), (60, 1):
        (folder / "pause.txt").write_text(str(pause_ms))
        findings = night(status=status)
    assert ("duel" in findings["cells"][0]) != is_absolute
    assert list(last_night(folder)["plugins"]["tiny"]["own_files"])[1:] == ["pause.txt"]


def test_an_environment_in_the_repository_is_part_of_the_machine(night, folder):
    link(folder, "$ORIGIN/../env/lib", "env/lib")
    (folder / "env/conda-meta").mkdir()
    night()
    build_library(folder / "env/lib/libwork.so", 100)
    findings = night("--strict")
    assert findings["counts"] == {"machine changed": 1}
    assert "libwork.so was " in findings["notes"][0]
    assert not list(folder.glob("h/**/libwork.so"))


def test_slower_modules_of_its_own_lose_the_duel(mlpbench, night, folder):
    script = (ROOT / "docs/example/tiny.py").read_text()
    late = "        import beside, pace, wheel\n        beside.work(), pace.work()\n"
    script = script.replace("        loss = right = 0.0\n", late + "        loss = right = 0.0\n")
    write_files(folder, {"py/mine.py": script.encode(), "v/site-packages/wheel.py": b""})
    mlpbench.env["PYTHONPATH"] = f"{folder}/src:{folder}/v/site-packages"
    for pause_s, status in (0.002, 0), (0.1, 1):
        module = f"import time\ndef work(): time.sleep({pause_s})\n".encode()
        write_files(folder, {"py/beside.py": module, "src/pace/__init__.py": module})
        findings = night("variant=py/mine.py", status=status)
    assert min(findings["cells"][0]["duel"]["old_s"]) < 0.09
    entry = last_night(folder)["plugins"]["tiny-numpy"]
    assert set(entry["own_files"]) == {"py/mine.py", "py/beside.py", "src/pace/__init__.py"}
    assert {"wheel.py", "numpy"} <= set(entry["installed"])


def test_a_baseline_that_was_kept_without_its_library_goes_on(night, folder):
    link(folder)
    commit = night()["commit"]
    (kept,) = folder.glob("h/machines/*/plugins/*")
    entry = last_night(folder)["plugins"]["tiny"]
    shutil.copy(folder / "build/mine.so", kept / "plugin.so")
    (kept / "files.json").unlink()
    kept.rename(kept.with_name(entry["checksum"]))
    for path in *folder.glob("h/nights/*"), *folder.glob("h/machines/*/baseline.json"):
        text = re.sub(r'"(identity|own_files|installed|source)"', r'"_\1"', path.read_text())
        path.write_text(text.replace(commit, "0123456789ab"))
    build_library(folder / "lib/libwork.so", 150)
    findings = night(status=1)
    assert "its own files were not kept" in findings["cells"][0]["reason"]
    assert "mlpbench bisect GOOD " in findings["notes"][-2]
    build_library(folder / "lib/libwork.so", 5)
    assert night()["passed"]


def test_a_night_names_the_users_commit_and_the_line_that_bisects(night, repository, folder):
    link(folder)
    good = repository.commit()
    assert night()["commit"] == good[:12]
    assert last_night(folder)["source"] == {"commit": good, "dirty": False}
    build_library(folder / "lib/libwork.so", 60)
    bad = repository.commit()
    (folder / ".gitignore").write_text("changed")
    findings = night(status=1)
    assert findings["commit"] == bad[:12] + "-dirty"
    assert findings["cells"][0]["against"]["commit"] == good[:12]
    words = shlex.split(findings["notes"][-2].split(": mlpbench ")[1])
    assert words[:6] == ["bisect", good[:12], bad[:12], "./build/mine.so", "--build", "make"]
    keys = {*KEYS[1:], f"dataset={folder}/tiny", "precision=fp64", "--threshold", "30%"}
    assert set(words[6:]) == keys


def test_a_plugin_in_no_repository_is_not_given_the_commit_of_mlpbench(night, folder):
    shutil.rmtree(folder / ".git")
    link(folder, "$ORIGIN", "build")
    assert night()["commit"] == "unknown"


def test_a_lost_baseline_is_refused_with_a_way_back_that_works(mlpbench, night, folder):
    link(folder)
    night()
    build_library(folder / "lib/libwork.so", 60)
    night(status=1)
    next(folder.glob("h/machines/*/baseline.json")).unlink()
    assert "lost their baseline" in mlpbench.refuses(*COMMAND)
    assert "no night '7'" in mlpbench.refuses("accept", "h", "--night", "7")
    advice = shlex.split(mlpbench.refuses(*COMMAND).split("`")[1])
    assert "Accepted nights/000001" in mlpbench(*advice[1:]).stdout
    night(status=1)
    shutil.rmtree(folder / "h/machines")
    mlpbench.refuses(*COMMAND)
    assert "now empty" in mlpbench("accept", "h").stdout
    assert night()["counts"] == {"new": 1}
