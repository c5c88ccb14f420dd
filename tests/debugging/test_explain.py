import inspect
import os
import re
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import sporule as ms
from benchmarks.contenders.with_sporule import SporuleOps, SporuleRunner
from benchmarks.workloads import WORKLOADS
from sporule import Parameter, Tensor, nn, ops

MARKUP = "</td></title><script>document.title = 'ran'</script><img src=x>\"'&amp;"


class Classifier(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense, self.gain = nn.Dense(4, 3), 2

    def construct(self, x):
        return ops.softmax(ops.relu(self.dense(x)) * self.gain)


def test_the_summary_says_what_was_fused_and_where_it_came_from(mode):
    summary = str(ms.explain(Classifier(), ops.ones((5, 4))))
    assert re.match(r"Classifier: \d+ ops, 2 kernels, [\d.e-]+ ms in kernels, \d+ bytes", summary)
    assert re.search(rf"us  product 5x3: Dense, Mul, ReLU at {re.escape(__file__)}:\d+", summary)


def test_the_page_says_why_kernels_are_apart():
    assert "a reduction needs whole rows" in ms.explain(Classifier(), ops.ones((5, 4))).html()


def test_the_reason_for_the_latest_trace():
    def reason(*inputs):
        return re.search("because: (.*)", str(ms.explain(network, *inputs)))[1]

    network, x = Classifier(), ops.ones((5, 4))
    assert reason(x) == reason(x) == "it had not been traced before"
    network.gain = 3
    assert "gain" in reason(x)
    assert "argument 0 changed from (5, 4) to (6, 4)" in reason(ops.ones((6, 4)))
    assert re.search(r"Symbols in this call: \w+ = 7", str(ms.explain(network, ops.ones((7, 4)))))
    assert "rank" in reason(ops.ones((2, 5, 4)))


def test_it_changes_no_state_and_shares_the_graph_with_real_calls():
    weight = Parameter(Tensor([1.0]))

    @ms.jit
    def step(x):
        weight.add_(1)
        x[0] = 5
        return ops.rand(3)

    x, draws = ops.zeros(2), []
    for explains in (True, False):
        ms.set_seed(1)
        if explains:
            ms.explain(step, x)
            assert (weight.item(), x.tolist()) == (1, [0, 0])
            traced = ms.stats()["graphs_traced"]
        draws.append(step(x).tolist())
    assert draws[0] == draws[1] and ms.stats()["graphs_traced"] == traced


def test_control_flow_is_shown_with_its_lines():
    def function(x):
        while x.sum() < 9:
            x = x * 2 if x[0] > 0 else ops.cos(x)
        return x

    page, line = ms.explain(function, ops.ones(2)).html(), function.__code__.co_firstlineno
    assert re.search(rf"loop</td><td class=.place.><a [^>]*>test_explain.py:{line + 1}<", page)
    assert re.search(rf"branch</td><td class=.place.><a [^>]*>test_explain.py:{line + 2}<", page)
    assert "not run" in page


def test_what_has_no_graph_is_refused():
    with pytest.raises(TypeError, match="must be a Cell or a function"):
        ms.explain(3)
    with pytest.raises(RuntimeError, match=r"test_explain.py:\d+ cannot be captured"):
        ms.explain(lambda x: Tensor(np.sin(x.asnumpy())), ops.ones(2))


@pytest.fixture(scope="module")
def browser():
    paths = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if not all(paths) and not os.environ.get("CI"):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = paths[0]
    flags = "headless window-size=1400,900 disable-gpu disable-quic no-first-run disable-sync"
    flags += " disable-background-networking disable-component-update"
    for flag in (f"{flags} no-sandbox" if os.geteuid() == 0 else flags).split():
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(paths[1])) as driver:
        yield driver


def find(within, selector):
    return within.find_element(By.CSS_SELECTOR, selector)


def is_in_sight(browser, element):
    return browser.execute_script(
        "const box = arguments[0].getBoundingClientRect();"
        "return arguments[0].contains(document.elementFromPoint(box.left + 4, box.top + 4))",
        element,
    )


def test_the_page_of_resnet_20_in_a_browser(browser, tmp_path):
    runner = SporuleRunner(WORKLOADS["resnet20"])
    ms.explain(runner.step, *runner.inputs).save(tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    assert all(is_in_sight(browser, x) for x in browser.find_elements(By.TAG_NAME, "h2"))
    assert browser.execute_script(
        "const page = document.documentElement;"
        "return page.scrollWidth <= innerWidth && page.scrollHeight <= innerHeight"
        " && !performance.getEntriesByType('resource').length"
        " && [...document.links].every(x => document.getElementById(x.hash.slice(1)))"
    )
    rows = browser.execute_script(
        "return [...document.querySelectorAll('#graph tr')].map("
        "row => [...row.cells].map(cell => cell.textContent))"
    )
    assert all(place for _, name, place, *_ in rows if not name.startswith("argument"))
    assert sum(name == "Conv2D" for _, name, *_ in rows) == 21

    number = next(n for n, row in enumerate(rows) if row[1] == "Conv2D gradient")
    find(browser, f"#n{number} .place a").click()
    line = find(browser, ":target")
    assert is_in_sight(browser, line) and "ops.Conv2D" in line.text
    assert line.text.split(maxsplit=1)[1] in inspect.getsource(SporuleOps.convolve)

    find(browser, f"#n{number} .kernels a").click()
    kernel = find(browser, "details:target")
    assert is_in_sight(browser, kernel) and not find(kernel, "pre").is_displayed()
    find(kernel, "summary").click()
    assert re.search(r"[\d.]+ µs.*Fuses.*Conv2D gradient.*Apart", kernel.text, re.DOTALL)
    assert find(kernel, "pre").text
    assert len(browser.find_elements(By.CSS_SELECTOR, "#memory rect")) > 50


@pytest.mark.parametrize("in_notebook", [False, True])
def test_names_stay_text(browser, tmp_path, in_notebook):
    network = type("Named", (Classifier,), {})()
    network.__dict__["__qualname__"] = network.dense.weight.name = MARKUP
    explanation = ms.explain(network, ops.ones((5, 4)))
    page = explanation._repr_html_() if in_notebook else explanation.html()
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    if in_notebook:
        browser.switch_to.frame(0)
    assert find(browser, "h1").text == MARKUP
    assert MARKUP in find(browser, "#graph").get_attribute("textContent")
    assert not browser.find_elements(By.CSS_SELECTOR, "script, img")
