"""Sharing tensors with other libraries through DLPack."""

from typing import Any

from sporule._core import check, exports, tensor
from sporule._core.tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


def from_dlpack(dlpack: Any) -> Tensor:
    """A tensor that shares the memory in a capsule, or that of another library's tensor."""
    return tensor.from_dlpack(dlpack)


@check.arguments
def to_dlpack(tensor: Tensor) -> Any:
    """A capsule that shares the tensor's memory, on the GPU if one is in use. It serves once."""
    return tensor.__dlpack__(stream=None)


__getattr__ = exports.absent(__name__)
