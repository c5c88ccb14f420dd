"""The primitives, and the functions that op bodies are written in.

Each primitive is one class with its type rule, its NumPy evaluation and its vjp.
"""

from sporule_compiler.primitives.contractions import Geometry, convolution, matmul
from sporule_compiler.primitives.elementwise import (
    absolute,
    add,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    cast,
    cos,
    divide,
    equal,
    erf,
    exp,
    floor,
    floor_divide,
    floor_modulo,
    less,
    less_equal,
    log,
    maximum,
    minimum,
    multiply,
    negate,
    not_equal,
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
)
from sporule_compiler.primitives.indexing import Gather, Scatter, check_index, place_index, take
from sporule_compiler.primitives.markers import stop_gradient, to_dynamic, with_gradient
from sporule_compiler.primitives.reductions import (
    arg_extreme,
    drop_axes,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_sum,
    reduced_count,
    require_elements,
    sum_to,
)
from sporule_compiler.primitives.rows import running_sum, sorting_order
from sporule_compiler.primitives.sources import constant, iota
from sporule_compiler.primitives.views import (
    alias,
    broadcast_shapes,
    broadcast_to,
    concatenate,
    conform,
    flip,
    full,
    move_axis,
    pad,
    relabel,
    replaced,
    reshape,
    slice_axis,
    split,
    swap_last_axes,
    transpose,
    zeros_like,
)
from sporule_compiler.primitives.windows import Sliding, max_pool
