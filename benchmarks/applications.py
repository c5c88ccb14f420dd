"""Race two whole programs against eager PyTorch: an epoch of LeNet, and generating text.

This also checks the pretrained examples' logits against PyTorch's. It needs the `examples` extra,
`transformers`, `timm` and `torchvision`.
"""

import argparse
import itertools
import statistics
import time

import numpy as np
import timm
import torch
import transformers
from PIL import Image
from torchvision import transforms

import sporule as ms
from examples import generate_text, lenet, resnet18
from sporule import dataset

PROMPT = [32, 28520, 318]
TOKENS = 100
ROUNDS = 3


def seconds(function):
    # The last contender's threads spin for a while.
    time.sleep(0.3)
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def race(title, ours, theirs, scale=1):
    ours(), theirs()
    rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    own, other = (statistics.median(times) * scale for times in zip(*rounds))
    print(f"{title}: {own:.3g}; PyTorch, {other:.3g}; speed {other / own:.2f}")


def compare(title, ours, theirs):
    error = np.linalg.norm(ours.asnumpy() - theirs.numpy()) / np.linalg.norm(theirs.numpy())
    print(f"{title}: the logits differ by {error:.1e} of their norm")
    assert error < 1e-3


class Pictures(torch.utils.data.Dataset):
    """As torchvision's FashionMNIST has them, which wants a layout of folders of its own."""

    def __init__(self, folder):
        rows = dataset.FashionMnistDataset(folder, "train", shuffle=False)
        ((self.images, self.labels),) = rows.batch(len(rows)).create_tuple_iterator(
            output_numpy=True
        )
        self.prepare = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.29, 0.35)])

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, n):
        return self.prepare(Image.fromarray(self.images[n, ..., 0])), int(self.labels[n])


def torch_epoch(folder, workers):
    nn = torch.nn
    network = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2, bias=False), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5, bias=False), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    ).to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(network.parameters(), 0.02, 0.9)
    loader = torch.utils.data.DataLoader(Pictures(folder), 64, shuffle=True, num_workers=workers)

    def epoch():
        for images, labels in loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images), labels).backward()
            optimizer.step()

    return epoch


@torch.inference_mode()
def pretrained_models():
    images = np.random.default_rng(0).standard_normal((2, 3, 224, 224), np.float32)
    peer = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    compare("ResNet-18", resnet18.pretrained()(ms.Tensor(images)), peer(torch.tensor(images)))

    network = generate_text.pretrained()
    peer = transformers.AutoModelForCausalLM.from_pretrained(generate_text.MODEL).eval()
    logits, _ = network(ms.Tensor(PROMPT), generate_text.empty_cache())
    compare("DistilGPT2", logits, peer(torch.tensor([PROMPT])).logits[0, -1])

    def ours():
        return list(itertools.islice(generate_text.continuation(network, PROMPT), TOKENS))

    def theirs():
        tokens, cache, written = PROMPT, None, []
        for _ in range(TOKENS):
            result = peer(torch.tensor([tokens]), past_key_values=cache, use_cache=True)
            tokens, cache = [int(result.logits[0, -1].argmax())], result.past_key_values
            written += tokens
        return written

    assert ours() == theirs()
    race("Milliseconds for a token", ours, theirs, 1000 / TOKENS)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.applications", description=__doc__)
    parser.add_argument("data", help="the folder of Fashion-MNIST's IDX files")
    folder = parser.parse_args().data
    ms.set_context(mode=ms.GRAPH_MODE)
    pretrained_models()
    model, batches = lenet.new_model(), lenet.batches(folder, "train")
    fastest = min((torch_epoch(folder, workers) for workers in (0, 1)), key=seconds)
    race("Seconds for an epoch of LeNet", lambda: model.train(1, batches), fastest)


if __name__ == "__main__":
    main()
