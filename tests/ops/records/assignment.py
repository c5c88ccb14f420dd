import numpy as np

from . import ALL, NUMBERS, Bad, Draw, Sample, record


def assignment(name, combine, dtypes, spellings):
    record(
        name,
        lambda old, value: combine(old, np.full_like(old, value)),
        [
            Sample([13, 67], [13, 67]),
            Sample([3, 5], [5]),
            Sample([], [1]),
            Sample([0, 3], [3]),
            Sample([19], 2),
            Sample([19], Draw([19], dtype=np.int8)),
        ],
        dtypes,
        spellings,
        [
            Bad(ValueError, "(2, 3) (3,) broadcast", [3], [2, 3]),
            Bad(TypeError, "variable Tensor", 1.0, [2]),
        ],
        writes=True,
    )


assignment("Assign", lambda old, value: value, ALL, "assign .assign_value")
assignment("AssignAdd", np.add, NUMBERS, "assign_add")
assignment("AssignSub", np.subtract, NUMBERS, "assign_sub")
