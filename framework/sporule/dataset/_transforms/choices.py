"""Transforms that choose among other transforms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sporule._core import check
from sporule._core.check import Chance, Count
from sporule.dataset._pictures import is_pil_image
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _Transform
from sporule.dataset.transforms import Compose, RandomApply, RandomChoice

_Function = Callable[..., Any]


class RandomOrder(Compose):
    """Applies all the functions, in a random order."""

    transforms: tuple[_Function, ...]

    def _chosen(self) -> Sequence[_Function]:
        return [self.transforms[n] for n in generator().permutation(len(self.transforms))]


class UniformAugment(_Transform):
    """Picks `num_ops` different functions, and applies each of them half the time.

    As in MindSpore, an array gets them in the order of the list, and Pillow's image in any order.
    """

    @check.arguments
    def __init__(self, transforms: tuple[_Function, ...], num_ops: Count = 2) -> None:
        if num_ops > len(transforms):
            check.refuse("num_ops", f"at most the {len(transforms)} transforms", num_ops)
        self.steps, self.num_ops = [RandomApply([x], 0.5) for x in transforms], num_ops
        self._is_builtin &= all(getattr(x, "_is_builtin", False) for x in transforms)

    def __call__(self, image: Any) -> Any:
        picked = generator().permutation(len(self.steps))[: self.num_ops]
        for index in picked if is_pil_image(image) else sorted(picked):
            image = self.steps[index](image)
        return image


class RandomSelectSubpolicy(RandomChoice):
    """Picks one list of pairs (function, chance), and applies each function with its chance."""

    @check.arguments
    def __init__(self, policy: tuple[tuple[tuple[Any, ...], ...], ...]) -> None:
        if not policy or not all(policy) or any(len(x) != 2 for steps in policy for x in steps):
            check.refuse("policy", "lists of pairs (transform, chance), none empty", policy)
        super().__init__([Compose([_step(*pair) for pair in steps]) for steps in policy])


def _step(transform: Any, chance: Any) -> RandomApply:
    return RandomApply([transform], check.convert("policy", chance, Chance))
