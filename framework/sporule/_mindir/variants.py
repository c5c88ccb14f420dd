"""The ops that MindSpore has only inside its graphs, in terms of the op table's functions.

Its `mint` functions and most methods of Tensor become these. Each takes its inputs in a file's
order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sporule import mint, ops
from sporule._core.tensor import Tensor
from sporule._mindir.python_values import require_few
from sporule._ops import table
from sporule.mint.nn import functional

# For each namespace of the table: a function, and the ops that have its arguments in its order.
_SPELLINGS = {
    "mint": """
        acos:AcosExt acosh:AcoshExt add:AddExt,AddScalar addbmm:Addbmm addcdiv:AddcdivExt
        addcmul:AddcmulExt addmm:Addmm addmv:Addmv any:Any,AnyExt arange:Arange argmax:ArgMaxExt
        argmin:ArgMinExt argsort:ArgSort asin:AsinExt asinh:AsinhExt atan2:Atan2Ext atan:AtanExt
        baddbmm:Baddbmm bincount:BincountExt bitwise_and:BitwiseAndScalar,BitwiseAndTensor
        bitwise_not:BitwiseNot bitwise_or:BitwiseOrScalar,BitwiseOrTensor
        bitwise_xor:BitwiseXorScalar,BitwiseXorTensor bmm:BatchMatMulExt
        broadcast_to:BroadcastToView chunk:Chunk,ChunkView clamp:ClampScalar,ClampTensor
        clone:Clone,Contiguous,Copy,TensorMove count_nonzero:CountNonZero cummin:CumminExt
        cumsum:CumsumExt diag:DiagExt div:DivMod,DivMods,Divs dot:Dot eq:EqScalar exp2:Exp2
        flatten:FlattenExt floor_divide:FloorDivScalar fmod:FmodScalar,FmodTensor frac:Frac
        full:FillScalar,FillTensor full_like:FullLike greater_equal:GreaterEqualScalar
        histc:HistcExt index_add:IndexAddExt index_select:IndexSelect inverse:MatrixInverseExt
        isneginf:IsNegInf kthvalue:Kthvalue lerp:LerpScalar less:LessScalar linspace:LinSpaceExt
        log10:Log10 log2:Log2 logaddexp2:LogAddExp2 logaddexp:LogAddExp logsumexp:LogSumExp
        matmul:MatMulExt max:Max,MaxDim mean:MeanExt median:MedianDim,MedianExt min:Min,MinDim mm:Mm
        mul:Muls mv:Mv nansum:Nansum narrow:Narrow,NarrowView norm:Norm ones_like:OnesLikeExt
        outer:Outer permute:TransposeView pow:PowScalarTensor,PowTensorScalar prod:ProdExt
        remainder:RemainderScalarTensor,RemainderTensorScalar,RemainderTensorTensor
        repeat_interleave:RepeatInterleaveInt,RepeatInterleaveTensor reshape:View
        scatter_add:ScatterAddExt select:SelectExtView sort:SortExt
        split:SplitWithSize,SplitWithSizeView stack:StackExt std:Std std_mean:StdMean
        sub:SubExt,SubScalar sum:SumExt t:TExt take:Take topk:TopkExt trace:TraceExt
        transpose:TransposeExtView tril:TrilExt unsqueeze:ExpandDimsView var:Var var_mean:VarMean
        where:SelectV2 xlogy:XLogYScalarOther,XLogYScalarSelf zeros_like:ZerosLikeExt
    """,
    "mint.linalg": "vector_norm:LinalgVectorNorm",
    "mint.nn.functional": """
        adaptive_avg_pool1d:AdaptiveAvgPool1D adaptive_avg_pool2d:AdaptiveAvgPool2DExt
        adaptive_avg_pool3d:AdaptiveAvgPool3DExt avg_pool1d:AvgPool1D avg_pool2d:AvgPool2D
        avg_pool3d:AvgPool3DExt conv1d:Conv1DExt conv2d:Conv2DExt conv3d:Conv3DExt
        conv_transpose2d:ConvTranspose2D elu:EluExt embedding:Embedding fold:Col2ImExt gelu:GeluExt
        hardtanh:Hardtanh kl_div:KLDiv l1_loss:L1LossExt leaky_relu:LeakyReLUExt
        log_softmax:LogSoftmaxExt mish:MishExt mse_loss:MSELossExt pixel_shuffle:PixelShuffle
        selu:SeLUExt softplus:SoftplusExt threshold:Threshold unfold:Im2ColExt
    """,
    "ops": """
        diagonal:Diagonal,DiagonalView masked_fill:MaskedFillScalar one_hot:OneHotExt rank:Rank
        rms_norm:RmsNorm scalar_to_tensor:ScalarToTensor size:Size stop_gradient:StopGradient
    """,
    "Tensor": """
        add_:InplaceAddExt,InplaceAddsExt clamp_:InplaceClampScalar,InplaceClampTensor
        copy_:InplaceCopy div_:InplaceDiv,InplaceDivMod,InplaceDivMods,InplaceDivs
        expand_as:ExpandAs fill_:InplaceFillScalar,InplaceFillTensor
        floor_divide_:InplaceFloorDivide,InplaceFloorDivides index_put_:InplaceIndexPut
        masked_fill_:InplaceMaskedFillScalar,InplaceMaskedFillTensor masked_scatter:MaskedScatter
        mul_:InplaceMul,InplaceMuls new_full:NewFull new_ones:NewOnes new_zeros:NewZeros
        remainder_:InplaceRemainderTensorScalar,InplaceRemainderTensorTensor
        sub_:InplaceSubExt,InplaceSubScalar type_as:TypeAs view_as:ViewAs zero_:InplaceZero
    """,
}


def _first_of_several(function: Callable[..., Any]) -> Callable[..., Any]:
    """MindSpore's op also gives statistics, which only its own gradient op reads."""
    return lambda *inputs: (function(*inputs),)


def _padding(mode: str) -> Callable[..., Any]:
    return lambda x, sides, value=None: functional.pad(x, sides, mode, value)


def _resizing(mode: str) -> Callable[..., Any]:
    return lambda x, size, scales, align_corners=None: functional.interpolate(
        x, size, scales, mode, align_corners
    )


def _batch_norm(x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *settings: Any) -> Any:
    return functional.batch_norm(x, mean, variance, weight, bias, *settings)


def _max_pool(x: Tensor, *settings: Any) -> Any:
    kernel, stride, padding, dilation, ceil_mode, _index_type = settings
    return functional.max_pool2d(x, kernel, stride, padding, dilation, ceil_mode, True)


def _scatter_elements(x: Tensor, indices: Tensor, updates: Tensor, axis: int, reduce: str) -> Any:
    return ops.tensor_scatter_elements(x, indices, updates, axis, reduce)


def _search_sorted(row: Tensor, values: Tensor, sorter: Any, dtype: Any, right: bool) -> Any:
    return mint.searchsorted(row, values, right=right, sorter=sorter).to(dtype)


def _slice(x: Tensor, axis: int, *bounds: int) -> Any:
    return x[(slice(None),) * range(x.ndim)[axis] + (slice(*bounds),)]


def _split(x: Tensor, size: int, axis: int) -> Any:
    require_few(x.shape[axis] // max(size, 1))
    return mint.split(x, size, axis)


def _unbind(x: Tensor, axis: int) -> Any:
    require_few(x.shape[axis])
    return mint.unbind(x, axis)


_ADAPTED: dict[str, Callable[..., Any]] = {
    "BatchNormExt": _first_of_several(_batch_norm),
    "GroupNorm": _first_of_several(functional.group_norm),
    "LayerNormExt": _first_of_several(functional.layer_norm),
    "LogSigmoid": _first_of_several(functional.logsigmoid),
    "ConstantPadND": _padding("constant"),
    "ReflectionPad1D ReflectionPad2D ReflectionPad3D": _padding("reflect"),
    "ReplicationPad1D ReplicationPad2D ReplicationPad3D": _padding("replicate"),
    "UpsampleNearest1D UpsampleNearest2D": _resizing("nearest"),
    "UpsampleLinear1D": _resizing("linear"),
    "UpsampleBilinear2D": _resizing("bilinear"),
    "UpsampleBicubic2D": _resizing("bicubic"),
    "MaxPoolWithIndices MaxPoolWithMask": _max_pool,
    "EinsumExt": lambda equation, operands: mint.einsum(equation, *operands),
    "Index": lambda x, indices: x[tuple(indices)],
    "InplaceReLU": functional.relu_,
    "Repeat": lambda x, counts: mint.tile(x, tuple(counts)),
    "ScalarCast": lambda x, dtype: ops.scalar_cast(x, dtype),
    "SearchSorted": _search_sorted,
    "SliceExt SliceExtView": _slice,
    "SplitTensor SplitTensorView": _split,
    "TensorScatterElements": _scatter_elements,
    "TensorToTuple": lambda x: ops.TensorToTuple()(x),
    "TupleToTensor ListToTensor": lambda items, dtype=None: Tensor(items, dtype),
    "UnstackExtView": _unbind,
}
VARIANTS: dict[str, Callable[..., Any]] = {
    name: table.spellings[f"{namespace}.{function}"].member
    for namespace, pairs in _SPELLINGS.items()
    for function, _, names in (pair.partition(":") for pair in pairs.split())
    for name in names.split(",")
} | {name: function for names, function in _ADAPTED.items() for name in names.split()}
