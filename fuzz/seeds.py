"""Gathers the fuzzer's first inputs, and its dictionaries, from the project's own tests."""

import argparse
import hashlib
import io
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
LARGEST_SEED = 48 << 10
# These build models and arrays. They call KEEPER for the command, since a test writes one model over another.
KEEPER = '#!/bin/sh\n[ -f "$2" ] && cp "$2" "{folder}/$$.${{2##*.}}"\nexec "{tensel}" "$@"\n'
BUILDING_TESTS = ["format/tflite", "format/tensorflow", "pass/array", "cli/test_arrays.py"]
TARGETS = {".mlirbc": "bytecode", ".tflite": "tflite", ".pb": "protobuf", ".pbtxt": "pbtxt", ".mlir": "mlir"}
TARGETS |= {f".{name}": name for name in ("npy", "npz", "safetensors")}
FUNCTION = re.compile(r"^func\.func (private )?@(\w+)\(.*?(?:^}\n|\Z)", re.MULTILINE | re.DOTALL)
WORD = re.compile(rb"[#!]?[A-Za-z_][\w.]{2,48}")

Seed = tuple[str, bytes]


def programs(text: str) -> Iterator[str]:
    """The parts of a lit file. Each public function of a part becomes a @main, beside the functions that it calls."""
    for commented in re.split(r"^// -----.*$", text, flags=re.MULTILINE):
        part = re.sub(r"^\s*//.*\n", "", commented, flags=re.MULTILINE)
        functions = {found[2]: found for found in FUNCTION.finditer(part)}
        if "main" in functions or len(functions) < 2:
            yield part
            continue
        aliases = "".join(re.findall(r"^[#!]\w+ = .*\n", part, re.MULTILINE))
        for name in (name for name, found in functions.items() if not found[1]):
            needed = [name]
            for caller in needed:
                called = dict.fromkeys(re.findall(r"@(\w+)", functions[caller][0]))
                needed += [callee for callee in called if callee in functions and callee not in needed]
            yield aliases + re.sub(rf"@{name}\b", "@main", "".join(functions[each][0] for each in needed))


def packed(folder: Path) -> bytes:
    """In the form of folder.h, with the graph first."""
    files = sorted((path for path in folder.rglob("*") if path.is_file()), key=lambda path: path.stem != "saved_model")
    return b"".join(f"\n==> {path.relative_to(folder)} <==\n".encode() + path.read_bytes() for path in files)


def found_in(folder: Path) -> Iterator[Seed]:
    for path in sorted(folder.rglob("*")):
        if path.suffix not in TARGETS or not path.is_file():
            continue
        if path.stem == "saved_model":
            yield TARGETS[path.suffix], packed(path.parent)
            if (path.parent / "variables/variables.index").exists():
                yield "checkpoint", packed(path.parent)
        elif path.suffix == ".mlir":
            yield from (("mlir", text.encode()) for text in programs(path.read_text(errors="replace")))
        else:
            yield TARGETS[path.suffix], path.read_bytes()


def arrays() -> Iterator[Seed]:
    for index, element in enumerate(["?", "i1", ">i2", "<u8", "<f2", ">f4", "<f8", ">c8"]):
        array = np.arange(24).reshape(2, 3, 4).astype(element)
        for target, save in ("npy", np.save), ("npz", np.savez), ("npz", np.savez_compressed):
            file = io.BytesIO()
            save(file, array.T if index % 2 else array)
            yield target, file.getvalue()


def convert(tensel: Path, texts: list[bytes], folder: Path) -> None:
    """Into the other formats in turn. A program that one of them cannot hold is passed over."""
    for index, text in enumerate(texts):
        outputs = [f"{index}.mlirbc"], [f"{index}.tflite"], [f"{index}.mlirbc"], [str(index), "--to", "saved-model"]
        command = [str(tensel), "convert", "-", "--timeout", "5", "-o", *outputs[index % len(outputs)]]
        subprocess.run(command, input=text, cwd=folder, capture_output=True, check=False)


def gather(build: Path) -> set[Seed]:
    seeds = {*found_in(ROOT / "tests"), *found_in(ROOT / "examples"), *arrays()}
    texts = sorted(text for target, text in seeds if target == "mlir" and b"stablehlo." in text)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        convert(build / "tensel", texts, folder)
        (folder / "tensel").write_text(KEEPER.format(folder=folder, tensel=build / "tensel"))
        (folder / "tensel").chmod(0o755)
        pytest = [sys.executable, "-m", "pytest", "--quiet", f"--build={folder}", f"--basetemp={folder}/tests"]
        subprocess.run([*pytest, "-k", "not reference", *BUILDING_TESTS], cwd=ROOT / "tests", check=True)
        return {seed for seed in seeds | set(found_in(folder)) if len(seed[1]) <= LARGEST_SEED}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds the tensel command")
    parser.add_argument("output", type=Path, help="gets a folder and a dictionary for each target")
    arguments = parser.parse_args()
    words: dict[str, set[bytes]] = {}
    for target, contents in gather(arguments.build.resolve()):
        (arguments.output / target).mkdir(parents=True, exist_ok=True)
        (arguments.output / target / hashlib.sha1(contents).hexdigest()).write_bytes(contents)
        words.setdefault(target, set()).update(WORD.findall(contents))
    for target, found in words.items():
        (arguments.output / f"{target}.dict").write_bytes(b"".join(b'"%s"\n' % word for word in sorted(found)))


if __name__ == "__main__":
    main()
