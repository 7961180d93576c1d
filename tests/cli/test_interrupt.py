"""--timeout and Ctrl-C."""

import signal
import subprocess

import pytest

# Prints once, and then counts in twos towards an odd number.
ENDLESS = """func.func @main() -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %odd = stablehlo.constant dense<7> : tensor<i32>
  stablehlo.custom_call @tensel.print() {texts = ["started\\n"]} : () -> ()
  %0 = stablehlo.while(%i = %zero) : tensor<i32> cond {
    %c = stablehlo.compare NE, %i, %odd : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %n = stablehlo.add %i, %two : tensor<i32>
    stablehlo.return %n : tensor<i32>
  }
  return %0 : tensor<i32>
}"""


@pytest.mark.parametrize("words", [["run"], ["run", "--engine=reference"], ["run", "--check-nan"], ["bench"]])
def test_a_timeout_stops_an_endless_loop(tensel, model, words):
    errors = tensel(*words, model(ENDLESS), "--timeout=0.2", status=1).stderr
    assert "error: cancelled" in errors and "--timeout" in errors


def test_a_timeout_leaves_quick_work_alone(tensel, model):
    assert "= 8" in tensel("run", model(ENDLESS.replace("<7>", "<8>")), "--timeout=100").stdout


def test_a_timeout_ends_a_read_that_waits(build):
    with subprocess.Popen(
        [build / "tensel", "opt", "--timeout=0.1"], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.wait(60) == 1
        assert b"--timeout" in process.stderr.read()


def test_an_interrupt_names_the_loop_and_writes_nothing(build, model, tmp_path):
    with subprocess.Popen(
        [build / "tensel", "run", model(ENDLESS), "--output=y.npz", "--timeout=60"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline().startswith("started")
        process.send_signal(signal.SIGINT)
        assert "model.mlir:6:8: error: cancelled" in process.stderr.read()
        assert process.wait() == -signal.SIGINT
    assert not (tmp_path / "y.npz").exists()
