"""Array files in and out, with NumPy and the safetensors package as the other side."""

import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

ELEMENTS = {
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def identity(*types, names=()):
    locations = [f' loc("{name}")' for name in names] or [""] * len(types)
    tensors = [f"tensor<{spelling}>" for spelling in types]
    arguments = ", ".join(f"%a{i}: {tensor}{locations[i]}" for i, tensor in enumerate(tensors))
    values = ", ".join(f"%a{i}" for i in range(len(types)))
    return f"func.func @main({arguments}) -> ({', '.join(tensors)}) {{ return {values} : {', '.join(tensors)} }}"


def assert_outputs(*wanted):
    with np.load("out.npz") as outputs:
        assert list(outputs) == [f"result{i}" for i in range(len(wanted))]
        for got, want in zip(outputs.values(), wanted, strict=True):
            np.testing.assert_array_equal(got, want, strict=True)


def samples():
    numbers = np.arange(24).reshape(2, 3, 4)
    return [(numbers * (1 - 2j) if "complex" in name else numbers).astype(dtype) for name, dtype in ELEMENTS.items()]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
def test_every_type_and_layout(tensel, model, save, order, byte_order):
    save("in.npz", *[x.astype(x.dtype.newbyteorder(byte_order), order=order) for x in samples()])
    tensel("run", model(identity(*[f"2x3x4x{name}" for name in ELEMENTS])), "--inputs", "in.npz", "--output", "out.npz")
    assert_outputs(*samples())


def test_scalars_and_empty_arrays(tensel, model):
    arrays = [np.array(2.5), np.zeros((3, 0), np.int32)]
    np.savez_compressed("in.npz", *arrays)
    tensel("run", model(identity("f64", "3x0xi32")), "--inputs", "in.npz", "--output", "out.npz")
    assert_outputs(*arrays)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(tensel, model, version):
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, X, version)
    tensel("run", model(identity("2x3xf32")), "--input", "x.npy", "--output", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), X, strict=True)


def test_zip64_directory_and_comment(tensel, model, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    np.savez("in.npz", X, X + 1)
    with zipfile.ZipFile("in.npz", "a") as archive:
        archive.comment = b"a comment"
    assert b"PK\x06\x06" in Path("in.npz").read_bytes()
    tensel("run", model(identity("2x3xf32", "2x3xf32")), "--inputs", "in.npz", "--output", "out.npz")
    assert_outputs(X, X + 1)


def test_types_that_numpy_lacks_come_as_bits_and_leave_widened(tensel, model):
    values = np.array([-8, -1.5, 0, 7])
    arrays = [values.astype(t) for t in (ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn)]
    np.savez("in.npz", *arrays, np.array([-8, -1, 0, 7]).astype(ml_dtypes.int4))
    text = identity("4xbf16", "4xf8E5M2", "4xf8E4M3FN", "4xi4")
    assert not tensel("run", model(text), "--inputs", "in.npz", "--output", "out.npz").stderr
    assert_outputs(*[values.astype(np.float32)] * 3, np.array([-8, -1, 0, 7], np.int8))


def test_other_widths_are_converted_with_a_warning(tensel, model):
    np.savez("in.npz", x=np.array([0.1, 1e300]), n=np.array([-5, 2**31 - 1]))
    done = tensel("run", model(identity("2xf32", "2xi32", names="xn")), "--inputs", "in.npz", "--output", "out.npz")
    assert "warning: the input 'x' is converted from f64 to f32" in done.stderr
    assert "warning: the input 'n' is converted from i64 to i32" in done.stderr
    assert_outputs(np.array([0.1, np.inf], np.float32), np.array([-5, 2**31 - 1], np.int32))


def test_names_positions_and_leftovers(tensel, model):
    np.savez("in.npz", **{"layers[0]['w']": X, "arg3": X + 3})
    np.save("named.npy", X + 1)
    np.save("rest.npy", X + 2)
    text = identity(*["2x3xf32"] * 4, names=["layers[0]['w']", "b", "c", "d"])
    tensel("run", model(text), "--input", "rest.npy", "--input", "b=named.npy", "--inputs=in.npz", "-o", "out.npz")
    assert_outputs(X, X + 1, X + 2, X + 3)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X.T, "n": np.int32(1)}, "the input 'x' is a tensor<3x2xf32>; expected tensor<?x3xf32>"),
        ({"x": X.astype(np.int32), "n": np.int32(1)}, "the input 'x' is a tensor<2x3xi32>"),
        ({"x": X.astype(ml_dtypes.bfloat16), "n": np.int32(1)}, "of raw bits"),
        ({"x": X, "n": np.int64(2**31)}, "values of i64 that do not fit i32"),
        ({"x": X, "n": np.uint64(2**64 - 1)}, "values of ui64 that do not fit i32"),
        ({"x": X, "m": np.int32(1)}, "no input named 'm'"),
        ({"x": X, "arg2": np.int32(1)}, "no input named 'arg2'"),
        ({"x": X, "arr_0": X}, "'x' is given twice"),
        ({"x": X}, "'n' is missing"),
    ],
)
def test_wrong_inputs_list_what_is_wanted(tensel, model, arrays, message):
    np.savez("in.npz", **arrays)
    text = identity("?x3xf32", "i32", names="xn")
    errors = tensel("run", model(text), "--inputs", "in.npz", "--output", "out.npz", status=1).stderr
    assert message in errors
    assert "the model takes\n  x: tensor<?x3xf32>\n  n: tensor<i32>\n" in errors
    assert not Path("out.npz").exists()


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array(["a"]), "'<U1'"), (np.array([None]), "'|O'"), (np.zeros(1, [("a", "f4")]), "holds records")],
)
def test_arrays_that_are_not_numbers(tensel, model, array, message):
    np.save("x.npy", array)
    assert message in tensel("run", model(identity("1xf32")), "--input", "x.npy", status=1).stderr


def test_safetensors_both_ways(tensel, model):
    arrays = {"w\N{SNOWMAN}": X, "mask": X > 2, "count": np.array(7, np.uint16), "h": X.astype(ml_dtypes.bfloat16)}
    safetensors.numpy.save_file(arrays, "in.safetensors", metadata={"note": 'a "quoted" {word}'})
    text = identity("2x3xf32", "2x3xi1", "ui16", "2x3xbf16", names=arrays)
    tensel("run", model(text), "--inputs", "in.safetensors", "--output", "out.safetensors")
    outputs = safetensors.numpy.load_file("out.safetensors")
    for i, want in enumerate(arrays.values()):
        np.testing.assert_array_equal(outputs[f"result{i}"], want, strict=True)


SAVERS = {
    "x.npy": lambda path: np.save(path, X),
    "stored.npz": lambda path: np.savez(path, X),
    "deflated.npz": lambda path: np.savez_compressed(path, X),
    "x.safetensors": lambda path: safetensors.numpy.save_file({"arg0": X}, path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_files_cut_short(tensel, model, name):
    SAVERS[name](name)
    whole = Path(name).read_bytes()
    for size in [*range(0, len(whole), 17), len(whole) - 1]:
        Path(name).write_bytes(whole[:size])
        assert name in tensel("run", model(identity("2x3xf32")), "--inputs", name, status=1).stderr


def test_a_changed_byte_in_an_archive(tensel, model):
    np.savez("in.npz", X)
    Path("in.npz").write_bytes(Path("in.npz").read_bytes().replace(X.tobytes(), (X + 1).tobytes()))
    assert "checksum" in tensel("run", model(identity("2x3xf32")), "--inputs", "in.npz", status=1).stderr


def test_summaries(tensel, model):
    np.savez("in.npz", X / 3, np.array(1 - 2j, np.complex64), np.append(np.arange(99.0), np.nan), X > 3)
    lines = tensel("run", model(identity("2x3xf32", "complex<f32>", "100xf64", "2x3xi1")), "--inputs", "in.npz").stdout
    assert lines.splitlines() == [
        "result0: tensor<2x3xf32> = [[0, 0.33333334, 0.6666667], [1, 1.3333334, 1.6666666]]",
        "result1: tensor<complex<f32>> = (1, -2)",
        "result2: tensor<100xf64> = [0, 1, 2, 3, 4, 5, ...], min 0, mean 49, max 98, 1 NaN",
        "result3: tensor<2x3xi1> = [[false, false, false], [false, true, true]]",
    ]
