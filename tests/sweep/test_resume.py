"""No finished sample is lost, and no result is overwritten unasked."""

import json
import resource
import shlex
import shutil
import signal
import subprocess

import pytest
from driver import compile_plugin, dataset_files, example_source, small, wait_until, write_files

SWEEP = ["run", "unruly", *small("mishap=slow", "seed=1..4", "repeats=3"), "-o", "r.json"]


def samples_on_disk(harness):
    """Each sample once, whether it is in the result, the journal or both."""
    samples = [sample for cell in harness.result()["cells"] for sample in cell["samples"]]
    journal = harness.folder / "r.json.journal"
    if journal.exists():
        entries = map(json.loads, journal.read_text().split("\n")[:-1])
        samples += [e["sample"] for e in entries if "sample" in e and e["sample"] not in samples]
    return samples


def stop_after(harness, arguments, samples, number):
    """Returns how many samples the log announced."""
    running = harness.start(*arguments)
    log = ""
    while log.count("trained in") < samples:
        line = running.stderr.readline()
        assert line, log
        log += line
    running.send_signal(number)
    log += running.stderr.read()
    assert running.wait() == -number
    running.stderr.close()
    return log.count("trained in")


def assert_resumes(harness, announced, sweep=SWEEP, total=12):
    before = samples_on_disk(harness)
    assert not harness.result()["complete"]
    assert announced <= len(before) < total
    harness(*sweep, "--resume")
    after = samples_on_disk(harness)
    assert len(after) == total and all(sample in after for sample in before)
    assert harness.result()["complete"]
    assert {cell["status"] for cell in harness.result()["cells"]} == {"ok"}
    assert [path.name for path in harness.folder.glob("r.json*")] == ["r.json"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_stopped_again_and_again(mlpbench, number):
    announced = sum(stop_after(mlpbench, [*SWEEP, "--resume"], 2, number) for _ in range(3))
    # Where this note wraps depends on the names of the CPU and the commit.
    words = mlpbench("report", "r.json", "-o", "out").stdout.split()
    assert "the sweep is unfinished" in " ".join(words)
    assert_resumes(mlpbench, announced)


def test_a_torn_last_line_is_ignored(mlpbench, folder):
    announced = stop_after(mlpbench, SWEEP, 3, signal.SIGKILL)
    with open(folder / "r.json.journal", "a") as journal:
        journal.write('{"id":"')
    assert_resumes(mlpbench, announced)


LARGE = ["run", "sequential", *small("epochs=100", "seed=1..10", "repeats=4"), "-o", "r.json"]


def test_a_file_size_limit(mlpbench):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    words = [word.replace("epochs=100", "epochs=800") for word in LARGE]
    log = mlpbench(*words, status=2, preexec_fn=limit).stderr
    assert "File too large" in log and "--resume" in log and "trained in" in log
    assert_resumes(mlpbench, log.count("trained in"), words, 40)


def test_a_full_disk(mlpbench, folder):
    (folder / "disk").mkdir()
    mount = "mount -t tmpfs -o size=300k none disk"
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*unshare, mount], cwd=folder).returncode:
        pytest.skip("needs a mount namespace")
    sweep = shlex.join(mlpbench.command(*LARGE[:-1], "disk/r.json"))
    script = f"{mount} && {sweep}; status=$?; cp disk/* .; exit $status"
    done = subprocess.run(
        [*unshare, script], cwd=folder, env=mlpbench.env, capture_output=True, text=True
    )
    assert done.returncode == 2 and "No space left on device" in done.stderr
    assert "trained in" in done.stderr
    assert_resumes(mlpbench, done.stderr.count("trained in"), LARGE, 40)


def test_an_existing_result_needs_force(mlpbench, folder):
    (folder / "r.json").write_text("precious")
    assert "already exists" in mlpbench.refuses("run", "v1", *small(), "-o", "r.json")
    assert "not an mlpbench result" in mlpbench.refuses(
        "run", "v1", *small(), "-o", "r.json", "--resume"
    )
    assert (folder / "r.json").read_text() == "precious"
    assert not (folder / "r.json.journal").exists()
    assert len(mlpbench.run("v1")) == 1


def test_two_sweeps_cannot_share_a_result(mlpbench, folder):
    running = mlpbench.start("run", "unruly", *small("mishap=hang"), "-o", "r.json")
    wait_until((folder / "r.json").exists)
    message = mlpbench.refuses("run", "v1", *small(), "-o", "r.json", "--force")
    running.terminate()
    running.communicate()
    assert "being written by another mlpbench" in message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("machine", "the machine has changed: its cpu was Abacus"),
        ("plugin", "the plugin tiny has changed"),
        ("dataset", "the dataset tiny has changed"),
        ("sweep", "which this sweep does not name"),
    ],
)
def test_resume_refuses_a_change(mlpbench, folder, change, message):
    compile_plugin(example_source(), folder / "p.so")
    mlpbench.run("./p.so")
    result = mlpbench.result() | {"complete": False}
    if change == "machine":
        result["machine"]["cpu"] = "Abacus"
    if change == "plugin":
        compile_plugin(example_source(), folder / "p.so", "-O1")
    if change == "dataset":
        write_files(folder / "tiny", dataset_files(seed=1))
    (folder / "r.json").write_text(json.dumps(result))
    keys = small("batch=8") if change == "sweep" else small()
    assert message in mlpbench.refuses("run", "./p.so", *keys, "-o", "r.json", "--resume")
    assert mlpbench.result() == result


def test_resume_adds_cells_and_keeps_unknown_fields(mlpbench, folder):
    (first,) = mlpbench.run("sequential")
    result = mlpbench.result() | {"later": [1]}
    (folder / "r.json").write_text(json.dumps(result))
    mlpbench("run", "sequential", *small("batch=3,7"), "-o", "r.json", "--resume")
    added, kept = mlpbench.result()["cells"]
    assert (kept, added["status"], mlpbench.result()["later"]) == (first, "ok", [1])


def test_a_plugin_rebuilt_during_the_sweep_stops_it(mlpbench, folder):
    shutil.copy(mlpbench.prefix / "tests/plugins/unruly.so", folder / "p.so")
    running = mlpbench.start("run", "./p.so", *small("mishap=slow", "repeats=1000", "budget=60"))
    while "trained in" not in running.stderr.readline():
        assert running.poll() is None
    (folder / "new.so").write_bytes((folder / "p.so").read_bytes() + b"\0")
    (folder / "new.so").rename(folder / "p.so")
    assert "changed during the sweep" in running.communicate()[1]
    assert running.returncode == 2
