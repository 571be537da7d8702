"""The subjects of onnx.toml and onnxruntime.toml: a model of one Cast, in either."""

from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper

OPSET = 24


def release(module: ModuleType) -> tuple[int, ...]:
    return tuple(map(int, module.__version__.split(".")[:2]))


@cache
def number(name: str) -> int:
    return int(getattr(TensorProto, name))


def model(source: str, target: str, **attributes: Any) -> ModelProto:
    graph = helper.make_graph(
        [helper.make_node("Cast", ["x"], ["y"], to=number(target), **attributes)],
        "cast",
        [helper.make_tensor_value_info("x", number(source), ["n"])],
        [helper.make_tensor_value_info("y", number(target), ["n"])],
    )
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])


@cache
def evaluator(source: str, target: str, **attributes: Any) -> Any:
    from onnx.reference import ReferenceEvaluator

    return ReferenceEvaluator(model(source, target, **attributes))


def reference(words: NDArray[Any], source: str, target: str, **attributes: Any) -> Any:
    x = words.view(helper.tensor_dtype_to_np_dtype(number(source)))
    return evaluator(source, target, **attributes).run(None, {"x": x})[0]


@cache
def session(source: str, target: str, **attributes: Any) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    content = model(source, target, **attributes).SerializeToString()
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def runtime(words: NDArray[Any], source: str, target: str, **attributes: Any) -> Any:
    """It cannot take or give NumPy arrays of most narrow types, so it is lent their memory."""
    loaded = session(source, target, **attributes)
    results = np.zeros(words.shape, helper.tensor_dtype_to_np_dtype(number(target)))
    binding = loaded.io_binding()
    binding.bind_input("x", "cpu", 0, number(source), words.shape, words.ctypes.data)
    binding.bind_output("y", "cpu", 0, number(target), results.shape, results.ctypes.data)
    loaded.run_with_iobinding(binding)
    return results
