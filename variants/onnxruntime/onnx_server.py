"""The weights are constants of the model, so ONNX Runtime packs them once and fuses the ReLU.

Each request's input and output are bound beforehand to the harness's own arrays.
"""

import mlpbench
import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 13, 7  # old enough for any runtime


def model_of(weights: mlpbench.Weights, rows: int) -> bytes:
    constants = weights._replace(w1=weights.w1 / 255)._asdict()
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["pixels"], ["inputs"], to=TensorProto.FLOAT),
            helper.make_node("Gemm", ["inputs", "w1", "b1"], ["sums"], transB=1),
            helper.make_node("Relu", ["sums"], ["hidden"]),
            helper.make_node("Gemm", ["hidden", "w2", "b2"], ["logits"], transB=1),
            helper.make_node("ArgMax", ["logits"], ["best"], axis=1, keepdims=0),
            helper.make_node("Cast", ["best"], ["answers"], to=TensorProto.UINT32),
        ],
        "mlp",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, [rows, weights.w1.shape[1]])],
        [helper.make_tensor_value_info("answers", TensorProto.UINT32, [rows])],
        [
            numpy_helper.from_array(each.astype(np.float32), name)
            for name, each in constants.items()
        ],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    return bytes(
        helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()
    )


class Server:
    def __init__(self, job: mlpbench.Job) -> None:
        assert job.requests
        job.takes_gpu("cpu")
        job.report_fact("onnxruntime", onnxruntime.__version__)
        self.requests = job.requests
        self.options = onnxruntime.SessionOptions()
        self.options.intra_op_num_threads = job.threads

    def set_weights(self, weights: mlpbench.Weights) -> None:
        answers = self.requests.answers
        self.session = onnxruntime.InferenceSession(
            model_of(weights, len(answers)), self.options, ["CPUExecutionProvider"]
        )
        self.bindings = [self.session.io_binding() for _ in self.requests.pixels]
        for binding, pixels in zip(self.bindings, self.requests.pixels, strict=True):
            binding.bind_input("pixels", "cpu", 0, np.uint8, pixels.shape, pixels.ctypes.data)
            binding.bind_output("answers", "cpu", 0, np.uint32, answers.shape, answers.ctypes.data)

    def answer(self, request: int) -> None:
        self.session.run_with_iobinding(self.bindings[request])


MLPBENCH_INFER = Server
