"""What the families of image transforms share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from sporule.dataset import _pictures
from sporule.dataset._pictures import as_array, is_pil_image
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _Transform


class _Sometimes(_Transform):
    """Applies `transform` with the chance `prob`, and gives an array either way."""

    def __init__(self, transform: Callable[[Any], Any], prob: float) -> None:
        self.transform, self.prob = transform, prob

    def __call__(self, image: Any) -> Any:
        array = colour_array(image)
        return self.transform(array) if generator().random() < self.prob else array


def colour_array(image: Any) -> NDArray[Any]:
    """An image as an array of grey or RGB, which a palette's indices and CMYK are not."""
    if is_pil_image(image):
        return as_array(image if image.mode[0] in "IF" else _pictures.plain(image)).copy()
    return as_array(image)


def require_bytes(owner: object, image: Any) -> None:
    kind = image.mode if is_pil_image(image) else image.dtype.name
    has_bytes = kind[0] not in "IF" if is_pil_image(image) else kind == "uint8"
    if not has_bytes:
        raise TypeError(f"For '{type(owner).__name__}', an image must be uint8, but got {kind}.")
