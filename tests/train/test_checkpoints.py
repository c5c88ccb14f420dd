import json
import os
import signal
import struct
import subprocess
import sys
import threading
import tracemalloc
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

import sporule as ms
from sporule import Tensor, dataset, nn, train
from sporule.train import _background, _formats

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
    plumbing |= {"msgpack", "sqlite3"}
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


@pytest.mark.parametrize("format", FORMATS)
def test_loading_takes_the_memory_of_what_is_loaded(tmp_path, format):
    size, path = 12 << 20, tmp_path / f"a.{format}"
    entries = {name: np.ones(size, np.uint8) for name in ("kept", "left")}
    ms.save_checkpoint(entries, path, crc_check=True, format=format)
    tracemalloc.start()
    try:
        loaded = ms.load_checkpoint(path, filter_prefix="left")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.2 * size and loaded["kept"].asnumpy().all()


@pytest.mark.parametrize("format", FORMATS)
def test_what_is_loaded_and_its_file_are_independent(tmp_path, format):
    path = tmp_path / f"a.{format}"
    ms.save_checkpoint({"a": np.ones(9000), "b": np.ones(9000)}, path, format=format)
    content, loaded = path.read_bytes(), ms.load_checkpoint(path)
    loaded["a"].asnumpy()[...] = 2
    assert path.read_bytes() == content
    for later in (bytes(len(content)), b""):
        path.write_bytes(later)
        assert (loaded["a"].asnumpy() == 2).all() and (loaded["b"].asnumpy() == 1).all()


def test_the_safetensors_library_reads_our_files(tmp_path):
    arrays = {"é": np.arange(3, dtype=np.int8), "z": np.eye(2, 3).T, "c": np.complex64([1j])}
    ms.save_checkpoint(arrays, tmp_path / "a", format="safetensors")
    np.testing.assert_equal(safetensors.numpy.load_file(tmp_path / "a.safetensors"), arrays)
    with pytest.raises(TypeError, match="complex128 'c'"):
        ms.save_checkpoint({"c": np.array([1j])}, tmp_path / "a", format="safetensors")


@pytest.mark.parametrize("format", FORMATS)
def test_a_tensor_of_an_unknown_type_can_be_left_out(tmp_path, format):
    path, arrays = tmp_path / f"a.{format}", {"odd": np.zeros(2, ml_dtypes.float8_e4m3fn)}
    if format == "ckpt":
        odd = VERSION_1.replace(b"\x01w", b"\x01o").replace(b"Float32", b"Float8E")
        path.write_bytes(odd + b"\n\x06\n\x02om\x1a\x00" + VERSION_1)
    else:
        safetensors.numpy.save_file(arrays | {"w": np.float32([1, 2])}, path)
    with pytest.raises(ValueError, match=r"unknown type 'F.*choice_func"):
        ms.load_checkpoint(path)
    for choice in ({"filter_prefix": "o"}, {"specify_prefix": "w"}, {"choice_func": "w".__eq__}):
        loaded = ms.load_checkpoint(path, **choice)
        assert {name: x.tolist() for name, x in loaded.items()} == {"w": [1, 2]}


def sharded(folder, **changes):
    """The second shard is a link to another folder, as in a model hub's cache."""
    (model := folder / "model").mkdir()
    safetensors.numpy.save_file({"weight": np.float32([[1, 2]])}, model / "one.safetensors")
    safetensors.numpy.save_file({"bias": np.float32([3])}, folder / "blob")
    (model / "two.safetensors").symlink_to(folder / "blob")
    shards = {"weight": "one.safetensors", "bias": "two.safetensors"} | changes
    index = model / "model.safetensors.index.json"
    index.write_text(json.dumps({"metadata": {}, "weight_map": shards}), "utf-8-sig")
    return index


def test_an_index_loads_its_shards(tmp_path):
    index, network = sharded(tmp_path, head="absent.safetensors"), nn.Dense(2, 1)
    assert list(ms.load_checkpoint(index, network, filter_prefix="head")) == ["bias", "weight"]
    assert values_of(network) == [[[1, 2]], [3]]


@pytest.mark.parametrize(
    ("shard", "cause"),
    [
        ("three.safetensors", r"index\.json.*'three\.safetensors', with 'bias', is missing"),
        ("one.safetensors", r"one\.safetensors.*lacks 'bias'"),
        ("model.safetensors.index.json", "header"),
        ("../blob", "outside its folder"),
        ("..\\blob", "outside its folder"),
        ("/blob", "outside its folder"),
        (None, "'weight_map'"),
    ],
)
def test_a_wrong_index_is_named(tmp_path, shard, cause):
    with pytest.raises(ValueError, match=cause):
        ms.load_checkpoint(sharded(tmp_path, bias=shard))


@pytest.mark.parametrize("dtype", [ms.float16, ms.bfloat16])
def test_optimizer_state_of_16_bits_loads_strictly_into_32(dtype):
    network, stored = nn.Dense(1, 1, has_bias=False), {"weight": Tensor([[1.5]], dtype)}
    with pytest.raises(RuntimeError, match="Float32"):
        ms.load_param_into_net(network, stored, strict_load=True)
    network.weight._widened = True
    assert ms.load_param_into_net(network, stored, strict_load=True) == ([], [])
    assert values_of(network) == [[[1.5]]] and network.weight.dtype == ms.float32


@pytest.mark.parametrize("format", FORMATS)
def test_a_save_in_the_background_writes_a_snapshot(tmp_path, monkeypatch, format):
    may_write, replacing = threading.Event(), _formats.replacing
    monkeypatch.setattr(_formats, "replacing", lambda path: may_write.wait(60) and replacing(path))
    monkeypatch.chdir(tmp_path)
    weight, path = ms.Parameter([1.0], "w"), tmp_path / f"a.{format}"
    ms.save_checkpoint([weight], "a", async_save=True, format=format)
    assert not path.exists()
    weight.asnumpy()[...] = 2
    monkeypatch.chdir(tmp_path.parent)
    may_write.set()
    assert ms.load_checkpoint(path)["w"].tolist() == [1]


def fail_once(monkeypatch):
    def fail(_):
        monkeypatch.setattr(os, "fsync", fsync)
        raise OSError("The disk is full.")

    fsync = os.fsync
    monkeypatch.setattr(os, "fsync", fail)


def test_a_failure_in_the_background_is_raised_once_and_costs_no_other_save(tmp_path, monkeypatch):
    fail_once(monkeypatch)
    ms.save_checkpoint({"w": 1}, tmp_path / "a", async_save=True)
    with pytest.raises(OSError, match=r"(?s)disk is full.*a\.ckpt"):
        ms.save_checkpoint({"w": 2}, tmp_path / "b")
    _background.finish()
    assert os.listdir(tmp_path) == ["b.ckpt"]


def test_the_end_of_a_program_waits_for_its_saves(tmp_path):
    code = (
        "import atexit, os, time, sporule as ms\n"
        "os.fsync = lambda _: time.sleep(0.2)\n"
        "atexit.register(ms.save_checkpoint, {'w': 2}, 'late', async_save=True)\n"
        "ms.save_checkpoint({'w': 1}, 'early', async_save='process')\n"
        "raise SystemExit(3)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 3
    assert sorted(os.listdir(tmp_path)) == ["early.ckpt", "late.ckpt"]


def test_training_saves_in_the_background_and_deletes_only_what_is_replaced(tmp_path, monkeypatch):
    network, rows = nn.Dense(1, 1), np.ones((3, 1, 1), np.float32)
    model = train.Model(network, nn.MSELoss(), nn.SGD(network.trainable_params()))
    config = train.CheckpointConfig(keep_checkpoint_max=1, async_save=True)
    saver = train.ModelCheckpoint("a", tmp_path, config)
    model.train(1, dataset.NumpySlicesDataset((rows, rows)), saver)
    assert os.listdir(tmp_path) == ["a-1_3.ckpt"]
    assert ms.load_checkpoint(tmp_path / "a-1_3.ckpt")["weight"].tolist() == network.weight.tolist()
    fail_once(monkeypatch)
    with pytest.raises(OSError, match="disk is full"):
        model.train(1, dataset.NumpySlicesDataset((rows[:1], rows[:1])), saver)
    assert os.listdir(tmp_path) == ["a-1_3.ckpt"]
