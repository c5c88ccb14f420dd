"""Classify pictures with the ImageNet weights `timm/resnet18.a1_in1k`, from Hugging Face."""

import argparse
import re

import numpy as np
from huggingface_hub import hf_hub_download
from mindspore.dataset import transforms, vision

import mindspore as ms
from mindspore import nn, ops

PREPARE = transforms.Compose(
    [
        vision.Decode(),
        vision.Resize(235, vision.Inter.PILCUBIC),
        vision.CenterCrop(224),
        vision.Normalize([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
        vision.HWC2CHW(),
    ]
)


def convolution(inputs, outputs, size, stride=1):
    return nn.Conv2d(inputs, outputs, size, stride, "pad", size // 2)


class Block(nn.Cell):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        shrinking = [convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)]
        self.downsample = nn.SequentialCell(shrinking) if stride > 1 else nn.Identity()

    def construct(self, x):
        inner = ops.relu(self.bn1(self.conv1(x)))
        return ops.relu(self.bn2(self.conv2(inner)) + self.downsample(x))


class ResNet18(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = convolution(3, 64, 7, 2), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.SequentialCell(Block(max(width // 2, 64), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        self.fc = nn.Dense(512, 1000)

    def construct(self, x):
        x = ops.max_pool2d(ops.relu(self.bn1(self.conv1(x))), 3, 2, 1)
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


def pretrained():
    stored, network = (
        ms.load_checkpoint(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")),
        ResNet18(),
    )
    theirs = {
        "gamma": "weight",
        "beta": "bias",
        "moving_mean": "running_mean",
        "moving_variance": "running_var",
    }
    names = (parameter.name for parameter in network.get_parameters())
    renamed = {
        x: stored[re.sub("|".join(theirs), lambda match: theirs[match[0]], x)] for x in names
    }
    ms.load_param_into_net(network, renamed, strict_load=True)
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+")
    paths = parser.parse_args().pictures
    ms.set_context(mode=ms.GRAPH_MODE)
    images = np.stack([PREPARE(np.fromfile(path, np.uint8)) for path in paths])
    chances, classes = ops.softmax(pretrained()(ms.Tensor(images))).topk(3)
    for path, *best in zip(paths, classes.tolist(), chances.tolist()):
        print(path, *(f"class {number}: {chance:.0%}" for number, chance in zip(*best)), sep="  ")


if __name__ == "__main__":
    main()
