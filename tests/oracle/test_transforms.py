"""The dataset transforms give what MindSpore 2.10 gave when `compare_transforms.py` recorded it."""

import collections
import json
import re

import numpy as np
import pytest
from scipy import stats

from sporule.dataset._transforms import policies
from tests.oracle import compare_transforms as compare
from tests.oracle import transform_cases as cases

RECORDS = [json.loads(line) for line in compare.RECORDED.read_text("utf-8").splitlines()]
DRAWS = {tuple(x["draw"]): x for x in RECORDS if "draw" in x}
CALLS = collections.defaultdict(list)
for record in (x for x in RECORDS if "call" in x):
    CALLS[re.search(r"[\w.]*[A-Z_]\w*", record["call"])[0]].append(record)


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.random.seed(0)
    return cases.names()


def test_the_record_is_of_these_cases():
    assert list(DRAWS) == cases.DRAWS
    assert {x["call"] for x in RECORDS if "call" in x} <= set(cases.calls())


@pytest.mark.parametrize("name", CALLS)
def test_results(name, names):
    for record in CALLS[name]:
        values = compare.result_of(record["call"], names)
        for (kind, array), (form, digest) in zip(values, record["gives"], strict=True):
            assert compare.form_of(kind, array) == form, record["call"]
            allowed = compare.TOLERANCE * digest[0] if array.dtype.kind == "f" else 0
            assert compare.digest_of(array) == pytest.approx(digest, 0, allowed), record["call"]


@pytest.fixture
def blank_shifts(monkeypatch):
    """In MindSpore's policies, a shift moves the whole image out of its frame."""
    warp = policies.affine_array

    def warp_further(array, *style, shift=(0, 0), **others):
        return warp(array, *style, shift=np.multiply(shift, array.shape[1::-1]), **others)

    monkeypatch.setattr(policies, "affine_array", warp_further)


@pytest.mark.usefixtures("blank_shifts")
@pytest.mark.parametrize("case", DRAWS, ids=" ".join)
def test_distributions(case, names):
    edges, counts = DRAWS[case]["edges"], DRAWS[case]["counts"]
    draws = compare.draws_of(*case, names, 1000 if "Augment" in case[0] else 400)
    if case[1].startswith("crc"):
        # MindSpore's 3,000 draws may have missed the rarest results.
        assert np.isin(draws, edges).mean() > 0.995
    if case[0].startswith(("RandAugment", "TrivialAugmentWide")):
        # MindSpore draws their changes unevenly, so only the results are the same.
        assert set(draws) == set(edges)
    else:
        table = np.array([compare.histogram_of(draws, edges), counts])
        assert stats.chi2_contingency(table[:, table.any(0)]).pvalue > 1e-4
