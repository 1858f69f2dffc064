"""Times `history` on a year of 300 cells, each with six samples as a GPU sweep writes them."""

import json
import random
import re
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from driver import BUILD, ROOT, Harness

draw = random.Random(1)
night = json.loads((ROOT / "results/paper.json").read_text())
model = next(cell for cell in night["cells"] if cell["params"]["variant"] == "cublas")
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for day in range(365):
        night["started"] = f"{date(2026, 1, 1) + timedelta(day)}T02:00:00Z"
        night["build"]["commit"] = f"{day:012x}"
        night["cells"] = []
        for batch in range(1, 301):
            level = (1.1 if batch % 10 == 0 and day >= batch else 1) * draw.lognormvariate(0, 0.02)
            times = (level * draw.lognormvariate(0, 0.02) for _ in range(6))
            samples = [model["samples"][0] | {"train_s": each} for each in times]
            params = model["params"] | {"batch": batch}
            night["cells"].append(model | {"params": params, "samples": samples})
        (folder / f"{day}.json").write_text(json.dumps(night))
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    for state in ("with no summaries", "with them"):
        start = time.monotonic()
        printed = Harness(BUILD, folder)("history", ".").stdout
        print(f"history of {megabytes:.0f} MB, {state}: {time.monotonic() - start:.1f} s")
    (found,) = re.findall(r"^\d+ change points.*?\.", printed, re.M)
    print(f"30 changes were planted. {found}")
