"""MindSpore's private names, which libraries such as mindone import all the same.

None of this is Sporule's public interface. Each name does what those libraries need of it, and
`install` puts it at the paths where they look.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import itertools
import logging
import math
import sys
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sporule import log, nn, ops
from sporule._capture.statements import capturing
from sporule._core import dtypes, trees
from sporule._core.graph_breaks import GraphBreak
from sporule._core.parameter import Parameter
from sporule._core.state import FullyGuarded, Unguarded, settings, state
from sporule._core.tensor import Tensor
from sporule._transforms.backward_rules import Untraced, with_rule
from sporule._transforms.pausing import without_gradients
from sporule.train import _amp, _checkpoints

# Each module, and the names of this one that it shows. The paths in `_paths.py` whose home is
# this module show them all.
_PLACES = {
    "sporule": "_no_grad",
    "sporule.common": "_Function _no_grad _pynative_executor",
    "sporule.common.api": "_function_forbid_reuse",
    "sporule.context": "_get_mode",
    "sporule.log": "_get_logger",
    "sporule.ops": "Tensor",
    "sporule.ops.function.nn_func": """
        _check_attn_mask_shape _check_kpm_shape _check_qkv_shape _in_projection
        _in_projection_packed _inner_dropout _inner_pad _interploate_ext_make_tuple
        _interpolate_ext_scale_factor_convert_size linear multi_head_attention_forward pad_ext
    """,
    "sporule.ops.operations.nn_ops": "FlashAttentionScore",
    "sporule.train.amp": "AMP_BLACK_LIST AMP_WHITE_LIST _auto_black_list _auto_white_list",
    "sporule.train.callback._callback": "_handle_loss",
    "sporule.train.serialization": "_load_dismatch_prefix_params _update_param",
}


def install() -> None:
    for module, names in _PLACES.items():
        vars(sys.modules[module]).update({name: globals()[name] for name in names.split()})


# Gradients


class _Pauses(threading.local):
    def __init__(self) -> None:
        self.open: list[contextlib.ExitStack] = []


_pauses = _Pauses()


class _no_grad(Unguarded):
    """A context, or a decorator, in which nothing is recorded for a gradient."""

    def __enter__(self) -> None:
        _pauses.open.append(pause := contextlib.ExitStack())
        pause.enter_context(without_gradients())

    def __exit__(self, *unused: object) -> None:
        _pauses.open.pop().close()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def paused(*args: Any, **kwargs: Any) -> Any:
            with self:
                return capturing(function)(*args, **kwargs)

        return paused


class _Executor(Unguarded):
    def sync(self) -> None:
        """Does nothing: an error is raised by the call that causes it."""

    def enable_grad(self) -> bool:
        """Whether the calling thread is outside every `_no_grad`."""
        return not _pauses.open

    def set_enable_grad(self, flag: bool) -> None:
        """Start or end a `_no_grad`."""
        if flag and _pauses.open:
            _no_grad().__exit__()
        elif not (flag or _pauses.open):
            _no_grad().__enter__()


_pynative_executor = _Executor()


class _Context:
    """What a `_Function` keeps from `forward` for `backward`."""

    saved_tensors: tuple[Any, ...] = ()
    _constants: tuple[Tensor, ...] = ()

    def __init__(self, backward: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._backward = backward
        self.needs_input_grad = tuple(isinstance(x, Tensor) for x in args)

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self.saved_tensors = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        self._constants = tensors


# A graph finds a call's context by a number among its inputs, so that one graph serves every call.
# The tapes that recorded the call keep the context alive.
_tickets = itertools.count()
_contexts = weakref.WeakValueDictionary[int, _Context]()
_kept = weakref.WeakKeyDictionary[Any, list[_Context]]()


def _run_backward(result: Any, sources: Any, grads: Any) -> list[Any]:
    context = _contexts[int(sources[0])]
    found = context._backward(context, *(grads if isinstance(grads, tuple) else (grads,)))
    found, needs = found if isinstance(found, tuple) else (found,), context.needs_input_grad
    if len(found) < len(needs) or any(x is not None for x in found[len(needs) :]):
        raise RuntimeError(f"'backward' must give {len(needs)} gradients, but gave {len(found)}.")
    return [*[None] * (len(trees.tensors_in(result)) + 1), *itertools.compress(found, needs)]


class _Function:
    """A subclass has the static methods `forward(ctx, *args)` and `backward(ctx, *gradients)`."""

    forward: Callable[..., Any]
    backward: Callable[..., Any]

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        if state.trace is not None:
            raise GraphBreak(f"'{cls.__name__}' keeps Python objects for its backward pass")
        context = _Context(cls.backward, args)
        with _no_grad():
            if setup := getattr(cls, "setup_context", None):
                setup(context, args, result := cls.forward(*args, **kwargs))
            else:
                result = cls.forward(context, *args, **kwargs)
        if not state.tapes:
            return result
        _contexts[ticket := next(_tickets)] = context
        for tape in state.tapes:
            _kept.setdefault(tape, []).append(context)
        sources = Tensor(ticket), *itertools.compress(args, context.needs_input_grad)
        ruled = iter(trees.tensors_in(with_rule(_run_backward, _BACKWARD, result, sources)))
        constants = set(map(id, context._constants))
        return trees.map_tensors(lambda x: (next(ruled), x)[id(x) in constants], result)


_BACKWARD = Untraced(_run_backward)


# Settings


def _function_forbid_reuse(func: Any) -> Any:
    """Each call of a function that draws random numbers already draws anew."""
    return func


def _get_mode() -> int:
    return settings["mode"]


def _get_logger() -> logging.Logger:
    return log.logger


class MSContext:
    @classmethod
    def get_instance(cls) -> MSContext:
        return cls()

    def get_ascend_soc_version(self) -> str:
        """There is no such chip."""
        return ""


# Mixed precision

AMP_WHITE_LIST, AMP_BLACK_LIST = _amp.get_white_list(), _amp.get_black_list()
AmpLevel = enum.Enum("AmpLevel", ["AmpO0", "AmpO1", "AmpO2", "AmpO3", "AmpAuto"])


def create_amp_strategy(*unused: Any) -> Any:
    raise NotImplementedError("Sporule has no 'amp_strategy'. Use 'amp.auto_mixed_precision'.")


def _auto_white_list(network: nn.Cell, white_list: Sequence[type], dtype: dtypes.Type) -> nn.Cell:
    return _amp.custom_mixed_precision(network, white_list=tuple(white_list), dtype=dtype)


def _auto_black_list(network: nn.Cell, black_list: Sequence[type], dtype: dtypes.Type) -> nn.Cell:
    """As in MindSpore, the network's own result stays in `dtype`."""
    _amp.custom_mixed_precision(network, black_list=tuple(black_list), dtype=dtype)
    network._result_precision = None
    return network


# Training


def _handle_loss(loss: Any) -> Any:
    """The first of several outputs, or the mean of a single one."""
    if isinstance(loss, tuple | list):
        return loss[0]
    return float(loss.asnumpy().mean(dtype=float)) if isinstance(loss, Tensor) else loss


def gradient_accumulation_op(steps: int, total: Tensor, grad: Tensor) -> Tensor:
    ops.assign_add(total, grad / steps)
    return total


def gradient_clear_op(total: Tensor) -> Tensor:
    return ops.assign(total, ops.zeros_like(total))


# Checks of arguments

# Whether a range includes its lower end, and its upper end.
INC_NEITHER, INC_LEFT, INC_RIGHT, INC_BOTH = (0, 0), (1, 0), (0, 1), (1, 1)


def check_value_type(arg_name: str, value: Any, kinds: Sequence[type], owner: str = "") -> Any:
    if not isinstance(value, tuple(kinds)) or (isinstance(value, bool) and bool not in kinds):
        names = [kind.__name__ for kind in kinds]
        raise TypeError(f"For '{owner}', '{arg_name}' must be one of {names}, but got {value!r}.")
    return value


def check_float_range(
    value: float, low: float, high: float, ends: Any, arg_name: str = "", owner: str = ""
) -> float:
    check_value_type(arg_name, value, [float], owner)
    if not (low < value < high or value in itertools.compress((low, high), ends)):
        interval = f"{'(['[ends[0]]}{low}, {high}{')]'[ends[1]]}"
        raise ValueError(f"For '{owner}', '{arg_name}' must be in {interval}, but got {value}.")
    return value


def check_positive_float(value: float, arg_name: str = "", owner: str = "") -> float:
    return check_float_range(value, 0, math.inf, INC_NEITHER, arg_name, owner)


# Checkpoints


def _update_param(param: Parameter, new_param: Tensor, strict_load: bool) -> None:
    if new_param.shape != param.shape or (strict_load and new_param.dtype is not param.dtype):
        raise RuntimeError(
            f"'{param.name}' is {param.dtype} of shape {param.shape}, but its new value is "
            f"{new_param.dtype} of shape {new_param.shape}."
        )
    param.set_data(new_param)


def _load_dismatch_prefix_params(
    net: nn.Cell, parameter_dict: Mapping[str, Any], param_not_load: list[str], strict_load: bool
) -> None:
    """Load the missing names that are stored under a prefix, and strike them from the list."""
    own = net.parameters_dict()
    for name, stored in _checkpoints._with_prefixes(param_not_load, parameter_dict).items():
        _update_param(own[name], parameter_dict[stored], strict_load)
        param_not_load.remove(name)


# Resizing and padding


def _interploate_ext_make_tuple(input: Tensor, value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,) * (input.ndim - 2)


def _interpolate_ext_scale_factor_convert_size(input: Tensor, scale_factor: Any) -> tuple[int, ...]:
    return tuple(math.floor(size * scale) for size, scale in zip(input.shape[2:], scale_factor))


def pad_ext(input: Tensor, pad: Any, mode: str = "constant", value: Any = None) -> Tensor:
    return ops.pad(input, pad, mode, value)


def _inner_pad(x: Tensor, padding: Any, value: Any = None) -> Tensor:
    return ops.pad(x, padding, value=value)


# Attention

linear = ops.dense


def _inner_dropout(x: Tensor, p: float, training: bool) -> Tensor:
    return ops.dropout(x, p) if training and p else x


def _check_qkv_shape(query_ndim: int, key_ndim: int, value_ndim: int) -> bool:
    """Whether they are batched."""
    if {query_ndim, key_ndim, value_ndim} not in ({2}, {3}):
        ranks = query_ndim, key_ndim, value_ndim
        raise ValueError(f"The query, key and value must all have rank 2 or 3, but got {ranks}.")
    return query_ndim == 3


def _check_kpm_shape(query_ndim: int, kmp_ndim: int) -> None:
    if kmp_ndim != query_ndim - 1:
        raise ValueError(f"'key_padding_mask' must have rank {query_ndim - 1}, not {kmp_ndim}.")


def _check_attn_mask_shape(
    query_ndim: int,
    query_shape: tuple[int, ...],
    key_shape: tuple[int, ...],
    attn_mask_ndim: int,
    attn_mask_shape: tuple[int, ...],
    num_heads: int,
) -> None:
    if attn_mask_ndim not in (2, 3):
        raise ValueError(f"'attn_mask' must have rank 2 or 3, not {attn_mask_ndim}.")
    wanted = num_heads, query_shape[0], key_shape[0]
    if (query_ndim, attn_mask_ndim) == (2, 3) and attn_mask_shape != wanted:
        raise ValueError(f"'attn_mask' must have the shape {wanted}, not {attn_mask_shape}.")


def _in_projection(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    w_q: Tensor,
    w_k: Tensor,
    w_v: Tensor,
    b_q: Tensor | None = None,
    b_k: Tensor | None = None,
    b_v: Tensor | None = None,
) -> tuple[Tensor, ...]:
    return linear(q, w_q, b_q), linear(k, w_k, b_k), linear(v, w_v, b_v)


def _in_projection_packed(
    q: Tensor, k: Tensor, v: Tensor, w: Tensor, b: Tensor | None, k_is_v: bool, q_is_k: bool
) -> tuple[Tensor, ...]:
    if k_is_v and q_is_k:
        return linear(q, w, b).chunk(3, -1)
    return _in_projection(q, k, v, *w.chunk(3), *(() if b is None else b.chunk(3)))


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    *,
    average_attn_weights: bool = True,
    dtype: dtypes.Type = dtypes.float32,
) -> tuple[Tensor, ...]:
    """`nn.MultiheadAttention`, with these weights and settings. It computes in the query's type."""
    if query.shape[-1] != embed_dim_to_check:
        raise ValueError(f"The query must have {embed_dim_to_check} features: {query.shape}.")
    layer = object.__new__(nn.MultiheadAttention)
    vars(layer).update(
        num_heads=num_heads,
        head_dim=embed_dim_to_check // num_heads,
        in_proj_weight=None if use_separate_proj_weight else in_proj_weight,
        in_proj_bias=in_proj_bias,
        q_proj_weight=q_proj_weight,
        k_proj_weight=k_proj_weight,
        v_proj_weight=v_proj_weight,
        bias_k=bias_k,
        bias_v=bias_v,
        add_zero_attn=add_zero_attn,
        dropout=dropout_p,
        training=training,
        batch_first=False,
        out_proj=lambda x: linear(x, out_proj_weight, out_proj_bias),
    )
    masks = key_padding_mask, True, attn_mask
    return layer.construct(query, key, value, *masks, average_attn_weights)


class FlashAttentionScore(FullyGuarded):
    """`ops.flash_attention_score`. Its result comes after three Nones, for Ascend's statistics."""

    def __init__(
        self, head_num: int, keep_prob: float = 1.0, scale_value: float = 1.0, **options: Any
    ) -> None:
        self.head_num = head_num
        self.options = {"keep_prob": keep_prob, "scalar_value": scale_value, **options}

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        attend: Any = functools.partial(ops.flash_attention_score, query, key, value, self.head_num)
        return None, None, None, attend(*args, **kwargs, **self.options)
