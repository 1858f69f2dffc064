"""A plugin's own NVTX calls, made with the CUDA toolkit's header, in a profile."""

import shutil
from pathlib import Path

import pytest
from bugs import compile_with
from driver import small

CALLS = r"""
    nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
    nvtxEventAttributes_t event = {NVTX_VERSION, sizeof event};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxRangePop();
    nvtxRangeId_t id = nvtxRangeStartA("started");
    nvtxRangePushA("outer"); nvtxDomainRangePushEx(domain, &event); nvtxRangePushW(L"wide");
    nvtxRangePop(); nvtxRangePop();
    usleep(20000);
    nvtxDomainRangePop(domain); nvtxRangeEnd(id); nvtxRangeEnd(id); nvtxMarkA("mark");
    nvtxDomainRangePushEx(nvtxDomainCreateA("left open"), &event);
"""


def test_every_form_of_range_is_in_the_profile(mlpbench, folder):
    root = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
    if not (root / "include/nvtx3").exists():
        pytest.skip("needs the CUDA toolkit's NVTX")
    compile_with(folder, CALLS, f"-I{root}/include", before="#include <nvtx3/nvToolsExt.h>")
    done = mlpbench("profile", "./mine.so", *small("epochs=2"), "-o", "r.json")
    profile = mlpbench.result()["cells"][0]["profile"]
    ranges = {each["name"]: each for each in profile["ranges"] if each["phase"] == "train"}
    own = dict.fromkeys(["outer", "wide", "started", "mark", "mine: registered"], 2)
    calls = {name: each["calls"] for name, each in ranges.items()}
    assert calls == own | {"train": 1, "epoch 1": 1, "epoch 2": 1}
    for name in "started", "mine: registered":
        assert ranges[name]["time_s"] >= ranges["outer"]["time_s"] + 0.04
    assert "mine: registered" in done.stdout
    assert "mine: registered" in (folder / profile["timeline"]).read_text()
