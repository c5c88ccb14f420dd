from collections import OrderedDict

import numpy as np
import pytest

from sporule import Tensor, nn

CONTAINERS = [nn.SequentialCell, nn.CellList]


class Owner(nn.Cell):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def construct(self, x):
        for cell in self.inner:
            x = cell(x)
        return x


def times(factor):
    return nn.Dense(1, 1, factor, has_bias=False)


def names(cell):
    return [parameter.name for parameter in cell.get_parameters()]


def named_sequence():
    return nn.SequentialCell(OrderedDict(first=times(2), second=times(3)))


def test_ways_to_give_a_sequence():
    assert names(nn.SequentialCell(times(2), nn.ReLU(), times(3))) == ["0.weight", "2.weight"]
    assert names(nn.SequentialCell([times(2), times(3)])) == ["0.weight", "1.weight"]
    assert names(named_sequence()) == ["first.weight", "second.weight"]
    assert names(nn.SequentialCell(named_sequence())) == ["0.first.weight", "0.second.weight"]


def test_an_empty_sequence_gives_its_input(mode):
    assert nn.SequentialCell()(Tensor([1.5])).tolist() == [1.5]


def test_a_cell_that_is_listed_twice_runs_twice(mode):
    double = times(2)
    sequence = nn.SequentialCell(double, double)
    assert sequence(Tensor([1.0])).tolist() == [4]
    assert (len(sequence), len(sequence.trainable_params())) == (2, 1)


@pytest.mark.parametrize("kind", CONTAINERS)
def test_indexing(kind):
    cells = [times(factor) for factor in range(12)]
    container = kind(cells)
    assert list(container) == cells
    assert container[-1] is cells[-1] and container[np.int64(10)] is cells[10]
    part = container[1::5]
    assert type(part) is kind and list(part) == cells[1::5]
    assert names(container) == [f"{position}.weight" for position in range(12)]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_changes_reach_a_network_that_has_run(kind, mode):
    network, x = Owner(kind([times(2), times(3)])), Tensor([1.0])
    assert network(x).item() == 6
    network.inner.append(times(5))
    assert network(x).item() == 30
    network.inner[0] = times(7)
    assert network(x).item() == 105
    del network.inner[1]
    assert network(x).item() == 35
    assert names(network) == ["inner.0.weight", "inner.1.weight"]


def test_a_list_grows_anywhere():
    cells = nn.CellList()
    network = Owner(cells)
    cells.extend([times(1), times(3)])
    cells.insert(1, times(2))
    cells.insert(3, times(4))
    cells += [times(5)]
    assert [cell.weight.item() for cell in cells] == [1, 2, 3, 4, 5]
    assert names(network) == [f"{position}.weight" for position in range(5)]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_container_that_was_adopted_empty_has_short_names_as_in_mindspore(kind):
    network = Owner(kind([nn.ReLU()]))
    network.inner.append(times(2))
    assert names(network) == ["1.weight"]
    assert names(Owner(network)) == ["inner.inner.1.weight"]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_late_children_that_hold_containers_are_named_as_in_mindspore(kind):
    network = Owner(kind([]))
    for _ in range(3):
        network.inner.append(Owner(kind([times(2)])))
    expected = ["0.inner.0.weight", "0.inner.1.inner.0.weight", "0.inner.2.inner.0.weight"]
    assert names(network) == expected
    network = Owner(kind([Owner(kind([times(2)])) for _ in range(2)]))
    network.inner.append(times(3))
    assert names(network)[-1] == "inner.2.weight"


@pytest.mark.parametrize("kind", CONTAINERS)
def test_short_names_that_repeat_become_whole_paths(kind):
    network = Owner(kind([]))
    network.other = kind([])
    network.inner.append(times(2))
    network.other.append(times(3))
    assert names(nn.WithLossCell(network, nn.MSELoss())) == ["inner.0.weight", "other.0.weight"]
    network.other.append(times(5))
    assert names(network)[-1] == "other.1.weight"


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_late_child_is_named_by_its_whole_path(kind):
    network = Owner(Owner(kind([times(2)])))
    network.inner.inner.append(times(3))
    assert names(network) == ["inner.inner.0.weight", "inner.inner.1.weight"]
    del network.inner.inner[0]
    assert names(network) == ["inner.inner.0.weight"]


def test_given_names_outlive_slicing_and_deletion():
    sequence = named_sequence()
    assert list(sequence[1:].name_cells()) == ["second"]
    del sequence[0]
    assert names(sequence.append(times(5))) == ["second.weight", "1.weight"]


def test_appending_never_replaces_a_child():
    sequence = nn.SequentialCell(OrderedDict({"1": times(2)})).append(times(3))
    assert [cell.weight.item() for cell in sequence] == [2, 3]


def test_a_list_can_leave_names_alone():
    assert names(nn.CellList([times(2)], auto_prefix=False)) == ["weight"]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_items_must_be_cells(kind):
    with pytest.raises(TypeError, match=f"{kind.__name__}.*must be a Cell"):
        kind([times(2), 3])


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda cells: cells[2], IndexError),
        (lambda cells: cells["first"], TypeError),
        (lambda cells: cells.__setitem__(-3, times(1)), IndexError),
        (lambda cells: cells.__setitem__(0, None), TypeError),
        (lambda cells: cells.__delitem__(2), IndexError),
        (lambda cells: cells.insert(3, times(1)), IndexError),
        (lambda cells: cells.insert(0, "cell"), TypeError),
        (lambda cells: cells.extend([times(1), "cell"]), TypeError),
    ],
)
def test_a_refused_change_leaves_the_list_whole(change, error):
    children = [times(2), times(3)]
    cells = nn.CellList(children)
    with pytest.raises(error):
        change(cells)
    assert list(cells) == children
