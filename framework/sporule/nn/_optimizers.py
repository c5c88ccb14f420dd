"""Optimizers. Their updates are one graph in either mode, and part of the step in GRAPH_MODE."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np

from sporule import _check as check
from sporule._check import Real
from sporule._tracing.jit import Traces, call_compiled
from sporule.common import dtype as dtypes
from sporule.common._parameter import Parameter, ParameterTuple
from sporule.common._tensor import Tensor
from sporule.nn._cell import Cell
from sporule.ops._assignment import assign, assign_add, assign_sub
from sporule.ops._indexing import gather
from sporule.ops._maths import maximum, select

_Rate = Annotated[Real, check.NOT_NEGATIVE]
_Positive = Annotated[Real, check.POSITIVE]
_Decay = Annotated[float, check.Limit("in (0, 1)", lambda number: 0 < number < 1)]


def _state(name: str, values: Any, dtype: dtypes.Type = dtypes.float32) -> Parameter:
    return Parameter(Tensor(values, dtype), name=name, requires_grad=False)


class Optimizer(Cell):
    """The base class. The learning rate is a number, one number for each step, or a Cell that
    is given the step. Weight decay skips the Parameters with "beta" or "gamma" in their names.
    """

    @check.arguments
    def __init__(
        self,
        learning_rate: Any,
        parameters: Any,
        weight_decay: _Rate = 0.0,
        loss_scale: _Positive = 1.0,
    ) -> None:
        super().__init__(auto_prefix=False)
        listed = list(parameters) if isinstance(parameters, Iterable) else parameters
        members = check.convert("parameters", listed, Sequence[Parameter])
        if not members:
            check.refuse("parameters", "at least one Parameter", "none")
        for member, count in Counter(members).items():
            if count > 1:
                check.refuse("parameters", "distinct", f"'{member.name}' {count} times")
        # A plain tuple: the Parameters belong to the network, and their names may repeat.
        self._weights: tuple[Parameter, ...] = members
        self.weight_decay, self.loss_scale = weight_decay, loss_scale
        self.decay_flags = tuple("beta" not in x.name and "gamma" not in x.name for x in members)
        self.global_step = _state("global_step", [0], dtypes.int32)
        self.learning_rate = self._schedule(learning_rate)

    @staticmethod
    def _schedule(rate: Any) -> Cell | Parameter:
        if isinstance(rate, Cell):
            return rate
        listed = (
            list(rate)
            if isinstance(rate, Iterable) and not isinstance(rate, Tensor | str)
            else rate
        )
        listed = listed.tolist() if isinstance(listed, Tensor) else listed
        rates = check.convert("learning_rate", listed, _Rate | Sequence[_Rate])
        return _state("learning_rate", np.array(rates))

    @property
    def parameters(self) -> ParameterTuple:
        return ParameterTuple(self._weights)

    def _slots(self, prefix: str) -> ParameterTuple:
        """A Parameter of zeros for each of the network's."""
        slots, names = self.parameters.clone(prefix, init="zeros"), set[str]()
        for number, slot in enumerate(slots):
            slot.requires_grad = False
            slot.name += f"${number}" * (slot.name in names)
            names.add(slot.name)
        return slots

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call_compiled(Traces.of(self), Cell._run, (self, *args), kwargs)

    def get_lr(self) -> Tensor:
        """The learning rate of the step that comes next."""
        step, rate = self.global_step.reshape(()), self.learning_rate
        if isinstance(rate, Cell):
            return Tensor(rate(step)).reshape(())
        return gather(rate, step, 0) if rate.ndim else rate.value()

    def decay_weight(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        decay = self.weight_decay * self.loss_scale
        return tuple(
            gradient + weight * decay if decay and decays else gradient
            for gradient, weight, decays in zip(gradients, self._weights, self.decay_flags)
        )

    def scale_grad(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        scale = 1 / self.loss_scale
        return tuple(gradient if scale == 1 else gradient * scale for gradient in gradients)

    def _begin_step(self, gradients: Sequence[Tensor]) -> tuple[Tensor, tuple[Tensor, ...]]:
        """The learning rate and the gradients to apply. Counts the step."""
        self._check(gradients)
        rate = self.get_lr()
        assign_add(self.global_step, 1)
        return rate, self.scale_grad(self.decay_weight(gradients))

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


class Momentum(Optimizer):
    """`moment = moment * momentum + gradient`, and then `weight -= learning_rate * moment`."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        momentum: Annotated[float, check.NOT_NEGATIVE],
        weight_decay: _Rate = 0.0,
        loss_scale: _Positive = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum, self.use_nesterov = _state("momentum", momentum), use_nesterov
        self.moments = self._slots("moments")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        rate, gradients = self._begin_step(gradients)
        for weight, moment, gradient in zip(self._weights, self.moments, gradients):
            assign(moment, moment * self.momentum + gradient)
            step = gradient + moment * self.momentum if self.use_nesterov else moment
            assign_sub(weight, step * rate)
        return True


class SGD(Optimizer):
    """Gradient descent. The first step's gradient is not dampened."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        momentum: _Rate = 0.0,
        dampening: _Rate = 0.0,
        weight_decay: _Rate = 0.0,
        nesterov: bool = False,
        loss_scale: _Positive = 1.0,
    ) -> None:
        if nesterov and (dampening or not momentum):
            check.refuse("nesterov", "False without momentum or with dampening", nesterov)
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = _state("momentum", momentum)
        self.dampening, self.nesterov = dampening, nesterov
        self.accum = self._slots("accum")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        undampened = (self.global_step.reshape(()) == 0) | (self.momentum == 0)
        share = select(undampened, 1.0, 1.0 - self.dampening)
        rate, gradients = self._begin_step(gradients)
        for weight, moment, gradient in zip(self._weights, self.accum, gradients):
            assign(moment, moment * self.momentum + gradient * share)
            step = gradient + moment * self.momentum if self.nesterov else moment
            assign_sub(weight, step * rate)
        return True


class Adam(Optimizer):
    """Adam, with `eps` added before the bias is corrected."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: _Decay = 0.9,
        beta2: _Decay = 0.999,
        eps: Annotated[float, check.POSITIVE] = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: _Rate = 0.0,
        loss_scale: _Positive = 1.0,
        use_amsgrad: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.use_nesterov, self.use_amsgrad = use_nesterov, use_amsgrad
        self.beta1_power, self.beta2_power = _state("beta1_power", 1), _state("beta2_power", 1)
        self.moment1, self.moment2 = self._slots("moment1"), self._slots("moment2")
        self.vhat = self._slots("vhat") if use_amsgrad else self.moment2

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        rate, gradients = self._begin_step(gradients)
        beta1, beta2 = self.beta1, self.beta2
        assign(self.beta1_power, self.beta1_power * beta1)
        assign(self.beta2_power, self.beta2_power * beta2)
        rate = rate * (1 - self.beta2_power).sqrt() / (1 - self.beta1_power)
        for weight, first, second, peak, gradient in zip(
            self._weights, self.moment1, self.moment2, self.vhat, gradients
        ):
            # In float16, `eps` would round to zero.
            exact = dtypes.float64 if weight.dtype is dtypes.float64 else dtypes.float32
            gradient = gradient.to(exact)
            mean = first.to(exact) * beta1 + gradient * (1 - beta1)
            square = second.to(exact) * beta2 + gradient * gradient * (1 - beta2)
            assign(first, mean)
            assign(second, square)
            if self.use_amsgrad:
                assign(peak, square := maximum(peak, square))
            if self.use_nesterov:
                mean = mean * beta1 + gradient * (1 - beta1)
            assign_sub(weight, mean * rate / (square.sqrt() + self.eps))
        return True
