"""Checks that each link in the README and the manual leads to a file, and to a heading in it."""

import re
from pathlib import Path

from runner import ROOT, Failure, check_each

CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check(page: Path) -> None:
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", CODE.sub("", page.read_text())):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            raise Failure(f"{page.name}: there is no {file}#{anchor}")


if __name__ == "__main__":
    check_each("pages", [ROOT / "README.md", *ROOT.glob("docs/*.md")], check, jobs=1)
