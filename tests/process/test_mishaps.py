"""What the machine does to a sample is never put down to its plugin."""

import os
import re
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import compile_plugin, example_source, kept_samples, small, wait_until


def statuses(harness):
    return [cell["status"] for cell in harness.result()["cells"]]


def limited(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def compile_example_with(source, path):
    headers = "".join(f"#include <{name}.h>\n" for name in ("signal", "stdio", "stdlib", "unistd"))
    compile_plugin(headers + example_source() + source, path)


class Gate:
    """Holds each worker of `unruly mishap=wait` in its timed epoch, until it is opened."""

    def __init__(self, harness):
        self.ids, self.path = harness.folder / "pids", harness.folder / "gate"
        self.ids.touch()
        harness.env |= {"UNRULY_PIDS": str(self.ids), "UNRULY_GATE": str(self.path)}

    def workers(self):
        return [int(word) for word in self.ids.read_text().split()]

    def worker(self, number=0):
        wait_until(lambda: len(self.workers()) > number)
        return self.workers()[number]

    def open(self):
        self.path.touch()


def waiting(*keys):
    return ["run", "unruly", *small("mishap=wait", "epochs=1", *keys), "-o", "r.json"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("victim", [int, parent_of], ids=["worker", "keeper"])
def test_a_signal_from_outside_leaves_only_its_cell_pending(mlpbench, victim, number):
    gate, command = Gate(mlpbench), waiting("mishap=wait,none")
    running = mlpbench.start(*command)
    os.kill(victim(gate.worker()), number)
    printed = running.communicate()[1]
    assert running.returncode == 2 and f"{number.name} from outside" in printed
    assert statuses(mlpbench) == ["pending", "ok"]
    gate.open()
    mlpbench(*command, "--resume")
    assert statuses(mlpbench) == ["ok", "ok"]


def test_a_signal_from_outside_is_known_whatever_is_printed_after_it(mlpbench, folder):
    """Like a logging library, the plugin passes the signal on, and then prints a long report."""
    source = """static struct sigaction before;
    static void report(int number, siginfo_t *about, void *context) {
        before.sa_sigaction(number, about, context); dprintf(2, "%9000s\\n", "reported"); }
    __attribute__((constructor)) static void on_load(void) {
        sigaction(SIGTERM, &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO},
                  &before);
        FILE *file = fopen("pids", "a"); fprintf(file, "%d\\n", getpid()); fclose(file);
        sleep(60); }"""
    compile_example_with(source, folder / "p.so")
    gate, running = Gate(mlpbench), mlpbench.start("run", "./p.so", *small(), "-o", "r.json")
    os.kill(gate.worker(), signal.SIGTERM)
    assert "SIGTERM from outside" in running.communicate()[1] and running.returncode == 2


def test_a_signal_to_the_profiled_run_leaves_the_profile_to_be_taken(mlpbench, folder):
    """The plugin waits as it loads for the third time: after the probe and the sample."""
    source = """__attribute__((constructor)) static void on_load(void) {
        FILE *file = fopen("pids", "a"); fprintf(file, "%9d\\n", getpid());
        long loads = ftell(file) / 10; fclose(file);
        if (loads == atoi(getenv("WAITS_AT"))) sleep(60); }"""
    compile_example_with(source, folder / "p.so")
    command = ["run", "./p.so", *small("profile=yes"), "-o", "r.json", "--resume"]
    for load in 1, 3:
        (folder / "pids").write_text("")
        mlpbench.env["WAITS_AT"] = str(load)
        running = mlpbench.start(*command)
        os.kill(Gate(mlpbench).worker(load - 1), signal.SIGTERM)
        assert "SIGTERM from outside" in running.communicate()[1] and running.returncode == 2
        assert (folder / "r.json").exists() == (load == 3)
    assert "profile" not in mlpbench.result()["cells"][0]
    mlpbench(*command)
    assert "error" not in mlpbench.result()["cells"][0]["profile"]


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [(resource.RLIMIT_NOFILE, 64, "ulimit -n"), (resource.RLIMIT_FSIZE, 1 << 24, "ulimit -f")],
)
def test_a_limit_that_the_plugin_meets_is_named(mlpbench, kind, value, words):
    command = ["run", "unruly", *small("mishap=files,none"), "-o", "r.json"]
    assert words in mlpbench(*command, status=2, **limited(kind, value)).stderr
    assert statuses(mlpbench) == ["pending", "ok"]
    mlpbench(*command, "--resume")
    assert statuses(mlpbench) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("kind", "values", "words"),
    [
        (resource.RLIMIT_NOFILE, range(5, 26), "Too many open files"),
        (resource.RLIMIT_FSIZE, [1 << n for n in range(10, 24, 2)], "File too large"),
    ],
    ids=["descriptors", "file size"],
)
def test_no_limit_makes_a_cell_fail(optimized, folder, kind, values, words):
    endings = set()
    for value in values:
        command = ["run", "sequential", *small(), "-o", "r.json", "--resume"]
        running = optimized.start(*command, **limited(kind, value))
        printed = running.communicate()[1]
        endings.add(running.returncode)
        assert running.returncode == 0 or words in printed, value
        optimized(*command)
        assert statuses(optimized) == ["ok"]
        (folder / "r.json").unlink()
    assert endings == {0, 2}


@pytest.mark.parametrize("seconds", [0, 3.5], ids=["briefly", "past the timeout"])
@pytest.mark.parametrize("whom", ["worker", "sweep", "all"])
def test_a_sample_that_was_stopped_is_taken_again(optimized, whom, seconds):
    gate = Gate(optimized)
    running = optimized.start(*waiting("timeout=3"))
    chain = [running.pid, parent_of(gate.worker()), gate.worker()]
    chosen = {"worker": chain[2:], "sweep": chain[:1], "all": chain}[whom]
    for pid in chosen:
        os.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    for pid in chosen:
        os.kill(pid, signal.SIGCONT)
    gate.open()
    printed = running.communicate()[1]
    assert running.returncode == 0, printed
    (cell,) = optimized.result()["cells"]
    assert (cell["status"], len(kept_samples(cell)), len(set(gate.workers()))) == ("ok", 1, 2)


def test_a_worker_that_is_never_continued_does_not_hold_the_sweep_up(optimized):
    gate = Gate(optimized)
    running = optimized.start(*waiting("timeout=1.5"))
    os.kill(gate.worker(), signal.SIGSTOP)
    assert "never continued" in running.communicate()[1]
    assert statuses(optimized) == ["pending"]


@pytest.mark.parametrize("how", [[], ["--shard=0/1"], ["--devices=all"]], ids=str)
def test_retry_runs_only_what_failed_or_timed_out(with_mock_gpu, folder, how):
    mlpbench, gate = with_mock_gpu, Gate(with_mock_gpu)
    mlpbench.env["MOCK_CARDS"] = "2"
    command = [*waiting("mishap=wait,none,crash", "seed=1,2", "timeout=2"), *how]
    assert "needs --resume" in mlpbench.refuses(*command, "--retry")
    mlpbench(*command, status=1)
    before = mlpbench.result()["cells"]
    assert sorted(statuses(mlpbench)) == ["failed"] * 2 + ["ok"] * 2 + ["timeout"] * 2
    gate.open()
    mlpbench(*command, "--resume", status=1)
    assert mlpbench.result()["cells"] == before
    mlpbench(*command, "--resume", "--retry", status=1)
    for old, new in zip(before, mlpbench.result()["cells"], strict=True):
        assert new["params"] == old["params"]
        assert new["status"] == ("failed" if old["status"] == "failed" else "ok")
        assert old["status"] != "ok" or new["samples"] == old["samples"]
    assert mlpbench.result()["complete"] and not (folder / "r-shards").exists()


def test_retry_takes_a_mended_plugin_that_had_given_nothing(mlpbench, folder):
    source = "__attribute__((constructor)) void on_load(void) { __builtin_trap(); }"
    compile_plugin(source, folder / "p.so")
    kept, _ = mlpbench.run("sequential,./p.so", status=1)
    compile_plugin(example_source(), folder / "p.so")
    mlpbench("run", "sequential,./p.so", *small(), "-o", "r.json", "--resume", "--retry")
    assert statuses(mlpbench) == ["ok", "ok"] and mlpbench.result()["cells"][0] == kept


def usable_cores(harness):
    return harness.result()["cells"][0]["samples"][0]["usable_cores"]


def test_a_sample_knows_its_affinity(mlpbench):
    def bind():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    mlpbench("run", "sequential", *small(), "-o", "r.json", preexec_fn=bind)
    assert usable_cores(mlpbench) == 1


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"job/cpu.max": "max 100000", "cpu/cpu.cfs_quota_us": "-1"}, len(os.sched_getaffinity(0))),
        ({"job/cpu.max": "150000 100000", "job/step/cpu.max": "max 100000"}, 1),
        ({"cpu.max": "20000 100000"}, 1),
        ({"cpu/a/cpu.cfs_quota_us": "50000", "cpu/a/cpu.cfs_period_us": "50000"}, 1),
    ],
)
def test_a_sample_knows_its_quota(optimized, folder, files, cores):
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount --bind groups /sys/fs/cgroup && mount --bind own /proc/$$/cgroup"
    (folder / "own").write_text("1:cpu:/a\n0::/job/step\n")
    for name, text in files.items():
        (folder / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "groups" / name).write_text(text)
    if subprocess.run([*unshare, mount], cwd=folder).returncode:
        pytest.skip("needs a mount namespace")
    sweep = shlex.join(optimized.command("run", "sequential", *small(), "-o", "r.json"))
    subprocess.run([*unshare, f"{mount} && exec {sweep}"], cwd=folder, check=True)
    assert usable_cores(optimized) == cores


@pytest.mark.parametrize("name", ["r.json", "it's $HOME.json", "-r.json"])
def test_advice_can_be_pasted_into_a_shell(mlpbench, folder, name):
    def paste(words, advice):
        line = f"{shlex.join(mlpbench.command(*words))} {advice}"
        done = subprocess.run(line, shell=True, cwd=folder, env=mlpbench.env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stderr.decode()

    command = ["run", "unruly", *small("mishap=files")]
    done = mlpbench(*command, f"-o={name}", status=2, **limited(resource.RLIMIT_NOFILE, 64))
    printed = paste(command, re.search("--resume -o .*", done.stderr)[0])
    assert ("'" in printed) == ("'" in name) and mlpbench.result(name)["complete"]
    paste([], re.search("mlpbench (report .*)", printed)[1])
    assert (folder / name.removesuffix(".json") / "report.html").exists()
