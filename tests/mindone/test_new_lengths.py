"""`generate` meets a new length at every token, and soon stops tracing."""

import pytest

from sporule import Tensor
from sporule._ops.dispatch import plans
from tests.core.test_changing_sizes import count_traces
from tests.mindone.comparison import REFERENCES
from tests.mindone.sporule_side import Replay


@pytest.mark.parametrize(("name", "samples"), [("llama", False), ("llama", True), ("qwen2", False)])
def test_later_tokens_trace_nothing(name, samples, monkeypatch):
    replay = Replay(REFERENCES / f"{name}.npz")
    prompt = {key: Tensor(x) for key, x in replay.record["prompt"].items()}

    def generate(count):
        options = {"max_new_tokens": count, "min_new_tokens": count, "do_sample": samples}
        return replay.model.generate(**prompt, **options).shape[1] - prompt["input_ids"].shape[1]

    plans.clear()
    generate(12)
    made = count_traces(monkeypatch)
    assert generate(30) == 30
    assert not made
