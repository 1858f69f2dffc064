"""--under, with the real tools where they are installed."""

import json
import os
import pty
import select
import signal
import time
from pathlib import Path

import pytest
from bugs import BAD_WRITE, OVERFLOW, compile_with, require
from driver import small, wait_until


class Terminal:
    """mlpbench as the foreground job of a pseudo-terminal."""

    def __init__(self, harness, *arguments):
        self.unread = ""
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.chdir(harness.folder)
            command = harness.command(*arguments)
            os.execve(command[0], command, harness.env | {"TERM": "dumb"})

    def expect(self, text):
        """What was printed before it."""
        deadline = time.monotonic() + 60
        while text not in self.unread:
            assert time.monotonic() < deadline, self.unread
            if select.select([self.descriptor], [], [], 1)[0]:
                self.unread += os.read(self.descriptor, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        return before

    def type(self, text):
        os.write(self.descriptor, text.encode())

    def ask(self, command):
        self.type(f"{command}\n")
        return self.expect("(gdb) ")

    def status(self):
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.descriptor)


def test_gdb_has_the_terminal_and_can_run_a_cell_again(optimized, folder):
    require("gdb")
    compile_with(folder, 'for (puts("spinning"); access("gate", F_OK); ) usleep(1000);')
    keys = small("timeout=1", "epochs=1")
    with Terminal(optimized, "run", "./mine.so", *keys, "--under", "gdb -q -nx") as terminal:
        terminal.expect("(gdb) ")
        terminal.ask("set confirm off")
        terminal.ask("tbreak train_epoch")
        assert "mine.c:" in terminal.ask("run")
        assert "= 7" in terminal.ask("print job->batch")
        terminal.type("run\n")
        terminal.expect("spinning")
        time.sleep(1.2)
        terminal.type("\x03")
        terminal.expect("(gdb) ")
        assert " in culprit " in terminal.ask("bt").replace("  culprit", " in culprit")
        (folder / "gate").touch()
        assert "exited normally" in terminal.ask("continue")
        terminal.type("\x03")  # at the prompt, too, it is not for mlpbench
        terminal.expect("(gdb) ")
        terminal.type("quit\n")
        assert "passed" in terminal.expect("no result was written")
        assert terminal.status() == 0


def test_gdb_sees_a_crash_once_even_in_loading(optimized, folder):
    require("gdb")
    on_load = f"__attribute__((constructor)) static void on_load(void) {{ {BAD_WRITE} }}"
    compile_with(folder, ";;", before=on_load)
    tool = "gdb -nx -batch -ex run -ex bt --args"
    done = optimized("verify", "./mine.so", "--under", tool, "--json", status=1)
    assert done.stderr.count("#0 ") == 1 and "on_load () at mine.c:" in done.stderr
    first, *others = json.loads(done.stdout)["cells"]
    assert first["reason"] == "it ended under gdb while loading"
    assert {cell["status"] for cell in others} == {"skipped"}


def test_valgrind_decides_the_verdict(optimized, folder):
    require("valgrind")
    command = ["run", "./mine.so", *small(), "--under", "valgrind -q"]
    compile_with(folder, OVERFLOW)
    done = optimized(*command, status=1)
    assert "Invalid write of size 1" in done.stderr and "culprit (mine.c:" in done.stderr
    assert "FAILED" in done.stdout and "found errors" in done.stdout
    compile_with(folder, ";;")
    assert "passed" in optimized(*command).stdout


def test_times_under_a_tool_are_stored_nowhere(mlpbench, folder):
    (folder / "r.json").write_text("mine")
    tool = """sh -c 'echo once; exec "$@"' sh"""
    keys = small("batch=3,7", "repeats=5", "profile=yes")
    for destination in [], ["-o", "r.json", "--force"]:
        done = mlpbench("run", "sequential", *keys, "--under", tool, *destination)
        assert done.stdout.count("once") == 2 and "trained in" not in done.stderr
    assert sorted(path.name for path in folder.iterdir()) == ["r.json", "tiny"]
    assert (folder / "r.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("variant", "tool", "words"),
    [
        ("sequential", "true", "never ran the worker"),
        ("sequential", """sh -c '"$@"; exit 5' sh""", "ended with status 5"),
        ("planted fault=no_bias_update", "env", "first to differ is step 1"),
    ],
)
def test_what_is_not_seen_to_be_right_does_not_pass(mlpbench, variant, tool, words):
    done = mlpbench("run", *variant.split(), *small(), "--under", tool, status=1)
    assert words in " ".join(done.stdout.split())


def test_each_rank_gets_the_tool(with_mpi):
    tool = """sh -c 'echo once; exec "$@"' sh"""
    done = with_mpi("run", "data-parallel", *small("ranks=2"), "--under", tool)
    assert done.stdout.count("once") == 2 and "passed" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "v1", "--under", "no-such-tool -x"], "'no-such-tool' is not a program"),
        (["verify", "--under", " "], "names no tool"),
        (["verify", "--under", "env 'a"], "quote is not closed"),
        (["run", "v1", "--under", "env", "--figures"], "--figures needs a result"),
        (["sweep", "--under", "env", "--shard", "0/2"], "--shard needs a result"),
        (["profile", "v1", "--under", "env"], "`profile` needs a result"),
    ],
)
def test_misuse_is_refused(mlpbench, words, message):
    assert message in mlpbench.refuses(*words)


@pytest.mark.parametrize("is_typed", [True, False], ids=["typed", "sent"])
def test_an_interrupt_ends_a_tool_that_is_no_debugger(mlpbench, folder, is_typed):
    compile_with(folder, 'printf("id %d.\\n", getpid()); sleep(60);')
    with Terminal(mlpbench, "verify", "./mine.so", "--under", "env") as terminal:
        terminal.expect("id ")
        worker = Path("/proc", terminal.expect("."))
        if is_typed:
            terminal.type("\x03")
        else:
            os.kill(terminal.pid, signal.SIGINT)
        assert terminal.status() == -signal.SIGINT
        wait_until(lambda: not worker.exists())
