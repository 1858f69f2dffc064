"""What the harness itself costs a sample, when the plugin has next to nothing to do."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "support"))

from driver import BUILD, Harness, dataset_files, small, write_files  # noqa: E402

with tempfile.TemporaryDirectory(dir=BUILD) as folder:
    write_files(Path(folder) / "tiny", dataset_files())
    mlpbench = Harness(BUILD, Path(folder))
    seconds = {}
    for cells in (1000, 10000):
        start = time.monotonic()
        mlpbench("run", "sequential", *small(f"seed=1..{cells}"))
        seconds[cells] = time.monotonic() - start
        print(f"{cells} cells: {seconds[cells]:.1f} s, {1000 * seconds[cells] / cells:.1f} ms each")
    print(f"ten times the cells cost {seconds[10000] / seconds[1000]:.1f} times as much")
