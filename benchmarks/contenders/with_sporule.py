"""Sporule, written as MindSpore programs are: a Cell that makes its op objects on each call."""

import math

import numpy as np

import sporule
from benchmarks.workloads import EPSILON, LEARNING_RATE, MOMENTUM
from sporule import Parameter, ParameterTuple, Tensor, nn, ops
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import contractions


class SporuleOps:
    def __init__(self, trains):
        self.trains = trains

    def dense(self, x, weight, bias):
        if x.ndim == 2:
            return ops.BiasAdd()(ops.MatMul(transpose_b=True)(x, weight), bias)
        return ops.Dense()(x, weight, bias)

    def matmul(self, a, b):
        return ops.MatMul()(a, b)

    def convolve(self, x, weight, bias, stride, padding, groups):
        options = {"pad_mode": "pad", "pad": padding, "stride": stride, "group": groups}
        x = ops.Conv2D(weight.shape[0], weight.shape[2:], **options)(x, weight)
        return x if bias is None else ops.BiasAdd()(x, bias)

    def batch_norm(self, x, *state):
        return ops.BatchNorm(self.trains, EPSILON)(x, *state)[0]

    def layer_norm(self, x, scale, shift):
        return ops.LayerNorm(-1, -1, EPSILON)(x, scale, shift)[0]

    def max_pool(self, x, size, stride, padding):
        if padding:
            return ops.max_pool2d(x, size, stride, padding)
        return ops.MaxPool(kernel_size=size, strides=stride)(x)

    def mean_of_pixels(self, x):
        return ops.ReduceMean()(x, (2, 3))

    def flatten(self, x):
        return ops.Flatten()(x)

    def embed(self, table, tokens):
        return ops.Gather()(table, tokens, 0)

    def attend(self, query, key, value, mask, is_causal):
        scores = ops.BatchMatMul(transpose_b=True)(query, key) / math.sqrt(query.shape[-1])
        return ops.BatchMatMul()(ops.Softmax()(scores + mask), value)

    def permute(self, x, order):
        return ops.Transpose()(x, order)

    def split(self, x, count):
        return ops.Split(-1, count)(x)

    def relu(self, x):
        return ops.ReLU()(x)

    def relu6(self, x):
        return ops.ReLU6()(x)

    def exact_gelu(self, x):
        return ops.gelu(x)

    def gelu(self, x):
        return ops.GeLU()(x)

    def sigmoid(self, x):
        return ops.Sigmoid()(x)

    def tanh(self, x):
        return ops.Tanh()(x)

    def softmax(self, x):
        return ops.Softmax()(x)


class Network(nn.Cell):
    def __init__(self, data, trains):
        super().__init__()
        self.model, self.ops = data.model, SporuleOps(trains)
        self.weights = ParameterTuple(
            Parameter(Tensor(array), f"weight{index}", requires_grad=role != "fixed")
            for index, (array, role) in enumerate(zip(data.weights, data.roles))
        )

    def construct(self, x):
        return self.model(self.ops, self.weights, x)


class SporuleRunner:
    def __init__(self, workload):
        data, self.reads = workload.data(), workload.reads
        self.inputs = [Tensor(data.inputs)]
        self.step = self.network = Network(data, bool(workload.classes))
        if workload.classes:
            self.inputs.append(Tensor(data.labels))
            criterion = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
            optimizer = nn.Momentum(self.network.trainable_params(), LEARNING_RATE, MOMENTUM)
            self.step = nn.TrainOneStepCell(nn.WithLossCell(self.network, criterion), optimizer)

    def run(self, steps):
        for _ in range(steps):
            result = self.step(*self.inputs)
            if self.reads:
                result.asnumpy()
        return result.asnumpy()

    def weights(self):
        return [np.array(weight.asnumpy()) for weight in self.network.weights]

    def multiply_adds(self):
        """Those of the products and convolutions as they are written, in GRAPH_MODE."""
        (plan,) = vars(self.step)["_traces"].plans()
        return sum(map(_multiply_adds, plan.graph.values))


def _multiply_adds(value):
    match value:
        case Value(contractions.MatMul(), [a, _]):
            return value.size * a.shape[-1]
        case Value(contractions.Convolution(), [_, weight]):
            return value.size * math.prod(weight.shape[1:])
        case Value(contractions.ConvolutionInputGradient(), [grad, weight]):
            return grad.size * math.prod(weight.shape[1:])
        case Value(contractions.ConvolutionWeightGradient(), [_, grad]):
            return grad.size * math.prod(value.shape[1:])
    return 0


def variants(workload, mode, threads, device):
    modes = {"graph": sporule.GRAPH_MODE, "pynative": sporule.PYNATIVE_MODE}
    sporule.set_context(mode=modes[mode], device_target=device, runtime_num_threads=threads)
    yield "default", SporuleRunner(workload)
