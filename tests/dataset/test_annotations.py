"""What COCO and VOC give for sound files is compared with MindSpore in tests/oracle."""

import json

import pytest

from sporule import dataset
from tests.oracle.compare_data_files import described, write_others


@pytest.fixture
def folder(tmp_path):
    write_others(tmp_path)
    return tmp_path


def coco(folder, *arguments, **options):
    return dataset.CocoDataset(
        folder / "voc/JPEGImages", folder / "coco.json", *arguments, **options
    )


@pytest.mark.parametrize(
    ("change", "task", "cause"),
    [
        ({"bbox": [1, 2, 3]}, "Detection", "1.jpg: 'bbox' must be a list of 4 numbers"),
        ({"image_id": 9}, "Detection", "unknown 'image_id' 9"),
        ({"category_id": 9}, "Detection", "'category_id' 9 is not in 'categories'"),
        ({"num_keypoints": -1}, "Keypoint", "'num_keypoints' must be numbers that fit uint32"),
        ({"segmentation": {"counts": "a1b"}}, "Stuff", "'segmentation' must be a list"),
        ({"segments_info": [{}]}, "Panoptic", "'category_id' is missing"),
    ],
)
def test_a_bad_coco_annotation_is_named(folder, change, task, cause):
    content = json.loads((folder / "coco.json").read_text())
    content["annotations"][0] |= change
    (folder / "coco.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=f"coco.json: .*{cause}"):
        coco(folder, task)


def test_files_saved_on_windows_read_alike(folder):
    def read():
        voc = dataset.VOCDataset(folder / "voc", "Detection", shuffle=False)
        return described(coco(folder, shuffle=False)), described(voc)

    expected = read()
    for name in ("coco.json", "voc/Annotations/1.xml", "voc/ImageSets/Main/train.txt"):
        text = (folder / name).read_text()
        (folder / name).write_text(text + "\n", "utf-8-sig", newline="\r\n")
    assert read() == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<annotation><object>", "no element found: line 1"),
        ("<annotation><object><name>a</name></object></annotation>", "'bndbox/xmin' is missing"),
        ("<html/>", "its root must be 'annotation'"),
    ],
)
def test_a_bad_voc_annotation_is_named(folder, content, cause):
    (folder / "voc/Annotations/2.xml").write_text(content)
    with pytest.raises(ValueError, match=f"2.xml: {cause}"):
        dataset.VOCDataset(folder / "voc", "Detection")


def test_a_picture_with_no_object_is_left_out_and_a_missing_one_is_named(folder):
    (folder / "voc/Annotations/2.xml").write_text("<annotation/>")
    data = dataset.VOCDataset(folder / "voc", "Detection").batch(1)
    assert (len(data), data.get_class_indexing()) == (1, {"ant": 0})
    (folder / "voc/JPEGImages/1.jpg").unlink()
    with pytest.raises(RuntimeError, match=r"1\.jpg"):
        list(data)


def test_other_sources_have_no_classes():
    data = dataset.NumpySlicesDataset([1, 2])
    assert (data.num_classes(), data.batch(2).get_class_indexing()) == (None, {})
