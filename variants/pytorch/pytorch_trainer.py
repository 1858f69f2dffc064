"""PyTorch as tutorials write it (eager), and as fast as it goes without compiling (graph)."""

from collections.abc import Callable
from functools import partial

import mlpbench
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

STEPS_IN_A_SPAN = 64
MOST_ROWS_IN_A_SPAN = 16384


def span_of(batch: int) -> int:
    """How many rows share one gather, one scoring, and one graph."""
    return batch * max(1, min(STEPS_IN_A_SPAN, MOST_ROWS_IN_A_SPAN // batch))


def add_to_sums(sums: Tensor, logits: Tensor, labels: Tensor) -> None:
    sums[0].add_(functional.cross_entropy(logits, labels, reduction="sum"))
    sums[1].add_((logits.argmax(1) == labels).sum())


class Eager:
    """Autograd and an optimizer. Nothing waits for the device until the epoch's end."""

    def __init__(self, trainer: "Trainer") -> None:
        self.trainer = trainer
        self.optimizer = torch.optim.SGD(trainer.model.parameters(), lr=0)
        # From PyTorch 2.0, a backward pass on the GPU need not wake another thread.
        if hasattr(torch.autograd, "set_multithreading_enabled"):
            torch.autograd.set_multithreading_enabled(False)
        batch = trainer.job.batch
        for rest in {count % batch for count in trainer.job.counts}:  # loads each shape's kernels
            self.train(torch.zeros(batch + rest, dtype=torch.int64, device=trainer.device), 0)

    def train(self, order: Tensor, rate: float) -> None:
        trainer, batch = self.trainer, self.trainer.job.batch
        self.optimizer.param_groups[0]["lr"] = rate
        for rows in order.split(span_of(batch)):
            inputs, labels = trainer.gather(rows)
            logits = []
            for x, truth in zip(inputs.split(batch), labels.split(batch), strict=True):
                out = trainer.model(x)
                self.optimizer.zero_grad()
                functional.cross_entropy(out, truth).backward()
                self.optimizer.step()
                logits.append(out.detach())
            add_to_sums(trainer.sums, torch.cat(logits), labels)


class Graph:
    """Gradients by hand, with each update inside its product, and many steps to a CUDA graph.

    A graph reads its rows and the rate from tensors that stay in place. A CPU has no graphs, and
    runs the same operations directly.
    """

    def __init__(self, trainer: "Trainer") -> None:
        job, device = trainer.job, trainer.device
        self.trainer = trainer
        self.span = span_of(job.batch)
        self.rows = torch.zeros(self.span, dtype=torch.int64, device=device)
        self.rate = torch.zeros((), device=device)
        self.ones = torch.ones(job.batch, device=device)
        self.one_hot = torch.eye(job.classes, device=device)
        self.side_streams = [torch.cuda.Stream() for _ in range(3) if device.type != "cpu"]
        lengths = {min(count, self.span) for count in job.counts}
        lengths |= {count % self.span for count in job.counts}
        self.runs = {length: self.record(length) for length in lengths if length}

    def record(self, length: int) -> Callable[[], object]:
        run = partial(self.run_steps, length)
        if self.trainer.device.type == "cpu":
            return run
        # Recording needs the libraries to have set themselves up, away from the default stream.
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            run()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            run()
        graph.replay()  # the first launch uploads it
        replay: Callable[[], object] = graph.replay
        return replay

    def side_by_side(self, *updates: Callable[[], object]) -> None:
        """On a GPU, all but the first take a stream each, and become branches of the graph."""
        if self.trainer.device.type == "cpu":
            for update in updates:
                update()
            return
        main = torch.cuda.current_stream()
        for stream, update in zip(self.side_streams, updates[1:], strict=True):
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                update()
        updates[0]()
        for stream in self.side_streams:
            main.wait_stream(stream)

    def run_steps(self, length: int) -> None:
        trainer, batch = self.trainer, self.trainer.job.batch
        w1, b1, w2, b2 = trainer.weights
        inputs, labels = trainer.gather(self.rows[:length])
        logits = inputs.new_empty(length, trainer.job.classes)
        targets = self.one_hot.index_select(0, labels) * -self.rate
        for x, target, out in zip(
            *(t.split(batch) for t in (inputs, targets, logits)), strict=True
        ):
            ones, scale = self.ones[: len(x)], -1 / len(x)
            hidden = torch.addmm(b1, x, w1.t()).relu_()
            torch.addmm(b2, hidden, w2.t(), out=out)
            error = torch.addcmul(target, out.softmax(1), self.rate)
            hidden_error = torch.ops.aten.threshold_backward(error @ w2, hidden, 0)
            self.side_by_side(
                partial(w1.addmm_, hidden_error.t(), x, alpha=scale),
                partial(b1.addmv_, hidden_error.t(), ones, alpha=scale),
                partial(w2.addmm_, error.t(), hidden, alpha=scale),
                partial(b2.addmv_, error.t(), ones, alpha=scale),
            )
        add_to_sums(trainer.sums, logits, labels)

    def train(self, order: Tensor, rate: float) -> None:
        self.rate.fill_(rate)
        for rows in order.split(self.span):
            self.rows[: len(rows)].copy_(rows)
            self.runs[len(rows)]()


def find_device(job: mlpbench.Job) -> torch.device:
    torch.set_num_threads(job.threads)
    on_gpu = job.takes_gpu(job.options["device"])
    job.require_precision(on_gpu)
    if not on_gpu:
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise mlpbench.Declined(
            "this PyTorch cannot use the GPU; install its CUDA build, or set device=cpu"
        )
    return torch.device("cuda")


class Trainer:
    def __init__(self, job: mlpbench.Job) -> None:
        job.report_fact("pytorch", torch.__version__)
        torch.set_float32_matmul_precision("high" if job.precision == "tf32" else "highest")
        self.job, self.device = job, find_device(job)
        self.inputs = torch.tensor(job.train_pixels, device=self.device) / 255
        self.test_inputs = torch.tensor(job.test_pixels, device=self.device) / 255
        self.labels = torch.tensor(job.train_labels.astype(np.int64), device=self.device)
        self.sums = torch.zeros(2, dtype=torch.float64, device=self.device)  # loss, right answers
        layers = nn.Linear(job.inputs, job.hidden), nn.ReLU(), nn.Linear(job.hidden, job.classes)
        self.model = nn.Sequential(*layers).to(self.device)
        self.weights = [parameter.detach() for parameter in self.model.parameters()]
        self.method: Eager | Graph = Eager(self) if job.options["mode"] == "eager" else Graph(self)
        self.evaluate()  # loads its kernels, and waits for all of the above

    def gather(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.inputs.index_select(0, rows), self.labels.index_select(0, rows)

    def set_weights(self, weights: mlpbench.Weights) -> None:
        for own, theirs in zip(self.weights, weights, strict=True):
            own.copy_(torch.from_numpy(theirs.astype(np.float32)))

    def train_epoch(self, order: NDArray[np.uint32], rate: float) -> tuple[float, float]:
        self.sums.zero_()
        self.method.train(torch.from_numpy(order.astype(np.int64)).to(self.device), rate)
        loss, right = self.sums.tolist()
        return loss / len(order), right / len(order)

    def get_weights(self) -> list[Tensor]:
        return [tensor.cpu() for tensor in self.weights]

    def evaluate(self) -> Tensor:
        with torch.no_grad():
            return self.model(self.test_inputs).argmax(1).cpu()
