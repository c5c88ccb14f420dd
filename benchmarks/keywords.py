"""Time eager calls of small ops with keywords, against the same calls by position."""

import timeit

from sporule import nn, ops

CALLS = {
    "ops.add(x, x)": "ops.add(input=x, other=x)",
    "ops.softmax(x, 1)": "ops.softmax(x, axis=1)",
    "ops.concat([x, x], 1)": "ops.concat([x, x], axis=1)",
    "ops.matmul(x, x)": "ops.matmul(input=x, other=x)",
    "ops.flatten(x, 'C')": "ops.flatten(x, order='C')",
    "x.unsqueeze(0)": "x.unsqueeze(dim=0)",
    "x.sum(1)": "x.sum(axis=1)",
    "x.mean(1, True)": "x.mean(axis=1, keep_dims=True)",
    "x.var(1, 0, True)": "x.var(axis=1, ddof=0, keepdims=True)",
    "total(x, 1)": "total(x, axis=1)",
    "dense(x)": "dense(x=x)",
}
ROUNDS, CALLS_PER_ROUND = 40, 300


def main() -> None:
    scope = {"ops": ops, "x": ops.ones((4, 4)), "total": ops.ReduceSum(), "dense": nn.Dense(4, 4)}
    print("| Call | By position | With keywords |\n|---|--:|--:|")
    for pair in CALLS.items():
        timers = [timeit.Timer(call, globals=scope) for call in pair]
        rounds = [[timer.timeit(CALLS_PER_ROUND) for timer in timers] for _ in range(ROUNDS)]
        plain, named = (min(times) / CALLS_PER_ROUND for times in zip(*rounds))
        print(f"| `{pair[1]}` | {plain * 1e6:.2f} µs | {named / plain:.2f}x |")


if __name__ == "__main__":
    main()
