"""Process-wide settings: the mode, the device, the number of threads, and aids to debugging."""

from typing import Annotated, Any, Literal, NamedTuple

from sporule._core import check, exports
from sporule._core.errors import suggestion
from sporule._core.state import GRAPH_MODE, PYNATIVE_MODE, note_mutation, process, settings
from sporule.parallel import (
    ParallelMode,
    get_auto_parallel_context,
    reset_auto_parallel_context,
    set_auto_parallel_context,
)
from sporule_compiler.ir.scope import Origin, originating
from sporule_runtime import pool
from sporule_runtime.cuda.choice import choose_gpu

__all__ = [
    "COMPATIBLE",
    "GRAPH_MODE",
    "LAX",
    "PYNATIVE_MODE",
    "STRICT",
    "ParallelMode",
    "get_auto_parallel_context",
    "get_context",
    "get_current_device",
    "reset_auto_parallel_context",
    "set_auto_parallel_context",
    "set_context",
    "set_deterministic",
    "set_device",
]

# The values of `jit_syntax_level`.
STRICT, COMPATIBLE, LAX = range(3)

_MODE = check.Limit("GRAPH_MODE or PYNATIVE_MODE", lambda mode: mode in (GRAPH_MODE, PYNATIVE_MODE))
_THREADS = check.Limit(f"in [1, {pool.MOST_THREADS}]", lambda count: 0 < count <= pool.MOST_THREADS)

_KEYS: dict[str, Any] = {
    "mode": Annotated[int, _MODE],
    "device_target": Literal["CPU", "GPU", "Ascend"],
    "device_id": Annotated[int, check.NOT_NEGATIVE],
    "runtime_num_threads": Annotated[int, _THREADS],
    "save_graphs": bool | int,
    "save_graphs_path": str,
    "stop_at_nan": bool,
    "use_winograd": bool,
    "pynative_synchronize": bool,
    "gpu_config": dict,
}
# The keys of `gpu_config` that have an effect, with the products that each is for.
_TF32_KEYS = {"matmul_allow_tf32": "matmul", "conv_allow_tf32": "convolution"}
# Accepted so that programs run, and read back as set. None of them changes a result.
_WITHOUT_EFFECT: dict[str, tuple[Any, Any]] = {
    "enable_graph_kernel": (bool, False),
    "graph_kernel_flags": (str, ""),
    "check_bprop": (bool, False),
    "reserve_class_name_in_scope": (bool, True),
    "max_call_depth": (check.Count, 1000),
    "max_device_memory": (str, "1024GB"),
    "mempool_block_size": (str, "1GB"),
    "variable_memory_max_size": (str, "0"),
    "enable_reduce_precision": (bool, True),
    "op_timeout": (int, 900),
    "print_file_path": (str, ""),
    "enable_auto_mixed_precision": (bool, False),
    "auto_tune_mode": (str, "NO_TUNE"),
    "ascend_config": (dict, {}),
    "jit_config": (dict, {}),
    "jit_syntax_level": (int, 2),
    "deterministic": (Literal["ON", "OFF"], "ON"),
    "enable_compile_cache": (bool, True),
    "compile_cache_path": (str, ""),
}
_KEYS |= {key: annotation for key, (annotation, _) in _WITHOUT_EFFECT.items()}
settings.update({key: default for key, (_, default) in _WITHOUT_EFFECT.items()})
settings.update(pynative_synchronize=False, gpu_config={})


def _require_known(function: str, key: str) -> None:
    if key not in _KEYS:
        raise ValueError(
            f"For '{function}', the key must be one of {list(_KEYS)}, but got {key!r}."
            + suggestion(key, _KEYS)
        )


def set_context(**kwargs: Any) -> None:
    """Set the mode, the device or the number of threads. A refused call changes nothing.

    With `stop_at_nan`, the first op to give a NaN raises FloatingPointError. With `save_graphs`,
    each new graph is written under `save_graphs_path` as it stands after each pass. Without
    `use_winograd`, every convolution is a plain sum of products. `gpu_config` may set
    `matmul_allow_tf32` and `conv_allow_tf32`. With `pynative_synchronize`, a GPU reports a bad
    index at the call, and not at the next read.
    """
    changes = {}
    with originating(Origin("set_context")):
        for key, value in kwargs.items():
            _require_known("set_context", key)
            changes[key] = check.convert(key, value, _KEYS[key])
        device = changes.get("device_target", "CPU")
        if device == "Ascend":
            check.refuse("device_target", "'CPU' or 'GPU', as Sporule has no Ascend code", device)
        for key in _TF32_KEYS:
            check.convert(key, changes.get("gpu_config", {}).get(key, False), bool)
    chosen = settings | changes
    gpu = process.options.device
    if changes.keys() & {"device_target", "device_id"}:
        gpu = choose_gpu(chosen["device_id"]) if chosen["device_target"] == "GPU" else None
        changes["device_id"] = chosen["device_id"] or (gpu.ordinal if gpu else 0)
    if "runtime_num_threads" in changes:
        pool.set_thread_count(changes.pop("runtime_num_threads"))
    if gpu:
        gpu.is_blocking = chosen["pynative_synchronize"]
    allowed = [kind for key, kind in _TF32_KEYS.items() if gpu and chosen["gpu_config"].get(key)]
    process.options = process.options._replace(
        device=gpu,
        use_winograd=chosen["use_winograd"],
        stop_at_nan=chosen["stop_at_nan"],
        tf32=frozenset(allowed),
    )
    settings.update(changes)
    process.context = object()
    note_mutation()


def set_device(device_target: str, device_id: int | None = None) -> None:
    """`set_context`, for the device alone."""
    set_context(device_target=device_target, device_id=device_id or 0)


class _Device(NamedTuple):
    device_target: str
    device_id: int


def get_current_device() -> _Device:
    """The pair of `device_target` and `device_id`."""
    return _Device(settings["device_target"], settings["device_id"])


@check.arguments
def set_deterministic(deterministic: bool) -> None:
    """Set the context's `deterministic`, which changes no result."""
    set_context(deterministic="ON" if deterministic else "OFF")


def get_context(attr_key: str) -> Any:
    """What a key of `set_context` is set to."""
    _require_known("get_context", attr_key)
    return pool.thread_count() if attr_key == "runtime_num_threads" else settings[attr_key]


__getattr__ = exports.absent(__name__)
