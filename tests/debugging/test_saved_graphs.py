import sporule as ms
from sporule import ops


def test_each_pass_is_written_for_each_new_graph(tmp_path):
    @ms.jit
    def function(x):
        return ops.relu(x.T.T @ x + 1)

    ms.set_context(save_graphs=True, save_graphs_path=str(tmp_path / "graphs"))
    try:
        for _ in range(2):
            function(ops.ones((3, 3)))
    finally:
        ms.set_context(save_graphs=False, save_graphs_path=".")
    function(ops.ones((4, 4)))

    (folder,) = (tmp_path / "graphs").iterdir()
    texts = {path.stem.split("_")[-1]: path.read_text() for path in sorted(folder.iterdir())}
    assert list(texts)[:6] == ["trace", "shapes", "numbers", "quantized", "winograd", "simplify"]
    assert list(texts)[-2:] == ["lower", "fuse"]
    assert "MatMul" in texts["trace"] and "ReLU at test_saved_graphs.py:8" in texts["trace"]
    assert "MatMul(" not in texts["simplify"]
    assert len(texts["fuse"]) < len(texts["lower"])
