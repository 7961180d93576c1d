"""The parts of `tensel opt` that surround the passes."""

import pytest

TWINS = """func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = stablehlo.abs %x : tensor<f32>
  %1 = stablehlo.abs %x : tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
"""
BAD = 'func.func @f() { "stablehlo.no_such_op"() : () -> () }'


@pytest.mark.parametrize(
    "words", ["--cse", "-cse", "--canonicalize=fold=false --cse", "--pass-pipeline=builtin.module(func.func(cse))"]
)
def test_ways_to_name_a_pass(tensel, model, words):
    assert tensel("opt", model(TWINS), *words.split()).stdout.count("stablehlo.abs") == 1


def test_list_passes(tensel):
    assert "  --cse " in tensel("opt", "--list-passes").stdout


def test_dumps_and_times_go_to_standard_error(tensel, model):
    done = tensel("opt", model(TWINS), "--dce", "--cse", "--mlir-print-ir-after-all", "--mlir-timing")
    _, after_dce, after_cse = done.stderr.split("IR Dump After ")
    assert (after_dce.count("stablehlo.abs"), after_cse.count("stablehlo.abs")) == (2, 1)
    assert "Execution time report" in after_cse
    assert done.stdout == tensel("opt", model(TWINS), "--cse").stdout


def test_parts_keep_their_line_numbers_and_fail_alone(tensel, model):
    done = tensel("opt", model(f"{TWINS}// -----\n{BAD}\n// -----\r\n{TWINS}"), "--split-input-file", status=1)
    assert done.stderr.startswith("model.mlir:7:18: error:")
    assert [part.count("@main") for part in done.stdout.split("// -----\n")] == [1, 0, 1]


@pytest.mark.parametrize(
    "text",
    [
        BAD + " // expected-error {{no_such_op}}",
        "// expected-error @+2 {{no_such_op}}\n\n" + BAD,
        "// expected-error@below {{no_such_op}}\n" + BAD,
        BAD + "\n// expected-error @above {{no_such_op}}",
        BAD + "\n// expected-error-re @-1 {{stablehlo.{{[a-z_]+}}_op}}",
    ],
)
def test_expected_diagnostics(tensel, model, text):
    assert not tensel("opt", model(text), "--verify-diagnostics").stderr


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        (BAD, ["unexpected error"]),
        (TWINS + "// expected-error {{abs}}", ["was not produced"]),
        (BAD + " // expected-error {{other words}}", ["unexpected error", "was not produced"]),
        (BAD + " // expected-warning {{no_such_op}}", ["unexpected error", "was not produced"]),
        (BAD + " // expected-error @+1 {{no_such_op}}", ["unexpected error", "was not produced"]),
        (BAD + " // expected-error-re {{no.such{{.*}}}}", ["unexpected error", "was not produced"]),
    ],
)
def test_unmet_expectations(tensel, model, text, messages):
    errors = tensel("opt", model(text), "--verify-diagnostics", status=1).stderr
    assert [message for message in ("unexpected error", "was not produced") if message in errors] == messages
