"""The entry of the op table. Both modes run its one body: a trace inlines it, and an eager call
compiles it alone and keeps the plan.
"""

from __future__ import annotations

import enum
import functools
import inspect
import typing
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

from sporule import _check as check
from sporule._errors import bind, hide_frames, interruptible
from sporule._tracing import trees
from sporule._tracing.memo import Memo
from sporule._tracing.plan import Plan, stand_in
from sporule._tracing.scalar import MUTABLE, kind_of, value_of
from sporule._tracing.state import Observed, note_mutation, process, state, users_line
from sporule._tracing.trace import Trace
from sporule.common._tensor import Function, Tensor, memory_of, method
from sporule.ops._precision import conversion
from sporule.ops._promotion import common_dtype, would_narrow
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.primitives import cast, widen, with_gradient
from sporule_runtime import dtypes as element_types
from sporule_runtime.dtypes import FLOAT32, DType
from sporule_runtime.memory import Form, overlap

# Type checkers do not see that a class can be hashed.
_once_per_class: Callable[[Function], Function] = functools.cache  # type: ignore[assignment]

_MOST_PLANS = 20_000
_plans = Memo[Plan](1000, _MOST_PLANS)
# Those of the commonest calls again: no tensor is nested, and none is written to.
_plain_plans = Memo[Plan](1000, _MOST_PLANS)
_ONLY_INT, _NUMBERS = frozenset({int}), frozenset({int, float})
_settled: dict[object, dict[str, Any]] = {}
# The keywords of MindSpore's second signatures, and those that the bodies use.
_SYNONYMS = {
    "dim": "axis",
    "keepdim": "keepdims",
    "correction": "ddof",
    "split_size": "split_size_or_sections",
}


def forget_plans() -> None:
    _plans.clear()
    _plain_plans.clear()


class Role(enum.Enum):
    """How an input reaches the body."""

    TENSOR = enum.auto()
    OPERAND = enum.auto()
    INDICES = enum.auto()
    UNCHECKED = enum.auto()
    TENSORS = enum.auto()
    VARIABLE = enum.auto()
    # Nested tuples and slices, in which tensors become values and all else stays as it is.
    TREE = enum.auto()
    # Plain Python, checked by its annotation. The plan is for this value alone.
    STATIC = enum.auto()


# A tensor or a number. An op's operands are converted to one dtype.
Operand = Annotated[Value, Role.OPERAND]
# A tensor of integers, whatever the op's other dtypes.
Indices = Annotated[Value, Role.INDICES]
# A tensor whose dtype is the body's to check or to convert.
Unchecked = Annotated[Value, Role.UNCHECKED]
Tree = Annotated[Any, Role.TREE]


class Variable:
    """An input that the op may overwrite."""

    def __init__(self, trace: Trace, tensor: Tensor) -> None:
        self._trace, self._tensor = trace, tensor

    @property
    def value(self) -> Value:
        return self._trace.read(self._tensor)

    def assign(self, value: Value) -> None:
        self._trace.write(self._tensor, value)

    def update(self, value: Value) -> None:
        """Assign as state is assigned: a gradient passes on to the old contents."""
        self.assign(with_gradient(_unchanged, value, self.value))


def _unchanged(grad: Value, *others: Value) -> list[Value]:
    return [grad]


class _Input(NamedTuple):
    name: str
    role: Role
    annotation: Any
    default: Any


def _role_of(annotation: Any) -> Role:
    parts = typing.get_args(annotation)
    if len(parts) == 2 and parts[1] is type(None):
        return _role_of(parts[0])
    if typing.get_origin(annotation) is Annotated and isinstance(parts[-1], Role):
        return parts[-1]
    roles = {Value: Role.TENSOR, Sequence[Value]: Role.TENSORS}
    return Role.VARIABLE if annotation is Variable else roles.get(annotation, Role.STATIC)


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
class Operator(Observed, Attributed):
    """Annotated attributes are the constructor's arguments, and `compute` is the body.

    `dtypes` limits the tensors that the op takes. With `views`, its results share the memory of
    its first input. With `wide`, the body gets 16-bit floats and integers as float32, and its
    float results are rounded once to the first input's type, if that is a float.
    """

    _dtypes: ClassVar[Collection[DType]] = element_types.ALL
    _views: ClassVar[bool] = False
    _wide: ClassVar[bool] = False
    # Beside a tensor of these dtypes, a Python number is not narrowed. The result is instead.
    _keeps_numbers: ClassVar[Collection[DType]] = ()
    # Whether a Cell's `to_float` applies to the Parameters that it is given.
    _follows_precision: ClassVar[bool] = True
    _always_read = ("_key",)
    if TYPE_CHECKING:
        _key: Any = None

    def __init_subclass__(
        cls,
        dtypes: Collection[DType] | None = None,
        views: bool = False,
        wide: bool = False,
        keeps_numbers: Collection[DType] = (),
    ) -> None:
        cls._keeps_numbers = keeps_numbers or cls._keeps_numbers
        cls._dtypes = dtypes or (element_types.ANY if views else cls._dtypes)
        cls._views, cls._wide = views or cls._views, wide or cls._wide

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Programs make their ops anew on each call, so checked attributes are remembered.
        request: object = type(self)
        if args or kwargs:
            leaves: list[Any] = []
            request = request, *kwargs, trees.flatten((*args, *kwargs.values()), leaves)
            if leaves:
                self.__dict__.update(self._settle(args, kwargs))
                return
        settings = _settled.get(request)
        if settings is None:
            if len(_settled) >= _MOST_PLANS:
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
        return type(self).__name__.lstrip("_")

    def __repr__(self) -> str:
        fields = _attributes_of(type(self))[1]
        return f"{self.name}({', '.join(f'{name}={getattr(self, name)!r}' for name in fields)})"

    compute: ClassVar[Callable[..., Any]]

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return common_dtype(operands)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            if kwargs or state.trace is not None or state.precision:
                return self._call(args, kwargs)
            # The short way, for an eager call whose tensors are not nested.
            key: object = self._key
            arrays, position = [], -1
            for argument in args:
                position += 1
                if isinstance(argument, Tensor):
                    array = argument._array or memory_of(argument)
                    key = key, array.form
                    arrays.append(array)
                elif (
                    (kind := type(argument)) in _NUMBERS
                    and not self._views
                    and position in _operands_of(type(self))
                ):
                    key = key, kind
                    arrays.append(memory_of(trees.number_input(argument, kind)))
                elif kind is int or (kind is tuple and _ONLY_INT.issuperset(map(type, argument))):
                    key = key, argument, None
                else:
                    leaves: list[Any] = []
                    key = key, trees.flatten(argument, leaves)
                    if leaves:
                        return self._call(args, kwargs)
            plan = _plain_plans.get(key)
            return self._call(args, kwargs, key, len(arrays)) if plan is None else plan.run(arrays)
        except Exception as error:
            hide_frames(error)
            raise

    def _call(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        plain_key: object = None,
        count: int = 0,
    ) -> Any:
        """The plan is kept under `plain_key` too, if it takes the caller's `count` arrays."""
        inputs = _inputs_of(type(self))
        if kwargs or len(args) != len(inputs):
            args = self._complete(inputs, args, kwargs)
        if state.precision and not self._views:
            args = _in_precision(self, inputs, args)
        trace = state.trace
        if trace is not None:
            place = users_line()
            trace.note_op(place)
            return self._apply(trace, args, Origin(self.name, *place, layer=trace.layer))
        key, tensors, origin = list[Any]([self._key]), list[Tensor](), None
        if process.options.stop_at_nan:
            # A plan for each line, so that the backward pass can name it too.
            plain_key, origin = None, Origin(self.name, *users_line())
            key.append(origin)
        for described, argument in zip(inputs, args):
            if isinstance(argument, Tensor) and described.role is not Role.STATIC:
                key.append((argument._array or memory_of(argument)).form)
                tensors.append(argument)
            elif described.role is Role.OPERAND and type(argument) in (int, float):
                key.append(type(argument))
                tensors.append(trees.number_input(argument, type(argument)))
            else:
                leaves: list[Any] = []
                key.append(trees.flatten(_lifted(described, argument), leaves))
                plain_key = None if leaves or isinstance(argument, Tensor) else plain_key
                for tensor in map(trees.as_input, leaves):
                    key.append(memory_of(tensor).form)
                    tensors.append(tensor)
        plan = _plans.get(tuple(key))
        if plan is None:
            plan = self._plan(inputs, args, origin or Origin(self.name))
            _plans.keep(tuple(key), plan, _likeness(key))
        if plain_key and len(tensors) == count and not plan.graph.updates:
            _plain_plans.keep(plain_key, plan, _likeness(key))
        if plan.graph.updates and _writes_reach_reads(tensors, plan.graph.updates):
            copies = [
                x
                if described.role is Role.VARIABLE
                else trees.map_tensors(lambda item: item.copy(), x)
                for described, x in zip(inputs, args)
            ]
            return Operator.__call__(self, *copies)
        return plan(tensors)

    def _complete(
        self, inputs: Sequence[_Input], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, ...]:
        defaults = [described.default for described in inputs[len(args) :]]
        if defaults and not kwargs and defaults[0] is not inspect.Parameter.empty:
            return (*args, *defaults)
        signature = inspect.signature(self.compute)
        for other, ours in _SYNONYMS.items():
            if other in kwargs and ours in signature.parameters and ours not in kwargs:
                kwargs = {ours if name == other else name: x for name, x in kwargs.items()}
        return tuple(_bind(signature, self.name, args, kwargs).values())

    @interruptible
    def _plan(self, inputs: Sequence[_Input], args: Sequence[Any], origin: Origin) -> Plan:
        leaves: list[Any] = []
        lifted = [_lifted(described, argument) for described, argument in zip(inputs, args)]
        structure, trace = trees.flatten(lifted, leaves), Trace()
        with trace.active():
            stand_ins = trees.unflatten(structure, iter([stand_in(trace, x) for x in leaves]))
            return Plan(trace, self._apply(trace, stand_ins, origin), self._views)

    def _apply(self, trace: Trace, args: Sequence[Any], origin: Origin) -> Any:
        inputs = _inputs_of(type(self))
        with originating(origin):
            operands = {
                described.name: _kind_of_operand(described.name, argument)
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

    def _compute_widely(self, inputs: Sequence[_Input], values: list[Any]) -> Any:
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

    def _convert(self, trace: Trace, described: _Input, argument: Any, dtype: DType) -> Any:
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


def _likeness(key: Sequence[Any]) -> Hashable:
    return tuple((x.shape, x.dtype) if isinstance(x, Form) else x for x in key)


def _kind_of_operand(name: str, argument: Any) -> DType | type:
    if isinstance(argument, Tensor):
        return argument.dtype.numpy
    return kind_of(argument) or check.refuse(
        name, "a Tensor or a number", check.describe(argument), TypeError
    )


def _lifted(described: _Input, argument: Any) -> Any:
    """An eager argument as its plan takes it: numbers are inputs, and static tensors are data."""
    role = described.role
    if role is Role.OPERAND:
        kind = kind_of(argument)
        return argument if kind is None else MUTABLE[kind](argument)
    if role is not Role.STATIC:
        return argument
    if isinstance(argument, Tensor):
        argument = check.lone_integer(argument, described.annotation)
    return trees.as_plain(argument)


def _writes_reach_reads(tensors: list[Tensor], updates: Sequence[int]) -> bool:
    read = [memory_of(x) for position, x in enumerate(tensors) if position not in updates]
    return any(overlap(memory_of(tensors[position]), x) for position in updates for x in read)


def _in_precision(
    operator: Operator, inputs: Sequence[_Input], args: tuple[Any, ...]
) -> tuple[Any, ...]:
    """The arguments as the op reads them under mixed precision."""
    precision, state.precision = state.precision, None
    try:
        kept = [role in (Role.VARIABLE, Role.STATIC) for _, role, *_ in inputs]
        convert = conversion(precision, operator, trees.tensors_in(args))
        return tuple(x if stays else trees.map_tensors(convert, x) for stays, x in zip(kept, args))
    finally:
        state.precision = precision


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
def _attributes_of(kind: type) -> tuple[inspect.Signature, dict[str, Any]]:
    annotations = {
        name: annotation
        for name, annotation in typing.get_type_hints(kind, include_extras=True).items()
        if not name.startswith("_") and typing.get_origin(annotation) is not ClassVar
    }
    manner, missing = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    fields = [inspect.Parameter(x, manner, default=getattr(kind, x, missing)) for x in annotations]
    return inspect.Signature(fields), annotations


@_once_per_class
def _inputs_of(kind: type[Operator]) -> list[_Input]:
    annotations = typing.get_type_hints(kind.compute, include_extras=True)
    parameters = [
        x for x in inspect.signature(kind.compute).parameters.values() if x.name != "self"
    ]
    return [
        _Input(x.name, _role_of(annotations[x.name]), annotations[x.name], x.default)
        for x in parameters
    ]


@_once_per_class
def _operands_of(kind: type[Operator]) -> set[int]:
    return {position for position, x in enumerate(_inputs_of(kind)) if x.role is Role.OPERAND}


def function_of(operator: Operator, *methods: str) -> Callable[..., Tensor]:
    """The op as a plain function, which is also each of these methods of Tensor."""

    call = operator.__call__

    def function(*args: Any, **kwargs: Any) -> Tensor:
        try:
            return call(*args, **kwargs)
        except Exception as error:
            hide_frames(error)
            raise

    function.__module__ = type(operator).__module__
    function.__doc__, function.__name__ = operator.__doc__, operator.name
    vars(function)["_operator"] = operator
    return method(*methods)(function) if methods else function


def binary_method(
    operator: Operator, otherwise: Callable[[Tensor, Any], Any]
) -> Callable[[Tensor, Any], Any]:
    """`otherwise`, but two tensors that the op has met before go straight to their plan."""
    key = operator._key

    def forward(self: Tensor, other: Any) -> Any:
        if isinstance(other, Tensor) and state.trace is None and not state.precision:
            left, right = self._array, other._array
            if left and right and (plan := _plain_plans.get(((key, left.form), right.form))):
                return plan.run([left, right])
        try:
            return otherwise(self, other)
        except Exception as error:
            hide_frames(error)
            raise

    return forward


def entry(
    dtypes: Collection[DType] | None = None, methods: str = "", **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an op that has no class, from its body. Another body may call it with values."""

    def define(body: Callable[..., Any]) -> Callable[..., Any]:
        members = {"compute": staticmethod(body), "__module__": body.__module__}
        operator = type(f"_{body.__name__}", (Operator,), members, dtypes=dtypes, **options)()

        call = operator.__call__

        @functools.wraps(body)
        def function(*args: Any, **kwargs: Any) -> Any:
            try:
                return (body if args and type(args[0]) is Value else call)(*args, **kwargs)
            except Exception as error:
                hide_frames(error)
                raise

        vars(function)["_operator"] = operator
        return method(*methods.split())(function) if methods else function

    return define


def fixed(size: Dim) -> int:
    """A size that a body needs as a number. A graph then serves that size alone."""
    assert state.trace is not None
    return int(state.trace.number(size))
