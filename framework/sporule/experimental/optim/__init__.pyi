# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Optimizers with PyTorch's arguments and arithmetic. Call one with the gradients."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule.experimental.optim
import sporule.experimental.optim._algorithms
class ASGD(sporule.experimental.optim._algorithms.ASGD):
    """Gradient descent that keeps in `ax` the mean of the weights after the step `t0`."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.01, lambd: SupportsFloat = 0.0001, alpha: SupportsFloat = 0.75, t0: SupportsFloat = 1000000.0, weight_decay: SupportsFloat = 0.0, maximize: bool = False) -> None: ...
class Adadelta(sporule.experimental.optim._algorithms.Adadelta):
    """Adadelta (Zeiler, 2012)."""
    def __init__(self, params: Any, lr: SupportsFloat = 1.0, rho: SupportsFloat = 0.9, eps: SupportsFloat = 1e-06, weight_decay: SupportsFloat = 0.0, *, maximize: bool = False) -> None: ...
class Adagrad(sporule.experimental.optim._algorithms.Adagrad):
    """Divides each step by the root of the sum of all squared gradients so far."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.01, lr_decay: SupportsFloat = 0.0, weight_decay: SupportsFloat = 0.0, initial_accumulator_value: SupportsFloat = 0.0, eps: SupportsFloat = 1e-10, *, maximize: bool = False) -> None: ...
class Adam(sporule.experimental.optim._algorithms.Adam):
    """Adam (Kingma and Ba, 2015), with `eps` added after the bias is corrected."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.001, betas: Sequence[SupportsFloat] = (0.9, 0.999), eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat = 0.0, amsgrad: bool = False, *, maximize: bool = False) -> None: ...
class AdamW(sporule.experimental.optim._algorithms.AdamW, sporule.experimental.optim.Adam):
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.001, betas: Sequence[SupportsFloat] = (0.9, 0.999), eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat = 0.01, amsgrad: bool = False, *, maximize: bool = False) -> None: ...
class Adamax(sporule.experimental.optim._algorithms.Adamax):
    """Adam, with the infinity norm for its second moment."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.002, betas: Sequence[SupportsFloat] = (0.9, 0.999), eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat = 0.0, *, maximize: bool = False) -> None: ...
class NAdam(sporule.experimental.optim._algorithms.NAdam):
    """Adam with Nesterov's momentum, which grows over the steps (Dozat, 2016)."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.002, betas: Sequence[SupportsFloat] = (0.9, 0.999), eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat = 0.0, momentum_decay: SupportsFloat = 0.004) -> None: ...
from sporule.experimental.optim.optimizer import Optimizer as Optimizer
class RAdam(sporule.experimental.optim._algorithms.RAdam):
    """Adam, which uses plain momentum until the variance can be trusted (Liu et al., 2020)."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.001, betas: Sequence[SupportsFloat] = (0.9, 0.999), eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat = 0.0) -> None: ...
class RMSprop(sporule.experimental.optim._algorithms.RMSprop):
    """RMSProp, with `eps` added to the root. The mean square starts at 0."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.01, alpha: SupportsFloat = 0.99, eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat = 0.0, momentum: SupportsFloat = 0.0, centered: bool = False, maximize: bool = False) -> None: ...
class Rprop(sporule.experimental.optim._algorithms.Rprop):
    """Steps by the gradient's sign, and further while that stays the same."""
    def __init__(self, params: Any, lr: SupportsFloat = 0.01, etas: Sequence[SupportsFloat] = (0.5, 1.2), step_sizes: Sequence[SupportsFloat] = (1e-06, 50), *, maximize: bool = False) -> None: ...
class SGD(sporule.experimental.optim._algorithms.SGD):
    """Gradient descent with momentum. The first step's gradient is not dampened."""
    def __init__(self, params: Any, lr: SupportsFloat, momentum: SupportsFloat = 0, dampening: SupportsFloat = 0, weight_decay: SupportsFloat = 0.0, nesterov: bool = False, *, maximize: bool = False) -> None: ...
from . import lr_scheduler as lr_scheduler
from . import optimizer as optimizer
