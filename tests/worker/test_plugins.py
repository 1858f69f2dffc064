"""Loading plugins, and surviving them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from driver import compile_plugin, example_source, small, wait_until


def edited_example(old, new):
    source = example_source()
    assert old in source
    return source.replace(old, new)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int other;", "not an mlpbench plugin: it does not export mlpbench_variant_v1"),
        (
            "int mlpbench_variant_v2;",
            "it has plugin interface version 2, and this mlpbench loads version 1",
        ),
        ("unsigned long mlpbench_variant_v1 = 8;", "its struct has size 8"),
        (edited_example(".evaluate = evaluate", ".evaluate = 0"), "it does not set .evaluate"),
        (
            edited_example(".precisions = MLPBENCH_FP64", ".precisions = 0"),
            "not one of its .precisions",
        ),
    ],
    ids=range(5),
)
def test_a_library_that_is_no_plugin_is_refused(mlpbench, folder, source, message):
    compile_plugin(source, folder / "p.so")
    assert message in mlpbench.refuses("run", "./p.so", *small())


def test_a_file_that_is_no_library_is_refused(mlpbench, folder):
    (folder / "p.so").write_text("only some text\n" * 10)
    assert "./p.so: it is not an mlpbench plugin" in mlpbench.refuses("run", "p.so")
    assert "./tiny: it is not an mlpbench plugin" in mlpbench.refuses("run", "./tiny")
    assert "./q.so: No such file" in mlpbench.refuses("run", "./q.so")
    mlpbench.env["MLPBENCH_PLUGIN_PATH"] = str(folder)
    assert "not an mlpbench plugin" in " ".join(mlpbench("list").stdout.split())


def example_with_option(name):
    """Built as if against a later header, whose option struct is longer."""
    options = f"""
        static const struct {{ struct mlpbench_option known; double later; }} options[] = {{
            {{{{sizeof *options, "first", "a,b", "a", ""}}}},
            {{{{sizeof *options, "{name}", 0, "x", ""}}}}}};
        const struct mlpbench_variant mlpbench_variant_v1 = {{
            .options = &options->known, .option_count = 2,"""
    return edited_example("const struct mlpbench_variant mlpbench_variant_v1 = {", options)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_memory", "plenty"),
        ("target_accuracy", "0.01"),
        ("rate_scaling", "linear"),
        ("load", "mmap"),
        ("load_threads", "2"),
        ("vary", "much"),
        ("profile", "yes"),
    ],
)
def test_a_later_harness_key_never_shadows_an_option(mlpbench, folder, key, value):
    compile_plugin(example_with_option(key), folder / "p.so")
    plain, cell = (mlpbench.run("./p.so", *keys)[0] for keys in ([], [f"{key}={value}"]))
    assert cell["params"][key] == value and "profile" not in cell
    assert cell["test_loss"] == plain["test_loss"]


def test_an_option_may_not_have_the_name_of_a_parameter(mlpbench, folder):
    compile_plugin(example_with_option("batch"), folder / "p.so")
    assert "option 'batch' is already taken" in mlpbench.refuses("run", "./p.so")


@pytest.mark.parametrize(
    ("action", "status", "reason"),
    [("abort()", "failed", "crashed with signal 6"), ("sleep(60)", "timeout", "timeout of 2 s")],
)
def test_trouble_while_loading_costs_only_its_own_cells(mlpbench, folder, action, status, reason):
    source = f"__attribute__((constructor)) void on_load(void) {{ {action}; }}"
    compile_plugin(source, folder / "p.so", "-include", "stdlib.h", "-include", "unistd.h")
    good, bad = mlpbench.run("sequential,./p.so", "timeout=2", "its_option=1", status=1)
    assert (good["status"], bad["status"]) == ("ok", status)
    assert reason in bad["reason"] and "while loading" in bad["reason"]


def test_a_missing_library_skips_the_cells(mlpbench, folder):
    compile_plugin("int needed;", folder / "libneeded.so")
    compile_plugin(
        example_source(), folder / "cublas.so", f"-L{folder}", "-Wl,--no-as-needed", "-lneeded"
    )
    mlpbench.env["MLPBENCH_PLUGIN_PATH"] = str(folder)
    cells = mlpbench.run("sequential,cublas", "precision=all")
    assert [cell["status"] for cell in cells] == ["ok"] * 2 + ["skipped"] * 4
    assert "libneeded.so" in cells[-1]["reason"]


@pytest.fixture
def hanging(mlpbench, folder):
    """Gives the ids of the plugin's processes that began to hang."""
    record = folder / "pids"
    record.touch()
    mlpbench.env["UNRULY_PIDS"] = str(record)
    return lambda: record.read_text().split()


def still_running(ids):
    return [each for each in ids if Path(f"/proc/{each}").exists()]


@pytest.mark.parametrize("when", ["create", "train", "destroy"])
@pytest.mark.parametrize(
    ("mishap", "status", "reason"),
    [
        ("crash", "failed", "crashed with signal 11"),
        ("write_data", "failed", "crashed with signal 11"),
        ("abort", "failed", "its last output was: last ? words"),
        ("exit", "failed", "exited with status 0"),
        ("kill_group", "failed", "killed by SIGKILL"),
        ("terminate", "failed", "crashed with signal 15"),
        ("flood", "failed", "flooded stdout"),
        ("memory", "failed", "ran out of memory (max_memory is 200 MiB)"),
        ("hang", "timeout", "timeout of 2 s"),
        ("fork_and_hang", "timeout", "timeout of 2 s"),
    ],
)
def test_a_mishap_costs_its_own_cell(mlpbench, hanging, mishap, when, status, reason):
    keys = (
        f"mishap={mishap},none",
        f"when={when}",
        "max_memory=200M",
        f"timeout={2 if status == 'timeout' else 60}",
    )
    bad, good = mlpbench.run("unruly", *keys, status=1)
    assert (bad["status"], good["status"]) == (status, "ok")
    assert reason in bad["reason"] and f"while in {when}" in bad["reason"]
    assert len(hanging()) >= {"hang": 1, "fork_and_hang": 3}.get(mishap, 0)
    assert still_running(hanging()) == []


def test_a_plugin_can_fail_or_decline(mlpbench):
    cells = mlpbench.run("unruly", "mishap=fail,fail_silently,decline", status=1)
    assert [(cell["status"], cell["reason"]) for cell in cells] == [
        ("failed", "it failed while in train_epoch, during epoch 1: as asked"),
        (
            "failed",
            "it failed while in train_epoch, during epoch 1: it returned 7 and gave no reason",
        ),
        ("skipped", "it does not like batch 7"),
    ]


def test_harmless_habits_cost_nothing(mlpbench, hanging):
    keys = small("mishap=chatter,fork_and_go_on,fork_and_return", "when=create")
    done = mlpbench("run", "unruly", *keys, "-o", "r.json")
    assert "chatter\n" not in done.stdout + done.stderr
    assert [cell["status"] for cell in mlpbench.result()["cells"]] == ["ok"] * 3
    assert len(hanging()) == 2 and still_running(hanging()) == []


@pytest.mark.skipif(
    not Path("/usr/share/i18n/locales/de_DE").exists(), reason="needs locales: make setup-all"
)
def test_a_decimal_comma_reaches_no_result(optimized, folder):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    optimized.env.update(LOCPATH=str(folder), LC_ALL="de_DE.UTF-8")
    changed, plain = optimized.run("unruly", "mishap=locale,none", "learning_rate=0.05")
    assert changed["facts"]["changed_locale"] == "de_DE.UTF-8"
    assert changed["test_loss"] == plain["test_loss"] > 0
    assert changed["params"]["learning_rate"] == 0.05
    optimized("report", "r.json", "-o", "out")
    assert f"{100 * plain['test_accuracy']:.2f}%" in (folder / "out/batch_table.txt").read_text()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_parent_leaves_no_process(mlpbench, hanging, kill, number):
    running = mlpbench.start("run", "unruly", *small("mishap=fork_and_hang"), "-o", "r.json")
    wait_until(lambda: len(hanging()) == 3)
    kill(running.pid, number)
    running.communicate()
    assert running.returncode == -number
    wait_until(lambda: still_running(hanging()) == [])
    assert mlpbench.result()["cells"][0]["status"] == "pending"
