"""Variants that are Python scripts, and the adapter that runs them."""

import ctypes
import json
import runpy
import subprocess
import sys

import pytest
from driver import ROOT, compile_plugin, small

EXAMPLE = (ROOT / "docs/example/tiny.py").read_text()
IN_CREATE = 'job.report_fact("device", "cpu")'
IN_TRAINING = "loss = right = 0.0"


def write_script(folder, old="", new="", name="p.py"):
    """The example, with one edit."""
    assert old in EXAMPLE
    (folder / name).write_text(EXAMPLE.replace(old, new, 1))


def line_of(text):
    return EXAMPLE[: EXAMPLE.index(text)].count("\n") + 1


def test_the_example_passes_verify_and_gives_the_weights_of_a_c_variant(mlpbench, folder):
    write_script(folder)
    assert mlpbench("verify", "./p.py").stdout.count(" 18      18 ") == 2
    script, in_c = mlpbench.run("p.py,sequential", "precision=fp64")
    assert script["params"]["variant"] == "tiny-numpy"
    assert script["test_loss"] == pytest.approx(in_c["test_loss"], rel=1e-12)
    assert script["facts"]["python"].startswith("3.")


def test_a_script_that_does_other_work_is_wrong(mlpbench, folder):
    write_script(folder, "rate / len(rows)", "rate / self.job.batch")
    assert mlpbench.run("./p.py", status=1)[0]["status"] == "wrong"


def test_a_script_as_people_save_it(mlpbench, folder):
    (folder / "my é scripts").mkdir()
    (folder / "my é scripts/beside.py").write_text("WORD = 'größe'", "utf-8")
    source = EXAMPLE.replace('NAME = "tiny-numpy"', "import beside")
    source = source.replace(IN_CREATE, 'job.report_fact("word", beside.WORD)')
    (folder / "my é scripts/mine.PY").write_text(source, "utf-8-sig", newline="\r\n")
    (folder / "numpy.py").write_text("raise SystemExit('the working folder was searched')")
    mlpbench.env["LC_ALL"] = "C"
    (cell,) = mlpbench.run("my é scripts/mine.PY")
    assert (cell["params"]["variant"], cell["facts"]["word"]) == ("mine", "größe")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Trainer:", "class Trainer", f"(p.py, line {line_of('class Trainer')})"),
        ("NAME =", "1 / 0; NAME =", f"line {line_of('NAME =')} of p.py: ZeroDivisionError"),
        ("NAME =", "raise SystemExit(0); NAME =", "SystemExit: 0"),
        ("class Trainer", "class Model", "it has no class Trainer"),
        ("def evaluate", "def predict", "its Trainer has no method evaluate"),
        ('"tiny-numpy"', "7", "its NAME must be a string, and is 7"),
        ('"fp32", "fp64"', '"float"', "its precision 'float' is none of fp64, fp32"),
        ('"fp32", "fp64"', "", "its PRECISIONS must be a list"),
        ("NAME =", "OPTIONS = ['a']; NAME =", "its OPTIONS must be a dict"),
        ("NAME =", "OPTIONS = {'a': 'on'}; NAME =", "its option 'a' must be like"),
        ("NAME =", "OPTIONS = {'a': mlpbench.Option('x', 'x,y')}; NAME =", "must be like"),
        ("NAME =", "OPTIONS = {'a': mlpbench.Option(1)}; NAME =", "must be a string, and is 1"),
        ("NAME =", "OPTIONS = {'batch': mlpbench.Option('1')}; NAME =", "is already taken"),
    ],
    ids=range(13),
)
def test_a_script_that_is_no_plugin_is_refused(mlpbench, folder, old, new, message):
    write_script(folder, old, new)
    error = mlpbench.refuses("run", "./p.py", *small())
    assert error.startswith("mlpbench: ") and "p.py" in error and message in error


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (IN_CREATE, "job.typo", f"in create: line {line_of(IN_CREATE)} of p.py: AttributeError"),
        (IN_TRAINING, "raise ValueError('100%s\\n%n')", "ValueError: 100%s %n"),
        (IN_TRAINING, "raise SystemExit(0)", "SystemExit: 0"),
        (IN_TRAINING, "order[0] = 0", "read-only"),
        (IN_CREATE, "job.train_pixels[0] = 0", "read-only"),
        (", right / len(order)", "", "it must return the tuple (loss, accuracy)"),
        ("return self.w1,", "return", "it must return the tuple (w1, b1, w2, b2)"),
        ("return self.w1,", "return self.w1.T,", "w1 has the shape (20, 8), and should have (8, "),
        ("self.w2, self.b2\n", "self.w2, 0\n", "b2 has the shape (), and should have (3,)"),
        ("[2].argmax(1))", "[2])", "predicted classes has the shape (21, 3)"),
    ],
    ids=range(10),
)
def test_a_mistake_costs_its_own_cell(mlpbench, folder, old, new, reason):
    write_script(folder, old, new)
    bad, good = mlpbench.run("./p.py,sequential", status=1)
    assert (bad["status"], good["status"]) == ("failed", "ok")
    assert reason in bad["reason"]


@pytest.mark.parametrize("place", ["import mlpbench\n", IN_CREATE], ids=["loading", "create"])
@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("import no_such_thing", "it needs the Python package no_such_thing"),
        ("raise mlpbench.Declined('not today')", "not today"),
    ],
)
def test_a_script_that_cannot_run_is_skipped(mlpbench, folder, place, statement, reason):
    write_script(folder, place, f"{place.strip()}; {statement}\n")
    script, other = mlpbench.run("./p.py,sequential")
    assert (script["status"], other["status"]) == ("skipped", "ok")
    assert reason in script["reason"]


@pytest.mark.parametrize(
    ("python", "reason"),
    [
        ("./absent", "cannot run ./absent: No such file"),
        ("true", "true does not run as one"),
        ("bare/bin/python", "it needs the Python package "),
    ],
)
def test_without_a_fit_python_the_cells_are_skipped(mlpbench, folder, python, reason):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "bare"], check=True)
    write_script(folder)
    mlpbench.env["MLPBENCH_PYTHON"] = python
    other, *skipped = mlpbench.run("sequential,./p.py,jax,pytorch")
    assert other["status"] == "ok"
    for cell, package in zip(skipped, ("numpy", "jax", "torch"), strict=True):
        assert cell["status"] == "skipped" and "MLPBENCH_PYTHON" in cell["reason"]
        assert reason + package * python.startswith("bare") in cell["reason"]


def test_a_library_behind_a_link_finds_those_beside_it_as_in_conda(mlpbench, folder):
    (folder / "lib").mkdir()
    compile_plugin("int inner(void) { return 42; }", folder / "lib/libinner.so")
    flags = (f"-L{folder}/lib", "-linner", "-Wl,-rpath,$ORIGIN")
    source = "int inner(void); int outer(void) { return inner(); }"
    compile_plugin(source, folder / "lib/libouter.so", *flags)
    (folder / "link.so").symlink_to("lib/libouter.so")
    call = "__import__('ctypes').CDLL('./link.so').outer()"
    write_script(folder, IN_CREATE, f"job.report_fact('answer', {call})")
    assert mlpbench.run("./p.py")[0]["facts"]["answer"] == "42"


def test_options_services_and_threads_reach_the_script(mlpbench, folder):
    options = "OPTIONS = {'style': mlpbench.Option('a', ['a', 'b']), 'word': mlpbench.Option('')}"
    body = """job.report_fact("options", sorted(job.options.items()))
        job.report_fact("threads", __import__("os").environ["OMP_NUM_THREADS"])
        with job.range("mine"):
            job.report_metric("longest", max(job.counts))
        if job.options["style"] == "b":
            job.depart("as asked")"""
    (folder / "p.py").write_text(f"{EXAMPLE.replace(IN_CREATE, body)}\n{options}")
    mlpbench.env["OMP_NUM_THREADS"] = "64"
    a, b = mlpbench.run("./p.py", "style=a,b", "word=hello", "threads=3")
    assert a["facts"]["options"] == "[('style', 'a'), ('word', 'hello')]"
    assert (a["facts"]["threads"], a["samples"][0]["metrics"]["longest"]) == ("3", 40)
    assert (a["status"], b["status"], b["reason"]) == ("ok", "departs", "as asked")


def test_the_machine_decides_where_a_script_runs(with_mock_gpu, folder):
    options = "OPTIONS = {'device': mlpbench.Option('auto')}"
    source = EXAMPLE.replace(IN_CREATE, "job.takes_gpu(job.options['device'])")
    (folder / "p.py").write_text(f"{source}\n{options}")

    def outcomes(status=0):
        cells = with_mock_gpu.run("./p.py", "device=auto,gpu,cpu", status=status)
        return [c["facts"]["device"] if c["status"] == "ok" else c["status"] for c in cells]

    assert outcomes() == ["Mock card 0", "Mock card 0", "cpu"]
    with_mock_gpu.env["MOCK_CARD_IS_FULL"] = "yes"
    assert outcomes(status=1) == ["failed", "failed", "cpu"]
    with_mock_gpu.env["MOCK_NO_CARD"] = "yes"
    assert outcomes() == ["cpu", "skipped", "cpu"]


def test_queued_work_is_inside_the_clock_even_if_the_driver_is_loaded_late(with_mock_gpu, folder):
    queue = "__import__('ctypes').CDLL('libcuda.so.1').mock_queue_work(100_000)"
    write_script(folder, IN_TRAINING, f"{IN_TRAINING}; self.job.takes_gpu(); {queue}")
    (cell,) = with_mock_gpu.run("./p.py", "epochs=3")
    assert cell["samples"][0]["train_s"] >= 0.3
    assert cell["samples"][0]["gpu"]["uuid"] == with_mock_gpu.result()["machine"]["gpu_uuid"]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"MOCK_CAPABILITY": "8"}, None),
        ({"MOCK_CAPABILITY": "7"}, "tf32 needs a GPU of compute capability 8.0 or later"),
        ({"MOCK_NO_CARD": "yes"}, "tf32 needs a GPU of compute capability 8.0 or later"),
        ({"NVIDIA_TF32_OVERRIDE": "0"}, "NVIDIA_TF32_OVERRIDE=0 turns tf32 off"),
    ],
)
def test_tf32_is_declined_where_it_would_be_fp32(with_mock_gpu, folder, variables, reason):
    body = "job.require_precision(job.takes_gpu()); raise mlpbench.Declined('taken')"
    source = EXAMPLE.replace(IN_CREATE, body)
    (folder / "p.py").write_text(f"{source}\nimport mlpbench\nPRECISIONS = ['fp32', 'tf32']")
    with_mock_gpu.env |= variables
    cells = with_mock_gpu.run("./p.py", "precision=all", status=1)
    assert [cell["reason"] for cell in cells] == ["taken", reason or "taken"]


POOLS = """
import concurrent.futures, multiprocessing, mlpbench

def in_child(word):
    return mlpbench.Option(word.upper())

def by_pool(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        return pool.apply(in_child, [method]).default

def by_executor(method):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        return pool.submit(in_child, method).result().default
"""


@pytest.mark.parametrize("way", ["by_pool", "by_executor"])
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_finds_the_functions_of_a_script(optimized, folder, way, method):
    source = EXAMPLE.replace(IN_CREATE, f"job.report_fact('answer', {way}({method!r}))")
    (folder / "it's.py").write_text(source + POOLS)
    (cell,) = optimized.run("./it's.py", "timeout=60")
    assert cell["facts"]["answer"] == method.upper()


SURROUNDINGS = {
    "quiet": "",
    # As when another process of the pool prints between the failure and the worker's end.
    "noisy": "import os; os.kill = lambda *a, kill=os.kill: (os.write(2, b'.' * 9000), kill(*a))",
    "deaf": "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)",
}


@pytest.mark.parametrize("others", SURROUNDINGS)
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_pool_that_is_started_on_import_fails_with_the_cause(optimized, folder, method, others):
    (folder / "p.py").write_text(f"{EXAMPLE}{POOLS}\n{SURROUNDINGS[others]}\nby_pool({method!r})")
    (cell,) = optimized.run("./p.py", "timeout=60", status=1)
    cause = "a process spawned by multiprocessing cannot run ./p.py: RuntimeError: An attempt"
    assert cell["status"] == "failed" and cell["reason"].startswith(cause)


def test_a_changed_script_is_not_resumed(mlpbench, folder):
    write_script(folder)
    mlpbench.run("./p.py")
    write_script(folder, "Plain", "Simple")
    error = mlpbench.refuses("run", "./p.py", *small("seed=1,2"), "-o", "r.json", "--resume")
    assert "the plugin tiny-numpy has changed" in error


def test_the_structs_are_laid_out_as_in_the_header(folder):
    module = runpy.run_path(str(ROOT / "variants/common/python/mlpbench_structs.py"))
    expected = {f"MLPBENCH_{name.upper()}": bit for name, bit in module["PRECISIONS"].items()}
    for name in ("Services", "Job", "Weights", "Epoch", "Option", "Variant"):
        struct, in_c = module[name], f"struct mlpbench_{name.lower()}"
        expected[f"sizeof({in_c})"] = ctypes.sizeof(struct)
        for field, _ in struct._fields_:
            expected[f"offsetof({in_c}, {field})"] = getattr(struct, field).offset
    claims = "".join(f"_Static_assert({k} == {v}, {json.dumps(k)});" for k, v in expected.items())
    header = ROOT / "harness/include/mlpbench/variant.h"
    command = ["gcc", "-fsyntax-only", "-include", header, "-xc", "-"]
    done = subprocess.run(command, input=claims, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
