"""The quick ways to decode, flip and normalise give the bits of the plain ones."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from sporule import dataset
from sporule.dataset import _decoding, vision

NOISE = np.random.default_rng(0).integers(256, size=(90, 53, 3), dtype=np.uint8)


def jpeg(mode="RGB", **options):
    Image.fromarray(NOISE).convert(mode).save(file := io.BytesIO(), "JPEG", **options)
    return np.frombuffer(file.getvalue(), np.uint8)


@pytest.mark.parametrize(
    "data",
    [
        *(jpeg(subsampling=n) for n in range(3)),
        *(jpeg(mode) for mode in ("L", "CMYK")),
        *(jpeg(**{name: 1}) for name in ("progressive", "restart_marker_blocks", "optimize")),
        jpeg(keep_rgb=True),
    ],
)
def test_a_jpeg_and_each_part_of_it_have_pillows_pixels(data, capfd):
    expected = np.array(Image.open(io.BytesIO(data)).convert("RGB"))
    assert_array_equal(vision.Decode()(data), expected, strict=True)
    for height in range(1, 89):
        part = _decoding.decoded_part(data, lambda *_, height=height: (2, 3, height, 40))
        assert_array_equal(part, expected[2 : 2 + height, 3:43])
    assert not capfd.readouterr().err


@pytest.mark.parametrize("transform", [vision.Decode(), vision.RandomCropDecodeResize(8)])
def test_a_stray_marker_in_a_jpeg_is_refused(transform):
    data = jpeg().copy()
    data[2000:2002] = 0xFF, 0x55
    with pytest.raises(OSError, match="broken"):
        transform(data)


def test_a_mutated_jpeg_gives_pillows_pixels_or_an_error(request):
    generator, originals = np.random.default_rng(0), [jpeg(), jpeg(restart_marker_blocks=1)]
    for number in range(10_000 if request.config.getoption("--exhaustive") else 300):
        data = originals[number % 2].copy()
        # The header takes about the first 600 bytes.
        place = generator.integers(len(data) if number % 3 else 640)
        data[place] = generator.choice([0, 255, generator.integers(256)])
        try:
            expected = np.array(_decoding.decoded(data, to_pil=True))
        except (OSError, ValueError):
            with pytest.raises((OSError, ValueError)):
                _decoding.decoded(data, to_pil=False)
        else:
            assert_array_equal(_decoding.decoded(data, to_pil=False), expected)


@pytest.mark.parametrize("image", [NOISE, NOISE[::2, ::-1], NOISE[None], NOISE / 7, NOISE[:, :0]])
@pytest.mark.parametrize("mean", [[0.3], [0.3, 7, 100.1]])
def test_normalize(image, mean):
    mean, original = np.float32(mean), image.copy()
    expected = (image.astype(np.float32) - mean) / (mean + 1)
    found = vision.Normalize(mean.tolist(), (mean + 1).tolist())(image)
    assert_array_equal(found, expected, strict=True)
    assert_array_equal(image, original)


@pytest.mark.parametrize("image", [NOISE, NOISE[::2, ::-1], NOISE[:1, :1], NOISE / 7])
def test_flips(image):
    assert_array_equal(vision.RandomHorizontalFlip(1)(image), image[:, ::-1], strict=True)
    assert_array_equal(vision.RandomVerticalFlip(1)(image), image[::-1], strict=True)


@pytest.mark.parametrize(
    "image", [NOISE, NOISE[::2, ::-1], NOISE / 7, NOISE[..., 0], NOISE[:1, :1]]
)
@pytest.mark.parametrize("mean", [[0.3], [0.3, 7, 100.1]])
def test_normalize_and_hwc2chw_in_one_map(image, mean):
    image = image if len(mean) == 1 else np.dstack([image] * 3)[..., :3]
    steps = [vision.Normalize(mean, [x + 1 for x in mean]), vision.HWC2CHW()]
    data = dataset.NumpySlicesDataset([image]).map(steps)
    (found,) = next(data.create_tuple_iterator(output_numpy=True))
    assert_array_equal(found, steps[1](steps[0](image)), strict=True)
