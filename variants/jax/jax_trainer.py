"""Each epoch is one compiled program: a gather, then an unrolled scan over the batches.

A step only keeps its logits. The loss and the accuracy of the whole epoch come from those
afterwards, so that they add no kernels to a step.
"""

import os
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mlpbench
import numpy as np
from jax import Array, lax
from mlpbench import call_cuda
from numpy.typing import NDArray

UNROLL = 16
OPERANDS = {"fp32": jnp.float32, "tf32": jnp.float32, "fp16": jnp.float16, "bf16": jnp.bfloat16}
# Whole vectors on a CPU. On a GPU, XLA would pad W1 in every step, to split the product evenly.
ROW_MULTIPLE = {"cpu": 16, "gpu": 64}
WARM_UPS = {"cpu": 0, "gpu": 3}  # the first loads the kernels, and the second records the graphs
NO_LABEL = -1

Weights = tuple[Array, ...]  # w1, w2 and b2. b1 is the column of w1 after the last input.
State = tuple[Weights, Array]  # with the last epoch's loss and accuracy


class Method(NamedTuple):
    """How a product is made."""

    operands: Any
    algorithm: Any


def method_of(job: mlpbench.Job) -> Method:
    """On a GPU, the default algorithm for fp32 operands is tf32."""
    operands, is_fp32 = OPERANDS[job.precision], job.precision == "fp32"
    if job.options["products"] == "plain":
        return Method(operands, lax.Precision.HIGHEST if is_fp32 else lax.Precision.DEFAULT)
    if not is_fp32:
        raise mlpbench.Declined("products=bf16_x6 is a way to compute in fp32")
    if not hasattr(lax, "DotAlgorithmPreset"):
        raise mlpbench.Declined(f"products=bf16_x6 needs a newer JAX than {jax.__version__}")
    return Method(operands, lax.DotAlgorithmPreset.BF16_BF16_F32_X6)


def product(method: Method, subscripts: str, a: Array, b: Array) -> Array:
    return jnp.einsum(
        subscripts,
        a.astype(method.operands),
        b.astype(method.operands),
        precision=method.algorithm,
        preferred_element_type=jnp.float32,
    )


def forward(method: Method, weights: Weights, pixels: Array) -> tuple[Array, Array, Array]:
    w1, w2, b2 = weights
    inputs = pixels.astype(jnp.float32) * (1 / 255)
    hidden = jnp.maximum(product(method, "ni,hi->nh", inputs, w1), 0)
    return inputs, hidden, product(method, "nh,ch->nc", hidden, w2) + b2


def step(
    method: Method, scale: Array, weights: Weights, batch: tuple[Array, Array]
) -> tuple[Weights, Array]:
    """The errors stay unscaled until the update, so fp16 needs no loss scaling."""
    pixels, labels = batch
    w1, w2, b2 = weights
    inputs, hidden, logits = forward(method, weights, pixels)
    error = jax.nn.softmax(logits) - jax.nn.one_hot(labels, len(b2))
    error *= labels[:, None] != NO_LABEL
    hidden_error = jnp.where(hidden > 0, product(method, "nc,ch->nh", error, w2), 0)
    return (
        w1 - scale * product(method, "nh,ni->hi", hidden_error, inputs),
        w2 - scale * product(method, "nc,nh->ch", error, hidden),
        b2 - scale * error.sum(0),
    ), logits


def epoch(
    job: mlpbench.Job, state: State, pixels: Array, labels: Array, order: Array, rate: Array
) -> State:
    """The short batch is filled up with unlabelled rows, since each shape takes seconds to tune."""
    method = method_of(job)
    steps, rest = divmod(len(order), job.batch)
    filling = (0, -len(order) % job.batch)
    truth = labels[order]
    rows = jnp.pad(order, filling).reshape(-1, job.batch)
    targets = jnp.pad(truth, filling, constant_values=NO_LABEL).reshape(-1, job.batch)
    whole_step = partial(step, method, rate / job.batch)
    whole_batches = pixels[rows[:steps]], targets[:steps]
    weights, logits = lax.scan(whole_step, state[0], whole_batches, unroll=UNROLL)
    logits = logits.reshape(steps * job.batch, job.classes)
    if rest:
        weights, last = step(method, rate / rest, weights, (pixels[rows[-1]], targets[-1]))
        logits = jnp.concatenate([logits, last[:rest]])
    losses = -jnp.take_along_axis(jax.nn.log_softmax(logits), truth[:, None], 1)
    return weights, jnp.stack([losses.mean(), (logits.argmax(1) == truth).mean()])


def joint_epoch(
    job: mlpbench.Job, weights: Weights, pixels: Array, labels: Array, order: Array, rate: Array
) -> State:
    """One model's epoch, for vmap. Many models have no room for a gathered epoch or its logits."""

    def scored_step(state: State, rows: Array) -> tuple[State, None]:
        truth = labels[rows]
        new, logits = step(method_of(job), rate / len(rows), state[0], (pixels[rows], truth))
        losses = -jnp.take_along_axis(jax.nn.log_softmax(logits), truth[:, None], 1)
        return (new, state[1] + jnp.stack([losses.sum(), (logits.argmax(1) == truth).sum()])), None

    whole = len(order) - len(order) % job.batch
    state, _ = lax.scan(scored_step, (weights, jnp.zeros(2)), order[:whole].reshape(-1, job.batch))
    if whole < len(order):
        state, _ = scored_step(state, order[whole:])
    return state[0], state[1] / len(order)


def predict(method: Method, weights: Weights, pixels: Array) -> Array:
    return forward(method, weights, pixels)[2].argmax(1)


def compile_epoch(lowered: jax.stages.Lowered, on_gpu: bool) -> jax.stages.Compiled:
    """Lets a step's independent kernels run side by side, where XLA is new enough."""
    if on_gpu:
        try:
            return lowered.compile({"xla_gpu_command_buffer_scheduling_mode": "CONCURRENT"})
        except RuntimeError as error:
            if "No such compile option" not in str(error):
                raise
    return lowered.compile()


def use_compilation_cache() -> None:
    """Every sample is a new process, and compiling takes far longer than training."""
    if not os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        jax.config.update("jax_compilation_cache_dir", os.path.join(caches, "mlpbench", "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)


def find_device(job: mlpbench.Job) -> jax.Device:
    use_compilation_cache()
    job.report_fact("jax", jax.__version__)
    # XLA reads both when it first starts. Otherwise it takes most of the card, and every core.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    on_gpu = job.takes_gpu(job.options["device"])
    job.require_precision(on_gpu)
    if not on_gpu:
        os.environ["NPROC"] = str(job.threads)
        return jax.devices("cpu")[0]
    try:
        return jax.devices("gpu")[0]
    except RuntimeError as error:
        raise mlpbench.Declined(
            f"this JAX cannot use the GPU; install its CUDA build, or set device=cpu ({error})"
        ) from error


# XLA records graphs that hold addresses, and takes milliseconds to patch them when one changes. So
# whatever replaces an array is written over it, by donating the old one.
in_place = partial(jax.jit, donate_argnums=0, keep_unused=True)
overwrite = in_place(lambda old, new: new)


class Copies:
    """Of what a program is given and returns."""

    def write(self, old: Array, values: NDArray[Any]) -> Array:
        new: Array = jax.device_put(values, old.sharding)
        return new

    def read(self, array: Array, values: NDArray[Any]) -> NDArray[Any]:
        values[...] = array
        return values


class DriverCopies(Copies):
    """JAX hands each copy to other threads, and at batch 1024 that would be a sixth of an epoch."""

    def write(self, old: Array, values: NDArray[Any]) -> Array:
        call_cuda("cuMemcpyHtoD_v2", old.unsafe_buffer_pointer(), values.ctypes.data, values.nbytes)
        call_cuda("cuCtxSynchronize")  # XLA's streams would not wait for it
        return old

    def read(self, array: Array, values: NDArray[Any]) -> NDArray[Any]:
        call_cuda("cuCtxSynchronize")  # this spins, where JAX would sleep
        address = array.block_until_ready().unsafe_buffer_pointer()
        call_cuda("cuMemcpyDtoH_v2", values.ctypes.data, address, values.nbytes)
        return values


def download(weights: Weights, inputs: int) -> tuple[NDArray[np.float32], ...]:
    w1, w2, b2 = (np.array(array) for array in weights)
    return w1[..., :inputs], w1[..., inputs], w2, b2


class Trainer:
    def __init__(self, job: mlpbench.Job) -> None:
        method = method_of(job)
        self.job, self.device = job, find_device(job)
        kind = "cpu" if self.device.platform == "cpu" else "gpu"
        self.padding = -(job.inputs + 1) % ROW_MULTIPLE[kind]
        self.pixels, self.test_pixels = (
            self.upload(self.widen(pixels, np.full(len(pixels), 255, np.uint8)))
            for pixels in (job.train_pixels, job.test_pixels)
        )
        self.labels = self.upload(job.train_labels.astype(np.int32))
        shapes = (job.hidden, job.inputs), (job.hidden,), (job.classes, job.hidden), (job.classes,)
        zeros = mlpbench.Weights(*(np.zeros(shape) for shape in shapes))
        self.weights = tuple(map(self.upload, self.narrow(zeros)))
        self.means = self.upload(np.zeros(2, np.float32))
        self.rate = self.upload(np.zeros((), np.float32))
        orders = [np.arange(count, dtype=np.uint32) for count in job.counts]
        self.orders = {len(order): self.upload(order) for order in orders}
        self.copies = DriverCopies() if kind == "gpu" else Copies()

        # Loading any program makes XLA drop the graphs of the others, so all come before any run.
        self.set_weights(zeros)
        self.predict = jax.jit(partial(predict, method))
        self.evaluate()
        jitted = in_place(partial(epoch, job))
        self.epochs = {
            count: compile_epoch(jitted.lower(*self.arguments(count)), kind == "gpu")
            for count in job.counts
        }
        for order in orders * WARM_UPS[kind]:
            self.train_epoch(order, 0)

    def upload(self, array: NDArray[Any]) -> Array:
        uploaded: Array = jax.device_put(array, self.device)
        return uploaded.block_until_ready()

    def widen(self, rows: NDArray[Any], bias_column: NDArray[Any]) -> NDArray[Any]:
        padding = np.zeros((*bias_column.shape, self.padding), rows.dtype)
        return np.concatenate([rows, bias_column[..., None], padding], -1)

    def narrow(self, weights: mlpbench.Weights) -> tuple[NDArray[np.float32], ...]:
        arrays = self.widen(weights.w1, weights.b1), weights.w2, weights.b2
        return tuple(array.astype(np.float32) for array in arrays)

    def arguments(self, count: int) -> tuple[object, ...]:
        return (self.weights, self.means), self.pixels, self.labels, self.orders[count], self.rate

    def set_weights(self, weights: mlpbench.Weights) -> None:
        self.weights = jax.block_until_ready(overwrite(self.weights, self.narrow(weights)))

    def train_epoch(self, order: NDArray[np.uint32], rate: float) -> tuple[float, float]:
        count = len(order)
        self.rate = self.copies.write(self.rate, np.array(rate, np.float32))
        self.orders[count] = self.copies.write(self.orders[count], order)
        self.weights, self.means = self.epochs[count](*self.arguments(count))
        loss, accuracy = self.copies.read(self.means, np.empty(2, np.float32))
        return loss, accuracy

    def get_weights(self) -> tuple[NDArray[np.float32], ...]:
        return download(self.weights, self.job.inputs)

    def evaluate(self) -> Array:
        return self.predict(self.weights, self.test_pixels).block_until_ready()


class Together:
    """Every array has the models as its first axis."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.weights: Weights = ()
        job, shaped = trainer.job, partial(jax.ShapeDtypeStruct, sharding=trainer.rate.sharding)
        mapped = in_place(jax.vmap(partial(joint_epoch, job), (0, None, None, 0, 0)))
        self.epochs = {
            (models, rows): compile_epoch(
                mapped.lower(
                    tuple(shaped((models, *each.shape), each.dtype) for each in trainer.weights),
                    trainer.pixels,
                    trainer.labels,
                    shaped((models, rows), np.uint32),
                    shaped((models,), np.float32),
                ),
                trainer.device.platform != "cpu",
            )
            for models in job.model_counts
            for rows in job.counts
        }

    def set_weights(self, weights: mlpbench.Weights) -> None:
        self.weights = tuple(map(self.trainer.upload, self.trainer.narrow(weights)))

    def train_epoch(
        self, orders: NDArray[np.uint32], rates: NDArray[np.float64]
    ) -> tuple[NDArray[Any], ...]:
        trainer = self.trainer
        self.weights, means = self.epochs[len(orders), orders.shape[1]](
            self.weights, trainer.pixels, trainer.labels, orders, rates.astype(np.float32)
        )
        return tuple(np.asarray(means).T)

    def get_weights(self) -> tuple[NDArray[np.float32], ...]:
        return download(self.weights, self.trainer.job.inputs)


def classify(method: Method, weights: Weights, pixels: Array) -> Array:
    w1, b1, w2, b2 = weights
    hidden = jnp.maximum(product(method, "ni,hi->nh", pixels, w1) * (1 / 255) + b1, 0)
    return (product(method, "nh,ch->nc", hidden, w2) + b2).argmax(1).astype(jnp.uint32)


class Server:
    """A request is one compiled program. What is on the device beforehand is there as operands."""

    def __init__(self, job: mlpbench.Job) -> None:
        assert job.requests
        self.method, self.requests = method_of(job), job.requests
        jax.config.update("jax_cpu_enable_async_dispatch", False)  # which takes a second thread
        self.device = find_device(job)
        self.on_gpu = self.device.platform != "cpu"
        self.copies = DriverCopies() if self.on_gpu else Copies()
        if self.on_gpu:
            self.requests.pin()
        self.pixels = [jax.device_put(each.copy(), self.device) for each in job.requests.pixels]
        if job.requests.on_device:
            self.pixels = [each.astype(self.method.operands) for each in self.pixels]

    def set_weights(self, weights: mlpbench.Weights) -> None:
        kinds = [self.method.operands, np.float32] * 2
        narrowed = tuple(each.astype(kind) for each, kind in zip(weights, kinds, strict=True))
        self.weights = jax.device_put(narrowed, self.device)
        program = jax.jit(partial(classify, self.method))
        self.classify = program.lower(self.weights, self.pixels[0]).compile()
        jax.block_until_ready((self.weights, self.pixels))

    def answer(self, request: int) -> None:
        if self.requests.on_device:
            pixels = self.pixels[request]
        elif self.on_gpu:
            pixels = self.copies.write(self.pixels[0], self.requests.pixels[request])
        else:
            pixels = self.requests.pixels[request]
        self.copies.read(self.classify(self.weights, pixels), self.requests.answers)


MLPBENCH_TOGETHER = Together
MLPBENCH_INFER = Server
