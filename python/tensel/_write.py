"""Writing a model in another form."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from tensel import _native
from tensel._arrays import Array, Shapes, arrange
from tensel._errors import choose
from tensel._model import Model, Source, load

Output = str | os.PathLike[str] | None
BorderType = Literal["float", "int8", "uint8", "int16"]
BORDER_TYPES = ("float", "int8", "uint8", "int16")
# The extension of each format, in the order of their enumeration. A folder has none.
FORMATS = _native.list_formats()
EXTENSIONS = {extension: name for name, extension in FORMATS.items() if extension}


def _loaded(model: Model | Source) -> Model:
    return model if isinstance(model, Model) else load(model)


def _format_of(output: Output) -> str:
    suffix = Path(output or "").suffix or ".mlir"
    if suffix not in EXTENSIONS:
        raise ValueError(f"cannot write a {suffix} file; expected {', '.join(EXTENSIONS)}, or give `to`")
    return EXTENSIONS[suffix]


def _destination(form: str, output: Output) -> tuple[bytes, Output]:
    """The folder that the library writes, and the file that we do."""
    if form not in FORMATS or FORMATS[form]:
        return b"", output
    if output is None:
        raise ValueError("a SavedModel is a folder; give it as `output`")
    return os.fsencode(output), None


def _deliver(pieces: list[bytes], output: Output) -> bytes:
    contents = b"".join(pieces)
    if output is not None:
        _native.write_file(os.fsencode(output), contents)
    return contents


def convert(
    model: Model | Source,
    output: Output = None,
    *,
    to: Literal["mlir", "bytecode", "stablehlo", "tflite", "saved-model"] | None = None,
    shapes: Shapes | None = None,
    explicit_state: bool = False,
    locations: bool = False,
    target_version: str | None = None,
    devices: Sequence[str] = (),
) -> bytes:
    """Returns the model in another format, and writes that to `output` if given; a failure leaves the file as it was.

    A .tflite file or a SavedModel gets the model's other signatures too, unless it was loaded with an `entry`.

    Args:
        to: "mlir" is text in the model's own dialect, and "bytecode" is a portable artifact. "stablehlo" is text that
            XLA compiles, or bytecode if `output` ends in .mlirbc. "saved-model" writes the folder `output`, and returns
            no bytes. By default the extension decides, and without one it is "mlir".
        shapes: Of the inputs that the model leaves open, by name or by position.
        explicit_state: For StableHLO, makes the variables that the model writes inputs and outputs.
        locations: Whether text keeps the source locations.
        target_version: Of StableHLO in bytecode or a SavedModel, such as "1.8.0"; by default the oldest that fits.
        devices: "gpu", "cpu" or both, to split a .tflite file between them.
    """
    form = _format_of(output) if to is None or to == "stablehlo" else to
    folder, output = _destination(form, output)
    model, pieces = _loaded(model), list[bytes]()
    model._convert(
        model._stand_ins(shapes),
        pieces.append,
        choose("to", form, (*FORMATS, "stablehlo")),
        folder,
        to == "stablehlo",
        explicit_state,
        locations,
        target_version,
        (devices if isinstance(devices, str) else ",".join(devices)) or None,
    )
    return _deliver(pieces, output)


def export_c(
    model: Model | Source,
    output: str | os.PathLike[str],
    *,
    name: str = "model",
    shapes: Shapes | None = None,
    weights: Output = None,
) -> None:
    """Writes C source that needs only libm to `output`, and its header beside it, as `tensel compile` does.

    Args:
        name: The prefix of the functions.
        shapes: Of the inputs that the model leaves open, by name or by position.
        weights: A file for the large constants, which are otherwise in the source.
    """
    if Path(output).suffix != ".c":
        raise ValueError(f"cannot write C source to {output}; expected a name that ends in .c")
    if weights and Path(weights).resolve() in (Path(output).resolve(), Path(output).with_suffix(".h").resolve()):
        raise ValueError(f"{weights} would be written twice; choose another file")
    model, source, header, constants = _loaded(model), list[bytes](), list[bytes](), list[bytes]()
    model._export_c(model._stand_ins(shapes), name, source.append, header.append, constants.append if weights else None)
    _deliver(constants, weights)
    _deliver(header, Path(output).with_suffix(".h"))
    _deliver(source, output)


def _arranged(model: Model, samples: Iterable[Any]) -> Iterator[tuple[Array, ...]]:
    # Iterating over a mapping of stacks, such as an .npz file, would give only their names.
    for sample in [samples] if isinstance(samples, Mapping) else samples:
        is_several = isinstance(sample, tuple) or (isinstance(sample, list) and _lists_inputs(model, sample))
        yield arrange(model.inputs, list(sample) if is_several else [sample], {})


def _lists_inputs(model: Model, sample: list[Any]) -> bool:
    """Otherwise the list holds the numbers of the only input."""
    return len(model.inputs) != 1 or (len(sample) == 1 and hasattr(sample[0], "shape"))


def quantize(
    model: Model | Source,
    output: Output = None,
    *,
    mode: Literal["int8", "dynamic", "weight-int8", "weight-int4", "float16"] = "int8",
    samples: Iterable[Any] | None = None,
    to: Literal["mlir", "bytecode", "tflite", "saved-model"] | None = None,
    shapes: Shapes | None = None,
    ranges: Literal["least-error", "min-max", "percentile"] = "least-error",
    percentile: float | None = None,
    activation_bits: Literal[8, 16] = 8,
    input_type: BorderType = "float",
    output_type: BorderType = "float",
    keep_float: Sequence[str] = (),
    progress: Callable[[str, int, int], object] | None = None,
    report: Callable[[str], object] | None = None,
) -> bytes:
    """Returns the quantized model, and writes it to `output` if given. The options are those of `tensel quantize`.

    Args:
        samples: Inputs like those that the model will meet, gone through once. Each is an array, a tuple or list of
            arrays, or a mapping of names to arrays; it may lack a batch axis of 1, or be a stack along the first axis.
        to: As for `convert`, but "tflite" where there is no `output`.
        shapes: Of the inputs that the model leaves open; by default the first sample's, with a batch size of 1.
        keep_float: Parts of the names of layers to leave alone.
        progress: Is told the stage, and how much of how much is done.
        report: Is given a table of sizes and of each layer's error, as in `report=print`.
    """
    form = to or ("tflite" if output is None else _format_of(output))
    folder, output = _destination(form, output)
    model, pieces, report_pieces = _loaded(model), list[bytes](), list[bytes]()
    model._quantize(
        model._stand_ins(shapes),
        pieces.append,
        choose("to", form, list(FORMATS)),
        folder,
        choose("mode", mode, ("int8", "dynamic", "weight-int8", "weight-int4", "float16")),
        None if samples is None else _arranged(model, samples),
        choose("ranges", ranges, ("least-error", "min-max", "percentile")),
        percentile or 0.0,
        activation_bits,
        choose("input_type", input_type, BORDER_TYPES),
        choose("output_type", output_type, BORDER_TYPES),
        (keep_float,) if isinstance(keep_float, str) else tuple(keep_float),
        progress,
        report_pieces.append if report else None,
    )
    if report:
        report(b"".join(report_pieces).decode(errors="replace"))
    return _deliver(pieces, output)
