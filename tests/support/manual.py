"""The manual's pages and their examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [page.relative_to(ROOT).as_posix() for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text(page))


def run_example(words):
    """Run the one Python example that holds these words, and return the names that it made."""
    (example,) = [block for page in PAGES for block in blocks(page, "python") if words in block]
    exec(example, names := {})
    return names
