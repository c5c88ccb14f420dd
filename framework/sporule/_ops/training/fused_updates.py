"""Optimizers' steps that take their settings or their gradients in another form."""

from __future__ import annotations

from typing import Any

from sporule._ops.inputs import Indices, Operand
from sporule._ops.training import updates
from sporule._ops.training.updates import _Locking, _State
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import select


class ApplyAdamWithAmsgradV2(_Locking):
    """`ApplyAdamWithAmsgrad`, with its settings as inputs."""

    def compute(
        self, var: _State, m: _State, v: _State, vhat: _State, beta1_power: Operand,
        beta2_power: Operand, lr: Operand, beta1: Operand, beta2: Operand, epsilon: Operand,
        grad: Value,
    ) -> Any:  # fmt: skip
        settings = beta1_power, beta2_power, lr, beta1, beta2, epsilon
        return updates._amsgrad(var, m, v, vhat, grad, *settings)


class FusedCastAdamWeightDecay(_Locking):
    """`AdamWeightDecay`, for the gradient over `global_norm`. A norm of almost 0 counts as 1."""

    def compute(
        self, var: _State, m: _State, v: _State, lr: Operand, beta1: Operand, beta2: Operand,
        epsilon: Operand, decay: Operand, gradient: Value, global_norm: Operand,
    ) -> Any:  # fmt: skip
        gradient = gradient / select(global_norm < 1e-10, 1, global_norm)
        settings = lr, beta1, beta2, epsilon, decay
        return updates.AdamWeightDecay().compute(var, m, v, *settings, gradient)


class FusedSparseLazyAdam(_Locking):
    """`Adam` on some rows."""

    use_nesterov: bool = False

    def compute(
        self, var: _State, m: _State, v: _State, beta1_power: Operand, beta2_power: Operand,
        lr: Operand, beta1: Operand, beta2: Operand, epsilon: Operand, gradient: Value,
        indices: Indices,
    ) -> Any:  # fmt: skip
        settings = beta1_power, beta2_power, lr, beta1, beta2, epsilon
        return updates.Adam(False, self.use_nesterov).compute(var, m, v, *settings, gradient)


class FusedSparseAdam(FusedSparseLazyAdam):
    """`Adam` on all rows, given the gradient of some."""

    _moves_all_rows = True


class FusedSparseFtrl(updates.SparseApplyFtrl):
    """`ApplyFtrl` on some rows."""


class FusedSparseProximalAdagrad(updates.SparseApplyProximalAdagrad):
    """`ApplyProximalAdagrad` on some rows."""
