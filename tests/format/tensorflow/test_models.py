"""GraphDefs and SavedModels through the command."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

INPUTS = Path(__file__).resolve().parent / "Inputs"
GRID = np.arange(600, dtype=np.float32).reshape(200, 3)
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


@pytest.fixture
def run(outputs_of):
    def call(model, *words, **inputs):
        return {name: array.tolist() for name, array in outputs_of(model, inputs, *words).items()}

    return call


@pytest.fixture
def copy(tmp_path):
    return lambda name: Path(shutil.copytree(INPUTS / name, tmp_path / name))


def placeholder(name):
    return f'node {{ name: "{name}" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}\n'


def node(name, op, *inputs, attributes=FLOAT):
    listed = "".join(f'input: "{each}" ' for each in inputs)
    return f'node {{ name: "{name}" op: "{op}" {listed}{attributes} }}\n'


def constant(dtype, values, sizes=(3,)):
    shape = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {shape} }} {values} }}"
    typed = f'attr {{ key: "dtype" value {{ type: {dtype} }} }}'
    return node("c", "Const", attributes=f'{typed} attr {{ key: "value" value {{ {tensor} }} }}')


def test_outputs_are_the_nodes_that_nothing_consumes(run):
    outputs = run(INPUTS / "loop.pbtxt", x=np.float32(3), limit=np.float32(20))
    assert list(outputs.items()) == [("ends", 23), ("ends:1", 25)]


def test_fetches_give_names_and_order(run):
    outputs = run(INPUTS / "loop.pbtxt", "--fetch", "ends:1", "--fetch", "exit", arg0=np.float32(1), arg1=np.float32(5))
    assert list(outputs.items()) == [("ends:1", 9), ("exit", 8)]


def test_a_fetch_needs_only_its_own_placeholders(run, model):
    graph = placeholder("x") + placeholder("labels") + node("y", "Neg", "x") + node("loss", "Mystery", "y", "labels")
    assert run(model(graph), "--fetch", "y", x=np.float32([2])) == {"y": [-2]}


@pytest.mark.parametrize(
    ("dtype", "values", "printed"),
    [
        ("DT_FLOAT", "", "dense<0.000000e+00> : tensor<3xf32>"),
        ("DT_FLOAT", "float_val: [1, -inf]", "dense<[1.000000e+00, 0xFF800000, 0xFF800000]>"),
        ("DT_DOUBLE", "double_val: 25e-2", "dense<2.500000e-01> : tensor<3xf64>"),
        ("DT_HALF", "half_val: 15360", "dense<1.000000e+00> : tensor<3xf16>"),
        ("DT_INT8", "int_val: [-1, 0x10, 010]", "dense<[-1, 16, 8]> : tensor<3xi8>"),
        ("DT_UINT64", "uint64_val: 18446744073709551615", "dense<18446744073709551615>"),
        ("DT_BOOL", r'tensor_content: "\000\002\001"', "dense<[false, true, true]>"),
        ("DT_COMPLEX64", "scomplex_val: [1, 2]", "dense<(1.000000e+00,2.000000e+00)>"),
        ("DT_STRING", r'string_val: ["a\n", "\u00e9"]', r'dense<["a\0A", "\C3\A9", "\C3\A9"]>'),
    ],
)
def test_constants(tensel, model, dtype, values, printed):
    assert printed in tensel("opt", model(constant(dtype, values))).stdout


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (node("y", "Neg", "x"), "there is no node 'x', which 'y' takes"),
        (placeholder("x") * 2, "two nodes are named 'x'"),
        (placeholder("x") + node("y", "Neg", "x") + node("z", "Neg", "y:1"), "'y' has no output 1\n  at z ("),
        (node("a", "Neg", "b") + node("b", "Neg", "a") + node("c", "Neg", "b"), "depends on itself"),
        (placeholder("x") + node("y", "Neg", "x", attributes=""), "'Neg' has no type as its attribute 'T'"),
        (placeholder("x") + node("y", "Neg", "x", "x"), "'tf.Neg' has 2 operands; expected 1\n  at y ("),
        (placeholder("x") + node("y", "Assign", "x", "x"), "'x' is no variable"),
        (constant("DT_INT32", "int_val: [1, 2, 3, 4]"), "tensor<3xi32> lists 4 elements"),
        (constant("DT_INT32", 'tensor_content: "abc"'), "has 3 bytes; expected 12"),
        (constant("DT_INT32", "int_val: [1, 2]", [1 << 40]), "is too large"),
        ("node {\n  name: 7\n}", "model.mlir:2:9: error: expected a string"),
        ('node { name: "x"', "model.mlir:1:17: error: expected the name of a field, but the file ends"),
        ("node {" + " a {" * 200, "expected messages nested at most 100 deep"),
    ],
)
def test_bad_graphs(tensel, model, graph, message):
    assert message in tensel("opt", model(graph), status=1).stderr


def test_unknown_ops_are_refused_together(tensel, model):
    graph = constant("DT_FLOAT", "") + node("a", "Mystery", "c") + node("b", "Enigma", "a:2")
    error = tensel("run", model(graph), status=1).stderr
    assert "Mystery" in error and "Enigma" in error


def test_signature_has_sorted_names_and_keeps_its_variables(run):
    outputs = run(INPUTS / "signatures", "--calls", 2, arg0=np.float32(2), arg1=np.float32([[1, 1], [2, 0]]))
    assert list(outputs.items()) == [("calls", 7), ("y", [[22, 43], [24, 40]])]


def test_only_the_initializers_of_the_signature_are_read(run, tensel):
    assert run(INPUTS / "signatures", "--entry", "look_up", keys=np.int64([8, 1, 7])) == {"codes": [80, -1, 70]}
    np.savez("keys.npz", keys=np.int64([1, 2]))
    refused = tensel("run", INPUTS / "signatures", "--entry", "spell", "--inputs", "keys.npz", status=1)
    assert "StringLower" in refused.stderr


def test_unknown_signature(tensel):
    error = tensel("run", INPUTS / "signatures", "--entry", "other", status=1).stderr
    assert "no signature 'other'; choose an entry among look_up, serving_default, spell" in error


@pytest.mark.parametrize("path", ["sharded", "sharded/saved_model.pb"])
def test_variable_in_several_shards(run, path):
    assert run(INPUTS / path, x=np.float32(1)) == {"y": (GRID + 1).tolist()}


def test_table_in_the_checkpoint(run):
    assert run(INPUTS / "mutable_table", keys=np.int64([4, 5, 3])) == {"values": [0.25, -1, 0.5]}


def test_reference_variables_partitions_and_main_op(run):
    outputs = run(INPUTS / "version_1", "--calls", 2, x=np.float32([1, 0, 10]))
    assert outputs == {"total": [3, 2, 23], "y": (GRID / 2).tolist()}


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("saved_model.pb", lambda data: data[:-9], "truncated or damaged"),
        ("variables/variables.index", lambda data: data[:-9], "variables.index is truncated"),
        ("variables/variables.index", lambda data: data[:9] + b"\xff" + data[10:], "does not match its checksum"),
        ("variables/variables.data-00001-of-00003", lambda data: data[:-9], "00001-of-00003 is truncated"),
        ("variables/variables.data-00001-of-00003", lambda data: b"\xff" + data[1:], "does not match its checksum"),
    ],
)
def test_damaged_files(tensel, copy, file, damage, message):
    path = copy("sharded") / file
    path.write_bytes(damage(path.read_bytes()))
    assert message in tensel("opt", "sharded", status=1).stderr


def test_only_the_variables_of_the_signature_are_read(run, tensel, copy):
    (copy("signatures") / "variables/variables.data-00000-of-00001").unlink()
    assert run("signatures", "--entry", "look_up", keys=np.int64([7, 7, 7])) == {"codes": [70] * 3}
    assert "cannot read signatures/variables/variables.data" in tensel("opt", "signatures", status=1).stderr


@pytest.mark.parametrize(("file", "status"), [("words..txt", 0), ("a/../../../secret", 1), ("/secret", 1)])
def test_assets_stay_inside_the_folder(tensel, file, status):
    Path("model").mkdir()
    Path("model/saved_model.pbtxt").write_text(f"""meta_graphs {{
      graph_def {{ node {{ name: "path" op: "Placeholder" }} }}
      signature_def {{ key: "s" value {{ outputs {{ key: "y" value {{ name: "path:0" dtype: DT_STRING }} }} }} }}
      asset_file_def {{ tensor_info {{ name: "path:0" }} filename: "{file}" }}
    }}""")
    done = tensel("opt", "model", status=status)
    assert "lies outside the model's folder" in done.stderr if status else f'"assets/{file}"' in done.stdout


@pytest.mark.parametrize("file", ["saved_model.pb", "variables", "variables/variables.data-00001-of-00003"])
def test_links_stay_inside_the_folder(run, tensel, copy, file):
    link = copy("sharded") / file
    link.symlink_to(link.rename("sharded/stored").resolve())
    assert run("sharded", x=np.float32(0)) == {"y": GRID.tolist()}
    link.unlink()
    link.symlink_to(Path("sharded/stored").rename("sharded-blob").resolve())
    error = tensel("opt", "sharded", status=1).stderr
    assert "outside the model's folder" in error and "cp -RL" in error


def test_keys_from_the_object_graph(run, copy):
    path = copy("signatures") / "saved_model.pb"
    model = path.read_bytes()
    saver = model.rindex(b"saver_filename:0")
    restorer = model.index(b"\x1a", saver)
    assert b"PartitionedCall" in model[restorer : restorer + 30]
    path.write_bytes(model[:restorer] + b"\x7a" + model[restorer + 1 :])  # a field that nothing reads
    assert run("signatures", arg0=np.float32(2), arg1=np.float32([[1, 1], [2, 0]]))["y"] == [[22, 43], [24, 40]]


def test_conversion_gives_the_functional_form(run, tensel):
    tensel("convert", INPUTS / "loop.pbtxt", "-o", "loop.mlir")
    text = Path("loop.mlir").read_text()
    assert '"tf.While"' in text and "tf_executor" not in text
    assert run("loop.mlir", x=np.float32(3), limit=np.float32(20)) == {"ends": 23, "ends:1": 25}


def test_module_as_bytecode_inside_an_op(run, model):
    source = INPUTS.parents[1] / "bytecode/Inputs/squares-1.0.0.mlirbc"
    escaped = "".join(f"\\{byte:03o}" for byte in source.read_bytes())
    attributes = f'attr {{ key: "module" value {{ s: "{escaped}" }} }} '
    attributes += 'attr { key: "Tout" value { list { type: DT_FLOAT } } }'
    graph = placeholder("x") + node("y", "XlaCallModule", "x", attributes=attributes)
    assert run(model(graph), x=np.float32([1, 2, 3])) == {"y": [2, 6, 12]}


def test_other_things_than_models(tensel):
    Path("model.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    with zipfile.ZipFile("model.keras", "w") as archive:
        archive.writestr("model.weights.h5", "")
    for file in ("model.h5", "model.keras"):
        assert ".export(FOLDER)" in tensel("run", file, status=1).stderr
    assert "is a folder without a saved_model.pb" in tensel("run", ".", status=1).stderr
    assert "is no GraphDef" in tensel("run", INPUTS / "sharded", "--fetch", "y", status=1).stderr
