"""nightly and accept. A build's time here is a pause, and a slowdown trebles it."""

import json
import shlex
import shutil
import signal
import subprocess

import pytest
from driver import ROOT, compile_wrapper, kept_samples

SWEEP = "[a]\nvariant = ./mine.so\ndataset = tiny\nhidden = 8\nbatch = 7\nepochs = 1\nrepeats = 2\n"
COMMAND = ("nightly", "s.conf", "--history", "h", "--threshold", "30")


@pytest.fixture
def build(folder):
    def make(pause_ms=10, **differences):
        compile_wrapper("sequential", folder / "mine.so", pause_ms=pause_ms, **differences)

    (folder / "s.conf").write_text(SWEEP)
    make()
    return make


@pytest.fixture
def night(mlpbench, build):
    """Runs one more, after the first."""

    def run(*words, status=0):
        return json.loads(mlpbench(*COMMAND, "--json", *words, status=status).stdout)

    assert "first night" in (first := mlpbench(*COMMAND).stdout) and "made the baseline" in first
    return run


def only_row(findings):
    (row,) = findings["cells"]
    return row


def nights_of(folder):
    return sorted(folder.glob("h/nights/*.json"))


def test_a_build_that_is_no_slower_passes(night, build, folder):
    build(number=1)
    assert night()["passed"] and len(nights_of(folder)) == 2
    assert not (folder / "h/unfinished-night").exists()


def test_a_slowdown_fails_every_night_until_it_is_accepted(mlpbench, night, build, folder):
    build(30)
    for _ in range(2):
        findings = night(status=1)
        row = only_row(findings)
        assert row["verdict"] == "slower" and row["low"] > 1.15
        assert len(row["duel"]["old_s"]) == len(row["duel"]["new_s"]) >= 6
        assert "mlpbench accept h" in findings["notes"][-1]
    stored = json.loads(nights_of(folder)[-1].read_text())
    assert stored["cells"][0]["nightly"]["duel"] == row["duel"] and not stored["nightly"]["passed"]
    assert "Accepted nights/000003" in mlpbench("accept", "h").stdout
    assert night()["passed"] and len(list(folder.glob("h/machines/*/plugins/*"))) == 1


def test_a_creep_is_caught_against_the_baseline(mlpbench, build):
    build(40)
    mlpbench(*COMMAND)
    for pause_ms in (44, 48, 53, 58, 64, 70, 77):
        build(pause_ms)
        running = mlpbench.start(*COMMAND)
        log = running.communicate()[1]
        if running.returncode:
            break
    assert pause_ms > 48 and running.returncode == 1 and "against the baseline" in log


def test_losing_a_recent_gain_is_caught_though_the_baseline_is_slower(mlpbench, night, build):
    build(60)
    night(status=1)
    mlpbench("accept", "h")
    build(10)
    assert only_row(night())["verdict"] == "faster"
    build(30)
    assert only_row(night(status=1))["against"]["night"].startswith("nights/000003")


@pytest.mark.parametrize("number", [0, 1])
def test_a_slower_machine_is_named_and_does_not_fail(mlpbench, night, build, number):
    build(number=number)
    mlpbench.env |= {"WRAPPER_PAUSE_MS": "30", "WRAPPER_LIBRARY": "2.0"}
    findings = night()
    assert only_row(findings)["verdict"] == "machine changed"
    assert "library was none, and is 2.0" in findings["notes"][0]


def test_a_faster_machine_does_not_hide_a_slower_build(mlpbench, build):
    mlpbench.env["WRAPPER_PAUSE_MS"] = "80"
    mlpbench(*COMMAND)
    del mlpbench.env["WRAPPER_PAUSE_MS"]
    build(30)
    assert "Failed: 1 slower" in mlpbench(*COMMAND, status=1).stdout


@pytest.mark.parametrize("strayed", ["night", "fast sample", "slow sample"])
def test_a_baseline_from_a_busy_hour_does_not_hide_a_slower_build(mlpbench, build, folder, strayed):
    """The new build takes as long as the baseline did, and only a stray time gives it away."""
    mlpbench.env["WRAPPER_PAUSE_MS"] = "90"
    mlpbench(*COMMAND, "repeats=3")
    if strayed == "night":
        mlpbench.env["WRAPPER_PAUSE_MS"] = "250"
        mlpbench(*COMMAND)
    else:
        (path,) = folder.glob("h/machines/*/baseline.json")
        baseline = json.loads(path.read_text())
        kept_samples(baseline["cells"][0])[0]["train_s"] *= 0.5 if strayed == "fast sample" else 2
        path.write_text(json.dumps(baseline))
    del mlpbench.env["WRAPPER_PAUSE_MS"]
    build(100)
    assert "Failed: 1 slower" in mlpbench(*COMMAND, status=1).stdout


def test_a_cell_that_breaks_is_run_again_with_both_builds(mlpbench, night, build, folder):
    build(broken=1)
    assert "twice, and the old build is not: " in only_row(night(status=1))["reason"]
    build()
    (folder / "fault").touch()
    mlpbench.env["WRAPPER_FAULT"] = str(folder / "fault")
    assert "the machine changed" in only_row(night(status=1))["reason"]


@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--strict",), 1)])
def test_a_fault_that_is_not_repeated_fails_only_if_strict(mlpbench, night, folder, flags, status):
    night("batch=7,9")
    mlpbench.env["WRAPPER_FAULT"] = str(folder / "once")
    (folder / "once").touch()
    assert night("batch=7,9", *flags, status=status)["counts"]["not repeated"] == 1


def test_new_cells_are_pinned_and_missing_ones_fail(mlpbench, night):
    assert "gained 1 new cell" in " ".join(night("batch=7,9")["notes"])
    assert night(status=1)["counts"]["missing"] == 1
    mlpbench("accept", "h")
    assert night()["passed"]


def test_one_variant_can_be_accepted_alone(mlpbench, night, build, folder):
    (folder / "s.conf").write_text(SWEEP.replace("./mine.so", "./mine.so, ./other.so"))
    compile_wrapper("cpu-simd", folder / "other.so", pause_ms=10)
    night()
    build(30)
    compile_wrapper("cpu-simd", folder / "other.so", pause_ms=30)
    night(status=1)
    assert "has a variant 'nobody'" in mlpbench.refuses("accept", "h", "nobody")
    mlpbench("accept", "h", "sequential")
    failing = [row["params"]["variant"] for row in night(status=1)["cells"] if row["fails"]]
    assert failing == ["cpu-simd"]


def test_the_advised_command_can_be_pasted(mlpbench, build):
    history = "it's $HOME; " + "a long name " * 8
    command = ("nightly", "s.conf", "--history", history)
    build()
    mlpbench(*command)
    build(broken=1)
    advice = mlpbench(*command, status=1).stdout.split("mlpbench accept ")[1].splitlines()[0]
    assert shlex.split(advice) == [history]


def test_a_faulty_cell_fails_even_the_first_night(mlpbench, build):
    build(broken=1)
    said = mlpbench(*COMMAND, "--format=markdown", status=1).stdout
    assert "this build is broken" in said and "made the baseline" not in said
    assert "nothing to accept" in mlpbench.refuses("accept", "h")


def test_a_night_on_which_nothing_runs_fails(mlpbench, build):
    assert "No cell could be timed" in mlpbench(*COMMAND, "precision=bf16", status=1).stdout


def test_a_host_that_lost_its_gpu_keeps_its_baseline(night, build, folder):
    (path,) = folder.glob("h/machines/*/baseline.json")
    path.write_text(path.read_text().replace('"gpu": null', '"gpu": "Some GPU"'))
    path.parent.rename(path.parent.with_name("another"))
    build(30)
    assert only_row(night(status=1))["verdict"] == "slower"


def test_an_old_plugin_finds_what_lies_beside_the_new_one(mlpbench, folder):
    (folder / "s.conf").write_text(SWEEP.replace("mine.so", "mine/tiny.py"))
    (folder / "mine").mkdir()
    (folder / "mine/beside.txt").touch()
    script = (ROOT / "docs/example/tiny.py").read_text()
    script += "\nimport pathlib\n(pathlib.Path(__file__).parent / 'beside.txt').read_text()\n"
    (folder / "mine/tiny.py").write_text(script)
    mlpbench(*COMMAND)
    (folder / "mine/tiny.py").write_text(script + "# another build\n")
    (path,) = folder.glob("h/machines/*/baseline.json")
    path.write_text(path.read_text().replace('"kernel": "', '"kernel": "older '))
    assert "duel" in only_row(json.loads(mlpbench(*COMMAND, "--json").stdout))


def test_a_second_run_at_once_is_refused_and_a_killed_one_leaves_no_trace(mlpbench, night, folder):
    before = {path: path.read_bytes() for path in folder.glob("h/[mn]*/**/*") if path.is_file()}
    for sent in (signal.SIGKILL, signal.SIGTERM):
        running = mlpbench.start(*COMMAND, "repeats=1000", "max_noise=0.001%", "budget=100")
        running.stderr.readline()
        assert "in use by another mlpbench" in mlpbench.refuses(*COMMAND)
        assert "in use by another mlpbench" in mlpbench.refuses("accept", "h")
        running.send_signal(sent)
        running.communicate()
        assert running.returncode == -sent
        assert before == {path: path.read_bytes() for path in before}
        assert len(nights_of(folder)) == 1
    assert night()["passed"] and len(nights_of(folder)) == 2


def test_a_run_killed_during_a_duel_does_not_count(mlpbench, night, build, folder):
    build(100)
    running = mlpbench.start(*COMMAND)
    next(line for line in running.stderr if line.startswith("Checking"))
    running.terminate()
    assert "does not count" in running.communicate()[1] and len(nights_of(folder)) == 1


def test_damage_to_the_history_is_named_and_accept_mends_it(mlpbench, night, build, folder):
    night()
    nights_of(folder)[0].write_text("{")
    assert "000001" in night()["notes"][0]
    (kept,) = folder.glob("h/machines/*/plugins/*/*")
    kept.write_bytes(b"damaged")
    build(30)
    done = mlpbench(*COMMAND, status=2)
    assert "lost a plugin" in done.stderr and "inconclusive" in done.stdout
    next(folder.glob("h/machines/*/baseline.json")).write_text("")
    assert "`mlpbench accept h` makes a new baseline" in mlpbench.refuses(*COMMAND)
    mlpbench("accept", "h")
    assert night()["passed"]


def test_a_history_can_be_moved(mlpbench, night, build, folder):
    shutil.copytree(folder / "h", folder / "a `new' place", copy_function=shutil.copy)
    build(30)
    assert only_row(night("--history", "a `new' place", status=1))["verdict"] == "slower"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nightly", "s.conf"], "after --history"),
        (["nightly", "s.conf", "--history", "s.conf"], "cannot make the folder s.conf"),
        (["nightly", "absent.conf", "--history", "h"], "absent.conf: No such file"),
        ([*COMMAND, "--threshold", "0.5%"], "at least 1%"),
        (["accept", "absent"], "absent is not a folder"),
        (["accept", "tiny"], "has no night from"),
    ],
)
def test_bad_usage(mlpbench, build, words, message):
    assert message in mlpbench.refuses(*words)


def test_the_simulated_check_meets_its_targets(mlpbench):
    printed = subprocess.check_output([mlpbench.prefix / "tests/benchmarks/simulation", "400"])
    found = json.loads(printed)
    assert found["unchanged"]["with_an_alarm"] <= 4
    assert found["slower_by_10_percent"]["caught_by_night"][0] >= 0.95 * 200
    assert found["creep_of_1_percent"]["caught_by_night"][9] == 200


def test_the_simulated_check_catches_3_percent_with_a_threshold_of_2(mlpbench):
    simulation = mlpbench.prefix / "tests/benchmarks/simulation"
    found = json.loads(subprocess.check_output([simulation, "60", "2", "3"]))
    assert found["unchanged"]["with_an_alarm"] == 0
    assert found["slower_by_3_percent"]["caught_by_night"][0] >= 28
