"""Loading and calling models from Python."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import tensel

SUM_AND_PRODUCT = b"""
func.func @main(%x: tensor<?xf32> loc("x"), %y: tensor<?xf32> loc("y"))
    -> (tensor<?xf32> {tensel.name = "sum"}, tensor<?xf32> {tensel.name = "product"}) {
  %0 = stablehlo.add %x, %y : tensor<?xf32>
  %1 = stablehlo.multiply %x, %y : tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}"""

COUNTER = b"""
ml_program.global private mutable @count(dense<100> : tensor<i32>) : tensor<i32>
func.func @main(%x: tensor<?xi32>) -> tensor<i32> {
  %old = ml_program.global_load @count : tensor<i32>
  %new = stablehlo.reduce(%x init: %old) applies stablehlo.maximum across dimensions = [0]
      : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %next = stablehlo.add %new, %one : tensor<i32>
  ml_program.global_store @count = %next : tensor<i32>
  return %next : tensor<i32>
}"""

# Ends only if it starts at an even number.
COUNT_DOWN = b"""
func.func @main(%start: tensor<i64>) -> tensor<i64> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %two = stablehlo.constant dense<2> : tensor<i64>
  %end = stablehlo.while(%i = %start) : tensor<i64>
  cond {
    %more = stablehlo.compare NE, %i, %zero : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.subtract %i, %two : tensor<i64>
    stablehlo.return %next : tensor<i64>
  }
  return %end : tensor<i64>
}"""


def widen(element, shape="?", **options):
    """A model that converts its input to f32."""
    given, wide = f"tensor<{shape}x{element}>", f"tensor<{shape}xf32>"
    body = f"%0 = stablehlo.convert %x : ({given}) -> {wide}\nreturn %0 : {wide}"
    return tensel.load(f"func.func @main(%x: {given}) -> {wide} {{\n{body}\n}}".encode(), **options)


@pytest.fixture(params=["native", "reference"])
def pair(request):
    return tensel.load(SUM_AND_PRODUCT, engine=request.param)


def test_an_input_may_be_a_constant():
    model = tensel.load(SUM_AND_PRODUCT, constants={"x": [3, 5]})
    assert [spec.name for spec in model.inputs] == ["y"]
    assert model(y=[1, 2])["product"].tolist() == [3, 10]
    assert tensel.load(SUM_AND_PRODUCT, constants={"x": [3], "arg1": [4]})()["sum"].tolist() == [7]
    with pytest.raises(TypeError, match="no input named 'z'"):
        tensel.load(SUM_AND_PRODUCT, constants={"z": 1})


def test_a_model_loads_from_a_path_and_describes_itself(tmp_path):
    (tmp_path / "pair.mlir").write_bytes(SUM_AND_PRODUCT)
    model = tensel.load(tmp_path / "pair.mlir")
    assert model.inputs == (tensel.TensorSpec("x", "float32", (None,)), tensel.TensorSpec("y", "float32", (None,)))
    assert [spec.name for spec in model.outputs] == ["sum", "product"]
    assert "x: float32[?]" in repr(model)
    assert model.inspect({"x": [4], "y": [4]})["code_bytes"] > 0


def test_inputs_and_outputs_go_by_position_or_by_name(pair):
    x, y = np.float32([1, 2]), np.float32([3, 5])
    for outputs in pair(x, y), pair(x, y=y), pair(y=y, x=x), pair({"y": y, "arg0": x}):
        total, product = outputs
        assert (total.tolist(), product.tolist()) == ([4, 7], [3, 10])
        assert outputs["product"] is product and dict(outputs)["sum"] is total
    assert pickle.loads(pickle.dumps(outputs))["sum"].tolist() == [4, 7]
    with pytest.raises(KeyError, match="sum, product"):
        outputs["quotient"]


def test_names_decide_the_order_on_every_call():
    model = tensel.load(SUM_AND_PRODUCT.replace(b"add", b"subtract"))
    x, y = np.float32([5]), np.float32([3])
    assert [model(y=y, x=x)[0] for _ in range(2)] + [model(arg1=y, arg0=OnlyDLPack(x))[0]] == [2, 2, 2]


def test_shapes_are_compiled_as_they_arrive(pair):
    for size in 3, 0, 100, 3, 1, 100:
        x = np.arange(size, dtype=np.float32)
        np.testing.assert_array_equal(pair(x, x)[1], x * x, strict=True)


def test_arrays_that_do_not_fit_as_they_are_get_converted():
    model, grid = widen("f32", "2x3"), np.arange(6, dtype=np.float32).reshape(2, 3)
    unaligned = np.frombuffer(b"." + grid.tobytes(), np.float32, offset=1).reshape(2, 3)
    backwards = grid[::-1, ::-1].copy()[::-1, ::-1]
    for value in grid, np.asfortranarray(grid), backwards, unaligned, grid.astype(">f4"), grid.astype(int).tolist():
        np.testing.assert_array_equal(model(value), grid, strict=True)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, OnlyDLPack])
def test_an_input_is_not_copied(wrap):
    model = tensel.load(b"""func.func @main(%x: tensor<1000000xf32>) -> tensor<1xf32> {
      %0 = stablehlo.slice %x [999999:1000000] : (tensor<1000000xf32>) -> tensor<1xf32>
      return %0 : tensor<1xf32> }""")
    x = np.arange(1_000_000, dtype=np.float32)
    tracemalloc.start()
    results = [model(wrap(x))[0] for _ in range(2)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert results == [999_999] * 2 and peak < x.nbytes / 10


@pytest.mark.parametrize(
    ("element", "dtype"),
    {
        "i1": bool,
        "i4": ml_dtypes.int4,
        "ui2": ml_dtypes.uint2,
        "ui16": np.uint16,
        "i64": np.int64,
        "f4E2M1FN": ml_dtypes.float4_e2m1fn,
        "f6E3M2FN": ml_dtypes.float6_e3m2fn,
        "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
        "f8E5M2": ml_dtypes.float8_e5m2,
        "bf16": ml_dtypes.bfloat16,
        "f16": np.float16,
        "complex<f64>": np.complex128,
    }.items(),
)
def test_element_types(element, dtype):
    x = np.array([-2, 0, 1, 3]).astype(dtype)
    np.testing.assert_array_equal(widen(element)(x), x.real.astype(np.float32))


def test_a_size_may_depend_on_the_data():
    model = tensel.load(b"""func.func @main(%x: tensor<4xi32>, %n: tensor<i32>)
        -> tensor<?xi32, #stablehlo.bounds<4>> {
      %0 = stablehlo.set_dimension_size %x, %n, dim = 0
          : (tensor<4xi32>, tensor<i32>) -> tensor<?xi32, #stablehlo.bounds<4>>
      return %0 : tensor<?xi32, #stablehlo.bounds<4>> }""")
    assert [model([5, 6, 7, 8], n).tolist() for n in (2, 4, 0)] == [[5, 6], [5, 6, 7, 8], []]


def test_wrong_calls_say_what_is_wrong(pair):
    x = np.ones(2, np.float32)
    pair(x, x)
    for error, message, call in [
        (TypeError, "no value is given for y", lambda: pair(x)),
        (TypeError, "got 3 inputs", lambda: pair(x, x, x)),
        (TypeError, "no input named 'z'", lambda: pair(x, z=x)),
        (TypeError, "'x' is given twice", lambda: pair(x, x=x)),
        (TypeError, "'y' is an array of complex", lambda: pair(x, x * 1j)),
        (TypeError, "'y' is an array of <U4", lambda: pair(x, "text")),
        (TypeError, "'y' is an array of object", lambda: pair(x, None)),
        (tensel.Error, "the input 'y' is a tensor<1x2xf32>", lambda: pair(x, x[None])),
        (TypeError, "array of float64; expected int32", lambda: widen("i32")([1.5])),
        (OverflowError, "do not fit int32", lambda: widen("i32")([2**31])),
        (TypeError, "shape of 'y' open", lambda: pair.compile({"x": [2]})),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert pair(x, x)[0].tolist() == [2, 2]


def test_narrow_integers_are_checked_on_every_call():
    model = widen("i4")
    assert model(np.int8([-8])) == -8
    with pytest.raises(OverflowError, match="int4"):
        model(np.int8([8]))


def test_bad_models_and_options_are_errors(tmp_path):
    with pytest.raises(tensel.Error, match=r"<bytes>:2:\d+: error"):
        tensel.load(b"func.func @main() {\n  return %x : tensor<f32>\n}")
    with pytest.raises(tensel.Error, match=r"missing\.mlir"):
        tensel.load(tmp_path / "missing.mlir")
    with pytest.raises(tensel.Error, match="no function 'other'"):
        tensel.load(SUM_AND_PRODUCT, entry="other")
    with pytest.raises(ValueError, match="native, reference"):
        tensel.load(SUM_AND_PRODUCT, engine="fast")
    with pytest.raises(tensel.Error, match="-1 threads"):
        widen("f32", threads=-1)([1])


def test_state_lasts_across_calls_and_shapes():
    model = tensel.load(COUNTER)
    with pytest.raises(TypeError, match="first call"):
        _ = model.state
    assert [model([0] * size) for size in (1, 2, 1, 3)] == [101, 102, 103, 104]
    saved = model.state
    assert saved == {"count": 104}
    model.reset()
    assert model.state == {"count": 100}
    assert [model([0, 0]), model([0])] == [101, 102]
    model.state = saved
    assert model([0, 0, 0]) == 105
    with pytest.raises(KeyError, match="it has count"):
        model.state = {"total": 1}
    with pytest.raises(ValueError, match="shape"):
        model.state = {"count": [1, 2]}
    assert widen("f32", "2").state == {}


def test_threads_share_a_model_and_take_turns_with_its_state():
    pair, counter = tensel.load(SUM_AND_PRODUCT), tensel.load(COUNTER)

    def work(number):
        x = np.full(50_000 + number % 3, number, np.float32)
        assert (pair(x, x)[1] == number**2).all()
        return int(counter(np.zeros(1 + number % 3, np.int32)))

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(work, range(200))) == list(range(101, 301))


def test_calls_keep_nothing_alive():
    model, x = tensel.load(SUM_AND_PRODUCT), np.ones(3, np.float32)
    outputs = [model(x, x), model(x, y=x)]
    references = [weakref.ref(thing) for thing in (model, x, outputs[0][0], outputs[1][1])]
    del model, x, outputs
    gc.collect()
    assert [reference() for reference in references] == [None] * 4


def test_ctrl_c_stops_a_run_once_its_handler_raises():
    """The signals come from another Python thread, which also shows that the run has released the GIL."""
    model, handled, stopped = tensel.load(COUNT_DOWN), [], threading.Event()
    assert model(10) == 0

    def handle(*_):
        handled.append(None)
        if len(handled) == 3:
            raise KeyboardInterrupt

    def press():
        while not stopped.wait(0.02):
            os.kill(os.getpid(), signal.SIGINT)

    previous, presser = signal.signal(signal.SIGINT, handle), threading.Thread(target=press)
    try:
        with pytest.raises(KeyboardInterrupt):
            presser.start()
            model(1)
    finally:
        stopped.set()
        presser.join()
        signal.signal(signal.SIGINT, previous)
    assert model(10) == 0


def test_a_forked_process_can_run_models_and_needs_only_numpy(build):
    script = f"""
import os, sys
sys.modules["jax"] = sys.modules["ml_dtypes"] = None
import numpy as np, tensel
model, x = tensel.load({SUM_AND_PRODUCT}, threads=2), np.ones(1_000_000, np.float32)
model(x, x)
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
print(int(model(x, x)[0].sum()))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=build / "python", capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"2000000\n"), done.stderr
