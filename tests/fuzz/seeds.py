"""Writes a target's first inputs. Usage: seeds.py TARGET FOLDER"""

import gzip
import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from dataset_forms import arrays, csv, kaggle_header, npy, npz, rows
from driver import ROOT, dataset_files
from made_up_results import cell, everything, result

NEXT_FILE = b"\n=NEXT=\n"


def sweep_file():
    whole = re.sub(r"variant = .*", "variant = a, b", (ROOT / "sweep.conf").read_text())
    yield from (section.encode() for section in whole.split("\n\n"))
    options = '[s]\r\nvariant = a; b\nmode = on off\na.note = "x,y"\nload = read\nvary = all\n'
    controls = "timeout = 1min\nmax_memory = 1G\ncheck = full # why\ndataset = ./d\nseed = 1..3\n"
    controls += "ranks = 1..4\noffload = local, remote\nlauncher = srun 'a b' c,d\n"
    yield from ((options + controls).encode(encoding) for encoding in ("utf-8-sig", "utf-16"))


def dataset():
    for classes, count in ((3, 6), (257, 257)):
        files = dataset_files((1, 2), classes, train=count, test=3).values()
        yield b"\0" + NEXT_FILE.join(files)
        yield b"\0" + NEXT_FILE.join(gzip.compress(each, mtime=0) for each in files)
    small = arrays(dataset_files((2, 2), train=3, test=3))
    yield b"\1" + npz(small)
    yield b"\1" + npz({name: each.astype(">f4", order="F") for name, each in small.items()})
    yield b"\3" + NEXT_FILE.join(map(npy, small.values()))
    train, test = rows(small, "train"), kaggle_header(rows(small, "test"))
    yield b"\2" + csv(train) + NEXT_FILE + csv(test, ";", "\r\n", "utf-16")


def results():
    yield from (json.dumps(each).encode() for each in everything("x"))
    timed = cell("a", "fp32", 64, [1, 2, 3, 4, 5, 6])
    yield json.dumps(result(timed)).encode()
    shards = {"held": [1], "count": 3, "split": False, "sweep": "0"}
    yield json.dumps(result(timed | {"position": 2}) | {"shards": shards}).encode()
    unfinished = result(timed) | {"complete": False, "id": "1", "journal_entries": 0}
    sample = {"train_s": 1, "epochs": [{"loss": 1}]}
    entry = {"id": "1", "entry": 1, "cell": 0, "set": {"status": "ok"}, "sample": sample}
    yield json.dumps(unfinished).encode() + NEXT_FILE + json.dumps(entry).encode() + b"\n"


if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(
        {"sweep_file": sweep_file, "dataset": dataset, "result": results}[target]()
    ):
        (folder / f"seed-{number}").write_bytes(seed)
