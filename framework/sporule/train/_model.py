"""The loops that train and evaluate a network."""

from __future__ import annotations

import contextlib
import itertools
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from sporule._core import check, seeds
from sporule._core.check import Count, Index
from sporule._core.tensor import Tensor
from sporule.dataset._pipeline import Dataset
from sporule.nn._cell import Cell
from sporule.nn._metric_names import get_metric_fn
from sporule.nn._metrics import Loss, Metric
from sporule.nn._parallel import _align_if_reduced
from sporule.nn._training import TrainOneStepCell, WithEvalCell, WithLossCell
from sporule.parallel import get_auto_parallel_context
from sporule.train import _amp
from sporule.train._callbacks import Callback, RunContext, _InternalCallbackParam

_Callbacks = Callback | Sequence[Callback] | None
_AMP_OPTIONS = ["cast_model_type", "keep_batchnorm_fp32", "loss_scale_manager"]


class DatasetHelper:
    """Iterates over an epoch's inputs. In sink mode, a `sink_size` is an epoch's steps."""

    @check.arguments
    def __init__(
        self, dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1, epoch_num: int = 1
    ) -> None:
        if sink_size < -1 or sink_size == 0:
            check.refuse("sink_size", "-1, or positive", sink_size)
        self._dataset, self._size = (
            dataset,
            sink_size if dataset_sink_mode and sink_size > 0 else None,
        )
        self._stream: Iterator[Any] | None = None
        # The steps of the next epoch that were taken before the run was resumed.
        self._done = 0

    def _pass(self) -> Iterator[Any]:
        create = getattr(self._dataset, "create_tuple_iterator", None)
        return iter(self._dataset if create is None else create(num_epochs=1))

    def _endless(self) -> Iterator[Any]:
        while (first := next(rows := self._pass(), None)) is not None:
            yield from itertools.chain([first], rows)

    def _resume(self, steps: int) -> None:
        """Go on with the rows that would have followed so many steps."""
        self._dataset._seek(steps)
        self._done = steps % self.sink_size()

    def __iter__(self) -> Iterator[Any]:
        done, self._done = self._done, 0
        return self._pass() if self._size is None else self._epoch(self._size - done)

    def _epoch(self, steps: int) -> Iterator[Any]:
        stream = self._stream or self._endless()
        for _ in range(steps):
            # An error or Ctrl-C ends a generator, so the stream is kept only once it has given.
            self._stream = None
            if (row := next(stream, None)) is None:
                return
            self._stream = stream
            yield row

    def sink_size(self) -> int:
        """The steps in an epoch."""
        count = getattr(self._dataset, "get_dataset_size", None)
        return self._size or (len(self._dataset) if count is None else count())

    def stop_send(self) -> None:
        """Does nothing: data reaches the device with each call."""

    continue_send = release = stop_send


def connect_network_with_dataset(network: Cell, dataset_helper: DatasetHelper) -> Cell:
    """The network itself, which takes the helper's inputs as its arguments."""
    return network


class _Run:
    """The callbacks of one run, in one of the phases "train" and "eval"."""

    def __init__(self, callbacks: Sequence[Callback], helper: DatasetHelper, **state: Any) -> None:
        self.callbacks, self.helper = callbacks, helper
        self.state = _InternalCallbackParam(state, list_callback=list(callbacks), net_outputs=None)
        self.state.update(batch_num=helper.sink_size(), cur_epoch_num=0, cur_step_num=0)
        self.context = RunContext(self.state)
        if not self.state.batch_num:
            raise ValueError("The dataset has no rows. Is it smaller than one whole batch?")

    def notify(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, f"on_{self.state.mode}_{event}")(self.context)

    def steps(self, network: Any) -> Iterator[Any]:
        """Gives each step's outputs. On a terminal, it shows a progress bar."""
        state, bar = self.state, None
        quietly: Any = contextlib.nullcontext
        if sys.stderr is not None and sys.stderr.isatty():
            from tqdm import tqdm

            title = f"epoch {state.cur_epoch_num}" if state.mode == "train" else "evaluation"
            done = self.helper._done
            bar = tqdm(total=state.batch_num, initial=done, desc=title, leave=False, unit="step")
            quietly = tqdm.external_write_mode if self.callbacks else quietly
        with bar or contextlib.nullcontext():
            state.data_seconds, asked, start = 0, time.perf_counter(), state.cur_step_num
            for row in self.helper:
                state.data_seconds += time.perf_counter() - asked
                state.cur_step_num += 1
                inputs = state[f"{state.mode}_dataset_element"] = _as_inputs(row)
                self.notify("step_begin")
                state.net_outputs = network(*inputs)
                yield state.net_outputs
                with quietly():
                    self.notify("step_end")
                if bar is not None:
                    bar.update()
                if self.context.get_stop_requested():
                    return
                asked = time.perf_counter()
        if state.cur_step_num == start:
            raise RuntimeError(
                f"The dataset gave no rows in epoch {state.cur_epoch_num}. If its source can be "
                "read only once, pass a function that makes the source."
            )


def _as_inputs(row: Any) -> tuple[Any, ...]:
    return tuple(row) if isinstance(row, tuple | list) else (row,)


@contextlib.contextmanager
def _entered(callbacks: _Callbacks) -> Iterator[list[Callback]]:
    listed = [callbacks] if isinstance(callbacks, Callback) else list(callbacks or ())
    with contextlib.ExitStack() as stack:
        for callback in listed:
            stack.enter_context(callback)
        yield listed


class Model:
    """Trains and evaluates a network, with its loss, its optimizer and its metrics.

    Each row of a dataset is one batch. If there is a `loss_fn`, a row is the network's input and
    then the label. Otherwise the network is given all the columns.

    Args:
        network: The Cell to train or to run.
        loss_fn: Computes the loss from the network's output and the label. If it is None, the
            network must return its own loss.
        optimizer: Updates the Parameters. If this and `loss_fn` are None, the network must be a
            whole training step, such as a `TrainOneStepCell`.
        metrics: A set of names such as "accuracy", or a dict from names to Metrics. `eval` needs
            them.
        eval_network: The Cell that `eval` runs. By default it is the network with `loss_fn`.
        eval_indexes: The positions of the loss, the predictions and the label among the outputs of
            `eval_network`. If it is None, each metric is given all the outputs.
        amp_level: The level of mixed precision, as `amp.auto_mixed_precision` describes.
        boost_level: It must be "O0".
        **kwargs: `cast_model_type`, `keep_batchnorm_fp32` or `loss_scale_manager`, which go to
            `amp.build_train_network`.
    """

    _is_training = False
    _steps_taken = 0

    @check.arguments
    def __init__(
        self,
        network: Any,
        loss_fn: Any = None,
        optimizer: Cell | None = None,
        metrics: dict[str, Any] | set[str] | None = None,
        eval_network: Any = None,
        eval_indexes: tuple[int, ...] | None = None,
        amp_level: Literal["O0", "O1", "O2", "O3", "auto"] = "O0",
        boost_level: Literal["O0"] = "O0",
        **kwargs: Any,
    ) -> None:
        if unknown := sorted(set(kwargs) - set(_AMP_OPTIONS)):
            check.refuse("kwargs", f"among {_AMP_OPTIONS}", repr(unknown[0]))
        if eval_indexes is not None and len(eval_indexes) != 3:
            check.refuse(
                "eval_indexes", "the places of the loss, predictions and label", eval_indexes
            )
        named = (
            metrics
            if isinstance(metrics, dict)
            else {x: get_metric_fn(x) for x in sorted(metrics or ())}
        )
        self._metrics = {name: check.convert("metrics", x, Metric) for name, x in named.items()}
        self.predict_network, self._loss_fn, self._optimizer = network, loss_fn, optimizer
        self._has_idle_manager = optimizer is None and kwargs.get("loss_scale_manager") is not None
        if optimizer is not None:
            self.train_network = _amp.build_train_network(
                network, optimizer, loss_fn, amp_level, **kwargs
            )
        else:
            network = (
                network if amp_level == "O0" else _amp.auto_mixed_precision(network, amp_level)
            )
            self.train_network = network if loss_fn is None else WithLossCell(network, loss_fn)
        if eval_network is None and loss_fn is not None:
            eval_network, eval_indexes = WithEvalCell(network, loss_fn), (0, 1, 2)
        if metrics and eval_network is None:
            check.refuse("loss_fn", "given where there are metrics and no 'eval_network'", None)
        self.eval_network, self._eval_indexes = eval_network, eval_indexes

    def build(
        self,
        train_dataset: Any = None,
        valid_dataset: Any = None,
        sink_size: int = -1,
        epoch: int = 1,
        sink_mode: bool = True,
    ) -> None:
        """Does nothing: a graph is compiled at its first step."""

    @check.arguments
    def train(
        self,
        epoch: Count,
        train_dataset: Any,
        callbacks: _Callbacks = None,
        dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: Index = 0,
    ) -> None:
        """Train the network on a dataset.

        Args:
            epoch: The number of epochs to have done at the end, counting `initial_epoch`.
            train_dataset: A Dataset, or any iterable of batches that has a length.
            callbacks: A Callback or a list of them, such as `LossMonitor` and `ModelCheckpoint`.
            dataset_sink_mode: Whether `sink_size` applies.
            sink_size: The number of steps in an epoch, or -1 for a pass over the dataset.
            initial_epoch: The number of epochs that were done before, when training is resumed.
                To resume in the middle of an epoch, also call the dataset's `set_init_step`.
        """
        self.fit(
            epoch,
            train_dataset,
            None,
            1,
            callbacks,
            dataset_sink_mode,
            False,
            sink_size,
            initial_epoch,
        )

    @check.arguments
    def fit(
        self,
        epoch: Count,
        train_dataset: Any,
        valid_dataset: Any = None,
        valid_frequency: Count | Sequence[int] = 1,
        callbacks: _Callbacks = None,
        dataset_sink_mode: bool = False,
        valid_dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: Index = 0,
    ) -> None:
        """Train as `train` does, and evaluate on `valid_dataset` between epochs.

        `valid_frequency` is the number of epochs between evaluations, or a list of the epochs to
        evaluate after.
        """
        if self._has_idle_manager:
            raise ValueError(
                "For 'Model', a 'loss_scale_manager' needs an 'optimizer'. A network that is a "
                "whole step scales its own loss, as 'nn.TrainOneStepWithLossScaleCell' does."
            )
        if initial_epoch >= epoch:
            check.refuse("initial_epoch", f"below 'epoch' ({epoch})", initial_epoch)
        if valid_dataset is not None:
            self._require_metrics()
        helper, network = (
            DatasetHelper(train_dataset, dataset_sink_mode, sink_size),
            self.train_network,
        )
        optimizer: Any = self._optimizer or getattr(network, "optimizer", None)
        with _entered(callbacks) as listed:
            run = _Run(listed, helper, mode="train", epoch_num=epoch, optimizer=optimizer)
            state = run.state
            state.update(train_network=network, network=network, loss_fn=self._loss_fn)
            state.latest_ckpt_file = None
            state.update(
                train_dataset=train_dataset, dataset_sink_mode=False, cur_epoch_num=initial_epoch
            )
            state.update(
                cur_step_num=initial_epoch * state.batch_num,
                parallel_mode=get_auto_parallel_context("parallel_mode"),
                device_number=get_auto_parallel_context("device_num"),
            )
            if valid_dataset is not None:
                state.valid_dataset = valid_dataset
            if isinstance(train_dataset, Dataset) and (
                steps := train_dataset._take_init_step() or state.cur_step_num
            ):
                helper._resume(steps)
                state.cur_step_num += helper._done
            self._steps_taken = state.cur_step_num or self._steps_taken
            run.notify("begin")
            if not isinstance(network, TrainOneStepCell):
                _align_if_reduced(network)
            for state.cur_epoch_num in range(initial_epoch + 1, epoch + 1):
                if run.context.get_stop_requested():
                    break
                counted = getattr(optimizer, "global_step", None)
                # In the middle of an epoch, the draws go on from what `set_rng_state` was given.
                if isinstance(counted, Tensor) and not helper._done:
                    # A user's optimizer may never advance its count.
                    seeds.restart_at(max(int(counted), self._steps_taken))
                run.notify("epoch_begin")
                self._train_epoch(run)
                state.metrics, state.eval_results = None, {}
                listed_epochs = (
                    valid_frequency
                    if isinstance(valid_frequency, Sequence)
                    else range(0, epoch + 1, valid_frequency)
                )
                if valid_dataset is not None and state.cur_epoch_num in listed_epochs:
                    found = self._evaluate(valid_dataset, listed, state)
                    state.metrics, state.eval_results = found.metrics, found.eval_results
                run.notify("epoch_end")
            run.notify("end")

    def _train_epoch(self, run: _Run) -> None:
        self._is_training = True
        try:
            for _ in run.steps(self.train_network.set_train()):
                self._steps_taken += 1
        finally:
            self._is_training = False

    def _require_metrics(self) -> None:
        if not self._metrics:
            raise ValueError("For 'Model', an evaluation needs 'metrics'.")

    def _evaluate(self, dataset: Any, callbacks: Sequence[Callback], outer: dict[str, Any]) -> Any:
        """Gives its last state, which starts from that of the training around it, if any."""
        network, places, losses = self.eval_network, self._eval_indexes, Loss()
        network.set_train(False)
        given = {"epoch_num": 1, **outer, "mode": "eval", "valid_dataset": dataset}
        run = _Run(callbacks, DatasetHelper(dataset), **given)
        run.state.update(eval_network=network, network=network, dataset_sink_mode=False)
        run.state.cur_epoch_num, run.context._is_nested = outer.get("cur_epoch_num", 1), bool(outer)
        for metric in self._metrics.values():
            metric.clear()
        run.notify("begin")
        run.notify("epoch_begin")
        extra = [losses] if places else []
        for outputs in map(_as_inputs, run.steps(network)):
            for metric in [*self._metrics.values(), *extra]:
                own = (places[:1] if isinstance(metric, Loss) else places[1:]) if places else None
                metric.update(*([outputs[place] for place in own] if own else outputs))
        run.notify("epoch_end")
        run.state.metrics = {name: metric.eval() for name, metric in self._metrics.items()}
        run.state.eval_results = run.state.metrics | (
            {"eval_loss": losses.eval()} if places else {}
        )
        run.notify("end")
        return run.state

    @check.arguments
    def eval(
        self, valid_dataset: Any, callbacks: _Callbacks = None, dataset_sink_mode: bool = False
    ) -> dict[str, Any]:
        """Evaluate on a dataset, and give a dict of each metric's result by its name."""
        self._require_metrics()
        with _entered(callbacks) as listed, self._between_steps():
            return self._evaluate(valid_dataset, listed, {}).metrics

    def predict(self, *predict_data: Any, backend: None = None, config: None = None) -> Any:
        """Run the network on these inputs, with its training mode turned off."""
        with self._between_steps():
            return self.predict_network.set_train(False)(*predict_data)

    @contextlib.contextmanager
    def _between_steps(self) -> Iterator[None]:
        """A callback may evaluate in the middle of an epoch, which must go on training."""
        try:
            yield
        finally:
            if self._is_training:
                self.train_network.set_train()
