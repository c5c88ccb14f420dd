"""The primitives, and the functions that op bodies are written in.

Each primitive is one class with its type rule, its NumPy evaluation and its vjp.
"""

from sporule_compiler.primitives.contractions import Geometry, convolution, matmul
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
    cos,
    divide,
    equal,
    erf,
    erfc,
    exp,
    floor,
    floor_divide,
    floor_modulo,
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
)
from sporule_compiler.primitives.indexing import (
    Gather,
    Scatter,
    check_index,
    insist,
    place_index,
    take,
)
from sporule_compiler.primitives.markers import stop_gradient, to_dynamic, with_gradient
from sporule_compiler.primitives.reductions import (
    arg_extreme,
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
    pad_to,
    relabel,
    replaced,
    reshape,
    slice_axis,
    split,
    spread,
    swap_last_axes,
    transpose,
    zeros_like,
)
from sporule_compiler.primitives.windows import Sliding, max_pool
