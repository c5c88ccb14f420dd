"""Values and gradients at infinities, at NaN, and where squares overflow or vanish."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import sporule
from sporule import Tensor, nn, ops

from .harness import WAYS, run

pytestmark = pytest.mark.parametrize("way", WAYS[:2])


def with_gradients(function, way, *arrays):
    return run(sporule.value_and_grad(function, tuple(range(len(arrays)))), arrays, way)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "gated", [ops.gelu, ops.GeLU(), ops.silu, ops.mish, ops.hardswish, ops.fast_gelu]
)
def test_a_gated_activation_is_relu_far_from_zero(gated, dtype, way):
    x = np.array([-inf, -3e38, -1e20, -9e3, 9e3, 1e20, 3e38, inf, nan], dtype)
    value, slope = with_gradients(lambda x: gated(x), way, x)
    assert_array_equal(value, np.maximum(x, 0))
    assert_array_equal(slope, [0, 0, 0, 0, 1, 1, 1, 1, nan])


def test_other_activations_have_their_limits(way):
    x = np.float32([-inf, 1e5, inf])
    value, slope = with_gradients(lambda x: ops.softsign(x), way, x)
    assert_allclose(value, [-1, 1e5 / (1e5 + 1), 1], rtol=1e-6)
    assert_allclose(slope, [0, (1e5 + 1) ** -2, 0], rtol=1e-6)
    assert_array_equal(run(lambda x: ops.leaky_relu(x, 0), [x], way)[0], [0, 1e5, inf])
    *_, for_weight = with_gradients(ops.prelu, way, np.float32([-2, inf]), np.float32([0.5]))
    assert for_weight == -2


def test_slopes_whose_squares_are_out_of_range(way):
    y, x = np.float32([0, 3e-25, 3e20, 1, nan]), np.float32([0, 4e-25, -4e20, inf, 1])
    _, for_y, for_x = with_gradients(ops.atan2, way, y, x)
    assert_allclose(for_y, [0, 0.16e25, -0.16e-20, 0, nan], rtol=1e-6)
    assert_allclose(for_x, [0, -0.12e25, -0.12e-20, 0, nan], rtol=1e-6)
    _, slope = with_gradients(lambda x: x.asinh() + x.acosh(), way, np.float32([1e20]))
    assert_allclose(slope, 2e-20, rtol=1e-6)
    assert run(ops.hypot, [np.float32([nan]), np.float32([-inf])], way)[0] == inf
    assert with_gradients(ops.fmod, way, np.float32([2]), np.float32([inf]))[2] == 0


def cofactors(matrix):
    size = range(len(matrix))
    minors = [[np.delete(np.delete(matrix, i, 0), j, 1) for j in size] for i in size]
    return np.linalg.det(minors) * (-1) ** np.add.outer(size, size)


def test_the_determinant_of_a_singular_matrix_has_a_slope(way):
    rank_two = np.array([[1.0, 2, 3], [2, 4, 6], [1, 0, 5]])
    stack = np.float32([rank_two, np.ones((3, 3)), rank_two + np.eye(3), np.eye(3) * 1e-18])
    _, slope = with_gradients(lambda x: ops.det(x), way, stack)
    for found, matrix in zip(slope, stack.astype(float)):
        assert_allclose(found, cofactors(matrix), atol=1e-5 * matrix.max() ** 2)
    turned = rank_two * [1, 1j, 2 - 1j]
    _, slope = with_gradients(lambda x: ops.det(x).real(), way, turned)
    assert_allclose(slope, cofactors(turned).conj(), atol=1e-12)


def test_the_determinant_has_a_second_derivative(way):
    matrix, direction = np.random.default_rng(0).normal(size=(2, 3, 3))
    slope = sporule.grad(lambda x: ops.det(x))
    _, found, _ = with_gradients(lambda x, along: slope(x) * along, way, matrix, direction)
    # Cofactors of this size are quadratic, so a central difference is exact.
    assert_allclose(found, (cofactors(matrix + direction) - cofactors(matrix - direction)) / 2)


SCALES = [np.float32(1e20), np.float32(1e-25), np.float64(1e200), np.float64(1e-200)]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "size",
    [
        lambda x: ops.norm(x),
        lambda x: ops.norm(x, 3, 1),
        lambda x: ops.norm(x, -2, 1),
        lambda x: ops.std(x, 1),
        lambda x: ops.cdist(x, x * 0.5),
    ],
)
def test_a_norm_grows_with_its_input_and_its_slope_does_not(size, scale, way):
    x = np.array([[3, -4, 12]], scale.dtype)
    (plain, slope), found = (with_gradients(size, way, x * factor) for factor in (1, scale))
    assert_allclose(found[0], plain * scale, rtol=1e-5)
    assert_allclose(found[1], slope, rtol=1e-5)


@pytest.mark.parametrize("scale", SCALES)
def test_directions_do_not_depend_on_size(scale, way):
    def directions(x):
        return ops.L2Normalize(1, 0.0)(x), ops.cosine_similarity(x, x.flip((1,)), 1, 0)

    unit, cosine = run(directions, [np.array([[3, 4]], scale.dtype) * scale], way)
    assert_allclose(unit, [[0.6, 0.8]], rtol=1e-6)
    assert_allclose(cosine, [0.96], rtol=1e-6)


@pytest.mark.parametrize("scale", [np.float32(1e20), np.float32(8e37), np.float64(1e200)])
def test_clipping_keeps_the_direction_of_a_huge_gradient(scale, way):
    clip = nn.ClipByNorm()

    def clipped(x):
        return (
            ops.clip_by_global_norm([x, x * 0], 5.0)[0],
            ops.clip_by_norm([x, x * 0], 5.0, error_if_nonfinite=True)[0],
            ops.renorm(x, 2, 0, 5.0),
            clip(x, Tensor(5.0)),
        )

    for found in run(clipped, [np.array([[3, 4]], scale.dtype) * scale], way):
        assert_allclose(found, [[3, 4]], rtol=1e-5)


def test_a_norm_has_the_type_asked_for(way):
    x = np.float16([48_000, 64_000])
    wide, narrow = run(
        lambda x: (x.norm(dtype=sporule.float32), (x.float() / 8).norm(dtype=x.dtype)), [x], way
    )
    assert (wide.dtype, wide, narrow.dtype, narrow) == (np.float32, 80_000, np.float16, 10_000)


def test_rounding_to_places(way):
    x, whole = np.float32([3e38, 1.2345, inf]), np.int32([15, 25, -15, -26, 4])
    near, far, tens = run(lambda x, n: (x.round(2), x.round(50), n.round(-1)), [x, whole], way)
    assert_array_equal(near, np.float32([3e38, 1.23, inf]))
    assert_array_equal(far, x)
    assert_array_equal(tens, whole.round(-1), strict=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nan_is_the_largest_in_sorted_data(dtype, way):
    x = np.array([2, nan, -inf, 0, -nan, inf, -0.0, nan, 1, nan], dtype)

    def ordered(x):
        table = x.sort()[0]
        places = (ops.searchsorted(table, x, right=right) for right in (False, True))
        return x.argsort(), x.argsort(descending=True), x.topk(5)[1], x.unique(), *places

    rising, falling, largest, distinct, left, right = run(ordered, [x], way)
    assert_array_equal(rising, np.argsort(x, kind="stable"))
    assert falling.tolist() == [1, 4, 7, 9, 5, 0, 8, 3, 6, 2] == [*largest, *falling[5:]]
    assert_array_equal(distinct, np.unique(x, equal_nan=False))
    assert_array_equal(left, np.searchsorted(np.sort(x), x))
    assert_array_equal(right, np.searchsorted(np.sort(x), x, "right"))


def test_nan_outranks_a_target(way):
    scores, targets = np.float32([[nan, 1, 0], [2, 3, 0]]), np.int32([1, 1])
    assert run(ops.InTopK(1), [scores, targets], way)[0].tolist() == [False, True]


def test_a_python_float_is_sought_with_all_its_digits(way):
    table = np.array([0.1, 0.2])
    assert run(lambda x: x.searchsorted([0.1, 0.2]), [table], way)[0].tolist() == [0, 1]


@pytest.mark.parametrize("smoothing", [0.0, 0.2])
@pytest.mark.parametrize("loss", [ops.cross_entropy, ops.nll_loss])
def test_an_ignored_row_may_hold_anything(loss, smoothing, way):
    def results(rows, labels):
        def total(rows, weight):
            return loss(rows, Tensor(labels), weight, -1, "mean", smoothing)

        return with_gradients(total, way, np.float32(rows), np.float32([1, 2, 3]))

    kept, ignored = [[-1, -2, -3], [-2, -1, -4]], [[-inf] * 3, [inf, 0, nan]]
    expected = results(kept, [2, 0])
    value, for_rows, for_weight = results(kept + ignored, [2, 0, -1, -1])
    assert_allclose(value, expected[0], rtol=1e-6)
    assert_allclose(for_rows, [*expected[1], [0] * 3, [0] * 3], rtol=1e-6)
    assert_allclose(for_weight, expected[2], rtol=1e-5)
    # A mean of no rows has no value, but it must not spoil the weights.
    value, for_rows, for_weight = results(kept + ignored, [-1] * 4)
    assert np.isnan(value) and not for_rows.any() and not for_weight.any()


@pytest.mark.parametrize(
    ("loss", "logits", "targets", "expected"),
    [
        (ops.cross_entropy, [[0, 0, -inf]], [[1, 0, 0]], (np.log(2), [[-0.5, 0.5, 0]])),
        (ops.cross_entropy, [[nan, inf]], [[0, 0]], (0, [[0, 0]])),
        (nn.SoftmaxCrossEntropyWithLogits(), [[-inf, -inf]], [[0, 0]], (0, [[0, 0]])),
        (ops.binary_cross_entropy_with_logits, [-inf, inf], [0, 1], (0, [0, 0])),
        (ops.KLDivLoss("sum"), [-inf, nan, 0], [0, 0, 1], (0, [0, 0, -1])),
        (ops.smooth_l1_loss, [-inf], [0], (inf, [-1])),
    ],
)
def test_an_infinite_term_that_is_not_used_adds_nothing(loss, logits, targets, expected, way):
    value, slope, for_targets = with_gradients(loss, way, np.float32(logits), np.float32(targets))
    assert_allclose(value, expected[0], rtol=1e-6)
    assert_allclose(slope, expected[1], rtol=1e-6)
    assert not np.isnan(for_targets).any()


@pytest.mark.parametrize(
    "loss",
    [
        lambda x: ops.ctc_loss(x, Tensor([[1]]), (2,), (1,))[0],
        lambda x: ops.CTCLoss()(x, Tensor([[0, 0]]), Tensor([1]), Tensor([2]))[0],
    ],
)
def test_steps_beyond_a_sequences_end_may_hold_anything(loss, way):
    x = np.log(np.float32([[[0.2, 0.5, 0.3]]] * 4))
    expected = with_gradients(loss, way, x)
    x[2:, 0] = [[nan] * 3, [inf, -inf, 0]]
    for found, wanted in zip(with_gradients(loss, way, x), expected):
        assert_array_equal(found, wanted)


def test_an_inverse_transform_refuses_sizes_that_it_cannot_give(way):
    inverse = ops.FFTWithSize(2, True, True, signal_sizes=(5, 4))
    with pytest.raises(ValueError, match="shape"):
        run(inverse, [np.ones((2, 3), np.complex64)], way)
