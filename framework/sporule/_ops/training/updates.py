"""One step of an optimizer, as an op that writes its state and returns it.

A sparse step takes the gradient of some rows, adds up those of one row, and leaves the others.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from sporule._core import check
from sporule._core.check import Real
from sporule._ops.arrays.scatter import _by_rows
from sporule._ops.elementwise.rounding import _sign
from sporule._ops.inputs import Indices, InputSpec, Operand, Role
from sporule._ops.operator import Operator
from sporule._ops.training.sparse import _row_totals, _spread
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import absolute, cast, maximum, power, select, sqrt
from sporule_runtime.dtypes import FLOAT64, FLOATS, DType, arithmetic_dtype

# The body is given the contents, and its results are the new ones, in order.
_State = Annotated[Value, Role.VARIABLE]


class _Update(Operator, dtypes=FLOATS, wide=True):
    _follows_precision = False
    # How many of the states the op returns. None stands for all.
    _returns: ClassVar[int | None] = None
    # Whether a sparse step also moves the other rows, whose gradient is 0.
    _moves_all_rows: ClassVar[bool] = False

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return FLOAT64

    def _compute_widely(self, inputs: Sequence[InputSpec], values: list[Any]) -> Any:
        states = [x for x, item in zip(values, inputs) if item.role is Role.VARIABLE]
        rows = next((x for x, item in zip(values, inputs) if item.role is Role.INDICES), None)
        check.dtype("var", (first := states[0].value).dtype, FLOATS)
        dtype, arguments = arithmetic_dtype(first.dtype), []
        if rows is not None:
            sources, at = _by_rows(first.shape, rows)
        spread, rows = (rows, None) if self._moves_all_rows else (None, rows)
        for (name, role, *_), x in zip(inputs, values):
            if role is Role.OPERAND:
                x = check.scalar(name, cast(x, dtype))
            elif role is Role.TENSOR and spread is not None:
                x = _spread(spread, check.shaped(name, cast(x, dtype), at.shape), first.shape)
            elif role is Role.TENSOR and rows is not None:
                x = _row_totals(rows, check.shaped(name, cast(x, dtype), at.shape))
            elif role in (Role.TENSOR, Role.VARIABLE):
                x = check.shaped(name, x.value if x in states else x, first.shape)
                x = cast(x if rows is None else primitives.Gather(sources)(x, at), dtype)
            arguments.append(x)
        results = []
        for state, new in zip(states, self.compute(*arguments)):
            old, new = state.value, cast(new, state.value.dtype)
            if rows is None:
                new = primitives.with_shape(new, old.shape)
            else:
                new = primitives.Scatter(sources)(old, primitives.with_shape(new, at.shape), at)
            state.update(new)
            results.append(new)
        return results[0] if 1 in (self._returns, len(results)) else results


class _Locking(_Update):
    use_locking: bool = False


def _moved(average: Value, rate: Value | float, sample: Value) -> Value:
    return average * rate + sample * (1 - rate)


def _shrunk(x: Value, rate: Value, l1: Value, l2: Value) -> Value:
    return _sign(x) * maximum(absolute(x) - rate * l1, 0) / (rate * l2 + 1)


class ApplyGradientDescent(_Update):
    """`var -= alpha * delta`."""

    def compute(self, var: _State, alpha: Operand, delta: Value) -> Any:
        return [var - alpha * delta]


class ApplyProximalGradientDescent(_Update):
    """Gradient descent, followed by the shrinking for L1 and L2 penalties."""

    def compute(self, var: _State, alpha: Operand, l1: Operand, l2: Operand, delta: Value) -> Any:
        return [_shrunk(var - alpha * delta, alpha, l1, l2)]


class ApplyMomentum(_Update):
    """`accumulation = accumulation * momentum + gradient`, and a step along that."""

    use_nesterov: bool = False
    use_locking: bool = False
    gradient_scale: Annotated[Real, check.only(1)] = 1.0

    _returns = 1

    def compute(
        self,
        variable: _State,
        accumulation: _State,
        learning_rate: Operand,
        gradient: Value,
        momentum: Operand,
    ) -> Any:
        moment = accumulation * momentum + gradient
        step = gradient + moment * momentum if self.use_nesterov else moment
        return variable - step * learning_rate, moment


class FusedWeightScaleApplyMomentum(_Update):
    """`ApplyMomentum` for the gradient `(variable * weight_decay + gradient) * loss_scale`."""

    _returns = 1

    def compute(
        self, weight_decay: Operand, loss_scale: Operand, variable: _State, accumulation: _State,
        learning_rate: Operand, gradient: Value, momentum: Operand,
    ) -> Any:  # fmt: skip
        gradient = (variable * weight_decay + gradient) * loss_scale
        return ApplyMomentum().compute(variable, accumulation, learning_rate, gradient, momentum)


class SGD(_Update):
    """Descent with momentum. Where `stat` is positive, the momentum starts from the gradient."""

    dampening: check.NotNegative = 0.0
    weight_decay: check.NotNegative = 0.0
    nesterov: bool = False

    _returns = 1

    def _validate(self) -> None:
        if self.nesterov and self.dampening:
            check.refuse("dampening", "0 with 'nesterov'", self.dampening)

    def compute(
        self, parameters: _State, gradient: Value, learning_rate: Operand, accum: _State,
        momentum: Operand, stat: _State,
    ) -> Any:  # fmt: skip
        gradient = gradient + parameters * self.weight_decay if self.weight_decay else gradient
        moment = select(stat > 0, gradient, accum * momentum + gradient * (1 - self.dampening))
        step, is_used = gradient + moment * momentum if self.nesterov else moment, momentum > 0
        return (
            parameters - select(is_used, step, gradient) * learning_rate,
            select(is_used, moment, accum),
            select(is_used & (stat > 0), 0, stat),
        )


class Adam(_Locking):
    """Adam, with `epsilon` added before the bias is corrected."""

    use_nesterov: bool = False

    def compute(
        self, var: _State, m: _State, v: _State, beta1_power: Operand, beta2_power: Operand,
        lr: Operand, beta1: Operand, beta2: Operand, epsilon: Operand, gradient: Value,
    ) -> Any:  # fmt: skip
        m, v = _moved(m, beta1, gradient), _moved(v, beta2, gradient * gradient)
        rate = lr * sqrt(1 - beta2_power) / (1 - beta1_power)
        step = _moved(m, beta1, gradient) if self.use_nesterov else m
        return var - step * rate / (sqrt(v) + epsilon), m, v


def _amsgrad(var: Value, m: Value, v: Value, vhat: Value, grad: Value, *settings: Any) -> Any:
    beta1_power, beta2_power, lr, beta1, beta2, epsilon = settings
    m, v = _moved(m, beta1, grad), _moved(v, beta2, grad * grad)
    rate, vhat = lr * sqrt(1 - beta2_power) / (1 - beta1_power), maximum(vhat, v)
    return var - m * rate / (sqrt(vhat) + epsilon), m, v, vhat


class ApplyAdamWithAmsgrad(_Update):
    """Adam, which divides by the largest second moment so far."""

    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    use_locking: bool = False

    def compute(
        self, var: _State, m: _State, v: _State, vhat: _State, beta1_power: Operand,
        beta2_power: Operand, lr: Operand, grad: Value,
    ) -> Any:  # fmt: skip
        settings = beta1_power, beta2_power, lr, self.beta1, self.beta2, self.epsilon
        return _amsgrad(var, m, v, vhat, grad, *settings)


class AdamWeightDecay(_Locking):
    """Adam with decoupled weight decay, and with no correction of the bias."""

    def compute(
        self, var: _State, m: _State, v: _State, lr: Operand, beta1: Operand, beta2: Operand,
        epsilon: Operand, decay: Operand, gradient: Value,
    ) -> Any:  # fmt: skip
        m, v = _moved(m, beta1, gradient), _moved(v, beta2, gradient * gradient)
        return var - lr * (m / (sqrt(v) + epsilon) + decay * var), m, v


class ApplyAdaMax(_Update):
    """Adam, with the infinity norm for its second moment."""

    def compute(
        self, var: _State, m: _State, v: _State, beta1_power: Operand, lr: Operand,
        beta1: Operand, beta2: Operand, epsilon: Operand, grad: Value,
    ) -> Any:  # fmt: skip
        m, v = _moved(m, beta1, grad), maximum(v * beta2, absolute(grad))
        return var - lr / (1 - beta1_power) * m / (v + epsilon), m, v


class ApplyAdadelta(_Update):
    """Adadelta (Zeiler, 2012)."""

    def compute(
        self, var: _State, accum: _State, accum_update: _State, lr: Operand, rho: Operand,
        epsilon: Operand, grad: Value,
    ) -> Any:  # fmt: skip
        accum = _moved(accum, rho, grad * grad)
        step = sqrt(accum_update + epsilon) * grad / sqrt(accum + epsilon)
        return var - lr * step, accum, _moved(accum_update, rho, step * step)


def _adagrad(
    var: Value, accum: Value, rate: Any, grad: Value, slots: bool, epsilon: float = 0
) -> Any:
    accum = accum + grad * grad if slots else accum
    return var - grad * rate / (sqrt(accum) + epsilon), accum


class ApplyAdagrad(_Update):
    """`accum += grad ** 2`, and `var -= lr * grad / sqrt(accum)`."""

    update_slots: bool = True

    def compute(self, var: _State, accum: _State, lr: Operand, grad: Value) -> Any:
        return _adagrad(var, accum, lr, grad, self.update_slots)


class ApplyAdagradV2(_Update):
    """`ApplyAdagrad`, with `epsilon` added to the root."""

    epsilon: float
    update_slots: bool = True

    def compute(self, var: _State, accum: _State, lr: Operand, grad: Value) -> Any:
        return _adagrad(var, accum, lr, grad, self.update_slots, self.epsilon)


class ApplyProximalAdagrad(_Locking):
    """Adagrad, followed by the shrinking for L1 and L2 penalties."""

    def compute(
        self, var: _State, accum: _State, lr: Operand, l1: Operand, l2: Operand, grad: Value
    ) -> Any:
        var, accum = _adagrad(var, accum, lr, grad, True)
        return _shrunk(var, lr / sqrt(accum), l1, l2), accum


class ApplyAdagradDA(_Locking):
    """Adagrad by dual averaging."""

    _returns = 1

    def compute(
        self, var: _State, gradient_accumulator: _State, gradient_squared_accumulator: _State,
        grad: Value, lr: Operand, l1: Operand, l2: Operand, global_step: Operand,
    ) -> Any:  # fmt: skip
        total, squares = gradient_accumulator + grad, gradient_squared_accumulator + grad * grad
        kept = _sign(total) * maximum(absolute(total) - l1 * global_step, 0)
        return -lr * kept / (l2 * global_step * lr + sqrt(squares)), total, squares


class ApplyFtrl(_Locking):
    """Follow the regularised leader (McMahan et al., 2013)."""

    _returns = 1

    def compute(
        self, var: _State, accum: _State, linear: _State, grad: Value, lr: Operand, l1: Operand,
        l2: Operand, lr_power: Operand,
    ) -> Any:  # fmt: skip
        total = accum + grad * grad
        old, new = power(accum, -lr_power), power(total, -lr_power)
        linear = linear + grad - (new - old) / lr * var
        found = (_sign(linear) * l1 - linear) / (new / lr + l2 * 2)
        return select(absolute(linear) <= l1, 0, found), total, linear


class ApplyRMSProp(_Locking):
    """RMSProp with momentum. `epsilon` is added under the root."""

    _returns = 1

    def compute(
        self, var: _State, mean_square: _State, moment: _State, learning_rate: Operand,
        grad: Value, decay: Operand, momentum: Operand, epsilon: Operand,
    ) -> Any:  # fmt: skip
        square = _moved(mean_square, decay, grad * grad)
        moment = moment * momentum + grad * learning_rate / sqrt(square + epsilon)
        return var - moment, square, moment


class ApplyCenteredRMSProp(_Locking):
    """RMSProp, which divides by the gradient's deviation."""

    _returns = 1

    def compute(
        self, var: _State, mean_gradient: _State, mean_square: _State, moment: _State, grad: Value,
        learning_rate: Operand, decay: Operand, momentum: Operand, epsilon: Operand,
    ) -> Any:  # fmt: skip
        mean, square = _moved(mean_gradient, decay, grad), _moved(mean_square, decay, grad * grad)
        moment = moment * momentum + grad * learning_rate / sqrt(square - mean * mean + epsilon)
        return var - moment, mean, square, moment


class ApplyAddSign(_Update):
    """A step that is longer where the gradient agrees with its average (Bello et al., 2017)."""

    def compute(
        self, var: _State, m: _State, lr: Operand, alpha: Operand, sign_decay: Operand,
        beta: Operand, grad: Value,
    ) -> Any:  # fmt: skip
        m = _moved(m, beta, grad)
        return var - lr * (alpha + sign_decay * _sign(grad) * _sign(m)) * grad, m


class ApplyPowerSign(_Update):
    """`ApplyAddSign`, with the agreement as an exponent."""

    def compute(
        self, var: _State, m: _State, lr: Operand, logbase: Operand, sign_decay: Operand,
        beta: Operand, grad: Value,
    ) -> Any:  # fmt: skip
        m = _moved(m, beta, grad)
        return var - lr * primitives.exp(logbase * sign_decay * _sign(grad) * _sign(m)) * grad, m


def _numbers(like: Value, *numbers: float) -> list[Value]:
    return [primitives.constant(number, like.dtype) for number in numbers]


class SparseApplyAdagrad(_Update):
    """`ApplyAdagrad` on some rows."""

    lr: float
    update_slots: bool = True
    use_locking: bool = False

    def compute(self, var: _State, accum: _State, grad: Value, indices: Indices) -> Any:
        return _adagrad(var, accum, self.lr, grad, self.update_slots)


class SparseApplyAdagradV2(_Update):
    """`ApplyAdagradV2` on some rows."""

    lr: float
    epsilon: float
    use_locking: bool = False
    update_slots: bool = True

    def compute(self, var: _State, accum: _State, grad: Value, indices: Indices) -> Any:
        return _adagrad(var, accum, self.lr, grad, self.update_slots, self.epsilon)


class SparseApplyFtrl(_Update):
    """`ApplyFtrl` on some rows."""

    lr: check.Positive
    l1: check.NotNegative
    l2: check.NotNegative
    lr_power: Real
    use_locking: bool = False

    def compute(
        self, var: _State, accum: _State, linear: _State, grad: Value, indices: Indices
    ) -> Any:
        settings = _numbers(var, self.lr, self.l1, self.l2, self.lr_power)
        return ApplyFtrl().compute(var, accum, linear, grad, *settings)


class SparseApplyRMSProp(_Update):
    """`ApplyRMSProp` on some rows."""

    rho: check.NotNegative
    momentum: check.NotNegative
    epsilon: check.Positive
    use_locking: bool = False

    def compute(
        self, var: _State, ms: _State, mom: _State, lr: Operand, grad: Value, indices: Indices
    ) -> Any:
        settings = _numbers(var, self.rho, self.momentum, self.epsilon)
        return ApplyRMSProp().compute(var, ms, mom, lr, grad, *settings)


class SparseApplyCenteredRMSProp(_Locking):
    """`ApplyCenteredRMSProp` on some rows."""

    _returns = 1

    def compute(
        self, var: _State, mg: _State, ms: _State, mom: _State, lr: Operand, rho: Operand,
        momentum: Operand, epsilon: Operand, grad: Value, indices: Indices,
    ) -> Any:  # fmt: skip
        return ApplyCenteredRMSProp().compute(var, mg, ms, mom, grad, lr, rho, momentum, epsilon)


class SparseApplyProximalAdagrad(_Locking):
    """`ApplyProximalAdagrad` on some rows."""

    def compute(
        self, var: _State, accum: _State, lr: Operand, l1: Operand, l2: Operand, grad: Value,
        indices: Indices,
    ) -> Any:  # fmt: skip
        return ApplyProximalAdagrad().compute(var, accum, lr, l1, l2, grad)


class SparseApplyAdagradDA(_Locking):
    """`ApplyAdagradDA` on some rows."""

    _returns = 1

    def compute(
        self, var: _State, grad_accum: _State, grad_square_accum: _State, grad: Value,
        indices: Indices, lr: Operand, l1: Operand, l2: Operand, global_step: Operand,
    ) -> Any:  # fmt: skip
        states = var, grad_accum, grad_square_accum
        return ApplyAdagradDA().compute(*states, grad, lr, l1, l2, global_step)


class SparseApplyMomentum(_Locking):
    """`ApplyMomentum` on some rows."""

    use_nesterov: bool = False

    _returns = 1

    def compute(
        self,
        var: _State,
        accum: _State,
        lr: Operand,
        grad: Value,
        indices: Indices,
        momentum: Operand,
    ) -> Any:
        return ApplyMomentum(self.use_nesterov).compute(var, accum, lr, grad, momentum)


class SparseApplyProximalGradientDescent(_Locking):
    """`ApplyProximalGradientDescent` on some rows."""

    def compute(
        self, var: _State, alpha: Operand, l1: Operand, l2: Operand, grad: Value, indices: Indices
    ) -> Any:
        return ApplyProximalGradientDescent().compute(var, alpha, l1, l2, grad)
