"""Calls of the dataset transforms, as source text that Sporule and MindSpore can both evaluate."""

import io
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

_DRAWS = np.random.default_rng(0)
_NOISE = _DRAWS.integers(256, size=(23, 30, 4), dtype=np.uint8)
_RGB = _NOISE[..., :3].copy()
# Few levels, so that stretching and equalising have something to do.
_DULL = (_DRAWS.beta(2, 5, (23, 30, 3)) * 150 + 30).astype(np.uint8)
IMAGES = {
    "rgb": _RGB,
    "dull": _DULL,
    "grey": _DULL[..., 0].copy(),
    "one": _DULL[..., :1].copy(),
    "four": _NOISE,
    "uint16": _RGB * np.uint16(257),
    "float32": (_RGB / 255).astype(np.float32),
    "float255": _RGB.astype(np.float32),
    "float64": _RGB / 255,
    "RGB": Image.fromarray(_DULL),
    "L": Image.fromarray(_DULL[..., 0]),
    "RGBA": Image.fromarray(_NOISE),
}
INPUTS = IMAGES | {
    "chw": IMAGES["float32"].transpose(2, 0, 1).copy(),
    "boxes": np.float32([[2, 3, 10, 8, 1], [0, 0, 30, 23, 2], [20.5, 12.25, 6.5, 9, 3]]),
    "wave": _DRAWS.normal(size=(2, 900)).astype(np.float32),
    "powers": (_DRAWS.random((2, 3, 21, 9)) ** 12 * [[[[1]]], [[[1e4]]]]).astype(np.float32),
    "words": np.array(["the", "cat", "saw", "the", "狗"]),
    "batch": np.arange(4, dtype=np.float32).reshape(4, 1, 1, 1) * np.ones((20, 30, 3), "f"),
    "labels": np.eye(4, dtype=np.float32),
}
_WAYS = [f"Inter.{name}" for name in ("NEAREST", "LINEAR", "CUBIC", "AREA")]
_CORNERS = "[[0, 0], [29, 0], [29, 22], [0, 22]], [[3, 2], [25, 1], [28, 20], [1, 17]]"


def _of_any_image():
    for name in ("Brightness", "Contrast", "Saturation", "Sharpness", "Gamma"):
        yield from (f"Adjust{name}({x})" for x in (0, 0.3, 1.7))
    yield from (f"AdjustHue({x})" for x in (-0.3, 0, 0.1, 0.5))
    yield from ("AdjustGamma(0.6, 1.3)", "AdjustGamma(2, 0.5)", "Equalize()", "Invert()")
    yield from (f"AutoContrast({x})" for x in ("", "7.5", "49", "2, [60, 61, 255]", "0, 0"))
    yield from (f"AutoContrast({x})" for x in (0.9, 1, 13, 30))
    yield from (f"Posterize({x})" for x in (0, 3, 8))
    yield from (f"Solarize({x})" for x in (0, 100, 99.5, (60, 200), (0.2, 0.7)))
    yield from (f"GaussianBlur({x})" for x in ("1", "5", "(3, 7)", "9, 1.5", "(5, 3), (0.5, 2)"))
    yield from ("GaussianBlur(11)", "GaussianBlur((3, 7), 2)", "GaussianBlur((3, 7), (1, 0))")
    yield from ("Grayscale()", "Grayscale(3)", "RandomGrayscale(1.0)", "RandomLighting(0)")
    for name in ("RGB2RGBA", "RGBA2BGR", "RGB2BGR", "RGB2GRAY", "GRAY2RGB", "BGRA2GRAY"):
        yield f"ConvertColor(ConvertMode.COLOR_{name})"
    yield from ("HorizontalFlip()", "VerticalFlip()", "Crop((2, 3), 5)", "Crop((0, 9), (23, 4))")
    yield from ("FiveCrop(6)", "TenCrop((4, 7))", "TenCrop(5, True)", "ToNumpy()")
    yield from (f"SlicePatches({x})" for x in ("", "2, 4, fill_value=9", "3, 4, SliceMode.DROP"))
    yield from (f"PadToSize({x})" for x in ("33", "(26, 31), 1, (7, 8, 9)", "34, (5, 0), 6"))
    yield from (f"PadToSize(36, None, 0, Border.{x})" for x in ("EDGE", "REFLECT", "SYMMETRIC"))
    yield from (f"Erase(2, 3, {x})" for x in ("4, 5", "40, 50, 0.6", "4, 5, (1, 20.7, 3), True"))
    yield "NormalizePad([1.5, 2, 3], [4, 5, 0.7])"
    yield from ("ToType(np.int32)", "get_image_size", "get_image_num_channels")
    for way in _WAYS:
        yield from (f"Rotate({x}, {way})" for x in (-33, 90))
        yield f"Rotate(200.5, {way}, True, (4, 7), 9)"
        yield f"Affine(25, (0.1, -0.2), 1.3, (10, -20), {way}, (7, 8, 9))"
        yield f"Affine(0, (0, 0), 0.7, 15, {way})"
        yield f"RandomAffine((25, 25), None, (1.3, 1.3), (10, 10, -20, -20), {way}, 9)"
        yield f"Perspective({_CORNERS}, {way})"
        yield f"ResizedCrop(2, 3, 15, 20, (9, 31), {way})"
    yield from ("ResizedCrop(2, 3, 15, 20, 9)", "ResizedCrop(2, 3, 15, 20, 9, Inter.PILCUBIC)")
    yield from ("RandomAffine(0)", "RandomAffine((-70, -70), fill_value=(7, 8, 9))")
    yield "RandomAffine((25, 25), None, (0.8, 0.8), (10, 10, -20, -20), Inter.CUBIC)"
    yield from ("RandomPerspective(0.0, 0.0)", "RandomPosterize(3)", "RandomPosterize((5, 5))")
    for name in ("Color", "Sharpness"):
        yield from (f"Random{name}(({x}, {x}))" for x in (0.3, 1.7))
    yield from ("RandomAdjustSharpness(2.5, 1)", "RandomAutoContrast(3, 60, 1)")
    yield from ("RandomEqualize(1)", "RandomInvert(1)", "RandomInvert(0)", "RandAugment(0)")
    yield from ("RandomSolarize((90, 90))", "RandomResize((23, 30))")
    yield "RandomSelectSubpolicy([[(Invert(), 1), (Equalize(), 0), (Posterize(2), 1)]])"


def _of_other_images():
    # Some differences in rounding show only on a large image.
    large = "np.tile(rgb, (10, 11, 1))"
    yield f"Affine(25, (0.1, -0.2), 1.3, (10, -20), Inter.LINEAR)({large})"
    yield f"Rotate(128.2, Inter.LINEAR)({large})"
    yield "RandomAffine(0, (0.1, 0.1, -0.2, -0.2))(rgb)"
    yield "RandomAffine(0, (0.15, 0.15), None, (5, 5))(rgb)"
    yield "NormalizePad([0.1, 0.2, 0.3], [4, 5, 0.7], is_hwc=False)(chw)"
    yield "NormalizePad([0.1], [4], 'float16', False)(chw)"
    yield "RandomAffine((25, 25), None, (0.8, 0.8), (10, 10))(RGB)"
    for name in ("RgbToHsv", "HsvToRgb"):
        yield from (f"{name}()(chw)", f"{name}(True)(float64)", f"{name}()(np.stack([chw, chw]))")
        yield f"{name}(True)(np.float32([[[0.5, 0.5, 0.5], [0, 0, 0], [1, 0, 1], [1, 1, 0]]]))"
    yield "LinearTransformation(wave[0, :144].reshape(12, 12), wave[1, :12])(chw[:, :2, :2])"
    for name in ("HorizontalFlip()", "VerticalFlip()", "AdjustGamma(0.5)"):
        yield f"{name}(np.stack([rgb, dull]))"
    yield from ("RandomErasing(0)(chw)", "RandomErasing(1, (1, 1), (1, 1))(chw)")
    yield "np.sort(RandomErasing(1, (0.2, 0.2), (2, 2), (3, 4, 5))(chw * 0).reshape(3, -1))"
    yield "MixUp(4, 0.2, False)(batch, labels)"
    yield "CutMixBatch(ImageBatchFormat.NHWC, 1.0, 0.0)(batch, labels)"
    for kind in ("np.uint8", "np.float64"):
        for name in ("MixUpBatch()", "CutMixBatch(ImageBatchFormat.NHWC)", "MixUp(4, 1)"):
            yield f"[x.dtype.name for x in {name}(batch.astype({kind}), labels.astype('i'))]"
    yield from (f"{x}.shape" for x in ("RandomResize(11)(rgb)", "RandomResize((5, 40))(L)"))


def _of_boxes():
    calls = ["RandomHorizontalFlipWithBBox(1)", "RandomVerticalFlipWithBBox(1)"]
    calls += ["RandomVerticalFlipWithBBox(0)", "RandomResizeWithBBox((23, 30))"]
    calls += [f"ResizeWithBBox({size}, {way})" for size in (11, (40, 17)) for way in _WAYS]
    calls += ["RandomCropWithBBox((27, 32), (1, 2), False, 7)"]
    calls += ["RandomCropWithBBox((29, 34), (1, 2, 3, 4), padding_mode=Border.REFLECT)"]
    calls += ["RandomResizedCropWithBBox((9, 14), (1, 1), (30 / 23, 30 / 23), Inter.CUBIC)"]
    calls += ["RandomResizedCropWithBBox(9, (4, 4), (0.25, 0.25))"]
    calls += [f"BoundingBoxAugment({x})" for x in ("Invert(), 1", "Invert(), 0", "Resize(4), 1")]
    for call in calls:
        yield from (f"{call}({image}, boxes)" for image in ("rgb", "grey", "RGB"))
    yield "RandomResizeWithBBox(11)(rgb, boxes)[1]"
    yield "RandomHorizontalFlipWithBBox(1)(rgb, boxes[:, :4].copy())"


def _of_files():
    for name in ("rgb", "grey", "one"):
        for rest in ("", ", 20", ", 100"):
            yield f"opened(encode_jpeg({name}{rest}))"
        yield f"opened(encode_png({name}, 1))"
        yield f"opened(written(write_jpeg, {name}, 50))"
        yield f"opened(written(write_png, {name}))"
    yield from ("written(write_file, rgb.ravel())", "read_file(saved(RGB, 'BMP'))")
    for mode in ("UNCHANGED", "GRAYSCALE", "COLOR"):
        for kind in ("JPEG", "PNG", "TIFF"):
            yield f"read_image(saved(RGB, '{kind}', exif=turned()), ImageReadMode.{mode})"
        yield f"read_image(saved(RGBA.convert('RGB'), 'JPEG'), ImageReadMode.{mode})"
        yield f"read_image(saved(RGB.convert('CMYK'), 'JPEG'), ImageReadMode.{mode})"
    for kind in ("JPEG", "PNG", "BMP", "TIFF"):
        images = ["RGB", "L"] + ["RGBA", "RGB.convert('P')"] * (kind in ("PNG", "TIFF"))
        for image in images:
            for mode in ("UNCHANGED", "GRAYSCALE", "COLOR"):
                yield f"read_image(saved({image}, '{kind}'), ImageReadMode.{mode})"


def _of_sound():
    spectrograms = ["", "64", "64, 40, 7, 5", "63, 40", "64, power=1.0", "64, power=0.0"]
    spectrograms += ["64, 50, normalized=True", "64, center=False", "64, onesided=False"]
    spectrograms += ["64, power=0.0, onesided=False, normalized=True", "64, power=3.5"]
    for window in ("BARTLETT", "BLACKMAN", "HAMMING", "KAISER"):
        spectrograms.append(f"64, 41, window=WindowType.{window}")
    for border in ("CONSTANT", "EDGE", "SYMMETRIC"):
        spectrograms.append(f"64, pad_mode=BorderType.{border}")
    calls = [f"Spectrogram({x})" for x in spectrograms]
    slaney = "norm=NormType.SLANEY, mel_scale=MelType.SLANEY"
    mels = ["", "8000, 128, 100, 30, 50.0, 3000.0, 4, 12", f"22050, 256, n_mels=20, {slaney}"]
    mels += ["n_mels=8, window=WindowType.HAMMING, power=1.0, normalized=True, center=False"]
    mels += ["n_mels=8, pad_mode=BorderType.EDGE", "11025, 511, n_mels=9"]
    calls += [f"MelSpectrogram({x})" for x in mels]
    options = (
        "melkwargs=dict(n_fft=128, win_length=100, hop_length=50, f_min=20.0, f_max=4000.0, pad=0, "
        "n_mels=20, window=WindowType.HANN, power=2.0, normalized=False, center=True, "
        f"pad_mode=BorderType.REFLECT, onesided=True, {slaney})"
    )
    calls += [f"MFCC({x})" for x in ("", "log_mels=True", f"8000, 13, 2, NormMode.NONE, {options}")]
    kaiser = "ResampleMethod.KAISER_WINDOW"
    rates = ["", "16000, 8000", "8000, 16000", "44100, 16000", "48000, 44100", "3.0, 2.0"]
    rates += [f"16000, 11025, {kaiser}", f"3, 7, {kaiser}, 16, 0.8, 6.0", "5, 3, rolloff=0.5"]
    calls += [f"Resample({x})" for x in rates]
    yield from (f"audio.{call}(wave)" for call in calls)
    for name in ("Spectrogram(64)", "MelSpectrogram(n_mels=8)", "MFCC()", "Resample(3, 2)"):
        for given in ("wave[0]", "wave.astype('d')", "(wave * 99).astype('h')", "wave[None]"):
            yield f"audio.{name}({given})"
    yield "audio.MFCC()(wave * np.float32([[1], [1e-5]]))"
    calls = [f"AmplitudeToDB({x})" for x in ("", "ScaleType.MAGNITUDE, 2.0, 1e-4, 30.0")]
    calls += ["MelScale(5, n_stft=21)", "MelScale(4, 8000, 90, 3000, 21, NormType.SLANEY)"]
    calls += ["MelScale(4, 8000, 90, 3000, 21, mel_type=MelType.SLANEY)"]
    for name in ("FrequencyMasking", "TimeMasking"):
        calls += [f"{name}({x})" for x in ("", "False, 3, 2, 7.0", "True, 0, 2")]
    for given in ("powers", "powers[1]", "powers[:, 0]", "powers[0, 0].astype('d')"):
        yield from (f"audio.{call}({given})" for call in calls)


def _of_text():
    vocabularies = ["from_list(['the', 'cat'])", "from_dict({'cat': 7, 'the': 3, '<unk>': 0})"]
    vocabularies += [f"from_list(['the', 'cat'], ['<pad>', '<unk>'], {x})" for x in (True, False)]
    for rest in ("", ", ','", ", ',', 2", ", ',', 2, ['<unk>']", ", ',', None, ['<unk>'], False"):
        vocabularies.append(f"from_file(saved('the,5\\ncat,3\\n狗,1\\nNew York\\n'){rest})")
    vocabularies.append("from_file(saved('a 1\\nb\\t2\\nc; 3'), '; ')")
    for rest in ("", ", ['x'], (2, None)", ", 'x', (None, 1), 2, ['<s>'], False", ", top_k=3"):
        vocabularies.append(
            f"from_dataset(table(x=[words, words[::-1].copy()], y=['b', 'a']){rest})"
        )
    vocabularies.append("from_dataset(table(x=[words]), None, (1, 1), None, ['<s>', '</s>'])")
    yield from (f"str(sorted(text.Vocab.{x}.vocab().items()))" for x in vocabularies)
    vocabulary = "text.Vocab.from_list(['the', 'cat'], ['<unk>'])"
    for given in ("'cat'", "['cat']", "'dog'", "words", "[]"):
        yield f"repr({vocabulary}.tokens_to_ids({given}))"
    for given in ("1", "[1]", "9", "np.arange(4)", "[]"):
        yield f"repr({vocabulary}.ids_to_tokens({given}))"
    for given in ("words", "'cat'", "words[:4].reshape(2, 2)"):
        yield f"text.Lookup({vocabulary}, '<unk>')({given})"
    yield f"text.Lookup({vocabulary}, None, ms.int64)(words[:2])"
    for given in ("words", "words[:4].reshape(2, 2)", "['a']"):
        calls = ["AddToken('<start>')", "AddToken('.', False)", "Truncate(1)", "Truncate(9)"]
        yield from (f"text.{call}({given})" for call in calls)
    yield "text.Truncate(2)(np.arange(6).reshape(2, 3))"
    for given in (" Héllo  wide\u3000world\t狗\n", "", "  ", "a\u00a0b\x1cc\u200bd\x85e"):
        yield from (f"text.WhitespaceTokenizer({x})({given!r})" for x in (False, True))
    yield "text.PythonTokenizer(str.split)(np.array('a big cat'))"
    yield "text.PythonTokenizer(str.split)(np.array([b'a cat', b'a dog']))"
    for kind in ("int8", "uint16", "int64", "float16", "float32", "float64"):
        yield f"text.ToNumber(ms.{kind})([['1', ' 27'], ['+3', '007 ']])"
    yield "text.ToNumber(ms.float32)(['-1.5e3', '.5'])"
    yield "text.ToNumber(ms.int32)(['-1.9', '2.0'])"


def _of_columns():
    numbers = "np.int32([3, 1, 3, 2, 1])"
    for rest in ("", "0, np.int32([7])", "-1, np.int32([7]), np.int32([8, 9])"):
        yield f"transforms.Concatenate({rest})({numbers})"
    yield f"transforms.Concatenate()({numbers}, {numbers})"
    yield "transforms.Concatenate(0, np.array(['<start>']))(words)"
    yield from (f"transforms.Fill({x})({numbers})" for x in (7, -2.7, True))
    yield from ("transforms.Fill('longer')(words)", "transforms.Fill(3)(wave[:, :2])")
    for name in ("EQ", "NE", "GT", "GE", "LT", "LE"):
        yield f"transforms.Mask(transforms.Relational.{name}, 2)({numbers})"
    yield f"transforms.Mask(transforms.Relational.GE, 2.5, ms.float32)({numbers})"
    yield "transforms.Mask(transforms.Relational.EQ, 0.1)(np.float32([0.1, 0.2]))"
    yield "transforms.Mask(transforms.Relational.EQ, 'the', ms.int8)(words)"
    for given in (f"{numbers}[None]", "np.float32([[2, 1], [1, 0.5]])"):
        yield f"transforms.Unique()({given})"
    yield "transforms.RandomOrder([Invert(), HorizontalFlip()])(rgb)"


def calls():
    """Each gives the same result every time."""
    yield from (f"{call}({name})" for call in _of_any_image() for name in IMAGES)
    for group in (_of_other_images, _of_boxes, _of_files, _of_sound, _of_text, _of_columns):
        yield from group()


_SUBPOLICIES = "[[(Invert(), 0.3), (Equalize(), 0.6)], [(Posterize(2), 0.9)]]"
# A random transform, and what to measure of it, as `f`. A checksum tells whole results apart.
# MindSpore writes to some of its inputs, which are therefore copied.
DRAWS = [
    *((f"AutoAugment(AutoAugmentPolicy.{x})", "crc(f(dull))") for x in ("IMAGENET", "CIFAR10")),
    ("AutoAugment(AutoAugmentPolicy.SVHN, Inter.LINEAR, 9)", "crc(f(dull))"),
    ("RandAugment(1)", "crc(f(dull))"),
    ("RandAugment(1, 7, 8, Inter.CUBIC, 9)", "crc(f(rgb))"),
    ("TrivialAugmentWide(4)", "crc(f(dull))"),
    ("UniformAugment([Invert(), Posterize(2), Solarize(99)])", "crc(f(rgb))"),
    ("UniformAugment([Invert(), Equalize(), AdjustGamma(2)])", "crc(f(RGB))"),
    (f"RandomSelectSubpolicy({_SUBPOLICIES})", "crc(f(dull))"),
    ("transforms.RandomOrder([Invert(), Posterize(2), Solarize(99)])", "crc(f(rgb))"),
    *((f"Random{x}(prob=0.3)", "crc(f(dull))") for x in ("AutoContrast", "Equalize", "Invert")),
    ("RandomAdjustSharpness(2, 0.3)", "crc(f(dull))"),
    ("RandomGrayscale(0.3)", "crc(f(RGB))"),
    ("RandomPosterize((2, 5))", "crc(f(rgb))"),
    ("RandomSolarize((100, 104))", "crc(f(rgb))"),
    ("RandomResize((9, 40))", "crc(f(rgb))"),
    ("RandomResizeWithBBox((9, 40))", "crc(f(rgb, boxes.copy())[0])"),
    *((f"Random{x}()", f"np.std(f({y}))") for x in ("Color", "Sharpness") for y in ("rgb", "RGB")),
    *(("RandomLighting(0.5)", f"np.mean(f({x}), (0, 1)) @ [1, -1, 0]") for x in ("dull", "RGB")),
    *(("RandomLighting(0.5)", f"np.mean(f({x}))") for x in ("dull", "RGB")),
    ("RandomAffine(0, (-0.1, 0.2, 0, 0.1))", "crc(f(rgb))"),
    ("RandomAffine(0, (0.1, 0.1))", "crc(f(RGB))"),
    *(("RandomAffine(40, None, (0.5, 1.2), 20)", f"np.mean(f({x}))") for x in ("rgb", "RGB")),
    ("RandomPerspective(0.6, 0.8)", "np.mean(f(RGB))"),
    ("RandomErasing(0.8)", "f(chw * 0 + 1).mean()"),
    ("RandomErasing(1, value='random')", "f(chw * 0)[:, :9].std()"),
    ("MixUp(4, 0.4)", "f(batch.copy(), labels)[1][0, 1]"),
    *(("MixUpBatch(0.4)", f"f(batch.copy(), labels)[{x}][0].max()") for x in (0, 1)),
    ("CutMixBatch(ImageBatchFormat.NHWC, 0.7, 0.8)", "f(batch.copy(), labels)[0][0].mean()"),
    (
        "CutMixBatch(ImageBatchFormat.NHWC, 0.7, 0.8)",
        "f(batch.copy(), labels)[0][0, :3, :3].mean()",
    ),
    ("RandomHorizontalFlipWithBBox(0.3)", "crc(f(rgb, boxes.copy())[1])"),
    ("RandomCropWithBBox((18, 24))", "crc(f(rgb, boxes.copy())[1])"),
    ("RandomCropWithBBox((25, 28), 0, True)", "crc(f(rgb, boxes.copy())[0])"),
    ("RandomResizedCropWithBBox(12)", "f(rgb, boxes.copy())[1][:, :4].sum()"),
    ("BoundingBoxAugment(Invert())", "crc(f(rgb, boxes.copy())[0])"),
    ("audio.FrequencyMasking(True, 5)", "crc(f(powers.copy()) == 0)"),
    ("audio.TimeMasking(True, 4, 1)", "crc(f(powers.copy()) == 0)"),
]


def _turned():
    (exif := Image.Exif())[0x0112] = 6
    return exif


def _saved(content, kind=None, **options):
    if kind:
        content.save("saved", kind, **options)
    else:
        Path("saved").write_bytes(content.encode())
    return "saved"


def _written(write, *arguments):
    write("./written", *arguments)
    return np.fromfile("written", np.uint8)


def names():
    """What the calls use. They write files in the current folder."""
    from mindspore.dataset import audio, text, transforms, vision

    import mindspore as ms
    from mindspore import dataset

    found = {name: getattr(x, name) for x in (audio, vision) for name in dir(x) if name[0] != "_"}
    found |= {"audio": audio, "text": text, "transforms": transforms, "ms": ms, "np": np}
    return found | {
        "saved": _saved,
        "turned": _turned,
        "written": _written,
        "opened": lambda data: Image.open(io.BytesIO(data)),
        "table": lambda **columns: dataset.NumpySlicesDataset(columns, shuffle=False),
        "crc": lambda x: zlib.crc32(np.asarray(x).tobytes()),
    }


def inputs():
    return {name: x.copy() for name, x in INPUTS.items()}
