"""Optimizers that take the same steps as PyTorch's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from sporule._core import check, dtypes
from sporule._core.check import NotNegative, Positive, Real
from sporule._core.parameter import ParameterTuple
from sporule._core.state import FullyGuarded
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign, assign_add
from sporule._ops.elementwise.arithmetic import maximum, select
from sporule.experimental.optim.optimizer import Optimizer
from sporule.nn._optimizer import _slots_for, _state, _widened

_Settings = dict[str, Any]
_Pair = tuple[float, float]
_Beta = Annotated[Real, check.Limit("in [0, 1)", lambda number: 0 <= number < 1)]
_PAIRS = {"betas": _Beta, "etas": Positive, "step_sizes": NotNegative}
# Any other setting is a number that is not negative.
_KINDS: dict[str, Any] = {
    **dict.fromkeys(["amsgrad", "centered", "maximize", "nesterov"], bool),
    **{name: Sequence[kind] for name, kind in _PAIRS.items()},  # type: ignore[valid-type]
    "rho": check.Chance,
}


def _average(average: Tensor, decay: float, sample: Tensor) -> None:
    assign(average, average * decay + sample * (1 - decay))


class _Algorithm(Optimizer, FullyGuarded):
    """A subclass names its slots, and gives one Parameter's new value in `_moved`."""

    _slot_names: ClassVar[tuple[str, ...]] = ()
    # Whether `_moved` applies the weight decay, which is otherwise added to the gradient.
    _decouples = False
    _counts: ParameterTuple

    def __init__(self, params: Any, **defaults: Any) -> None:
        super().__init__(params, defaults)

    def _checked(self, group: _Settings) -> _Settings:
        for name in self.defaults:
            group[name] = check.convert(name, group[name], _KINDS.get(name, NotNegative))
            if name in _PAIRS and len(group[name]) != 2:
                check.refuse(name, "two numbers", group[name])
        return group

    def _starts(self, group: _Settings) -> dict[str, Any]:
        """The slots that a group needs, each with its first value."""
        return dict.fromkeys(self._slot_names, 0)

    def _extend(self, name: str, states: Sequence[Any]) -> None:
        setattr(self, name, ParameterTuple((*getattr(self, name, ()), *states)))

    def add_param_group(self, param_group: _Settings) -> None:
        super().add_param_group(param_group)
        group, number = self.param_groups[-1], len(self.param_groups) - 1
        name = f"state_step_{number}" if number else "state_step"
        self._extend("_counts", [_state(name, 0, dtypes.int32)])
        own = []
        for name, start in self._starts(group).items():
            own.append(_slots_for(group["params"], name, start, getattr(self, name, ())))
            self._extend(name, own[-1])
        self._group_slots: Any = (*getattr(self, "_group_slots", ()), tuple(own))

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        """The numbers that depend on the step alone. They are computed in float64."""
        return ()

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        """`rest` is the learning rate, the factors and the slots, which this updates."""
        raise NotImplementedError

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        self._check(gradients)
        remaining = iter(gradients)
        for number, group in enumerate(self.param_groups):
            assign_add(count := self._counts[number], 1)
            factors = group["lr"], *self._factors(group, count.to(dtypes.float64), number)
            decay = 0 if self._decouples else group.get("weight_decay")
            by_dtype: dict[Any, list[Tensor]] = {}
            for weight, *slots in zip(group["params"], *self._group_slots[number]):
                wide = _widened(weight)
                gradient = next(remaining).to(wide.dtype)
                gradient = -gradient if group.get("maximize") else gradient
                gradient = gradient + wide * decay if decay else gradient
                if wide.dtype not in by_dtype:
                    by_dtype[wide.dtype] = [x.to(wide.dtype) for x in factors]
                moved = self._moved(group, wide, gradient, *by_dtype[wide.dtype], *slots)
                assign(weight, moved.to(weight.dtype))
        return True


class SGD(_Algorithm):
    """Gradient descent with momentum. The first step's gradient is not dampened."""

    _slot_names = ("accum",)

    def __init__(
        self, params: Any, lr: float, momentum: float = 0, dampening: float = 0,
        weight_decay: float = 0.0, nesterov: bool = False, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay,
            nesterov=nesterov, maximize=maximize,
        )  # fmt: skip

    def _checked(self, group: _Settings) -> _Settings:
        if group["nesterov"] and (group["dampening"] or not group["momentum"]):
            check.refuse("nesterov", "False without momentum or with dampening", True)
        return super()._checked(group)

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        return [1 - (count > 1).to(count.dtype) * group["dampening"]]

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, share, moment = rest
        if momentum := group["momentum"]:
            assign(moment, moment * momentum + gradient * share)
            gradient = gradient + moment * momentum if group["nesterov"] else moment
        return weight - gradient * rate


class _Moments(_Algorithm):
    _slot_names: ClassVar[tuple[str, ...]] = "exp_avg", "exp_avg_sq"

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        return [1 - beta**count for beta in group["betas"]]

    def _observe(self, group: _Settings, gradient: Tensor, mean: Tensor, square: Tensor) -> None:
        _average(mean, group["betas"][0], gradient)
        _average(square, group["betas"][1], gradient * gradient)


class Adam(_Moments):
    """Adam (Kingma and Ba, 2015), with `eps` added after the bias is corrected."""

    def __init__(
        self, params: Any, lr: float = 1e-3, betas: _Pair = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0.0, amsgrad: bool = False, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad,
            maximize=maximize,
        )  # fmt: skip

    def _starts(self, group: _Settings) -> dict[str, Any]:
        return super()._starts(group) | ({"max_exp_avg_sq": 0} if group["amsgrad"] else {})

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, first, second, mean, square, *largest = rest
        self._observe(group, gradient, mean, square)
        if group["amsgrad"]:
            if not largest:
                check.refuse("amsgrad", "set when its group is added", "it later")
            assign(largest[0], square := maximum(largest[0], square))
        if self._decouples and group["weight_decay"]:
            weight = weight * (1 - rate * group["weight_decay"])
        return weight - mean * (rate / first) / (square.sqrt() * second.rsqrt() + group["eps"])


class AdamW(Adam):
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""

    _decouples = True

    def __init__(
        self, params: Any, lr: float = 1e-3, betas: _Pair = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 1e-2, amsgrad: bool = False, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize)


class Adamax(_Moments):
    """Adam, with the infinity norm for its second moment."""

    _slot_names = "exp_avg", "exp_inf"

    def __init__(
        self, params: Any, lr: float = 2e-3, betas: _Pair = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0.0, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, maximize=maximize
        )

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, first, _, mean, norm = rest
        _average(mean, group["betas"][0], gradient)
        assign(norm, maximum(norm * group["betas"][1], gradient.abs() + group["eps"]))
        return weight - mean * (rate / first) / norm


class NAdam(_Moments):
    """Adam with Nesterov's momentum, which grows over the steps (Dozat, 2016)."""

    _products: ParameterTuple

    def __init__(
        self, params: Any, lr: float = 2e-3, betas: _Pair = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0.0, momentum_decay: float = 4e-3,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay,
            momentum_decay=momentum_decay,
        )  # fmt: skip

    def add_param_group(self, param_group: _Settings) -> None:
        super().add_param_group(param_group)
        self._extend("_products", [_state(f"mu_product_{len(self.lrs) - 1}", 1, dtypes.float64)])

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        (beta, second), product = group["betas"], self._products[number]
        now, then = (
            (1 - 0.96 ** (n * group["momentum_decay"]) / 2) * beta for n in (count, count + 1)
        )
        assign(product, product * now)
        return (1 - now) / (1 - product), then / (1 - product * then), 1 - second**count

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, of_gradient, of_mean, second, mean, square = rest
        self._observe(group, gradient, mean, square)
        step = gradient * of_gradient + mean * of_mean
        return weight - step * rate / ((square / second).sqrt() + group["eps"])


class RAdam(_Moments):
    """Adam, which uses plain momentum until the variance can be trusted (Liu et al., 2020)."""

    def __init__(
        self, params: Any, lr: float = 1e-3, betas: _Pair = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:  # fmt: skip
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        first, second = super()._factors(group, count, number)
        limit = 2 / (1 - group["betas"][1]) - 1
        length = limit - count * 2 * (1 - second) / second
        trust = (length - 4) * (length - 2) * limit / (length * ((limit - 4) * (limit - 2)))
        return first, select(length > 5, (trust * second).sqrt(), 0)

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, first, trust, mean, square = rest
        self._observe(group, gradient, mean, square)
        scale = select(trust > 0, trust / (square.sqrt() + group["eps"]), 1)
        return weight - mean * (rate / first) * scale


class Adadelta(_Algorithm):
    """Adadelta (Zeiler, 2012)."""

    _slot_names = "accum", "accum_update"

    def __init__(
        self, params: Any, lr: float = 1.0, rho: float = 0.9, eps: float = 1e-6,
        weight_decay: float = 0.0, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize
        )

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, square, moves = rest
        _average(square, group["rho"], gradient * gradient)
        step = gradient * ((moves + group["eps"]) / (square + group["eps"])).sqrt()
        _average(moves, group["rho"], step * step)
        return weight - step * rate


class Adagrad(_Algorithm):
    """Divides each step by the root of the sum of all squared gradients so far."""

    def __init__(
        self, params: Any, lr: float = 1e-2, lr_decay: float = 0.0, weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0, eps: float = 1e-10, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, lr_decay=lr_decay, weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value, eps=eps, maximize=maximize,
        )  # fmt: skip

    def _starts(self, group: _Settings) -> dict[str, Any]:
        return {"accum": group["initial_accumulator_value"]}

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        return [(count - 1) * group["lr_decay"] + 1]

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, slowing, total = rest
        assign(total, total + gradient * gradient)
        return weight - gradient * (rate / slowing) / (total.sqrt() + group["eps"])


class RMSprop(_Algorithm):
    """RMSProp, with `eps` added to the root. The mean square starts at 0."""

    _slot_names = "mean_square", "mean_grad", "moment"

    def __init__(
        self, params: Any, lr: float = 1e-2, alpha: float = 0.99, eps: float = 1e-8,
        weight_decay: float = 0.0, momentum: float = 0.0, centered: bool = False,
        maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay, momentum=momentum,
            centered=centered, maximize=maximize,
        )  # fmt: skip

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        rate, square, mean, moment = rest
        _average(square, group["alpha"], gradient * gradient)
        if group["centered"]:
            _average(mean, group["alpha"], gradient)
            square = square - mean * mean
        step = gradient / (square.sqrt() + group["eps"])
        if group["momentum"]:
            assign(moment, step := moment * group["momentum"] + step)
        return weight - step * rate


class Rprop(_Algorithm):
    """Steps by the gradient's sign, and further while that stays the same."""

    _slot_names = "prev", "step_size"

    def __init__(
        self, params: Any, lr: float = 1e-2, etas: _Pair = (0.5, 1.2),
        step_sizes: _Pair = (1e-6, 50), *, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr=lr, etas=etas, step_sizes=step_sizes, maximize=maximize)

    def _checked(self, group: _Settings) -> _Settings:
        shrink, grow = super()._checked(group)["etas"]
        if not shrink < 1 < grow:
            check.refuse("etas", "a number below 1 and one above", group["etas"])
        return group

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        return [count]

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        (rate, count, previous, size), (shrink, grow) = rest, group["etas"]
        agreement, old = gradient * previous, select(count == 1, rate, size)
        new = select(agreement > 0, old * grow, select(agreement < 0, old * shrink, old))
        assign(size, new.clamp(*group["step_sizes"]))
        assign(previous, select(agreement < 0, 0, gradient))
        return weight - previous.sign() * size


class ASGD(_Algorithm):
    """Gradient descent that keeps in `ax` the mean of the weights after the step `t0`."""

    _slot_names = ("ax",)

    def __init__(
        self, params: Any, lr: float = 1e-2, lambd: float = 1e-4, alpha: float = 0.75,
        t0: float = 1e6, weight_decay: float = 0.0, maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay,
            maximize=maximize,
        )  # fmt: skip

    def _factors(self, group: _Settings, count: Tensor, number: int) -> Sequence[Tensor]:
        rate = group["lr"].to(count.dtype)
        slowed = rate / (rate * (count - 1) * group["lambd"] + 1) ** group["alpha"]
        return slowed, 1 / maximum(count - 1 - group["t0"], 1)

    def _moved(self, group: _Settings, weight: Tensor, gradient: Tensor, *rest: Tensor) -> Tensor:
        _, rate, share, mean = rest
        weight = weight * (1 - rate * group["lambd"]) - gradient * rate
        assign(mean, mean * (1 - share) + weight * share)
        return weight
