"""What a release saved opens whole, and training goes on from it as it did in that release."""

import json
from collections import defaultdict

import ml_dtypes
import numpy as np
import pytest

import mindspore as ms
from tests.releases import stored
from tests.releases.promises import RELEASES


def files_in(stem):
    """A case for each file of each release: its path, and the values that were noted for it."""
    files = defaultdict(dict)
    for release in RELEASES:
        for line in (release / f"{stem}.jsonl").read_text("utf-8").splitlines():
            file, name, description = json.loads(line)
            files[release / "checkpoints" / file][name] = description
    return {
        path: pytest.param(path, x, id=f"{path.parts[-3]}-{path.name}") for path, x in files.items()
    }


CONTENTS, RESUMED = files_in("contents"), files_in("resumed")


def load(path, **options):
    return ms.load_checkpoint(str(path), format=path.suffix[1:], **options)


def load_whole(path, cell, strict_load):
    loaded = load(path)
    missing, unused = ms.load_param_into_net(cell, loaded, strict_load)
    assert not missing
    assert set(unused) <= {"epoch_num", "step_num", "seed"}
    # State may be kept in a wider type than it was saved in.
    for name, values in stored.state_of(cell).items():
        assert values.tolist() == loaded[name].tolist(), name


def test_every_stored_file_has_its_contents_noted():
    assert CONTENTS
    assert set(CONTENTS) == {x for release in RELEASES for x in release.glob("checkpoints/*")}


@pytest.mark.parametrize(("path", "expected"), CONTENTS.values())
def test_a_file_opens_with_the_same_bits(path, expected):
    loaded = load(path, crc_check="crc" in path.name)
    assert {name: stored.described(value) for name, value in loaded.items()} == expected


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_every_layer_finds_its_parameters(release):
    path = release / "checkpoints/layers.ckpt"
    load_whole(path, stored.layers(), strict_load=True)


@pytest.mark.parametrize("strict_load", [False, True], ids=["lenient", "strict"])
@pytest.mark.parametrize(("path", "expected"), RESUMED.values())
def test_training_resumes(path, expected, strict_load):
    training = stored.TRAININGS[path.name]()
    load_whole(path, training.cell, strict_load)
    training.resume()
    weights = training.weights()
    assert weights.keys() == expected.keys()
    for name, description in expected.items():
        wanted = stored.array_from(description)
        assert weights[name].dtype == wanted.dtype
        # Another processor, or wider state, rounds differently. The weights are of about 1.
        room = max(1e-5, 2 * float(ml_dtypes.finfo(wanted.dtype).eps))
        np.testing.assert_allclose(weights[name].astype(float), wanted.astype(float), room, room)
