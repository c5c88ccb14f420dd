"""The Cell: a network or a layer, which owns Parameters and other Cells."""

from __future__ import annotations

import inspect
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from sporule._core import check, dtypes
from sporule._core.errors import hide_frames
from sporule._core.graph_breaks import GraphBreak
from sporule._core.parameter import UNNAMED, Parameter, ParameterTuple
from sporule._core.quantized_tensor import QuantizedTensor
from sporule._core.state import note_mutation, state, wants_graph
from sporule._jit.api import JitConfig
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled, with_entry
from sporule._jit.signatures import by_position_and_name
from sporule.nn._cell_state import CellState
from sporule.nn._hooks import Hook, HookHandle, run_wrapped
from sporule.nn._layer_paths import name_layer
from sporule_runtime.dtypes import FLOATS

_PRECISION_FLAGS = {"fp16": dtypes.float16, "bf16": dtypes.bfloat16, "fp32": dtypes.float32}


def _is_constructing() -> bool:
    frame: Any = sys._getframe()
    while frame is not None and frame.f_code is not Cell.__call__.__code__:
        frame = frame.f_back
    return frame is not None


def _call_as_graph(cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The graph is a trace of `Cell.__call__`, which inside a trace goes on to `construct`."""
    for argument in args:
        if isinstance(argument, np.ndarray):
            raise TypeError(
                f"For '{cell.cls_name}', an input must be a Tensor, a number or a container of "
                f"them, but got {check.describe(argument)}. Wrap it in Tensor()."
            )
    traces = cell.__dict__.get("_traces") or GraphCache.of(cell)
    return call_compiled(traces, Cell.__call__, (cell, *args), kwargs, cell._declared_inputs, 1)


class Cell(CellState):
    """The base class of every layer and network, as `Module` is in PyTorch.

    A subclass calls `super().__init__()`, assigns its Parameters and child Cells to attributes, and
    defines its computation in `construct`. Calling the Cell runs `construct`. In GRAPH_MODE the
    first call traces it, and later calls run the compiled graph.

    A new Cell is not in training mode. Call `set_train()` to make dropout and batch normalisation
    train.

    Args:
        auto_prefix: Whether to put an attribute's name before the names of the Parameters of the
            child that is assigned to it, as in "dense.weight". Checkpoints use these names.
        flags: Attributes to set, as `add_flags` sets them.
    """

    training = False
    requires_grad = False
    # MindSpore names a Cell's graphs by this. Here the guards tell them apart.
    phase = "train"
    jit_config_dict: Mapping[str, Any] = {}
    _hooks: tuple[Hook, ...] = ()
    _recomputes = False
    # A container does not know its own name, so those of its late children may repeat.
    _has_guessed_names = False
    # The types that its float inputs and its float results are converted to.
    _precision: dtypes.Type | None = None
    _result_precision: dtypes.Type | None = None
    _always_read = ("construct", "_hooks", "_recomputes", "_precision", "_result_precision")
    _auto_prefix: bool
    _flags: dict[str, Any]
    _member_names: dict[str, tuple[str, ...]]
    _described_inputs: tuple[Any, ...] | None = None
    _declared_inputs: dict[int | str, Any] | None = None

    def __init__(self, auto_prefix: bool = True, flags: dict[str, Any] | None = None) -> None:
        vars(self).update(_auto_prefix=auto_prefix, _flags={}, _member_names={})
        self.add_flags(**flags or {})

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        """The computation, which a subclass defines. Call the Cell rather than this method."""
        raise AttributeError(f"{self.cls_name} must define the method 'construct'.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            if wants_graph():
                return _call_as_graph(self, args, kwargs)
            is_wrapped = self._precision or self._hooks or self._recomputes
            if is_wrapped or state.trace is not None or hasattr(self, "bprop"):
                return run_wrapped(self, args, kwargs)
            return self.construct(*args, **kwargs)
        except Exception as error:
            name_layer(self, error)
            hide_frames(error)
            raise

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(getattr(type(self), name, None), property):
            super().__setattr__(name, value)
            return
        attributes = vars(self)
        old = attributes.get(name)
        if name in self._persists:
            if isinstance(value, Cell | Parameter):
                self._forget_buffer(name)
            else:
                self._check_buffer(name, value)
            old = None
        if isinstance(old, Parameter) and value is not None:
            if value is old:
                return
            if not isinstance(value, Parameter) or _is_constructing():
                old.set_data(value)
                return
        if isinstance(value, Cell | Parameter | ParameterTuple):
            if "_auto_prefix" not in attributes:
                raise AttributeError(
                    f"{self.cls_name} must call Cell.__init__ before it sets '{name}'."
                )
            self._adopt(name, value)
        self._drop_quantized(name)
        if isinstance(value, QuantizedTensor):
            attributes.update(value._attributes(name))
        super().__setattr__(name, value)
        note_mutation()

    def __delattr__(self, name: str) -> None:
        self._drop_quantized(name)
        super().__delattr__(name)
        self._forget_buffer(name)
        note_mutation()

    def _drop_quantized(self, name: str) -> None:
        """The Parameters behind a quantised weight go when it does."""
        old = vars(self).get(name)
        for attribute in old._attributes(name) if isinstance(old, QuantizedTensor) else ():
            vars(self).pop(attribute, None)

    def _adopt(self, name: str, part: Cell | Parameter | ParameterTuple) -> None:
        if isinstance(part, Cell):
            if self._auto_prefix:
                part.update_parameters_name(f"{name}.")
        elif isinstance(part, Parameter):
            if part.name == UNNAMED:
                part.name = name
        else:
            taken = sum(key.startswith(f"{UNNAMED}$") for key in self._params)
            for number, member in enumerate((x for x in part if x.name == UNNAMED), taken):
                member.name = f"{UNNAMED}${number}"
            # Members are known here by the names that they have now, whatever a parent adds.
            others = {
                key: x
                for key, x in self._params.items()
                if key not in self._member_names.get(name, ())
            }
            for member in part:
                if others.setdefault(member.name, member) is not member:
                    raise ValueError(f"{self.cls_name} has two Parameters named '{member.name}'.")
            self._member_names = self._member_names | {name: tuple(x.name for x in part)}

    @property
    def cls_name(self) -> str:
        """The name of this Cell's class."""
        return type(self).__name__

    @property
    def _cells(self) -> OrderedDict[str, Cell]:
        return OrderedDict((name, x) for name, x in vars(self).items() if isinstance(x, Cell))

    @property
    def _params(self) -> OrderedDict[str, Parameter]:
        found: OrderedDict[str, Parameter] = OrderedDict()
        for name, part in vars(self).items():
            if isinstance(part, Parameter) and name not in self._persists:
                found[name] = part
            elif isinstance(part, ParameterTuple):
                found.update(zip(self._member_names[name], part))
        return found

    def insert_child_to_cell(self, child_name: str, child_cell: Cell) -> None:
        """Add a child, whose Parameters keep their names."""
        if not isinstance(child_cell, Cell):
            raise TypeError(f"'child_cell' must be a Cell, but got {check.describe(child_cell)}.")
        if not isinstance(child_name, str):
            raise TypeError(f"'child_name' must be a str, but got {check.describe(child_name)}.")
        if not isinstance(getattr(self, child_name, child_cell), Cell):
            raise KeyError(f"{child_name!r} is already an attribute that is not a Cell.")
        if not child_name or "." in child_name:
            raise KeyError(
                f"A child's name must not be empty or hold a dot, but got {child_name!r}."
            )
        vars(self)[child_name] = child_cell
        note_mutation()

    def name_cells(self) -> OrderedDict[str, Cell]:
        """The children, each under its first name."""
        names = {id(cell): name for name, cell in reversed(self._cells.items())}
        return OrderedDict((name, x) for name, x in self._cells.items() if names[id(x)] == name)

    def cells(self) -> list[Cell]:
        """The direct children, once each."""
        return list(self.name_cells().values())

    def cells_and_names(
        self, cells: set[Cell] | None = None, name_prefix: str = ""
    ) -> Iterator[tuple[str, Cell]]:
        """This Cell and every Cell inside it, once each, with the path to it."""
        seen = set() if cells is None else cells
        if self not in seen:
            seen.add(self)
            yield name_prefix, self
            for name, cell in self._cells.items():
                yield from cell.cells_and_names(
                    seen, f"{name_prefix}.{name}" if name_prefix else name
                )

    def parameters_and_names(
        self, name_prefix: str = "", expand: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each Parameter once, with the path to it, which need not be its own name."""
        seen: set[int] = set()
        for path, cell in (
            self.cells_and_names(None, name_prefix) if expand else [(name_prefix, self)]
        ):
            for name, parameter in cell._params.items():
                if id(parameter) not in seen:
                    seen.add(id(parameter))
                    yield f"{path}.{name}" if path else name, parameter

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        """Each Parameter once. Without `expand`, the children's are left out."""
        found = [parameter for _, parameter in self.parameters_and_names(expand=expand)]
        if len({parameter.name for parameter in found}) < len(found):
            self._deduplicate_names()
        return iter(found)

    def _deduplicate_names(self) -> None:
        """Rename the Parameters whose guessed names clash.

        MindSpore does this at the first call, but by then a checkpoint may have been loaded.
        """
        for _, cell in self.cells_and_names():
            if cell._auto_prefix and any(x._has_guessed_names for _, x in cell.cells_and_names()):
                names = [parameter.name for _, parameter in cell.parameters_and_names()]
                if len(set(names)) < len(names):
                    cell.update_parameters_name()

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The Parameters whose `requires_grad` is set."""
        return [parameter for parameter in self.get_parameters(recurse) if parameter.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The Parameters whose `requires_grad` is not set."""
        return [x for x in self.get_parameters(recurse) if not x.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        """The Parameters under their own names, as a checkpoint has them."""
        return OrderedDict(
            (parameter.name, parameter) for parameter in self.get_parameters(recurse)
        )

    def _stored_parameters(self) -> list[Parameter]:
        borrowed = [x for _, cell in self.cells_and_names() for x in cell._shared_parameters()]
        return list({id(x): x for x in (*self.get_parameters(), *borrowed)}.values())

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        """Rename each Parameter to `prefix` and then its path from this Cell."""
        for path, parameter in list(self.parameters_and_names(expand=recurse)):
            parameter.name = prefix + path

    def init_parameters_data(self, auto_parallel_mode: bool = False) -> dict[Parameter, Parameter]:
        """Parameters get their values when they are made, so there is nothing left to do."""
        return {}

    @check.arguments
    def set_train(self, mode: bool = True) -> Self:
        """Set `training`, which dropout and batch norm read, here and in every Cell inside."""
        for _, cell in self.cells_and_names():
            cell.training = mode
        return self

    @check.arguments
    def to_float(self, dst_type: dtypes.Type) -> Self:
        """Compute in this type, here and in the children. The Parameters stay as they are."""
        check.dtype("dst_type", dst_type.numpy, FLOATS)
        for _, cell in self.cells_and_names():
            cell._precision = dst_type
        return self

    def set_broadcast_flag(self, mode: bool = True) -> Self:
        """Record the flag. It has no effect: set `parameter_broadcast` to start ranks alike."""
        return self.add_flags_recursive(broadcast_flag=mode)

    def set_comm_fusion(self, fusion_type: int, recurse: bool = True) -> Self:
        """Does nothing: it is a hint about which gradients to send together."""
        return self

    def apply(self, fn: Callable[[Cell], Any]) -> Self:
        """Call a function on each child, from the innermost out, and then on this Cell."""
        for cell in self.cells():
            cell.apply(fn)
        fn(self)
        return self

    def insert_param_to_cell(self, param_name: str, param: Parameter, *unused: Any) -> None:
        """Add or replace a Parameter."""
        setattr(self, param_name, param)

    def set_grad(self, requires_grad: bool = True) -> Self:
        """Record `requires_grad`. It has no effect, because any Cell can be differentiated."""
        self.requires_grad = requires_grad
        return self

    def add_flags(self, **flags: Any) -> Self:
        """Set attributes. `fp16`, `bf16` and `fp32` act as `to_float` does, on this Cell."""
        self._flags = self._flags | flags
        for name, flag in flags.items():
            setattr(self, name, flag)
            if flag is True and name in _PRECISION_FLAGS:
                self._precision = _PRECISION_FLAGS[name]
        return self

    def add_flags_recursive(self, **flags: Any) -> Self:
        """`add_flags`, here and in every Cell inside."""
        for _, cell in self.cells_and_names():
            cell.add_flags(**flags)
        return self

    def get_flags(self) -> dict[str, Any]:
        """What `add_flags` has set."""
        return self._flags

    def recompute(self, **kwargs: Any) -> None:
        """Save memory: a gradient keeps this Cell's inputs, and computes the rest again."""
        self._recomputes = True

    def register_forward_pre_hook(
        self, hook_fn: Any, *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookHandle:
        """`hook_fn(cell, inputs)` runs before `construct`, and may return other inputs."""
        return HookHandle(self, Hook("before", hook_fn, with_kwargs), prepend)

    def register_forward_hook(
        self,
        hook_fn: Any,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookHandle:
        """`hook_fn(cell, inputs, output)` runs after `construct`, and may return another output."""
        return HookHandle(self, Hook("after", hook_fn, with_kwargs, always_call), prepend)

    def register_backward_hook(self, hook_fn: Any) -> HookHandle:
        """`hook_fn(cell, grad_input, grad_output)` may return other gradients for the inputs."""
        return HookHandle(self, Hook("backward", hook_fn))

    def register_backward_pre_hook(self, hook_fn: Any) -> HookHandle:
        """`hook_fn(cell, grad_output)` may return other gradients for the outputs."""
        return HookHandle(self, Hook("before backward", hook_fn))

    def set_inputs(self, *inputs: Any, **kwargs: Any) -> None:
        """Describe the arguments. One graph then serves any size where a shape has None."""
        names = list(inspect.signature(self.construct).parameters)
        if unknown := set(kwargs) - set(names):
            raise ValueError(f"For 'set_inputs', 'construct' has no argument {min(unknown)!r}.")
        self._described_inputs = (*inputs, *kwargs.values())
        self._declared_inputs = by_position_and_name(dict(enumerate(inputs)) | kwargs, names)
        vars(self).pop("_traces", None)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Make the graph that GRAPH_MODE would run for these arguments, without running it."""
        call = GraphCache.of(self), Cell.__call__, (self, *args), kwargs, self._declared_inputs, 1
        try:
            with_entry(lambda entry, tensors: entry.plan.executable, *call)
        except GraphBreak as refusal:
            raise RuntimeError(f"{refusal} So {self.cls_name} cannot be compiled.") from None

    def set_jit_config(self, jit_config: JitConfig | Mapping[str, Any]) -> None:
        """Record the options in `jit_config_dict`. There is one level of optimisation."""
        options = jit_config.jit_config_dict if isinstance(jit_config, JitConfig) else jit_config
        if not isinstance(options, Mapping):
            found = check.describe(jit_config)
            raise TypeError(f"For 'set_jit_config', a JitConfig is needed, but got {found}.")
        self.jit_config_dict = dict(options)

    def shard(self, in_strategy: Any, out_strategy: Any = None, parameter_plan: Any = None) -> Self:
        """Return the Cell. Each rank computes the whole of it."""
        return self

    def get_inputs(self) -> tuple[Any, ...] | None:
        """What `set_inputs` was last given, or None."""
        return self._described_inputs

    @property
    def compile_cache(self) -> set[int]:
        """One entry for each graph that this Cell holds."""
        return set(map(id, GraphCache.of(self).plans()))

    def extend_repr(self) -> str:
        """What `repr` shows before the children. A subclass may describe its settings here."""
        return ""

    def __repr__(self) -> str:
        settings = self.extend_repr()
        lines = [settings] if settings else []
        children = [f"({name}): {cell!r}" for name, cell in self._cells.items()]
        if not children:
            return f"{self.cls_name}({''.join(lines)})"
        body = "\n".join(lines + children).replace("\n", "\n  ")
        return f"{self.cls_name}(\n  {body}\n)"
