"""ONNX Runtime, for the cases that map onto its library operators."""

from collections.abc import Callable

import numpy as np
import onnxruntime as ort
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

import cases
from model import Job, Kernel

# Graphs read x0, x1, ... and write y.
Graph = list[NodeProto]


def constant(name: str, value: np.ndarray) -> NodeProto:
    return node("Constant", [], [name], value=numpy_helper.from_array(value))


def product() -> Graph:
    return [node("MatMul", ["x0", "x1"], ["y"])]


def gemv() -> Graph:
    """As a row times a transpose: MatMul with a vector takes a far slower path."""
    return [
        constant("batch", np.array([0])),
        node("Unsqueeze", ["x1", "batch"], ["row"]),
        node("Gemm", ["row", "x0"], ["result"], transB=1),
        node("Squeeze", ["result", "batch"], ["y"]),
    ]


def conv() -> Graph:
    return [
        constant("batch", np.array([0])),
        node("Unsqueeze", ["x0", "batch"], ["nhwc"]),
        node("Transpose", ["nhwc"], ["nchw"], perm=[0, 3, 1, 2]),
        node("Transpose", ["x1"], ["oihw"], perm=[3, 2, 0, 1]),
        node("Conv", ["nchw", "oihw", "x2"], ["sums"]),
        node("Relu", ["sums"], ["active"]),
        node("Transpose", ["active"], ["result"], perm=[0, 2, 3, 1]),
        node("Squeeze", ["result", "batch"], ["y"]),
    ]


def softmax() -> Graph:
    return [node("Softmax", ["x0"], ["y"], axis=-1)]


def attention() -> Graph:
    """The fused (flash) operator, with heads as its batch to avoid transposes."""
    return [
        node(
            "MultiHeadAttention",
            ["x0", "x1", "x2"],
            ["y"],
            domain="com.microsoft",
            num_heads=1,
            scale=cases.ATTENTION_SCALE,
        )
    ]


GRAPHS: dict[str, Callable[[], Graph]] = {
    "matmul": product,
    "gemv": gemv,
    "conv": conv,
    "softmax": softmax,
    "attention": attention,
}


def build(job: Job) -> Kernel | None:
    if job.case.program not in GRAPHS:
        return None
    arrays = {f"x{i}": array for i, array in enumerate(job.inputs)} | {"y": job.out}
    *inputs, output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, array.shape) for name, array in arrays.items()
    )
    graph = helper.make_graph(GRAPHS[job.case.program](), "kernel", inputs, [output])
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)

    options = ort.SessionOptions()
    options.intra_op_num_threads = job.threads
    runtime = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    binding = runtime.io_binding()
    for name, array in arrays.items():
        bind = binding.bind_output if name == "y" else binding.bind_input
        bind(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
    return Kernel(lambda: runtime.run_with_iobinding(binding))
