"""Attention and separable convolutions, run a block of rows at a time."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops
from sporule_compiler.codegen.cpu import feeding
from sporule_compiler.pipeline import scheduling
from sporule_compiler.schedule.chains import Chain, find_chains

LENGTH, SIZE = 403, 24
ROWS, COLUMNS = np.indices((LENGTH, LENGTH))
FORBIDDEN = {
    "causal": COLUMNS > ROWS,
    "window": abs(COLUMNS - ROWS) > 50,
    "packed texts": COLUMNS // 150 != ROWS // 150,
    "left padding": np.arange(LENGTH) < np.reshape([200, 70], (2, 1, 1, 1)),
    "scattered": np.random.default_rng(0).random((2, 3, LENGTH, LENGTH)) < 0.5,
}


@pytest.fixture
def chains(monkeypatch):
    """The chains that are scheduled during a test."""
    found = []

    def noting(kernels):
        steps = find_chains(kernels)
        found.extend(step for step in steps if isinstance(step, Chain))
        return steps

    monkeypatch.setattr(scheduling, "find_chains", noting)
    return found


def drawn(*shapes, dtype=ms.float32):
    generator = np.random.default_rng(0)
    return [Tensor(generator.standard_normal(shape), dtype) for shape in shapes]


def heads(length=LENGTH, dtype=ms.float32):
    return drawn(*[(2, 3, length, SIZE)] * 3, dtype=dtype)


def added(query, key, value, forbidden):
    mask = forbidden.to(query.dtype) * -1e4
    return ops.softmax(query @ key.swapaxes(-1, -2) / SIZE**0.5 + mask, -1) @ value


def filled(query, key, value, forbidden):
    scores = ops.matmul(query * 0.25, key.swapaxes(-1, -2)).masked_fill(forbidden, -np.inf)
    return ops.softmax(scores.float(), -1).to(value.dtype) @ value


def capped(query, key, value, forbidden):
    scores = ops.tanh(ops.einsum("bhqd,bhkd->bhqk", query, key) / 30) * 30
    return ops.einsum("bhqk,bhkd->bhqd", ops.where(forbidden, -1e9, scores).softmax(-1), value)


def flattened(query, key, value, forbidden):
    *_, length, size = query.shape
    query, key, stacked = (x.reshape(-1, length, size) for x in (query, key, value))
    scores = ops.bmm(query, key.swapaxes(1, 2)).reshape(*value.shape[:3], length)
    weights = ops.softmax((scores * 0.2 - 1e9 * forbidden.float()).reshape(-1, length, length), -1)
    return ops.bmm(weights, stacked).reshape(value.shape)


def grouped(query, key, value, forbidden):
    return added(query, key[:, :1], value[:, :1], forbidden)


def dropped(query, key, value, forbidden):
    scores = (query @ key.swapaxes(-1, -2) * 0.2).masked_fill(forbidden, -np.inf)
    return ops.dropout(ops.softmax(scores, -1), 0.3) @ value


WAYS = added, filled, capped, flattened, grouped, dropped


def with_gradients(attend):
    def step(query, key, value, forbidden):
        result, pull_back = ms.vjp(lambda *x: attend(*x, forbidden), query, key, value)
        return result, *pull_back(ops.cos(result))

    return step


def outcome(function, *inputs):
    ms.set_seed(0)
    return [x.float().asnumpy() for x in function(*inputs)]


def assert_agrees_with_eager(attend, *inputs, tolerance=1e-5):
    step = with_gradients(attend)
    (result, *grads), (expected, *slopes) = (outcome(f, *inputs) for f in (ms.jit(step), step))
    np.testing.assert_array_equal(result, expected)
    for grad, slope in zip(grads, slopes, strict=True):
        scale = np.nanmax(np.where(np.isinf(slope), 0, abs(slope)), initial=0)
        np.testing.assert_allclose(grad, slope, 0, tolerance * scale)


@pytest.mark.parametrize("attend", WAYS)
def test_each_way_of_writing_attention_skips_its_mask_in_both_passes(attend, chains):
    assert_agrees_with_eager(attend, *heads(), Tensor(FORBIDDEN["window"]))
    skipping = [chain for chain in chains if chain.span]
    assert [sum(bool(nest.factors) for nest in x.members) for x in skipping] == [2, 5]


@pytest.mark.parametrize("roles", ["qkk", "qqv", "qkq", "qqq"])
def test_one_tensor_may_have_several_roles(roles, chains):
    def attend(query, key, value, forbidden):
        given = {"q": query, "k": key, "v": value}
        return added(*(given[role] for role in roles), forbidden)

    assert_agrees_with_eager(attend, *heads(), Tensor(FORBIDDEN["causal"]))
    skipping = [chain for chain in chains if chain.span]
    assert [sum(bool(nest.factors) for nest in x.members) for x in skipping] == [2, 5]


def test_float64_heads_that_end_within_a_vector():
    inputs = drawn(*[(2, 3, LENGTH, 17)] * 3, dtype=ms.float64)
    assert_agrees_with_eager(added, *inputs, Tensor(FORBIDDEN["causal"]), tolerance=1e-12)


@pytest.mark.parametrize("axes", [None, 2, (2, 3)])
def test_the_gradient_of_a_sum_holds_no_scores(axes):
    inputs, mask, scores = heads(1500), ops.zeros(1500), 6 * 1500**2 * 4
    gradient = ms.grad(lambda *x: added(*x, mask).sum(axes), (0, 1, 2))
    for found, expected in zip(ms.jit(gradient)(*inputs), gradient(*inputs), strict=True):
        np.testing.assert_allclose(found.asnumpy(), expected.asnumpy(), 0, 1e-4)
    scratch = ms.get_context("runtime_num_threads") * (3 << 20)
    assert most_bytes(ms.jit(gradient), *inputs) < scores / 2 + scratch


@pytest.mark.parametrize("name", FORBIDDEN)
def test_each_shape_of_mask(name):
    assert_agrees_with_eager(added, *heads(), Tensor(FORBIDDEN[name]))


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(ms.float64, 1e-7), (ms.float16, 2e-3), (ms.bfloat16, 2e-2)], ids=str
)
def test_other_dtypes(dtype, tolerance, chains):
    inputs = *heads(dtype=dtype), Tensor(FORBIDDEN["causal"])
    assert_agrees_with_eager(filled, *inputs, tolerance=tolerance)
    assert sum(bool(chain.span) for chain in chains) == 2


@pytest.mark.parametrize("number", [np.nan, np.inf, 3e4])
@pytest.mark.parametrize("position", range(3))
def test_a_masked_key_still_counts_where_arithmetic_says_so(position, number):
    inputs = heads()
    inputs[position][1, 2, -1, 3] = number
    step = ms.jit(added), added
    found, expected = (f(*inputs, Tensor(FORBIDDEN["causal"])).asnumpy() for f in step)
    np.testing.assert_array_equal(found, expected)


def test_a_gradient_that_is_nan_reaches_the_masked_values():
    def slope(query, key, value, forbidden, seed):
        return ms.vjp(lambda x: filled(query, key, x, forbidden), value)[1](seed)[0]

    seed = ops.ones((2, 3, LENGTH, SIZE))
    seed[0, 0, 0, 0] = np.nan
    found = ms.jit(slope)(*heads(), Tensor(FORBIDDEN["causal"]), seed).asnumpy()
    assert np.isnan(found[0, 0, :, 0]).all() and np.isnan(found).sum() == LENGTH


@pytest.mark.parametrize("attend", [added, filled])
def test_rows_with_no_keys(attend):
    assert_agrees_with_eager(attend, *heads(), Tensor(FORBIDDEN["causal"] | (ROWS % 100 == 7)))


def test_changing_lengths_share_a_graph():
    step = with_gradients(filled)
    compiled, before = ms.jit(step), ms.stats()["graphs_traced"]
    for length in (300, 350, 401, 17, 2, 260):
        inputs = *heads(length), Tensor(FORBIDDEN["window"][:length, :length])
        for pair in zip(outcome(compiled, *inputs), outcome(step, *inputs), strict=True):
            np.testing.assert_allclose(*pair, atol=2e-5)
    assert ms.stats()["graphs_traced"] - before <= 2


def test_weights_that_are_returned_and_a_bias_that_is_learned():
    def step(query, key, value, bias):
        def attend(query, bias):
            weights = ops.softmax(query @ key.swapaxes(-1, -2) * 0.2 + bias, -1)
            return ((weights @ value) ** 2).sum(), weights

        (_, weights), grads = ms.value_and_grad(attend, (0, 1), has_aux=True)(query, bias)
        return weights, *grads

    inputs = *heads(), Tensor(FORBIDDEN["causal"] * np.float32(-1e9))
    for pair in zip(outcome(ms.jit(step), *inputs), outcome(step, *inputs), strict=True):
        np.testing.assert_allclose(*pair, atol=1e-4)


def test_values_that_come_from_the_weights():
    def twice(query, key, value, forbidden):
        weights = (query @ key.swapaxes(-1, -2) * 0.2).masked_fill(forbidden, -np.inf).softmax(-1)
        return weights @ (weights @ value)

    assert_agrees_with_eager(twice, *heads(), Tensor(FORBIDDEN["causal"]))


def test_one_tensor_as_queries_keys_and_values():
    def attend(query, key, value, forbidden):
        return added(query, query, query, forbidden) + key * value

    assert_agrees_with_eager(attend, *heads(), Tensor(FORBIDDEN["causal"]))


def test_gradients_have_the_same_bits_on_any_number_of_threads(use_threads):
    step, inputs = ms.jit(with_gradients(added)), (*heads(), Tensor(FORBIDDEN["causal"]))
    found = []
    for threads in (1, 5):
        use_threads(threads)
        found.append(outcome(step, *inputs))
    np.testing.assert_array_equal(*found)


def most_bytes(function, *inputs):
    before = ms.runtime.memory_allocated()
    ms.runtime.empty_cache()
    ms.runtime.reset_max_memory_allocated()
    function(*inputs)
    return ms.runtime.max_memory_allocated() - before


@pytest.mark.parametrize("layer", ["MultiheadAttention", "flash_attention_score"])
def test_layers_never_hold_their_scores(mode, layer):
    attention, causal = nn.MultiheadAttention(32, 8, batch_first=True), ops.ones((2, 2), ms.bool_)

    class Loss(nn.Cell):
        def construct(self, x):
            if layer == "MultiheadAttention":
                return attention(x, x, x, need_weights=False)[0].square().sum()
            options = {"attn_mask": causal, "sparse_mode": 2, "keep_prob": 0.9}
            return ops.flash_attention_score(x, x, x, 8, **options).square().sum()

    (x,), scores = drawn((1, 2048, 32)), 8 * 2048**2 * 4
    scratch = ms.get_context("runtime_num_threads") * (3 << 20)
    assert most_bytes(ms.grad(Loss()), x) < scores / 4 + scratch


@pytest.mark.parametrize("stride", [1, 2])
def test_a_depthwise_convolution_feeds_a_pointwise_one(stride, chains):
    network = nn.SequentialCell(
        nn.Conv2d(52, 52, 3, stride, group=52),
        nn.BatchNorm2d(52),
        nn.ReLU6(),
        nn.Conv2d(52, 21, 1, has_bias=True),
    )
    (x,) = drawn((2, 52, 83, 77))
    compiled = ms.jit(lambda x: network(ops.conv2d(x, ops.ones((52, 52, 1, 1)))))
    expected = network(ops.conv2d(x, ops.ones((52, 52, 1, 1)))).asnumpy()
    for _ in range(3):
        np.testing.assert_array_equal(compiled(x).asnumpy(), expected)
    assert [len(chain.members) for chain in chains] == [2]


def expanded(window, projects=True):
    layers = [nn.Conv2d(5, 44, 1), nn.BatchNorm2d(44), nn.ReLU6(), window, nn.ReLU6()]
    return nn.SequentialCell(layers + [nn.Conv2d(44, 9, 1)] * projects)


WINDOWS = {
    "plain": lambda: nn.Conv2d(44, 44, 3, group=44),
    "strided": lambda: nn.Conv2d(44, 44, 3, 2, group=44),
    "dilated": lambda: nn.Conv2d(44, 44, 5, dilation=2, group=44),
    "unpadded": lambda: nn.Conv2d(44, 44, (2, 3), (3, 1), "valid", group=44),
    "mostly padding": lambda: nn.Conv2d(44, 44, 3, 1, "pad", (30, 30, 4, 0), group=44),
    "pooling": lambda: nn.MaxPool2d(3, 2, "same"),
}


@pytest.mark.parametrize("projects", [True, False])
@pytest.mark.parametrize("window", WINDOWS)
def test_an_image_is_made_under_its_windows(window, projects, chains, monkeypatch, use_threads):
    monkeypatch.setattr(feeding, "_CACHED_BYTES", 1 << 16)
    use_threads(3)
    network = expanded(WINDOWS[window](), projects)
    fixed = ms.jit(lambda x: network(x) * 1)
    any_size = ms.jit(
        lambda x: network(x), input_signature=Tensor(shape=(None, 5, None, None), dtype=ms.float32)
    )
    for shape in [(2, 5, 83, 77), (1, 5, 101, 37), (7, 5, 9, 40), (1, 5, 6, 5)]:
        (x,) = drawn(shape)
        expected = network(x).asnumpy()
        for compiled in [any_size] * 3 + [fixed]:
            np.testing.assert_array_equal(compiled(x).asnumpy(), expected)
    assert any(chain.feeder for chain in chains)


def test_a_large_expansion_is_never_whole(use_threads):
    use_threads(2)
    network, (x,) = expanded(WINDOWS["strided"]()), drawn((8, 5, 128, 128))
    assert most_bytes(ms.jit(lambda x: network(x)), x) < x.nbytes * 44 / 5 / 2
