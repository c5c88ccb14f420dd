"""Small programs that run on Sporule and on MindSpore. Each gives a dict of arrays and texts.

In an environment with `mindspore==2.10.0`, running this file rewrites `expected.npz`. A program
that fails is left out of it, and its test then fails. MindSpore's CPU build cannot run Lamb,
InstanceNorm2d, Unfold, SoftMarginLoss or TrainOneStepWithLossScaleCell, so they have no program.
"""

import functools
import multiprocessing
import os
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from mindspore.dataset import transforms, vision

import mindspore as ms
from mindspore import Tensor, nn, train
from mindspore import dataset as ds

EXPECTED = Path(__file__).with_name("expected.npz")
PROGRAMS = {}


def numbers(seed, shape):
    return np.random.RandomState(zlib.crc32(seed.encode())).uniform(-1, 1, shape).astype(np.float32)


def filled(cell):
    """The Cell under a parent, with values that follow from the names of its Parameters."""
    parent = nn.SequentialCell([cell])
    for parameter in parent.get_parameters():
        values = numbers(parameter.name, parameter.shape)
        parameter.set_data(Tensor(values + 2 if "variance" in parameter.name else values))
    return cell


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, tuple | list) else [tree]


def state_of(cell):
    return {f"state {x.name}": x.asnumpy().copy() for x in cell.get_parameters()}


def run_layer(source, specifications):
    cell = filled(eval(source, vars(nn) | {"Tensor": Tensor})).set_train()
    inputs = [
        Tensor(numbers(str(n), x))
        if isinstance(x, list)
        else Tensor(x)
        if isinstance(x, np.ndarray)
        else x
        for n, x in enumerate(specifications)
    ]
    places = tuple(n for n, x in enumerate(specifications) if isinstance(x, list))
    weights = cell.trainable_params()

    def weighted(*given):
        outputs = tuple(leaves(cell(*given)))
        floats = [(n, x) for n, x in enumerate(outputs) if x.dtype == ms.float32]
        return sum((x * Tensor(numbers(f"out{n}", x.shape))).sum() for n, x in floats), outputs

    gradient = ms.value_and_grad(weighted, places or None, weights or None, has_aux=True)
    (_, outputs), gradients = gradient(*inputs)
    names = [f"input {n}" for n in places] + [x.name for x in weights]
    found = {f"output {n}": x.asnumpy() for n, x in enumerate(outputs)}
    return (
        found
        | {f"gradient {n}": x.asnumpy() for n, x in zip(names, leaves(gradients))}
        | state_of(cell)
    )


LINE, IMAGE, VOLUME, SEQUENCE = [2, 4, 7], [2, 4, 5, 6], [1, 4, 3, 4, 5], [5, 2, 4]
LENGTHS, LABELS = np.int32([5, 3]), np.int32([2, 0, 1])
CHANCES = numbers("chances", (3, 4)) * 0.4 + 0.5
CAUSAL, PADDING = np.triu(np.ones((5, 5), bool), 1), np.arange(5) >= LENGTHS[:, None]
for source, *inputs in [
    ("Dense(4, 3, activation='relu')", SEQUENCE),
    ("BiDense(4, 3, 2)", [5, 4], [5, 3]),
    ("Embedding(5, 3)", LABELS),
    ("EmbeddingLookup(5, 3, target='DEVICE', sparse=False)", LABELS),
    ("Conv1d(4, 6, 3, 2, has_bias=True)", LINE),
    ("Conv1d(4, 6, 2, pad_mode='pad', padding=2, dilation=2, group=2)", LINE),
    ("Conv2d(4, 6, (3, 2), 2, has_bias=True)", IMAGE),
    ("Conv3d(4, 2, 2, 2, has_bias=True)", VOLUME),
    ("Conv1dTranspose(4, 3, 3, 2, has_bias=True)", LINE),
    ("Conv1dTranspose(4, 3, 4, 2, 'pad', 1)", LINE),
    ("Conv2dTranspose(4, 3, 3, 2, has_bias=True)", IMAGE),
    ("Conv2dTranspose(4, 6, (4, 2), 3, 'valid', group=2)", IMAGE),
    ("Conv2dTranspose(4, 3, 3, 2, 'pad', 1, 1)", IMAGE),
    ("Conv3dTranspose(4, 2, 3, 2, 'pad', 1, has_bias=True)", VOLUME),
    ("Conv3dTranspose(4, 2, 3, 2)", VOLUME),
    ("Conv2dBnAct(4, 3, 3, has_bn=True, activation='leakyrelu')", IMAGE),
    ("DenseBnAct(4, 3, has_bias=False, has_bn=True, activation='tanh')", [5, 4]),
    ("MaxPool1d(3, 2, 'same')", LINE),
    ("MaxPool2d(3, 2, 'pad', 1, ceil_mode=True)", IMAGE),
    ("MaxPool3d(2, 2)", VOLUME),
    ("AvgPool1d(3, 2)", LINE),
    ("AvgPool2d(3, 2, 'same')", IMAGE),
    ("AvgPool2d(3, 2, 'pad', 1, True)", IMAGE),
    ("AvgPool2d(3, 2, 'pad', 1, True, False)", IMAGE),
    ("AvgPool3d(2, 2)", VOLUME),
    ("AdaptiveAvgPool2d((3, 4))", IMAGE),
    ("AdaptiveMaxPool2d((3, 4))", IMAGE),
    ("BatchNorm1d(4)", [5, 4]),
    ("BatchNorm1d(4, momentum=0.7)", LINE),
    ("BatchNorm2d(4, affine=False)", IMAGE),
    ("BatchNorm2d(4, use_batch_statistics=False)", IMAGE),
    ("BatchNorm3d(4)", VOLUME),
    ("GroupNorm(2, 4)", IMAGE),
    ("LayerNorm((4,))", SEQUENCE),
    ("LSTM(4, 3)", SEQUENCE),
    ("LSTM(4, 3, 2, bidirectional=True)", SEQUENCE, None, LENGTHS),
    ("LSTM(4, 3, has_bias=False, batch_first=True)", SEQUENCE),
    ("GRU(4, 3, 2, bidirectional=True)", SEQUENCE, [4, 2, 3], LENGTHS),
    ("RNN(4, 3, nonlinearity='relu')", SEQUENCE),
    ("GRUCell(4, 3)", [2, 4], [2, 3]),
    ("MultiheadAttention(4, 2)", SEQUENCE, SEQUENCE, SEQUENCE, PADDING, True, CAUSAL),
    ("MultiheadAttention(4, 2, kdim=3, vdim=5, batch_first=True)", [2, 3, 4], [2, 6, 3], [2, 6, 5]),
    ("MultiheadAttention(4, 2, add_bias_kv=True, add_zero_attn=True)", *[SEQUENCE] * 3, PADDING),
    ("TransformerEncoderLayer(4, 2, 6, 0.0, 'gelu', norm_first=True)", SEQUENCE, CAUSAL, PADDING),
    ("Transformer(4, 2, 2, 1, 6, 0.0)", [3, 2, 4], SEQUENCE, None, CAUSAL),
    ("PReLU(4)", IMAGE),
    *((f"{x}()", LINE) for x in ("ReLU6", "LeakyReLU", "ELU", "HSwish", "HSigmoid", "SiLU")),
    *((f"{x}()", LINE) for x in ("LogSigmoid", "Tanhshrink", "Tril", "Identity")),
    ("Hardtanh(-0.5, 0.25)", LINE),
    ("Pad(((0, 0), (0, 0), (1, 2), (2, 0)), 'SYMMETRIC')", IMAGE),
    ("ConstantPad2d((1, 0, 2, -1), 0.5)", IMAGE),
    ("ZeroPad2d(1)", IMAGE),
    ("ReflectionPad2d((1, 0, 2, 1))", IMAGE),
    ("Upsample((7, 4), mode='bilinear')", IMAGE),
    ("Upsample(scale_factor=1.5, recompute_scale_factor=True)", IMAGE),
    ("PixelShuffle(2)", IMAGE),
    ("MatMul(transpose_x2=True)", LINE, [3, 7]),
    ("ClipByNorm()", LINE, np.float32([2])),
    ("L1Regularizer(0.5)", LINE),
    *((f"{x}()", [3, 4], [3, 4]) for x in ("MSELoss", "L1Loss", "RMSELoss", "SmoothL1Loss")),
    ("BCEWithLogitsLoss('sum', pos_weight=Tensor([1.0, 2, 3, 4]))", [3, 4], CHANCES),
    ("CrossEntropyLoss(Tensor([1.0, 2, 3, 4]), 0, label_smoothing=0.25)", [3, 4], LABELS),
    ("CrossEntropyLoss(label_smoothing=0.25)", [3, 4], CHANCES),
    ("NLLLoss()", [3, 4], LABELS),
]:
    PROGRAMS[source] = functools.partial(run_layer, source, inputs)


def small_network():
    layers = nn.Dense(4, 16, has_bias=False), nn.BatchNorm1d(16), nn.Tanh(), nn.Dense(16, 3)
    return filled(nn.SequentialCell(*layers))


def run_optimizer(source):
    network = small_network()
    weights = network.trainable_params()
    groups = [
        {"params": weights[1:3], "lr": 0.05},
        {"params": weights[::3], "weight_decay": 0.5},
        {"params": weights[4:], "lr": nn.WarmUpLR(0.1, 5)},
        {"order_params": weights},
    ]
    optimizer = eval(source, vars(nn) | {"w": weights, "groups": groups})
    loss = nn.SoftmaxCrossEntropyWithLogits(True, "mean")
    step = nn.TrainOneStepCell(nn.WithLossCell(network, loss), optimizer).set_train()
    for number in range(20):
        step(Tensor(numbers(str(number), (3, 4))), Tensor(LABELS))
    return state_of(network) | {"names": " ".join(sorted(x.name for x in step.get_parameters()))}


for source in [
    "Momentum(w, 0.05, 0.9, 0.01)",
    "Momentum(groups, 0.02, 0.9, 0.01)",
    "SGD(w, 0.1, 0.5, 0.1, 0.01)",
    "Adam(w, 0.01, weight_decay=0.1)",
    "Adam(w, CosineDecayLR(0.001, 0.01, 15), use_amsgrad=True)",
    "Adam(groups, 0.01)",
    "AdamWeightDecay(w, PolynomialDecayLR(0.01, 0.001, 6, 2.0, True), weight_decay=0.1)",
    "AdamWeightDecay(groups, 0.01)",
    "AdaMax(w, ExponentialDecayLR(0.01, 0.5, 4, True))",
    "RMSProp(w, 0.01, momentum=0.5)",
    "RMSProp(w, piecewise_constant_lr([5, 20], [0.02, 0.01]), centered=True)",
    "Adagrad(w, learning_rate=0.1, weight_decay=0.01)",
    "FTRL(w, learning_rate=0.1, l2=0.1)",
    "ASGD(w, 0.1, 0.01, t0=5.0)",
    "Rprop(w, 0.01)",
]:
    PROGRAMS[source] = functools.partial(run_optimizer, source)


def program(function):
    PROGRAMS[function.__name__] = function


@program
def schedules():
    return {
        "exponential": nn.exponential_decay_lr(0.1, 0.9, 9, 2, 3),
        "cosine": nn.cosine_decay_lr(0.01, 0.1, 9, 2, 3),
        "polynomial": nn.polynomial_decay_lr(0.1, 0.01, 15, 2, 3, 0.5, True),
        "warmup": nn.warmup_lr(0.1, 9, 2, 3),
    }


def samples(count=14):
    columns = numbers("x", (count, 4)), np.arange(count, dtype=np.int32) % 3
    return ds.NumpySlicesDataset(columns, ["x", "y"], shuffle=False)


def small_model(**options):
    network, loss = small_network(), nn.SoftmaxCrossEntropyWithLogits(True, "mean")
    return train.Model(network, loss, nn.Momentum(network.trainable_params(), 0.1, 0.9), **options)


@program
def checkpoint_files():
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for run in range(3):
            config = train.CheckpointConfig(
                3, keep_checkpoint_max=2, append_info=["epoch_num", {"a": 1}]
            )
            saver = train.ModelCheckpoint("net", folder, config)
            small_model().train(2 + run, samples().batch(4), saver)
            found[f"files {run}"] = " ".join(
                sorted(x for x in os.listdir(folder) if x.endswith("ckpt"))
            )
        loaded = ms.load_checkpoint(saver.latest_ckpt_file_name)
    return found | {name: x.asnumpy() for name, x in loaded.items()}


@program
def forms_of_save_checkpoint():
    network, found = small_network(), {}
    first = network.trainable_params()[0]
    forms = [network, [{"name": "w", "data": first}], {"w": first}, network.trainable_params()]
    with tempfile.TemporaryDirectory() as folder:
        for number, form in enumerate(forms):
            ms.save_checkpoint(form, f"{folder}/{number}")
            found[str(number)] = " ".join(ms.load_checkpoint(f"{folder}/{number}.ckpt"))
    return found


@program
def forms_of_metrics():
    own = {"top": train.TopKCategoricalAccuracy(2), "F1": train.F1(), "right": train.Accuracy()}
    found = {}
    for metrics in ({"accuracy", "loss", "precision", "recall", "top_1_accuracy"}, own):
        model = small_model(metrics=metrics)
        model.train(3, samples().batch(4))
        found |= model.eval(samples().batch(4))
    return found


@program
def confusion_rates():
    guesses, truths = ((numbers(seed, (3, 3, 8)) > 0).astype(np.float32) for seed in "ab")
    return {
        f"{name} {skips} {each}": train.ConfusionMatrixMetric(skips, name, each)(guesses, truths)
        for name in ("sensitivity", "f1 score")
        for skips, each in ((True, False), (False, False), (True, True))
    }


@program
def callbacks_that_steer():
    found = {}
    for name, callback in [
        ("stopping", train.EarlyStopping("accuracy", patience=2)),
        ("plateau", train.ReduceLROnPlateau("accuracy", 0.5, 1, cooldown=2)),
        (
            "scheduler",
            train.LearningRateScheduler(lambda rate, step: rate * 0.9 if step % 3 else rate),
        ),
    ]:
        model = small_model(metrics={"accuracy"})
        model.fit(8, samples().batch(4), samples().batch(7), callbacks=[callback])
        state = model.train_network.parameters_dict()
        found |= {f"{name} {key}": state[key].asnumpy() for key in ("global_step", "learning_rate")}
    return found


@program
def lstm_cell():
    cell = filled(nn.LSTMCell(4, 3))
    inputs = [Tensor(numbers(name, (2, size))) for name, size in zip("xhc", (4, 3, 3))]

    def run(x, output, memory):
        output, memory = cell(x, (output, memory))
        return output * Tensor(numbers("out", (2, 3))), memory

    found = ms.value_and_grad(run, (0, 1, 2), cell.trainable_params())(*inputs)
    return state_of(cell) | {str(n): x.asnumpy() for n, x in enumerate(leaves(found))}


@program
def bce_loss():
    found, weight = {}, Tensor(numbers("weight", (3, 4)) + 2)
    for reduction in ("none", "mean", "sum"):
        gradient = ms.value_and_grad(nn.BCELoss(weight, reduction))
        pair = gradient(Tensor(CHANCES), Tensor(CHANCES[::-1].copy()))
        found |= {f"{reduction} {n}": x.asnumpy() for n, x in enumerate(pair)}
    return found


@program
def pipelines():
    def sharded(number):
        return ds.NumpySlicesDataset(
            np.arange(7), ["x"], shuffle=False, num_shards=3, shard_id=number
        )

    made = {
        "batch": samples().skip(2).take(9).batch(4, True).repeat(2),
        "map": samples(3).map(lambda x: (x[:1], x[1:]), "x", ["a", "b"]).rename("y", "z"),
        "second": samples(3).map(lambda y: (y, y * y), "y", ["a", "b"]),
        "filter": samples().filter(lambda y: y == 1, ["y"]).project(["y", "x"]),
        "zip": ds.zip((samples(3), samples(5).rename(["x", "y"], ["u", "v"]))),
        "one hot": samples(3).map([transforms.OneHot(3), transforms.TypeCast(ms.float32)], "y"),
        "shards": sharded(0) + sharded(2),
        "split": samples().split([0.3, 0.7], False)[1],
        "generator": ds.GeneratorDataset(
            lambda: ((n, n / 2, [n]) for n in range(3)), ["a", "b", "c"]
        ),
    }
    found = {}
    for name, data in made.items():
        rows = list(data.create_dict_iterator(1, True))
        found[name] = f"{data.get_col_names()} {data.get_dataset_size()} {data.output_shapes()}"
        found |= {f"{name} {key}": np.stack([row[key] for row in rows]) for key in rows[0]}
    return found


@program
def image_transforms():
    image = (numbers("image", (5, 8, 3)) * 127 + 128).astype(np.uint8)
    sources = [
        "Normalize([1, 2, 3], [4, 5, 6])", "HWC2CHW()", "ToTensor()", "Rescale(0.5, -1.0)",
        "CenterCrop(4)", "CenterCrop((8, 5))", "Pad((1, 2))", "Pad((1, 2, 3, 0), (7, 8, 9))",
        "Pad(2, 0, Border.REFLECT)", "RandomHorizontalFlip(1.0)", "RandomVerticalFlip(1.0)",
        "Resize((10, 16), Inter.NEAREST)",
    ]  # fmt: skip
    found = {source: eval(source, vars(vision))(image) for source in sources}
    return found | {"shape": vision.Resize(7)(image).shape}


def results_of(name):
    try:
        return {f"{name}/{key}": np.asarray(x) for key, x in PROGRAMS[name]().items()}
    except Exception as error:
        print(f"left out: {name}: {str(error).strip()[:150]!r}", file=sys.stderr)
        return {}


if __name__ == "__main__":
    assert ms.__name__ == "mindspore", "This needs real MindSpore."
    # A process for each, because one program's compiled graphs can change the next one's results.
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        results = pool.map(results_of, PROGRAMS, 1)
    np.savez_compressed(EXPECTED, **{key: x for found in results for key, x in found.items()})
