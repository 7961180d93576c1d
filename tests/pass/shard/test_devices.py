"""Programs for several devices: on threads, on MPI ranks, and in the evaluator."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

ADD = """({{ ^bb0(%a: tensor<{0}>, %b: tensor<{0}>):
  %twice = stablehlo.add %a, %a : tensor<{0}>
  %c = stablehlo.add %twice, %b : tensor<{0}>
  stablehlo.return %c : tensor<{0}> }})"""  # not commutative, so that the order of a group shows
GLOBAL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>"


def tensor(shape, element="i32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def matrix(rows):
    return f"dense<{np.asarray(rows).tolist()}> : {tensor(np.shape(rows), 'i64')}"


def module(attributes, argument, result, body):
    return f"""module attributes {{{attributes}}} {{
      func.func @main(%x: {argument}) -> {result} {{\n{body}\n return %y : {result} }} }}"""


def on_partitions(count, shape, result, body):
    """`body` makes %out of a device's own %in, which are stacked in the function's input and output."""
    axes = ['{"d"}' + ", {}" * len(its) for its in (shape, result)]
    whole, own = ([tensor([first, *its]) for its in (shape, result)] for first in (count, 1))
    text = f"""%y = sdy.manual_computation(%x) in_shardings=[<mesh<["d"={count}]>, [{axes[0]}]>]
        out_shardings=[<mesh<["d"={count}]>, [{axes[1]}]>] manual_axes={{"d"}} (%own: {own[0]}) {{
      %in = stablehlo.reshape %own : ({own[0]}) -> {tensor(shape)}
      {body}
      %stacked = stablehlo.reshape %out : ({tensor(result)}) -> {own[1]}
      sdy.return %stacked : {own[1]}
    }} : ({whole[0]}) -> {whole[1]}"""
    return module(f"mhlo.num_partitions = {count} : i32", *whole, text)


@pytest.fixture
def run(tensel, model):
    def call(text, x, *words):
        np.save("x.npy", x)
        tensel("run", model(text), "--input", "x.npy", "--output", "y.npy", *words)
        return np.load("y.npy")

    return call


@pytest.fixture
def mpirun(build, tensel):
    def call(ranks, *words):
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", str(ranks)]
        # Open MPI leaks, and two that start at once race to make their folder.
        environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0", "TMPDIR": str(Path.cwd())}
        command += [build / "tensel", "run", "model.mlir", "--input", "x.npy", "--output", "ranks.npy", *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)

    return call


def random_collective(random, kind):
    """The number of devices, the shapes of the operand and the result, and the op."""
    width, rows = random.integers(1, 5), random.integers(1, 3)
    groups = random.permutation(width * rows).reshape(rows, width)
    shape = random.integers(1, 4, random.integers(1, 4)) * width
    if kind == "all_reduce" and random.integers(2):
        shape[0] = 17001 // np.prod(shape[1:])
    result, (first, second) = shape.copy(), random.integers(0, len(shape), 2)
    attributes, region = f"replica_groups = {matrix(groups)}, {GLOBAL}", ADD.format("i32") * ("reduce" in kind)
    if kind == "all_gather":
        result[first] *= width
        attributes += f", all_gather_dim = {first}"
    elif kind == "reduce_scatter":
        result[first] //= width
        attributes += f", scatter_dimension = {first}"
    elif kind == "all_to_all":
        result[first] //= width
        result[second] *= width
        attributes += f", split_dimension = {first}, concat_dimension = {second}, split_count = {width}"
    elif kind == "collective_broadcast":
        attributes = f"replica_groups = {matrix(groups[:1])}, {GLOBAL}"
    elif kind == "collective_permute":
        pairs = np.stack([groups.ravel(), random.permutation(groups.size)], 1)[: random.integers(1, groups.size + 1)]
        attributes = f"source_target_pairs = {matrix(pairs)}, {GLOBAL}"
    if kind in ("all_gather", "all_reduce", "reduce_scatter", "collective_reduce"):
        attributes += ", use_global_device_ids"
    op = f'%out = "stablehlo.{kind}"(%in) {region} {{{attributes}}} : ({tensor(shape)}) -> {tensor(result)}'
    return groups.size, shape, result, op


KINDS = ["all_gather", "all_reduce", "all_to_all", "reduce_scatter"]
KINDS += ["collective_broadcast", "collective_permute", "collective_reduce"]


@pytest.mark.parametrize("kind", KINDS)
def test_random_collectives_agree_with_the_evaluator(run, tensel, kind):
    for seed in range(6):
        random = np.random.default_rng(seed)
        count, shape, result, op = random_collective(random, kind)
        text, x = on_partitions(count, shape, result, op), random.integers(-99, 99, (count, *shape), np.int32)
        assert_array_equal(run(text, x), run(text, x, "--engine", "reference"), f"seed {seed}")
    assert json.loads(tensel("bench", "model.mlir", "--json", "--seconds", "0.01").stdout)["evaluator_ops"] == 0


def test_groups_of_unequal_size(run):
    op = f"""%out = "stablehlo.all_reduce"(%in) {ADD.format("i32")} {{{GLOBAL}, use_global_device_ids,
        replica_groups = {matrix([[3, 0, 2], [1, -1, -1]])}}} : (tensor<i32>) -> tensor<i32>"""
    total = (1000 * 2 + 1) * 2 + 100
    assert_array_equal(run(on_partitions(4, [], [], op), np.int32([1, 10, 100, 1000])), [total, 10, total, total])


ADD_ID = """%id = stablehlo.partition_id : tensor<ui32>
    %number = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
    %out = chlo.broadcast_add %in, %number : ({0}, tensor<i32>) -> {0}"""


def shardy(mesh, axes, manual, whole, own):
    text = f"""%y = sdy.manual_computation(%x) in_shardings=[<@"a mesh", {axes}>] out_shardings=[<@"a mesh", {axes}>]
        manual_axes={{{manual}}} (%in: {own}) {{ {ADD_ID.format(own)}\n sdy.return %out : {own} }}
        : ({whole}) -> {whole}"""
    return module("", whole, whole, text).replace("func.func", f'sdy.mesh @"a mesh" = <{mesh}>\n func.func')


def gspmd(sharding, whole, own):
    calls = [
        ("%marked", "Sharding", "%x", sharding, whole, whole),
        ("%in", "SPMDFullToShardShape", "%marked", "manual", whole, own),
        ("%y", "SPMDShardToFullShape", "%out", sharding, own, whole),
    ]
    lines = ['{} = stablehlo.custom_call @{}({}) {{mhlo.sharding = "{{{}}}"}} : ({}) -> {}'.format(*c) for c in calls]
    return module("", whole, whole, "\n".join([*lines[:2], ADD_ID.format(own), lines[2]]))


WHOLE, TILE = tensor([4, 6]), tensor([2, 2])
MESH = '["x"=3, "y"=2]'
# The module, and which device has each tile.
TILINGS = {
    "swapped axes": (shardy(MESH, '[{"y"}, {"x"}]', '"x", "y"', WHOLE, TILE), [[0, 2, 4], [1, 3, 5]]),
    "two axes on one": (shardy(MESH, '[{}, {"y", "x"}]', '"x", "y"', WHOLE, tensor([4, 1])), [[0, 2, 4, 1, 3, 5]]),
    "a free axis": (shardy(MESH, '[{"y", ?}p1, {"x"}]', '"x"', WHOLE, tensor([4, 2])), [[0, 2, 4]]),
    "device ids": (
        shardy(MESH + ", device_ids=[5, 4, 3, 2, 0, 1]", '[{"y"}, {"x"}]', '"x", "y"', WHOLE, TILE),
        [[5, 3, 0], [4, 2, 1]],
    ),
    "open sizes": (shardy(MESH, '[{"y"}, {"x"}]', '"x", "y"', tensor("?6"), tensor("?2")), [[0, 2, 4], [1, 3, 5]]),
    "listed": (gspmd("devices=[2,3]5,3,0,4,2,1", WHOLE, TILE), [[5, 3, 0], [4, 2, 1]]),
    "iota": (gspmd("devices=[2,1,3]<=[3,2]T(1,0) last_tile_dim_replicate", WHOLE, tensor([2, 6])), [[0], [1]]),
}


@pytest.mark.parametrize("name", TILINGS)
@pytest.mark.parametrize("engine", ["native", "reference"])
def test_each_device_gets_its_tile(run, name, engine):
    text, owners = TILINGS[name]
    x = np.arange(24, dtype=np.int32).reshape(4, 6) * 10
    spread = np.kron(owners, np.ones(np.array(x.shape) // np.shape(owners), int))
    assert_array_equal(run(text, x, "--engine", engine), x + spread)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (shardy(MESH, '[{"z"}, {}]', '"x"', WHOLE, TILE), "needs in_shardings that spread each of 1 values"),
        (shardy('["x"=4]', '[{}, {"x"}]', '"x"', WHOLE, TILE), "cannot cut tensor<4x6xi32> into [1, 4] tiles"),
        (gspmd("devices=[2,3]0,1,2,3,4,4", WHOLE, TILE), "needs an mhlo.sharding"),
        (on_partitions(1, [], [], ADD_ID.format("tensor<i32>")).replace("= 1 :", "= 9999 :"), "1 to 1024 devices"),
    ],
)
def test_bad_shardings_are_refused(tensel, model, text, message):
    assert message in tensel("bench", model(text), status=1).stderr


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_replicas_take_their_own_inputs(run, tensel, engine):
    op = f"""%y = "stablehlo.all_reduce"(%x) {ADD.format("i32")} {{replica_groups = {matrix([[0, 2], [3, 1]])}}}
        : (tensor<1xi32>) -> tensor<1xi32>"""
    text = module("mhlo.num_replicas = 4 : i32", tensor([1]), tensor([1]), op)
    x = np.int32([[1], [10], [100], [1000]])
    assert_array_equal(run(text, x, "--per-replica", "--engine", engine).ravel(), [102, 2010, 102, 2010])
    assert_array_equal(run(text, x[1], "--engine", engine), [30])
    assert "--per-replica" in tensel("run", "model.mlir", "--input", "x.npy").stderr


def all_reduce(operand, result):
    return f"""{result} = "stablehlo.all_reduce"({operand}) {ADD.format("i32")} {{{GLOBAL}, use_global_device_ids,
        replica_groups = {matrix([[0, 1, 2]])}}} : (tensor<i32>) -> tensor<i32>"""


# A device fails if its input is 1, and skips the collective if it is 2.
FRAGILE = on_partitions(
    3,
    [],
    [],
    f"""%one = stablehlo.constant dense<1> : tensor<i32>
    %fine = stablehlo.compare NE, %in, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%fine) {{error_message = "unlucky", has_side_effect = true}}
        : (tensor<i1>) -> ()
    %two = stablehlo.constant dense<2> : tensor<i32>
    %skips = stablehlo.compare EQ, %in, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %out = "stablehlo.if"(%skips) ({{ stablehlo.return %in : tensor<i32> }},
        {{ {all_reduce("%in", "%sum")}\n stablehlo.return %sum : tensor<i32> }}) : (tensor<i1>) -> tensor<i32>""",
)
FAILURES = [([5, 5, 1], "assertion failed: unlucky"), ([5, 2, 5], "have come to different collectives")]


@pytest.mark.parametrize(("x", "message"), FAILURES)
def test_a_device_that_fails_ends_the_others(tensel, model, mpirun, x, message):
    np.save("x.npy", np.int32(x))
    assert message in tensel("run", model(FRAGILE), "--input", "x.npy", status=1).stderr
    done = mpirun(3)
    assert done.returncode == 1 and message in done.stderr and "of 3 has failed, and ends the others" in done.stderr
    assert not Path("ranks.npy").exists()


def test_ranks_give_what_threads_give(run, mpirun):
    assert_array_equal(run(FRAGILE, np.int32([3, 4, 5]), "--calls", "3"), [25] * 3)
    assert mpirun(3, "--calls", "3").returncode == 0
    assert_array_equal(np.load("ranks.npy"), [25] * 3)
    assert "the program is for 3 devices" in mpirun(2).stderr
