"""Convert a folder of pictures to MindRecord, and train a classifier from the records.

    python examples/train_from_mindrecord.py convert PICTURES records/pictures.mindrecord
    python examples/train_from_mindrecord.py train records/pictures.mindrecord0
    mpiexec -n 2 python examples/train_from_mindrecord.py train records/pictures.mindrecord0 --ranks

PICTURES has a folder of pictures for each class.
"""

import argparse
import sys

from mindspore.dataset import vision

import mindspore as ms
from mindspore import communication, dataset, mindrecord, nn, train


def convert(options):
    pictures = dataset.ImageFolderDataset(options.pictures, shuffle=False)
    writer = mindrecord.FileWriter(options.records, options.shards, options.overwrite)
    writer.add_schema({"image": {"type": "bytes"}, "label": {"type": "int32"}})
    # The pictures stay compressed, and are decoded as they are used.
    for image, label in pictures.create_tuple_iterator(output_numpy=True):
        writer.write_raw_data([{"image": image.tobytes(), "label": label}])
    writer.commit()
    print(f"wrote {len(pictures)} pictures of {pictures.num_classes()} classes")


def batches(options, augmentations, **sampling):
    data = dataset.MindDataset(options.records, ["image", "label"], **sampling)
    steps = [vision.Decode(), vision.Resize((32, 32)), *augmentations]
    steps += [vision.Normalize([128.0], [64.0]), vision.HWC2CHW()]
    return data.map(steps, "image").batch(options.batch_size)


def classifier(classes):
    layers = []
    for inputs, outputs in ((3, 16), (16, 32)):
        layers += [nn.Conv2d(inputs, outputs, 3), nn.ReLU(), nn.MaxPool2d(2, 2)]
    return nn.SequentialCell(*layers, nn.Flatten(), nn.Dense(32 * 8 * 8, classes))


def fit(options):
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_seed(0)
    rank, size = 0, 1
    if options.ranks:
        communication.init()
        rank, size = communication.get_rank(), communication.get_group_size()
        ms.set_auto_parallel_context(
            parallel_mode=ms.ParallelMode.DATA_PARALLEL,
            gradients_mean=True,
            parameter_broadcast=True,
        )
    labels = mindrecord.FileReader(options.records, columns=["label"]).get_next()
    network = classifier(1 + max(sample["label"] for sample in labels))
    optimizer = nn.Adam(network.trainable_params())
    model = train.Model(network, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})
    share = batches(options, [vision.RandomHorizontalFlip()], num_shards=size, shard_id=rank)
    model.train(options.epochs, share)
    if rank == 0:
        accuracy = model.eval(batches(options, [], shuffle=False))["accuracy"]
        print(f"steps in an epoch: {len(share)}, accuracy on the training set: {accuracy:.3f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("convert")
    command.add_argument("pictures", help="a folder with a folder of pictures for each class")
    command.add_argument("records", help="the name of the shards, before their numbers")
    command.add_argument("--shards", type=int, default=4)
    command.add_argument("--overwrite", action="store_true")
    command.set_defaults(run=convert)
    command = commands.add_parser("train")
    command.add_argument("records", help="any one of the shards")
    command.add_argument("--epochs", type=int, default=5)
    command.add_argument("--batch-size", type=int, default=16, help="for each rank")
    command.add_argument("--ranks", action="store_true", help="say this under mpiexec")
    command.set_defaults(run=fit)
    options = parser.parse_args()
    try:
        options.run(options)
    except (ValueError, FileExistsError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
