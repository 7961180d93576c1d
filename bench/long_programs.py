"""StableHLO programs of any length, for seeing how compile time and code size grow."""

import random

# "repeated" is an unrolled loop. In "varied", each step draws its own element-wise ops.
KINDS = ("repeated", "varied")
STEP_OPS = 20
STATE, WEIGHTS, ROWS = "tensor<4x32xf32>", "tensor<32x32xf32>", "tensor<4xf32>"


def step(number: int, choices: random.Random) -> list[str]:
    """A product, element-wise ops, and a tanh of their distance from the row's maximum, which keeps the state small."""
    name, previous = f"%s{number}_", f"%state{number}"
    lines = [
        f"{name}0 = stablehlo.dot_general {previous}, %weights, contracting_dims = [1] x [0]"
        f" : ({STATE}, {WEIGHTS}) -> {STATE}"
    ]
    for i in range(1, STEP_OPS - 4):
        kind = choices.choice(["add", "subtract", "multiply", "maximum", "minimum"])
        lines.append(f"{name}{i} = stablehlo.{kind} {name}{i - 1}, {choices.choice([previous, '%state0'])} : {STATE}")
    last = f"{name}{len(lines) - 1}"
    return [
        *lines,
        f"{name}top = stablehlo.reduce({last} init: %zero) applies stablehlo.maximum across dimensions = [1]"
        f" : ({STATE}, tensor<f32>) -> {ROWS}",
        f"{name}tops = stablehlo.broadcast_in_dim {name}top, dims = [0] : ({ROWS}) -> {STATE}",
        f"{name}gap = stablehlo.subtract {last}, {name}tops : {STATE}",
        f"%state{number + 1} = stablehlo.tanh {name}gap : {STATE}",
    ]


def long_program(kind: str, op_count: int) -> str:
    steps = op_count // STEP_OPS
    lines = [
        f"func.func @main(%state0: {STATE}, %weights: {WEIGHTS}) -> {STATE} {{",
        "%zero = stablehlo.constant dense<0.0> : tensor<f32>",
    ]
    for number in range(steps):
        lines += step(number, random.Random(number if kind == "varied" else 0))
    return "\n".join([*lines, f"return %state{steps} : {STATE}", "}\n"])
