"""The settings of distributed training."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

from sporule._core import check, exports
from sporule._core.state import note_mutation, settings
from sporule_compiler.ir.scope import Origin, originating
from sporule_runtime import ranks

__all__ = ["set_algo_parameters"]
__getattr__ = exports.absent(__name__)


class ParallelMode:
    """How ranks divide the work. Sporule has STAND_ALONE and DATA_PARALLEL."""

    STAND_ALONE = "stand_alone"
    DATA_PARALLEL = "data_parallel"
    HYBRID_PARALLEL = "hybrid_parallel"
    SEMI_AUTO_PARALLEL = "semi_auto_parallel"
    AUTO_PARALLEL = "auto_parallel"
    MODE_LIST: ClassVar = [
        *(STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL)
    ]


_ONLY_DATA = "as Sporule has ParallelMode.DATA_PARALLEL and divides no model between ranks"
# Each key's annotation and default. None follows the job.
_KEYS: dict[str, tuple[Any, Any]] = {
    "parallel_mode": (Literal[tuple(ParallelMode.MODE_LIST)], ParallelMode.STAND_ALONE),
    "gradients_mean": (bool, False),
    "parameter_broadcast": (bool, False),
    "device_num": (check.Count, None),
    "global_rank": (check.Index, None),
    "pipeline_stages": (Annotated[int, check.Limit(f"1, {_ONLY_DATA}", lambda n: n == 1)], 1),
    # The rest tune what Sporule decides for itself, or concern the other modes.
    "all_reduce_fusion_config": (list, []),
    "auto_parallel_search_mode": (str, "recursive_programming"),
    "comm_fusion": (dict, {}),
    "dataset_strategy": (str | tuple, "data_parallel"),
    "enable_alltoall": (bool, False),
    "enable_parallel_optimizer": (bool, False),
    "force_fp32_communication": (bool, False),
    "full_batch": (bool, False),
    "grad_accumulation_step": (Annotated[int, check.only(1)], 1),
    "gradient_fp32_sync": (bool, True),
    "loss_repeated_mean": (bool, True),
    "optimizer_weight_shard_size": (int, -1),
    "parallel_optimizer_config": (dict, {}),
    "search_mode": (str, "recursive_programming"),
    "strategy_ckpt_config": (dict, {}),
    "strategy_ckpt_load_file": (str, ""),
    "strategy_ckpt_save_file": (str, ""),
}
# They lie among the other settings, which every trace watches.
_PLACE = "auto_parallel"
settings[_PLACE] = {}


def _known(function: str, key: str) -> str:
    key = "gradients_mean" if key == "mirror_mean" else key
    if key not in _KEYS:
        raise ValueError(
            f"For '{function}', the key must be one of {list(_KEYS)}, but got {key!r}."
        )
    return key


def set_auto_parallel_context(**kwargs: Any) -> None:
    """Set `parallel_mode`, `gradients_mean` or `parameter_broadcast`, before making the step."""
    changes = {}
    with originating(Origin("set_auto_parallel_context")):
        for given, value in kwargs.items():
            key = _known("set_auto_parallel_context", given)
            changes[key] = check.convert(key, value, _KEYS[key][0])
        if (mode := changes.get("parallel_mode")) in ParallelMode.MODE_LIST[2:]:
            check.refuse("parallel_mode", f"'stand_alone' or 'data_parallel', {_ONLY_DATA}", mode)
    settings[_PLACE] = settings[_PLACE] | changes
    note_mutation()


def get_auto_parallel_context(attr_key: str) -> Any:
    """What a key of `set_auto_parallel_context` is set to."""
    key, world = _known("get_auto_parallel_context", attr_key), ranks.groups.get(ranks.WORLD)
    size, rank = (world.size, world.rank) if world and world.is_open else (1, 0)
    default = {"device_num": size, "global_rank": rank}.get(key, _KEYS[key][1])
    return settings[_PLACE].get(key, copy.copy(default))


def reset_auto_parallel_context() -> None:
    """Give every key of `set_auto_parallel_context` its default."""
    settings[_PLACE] = {}
    note_mutation()


@check.arguments
def set_algo_parameters(
    *,
    fully_use_devices: bool = False,
    elementwise_op_strategy_follow: bool = False,
    enable_algo_approxi: bool = False,
    algo_approxi_epsilon: check.Real = 0.1,
    tensor_slice_align_enable: bool = False,
    tensor_slice_align_size: int = 16,
) -> None:
    """Does nothing: it tunes the search of AUTO_PARALLEL, which is refused."""


class _Context:
    """The same settings through methods, such as `get_device_num`."""

    _FUSION = "all_reduce_fusion_config"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, _, key = name.partition("_")
        key = self._FUSION if key == "all_reduce_fusion_split_indices" else key
        if verb == "get" and key in _KEYS:
            return lambda *group: get_auto_parallel_context(key)
        if verb == "set" and key in _KEYS:
            return lambda value, *group: set_auto_parallel_context(**{key: value})
        return exports.absent(f"{__name__}.auto_parallel_context()")(name)

    reset = staticmethod(reset_auto_parallel_context)


def auto_parallel_context() -> _Context:
    """An object with a `get_` and a `set_` method for each key of `set_auto_parallel_context`."""
    return _Context()


_get_device_num = _Context().get_device_num
_get_enable_parallel_optimizer = _Context().get_enable_parallel_optimizer
_get_global_rank = _Context().get_global_rank
_get_gradients_mean = _get_mirror_mean = _Context().get_gradients_mean
_get_parallel_mode = _Context().get_parallel_mode
_get_parameter_broadcast = _Context().get_parameter_broadcast
_get_pipeline_stages = _Context().get_pipeline_stages
