"""What a new user starts from: the examples, the man page and the completion."""

import json
import re
import shlex
import subprocess

import pytest
from bugs import require
from driver import BUILD, ROOT, compile_plugin, example_source
from turns import be_alone

CUDA_EXAMPLE = ROOT / "docs/example/tiny-cuda.cu"


def test_the_cuda_example_has_the_right_arithmetic(optimized, folder):
    require("g++")
    source, count = re.subn(
        r"kernel<<<(.*)>>>", r"EACH_THREAD(\1) kernel", CUDA_EXAMPLE.read_text()
    )
    assert count == 1
    flags = ["-O2", "-shared", "-fPIC", f"-I{ROOT}/harness/include", "-o", folder / "p.so"]
    command = ["g++", *flags, "-include", ROOT / "tests/mocks/serial_cuda.h", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    assert " 12      12 " in optimized("verify", "./p.so", "hidden=1,13").stdout


def test_the_guides_nvcc_line_makes_a_plugin_that_passes_on_a_gpu(optimized, folder):
    require("nvcc")
    line = re.search(r"(?m)^nvcc .*", (ROOT / "docs/guides/plugins.md").read_text())[0]
    (folder / "docs").symlink_to(ROOT / "docs")
    subprocess.run(line, shell=True, cwd=folder, env=optimized.env | {"PREFIX": BUILD}, check=True)
    (variant,) = json.loads(optimized("list", "./tiny-cuda.so", "--json").stdout)["variants"]
    assert variant["name"] == "tiny-cuda"
    if not variant["available"]:
        assert variant["reason"].startswith("no GPU: ")
        pytest.skip(variant["reason"])
    be_alone()
    assert " 18      18 " in optimized("verify", "./tiny-cuda.so").stdout


def test_list_shows_only_what_it_is_given(mlpbench, folder):
    plugin = mlpbench.prefix / "tests/plugins/unruly.so"
    printed = mlpbench("list", plugin).stdout
    assert printed.startswith("unruly\n") and "when = create, train, destroy" in printed
    compile_plugin(example_source(), folder / "p.so")
    script = ROOT / "docs/example/tiny.py"
    listed = json.loads(mlpbench("list", "v1,p.so", script, "--json").stdout)["variants"]
    assert [each["name"] for each in listed] == ["sequential", "tiny", "tiny-numpy"]
    assert "No such file" in mlpbench.refuses("list", "v1", "./q.so")


def flags_by_command(harness):
    names = re.findall(r"(?m)^  ([a-z]+)  ", harness("--help").stdout)
    assert len(names) > 10
    helps = {name: harness(name, "--help").stdout.partition("\nFlags:")[2] for name in names}
    return {name: re.findall(r"(?m)^  (?:-., )?(--[\w-]+)", text) for name, text in helps.items()}


def test_the_man_page_has_every_command_and_flag(optimized):
    require("groff")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    done = subprocess.run(command, input=optimized("--man").stdout, capture_output=True, text=True)
    assert done.stderr == "" and "learning_rate" in done.stdout and "'TOOL ARGS'" in done.stdout
    sections = dict(re.findall(r"(?ms)^   (\w+)\n(.*?)(?=^ {0,3}\w)", done.stdout))
    for name, flags in flags_by_command(optimized).items():
        assert [flag for flag in flags if flag not in sections[name]] == ["--help"]


@pytest.fixture
def complete(optimized, folder):
    (folder / "script").write_text(optimized("--completion").stdout)

    def offers(*words):
        line = shlex.join(optimized.command(*words))
        script = f"""source ./script; COMP_WORDS=({line}); COMP_CWORD={len(words)}
            _mlpbench; printf '%s\\n' "${{COMPREPLY[@]}}" """
        printed = subprocess.check_output(["bash", "-c", script], cwd=folder, env=optimized.env)
        return set(printed.decode().splitlines()) - {""}

    return offers


def test_completion_knows_every_command_and_flag(optimized, complete):
    flags = flags_by_command(optimized)
    assert complete("") == set(flags)
    for name in flags:
        assert complete(name, "--") == set(flags[name])


def test_completion_offers_keys_variants_and_files(complete, folder):
    (folder / "my plugin.so").touch()
    assert complete("run", "v1", "hid") == {"hidden="}
    assert complete("run", "fused,unr") == {"fused,unruly"}
    assert complete("verify", "my") == {"my plugin.so"}
    assert complete("run", "-o", "hid") == complete("report", "hid") == set()
