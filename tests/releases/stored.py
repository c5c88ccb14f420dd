"""Programs that save checkpoints, and go on from them. They use public names only.

The files of every release are read with these programs, so add to them and change none.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

import mindspore as ms
from mindspore import nn

_DTYPES = """
    bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
    complex64 complex128
"""
_EXTRAS = {"epoch": 7, "rate": 0.125, "is_best": True, "mean": np.array([0.5, -2], np.float32)}


def wave(shape, phase=0, dtype=np.float32):
    """Values that differ from each other, from no generator that a release could change."""
    return np.sin(np.arange(np.prod(shape, dtype=int)) * 1.7 + phase).reshape(shape).astype(dtype)


def described(value):
    """A text as it is. For a tensor or an array, its dtype, its shape and its bytes in hex."""
    if isinstance(value, str):
        return value
    array = value.asnumpy() if isinstance(value, ms.Tensor) else value
    return [array.dtype.name, list(array.shape), array.tobytes().hex()]


def array_from(description):
    dtype, shape, content = description
    return np.frombuffer(bytes.fromhex(content), dtype).reshape(shape)


def _extremes(dtype):
    if dtype.kind == "b":
        return np.array([[True, False, True], [False, False, True]])
    if dtype.kind in "iu":
        return np.array([[np.iinfo(dtype).min, 0, 1], [2, 100, np.iinfo(dtype).max]], dtype)
    limits = ml_dtypes.finfo(dtype)
    values = np.array([[-0.0, 0.1, limits.max], [limits.smallest_subnormal, -np.inf, np.nan]])
    values = values.astype(dtype)
    if dtype.kind == "c":
        values.imag = wave((2, 3))
    return values


def _arrays(format):
    # safetensors has no type for pairs of float64.
    names = [x for x in _DTYPES.split() if (x, format) != ("complex128", "safetensors")]
    return {name: _extremes(np.dtype(name)) for name in names} | {
        "scalar": wave((), 1),
        "empty": wave((2, 0)),
        "five.axes": wave((1, 2, 1, 3, 2)),
        "poids/é 重": wave((2,)),
    }


def write_values(folder):
    """Gives each file's name, with what was saved in it."""
    for format in ("ckpt", "safetensors"):
        arrays = _arrays(format)
        extras = _EXTRAS | ({"note": "première 版本 🍄"} if format == "ckpt" else {})
        tensors = {x: ms.Tensor(y) if isinstance(y, np.ndarray) else y for x, y in extras.items()}
        saved = arrays | {x: y if isinstance(y, str) else ms.Tensor(y) for x, y in extras.items()}
        for stem, crc_check in (("values", False), ("values_with_crc", True)):
            path = folder / f"{stem}.{format}"
            listed = [{"name": name, "data": ms.Tensor(x)} for name, x in arrays.items()]
            options = {"append_dict": tensors, "crc_check": crc_check, "format": format}
            ms.save_checkpoint(listed, str(path), **options)
            yield path.name, saved
    options = {"async_save": True, "integrated_save": False, "choice_func": lambda x: x != "b"}
    pair = {"a": ms.Tensor(wave((3,))), "b": ms.Tensor(wave((2,)))}
    ms.save_checkpoint(pair, str(folder / "chosen.ckpt"), **options)
    yield "chosen.ckpt", {"a": pair["a"]}


def layers():
    """Every kind of layer with Parameters, since a checkpoint finds them by name and shape."""
    return nn.CellList(
        [
            *(nn.Dense(2, 3), nn.Linear(2, 3), nn.BiDense(2, 3, 1), nn.PReLU(2)),
            *(nn.Embedding(3, 2), nn.EmbeddingLookup(3, 2), nn.LayerNorm((2,)), nn.GroupNorm(1, 2)),
            *(nn.BatchNorm1d(2), nn.BatchNorm2d(2), nn.BatchNorm3d(2), nn.InstanceNorm2d(2)),
            *(kind(2, 3, 1, has_bias=True) for kind in (nn.Conv1d, nn.Conv2d, nn.Conv3d)),
            *(kind(2, 3, 1) for kind in (nn.Conv1dTranspose, nn.Conv2dTranspose)),
            *(nn.Conv3dTranspose(2, 3, 1), nn.DenseBnAct(2, 3, has_bn=True)),
            *(nn.Conv2dBnAct(2, 3, 1, has_bn=True), nn.LSTM(2, 1, 2, bidirectional=True)),
            *(nn.GRU(2, 1), nn.RNN(2, 1), nn.LSTMCell(2, 1), nn.GRUCell(2, 1)),
            nn.MultiheadAttention(2, 1, add_bias_kv=True, kdim=3, vdim=1),
            nn.Transformer(2, 1, 1, 1, 3),
        ]
    )


def filled(network):
    for phase, parameter in enumerate(network.get_parameters()):
        values = np.abs(wave(parameter.shape, phase)) + 0.125
        parameter.set_data(ms.Tensor(values, parameter.dtype))
    return network


def state_of(*cells):
    return {x.name: x.asnumpy().copy() for cell in cells for x in cell.get_parameters()}


class Optimizing:
    """An optimizer on one weight, with gradients that depend on the step alone."""

    def __init__(self, make, dtype=np.float32):
        self.weight = ms.Parameter(ms.Tensor(wave((2, 3), 1, dtype)), "weight")
        self.cell, self.dtype = make([self.weight]), dtype

    def train(self, steps):
        for step in steps:
            self.cell((ms.Tensor(wave((2, 3), step / 2, self.dtype)),))

    def save(self, path):
        self.train(range(3))
        ms.save_checkpoint(self.cell, str(path))
        return state_of(self.cell) | self.weights()

    def resume(self):
        self.train(range(3, 6))

    def weights(self):
        return {"weight": self.weight.asnumpy().copy()}


class Fitting:
    """`Model.train` with a schedule and a changing loss scale, saved by `ModelCheckpoint`."""

    def __init__(self):
        parts = nn.Dense(3, 4, has_bias=False), nn.BatchNorm1d(4), nn.Tanh(), nn.Dense(4, 2)
        self.network = filled(nn.SequentialCell(*parts))
        rates = [0.2, 0.15, 0.1, 0.05]
        optimizer = nn.Momentum(self.network.trainable_params(), rates, 0.9)
        scale = nn.DynamicLossScaleUpdateCell(16.0, 2, 1)
        with_loss = nn.WithLossCell(self.network, nn.MSELoss())
        self.cell = nn.TrainOneStepWithLossScaleCell(with_loss, optimizer, scale)

    def train(self, *callbacks):
        columns = wave((8, 3)), wave((8, 2), 2)
        data = ms.dataset.NumpySlicesDataset(columns, ["x", "y"], shuffle=False).batch(4)
        ms.Model(self.cell).train(1, data, list(callbacks), dataset_sink_mode=False)

    def save(self, path):
        extras = ["epoch_num", "step_num", {"seed": 5}]
        config = ms.CheckpointConfig(2, append_info=extras, crc_check=True, format=path.suffix[1:])
        with tempfile.TemporaryDirectory() as folder:
            self.train(ms.ModelCheckpoint("fit", folder, config))
            shutil.copyfile(Path(folder, f"fit-1_2{path.suffix}"), path)
        counts = {"epoch_num": 1, "step_num": 2, "seed": 5}
        return state_of(self.cell) | {name: np.array(x, np.int64) for name, x in counts.items()}

    resume = train

    def weights(self):
        return state_of(self.network)


def _optimizing(name, *arguments, dtype=np.float32, **options):
    return partial(Optimizing, lambda x: getattr(nn, name)(x, *arguments, **options), dtype)


def _grouped(weights):
    return nn.SGD([{"params": weights, "lr": [0.6, 0.5, 0.4, 0.3, 0.2, 0.1]}], momentum=0.9)


TRAININGS = {
    "adagrad.ckpt": _optimizing("Adagrad", learning_rate=0.1),
    "adam.ckpt": _optimizing("Adam", 0.1),
    "adam_amsgrad.ckpt": _optimizing("Adam", 0.1, use_amsgrad=True),
    "adam_float16.ckpt": _optimizing("Adam", 0.1, dtype=np.float16),
    "adam_weight_decay.ckpt": _optimizing("AdamWeightDecay", 0.1, weight_decay=0.1),
    "adamax.ckpt": _optimizing("AdaMax", 0.1),
    "asgd.ckpt": _optimizing("ASGD", 0.1, lambd=0.5),
    "ftrl.ckpt": _optimizing("FTRL", learning_rate=0.1),
    "lamb.ckpt": _optimizing("Lamb", 0.1),
    "momentum_bfloat16.ckpt": _optimizing("Momentum", 0.1, 0.9, dtype=ml_dtypes.bfloat16),
    "rmsprop.ckpt": _optimizing("RMSProp", 0.1, momentum=0.5, centered=True),
    "rprop.ckpt": _optimizing("Rprop", 0.1),
    "sgd_in_groups.ckpt": partial(Optimizing, _grouped),
    "model.ckpt": Fitting,
    "model.safetensors": Fitting,
}


def write_all(folder):
    """Gives what each file holds, and for a training the weights that going on from it gave."""
    contents, resumed = dict(write_values(folder)), {}
    ms.save_checkpoint(network := filled(layers()), str(folder / "layers.ckpt"))
    contents["layers.ckpt"] = state_of(network)
    for name, make in TRAININGS.items():
        training = make()
        contents[name] = training.save(folder / name)
        training.resume()
        resumed[name] = training.weights()
    return contents, resumed
