"""Which ops each level lowers, and the bounds of a loss scale."""

import copy
import pickle

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, amp, bfloat16, float16, float32, nn, ops

pytestmark = pytest.mark.usefixtures("mode")

# float16 rounds this to 1.
NEARLY_ONE = 1 + 2.0**-13


class Weighted(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.weight = Parameter(ops.ones((1, 1)), name="weight")

    def construct(self, x):
        return self.function(x, self.weight)


PRODUCTS = {
    "operator": lambda x, w: x @ w.T,
    "class": ops.MatMul(),
    "method": lambda x, w: x[None].bmm(w[None]),
    "dense": ops.dense,
    "einsum": lambda x, w: ops.einsum("ij,jk->ik", x, w),
    "addmm": lambda x, w: ops.addmm(x * 0, x, w),
    "conv2d": lambda x, w: ops.conv2d(x[None, None], w[None, None]),
    "prelu": lambda x, w: ops.prelu(x, w[0]),
}


@pytest.mark.parametrize("level", ["auto", "O2"])
@pytest.mark.parametrize("name", PRODUCTS)
def test_every_spelling_of_a_product_is_lowered(name, level):
    network, x = Weighted(PRODUCTS[name]), Tensor([[NEARLY_ONE]])
    assert network(x).item() == NEARLY_ONE
    assert amp.auto_mixed_precision(network, level) is network
    result, (slope,) = sporule.value_and_grad(network, None, [network.weight])(x)
    assert (network(x).item(), result.item(), result.dtype, slope.dtype) == (1, 1, float32, float32)


@pytest.mark.parametrize("low", [float16, bfloat16])
def test_auto_keeps_wide_what_could_overflow(low):
    def types(x, w):
        y = x @ w
        narrow = y, ops.relu(y), y * 2, ops.cat([y, y])
        wide = y.exp(), y**2, y.sum(), y.softmax(), y.norm(), ops.layer_norm(y, 1), y.inverse()
        wide += ops.mse_loss(y, y), y + x, ops.cat([y, x]), ops.bias_add(y, w[0]), x.tanh()
        return [result.dtype for result in narrow], [result.dtype for result in wide]

    network = amp.auto_mixed_precision(Weighted(types), "auto", low)
    narrow, wide = network(ops.ones((1, 1)))
    assert (list(narrow), set(wide)) == ([low] * 4, {float32})


def test_auto_yields_to_a_cells_own_type_and_ends_with_the_call():
    x = Tensor([[NEARLY_ONE]])
    outer = nn.SequentialCell(Weighted(ops.matmul).to_float(float32))
    assert amp.auto_mixed_precision(outer, "auto")(x).item() == NEARLY_ONE
    assert amp.auto_mixed_precision(lambda x: x @ x, "auto")(x).item() == 1
    assert (x @ x).item() > 1


def test_a_lowered_network_can_be_changed_and_copied():
    network, x = amp.auto_mixed_precision(Weighted(ops.MatMul()), "auto"), Tensor([[NEARLY_ONE]])
    assert network(x).item() == 1
    for twin in copy.deepcopy(network), pickle.loads(pickle.dumps(network)):
        twin.weight.set_data(Tensor([[3.0]]))
        assert (twin(x).item(), network(x).item()) == (3, 1)
    network.function = ops.sub
    assert network(x).item() == NEARLY_ONE - 1


@pytest.mark.parametrize(("start", "factor"), [(2.0**126, 2), (2.0**-125, 0.5)])
def test_a_loss_scale_stops_before_infinity_and_zero(start, factor):
    scaler = amp.DynamicLossScaler(start, factor, 1)
    manager = amp.DynamicLossScaleManager(start, factor, 1)
    update, scale = manager.get_update_cell(), Parameter(Tensor(start), name="scale")
    for _ in range(40):
        scaler.adjust(True)
        manager.update_loss_scale(False)
        update(scale, Tensor(False))
    assert scaler.scale_value.item() == manager.get_loss_scale() == scale.item() == start * factor


def test_an_infinite_scale_from_a_checkpoint_falls():
    update, scale = nn.DynamicLossScaleUpdateCell(2, 2, 1), Parameter(Tensor(np.inf), name="scale")
    for _ in range(2):
        update(scale, Tensor(True))
    assert scale.item() == np.finfo(np.float32).max / 2


@pytest.mark.parametrize("scale", [0, 1e-50, 1e39, np.inf, np.nan])
def test_a_scale_that_float32_cannot_hold_is_refused(scale):
    layer = nn.Dense(1, 1)
    optimizer = nn.SGD(layer.trainable_params())
    for make in (
        amp.StaticLossScaler,
        amp.FixedLossScaleManager,
        amp.DynamicLossScaleManager,
        nn.FixedLossScaleUpdateCell,
        lambda x: amp.DynamicLossScaler(x, 2, 1),
        lambda x: nn.DynamicLossScaleUpdateCell(x, 2, 1),
        lambda x: nn.TrainOneStepWithLossScaleCell(layer, optimizer, Tensor(np.float64(x))),
    ):
        with pytest.raises(ValueError, match="positive and finite"):
            make(scale)


def test_auto_keeps_the_masks_and_the_softmax_of_attention_wide(mode):
    class Attend(nn.Cell):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(8, 2)

        def construct(self, x):
            return self.attention(x, x, x, attn_mask=ops.full((3, 3), -1e9))[1]

    weights = amp.auto_mixed_precision(Attend(), "auto", float16)(ops.ones((3, 1, 8)))
    np.testing.assert_allclose(weights.asnumpy(), 1 / 3, 1e-6)


def test_the_levels_treat_mints_layers_as_their_twins():
    layers = sporule.mint.nn
    for convolution in (layers.Conv2d, layers.ConvTranspose2d):
        layer, x = convolution(1, 1, 1, bias=False), Tensor([[[[NEARLY_ONE]]]])
        layer.weight.set_data(ops.ones_like(layer.weight))
        result = amp.auto_mixed_precision(layer, "O1")(x)
        assert (result.item(), result.dtype) == (1, float32)
    for norm in (layers.LayerNorm(2), layers.BatchNorm1d(2)):
        norm.bias.set_data(Tensor([NEARLY_ONE] * 2))
        assert amp.auto_mixed_precision(norm, "O2")(ops.zeros((1, 2)))[0, 0].item() == NEARLY_ONE
