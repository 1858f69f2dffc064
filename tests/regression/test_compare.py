"""compare, on results with chosen times."""

import json
import random
from xml.etree import ElementTree

import pytest
from made_up_results import AWKWARD_NAMES, cell, result


def noisy(time, count=6, noise=0.005, seed=0):
    draw = random.Random(seed)
    return [time * draw.lognormvariate(0, noise) for _ in range(count)]


def one(time, name="a", count=6, **others):
    return cell(name, "fp32", 64, noisy(time, count, seed=time), **others)


@pytest.fixture
def compare(mlpbench, folder):
    def run(base, new, *flags, status=0):
        for name, content in (("base", base), ("new", new)):
            whole = content if isinstance(content, dict) else result(*content)
            (folder / f"{name}.json").write_text(json.dumps(whole))
        return mlpbench("compare", "base.json", "new.json", *flags, status=status)

    return run


def rows(done):
    return json.loads(done.stdout)["cells"]


@pytest.mark.parametrize(
    ("time", "verdict", "status"),
    [(1.1, "slower", 1), (0.9, "faster", 0), (1.02, "same", 0), (1.051, "inconclusive", 0)],
)
def test_the_four_verdicts(compare, time, verdict, status):
    (row,) = rows(compare([one(1)], [one(time)], "--json", status=status))
    assert row["verdict"] == verdict and row["fails"] == bool(status)
    assert row["low"] < row["ratio"] == pytest.approx(time, rel=0.01) and row["ratio"] < row["high"]
    assert verdict in compare([one(1)], [one(time)], status=status).stdout


def test_the_threshold_can_be_set(compare):
    assert "1 same" in compare([one(1)], [one(1.1)], "--threshold", "15%").stdout
    assert "1 slower" in compare([one(1)], [one(1.04)], "--threshold=1", status=1).stdout


def test_junit_has_no_character_that_xml_forbids(compare):
    broken = one(1) | {"status": "failed", "reason": "a\uffffb\ufffec\x01d]]>e", "samples": []}
    junit = compare([one(1)], [broken], "--format=junit", status=1).stdout
    assert "a?b?c d]]>e" in ElementTree.fromstring(junit).find(".//failure").text


def test_too_few_samples_say_how_many_are_needed(compare):
    few = [one(1, count=2)], [one(2, count=3)]
    assert "needs 4 samples of each, and has 2 and 3" in " ".join(compare(*few).stdout.split())
    compare(*few, "--strict", status=1)


@pytest.mark.parametrize(
    ("count", "enough", "too_little"), [(1, 5, 4.9), (2, 3.1, 2.9), (3, 2.1, 1.9)]
)
def test_the_more_samples_the_smaller_a_slowdown_that_fails(compare, count, enough, too_little):
    base, slow, slightly = ([cell("a", "fp32", 64, [t] * count)] for t in (1, enough, too_little))
    assert "Failed: 1 slower" in compare(base, slow, status=1).stdout
    assert "Passed: 1 faster" in compare(slow, base).stdout
    assert "Passed, but no cell was judged" in compare(base, slightly).stdout
    compare(base, slow, "--threshold", "500")


def test_a_summary_says_when_most_cells_were_not_judged(compare):
    cells = [one(1), one(1, "b", count=2), one(1, "c", count=1)]
    assert "Passed, but 2 of 3 cells were not judged: 1 same" in compare(cells, cells).stdout
    assert json.loads(compare(cells, cells, "--json").stdout)["not_judged"] == 2


def test_a_departing_cell_that_is_gone_fails(compare):
    compare([one(1), one(1, "b", status="departs")], [one(1)], status=1)


def test_profiles_show_the_kernel_that_grew(compare):
    def profiled(time, kernel_s):
        def tally(name, time_s, phase="train"):
            return {"phase": phase, "name": name, "calls": 9, "time_s": time_s}

        kernels = [tally("steady", 0.4), tally("grown", kernel_s), tally("grown", time, "setup")]
        waits = [tally("cudaStreamSynchronize", time)]
        return [one(time) | {"profile": {"kernels": kernels, "api_calls": waits}}]

    (row,) = rows(compare(profiled(1, 0.5), profiled(2, 1.5), "--json", status=1))
    assert [(each["kind"], each["name"], each["base_s"]) for each in row["grew"]] == [
        ("kernel", "grown", 0.5)
    ]


def test_the_samples_that_it_asks_for_settle_it(compare):
    pattern = [0.94, 0.97, 1, 1, 1.03, 1.06]

    def both(times):
        return [[cell("a", "fp32", 64, [t * f for t in pattern] * times)] for f in (1, 1.09)]

    (row,) = rows(compare(*both(1), "--json"))
    assert row["verdict"] == "inconclusive" and 6 < row["samples_needed"] < 60
    compare(*both(-(-row["samples_needed"] // 6)), status=1)


def test_hundreds_of_cells_raise_no_alarm_and_hide_no_slowdown(compare):
    def sweep(seed, slowed):
        times = (noisy(1.25 if i == slowed else 1, 6, 0.02, 1000 * seed + i) for i in range(300))
        return [cell("a", "fp32", i + 1, each) for i, each in enumerate(times)]

    found = rows(compare(sweep(1, None), sweep(2, 7), "--json", status=1))
    assert [row["params"]["batch"] for row in found if row["fails"]] == [8]
    assert sum(row["verdict"] == "same" for row in found) > 240
    (alone,) = rows(compare(sweep(1, None)[:1], sweep(2, 7)[:1], "--json"))
    assert found[0]["low"] < alone["low"] < alone["high"] < found[0]["high"]


def test_one_wild_sample_neither_raises_nor_hides_an_alarm(compare):
    for time, status in ((1, 0), (1.3, 1)):
        wild = cell("a", "fp32", 64, [*noisy(time, 5), 9])
        (row,) = rows(compare([one(1)], [wild], "--json", status=status))
        assert row["verdict"] == ("slower" if status else "same")


@pytest.mark.parametrize(
    "status", ["skipped", "failed", "wrong", "timeout", "pending", "diverged", "departs", "odd"]
)
def test_a_cell_that_is_no_longer_ok_fails(compare, status):
    (row,) = rows(compare([one(1)], [one(1, status=status)], "--json", status=1))
    assert row["verdict"] == status


def test_a_missing_cell_fails_but_a_new_one_or_one_that_never_ran_does_not(compare):
    idle = one(1, "idle", status="skipped")
    assert "1 missing" in compare([one(1), one(1, "b")], [one(1)], status=1).stdout
    done = compare([one(1), idle], [one(1), idle, one(1, "b")])
    assert "Passed: 1 same, 1 not compared, 1 new" in done.stdout


@pytest.mark.parametrize(
    ("batch", "accuracy", "status"), [(64, 0.8981, 0), (64, 0.897, 1), (1, 0.896, 0), (1, None, 1)]
)
def test_lost_accuracy_fails(compare, batch, accuracy, status):
    base, new = ([cell("a", "fp32", batch, noisy(1), each)] for each in (0.9, accuracy))
    assert ("less accurate" in compare(base, new, status=status).stdout) == bool(status)


def test_nothing_to_compare_is_never_a_pass(compare):
    assert "no cell in common" in compare([one(1)], [one(1, "b")], status=2).stderr
    assert "no cell in common" in compare([], [], status=2).stderr
    idle = [one(1, status="skipped")]
    assert "has a time for none" in compare(idle, idle, status=2).stderr
    assert "twice" in compare([one(1)], [one(1), one(2)], status=2).stderr


def test_only_another_model_needs_a_flag(compare):
    base, moved, other = result(one(1)), result(one(1)), result(one(1), gpu="Other GPU")
    moved["machine"] |= {"host": "elsewhere", "gpu_uuid": "GPU-2"}
    compare(base, moved)
    assert "Other GPU and Some CPU; pass --any-machine" in compare(base, other, status=2).stderr
    compare(base, other, "--any-machine")


def test_cells_match_however_their_params_are_written(compare):
    new = one(1, learning_rate=1)
    new["params"] = dict(reversed(new["params"].items())) | {"batch": 64.0}
    assert "1 same" in compare([one(1, learning_rate=1.0)], [new]).stdout


@pytest.mark.parametrize(
    ("measure", "verdict"),
    [("setup_s", "slower"), ("peak_host_bytes", "larger"), ("peak_device_bytes", "larger")],
)
def test_other_measures_fail_only_when_gated(compare, measure, verdict):
    base, new = one(1), one(1)
    for each, value in ((base, 1e6), (new, 2e6)):
        for sample in each["samples"]:
            holder = sample.setdefault("metrics", {}) if "device" in measure else sample
            holder[measure] = value
    compare([base], [new])
    found = rows(compare([base], [new], "--gate", measure, "--json", status=1))
    assert [(row["measure"], row["verdict"]) for row in found][1:] == [(measure, verdict)]


def test_a_gate_on_what_was_not_measured_is_refused(compare):
    done = compare([one(1)], [one(1)], "--gate", "peak_device_bytes", status=2)
    assert "cannot be gated" in done.stderr


def test_every_format_tells_the_same_story_with_names_as_typed(compare):
    base = [one(1, name) for name in AWKWARD_NAMES]
    new = [one(2, AWKWARD_NAMES[0]), one(1, AWKWARD_NAMES[1], count=1), *base[2:-1]]
    labels = [f"{name} fp32 batch=64" for name in AWKWARD_NAMES]
    assert [row["label"] for row in rows(compare(base, new, "--json", status=1))] == labels
    (suite,) = ElementTree.fromstring(compare(base, new, "--format=JUnit", status=1).stdout)
    assert [case.get("name") for case in suite] == labels
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("9", "2", "1")
    assert [case[0].tag for case in suite][:3] == ["failure", "skipped", "system-out"]
    markdown = compare(base, new, "--format", "markdown", status=1).stdout
    assert "**Failed: 1 slower, 1 inconclusive, 6 same, 1 missing.**" in markdown
    assert r"| \<b\>\&amp; fp32" in markdown and r"a\|b\\n\*c\*\\ fp32" in markdown
    assert markdown.index("slower |") < markdown.index("<details>") < markdown.index("same |")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--threshold", "0.05"], "ambiguous; write 5% or 0.05%"),
        (["--threshold", "2,5"], "give a percentage"),
        (["--threshold", "nan"], "give a percentage"),
        (["--format", "xml"], "choose text, json, markdown or junit"),
        (["--format", "junit", "--json"], "disagree"),
        (["--gate", "setup"], "did you mean 'setup_s'?"),
        (["third.json"], "name two result files"),
    ],
)
def test_bad_usage(compare, flags, message):
    assert message in compare([one(1)], [one(1)], *flags, status=2).stderr


def test_any_measure_with_a_better_direction_can_be_gated(mlpbench, folder):
    for name, loss in ("base", 0.30), ("new", 0.36):
        one = cell("mine", "fp32", 8, [1.0] * 6)
        for number, sample in enumerate(one["samples"]):
            sample |= {"test_loss": loss + number / 1e4, "test_accuracy": 0.9 + number / 1e4}
        (folder / f"{name}.json").write_text(json.dumps(result(one)))
    gates = "--gate", "test_loss,total_s,test_accuracy", "--json"
    rows = json.loads(mlpbench("compare", "base.json", "new.json", *gates, status=1).stdout)[
        "cells"
    ]
    assert {row["measure"]: row["verdict"] for row in rows if row["fails"]} == {
        "test_loss": "larger"
    }
    assert len(rows) == 4
    mlpbench("compare", "new.json", "base.json", *gates)
    assert "no measure 'wall_s'" in mlpbench.refuses(
        "compare", "base.json", "new.json", "--gate=wall_s"
    )


@pytest.mark.parametrize("status", ["failed", "timeout", "skipped"])
def test_a_cell_that_departed_and_now_has_no_time_is_worse(mlpbench, folder, status):
    for name, each in (
        ("base", cell("a", "fp32", 8, 1, status="departs")),
        ("new", cell("a", "fp32", 8, [], status=status)),
    ):
        (folder / f"{name}.json").write_text(json.dumps(result(each)))
    assert f"Failed: 1 {status}" in mlpbench("compare", "base.json", "new.json", status=1).stdout
