"""The first release measured this script. The files here hold its checksum: never edit it."""

import time

import mlpbench
import numpy as np
from numpy.typing import NDArray

PRECISIONS = ["fp32", "fp64"]
OPTIONS = {
    "pause": mlpbench.Option("60", ["60", "20"], "milliseconds in an epoch", tunes="tiling"),
    "load": mlpbench.Option("eager", ["eager", "mmap"], "has the name of a key"),
}

Array = NDArray[np.float64]


class Trainer:
    def __init__(self, job: mlpbench.Job) -> None:
        self.job = job
        self.dtype = np.dtype("float32" if job.precision == "fp32" else "float64")
        job.report_fact("device", "cpu")

    def set_weights(self, weights: mlpbench.Weights) -> None:
        self.w1, self.b1, self.w2, self.b2 = (array.astype(self.dtype) for array in weights)

    def forward(self, pixels: NDArray[np.uint8]) -> tuple[Array, Array, Array]:
        inputs = pixels.astype(self.dtype) / 255
        hidden = np.maximum(inputs @ self.w1.T + self.b1, 0)
        return inputs, hidden, hidden @ self.w2.T + self.b2

    def train_epoch(self, order: NDArray[np.uint32], rate: float) -> tuple[float, float]:
        time.sleep(int(self.job.options["pause"]) / 1000)
        loss = right = 0.0
        for first in range(0, len(order), self.job.batch):
            rows = order[first : first + self.job.batch]
            truth = np.arange(len(rows)), self.job.train_labels[rows]
            inputs, hidden, logits = self.forward(self.job.train_pixels[rows])
            logits -= logits.max(1, keepdims=True)
            logits -= np.log(np.exp(logits).sum(1, keepdims=True))
            loss -= float(logits[truth].sum())
            right += (logits.argmax(1) == truth[1]).sum()
            error = np.exp(logits)
            error[truth] -= 1
            error *= rate / len(rows)
            hidden_error = (error @ self.w2) * (hidden > 0)
            self.w2 -= error.T @ hidden
            self.b2 -= error.sum(0)
            self.w1 -= hidden_error.T @ inputs
            self.b1 -= hidden_error.sum(0)
        return loss / len(order), right / len(order)

    def get_weights(self) -> tuple[Array, ...]:
        return self.w1, self.b1, self.w2, self.b2

    def evaluate(self) -> NDArray[np.intp]:
        return np.asarray(self.forward(self.job.test_pixels)[2].argmax(1))
