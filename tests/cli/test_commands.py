"""Usage, exit statuses, entry points and output files."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

ENGINES = pytest.mark.parametrize("engine", ["native", "reference"])
DOUBLE = """
func.func @main(%x: tensor<?x3xf32> loc("x")) -> tensor<?x3xf32> {
  %0 = stablehlo.add %x, %x : tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
"""


def constant(name, value):
    return f"""
    func.func @{name}() -> tensor<i32> {{
      %0 = stablehlo.constant dense<{value}> : tensor<i32>
      return %0 : tensor<i32>
    }}"""


def check(name, value):
    return f"""
    func.func @{name}() {{
      %0 = stablehlo.constant dense<1> : tensor<i32>
      check.expect_eq_const %0, dense<{value}> : tensor<i32>
      return
    }}"""


def test_version(tensel):
    assert re.fullmatch(r"tensel \d+\.\d+\.\d+\n", tensel("--version").stdout)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "walk",
        "run",
        "run a b",
        "run a --json",
        "run a --output",
        "run a --threads 0",
        "run a --threads 1.5",
        "run a --engine fast",
        "bench a --seconds nan",
        "bench a --profile --engine reference",
        "opt a --no-such-pass",
    ],
)
def test_wrong_usage(tensel, words):
    done = tensel(*words.split(), status=2)
    assert done.stderr and not done.stdout


@pytest.mark.parametrize("command", ["run", "bench", "inspect", "opt"])
def test_bad_models(tensel, model, command):
    assert "cannot read absent.mlir: No such file" in tensel(command, "absent.mlir", status=1).stderr
    assert "is a folder without a saved_model.pb" in tensel(command, ".", status=1).stderr
    assert tensel(command, model("\n  }"), status=1).stderr.startswith("model.mlir:2:3: error:")
    np.savez("arrays.npz", 1)
    assert "expected a model" in tensel(command, "arrays.npz", status=1).stderr


def test_standard_input(tensel):
    assert tensel("run", "-", input=constant("main", 4)).stdout == "result0: tensor<i32> = 4\n"
    assert tensel("opt", input="oops", status=1).stderr.startswith("<stdin>:1:")


COUNT_TO = """
func.func @main(%size: tensor<1xi32> loc("size")) -> tensor<?xi32> {
  %0 = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}"""


@pytest.mark.parametrize("checks", [[], ["--verify", "--check-nan"]])
def test_an_input_that_decides_a_shape_is_folded(tensel, checks):
    np.save("size.npy", np.int32([3]))
    done = tensel("run", "-", "--input", "size.npy", *checks, input=COUNT_TO)
    assert (done.stdout, done.stderr) == ("result0: tensor<3xi32> = [0, 1, 2]\n", "")


def test_choosing_the_entry(tensel, model):
    assert tensel("run", model(constant("only", 1))).stdout.endswith("= 1\n")
    assert tensel("run", model(constant("other", 1) + constant("main", 2))).stdout.endswith("= 2\n")
    two = model(constant("first", 1) + constant("second", 2))
    assert tensel("run", two, "--entry", "second").stdout.endswith("= 2\n")
    assert "among first, second" in tensel("run", two, status=1).stderr
    assert "no function 'third'" in tensel("run", two, "--entry", "third", status=1).stderr
    assert "no public function" in tensel("run", model(""), status=1).stderr


@ENGINES
def test_all_functions_of_a_test_file_run(tensel, model, engine):
    tensel("run", model(check("a", 1) + check("b", 1)), "--engine", engine)
    errors = tensel("run", model(check("a", 1) + check("b", 2)), "--engine", engine, status=1).stderr
    assert errors.startswith("model.mlir:9:7: error: check.expect_eq_const failed")


@ENGINES
def test_tuples_are_flattened_and_tokens_need_no_array(tensel, model, engine):
    pair = "tuple<tensor<i32>, tensor<2xf32>>"
    text = f"""
    func.func @main(%pair: {pair} loc("p"), %token: !stablehlo.token) -> (!stablehlo.token, {pair}) {{
      return %token, %pair : !stablehlo.token, {pair}
    }}"""
    np.savez("in.npz", **{"p[0]": np.int32(5), "p[1]": np.ones(2, np.float32)})
    assert tensel("run", model(text), "--inputs", "in.npz", "--engine", engine).stdout.splitlines() == [
        "result0: tensor<0xi1> = []",
        "result1: tensor<i32> = 5",
        "result2: tensor<2xf32> = [1, 1]",
    ]


def test_a_failure_leaves_the_old_file(tensel, model):
    Path("out.npy").write_text("old")
    tensel("run", model(check("main", 2)), "--output", "out.npy", status=1)
    assert "can hold one array" in tensel("run", model(check("main", 1)), "--output", "out.npy", status=1).stderr
    tensel("opt", model(constant("main", 1) + "\n// -----\n}"), "--split-input-file", "-o", "out.npy", status=1)
    assert "cannot write absent/out" in tensel("opt", model(DOUBLE), "-o", "absent/out", status=1).stderr
    assert Path("out.npy").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["model.mlir", "out.npy"]


def test_output_keeps_links_and_permissions(tensel, model):
    target = Path(model(DOUBLE))
    target.chmod(0o600)
    Path("link.mlir").symlink_to(target)
    tensel("opt", "link.mlir", "-o", "link.mlir")
    assert Path("link.mlir").is_symlink()
    assert target.read_text().startswith("module {")
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_arrays_to_standard_output(tensel, build, model, path):
    Path("log").write_bytes(b"earlier")
    with Path("log").open("ab") as log:
        subprocess.run([build / "tensel", "run", model(constant("main", 4)), "-o", path], stdout=log, check=True)
    assert Path("log").read_bytes().startswith(b"earlierPK")


@ENGINES
def test_an_unknown_op_is_refused_where_it_stands(tensel, model, engine):
    text = 'func.func @main() -> tensor<i32> {\n%0 = "vendor.op"() : () -> tensor<i32>\nreturn %0 : tensor<i32> }'
    assert tensel("run", model(text), "--engine", engine, status=1).stderr.startswith("model.mlir:2:6: error: 'vendor")


@ENGINES
def test_branches_between_blocks_are_refused(tensel, model, engine):
    text = 'func.func @main() { "vendor.branch"()[^next] : () -> ()\n^next: return }'
    assert "does not end in a return" in tensel("run", model(text), "--engine", engine, status=1).stderr


def test_help_on_a_command(tensel):
    assert tensel("help", "bench").stdout == tensel("bench", "--help").stdout != tensel("help").stdout


def test_a_second_file_is_pointed_to_the_options_for_inputs(tensel, model):
    assert "inputs go after --inputs" in tensel("run", model(DOUBLE), "x.npz", status=2).stderr


def test_the_shape_of_an_only_input_needs_no_name(tensel, model):
    assert "x: tensor<5x3xf32>" in tensel("inspect", model(DOUBLE), "--shape", "5x3").stdout


def test_bench(tensel, model):
    assert "--shape 'x=" in tensel("bench", model(DOUBLE), status=1).stderr
    assert "names no input" in tensel("bench", model(DOUBLE), "--shape", "y=2x3", status=1).stderr
    assert "expected tensor<?x3xf32>" in tensel("bench", model(DOUBLE), "--shape", "x=2x4", status=1).stderr
    words = ("bench", model(DOUBLE), "--shape", "x=5x3", "--seconds", 0, "--json")
    report = json.loads(tensel(*words).stdout)
    assert {"load_ms", "compile_ms", "run_ms", "arena_bytes"} < report.keys()
    assert (report["runs"], report["evaluator_ops"]) == (3, 0)
    assert json.loads(tensel(*words, "--engine", "reference").stdout)["evaluator_ops"] == 1


@ENGINES
def test_the_example_reads_its_digits(tensel, root, engine):
    digits = root / "examples/digits"
    done = tensel("run", digits / "model.mlir", "--inputs", digits / "samples.npz", "--engine", engine)
    assert done.stdout.startswith(f"result0: tensor<10xi32> = {list(range(10))}\n")


def test_the_demo(build, root):
    words = [build / "classify", "model.mlir", "samples.npz"]
    lines = subprocess.check_output(words, cwd=root / "examples/digits", text=True).splitlines()
    assert list("0123456789") in [line.split() for line in lines]
