"""Train LeNet-5 through `Model` on MNIST-format files, evaluate it, and save checkpoints."""

import argparse

from mindspore.dataset import transforms, vision

import mindspore as ms
from mindspore import dataset, nn, train


class LeNet5(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 6, 5), nn.Conv2d(6, 16, 5, pad_mode="valid")
        self.fc1, self.fc2, self.fc3 = nn.Dense(400, 120), nn.Dense(120, 84), nn.Dense(84, 10)
        self.relu, self.pool, self.flatten = nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten()

    def construct(self, x):
        x = self.pool(self.relu(self.conv1(x)))
        x = self.flatten(self.pool(self.relu(self.conv2(x))))
        return self.fc3(self.relu(self.fc2(self.relu(self.fc1(x)))))


def batches(folder, usage, size=64):
    data = dataset.FashionMnistDataset(folder, usage, shuffle=usage == "train")
    data = data.map([vision.Normalize([73.0], [90.0]), vision.HWC2CHW()], "image")
    return data.map(transforms.TypeCast(ms.int32), "label").batch(size)


def new_model():
    network = LeNet5()
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    return train.Model(
        network, loss, nn.Momentum(network.trainable_params(), 0.02, 0.9), {"accuracy"}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder of IDX files")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--checkpoints", help="a folder to save into after each epoch")
    parser.add_argument("--mode", choices=["GRAPH", "PYNATIVE"], default="GRAPH")
    options = parser.parse_args()
    ms.set_context(mode=getattr(ms, f"{options.mode}_MODE"))
    ms.set_seed(0)

    model, training = new_model(), batches(options.data, "train")
    steps = training.get_dataset_size()
    callbacks = [train.LossMonitor(steps), train.TimeMonitor()]
    if options.checkpoints:
        config = train.CheckpointConfig(save_checkpoint_steps=steps)
        callbacks.append(train.ModelCheckpoint("lenet", options.checkpoints, config))
    model.train(options.epochs, training, callbacks)
    print(f"accuracy: {model.eval(batches(options.data, 'test'))['accuracy']:.3f}")


if __name__ == "__main__":
    main()
