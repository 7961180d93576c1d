"""Checks that each folder includes only what docs/architecture.md allows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ may include itself and those before it.
LAYERS = ["support", "ir", "runtime", "dialect", "format", "eval", "pass", "loop", "target", "codegen", "api"]
# These know the public interface alone.
CLIENTS = ["cli", "examples", "include", "pjrt", "python"]
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def may_include(root: Path, source: Path, header: str) -> bool:
    top, folder = source.relative_to(root).parts[:2]
    first = header.partition("/")[0]
    if ".." in header:
        return False
    if first == header:
        return (source.parent / header).exists()
    if first == "tensel":
        return top in CLIENTS or folder == "api"
    return top == "src" and folder in LAYERS and first in LAYERS[: LAYERS.index(folder) + 1]


def violations(root: Path) -> Iterator[str]:
    for top in ["src", *CLIENTS]:
        for source in sorted(path for path in (root / top).rglob("*") if path.suffix in {".c", ".h", ".def"}):
            text = source.read_text()
            for found in INCLUDE.finditer(text):
                if not may_include(root, source, found[1]):
                    line = text.count("\n", 0, found.end()) + 1
                    yield f"{source.relative_to(root)}:{line}: error: this folder may not include {found[1]}"


def main() -> int:
    found = list(violations(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]))
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
