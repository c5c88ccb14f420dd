"""The primitives, and the functions that op bodies are written in.

Each primitive is one class with its type rule, its NumPy evaluation and its vjp.
"""

from sporule_compiler.primitives.contractions import Geometry, convolution
from sporule_compiler.primitives.elementwise import (
    absolute,
    add,
    atan2,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    cast,
    conjugate,
    constant,
    cos,
    divide,
    equal,
    erf,
    erfc,
    exp,
    floor,
    floor_divide,
    floor_modulo,
    full,
    less,
    less_equal,
    log,
    make_complex,
    maximum,
    minimum,
    multiply,
    negate,
    next_after,
    not_equal,
    parts,
    power,
    random_bits,
    select,
    sigmoid,
    sin,
    sqrt,
    subtract,
    tan,
    tanh,
    truncated_modulo,
    widen,
    zeros_like,
)
from sporule_compiler.primitives.indexing import (
    Gather,
    Scatter,
    check_index,
    group_numbers,
    place_index,
    runtime_assert,
    take,
)
from sporule_compiler.primitives.markers import stop_gradient, to_dynamic, with_gradient
from sporule_compiler.primitives.quantized import matmul
from sporule_compiler.primitives.reductions import (
    arg_extreme,
    as_positions,
    drop_axes,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_product,
    reduce_sum,
    reduced_count,
    require_elements,
    sum_to,
)
from sporule_compiler.primitives.rows import running_product, running_sum, sorting_order
from sporule_compiler.primitives.sources import iota
from sporule_compiler.primitives.views import (
    alias,
    broadcast_shapes,
    broadcast_to,
    concatenate,
    flip,
    move_axis,
    pad,
    pad_to,
    replaced,
    require_shape,
    reshape,
    slice_axis,
    split,
    spread,
    swap_last_axes,
    transpose,
    with_shape,
)
from sporule_compiler.primitives.windows import WindowAxis, max_pool
