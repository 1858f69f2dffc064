"""Measures compression over a rate-limited link between two network namespaces. It needs root.

Usage: link.py RESULT [RATE]

The server has the tests' device, which computes on the CPU, so only the copies' times count.
"""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from driver import BUILD
from network import HarnessIn, Namespace, second_host

KEYS = ["offload=remote", "offload_compression=none,zstd", "batch=1024", "epochs=1", "hidden=16"]
SIX_SAMPLES = ["repeats=6", "max_noise=100%", "budget=10min"]


def main(result, rate="1gbit"):
    with tempfile.TemporaryDirectory() as name, Namespace() as namespace:
        folder = Path(name)
        shutil.copy(BUILD / "lib/mlpbench/openmp-target.so", folder / "device-code.so")
        harness = HarnessIn(namespace, BUILD, folder)
        (folder / "device").symlink_to(BUILD / "tests/mocks/device")
        harness.env["MOCK_DEVICE_CODE"] = str(folder / "device-code.so")
        harness.env["LD_LIBRARY_PATH"] = str(folder / "device")
        with second_host(namespace, folder, rate) as launcher:
            launcher += " -x LD_LIBRARY_PATH -x MOCK_DEVICE_CODE -x OMP_NUM_THREADS=1"
            keys = (*KEYS, *SIX_SAMPLES, f"launcher={launcher}")
            print(harness("run", "openmp-target", *keys, "-o", Path(result).resolve()).stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
