"""Each epoch is one compiled program: a gather, then an unrolled scan over the batches.

A step only keeps its logits. The loss and the accuracy of the whole epoch come from those
afterwards, so that they add no kernels to a step.
"""

import os
from functools import partial

import jax
import jax.numpy as jnp
import mlpbench
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

UNROLL = 16
OPERANDS = {"fp32": jnp.float32, "tf32": jnp.float32, "fp16": jnp.float16, "bf16": jnp.bfloat16}

Weights = tuple[Array, ...]  # as in mlpbench.Weights


def product(precision: str, subscripts: str, a: Array, b: Array) -> Array:
    """On a GPU, the default precision for fp32 operands is tf32."""
    return jnp.einsum(
        subscripts,
        a.astype(OPERANDS[precision]),
        b.astype(OPERANDS[precision]),
        precision=lax.Precision.HIGHEST if precision == "fp32" else lax.Precision.DEFAULT,
        preferred_element_type=jnp.float32,
    )


def forward(precision: str, weights: Weights, pixels: Array) -> tuple[Array, Array, Array]:
    w1, b1, w2, b2 = weights
    inputs = pixels.astype(jnp.float32) * (1 / 255)
    hidden = jnp.maximum(product(precision, "ni,hi->nh", inputs, w1) + b1, 0)
    return inputs, hidden, product(precision, "nh,ch->nc", hidden, w2) + b2


def step(
    precision: str, rate: Array, weights: Weights, batch: tuple[Array, Array]
) -> tuple[Weights, Array]:
    """The errors stay unscaled until the update, so fp16 needs no loss scaling."""
    pixels, labels = batch
    w1, b1, w2, b2 = weights
    inputs, hidden, logits = forward(precision, weights, pixels)
    error = jax.nn.softmax(logits) - jax.nn.one_hot(labels, len(b2))
    hidden_error = jnp.where(hidden > 0, product(precision, "nc,ch->nh", error, w2), 0)
    scale = rate / len(labels)
    return (
        w1 - scale * product(precision, "nh,ni->hi", hidden_error, inputs),
        b1 - scale * hidden_error.sum(0),
        w2 - scale * product(precision, "nc,nh->ch", error, hidden),
        b2 - scale * error.sum(0),
    ), logits


def epoch(
    job: mlpbench.Job, weights: Weights, pixels: Array, labels: Array, order: Array, rate: Array
) -> tuple[Weights, Array]:
    one_step = partial(step, job.precision, rate)
    whole = len(order) // job.batch * job.batch
    rows, rest = order[:whole].reshape(-1, job.batch), order[whole:]
    weights, logits = lax.scan(one_step, weights, (pixels[rows], labels[rows]), unroll=UNROLL)
    logits = logits.reshape(whole, job.classes)
    if len(rest):
        weights, last_logits = one_step(weights, (pixels[rest], labels[rest]))
        logits = jnp.concatenate([logits, last_logits])
    truth = labels[order]
    losses = -jnp.take_along_axis(jax.nn.log_softmax(logits), truth[:, None], 1)
    return weights, jnp.stack([losses.mean(), (logits.argmax(1) == truth).mean()])


def predict(precision: str, weights: Weights, pixels: Array) -> Array:
    return forward(precision, weights, pixels)[2].argmax(1)


def use_compilation_cache() -> None:
    """Every sample is a new process, and compiling takes far longer than training."""
    if not os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        jax.config.update("jax_compilation_cache_dir", os.path.join(caches, "mlpbench", "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)


def find_device(job: mlpbench.Job) -> jax.Device:
    # XLA reads both when it first starts. Otherwise it takes most of the card, and every core.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if not job.takes_gpu(job.options["device"]):
        os.environ["NPROC"] = str(job.threads)
        return jax.devices("cpu")[0]
    try:
        return jax.devices("gpu")[0]
    except RuntimeError as error:
        raise mlpbench.Declined(
            f"this JAX cannot use the GPU; install its CUDA build, or set device=cpu ({error})"
        ) from error


class Trainer:
    def __init__(self, job: mlpbench.Job) -> None:
        use_compilation_cache()
        job.report_fact("jax", jax.__version__)
        self.device = find_device(job)
        arrays = (job.train_pixels, job.train_labels.astype(np.int32), job.test_pixels)
        self.pixels, self.labels, self.test_pixels = jax.device_put(arrays, self.device)
        shapes = (job.hidden, job.inputs), (job.hidden,), (job.classes, job.hidden), (job.classes,)
        self.set_weights(mlpbench.Weights(*(np.zeros(shape) for shape in shapes)))

        self.predict = jax.jit(partial(predict, job.precision))
        self.evaluate()
        self.epochs = {}
        for count in job.counts:
            order = np.arange(count, dtype=np.uint32)
            arguments = self.weights, self.pixels, self.labels, order, np.float32(0)
            self.epochs[count] = jax.jit(partial(epoch, job)).lower(*arguments).compile()
            if self.device.platform != "cpu":  # a first run loads the kernels and records graphs
                self.train_epoch(order, 0)

    def set_weights(self, weights: mlpbench.Weights) -> None:
        arrays = tuple(array.astype(np.float32) for array in weights)
        self.weights = jax.block_until_ready(jax.device_put(arrays, self.device))

    def train_epoch(self, order: NDArray[np.uint32], rate: float) -> tuple[float, float]:
        arguments = self.weights, self.pixels, self.labels, order, np.float32(rate)
        self.weights, means = jax.block_until_ready(self.epochs[len(order)](*arguments))
        loss, accuracy = np.asarray(means)
        return loss, accuracy

    def get_weights(self) -> Weights:
        return tuple(self.weights)

    def evaluate(self) -> Array:
        return self.predict(self.weights, self.test_pixels).block_until_ready()
