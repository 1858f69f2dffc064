"""PyTorch as tutorials write it (eager), as fast as it goes by hand (graph), and compiled."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import mlpbench
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

STEPS_IN_A_SPAN = 64
STEPS_IN_A_JOINT_SPAN = 8
MOST_ROWS_IN_A_SPAN = 16384
HALVES = {"fp16": torch.float16, "bf16": torch.bfloat16}
CLASS_MULTIPLE = 8  # tensor cores want rows of whole 16 bytes


def span_of(batch: int) -> int:
    """How many rows share one gather, one scoring, and one graph."""
    return batch * max(1, min(STEPS_IN_A_SPAN, MOST_ROWS_IN_A_SPAN // batch))


def add_to_sums(sums: Tensor, logits: Tensor, labels: Tensor) -> None:
    sums[0].add_(functional.cross_entropy(logits, labels, reduction="sum"))
    sums[1].add_((logits.argmax(1) == labels).sum())


def span_lengths(job: mlpbench.Job, span: int) -> set[int]:
    return {length for count in job.counts for length in (min(count, span), count % span)} - {0}


def record(run: Callable[[], object], device: torch.device) -> Callable[[], object]:
    """Runs it once, and returns what runs it again: a CUDA graph, or on a CPU itself."""
    if device.type == "cpu":
        run()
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
        lengths = span_lengths(job, self.span)
        self.runs = {n: record(partial(self.run_steps, n), device) for n in lengths}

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

    def step(self, x: Tensor, target: Tensor, logits: Tensor) -> None:
        """`target` is the one-hot labels, times minus the rate. Fills `logits`."""
        w1, b1, w2, b2 = self.trainer.weights
        ones, scale = self.ones[: len(x)], -1 / len(x)
        hidden = torch.addmm(b1, x, w1.t()).relu_()
        torch.addmm(b2, hidden, w2.t(), out=logits)
        error = torch.addcmul(target, logits.softmax(1), self.rate)
        hidden_error = torch.ops.aten.threshold_backward(error @ w2, hidden, 0)
        self.side_by_side(
            partial(w1.addmm_, hidden_error.t(), x, alpha=scale),
            partial(b1.addmv_, hidden_error.t(), ones, alpha=scale),
            partial(w2.addmm_, error.t(), hidden, alpha=scale),
            partial(b2.addmv_, error.t(), ones, alpha=scale),
        )

    def run_steps(self, length: int) -> None:
        trainer = self.trainer
        inputs, labels = trainer.gather(self.rows[:length])
        logits = inputs.new_empty(length, trainer.job.classes)
        targets = self.one_hot.index_select(0, labels) * -self.rate
        batches = (tensor.split(trainer.job.batch) for tensor in (inputs, targets, logits))
        for x, target, out in zip(*batches, strict=True):
            self.step(x, target, out)
        add_to_sums(trainer.sums, logits, labels)

    def train(self, order: Tensor, rate: float) -> None:
        self.rate.fill_(rate)
        for rows in order.split(self.span):
            self.rows[: len(rows)].copy_(rows)
            self.runs[len(rows)]()


def plain_step(
    weights: list[Tensor], rate: Tensor, x: Tensor, target: Tensor, logits: Tensor
) -> None:
    """Graph.step(), in the small operations that a compiler can fuse."""
    w1, b1, w2, b2 = weights
    hidden = (x @ w1.t() + b1).relu()
    out = hidden @ w2.t() + b2
    error = (target + out.softmax(1) * rate) / len(x)
    hidden_error = torch.where(hidden > 0, error @ w2, 0)
    logits.copy_(out)
    w1 -= hidden_error.t() @ x
    b1 -= hidden_error.sum(0)
    w2 -= error.t() @ hidden
    b2 -= error.sum(0)


def compiled(function: Callable[..., Any], job: mlpbench.Job) -> Callable[..., Any]:
    if not hasattr(torch, "compile"):
        raise mlpbench.Declined(f"compiling needs PyTorch 2, and this is {torch.__version__}")
    # Every sample is a new process, and compiling takes far longer than training.
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", os.path.join(caches, "mlpbench", "torch"))
    mode = "max-autotune-no-cudagraphs" if job.options["mode"] == "max_autotune" else "default"
    made: Callable[..., Any] = torch.compile(function, fullgraph=True, dynamic=False, mode=mode)
    return made


class Compiled(Graph):
    """A step goes through torch.compile. The graphs are still ours, since they hold many steps."""

    def __init__(self, trainer: "Trainer") -> None:
        self.compiled = compiled(plain_step, trainer.job)
        super().__init__(trainer)

    def step(self, x: Tensor, target: Tensor, logits: Tensor) -> None:
        self.compiled(self.trainer.weights, self.rate, x, target, logits)


METHODS: dict[str, type[Eager | Graph]] = {
    "eager": Eager,
    "graph": Graph,
    "compile": Compiled,
    "max_autotune": Compiled,
}


def find_device(job: mlpbench.Job) -> torch.device:
    job.report_fact("pytorch", torch.__version__)
    torch.set_float32_matmul_precision("high" if job.precision == "tf32" else "highest")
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
        if job.precision in HALVES:
            raise mlpbench.Declined("it has fp16 and bf16 only for task = infer")
        self.job, self.device = job, find_device(job)
        self.inputs = torch.tensor(job.train_pixels, device=self.device) / 255
        self.test_inputs = torch.tensor(job.test_pixels, device=self.device) / 255
        self.labels = torch.tensor(job.train_labels.astype(np.int64), device=self.device)
        self.sums = torch.zeros(2, dtype=torch.float64, device=self.device)  # loss, right answers
        layers = nn.Linear(job.inputs, job.hidden), nn.ReLU(), nn.Linear(job.hidden, job.classes)
        self.model = nn.Sequential(*layers).to(self.device)
        self.weights = [parameter.detach() for parameter in self.model.parameters()]
        self.method = METHODS[job.options["mode"]](self)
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


class Together:
    """Graph, with the models as every tensor's first axis.

    These are the batched products that vmap would make, but with each update inside its product.
    A wave with a model too few leaves the last one idle.
    """

    def __init__(self, trainer: Trainer) -> None:
        job, device = trainer.job, trainer.device
        if job.options["mode"] != "graph":
            raise mlpbench.Declined("it trains models together only with mode=graph")
        self.trainer = trainer
        self.count = max(job.model_counts)
        self.span = job.batch * STEPS_IN_A_JOINT_SPAN
        self.weights = [each.new_zeros(self.count, *each.shape) for each in trainer.weights]
        self.rows = torch.zeros(self.count, self.span, dtype=torch.int64, device=device)
        self.rates = torch.zeros(self.count, 1, 1, device=device)
        self.sums = torch.zeros(2, self.count, dtype=torch.float64, device=device)
        self.one_hot = torch.eye(job.classes, device=device)
        lengths = span_lengths(job, self.span)
        self.runs = {n: record(partial(self.run_steps, n), device) for n in lengths}

    def run_steps(self, length: int) -> None:
        w1, b1, w2, b2 = self.weights
        for rows in self.rows[:, :length].split(self.trainer.job.batch, 1):
            x, labels = self.trainer.gather(rows.flatten())
            x, labels = x.view(*rows.shape, -1), labels.view(rows.shape)
            hidden = torch.baddbmm(b1[:, None], x, w1.mT).relu_()
            logits = torch.baddbmm(b2[:, None], hidden, w2.mT)
            logs = logits.log_softmax(2)
            error = (logs.exp() - self.one_hot[labels]) * (self.rates / -rows.shape[1])
            hidden_error = torch.ops.aten.threshold_backward(error @ w2, hidden, 0)
            w1.baddbmm_(hidden_error.mT, x)
            b1.add_(hidden_error.sum(1))
            w2.baddbmm_(error.mT, hidden)
            b2.add_(error.sum(1))
            self.sums[0].sub_(logs.gather(2, labels[..., None]).sum((1, 2)))
            self.sums[1].add_((logits.argmax(2) == labels).sum(1))

    def set_weights(self, weights: mlpbench.Weights) -> None:
        self.count = len(weights.w1)
        for own, theirs in zip(self.weights, weights, strict=True):
            own[: self.count].copy_(torch.from_numpy(theirs.astype(np.float32)))

    def train_epoch(self, orders: NDArray[np.uint32], rates: NDArray[np.float64]) -> list[Tensor]:
        self.sums.zero_()
        self.rates[: self.count, 0, 0].copy_(torch.tensor(rates))
        uploaded = torch.tensor(orders.view(np.int32), device=self.trainer.device)
        for rows in uploaded.split(self.span, 1):
            self.rows[: self.count, : rows.shape[1]].copy_(rows)
            self.runs[rows.shape[1]]()
        return list(self.sums[:, : self.count].cpu() / orders.shape[1])

    def get_weights(self) -> list[Tensor]:
        return [tensor[: self.count].cpu() for tensor in self.weights]


def classify(weights: list[Tensor], pixels: Tensor) -> Tensor:
    w1, b1, w2, b2 = weights
    # cuBLAS applies the bias and the ReLU in the product's own kernel.
    hidden = torch._addmm_activation(b1, pixels.to(w1.dtype), w1.t(), alpha=1 / 255)
    return torch.addmm(b2, hidden, w2.t()).argmax(1).int()


class Server:
    """Except with mode=eager, a request on a GPU is one graph, with its copies in it."""

    def __init__(self, job: mlpbench.Job) -> None:
        assert job.requests
        self.device, mode = find_device(job), job.options["mode"]
        self.on_gpu = self.device.type != "cpu"
        if self.on_gpu:
            job.requests.pin()
        elif job.precision in HALVES:
            raise mlpbench.Declined("it has fp16 and bf16 only on a GPU")
        kind = HALVES.get(job.precision, torch.float32)
        room = job.classes + -job.classes % (CLASS_MULTIPLE if self.on_gpu else 1)
        shapes = (job.hidden, job.inputs), (job.hidden,), (room, job.hidden), (room,)
        self.weights = [torch.zeros(shape, dtype=kind, device=self.device) for shape in shapes]
        self.weights[-1][job.classes :] = -torch.inf
        self.classify: Callable[..., Tensor] = classify
        if METHODS[mode] is Compiled:
            self.classify = compiled(classify, job)
        self.answers = torch.from_numpy(job.requests.answers.view(np.int32))
        with warnings.catch_warnings():  # that a tensor cannot be read-only
            warnings.simplefilter("ignore")
            pixels = list(torch.from_numpy(job.requests.pixels))
        if job.requests.on_device:
            pixels = [each.to(self.device).to(kind) for each in pixels]
        self.runs: list[Callable[[], object]] = [partial(self.run, each) for each in pixels]
        if mode != "eager":
            self.kept, self.runs = pixels, [record(run, self.device) for run in self.runs]

    def run(self, pixels: Tensor) -> None:
        classes = self.classify(self.weights, pixels.to(self.device, non_blocking=True))
        self.answers.copy_(classes, non_blocking=True)

    def set_weights(self, weights: mlpbench.Weights) -> None:
        for own, theirs in zip(self.weights, weights, strict=True):
            own[: len(theirs)].copy_(torch.from_numpy(theirs))

    def answer(self, request: int) -> None:
        self.runs[request]()
        if self.on_gpu:
            mlpbench.call_cuda("cuCtxSynchronize")  # PyTorch's own takes microseconds more


MLPBENCH_TOGETHER = Together
MLPBENCH_INFER = Server
