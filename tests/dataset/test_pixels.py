"""The transforms give MindSpore's pixels, and keep every kind of picture right."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageFile

from sporule.dataset import vision
from sporule.dataset.vision import Border, Inter

PIXELS = (np.arange(60).reshape(4, 5, 3) ** 2 % 251).astype(np.uint8)
NOISE = np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8)
# From MindSpore 2.10: the size of each result, and the green of one row.
EXPECTED = [
    ("array", "Resize((2, 3), Inter.NEAREST)", (2, 3), [208, 152, 94]),
    ("array", "Resize((2, 3), Inter.LINEAR)", (2, 3), [154, 154, 82]),
    ("array", "Resize((2, 3), Inter.CUBIC)", (2, 3), [169, 143, 81]),
    ("array", "Resize((2, 3), Inter.AREA)", (2, 3), [154, 132, 79]),
    ("array", "Resize((2, 3), Inter.PILCUBIC)", (2, 3), [149, 140, 72]),
    ("array", "RandomRotation((30, 30), Inter.NEAREST, True)", (6, 6), [0, 5, 152, 114, 13, 101]),
    ("array", "RandomRotation((30, 30), Inter.LINEAR, True)", (6, 6), [2, 57, 140, 123, 55, 69]),
    ("array", "RandomRotation((30, 30), Inter.CUBIC, True)", (6, 6), [0, 52, 147, 114, 48, 75]),
    ("array", "CenterCrop((1, 2))", (1, 2), [110, 233]),
    ("array", "CenterCrop((5, 6))", (5, 6), [0, 1, 16, 49, 100, 169]),
    ("array", "Pad(2, 9, Border.CONSTANT)", (8, 9), [9, 9, 9, 9, 9, 9, 9, 9, 9]),
    ("array", "Pad(2, 9, Border.EDGE)", (8, 9), [1, 1, 1, 16, 49, 100, 169, 169, 169]),
    ("array", "Pad(2, 9, Border.REFLECT)", (8, 9), [233, 110, 5, 110, 233, 123, 31, 123, 233]),
    ("array", "Pad(2, 9, Border.SYMMETRIC)", (8, 9), [16, 1, 1, 16, 49, 100, 169, 169, 100]),
    ("array", "RandomColorAdjust(brightness=(0.3, 0.3))", (4, 5), [62, 46, 34, 28, 28]),
    ("array", "RandomColorAdjust(contrast=(0.3, 0.3))", (4, 5), [134, 118, 106, 100, 100]),
    ("array", "RandomColorAdjust(saturation=(0.3, 0.3))", (4, 5), [180, 144, 105, 84, 82]),
    ("array", "RandomColorAdjust(hue=(0.3, 0.3))", (4, 5), [184, 85, 41, 15, 7]),
    ("picture", "Resize((2, 3), Inter.NEAREST)", (2, 3), [108, 194, 101]),
    ("picture", "Resize((2, 3), Inter.LINEAR)", (2, 3), [139, 137, 77]),
    ("picture", "Resize((2, 3), Inter.CUBIC)", (2, 3), [149, 140, 72]),
    ("picture", "Resize((2, 3), Inter.ANTIALIAS)", (2, 3), [154, 143, 68]),
    (
        "picture",
        "RandomRotation((30, 30), Inter.NEAREST, True)",
        (6, 7),
        [0, 5, 110, 114, 94, 13, 101],
    ),
    (
        "picture",
        "RandomRotation((30, 30), Inter.LINEAR, True)",
        (6, 7),
        [0, 6, 124, 128, 93, 57, 101],
    ),
    (
        "picture",
        "RandomRotation((30, 30), Inter.CUBIC, True)",
        (6, 7),
        [0, 0, 132, 126, 75, 36, 117],
    ),
    ("picture", "CenterCrop((1, 2))", (1, 2), [114, 94]),
    ("picture", "CenterCrop((5, 6))", (5, 6), [5, 110, 233, 123, 31, 0]),
    ("picture", "Pad(2, 9, Border.CONSTANT)", (8, 9), [9, 9, 9, 9, 9, 9, 9, 9, 9]),
    ("picture", "Pad(2, 9, Border.EDGE)", (8, 9), [1, 1, 1, 16, 49, 100, 169, 169, 169]),
    ("picture", "Pad(2, 9, Border.REFLECT)", (8, 9), [233, 110, 5, 110, 233, 123, 31, 123, 233]),
    ("picture", "Pad(2, 9, Border.SYMMETRIC)", (8, 9), [16, 1, 1, 16, 49, 100, 169, 169, 100]),
    ("picture", "RandomColorAdjust(hue=(0.3, 0.3))", (4, 5), [188, 86, 42, 15, 7]),
]


@pytest.mark.parametrize(("kind", "source", "size", "green"), EXPECTED)
def test_mindspores_pixels(kind, source, size, green):
    image = PIXELS if kind == "array" else Image.fromarray(PIXELS)
    result = eval(source, vars(vision))(image)
    assert type(result) is type(image)
    array = np.asarray(result)
    row = 1 if "Pad" in source or "(5" in source else size[0] // 2
    assert (array.shape, array[row, :, 1].tolist()) == ((*size, 3), green)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "YCbCr", "HSV"])
@pytest.mark.parametrize(
    "transform",
    [
        vision.RandomHorizontalFlip(1.0),
        vision.RandomVerticalFlip(1.0),
        vision.Resize((7, 9), Inter.NEAREST),
        vision.Pad((1, 2), (255, 255, 255)),
        vision.Pad((1, 2), padding_mode=Border.REFLECT),
        vision.CenterCrop((2, 3)),
        vision.RandomRotation((30, 30), fill_value=(255, 255, 255)),
    ],
)
def test_geometry_keeps_a_pictures_colours(mode, transform):
    picture = Image.fromarray(PIXELS).convert(mode)
    before, result = picture.convert("RGBA"), transform(picture)
    assert result.mode == mode
    assert_array_equal(result.convert("RGBA"), transform(before))
    assert_array_equal(picture.convert("RGBA"), before)


def test_a_palette_mask_is_padded_with_an_index():
    mask = Image.fromarray(PIXELS).convert("P")
    assert np.asarray(vision.Pad(1, 255)(mask))[0].tolist() == [255] * 7


def test_padding_is_black_in_cmyk():
    padded = vision.CenterCrop(9)(Image.fromarray(PIXELS).convert("CMYK"))
    assert padded.convert("RGB").getpixel((0, 0)) == (0, 0, 0)


@pytest.mark.parametrize("way", list(Inter))
@pytest.mark.parametrize("kind", ["u1", "i1", "u2", ">u2", "i4", "i8", "f2", "<u2 PIL", ">u2 PIL"])
def test_an_edge_neither_wraps_nor_fades(kind, way):
    dtype = np.dtype(kind.split()[0])
    top = 1000 if dtype.kind == "f" else min(np.iinfo(dtype).max, 65000)
    edge = np.repeat([[0] * 6 + [top] * 6], 12, 0).astype(dtype)
    image = Image.fromarray(edge) if "PIL" in kind else edge
    turn = (0, 0) if way is Inter.ANTIALIAS else (2, 2)
    for transform in (vision.Resize((12, 30), way), vision.RandomRotation(turn, way)):
        result = np.asarray(transform(image))
        row, half = result[6, 1:-1].astype(float) / top, result.shape[1] // 2
        assert result.dtype == dtype
        assert np.abs(row[: half - 3]).max() < 0.2 and np.abs(row[half + 1 :] - 1).max() < 0.2


def test_each_of_many_channels_is_rotated_with_its_own_fill():
    planes = np.dstack([PIXELS, PIXELS])
    turned = vision.RandomRotation((45, 45), Inter.CUBIC, True, None, (1, 2, 3, 4, 5, 6))(planes)
    assert turned[0, 0].tolist() == [1, 2, 3, 4, 5, 6]
    with pytest.raises(ValueError, match="does not fit an image of uint8"):
        vision.Pad(1, 300)(planes)


@pytest.mark.parametrize("mode", ["P", "RGBA", "CMYK", "LA"])
@pytest.mark.parametrize("change", ["brightness", "contrast", "saturation", "hue"])
def test_colours_change_as_in_rgb_and_alpha_stays(mode, change):
    transform = vision.RandomColorAdjust(**{change: (0.4, 0.4)})
    picture = Image.fromarray(np.dstack([PIXELS, PIXELS[::-1, :, 0]])).convert(mode)
    result = transform(picture).convert("RGBA")
    assert_array_equal(result.convert("RGB"), transform(picture.convert("RGBA").convert("RGB")))
    assert_array_equal(result.getchannel("A"), picture.convert("RGBA").getchannel("A"))
    if mode == "RGBA":
        assert_array_equal(transform(np.array(picture))[..., 3], picture.getchannel("A"))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_the_colours_of_wide_samples_are_refused(dtype):
    for image in (grey := PIXELS[..., 0].astype(dtype), Image.fromarray(grey)):
        with pytest.raises(TypeError, match="RandomColorAdjust"):
            vision.RandomColorAdjust(0.5)(image)


def test_conversions_keep_values():
    assert vision.ToTensor()(Image.fromarray(np.array([[True, False]]))).tolist() == [[[1, 0]]]
    assert np.asarray(vision.ToPIL()(np.int8([[-3, 3]]))).tolist() == [[-3, 3]]


def encoded(array, kind, **options):
    Image.fromarray(array).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("to_pil", [False, True])
def test_16_bits_are_scaled_to_8(kind, to_pil):
    data = encoded(PIXELS[..., 0] * np.uint16(257), kind)
    assert_array_equal(vision.Decode(to_pil)(data), PIXELS[..., [0, 0, 0]])


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_samples_with_no_scale_are_refused(dtype):
    with pytest.raises(ValueError, match="float, signed or 32-bit"):
        vision.Decode()(encoded(PIXELS[..., 0].astype(dtype), "TIFF"))


@pytest.mark.parametrize(("kind", "turns"), [("JPEG", 0), ("PNG", 0), ("TIFF", -1)])
def test_only_a_tiff_follows_its_orientation(kind, turns):
    (exif := Image.Exif())[0x0112] = 6
    plain = vision.Decode()(encoded(NOISE, kind))
    assert_array_equal(vision.Decode()(encoded(NOISE, kind, exif=exif)), np.rot90(plain, turns))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options):
    data = encoded(NOISE, "JPEG", **options)
    for missing in (1, 2):
        assert_array_equal(vision.Decode()(data[:-missing]), vision.Decode()(data))
    for length in range(data.rindex(b"\xff\xda") + 14, len(data) - 8):
        with pytest.raises(ValueError, match="cut short"):
            vision.Decode()(data[:length])
    assert not ImageFile.LOAD_TRUNCATED_IMAGES
