"""The manual's text agrees with the tree."""

import re
import subprocess

import pytest
from blocks import PAGES, ROOT, blocks_of, pattern_of

BLOCKS = [block for page in PAGES for block in blocks_of(page)]
GENERATED = [
    page for page in [*PAGES, ROOT / "cli/tensel.1"] if re.search(r"(?m)<!-- generated .*>$", page.read_text())
]


def regenerate(build, text):
    return subprocess.run([build / "reference"], input=text, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.name)
def test_generated_sections_are_up_to_date(build, page):
    text = page.read_text()
    assert regenerate(build, text).stdout == text, "run `make docs`"


def test_a_stale_section_is_replaced(build):
    done = regenerate(build, "before\n<!-- generated options compile -->\nstale\n<!-- end -->\nafter\n")
    assert re.fullmatch(r"before\n.*\| `--weights FILE` \|.*<!-- end -->\nafter\n", done.stdout, re.DOTALL)
    assert "stale" not in done.stdout


@pytest.mark.parametrize(
    ("section", "complaint"),
    [("nothing", "is not known"), ("options fly", "is not known"), ("passes", "has no end")],
)
def test_a_bad_section_is_refused(build, section, complaint):
    done = regenerate(build, f"\n<!-- generated {section} -->\n")
    assert (done.returncode, done.stderr) == (1, f"<stdin>:2: error: this section {complaint}\n")


def test_every_option_and_pass_is_in_the_manual(tensel):
    commands = re.findall(r"^  (\w+) ", tensel("--help").stdout, re.MULTILINE)
    assert {"run", "opt"} <= set(commands)
    manual = (ROOT / "docs/commands.md").read_text()
    sections = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", manual, re.MULTILINE | re.DOTALL))
    listings = [(tensel(name, "--help"), sections[name] + sections["Shared options"]) for name in commands]
    for done, text in [*listings, (tensel("opt", "--list-passes"), (ROOT / "docs/passes.md").read_text())]:
        flags = set(re.findall(r"^  (--[\w-]+)", done.stdout, re.MULTILINE))
        assert flags and flags == set(re.findall(r"^\| `(--[\w-]+)", text, re.MULTILINE)) & flags


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.mark], ids=lambda block: block.place)
def test_a_block_that_is_not_run_says_why_or_is_quoted(block):
    if block.mark.startswith("from "):
        source = (ROOT / block.mark.removeprefix("from ")).read_text()
        assert re.search(pattern_of(block.text), source, re.DOTALL)
    else:
        assert block.mark.startswith("not run: ")


def test_no_command_hides_in_a_block_that_is_not_run():
    plain = [block for block in BLOCKS if block.language in ("", "text")]
    assert [block.place for block in plain if re.search(r"(?m)^(\$ |tensel )", block.text)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == PAGES[1:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_lines_are_short_and_named_files_exist(page):
    text = page.read_text()
    assert [line for line in text.splitlines() if len(line) > 120 and not line.startswith("|")] == []
    paths = re.findall(r"`((?:bench|cli|cmake|examples|include|python|scripts|src|tests)/[a-z0-9_./-]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
