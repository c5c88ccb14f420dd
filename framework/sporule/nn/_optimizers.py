"""Optimizers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from sporule._core import check
from sporule._core.check import NotNegative, Positive, Real
from sporule._core.parameter import ParameterTuple
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign, assign_sub
from sporule._ops.elementwise.arithmetic import maximum, select
from sporule._ops.training import updates
from sporule.nn._cell import Cell
from sporule.nn._optimizer import Optimizer, _state

_Decay = Annotated[float, check.Limit("in (0, 1)", lambda number: 0 < number < 1)]
_Decays = NotNegative | Cell


class Momentum(Optimizer):
    """`moment = moment * momentum + gradient`, and then `weight -= learning_rate * moment`."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        momentum: Annotated[float, check.NOT_NEGATIVE],
        weight_decay: _Decays = 0.0,
        loss_scale: Positive = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum, self.use_nesterov = _state("momentum", momentum), use_nesterov
        self.moments = self._slots("moments")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        apply = updates.ApplyMomentum(self.use_nesterov)
        for weight, rate, gradient, moment in self._begin_step(gradients, self.moments):
            apply(weight, moment, rate, gradient, self.momentum)
        return True


class SGD(Optimizer):
    """Gradient descent. The first step's gradient is not dampened."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        momentum: NotNegative = 0.0,
        dampening: NotNegative = 0.0,
        weight_decay: _Decays = 0.0,
        nesterov: bool = False,
        loss_scale: Positive = 1.0,
    ) -> None:
        if nesterov and (dampening or not momentum):
            check.refuse("nesterov", "False without momentum or with dampening", nesterov)
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = _state("momentum", momentum)
        self.dampening, self.nesterov = dampening, nesterov
        self.accum, self.stat = self._slots("accum"), self._slots("stat", "ones")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        slots = self.accum, self.stat
        for weight, rate, gradient, moment, is_first in self._begin_step(gradients, *slots):
            share = select((is_first != 0) | (self.momentum == 0), 1.0, 1.0 - self.dampening)
            assign(is_first, 0)
            assign(moment, moment * self.momentum + gradient * share)
            step = gradient + moment * self.momentum if self.nesterov else moment
            assign_sub(weight, step * rate)
        return True


class Adam(Optimizer):
    """The Adam optimizer (Kingma and Ba, 2015).

    Calling it with the gradients updates the Parameters in place. Unlike in PyTorch, `eps` is added
    before the bias of the second moment is corrected.

    Args:
        params: The Parameters to update, or a list of groups of them as `Optimizer` describes.
        learning_rate: A number, a list with a number for each step, or a Cell that is given the
            step.
        beta1: The decay of the gradients' moving average, in (0, 1).
        beta2: The decay of the squared gradients' moving average, in (0, 1).
        eps: A small number that is added to the denominator.
        use_locking: It has no effect.
        use_nesterov: Whether to use Nesterov's momentum.
        weight_decay: The L2 penalty: this multiple of a Parameter is added to its gradient. Outside
            a group, Parameters with "beta" or "gamma" in their names are skipped. `AdamWeightDecay`
            has decoupled decay.
        loss_scale: A number that the gradients are divided by, to undo a fixed loss scale.
        use_amsgrad: Whether to divide by the largest second moment so far, as AMSGrad does.
        use_lazy: Whether to leave alone the rows of a sparse table that were not looked up, and
            their moments.
        use_offload: It has no effect.

    Inputs:
        gradients: A tensor for each Parameter, in the order of `parameters` and of the same shape.

    Outputs:
        True.
    """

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
        weight_decay: _Decays = 0.0,
        loss_scale: Positive = 1.0,
        use_amsgrad: bool = False,
        *,
        use_lazy: bool = False,
        use_offload: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.use_nesterov, self.use_amsgrad = use_nesterov, use_amsgrad
        self.use_lazy = use_lazy
        self.beta1_power, self.beta2_power = _state("beta1_power", 1), _state("beta2_power", 1)
        self.moment1, self.moment2 = self._slots("moment1"), self._slots("moment2")
        self.vhat = self._slots("vhat") if use_amsgrad else self.moment2

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        maxima = [self.vhat] if self.use_amsgrad else []
        rows = self._begin_step(gradients, self.moment1, self.moment2, *maxima)
        betas, powers = (self.beta1, self.beta2), (self.beta1_power, self.beta2_power)
        for power, beta in zip(powers, betas):
            assign(power, power * beta)

        def update(rate: Any, gradient: Tensor, *states: Tensor) -> None:
            if self.use_amsgrad:
                updates.ApplyAdamWithAmsgrad(*betas, self.eps)(*states, *powers, rate, gradient)
            else:
                settings = *powers, rate, *betas, self.eps
                updates.Adam(False, self.use_nesterov)(*states, *settings, gradient)

        for weight, rate, gradient, *slots in rows:
            self._update_rows(partial(update, rate), gradient, weight, *slots)
        return True


class LazyAdam(Adam):
    """`Adam` with `use_lazy`."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: _Decays = 0.0,
        loss_scale: Real = 1.0,
    ) -> None:
        settings = beta1, beta2, eps, use_locking, use_nesterov, weight_decay, loss_scale
        super().__init__(params, learning_rate, *settings, use_lazy=True)


class AdamWeightDecay(Optimizer):
    """Adam with decoupled weight decay, and with no correction of the bias."""

    _prefixes = "adam_m", "adam_v"

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: _Decay = 0.9,
        beta2: _Decay = 0.999,
        eps: Positive = 1e-6,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.moments1, self.moments2 = map(self._slots, self._prefixes)

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        slots = self._each_decay(), self.moments1, self.moments2
        for weight, rate, gradient, decay, *moments in self._begin_step(
            gradients, *slots, decays=False
        ):
            settings = rate, self.beta1, self.beta2, self.eps, 0.0 if decay is None else decay
            updates.AdamWeightDecay()(weight, *moments, *settings, gradient)
        return True


class Lamb(AdamWeightDecay):
    """Adam, with each step scaled to the norm of its Parameter (You et al., 2019)."""

    _prefixes = "lamb_m", "lamb_v"

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        slots = self._each_decay(), self.moments1, self.moments2
        rows, count = self._begin_step(gradients, *slots, decays=False), self.global_step[0].float()
        for weight, rate, gradient, decay, first, second in rows:
            assign(first, first * self.beta1 + gradient * (1 - self.beta1))
            assign(second, second * self.beta2 + gradient * gradient * (1 - self.beta2))
            size = (second / (1 - self.beta2**count)).sqrt() + self.eps
            step = first / (1 - self.beta1**count) / size
            wide = weight.to(step.dtype)
            step = step if decay is None else step + wide * decay
            own, moved = wide.norm(), step.norm()
            trust = select((own > 0) & (moved > 0), own / moved, 1).clamp(0, 10)
            assign_sub(weight, step * (trust * rate))
        return True


class AdaMax(Optimizer):
    """Adam, with the infinity norm for its second moment."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.001,
        beta1: _Decay = 0.9,
        beta2: _Decay = 0.999,
        eps: Positive = 1e-8,
        weight_decay: _Decays = 0.0,
        loss_scale: Positive = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.beta1_power = _state("beta1_power", [1])
        self.moment1, self.moment2 = self._slots("moment1"), self._slots("moment2")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        rows = self._begin_step(gradients, self.moment1, self.moment2)
        assign(self.beta1_power, self.beta1_power * self.beta1)
        for weight, rate, gradient, *moments in rows:
            settings = self.beta1_power, rate, self.beta1, self.beta2, self.eps
            updates.ApplyAdaMax()(weight, *moments, *settings, gradient)
        return True


class RMSProp(Optimizer):
    """RMSProp. The mean square starts at 1."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        decay: NotNegative = 0.9,
        momentum: NotNegative = 0.0,
        epsilon: Positive = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: Positive = 1.0,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.decay, self.momentum, self.epsilon, self.centered = decay, momentum, epsilon, centered
        self.mg = self._slots("mean_grad") if centered else (None,) * len(self._weights)
        self.ms, self.moment = self._slots("mean_square", "ones"), self._slots("moment")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        settings, slots = (self.decay, self.momentum, self.epsilon), (self.mg, self.ms, self.moment)
        for weight, rate, gradient, mean, *others in self._begin_step(gradients, *slots):
            if self.centered:
                updates.ApplyCenteredRMSProp()(weight, mean, *others, gradient, rate, *settings)
            else:
                updates.ApplyRMSProp()(weight, *others, rate, gradient, *settings)
        return True


class Adadelta(Optimizer):
    """Adadelta (Zeiler, 2012)."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1.0,
        rho: check.Chance = 0.9,
        epsilon: Positive = 1e-6,
        loss_scale: Positive = 1.0,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.rho, self.epsilon = rho, epsilon
        self.accum, self.accum_update = self._slots("accum"), self._slots("accum_update")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        rows = self._begin_step(gradients, self.accum, self.accum_update)
        for weight, rate, gradient, *slots in rows:
            updates.ApplyAdadelta()(weight, *slots, rate, self.rho, self.epsilon, gradient)
        return True


class Adagrad(Optimizer):
    """Adagrad. The sum of the squares starts at `accum`."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        accum: NotNegative = 0.1,
        learning_rate: Any = 0.001,
        update_slots: bool = True,
        loss_scale: Positive = 1.0,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.accum, self.update_slots = self._slots("accum", accum), update_slots

    def construct(self, grads: Sequence[Tensor]) -> bool:
        for weight, rate, gradient, total in self._begin_step(grads, self.accum):
            updates.ApplyAdagrad(self.update_slots)(weight, total, rate, gradient)
        return True


class FTRL(Optimizer):
    """Follow the regularised leader (McMahan et al., 2013).

    It leaves alone the rows of a sparse table that were not looked up.
    """

    use_lazy = True

    @check.arguments
    def __init__(
        self,
        params: Any,
        initial_accum: NotNegative = 0.1,
        learning_rate: Any = 0.001,
        lr_power: Annotated[Real, check.Limit("zero or less", lambda power: power <= 0)] = -0.5,
        l1: NotNegative = 0.0,
        l2: NotNegative = 0.0,
        use_locking: bool = False,
        loss_scale: Positive = 1.0,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.l1, self.l2, self.lr_power = l1, l2, lr_power
        self.moments, self.linear = self._slots("moments", initial_accum), self._slots("linear")

    def construct(self, grads: Sequence[Tensor]) -> bool:
        def update(rate: Any, gradient: Tensor, *states: Tensor) -> None:
            updates.ApplyFtrl()(*states, gradient, rate, self.l1, self.l2, self.lr_power)

        for weight, rate, gradient, *slots in self._begin_step(grads, self.moments, self.linear):
            self._update_rows(partial(update, rate), gradient, weight, *slots)
        return True


class ProximalAdagrad(Optimizer):
    """Adagrad, followed by the shrinking for L1 and L2 penalties.

    It leaves alone the rows of a sparse table that were not looked up.
    """

    use_lazy = True

    @check.arguments
    def __init__(
        self,
        params: Any,
        accum: NotNegative = 0.1,
        learning_rate: Any = 0.001,
        l1: NotNegative = 0.0,
        l2: NotNegative = 0.0,
        use_locking: bool = False,
        loss_scale: Positive = 1.0,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.accum, self.l1, self.l2 = self._slots("accum", accum), l1, l2

    def construct(self, grads: Sequence[Tensor]) -> bool:
        def update(rate: Any, gradient: Tensor, *states: Tensor) -> None:
            updates.ApplyProximalAdagrad()(*states, rate, self.l1, self.l2, gradient)

        for weight, rate, gradient, total in self._begin_step(grads, self.accum):
            self._update_rows(partial(update, rate), gradient, weight, total)
        return True


class ASGD(Optimizer):
    """Gradient descent that also keeps, in `ax`, the mean of the weights after step `t0`."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        lambd: Real = 1e-4,
        alpha: Real = 0.75,
        t0: Real = 1e6,
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.lambd, self.alpha, self.t0 = lambd, alpha, t0
        self.ax = self._slots("ax_")
        self.mu, self.eta = (
            ParameterTuple(_state(x.name.replace("ax_.", prefix, 1), 1) for x in self.ax)
            for prefix in ("mu_", "eta_")
        )

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        done = self.global_step[0].float()
        slots = self.ax, self.mu, self.eta
        for weight, rate, gradient, mean, share, eta in self._begin_step(gradients, *slots):
            size = select(done == 0, rate, eta)
            assign(weight, weight * (1 - self.lambd * size) - gradient * size)
            assign(mean, mean * (1 - share) + weight * share)
            assign(share, 1 / maximum(done + 1 - self.t0, 1))
            assign(eta, rate / (1 + self.lambd * rate * (done + 1)) ** self.alpha)
        return True


class Rprop(Optimizer):
    """Steps that grow while a gradient keeps its sign, and shrink when it changes."""

    @check.arguments
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        etas: tuple[Positive, ...] = (0.5, 1.2),
        step_sizes: tuple[NotNegative, ...] = (1e-6, 50.0),
        weight_decay: _Decays = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        if len(etas) != 2 or not etas[0] < 1 < etas[1]:
            check.refuse("etas", "a factor below 1 and one above", etas)
        if len(step_sizes) != 2 or step_sizes[0] > step_sizes[1]:
            check.refuse("step_sizes", "the least and the most", step_sizes)
        self.etas, self.step_sizes = etas, step_sizes
        self.prev, self.step_size = self._slots("prev"), self._slots("step_size")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        is_first, slots = self.global_step[0] == 0, (self.prev, self.step_size)
        for weight, rate, gradient, previous, size in self._begin_step(gradients, *slots):
            turn = (gradient * previous).sign()
            factor = select(turn < 0, self.etas[0], select(turn > 0, self.etas[1], 1.0))
            assign(size, (select(is_first, rate, size) * factor).clamp(*self.step_sizes))
            assign(previous, select(turn < 0, 0, gradient))
            assign_sub(weight, previous.sign() * size)
        return True
