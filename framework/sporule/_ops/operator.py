"""The entry of the op table. Both modes run its one body: a trace inlines it, and an eager call
compiles it alone and keeps the plan.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import typing
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sporule._core import check, trees
from sporule._core.dtypes import Type
from sporule._core.errors import bind, hide_frames, interruptible
from sporule._core.frames import users_line
from sporule._core.numbers import value_of
from sporule._core.plan import Plan, placeholder
from sporule._core.state import Versioned, note_mutation, process, state
from sporule._core.tensor import Encoded, Function, Tensor
from sporule._core.trace import Trace
from sporule._ops.dispatch import MOST_PLANS, ONLY_INT, plans, write_dispatch
from sporule._ops.generalization import general_plan, takes_sizes
from sporule._ops.inputs import (
    InputSpec,
    Role,
    Variable,
    kind_of_operand,
    lifted,
    public_annotation,
    role_of,
)
from sporule._ops.precision import conversion
from sporule._ops.promotion import common_dtype, would_narrow
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.primitives import cast, widen
from sporule_runtime import dtypes as element_types
from sporule_runtime.dtypes import FLOAT32, DType

# Type checkers do not see that a class can be hashed.
_once_per_class: Callable[[Function], Function] = functools.cache  # type: ignore[assignment]

_settled: dict[object, dict[str, Any]] = {}


class _Signature:
    """What `inspect` shows: the attributes for a class, and the inputs for an op."""

    def __get__(self, operator: Operator | None, kind: type[Operator]) -> inspect.Signature | None:
        if operator is None:
            signature, annotations = _attributes_of(kind)
            is_users = not kind.__module__.startswith("sporule.")
            return None if is_users else _public(signature, annotations)
        declared = inspect.signature(operator.__call__)
        if any(x.kind is x.VAR_POSITIONAL for x in declared.parameters.values()):
            inputs = _inputs_of(kind)[kind._supplied_inputs :]
            parameters = inspect.signature(operator.compute).parameters
            hints = typing.get_type_hints(kind.compute, include_extras=True)
            return _public(inspect.Signature([parameters[x.name] for x in inputs]), hints)
        return declared


class _Body:
    """Where `inspect` finds the source of an op. It must not take the class for a wrapper."""

    def __get__(self, operator: Operator | None, kind: type[Operator]) -> Callable[..., Any]:
        if operator is None:
            raise AttributeError("__wrapped__")
        return kind.compute


def _public(signature: inspect.Signature, annotations: dict[str, Any]) -> inspect.Signature:
    parameters = [
        x.replace(annotation=public_annotation(annotations[x.name]))
        for x in signature.parameters.values()
    ]
    result = annotations.get("return", inspect.Signature.empty)
    return inspect.Signature(parameters, return_annotation=public_annotation(result))


class Attributed:
    """What every op object has, users' own included: attributes, and hints that change nothing."""

    @property
    def attrs(self) -> dict[str, Any]:
        """A copy of the attributes, by name."""
        return {name: x for name, x in vars(self).items() if not name.startswith("_")}

    def add_prim_attr(self, name: str, value: Any) -> Self:
        """Set an attribute, and return the op."""
        setattr(self, name, value)
        return self

    def del_prim_attr(self, name: str) -> Self:
        """Remove an attribute that was added, and return the op."""
        vars(self).pop(name, None)
        note_mutation()
        return self

    def init_prim_io_names(self, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        """Set the attributes `input_names` and `output_names`."""
        self.add_prim_attr("input_names", inputs).add_prim_attr("output_names", outputs)

    def shard(self, in_strategy: Any = None, out_strategy: Any = None) -> Self:
        """Return the op. Each rank computes the whole of it."""
        return self

    def set_device(self, device_target: str) -> Self:
        """Return the op. It runs where the rest of its graph does."""
        return self

    def recompute(self, mode: bool = True) -> Self:
        """Return the op. The compiler chooses which results to store."""
        return self


@typing.dataclass_transform(eq_default=False)
class Operator(Versioned, Attributed):
    """Annotated attributes are the constructor's arguments, and `compute` is the body.

    `dtypes` limits the tensors that the op takes. With `views`, its results share the memory of
    its first input. With `wide`, the body gets 16-bit floats and integers as float32, and its
    float results are rounded once to the first input's type, if that is a float. `aliases` gives
    other keywords for its inputs, as in `"dim=axis"`.
    """

    _dtypes: ClassVar[Collection[DType]] = element_types.ALL
    _views: ClassVar[bool] = False
    _wide: ClassVar[bool] = False
    # Beside a tensor of these dtypes, a Python number is not narrowed. The result is instead.
    _keeps_numbers: ClassVar[Collection[DType]] = ()
    # Whether a Cell's `to_float` applies to the Parameters that it is given.
    _follows_precision: ClassVar[bool] = True
    # How many of the body's first inputs its own `__call__` supplies.
    _supplied_inputs: ClassVar[int] = 0
    _aliases: ClassVar[Mapping[str, str]] = {}
    _always_read: tuple[str, ...] = ("_key",)
    __signature__, __wrapped__ = _Signature(), _Body()
    if TYPE_CHECKING:
        _key: Any = None

    def __init_subclass__(
        cls,
        dtypes: Collection[DType] | None = None,
        views: bool = False,
        wide: bool = False,
        keeps_numbers: Collection[DType] = (),
        aliases: str = "",
    ) -> None:
        cls._dispatch = Operator._dispatch  # type: ignore[method-assign]
        if aliases:
            cls._aliases = dict(pair.split("=") for pair in aliases.split())
        elif "compute" in vars(cls):
            code = cls.compute.__code__
            names = code.co_varnames[: code.co_argcount]
            cls._aliases = {alias: name for alias, name in cls._aliases.items() if name in names}
        cls._keeps_numbers = keeps_numbers or cls._keeps_numbers
        cls._dtypes = dtypes or (element_types.ANY if views else cls._dtypes)
        cls._views, cls._wide = views or cls._views, wide or cls._wide

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Programs make their ops anew on each call, so checked attributes are remembered.
        request: object = type(self)
        if len(args) == 1 and not kwargs and _is_simple(args[0]):
            request = request, type(args[0]), args[0]
        elif args or kwargs:
            leaves: list[Any] = []
            request = request, *kwargs, trees.flatten((*args, *kwargs.values()), leaves)
            if leaves:
                self.__dict__.update(self._settle(args, kwargs))
                return
        settings = _settled.get(request)
        if settings is None:
            if len(_settled) >= MOST_PLANS:
                _settled.clear()
            try:
                settings = _settled[request] = self._settle(args, kwargs)
            except Exception as error:
                hide_frames(error)
                raise
        self.__dict__.update(settings)

    @classmethod
    def _settle(cls, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        signature, annotations = _attributes_of(cls)
        # A subclass in MindSpore's manner has no `compute`, and passes its name to its base.
        names = [*args, *kwargs.values()]
        if not (annotations or hasattr(cls, "compute")) and list(map(type, names)) == [str]:
            return {"_name": names[0], "_key": None}
        with originating(Origin(cls.__name__)):
            bound = _bind(signature, cls.__name__, args, kwargs)
            settings = {
                name: check.convert(name, x, annotations[name]) for name, x in bound.items()
            }
            draft = object.__new__(cls)
            vars(draft).update(settings)
            draft._validate()
        # A string remembers its hash, so a call need not walk the settings.
        return settings | {"_key": f"{cls.__qualname__}#{id(cls)}{settings}"}

    def _validate(self) -> None:
        """Check what the annotations of the attributes cannot say."""

    def __setattr__(self, name: str, value: Any) -> None:
        fields = _attributes_of(type(self))[1]
        if name in fields:
            current = {field: getattr(self, field) for field in fields}
            vars(self).update(self._settle((), current | {name: value}))
        else:
            super().__setattr__(name, value)
        note_mutation()

    @property
    def name(self) -> str:
        return vars(self).get("_name") or type(self).__name__.lstrip("_")

    def __repr__(self) -> str:
        fields = _attributes_of(type(self))[1]
        return f"{self.name}({', '.join(f'{name}={getattr(self, name)!r}' for name in fields)})"

    compute: ClassVar[Callable[..., Any]]

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return common_dtype(operands)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._dispatch(*args, **kwargs)
        except Exception as error:
            explain_error(self, error, args, kwargs)
            raise

    def _dispatch(self, *args: Any, **kwargs: Any) -> Any:
        """Replaces itself with the class's own, which `dispatch.py` writes at the first call."""
        kind = type(self)
        if not hasattr(kind, "compute"):
            raise NotImplementedError(f"{self.name} has no body. Define '__call__' in other ops.")
        function = write_dispatch(self.name, _inputs_of(kind), self._aliases, self._views)
        kind._dispatch = function  # type: ignore[method-assign]
        return function(self, *args, **kwargs)

    def _call_in_context(self, args: list[Any]) -> Any:
        """A call in a trace, or under mixed precision."""
        precision, state.precision = state.precision, None
        try:
            if precision and not self._views:
                args = _in_precision(self, precision, args)
            if (trace := state.trace) is None:
                return self._dispatch(*args)
            trace.note_op(place := users_line())
            result = self._apply(trace, args, Origin(self.name, *place, layer=trace.layer))
            return state.watcher(self, args, result) if state.watcher else result
        finally:
            state.precision = precision

    def _call_on_copies(self, args: list[Any]) -> Any:
        """A call that writes to memory which it also reads."""
        copies = [
            x if described.role is Role.VARIABLE else trees.map_tensors(lambda y: y.copy(), x)
            for described, x in zip(_inputs_of(type(self)), args)
        ]
        return self._dispatch(*copies)

    @interruptible
    def _plan(self, key: Hashable, args: list[Any]) -> Plan:
        """Trace the body alone. To find a NaN in the backward pass, it knows the caller's line."""
        inputs, leaves = _inputs_of(type(self)), list[Any]()
        structure = trees.flatten(args := list(map(lifted, inputs, args)), leaves, opens=Encoded)
        views = self._views and not isinstance(args[0], Encoded)
        stops_at_nan = process.options.stop_at_nan
        origin = Origin(self.name, *(users_line() if stops_at_nan else ("", 0)))

        attributes = _sized_attributes(type(self))

        def apply(trace: Trace, placeholders: list[Any]) -> Plan:
            op = self._resized(placeholders[len(inputs) :])
            return Plan(trace, op._apply(trace, placeholders, origin), views, is_op=True)

        plan = None
        if not stops_at_nan:
            given = [*args, *(getattr(self, x.name) for x in attributes)]
            family: Any = type(self) if attributes else self._key
            plan = general_plan(family, [*inputs, *attributes], given, apply)
        if plan is None:
            with (trace := Trace()).active():
                placeholders = [placeholder(trace, leaf) for leaf in leaves]
                plan = apply(trace, trees.unflatten(structure, iter(placeholders)))
        forms = ((x.shape, x.dtype) for x in leaves if isinstance(x, Tensor))
        return plans.keep(key, plan, (self._key, structure, *forms), plan.is_symbolic)

    def _resized(self, attributes: Sequence[Any]) -> Operator:
        """This op, with symbols for some of the sizes among its attributes."""
        if not attributes:
            return self
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        for (name, _, annotation, _), value in zip(_sized_attributes(type(self)), attributes):
            vars(twin)[name] = check.convert(name, value, annotation)
        return twin

    def _apply(self, trace: Trace, args: Sequence[Any], origin: Origin) -> Any:
        inputs = _inputs_of(type(self))
        with originating(origin):
            operands = {
                described.name: kind_of_operand(described.name, argument)
                for described, argument in zip(inputs, args)
                if described.role is Role.OPERAND and not (argument is None is described.default)
            }
            dtype = self._common_dtype(operands) if operands else element_types.BOOL
            if dtype in self._keeps_numbers and any(would_narrow(x, dtype) for x in args):
                wider = FLOAT32 if dtype in element_types.HALVES else element_types.INT64
                values = [self._convert(trace, *pair, wider) for pair in zip(inputs, args)]
                return trace.tensor(cast(self.compute(*values), dtype))
            values = [self._convert(trace, *pair, dtype) for pair in zip(inputs, args)]
            wrap = functools.partial(trace.view, args[0]) if self._views else trace.tensor
            if self._wide:
                return _map_values(wrap, self._compute_widely(inputs, values))
            return _map_values(wrap, self.compute(*values))

    def _compute_widely(self, inputs: Sequence[InputSpec], values: list[Any]) -> Any:
        dtypes = []
        for position, (described, value) in enumerate(zip(inputs, values)):
            if described.role in (Role.TENSOR, Role.OPERAND) and value is not None:
                dtypes.append(value.dtype)
                is_inexact = value.dtype in element_types.FLOATS | element_types.COMPLEX
                values[position] = widen(value) if is_inexact else cast(value, FLOAT32)
        result = self.compute(*values)
        if dtypes[0] not in element_types.HALVES:
            return result
        return _map_values(lambda x: cast(x, dtypes[0]) if x.dtype == FLOAT32 else x, result)

    def _convert(self, trace: Trace, described: InputSpec, argument: Any, dtype: DType) -> Any:
        name, role, annotation, _ = described

        def read(tensor: Any, allowed: Collection[DType] = self._dtypes) -> Value:
            value = trace.read(check.convert(name, tensor, Tensor))
            check.dtype(name, value.dtype, allowed)
            return value

        if argument is None and type(None) in typing.get_args(annotation):
            return None
        match role:
            case Role.TENSOR:
                return read(argument)
            case Role.UNCHECKED:
                return read(argument, element_types.ANY)
            case Role.INDICES:
                return read(argument, element_types.INTEGERS)
            case Role.TENSORS:
                tensors = check.convert(name, argument, Sequence[Tensor])
                return [read(tensor) for tensor in tensors or check.refuse(name, "not empty", "()")]
            case Role.VARIABLE:
                read(argument, element_types.ANY)
                return Variable(trace, argument)
            case Role.OPERAND:
                check.dtype(name, dtype, self._dtypes)
                if isinstance(argument, Tensor):
                    return cast(trace.read(argument), dtype)
                return value_of(argument, dtype)
            case Role.TREE:
                return trees.map_tensors(trace.read, argument)
        return check.convert(name, argument, annotation)


def _is_simple(attribute: Any) -> bool:
    """Whether its type and value tell it from any other, as those of an axis or a shape do."""
    kind = type(attribute)
    return kind in trees.PLAIN or (kind is tuple and ONLY_INT.issuperset(map(type, attribute)))


def explain_error(
    operator: Operator, error: Exception, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> None:
    """Hide our frames. If the arguments do not fit the op's inputs, say that in the op's name."""
    if isinstance(error, TypeError) and hasattr(operator, "compute"):
        renamed = {operator._aliases.get(name, name): x for name, x in kwargs.items()}
        try:
            bind(inspect.signature(operator.compute), operator.name, args, renamed)
        except TypeError as misfit:
            error.args = misfit.args
    hide_frames(error)


def _in_precision(operator: Operator, precision: Type, args: list[Any]) -> list[Any]:
    """The arguments as the op reads them under mixed precision."""
    convert = conversion(precision, operator, trees.tensors_in(args))
    return [
        x if role in (Role.VARIABLE, Role.STATIC) else trees.map_tensors(convert, x)
        for (_, role, *_), x in zip(_inputs_of(type(operator)), args)
    ]


def _map_values(function: Callable[[Value], Any], result: Any) -> Any:
    if isinstance(result, tuple | list):
        return tuple(_map_values(function, part) for part in result)
    return function(result) if isinstance(result, Value) else result


def _bind(
    signature: inspect.Signature, owner: str, args: Sequence[Any], kwargs: dict[str, Any]
) -> dict[str, Any]:
    bound = bind(signature, owner, args, kwargs)
    bound.apply_defaults()
    return dict(bound.arguments)


@_once_per_class
def _declared_by(kind: type) -> dict[str, Any]:
    """The annotations of a class's own public names.

    `get_type_hints` on each op would evaluate those of its bases anew, for a fifth of the import.
    """
    own = {name: x for name, x in inspect.get_annotations(kind).items() if not name.startswith("_")}
    if not own:
        return own
    alone = type(kind.__name__, (), {"__annotations__": own, "__module__": kind.__module__})
    return typing.get_type_hints(alone, include_extras=True)


@_once_per_class
def _attributes_of(kind: type) -> tuple[inspect.Signature, dict[str, Any]]:
    declared = {name: x for base in kind.__mro__[::-1] for name, x in _declared_by(base).items()}
    annotations = {name: x for name, x in declared.items() if typing.get_origin(x) is not ClassVar}
    manner, missing = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    fields = [inspect.Parameter(x, manner, default=getattr(kind, x, missing)) for x in annotations]
    return inspect.Signature(fields), annotations


@_once_per_class
def _sized_attributes(kind: type) -> list[InputSpec]:
    """All the attributes, as if they were inputs, of an op that has a size among them."""
    annotations = _attributes_of(kind)[1]
    if not any(map(takes_sizes, annotations.values())):
        return []
    return [InputSpec(name, Role.STATIC, x, None) for name, x in annotations.items()]


@_once_per_class
def _inputs_of(kind: type[Operator]) -> list[InputSpec]:
    annotations = typing.get_type_hints(kind.compute, include_extras=True)
    parameters = [
        x for x in inspect.signature(kind.compute).parameters.values() if x.name != "self"
    ]
    return [
        InputSpec(x.name, role_of(annotations[x.name]), annotations[x.name], x.default)
        for x in parameters
    ]


def fixed(size: Dim) -> int:
    """A size that a body needs as a number. A graph then serves that size alone."""
    assert state.trace is not None
    return int(state.trace.number(size))


def bit_length(size: Dim) -> int:
    """How many bits a size has. A graph then serves every size that has as many."""
    assert state.trace is not None
    number = state.trace.number(size)
    return next(bits for bits in itertools.count() if not number >= 1 << bits)
