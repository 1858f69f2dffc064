"""One small dataset, in each of the forms that mlpbench reads."""

import io

import numpy as np
from driver import dataset_files, idx


def arrays(files=None):
    """Keras's names -> the contents of IDX files whose labels are bytes."""
    found = {}
    for name, data in (files or dataset_files()).items():
        shape = np.frombuffer(data, ">u4", data[3], 4)
        key = ("x_" if "images" in name else "y_") + ("train" if "train" in name else "test")
        found[key] = np.frombuffer(data, np.uint8, offset=4 + 4 * data[3]).reshape(shape)
    return found


def npz(contents, save=np.savez):
    file = io.BytesIO()
    save(file, **contents)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def rows(contents, part):
    images = contents[f"x_{part}"].reshape(len(contents[f"y_{part}"]), -1)
    return np.column_stack([contents[f"y_{part}"], images]).tolist()


def kaggle_header(table):
    return [["label", *(f"pixel{i}" for i in range(len(table[0]) - 1))], *table]


def csv(table, separator=",", ending="\n", encoding="utf-8"):
    return "".join(separator.join(map(str, row)) + ending for row in table).encode(encoding)


def qmnist_labels(labels):
    table = np.arange(0, len(labels) * 8000, 1000, dtype=">i4").reshape(-1, 8)
    table[:, 0] = labels
    return idx(table.shape, table.tobytes(), 0x0C)
