"""compare, on two builds. A build's time here is a pause."""

import json

import pytest
from paced_plugin import KEYS, build_library, build_plugin


def in_range(name, pause_ms):
    services = "job->services->"
    return f'{services}push_range("{name}"); usleep({pause_ms}000); {services}pop_range();'


@pytest.fixture
def duel(mlpbench, folder):
    def run(old, new, *words, status=0, name="tiny"):
        build_plugin(folder / "old, a/mine.so", old)
        build_plugin(folder / "new.so", new, name=name)
        words = "old, a/mine.so", "new.so", *KEYS, "--threshold=30", *words
        return mlpbench("compare", *words, status=status)

    return run


def rows(done):
    return json.loads(done.stdout)["cells"]


def test_equal_builds_are_the_same_whatever_they_are_called(duel):
    (row,) = rows(duel("usleep(10000);", "usleep(10000);", "repeats=7", "--json", name="other"))
    assert row["verdict"] == "same" and row["label"].startswith("other ")
    assert len(row["duel"]["old_s"]) == len(row["duel"]["new_s"]) >= 12


def test_the_markdown_shows_the_range_that_grew(duel):
    old, new = (in_range("steady", 5) + in_range("a|b*", pause_ms) for pause_ms in (2, 40))
    lines = duel(old, new, "--format=markdown", status=1).stdout.splitlines()
    assert "**Failed: 1 slower.**" in lines
    (grown,) = (line for line in lines if "| range a" in line)
    assert r"| range a\|b\* |" in grown and float(grown.split(" | ")[-2]) > 25
    assert not any("range epoch" in line or "range train" in line for line in lines)
    assert all(lines[i - 1] == "" for i, line in enumerate(lines) if line.startswith("| Cell"))


def test_a_gain_is_shown_and_other_measures_can_be_gated(duel):
    greedy = "static char held[1 << 27]; for (int i = 0; i < 1 << 27; i += 4096) "
    greedy += "((volatile char *)held)[i] = 1;"
    gate = "--gate=peak_host_bytes", "--json"
    found = rows(duel(greedy + "usleep(30000);", "usleep(1000);", *gate))
    assert [row["verdict"] for row in found] == ["faster", "smaller"]


def test_a_new_build_that_crashes_fails_and_an_old_one_is_no_base(duel):
    assert [row["verdict"] for row in rows(duel("", "abort();", "--json", status=1))] == ["failed"]
    assert "a time for none of the cells" in duel("abort();", "", status=2).stderr


def test_a_build_that_loads_the_other_ones_library_is_refused(mlpbench, folder):
    for side, pause_ms in ("new", 20), ("old", 1):
        build_library(folder / side / "libwork.so", pause_ms)
        linking = f"-L{folder / side}", "-lwork", f"-Wl,-rpath,{folder / 'new'}"
        build_plugin(folder / side / "mine.so", "work();", *linking)
    said = mlpbench.refuses("compare", "old/mine.so", "new/mine.so", *KEYS, "--threshold=300")
    assert "new/libwork.so in place of its own" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.so", "b.json"], "two result files or two plugins"),
        (["a.json", "b.py"], "two result files or two plugins"),
        (["a.so", "b.so"], "a.so: No such file"),
        (["a.so", "b.so", "variant=v1"], "are its two builds"),
        (["a.so", "b.so", "c.so"], "not of the form KEY=LIST"),
    ],
)
def test_bad_usage(mlpbench, words, message):
    assert message in mlpbench.refuses("compare", *words)
