"""Completion, by the command and in each shell, and the man page."""

import os
import shlex
import subprocess

import pytest

# A line up to the cursor, and the one that it becomes. The folder holds samples.npz.
LINES = [
    ("tensel qua", "tensel quantize"),
    ("tensel run --check", "tensel run --check-nan"),
    ("tensel opt --canon", "tensel opt --canonicalize"),
    ("tensel quantize --mode dy", "tensel quantize --mode dynamic"),
    ("tensel quantize --mode=fl", "tensel quantize --mode=float16"),
    ("tensel quantize --to ", "tensel quantize --to saved-model"),
    ("tensel run --verify sa", "tensel run --verify samples.npz"),
    ("tensel run --inputs sa", "tensel run --inputs samples.npz"),
    ("tensel run --inputs=sa", "tensel run --inputs=samples.npz"),
    ("tensel run --threads sa", "tensel run --threads sa"),
]
TYPED, COMPLETED = map(list, zip(*LINES, strict=True))


@pytest.fixture
def shell(build, tmp_path):
    (tmp_path / "samples.npz").touch()
    environment = os.environ | {"PATH": f"{build}:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "dumb"}

    def call(*command, **options):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60, **options
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return call


def type_into(shell, command, set_up):
    """Types each line and a tab into a terminal, and has the shell echo what the line became."""
    keys = "".join(f"{line}\t\x01echo BECAME \n" for line in TYPED)
    screen = shell("script", "--quiet", "--command", command, "/dev/null", input=f"{set_up}\n{keys}exit\n")
    return [line.removeprefix("BECAME ") for line in screen.splitlines() if line.startswith("BECAME ")]


def test_bash(shell, root):
    set_up = f"source {shlex.quote(str(root / 'cli/completion/tensel.bash'))}"
    assert type_into(shell, "bash --norc", set_up) == COMPLETED


def test_zsh(shell, root, tmp_path):
    (tmp_path / "_tensel").symlink_to(root / "cli/completion/tensel.zsh")
    set_up = "bindkey -e; unset zle_bracketed_paste; fpath+=$PWD; autoload compinit; compinit -u -D"
    assert type_into(shell, "zsh --no-rcs", set_up) == COMPLETED


def test_fish(shell, root):
    script = "source $argv[1]; for line in $argv[2..]; echo (complete --do-complete $line | cut -f 1); end"
    offers = shell("fish", "--no-config", "--command", script, root / "cli/completion/tensel.fish", *TYPED)
    assert offers.splitlines() == [line.split()[-1] if line not in TYPED else "" for line in COMPLETED]


def test_a_command_is_offered_only_its_own_options(tensel):
    assert tensel("complete", "bench", "--pr").stdout.startswith("--profile\tshow time")
    assert tensel("complete", "run", "--pr").stdout == ""
    assert tensel("complete", "run", "--canon").stdout == ""
    assert tensel("complete", "fly", "--").stdout == ""


def test_the_man_page_formats_without_warnings(root):
    command = ["groff", "-man", "-Tascii", "-P-cbou", "-ww", root / "cli/tensel.1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert "tensel quantize MODEL" in done.stdout and "-o, --output FILE" in done.stdout
