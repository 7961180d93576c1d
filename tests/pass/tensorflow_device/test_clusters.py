"""Replicated, partitioned and pipelined programs give the numbers that NumPy does."""

import numpy as np
import pytest

ALIASES = """
!i = tensor<i32>
!b = tensor<i1>
!m = tensor<4x2xf32>
!v = tensor<!tf_type.resource<tensor<4x2xf32>>>
"""
X = np.random.default_rng(0).integers(1, 9, (4, 4, 2)).astype(np.float32)
ZERO = np.zeros((4, 2))


@pytest.fixture
def run(outputs_of):
    def call(path, *inputs, options=()):
        return list(outputs_of(path, inputs, *options).values())

    return call


def expect(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_array_equal(one, other)


def constant(name, value):
    shape = "".join(f"{size}x" for size in np.shape(value))
    return f'%{name} = "tf.Const"() {{value = dense<{value}> : tensor<{shape}i32>}} : () -> tensor<{shape}i32>'


def variable(name, value):
    return f""""tf_saved_model.global_tensor"() {{is_mutable, sym_name = "{name}", type = !m,
        value = dense<{value.tolist()}> : !m}} : () -> ()"""


def replicated(form, body):
    """Four replicas of `body`, which makes %y of %x, in either of TensorFlow's two notations."""
    types = ", ".join(["tensor<*xf32>"] * 4)
    if form == "region":
        work = """%r:4 = tf_device.replicate([%a, %b, %c, %d] as %x: !m) {n = 4 : i32} {
            %y = "tf_device.cluster_func"(%x) {func = @work} : (!m) -> tensor<*xf32>
            tf_device.return %y : tensor<*xf32> }"""
    else:
        work = f""""tf.TPUReplicateMetadata"() {{_tpu_replicate = "c", num_replicas = 4}} : () -> ()
            %status = "tf.TPUCompilationResult"() {{_tpu_compilation_status = "c"}} : () -> tensor<!tf_type.string>
            %x = "tf.TPUReplicatedInput"(%a, %b, %c, %d) : (!m, !m, !m, !m) -> !m
            %y = "tf.PartitionedCall"(%x) {{f = @work, _tpu_replicate = "c"}} : (!m) -> tensor<*xf32>
            %r:4 = "tf.TPUReplicatedOutput"(%y) : (tensor<*xf32>) -> ({types})"""
    return f"""{ALIASES}
        func.func @main(%a: !m, %b: !m, %c: !m, %d: !m) -> ({types}) {{
            {work}
            return %r#0, %r#1, %r#2, %r#3 : {types} }}
        func.func private @work(%x: !m) -> tensor<*xf32> {{
            {constant("groups", [[3, 0], [1, 2]])} {constant("zero", 0)} {constant("one", 1)} {constant("two", 2)}
            %id = "tf.XlaReplicaId"() : () -> !i
            {body}
            return %y : tensor<*xf32> }}"""


def collective(name, attributes=""):
    return f'%y = "tf.{name}"(%x, %groups) {{{attributes}}} : (!m, tensor<2x2xi32>) -> tensor<*xf32>'


def loop(limit, step):
    return f"""%loop:2 = "tf.WhileRegion"(%zero, %x) ({{ ^bb0(%n: !i, %t: !m):
            %more = "tf.Less"(%n, {limit}) : (!i, !i) -> !b
            "tf.Yield"(%more) : (!b) -> ()
        }}, {{ ^bb0(%n: !i, %t: !m):
            %next = "tf.AddV2"(%n, %one) : (!i, !i) -> !i
            %u = {step}
            "tf.Yield"(%next, %u) : (!i, !m) -> ()
        }}) : (!i, !m) -> (!i, !m)
        %y = "tf.XlaSharding"(%loop#1) : (!m) -> tensor<*xf32>"""


PARTNER, PLACE = X[[3, 2, 1, 0]], [1, 0, 1, 0]
GROUP = [X[[3, 0]], X[[1, 2]], X[[1, 2]], X[[3, 0]]]
SUM = '"tf.CrossReplicaSum"(%t, %groups) : (!m, tensor<2x2xi32>) -> !m'
BODIES = {
    "sum": (collective("CrossReplicaSum"), X + PARTNER),
    "mean": (collective("XlaAllReduce", 'reduce_op = "Mean"'), (X + PARTNER) / 2),
    "max": (collective("XlaAllReduce", 'reduce_op = "Max"'), np.maximum(X, PARTNER)),
    "permute": (collective("CollectivePermute"), [X[3], ZERO, X[1], ZERO]),
    "all_to_all": (
        collective("AllToAll", "split_dimension = 0, concat_dimension = 1, split_count = 2"),
        [np.hstack([np.split(x, 2)[place] for x in group]) for group, place in zip(GROUP, PLACE, strict=True)],
    ),
    "reduce_scatter": (
        """%y = "tf.XlaReduceScatter"(%x, %groups, %zero) {reduce_op = "Mul"}
            : (!m, tensor<2x2xi32>, !i) -> tensor<*xf32>""",
        [np.split(x, 2)[place] for x, place in zip(X * PARTNER, PLACE, strict=True)],
    ),
    "loop_together": (loop("%two", SUM), 2 * (X + PARTNER)),
    "loops_apart": (loop("%id", '"tf.AddV2"(%t, %t) : (!m, !m) -> !m'), [x * 2**i for i, x in enumerate(X)]),
}


@pytest.mark.parametrize("form", ["region", "marks"])
@pytest.mark.parametrize("name", BODIES)
def test_replicas(run, model, form, name):
    body, wanted = BODIES[name]
    expect(run(model(replicated(form, body)), *X), wanted)


def test_replicas_that_would_wait_for_each_other(tensel, model):
    np.savez("in.npz", *X)
    done = tensel("run", model(replicated("region", loop("%id", SUM))), "--inputs", "in.npz", status=1)
    assert "the replicas disagree" in done.stderr


def test_graph_of_a_tpu_call(run, tmp_path):
    def node(name, op, inputs, attributes="", keyword="node_def"):
        listed = " ".join(f'input: "{source}"' for source in inputs)
        return f'{keyword} {{ name: "{name}" op: "{op}" {listed} {attributes} }}\n'

    def attribute(key, value):
        return f'attr {{ key: "{key}" value {{ {value} }} }} '

    floats, mark = attribute("T", "type: DT_FLOAT"), attribute("_tpu_replicate", 's: "c"')
    two = attribute("num_replicas", "i: 2")
    groups = "tensor { dtype: DT_INT32 tensor_shape { dim { size: 1 } dim { size: 2 } } int_val: [0, 1] }"
    call = attribute("f", 'func { name: "f" }') + attribute("Tout", "list { type: DT_FLOAT }")
    (tmp_path / "graph.pbtxt").write_text(
        "".join(node(name, "Placeholder", [], attribute("dtype", "type: DT_FLOAT"), "node") for name in "ab")
        + node("core", "TPUOrdinalSelector", [], keyword="node")
        + node("call", "TPUPartitionedCall", ["a", "b", "core"], call, "node")
        + """library { function { signature { name: "f" input_arg { name: "a" type: DT_FLOAT }
            input_arg { name: "b" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }"""
        + node("metadata", "TPUReplicateMetadata", [], mark + two)
        + node("in", "TPUReplicatedInput", ["a", "b"], floats)
        + node("x", "Identity", ["in:output:0", "^metadata"], floats + mark)
        + node("groups", "Const", [], attribute("dtype", "type: DT_INT32") + attribute("value", groups) + mark)
        + node("sum", "CrossReplicaSum", ["x:output:0", "groups:output:0"], floats + mark)
        + node("y", "Mul", ["sum:output:0", "x:output:0"], floats + mark)
        + node("out", "TPUReplicatedOutput", ["y:z:0"], floats + two)
        + 'ret { key: "r" value: "out:outputs:1" } } }'
    )
    expect(run("graph.pbtxt", X[0], X[1]), [(X[0] + X[1]) * X[1]])


def test_partitioned_variables(run, tensel, model):
    path = model(f"""{ALIASES} {variable("p", X[0])} {variable("q", X[1])}
        !w = tensor<4x4xf32>
        !u = tensor<!tf_type.resource<!w>>
        func.func @main(%x: !w, %p: !v {{tf_saved_model.bound_input = @p}}, %q: !v {{tf_saved_model.bound_input = @q}})
                -> (!m, tensor<2x4xf32>) {{
            %whole = "tf.TPUPartitionedInput"(%p, %q) {{partition_dim = 1}} : (!v, !v) -> !u
            "tf.AssignAddVariableOp"(%whole, %x) : (!u, !w) -> ()
            %all = "tf.ReadVariableOp"(%whole) : (!u) -> !w
            %rows:2 = "tf.TPUPartitionedOutput"(%all) : (!w) -> (tensor<2x4xf32>, tensor<2x4xf32>)
            %right = "tf.ReadVariableOp"(%q) : (!v) -> !m
            return %right, %rows#1 : !m, tensor<2x4xf32> }}""")
    tensel("opt", path, "--tf-tpu-partitioned-op-conversion", "-o", "after.mlir")
    converted = tensel("opt", "after.mlir").stdout
    assert "partition_dims = [1, 2]" in converted and "partition_dims = [2, 1]" in converted
    whole = np.hstack(X[:2]) + np.hstack(X[2:])
    for module in (path, "after.mlir"):
        expect(run(module, np.hstack(X[2:])), [whole[:, 2:], whole[2:]])


def test_tiles_follow_their_sharding(run, model):
    path = model(rf"""{ALIASES} func.func @main(%a: !m, %b: !m, %c: !m, %d: !m) -> tensor<8x4xf32> {{
        %r = "tf.TPUPartitionedInputV2"(%a, %b, %c, %d) {{partition_dims = [2, 2],
            _XlaSharding = "\08\03\1A\02\02\02\22\04\01\02\00\03"}} : (!m, !m, !m, !m) -> tensor<8x4xf32>
        return %r : tensor<8x4xf32> }}""")
    expect(run(path, *X), [np.block([[X[1], X[2]], [X[0], X[3]]])])


TRAINING = f"""{ALIASES} {variable("table", X[0])}
    func.func @main(%steps: !i, %a: !m, %b: !m, %table: !v {{tf_saved_model.bound_input = @table}}) -> (!i, !m, !m) {{
        {constant("zero", 0)}
        %r:6 = "tf.While"(%zero, %steps, %a, %b, %a, %table) {{cond = @more, body = @step, is_stateless = false}}
            : (!i, !i, !m, !m, !m, !v) -> (!i, !i, !m, !m, !m, !v)
        %trained = "tf.ReadVariableOp"(%table) : (!v) -> !m
        return %r#0, %r#4, %trained : !i, !m, !m }}
    func.func private @more(%n: !i, %steps: !i, %a: !m, %b: !m, %total: !m, %table: !v) -> !b {{
        %more = "tf.Less"(%n, %steps) : (!i, !i) -> !b
        return %more : !b }}
    func.func private @step(%n: !i, %steps: !i, %a: !m, %b: !m, %total: !m, %table: !v) -> (!i, !i, !m, !m, !m, !v) {{
        "tf.TPUReplicateMetadata"() {{DENSE, num_replicas = 2}} : () -> ()
        %status = "tf.TPUCompilationResult"() {{_tpu_compilation_status = "c"}} : () -> tensor<!tf_type.string>
        %mirror = "tf.TPUReplicatedInput"(%table) {{is_packed = true}} : (!v) -> !v
        %x = "tf.TPUReplicatedInput"(%a, %b) : (!m, !m) -> !m
        %rows = "tf.ReadVariableOp"(%mirror) {{FORWARD}} : (!v) -> !m
        %found = "tf.AddV2"(%rows, %x) {{FORWARD}} : (!m, !m) -> !m
        %loss = "tf.Mul"(%found, %x) {{DENSE}} : (!m, !m) -> !m
        %groups = "tf.Const"() {{DENSE, value = dense<[[0, 1]]> : tensor<1x2xi32>}} : () -> tensor<1x2xi32>
        %gradient = "tf.CrossReplicaSum"(%loss, %groups) {{DENSE}} : (!m, tensor<1x2xi32>) -> !m
        "tf.AssignSubVariableOp"(%mirror, %gradient) {{BACKWARD}} : (!v, !m) -> ()
        %losses:2 = "tf.TPUReplicatedOutput"(%loss) : (!m) -> (!m, !m)
        %sum = "tf.AddV2"(%total, %losses#1) : (!m, !m) -> !m
        {constant("one", 1)}
        %next = "tf.AddV2"(%n, %one) : (!i, !i) -> !i
        return %next, %steps, %b, %a, %sum, %table : !i, !i, !m, !m, !m, !v }}"""
TRAINING = (
    TRAINING.replace("FORWARD", 'DENSE, _embedding_pipelining = "forward"')
    .replace("BACKWARD", 'DENSE, _embedding_pipelining = "backward"')
    .replace("DENSE", '_replication_info = "c"')
)


def train(steps, delay):
    """A lookup misses the last `delay` updates."""
    tables, (a, b), total = [X[0]], X[1:3], X[1]
    for step in range(steps):
        rows = tables[max(step - delay, 0)]
        total = total + (rows + b) * b
        tables.append(tables[-1] - (rows + a) * a - (rows + b) * b)
        a, b = b, a
    return steps, total, tables[-1]


@pytest.mark.parametrize("steps", [2, 3, 5])
def test_pipelining_delays_updates_by_one_step(run, tensel, model, steps):
    tensel("opt", model(TRAINING), "--tf-embedding-pipelining", "-o", "after.mlir")
    expect(run("model.mlir", np.int32(steps), X[1], X[2]), train(steps, 0))
    expect(run("after.mlir", np.int32(steps), X[1], X[2]), train(steps, 1))


def test_pipelined_loop_of_one_step(tensel, model):
    tensel("opt", model(TRAINING), "--tf-embedding-pipelining", "-o", "after.mlir")
    np.savez("in.npz", np.int32(1), X[1], X[2])
    assert "at least two steps" in tensel("run", "after.mlir", "--inputs", "in.npz", status=1).stderr
