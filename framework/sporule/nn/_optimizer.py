"""The base of optimizers. Updates are one graph in either mode, and part of a GRAPH_MODE step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from sporule._core import check, dtypes
from sporule._core.check import NotNegative, Positive
from sporule._core.initializers import initializer
from sporule._core.parameter import Parameter, ParameterTuple
from sporule._core.row_tensor import RowTensor
from sporule._core.tensor import Tensor
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled
from sporule._ops.arrays.assignment import AssignAdd, assign_add
from sporule._ops.arrays.shapes import ones_like
from sporule._ops.training.sparse import _has_gradient, _RowTotals, _update_rows
from sporule._transforms.composites import HyperMap, Map
from sporule.nn._cell import Cell
from sporule.nn._containers import CellList
from sporule_runtime.dtypes import HALVES

_GROUP_KEYS = {"params", "lr", "weight_decay", "grad_centralization", "order_params"}


def _state(name: str, values: Any, dtype: dtypes.Type = dtypes.float32) -> Parameter:
    return Parameter(Tensor(values, dtype), name=name, requires_grad=False)


def _widened(gradient: Tensor) -> Tensor:
    return gradient.to(dtypes.float32) if gradient.dtype.numpy in HALVES else gradient


def _listed(given: Any) -> Any:
    if isinstance(given, Tensor):
        return given.tolist()
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else given


def _schedule(name: str, rate: Any) -> Cell | Parameter:
    if isinstance(rate, Cell):
        return rate
    rates = check.convert("learning_rate", _listed(rate), NotNegative | Sequence[NotNegative])
    return _state(name, np.array(rates))


def _members(parameters: Any) -> list[tuple[Parameter, dict[str, Any]]]:
    """Each Parameter with its group, in the order of the gradients."""
    listed = parameters if isinstance(parameters, Tensor) else _listed(parameters)
    is_grouped = isinstance(listed, list) and listed and isinstance(listed[0], dict)
    groups: Sequence[dict[str, Any]] = (
        check.convert("parameters", listed, Sequence[dict[str, Any]])
        if is_grouped
        else [{"params": listed}]
    )
    members, order = [], None
    for number, group in enumerate(groups):
        if unknown := set(group) - _GROUP_KEYS:
            check.refuse("parameters", f"groups of {sorted(_GROUP_KEYS)}", unknown, KeyError)
        if "order_params" in group:
            order = list(group["order_params"])
            continue
        own = check.convert("parameters", _listed(group.get("params")), Sequence[Parameter])
        if not own:
            check.refuse("parameters", "at least one Parameter", "none")
        numbered = group | {"number": number} if is_grouped else {}
        members += [(member, numbered) for member in own]
    for member, count in Counter(member for member, _ in members).items():
        if count > 1:
            check.refuse("parameters", "distinct", f"'{member.name}' {count} times")
    if order is not None:
        places = {id(member): place for place, member in enumerate(order)}
        if places.keys() != {id(member) for member, _ in members}:
            check.refuse("order_params", "the Parameters of the groups", [x.name for x in order])
        members.sort(key=lambda pair: places[id(pair[0])])
    return members


def _slots_for(
    weights: Sequence[Parameter], prefix: str, init: Any, earlier: Sequence[Parameter] = ()
) -> ParameterTuple:
    """A Parameter for each of the network's. In 16 bits, small squares would round to 0."""
    slots, names = [], {slot.name for slot in earlier}
    for number, weight in enumerate(weights, len(earlier)):
        is_narrow, name = weight.dtype.numpy in HALVES, f"{prefix}.{weight.name}"
        dtype = dtypes.float32 if is_narrow else weight.dtype
        if name in names:
            name += f"${number}"
        slots.append(Parameter(initializer(init, weight.shape, dtype), name, False))
        slots[-1]._widened = is_narrow
        names.add(name)
    return ParameterTuple(slots)


class _Updater(Cell):
    """A Cell that updates another's Parameters."""

    # A plain tuple: the Parameters belong to the network, and their names may repeat.
    _weights: tuple[Parameter, ...]

    @property
    def parameters(self) -> ParameterTuple:
        """The Parameters that it updates, in the order of the gradients."""
        return ParameterTuple(self._weights)

    _parameters = parameters

    def _shared_parameters(self) -> tuple[Parameter, ...]:
        return self._weights

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call_compiled(GraphCache.of(self), Cell.__call__, (self, *args), kwargs)

    @check.arguments
    def _check(self, gradients: Sequence[Tensor]) -> None:
        if len(gradients) != len(self._weights):
            check.refuse(
                "gradients", f"{len(self._weights)}, one for each Parameter", len(gradients)
            )
        for gradient, weight in zip(gradients, self._weights):
            if gradient.shape != weight.shape:
                need = f"of shape {weight.shape} for '{weight.name}'"
                check.refuse("gradients", need, gradient.shape)


class Optimizer(_Updater):
    """The base class. The learning rate is a number, one number for each step, or a Cell that
    is given the step. Weight decay skips the Parameters with "beta" or "gamma" in their names.

    `parameters` may be groups: dicts of "params" with their own "lr", "weight_decay" and
    "grad_centralization", and one dict of "order_params". In a group, no name is skipped.
    """

    # Whether it leaves alone the rows of a sparse table that have no gradient.
    use_lazy = False

    @check.arguments
    def __init__(
        self,
        learning_rate: Any,
        parameters: Any,
        weight_decay: NotNegative | Cell = 0.0,
        loss_scale: Positive = 1.0,
    ) -> None:
        super().__init__(auto_prefix=False)
        members, groups = zip(*_members(parameters))
        self._weights = members
        self.is_group, self.is_group_lr = any(groups), any("lr" in group for group in groups)
        decays = [group.get("weight_decay", weight_decay) for group in groups]
        self._decays = tuple(check.convert("weight_decay", x, NotNegative | Cell) for x in decays)
        self.weight_decay = self._decays if self.is_group else weight_decay
        self.decay_flags = tuple(
            decay != 0 if self.is_group else "beta" not in x.name and "gamma" not in x.name
            for x, decay in zip(members, self._decays)
        )
        self._centred = tuple(group.get("grad_centralization", False) for group in groups)
        self.loss_scale, self.reciprocal_scale = loss_scale, 1 / loss_scale
        self.global_step = _state("global_step", [0], dtypes.int32)
        self.learning_rate: Any = self._rates(_schedule("learning_rate", learning_rate), groups)
        # Subclasses that were written for MindSpore use these.
        self.hyper_map, self.map_, self.assignadd = HyperMap(), Map(), AssignAdd()
        self.global_step_increase_tensor = Tensor([1], dtypes.int32)

    def _rates(self, default: Cell | Parameter, groups: Sequence[dict[str, Any]]) -> Any:
        own = {group["number"]: group["lr"] for group in groups if "lr" in group}
        made = {n: _schedule(f"learning_rate_group_{n}", rate) for n, rate in own.items()}
        rates = [made.get(group.get("number"), default) for group in groups]
        self.dynamic_lr = any(isinstance(rate, Cell) or rate.ndim for rate in rates)
        if not own:
            return default
        # These attributes make the rates' own state part of a checkpoint.
        distinct = list(dict.fromkeys(rates))
        self._rate_cells = CellList([x for x in distinct if isinstance(x, Cell)], auto_prefix=False)
        self._rate_states = ParameterTuple(x for x in distinct if isinstance(x, Parameter))
        return tuple(rates)

    def __setattr__(self, name: str, value: Any) -> None:
        has_groups = name == "learning_rate" and isinstance(vars(self).get(name), tuple)
        if has_groups and not isinstance(value, tuple | list):
            raise TypeError(
                f"For '{self.cls_name}', each group has its own learning rate. Set those that "
                "'get_lr_parameter' gives."
            )
        super().__setattr__(name, value)

    def _slots(self, prefix: str, init: Any = "zeros") -> ParameterTuple:
        return _slots_for(self._weights, prefix, init)

    def _now(self, schedule: Any) -> Any:
        step = self.global_step.reshape(())
        if isinstance(schedule, Cell):
            return Tensor(schedule(step)).reshape(())
        if isinstance(schedule, Tensor):
            return schedule.gather(step, 0) if schedule.ndim else schedule.value()
        return schedule

    def get_lr(self) -> Any:
        """The learning rate of the step that comes next. With groups, one for each Parameter."""
        if not self.is_group_lr:
            return self._now(self.learning_rate)
        rates = {rate: self._now(rate) for rate in dict.fromkeys(self.learning_rate)}
        return tuple(rates[rate] for rate in self.learning_rate)

    def get_lr_parameter(self, param: Any) -> Any:
        """What holds the learning rate of a Parameter, or of each of a list."""
        if not isinstance(param, Parameter):
            return [self.get_lr_parameter(member) for member in param]
        place = list(map(id, self._weights)).index(id(param))
        return self.learning_rate[place] if self.is_group_lr else self.learning_rate

    def get_weight_decay(self) -> Any:
        """The weight decay of the step that comes next. With groups, one for each Parameter."""
        decay: Any = self.weight_decay
        return tuple(map(self._now, decay)) if self.is_group else self._now(decay)

    def _each_decay(self) -> list[Any]:
        """None stands for no decay."""
        decays = self.get_weight_decay()
        pairs = zip(decays if self.is_group else [decays] * len(self._weights), self.decay_flags)
        return [x if flag and (isinstance(x, Tensor) or x) else None for x, flag in pairs]

    def decay_weight(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """The gradients with weight decay added. They must still carry `loss_scale`."""
        return tuple(
            gradient if decay is None else self._decayed(gradient, weight, decay * self.loss_scale)
            for gradient, weight, decay in zip(gradients, self._weights, self._each_decay())
        )

    def _decayed(self, gradient: Tensor, weight: Parameter, decay: Any) -> Tensor:
        rows = RowTensor._of(gradient) if self.use_lazy else None
        if rows is not None:
            looked_up = weight.gather(rows.indices, 0).to(rows.dtype)
            # A row that was looked up several times decays once.
            repeats = _RowTotals()(rows.indices, ones_like(looked_up))
            return RowTensor(rows.indices, rows.values + looked_up * decay / repeats, rows.shape)
        pull = (weight.to(gradient.dtype) if weight.dtype.numpy in HALVES else weight) * decay
        is_partial = self.use_lazy and weight._is_sparse
        return gradient + (pull * _has_gradient(gradient) if is_partial else pull)

    def _update_rows(
        self, update: Callable[..., Any], gradient: Tensor, *states: Parameter
    ) -> None:
        """`update(gradient, *states)`, for a weight and its slots, or for some of their rows."""
        if self.use_lazy and (states[0]._is_sparse or RowTensor._of(gradient) is not None):
            _update_rows(update, gradient, states)
        else:
            update(gradient, *states)

    def gradients_centralization(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """As in MindSpore, this acts only where the second axis is a multiple of 16."""
        return tuple(
            x - x.mean(tuple(range(1, x.ndim)), True)
            if is_centred and x.ndim > 1 and x.shape[1] % 16 == 0
            else x
            for x, is_centred in zip(gradients, self._centred)
        )

    def flatten_gradients(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """The gradients as they are: Parameters are never merged into one buffer."""
        return gradients

    def scale_grad(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """The gradients, divided by `loss_scale`."""
        scale = 1 / self.loss_scale
        return tuple(gradient if scale == 1 else gradient * scale for gradient in gradients)

    def _begin_step(self, gradients: Sequence[Tensor], *slots: Any, decays: bool = True) -> Any:
        """Counts the step. Gives each Parameter with its rate, its gradient and its slots."""
        self._check(gradients)
        rates = self.get_lr() if self.is_group_lr else [self.get_lr()] * len(gradients)
        gradients = list(map(_widened, gradients))
        gradients = self.decay_weight(gradients) if decays else gradients
        gradients = self.scale_grad(self.gradients_centralization(gradients))
        assign_add(self.global_step, 1)
        return zip(self._weights, rates, gradients, *slots)
