"""The base of the optimizers that have `param_groups`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sporule._core import check
from sporule._core.parameter import Parameter, ParameterTuple
from sporule._core.tensor import Tensor
from sporule._transforms.composites import HyperMap, Map
from sporule.nn._optimizer import _listed, _state, _Updater


class _Group(dict[str, Any]):
    """A new "lr" is written into the Parameter that holds it, which compiled steps read."""

    def __setitem__(self, key: str, value: Any) -> None:
        if key != "lr" or key not in self:
            super().__setitem__(key, value)
        elif value is not self[key]:
            self[key].set_data(value)

    def update(self, *others: Any, **settings: Any) -> None:
        for key, value in dict(*others, **settings).items():
            self[key] = value


class Optimizer(_Updater):
    """The base class. `params` are Parameters, or dicts of "params" and their own settings.

    Each of `param_groups` has every setting in `defaults`. Its "lr" is a Parameter, so a change
    costs no new graph, and is saved with the rest of the state.
    """

    @check.arguments
    def __init__(self, params: Any, defaults: dict[str, Any]) -> None:
        super().__init__(auto_prefix=False)
        self.defaults, self._weights = defaults, ()
        self.param_groups: list[dict[str, Any]] = []
        self.lrs = ParameterTuple(())
        # Subclasses that were written for MindSpore use these.
        self.group_start_id, self.hyper_map, self.map_ = [0], HyperMap(), Map()
        listed: Any = params if isinstance(params, Tensor) else _listed(params)
        is_grouped = isinstance(listed, list) and listed and isinstance(listed[0], dict)
        for group in listed if is_grouped else [{"params": listed}]:
            self.add_param_group(group)

    @check.arguments
    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Update these Parameters too. Their gradients come after those of the earlier groups."""
        given = param_group.get("params")
        given = [given] if isinstance(given, Tensor) else _listed(given)
        members = check.convert("params", given, Sequence[Parameter])
        if not members and not self._weights and len(param_group) == 1:
            check.refuse("params", "at least one Parameter", "none")
        for member, count in Counter((*self._weights, *members)).items():
            if count > 1:
                check.refuse("params", "distinct", f"'{member.name}' {count} times")
        group = self._checked(self.defaults | param_group)
        rate = check.convert("lr", group.get("lr"), check.NotNegative)
        held = _state(f"learning_rate_group_{len(self.lrs)}", rate)
        self.param_groups.append(_Group(group, params=list(members), lr=held))
        self.lrs, self._weights = ParameterTuple((*self.lrs, held)), (*self._weights, *members)
        self.group_start_id.append(len(self._weights))

    def _checked(self, group: dict[str, Any]) -> dict[str, Any]:
        return group

    def _decay_weight(
        self, weight_decay: float, params: Sequence[Tensor], gradients: Sequence[Tensor]
    ) -> tuple[Tensor, ...]:
        pairs = zip(params, gradients)
        return tuple(x + weight * weight_decay if weight_decay else x for weight, x in pairs)

    def extend_repr(self) -> str:
        return ", ".join(
            str({key: x for key, x in group.items() if key != "params"} | {"lr": float(rate)})
            for group, rate in zip(self.param_groups, self.lrs)
        )
