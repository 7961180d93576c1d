"""Text as editors save it gives what clean text gives."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

MLIR = """// Halves its input.
func.func @main(%x: tensor<2xf32> loc("größe")) -> tensor<2xf32> { // naïve
  %half = stablehlo.constant dense<0.5> : tensor<2xf32>
  %y = stablehlo.multiply %x, %half : tensor<2xf32>
  return %y : tensor<2xf32>
}
// The end.
"""
GRAPH = """# Negates its input.
node { name: "größe" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } } # naïve
node {
  name: "y" op: "Neg" input: "größe" attr { key: "T" value { type: DT_FLOAT } }
}
# The end.
"""
SAVED_MODEL = f"""meta_graphs {{ graph_def {{ {GRAPH} }}
  signature_def {{ key: "s" value {{
    inputs {{ key: "größe" value {{ name: "größe:0" dtype: DT_FLOAT tensor_shape {{ dim {{ size: 2 }} }} }} }}
    outputs {{ key: "y" value {{ name: "y:0" dtype: DT_FLOAT }} }} }} }} }}
"""
WAYS = {
    "clean": lambda text: text,
    "mark": lambda text: "\ufeff" + text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "carriage returns": lambda text: text.replace("\n", "\r"),
    "doubled returns": lambda text: text.replace("\n", "\r\r\n"),
    "tabs": lambda text: text.replace(" ", "\t").replace("\n", "\t\n"),
    "no last newline": str.rstrip,
}


@pytest.fixture(params=WAYS)
def save(request, tmp_path):
    def call(name, text):
        path = tmp_path / "mein Ordner ü 模型" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(WAYS[request.param](text).encode())
        return path

    return call


@pytest.mark.parametrize(
    ("name", "text", "result"),
    [("é.mlir", MLIR, [1, 3]), ("é.pbtxt", GRAPH, [-2, -6]), ("saved_model.pbtxt", SAVED_MODEL, [-2, -6])],
    ids=["mlir", "graph", "saved model"],
)
def test_models(tensel, save, name, text, result):
    np.savez("ä.npz", größe=np.float32([2, 6]))
    tensel("run", save(name, text), "--inputs", "ä.npz", "-o", "ö.npy")
    assert np.load("ö.npy").tolist() == result


def test_errors_keep_their_lines(tensel, save):
    assert "é.mlir:4:31: error" in tensel("opt", save("é.mlir", MLIR.replace(", %half", ", %all")), status=1).stderr
    assert "é.pbtxt:4:9: error" in tensel("opt", save("é.pbtxt", GRAPH.replace('"y"', "7")), status=1).stderr


def test_an_invisible_character_is_named(tensel, model):
    assert "1:1: error: expected an op, found the byte 0x1B" in tensel("opt", model("\x1b[0m" + MLIR), status=1).stderr


def test_parts_and_expectations(tensel, save):
    path = save("é.mlir", "// expected-error@+1{{wrong}}\nwrong.op\n")
    tensel("opt", path, "--verify-diagnostics")
    if b"\t" not in path.read_bytes():  # the separator has a space
        path = save("é.mlir", f"// -----\n{MLIR}// -----\n{MLIR}")
        assert tensel("opt", path, "--split-input-file").stdout.count("@main") == 2


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    ("name", "text"), [("m.mlir", MLIR), ("m/saved_model.pbtxt", SAVED_MODEL)], ids=["file", "folder"]
)
def test_wide_encodings_are_named(tensel, encoding, name, text):
    Path("m").mkdir()
    Path(name).write_bytes(text.encode(encoding))
    assert "UTF-16 or UTF-32; save it as UTF-8" in tensel("run", Path(name).parts[0], status=1).stderr


@pytest.mark.parametrize("space", ["", "\t", "\r\n"])
def test_headers_of_arrays(tensel, space):
    Path("m.mlir").write_bytes(MLIR.encode())
    data = np.float32([2, 6]).tobytes()
    fields = {"größe": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}
    header = (json.dumps(fields, separators=(f"{space},{space}", f":{space}"), ensure_ascii=not space) + space).encode()
    Path("x.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)
    header = "{ 'descr' : '<f4' , 'fortran_order' : False , 'shape' : ( 2 , ) } ".replace(" ", space).encode()
    Path("x.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
    for words in (["--inputs", "x.safetensors"], ["--input", "größe=x.npy"]):
        tensel("run", "m.mlir", *words, "-o", "y.npy")
        assert np.load("y.npy").tolist() == [1, 3]


def test_names_survive_in_what_is_written(tensel):
    Path("é.mlir").write_bytes(MLIR.encode())
    np.savez("x.npz", größe=np.float32([2, 6]))
    assert "größe" in json.dumps(json.loads(tensel("inspect", "é.mlir", "--json").stdout), ensure_ascii=False)
    for name in ("ü.mlir", "ü.mlirbc", "ü.tflite"):
        tensel("convert", "é.mlir", "-o", name, "--mlir-print-debuginfo")
        tensel("run", name, "--inputs", "x.npz", "-o", "y.npy")
        assert np.load("y.npy").tolist() == [1, 3]
