import os
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn
from sporule.train import _formats

MINDSPORES = Path(__file__).parents[3] / "shared/mindspore/checkpoints"
# `w = [1.0, 2.0]`, as version 1 of the format stores it.
VERSION_1 = b"\n\x1a\n\x01w\x12\x15\x08\x02\x12\x07Float32\x1a\x08" + struct.pack("<2f", 1, 2)
FORMATS = ["ckpt", "safetensors"]


def values_of(network):
    return [parameter.tolist() for parameter in network.get_parameters()]


@pytest.mark.skipif(not MINDSPORES.is_dir(), reason="MindSpore's own files are not here")
def test_mindspores_files():
    with np.load(MINDSPORES / "expected.npz") as expected:
        found = {
            f"{path.name}/{name}": np.asarray(value)
            for path in MINDSPORES.iterdir()
            if path.suffix[1:] in FORMATS
            for name, value in ms.load_checkpoint(path).items()
        }
        assert sorted(found) == sorted(expected)
        for key, value in found.items():
            value = value.astype(np.float32) if value.dtype == ml_dtypes.bfloat16 else value
            np.testing.assert_array_equal(value, expected[key], key, strict=True)


def test_importing_sporule_imports_no_plumbing():
    code = "import sys, sporule; from sporule import amp, dataset, nn, train; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    plumbing = {"google.protobuf", "safetensors", "PIL", "tqdm", "tensorboardX", "onnx", "mpi4py"}
    assert "sporule.train" in loaded and not loaded & plumbing


def test_version_1_is_written_and_read(tmp_path):
    ms.save_checkpoint({"w": Tensor([1.0, 2.0])}, tmp_path / "a", crc_check=True)
    trailer = b"crc_num" + zlib.crc32(VERSION_1).to_bytes(10)
    assert (tmp_path / "a.ckpt").read_bytes() == VERSION_1 + trailer
    assert ms.load_checkpoint(tmp_path / "a.ckpt")["w"].tolist() == [1, 2]


@pytest.mark.parametrize("format", FORMATS)
def test_every_type_and_shape_comes_back(tmp_path, format, monkeypatch):
    monkeypatch.setattr(_formats, "_SLICE_BYTES", 7)
    dtypes = [ms.bool_, *ms.dtype.int_type, *ms.dtype.uint_type, *ms.dtype.float_type]
    arrays = {f"é {x}": np.arange(6).reshape(2, 3).T.astype(x.numpy) for x in dtypes}
    arrays |= {"scalar": np.array(3), "empty": np.zeros(0, np.float32), "flat": np.zeros((2, 0))}
    extras = {"note": "épreuve", "nothing": ""} if format == "ckpt" else {}
    tensors = {name: Tensor.from_numpy(x) for name, x in arrays.items()}
    ms.save_checkpoint(tensors, tmp_path / "a", append_dict=extras, crc_check=True, format=format)
    loaded = ms.load_checkpoint(tmp_path / f"a.{format}")
    assert {name: loaded.pop(name) for name in extras} == extras
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name].asnumpy(), array, strict=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (VERSION_1[:-1], "cut short"),
        (b"\n" + b"\xff" * 8 + b"\x7f", "length is wrong"),
        (VERSION_1 + b"junk", "no record starts at byte 28"),
        (VERSION_1 + b"crc_num" + bytes(10), "CRC is wrong"),
        (VERSION_1.replace(b"\x08\x02", b"\x08\x7f"), "8 bytes for the shape"),
        (VERSION_1.replace(b"Float", b"Flute"), "unknown type 'Flute32'"),
        (VERSION_1.replace(b"\x12\x15", b"\x12\x16"), "malformed"),
    ],
)
def test_damage_is_named(tmp_path, content, cause):
    (path := tmp_path / "broken.ckpt").write_bytes(content)
    with pytest.raises(ValueError, match=rf"broken\.ckpt.*{cause}"):
        ms.load_checkpoint(path)


@pytest.mark.parametrize("format", FORMATS)
def test_changed_data_is_caught_before_any_parameter_changes(tmp_path, format):
    network, path = nn.Dense(30, 2), tmp_path / f"a.{format}"
    ms.save_checkpoint(nn.Dense(30, 2), path, crc_check=True, format=format)
    before, content = values_of(network), bytearray(path.read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)
    with pytest.raises(ValueError, match="CRC is wrong"):
        ms.load_checkpoint(path, network)
    assert values_of(network) == before


def test_a_file_cut_between_records_reports_what_is_missing(tmp_path, monkeypatch):
    warnings, network = [], nn.Dense(2, 3)
    monkeypatch.setattr(ms.log, "warning", lambda *parts: warnings.append(parts))
    ms.save_checkpoint([network.weight], tmp_path / "a")
    loaded = ms.load_checkpoint(tmp_path / "a.ckpt") | {"other": Tensor(1)}
    assert ms.load_param_into_net(network, loaded) == (["bias"], ["other"])
    assert warnings[0][1] == ["bias"]


def test_a_misfit_changes_nothing():
    network = nn.Dense(2, 3)
    before, stored = values_of(network), nn.Dense(2, 3).parameters_dict() | {"bias": Tensor([1.0])}
    with pytest.raises(RuntimeError, match=r"bias.*\(3,\).*\(1,\)"):
        ms.load_param_into_net(network, stored)
    assert values_of(network) == before


def test_prefixes_and_types_are_forgiven_unless_strict():
    network, source = nn.Dense(2, 3), nn.SequentialCell(nn.Dense(2, 3, dtype=ms.float16))
    assert ms.load_param_into_net(network, source.parameters_dict(), True)[0] == ["weight", "bias"]
    assert ms.load_param_into_net(network, source.parameters_dict())[0] == []
    assert values_of(network) == values_of(source)


def test_a_process_killed_while_saving_leaves_the_previous_file(tmp_path):
    (path := tmp_path / "a.ckpt").write_bytes(VERSION_1)
    code = (
        "import os, signal, sys, sporule as ms\n"
        "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)\n"
        "ms.save_checkpoint(ms.nn.Dense(9, 9), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == VERSION_1
    assert [name for name in os.listdir(tmp_path) if not name.startswith(".")] == ["a.ckpt"]


def test_an_optimizer_is_saved_and_loaded_with_its_weights(tmp_path):
    first, second = networks = nn.Dense(2, 2), nn.Dense(2, 2)
    saved, loaded = (nn.Momentum(x.trainable_params(), 0.1, 0.9) for x in networks)
    ms.save_checkpoint(saved, tmp_path / "a")
    stored = ms.load_checkpoint(tmp_path / "a.ckpt")
    assert ms.load_param_into_net(loaded, stored) == ([], [])
    assert values_of(first) == values_of(second) and set(saved.state_dict()) == set(stored)
