import numpy as np
import pytest
from PIL import Image

from sporule import dataset
from sporule.dataset import vision

PIXELS = np.random.default_rng(0).integers(256, size=(40, 50, 3), dtype=np.uint8)


@pytest.fixture
def folder(tmp_path):
    for name in ("cat", "dog", ".thumbnails", "__MACOSX"):
        (tmp_path / name).mkdir()
    picture = Image.fromarray(PIXELS)
    for name, kind in [
        ("cat/a.JPG", "RGB"),
        ("cat/grey.jpeg", "L"),
        ("dog/b.png", "RGBA"),
        ("dog/c.jpg", "CMYK"),
        ("dog/d.gif", "P"),
    ]:
        picture.convert(kind).save(tmp_path / name)
    Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257).save(tmp_path / "dog/e.png")
    for stray in (".DS_Store", "cat/._a.JPG", "cat/Thumbs.db", "README.txt", ".thumbnails/a.jpg"):
        (tmp_path / stray).write_text("no picture")
    return tmp_path


def rows(data):
    return list(data.create_tuple_iterator(output_numpy=True))


def test_an_ordinary_folder(folder):
    data = dataset.ImageFolderDataset(folder, shuffle=False, decode=True)
    images, labels = rows(data.batch(9))[0]
    assert data.get_class_indexing() == {"cat": 0, "dog": 1}
    assert (images.shape, labels.tolist()) == ((6, 40, 50, 3), [0, 0, 1, 1, 1, 1])
    np.testing.assert_array_equal(images[2], PIXELS)
    np.testing.assert_array_equal(images[5], PIXELS[..., [0, 0, 0]])


@pytest.mark.parametrize(
    "steps",
    [
        [
            vision.RandomCropDecodeResize(24),
            vision.RandomHorizontalFlip(),
            vision.RandomColorAdjust(0.4, 0.4, 0.4, 0.1),
        ],
        [
            vision.Decode(),
            vision.Resize(32),
            vision.RandomRotation(9),
            vision.RandomCrop(24, 2),
            vision.CutOut(4),
        ],
        [
            vision.Decode(to_pil=True),
            vision.RandomResizedCrop(30),
            vision.Pad(1),
            vision.CenterCrop(24),
        ],
    ],
)
def test_imagenet_pipelines_repeat_with_any_count_of_workers(folder, steps, monkeypatch):
    monkeypatch.setitem(dataset.config._settings, "seed", 3)
    steps = [*steps, vision.Normalize([128] * 3, [64] * 3), vision.HWC2CHW()]
    results = []
    for workers in (1, 4):
        data = dataset.ImageFolderDataset(folder, shuffle=False).repeat(5)
        results.append(rows(data.map(steps, "image", num_parallel_workers=workers).batch(30))[0][0])
    np.testing.assert_array_equal(*results)
    assert (results[0].shape, results[0].dtype) == ((30, 3, 24, 24), np.float32)
    assert not np.array_equal(results[0][0], results[0][6])


@pytest.mark.parametrize("length", [0, 700])
def test_a_broken_picture_is_named(folder, length):
    (folder / "dog/broken.jpg").write_bytes((folder / "cat/a.JPG").read_bytes()[:length])
    with pytest.raises(RuntimeError, match=r"dog/broken\.jpg"):
        rows(dataset.ImageFolderDataset(folder).map(vision.Decode()))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
def test_resizing_keeps_the_channels_and_the_type(dtype, channels):
    resized = vision.Resize((3, 8))(np.full((5, 6, *channels), 7, dtype))
    np.testing.assert_array_equal(resized, np.full((3, 8, *channels), 7, dtype), strict=True)


def test_cifar(tmp_path):
    planes = PIXELS[:32, :32].transpose(2, 0, 1).tobytes()
    (inner := tmp_path / "cifar-10-batches-bin").mkdir()
    (inner / "data_batch_1.bin").write_bytes(b"\x07" + planes)
    (tmp_path / "test.bin").write_bytes(b"\x13\x63" + planes)
    ((image, label),) = rows(dataset.Cifar10Dataset(tmp_path))
    np.testing.assert_array_equal(image, PIXELS[:32, :32])
    assert (label, label.dtype) == (7, np.uint32)
    assert rows(dataset.Cifar100Dataset(tmp_path, "test"))[0][1:] == [19, 99]
    (inner / "data_batch_2.bin").write_bytes(planes)
    with pytest.raises(ValueError, match=r"data_batch_2\.bin: 3072 bytes are not whole records"):
        dataset.Cifar10Dataset(tmp_path)


def test_random_geometry_treats_an_image_and_its_mask_alike():
    steps = [vision.RandomHorizontalFlip(), vision.RandomVerticalFlip(), vision.RandomCrop(30, 2)]
    steps += [
        vision.RandomRotation(30),
        vision.RandomResizedCrop(8, interpolation=vision.Inter.NEAREST),
    ]
    data = dataset.GeneratorDataset([(PIXELS, PIXELS[..., 0])] * 8, ["image", "mask"])
    images, masks = rows(data.map(steps, ["image", "mask"]).batch(8))[0]
    np.testing.assert_array_equal(images[..., 0], masks)
    assert len(np.unique(masks, axis=0)) == 8
    with pytest.raises(ValueError, match=r"RandomCrop.*must be the same"):
        vision.RandomCrop(4)(PIXELS, PIXELS[1:])


def test_normalize_refuses_undecoded_bytes():
    with pytest.raises(ValueError, match="decoded"):
        vision.Normalize([0.5], [0.5])(PIXELS.ravel())


def test_an_absent_transform_is_named():
    with pytest.raises(AttributeError, match=r"has no 'mindspore\.dataset\.vision\.Absent'"):
        _ = vision.Absent
