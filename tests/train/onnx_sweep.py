"""Holds exported files to the op records."""

import ctypes
import re

import numpy as np
import onnx
import onnxruntime

import sporule as ms
from tests.ops.harness import Network, assert_close
from tests.ops.records import bfloat16


def _given(array):
    """ONNX Runtime takes and gives bfloat16 only as bits."""
    code, array = onnx.helper.np_dtype_to_tensor_dtype(array.dtype), np.array(array, order="C")
    bits = array.view(np.uint16) if array.dtype == bfloat16 else array
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, code)


def _taken(value):
    if value.element_type() != onnx.TensorProto.BFLOAT16:
        return value.numpy().copy()
    size = value.tensor_size_in_bytes()
    bits = ctypes.string_at(value.data_ptr(), size) if size else b""
    return np.frombuffer(bits, bfloat16).reshape(value.shape())


def exported(function, arrays, folder, dynamic_axes=None):
    """The file that passed the checker, as a function of arrays."""
    path, names = folder / "a.onnx", [f"input_{n}" for n in range(len(arrays))]
    ms.export(
        Network(function),
        *map(ms.Tensor, arrays),
        file_name=path,
        file_format="ONNX",
        dynamic_axes=dict(zip(names, dynamic_axes or ())),
    )
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def run(*arrays):
        results = session.run_with_ort_values(None, dict(zip(names, map(_given, arrays))))
        return list(map(_taken, results))

    return run


def _as_pairs(array):
    return np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array


def _exported_dynamically(case, folder):
    """With every axis dynamic but those that export says cannot be, which it gives too."""
    axes, fixed = [set(range(x.ndim)) for x in case.arrays], []
    while True:
        try:
            return exported(case.function(), case.arrays, folder, axes), fixed
        except ValueError as error:
            named = re.findall(r"axis (\d+) of 'input_(\d+)'", str(error))
            if "depend on a dynamic size" not in str(error) or not named:
                raise
        for axis, position in named:
            axes[int(position)].remove(int(axis))
        fixed += named


def check_case(case, folder, is_dynamic=False):
    """Gives the axes that had to stay fixed."""
    if is_dynamic:
        run, fixed = _exported_dynamically(case, folder)
    else:
        run, fixed = exported(case.function(), case.arrays, folder), []
    found, expected = run(*map(_as_pairs, case.arrays)), list(map(_as_pairs, case.expected))
    # The new contents of the inputs that are written to follow the results.
    results, written = found[: len(expected)], found[len(expected) :]
    if case.record.writes:
        # A write that can change nothing, such as rounding integers, has no output.
        results, expected = results + (written or case.arrays[:1]), expected * 2
    # A runtime's own exp, tanh and erf are exact only against the largest result.
    assert_close(results, expected, case, cancels=True)
    return fixed
