"""Answers requests with NumPy, and has one planted fault."""

import time

import mlpbench
import numpy as np

FAULTS = "none stale fetched_early last_row_left rare no_bias no_class bf16 short raises tail"
PRECISIONS = ["fp32", "bf16"]
OPTIONS = {
    "fault": mlpbench.Option("none", FAULTS.split()),
    "delay_ms": mlpbench.Option("0"),
}


def to_bf16(values):
    return ((values.astype(np.float32).view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


class Server:
    def __init__(self, job):
        self.job, self.fault = job, job.options["fault"]
        self.calls, self.seen, self.count, self.last = [], job.requests.pixels.copy(), 0, None
        self.distinct = set()
        job.report_fact("page_offset", job.requests.pixels.ctypes.data % 4096)

    def set_weights(self, weights):
        self.calls.append("set")
        self.weights = [to_bf16(each) if self.fault == "bf16" else each for each in weights]

    def start_requests(self):
        self.calls.append("start")
        time.sleep(0.05)

    def answer(self, request):
        self.count += 1
        pixels = self.job.requests.pixels[request]
        self.distinct.add(pixels[0].tobytes())
        if self.fault == "fetched_early":
            pixels, self.seen = self.seen[request], self.job.requests.pixels.copy()
        w1, b1, w2, b2 = self.weights
        hidden = np.maximum(pixels / 255 @ w1.T + b1, 0)
        logits = hidden @ w2.T + (0 if self.fault == "no_bias" else b2)
        classes, earlier = logits.argmax(1), self.last
        self.last = classes
        is_slow = self.fault != "tail" or self.count % 20 == 0
        time.sleep(is_slow * float(self.job.options["delay_ms"]) / 1000)
        if self.fault == "last_row_left":
            self.job.requests.answers[:-1] = classes[:-1]
            return None
        if self.fault == "rare" and self.count == 25:
            classes[0] = logits[0].argmin()
        if self.fault == "raises":
            raise ValueError("no answer")
        return {
            "stale": classes if earlier is None else earlier,
            "no_class": classes + len(b2),
            "short": classes[1:],
        }.get(self.fault, classes)

    def stop_requests(self):
        self.job.report_fact("calls", " ".join([*self.calls, "stop"]))
        self.job.report_metric("answered", self.count)
        self.job.report_metric("distinct", len(self.distinct))


MLPBENCH_INFER = Server
