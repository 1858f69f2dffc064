"""CSV, .npz and QMNIST. Cells of equal datasets are merged, so one cell proves one checksum."""

import gzip
import io
import resource
import struct
import zipfile

import numpy as np
import pytest
from dataset_forms import arrays, csv, kaggle_header, npy, npz, qmnist_labels, rows
from driver import ROOT, dataset_files, idx, small, write_files

ARRAYS = arrays()
TRAIN, TEST = rows(ARRAYS, "train"), rows(ARRAYS, "test")
HEADER = kaggle_header(TRAIN)[0]
PIXELS = HEADER[1:]
SORTED = np.argsort(HEADER)[::-1]


def both(write, name="{}.csv"):
    return {name.format("train"): write(TRAIN), name.format("test"): write(TEST)}


def savetxt(table, **options):
    file = io.BytesIO()
    np.savetxt(file, table, **options)
    return file.getvalue()


def with_index(table, name):
    return [[row_number or name, *row] for row_number, row in enumerate(table)]


def changed(change):
    return {"d.npz": npz({name: change(array) for name, array in ARRAYS.items()})}


def replaced(**changes):
    return {"d.npz": npz({n: each for n, each in (ARRAYS | changes).items() if each is not None})}


def zipped(name, data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, data)
    return file.getvalue()


def with_field(line, column, value, ending="\n"):
    table = [list(row) for row in TRAIN]
    table[line - 1][column - 1] = value
    return both(csv) | {"train.csv": csv(table, ending=ending)}


def laid_out(columns, *header):
    """Both files, with `columns(number, label, pixels)` for each row."""
    heading = [[name for each in header for name in (PIXELS if each == "..." else [each])]]
    return both(
        lambda table: csv(
            heading * bool(header) + [columns(i, row[0], row[1:]) for i, row in enumerate(table)]
        )
    )


def last(_, label, pixels):
    return [*pixels, label]


def numbered(number, label, pixels):
    return [number, label, *pixels]


def with_header(test_header, order):
    table = [test_header, *([row[i] for i in order] for row in TEST)]
    return {"train.csv": csv(kaggle_header(TRAIN)), "test.csv": csv(table)}


def four(name, save, images="imgs", labels="labels"):
    return {
        name.format(part=key[2:], content=images if key[0] == "x" else labels): save(array)
        for key, array in ARRAYS.items()
    }


def alone(array):
    return npz({"arr_0": array}, np.savez_compressed)


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


QMNIST = {
    "qmnist-train-images-idx3-ubyte.gz": dataset_files()["train-images-idx3-ubyte"],
    "qmnist-test-images-idx3-ubyte.gz": dataset_files()["t10k-images-idx3-ubyte"],
    "qmnist-train-labels-idx2-int.gz": qmnist_labels(ARRAYS["y_train"]),
    "qmnist-test-labels-idx2-int.gz": qmnist_labels(ARRAYS["y_test"]),
}
SAME = {
    "no header": both(csv, "mnist_{}.csv"),
    "header": both(lambda table: csv(kaggle_header(table))),
    "gzip": both(csv, "fashion-mnist_{}.CSV.GZ"),
    "beside its zip": both(csv) | {"train.csv.zip": zipped("train.csv", csv(TRAIN))},
    "excel": both(lambda table: csv(kaggle_header(table), ";", "\r\n", "utf-8-sig")),
    "mark before a number": both(lambda table: csv(table, encoding="utf-8-sig")),
    "utf-16": both(lambda table: csv(kaggle_header(table), "\t", "\r\n", "utf-16"), "{}.tsv"),
    "old mac": both(lambda table: csv(table, ", ", "\r")[:-1]),
    "quoted": both(lambda table: csv([[f'"{v}"' for v in row] for row in kaggle_header(table)])),
    "blank rows": both(lambda table: csv([[], ["A title"], *table, [""] * 21], ending=",\n\n")),
    "label last": both(lambda table: csv([[*row[1:], row[0]] for row in kaggle_header(table)])),
    "pandas index": both(lambda table: csv(with_index(kaggle_header(table), ""))),
    "pandas numbers": both(lambda table: csv([range(21), *table])),
    "pandas both": both(lambda table: csv(with_index([range(21), *table], ""))),
    "other names": both(lambda table: csv([[f"V{i}" for i in range(21)], *table])),
    "numbers from 1": both(lambda table: csv([range(1, 22), *table])),
    "latin-1": both(lambda table: csv([["Données"], *table], encoding="latin-1")),
    "unknown name first": laid_out(lambda _, label, pixels: [label, *pixels], "emotion", "..."),
    "unknown name last": laid_out(last, "...", "character"),
    "numbers and a name": laid_out(last, *range(20), "character"),
    "only the label named": laid_out(last, *[""] * 20, "label"),
    "id and unknown name": laid_out(numbered, "ID", "kind", "..."),
    "id last": laid_out(lambda i, label, pixels: [label, *pixels, f"{i}.png"], "y", "...", "id"),
    "index twice": laid_out(lambda i, *row: [i, *numbered(i, *row)], "", "Unnamed: 0", "y", "..."),
    "test in another order": with_header([HEADER[i].upper() for i in SORTED], SORTED),
    "test with no header": with_header([], range(21)),
    "kmnist": four("kmnist-{part}-{content}.npz", alone),
    "npy": four("{content}_{part}.npy", npy, "X", "y"),
    "npy.gz": four("a_{part}{content}.npy.gz", npy, "X", "Y"),
    "npy and npz": four("{part}_{content}.npy", npy) | four("{part}_{content}.npz", alone),
    "a whole set named like a part": {"train_test_data.npz": npz(ARRAYS)},
    "a stray array": both(csv) | {"x_train.npy": npy(ARRAYS["x_test"])},
    "savetxt": both(lambda table: savetxt(table, header="label " + "p " * 20)),
    "npz": changed(np.array),
    "compressed": {"mnist.NPZ": npz(ARRAYS, np.savez_compressed)},
    "int64": changed(lambda array: array.astype(np.int64)),
    "big-endian": changed(lambda array: array.astype(">u2")),
    "floats": changed(lambda array: array.astype(np.float32 if array.ndim > 1 else np.float64)),
    "fortran": changed(np.asfortranarray),
    "flat": changed(lambda array: array.reshape(len(array), -1)),
    "channels": changed(lambda array: array[..., None]),
    "qmnist": QMNIST | {"qmnist-train-labels.tsv.gz": b"0\t1\n"},
    "qmnist twice": QMNIST | {"qmnist-test-labels-idx1-ubyte": idx((21,), bytes(ARRAYS["y_test"]))},
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_is_the_same_dataset(mlpbench, folder, form):
    write_files(folder / "d", SAME[form])
    assert len(mlpbench.cells_of("[s]\nvariant = sequential\ndataset = tiny, d")) == 1


def test_a_file_or_a_prefix_names_its_set(mlpbench, folder):
    decoys = both(lambda table: csv(table[1:]), "houses_{}.csv") | {"a_train_small.csv": b"1,2"}
    write_files(folder / "d", both(csv, "a_{}.csv") | decoys | changed(np.array))
    write_files(folder / "e", both(csv, "a_{}.csv") | both(lambda table: csv(table[1:])))
    names = "tiny, d, d/d, d/d.npz, d/a_train.csv, e/a, e/a_test.csv, tiny/t10k-labels-idx1-ubyte"
    assert len(mlpbench.cells_of(f"[s]\nvariant = sequential\ndataset = {names}")) == 1
    assert "name one of: ./e/a_, ./e/" in mlpbench.refuses("run", "v1", "dataset=e")


WHOLE = npz(ARRAYS)
UNLABELLED = [row[1:] for row in kaggle_header(TEST)]
BAD = [
    (both(csv) | {"test.csv": csv(UNLABELLED)}, "test.csv:2: the file is unlabelled"),
    (both(csv) | {"test.csv": csv(UNLABELLED[1:])}, "test.csv:1: the file is unlabelled"),
    (both(lambda table: csv(UNLABELLED)), "train.csv:2: the file is unlabelled"),
    ({"train.csv": csv(TRAIN)}, "the file test.csv is missing"),
    (both(csv) | {"test.csv": csv([row[:9] for row in TEST])}, "image sizes disagree"),
    (both(csv) | {"train.csv": csv(TRAIN)[:-20]}, "train.csv:40: the row has"),
    (both(csv) | {"train.csv": gzip.compress(csv(TRAIN))[:-20]}, "the file is truncated"),
    (both(csv) | {"train.csv": csv(kaggle_header(TRAIN)[:1])}, "no rows of numbers"),
    (both(lambda table: b"<html>"), "it is a web page"),
    (both(lambda table: zipped("a.csv", csv(table)), "{}.csv.zip"), "zip archive; unpack it"),
    (with_field(1, 5, "n/a"), "train.csv:1: column 5 is 'n/a', and a pixel must be"),
    (with_field(7, 2, 256, "\r\n"), "train.csv:7: column 2 is 256"),
    (with_field(7, 2, "", "\r"), "train.csv:7: column 2 is empty"),
    (with_field(7, 3, 0.25), "if the pixels were scaled"),
    (with_field(3, 1, -1), "column 1 is '-1', and a label must be a whole number from 0 to 4095"),
    (with_field(3, 1, '"1'), "a quotation mark is not closed"),
    (with_field(3, 1, "1" * 200000), "a field is over the limit"),
    (with_field(3, 1, "1," * 2**20), "the row is over the limit"),
    (laid_out(last), "train.csv: no header names the label, and it may not be column 1, since"),
    (laid_out(lambda _, label, pixels: [0, *pixels, label]), "column 22 could well be it; to say"),
    (laid_out(last, *range(21)), "column 21 could well be it"),
    (laid_out(numbered), "column 2 could well be it"),
    (laid_out(lambda i, *row: [i + 1, *last(i, *row)]), "column 22 could well be it"),
    (laid_out(lambda i, _, pixels: [i, *pixels], "row", "..."), "it numbers the rows"),
    (laid_out(lambda i, *row: numbered(i + 4090, *row)), "4095; to say which column is which"),
    (laid_out(lambda _, y, pixels: [*pixels[:9], y, *pixels[9:]]), "it may not be column 1"),
    (both(csv) | {"test.csv": laid_out(last)["test.csv"]}, "test.csv: no header names the label"),
    (laid_out(numbered, "writer", "label", "..."), "columns 2, 'label', and 1, 'writer', are both"),
    (laid_out(lambda i, y, pixels: [y, *pixels, y], "label", "...", "label"), "and 22, 'label'"),
    (
        with_header(["label", *PIXELS[1:], "pixel20"], range(21)),
        "column 21, 'pixel20', matches no pixel",
    ),
    (
        with_header(["label", *PIXELS[:-1], "pixel0"], range(21)),
        "column 21, 'pixel0', matches no pixel",
    ),
    (both(lambda table: csv(table) + b"\0"), "train.csv:1: it has NUL bytes"),
    ({"a-train-imgs.npz": alone(ARRAYS["x_train"])}, "the file of the array y_train is missing"),
    ({"a.npz": alone(ARRAYS["x_train"])}, "files of one array each are named like"),
    (four("{part}-{content}.npy", npy, "y", "x"), "train-x.npy: it holds labels, where images"),
    (four("{part}-{content}.npy", lambda a: npy(a) * 2), "imgs.npy: counts disagree: data goes on"),
    ({"d.npz": WHOLE[:-30]}, "d.npz: the file is truncated or damaged"),
    ({"d.npz": flipped(WHOLE, 400)}, "x_train.npy: it is damaged: its checksum is wrong"),
    ({"d.npz": b"version https://git-lfs.github.com/spec/v1"}, "Git LFS pointer"),
    ({"d.npz": zipped("x_train.npy", b"not an array")}, "it is not a NumPy array"),
    (replaced(y_test=None), "it has no y_test.npy or test_labels.npy, but x_train.npy, "),
    (replaced(x_test=ARRAYS["x_test"] / 255), "if the pixels were scaled"),
    (replaced(y_train=-ARRAYS["y_train"].astype(np.int16)), "y_train.npy: item 1 has -1,"),
    (replaced(y_train=np.eye(3)[ARRAYS["y_train"]]), "if they are one-hot"),
    (replaced(y_train=ARRAYS["y_train"].astype(object)), "its type is '|O'"),
    (replaced(y_train=ARRAYS["y_train"][1:]), "has 40 images, and y_train.npy has 39 labels"),
    (replaced(x_test=ARRAYS["x_test"][:, 1:]), "image sizes disagree"),
    (replaced(x_train=ARRAYS["x_train"][:0]), "absurd header: it declares 0 items"),
    (
        QMNIST | {"qmnist-test-labels-idx2-int.gz": idx((21, 3), bytes(252), 0x0C)},
        "it has 3 columns, and labels have 1, or QMNIST's 8",
    ),
    (QMNIST | {"qmnist-test-labels-idx1-ubyte": idx((21,), bytes(21))}, "copies but differ"),
]


@pytest.mark.parametrize(("files", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_file_is_named_with_its_cause(mlpbench, folder, files, message):
    write_files(folder / "d", files)
    assert message in mlpbench.refuses("run", "sequential", *small("dataset=d"))


def test_an_archive_with_the_fields_of_one_over_2_gib(mlpbench, folder, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    write_files(folder, {"d.npz": npz(ARRAYS)})
    assert len(mlpbench.cells_of("[s]\nvariant = sequential\ndataset = tiny, d.npz")) == 1


def bomb(start, piece, mebibytes):
    """Each member of a gzip file goes on from the last."""
    return gzip.compress(start) + gzip.compress(piece * (2**20 // len(piece))) * mebibytes


def declaring(count):
    """Four .npy files, of which the first declares `count` images and is long enough for them."""
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({count}, 1024)}}".encode()
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
    labels = np.arange(count, dtype=np.uint8)
    return {
        "x_train.npy": bomb(start, b"\0", count // 1024),
        "y_train.npy": npy(labels),
        "x_test.npy": npy(np.zeros((2, 1024), np.uint8)),
        "y_test.npy": npy(labels[:2]),
    }


ROW = b"1" + b",0" * 784 + b"\n"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: declaring(2**20), "x_train.npy: it needs another 1028 MiB of memory"),
        (lambda: declaring(2**24 + 1), "x_train.npy: absurd header: 16777217 images"),
        (lambda: both(csv) | {"train.csv": bomb(b"", ROW, 4000)}, "of memory, and the machine"),
        (lambda: both(csv) | {"train.csv": bomb(b"", ROW, 40000)}, "or 16 GiB of pixels"),
        (
            lambda: both(csv) | {"train.csv": bomb(ROW, b" " * 1023 + b"\n", 4000)},
            "are mostly blank",
        ),
    ],
)
def test_a_file_that_expands_too_far_is_refused_early(optimized, folder, make, message):
    write_files(folder / "d", make())

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))

    done = optimized("run", "sequential", "dataset=d", status=2, preexec_fn=limit)
    assert message in done.stderr and "./d/" in done.stderr


def test_mnist_is_known_in_every_form_and_trains_alike(optimized, folder):
    files = {path.stem: gzip.decompress(path.read_bytes()) for path in ROOT.glob("datasets/*/*.gz")}
    mnist = arrays(files)
    write_files(folder, {"mnist.npz": npz(mnist)})
    write_files(folder / "d", {f"{part}.csv": csv(rows(mnist, part)) for part in ("train", "test")})
    keys = ("batch=48", "hidden=40", "epochs=1", "train_samples=1000")
    for location in ("mnist.npz", "d"):
        (cell,) = optimized.run("sequential", f"dataset={location}", *keys)
        assert cell["params"]["dataset"] == "mnist"
        assert cell["test_loss"] == pytest.approx(2.192805, abs=1e-6)
