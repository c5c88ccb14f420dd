"""The kernels of Winograd's F(2x2, 3x3), which needs 16 multiplications where the plain way has 36.

Each patch of 4x4 pixels and each filter is transformed into 16 planes. The planes are multiplied as
matrices, over the channels, and transformed back into 2x2 results. A work item does all of that for
a block of patches in its scratch memory, so the planes never leave the cache.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.factors import Factors, first_lanes
from sporule_compiler.codegen.cpu.tiles import MOST_DEPTH, Prefetcher, Strip, Tiles, wide_vectors
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.scalar import from_storage, storage_dtype
from sporule_runtime.dtypes import FLOAT32, DType
from sporule_runtime.program import UNFILLED

PLANES = 16
SIZE = FLOAT32.itemsize

Line = Sequence[Register]


def _from_pixels(x: Line) -> Line:
    return x[0] - x[2], x[1] + x[2], x[2] - x[1], x[1] - x[3]


def _from_taps(x: Line) -> Line:
    ends = x[0] + x[2]
    return x[0], (ends + x[1]) * 0.5, (ends - x[1]) * 0.5, x[2]


def _to_results(x: Line) -> Line:
    return x[0] + x[1] + x[2], x[1] - x[2] - x[3]


def _from_results(x: Line) -> Line:
    """The transpose of `_to_results`."""
    return x[0], x[0] + x[1], x[0] - x[1], -x[1]


def _to_taps(x: Line) -> Line:
    """The transpose of `_from_taps`."""
    middle = (x[1] + x[2]) * 0.5
    return x[0] + middle, (x[1] - x[2]) * 0.5, middle + x[3]


def _both_ways(transform: Callable[[Line], Line], side: int, at: Callable[[int], Register]) -> Line:
    """Transform a row-major square."""
    columns = [transform([at(row * side + n) for row in range(side)]) for n in range(side)]
    return [x for row in zip(*columns) for x in transform(row)]


class Image(NamedTuple):
    """Where pixels are. Their channels are adjacent, and the steps are in bytes."""

    slot: Any
    offset: Any
    sample_step: Any
    row_step: Any
    pixel_step: Any
    height: Any
    width: Any
    # The zeros above and to the left, and the patches of a sample each way.
    top: Any
    left: Any
    down: Any
    across: Any


class Filters(NamedTuple):
    """Where weights are, and their planes. The steps are in elements."""

    slot: Any
    offset: Any
    row_step: Any
    tap_step: Any
    channel_step: Any
    output_step: Any
    # A copy as `PrepackedInput` describes, and memory for when there is none.
    copy_slot: Any
    copy_offset: Any
    spare_slot: Any
    spare_offset: Any
    channels: Any
    outputs: Any


class Blocks(NamedTuple):
    """The first arguments of both kernels.

    The addresses of two tables follow, with the offsets of a patch and of a channel in a plane of
    the image. Then come an `Image`, `Filters` or the gradient's `Image`, and the epilogue's words.
    """

    patches: Any
    channels: Any
    outputs: Any
    block_patches: Any
    block_channels: Any
    block_outputs: Any
    # The patches of one partial sum of a weight's gradient.
    run: Any
    # The bytes between planes: of the image, of the right factor, and of their products.
    left_pitch: Any
    right_pitch: Any
    products_pitch: Any
    # Places in scratch memory, after the image's planes.
    products_at: Any
    rest_at: Any
    # What `prefetch_schedule` gives.
    fetch_until: Any
    fetch_step: Any
    transform_pixels: Any
    transform_results: Any
    multiply: Any
    epilogue: Any


def _read(kind: Any, words: Register) -> tuple[Any, Register]:
    """A record of arguments, and the address of what follows it."""
    count = len(kind._fields)
    return kind(*(words.code.word(words, n) for n in range(count))), words + 8 * count


def _read_blocks(words: Register, frame: Register) -> tuple[Blocks, Register, Register, Register]:
    """The blocks, the tables of patches and of channels, and the address of what follows."""
    given, rest = _read(Blocks, words)
    tables = Words.at(rest, frame)
    return given, tables.address(), tables.address(), rest + 32


@contextlib.contextmanager
def _lines(image: Image, first: Register, last: Register) -> Iterator[tuple[Register, ...]]:
    """Cut a span of patches into lines: the sample, the row, the span across, and a first patch."""
    code = first.code
    patch, line = Variable(first), first // image.across
    sample, row = Variable(line // image.down), Variable(line % image.down)
    start = Variable(first % image.across)
    with code.block(repeat=True) as done_if:
        done_if(patch.get() >= last)
        stop = code.lesser(image.across, start.get() + last - patch.get())
        yield sample.get(), row.get(), start.get(), stop, patch.get() - first
        patch.set(patch.get() + stop - start.get())
        start.set(0)
        wraps = (row.get() + 1).equals(image.down)
        sample.set(code.select(wraps, sample.get() + 1, sample.get()))
        row.set(code.select(wraps, 0, row.get() + 1))


@dataclass(frozen=True)
class TransformPixels(Routine):
    """Transforms some patches and channels into planes. The three pitches are in bytes."""

    # 4 for an image, and 2 for the gradient of a result.
    side: int

    parameters = (
        *("image", "frame", "first", "last", "start", "stop"),
        *("planes", "pitch", "patch_pitch", "vector_pitch"),
    )

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, first, last, start, stop, planes, pitch, patch_pitch, vector_pitch = arguments
        (image, _), lanes = _read(Image, words), code.target.lanes(FLOAT32)
        transform = _from_pixels if self.side == 4 else _from_results
        zero, pixels = code.constant(0, FLOAT32).splat(lanes), code.word(frame, image.slot)
        with (
            _lines(image, first, last) as (sample, row, begin, end, done),
            code.loop(start, stop, lanes) as channel,
        ):
            origin = pixels + image.offset + sample * image.sample_step + channel * SIZE
            sources = []
            for y in (row * 2 - image.top + n for n in range(self.side)):
                inside = (y >= 0) & (y < image.height)
                # Even a masked load is slow on a page that does not exist.
                source = origin + code.select(inside, y, 0) * image.row_step
                sources.append((source, first_lanes(code.select(inside, stop - channel, 0), lanes)))

            def column(x: Register) -> Line:
                values = [Variable(zero) for _ in range(4)]
                with code.when((x >= 0) & (x < image.width)):
                    step = x * image.pixel_step
                    line = [code.load(at + step, 0, FLOAT32, lanes, mask) for at, mask in sources]
                    for variable, value in zip(values, transform(line)):
                        variable.set(value)
                return [variable.get() for variable in values]

            # A patch of an image starts with the last two columns of the one before.
            overlap = self.side - 2
            held = [
                [Variable(x) for x in column(begin * 2 - image.left + n)] for n in range(overlap)
            ]
            target = planes + ((channel - start) // lanes) * vector_pitch + done * patch_pitch
            with code.loop(begin, end) as patch:
                fresh = [column(patch * 2 - image.left + n) for n in (overlap, overlap + 1)]
                columns = [[x.get() for x in line] for line in held] + fresh
                place = target + (patch - begin) * patch_pitch
                for plane, value in enumerate(x for line in zip(*columns) for x in transform(line)):
                    code.store(place + plane * pitch, 0, value)
                for variables, line in zip(held, fresh):
                    for variable, value in zip(variables, line):
                        variable.set(value)


@dataclass(frozen=True)
class Multiply(Routine):
    """Multiplies the planes in pairs. Those on the right are panels, as `Pack` makes them."""

    parameters = (
        *("blocks", "left", "row_table", "rows", "depth_table", "depth"),
        *("right", "panel_depth", "columns", "adds"),
    )

    def emit(self, code: Code, *arguments: Register) -> None:
        words, left, row_table, rows, depth_table, depth, right, *others = arguments
        (panel_depth, columns, adds), (given, _) = others, _read(Blocks, words)
        lanes = code.target.lanes(FLOAT32)
        width, zero = lanes * wide_vectors(code.target), code.constant(0)
        prefetcher = Prefetcher(code, given.fetch_until, [], zero)
        with (
            code.loop(0, PLANES) as plane,
            code.loop(0, columns, width) as column,
            # With no depth at all, one pass still has to write the zeros.
            code.loop(0, code.greater(depth, 1), MOST_DEPTH) as done,
        ):
            used = code.lesser(columns - column + (lanes - 1), width) // lanes
            count, panels = code.lesser(depth - done, MOST_DEPTH), right + plane * given.right_pitch
            panel = panels + (column * panel_depth + done * used * lanes) * SIZE
            ends_plane = (column + width >= columns) & (done + count >= depth)
            following = panel + count * used * (lanes * SIZE)
            following = code.select(ends_plane, panels + given.right_pitch, following)
            prefetcher.follow_block(following, given.fetch_step)
            terms = depth_table + done * 8, count, zero
            strip = Strip(left + plane * given.left_pitch, row_table, zero, rows, *terms)
            products = left + given.products_at + plane * given.products_pitch + column * SIZE
            tiles = Tiles(
                code, Factors(FLOAT32, FLOAT32), given.block_outputs, adds + done > 0, prefetcher
            )
            tiles.multiply(strip, panel, used, products)


def _planes_of(filters: Filters, frame: Register) -> tuple[Register, Register]:
    """The address of the filters' planes, and whether this call has yet to write them."""
    code = frame.code
    copy = code.word(frame, filters.copy_slot) + filters.copy_offset
    spare = code.word(frame, filters.spare_slot) + filters.spare_offset
    place = code.select(copy.equals(0), spare + UNFILLED, copy)
    return place & ~UNFILLED, (place & UNFILLED).differs(0)


@dataclass(frozen=True)
class TransformFilters(Kernel):
    """Transforms the filters into planes.

    Its arguments are `Filters`, and its work items are (vector of outputs, channel).
    """

    dtype: DType

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, first, last, _ = arguments
        (given, _), lanes = _read(Filters, words), code.target.lanes(FLOAT32)
        width, padded = lanes * wide_vectors(code.target), given.outputs + (lanes - 1) & -lanes
        planes, is_wanted = _planes_of(given, frame)
        with code.when(is_wanted), code.loop(first, last) as item:
            output, channel = item // given.channels * lanes, item % given.channels
            source = code.word(frame, given.slot) + given.offset
            picks = [code.lesser(output + n, given.outputs - 1) for n in range(lanes)]
            filters = [pick * given.output_step + channel * given.channel_step for pick in picks]

            def tap(number: int) -> Register:
                index = number // 3 * given.row_step + number % 3 * given.tap_step
                place, stored = source + index * self.dtype.itemsize, storage_dtype(self.dtype)
                taps = code.vector([code.load(place, at, stored) for at in filters])
                return from_storage(taps, self.dtype)

            start = output & -width
            index = start * given.channels + channel * code.lesser(padded - start, width)
            for plane, value in enumerate(_both_ways(_from_taps, 3, tap)):
                code.store(planes, plane * padded * given.channels + index + output - start, value)


def _transform_image(
    given: Blocks, image: Register, frame: Register, span: Line, channels: Line, planes: Register
) -> None:
    patch_pitch = frame.code.target.vector_bytes
    pitches = given.left_pitch, patch_pitch, given.block_patches * patch_pitch
    frame.code.call_routine(
        given.transform_pixels, image, frame, *span, *channels, planes, *pitches
    )


def _block(number: Register, size: Register, total: Register) -> Line:
    return number * size, number.code.lesser((number + 1) * size, total)


@dataclass(frozen=True)
class Convolve(Kernel):
    """The convolution kernel. Its work items are (block of outputs, block of patches).

    The result's height and width come between the `Filters` and the epilogue's words.
    """

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, first, last, scratch = arguments
        given, patch_table, channel_table, image_words = _read_blocks(words, frame)
        image, rest = _read(Image, image_words)
        filters, rest = _read(Filters, rest)
        height, width, lanes = code.word(rest, 0), code.word(rest, 1), code.target.lanes(FLOAT32)
        count, pitch = (given.patches - 1) // given.block_patches + 1, given.block_outputs
        with code.loop(first, last) as item:
            span = _block(item % count, given.block_patches, given.patches)
            start, stop = _block(item // count, given.block_outputs, given.outputs)
            channels = code.constant(0), given.channels
            _transform_image(given, image_words, frame, span, channels, scratch)
            left = patch_table, span[1] - span[0], channel_table, given.channels
            right = _planes_of(filters, frame)[0] + start * given.channels * SIZE, given.channels
            code.call_routine(given.multiply, words, scratch, *left, *right, stop - start, 0)
            with _lines(image, *span) as (sample, row, begin, end, done):
                lines = [scratch + given.rest_at + (end - begin) * pitch * (n * 8) for n in (0, 1)]
                with (
                    code.loop(0, end - begin) as patch,
                    code.loop(0, stop - start, lanes) as output,
                ):
                    source = scratch + given.products_at + ((done + patch) * pitch + output) * SIZE
                    results = _both_ways(_to_results, 4, _loader(source, given.products_pitch))
                    for n, value in enumerate(results):
                        code.store(lines[n // 2], (patch * 2 + n % 2) * pitch + output, value)
                for n, line in enumerate(lines):
                    with code.when(row * 2 + n < height):
                        pixel = (sample * height + row * 2 + n) * width
                        rows = pixel + begin * 2, pixel + code.lesser(end * 2, width)
                        columns = start, stop, line, pitch
                        code.call_routine(given.epilogue, rest + 16, frame, *rows, *columns)


def _loader(source: Register, pitch: Register) -> Callable[[int], Register]:
    lanes = source.code.target.lanes(FLOAT32)
    return lambda plane: source.code.load(source + plane * pitch, 0, FLOAT32, lanes)


@dataclass(frozen=True)
class WeightGradient(Kernel):
    """The kernel of a weight's gradient.

    Its work items are (partial sum, block of channels, block of outputs).
    """

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, first, last, scratch = arguments
        given, patch_table, channel_table, image = _read_blocks(words, frame)
        grad, lanes = image + 8 * len(Image._fields), code.target.lanes(FLOAT32)
        width, epilogue = lanes * wide_vectors(code.target), grad + 8 * len(Image._fields)
        down = (given.channels - 1) // given.block_channels + 1
        across = (given.outputs - 1) // given.block_outputs + 1
        panels, products = scratch + given.rest_at, scratch + given.products_at
        with code.loop(first, last) as item:
            part = item // across // down
            begin, end = _block(part, given.run, given.patches)
            top, bottom = _block(item // across % down, given.block_channels, given.channels)
            start, stop = _block(item % across, given.block_outputs, given.outputs)
            with code.loop(begin, code.greater(end, begin + 1), given.block_patches) as patch:
                span = patch, code.greater(code.lesser(patch + given.block_patches, end), patch)
                _transform_image(given, image, frame, span, (top, bottom), scratch)
                with code.loop(start, stop, width) as output:
                    outputs = output, code.lesser(output + width, stop)
                    panel = panels + (output - start) * given.block_patches * SIZE
                    used = outputs[1] - output + (lanes - 1) & -lanes
                    place = panel, given.right_pitch, used * SIZE, lanes * SIZE
                    code.call_routine(given.transform_results, grad, frame, *span, *outputs, *place)
                left = channel_table, bottom - top, patch_table, span[1] - patch
                right = panels, given.block_patches, stop - start
                code.call_routine(given.multiply, words, scratch, *left, *right, patch - begin)
            with code.loop(0, bottom - top) as channel, code.loop(0, stop - start, lanes) as output:
                place = products + (channel * given.block_outputs + output) * SIZE
                taps = _both_ways(_to_taps, 4, _loader(place, given.products_pitch))
                for number, value in enumerate(taps):
                    code.store(place + number * given.products_pitch, 0, value)
            with code.loop(0, 9) as tap:
                row, tile = (part * 9 + tap) * given.channels, products + tap * given.products_pitch
                finished = row + top, row + bottom, start, stop, tile, given.block_outputs
                code.call_routine(given.epilogue, epilogue, frame, *finished)
