"""Every op gets seeded operands and attributes that mostly do not fit. It lowers or is refused, and never crashes."""

import random
import re
import subprocess

SHAPES = [[], [], [1], [2], [2], [3], [4], [0], [2, 2], [4, 2], [2, 0], [2, 4], [2, 3, 3], [1, 4, 4, 2], [2, 2, 2, 2]]
NUMBERS = [0, 0, 1, 1, 1, 2, 2, 3, 4, -1, -2, 2**31 - 1, -(2**31)]
ATTRIBUTES = {
    "axis batch_dims block_size seq_dim begin_mask ellipsis_mask new_axis_mask shrink_axis_mask": NUMBERS[:-2],
    "strides ksize dilations squeeze_dims explicit_paddings": ["[1, 2, 2, 1]", "[1, 0, 1, 1]", "[1]", '"text"'],
    "padding data_format equation": ['"SAME"', '"EXPLICIT"', '"NCHW"', '"...a,ab->b..."', '"aa->a"', "3"],
}


def random_module(generator, name):
    arguments, lines, types = [], [], []
    for index in range(generator.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5])):
        shape = generator.choice([*SHAPES, [1, 2, 2, 2, 2]])
        element = generator.choice(["i32", "i32", "i32", "f32", "f32", "f32", "i1", "complex<f32>"])
        types.append(f"tensor<{''.join(f'{size}x' for size in shape)}{element}>")
        if element == "i32" and generator.random() < 0.8 and 0 not in shape:
            numbers = generator.choices(NUMBERS, k=shape[0]) if len(shape) == 1 else generator.choice(NUMBERS)
            lines.append(f"%{index} = stablehlo.constant dense<{numbers}> : {types[-1]}")
        else:
            arguments.append(f"%{index}: {types[-1]}")
    fields = [
        f"{key} = {generator.choice(values)}"
        for keys, values in ATTRIBUTES.items()
        for key in keys.split()
        if generator.random() < 0.1
    ]
    results = generator.choices(["tensor<*xf32>", "tensor<*xi32>"], k=generator.choice([0, 1, 1, 1, 1, 1, 2, 3]))
    operands = ", ".join(f"%{index}" for index in range(len(types)))
    lines.append(f'"{name}"({operands}) {{{", ".join(fields)}}} : ({", ".join(types)}) -> ({", ".join(results)})')
    return f"func.func @main({', '.join(arguments)}) {{\n" + "\n".join(lines) + "\nreturn\n}\n"


def test_no_op_crashes(root, build):
    paths = sorted((root / "src/dialect/array").glob("*.def"))
    rows = re.findall(r'^(TFL?)\(\w+, "(\w+)"', "".join(path.read_text() for path in paths), re.MULTILINE)
    names = [f"{dialect.lower()}.{name}" for dialect, name in rows]
    assert len(names) > 300
    generator = random.Random(0)
    text = "// -----\n".join(random_module(generator, name) for name in names for _ in range(30))
    command = [build / "tensel", "opt", "-", "--split-input-file", "--allow-unregistered-dialect", "--legalize-arrays"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "Sanitizer" not in done.stderr and "runtime error" not in done.stderr
    assert done.stdout.count("func.func @main") > 100
