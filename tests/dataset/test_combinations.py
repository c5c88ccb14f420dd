"""Each source and each random transform, with workers, shards and resuming."""

import json

import numpy as np
import pytest

import sporule as ms
from sporule import dataset
from sporule.dataset import audio, transforms, vision
from tests.dataset.test_workers import on, source

COUNT = 12
PICTURE = np.random.default_rng(0).integers(256, size=(20, 24, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setitem(dataset.config._settings, "seed", 3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("sources"), range(COUNT)
    (folder / "rows.csv").write_text("x,name\n" + "".join(f"{n},é{n}\n" for n in numbers), "utf-8")
    (folder / "lines.txt").write_text("".join(f"{n}\n" for n in numbers))
    vision.write_jpeg(str(folder / "a.jpg"), PICTURE)
    content = {
        "images": [{"id": n, "file_name": "a.jpg"} for n in numbers],
        "categories": [{"id": n, "name": str(n)} for n in numbers],
        "annotations": [{"image_id": n, "category_id": n, "bbox": [1, 2, 3, 4]} for n in numbers],
    }
    (folder / "coco.json").write_text(json.dumps(content))
    columns = {"x": np.arange(COUNT), "data": [b"%d\0" % n for n in numbers]}
    dataset.NumpySlicesDataset(columns).save(folder / "records", 2)
    return folder


def coco(folder, **options):
    data = dataset.CocoDataset(folder, folder / "coco.json", decode=True, **options)
    data = data.map(vision.RandomHorizontalFlipWithBBox(), ["image", "bbox"])
    return data.rename("category_id", "x")


SOURCES = {
    "MindRecord": lambda folder, **options: dataset.MindDataset(folder / "records0", **options),
    "CSV": lambda folder, **options: dataset.CSVDataset(folder / "rows.csv", **options),
    "text": lambda folder, **options: dataset.TextFileDataset(
        folder / "lines.txt", **options
    ).rename("text", "x"),
    "COCO": coco,
}


def noisy(x):
    return np.float32([int(x.item()) + np.random.rand() / 2])


def batches(data):
    rows = data.create_dict_iterator(output_numpy=True)
    return [{name: x.tolist() for name, x in row.items()} for row in rows]


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_a_source_with_workers_shards_and_resuming(folder, make):
    def pipeline(workers, shard):
        data = make(folder, num_parallel_workers=workers, num_shards=2, shard_id=shard)
        return data.map(noisy, "x", **on(workers)).batch(2)

    unbroken, resumed = pipeline(1, 0), pipeline(3, 0)
    epochs = [batches(unbroken) for _ in range(3)]
    both = epochs[0] + batches(pipeline(2, 1))
    assert sorted(int(x) for row in both for (x,) in row["x"]) == list(range(COUNT))
    resumed.set_init_step(4)
    assert [batches(resumed), batches(resumed)] == [epochs[1][1:], epochs[2]] != epochs[:2]


def test_a_model_learns_the_same_from_any_number_of_workers(folder):
    def weight(workers):
        data = dataset.MindDataset(folder / "records0", ["x"]).map(noisy, **on(workers))
        data = data.map(transforms.Duplicate(), "x", ["x", "y"]).batch(4)
        network = ms.nn.Dense(1, 1, "zeros", "zeros")
        optimizer = ms.nn.SGD(network.trainable_params(), 0.001)
        ms.Model(network, ms.nn.MSELoss(), optimizer).train(2, data)
        return network.weight.item()

    assert weight(1) == weight(2) > 0


def test_damage_that_a_worker_finds_is_a_value_error(tmp_path):
    (path := tmp_path / "lines.txt").write_text("one\ntwo\n")
    data = dataset.TextFileDataset(path).map(lambda x: x, **on(2))
    path.write_text("one\n")
    with pytest.raises(ValueError, match=r"lines\.txt.*changed"):
        batches(data)


INVERT = [vision.Invert(), vision.HorizontalFlip()]
ARGUMENTS = {
    "CutOut": [4],
    "RandomAdjustSharpness": [3.0],
    "RandomAffine": [30],
    "RandomColorAdjust": [0.5],
    "RandomCrop": [8],
    "RandomLighting": [20.0],
    "RandomPosterize": [(1, 8)],
    "RandomResize": [8],
    "RandomResizedCrop": [8],
    "RandomRotation": [30],
    "RandomSelectSubpolicy": [[[(x, 0.5)] for x in INVERT]],
    "RandomSolarize": [(10, 200)],
    "UniformAugment": [INVERT],
}
NAMES = [x for x in vision.__all__ if x.startswith("Rand") or x.endswith(("Augment", "Wide"))]
SPECIAL = {
    "RandomErasing": lambda: [vision.ToTensor(), vision.RandomErasing()],
    "RandomCropDecodeResize": lambda: [vision.encode_jpeg, vision.RandomCropDecodeResize(8)],
    "RandomGrayscale": lambda: [vision.ToPIL(), vision.RandomGrayscale(0.5)],
    "RandomPerspective": lambda: [vision.ToPIL(), vision.RandomPerspective()],
    "TimeMasking": lambda: [vision.ToTensor(), audio.TimeMasking(True, 8)],
    "FrequencyMasking": lambda: [vision.ToTensor(), audio.FrequencyMasking(True, 8)],
}


@pytest.mark.parametrize("name", sorted({*NAMES, *ARGUMENTS, *SPECIAL}))
def test_a_random_transform_draws_alike_with_any_workers(name):
    def rows(workers):
        np.random.seed(workers)
        data = source(lambda _: (PICTURE, np.float32([[4, 4, 12, 12]])), names=["x", "boxes"])
        given = ARGUMENTS.get(name.removesuffix("WithBBox"), INVERT[:1] * ("Box" in name[:-4]))
        steps = SPECIAL[name]() if name in SPECIAL else getattr(vision, name)(*given)
        data = data.map(steps, ["x", "boxes"] if "Box" in name else "x", **on(workers))
        return [x.tobytes() for x, _ in data.create_tuple_iterator(output_numpy=True)]

    assert (found := rows(2)) == rows(1) and len(set(found)) > 1
