"""MindSpore 1's `py_transforms`, where they differ from the others."""

import functools
from typing import Any

from sporule.dataset import vision

__all__ = vars(vision)["__all__"]

Normalize = functools.partial(vision.Normalize, is_hwc=False)
Decode = functools.partial(vision.Decode, to_pil=True)


def __getattr__(name: str) -> Any:
    member = getattr(vision, name)
    return functools.partial(member, is_hwc=False) if name == "NormalizePad" else member


def __dir__() -> list[str]:
    return list(__all__)
