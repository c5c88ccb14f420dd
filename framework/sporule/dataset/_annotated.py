"""Pictures with the annotations of COCO or of PASCAL VOC."""

from __future__ import annotations

import contextlib
import json
import os
import reprlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Count, Index
from sporule.dataset._byte_ranges import File
from sporule.dataset._files import _folder, _Pictures
from sporule.dataset._lines import Lines

_COCO_COLUMNS = {
    "Detection": ("bbox", "category_id", "iscrowd"),
    "Stuff": ("segmentation", "iscrowd"),
    "Panoptic": ("bbox", "category_id", "iscrowd", "area"),
    "Keypoint": ("keypoints", "num_keypoints"),
    "Captioning": ("captions",),
}


@contextlib.contextmanager
def _reading(source: object) -> Iterator[None]:
    """Whatever is wrong with the form of some annotations becomes a ValueError that names them."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{source}: {error} is missing") from None
    except (
        ValueError,
        TypeError,
        OverflowError,
        RecursionError,
        SyntaxError,
        LookupError,
    ) as error:
        raise ValueError(f"{source}: {error}") from None


def _unsigned(name: str, values: Sequence[Any]) -> NDArray[np.uint32]:
    numbers = np.array(values, float)
    if numbers.ndim != 1 or not ((numbers >= 0) & (numbers < 2**32)).all():
        raise ValueError(f"{name!r} must be numbers that fit uint32, not {reprlib.repr(values)}")
    return numbers.astype(np.uint32)[:, None]


def _floats(name: str, rows: Sequence[Any], width: int | None = None) -> NDArray[np.float32]:
    """Rows of `width` numbers. If it is None, shorter rows are filled up with -1."""
    result = np.full((len(rows), width or max(map(len, rows), default=0)), -1, np.float32)
    for place, row in zip(result, rows):
        if not isinstance(row, list) or None in row or width not in (None, len(row)):
            need = f"a list of {width or 'plain'} numbers"
            raise ValueError(f"{name!r} must be {need}, not {reprlib.repr(row)}")
        place[: len(row)] = row
    return result


class _Annotated(_Pictures):
    """Each sample has a name, and a value for each column. A Path stands for its picture."""

    _samples: list[tuple[str, Sequence[Any]]]

    def _start_samples(self, names: Sequence[str], source: Path, given: dict[str, Any]) -> None:
        if not self._samples:
            raise ValueError(f"{source}: it has no picture with an annotation for this task")
        self._has_names = given["extra_metadata"]
        self._start_pictures(["image", *names, *["_meta-filename"] * self._has_names], given)

    def _length(self) -> int:
        return len(self._samples)

    def _origin(self, position: int) -> object:
        return " with ".join(str(x) for x in self._samples[position][1] if isinstance(x, Path))

    def _read(self, position: int) -> Sequence[Any]:
        name, values = self._samples[position]
        row = [self._picture(str(x)) if isinstance(x, Path) else x.copy() for x in values]
        return [*row, np.array(name)] if self._has_names else row


def _coco_column(name: str, objects: Sequence[Any]) -> NDArray[Any]:
    match name:
        case "bbox":
            return _floats(name, [x[name] for x in objects], 4)
        case "keypoints":
            return _floats(name, [x[name] for x in objects])
        case "segmentation":
            # A mask is either the lengths of its runs, or some polygons.
            masks = (x[name] for x in objects)
            parts = ([mask["counts"]] if isinstance(mask, dict) else mask for mask in masks)
            return _floats(name, [row for part in parts for row in part])
        case "captions":
            return np.array([[str(x["caption"])] for x in objects])
        case "iscrowd":
            return _unsigned(name, [x.get(name, 0) for x in objects])
    return _unsigned(name, [x[name] for x in objects])


def _objects_in(holder: Any, key: str) -> list[dict[str, Any]]:
    found = holder[key] if isinstance(holder, dict) else None
    if not (isinstance(found, list) and all(isinstance(x, dict) for x in found)):
        raise ValueError(f"it must have a list of objects under {key!r}")
    return found


class CocoDataset(_Annotated):
    """The pictures of a folder that have annotations in a COCO file, with a row for each object.

    Beside "image", the task "Detection" gives "bbox", "category_id" and "iscrowd", to which
    "Panoptic" adds "area". "Stuff" gives "segmentation" and "iscrowd", "Keypoint" gives
    "keypoints" and "num_keypoints", and "Captioning" gives "captions".
    """

    @check.arguments
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        annotation_file: str | os.PathLike[str],
        task: Literal["Detection", "Stuff", "Panoptic", "Keypoint", "Captioning"] = "Detection",
        num_samples: Any = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: Any = None,
        shard_id: Any = None,
        cache: Any = None,
        extra_metadata: bool = False,
        decrypt: Callable[..., Any] | None = None,
    ) -> None:
        folder, path, self.task = _folder(dataset_dir), File(annotation_file).path, task
        with _reading(path):
            self._load(json.loads(path.read_bytes()), folder)
        self._start_samples(_COCO_COLUMNS[task], path, locals())

    def _load(self, content: Any, folder: Path) -> None:
        columns, is_panoptic = _COCO_COLUMNS[self.task], self.task == "Panoptic"
        categories = _objects_in(content, "categories") if "category_id" in columns else []
        self._classes = {
            x["name"]: [x["id"], x["isthing"]] if is_panoptic else [x["id"]] for x in categories
        }
        known, images = {x["id"] for x in categories}, _objects_in(content, "images")
        objects: dict[Any, list[Any]] = {image["id"]: [] for image in images}
        if len(objects) < len(images):
            raise ValueError("two images have the same 'id'")
        for annotation in _objects_in(content, "annotations"):
            if (owner := annotation["image_id"]) not in objects:
                raise ValueError(f"an annotation has the unknown 'image_id' {reprlib.repr(owner)}")
            found = _objects_in(annotation, "segments_info") if is_panoptic else [annotation]
            objects[owner] += found
        self._samples = []
        for image in (x for x in images if objects[x["id"]]):
            name, found = image["file_name"], objects[image["id"]]
            with _reading(f"the annotations of {name}"):
                if "category_id" in columns and (new := {x["category_id"] for x in found} - known):
                    raise ValueError(f"the 'category_id' {new.pop()!r} is not in 'categories'")
                values = [folder / name, *(_coco_column(x, found) for x in columns)]
                self._samples.append((os.path.splitext(name)[0], values))

    def get_class_indexing(self) -> dict[str, Any]:
        """For each category's name, a list of its id and, for "Panoptic", its "isthing"."""
        if self.task not in ("Detection", "Panoptic"):
            raise NotImplementedError("Only the tasks 'Detection' and 'Panoptic' have classes.")
        return {name: list(numbers) for name, numbers in self._classes.items()}


def _voc_objects(path: Path) -> list[tuple[str, list[float], NDArray[np.uint32]]]:
    """Each object's class, its box, and whether it is difficult and truncated."""
    from xml.etree import ElementTree

    def text(node: ElementTree.Element, tag: str, default: str = "") -> str:
        if not (found := node.findtext(tag, "").strip() or default):
            raise KeyError(tag)
        return found

    data, objects = File(path).path.read_bytes(), []
    with _reading(path):
        if (root := ElementTree.fromstring(data)).tag != "annotation":
            raise ValueError(f"its root must be 'annotation', not {reprlib.repr(root.tag)}")
        for node in root.iterfind("object"):
            sides = "xmin", "ymin", "xmax", "ymax"
            left, top, right, bottom = (float(text(node, f"bndbox/{x}")) for x in sides)
            flags = [text(node, tag, "0") for tag in ("difficult", "truncated")]
            box = [left, top, right - left, bottom - top]
            objects.append((text(node, "name"), box, _unsigned("difficult, truncated", flags)))
    return objects


class VOCDataset(_Annotated):
    """A folder in the layout of PASCAL VOC. `usage` names a list of pictures in its ImageSets.

    Beside "image", the task "Segmentation" gives the picture "target". "Detection" gives "bbox",
    "label", "difficult" and "truncate", with a row for each object. It numbers the classes in the
    order of their names, or keeps only those of `class_indexing`.
    """

    @check.arguments
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        task: Literal["Segmentation", "Detection"] = "Segmentation",
        usage: str = "train",
        class_indexing: dict[str, int] | None = None,
        num_samples: Any = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: Any = None,
        shard_id: Any = None,
        cache: Any = None,
        extra_metadata: bool = False,
        decrypt: Callable[..., Any] | None = None,
    ) -> None:
        folder, self.task = _folder(dataset_dir), task
        if class_indexing is not None and task != "Detection":
            check.refuse("class_indexing", "None unless the task is 'Detection'", "one")
        listing = folder / "ImageSets" / ("Main" if task == "Detection" else task) / f"{usage}.txt"
        names = [name for line in Lines(File(listing).path) if (name := line.strip())]
        if task == "Detection":
            columns = ["bbox", "label", "difficult", "truncate"]
            annotations = self._detections(folder, names, class_indexing or {})
        else:
            columns = ["target"]
            annotations = {x: [folder / "SegmentationClass" / f"{x}.png"] for x in names}
        self._samples = [
            (name, [folder / "JPEGImages" / f"{name}.jpg", *annotations[name]])
            for name in names
            if name in annotations
        ]
        self._start_samples(columns, listing, locals())

    def _detections(
        self, folder: Path, names: Sequence[str], classes: dict[str, int]
    ) -> dict[str, list[Any]]:
        objects = {name: _voc_objects(folder / "Annotations" / f"{name}.xml") for name in names}
        present = sorted({kind for found in objects.values() for kind, _, _ in found})
        self._classes = {
            kind: check.convert("class_indexing", number, Index) for kind, number in classes.items()
        } or {kind: number for number, kind in enumerate(present)}
        annotations = {}
        for name, found in objects.items():
            if kept := [x for x in found if x[0] in self._classes]:
                kinds, boxes, flags = zip(*kept)
                labels = _unsigned("class_indexing", [self._classes[kind] for kind in kinds])
                annotations[name] = [_floats("bndbox", boxes, 4), labels, *np.stack(flags, axis=1)]
        return annotations

    def get_class_indexing(self) -> dict[str, Any]:
        """The number of each class."""
        if self.task != "Detection":
            raise NotImplementedError("Only the task 'Detection' has classes.")
        return dict(self._classes)
