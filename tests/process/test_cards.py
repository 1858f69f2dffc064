"""Which card a result names, and whose processes are on it."""

import pytest
from driver import small

FIRST, SECOND = (
    "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f",
    "GPU-10111213-1415-1617-1819-1a1b1c1d1e1f",
)
ONE_PART, OTHER_PART = (
    "MIG-20212223-2425-2627-2829-2a2b2c2d2e2f",
    "MIG-30313233-3435-3637-3839-3a3b3c3d3e3f",
)
VISIBLE = "CUDA_VISIBLE_DEVICES"


@pytest.fixture
def mixed(with_mock_gpu):
    """CUDA puts first the card that nvidia-smi has second."""
    with_mock_gpu.env.pop("CUDA_DEVICE_ORDER", None)
    with_mock_gpu.env |= {"MOCK_CARDS": "2", "MOCK_FASTEST": "1"}
    return with_mock_gpu


@pytest.mark.parametrize(
    ("variables", "uuids"),
    [
        ({}, [SECOND, FIRST]),
        ({"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [FIRST, SECOND]),
        ({VISIBLE: "1"}, [FIRST]),
        ({VISIBLE: "0,7,1"}, [SECOND]),
        ({VISIBLE: "GPU-10111213"}, [SECOND]),
        ({"MOCK_MIG": "1", "MOCK_CARDS": "1", "MOCK_FASTEST": "0"}, [ONE_PART]),
        ({"MOCK_MIG": "1", VISIBLE: f"{OTHER_PART},{ONE_PART}"}, [OTHER_PART, ONE_PART]),
    ],
)
def test_the_cards_are_those_that_cuda_gives_the_plugin(mixed, variables, uuids):
    mixed.env |= variables
    (cell,) = mixed.run("unruly", "mishap=gpu")
    sample = cell["samples"][0]
    assert mixed.result()["machine"]["gpu_uuid"] == sample["gpu"]["uuid"] == uuids[0]
    assert sample["disturbed"] is None and sample["gpu"]["after"]["sm_mhz"] == 2000

    mixed("run", "unruly", *small("mishap=gpu", "seed=1,2"), "--devices=all", "-o", "all.json")
    cells = mixed.result("all.json")["cells"]
    assert {cell["samples"][0]["gpu"]["uuid"] for cell in cells} == set(uuids)
    assert all(c["machine"]["gpu_uuid"] == c["samples"][0]["gpu"]["uuid"] for c in cells)


@pytest.mark.parametrize(("name", "uuid"), [("0", FIRST), ("GPU-1011", SECOND)])
def test_devices_takes_the_numbers_of_nvidia_smi_and_shortened_uuids(mixed, name, uuid):
    mixed("run", "sequential", *small(), "--devices", name, "-o", "r.json")
    assert mixed.result()["machine"]["gpu_uuid"] == uuid


@pytest.mark.parametrize("visible", ["", "-1", "GPU-ffff"])
def test_a_hidden_card_is_neither_named_nor_taken(with_mock_gpu, visible):
    with_mock_gpu.env[VISIBLE] = visible
    with_mock_gpu.run("sequential")
    assert with_mock_gpu.result()["machine"]["gpu"] is None
    assert "no GPU is visible" in with_mock_gpu.refuses("run", "sequential", "--devices=all")


def test_the_only_card_is_named_even_if_cuda_does_not_start(with_mock_gpu):
    with_mock_gpu.env["MOCK_NO_CARD"] = "yes"
    with_mock_gpu.run("sequential")
    assert with_mock_gpu.result()["machine"]["gpu_uuid"] == FIRST
