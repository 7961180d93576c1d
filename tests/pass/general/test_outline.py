"""Outlining keeps the results of seeded programs made of repeated steps, and shrinks a long one."""

import random

import pytest

TYPE = "tensor<3xui32>"


def random_step(rng, length):
    """Ops whose operands are counted back from the latest value, or are constants."""
    kinds = ["add", "multiply", "xor", "subtract"][: rng.randint(1, 4)]
    sources = [1, 1, 2, 3, 7, "same", "varying"]
    return [(rng.choice(kinds), rng.choice(sources[:5]), rng.choice(sources)) for _ in range(length)]


def program(rng, ops):
    lines, values = [], ["%x"] * 7

    def define(text):
        lines.append(f"%{len(lines)} = stablehlo.{text} : {TYPE}")
        return f"%{len(lines) - 1}"

    def operand(source):
        if isinstance(source, int):
            return values[-source]
        return define(f"constant dense<{7 if source == 'same' else rng.randrange(1, 99, 2)}>")

    for kind, left, right in ops:
        values.append(define(f"{kind} {operand(left)}, {operand(right)}"))
    results = [*rng.sample(values, 6), values[-1]]
    types = ", ".join([TYPE] * len(results))
    start = f"%x = stablehlo.constant dense<[3, 50, 700]> : {TYPE}"
    return "\n".join(
        [f"func.func @main() -> ({types}) {{", start, *lines, f"return {', '.join(results)} : {types}", "}"]
    )


def outline(tensel, path, options=""):
    text = tensel("opt", path, f"--outline-repeats={options}").stdout
    run = ["--engine", "reference"]
    assert tensel("run", "-", *run, input=text).stdout == tensel("run", path, *run).stdout
    return text


@pytest.mark.parametrize("seed", range(20))
def test_mixed_steps_keep_their_results(tensel, model, seed):
    rng = random.Random(seed)
    steps = [random_step(rng, rng.randint(3, 20)) for _ in range(3)]
    ops = []
    for _ in range(12):
        ops += rng.choice(steps) * rng.randint(1, 6) + random_step(rng, rng.randint(0, 3))
    assert "call @repeat_" in outline(tensel, model(program(rng, ops)), "min-length=3")


def test_a_long_unrolled_loop_shrinks_to_little(tensel, model):
    rng = random.Random(0)
    text = outline(tensel, model(program(rng, random_step(rng, 25) * 800)))
    assert sum("constant" not in line for line in text.splitlines()) < 1000
