"""PyTorch, eager or compiled, in either memory format, with its fused attention and fused SGD."""

import torch
from torch.nn import functional

from benchmarks.workloads import EPSILON, LEARNING_RATE, MOMENTUM

LAYOUTS = {"channels-last": torch.channels_last, "contiguous": torch.contiguous_format}


class TorchOps:
    dense, matmul = staticmethod(functional.linear), staticmethod(torch.matmul)
    relu, sigmoid, tanh = map(staticmethod, (torch.relu, torch.sigmoid, torch.tanh))
    relu6, exact_gelu = staticmethod(functional.relu6), staticmethod(functional.gelu)
    max_pool, permute = staticmethod(functional.max_pool2d), staticmethod(torch.permute)

    def __init__(self, trains):
        self.trains = trains

    def convolve(self, x, weight, bias, stride, padding, groups):
        return functional.conv2d(x, weight, bias, stride, padding, 1, groups)

    def batch_norm(self, x, scale, shift, mean, variance):
        return functional.batch_norm(x, mean, variance, scale, shift, self.trains, eps=EPSILON)

    def layer_norm(self, x, scale, shift):
        return functional.layer_norm(x, scale.shape, scale, shift, EPSILON)

    def mean_of_pixels(self, x):
        return x.mean((2, 3))

    def flatten(self, x):
        return x.flatten(1)

    def embed(self, table, tokens):
        return functional.embedding(tokens, table)

    def attend(self, query, key, value, mask, is_causal):
        mask = None if is_causal else mask
        return functional.scaled_dot_product_attention(query, key, value, mask, is_causal=is_causal)

    def split(self, x, count):
        return x.chunk(count, -1)

    def gelu(self, x):
        return functional.gelu(x, approximate="tanh")

    def softmax(self, x):
        return x.softmax(-1)


class Network(torch.nn.Module):
    def __init__(self, data, trains, place):
        super().__init__()
        self.model, self.ops = data.model, TorchOps(trains)
        self.registered = torch.nn.ParameterList(
            torch.nn.Parameter(place(array), trains and role != "fixed")
            for array, role in zip(data.weights, data.roles)
        )
        self.weights = list(self.registered)

    def forward(self, x, labels=None):
        result = self.model(self.ops, self.weights, x)
        return result if labels is None else functional.cross_entropy(result, labels)


class TorchRunner:
    def __init__(self, workload, mode, layout, device, **options):
        def place(array):
            tensor = torch.tensor(array, device=device)
            return tensor.to(memory_format=LAYOUTS[layout]) if array.ndim == 4 else tensor

        data, self.workload = workload.data(), workload
        self.inputs, self.labels = place(data.inputs), place(data.labels).long()
        self.step = self.network = Network(data, bool(workload.classes), place)
        if mode == "compile":
            self.step = torch.compile(self.network, fullgraph=True, dynamic=False, options=options)
        if workload.classes:
            trained = [weight for weight in self.network.weights if weight.requires_grad]
            self.optimizer = torch.optim.SGD(trained, LEARNING_RATE, MOMENTUM, fused=True)

    def run(self, steps):
        if self.workload.classes:
            for _ in range(steps):
                self.optimizer.zero_grad(set_to_none=True)
                result = self.step(self.inputs, self.labels)
                result.backward()
                self.optimizer.step()
        else:
            with torch.inference_mode():
                for _ in range(steps):
                    result = self.step(self.inputs)
                    if self.workload.reads:
                        result.numpy()
        return result.numpy(force=True)

    def weights(self):
        return [weight.numpy(force=True).copy() for weight in self.network.weights]


def variants(workload, mode, threads, device):
    # Repeating one batch lets velocities decay into slow denormals, which JAX flushes by default.
    # This comes first so that PyTorch's threads inherit it.
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    torch.backends.cudnn.allow_tf32 = False
    # The compiler picks the layout of the activations for itself.
    layouts = list(LAYOUTS) if mode == "eager" else ["channels-last"]
    for layout in layouts if workload.takes_images else ["contiguous"]:
        arguments = workload, mode, layout, "cuda" if device == "GPU" else "cpu"
        yield layout, TorchRunner(*arguments)
        if mode == "compile" and not workload.classes:
            # Freezing packs the weights once. The tracer reads this setting, and not the option.
            with torch._inductor.config.patch(freezing=True):
                yield "frozen", TorchRunner(*arguments, freezing=True)
