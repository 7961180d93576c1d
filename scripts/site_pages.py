"""Hooks for MkDocs. The README becomes the first page, and each file of the checkout that a page links to gets one."""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).resolve().parents[1]
LOCAL_LINK = re.compile(r"(?<=\]\()(?![a-z]+:)[^)#]+")


def site_path(link: str, folder: str) -> str:
    """Where a link leads in the site, if it stands in that folder of the checkout."""
    path = posixpath.normpath(posixpath.join(folder, link))
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return "index.md" if path == "README.md" else f"source/{path}.md"


def relinked(text: str, folder: str) -> str:
    return LOCAL_LINK.sub(lambda link: site_path(link[0], folder), text)


def listing(path: str) -> str:
    language = {".def": "c", ".h": "c", "": "text"}.get(Path(path).suffix, Path(path).suffix[1:])
    return f"# {path}\n\n````{language}\n{(ROOT / path).read_text()}````\n"


def on_files(files: Files, config: Any) -> Files:
    files.append(File.generated(config, "index.md", content=relinked((ROOT / "README.md").read_text(), "")))
    linked = set()
    for page in files.documentation_pages():
        if page.src_uri != "index.md":
            page.content_string = relinked(page.content_string, "docs")
        linked |= set(LOCAL_LINK.findall(page.content_string))
    for link in sorted(linked):
        path = link.removeprefix("source/").removesuffix(".md")
        # MkDocs reports the links that lead nowhere.
        if link.startswith("source/") and (ROOT / path).is_file():
            files.append(File.generated(config, link, content=listing(path), inclusion=InclusionLevel.NOT_IN_NAV))
    return files
