"""MindIR's protobuf messages, and the numbers that stand for types and options in them."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from sporule_runtime.dtypes import BFLOAT16, DType

# The fields that we use, as name=number:type. A star marks a repeated one.
_MESSAGES = {
    "Model": """
        ir_version=1:string producer_name=2:string model_version=5:string graph=7:Graph
        functions=8:Graph* little_endian=10:bool primitives=12:Primitive* mind_ir_version=13:int64
        user_info=14:Entry*
    """,
    "Entry": "key=1:string value=2:string",
    "Graph": """
        node=1:Node* name=2:string parameter=3:Tensor* input=5:ValueInfo* output=6:ValueInfo*
        map_parameter=10:bytes*
    """,
    "ValueInfo": "name=1:string tensor=2:Tensor* attr_info=5:Attribute",
    "Node": """
        input=1:string* output=2:string* name=3:string op_type=4:string attribute=5:Attribute*
        domain=7:string
    """,
    "Primitive": "name=1:string op_type=2:string attribute=3:Attribute* prim_type=5:int32",
    "Attribute": """
        name=1:string f=2:float i=3:int64 d=4:double s=5:bytes floats=8:float* doubles=9:double*
        ints=10:int64* strings=11:bytes* tensors=12:Tensor* type=16:int32 values=17:Attribute*
    """,
    "Tensor": """
        dims=1:int64* data_type=2:int32 name=7:string doc_string=8:string raw_data=9:bytes
        external_data=12:ExternalData ref_key=13:string compression_type=16:int32
    """,
    "ExternalData": "location=1:string offset=2:int64 length=3:int64",
}


def _model_class() -> Any:
    file, kinds = (
        descriptor_pb2.FileDescriptorProto(name="mindir"),
        descriptor_pb2.FieldDescriptorProto,
    )
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field in fields.split():
            title, number, kind = field.rstrip("*").replace("=", ":").split(":")
            label = kinds.LABEL_REPEATED if field.endswith("*") else kinds.LABEL_OPTIONAL
            typed: Any = (
                {"type_name": kind} if kind in _MESSAGES else {"type": f"TYPE_{kind.upper()}"}
            )
            message.field.add(name=title, number=int(number), label=label, **typed)
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


Model = _model_class()

# The newest version of MindSpore's format that we know, which is the one that we write.
MINDIR_VERSION = 3
# Our own files have this entry in `user_info`. The version goes up if a file comes to hold
# something that earlier releases would misread.
VERSION_KEY, VERSION = "sporule_format", 1
# The `doc_string` of a Parameter that is not trained. The format has no field for that.
FROZEN = "requires_grad=False"
# An attribute of `Identity` that stops the gradient, since MindSpore runs no `StopGradient`.
STOP = "stop_gradient"
# An attribute of `Depend(result, inputs)`. It names a function of the result's gradient, the result
# and the inputs, which gives a gradient or None for each input.
RULE = "gradient"
# What starts the `op_type` of a node that calls a primitive, a function or another node's result.
REFERENCE = "REF::"
# A `prim_type`. The first has its settings as attributes, and the second as its last inputs.
WITH_ATTRIBUTES, WITH_INPUTS = 1, 2
# The size of a dynamic axis, and the only size of a tensor whose rank is dynamic.
ANY_SIZE, ANY_RANK = -1, -2


class Kind(enum.IntEnum):
    """The `type` of an attribute."""

    FLOAT = 1
    INT64 = 7
    STRING = 8
    BOOL = 9
    DOUBLE = 11
    TENSORS = 19
    TUPLE = 20
    LIST = 21
    MEMORY_STATE = 23
    OUTPUT_STATE = 24
    NONE = 25


INTEGER_KINDS = frozenset({2, 3, 4, 5, 6, Kind.INT64, 12, 13})

# Each dtype, with its number in a tensor's `data_type`, and its number as an input of an op.
_DTYPES: list[tuple[Any, int, int]] = [
    (np.bool_, 9, 30),
    (np.int8, 3, 32),
    (np.int16, 5, 33),
    (np.int32, 6, 34),
    (np.int64, 7, 35),
    (np.uint8, 2, 37),
    (np.uint16, 4, 38),
    (np.uint32, 12, 39),
    (np.uint64, 13, 40),
    (np.float16, 10, 42),
    (np.float32, 1, 43),
    (np.float64, 11, 44),
    (BFLOAT16, 16, 45),
    (np.complex64, 14, 51),
    (np.complex128, 15, 52),
]
DATA_TYPES: dict[DType, int] = {np.dtype(dtype): number for dtype, number, _ in _DTYPES}
TYPE_IDS: dict[DType, int] = {np.dtype(dtype): number for dtype, _, number in _DTYPES}
# The format has two numbers for float64.
DTYPE_OF_DATA = {number: dtype for dtype, number in DATA_TYPES.items()} | {17: np.dtype(np.float64)}
DTYPE_OF_ID = {number: dtype for dtype, number in TYPE_IDS.items()}

# For each option that a file may hold as a number, the words that the numbers stand for.
OPTIONS = {
    name: dict(enumerate(words.split()))
    for name, words in {
        "approximate": "none tanh",
        "coordinate_transformation_mode": "asymmetric align_corners half_pixel",
        "data_format": "NCHW NHWC",
        "indexing": "ij xy",
        "interpolation_mode": "bilinear nearest bicubic",
        "norm": "backward forward ortho",
        "pad_mode": "pad same valid",
        "padding_mode": "zeros border reflection",
        "reduce": "none add multiply",
        "reduction": "sum mean none",
        "rounding_mode": "round trunc floor",
    }.items()
}
