"""Public callables say what they take, both to `inspect` and in their stubs."""

import inspect

import sporule
from sporule._ops.operator import Operator
from tests.fresh_process import run_code
from tests.interface.installation import ROOT
from tests.releases import surface


def test_the_stubs_are_current():
    # In a new process, because other tests add to the op table.
    printed = run_code("""
        from tools.stubs import stubs

        for path, text in stubs().items():
            assert path.read_text("utf-8") == text, f"{path} is out of date. Run 'make stubs'."
            print(path.resolve())
    """)
    assert set(printed.splitlines()) == {str(x.resolve()) for x in ROOT.glob("framework/**/*.pyi")}


def public_callables():
    """Each function, class, op's call and method of Tensor, once, under one of its paths."""
    found = {}
    for path, module in surface._modules().items():
        for name in surface._names_in(path, module):
            if not name.startswith("_"):
                found.setdefault(id(member := getattr(module, name)), (f"{path}.{name}", member))
    for name, member in vars(sporule.Tensor).items():
        if not name.startswith("_"):
            found.setdefault(id(member), (f"Tensor.{name}", member))
    callables = {path: member for path, member in found.values() if callable(member)}
    for path, member in list(callables.items()):
        if isinstance(member, type) and issubclass(member, Operator) and member is not Operator:
            callables[f"{path}()"] = object.__new__(member)
    return callables


def is_bare(member):
    """Whether it takes `*args` and `**kwargs`, and names nothing but what a method is called on."""
    parameters = inspect.signature(member).parameters.values()
    kinds = [x.kind for x in parameters if x.name not in ("self", "input")]
    return kinds == [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]


def test_few_callables_show_a_bare_signature():
    callables = public_callables()
    bare = [path for path, member in callables.items() if is_bare(member)]
    assert len(callables) > 1500
    assert len(bare) < 0.02 * len(callables), bare
