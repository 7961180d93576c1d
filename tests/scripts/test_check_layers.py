"""The check of what each folder includes."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("src/pass/a.c", "ir/op.h", True),
        ("src/api/a.c", "tensel/base.h", True),
        ("cli/a.c", "tensel/base.h", True),
        ("src/ir/a.c", "pass/pass.h", False),
        ("src/ir/a.c", "../pass/pass.h", False),
        ("src/ir/a.c", "tensel/base.h", False),
        ("cli/a.c", "support/arena.h", False),
    ],
)
def test_includes(root, tmp_path, source, header, allowed):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    done = subprocess.run([sys.executable, root / "scripts/check_layers.py", tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith(f"{source}:1: error")) == (int(not allowed), not allowed)
