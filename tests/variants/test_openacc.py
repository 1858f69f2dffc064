"""Where openacc runs. test_variants.py has what every GPU variant must pass."""

import pytest
from driver import ROOT, compile_variant
from on_gpu import SANITIZER_TOOLS, assert_sanitizer_is_clean, require_gpu

NOT_OFFLOADED = ("-fopenacc", "-foffload=disable")


@pytest.fixture
def openacc(optimized):
    require_gpu(optimized, "openacc")
    return optimized


def test_its_loops_pass_verify_on_the_cpu(mlpbench, folder):
    mock = ROOT / "tests/mocks/offload.c"
    flags = (*NOT_OFFLOADED, "-fsanitize=address,undefined", mock)
    compile_variant("openacc", folder / "host.so", *flags, without="offload.c")
    assert " 36      36 " in mlpbench("verify", "./host.so", "backward=host,device").stdout


def test_with_a_driver_but_no_offloading_it_is_skipped_and_not_timed(optimized, folder):
    compile_variant("openacc", folder / "host.so", *NOT_OFFLOADED)
    optimized.env |= {"LD_LIBRARY_PATH": str(optimized.prefix / "tests/mocks")}
    (cell,) = optimized.run("./host.so", status=1)
    assert cell["status"] == "skipped" and not cell.get("samples")


@pytest.mark.parametrize(
    ("variable", "value", "reason"),
    [("ACC_DEVICE_TYPE", "host", "ACC_DEVICE_TYPE"), ("CUDA_VISIBLE_DEVICES", "", "no GPU")],
)
def test_it_never_falls_back_to_the_cpu(openacc, variable, value, reason):
    openacc.env[variable] = value
    (cell,) = openacc.run("openacc", status=1)
    assert cell["status"] == "skipped" and reason in cell["reason"]


def test_each_pass_runs_where_the_result_says(openacc):
    cells = openacc.run("openacc", "backward=host,device", "batch=1", "epochs=1", "profile=yes")
    assert [cell["facts"]["backward_on"] for cell in cells] == ["cpu", "gpu"]
    assert {cell["facts"]["device"] for cell in cells} == {openacc.result()["machine"]["gpu"]}
    launches = [
        sum(each["calls"] for each in cell["profile"]["kernels"] if each["phase"] == "train")
        for cell in cells
    ]
    assert launches == [3 * 40, 6 * 40]


def test_the_backward_pass_on_the_device_passes_verify(openacc):
    assert " 18      18 " in openacc("verify", "openacc", "backward=device").stdout


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_the_backward_pass_on_the_device_is_clean_under_compute_sanitizer(openacc, tool):
    keys = ("backward=device", "dataset=tiny", "hidden=40", "batch=1,7", "epochs=1")
    assert_sanitizer_is_clean(openacc, tool, "openacc", *keys)
