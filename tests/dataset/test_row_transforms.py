"""What the comparison with MindSpore cannot check: our differences, refusals and pipelines."""

import collections
import pickle
import random

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats

import sporule as ms
from sporule import dataset
from sporule.dataset import audio, text, transforms, vision
from tests.fresh_process import run_code
from tests.oracle import transform_cases as cases
from tests.robustness import mutations

RGB, FOUR = cases.IMAGES["rgb"], cases.IMAGES["four"]


@pytest.fixture(autouse=True)
def seeded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.random.seed(0)


def rows_of(data):
    return list(data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def test_the_families_load_when_they_are_named():
    run_code("""
        import sys
        import mindspore.dataset as ds

        assert "Rotate" in dir(ds.vision) and "Vocab" in dir(ds.text) and "MFCC" in dir(ds.audio)
        late = "sporule.dataset._transforms", "cv2", "PIL", "scipy.fft", "scipy.signal"
        assert not set(late) & set(sys.modules)

        from mindspore.dataset.audio.utils import WindowType
        from mindspore.dataset.text.transforms import Lookup
        from mindspore.dataset.transforms.py_transforms import RandomOrder
        from mindspore.dataset.vision.c_transforms import *
        from mindspore.dataset.vision.py_transforms import Grayscale
        from mindspore.dataset.vision.utils import ImageBatchFormat, read_image

        assert Grayscale is ds.vision.Grayscale and "cv2" not in sys.modules
        Rotate(3)
        assert "cv2" in sys.modules
    """)
    with pytest.raises(AttributeError, match="Did you mean 'RandAugment'"):
        _ = vision.RandAugmant


def test_the_old_normalize_pad_takes_the_channels_first():
    padded = vision.py_transforms.NormalizePad([0.5], [0.5])(np.ones((3, 2, 5)))
    assert padded[:, 0, 0].tolist() == [1, 1, 1, 0]


def test_no_call_changes_its_input_or_gives_a_view_of_it():
    names = cases.names()
    for source in cases.calls():
        if source.endswith(("(rgb)", "(chw)", "(powers)", "(rgb, boxes)")) and "True" not in source:
            given = cases.inputs()
            try:
                result = eval(source, names | given)
            except ValueError:
                continue
            for name in ("rgb", "chw", "powers", "boxes"):
                assert_array_equal(given[name], cases.INPUTS[name], source)
                for value in result if isinstance(result, tuple) else (result,):
                    assert value is given[name] or not np.shares_memory(value, given[name]), source


@pytest.mark.parametrize("case", cases.DRAWS, ids=" ".join)
def test_a_pickled_transform_repeats_its_draws_from_the_seed(case):
    scope = cases.names() | cases.inputs()
    transform, results = eval(case[0], scope), []
    for each in (transform, pickle.loads(pickle.dumps(transform))):
        np.random.seed(1)
        results.append([eval(case[1], scope | {"f": each}) for _ in range(5)])
    assert results[0] == results[1]


def test_a_pipeline_draws_the_same_for_any_number_of_workers():
    files = [vision.encode_png(RGB)] * 40

    def batches(workers):
        ms.set_seed(3)
        data = dataset.NumpySlicesDataset({"x": files, "y": np.arange(40) % 5}, shuffle=False)
        steps = [vision.Decode(), vision.RandAugment(), vision.ToTensor(), vision.RandomErasing()]
        data = data.map(steps, "x", num_parallel_workers=workers).map(transforms.OneHot(5), "y")
        return rows_of(data.batch(8).map(vision.MixUpBatch(), ["x", "y"]))

    for (images, labels), (same_images, same_labels) in zip(batches(1), batches(2), strict=True):
        assert_array_equal(images, same_images)
        assert_array_equal(labels, same_labels)
        assert images.shape == (8, 3, 23, 30) and np.allclose(labels.sum(1), 1)


@pytest.mark.parametrize("mode", ["P", "RGBA", "CMYK", "LA", "1"])
@pytest.mark.parametrize(
    "source",
    "AdjustHue(0.2) AdjustGamma(2) AutoContrast(5) Equalize() Invert() Solarize(90) "  # noqa: SIM905
    "RandomSharpness((2,2)) RandomInvert(1)".split(),
)
def test_colours_change_as_in_rgb_and_alpha_stays(mode, source):
    transform, picture = eval(source, cases.names()), Image.fromarray(FOUR).convert(mode)
    result, plain = vision.ToPIL()(transform(picture)).convert("RGBA"), picture.convert("RGBA")
    expected = vision.ToPIL()(transform(plain.convert("L" if mode in ("LA", "1") else "RGB")))
    assert_array_equal(result.convert("RGB"), expected.convert("RGB"))
    assert_array_equal(result.getchannel("A"), plain.getchannel("A"))


def test_wide_samples_change_as_bytes_do():
    for transform, wide, white in [
        (vision.AdjustHue(1 / 3), RGB / np.float32(255), 1),
        (vision.AdjustGamma(0.5), RGB * np.uint16(257), 65535),
    ]:
        assert np.abs(transform(wide) / white * 255 - transform(RGB)).mean() < 2
    assert_allclose(vision.AdjustHue(1 / 3)(np.float32([[[1, 0, 0]]])), [[[0, 1, 0]]], atol=1e-6)


def test_a_hue_does_not_depend_on_intels_routines():
    wide, results = np.tile(RGB, (1, 5, 1)), []
    for is_used in (False, True):
        cv2.ipp.setUseIPP(is_used)
        results.append(vision.AdjustHue(0.1)(wide))
    assert_array_equal(*results)


def test_normalize_pad_adds_a_channel():
    result = vision.NormalizePad([1, 2, 3], [2, 2, 2], "float16")(RGB)
    assert result.dtype == np.float16
    assert_array_equal(result, np.dstack([(RGB - [1.0, 2, 3]) / 2, np.zeros((23, 30))]))


@pytest.mark.parametrize("image", [RGB, Image.fromarray(RGB)])
def test_random_affine_takes_its_fill_and_four_shifts(image):
    result = np.array(vision.RandomAffine(0, (0.1, 0.1, -1 / 23, -1 / 23), fill_value=9)(image))
    assert_array_equal(result[:-1, 3:], RGB[1:, :-3])
    assert (result[-1] == 9).all() and (result[:, :3] == 9).all()


@pytest.mark.parametrize("transform", [vision.RandomAffine(60), vision.RandomPerspective(prob=1)])
def test_an_image_and_its_mask_are_warped_alike(transform):
    image, mask = transform(RGB, RGB[..., 1].copy())
    assert_array_equal(image[..., 1], mask)
    assert (image != RGB).mean() > 0.5


def test_transforms_of_pictures_take_arrays_too():
    picture = Image.fromarray(RGB)
    assert_array_equal(vision.Grayscale(3)(RGB), vision.Grayscale(3)(picture))
    assert_array_equal(vision.TenCrop((5, 6))(RGB), np.array(vision.TenCrop((5, 6))(picture)))


def test_erasing_in_place():
    for erase in (vision.Erase(0, 0, 2, 2, inplace=True), vision.RandomErasing(1, inplace=True)):
        image = np.ones((3, 20, 20))
        assert erase(image) is image and not image.all()


@pytest.mark.parametrize(
    "transform",
    [
        vision.RandomCropWithBBox((30, 40), (1, 2, 3, 4), True),
        vision.RandomCropWithBBox(12),
        vision.RandomResizedCropWithBBox((40, 50), interpolation=vision.Inter.NEAREST),
        vision.RandomHorizontalFlipWithBBox(),
        vision.RandomVerticalFlipWithBBox(),
    ],
)
def test_a_box_stays_on_its_object(transform):
    image = np.zeros((23, 30), np.uint8)
    image[3:11, 5:15] = 1
    for _ in range(50):
        result, boxes = transform(image, [[5, 3, 10, 8, 7]])
        rows, columns = np.nonzero(result)
        if rows.size:
            found = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            assert_allclose([*boxes[0, :2], *boxes[0, :2] + boxes[0, 2:4]], found, atol=1)
            assert boxes[0, 4] == 7
        else:
            assert not (boxes[:, 2] * boxes[:, 3]).any()
    assert transform(image, np.zeros((0, 5)))[1].shape == (0, 5)


@pytest.mark.parametrize("layout", list(vision.ImageBatchFormat))
def test_cut_mix_gives_each_label_its_share_of_the_pixels(layout):
    images = np.arange(6).reshape(6, 1, 1, 1) + np.zeros((9, 11, 3), int)
    images = images.transpose(0, 3, 1, 2) if layout.name == "NCHW" else images
    mixed, labels = vision.CutMixBatch(layout)(images, np.eye(6))
    shares = [np.bincount(x.ravel(), minlength=6) / x.size for x in mixed]
    assert_allclose(labels, shares, atol=1e-6)
    assert (labels.diagonal() < 1).any()


def test_mix_up_can_mix_with_the_last_batch():
    mix, labels = vision.MixUp(2, 1.0, is_single=False), np.eye(4)
    mix(np.zeros((2, 1, 1, 1)), labels[:2])
    images, mixed = mix(np.ones((2, 1, 1, 1)), labels[2:])
    assert_allclose(mixed, images[:, 0, 0] * labels[2:] + (1 - images[:, 0, 0]) * labels[:2])
    assert ((images > 0) & (images < 1)).all()


def test_rand_augment_draws_evenly_and_shifts_by_pixels():
    augment, image = vision.RandAugment(1), cases.IMAGES["dull"] + 60
    counts = collections.Counter(augment(image).tobytes() for _ in range(1400))
    # Nine of the changes go either way.
    assert stats.chisquare(sorted(counts.values()), [50] * 18 + [100] * 5).pvalue > 1e-4
    shifted = np.zeros_like(RGB)
    shifted[:, 4:] = image[:, :-4]
    assert shifted.tobytes() in counts


def test_a_two_sided_spectrum_is_the_fourier_transform():
    wave = cases.INPUTS["wave"][0, :16].astype(float)
    parts = audio.Spectrogram(16, power=0, center=False, onesided=False)(wave)[:, 0]
    assert_allclose(parts @ [1, 1j], np.fft.fft(wave * np.hanning(17)[:-1]), atol=1e-12)


def test_float64_sound_stays_float64():
    wave = cases.INPUTS["wave"]
    result = audio.MFCC(melkwargs={"n_mels": 40})(wave.astype(float))
    assert result.dtype == np.float64
    assert_allclose(result, audio.MFCC(melkwargs={"n_mels": 40})(wave), atol=1e-3)


def test_resampling_keeps_a_tone():
    tone = np.sin(np.arange(1000) / 20)
    assert_allclose(audio.Resample(2.5, 1.5)(tone)[9:-9], np.sin(np.arange(9, 591) / 12), atol=2e-3)


def test_numbers_keep_their_values():
    assert transforms.Mask(transforms.Relational.GE, 2.5)([2, 3]).tolist() == [False, True]
    assert text.ToNumber(ms.int64)(["1e3", str(2**63 - 1)]).tolist() == [1000, 2**63 - 1]


def test_text_from_lines_to_ids():
    data = dataset.NumpySlicesDataset({"x": ["the cat saw the dog", "a dog"]}, shuffle=False)
    data = data.map(text.WhitespaceTokenizer())
    vocab = text.Vocab.from_dataset(data, top_k=2, special_tokens=["<s>", "<unk>"])
    data = data.map([text.Truncate(3), text.AddToken("<s>"), text.Lookup(vocab, "<unk>")])
    assert [x.tolist() for (x,) in rows_of(data)] == [[0, 3, 1, 1], [0, 1, 2]]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["", "\n", "\n\n  \n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_vocabulary_as_people_save_it(start, end, newline, tmp_path):
    path = tmp_path / "vocab.txt"
    path.write_text(f"{start}the \n\u2028\n \n狗{end}", "utf-8", newline=newline)
    assert text.Vocab.from_file(path).vocab() == {"the": 0, "\u2028": 1, " ": 2, "狗": 3}


def test_a_damaged_vocabulary_is_read_or_named(tmp_path, request):
    path, content = tmp_path / "vocab.txt", "the,5\ncat,3\n狗,1\ncar,1\n".encode()
    for seed in range(10_000 if request.config.getoption("exhaustive") else 200):
        path.write_bytes(mutations.damaged(content, random.Random(seed)))
        try:
            ids = text.Vocab.from_file(path, ",").vocab()
        except ValueError as error:
            assert "vocab.txt" in str(error)
        else:
            assert list(ids.values()) == list(range(len(ids)))


@pytest.mark.parametrize("encode", [vision.encode_jpeg, vision.encode_png])
def test_a_cut_image_is_refused_by_name(encode):
    data = encode(ms.Tensor(RGB))
    for length in (0, 2, len(data) // 2, len(data) - 40):
        vision.write_file("cut", data[:length])
        with pytest.raises(ValueError, match="Cannot read the image 'cut'"):
            vision.read_image("cut")


REFUSALS = {
    "AdjustHue(0.6)": "'hue_factor' must be in",
    "AdjustContrast(2)(chw)": "at most 4 channels",
    "Equalize()(float32)": "'Equalize', an image must be uint8",
    "Invert()(Image.fromarray(float32[..., 0]))": "must be uint8, but got F",
    "Invert()(encode_png(rgb))": "Is it decoded",
    "Invert().device('Ascend')": "one of 'CPU'",
    "RandAugment()(float32)": "'RandAugment', an image must be uint8",
    "RandAugment(2, 31)": "less than 'num_magnitude_bins'",
    "GaussianBlur(4)": "odd",
    "ConvertColor(ConvertMode.COLOR_GRAY2RGB)(rgb)": "cannot convert",
    "RgbToHsv()(rgb)": "is_hwc=False",
    "Crop((20, 0), 9)(rgb)": r"\(29, 9\) does not fit in \(23, 30\)",
    "FiveCrop(24)(RGB)": "does not fit",
    "PadToSize(30, 1)(rgb)": "does not fit",
    "SlicePatches(24)(rgb)": "does not fit",
    "Erase(23, 0, 1, 1)(rgb)": "outside",
    "RandomErasing()(RGB)": "channels, height, width",
    "Affine(0, (0, 0), 1, 0, Inter.ANTIALIAS)": "other than ANTIALIAS",
    "RandomAffine(0, (0.1, 0.1, 0.1))": "2 or 4 numbers",
    "Perspective([[0, 0]], [[0, 0]])": "four pairs",
    "ResizeWithBBox(9)(rgb, boxes * 2)": r"box \[0.0, 0.0, 60.0, 46.0\]",
    "ResizeWithBBox(9)(rgb, boxes[0])": "must be rows",
    "MixUpBatch()(batch, np.arange(4))": "OneHot",
    "MixUp(8, 1)(batch, labels)": "drop_remainder",
    "UniformAugment([Invert()])": "'num_ops' must be at most",
    "RandomSelectSubpolicy([[(Invert(), 2)]])": "'policy' must be in",
    "encode_png(four)": "grey or RGB",
    "write_file('x', rgb)": "vector of uint8",
    "Spectrogram(center=False)(wave.T)": "Is time its last axis",
    "Spectrogram(8, 9)": "at most 'n_fft'",
    "MelSpectrogram(onesided=False)": "'onesided' must be True",
    "MelScale()(powers)": "'n_stft' = 201",
    "MFCC(n_mfcc=200)": "at most 'n_mels'",
    "Resample(16000, 16000 / 3)": "Round the rates",
    "TimeMasking(False, 5, 7)(powers)": "does not fit",
    "transforms.Concatenate(0, [1])(words)": "do not go together",
    "transforms.Mask(transforms.Relational.EQ, 1)(words)": "do not go together",
    "text.ToNumber(ms.int32)('12abc')": "'12abc' is not a number",
    "text.ToNumber(ms.uint8)('-1')": "outside the range",
    "text.WhitespaceTokenizer()(words)": "one string",
    "text.Lookup(text.Vocab.from_list(['the']))(words)": "'cat' is not in the vocabulary",
    "text.Lookup(text.Vocab.from_dict({'a': 300}), None, ms.int8)": "every id up to 300",
    "text.Vocab.from_list(['a'], ['a'])": "'a' is twice",
    r"text.Vocab.from_file(saved('a\nb\na'))": "'a' on line 1, and again on line 3",
    "text.Vocab.from_file(saved(''))": "has no tokens",
    "text.Vocab.from_file(saved(RGB, 'PNG'))": "save it as UTF-8",
    "text.Vocab.from_dataset(table(x=[1]))": "must be text",
}


@pytest.mark.parametrize("source", REFUSALS)
def test_refusals(source):
    with pytest.raises((TypeError, ValueError), match=REFUSALS[source]):
        eval(source, cases.names() | cases.inputs() | {"Image": Image})
