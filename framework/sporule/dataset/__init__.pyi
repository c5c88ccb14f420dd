# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Pipelines that read, transform and batch samples, beside the training that uses them."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import os
import sporule.dataset
import sporule.dataset._annotated
import sporule.dataset._files
import sporule.dataset._mindrecord
import sporule.dataset._pipeline
import sporule.dataset._samplers
import sporule.dataset._sources
import sporule.dataset._tables
from sporule.dataset._pipeline import BatchInfo as BatchInfo
class CSVDataset(sporule.dataset._tables.CSVDataset, sporule.dataset.Dataset):
    """The rows of UTF-8 CSV files. By default they are shuffled.

    Without `column_names`, each file starts with a header. The type of each of `column_defaults`
    makes its column int32, float32 or text, and the columns after those are text.
    """
    def __init__(self, dataset_files: str | os.PathLike[Any] | Sequence[str | os.PathLike[Any]], field_delim: str | None = ',', column_defaults: Sequence[SupportsFloat | str] | None = None, column_names: Sequence[str] | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = ..., num_shards: Any = None, shard_id: Any = None, cache: Any = None) -> None: ...
class Cifar100Dataset(sporule.dataset._files.Cifar100Dataset, sporule.dataset.Cifar10Dataset, sporule.dataset.NumpySlicesDataset, sporule.dataset.Dataset):
    """CIFAR-100's binary version: an "image", a "coarse_label" and a "fine_label"."""
    def __init__(self, dataset_dir: str | os.PathLike[Any], usage: Literal['train', 'test', 'all'] | str | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, cache: Any = None) -> None: ...
class Cifar10Dataset(sporule.dataset._files.Cifar10Dataset, sporule.dataset.NumpySlicesDataset, sporule.dataset.Dataset):
    """CIFAR-10's binary version: an "image" of (32, 32, 3) bytes, and a uint32 "label"."""
    def __init__(self, dataset_dir: str | os.PathLike[Any], usage: Literal['train', 'test', 'all'] | str | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, cache: Any = None) -> None: ...
class CocoDataset(sporule.dataset._annotated.CocoDataset, sporule.dataset.Dataset):
    """The pictures of a folder that have annotations in a COCO file, with a row for each object.

    Beside "image", the task "Detection" gives "bbox", "category_id" and "iscrowd", to which
    "Panoptic" adds "area". "Stuff" gives "segmentation" and "iscrowd", "Keypoint" gives
    "keypoints" and "num_keypoints", and "Captioning" gives "captions".
    """
    def __init__(self, dataset_dir: str | os.PathLike[Any], annotation_file: str | os.PathLike[Any], task: Literal['Detection', 'Stuff', 'Panoptic', 'Keypoint', 'Captioning'] | str = 'Detection', num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, decode: bool = False, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, cache: Any = None, extra_metadata: bool = False, decrypt: Callable[..., Any] | None = None) -> None: ...
class Dataset(sporule.dataset._pipeline.Dataset):
    """Rows of named columns. Each method gives a new Dataset, and nothing is read until a pass."""
    def __init__(self, children: Any = None, num_parallel_workers: SupportsIndex | None = None, cache: Any = None) -> None: ...
class DistributedSampler(sporule.dataset._samplers.DistributedSampler, sporule.dataset.Sampler):
    """Every `num_shards`th position. The first ones are repeated to make the shards equal."""
    def __init__(self, num_shards: SupportsIndex, shard_id: SupportsIndex, shuffle: bool | sporule.dataset._samplers.Shuffle = True, num_samples: SupportsIndex | None = None, offset: SupportsIndex = -1) -> None: ...
class FashionMnistDataset(sporule.dataset._files.FashionMnistDataset, sporule.dataset.MnistDataset, sporule.dataset.NumpySlicesDataset, sporule.dataset.Dataset):
    """Zalando's pictures of clothes, in the format of `MnistDataset`."""
    def __init__(self, dataset_dir: str | os.PathLike[Any], usage: Literal['train', 'test', 'all'] | str | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, cache: Any = None) -> None: ...
class GeneratorDataset(sporule.dataset._sources.GeneratorDataset, sporule.dataset.Dataset):
    """Rows from an object with `__getitem__` and `__len__`, an iterable, or a function that gives
    one. Only the first kind is shuffled, can take a sampler, and is read by
    `num_parallel_workers` processes, unless that is 1 or `python_multiprocessing` is False.
    The rows of an iterator, such as a `zip`, are kept for later passes if they fit in 256 MiB.
    """
    def __init__(self, source: Any, column_names: str | Sequence[str] | None = None, column_types: Sequence[_DTypeLike] | None = None, schema: Any = None, num_samples: SupportsIndex | None = None, num_parallel_workers: SupportsIndex = 1, shuffle: Any = None, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, python_multiprocessing: bool = True, max_rowsize: Any = None, batch_sampler: Any = None, collate_fn: Callable[..., Any] | None = None) -> None: ...
class ImageFolderDataset(sporule.dataset._files.ImageFolderDataset, sporule.dataset.Dataset):
    """A folder for each class: an "image", as its file's bytes or decoded, and an int32 "label".

    By default it takes the usual kinds of image, by extension in either case, and numbers the
    classes in the order of their names. Hidden files and folders are left out.
    """
    def __init__(self, dataset_dir: str | os.PathLike[Any], num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, sampler: Any = None, extensions: Sequence[str] | None = None, class_indexing: dict[Any, Any] | None = None, decode: bool = False, num_shards: Any = None, shard_id: Any = None, cache: Any = None, decrypt: Any = None) -> None: ...
class MindDataset(sporule.dataset._mindrecord.MindDataset, sporule.dataset.Dataset):
    """The samples of MindRecord files, with a column for each field. By default they are shuffled.

    One path stands for all the shards that were written with it, and a list for just its files.
    `num_padded` copies of `padded_sample` are added, so that the ranks can have equal shares.
    """
    def __init__(self, dataset_files: str | os.PathLike[Any] | Sequence[str | os.PathLike[Any]], columns_list: Sequence[str] | None = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, num_shards: Any = None, shard_id: Any = None, sampler: Any = None, padded_sample: dict[Any, Any] | None = None, num_padded: SupportsIndex | None = None, num_samples: Any = None, cache: Any = None) -> None: ...
class MnistDataset(sporule.dataset._files.MnistDataset, sporule.dataset.NumpySlicesDataset, sporule.dataset.Dataset):
    """IDX files, gzipped or not: an "image" of (28, 28, 1) bytes, and a uint32 "label"."""
    def __init__(self, dataset_dir: str | os.PathLike[Any], usage: Literal['train', 'test', 'all'] | str | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, cache: Any = None) -> None: ...
class NumpySlicesDataset(sporule.dataset._sources.NumpySlicesDataset, sporule.dataset.Dataset):
    """The rows of an array, or of each array of a tuple or a dict. By default they are shuffled."""
    def __init__(self, data: Any, column_names: str | Sequence[str] | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex = 1, shuffle: Any = None, sampler: Any = None, num_shards: Any = None, shard_id: Any = None) -> None: ...
class PKSampler(sporule.dataset._samplers.PKSampler, sporule.dataset.Sampler):
    """`num_val` random samples of each class. One is repeated only if its class has too few.

    The classes are the values of `class_column`, in ascending order unless `shuffle` is set.
    """
    def __init__(self, num_val: SupportsIndex, num_class: Any = None, shuffle: bool = False, class_column: str = 'label', num_samples: SupportsIndex | None = None) -> None: ...
class PaddedDataset(sporule.dataset._sources.PaddedDataset, sporule.dataset.NumpySlicesDataset, sporule.dataset.Dataset):
    """Filler rows, each a dict, in order. Add it to a dataset to make its shards equal."""
    def __init__(self, padded_samples: Sequence[dict[Any, Any]]) -> None: ...
class RandomSampler(sporule.dataset._samplers.RandomSampler, sporule.dataset.Sampler):
    """The positions in a new random order for each epoch, or drawn with replacement."""
    def __init__(self, replacement: bool = False, num_samples: SupportsIndex | None = None, shuffle: Any = ...) -> None: ...
class Sampler(sporule.dataset._samplers.Sampler):
    """The base class. A subclass's `__iter__` gives positions below `self.dataset_size`."""
    def __init__(self, num_samples: SupportsIndex | None = None) -> None: ...
class SequentialSampler(sporule.dataset._samplers.SequentialSampler, sporule.dataset.Sampler):
    """The positions in order, from `start_index`."""
    def __init__(self, start_index: SupportsIndex | None = None, num_samples: SupportsIndex | None = None) -> None: ...
from sporule.dataset._samplers import Shuffle as Shuffle
class SubsetRandomSampler(sporule.dataset._samplers.SubsetRandomSampler, sporule.dataset.SubsetSampler, sporule.dataset.Sampler):
    """These positions, in a new random order for each epoch."""
    def __init__(self, indices: Any, num_samples: SupportsIndex | None = None) -> None: ...
class SubsetSampler(sporule.dataset._samplers.SubsetSampler, sporule.dataset.Sampler):
    """These positions, in order."""
    def __init__(self, indices: Any, num_samples: SupportsIndex | None = None) -> None: ...
class TextFileDataset(sporule.dataset._tables.TextFileDataset, sporule.dataset.Dataset):
    """The lines of UTF-8 files, as the column "text". Empty lines are left out.

    `dataset_files` may hold patterns such as "*.txt". By default the lines are shuffled.
    """
    def __init__(self, dataset_files: str | os.PathLike[Any] | Sequence[str | os.PathLike[Any]], num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = ..., num_shards: Any = None, shard_id: Any = None, cache: Any = None) -> None: ...
class VOCDataset(sporule.dataset._annotated.VOCDataset, sporule.dataset.Dataset):
    """A folder in the layout of PASCAL VOC. `usage` names a list of pictures in its ImageSets.

    Beside "image", the task "Segmentation" gives the picture "target". "Detection" gives "bbox",
    "label", "difficult" and "truncate", with a row for each object. It numbers the classes in the
    order of their names, or keeps only those of `class_indexing`.
    """
    def __init__(self, dataset_dir: str | os.PathLike[Any], task: Literal['Segmentation', 'Detection'] | str = 'Segmentation', usage: str = 'train', class_indexing: dict[Any, Any] | None = None, num_samples: Any = None, num_parallel_workers: SupportsIndex | None = None, shuffle: Any = None, decode: bool = False, sampler: Any = None, num_shards: Any = None, shard_id: Any = None, cache: Any = None, extra_metadata: bool = False, decrypt: Callable[..., Any] | None = None) -> None: ...
class WeightedRandomSampler(sporule.dataset._samplers.WeightedRandomSampler, sporule.dataset.Sampler):
    """Positions that are drawn in proportion to their weights."""
    def __init__(self, weights: Any, num_samples: SupportsIndex | None = None, replacement: bool = True) -> None: ...
def zip(datasets: Sequence[sporule.dataset._pipeline.Dataset]) -> sporule.dataset._pipeline.Dataset:
    """The columns of several datasets side by side, as far as the shortest goes."""
from . import audio as audio
from . import config as config
from sporule import dataset as _ds_
ds = _ds_
from sporule import dataset as _engine_
engine = _engine_
from . import text as text
from . import transforms as transforms
from . import vision as vision
