"""What a Cell stores beside its Parameters, and how all of it is listed, loaded and converted."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from sporule._core import check, dtypes
from sporule._core.graph_breaks import GraphBreak
from sporule._core.parameter import Parameter
from sporule._core.quantized_tensor import QuantizedTensor
from sporule._core.state import Versioned, settings, state
from sporule._core.tensor import Tensor
from sporule.nn._hooks import Hook, HookHandle

_EXTRA = "_extra_state"
_INEXACT = (*dtypes.float_type, *dtypes.complex_type)


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class _Loading(OrderedDict[str, Any]):
    """A state being loaded. The changes wait here, by key, until all are known to fit."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__(given)
        self.changes: dict[str, Callable[[], Any]] = {}


class _Buffers(MutableMapping[str, Any]):
    """A Cell's buffers as a dict, which libraries read and change."""

    def __init__(self, cell: CellState) -> None:
        self._cell = cell

    def __getitem__(self, name: str) -> Any:
        if name not in self._cell._persists:
            raise KeyError(name)
        return vars(self._cell)[name]

    def __setitem__(self, name: str, tensor: Any) -> None:
        self._cell.register_buffer(name, tensor, self._cell._persists.get(name, True))

    def __delitem__(self, name: str) -> None:
        if name not in self._cell._persists:
            raise KeyError(name)
        delattr(self._cell, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cell._persists)

    def __len__(self) -> int:
        return len(self._cell._persists)


class CellState(Versioned):
    """The base of Cell."""

    # Each buffer is an attribute. This has their names, and whether the state holds them.
    _persists: Mapping[str, bool] = {}
    _state_hooks: tuple[Hook, ...] = ()
    if TYPE_CHECKING:
        cls_name: Any
        cells_and_names: Any
        _cells: Any
        _params: Any

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add an attribute that is state but not a weight. `state_dict` has it if `persistent`."""
        if not isinstance(name, str):
            raise TypeError(f"A buffer's name must be a str, but got {check.describe(name)}.")
        if not name or "." in name:
            raise KeyError(f"A buffer's name must not be empty or hold a dot, but got {name!r}.")
        if name not in self._persists and hasattr(self, name):
            raise KeyError(f"{name!r} is already an attribute that is not a buffer.")
        self._check_buffer(name, tensor)
        if self._persists.get(name) != persistent:
            self._persists = {**self._persists, name: bool(persistent)}
        # Assigning a Parameter would make it a weight.
        setattr(self, name, None)
        vars(self)[name] = tensor

    def _check_buffer(self, name: str, tensor: Any) -> None:
        if not (tensor is None or isinstance(tensor, Tensor)):
            found = check.describe(tensor)
            raise TypeError(f"The buffer {name!r} must be a Tensor or None, but got {found}.")

    def _forget_buffer(self, name: str) -> None:
        if name in self._persists:
            self._persists = {key: x for key, x in self._persists.items() if key != name}

    @property
    def _buffers(self) -> _Buffers:
        return _Buffers(self)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Each buffer with the path to it. Without `recurse`, the children's are left out."""
        seen: set[int] = set()
        for path, cell in self._paths(prefix) if recurse else [(prefix, self)]:
            for name, buffer in cell._buffers.items():
                if buffer is not None and not (remove_duplicate and id(buffer) in seen):
                    seen.add(id(buffer))
                    yield f"{path}.{name}" if path else name, buffer

    def _paths(self, path: str = "") -> Iterator[tuple[str, CellState]]:
        """This Cell and those inside it, under every path that leads to them."""
        yield path, self
        for name, cell in self._cells.items():
            yield from cell._paths(f"{path}.{name}" if path else name)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_sub_cell(self, target: str) -> Any:
        """The Cell at a path such as "encoder.layers.0". The empty path gives this one."""
        cell = self
        for name in target.split(".") if target else ():
            if not isinstance(child := getattr(cell, name, None), CellState):
                raise AttributeError(f"{cell.cls_name} has no child Cell named {name!r}.")
            cell = child
        return cell

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a path such as "norm.count"."""
        path, _, name = target.rpartition(".")
        if name not in (cell := self.get_sub_cell(path))._persists:
            raise AttributeError(f"{cell.cls_name} has no buffer named {name!r}.")
        return getattr(cell, name)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Convert the float and complex Parameters and buffers, here and in every Cell inside.

        Takes `(device, dtype, non_blocking)`, `(dtype, non_blocking)` or `(tensor, non_blocking)`.
        Tensors go to the context's device when it needs them, so naming a device moves nothing.
        """
        if args and isinstance(args[0], dtypes.Type | Tensor):
            args = None, *args
        if "tensor" in kwargs:
            kwargs["dtype"] = kwargs.pop("tensor")
        dtype = _requested_dtype(*args, **kwargs)
        if dtype is None:
            return self
        if state.trace is not None:
            raise GraphBreak("it changes the type of a Cell's Parameters")
        # A buffer that several Cells share stays shared.
        converted = functools.cache(lambda x: x.astype(dtype))
        retyped, kept = functools.cache(lambda x: x._reading_as(dtype.numpy)), set[int]()
        for _, cell in self.cells_and_names():
            for name, x in list(vars(cell).items()):
                if isinstance(x, QuantizedTensor):
                    kept.update(map(id, x._stored))
                    setattr(cell, name, retyped(x))
            for name, x in [*cell._params.items(), *cell._buffers.items()]:
                if x is None or x.dtype is dtype or x.dtype not in _INEXACT or id(x) in kept:
                    continue
                if isinstance(x, Parameter):
                    x._hold_copy(x.astype(dtype).asnumpy())
                else:
                    setattr(cell, name, converted(x))
        return self

    def get_extra_state(self) -> Any:
        """A subclass may define this, to give `state_dict` any object to hold."""
        raise RuntimeError(f"{self.cls_name} does not define 'get_extra_state'.")

    def set_extra_state(self, state: Any) -> None:
        """A subclass may define this, to be given what `get_extra_state` gave."""
        raise RuntimeError(f"{self.cls_name} does not define 'set_extra_state'.")

    def _shared_parameters(self) -> tuple[Parameter, ...]:
        """Parameters that are saved and loaded with this Cell, though another owns them."""
        return ()

    def _own_state(self) -> dict[str, Tensor]:
        buffers = {name: x for name, x in self._buffers.items() if self._persists[name]}
        own = {x.name: x for x in self._shared_parameters()} | self._params | buffers
        return {name: x for name, x in own.items() if x is not None}

    def _run_state_hooks(self, kind: str, *args: Any) -> None:
        for hook in self._state_hooks:
            if hook.kind == kind:
                hook.function(self, *args)

    def state_dict(
        self, *, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> OrderedDict[str, Any]:
        """The Parameters and persistent buffers themselves, under each path that leads to them."""
        found = OrderedDict() if destination is None else destination
        self._run_state_hooks("before saving", prefix, keep_vars)
        found.update((prefix + name, tensor) for name, tensor in self._own_state().items())
        if type(self).get_extra_state is not CellState.get_extra_state:
            found[prefix + _EXTRA] = self.get_extra_state()
        for name, cell in self._cells.items():
            cell.state_dict(destination=found, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        self._run_state_hooks("after saving", found, prefix, {})
        return found

    def _load_from_state_dict(
        self,
        state_dict: _Loading,
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Find this Cell's own values. Libraries override it to adapt the keys first."""
        lists = missing_keys, unexpected_keys, error_msgs
        self._run_state_hooks("before loading", state_dict, prefix, local_metadata, strict, *lists)
        targets: dict[str, Tensor | None] = {**self._own_state()}
        if type(self).set_extra_state is not CellState.set_extra_state:
            targets[_EXTRA] = None
        for name, target in targets.items():
            if (key := prefix + name) not in state_dict:
                missing_keys.append(key)
            elif target is None:
                state_dict.changes[key] = functools.partial(self.set_extra_state, state_dict[key])
            else:
                if (value := Tensor(state_dict[key])).shape != target.shape:
                    error_msgs.append(f"{key!r} has the shape {value.shape} and not {target.shape}")
                elif getattr(target, "_is_constant", False) and value.tolist() != target.tolist():
                    error_msgs.append(f"{key!r} is {value.tolist()} and not {target.tolist()}")
                write = target.set_data if isinstance(target, Parameter) else target.assign_value
                state_dict.changes[key] = functools.partial(write, value)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True
    ) -> _IncompatibleKeys:
        """Copy values into the Parameters and buffers. If one does not fit, none changes.

        Gives the paths that are missing and those that are unexpected, which `strict` refuses.
        """
        given, keys, errors = _Loading(state_dict), _IncompatibleKeys([], []), list[str]()
        cells = list(self._paths())
        for path, cell in cells:
            cell._load_from_state_dict(given, path and f"{path}.", {}, strict, *keys, errors)
        keys.unexpected_keys.extend(key for key in given if key not in given.changes)

        def refuse_faults(is_strict: bool) -> None:
            kinds = zip(("missing", "unexpected"), keys)
            if faults := [f"{kind} {x}" for kind, x in kinds if x and is_strict] + errors:
                raise RuntimeError(f"The state does not fit {self.cls_name}: {'; '.join(faults)}.")

        # A hook that runs afterwards may excuse some keys.
        is_hooked = any(x.kind == "after loading" for _, cell in cells for x in cell._state_hooks)
        refuse_faults(strict and not is_hooked)
        for change in given.changes.values():
            change()
        for _, cell in reversed(cells):
            cell._run_state_hooks("after loading", keys)
        refuse_faults(strict)
        return keys

    def register_state_dict_pre_hook(self, hook: Any) -> HookHandle:
        """`hook(cell, prefix, keep_vars)` runs before `state_dict` reads this Cell."""
        return HookHandle(self, Hook("before saving", hook), among="_state_hooks")

    def register_state_dict_post_hook(self, hook: Any) -> HookHandle:
        """`hook(cell, state_dict, prefix, local_metadata)` may change what `state_dict` gives."""
        return HookHandle(self, Hook("after saving", hook), among="_state_hooks")

    def register_load_state_dict_pre_hook(self, hook: Any) -> HookHandle:
        """`hook(cell, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys,
        error_msgs)` may change a copy of the state before this Cell's part of it is read.
        """
        return HookHandle(self, Hook("before loading", hook), among="_state_hooks")

    def register_load_state_dict_post_hook(self, hook: Any) -> HookHandle:
        """`hook(cell, incompatible_keys)` runs after loading, and may change those two lists."""
        return HookHandle(self, Hook("after loading", hook), among="_state_hooks")


def _requested_dtype(
    device: str | None = None, dtype: Any = None, non_blocking: bool = False
) -> dtypes.Type | None:
    allowed = dict.fromkeys(["CPU", settings["device_target"]])
    if device is not None and str(device).partition(":")[0].upper() not in allowed:
        raise ValueError(f"For 'to', 'device' must be one of {list(allowed)}, but got {device!r}.")
    dtype = dtype.dtype if isinstance(dtype, Tensor) else dtype
    if dtype is not None and dtype not in _INEXACT:
        raise TypeError(f"For 'to', 'dtype' must be a float or complex dtype, but got {dtype!r}.")
    return dtype
