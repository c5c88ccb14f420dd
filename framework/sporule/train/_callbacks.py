"""What `Model` calls as it goes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np

from sporule import log
from sporule._core import check
from sporule._core.check import Index, Real
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule.nn._parallel import _mean_over_ranks

_Direction = Literal["auto", "min", "max"]


class _InternalCallbackParam(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value


class RunContext:
    """What a callback is given: the state of the run, and a way to stop it."""

    @check.arguments
    def __init__(self, original_args: dict[str, Any]) -> None:
        self._original_args, self._stop_requested = original_args, False
        # An evaluation inside `fit` is not a run of its own to `begin`, `step_end` and their kin.
        self._is_nested = False

    def original_args(self) -> Any:
        """The state of the run, such as `cur_step_num` and `net_outputs`."""
        return self._original_args

    def request_stop(self) -> None:
        """Ask the run to end. It finishes the step that it is in, if any."""
        self._stop_requested = True

    def get_stop_requested(self) -> bool:
        """Whether a callback has asked the run to end."""
        return self._stop_requested


class Callback:
    """The base class. `on_train_step_end` and `on_eval_step_end` call `step_end`, and so on."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        pass

    def begin(self, run_context: RunContext) -> None:
        """Called once, before the first epoch."""

    def epoch_begin(self, run_context: RunContext) -> None:
        """Called before each epoch."""

    def step_begin(self, run_context: RunContext) -> None:
        """Called before each step, once its inputs have been read."""

    def step_end(self, run_context: RunContext) -> None:
        """Called after each step, with its results in `net_outputs`."""

    def epoch_end(self, run_context: RunContext) -> None:
        """Called after each epoch, and in `fit` after that epoch's evaluation."""

    def end(self, run_context: RunContext) -> None:
        """Called once, after the last epoch, unless the run raised an error."""


def _forwarding(event: str) -> Callable[[Callback, RunContext], None]:
    def forward(self: Callback, run_context: RunContext) -> None:
        if not run_context._is_nested:
            getattr(self, event)(run_context)

    return forward


for _event in ("begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end"):
    for _phase in ("train", "eval"):
        setattr(Callback, f"on_{_phase}_{_event}", _forwarding(_event))


def _loss_of(state: Any) -> float:
    outputs = state.net_outputs
    return float(
        np.mean(
            np.asarray(outputs[0] if isinstance(outputs, tuple | list) else outputs), dtype=float
        )
    )


def _step_in_epoch(state: Any) -> int:
    return (state.cur_step_num - 1) % state.batch_num + 1


class LossMonitor(Callback):
    """Prints the loss every so many steps, and stops the run with an error if it is not finite."""

    @check.arguments
    def __init__(self, per_print_times: Index = 1) -> None:
        self._period = per_print_times

    def step_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        loss, place = _loss_of(state), f"epoch: {state.cur_epoch_num} step: {_step_in_epoch(state)}"
        if not math.isfinite(loss):
            raise ValueError(f"In {place}, loss is {loss}, so training cannot go on.")
        if self._period and state.cur_step_num % self._period == 0:
            print(f"{place}, loss is {loss}", flush=True)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        super().on_train_epoch_end(run_context)  # type: ignore[misc]
        if metrics := (state := run_context.original_args()).get("metrics"):
            print(f"Eval result: epoch {state.cur_epoch_num}, metrics: {metrics}")


class TimeMonitor(Callback):
    """Prints the time of each epoch, and of its mean step. `data_time` adds the wait for data."""

    @check.arguments
    def __init__(self, data_size: int | None = None, data_time: bool = False) -> None:
        self.data_size, self.data_time, self.epoch_time = data_size, data_time, time.time()

    def epoch_begin(self, run_context: RunContext) -> None:
        self.epoch_time = time.time()

    def epoch_end(self, run_context: RunContext) -> None:
        state, spent = run_context.original_args(), (time.time() - self.epoch_time) * 1000
        steps, phase = state.get("batch_num") or self.data_size or 1, state.get("mode", "train")
        line = (
            f"{phase.title()} epoch time: {spent:5.3f} ms, per step time: {spent / steps:5.3f} ms"
        )
        if self.data_time:
            line += f", data time: {state.get('data_seconds', 0) * 1000:5.3f} ms"
        print(line, flush=True)


def _fixed_rate(state: Any) -> Parameter:
    rate = getattr(state.optimizer, "learning_rate", None)
    if not isinstance(rate, Parameter) or rate.ndim:
        raise ValueError("A callback can change only an optimizer's one fixed learning rate.")
    return rate


class LearningRateScheduler(Callback):
    """After each step, sets the learning rate to `learning_rate_function(rate, step)`."""

    @check.arguments
    def __init__(self, learning_rate_function: Callable[[float, int], float]) -> None:
        self.learning_rate_function = learning_rate_function

    def step_end(self, run_context: RunContext) -> None:
        rate = _fixed_rate(state := run_context.original_args())
        rate.set_data(
            float(self.learning_rate_function(float(str(rate.asnumpy())), state.cur_step_num))
        )


class History(Callback):
    """Keeps the loss and the metrics of each epoch in `history`, and their numbers in `epoch`."""

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.epoch: dict[str, list[int]] = {"epoch": []}

    def epoch_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        self.epoch["epoch"].append(state.cur_epoch_num)
        for name, value in {"net_output": _loss_of(state), **(state.get("metrics") or {})}.items():
            self.history.setdefault(name, []).append(value)


class LambdaCallback(Callback):
    """Calls functions that are named after the methods, such as `on_train_epoch_end`."""

    def __init__(self, **functions: Callable[[RunContext], Any] | None) -> None:
        if unknown := [name for name in functions if name[0] == "_" or name not in vars(Callback)]:
            raise TypeError(f"For 'LambdaCallback', {unknown[0]!r} is no method of a Callback.")
        vars(self).update({name: function for name, function in functions.items() if function})


class _MetricMonitor(Callback):
    """Counts, in `wait`, the epochs since a value last improved."""

    def __init__(self, monitor: str, min_delta: float, patience: int, verbose: bool, mode: str):
        self.monitor, self.min_delta = monitor, abs(min_delta)
        self.patience, self.verbose = patience, verbose
        self._sign = 1 if mode == "max" or (mode == "auto" and "acc" in monitor.lower()) else -1
        self.wait, self.best = 0, -self._sign * math.inf

    def on_train_begin(self, run_context: RunContext) -> None:
        self.wait, self.best = 0, -self._sign * math.inf

    def _monitored_value(self, state: Any) -> float | None:
        results = {"loss": _loss_of(state)} if self.monitor == "loss" else state.get("eval_results")
        if results and self.monitor in results:
            return _mean_over_ranks(float(np.mean(results[self.monitor])))
        if results or "valid_dataset" not in state:
            log.warning(
                "%s watches %r, which this run does not measure.", type(self).__name__, self.monitor
            )
        return None

    def _improves_on(self, value: float, other: float) -> bool:
        return self._sign * (value - other) > self.min_delta


class EarlyStopping(_MetricMonitor):
    """Stops when "loss", "eval_loss" or a metric has not improved for `patience` epochs."""

    @check.arguments
    def __init__(
        self,
        monitor: str = "eval_loss",
        min_delta: Real = 0,
        patience: Index = 0,
        verbose: bool = False,
        mode: _Direction = "auto",
        baseline: Real | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.baseline, self.restore_best_weights = baseline, restore_best_weights
        self.stopped_epoch = 0
        self._best_weights: list[tuple[Parameter, Tensor]] = []

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        if (value := self._monitored_value(state := run_context.original_args())) is None:
            return
        self.wait += 1
        if self._improves_on(value, self.best):
            self.best = value
            if self.restore_best_weights:
                self._best_weights = [(x, x.value()) for x in state.train_network.get_parameters()]
            if self.baseline is None or self._improves_on(value, self.baseline):
                self.wait = 0
        if self.wait >= max(self.patience, 1):
            self.stopped_epoch = state.cur_epoch_num
            run_context.request_stop()
            for parameter, best in self._best_weights:
                parameter.set_data(best)
            if self.verbose:
                print(f"Epoch {self.stopped_epoch}: early stopping")


class ReduceLROnPlateau(_MetricMonitor):
    """Lowers the learning rate when a value has not improved for `patience` epochs."""

    @check.arguments
    def __init__(
        self,
        monitor: str = "eval_loss",
        factor: Annotated[float, check.Limit("in (0, 1)", lambda share: 0 < share < 1)] = 0.1,
        patience: Index = 10,
        verbose: bool = False,
        mode: _Direction = "auto",
        min_delta: Real = 1e-4,
        cooldown: Index = 0,
        min_lr: check.NotNegative = 0,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.factor, self.cooldown, self.min_lr, self.cooldown_counter = factor, cooldown, min_lr, 0

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        if (value := self._monitored_value(state := run_context.original_args())) is None:
            return
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self._improves_on(value, self.best):
            self.best, self.wait = value, 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and float(rate := _fixed_rate(state)) > self.min_lr:
                rate.set_data(max(float(rate) * self.factor, self.min_lr))
                self.wait, self.cooldown_counter = 0, self.cooldown
                if self.verbose:
                    print(f"Epoch {state.cur_epoch_num}: the learning rate is now {float(rate):g}")
