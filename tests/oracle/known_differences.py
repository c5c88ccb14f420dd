"""The disagreements with MindSpore 2.10 on the CPU that docs/differences.md covers."""

import re

FIRST_RESULT_ALONE = {"LayerNorm", "BatchNorm", "SoftmaxCrossEntropyWithLogits"}

_IN_PLACE = r"\.(add|sub|mul|div|floor_divide|remainder|exp)_"

# For each subject of that page, patterns for a record's name, for the kind of disagreement, and
# for a part of the case's description, which starts with its dtype.
KNOWN = {
    "Calls that MindSpore refuses": [(".*", "refused", "")],
    "The kind of error": [
        (".*", "RuntimeError", ""),
        (".select", "ValueError", ""),
        ("split", "TypeError", "-1"),
        # MindSpore first objects to the type of another argument.
        ("hinge_embedding_loss|MultiMarginLoss|matrix_norm|fold", "TypeError", ""),
    ],
    "Calls with no answer": [
        ("MatrixInverse|Reshape|ReduceMax|ReduceMin", "accepted", ""),
        ("nn.SoftmaxCrossEntropyWithLogits", "accepted", "sparse"),
        ("nll_loss|cross_entropy", "a crash", ""),
        ("gaussian_nll_loss|bucketize|LSTM", "accepted", ""),
    ],
    "Methods that work in place": [(_IN_PLACE, "values 1|accepted", "")],
    "Signs of singular vectors": [("Svd|svd", "values [12]|gradients 0", "^(?!.*uv': False)")],
    "The order of eigenvalues": [("eig|eigvals", "values [01]", "")],
    "Batches and broadcasting that MindSpore misreads": [
        ("CholeskyInverse", "values 0", r"shape=\[2, ., .\]"),
        ("pinv", "(values|gradients) 0 form", r"shape=\[2, 3, 3\]"),
        ("Cross", "(values|gradients) 0", r"\[1, 3\]"),
        ("mint.nn.functional.binary_cross_entropy", "(values|gradients) 0", r"\[19\]\)"),
    ],
    "A shift by a type's width or more": [("LeftShift", "values 0", "")],
    "`x.choose`": [(".choose", "(values|gradients) 0", "^float32")],
    "`addbmm` of integers": [("addbmm", "values 0 form", "^int32")],
    "Running log-sums of nothing": [
        ("logcumsumexp", "values 0", "-inf"),
        ("CumulativeLogsumexp", "values 0", "exclusive"),
    ],
    "`L2NormalizeGrad`": [("ops.operations._grad_ops.L2NormalizeGrad", "values 0", "")],
    "The last two results of `ops.LSTM`": [("LSTM", "values [34] form", "")],
    "Ties in `TopK`": [("TopK", "values 1", "^int32")],
    "Integer division by zero, and powers that overflow": [
        ("RealDiv|TruncateDiv|FloorDiv|FloorMod|Mod|Pow|div", "values 0", "^int32"),
        (".floor_divide_|.remainder_", "values 0", "^int32"),
    ],
    "`l1_loss` of integers": [("l1_loss", "values 0 form", "^int32")],
    "Results that MindSpore leaves at zero": [
        ("BatchNorm", "values [1-4] zero", ""),
        ("Adam|AdamWeightDecay", "values [0-2] zero", ""),
        ("ApplyRMSProp|ApplyCenteredRMSProp", "values 0 zero", ""),
        ("FusedSparse(Adam|LazyAdam|Ftrl|ProximalAdagrad)", "values [12] zero", ""),
        ("Median", "values 1 zero", "global_median"),
    ],
    "Gradients that MindSpore leaves at zero": [
        ("KLDivLoss|(Sigmoid|Softmax)CrossEntropyWithLogits|NLLLoss", "gradients 1 zero", ""),
        ("BinaryCrossEntropy|BCEWithLogitsLoss", "gradients [23] zero", ""),
        ("batch_norm", "gradients [12] zero", ""),
        ("BatchNorm", "gradients [34] zero", ""),
        ("MatrixDiagV3|MatrixDiagPartV3", "gradients 1 zero", ""),
        ("Fill|LinSpace|OneHot|InplaceUpdateV2", "gradients . zero", ""),
        ("mint.nn.functional.binary_cross_entropy", "gradients 2 zero", ""),
        ("Xdivy", "gradients 0 zero", r"\(0, 0\)"),
    ],
    "Gradients that are not the slope": [
        ("SeLU|numpy.rot90|SoftmaxCrossEntropyWithLogits", "gradients 0", ""),
        ("Mod|TensorScatter(Update|Mul|Div|Elements)|IndexPut|CholeskySolve", "gradients 1", ""),
        ("L2Normalize", "gradients 0", "-0.002"),
        ("EmbeddingLookup", "gradients 0 form", ""),
        ("SparseSoftmaxCrossEntropyWithLogits", "gradients 0 form", "is_grad"),
    ],
    "`ReduceSum` with `skip_mode`": [("ReduceSum", "values 0", "skip_mode")],
    "A product of no elements": [("ReduceProd", "values 0", r"\[0, ")],
    "`ReduceAny` of integers": [("ReduceAny", "values 0", "^int32")],
    "Padding in a max pool of integers": [("nn.MaxPool2d|max_pool3d", "values [01]", "^int32")],
    "A fractional max pool of negative integers": [
        ("FractionalMaxPoolWithFixedKsize", "values [01]", "^int32")
    ],
    "`nn.ClipByNorm` with an `axis`": [("nn.ClipByNorm", "values 0|gradients .", "axis")],
    "`ROIAlign` with a `sample_num` of 0": [("ROIAlign", "values 0", "sample_num': 0")],
    "Bicubic interpolation": [
        ("interpolate|nn.Upsample", "(values|gradients) 0 nearly", "bicubic")
    ],
    "`epsilon` in `ApplyRMSProp` and `SparseApplyAdagradV2`": [
        ("ApplyRMSProp", "values [13] nearly", ""),
        ("SparseApplyAdagradV2", "values [02]", ""),
    ],
    "`l1` in FTRL and `ApplyAdagradDA`": [("ApplyFtrl|ApplyAdagradDA", "values [01]", "")],
}


def subject_of(name, kind, description):
    """The subject that covers this disagreement, or None."""
    for subject, patterns in KNOWN.items():
        for names, kinds, part in patterns:
            is_named = re.fullmatch(names, name) and re.fullmatch(kinds, kind)
            if is_named and re.search(part, description):
                return subject
    return None
