"""What a plugin prints, where it crashed, and what a sanitizer says of it."""

import json

import pytest
from bugs import BAD_WRITE, OVERFLOW, compile_with
from driver import ROOT, small

ONE_SHAPE = ("batch=7", "hidden=8")


def test_verbose_passes_on_even_an_unfinished_line_before_a_crash(mlpbench, folder):
    on_load = '__attribute__((constructor)) static void on_load(void) { puts("loaded"); }'
    compile_with(folder, f'printf("H is %zu", H); {BAD_WRITE}', before=on_load)
    done = mlpbench("verify", "./mine.so", *ONE_SHAPE, "--verbose", "--json", status=1)
    assert done.stderr.startswith("loaded\nRunning tiny fp64 batch=7")
    assert done.stderr.count("H is 8") == len(json.loads(done.stdout)["cells"]) == 2


def test_verbose_has_no_limit_and_loses_nothing(mlpbench, folder):
    compile_with(folder, 'for (int i = 0; i < 1500; i++) printf("%999d\\n", i);')
    done = mlpbench("run", "./mine.so", *small("epochs=1"), "--verbose")
    numbers = [int(line) for line in done.stderr.splitlines() if len(line) == 999]
    assert len(numbers) >= 3000 and numbers == list(range(1500)) * (len(numbers) // 1500)


def test_a_script_that_crashes_has_its_output_and_its_own_lines(mlpbench, folder):
    source = (ROOT / "docs/example/tiny.py").read_text()
    first, call = "inputs = pixels.astype", "= self.forward(self.job.train"
    lines = [source[: source.index(text)].count("\n") + 1 for text in (first, call)]
    crash = 'print("so far"); __import__("ctypes").string_at(8); '
    (folder / "p.py").write_text(source.replace(first, crash + first))
    mlpbench.env.pop("PYTHONUNBUFFERED", None)
    done = mlpbench("run", "p.py", *small(), "-o", "r.json", "--verbose", status=1)
    reason = mlpbench.result()["cells"][0]["reason"]
    assert "\nso far\n" in done.stderr and "its last output was: so far; " in reason
    assert reason.endswith("forward (p.py:{}) < train_epoch (p.py:{})".format(*lines))


@pytest.mark.parametrize(
    ("statement", "before", "inner"),
    [
        (BAD_WRITE, "", ""),
        ("abort();", "", "abort (libc.so.6+"),
        ("void (*volatile nowhere)(void) = 0; nowhere(); H++;", "", ""),
        (
            "H = deep(1);",
            "size_t deep(size_t n) { volatile char a[256]; a[0] = 1; return deep(n + 1) * a[0]; }",
            "deep (mine.c:",
        ),
    ],
    ids=["bad write", "abort", "bad call", "stack overflow"],
)
def test_a_crash_has_a_backtrace(mlpbench, folder, statement, before, inner):
    frames = compile_with(folder, statement, before=before)
    (cell,) = mlpbench.run("./mine.so", status=1)
    cause, _, trace = cell["reason"].partition("; backtrace: ")
    assert cause.startswith("it crashed with signal") and "last output" not in cause
    assert trace.endswith(frames) and trace.startswith(inner or frames)
    assert trace.count(" < ") <= 3


def test_a_crash_in_a_thread_of_a_plugin_with_an_odd_path(mlpbench, folder):
    own = folder / "my $(dir)"
    own.mkdir()
    before = f"#include <pthread.h>\nstatic void *helper(void *p) {{ {BAD_WRITE} return p; }}"
    statement = "pthread_t id; pthread_create(&id, 0, helper, 0); pthread_join(id, 0);"
    compile_with(own, statement, before=before)
    (cell,) = mlpbench.run(f"./{own.name}/mine.so", status=1)
    assert "backtrace: helper (mine.c:" in cell["reason"] and " < " not in cell["reason"]


def test_without_lines_a_backtrace_has_what_there_is(mlpbench, folder):
    compile_with(folder, BAD_WRITE, "-g0")
    assert "backtrace: culprit (mine.so+0x" in mlpbench.run("./mine.so", status=1)[0]["reason"]
    mlpbench.env["PATH"] = str(folder)
    assert "backtrace: mine.so+0x" in mlpbench.run("./mine.so", status=1)[0]["reason"]


def test_a_rank_that_crashes_has_a_backtrace(with_mpi, folder):
    serve = f"static int serve(const struct mlpbench_services *all) {{ {BAD_WRITE} return 0; }}"
    compile_with(folder, "sleep(60);", before=serve, hooks=".serve = serve")
    (cell,) = with_mpi.run("./mine.so", "ranks=2", status=1)
    assert "a rank was lost" in cell["reason"] and "backtrace: serve (mine.c:" in cell["reason"]


@pytest.fixture
def unsanitized(optimized):
    """As a user has it, who knows nothing of preloading a runtime."""
    for name in ("ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"):
        del optimized.env[name]
    return optimized


@pytest.mark.parametrize(
    ("kind", "statement", "headline", "parts"),
    [
        ("address", OVERFLOW, "heap-buffer-overflow", ["allocated by thread", "ABORTING"]),
        (
            "undefined",
            "volatile int n = 2147483647; n += (int)H;",
            "runtime error",
            ["in train_epoch"],
        ),
        ("address", "void *volatile lost = malloc(77); lost = 0;", "leaked", ["in culprit"]),
    ],
    ids=["overflow", "it goes on", "at exit"],
)
def test_a_sanitizers_report_fails_the_cell_and_is_kept_whole(
    unsanitized, folder, kind, statement, headline, parts
):
    compile_with(folder, statement, f"-fsanitize={kind}")
    done = unsanitized("verify", "./mine.so", "batch=7", "hidden=8", "--json", status=1)
    for cell in json.loads(done.stdout)["cells"]:
        assert cell["status"] == "failed" and headline in cell["reason"]
        assert all(part in cell["sanitizer_report"] for part in ["mine.c:", *parts])
    assert json.loads(done.stdout)["cells"][0]["sanitizer_report"] in done.stderr
    (cell,) = unsanitized.run("./mine.so", status=1)
    assert all(part in cell["sanitizer_report"] for part in parts)


def test_a_sound_plugin_passes_with_sanitizers(unsanitized, folder):
    compile_with(folder, 'puts("no runtime error: none");', "-fsanitize=address,undefined")
    assert "passed" in unsanitized("verify", "./mine.so", *ONE_SHAPE).stdout
