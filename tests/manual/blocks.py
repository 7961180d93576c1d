"""The blocks of code in the manual's pages; docs/development.md says what each kind promises."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    place: str
    mark: str
    language: str
    text: str


def blocks_of(page):
    text = page.read_text()
    for found in BLOCK.finditer(text):
        line = text.count("\n", 0, found.start(3))
        yield Block(f"{page.name}:{line}", found[1] or "", found[2], found[3])


def pattern_of(text):
    """A line that is only "..." may also stand for no line at all."""
    return ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", text)))
