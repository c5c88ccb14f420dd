import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import sporule
from sporule import Parameter, ParameterTuple, Tensor, nn


def ones(name=None, **options):
    return Parameter(np.ones(2, np.float32), name, **options)


def names(parameters):
    return [parameter.name for parameter in parameters]


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(2, 2)
        self.scale = ones("custom")
        self.shift = ones(requires_grad=False)
        self.tail = nn.SequentialCell(nn.Tanh(), nn.LayerNorm((2,)))

    def construct(self, x):
        return self.tail(self.dense(x)) * self.scale + self.shift


class Holder(nn.Cell):
    def __init__(self, auto_prefix=True, **parts):
        super().__init__(auto_prefix)
        for name, part in parts.items():
            setattr(self, name, part)


CHILDRENS = ["dense.weight", "dense.bias", "tail.1.gamma", "tail.1.beta"]
PATHS = ["scale", "shift", *CHILDRENS]
COPIERS = [copy.deepcopy, lambda cell: pickle.loads(pickle.dumps(cell))]


def test_own_parameters_come_before_those_of_children():
    block = Block()
    assert names(block.get_parameters()) == ["custom", "shift", *CHILDRENS]
    assert [path for path, _ in block.parameters_and_names()] == PATHS
    assert list(block.parameters_dict()) == ["custom", "shift", *CHILDRENS]
    assert names(block.get_parameters(expand=False)) == ["custom", "shift"]


def test_parameters_are_parted_by_requires_grad():
    block = Block()
    assert names(block.trainable_params()) == ["custom", *CHILDRENS]
    assert names(block.trainable_params(recurse=False)) == ["custom"]
    block.dense.bias.requires_grad = False
    assert names(block.untrainable_params()) == ["shift", "dense.bias"]


def test_a_parent_renames_by_path():
    block = Block()
    Holder(inner=block)
    assert names(block.get_parameters()) == [f"inner.{path}" for path in PATHS]
    block.update_parameters_name("other.")
    assert names(block.get_parameters()) == [f"other.{path}" for path in PATHS]


@pytest.mark.parametrize(
    "wrap", [lambda cell: Holder(False, inner=cell), lambda cell: nn.WithLossCell(cell, nn.ReLU())]
)
def test_some_parents_leave_names_alone(wrap):
    assert names(wrap(Block()).get_parameters()) == ["custom", "shift", *CHILDRENS]


def test_what_is_shared_is_listed_once():
    first, second = nn.Dense(2, 2), nn.Dense(2, 2)
    second.weight = first.weight
    holder = Holder(first=first, second=second, again=first)
    paths = [path for path, _ in holder.parameters_and_names()]
    assert paths == ["first.weight", "first.bias", "second.bias"]
    assert list(holder.name_cells()) == ["first", "second"]
    assert list(holder.cells()) == [first, second]


def test_a_plain_list_owns_nothing():
    assert Holder(layers=[nn.Dense(2, 2)]).trainable_params() == []


def test_a_parameter_tuple_is_owned():
    holder = Holder(members=ParameterTuple([ones("a"), ones(), ones()]))
    found = names(holder.get_parameters())
    assert found[0] == "a" and len(set(found)) == 3
    with pytest.raises(ValueError, match="two Parameters named 'a'"):
        holder.more = ParameterTuple([ones("a")])


def test_cells_and_names_walks_depth_first():
    holder = Holder(block=Block(), last=nn.ReLU())
    expected = ["", "block", "block.dense", "block.tail", "block.tail.0", "block.tail.1", "last"]
    assert [path for path, _ in holder.cells_and_names()] == expected
    assert dict(holder.cells_and_names(name_prefix="top"))["top.last"] is holder.last


def test_set_train_reaches_every_cell():
    block = Block()
    assert {cell.training for _, cell in block.cells_and_names()} == {False}
    assert block.set_train() is block
    assert {cell.training for _, cell in block.cells_and_names()} == {True}
    block.tail.set_train(False)
    assert [cell.training for _, cell in block.cells_and_names()] == [True] * 2 + [False] * 3


def test_flags():
    block = Block().add_flags(own=1).add_flags_recursive(everywhere=2)
    assert block.get_flags() == {"own": 1, "everywhere": 2}
    assert block.dense.get_flags() == {"everywhere": 2} and block.dense.everywhere == 2


def test_assigning_a_tensor_updates_the_parameter():
    block = Block()
    scale = block.scale
    block.scale = Tensor([3.0, 4.0])
    assert block.scale is scale and scale.tolist() == [3, 4]


def test_parts_can_be_added_and_removed():
    block = Block()
    del block.tail
    block.scale = None
    block.insert_child_to_cell("extra", nn.Dense(2, 2, has_bias=False))
    paths = [path for path, _ in block.parameters_and_names()]
    assert paths == ["shift", "dense.weight", "dense.bias", "extra.weight"]


def test_a_child_cannot_take_the_place_of_a_parameter():
    with pytest.raises(KeyError, match="weight"):
        nn.Dense(2, 2).insert_child_to_cell("weight", nn.ReLU())


def test_repr_nests():
    assert repr(Block()).splitlines() == [
        "Block(",
        "  (dense): Dense(2, 2, has_bias=True)",
        "  (tail): SequentialCell(",
        "    (0): Tanh()",
        "    (1): LayerNorm((2,), epsilon=1e-07)",
        "  )",
        ")",
    ]


@pytest.mark.parametrize("duplicate", COPIERS, ids=["deepcopy", "pickle"])
def test_a_copy_of_a_cell_that_has_run_is_independent(duplicate, mode):
    block, x = Block(), Tensor([[1.0, -2.0]])
    before = block(x).asnumpy()
    twin = duplicate(block)
    assert names(twin.get_parameters()) == names(block.get_parameters())
    assert not twin.shift.requires_grad
    np.testing.assert_array_equal(twin(x).asnumpy(), before)
    twin.scale.set_data(0)
    assert twin(x).tolist() == [[1, 1]]
    np.testing.assert_array_equal(block(x).asnumpy(), before)


@pytest.mark.parametrize("duplicate", COPIERS, ids=["deepcopy", "pickle"])
def test_a_copy_of_a_training_step_goes_on_alike(duplicate, mode):
    network = nn.SequentialCell(nn.Conv2d(1, 2, 2), nn.MaxPool2d(2), nn.Flatten())
    with_loss = nn.WithLossCell(network, nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
    step = nn.TrainOneStepCell(with_loss, nn.Momentum(network.trainable_params(), 0.1, 0.9))
    batch = Tensor(np.arange(4, dtype=np.float32).reshape(1, 1, 2, 2)), Tensor([1])
    step(*batch)
    twin = duplicate(step)
    losses = [step(*batch).item() for _ in range(3)]
    assert [twin(*batch).item() for _ in range(3)] == losses
    assert losses[2] < losses[0]


def test_a_cell_that_has_run_can_be_freed(mode):
    block = Block()
    block(Tensor([[1.0, -2.0]]))
    references = [weakref.ref(block), weakref.ref(block.scale)]
    del block
    gc.collect()
    assert [reference() is None for reference in references] == [True, True]


def test_a_cell_needs_construct(mode):
    with pytest.raises(AttributeError, match="Holder must define the method 'construct'"):
        Holder()(Tensor(1.0))


def test_a_cell_must_be_initialised_before_it_owns_anything():
    class Hasty(nn.Cell):
        def __init__(self):
            self.dense = nn.Dense(2, 2)

    with pytest.raises(AttributeError, match="__init__ before it sets 'dense'"):
        Hasty()


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda block: block.set_train("yes"), TypeError),
        (lambda block: block.insert_child_to_cell("a.b", nn.ReLU()), KeyError),
        (lambda block: block.insert_child_to_cell("", nn.ReLU()), KeyError),
        (lambda block: block.insert_child_to_cell("child", 3), TypeError),
        (lambda block: block.insert_child_to_cell(3, nn.ReLU()), TypeError),
        (lambda block: block.update_parameters_name(1), TypeError),
        (lambda block: block.set_inputs(y=Tensor(shape=[None], dtype=sporule.float32)), ValueError),
        (lambda block: setattr(block, "scale", "text"), TypeError),
        (lambda block: setattr(block, "scale", Tensor([1.0, 2.0, 3.0])), ValueError),
    ],
)
def test_bad_arguments(misuse, error):
    with pytest.raises(error):
        misuse(Block())


def test_a_state_dict_goes_by_paths_and_loads_whole_or_not_at_all():
    block, state = Block().set_comm_fusion(2), Block().state_dict()
    before = block.dense.weight.tolist()
    assert list(state) == PATHS
    for wrong, cause in [("extra", "unexpected"), ("tail.1.beta", "shape")]:
        with pytest.raises(RuntimeError, match=cause):
            block.load_state_dict(state | {wrong: Tensor([1.0])})
    assert block.load_state_dict({"extra": Tensor(1.0)}, strict=False) == (PATHS, ["extra"])
    assert block.dense.weight.tolist() == before
    assert block.load_state_dict(state).missing_keys == []
    assert block.dense.weight.tolist() == state["dense.weight"].tolist()
